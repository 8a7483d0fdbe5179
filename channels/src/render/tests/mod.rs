mod constructs;
mod corpus;
mod fitting;
mod laws;
mod meaning;

use super::{DiscordMarkdown, MatrixHtml, SignalText, SlackMrkdwn, TelegramHtml, WhatsAppMarkup};
use crate::{Dialect, Fitter, RenderOptions, Rendered, TableStyle};

const DIALECTS: [(&str, &dyn Dialect); 6] = [
    ("telegram", &TelegramHtml),
    ("discord", &DiscordMarkdown),
    ("slack", &SlackMrkdwn),
    ("whatsapp", &WhatsAppMarkup),
    ("signal", &SignalText),
    ("matrix", &MatrixHtml),
];

fn render(dialect: &dyn Dialect, markdown: &str) -> Rendered {
    dialect.render(markdown, RenderOptions::default())
}

fn text(dialect: &dyn Dialect, markdown: &str) -> String {
    render(dialect, markdown).text().to_owned()
}

fn plain(dialect: &'static dyn Dialect, markdown: &str) -> Rendered {
    Fitter::new(dialect, usize::MAX).plain().render(markdown)
}

fn table(dialect: &'static dyn Dialect, style: TableStyle, markdown: &str) -> String {
    Fitter::new(dialect, usize::MAX).with_tables(style).render(markdown).text().to_owned()
}

/// Checks a text on every dialect, in the order of [`DIALECTS`].
#[track_caller]
fn assert_renders(markdown: &str, expected: [&str; 6]) {
    for ((name, dialect), expected) in DIALECTS.into_iter().zip(expected) {
        assert_eq!(text(dialect, markdown), expected, "{name}: {markdown:?}");
    }
}

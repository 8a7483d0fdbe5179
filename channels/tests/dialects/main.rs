//! How Markdown comes out on each platform.

mod constructs;
mod corpus;
mod fitting;
mod laws;
mod links;
mod matrix;
mod meaning;
mod signs;
mod slack_markdown;

use tutur_channels::{Dialect, Fitter, RenderOptions, Rendered, TableStyle, platforms};

fn dialect_of(id: &str) -> &'static dyn Dialect {
    platforms().iter().find(|platform| platform.id() == id).unwrap().profile().dialect
}

fn dialects() -> [(&'static str, &'static dyn Dialect); 8] {
    ["telegram", "discord", "slack", "whatsapp", "signal", "matrix", "msteams", "feishu"].map(|id| (id, dialect_of(id)))
}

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

/// Checks a text on the first six dialects, in the order of [`dialects`].
#[track_caller]
fn assert_renders(markdown: &str, expected: [&str; 6]) {
    for ((name, dialect), expected) in dialects().into_iter().zip(expected) {
        assert_eq!(text(dialect, markdown), expected, "{name}: {markdown:?}");
    }
}

//! Slack's mrkdwn.

use tutur_channel_core::{Dialect, RenderOptions, Rendered};
use tutur_render::{Edge, Mark, Markup, Sigils, html, lay_out, parse};

/// Measured in UTF-8 bytes, markup and escapes included.
pub(crate) struct SlackMrkdwn;

impl Dialect for SlackMrkdwn {
    fn render(&self, markdown: &str, options: RenderOptions) -> Rendered {
        let document = parse(markdown, options.tables);
        let text =
            if options.plain { escaped(&document.plain_text()) } else { lay_out(&document, &mut Mrkdwn::default()) };
        let size = text.len();
        Rendered::new(text, size).with_plain(options.plain)
    }
}

#[derive(Default)]
struct Mrkdwn(Sigils);

impl Markup for Mrkdwn {
    const LABELS_LINKS: bool = true;

    fn text(&mut self, out: &mut String, text: &str) {
        self.0.text(out, &escaped(text));
    }

    fn mark(&mut self, out: &mut String, mark: &Mark, edge: Edge) {
        match (mark, edge) {
            (Mark::Link(target), Edge::Open) => out.extend(["<", &escaped(&target.replace('|', "%7C")), "|"]),
            (Mark::Link(_), Edge::Close) => out.push('>'),
            _ => self.0.mark(out, mark, edge),
        }
    }

    fn code_span(&mut self, out: &mut String, code: &str) {
        self.0.code_span(out, &escaped(code));
    }

    fn code_block(&mut self, out: &mut String, language: &str, code: &str) {
        self.0.code_block(out, language, &escaped(code));
    }
}

/// Every ping starts with `<`, so this silences them all.
fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    html::escape(&mut out, text);
    out
}

//! Slack's mrkdwn.

use linkify::{LinkFinder, LinkKind};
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
struct Mrkdwn {
    sigils: Sigils,
    in_link: bool,
}

impl Markup for Mrkdwn {
    const LABELS_LINKS: bool = true;

    fn text(&mut self, out: &mut String, text: &str) {
        if self.in_link || !text.contains("://") {
            return self.sigils.text(out, &escaped(text));
        }
        // Messages go with `parse: "none"`, under which only an address in angle brackets is a link.
        let finder = LinkFinder::new();
        for span in text.split_inclusive(is_cjk_punctuation).flat_map(|run| {
            let words = run.trim_end_matches(is_cjk_punctuation);
            finder.spans(words).chain(finder.spans(&run[words.len()..]))
        }) {
            match (span.kind(), span.as_str()) {
                (Some(LinkKind::Url), url) if url.starts_with("http") => out.extend(["<", &escaped(url), ">"]),
                (_, words) => self.sigils.text(out, &escaped(words)),
            }
        }
    }

    fn mark(&mut self, out: &mut String, mark: &Mark, edge: Edge) {
        if let Mark::Link(_) = mark {
            self.in_link = edge == Edge::Open;
        }
        match (mark, edge) {
            (Mark::Link(target), Edge::Open) => out.extend(["<", &escaped(&target.replace('|', "%7C")), "|"]),
            (Mark::Link(_), Edge::Close) => out.push('>'),
            _ => self.sigils.mark(out, mark, edge),
        }
    }

    fn code_span(&mut self, out: &mut String, code: &str) {
        self.sigils.code_span(out, &escaped(code));
    }

    fn code_block(&mut self, out: &mut String, language: &str, code: &str) {
        self.sigils.code_block(out, language, &escaped(code));
    }
}

/// It ends an address, though no space follows.
fn is_cjk_punctuation(character: char) -> bool {
    matches!(character, '\u{3000}'..='\u{3004}' | '\u{3008}'..='\u{3020}' | '\u{FF01}'..='\u{FF0F}' | '\u{FF1A}'..='\u{FF1F}')
}

/// Every ping starts with `<`, so this silences them all.
fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    html::escape(&mut out, text);
    out
}

//! The Markdown of a card: CommonMark with tables, some tags, and emoji written as `:DONE:`.

use std::borrow::Cow;
use tutur_channel_core::{Dialect, Mentions, RenderOptions, Rendered};
use tutur_render::commonmark::{self, Flavour};
use tutur_render::{Abilities, Document, Node, parse_for};

/// The docs allow four, but cards with more than three are reported to be refused.
const MOST_TABLES: usize = 3;
const MOST_COLUMNS: usize = 50;
/// No mention is longer, with its name.
const LONGEST_MENTION: usize = 200;

/// Measured in the bytes that the text takes up in a request, where it is JSON within a JSON string.
pub(crate) struct CardMarkdown;

impl Dialect for CardMarkdown {
    fn render(&self, markdown: &str, options: RenderOptions) -> Rendered {
        let document = read(markdown, options);
        let text = if options.plain { document.plain_text() } else { write(&document, options) };
        let tables = document.nodes().iter().filter(|node| matches!(node, Node::Table(_))).count();
        let size = if tables > MOST_TABLES && !options.plain { usize::MAX } else { bytes_in_request(&text) };
        Rendered::new(text, size).with_plain(options.plain)
    }

    fn render_stream(&self, markdown: &str, options: RenderOptions) -> Option<String> {
        Some(write(&read(markdown, options), options))
    }
}

fn read(markdown: &str, options: RenderOptions) -> Document {
    let mut abilities = Abilities::default();
    abilities.table_columns = MOST_COLUMNS;
    parse_for(markdown, options, abilities)
}

fn write(document: &Document, options: RenderOptions) -> String {
    commonmark::write(document.nodes(), &CardFlavour(options.mentions))
}

fn bytes_in_request(text: &str) -> usize {
    let cost = |byte| match byte {
        b'"' | b'\\' => 4,
        b'\n' | b'\r' | b'\t' | 0x08 | 0x0C => 3,
        ..0x20 => 7,
        _ => 1,
    };
    text.bytes().map(cost).sum()
}

struct CardFlavour(Mentions);

impl Flavour for CardFlavour {
    const NUMBERS_SIGNS: bool = true;
    const HAS_TASKS: bool = false;

    fn token(&self, text: &str) -> Option<(String, usize)> {
        let (id, _, length) = mention(text).filter(|_| self.0 == Mentions::Users)?;
        Some((format!("<at id={id}></at>"), length))
    }

    /// The names of emoji start with a capital letter. The docs list `$` among the signs to escape.
    fn starts_with_sign(&self, text: &str) -> bool {
        let is_emoji = |rest: &str| {
            rest.starts_with(|c: char| c.is_ascii_uppercase())
                && rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').starts_with(':')
        };
        text.starts_with('$') || text.strip_prefix(':').is_some_and(is_emoji)
    }

    /// The docs do not say that a mention in code is dead, so a word joiner makes sure.
    fn code<'a>(&self, code: &'a str) -> Cow<'a, str> {
        if code.contains("<at ") { code.replace("<at ", "<\u{2060}at ").into() } else { code.into() }
    }
}

/// The mention of one person that `text` starts with: the open id, the name, and the length of it all.
///
/// A card writes `<at id=ou_1></at>`, and a text message `<at user_id="ou_1">Sari</at>`. Models know both.
fn mention(text: &str) -> Option<(&str, &str, usize)> {
    let (whole, _) = text[..text.floor_char_boundary(LONGEST_MENTION)].split_once("</at>")?;
    let (attribute, name) = whole.strip_prefix("<at ")?.split_once('>')?;
    let id = attribute.strip_prefix("user_").unwrap_or(attribute).strip_prefix("id=")?.trim_matches(['"', '\'']);
    let is_open_id = id
        .strip_prefix("ou_")
        .is_some_and(|rest| !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'));
    (is_open_id && !name.contains('<')).then_some((id, name, whole.len() + "</at>".len()))
}

/// Plain text with `@` in place of each mention's tags.
pub(crate) fn without_mentions(mut text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    while let Some(at) = text.find("<at ") {
        let (shown, length) = mention(&text[at..]).map_or((["<\u{2060}", ""], 1), |(_, name, end)| (["@", name], end));
        out.extend([&text[..at]].into_iter().chain(shown));
        text = &text[at + length..];
    }
    out + text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_is_that_of_the_text_in_a_request() {
        let text: String = (0..=0x7F_u8).map(char::from).chain("猫🍐".chars()).collect();
        let sent = |text: &str| crate::wire::as_text(&crate::wire::as_text(&text)).len();
        assert_eq!(bytes_in_request(&text), sent(&text) - sent(""));
    }
}

//! Readers of each platform's markup, which give the text as its apps would show it.

mod commonmark;
mod html;
mod light;

pub use commonmark::{Block, Page, attribute};
pub use html::Html;
pub use light::{Flavour, MARKDOWN};

use super::{Message, Span, Style};

/// A text as an app shows it.
#[derive(Default)]
pub struct Shown {
    /// The text without markup.
    pub text: String,
    /// Its styles.
    pub spans: Vec<Span>,
}

impl Shown {
    /// A text with no styles.
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), spans: Vec::new() }
    }

    /// Styles the text from `start` to its end.
    fn style(&mut self, start: usize, style: Style) {
        if start < self.text.len() {
            self.spans.push(Span { range: start..self.text.len(), style });
        }
    }

    /// Without outer spaces and line breaks. Code keeps its first line's indentation.
    pub fn trimmed(self) -> Self {
        let end = self.text.trim_end_matches([' ', '\n']).len();
        let blank = end - self.text[..end].trim_start_matches([' ', '\n']).len();
        let start = self.spans.iter().map(|span| span.range.start).fold(blank, usize::min);
        let spans = self.spans.into_iter().map(|Span { range, style }| Span {
            range: range.start.min(end) - start..range.end.min(end) - start,
            style,
        });
        Self { spans: spans.filter(|span| !span.range.is_empty()).collect(), text: self.text[start..end].to_owned() }
    }

    pub(super) fn fill(mut self, message: &mut Message) {
        self.spans.sort_by_key(|span| (span.range.start, std::cmp::Reverse(span.range.end)));
        (message.text, message.spans) = (self.text, self.spans);
    }
}

/// Replaces the references that are known, and leaves any other `&` as it is.
fn unescape(text: &str, out: &mut String) {
    let mut parts = text.split('&');
    out.extend(parts.next());
    for part in parts {
        let known = part.split_once(';').and_then(|(name, rest)| {
            let character = match name {
                "lt" => '<',
                "gt" => '>',
                "amp" => '&',
                "quot" => '"',
                _ => char::from_u32(match name.strip_prefix("#x") {
                    Some(hex) => u32::from_str_radix(hex, 16).ok()?,
                    None => name.strip_prefix('#')?.parse().ok()?,
                })?,
            };
            Some((character, rest))
        });
        let (character, rest) = known.unwrap_or(('&', part));
        out.push(character);
        out.push_str(rest);
    }
}

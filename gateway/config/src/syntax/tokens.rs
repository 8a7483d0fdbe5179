//! Splits a config's text into tokens. It takes any text, so it also serves where a parser gives up.

use config::FileFormat;

pub(super) const LINE_ENDS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];

/// A run of text that is not white space.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// What it is.
    pub kind: TokenKind,
    /// The byte at which it starts.
    pub start: usize,
    /// Its text, with its quotes if it has any.
    pub text: &'a str,
}

/// The kinds of [`Token`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// `{` or `[`.
    Open,
    /// `}` or `]`.
    Close,
    /// The `:` or `=` after a key.
    Separator,
    /// `,`.
    Comma,
    /// Text in quotes.
    Quoted,
    /// A quote that is not closed, and the rest of its line.
    OpenQuote,
    /// A comment, with its markers.
    Comment,
    /// Anything else, such as a key, a number or `true`.
    Word,
}

impl Token<'_> {
    /// The byte after it.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// The tokens of a text that is meant as JSON5, whether or not it is valid.
pub fn json5_tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    tokens(text, FileFormat::Json5)
}

pub(super) fn tokens(text: &str, format: FileFormat) -> impl Iterator<Item = Token<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(is_space);
        let (kind, length) = first_token(rest, format == FileFormat::Json5)?;
        let token = Token { kind, start: text.len() - rest.len(), text: &rest[..length] };
        rest = &rest[length..];
        Some(token)
    })
}

fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

fn first_token(text: &str, is_json5: bool) -> Option<(TokenKind, usize)> {
    let through = |opener: &str, closer: &str| {
        text[opener.len()..].find(closer).map_or(text.len(), |at| opener.len() + at + closer.len())
    };
    Some(match text.chars().next()? {
        '{' | '[' => (TokenKind::Open, 1),
        '}' | ']' => (TokenKind::Close, 1),
        ':' | '=' => (TokenKind::Separator, 1),
        ',' => (TokenKind::Comma, 1),
        _ if is_json5 && text.starts_with("/*") => (TokenKind::Comment, through("/*", "*/")),
        _ if text.starts_with(if is_json5 { "//" } else { "#" }) => {
            (TokenKind::Comment, text.find(LINE_ENDS).unwrap_or(text.len()))
        }
        _ if !is_json5 && (text.starts_with("\"\"\"") || text.starts_with("'''")) => {
            (TokenKind::Quoted, through(&text[..3], &text[..3]))
        }
        quote @ ('"' | '\'') => quoted(text, quote, is_json5 || quote == '"'),
        _ => (TokenKind::Word, word(text, is_json5)),
    })
}

fn quoted(text: &str, quote: char, has_escapes: bool) -> (TokenKind, usize) {
    let mut characters = text.char_indices().skip(1).peekable();
    while let Some((at, character)) = characters.next() {
        match character {
            '\n' | '\r' => return (TokenKind::OpenQuote, at),
            '\\' if has_escapes => {
                let escaped = characters.next().map(|(_, escaped)| escaped);
                characters.next_if(|(_, next)| escaped == Some('\r') && *next == '\n');
            }
            _ if character == quote => return (TokenKind::Quoted, at + 1),
            _ => {}
        }
    }
    (TokenKind::OpenQuote, text.len())
}

/// The braces of a `${NAME}` are part of the word.
fn word(text: &str, is_json5: bool) -> usize {
    let mut in_variable = false;
    for (at, character) in text.char_indices() {
        let starts_comment = is_json5 && (text[at..].starts_with("//") || text[at..].starts_with("/*"));
        match character {
            '{' if text[..at].ends_with('$') => in_variable = true,
            '}' if in_variable => in_variable = false,
            _ if starts_comment || is_space(character) || "{}[]:=,".contains(character) => return at,
            _ => {}
        }
    }
    text.len()
}

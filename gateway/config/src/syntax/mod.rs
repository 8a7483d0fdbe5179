//! Says why a file cannot be parsed, and where. No message repeats a value, which may be a secret.

mod outline;
mod slips;
mod tokens;
mod yaml;

pub use tokens::{Token, TokenKind, json5_tokens};
pub(crate) use yaml::anchored_keys;

use config::FileFormat;
use json5::{ErrorCode, Position};
use serde::de::IgnoredAny;

const MAX_DEPTH: usize = 64;
const NEEDS_QUOTES: &str = "this text needs quotes around it, as in \"text\"";

/// What is wrong at a byte of the text.
struct Fault {
    at: usize,
    cause: String,
}

impl Fault {
    fn new(at: usize, cause: impl Into<String>) -> Self {
        Self { at, cause: cause.into() }
    }
}

fn too_deep() -> String {
    format!("nested more than {MAX_DEPTH} deep")
}

/// Gives the place and the cause of the first fault.
pub(crate) fn check(text: &str, format: FileFormat) -> Result<(), String> {
    let Err(fault) = parse(text, format) else { return Ok(()) };
    let slip = (fault.cause != too_deep()).then(|| slips::behind(text, format, fault.at)).flatten();
    let Fault { at, cause } = slip.unwrap_or(fault);
    let Position { line, column } = Position::from_offset(text.floor_char_boundary(at), text);
    Err(format!("line {}, column {}: {cause}", line + 1, column + 1))
}

/// The fault as the parser sees it, which is often only where a slip came to light.
fn parse(text: &str, format: FileFormat) -> Result<(), Fault> {
    match format {
        FileFormat::Yaml => yaml::check(text),
        FileFormat::Toml => toml::de::DeTable::parse(text)
            .map(drop)
            .map_err(|error| Fault::new(error.span().map_or(text.len(), |span| span.start), error.message())),
        _ => outline::outline(text)
            .and_then(|()| json5::from_str::<IgnoredAny>(text).map(drop))
            .map_err(|error| json5_fault(text, &error)),
    }
}

fn json5_fault(text: &str, error: &json5::Error) -> Fault {
    let message = error.to_string();
    // The parser places an early end at the start of the value that it was reading.
    let position = error.position().filter(|_| !message.starts_with("EOF"));
    let at = position.map_or(text.len(), |Position { line, column }| offset(text, line, column));
    let cause = match error.code() {
        Some(ErrorCode::EofParsingComment) => "a comment is never closed; add `*/`",
        Some(ErrorCode::ExpectedComma) => "expected a `,` before this",
        Some(ErrorCode::ExpectedColon) => "expected a `:` after the key; a key with `-`, `.` or a space needs quotes",
        Some(ErrorCode::ExpectedIdentifier) if text[at..].starts_with('#') => "a comment starts with `//`, not `#`",
        Some(ErrorCode::ExpectedIdentifier) => "expected a key; one that starts with a digit or a sign needs quotes",
        Some(ErrorCode::ExpectedValue) => "expected a value",
        Some(ErrorCode::TrailingCharacters) => "this comes after the last `}`; there may be one `}` too many",
        _ if position.is_none() => "the text ends too soon",
        _ => message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause),
    };
    Fault::new(at, cause)
}

/// The byte at a line and a column, both counted from 0.
fn offset(text: &str, line: usize, column: usize) -> usize {
    let start: usize = text.split_inclusive(tokens::LINE_ENDS).take(line).map(str::len).sum();
    text[start..].char_indices().nth(column).map_or(text.len(), |(at, _)| start + at)
}

//! What the readers of JSON payloads share.

use serde::Deserialize;
use serde_json::Value;

use super::error::excerpt;
use super::{DecodeError, Format};
use crate::Event;

/// What a reader made of one payload.
pub(super) enum Outcome {
    Continue,
    /// The message is complete.
    Closed,
    /// The producer reports this failure.
    Failed(String),
    /// The format does not define this payload: it is new, or belongs to another format.
    Unknown,
}

pub(super) fn parse<'a, T: Deserialize<'a>>(data: &'a str) -> Result<T, DecodeError> {
    serde_json::from_str(data).map_err(|error| DecodeError::json(&error))
}

pub(super) fn non_empty(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}

/// A tool call, as OpenAI's chat API and Ollama write it.
#[derive(Deserialize)]
pub(super) struct ToolCall {
    pub(super) index: Option<u64>,
    pub(super) id: Option<String>,
    pub(super) function: Option<Function>,
}

#[derive(Deserialize)]
pub(super) struct Function {
    pub(super) name: Option<String>,
}

/// Gives a part's `TextEnd` only once more text follows. Given sooner, it would flush text that a tool call is about to
/// make interim.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) enum Parts {
    #[default]
    NoText,
    InText,
    Ended,
}

impl Parts {
    pub(super) fn text(&mut self, text: Option<String>, out: &mut dyn FnMut(Event)) {
        let Some(text) = non_empty(text) else { return };
        if std::mem::replace(self, Self::InText) == Self::Ended {
            out(Event::TextEnd);
        }
        out(Event::TextDelta(text));
    }

    pub(super) fn end(&mut self) {
        if *self == Self::InText {
            *self = Self::Ended;
        }
    }

    pub(super) fn tool(&mut self, name: String, out: &mut dyn FnMut(Event)) {
        *self = Self::NoText;
        out(Event::ToolStart(name));
    }
}

pub(super) const CONTENT_FILTERED: &str = "the provider's content filter stopped the reply";

/// The sentence in a provider's error, which is a string or an object around one.
pub(super) fn error_message(error: &Value) -> String {
    let mut inner = error;
    while let Some(next) = ["error", "message", "detail"].iter().map(|key| &inner[key]).find(|next| !next.is_null()) {
        inner = next;
    }
    match inner {
        Value::String(message) if !message.is_empty() => message.clone(),
        Value::String(_) | Value::Null => "the provider reported an error and gave no reason".to_owned(),
        other => excerpt(&other.to_string()),
    }
}

/// The message of an HTTP error body that came in place of a stream.
pub(super) fn error_body(text: &str) -> Option<String> {
    let body: Value = serde_json::from_str(text).ok()?;
    let body = body.get(0).unwrap_or(&body);
    let is_error = !body["error"].is_null()
        || body["type"].is_null() && (body["message"].is_string() || !body["detail"].is_null());
    is_error.then(|| error_message(body))
}

/// The format that a payload, or the start of a stream, seems to be in.
pub(super) fn guess(text: &str) -> Option<Format> {
    text.lines().find_map(|line| {
        let value: Value = serde_json::from_str(line.strip_prefix("data:").unwrap_or(line)).ok()?;
        Format::ALL.iter().copied().find(|format| format.reader().is_some_and(|reader| reader.recognizes(&value)))
    })
}

/// The fault, if `text` is plainly in a format other than `expected`.
pub(super) fn wrong_format(text: &str, expected: Format) -> Option<DecodeError> {
    let found = match guess(text) {
        None if text.starts_with("event:") => {
            let cause = format!("this is an event stream, not `{expected}`; try `anthropic` or `openai-responses`");
            return Some(DecodeError::bad_input(cause));
        }
        found => found.filter(|&found| found != expected)?,
    };
    Some(DecodeError::bad_input(format!("this looks like the format `{found}`, not `{expected}`")))
}

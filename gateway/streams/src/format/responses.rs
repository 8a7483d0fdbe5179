//! OpenAI's Responses stream.

use serde::Deserialize;
use serde_json::Value;

use super::DecodeError;
use super::media::MediaRules;
use super::payload::{CONTENT_FILTERED, Outcome, Parts, error_message, non_empty, parse};
use super::reader::Reader;
use crate::Event;

/// The fields differ in type from one kind of event to another, and new kinds keep coming.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a JSON object")]
struct Update {
    r#type: String,
    delta: Value,
    text: Value,
    item: Value,
    response: Value,
}

#[derive(Debug, Default)]
pub(super) struct Responses {
    parts: Parts,
    /// The server sends deltas, so its closing events only repeat them.
    sends_deltas: bool,
    reasoning_ended: bool,
}

fn text_of(value: Value) -> Result<Option<String>, DecodeError> {
    serde_json::from_value(value).map(non_empty).map_err(|error| DecodeError::json(&error))
}

impl Reader for Responses {
    fn is_event_stream(&self) -> bool {
        true
    }

    fn recognizes(&self, payload: &Value) -> bool {
        payload["type"].as_str().is_some_and(|kind| kind.starts_with("response."))
    }

    fn read(&mut self, data: &str, _: &MediaRules, out: &mut dyn FnMut(Event)) -> Result<Outcome, DecodeError> {
        let update: Update = parse(data)?;
        if update.r#type == "error" {
            return Ok(Outcome::Failed(error_message(&parse(data)?)));
        }
        let Some(kind) = update.r#type.strip_prefix("response.") else { return Ok(Outcome::Unknown) };
        match kind {
            "output_text.delta" | "refusal.delta" => {
                self.sends_deltas = true;
                self.parts.text(text_of(update.delta)?, out);
            }
            "output_text.done" | "refusal.done" => {
                if !self.sends_deltas {
                    self.parts.text(text_of(update.text)?, out);
                }
                self.parts.end();
            }
            "reasoning_text.delta" | "reasoning_summary_text.delta" => {
                if let Some(text) = text_of(update.delta)? {
                    let ended = std::mem::take(&mut self.reasoning_ended);
                    out(Event::ReasoningDelta(if ended { format!("\n\n{text}") } else { text }));
                }
            }
            "reasoning_text.done" | "reasoning_summary_text.done" => self.reasoning_ended = true,
            "output_item.added" => {
                let kind = update.item["type"].as_str().unwrap_or_default();
                if let Some(tool) = kind.strip_suffix("_call") {
                    self.parts.tool(update.item["name"].as_str().unwrap_or(tool).to_owned(), out);
                } else {
                    self.parts.end();
                }
            }
            "incomplete" if update.response["incomplete_details"]["reason"] == "content_filter" => {
                return Ok(Outcome::Failed(CONTENT_FILTERED.to_owned()));
            }
            "completed" | "incomplete" => return Ok(Outcome::Closed),
            "failed" => return Ok(Outcome::Failed(error_message(&update.response["error"]))),
            _ => {}
        }
        Ok(Outcome::Continue)
    }
}

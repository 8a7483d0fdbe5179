//! Anthropic's Messages stream.

use serde::Deserialize;
use serde_json::Value;

use super::DecodeError;
use super::media::MediaRules;
use super::payload::{Outcome, Parts, error_message, non_empty, parse};
use super::reader::Reader;
use crate::Event;

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a JSON object")]
struct Update {
    r#type: String,
    content_block: Content,
    delta: Content,
    error: Value,
}

/// The start of a block, or more of it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Content {
    r#type: String,
    text: Option<String>,
    thinking: Option<String>,
    name: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Anthropic {
    parts: Parts,
}

impl Reader for Anthropic {
    fn is_event_stream(&self) -> bool {
        true
    }

    fn recognizes(&self, payload: &Value) -> bool {
        matches!(payload["type"].as_str(), Some("message_start" | "content_block_start" | "content_block_delta"))
    }

    fn read(&mut self, data: &str, _: &MediaRules, out: &mut dyn FnMut(Event)) -> Result<Outcome, DecodeError> {
        let update: Update = parse(data)?;
        let content = match update.r#type.as_str() {
            "content_block_start" => update.content_block,
            "content_block_delta" => update.delta,
            "message_stop" => return Ok(Outcome::Closed),
            "error" => return Ok(Outcome::Failed(error_message(&update.error))),
            _ => return Ok(Outcome::Unknown),
        };
        match content.r#type.as_str() {
            // Citations cut one sentence into several text blocks, so only a block of another kind ends a part.
            "text" | "text_delta" => self.parts.text(content.text, out),
            "thinking" | "thinking_delta" | "redacted_thinking" => {
                self.parts.end();
                if let Some(thinking) = non_empty(content.thinking) {
                    out(Event::ReasoningDelta(thinking));
                }
            }
            kind if kind.ends_with("tool_use") => self.parts.tool(content.name.unwrap_or(content.r#type), out),
            _ => {}
        }
        Ok(Outcome::Continue)
    }
}

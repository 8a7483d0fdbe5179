//! Anthropic's Messages stream.

use serde::Deserialize;
use serde_json::Value;

use super::DecodeError;
use super::payload::{Outcome, Parts, error_message, non_empty, parse};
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

pub(super) fn read(parts: &mut Parts, data: &str, out: &mut impl FnMut(Event)) -> Result<Outcome, DecodeError> {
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
        "text" | "text_delta" => parts.text(content.text, out),
        "thinking" | "thinking_delta" | "redacted_thinking" => {
            parts.end();
            if let Some(thinking) = non_empty(content.thinking) {
                out(Event::ReasoningDelta(thinking));
            }
        }
        kind if kind.ends_with("tool_use") => parts.tool(content.name.unwrap_or(content.r#type), out),
        _ => {}
    }
    Ok(Outcome::Continue)
}

//! OpenAI's Chat Completions stream, and the many servers that imitate it.

use serde::Deserialize;
use serde_json::Value;

use super::DecodeError;
use super::media::MediaRules;
use super::payload::{CONTENT_FILTERED, Function, Outcome, ToolCall, error_message, non_empty, parse};
use super::reader::{InputEnd, Reader};
use crate::Event;

#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Chunk {
    choices: Option<Vec<Choice>>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice {
    index: Option<u64>,
    delta: Option<Delta>,
    /// In place of `delta`, from the older completions endpoint.
    text: Option<String>,
    finish_reason: Option<String>,
    error: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Delta {
    content: Option<String>,
    refusal: Option<String>,
    reasoning_content: Option<String>,
    reasoning: Option<String>,
    tool_calls: Option<Vec<ToolCall>>,
    function_call: Option<Function>,
}

#[derive(Debug, Default)]
pub(super) struct OpenAi {
    /// The index and id of the call last announced: some servers repeat its name in every chunk.
    call: Option<(Option<u64>, Option<String>)>,
    /// The text is known to be whole, even if `[DONE]` never comes.
    finished: bool,
}

impl Reader for OpenAi {
    fn is_event_stream(&self) -> bool {
        true
    }

    fn recognizes(&self, payload: &Value) -> bool {
        payload["type"].as_str().is_none() && payload["choices"].is_array()
    }

    fn read(&mut self, data: &str, _: &MediaRules, out: &mut dyn FnMut(Event)) -> Result<Outcome, DecodeError> {
        if data == "[DONE]" {
            return Ok(Outcome::Closed);
        }
        let chunk: Chunk = parse(data)?;
        if let Some(error) = chunk.error {
            return Ok(Outcome::Failed(error_message(&error)));
        }
        let Some(choices) = chunk.choices else { return Ok(Outcome::Unknown) };
        let Some(choice) = choices.into_iter().find(|choice| choice.index.unwrap_or(0) == 0) else {
            return Ok(Outcome::Continue);
        };
        let delta = choice.delta.unwrap_or_else(|| Delta { content: choice.text, ..Delta::default() });
        self.read_delta(delta, out);
        Ok(match choice.finish_reason.as_deref() {
            None | Some("") => Outcome::Continue,
            Some("error") => Outcome::Failed(error_message(&choice.error.unwrap_or_default())),
            Some("content_filter") => Outcome::Failed(CONTENT_FILTERED.to_owned()),
            Some(_) => {
                self.finished = true;
                Outcome::Continue
            }
        })
    }

    fn at_end(&self) -> InputEnd {
        if self.finished { InputEnd::ClosesMessage } else { InputEnd::CutOff }
    }
}

impl OpenAi {
    fn read_delta(&mut self, delta: Delta, out: &mut dyn FnMut(Event)) {
        // A server that sends both fields puts the same text in each.
        if let Some(reasoning) = non_empty(delta.reasoning_content).or(non_empty(delta.reasoning)) {
            out(Event::ReasoningDelta(reasoning));
        }
        for text in [delta.content, delta.refusal].into_iter().filter_map(non_empty) {
            out(Event::TextDelta(text));
        }
        let legacy = delta.function_call.map(|function| ToolCall { index: None, id: None, function: Some(function) });
        for call in delta.tool_calls.into_iter().flatten().chain(legacy) {
            let Some(name) = non_empty(call.function.and_then(|function| function.name)) else { continue };
            let id = non_empty(call.id);
            if !self.call.as_ref().is_some_and(|last| last.0 == call.index && (id.is_none() || last.1 == id)) {
                self.call = Some((call.index, id));
                out(Event::ToolStart(name));
            }
        }
    }
}

//! The request that each kind of backend takes.

use super::Question;
use crate::Format;
use crate::bot::history::turn;
use crate::config::{Backend, BackendApi};
use http::header::{ACCEPT, AUTHORIZATION};
use http::{HeaderMap, HeaderValue};
use secrecy::ExposeSecret;
use serde_json::{Map, Value, json};

const ANTHROPIC_VERSION: &str = "2026-10-21";
/// Anthropic alone requires a limit.
const ANTHROPIC_MAX_TOKENS: u64 = 4096;

pub(super) fn format(api: BackendApi) -> Format {
    match api {
        BackendApi::OpenAi => Format::OpenAi,
        BackendApi::OpenAiResponses => Format::OpenAiResponses,
        BackendApi::Anthropic => Format::Anthropic,
        BackendApi::Ollama => Format::Ollama,
        BackendApi::Events => Format::Events,
    }
}

/// The backend's own `headers` replace any of the same name.
pub(super) fn headers(backend: &Backend) -> HeaderMap {
    let mut headers = HeaderMap::new();
    let is_lines = matches!(backend.api, BackendApi::Ollama | BackendApi::Events);
    let accept = if is_lines { "application/x-ndjson, */*" } else { "text/event-stream, */*" };
    headers.insert(ACCEPT, HeaderValue::from_static(accept));
    if backend.api == BackendApi::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
    }
    let bearer = backend.api_key.as_ref().map(|key| format!("Bearer {}", key.expose_secret()));
    if let Some(mut bearer) = bearer.and_then(|bearer| HeaderValue::try_from(bearer).ok()) {
        bearer.set_sensitive(true);
        headers.insert(AUTHORIZATION, bearer);
    }
    headers.extend(backend.headers.clone());
    headers
}

pub(super) fn body(backend: &Backend, Question { target, text, history }: &Question<'_>) -> Value {
    let Backend { model, system, max_tokens, .. } = backend;
    let system = system.as_deref().filter(|system| !system.is_empty());
    let turns = |system: Option<&str>| -> Value {
        system.map(|it| turn("system", it)).into_iter().chain(history.turns()).chain([turn("user", text)]).collect()
    };
    let mut body = match backend.api {
        BackendApi::OpenAi => {
            json!({ "model": model, "messages": turns(system), "max_tokens": max_tokens, "stream": true })
        }
        BackendApi::OpenAiResponses => {
            let mut input = turns(None);
            // OpenAI infers the type, but llama.cpp refuses an assistant's turn that lacks it.
            input.as_array_mut().into_iter().flatten().for_each(|turn| turn["type"] = json!("message"));
            json!({
                "model": model, "instructions": system, "input": input, "max_output_tokens": max_tokens, "stream": true,
            })
        }
        BackendApi::Anthropic => json!({
            "model": model, "system": system, "messages": turns(None),
            "max_tokens": max_tokens.unwrap_or(ANTHROPIC_MAX_TOKENS), "stream": true,
        }),
        BackendApi::Ollama => {
            let options = max_tokens.map(|most| json!({ "num_predict": most }));
            json!({ "model": model, "messages": turns(system), "options": options, "stream": true })
        }
        BackendApi::Events => json!({
            "target": target, "text": text, "history": Value::from_iter(history.turns()),
            "model": model, "system": system, "maxTokens": max_tokens,
        }),
    };
    if let Some(fields) = body.as_object_mut() {
        merge(fields, &backend.extra_body);
        fields.retain(|_, value| !value.is_null());
    }
    body
}

/// Objects merge by field, so that Ollama's `options` can be added to.
fn merge(fields: &mut Map<String, Value>, extra: &Map<String, Value>) {
    for (name, value) in extra {
        match (fields.get_mut(name), value) {
            (Some(Value::Object(inner)), Value::Object(more)) => merge(inner, more),
            _ => drop(fields.insert(name.clone(), value.clone())),
        }
    }
}

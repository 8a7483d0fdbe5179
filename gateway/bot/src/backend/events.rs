//! An agent that answers with Tutur's own events.

use super::post::{ACCEPT_JSON_LINES, Post};
use super::{Api, Call, Failure, TakeEvent};
use async_trait::async_trait;
use serde_json::json;
use tutur_streams::Format;

pub(super) struct Events;

#[async_trait]
impl Api for Events {
    async fn ask(&self, call: &Call<'_>, take: TakeEvent<'_>) -> Result<(), Failure> {
        let body = json!({
            "target": call.question.target,
            "text": call.question.text,
            "history": Vec::from_iter(call.question.history.messages()),
            "model": call.backend.model,
            "system": call.system_prompt(),
            "maxTokens": call.backend.max_tokens,
        });
        Post { headers: &[ACCEPT_JSON_LINES], body, format: Format::Events }.send(call, take).await
    }
}

//! What the connector's errors mean.

use crate::wire::ErrorBody;
use tutur_channel_core::FailureKind::*;
use tutur_channel_core::{Failure, http::HeaderValue};
use tutur_transport::{Answer, Api};

/// The failure that an answer holds, if any. An update that a stream drops is answered with 202 and an error.
pub(crate) fn of(api: &Api, answer: &Answer, authorization: &HeaderValue) -> Option<Failure> {
    let ErrorBody { error, message } = answer.json().unwrap_or_default();
    if answer.is_success() && error.is_none() {
        return None;
    }
    let error = error.0.unwrap_or_default();
    let words = message.0.unwrap_or(error.message);
    let token = authorization.to_str().ok().and_then(|header| header.strip_prefix("Bearer ")).unwrap_or("Bearer");
    let detail = format!("{} {words}", error.code).replace(token, "[secret]");
    let says = |part| words.to_ascii_lowercase().contains(part);
    let (kind, advice) = match (answer.status(), error.code.as_str()) {
        (_, "ContentStreamSequenceOrderPreConditionFailed") => (Transient, "the stream dropped an update"),
        // Only the words tell these apart.
        (403, "ContentStreamNotAllowed") if says("cancel") => (Stopped, "the user stopped the reply"),
        (403, "ContentStreamNotAllowed") if says("too large") => (TooLong, "the text is too long"),
        (403, "ContentStreamNotAllowed") if says("previously streamed") => {
            (Permanent("refused"), "the text does not extend the stream")
        }
        (403, "ContentStreamNotAllowed") => (Unsupported, "the stream is over, or this chat has none"),
        (401, _) => {
            (Permanent("unauthorized"), "the token was refused; check appId, tenantId and the bot's Teams channel")
        }
        (403, "ConversationBlockedByUser") => (Permanent("blocked"), "the user has blocked the bot"),
        (403, _) if says("messagewritesblocked") => (Permanent("blocked"), "the user has blocked or removed the bot"),
        (403, "BotDisabledByAdmin") => (Permanent("forbidden"), "the tenant's admin must allow the app"),
        (403, "BotNotInConversationRoster" | "ForbiddenOperationException") => {
            (Permanent("forbidden"), "install the app in this chat or team")
        }
        (403, "InvalidBotApiHost") => (Permanent("refused"), "this tenant has another service URL; set apiRoot to it"),
        (404, "ActivityNotFoundInConversation") => (MessageGone, "the message is gone"),
        (404, "ConversationNotFound") => (Permanent("chat_not_found"), "there is no such conversation; check its id"),
        (400, _) if says("conversation id") => (Permanent("chat_not_found"), "this is no conversation's id"),
        (412, _) => (Transient, "another call changed the conversation meanwhile"),
        _ => return Some(api.by_status(answer, &detail)),
    };
    Some(api.failure(kind, advice, &detail))
}

//! What a homeserver's error codes mean.

use crate::wire::Refusal;
use tutur_channel_core::Failure;
use tutur_channel_core::FailureKind::*;
use tutur_transport::{Answer, Api, wait_of};

pub(crate) fn classify(api: &Api, answer: &Answer) -> Failure {
    let Refusal { errcode, error: detail, retry_after_ms } = &answer.json().unwrap_or_default();
    let says = |part| detail.to_lowercase().contains(part);
    let (kind, advice) = match errcode.as_str() {
        code if code == "M_LIMIT_EXCEEDED" || answer.status() == 429 => {
            let in_body = retry_after_ms.and_then(|ms| wait_of(ms / 1000.0));
            (AccountLimited(answer.wait_in("retry-after").or(in_body)), "too many calls")
        }
        "M_TOO_LARGE" => (TooLong, "this is larger than the homeserver allows"),
        "M_UNKNOWN_TOKEN" | "M_MISSING_TOKEN" => {
            (Permanent("unauthorized"), "accessToken was refused; log in again for a new one")
        }
        "M_USER_LOCKED" | "M_USER_SUSPENDED" | "M_USER_DEACTIVATED" => {
            (Permanent("blocked"), "the account is locked or suspended; ask the homeserver's admin")
        }
        "M_FORBIDDEN" => {
            (Permanent("forbidden"), "the account is not in this room or may not post; invite it and join")
        }
        // Synapse has no codes for these.
        "M_NOT_FOUND" | "M_UNKNOWN" | "M_INVALID_PARAM" if says("room") && answer.status() < 500 => {
            (Permanent("chat_not_found"), "the room was not found; check its id")
        }
        "M_UNKNOWN" if says("relation") || says("thread") => {
            (Permanent("thread_not_found"), "the thread or the message to change was not found; check the event id")
        }
        "M_NOT_FOUND" => (MessageGone, "the message is gone"),
        _ => return api.by_status(answer, detail),
    };
    api.failure(kind, advice, detail)
}

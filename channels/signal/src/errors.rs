//! What signal-cli's errors and its results for each recipient mean.

use crate::wire::{RecipientResult, Response, Results};
use tutur_channel_core::Failure;
use tutur_channel_core::FailureKind::{self, *};
use tutur_transport::{Answer, Api, wait_of};

const CAPTCHA: (FailureKind, &str) =
    (Permanent("blocked"), "a captcha must be solved; run signal-cli submitRateLimitChallenge");
const UNTRUSTED: (FailureKind, &str) =
    (Permanent("forbidden"), "the recipient's safety number has changed; run signal-cli trust");
const UNKNOWN_CHAT: (FailureKind, &str) =
    (Permanent("chat_not_found"), "the recipient is not on Signal or the group is unknown; check the id");
const OFFLINE: (FailureKind, &str) = (Transient, "signal-cli could not reach Signal");

pub(crate) fn results_of(api: &Api, answer: &Answer) -> Result<Results, Failure> {
    let Response { result, error } = answer.json().unwrap_or_default();
    let is_rpc = answer.is_success() && (result.is_some() || error.is_some());
    let error = error.0.unwrap_or_default();
    if !is_rpc {
        return Err(api.by_status(answer, &error.message));
    }
    let succeeded = result.is_some();
    let outcome = result.or(error.data.0.map(|data| data.response)).unwrap_or_default();
    let (reached, members) = (outcome.results.iter().filter(|it| it.kind == "SUCCESS").count(), outcome.results.len());
    // Sending again would repeat the message for those who have it.
    if succeeded && (reached > 0 || members == 0) {
        if reached < members {
            tracing::warn!(reached, members, "Signal did not reach every member of the group");
        }
        return Ok(outcome);
    }
    let (kind, advice) =
        outcome.results.iter().find_map(by_result).unwrap_or_else(|| by_code(error.code, &error.message));
    Err(api.failure(kind, advice, &error.message))
}

fn by_result(result: &RecipientResult) -> Option<(FailureKind, &'static str)> {
    Some(match result.kind.as_str() {
        "RATE_LIMIT_FAILURE" if result.token.is_some() => CAPTCHA,
        "RATE_LIMIT_FAILURE" => (AccountLimited(result.retry_after_seconds.and_then(wait_of)), "too many calls"),
        "NETWORK_FAILURE" | "INVALID_PRE_KEY_FAILURE" => OFFLINE,
        "UNREGISTERED_FAILURE" => UNKNOWN_CHAT,
        "IDENTITY_FAILURE" => UNTRUSTED,
        _ => return None,
    })
}

fn by_code(code: i64, detail: &str) -> (FailureKind, &'static str) {
    let detail = detail.to_lowercase();
    let says = |parts: &[&str]| parts.iter().any(|part| detail.contains(part));
    match code {
        -3 => OFFLINE,
        -4 => UNTRUSTED,
        -5 => (AccountLimited(None), "too many calls"),
        -6 => CAPTCHA,
        _ if says(&["attachment"]) && !says(&["empty message"]) => (Media, "the attachment was refused"),
        -32603 => (Uncertain, "signal-cli failed, perhaps after sending; see its log"),
        -32602 if says(&["account"]) => {
            (Permanent("unauthorized"), "signal-cli does not serve this account; set account to its number")
        }
        _ if says(&["empty message"]) => (Empty, "the text shows nothing"),
        _ if says(&["style"]) => (Markup, "the formatting was refused"),
        _ if says(&["too long"]) => (TooLong, "the text is too long"),
        _ if says(&["not a member", "not allowed"]) => {
            (Permanent("forbidden"), "the account may not post in this group")
        }
        _ if says(&["group", "not registered", "phone number"]) => UNKNOWN_CHAT,
        _ => (Permanent("refused"), "the call was refused"),
    }
}

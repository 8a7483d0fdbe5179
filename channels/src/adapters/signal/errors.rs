//! What signal-cli's errors and its results for each recipient mean.

use crate::Failure;
use crate::FailureKind::{self, *};
use crate::adapters::items;
use crate::transport::{Answer, Api};
use serde_json::Value;

const CAPTCHA: (FailureKind, &str) =
    (Permanent("blocked"), "a captcha must be solved; run signal-cli submitRateLimitChallenge");
const UNTRUSTED: (FailureKind, &str) =
    (Permanent("forbidden"), "the recipient's safety number has changed; run signal-cli trust");
const UNKNOWN_CHAT: (FailureKind, &str) =
    (Permanent("chat_not_found"), "the recipient is not on Signal or the group is unknown; check the id");
const OFFLINE: (FailureKind, &str) = (Transient, "signal-cli could not reach Signal");

/// Gives nothing for a success.
pub(super) fn classify(api: &Api, answer: &Answer) -> Option<Failure> {
    let (result, error) = (answer.json.get("result"), &answer.json["error"]);
    let detail = error["message"].as_str().unwrap_or_default();
    if !answer.is_success() || (result.is_none() && !error.is_object()) {
        return Some(api.by_status(answer, detail));
    }
    let results = items(&result.unwrap_or(&error["data"]["response"])["results"]).as_slice();
    // Sending again would repeat the message for those who have it.
    let reached = results.iter().filter(|result| result["type"] == "SUCCESS").count();
    if result.is_some() && (reached > 0 || results.is_empty()) {
        if reached < results.len() {
            tracing::warn!(reached, members = results.len(), "Signal did not reach every member of the group");
        }
        return None;
    }
    let (kind, advice) = results.iter().find_map(by_result).unwrap_or_else(|| by_code(&error["code"], detail));
    Some(api.failure(kind, advice, detail))
}

fn by_result(result: &Value) -> Option<(FailureKind, &'static str)> {
    Some(match result["type"].as_str()? {
        "RATE_LIMIT_FAILURE" if result["token"].is_string() => CAPTCHA,
        "RATE_LIMIT_FAILURE" => (AccountLimited(Answer::wait(result["retryAfterSeconds"].as_f64())), "too many calls"),
        "NETWORK_FAILURE" | "INVALID_PRE_KEY_FAILURE" => OFFLINE,
        "UNREGISTERED_FAILURE" => UNKNOWN_CHAT,
        "IDENTITY_FAILURE" => UNTRUSTED,
        _ => return None,
    })
}

fn by_code(code: &Value, detail: &str) -> (FailureKind, &'static str) {
    let detail = detail.to_lowercase();
    let says = |parts: &[&str]| parts.iter().any(|part| detail.contains(part));
    match code.as_i64().unwrap_or_default() {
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

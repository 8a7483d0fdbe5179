//! What Discord's error codes mean.

use crate::wire::Refusal;
use tutur_channel_core::Failure;
use tutur_channel_core::FailureKind::*;
use tutur_transport::{Answer, Api, wait_of};

pub(crate) const BAD_TOKEN: &str = "token was refused; reset it under Bot in the Developer Portal";

pub(crate) fn classify(api: &Api, answer: &Answer) -> Failure {
    let refusal = answer.json::<Refusal>();
    // A 429 that is not JSON is Cloudflare's, and holds for every call.
    let global = refusal.as_ref().is_none_or(|it| it.global) || answer.header("x-ratelimit-scope") == Some("global");
    let Refusal { code, message: mut detail, errors, retry_after, .. } = refusal.unwrap_or_default();
    let blames = |field| errors.as_ref().is_some_and(|errors| errors.contains_key(field));
    if let Some(errors) = &*errors {
        detail = format!("{detail} {}", serde_json::Value::from(errors.clone()));
    }
    let wait = retry_after.and_then(wait_of).or(answer.wait_in("retry-after"));
    let (kind, advice) = match (answer.status(), code) {
        (_, 30046) => (MessageGone, "an old message has been edited too often"),
        (429, _) if global => (AccountLimited(wait), "too many calls"),
        (429, _) | (_, 20016 | 20028) => (ChatLimited(wait), "too many calls to this channel, or it is in slow mode"),
        (401, _) => (Permanent("unauthorized"), BAD_TOKEN),
        (413, _) | (_, 40005) => (Media, "the file is too large for this server"),
        (_, 10008 | 50005) => (MessageGone, "the message is gone or is not the bot's"),
        (_, 50006) => (Empty, "the text shows nothing"),
        (_, 160002) => (QuoteMissing, "quoting needs the Read Message History permission"),
        (_, 50035) if blames("message_reference") => (QuoteMissing, "the quoted message is gone"),
        (_, 50035) if blames("content") => (TooLong, "the text is too long"),
        (_, 10003 | 50035) if code == 10003 || blames("channel_id") => {
            (Permanent("chat_not_found"), "the channel was not found; give the id of a channel or thread, not a user")
        }
        (_, 50001) => (Permanent("forbidden"), "the bot cannot see this channel; invite it and allow View Channel"),
        (_, 50013) => {
            (Permanent("forbidden"), "the bot lacks a permission here, such as Send Messages or Attach Files")
        }
        (_, 50007 | 50278) => (Permanent("blocked"), "the user takes no direct messages from this bot"),
        (_, 50083 | 160005) => (Permanent("thread_not_found"), "the thread is archived or locked; reopen it"),
        (_, 40058) => (Permanent("refused"), "this is a forum; give the id of one of its posts"),
        (_, 200000 | 240000) => (Permanent("refused"), "the server's moderation blocked the message"),
        _ => return api.by_status(answer, &detail),
    };
    api.failure(kind, advice, &detail)
}

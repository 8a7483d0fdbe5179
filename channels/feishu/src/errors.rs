//! What Feishu's error codes mean. Most arrive with HTTP 400, and some with 200.

use crate::wire::Status;
use tutur_channel_core::Failure;
use tutur_channel_core::FailureKind::*;
use tutur_transport::{Answer, Api};

/// Whether the access token has expired or was withdrawn.
pub(crate) fn is_about_token(status: &Status) -> bool {
    matches!(status.code, Some(99_991_661 | 99_991_663 | 99_991_664 | 99_991_665 | 99_991_671))
}

pub(crate) fn classify(api: &Api, answer: &Answer, status: &Status) -> Failure {
    // What follows may quote the card.
    let words = status.msg.split("ErrorValue").next().unwrap_or_default();
    let Some(code) = status.code else { return api.by_status(answer, words) };
    let detail = format!("{code} {words}");
    let (kind, advice) = match code {
        99_991_400 => (AccountLimited(answer.wait_in("x-ogw-ratelimit-reset")), "too many calls"),
        230_020 => (ChatLimited(None), "too many calls for this chat"),
        1_000_040_350 => (AccountLimited(None), "the app has too many long connections; stop another of its programs"),
        1 | 232_096 | 300_120 | 1_000_040_343 => (Transient, "the service is failing for now"),
        200_810 => (Transient, "the card cannot be changed while a press on it is answered"),
        230_049 => (Uncertain, "the message is still being sent"),
        230_025 | 200_860 => (TooLong, "the text is too long"),
        230_099 | 200_220 | 300_305 => (Markup, "the card was refused"),
        230_011 | 230_031 | 230_050 | 230_110 | 230_111 | 231_003 | 99_992_354 => {
            (MessageGone, "the message is gone or can no longer be changed")
        }
        200_740 | 200_750 | 300_311 => (MessageGone, "the card is gone or can no longer be changed"),
        200_510 | 200_850 | 300_309 => (Unsupported, "the stream has ended"),
        300_317 => (Unsupported, "something else has changed the card"),
        234_011 | 234_039 => (NotAPicture, "the picture's format or size is not taken"),
        234_006 | 234_010 => (Media, "the file is empty, or has more than 30 MB"),
        230_019 | 230_071 | 230_072 => {
            (Permanent("thread_not_found"), "the thread does not exist, or none can be made here")
        }
        230_001 if words.contains("message_id") => (MessageGone, "there is no such message"),
        230_001 if words.contains("receive_id") => (Permanent("chat_not_found"), NO_CHAT),
        230_029 | 230_034 | 232_009 | 99_992_351..=99_992_353 | 99_992_361 => (Permanent("chat_not_found"), NO_CHAT),
        230_053 => (Permanent("blocked"), "the user has stopped the bot's messages"),
        230_002 => (Permanent("forbidden"), "the bot is not in this group; add it in the group's settings"),
        230_006 | 234_007 => (Permanent("forbidden"), "the app has no bot; add that feature and publish a version"),
        230_013 => (Permanent("forbidden"), "the app is not available to this user; widen its availability"),
        230_018 | 230_027 | 230_035 | 230_038 => {
            (Permanent("forbidden"), "the bot may not do this here; check the group's settings and the app's scopes")
        }
        99_991_672 => (Permanent("forbidden"), "the app lacks a scope; add it and publish a version"),
        99_991_401 => (Permanent("forbidden"), "this machine is not on the app's list of allowed IP addresses"),
        99_991_403 => (Permanent("forbidden"), "the organisation has used up its API calls for this month"),
        230_022 | 230_028 => (Permanent("refused"), "the organisation's rules on content do not let this text through"),
        514 | 10_003 | 10_014 | 10_015 | 1_000_040_344 | 1_000_040_345 => (
            Permanent("unauthorized"),
            "the credentials were refused; check appId and appSecret, and for a Lark app set domain to lark",
        ),
        _ if is_about_token(status) => (Permanent("unauthorized"), "a new access token was refused; check appId"),
        _ if !answer.is_success() => return api.by_status(answer, &detail),
        _ => (Permanent("refused"), "the call was refused"),
    };
    api.failure(kind, advice, &detail)
}

const NO_CHAT: &str = "the chat or user was not found; give a chat's id (oc_…), or the open id (ou_…) from this app";

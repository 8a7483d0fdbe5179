//! What the Cloud API's error codes mean. The HTTP status says little: even a rate limit comes as 400.

use crate::wire::Error;
use tutur_channel_core::Failure;
use tutur_channel_core::FailureKind::*;
use tutur_transport::{Answer, Api};

pub(crate) fn classify(api: &Api, answer: &Answer, error: &Error) -> Failure {
    by_code(api, error, answer.wait_in("retry-after")).unwrap_or_else(|| api.by_status(answer, &detail(error)))
}

pub(crate) fn detail(error: &Error) -> String {
    let parts =
        [error.message.as_deref(), error.title.as_deref(), error.error_data.as_ref().map(|data| &*data.details)];
    parts.into_iter().flatten().collect::<Vec<_>>().join(": ")
}

pub(crate) fn by_code(api: &Api, error: &Error, wait: Option<std::time::Duration>) -> Option<Failure> {
    let detail = detail(error);
    let (kind, advice) = match error.code? {
        4 | 80007 | 130429 => (AccountLimited(wait), "too many calls"),
        131056 => (ChatLimited(wait), "too many messages to this user"),
        131000 | 131016 | 131057 => (Transient, "the service is failing for now"),
        100 | 131009 if detail.contains("at most") => (TooLong, "the text is too long"),
        100 | 131009 if detail.contains("context") => (QuoteMissing, "the quoted message is gone"),
        100 if detail.contains("['link']") => (Media, "the attachment's URL was refused"),
        100 if error.error_subcode == Some(33) => {
            (Permanent("unauthorized"), "phoneNumberId is unknown, or accessToken may not use it; check both")
        }
        131052 | 131053 => (Media, "the attachment could not be fetched, or its type or size is not allowed"),
        131047 => (Permanent("window_closed"), "the user has not written in the last 24 hours; they must write first"),
        131026 => (Permanent("chat_not_found"), "this number cannot be reached; check that it uses WhatsApp"),
        131030 => (Permanent("forbidden"), "add this number to the test number's recipients in the app's dashboard"),
        131048 | 368 | 131031 => (Permanent("blocked"), "Meta has restricted the account; see WhatsApp Manager"),
        131042 => (Permanent("refused"), "the business account has a payment problem; see WhatsApp Manager"),
        0 | 190 => (Permanent("unauthorized"), "accessToken was refused or has expired; make a new one"),
        10 | 200..300 => (Permanent("forbidden"), "accessToken lacks the whatsapp_business_messaging permission"),
        _ if error.is_transient => (Transient, "the service is failing for now"),
        _ => return None,
    };
    Some(api.failure(kind, advice, &detail))
}

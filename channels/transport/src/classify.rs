//! The same refusal means different things for different calls. These correct its class for the call that met it.

use tutur_channel_core::{Ack, Failure, FailureKind, Outcome};

/// For a deletion: a message that is already gone counts as deleted.
pub fn deletion(outcome: Outcome) -> Outcome {
    match outcome {
        Err(failure) if *failure.kind() == FailureKind::MessageGone => Ok(Ack::done()),
        outcome => outcome,
    }
}

/// For a call that prepares a send. It shows nothing in the chat, so it is always safe to repeat.
pub fn preparation(failure: Failure) -> Failure {
    match failure.kind() {
        FailureKind::Uncertain => failure.with_kind(FailureKind::Transient),
        _ => failure,
    }
}

/// For an upload that is apart from its message.
pub fn upload(failure: Failure) -> Failure {
    match failure.kind() {
        FailureKind::TooLong | FailureKind::Permanent("refused") => failure.with_kind(FailureKind::Media),
        _ => preparation(failure),
    }
}

/// For a call that delivery can do without: any refusal is a reason to fall back.
pub fn optional(failure: Failure) -> Failure {
    match failure.kind() {
        FailureKind::Permanent(_) => failure.with_kind(FailureKind::Unsupported),
        _ => failure,
    }
}

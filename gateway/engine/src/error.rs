//! Why a request was refused.

use tutur_config::ConfigError;
use tutur_streams::{DecodeError, DecodeErrorKind};

/// A refusal, with a sentence that names the cause. What happens to an accepted reply is told by its
/// [`Receipt`](crate::Receipt).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The classes of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The config is wrong, or has no such channel, account or agent.
    Config,
    /// A target, id or input is malformed.
    BadInput,
    /// The input broke off.
    BrokenOff,
    /// The input names a file that it may not read.
    Forbidden,
    /// A reply or attachment is over its limit.
    TooLarge,
    /// Too many replies or bytes are waiting, or Tutur is shutting down. Try again later.
    Busy,
    /// The outbox cannot be opened or written.
    Storage,
    /// The reply has ended and takes no more events. Its receipt says why.
    Ended,
}

impl ErrorKind {
    /// The stable code that receipts and the HTTP API use.
    pub fn code(self) -> &'static str {
        match self {
            Self::Config => "unknown_target",
            Self::BadInput => "bad_input",
            Self::BrokenOff => "broken_off",
            Self::Forbidden => "forbidden_path",
            Self::TooLarge => "too_large",
            Self::Busy => "busy",
            Self::Storage => "storage",
            Self::Ended => "ended",
        }
    }
}

impl Error {
    /// An error with a sentence that names the cause, as a [`Store`](crate::store::Store) gives one.
    pub fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn problem(&self) -> tutur_channels::Problem {
        tutur_channels::Problem::new(self.kind.code(), &self.message)
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Self::new(ErrorKind::Config, error)
    }
}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        let kind = match error.kind() {
            DecodeErrorKind::BrokenOff => ErrorKind::BrokenOff,
            DecodeErrorKind::TooLarge => ErrorKind::TooLarge,
            DecodeErrorKind::ForbiddenPath => ErrorKind::Forbidden,
            _ => ErrorKind::BadInput,
        };
        Self::new(kind, error)
    }
}

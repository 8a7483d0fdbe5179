//! How a command ends badly: one message and an exit status.

use super::output;
use std::{fmt::Display, process::ExitCode};

/// A command's exit status, or why it stopped.
pub(super) type CommandResult = Result<ExitCode, CommandError>;

#[derive(Debug)]
pub(super) enum CommandError {
    /// Bad usage or config: status 2.
    Usage(String),
    /// The work itself failed: status 1.
    Failed(String),
    /// The reader of standard output has seen enough, as `head` does. That is no failure.
    OutputClosed,
}

impl CommandError {
    pub(super) fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub(super) fn failed(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }

    /// For a failed write to standard output.
    pub(super) fn output(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::failed(format_args!("cannot write to standard output: {error}")),
        }
    }

    pub(super) fn report(self, format: super::logging::Format) -> ExitCode {
        let (message, status) = match self {
            Self::Usage(message) => (message, 2),
            Self::Failed(message) => (message, 1),
            Self::OutputClosed => return ExitCode::SUCCESS,
        };
        match format {
            super::logging::Format::Json if tracing::enabled!(tracing::Level::ERROR) => tracing::error!("{message}"),
            _ => output::note(format_args!("error: {message}")),
        }
        ExitCode::from(status)
    }
}

impl From<tutur_config::ConfigError> for CommandError {
    fn from(error: tutur_config::ConfigError) -> Self {
        Self::usage(error)
    }
}

impl From<tutur_engine::Error> for CommandError {
    fn from(error: tutur_engine::Error) -> Self {
        match error.kind() {
            tutur_engine::ErrorKind::Config | tutur_engine::ErrorKind::BadInput => Self::usage(error),
            _ => Self::failed(error),
        }
    }
}

//! Logs, to standard error.

use super::CommandError;
use std::io::{self, IsTerminal};
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

pub(super) fn start(verbosity: u8) -> Result<(), CommandError> {
    let level = match verbosity {
        0 => Level::WARN,
        1 => Level::INFO,
        2 => Level::DEBUG,
        _ => Level::TRACE,
    };
    let asked: Targets = match std::env::var("TUTUR_LOG") {
        Ok(text) if !text.is_empty() => text.parse().map_err(|error| {
            CommandError::usage(format_args!("TUTUR_LOG: {error}; write a level or a list such as `warn,tutur=debug`"))
        })?,
        _ => Targets::new(),
    };
    // A bare level applies to Tutur's crates alone: HTTP libraries log URLs and frames, which hold tokens.
    let own = asked.default_level().unwrap_or(level.into());
    let filter = Targets::new().with_default(own.min(Level::WARN.into())).with_target("tutur", own).with_targets(asked);
    let mut layer = fmt::layer().with_writer(io::stderr).with_target(false).log_internal_errors(false);
    if !io::stderr().is_terminal() {
        layer.set_ansi(false);
    }
    tracing_subscriber::registry().with(layer).with(filter).init();
    Ok(())
}

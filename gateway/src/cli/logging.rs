//! Logs, to standard error.

use super::CommandError;
use std::io::{self, IsTerminal};
use tracing::{Level, level_filters::LevelFilter};
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(super) enum Format {
    /// For people
    #[default]
    Text,
    /// One object a line, for a log collector
    Json,
}

pub(super) fn start(verbosity: u8, format: Format) -> Result<(), CommandError> {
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
    let filter = Targets::new()
        .with_default(own.min(Level::WARN.into()))
        .with_target("tutur", own)
        // The database's driver warns of what Tutur reports itself, and may quote a line of a password file.
        .with_target("sqlx", LevelFilter::OFF)
        .with_targets(moved(&asked))
        .with_targets(asked);
    let mut layer = fmt::layer().with_writer(io::stderr).with_target(false).log_internal_errors(false);
    if !io::stderr().is_terminal() {
        layer.set_ansi(false);
    }
    let layer = match format {
        Format::Text => layer.boxed(),
        Format::Json => layer.with_ansi(false).json().flatten_event(true).with_span_list(false).boxed(),
    };
    tracing_subscriber::registry().with(layer).with(filter).init();
    Ok(())
}

/// The modules of `tutur` and `tutur_channels` that are crates of their own. Their old names still select them.
const MOVED: &[(&str, &str)] = &[
    ("tutur::bot", "tutur_bot"),
    ("tutur::engine", "tutur_engine"),
    ("tutur::outbox", "tutur_engine::outbox"),
    ("tutur::playground", "tutur_playground"),
    ("tutur::server", "tutur_server"),
    ("tutur_channels::account", "tutur_delivery::account"),
    ("tutur_channels::courier", "tutur_delivery::courier"),
    ("tutur_channels::transport", "tutur_transport"),
    ("tutur_channels::inbound", "tutur_channel_core"),
    ("tutur_channels::adapters::telegram", "tutur_telegram::"),
    ("tutur_channels::adapters::discord", "tutur_discord"),
    ("tutur_channels::adapters::slack", "tutur_slack"),
    ("tutur_channels::adapters::whatsapp", "tutur_whatsapp"),
    ("tutur_channels::adapters::signal", "tutur_signal"),
    ("tutur_channels::adapters::matrix", "tutur_matrix"),
];

fn moved(asked: &Targets) -> Vec<(&'static str, LevelFilter)> {
    let level_of = |old: &str| {
        // `tutur` itself matches the new names as they are.
        let matching = asked.iter().filter(|(target, _)| old.starts_with(target) && target.len() > "tutur".len());
        matching.max_by_key(|(target, _)| target.len()).map(|(_, level)| level)
    };
    MOVED.iter().filter_map(|(old, new)| Some((*new, level_of(old)?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_that_became_a_crate_is_still_selected_by_its_old_name() {
        let asked: Targets = "tutur::bot=debug,tutur_channels=trace,tutur_channels::account=off".parse().unwrap();
        let filter = Targets::new().with_targets(moved(&asked));
        let targets = ["tutur_bot::turn", "tutur_slack::inbound", "tutur_delivery::account", "tutur_server"];
        assert_eq!(targets.map(|target| filter.would_enable(target, &Level::DEBUG)), [true, true, false, false]);
    }
}

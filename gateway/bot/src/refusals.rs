//! Keeps strangers from flooding the log.

use std::collections::HashSet;
use std::time::Duration;
use tokio::time::Instant;

const WINDOW: Duration = Duration::from_mins(10);
const MOST_LINES: usize = 100;

/// Lets each line into the log once in a window, and only so many lines.
#[derive(Default)]
pub(super) struct Refusals {
    since: Option<Instant>,
    logged: HashSet<String>,
}

impl Refusals {
    pub(super) fn warn(&mut self, line: String) {
        if self.admits(&line) {
            tracing::warn!("{line}");
            if self.logged.len() == MOST_LINES {
                tracing::warn!("further refusals go unlogged for up to {WINDOW:?}");
            }
        }
    }

    fn admits(&mut self, line: &str) -> bool {
        if self.since.is_none_or(|since| since.elapsed() >= WINDOW) {
            *self = Self { since: Some(Instant::now()), logged: HashSet::new() };
        }
        self.logged.len() < MOST_LINES && self.logged.insert(line.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn repeats_and_crowds_wait_for_the_next_window() {
        let mut refusals = Refusals::default();
        assert_eq!([refusals.admits("a"), refusals.admits("a")], [true, false]);
        assert_eq!((0..500).filter(|n| refusals.admits(&n.to_string())).count(), MOST_LINES - 1);
        tokio::time::advance(WINDOW).await;
        assert!(refusals.admits("a"));
    }
}

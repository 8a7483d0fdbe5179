//! How often a preview may change.

use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(1);

/// The pace of a preview: at most one frame a second.
///
/// A [`Courier`](crate::Courier) keeps to it. Whatever makes frames can follow it too, and so make none in vain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FramePace {
    next_frame: Option<Instant>,
}

impl FramePace {
    /// Starts the interval after a frame.
    pub fn count_frame(&mut self, now: Instant) {
        self.wait_until(now + INTERVAL);
    }

    /// Allows no frame before this time, unless the wait is longer already.
    pub fn wait_until(&mut self, time: Instant) {
        self.next_frame = self.next_frame.max(Some(time));
    }

    /// The earliest time for the next frame, or `None` if it need not wait.
    pub fn next_frame(&self) -> Option<Instant> {
        self.next_frame
    }
}

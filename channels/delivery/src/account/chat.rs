//! The second gate: a chat's budgets, and one call at a time, so that a 429 is seen before anything else leaves.

use super::lines::{Lines, Waiter};
use super::meter::Meters;
use std::time::Instant;

pub(super) struct Chat {
    pub(super) meters: Meters,
    pub(super) group: bool,
    pub(super) lines: Lines,
    pub(super) has_call_in_flight: bool,
    /// The waiters that have been passed on to the account.
    pub(super) admitted: Vec<Waiter>,
}

impl Chat {
    pub(super) fn new(meters: Meters, group: bool) -> Self {
        Self { meters, group, lines: Lines::default(), has_call_in_flight: false, admitted: Vec::new() }
    }

    /// Admits the waiters that may go now, and tells when to look again.
    pub(super) fn admit(&mut self, now: Instant) -> Option<Instant> {
        self.admitted.clear();
        if self.has_call_in_flight {
            return None;
        }
        let mut look_again = self.lines.is_empty().then(|| self.meters.rested_at());
        for waiter in self.lines.firsts() {
            match self.meters.ready_at(waiter.class, now) {
                Some(at) if at <= now => self.admitted.push(waiter),
                at => look_again = look_again.into_iter().chain(at).min(),
            }
        }
        look_again
    }
}

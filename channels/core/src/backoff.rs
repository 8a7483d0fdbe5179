//! How long to wait before trying again.

use std::time::Duration;

const FIRST_DELAY: Duration = Duration::from_millis(500);

/// A wait that starts at 500 ms and doubles with each failure in a row, up to a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backoff {
    longest: Duration,
}

impl Backoff {
    /// A backoff that never waits longer than this.
    pub const fn up_to(longest: Duration) -> Self {
        Self { longest }
    }

    /// The wait after this many failures in a row. The first failure is 1, and 0 counts as 1.
    pub fn delay(self, failures_in_a_row: u32) -> Duration {
        FIRST_DELAY.saturating_mul(2u32.saturating_pow(failures_in_a_row.saturating_sub(1))).min(self.longest)
    }

    /// Between half and all of [`delay`](Self::delay), so that callers that failed together do not retry together.
    ///
    /// `random` is a number from 0 to 1. Any other gives the whole delay.
    pub fn jittered(self, failures_in_a_row: u32, random: f64) -> Duration {
        let delay = self.delay(failures_in_a_row);
        if (0.0..1.0).contains(&random) { delay.mul_f64(0.5 + random / 2.0) } else { delay }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BACKOFF: Backoff = Backoff::up_to(Duration::from_secs(3));

    #[test]
    fn the_delay_doubles_up_to_the_limit() {
        let delays = [0, 1, 2, 3, 4, u32::MAX].map(|failures| BACKOFF.delay(failures).as_millis());
        assert_eq!(delays, [500, 500, 1000, 2000, 3000, 3000]);
    }

    #[test]
    fn jitter_takes_off_at_most_half() {
        let delays = [0.0, 0.5, 1.0, -1.0, f64::NAN].map(|random| BACKOFF.jittered(3, random).as_millis());
        assert_eq!(delays, [1000, 1500, 2000, 2000, 2000]);
    }
}

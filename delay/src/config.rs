//! How long the pauses are.

use std::{error::Error, fmt, time::Duration};

/// The longest pause allowed. It keeps every deadline within what a clock can hold.
const LONGEST_PAUSE: Duration = Duration::from_secs(24 * 60 * 60);

/// The range that a [`Delay`](crate::Delay) draws its pauses from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DelayConfig {
    min: Duration,
    max: Duration,
    awaits_confirmations: bool,
}

impl DelayConfig {
    /// Pauses of 800 to 2500 ms.
    pub fn natural() -> Self {
        Self { min: Duration::from_millis(800), max: Duration::from_millis(2500), awaits_confirmations: true }
    }

    /// Pauses of `min` to `max`, both included.
    ///
    /// # Errors
    /// If `min` is above `max`, or `max` is more than a day.
    pub fn custom(min: Duration, max: Duration) -> Result<Self, DelayConfigError> {
        if min > max || max > LONGEST_PAUSE {
            return Err(DelayConfigError { min, max });
        }
        Ok(Self { min, max, ..Self::natural() })
    }

    /// Counts each pause from when the last block was let out. Use it when the next stage sends no confirmations.
    #[must_use]
    pub fn without_confirmations(self) -> Self {
        Self { awaits_confirmations: false, ..self }
    }

    /// The shortest pause.
    pub fn min(&self) -> Duration {
        self.min
    }

    /// The longest pause.
    pub fn max(&self) -> Duration {
        self.max
    }

    /// Whether a block waits until the one before it is confirmed.
    pub fn awaits_confirmations(&self) -> bool {
        self.awaits_confirmations
    }
}

/// The range given to [`DelayConfig::custom`] cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DelayConfigError {
    min: Duration,
    max: Duration,
}

impl fmt::Display for DelayConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (min, max) = (self.min.as_millis(), self.max.as_millis());
        if self.min > self.max {
            write!(f, "minMs ({min}) is above maxMs ({max})")
        } else {
            write!(f, "maxMs ({max}) is more than a day")
        }
    }
}

impl Error for DelayConfigError {}

//! When blocks are merged and released.

use std::{error::Error, fmt, time::Duration};

use tutur_chunker::BreakPreference;

/// The bounds and idle time of a [`Coalescer`](crate::Coalescer). Sizes are UTF-16 units of Markdown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CoalesceConfig {
    min_chars: usize,
    max_chars: usize,
    idle: Duration,
    joiner: BreakPreference,
}

impl CoalesceConfig {
    /// Holds blocks until `min_chars` are held and `idle` has passed with no new one, merging up to `max_chars`.
    ///
    /// # Errors
    /// If `max_chars` is zero or below `min_chars`.
    pub fn new(min_chars: usize, max_chars: usize, idle: Duration) -> Result<Self, CoalesceConfigError> {
        if max_chars == 0 || min_chars > max_chars {
            return Err(CoalesceConfigError { min_chars, max_chars });
        }
        Ok(Self { min_chars, max_chars, idle, joiner: BreakPreference::default() })
    }

    /// Sets what goes between separate texts: a blank line (the default), a line break or a space.
    #[must_use]
    pub fn with_joiner(self, joiner: BreakPreference) -> Self {
        Self { joiner, ..self }
    }

    /// The size below which idle time releases nothing.
    pub fn min_chars(&self) -> usize {
        self.min_chars
    }

    /// The size that merging never passes.
    pub fn max_chars(&self) -> usize {
        self.max_chars
    }

    /// How long to wait for another block.
    pub fn idle(&self) -> Duration {
        self.idle
    }

    /// What goes between separate texts.
    pub fn joiner(&self) -> BreakPreference {
        self.joiner
    }
}

/// The bounds given to [`CoalesceConfig::new`] contradict each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CoalesceConfigError {
    min_chars: usize,
    max_chars: usize,
}

impl fmt::Display for CoalesceConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.max_chars {
            0 => f.write_str("maxChars must be above zero"),
            max => write!(f, "minChars ({}) is above maxChars ({max})", self.min_chars),
        }
    }
}

impl Error for CoalesceConfigError {}

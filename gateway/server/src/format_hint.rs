//! The log's hint for a caller that seems to have forgotten `format`.

use parking_lot::Mutex;
use std::time::{Duration, Instant};

/// A caller that does it once does it in every request, and would fill the log.
const QUIET_FOR: Duration = Duration::from_secs(600);

/// When the hint was last logged.
#[derive(Default)]
pub(super) struct FormatHint(Mutex<Option<Instant>>);

impl FormatHint {
    pub(super) fn log(&self) {
        if self.is_due(Instant::now()) {
            tracing::warn!(
                "a reply was posted as JSON or server-sent events with no `format`, so the chat shows its body as it \
                 is; post the text alone, or name its format, as in `format=events` for lines such as \
                 {{\"type\":\"text_delta\",\"text\":\"…\"}}; `format=text` turns this hint off"
            );
        }
    }

    fn is_due(&self, now: Instant) -> bool {
        let mut last = self.0.lock();
        let is_due = last.is_none_or(|last| now - last >= QUIET_FOR);
        if is_due {
            *last = Some(now);
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_due_once_in_ten_minutes() {
        let (hint, start) = (FormatHint::default(), Instant::now());
        let due = [0, 599, 600, 601].map(|seconds| hint.is_due(start + Duration::from_secs(seconds)));
        assert_eq!(due, [true, false, true, false]);
    }
}

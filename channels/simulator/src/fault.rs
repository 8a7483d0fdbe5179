//! Failures on demand.

use super::Call;
use std::time::Duration;
use tutur_channel_core::CallKind;

/// A way for one call to go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A 429 with this wait, during which the calls that share the limit get more of them. WhatsApp names no wait, and so enforces none.
    RateLimited(Duration),
    /// This HTTP status, with no effect. To the caller, 502 and 504 are uncertain and 500 and 503 are not.
    Status(u16),
    /// The connection is refused. Over HTTP, where it is already open, the answer is 503.
    Refused,
    /// No effect, and no answer ever.
    Hang,
    /// No effect, and the connection drops.
    Dropped,
    /// The call has its effect, and the connection drops.
    StoredThenDropped,
    /// The call has its effect at once, and is answered this much later.
    Slow(Duration),
    /// The call has its effect, and is answered, this much later.
    Delayed(Duration),
    /// The markup is refused. It does nothing to a plain call, or on a platform other than Telegram and Signal.
    Markup,
    /// The bot is shut out of the chat from now on.
    Blocked,
    /// The chat is gone from now on.
    ChatGone,
    /// Every native stream and draft ends just before the call.
    ExpireStreams,
    /// The bot may not attach files. It does nothing to a call without one.
    MayNotAttach,
    /// The call has its effect, and the server restarts: Telegram answers 500, and the others drop the connection.
    Restart,
    /// The text is refused as too long. It does nothing to a call with fewer than 40 characters.
    TooLong,
    /// A Telegram group gets a new id, which is its old one with a 0 added. It does nothing to any other chat.
    Moved,
}

type Decide = Box<dyn FnMut(&Call) -> Option<Fault> + Send>;

#[derive(Default)]
pub(super) struct Plan {
    scripted: Vec<Scripted>,
    pub(super) decide: Option<Decide>,
}

struct Scripted {
    calls_left: usize,
    kinds: Vec<CallKind>,
    fault: Fault,
}

impl Plan {
    pub(super) fn script(&mut self, n: usize, kinds: &[CallKind], fault: Fault) {
        self.scripted.push(Scripted { calls_left: n, kinds: kinds.to_vec(), fault });
    }

    /// Of two faults that are due at one call, the second waits for the next.
    pub(super) fn next(&mut self, call: &Call) -> Option<Fault> {
        let mut due = None;
        for (index, scripted) in self.scripted.iter_mut().enumerate() {
            if scripted.kinds.is_empty() || scripted.kinds.contains(&call.kind) {
                scripted.calls_left = scripted.calls_left.saturating_sub(1);
                due = due.or((scripted.calls_left == 0).then_some(index));
            }
        }
        due.map(|index| self.scripted.remove(index).fault).or_else(|| self.decide.as_mut()?(call))
    }
}

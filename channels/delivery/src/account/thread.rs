//! The first gate: one reply at a time in a thread, so that replies keep their order and do not interleave.

use super::lines::{ReplyId, Ticket, Waiter};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// A reply with nothing to send for this long lets others into its thread.
const OWNER_TIMEOUT: Duration = Duration::from_secs(30);

/// Where a reply stands in a thread's line: its rank, then its ticket.
pub(super) type Position = (u8, Ticket, ReplyId);

/// A thread of a chat, or the chat's top level.
#[derive(Default)]
pub(super) struct Thread {
    /// The reply that has begun here, and when it last made a call.
    pub(super) owner: Option<(ReplyId, Instant)>,
    /// The replies that wait for the thread, and the complete ones, which are about to.
    pub(super) line: BTreeSet<Position>,
    /// The waiters that have been passed on to the chat: the owner's, and that of the first in line.
    pub(super) admitted: [Option<Waiter>; 2],
}

impl Thread {
    pub(super) fn owner(&self) -> Option<ReplyId> {
        self.owner.map(|(reply, _)| reply)
    }

    /// From when the first in line may go, unless the owner has more to send.
    pub(super) fn free_at(&self, now: Instant) -> Instant {
        self.owner.map_or(now, |(_, active_at)| active_at + OWNER_TIMEOUT)
    }

    /// The first reply in line. It can be the owner, if that is complete: its order is then settled.
    pub(super) fn first(&self) -> Option<ReplyId> {
        self.line.first().map(|(.., reply)| *reply)
    }

    pub(super) fn is_vacant(&self) -> bool {
        self.owner.is_none() && self.line.is_empty()
    }
}

//! The state machine.

use std::{collections::VecDeque, time::Instant};

use tutur_chunker::Block;

use crate::CoalesceConfig;

/// Merges consecutive blocks. It has no clock and does no I/O.
///
/// After each `handle_*` call or [`flush`](Self::flush), drain [`poll_block`](Self::poll_block), then arrange to call
/// [`handle_timeout`](Self::handle_timeout) at the [`deadline`](Self::deadline).
#[derive(Clone, Debug)]
pub struct Coalescer {
    config: CoalesceConfig,
    held: Option<Block>,
    deadline: Option<Instant>,
    ready: VecDeque<Block>,
}

impl Coalescer {
    /// A coalescer that holds nothing yet.
    pub fn new(config: CoalesceConfig) -> Self {
        Self { config, held: None, deadline: None, ready: VecDeque::new() }
    }

    /// Takes the next block, which arrived at `now`. One larger than `max_chars` passes through whole.
    pub fn handle_block(&mut self, block: Block, now: Instant) {
        // A block that was due is released first, so a late timer does not change what is merged.
        self.handle_timeout(now);
        let unmerged = match &mut self.held {
            Some(held) => held.try_merge(block, self.config.joiner(), self.config.max_chars()).err(),
            None => Some(block),
        };
        if unmerged.is_some() {
            self.flush();
            self.held = unmerged;
        }
        let Some(held) = &self.held else { return };
        let size = held.size();
        if !held.is_mergeable() || size >= self.config.max_chars() {
            // Nothing can join it, so waiting gains nothing.
            self.flush();
        } else {
            self.deadline = now.checked_add(self.config.idle()).filter(|_| size >= self.config.min_chars());
            self.handle_timeout(now);
        }
    }

    /// Releases what is held if the deadline has come. Calling it early does nothing.
    pub fn handle_timeout(&mut self, now: Instant) {
        if self.deadline.is_some_and(|deadline| deadline <= now) {
            self.flush();
        }
    }

    /// Releases what is held, however short: for a barrier or the end of a message.
    pub fn flush(&mut self) {
        self.ready.extend(self.held.take());
        self.deadline = None;
    }

    /// Drops what is held. Blocks already released can still be polled.
    pub fn discard(&mut self) {
        self.held = None;
        self.deadline = None;
    }

    /// The next released block.
    pub fn poll_block(&mut self) -> Option<Block> {
        self.ready.pop_front()
    }

    /// When idle time will release what is held; `None` while that is less than `min_chars`.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }
}

//! The state machine.

use std::{collections::VecDeque, time::Instant};

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use tutur_chunker::{Block, Envelope};

use crate::DelayConfig;

/// What the next block waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Wait {
    Nothing,
    Confirmation,
    Until(Instant),
}

/// Spaces blocks out in time and keeps everything in order. It has no clock and does no I/O.
///
/// After each `handle_*` call, and at the [`deadline`](Self::deadline), drain [`poll_envelope`](Self::poll_envelope).
#[derive(Clone, Debug)]
pub struct Delay<B> {
    config: DelayConfig,
    random: Xoshiro256PlusPlus,
    queue: VecDeque<Envelope<B>>,
    wait: Wait,
}

impl<B> Delay<B> {
    /// A delay whose pauses are fixed by `seed`.
    pub fn new(config: DelayConfig, seed: u64) -> Self {
        Self { config, random: Xoshiro256PlusPlus::seed_from_u64(seed), queue: VecDeque::new(), wait: Wait::Nothing }
    }

    /// Queues an envelope. [`Envelope::Text`] becomes a block of its own, and [`Envelope::Discard`] drops the blocks
    /// that wait behind the last barrier.
    pub fn handle_envelope(&mut self, envelope: Envelope<B>) {
        match envelope {
            Envelope::Text(text) if text.is_empty() => {}
            Envelope::Text(text) => self.queue.push_back(Envelope::Block(Block::new(text))),
            Envelope::Discard => {
                while let Some(Envelope::Block(_) | Envelope::TextEnd | Envelope::Discard) = self.queue.back() {
                    self.queue.pop_back();
                }
                self.queue.push_back(Envelope::Discard);
            }
            other => self.queue.push_back(other),
        }
    }

    /// The block let out last was delivered, or failed, at `now`: the next pause starts. With none out, does nothing.
    pub fn handle_confirmation(&mut self, now: Instant) {
        if self.wait == Wait::Confirmation {
            self.wait = Wait::Until(now + self.random.random_range(self.config.min()..=self.config.max()));
        }
    }

    /// The next envelope that may leave at `now`.
    pub fn poll_envelope(&mut self, now: Instant) -> Option<Envelope<B>> {
        if let Envelope::Block(_) = self.queue.front()? {
            match self.wait {
                Wait::Confirmation => return None,
                Wait::Until(deadline) if now < deadline => return None,
                Wait::Nothing | Wait::Until(_) => self.wait = Wait::Confirmation,
            }
            if !self.config.awaits_confirmations() {
                self.handle_confirmation(now);
            }
        }
        self.queue.pop_front()
    }

    /// When the waiting block may leave; `None` if none waits, or it waits for a confirmation.
    pub fn deadline(&self) -> Option<Instant> {
        match self.wait {
            Wait::Until(deadline) if !self.queue.is_empty() => Some(deadline),
            _ => None,
        }
    }

    /// Takes out everything that waits, in order, with no pauses.
    pub fn drain(&mut self) -> impl Iterator<Item = Envelope<B>> {
        self.queue.drain(..)
    }
}

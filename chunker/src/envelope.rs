//! The messages that pass between the stages of a pipeline.

use std::ops::Range;

use crate::Block;

/// What one stage hands to the next. `B` is the caller's barrier payload.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Envelope<B> {
    /// More text.
    Text(String),
    /// One text part is complete. The chunker flushes and forwards this; the coalescer keeps its own rules.
    TextEnd,
    /// A finished block.
    Block(Block),
    /// Every stage sends all it holds, then forwards this in band.
    Barrier(B),
    /// Every stage drops the text it holds, but never a barrier, then forwards this.
    Discard,
    /// Every stage sends all it holds, forwards this and stops.
    End,
}

/// What became of a block. One travels back for each block that reached delivery, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confirmation {
    sequence: u64,
    source: Range<usize>,
    message_ids: Vec<String>,
    delivered: bool,
}

impl Confirmation {
    /// The platform took the block, as these messages.
    pub fn delivered(sequence: u64, source: Range<usize>, message_ids: Vec<String>) -> Self {
        Self { sequence, source, message_ids, delivered: true }
    }

    /// The block will not arrive.
    pub fn failed(sequence: u64, source: Range<usize>) -> Self {
        Self { sequence, source, message_ids: Vec::new(), delivered: false }
    }

    /// The block's place in the order of delivery.
    pub fn sequence(&self) -> u64 {
        self.sequence
    }

    /// The block's [source range](Block::source).
    pub fn source(&self) -> Range<usize> {
        self.source.clone()
    }

    /// The platform's ids for the messages that carry the block.
    pub fn message_ids(&self) -> &[String] {
        &self.message_ids
    }

    /// Whether the platform took the block.
    pub fn is_delivered(&self) -> bool {
        self.delivered
    }
}

#[cfg(feature = "actor")]
impl<B: Send + 'static> actix::Message for Envelope<B> {
    type Result = ();
}

#[cfg(feature = "actor")]
impl actix::Message for Confirmation {
    type Result = ();
}

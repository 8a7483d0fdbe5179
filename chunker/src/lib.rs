#![doc = include_str!("../README.md")]

#[cfg(feature = "actor")]
mod actor;
mod block;
mod chunker;
mod config;
mod envelope;
mod mend;

#[cfg(feature = "actor")]
pub use actor::ChunkerActor;
pub use block::{Block, Boundary};
pub use chunker::{Chunker, Packer};
pub use config::{BoundsError, BreakPreference, ChunkConfig, ChunkMode};
pub use envelope::{Confirmation, Envelope};
pub use mend::mend;

/// The size of `text` in UTF-16 units, the unit of every bound in this crate.
pub fn utf16_len(text: &str) -> usize {
    text.encode_utf16().count()
}

//! The chunker's behaviour, through its public API.

#[cfg(feature = "actor")]
mod actor;
mod cases;
mod generate;
mod laws;
mod merging;
mod packing;
mod properties;
mod public_data;
mod reading;
mod streaming;

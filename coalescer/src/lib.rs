#![doc = include_str!("../README.md")]

#[cfg(feature = "actor")]
mod actor;
mod coalescer;
mod config;

#[cfg(feature = "actor")]
pub use actor::CoalescerActor;
pub use coalescer::Coalescer;
pub use config::{CoalesceConfig, CoalesceConfigError};

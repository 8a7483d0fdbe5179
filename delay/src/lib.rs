#![doc = include_str!("../README.md")]

#[cfg(feature = "actor")]
mod actor;
mod config;
mod delay;

#[cfg(feature = "actor")]
pub use actor::DelayActor;
pub use config::{DelayConfig, DelayConfigError};
pub use delay::Delay;

#![doc = include_str!("../README.md")]

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod config;

pub use config::{Config, ConfigError, Overrides};

mod event;
mod filter;
mod format;

pub use event::Event;
pub use format::{DecodeError, DecodeErrorKind, Decoder, Format, MediaPaths, UnknownFormat};

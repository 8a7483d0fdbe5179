#![doc = include_str!("../README.md")]
// Much that is internal serves only the program, and is checked for use when that is built.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod bot;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod config;
mod engine;
mod error;
mod event;
mod filter;
mod format;
#[cfg(feature = "outbox")]
mod outbox;
#[cfg(feature = "cli")]
mod playground;
mod receipt;
mod reply;
#[cfg(feature = "cli")]
mod server;
mod store;
mod sync;
mod target;

pub use config::{Config, ConfigError, Overrides};
pub use engine::{Agent, Builder, ReplyOptions, Tutur};
pub use error::{Error, ErrorKind};
pub use event::Event;
pub use format::{DecodeError, DecodeErrorKind, Decoder, Format, MediaPaths, UnknownFormat};
#[cfg(all(feature = "outbox", feature = "simulator"))]
#[doc(hidden)]
pub use outbox::SimulatedDisk;
pub use receipt::{Receipt, Status};
pub use reply::{Reply, Ticket};
pub use target::Target;
pub use tutur_channels::{self as channels, Media};

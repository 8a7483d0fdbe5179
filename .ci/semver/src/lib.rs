//! Uses every released public item of the six library crates, and is never run.
//!
//! `generate.py` writes the modules from a release. An error in one is a broken promise: mend the library.

#![allow(unused_imports, unused_variables, deprecated, reason = "only the types matter")]

#[cfg(feature = "channels")]
pub mod channels;
pub mod chunker;
pub mod coalescer;
pub mod delay;
#[cfg(feature = "gateway")]
pub mod gateway;
#[cfg(feature = "channels")]
pub mod telegram_preview;

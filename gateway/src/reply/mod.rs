//! One reply, from the producer's handle to the courier.

mod actor;
mod door;
mod handle;
mod memory;
mod script;
mod stages;
mod tap;

pub(crate) use door::Door;
#[cfg(feature = "outbox")]
pub(crate) use door::{append, append_text};
pub(crate) use handle::Slot;
pub use handle::{Reply, Ticket};
pub(crate) use memory::Memory;
pub(crate) use stages::{Plan, start};
pub(crate) use tap::{Sighting, Tap};

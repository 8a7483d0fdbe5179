//! One reply, from the producer's handle to the courier.
//!
//! The producer's events enter the `input` queue, where the `planner` turns them into `step`s, which are stored. The
//! reply's `actor` takes the steps from the queue and feeds them to the `stages`.

mod actor;
mod composer;
mod handle;
mod input;
mod long_code;
mod memory;
mod planner;
mod progress;
mod sources;
mod stages;
mod status_feed;
mod step;
mod tap;
mod text_copy;

pub(crate) use handle::SharedReply;
pub use handle::{Reply, Ticket};
pub use input::InputQueue;
pub use memory::{Memory, MemoryCharge};
pub(crate) use progress::label;
pub use stages::delivery_options;
pub(crate) use stages::{Launch, start};
pub(crate) use step::Step;
pub use tap::{Sighting, Tap};

#![doc = include_str!("../README.md")]

mod account_notes;
mod cluster;
mod decoder;
mod engine;
mod error;
mod options;
mod outbox;
mod ownership;
mod questions;
mod receipt;
mod registry;
mod replies;
mod reply;
mod setup;
pub mod shared_store;
pub mod store;
mod target;
mod undelivered;
mod workers;

pub use cluster::{Hold, NodeStats, Period, Tenure};
pub use decoder::AsyncDecoder;
pub use engine::{Engine, EngineOptions, Observer, OpenOutbox, UnpromptedObserver};
pub use error::{Error, ErrorKind};
pub use options::{OpenOptions, ReplyOptions};
pub use outbox::{Listed, OpenedOutbox, Operator, Outbox};
pub use questions::{Answer, Question, Questions, Standing, are_numbered, bot_name};
pub use receipt::{Receipt, Status};
pub use reply::{InputQueue, Memory, MemoryCharge, Reply, Sighting, Tap, Ticket, delivery_options};
pub use setup::Setup;
pub use target::Target;

#![doc = include_str!("../README.md")]

mod activity;
#[cfg(feature = "actor")]
mod actor;
mod first_frame;
mod preview;

pub use activity::Activity;
#[cfg(feature = "actor")]
pub use actor::PreviewActor;
pub use preview::{Preview, PreviewMode};

#![doc = include_str!("../README.md")]

mod activity;
#[cfg(feature = "actor")]
mod actor;
mod opening;
mod preview;

pub use activity::Activity;
#[cfg(feature = "actor")]
pub use actor::PreviewActor;
pub use preview::{Preview, PreviewMode};

//! Tutur with no account: a scripted model, the real pipeline and adapters, and a simulated platform.
//!
//! A [`Rehearsal`] runs on a paused clock and gives a [`Recording`], which `tutur demo` and the page then replay.

mod content;
mod model;
mod recording;
mod rehearsal;
mod routes;
mod samples;
mod setup;

pub(crate) use content::{Content, Run, SectionKind};
pub(crate) use model::{DEFAULT_SPEED, Model, SPEEDS};
pub(crate) use recording::{Action, Chat, Recording, refusal};
pub(crate) use rehearsal::{Bounds, Rehearsal, RehearsalError};
pub(crate) use routes::serve;
pub(crate) use samples::SAMPLES;

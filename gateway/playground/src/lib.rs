#![doc = include_str!("../README.md")]

mod causes;
mod content;
mod edit;
mod guess;
mod layers;
mod model;
mod recording;
mod rehearsal;
mod routes;
mod samples;
mod setup;
mod storable;
mod user;

pub use content::{Align, Cell, Content, Run, Section, SectionKind};
pub use model::{DEFAULT_SPEED, Model, SPEEDS};
pub use recording::{Action, Chat, GivenAnswer, Question, Recording, refusal};
pub use rehearsal::{Rehearsal, RehearsalError, WorkLimit};
pub use routes::serve;
pub use samples::SAMPLES;

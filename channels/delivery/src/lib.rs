#![doc = include_str!("../README.md")]

mod account;
mod courier;
mod frame_pace;
mod options;
mod progress;
mod question;
mod status_words;

pub use account::{Account, AccountStats, QueuePlace};
pub use courier::{
    CallGate, Checkpoint, CodeFile, Courier, Frame, FrameShown, Halt, Journal, Parcel, Problem, Report, unix_millis,
};
pub use frame_pace::FramePace;
pub use options::{DeliveryOptions, LongCode, Notify, OnUncertain, ReplyToMode};
pub use progress::{Progress, as_text};
pub use question::{Posted, Posting, Prompt, QuestionJournal};
pub use status_words::StatusWords;

use tutur_channel_core::*;
use tutur_render::Fitter;

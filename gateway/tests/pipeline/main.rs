//! Whole replies through the real actors and adapters into the simulators, on a paused clock.
#![cfg(feature = "cli")]

mod agents;
mod blocks;
mod broken_off;
mod corpus;
mod delivery;
mod discard;
mod embedding;
mod events;
mod fairness;
mod feishu;
mod filter;
mod growing;
mod limits;
mod long_code;
mod meaning;
mod native;
mod notices;
mod notify;
mod own_store;
mod pacing;
mod platforms;
mod preview;
mod progress;
mod progress_restart;
mod questions;
mod recorder;
mod redact;
mod restart;
mod rich_fallback;
mod rig;
#[path = "../../../channels/tests/dialects/signs.rs"]
mod signs;
mod simulation;
mod slack_rich;
mod slack_stream;
mod storage;
mod stored;
mod telegram_rich;

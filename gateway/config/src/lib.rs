#![doc = include_str!("../README.md")]

mod accounts;
mod agents;
mod check;
mod config;
mod credentials;
mod database;
mod error;
mod explain;
mod gateway;
mod hint;
mod import;
mod keys;
mod layout;
mod merge_keys;
mod notices;
mod overrides;
mod pace;
mod program;
mod resolve;
mod scalar;
mod schema;
mod settings;
mod shape;
mod source;
mod stray;
mod syntax;
#[cfg(test)]
mod tests;
mod tree;
mod validated;
mod variables;
mod warnings;
mod words;

pub use accounts::AccountConfig;
pub use agents::{AgentConfig, Backend};
pub use config::{Config, ConfigExt};
pub use database::database_url;
pub use error::ConfigError;
pub use explain::Explanation;
pub use gateway::{GatewayConfig, Limits, decoder, longest_event};
pub use hint::choose_from;
pub use import::{Imported, import};
pub use keys::unsupported;
pub use layout::TERMINAL;
pub use notices::{Notice, Notices};
pub use overrides::{Overrides, with_reasoning, without_reasoning_first};
pub use program::Program;
pub use schema::schema;
pub use settings::{BotSettings, Bounds, Coalesce, Settings};
pub use source::parse_json5;
pub use syntax::{Token, TokenKind, json5_tokens};
pub use validated::Validated;
pub use words::{
    BackendApi, BlockBreak, CommandName, DelayMode, DeliveryPath, InterimText, Reasoning, SourceStyle, StreamMode,
    WhileBusy, Word,
};

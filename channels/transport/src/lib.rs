#![doc = include_str!("../README.md")]

mod answer;
mod api;
pub mod classify;
mod credentials;
mod download;
pub mod json;
mod lanes;
#[cfg(feature = "html")]
mod links;
mod network;
mod people;
mod poll;
mod proxy;
mod recent;
mod request;
#[cfg(feature = "websocket")]
mod socket;
mod token;
mod wire;

pub use answer::{Answer, wait_of};
pub use api::{Api, segment};
pub use credentials::{authorization, bad_credential};
pub use lanes::Lanes;
#[cfg(feature = "html")]
pub use links::with_links;
pub use people::People;
pub use poll::{LONG_POLL, pause_after_empty_poll};
pub use proxy::with_proxy;
pub use recent::Recent;
pub use request::Request;
#[cfg(feature = "websocket")]
pub use socket::{Socket, SocketEvent};
pub use token::AccessToken;
pub use wire::{Chunks, Duplex, Lost, Wire, over};

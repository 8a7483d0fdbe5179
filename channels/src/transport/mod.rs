//! The seam under the adapters: the network, or a simulator in the same process.

mod api;
mod network;
mod request;
#[cfg(any(feature = "discord", feature = "slack"))]
mod socket;

pub(crate) use api::{Answer, Api, id, segment};
pub(crate) use request::{Body, Request};
#[cfg(any(feature = "discord", feature = "slack"))]
pub(crate) use socket::{Heard, Socket};

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;
use std::{fmt, sync::Arc};

/// How an adapter's calls reach its platform. Clones share their connections.
#[derive(Clone)]
pub struct Transport(Arc<dyn Wire>);

impl Transport {
    /// Real HTTP. Nothing is set up until the first call.
    ///
    /// It follows no redirect, and uses the proxy that the environment names for every host but loopback.
    pub fn http() -> Self {
        Self::new(network::Network::default())
    }

    pub(crate) fn new(wire: impl Wire + 'static) -> Self {
        Self(Arc::new(wire))
    }
}

impl fmt::Debug for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transport").finish_non_exhaustive()
    }
}

/// Carries requests. The caller keeps the time, so a paused clock works.
#[async_trait]
pub(crate) trait Wire: Send + Sync {
    async fn exchange(&self, request: Request) -> Result<http::Response<Chunks>, Lost>;

    /// Makes a WebSocket handshake and gives the connection under it.
    #[cfg(any(feature = "discord", feature = "slack"))]
    async fn upgrade(&self, request: Request) -> Result<Box<dyn Duplex>, Lost>;
}

/// A response's body, as it arrives.
pub(crate) type Chunks = BoxStream<'static, Result<Bytes, Lost>>;

/// A two-way connection.
pub(crate) trait Duplex: tokio::io::AsyncRead + tokio::io::AsyncWrite + Send + Unpin {}

impl<T: tokio::io::AsyncRead + tokio::io::AsyncWrite + Send + Unpin> Duplex for T {}

/// Why no answer came.
#[derive(Debug)]
pub(crate) enum Lost {
    /// The request never left.
    Unsent(String),
    /// The request may have arrived.
    Unanswered(String),
}

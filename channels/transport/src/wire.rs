//! What carries requests: the network, or a simulator in the same process.

use crate::{Request, network::Network};
use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;
use std::sync::Arc;
use tutur_channel_core::Transport;

/// A transport that hands every request to this wire, in place of the network.
pub fn over(wire: impl Wire + 'static) -> Transport {
    let transport = Transport::http();
    transport.shared(|| Arc::new(wire) as Arc<dyn Wire>);
    transport
}

pub(crate) fn wire_of(transport: &Transport) -> Arc<dyn Wire> {
    transport.shared(|| Arc::new(Network::default()) as Arc<dyn Wire>)
}

/// Carries requests. The caller keeps the time, so a paused clock works.
#[async_trait]
pub trait Wire: Send + Sync {
    /// Sends a request, and gives the response once its head has come.
    async fn exchange(&self, request: Request) -> Result<http::Response<Chunks>, Lost>;

    /// Makes a WebSocket handshake and gives the connection under it.
    async fn upgrade(&self, _request: Request) -> Result<Box<dyn Duplex>, Lost> {
        Err(Lost::Unsent("this wire carries no WebSocket".to_owned()))
    }
}

/// A response's body, as it arrives.
pub type Chunks = BoxStream<'static, Result<Bytes, Lost>>;

/// A two-way connection.
pub trait Duplex: tokio::io::AsyncRead + tokio::io::AsyncWrite + Send + Unpin {}

impl<T: tokio::io::AsyncRead + tokio::io::AsyncWrite + Send + Unpin> Duplex for T {}

/// Why no answer came.
#[derive(Debug)]
#[non_exhaustive]
pub enum Lost {
    /// The request never left.
    Unsent(String),
    /// The request may have arrived.
    Unanswered(String),
    /// The request never left, because the server's certificate is not trusted.
    Untrusted(String),
}

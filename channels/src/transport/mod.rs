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
use std::sync::Arc;

/// The transport's wire, which is the network unless a simulator came first.
pub(crate) fn wire(transport: &crate::Transport) -> Arc<dyn Wire> {
    transport.shared(|| Arc::new(network::Network::default()) as Arc<dyn Wire>)
}

pub(crate) fn authorization(
    credentials: &crate::Credentials,
    scheme: &str,
    name: &str,
) -> Result<http::HeaderValue, crate::Failure> {
    let token = credentials.get(name).unwrap_or_default();
    match http::HeaderValue::try_from(format!("{scheme} {token}")) {
        Ok(mut header) if token.bytes().all(|byte| byte.is_ascii_graphic()) => {
            header.set_sensitive(true);
            Ok(header)
        }
        _ => Err(bad_credential(format!(
            "{name} holds a space, a line break or another character that no token has; copy the token alone"
        ))),
    }
}

pub(crate) fn bad_credential(message: impl Into<String>) -> crate::Failure {
    crate::Failure::new(crate::FailureKind::Permanent("unauthorized"), message)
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

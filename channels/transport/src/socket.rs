//! A WebSocket that carries JSON or binary frames.

use crate::{Api, Duplex, Lost, Request};
use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use serde::{Serialize, de::DeserializeOwned};
use std::time::Duration;
use tokio::time::{Instant, timeout_at};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::{Message, Role};
use tutur_channel_core::Failure;

/// After this much silence the peer is pinged, and after as much again it is given up.
const SILENCE: Duration = Duration::from_secs(60);

/// A WebSocket that carries JSON or binary frames. A silent peer is pinged after a minute, and given up after two.
pub struct Socket<'a> {
    api: &'a Api,
    stream: WebSocketStream<Box<dyn Duplex>>,
    deadline: Instant,
    pinged: bool,
}

/// What a [`Socket`] reads.
pub enum SocketEvent<T> {
    /// A frame.
    Json(T),
    /// The end of the connection, with its close code.
    Closed(Option<u16>),
}

impl Api {
    /// Connects to a `ws` or `wss` URL that the platform gave.
    pub async fn socket(&self, url: &str) -> Result<Socket<'_>, Failure> {
        let url = url.strip_prefix("ws").and_then(|rest| format!("http{rest}").parse().ok());
        let request = Request::new(http::Method::GET, url.ok_or_else(|| self.unreadable())?);
        let connection = self.within(request.timeout, self.wire.upgrade(request)).await?;
        let stream = WebSocketStream::from_raw_socket(connection, Role::Client, None).await;
        Ok(Socket { api: self, stream, deadline: Instant::now() + SILENCE, pinged: false })
    }
}

impl Socket<'_> {
    /// Sends a frame.
    pub async fn send(&mut self, frame: impl Serialize) -> Result<(), Failure> {
        let text = serde_json::to_string(&frame).map_err(|error| self.api.disconnected(&error.to_string()))?;
        self.write(Message::text(text)).await
    }

    /// Sends a binary frame.
    pub async fn send_binary(&mut self, frame: impl Into<Bytes>) -> Result<(), Failure> {
        self.write(Message::binary(frame)).await
    }

    async fn write(&mut self, message: Message) -> Result<(), Failure> {
        let sent = async { self.stream.send(message).await.map_err(|error| Lost::Unanswered(error.to_string())) };
        self.api.within(SILENCE, sent).await
    }

    /// The next frame of this shape; others are skipped. Dropping the future loses none.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Result<SocketEvent<T>, Failure> {
        loop {
            match self.read().await? {
                Message::Text(text) => {
                    if let Some(frame) = crate::json::parse(&text) {
                        return Ok(SocketEvent::Json(frame));
                    }
                }
                Message::Close(frame) => return Ok(SocketEvent::Closed(frame.map(|frame| frame.code.into()))),
                _ => {}
            }
        }
    }

    /// The next binary frame, or `None` at the end of the connection. Dropping the future loses none.
    pub async fn next_binary(&mut self) -> Result<Option<Bytes>, Failure> {
        loop {
            match self.read().await? {
                Message::Binary(frame) => return Ok(Some(frame)),
                Message::Close(_) => return Ok(None),
                _ => {}
            }
        }
    }

    async fn read(&mut self) -> Result<Message, Failure> {
        loop {
            let message = timeout_at(self.deadline, self.stream.next()).await;
            self.deadline = Instant::now() + SILENCE;
            let pinged = std::mem::replace(&mut self.pinged, message.is_err());
            match message {
                Ok(Some(message)) => return message.map_err(|error| self.api.disconnected(&error.to_string())),
                Ok(None) => return Ok(Message::Close(None)),
                Err(_) if pinged => return Err(self.api.disconnected("it fell silent")),
                Err(_) => self.write(Message::Ping(Bytes::new())).await?,
            }
        }
    }
}

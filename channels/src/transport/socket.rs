//! A WebSocket that carries JSON.

use super::{Api, Duplex, Lost, Request};
use crate::Failure;
use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::{Message, Role};

/// After this much silence the peer is pinged, and after as much again it is given up.
const SILENCE: Duration = Duration::from_secs(60);

pub(crate) struct Socket<'a> {
    api: &'a Api,
    stream: WebSocketStream<Box<dyn Duplex>>,
    deadline: Instant,
    pinged: bool,
}

pub(crate) enum Heard {
    Json(Value),
    Closed(Option<u16>),
}

impl Api {
    /// Connects to a `ws` or `wss` URL that the platform gave.
    pub(crate) async fn socket(&self, url: &str) -> Result<Socket<'_>, Failure> {
        let url = url.strip_prefix("ws").and_then(|rest| format!("http{rest}").parse().ok());
        let request = Request::new(http::Method::GET, url.ok_or_else(|| self.unreadable())?);
        let connection = self.within(request.timeout, self.wire.upgrade(request)).await?;
        let stream = WebSocketStream::from_raw_socket(connection, Role::Client, None).await;
        Ok(Socket { api: self, stream, deadline: Instant::now() + SILENCE, pinged: false })
    }
}

impl Socket<'_> {
    pub(crate) async fn send(&mut self, frame: Value) -> Result<(), Failure> {
        self.write(Message::text(frame.to_string())).await
    }

    async fn write(&mut self, message: Message) -> Result<(), Failure> {
        let sent = async { self.stream.send(message).await.map_err(|error| Lost::Unanswered(error.to_string())) };
        self.api.within(SILENCE, sent).await
    }

    /// The next frame. Dropping the future loses none.
    pub(crate) async fn next(&mut self) -> Result<Heard, Failure> {
        loop {
            let message = timeout_at(self.deadline, self.stream.next()).await;
            self.deadline = Instant::now() + SILENCE;
            let pinged = std::mem::replace(&mut self.pinged, message.is_err());
            match message {
                Ok(Some(Ok(Message::Text(text)))) => {
                    return Ok(Heard::Json(serde_json::from_str(&text).unwrap_or_default()));
                }
                Ok(Some(Ok(Message::Close(frame)))) => return Ok(Heard::Closed(frame.map(|frame| frame.code.into()))),
                Ok(Some(Ok(_))) => {}
                Ok(Some(Err(error))) => return Err(self.api.disconnected(&error.to_string())),
                Ok(None) => return Ok(Heard::Closed(None)),
                Err(_) if pinged => return Err(self.api.disconnected("it fell silent")),
                Err(_) => self.write(Message::Ping(bytes::Bytes::new())).await?,
            }
        }
    }
}

//! A backend that does only what the test tells it to.

use crate::support::PATIENCE;
use futures_util::FutureExt;
use serde_json::{Value, json};
use std::collections::HashMap;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

pub(crate) struct Model(TcpListener);

/// A request that waits for its answer. Dropping it ends the answer.
pub(crate) struct Request {
    pub(crate) line: String,
    pub(crate) headers: HashMap<String, String>,
    pub(crate) body: Value,
    socket: BufReader<TcpStream>,
    has_head: bool,
}

impl Model {
    pub(crate) async fn start() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").await.unwrap())
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}/ask", self.0.local_addr().unwrap())
    }

    pub(crate) async fn accept(&self) -> TcpStream {
        self.0.accept().await.unwrap().0
    }

    pub(crate) async fn request(&self) -> Request {
        let socket = timeout(PATIENCE, self.accept()).await.expect("no request came");
        Request::read(socket).await.expect("the request broke off")
    }

    /// Waits until the gateway has hung up on each connection not yet taken, whether or not it got to write a request.
    pub(crate) async fn all_closed(&self) {
        while let Some(accepted) = self.0.accept().now_or_never() {
            let (mut socket, mut request) = (accepted.unwrap().0, Vec::new());
            let _ = timeout(PATIENCE, socket.read_to_end(&mut request)).await.expect("the request stays open");
        }
    }

    /// The next request, which must be an `openai` one whose turns alternate and hold these texts.
    pub(crate) async fn asked(&self, turns: &[&str]) -> Request {
        let request = self.request().await;
        assert_eq!(request.body["messages"], alternating(turns));
        request
    }

    /// The same for a group, where each of the user's turns also says who speaks.
    pub(crate) async fn asked_in_group(&self, turns: &[&str]) -> Request {
        let request = self.request().await;
        let mut messages = request.body["messages"].clone();
        for message in messages.as_array_mut().unwrap().iter_mut().step_by(2) {
            let (before, rest) = message["content"].as_str().unwrap().split_once('[').unwrap();
            message["content"] = [before, rest.split_once(']').unwrap().1].concat().trim().into();
        }
        assert_eq!(messages, alternating(turns));
        request
    }
}

pub(crate) fn alternating(texts: &[&str]) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    roles.zip(texts).map(|(role, content)| json!({ "role": role, "content": content })).collect()
}

fn head(status: u16) -> String {
    format!("HTTP/1.1 {status} Status\r\nconnection: close\r\n\r\n")
}

impl Request {
    pub(crate) async fn read(socket: TcpStream) -> Option<Self> {
        let mut lines = BufReader::new(socket).lines();
        let (line, mut headers) = (lines.next_line().await.ok()??, HashMap::new());
        while let Some((name, value)) = lines.next_line().await.ok()??.split_once(": ") {
            assert_eq!(headers.insert(name.to_owned(), value.to_owned()), None, "{name} is sent twice");
        }
        let (mut socket, mut body) = (lines.into_inner(), vec![0; headers["content-length"].parse().unwrap()]);
        socket.read_exact(&mut body).await.ok()?;
        Some(Self { line, headers, body: serde_json::from_slice(&body).unwrap(), socket, has_head: false })
    }

    pub(crate) async fn status(&mut self, status: u16) {
        self.has_head = true;
        self.socket.write_all(head(status).as_bytes()).await.unwrap();
    }

    pub(crate) async fn write(&mut self, text: &str) {
        self.try_write(text).await.unwrap();
    }

    pub(crate) async fn try_write(&mut self, text: &str) -> std::io::Result<()> {
        if !std::mem::replace(&mut self.has_head, true) {
            self.socket.write_all(head(200).as_bytes()).await?;
        }
        self.socket.write_all(text.as_bytes()).await
    }

    /// Writes one field of an `openai` delta.
    pub(crate) async fn delta(&mut self, field: &str, text: &str) {
        self.write(&format!("data: {}\n\n", json!({ "choices": [{ "index": 0, "delta": { field: text } }] }))).await;
    }

    /// Ends an `openai` answer with this text.
    pub(crate) async fn finish(mut self, text: &str) {
        self.delta("content", text).await;
        self.write("data: [DONE]\n\n").await;
    }

    /// Writes a line of an `events` answer.
    pub(crate) async fn event(&mut self, event: Value) {
        self.write(&format!("{event}\n")).await;
    }

    /// Ends an `events` answer with this text.
    pub(crate) async fn reply(mut self, text: &str) {
        self.event(json!({ "type": "text_delta", "text": text })).await;
    }

    /// Waits for the gateway to hang up.
    pub(crate) async fn closed(mut self) {
        let read = timeout(PATIENCE, self.socket.read_u8()).await.expect("the request stays open");
        assert!(read.is_err());
    }
}

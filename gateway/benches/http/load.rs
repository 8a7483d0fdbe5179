//! Producers: many open requests, each written one delta at a time.

use crate::server::Server;
use serde_json::json;
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

/// What a model wrote, recorded from llama.cpp.
const TEXT: &str = include_str!("../../tests/streams/openai-chat.txt");
const DELTA_CHARS: usize = 4;

pub(crate) struct Load {
    pub(crate) streams: usize,
    pub(crate) rate: u32,
    /// The agent whose settings choose the path.
    pub(crate) path: &'static str,
    pub(crate) format: &'static str,
    pub(crate) writes: Vec<String>,
}

/// Each delta as one HTTP chunk. The last one also ends the body.
pub(crate) fn deltas(format: &str, count: usize) -> Vec<String> {
    let mut characters = TEXT.chars().chain("\n\n".chars()).cycle();
    let write = |number| {
        let (text, last): (String, _) = (characters.by_ref().take(DELTA_CHARS).collect(), number == count);
        let delta = match format {
            "events" => format!("{}\n", json!({ "type": "text_delta", "text": text })),
            "openai" => {
                let choice =
                    json!({ "index": 0, "delta": { "content": text }, "finish_reason": last.then_some("stop") });
                let chunk = json!({
                    "id": "chatcmpl-0123456789abcdefghijklmnopqrs", "object": "chat.completion.chunk",
                    "created": 1_750_000_000, "model": "model", "choices": [choice],
                });
                format!("data: {chunk}\n\n")
            }
            _ => text,
        };
        format!("{:x}\r\n{delta}\r\n{}", delta.len(), if last { "0\r\n\r\n" } else { "" })
    };
    (1..=count).map(write).collect()
}

impl Load {
    /// Streams every reply and checks its receipt. Gives the server's resident bytes just before the streams end.
    pub(crate) fn run(&self, server: &Server, first_chat: usize) -> io::Result<f64> {
        let Self { path, format, .. } = self;
        let open = |chat| {
            let mut stream = TcpStream::connect(&server.address)?;
            stream.set_nodelay(true)?;
            let head = format!(
                "POST /v1/replies?channel=terminal&to={chat}&agent={path}&format={format} HTTP/1.1\r\n\
                 Host: localhost\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n"
            );
            stream.write_all(head.as_bytes()).map(|()| stream)
        };
        let mut streams = (first_chat..).take(self.streams).map(open).collect::<io::Result<Vec<_>>>()?;
        let (mut due, mut resident) = (Instant::now(), 0.0);
        for write in &self.writes {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            // A late round is not made up for: deltas written back to back would be read as one.
            due = Instant::now() + Duration::from_secs(1) / self.rate;
            resident = server.resident_bytes()?;
            streams.iter_mut().try_for_each(|stream| stream.write_all(write.as_bytes()))?;
        }
        for mut stream in streams {
            let mut answer = String::new();
            stream.read_to_string(&mut answer)?;
            if !answer.contains(r#""status":"delivered""#) {
                return Err(io::Error::other(format!("a reply was not delivered: {answer}")));
            }
        }
        Ok(resident)
    }
}

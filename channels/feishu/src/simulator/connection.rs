//! The long connection. Its frames are the adapter's own type, which the official SDK is held to in CI.

use super::{APP_ID, APP_SECRET, answer, error};
use crate::frame::{self, CONTROL, DATA};
use base64::{Engine, prelude::BASE64_STANDARD};
use prost::Message;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::time::Duration;
use tokio::time::Instant;
use tutur_simulator::server::*;

const SERVICE: i32 = 33_554_678;
/// Far less than Feishu's, so that ordinary messages come in parts.
const PART_BYTES: usize = 1024;
const ACKNOWLEDGE_WITHIN: Duration = Duration::from_secs(3);
/// The endpoint gives the first, and each pong the second.
const PING_SECONDS: [u64; 2] = [120, 90];

fn client_config(ping: u64) -> Value {
    json!({ "PingInterval": ping, "ReconnectCount": -1, "ReconnectInterval": 1, "ReconnectNonce": 1 })
}

pub(super) fn endpoint(request: &Received) -> Route {
    if request.params["AppID"] != APP_ID || request.params["AppSecret"] != APP_SECRET {
        return Route::Reply(error(200, "1000040345 app_id or app_secret is invalid"));
    }
    let url = request.link("ws", &format!("ws/v2?fpid=493&device_id=7&service_id={SERVICE}&ticket=1"));
    let data = json!({ "URL": url, "ClientConfig": client_config(PING_SECONDS[0]) });
    Route::Reply(answer(200, json!({ "code": 0, "msg": "", "data": data })))
}

pub(super) fn open(request: &Received) -> Option<Box<dyn Session>> {
    let connection = Connection { next: 0, acknowledged: HashSet::new(), last_ping: None };
    (request.query("ticket")? == "1").then(|| Box::new(connection) as _)
}

/// An event that is not acknowledged comes again on the next connection.
struct Connection {
    next: usize,
    /// The events that were acknowledged ahead of an earlier one.
    acknowledged: HashSet<usize>,
    last_ping: Option<Instant>,
}

impl Connection {
    fn acknowledge(&mut self, frame: &frame::Frame, feed: &mut Feed) -> Option<()> {
        let body: Value = serde_json::from_slice(frame.payload.as_ref()?).ok()?;
        let index: usize =
            frame.header("message_id").strip_prefix("event")?.parse().ok().filter(|it| *it < self.next)?;
        let echoes = frame.seq_id == index as u64 + 1 && frame.header("biz_rt").parse::<i64>().is_ok();
        (echoes && body["code"] == 200).then_some(())?;
        let header = feed.events[index]["header"].clone();
        if header["event_type"] == "card.action.trigger" {
            let data = BASE64_STANDARD.decode(text(&body["data"])).ok()?;
            let toast = &serde_json::from_slice::<Value>(&data).unwrap_or_default()["toast"];
            let line = toast["content"].as_str().filter(|_| toast["type"].is_string()).map(str::to_owned);
            feed.acknowledge(text(&header["event_id"]), ACKNOWLEDGE_WITHIN, line).ok();
        }
        self.acknowledged.insert(index);
        while self.acknowledged.remove(&feed.taken) {
            feed.taken += 1;
        }
        Some(())
    }
}

impl Session for Connection {
    fn hello(&mut self, feed: &mut Feed) -> Option<Frame> {
        feed.sessions += 1;
        self.next = feed.taken;
        None
    }

    fn hear(&mut self, _: &Value, _: &mut Feed) -> Vec<Frame> {
        vec![Frame::Close(1003)]
    }

    fn hear_binary(&mut self, bytes: &[u8], feed: &mut Feed) -> Vec<Frame> {
        let Some(frame) = frame::Frame::decode(bytes).ok().filter(|frame| frame.service == SERVICE) else {
            return vec![Frame::Close(1002)];
        };
        match (frame.method, frame.header("type")) {
            (CONTROL, "ping") => {
                self.last_ping = Some(Instant::now());
                let payload = Some(client_config(PING_SECONDS[1]).to_string().into());
                let pong = frame::Frame { service: SERVICE, method: CONTROL, payload, ..Default::default() };
                vec![Frame::Binary(pong.with_header("type", "pong").encode_to_vec())]
            }
            (DATA, "event") if self.acknowledge(&frame, feed).is_some() => Vec::new(),
            _ => vec![Frame::Close(1002)],
        }
    }

    fn news(&mut self, feed: &Feed) -> Vec<Frame> {
        if self.last_ping.is_some_and(|at| at.elapsed().as_secs() > PING_SECONDS[0] + 10) {
            return vec![Frame::Close(1001)];
        }
        let mut frames = Vec::new();
        for index in std::mem::replace(&mut self.next, feed.events.len())..feed.events.len() {
            let event = feed.events[index].to_string();
            let parts = event.as_bytes().chunks(PART_BYTES);
            let count = parts.len();
            frames.extend(parts.enumerate().map(|(number, part)| {
                let (seq_id, payload) = (index as u64 + 1, Some(part.to_vec()));
                let frame = frame::Frame { seq_id, service: SERVICE, method: DATA, payload, ..Default::default() };
                let frame = frame.with_header("type", "event").with_header("message_id", format!("event{index}"));
                let frame = frame.with_header("sum", count).with_header("seq", number).with_header("trace_id", index);
                Frame::Binary(frame.encode_to_vec())
            }));
        }
        frames
    }

    fn is_ready(&self) -> bool {
        self.last_ping.is_some()
    }

    fn goodbye(&self) -> Frame {
        Frame::Close(1000)
    }
}

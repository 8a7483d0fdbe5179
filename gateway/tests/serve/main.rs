//! The `tutur serve` and `tutur outbox` programs, with simulated platforms on loopback.
#![cfg(unix)]

mod access;
mod crash;
#[path = "../support/http.rs"]
mod http;
mod keys;
mod lifecycle;
mod limits;
mod monitoring;
mod outbox;
mod questions;
mod refusals;
mod replies;
#[path = "../support/mod.rs"]
mod support;

use serde_json::{Value, json};
use support::Gateway;
use tutur::channels::simulator::Simulator;

/// The simulated Telegram's private chat, and the route that posts to it.
const CHAT: &str = "424242";
const POST: &str = "/v1/replies?channel=telegram&to=424242";

/// A simulated Telegram, and a config that sends it each paragraph as soon as the next has begun.
async fn telegram() -> (Simulator, Value) {
    let (simulator, mut channel) = support::simulator("telegram").await;
    channel["blockStreaming"] = true.into();
    channel["chunkMode"] = "newline".into();
    (simulator, json!({ "channels": { "telegram": channel } }))
}

/// A gateway with this `gateway` section in front of that Telegram.
async fn start(section: Value) -> (Simulator, Gateway) {
    let (simulator, mut config) = telegram().await;
    config["gateway"] = section;
    (simulator, Gateway::start(config).await)
}

async fn chat_shows(simulator: &Simulator, texts: &[&str]) {
    let shown = simulator.until(|simulator| simulator.texts(CHAT) == texts);
    let _ = tokio::time::timeout(support::PATIENCE, shown).await;
    assert_eq!(simulator.texts(CHAT), texts);
}

fn lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

fn delta(text: &str) -> Value {
    json!({ "type": "text_delta", "text": text })
}

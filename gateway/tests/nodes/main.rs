//! Several real gateways on a real PostgreSQL. They need its programs, so they run only with `--ignored`.
#![cfg(all(feature = "cli", unix))]

mod bot;
mod embedding;
mod failures;
mod faults;
#[path = "../support/http.rs"]
mod http;
mod import;
mod link;
#[allow(dead_code, reason = "the bot's tests use the rest")]
#[path = "../bot/model.rs"]
mod model;
mod operating;
#[path = "../support/postgres.rs"]
mod postgres;
mod replies;
mod store;
#[path = "../support/mod.rs"]
mod support;

use link::Link;
use postgres::Server;
use serde_json::{Value, json};
use std::ops::{Deref, DerefMut};
use support::{Gateway, PATIENCE, eventually};
use tutur::channels::simulator::Simulator;

/// The simulated Telegram's private chat, and the route that posts to it.
const CHAT: &str = "424242";
const POST: &str = "/v1/replies?channel=telegram&to=424242";
const TELEGRAM: &str = "telegram/default";

struct Node {
    gateway: Gateway,
    link: Link,
}

impl Deref for Node {
    type Target = Gateway;

    fn deref(&self) -> &Gateway {
        &self.gateway
    }
}

impl DerefMut for Node {
    fn deref_mut(&mut self) -> &mut Gateway {
        &mut self.gateway
    }
}

impl Node {
    /// Returns once it has taken the accounts that were free.
    async fn start(database: &Server, config: &Value) -> Self {
        let link = Link::to(database.port).await;
        let node = Self { gateway: Gateway::start(Self::config(&link, config)).await, link };
        eventually("the node to join", async || node.metric("tutur_nodes").await.filter(|it| *it > 0.0)).await;
        node
    }

    fn config(link: &Link, config: &Value) -> Value {
        let mut config = config.clone();
        config["gateway"]["database"] = postgres::url(link.port).into();
        config
    }

    async fn owns(&self, account: &str) -> bool {
        let (channel, name) = account.split_once('/').unwrap();
        self.metric(&format!(r#"tutur_account_owned{{channel="{channel}",account="{name}"}}"#)).await == Some(1.0)
    }

    async fn comes_to_own(&self, account: &str) {
        eventually(account, async || self.owns(account).await.then_some(())).await;
    }

    async fn readiness_becomes(&self, status: u16) {
        eventually("/readyz", async || (self.get("/readyz").await.status == status).then_some(())).await;
    }
}

/// What `tutur` prints with these arguments, or else its error.
async fn run(gateway: &Gateway, arguments: &[&str]) -> Result<String, String> {
    let mut command = gateway.command(arguments);
    let output = tokio::task::spawn_blocking(move || command.output().unwrap()).await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// Two nodes in front of one platform.
struct Pair {
    /// The one that owned the account at the start.
    owner: Node,
    other: Node,
    platform: Simulator,
    config: Value,
    database: Server,
}

/// A config that sends each paragraph as soon as the next has begun, and hears the simulator's user.
async fn platform(channel: &str) -> (Simulator, Value) {
    let (platform, mut account) = support::simulator(channel).await;
    (account["blockStreaming"], account["chunkMode"]) = (true.into(), "newline".into());
    (account["receive"], account["allowFrom"]) = (true.into(), json!([platform.user()]));
    account["blockStreamingCoalesce"] = "off".into();
    (platform, json!({ "channels": { channel: account } }))
}

impl Pair {
    async fn start() -> Self {
        Self::start_with("telegram", |_| {}).await
    }

    async fn start_with(channel: &str, change: impl FnOnce(&mut Value)) -> Self {
        let (database, (platform, mut config)) = (Server::start(), platform(channel).await);
        change(&mut config);
        let owner = Node::start(&database, &config).await;
        owner.comes_to_own(&format!("{channel}/default")).await;
        Self { other: Node::start(&database, &config).await, owner, platform, config, database }
    }

    async fn chat_shows(&self, texts: &[&str]) {
        chat_shows(&self.platform, texts).await;
    }
}

async fn chat_shows(platform: &Simulator, texts: &[&str]) {
    let chat = platform.private_chat();
    let _ = tokio::time::timeout(PATIENCE, platform.until(|it| it.texts(chat) == texts)).await;
    assert_eq!(platform.texts(chat), texts);
}

fn line(event: Value) -> String {
    format!("{event}\n")
}

fn delta(text: &str) -> String {
    line(json!({ "type": "text_delta", "text": text }))
}

fn question() -> String {
    let choices = json!([{ "id": "yes", "label": "Pay" }, { "id": "no", "label": "Wait" }]);
    line(json!({ "type": "ask", "id": "q", "text": "Pay?", "choices": choices }))
}

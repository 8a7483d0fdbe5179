//! The bot, in the real binary, between simulated platforms and a stand-in for a model.
//!
//! That something is *not* answered shows in a later message from the same account being answered first.
#![cfg(all(feature = "cli", unix))]

mod access;
mod acp;
mod agents;
mod backends;
mod commands;
mod failures;
mod incoming;
mod metrics;
mod model;
mod notices;
mod platforms;
mod posted;
mod questions;
mod redact;
mod restarts;
mod stored;
#[path = "../support/mod.rs"]
mod support;
mod turns;
mod webhook;

use model::Model;
use serde_json::{Value, json};
use support::{Gateway, PATIENCE, eventually};
use tutur::channels::simulator::{Disconnect, Said, Simulator, Webhook};

const WEBHOOK: &str = "/v1/webhooks/whatsapp/default";
/// Enough for a preview to show it at once.
const OPENING: &str = "The ferry leaves the north pier at nine ";

/// A test for each of these platforms, in a module that is named after the function that it calls.
macro_rules! on_platforms {
    ($test:ident) => { crate::on_platforms!($test: telegram discord slack whatsapp signal matrix msteams feishu); };
    ($test:ident: $($platform:ident)+) => {
        mod $test {
            $(#[tokio::test]
            async fn $platform() {
                super::$test(stringify!($platform)).await;
            })+
        }
    };
}
use on_platforms;

/// A gateway whose one account is bound to an `openai` model, and answers the simulator's user.
struct Scene {
    gateway: Gateway,
    config: Value,
    platform: Simulator,
    model: Model,
}

fn backend(config: &mut Value) -> &mut Value {
    &mut config["agents"]["list"][0]["backend"]
}

fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_built_in_root_certs(false).build().unwrap()
}

impl Scene {
    async fn start(channel: &str) -> Self {
        Self::start_with(channel, |_| {}).await
    }

    async fn start_with(channel: &str, change: impl FnOnce(&mut Value)) -> Self {
        let ((platform, mut account), model) = (support::simulator(channel).await, Model::start().await);
        account["allowFrom"] = json!([platform.user()]);
        let mut config = json!({
            "agents": { "list": [{ "id": "helper", "backend": { "api": "openai", "url": model.url() } }] },
            "channels": { channel: account },
            "bindings": [{ "agentId": "helper", "match": { "channel": channel } }],
        });
        change(&mut config);
        let scene = Self { gateway: Gateway::start(config.clone()).await, config, platform, model };
        if !scene.has_webhook() {
            tokio::time::timeout(PATIENCE, scene.platform.listening()).await.expect("the bot does not listen");
        }
        scene
    }

    /// The account is bound to an `events` backend that takes files.
    async fn with_agent(channel: &str, change: impl FnOnce(&mut Value)) -> Self {
        Self::start_with(channel, |config| {
            backend(config)["api"] = json!("events");
            backend(config)["attachments"] = json!(true);
            change(config);
        })
        .await
    }

    fn has_webhook(&self) -> bool {
        self.platform.platform().profile().webhooks
    }

    async fn reconfigure(&mut self, change: impl FnOnce(&mut Value)) {
        change(&mut self.config);
        self.gateway.reload(self.config.clone()).await;
    }

    /// The user writes in the private chat.
    async fn say(&self, text: &str) {
        self.tell(self.said(text)).await;
    }

    /// A message of the user's in the private chat.
    fn said(&self, text: &str) -> Said {
        Said::new(self.platform.private_chat(), text)
    }

    /// Gives the message's id.
    async fn tell(&self, said: Said) -> String {
        let id = self.platform.say(said);
        self.call_webhook().await;
        id
    }

    async fn call_webhook(&self) {
        if self.has_webhook() {
            let url = self.gateway.url(&format!("/v1/webhooks/{}/default", self.platform.platform().id()));
            let (head, body) = self.platform.take_webhook_request(Default::default()).unwrap().into_parts();
            assert_eq!(client().post(url).headers(head.headers).body(body).send().await.unwrap().status(), 200);
        }
    }

    /// Returns once the bot has taken in all that was written so far. It reads in order, and the other chat is free.
    async fn caught_up(&self) {
        let group = self.platform.group();
        let before = self.platform.messages(group).len();
        self.tell(Said::new(group, "/help").mentioning_bot()).await;
        eventually("the help", async || (self.platform.messages(group).len() > before).then_some(())).await;
    }

    /// Kills the gateway, and waits until another listens to the platform.
    async fn crash(&mut self) {
        self.gateway.kill();
        self.platform.disconnect(Disconnect::Abrupt);
        self.gateway.restart().await;
        if !self.has_webhook() {
            tokio::time::timeout(PATIENCE, self.platform.listening()).await.expect("the bot does not listen");
        }
    }

    async fn post(&self, webhook: &Webhook) -> reqwest::Response {
        let request = client().post(self.gateway.url(WEBHOOK)).header("X-Hub-Signature-256", &webhook.signature);
        request.body(webhook.body.clone()).send().await.unwrap()
    }

    /// What the private chat shows.
    fn chat(&self) -> Vec<String> {
        self.platform.texts(self.platform.private_chat())
    }

    /// Waits until the private chat's last message holds this text.
    async fn sees(&self, text: &str) {
        self.sees_in(self.platform.private_chat(), text).await;
    }

    async fn sees_in(&self, chat: &str, text: &str) {
        eventually(text, async || self.platform.texts(chat).pop().filter(|last| last.contains(text))).await;
    }

    /// The user writes the last of these turns, the model must be asked them all, and the user sees its answer.
    async fn exchange(&self, turns: &[&str], answer: &str) {
        self.say(turns[turns.len() - 1]).await;
        self.model.asked(turns).await.finish(answer).await;
        self.sees(answer).await;
    }

    /// The user writes, and sees the start of an answer that the model is still writing.
    async fn begin(&self, question: &str) -> model::Request {
        self.say(question).await;
        let mut request = self.model.request().await;
        request.delta("content", OPENING).await;
        self.sees("north pier").await;
        request
    }

    async fn command(&self, command: &str, answer: &str) {
        self.say(command).await;
        self.sees(answer).await;
    }
}

//! Producers, users and a backend, which note what they did and what they were told.

use super::Account;
use crate::model::{Model, Request};
use crate::support::eventually;
use futures_util::future::{join, join_all};
use futures_util::stream::{FuturesUnordered, StreamExt};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tokio::time::sleep;

/// In each reply.
pub(super) const WORDS: usize = 40;

/// A reply that was posted.
pub(super) struct Post {
    pub(super) id: String,
    pub(super) account: usize,
    pub(super) node: usize,
    pub(super) began: Instant,
    pub(super) ended: Instant,
    /// The status and body of the gateway's answer, if one came.
    pub(super) answer: Option<(u16, Value)>,
}

pub(super) struct Traffic {
    pub(super) accounts: Vec<Account>,
    /// Each node's address.
    pub(super) nodes: Mutex<Vec<String>>,
    pub(super) posts: Mutex<Vec<Post>>,
    /// The users' messages, with their accounts.
    pub(super) said: Mutex<Vec<(usize, String)>>,
    /// The backend's requests. The answer to number N has the id `tNx`.
    pub(super) turns: Mutex<Vec<Value>>,
    has_stopped: AtomicBool,
    client: reqwest::Client,
}

/// A word tells its reply and its place there.
fn words(id: &str) -> impl Iterator<Item = String> + use<> {
    let id = id.to_owned();
    (0..WORDS).map(move |number| format!("{id}{number}z{}", if number % 5 == 4 { "\n\n" } else { " " }))
}

pub(super) fn numbers(id: &str, text: &str) -> Vec<usize> {
    text.split(id).skip(1).filter_map(|rest| rest.split_once('z')?.0.parse().ok()).collect()
}

impl Traffic {
    pub(super) fn new(accounts: Vec<Account>, nodes: Mutex<Vec<String>>) -> Self {
        let client = reqwest::Client::builder().no_proxy().tls_built_in_root_certs(false).pool_max_idle_per_host(0);
        let (posts, said, turns, has_stopped) = Default::default();
        Self { accounts, nodes, posts, said, turns, has_stopped, client: client.build().unwrap() }
    }

    pub(super) fn stop(&self) {
        self.has_stopped.store(true, Relaxed);
    }

    pub(super) async fn run(&self, seed: u64) {
        let random = |stream: usize| StdRng::seed_from_u64(seed << 8 | stream as u64);
        let count = self.accounts.len();
        let producers = (0..2 * count).map(|number| self.produce(number, number % count, random(number)));
        join(join_all(producers), join_all((0..count).map(|account| self.chat(account, random(99 + account))))).await;
    }

    async fn produce(&self, producer: usize, account: usize, mut random: StdRng) {
        let Account { channel, name, .. } = &self.accounts[account];
        for number in (0..).take_while(|_| !self.has_stopped.load(Relaxed)) {
            let (id, node, wait) =
                (format!("p{producer}n{number}x"), random.random_range(0..3), random.random_bool(0.5));
            let pause = Duration::from_millis([0, 20, 100][random.random_range(0..3)]);
            let body = futures_util::stream::iter(words(&id)).then(move |word| async move {
                sleep(pause).await;
                Ok::<_, std::io::Error>(word)
            });
            let request = self.client.post(format!("{}/v1/replies", self.nodes.lock().unwrap()[node]));
            let to = self.accounts[account].posted_chat();
            let request =
                request.query(&[("channel", *channel), ("account", name), ("to", to), ("wait", &wait.to_string())]);
            let (request, began) = (request.header("Idempotency-Key", &id), Instant::now());
            let answer = async {
                let response = request.body(reqwest::Body::wrap_stream(body)).send().await.ok()?;
                Some((response.status().as_u16(), response.json().await.ok()?))
            };
            let answer = answer.await;
            self.posts.lock().unwrap().push(Post { id, account, node, began, ended: Instant::now(), answer });
            sleep(Duration::from_millis(random.random_range(0..2000))).await;
        }
    }

    /// Writes to the bot, each time once the backend has had the last message.
    async fn chat(&self, account: usize, mut random: StdRng) {
        let Account { channel, platform, .. } = &self.accounts[account];
        for number in (0..).take_while(|_| !self.has_stopped.load(Relaxed)) {
            let text = format!("m{account}n{number}?");
            platform.user_says(platform.private_chat(), &text);
            self.said.lock().unwrap().push((account, text.clone()));
            if *channel == "whatsapp" {
                let webhook = platform.take_webhook();
                let call = async || {
                    let url = format!(
                        "{}/v1/webhooks/whatsapp/default",
                        self.nodes.lock().unwrap()[random.random_range(0..3)]
                    );
                    let request = self.client.post(url).header("X-Hub-Signature-256", &webhook.signature);
                    request
                        .body(webhook.body.clone())
                        .timeout(Duration::from_secs(2))
                        .send()
                        .await
                        .ok()?
                        .error_for_status()
                        .ok()
                };
                eventually("the webhook to be taken", call).await;
            }
            while self.turns.lock().unwrap().iter().all(|turn| turn["text"] != text) {
                let was_stopped = self.has_stopped.load(Relaxed);
                let has_come = async || self.turns.lock().unwrap().iter().any(|it| it["text"] == text).then_some(());
                match was_stopped {
                    true => eventually(&text, has_come).await,
                    false => sleep(Duration::from_millis(50)).await,
                }
            }
            sleep(Duration::from_millis(random.random_range(500..4000))).await;
        }
    }

    /// Answers the bot's requests, for ever.
    pub(super) async fn serve(&self, backend: &Model) {
        let answer = async |mut request: Request, number: usize| {
            for word in words(&format!("t{number}x")) {
                request.try_write(&crate::delta(&word)).await.ok()?;
                sleep(Duration::from_millis(40)).await;
            }
            Some(())
        };
        let (mut answers, mut requests) = (FuturesUnordered::new(), FuturesUnordered::new());
        loop {
            tokio::select! {
                socket = backend.accept() => requests.push(Request::read(socket)),
                Some(request) = requests.next() => {
                    let Some(request) = request else { continue };
                    let mut turns = self.turns.lock().unwrap();
                    turns.push(request.body.clone());
                    answers.push(answer(request, turns.len() - 1));
                }
                Some(_) = answers.next() => {}
            }
        }
    }
}

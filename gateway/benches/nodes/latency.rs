//! How long a chat waits, on a simulated Telegram that gets each paragraph as a message.

use crate::support::{self, Gateway};
use crate::{Server, alone, median, node};
use serde_json::{Value, json};
use std::time::{Duration, Instant};
use tokio::time::sleep;
use tutur::channels::simulator::Simulator;

const POST: &str = "/v1/replies?channel=telegram&to=424242";
const SAMPLES: usize = 50;
const TAKEOVERS: usize = 3;

async fn telegram() -> (Simulator, Value) {
    let (platform, mut account) = support::simulator("telegram").await;
    (account["blockStreaming"], account["chunkMode"]) = (true.into(), "newline".into());
    account["blockStreamingCoalesce"] = "off".into();
    (platform, json!({ "channels": { "telegram": account } }))
}

async fn until_shown(platform: &Simulator, text: &str) {
    platform.until(|it| it.texts(it.private_chat()).last().is_some_and(|last| last == text)).await;
}

/// Milliseconds from the write that completes a reply's first paragraph until the chat shows it.
async fn time_first_text(platform: &Simulator, gateway: &Gateway, key: &str) -> f64 {
    let mut request = gateway.stream(POST, key).await;
    // As a model does. It also keeps the samples out of step with the nodes' timers.
    sleep(Duration::from_millis(rand::random_range(0..200))).await;
    let began = Instant::now();
    request.chunk(format!("{key}\n\nMore.")).await;
    until_shown(platform, key).await;
    let waited = began.elapsed();
    request.end().await.is("delivered");
    waited.as_secs_f64() * 1e3
}

pub(crate) async fn first_text() {
    let (database, (platform, config)) = (Server::start(), telegram().await);
    let (sqlite, _folder) = alone(&config).await;
    let (owner, other) = (node(&database, &config).await, node(&database, &config).await);
    let mut cases = [("SQLite", sqlite), ("the owner", owner), ("another node", other)].map(|it| (it, Vec::new()));
    for sample in 0..SAMPLES {
        for (case, ((_, gateway), times)) in cases.iter_mut().enumerate() {
            times.push(time_first_text(&platform, gateway, &format!("r{sample}x{case}")).await);
        }
    }
    println!("{:<32}{:>10}{:>10}", format!("first text, of {SAMPLES}, posted to"), "median", "worst");
    for ((name, _), times) in cases {
        let worst = times.iter().copied().fold(0.0, f64::max);
        println!("{name:<32}{:>7.0} ms{worst:>7.0} ms", median(times));
    }
}

/// From the signal until the chat shows text that was written after it.
async fn time_takeover(signal: &str) -> Duration {
    let (database, (platform, config)) = (Server::start(), telegram().await);
    let (owner, other) = (node(&database, &config).await, node(&database, &config).await);
    let mut request = other.stream(POST, "r").await;
    request.chunk("One.\n\nTwo.").await;
    until_shown(&platform, "One.").await;
    sleep(Duration::from_millis(rand::random_range(500..1500))).await;
    let began = Instant::now();
    owner.signal(signal);
    request.chunk("\n\nThree.").await;
    until_shown(&platform, "Two.").await;
    let waited = began.elapsed();
    request.end().await.is("delivered");
    waited
}

pub(crate) async fn takeover() {
    println!("the owner is replaced after");
    for signal in ["KILL", "STOP", "TERM"] {
        print!("SIG{signal:<8}");
        for _ in 0..TAKEOVERS {
            print!("{:>8.2} s", time_takeover(signal).await.as_secs_f64());
        }
        println!();
    }
}

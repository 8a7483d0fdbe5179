//! What one reply or a crowd costs the others: `cargo bench -p tutur --bench fairness`.

use futures_util::future::join_all;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::time::sleep;
use tutur::channels::simulator::{Fault, Simulator};
use tutur::channels::{Ack, CallKind, Channel, Outcome, Outgoing, Profile, async_trait, platforms};
use tutur::{Config, Receipt, Target, Tutur};

const LONG_REPLY_BYTES: usize = 4_000_000;
/// How long short replies are sent beside each long one.
const TRIAL: Duration = Duration::from_millis(700);
const CHATS: usize = 2000;

/// A platform's profile with no pace, which confirms every call at once.
struct Sink(Profile);

#[async_trait]
impl Channel for Sink {
    fn profile(&self) -> Profile {
        self.0.clone()
    }

    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        Ok(Ack::message(message.key))
    }
}

fn shapes() -> Vec<(&'static str, String)> {
    let fill = |head: &str, unit: &str| head.to_owned() + &unit.repeat(LONG_REPLY_BYTES / unit.len());
    let (row, rule) = ("| a ".repeat(200) + "|\n", "|-".repeat(200) + "|\n");
    vec![
        ("prose", fill("", "The ferry leaves the **north** pier at nine. ")),
        ("short lines", fill("", "a\n")),
        ("one word", fill("", "a")),
        ("blank lines", fill("", "\n")),
        ("a table of 200 columns", fill(&format!("{row}{rule}"), &row)),
        ("one code block", fill("```\n", "let a = 1;\n")),
        ("nested lists", fill("", "- a\n  - b\n    > c\n")),
        ("open links", fill("", "[a](")),
        ("stars", fill("", "*a **b ")),
    ]
}

async fn send(tutur: &Tutur, chat: &str, text: &str) -> Receipt {
    let reply = tutur.open(Target::new("sink", chat)).await.unwrap();
    reply.push_text(text).unwrap();
    reply.finish().await
}

/// The longest that a short reply takes, counted from when it was due, on the one thread that also has `long`.
async fn worst_wait(profile: &Profile, settings: &str, long: &str) -> Duration {
    let config = Config::from_json5(&format!("{{ channels: {{ sink: {{ rateLimit: 'off', {settings} }} }} }}"));
    let builder = Tutur::builder(config.unwrap()).shared_channel("sink", Arc::new(Sink(profile.clone())));
    let tutur = builder.start_here().unwrap();
    let reply = tutur.open(Target::new("sink", "long")).await.unwrap();
    reply.push_text(long).unwrap();
    let (ticket, began, mut worst) = (reply.ticket(), Instant::now(), Duration::ZERO);
    drop(reply.finish());
    while began.elapsed() < TRIAL {
        let (asked, pause) = (Instant::now(), Duration::from_millis(2));
        sleep(pause).await;
        assert!(send(&tutur, "short", "Hello").await.status().is_success());
        worst = worst.max(asked.elapsed().saturating_sub(pause));
    }
    ticket.cancel();
    ticket.receipt().await;
    worst
}

async fn beside_a_long_reply() {
    println!("The worst wait of a short reply beside a 4 MB one, on the same thread:");
    let shapes = shapes();
    for platform in platforms() {
        let profile = platform.profile();
        let alone = worst_wait(&profile, "", "").await;
        let mut worst = (Duration::ZERO, "", "");
        for settings in ["streamMode: 'off'", "blockStreaming: true"] {
            for (shape, text) in &shapes {
                worst = worst.max((worst_wait(&profile, settings, text).await, shape, settings));
            }
        }
        let (wait, shape, settings) = worst;
        println!("  {:9} {wait:.1?} for {shape} with {settings}; alone {alone:.1?}", platform.id());
    }
}

/// Every chat's reply streams for `seconds`, and every call takes 50 ms.
async fn crowd(seconds: u32) {
    let sim = Simulator::new("telegram").unwrap();
    sim.fail_with(|_| Some(Fault::Slow(Duration::from_millis(50))));
    let tutur = Tutur::builder(Config::default()).shared_channel("telegram", sim.channel()).start_here().unwrap();
    let replies = (1..=CHATS).map(async |chat| {
        let reply = tutur.open(Target::new("telegram", chat.to_string())).await.unwrap();
        for _ in 0..seconds * 2 {
            reply.push_text("The ferry leaves the north pier at nine. ").unwrap();
            sleep(Duration::from_millis(500)).await;
        }
        assert!(reply.finish().await.status().is_success());
    });
    join_all(replies).await;
    let calls: Vec<_> = sim.calls().into_iter().filter(|call| call.kind != CallKind::Typing).collect();
    let after_the_end = |at: Duration| at.as_secs_f64() - f64::from(seconds);
    let took = after_the_end(calls.last().unwrap().at);
    let last_edit = calls.iter().rfind(|call| call.kind == CallKind::Edit).map_or(0.0, |call| after_the_end(call.at));
    let previews = (1..=CHATS).filter(|chat| sim.messages(&chat.to_string())[0].edits > 0).count();
    let ratio = took / (CHATS as f64 / 30.0);
    println!(
        "  {seconds:2} s of streaming: {ratio:.3} times the floor; {previews} previews, finished in {last_edit:.1} s"
    );
}

fn main() {
    let run =
        |paused| tokio::runtime::Builder::new_current_thread().enable_time().start_paused(paused).build().unwrap();
    println!("{CHATS} Telegram chats, from the end of their input, on a paused clock:");
    for seconds in [1, 5, 20] {
        tokio::task::LocalSet::new().block_on(&run(true), crowd(seconds));
    }
    tokio::task::LocalSet::new().block_on(&run(false), beside_a_long_reply());
}

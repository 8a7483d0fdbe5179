//! What a node and its database get done. The channel is the terminal, which costs nothing, so the store is all.

use crate::support::Gateway;
use crate::{Server, alone, median, node};
use futures_util::future::join_all;
use serde_json::{Value, json};
use std::time::{Duration, Instant};
use tokio::time::{interval, sleep};

/// What a model wrote, recorded from llama.cpp.
const TEXT: &str = include_str!("../../tests/streams/openai-chat.txt");
const REPLY_CHARS: usize = 2000;
const ROUNDS: usize = 5;
const ROUND: Duration = Duration::from_secs(2);
const LOG_BYTES: &str = "pg_current_wal_lsn() - '0/0'";
/// Only a transaction that writes gets a number.
const COMMITS: &str = "pg_snapshot_xmax(pg_current_snapshot())";
const BUSY_SECONDS: &str = "SELECT sum(active_time) / 1000 FROM pg_stat_database";

fn config() -> Value {
    let agents = json!([{ "id": "final", "blockStreaming": false }, { "id": "blocks", "blockStreaming": true }]);
    json!({ "agents": { "list": agents } })
}

fn route(path: &str, chat: usize) -> String {
    format!("/v1/replies?channel=terminal&to={chat}&agent={path}")
}

fn characters() -> impl Iterator<Item = char> {
    TEXT.chars().chain("\n\n".chars()).cycle()
}

/// Each caller posts a whole reply, waits for its receipt, and posts the next. Gives the replies and their rate.
async fn post_replies(gateway: &Gateway, callers: usize) -> (usize, f64) {
    let (text, began) = (String::from_iter(characters().take(REPLY_CHARS)), Instant::now());
    let post = async |chat| {
        let mut replies = 0;
        while began.elapsed() < ROUND {
            gateway.post(&route("blocks", chat), &text).await.is("delivered");
            replies += 1;
        }
        replies
    };
    let replies: usize = join_all((0..callers).map(post)).await.into_iter().sum();
    (replies, replies as f64 / began.elapsed().as_secs_f64())
}

async fn number(database: &Server, expression: &str) -> f64 {
    database.select(&format!("SELECT ({expression})::text")).await[0].parse().unwrap()
}

pub(crate) async fn replies_a_second() {
    let database = Server::start();
    let ((sqlite, _folder), postgres) = (alone(&config()).await, node(&database, &config()).await);
    let (log_before, mut all) = (number(&database, LOG_BYTES).await, 0);
    println!(
        "{:<28}{:>10}{:>12}{:>8}",
        format!("replies a second, median of {ROUNDS}"),
        "SQLite",
        "PostgreSQL",
        "ratio"
    );
    for callers in [1, 16, 128, 1000] {
        let (mut base, mut ours) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            base.push(post_replies(&sqlite, callers).await.1);
            let (replies, rate) = post_replies(&postgres, callers).await;
            all += replies;
            ours.push(rate);
        }
        let (base, ours) = (median(base), median(ours));
        println!("{:<28}{base:>10.0}{ours:>12.0}{:>8.2}", format!("{callers} callers"), ours / base);
    }
    let log = (number(&database, LOG_BYTES).await - log_before) / all as f64;
    database.execute("VACUUM FULL tutur_replies").await;
    let kept = number(&database, "pg_total_relation_size('tutur_replies')").await / all as f64;
    println!("each reply wrote {log:.0} bytes to PostgreSQL's log, and its receipt takes {kept:.0}");
}

/// Commits, bytes of log and time in statements, each for a second in which every stream gets 25 deltas.
async fn measure_streams(database: &Server, gateway: &Gateway, path: &str, open: usize) -> [f64; 3] {
    let mut streams = Vec::new();
    for chat in 0..open {
        let mut text = characters();
        let mut request = gateway.stream(&route(path, chat), &rand::random::<u64>().to_string()).await;
        // So that their blocks do not all end at once.
        request.chunk(String::from_iter(text.by_ref().take(rand::random_range(1..1000)))).await;
        streams.push((request, text));
    }
    let write = async {
        let mut ticks = interval(Duration::from_millis(10));
        for quarter in (0..4).cycle() {
            ticks.tick().await;
            for (request, text) in streams.iter_mut().skip(quarter).step_by(4) {
                request.chunk(String::from_iter(text.take(4))).await;
            }
        }
    };
    let totals = async || join_all([COMMITS, LOG_BYTES, BUSY_SECONDS].map(|total| number(database, total))).await;
    let count = async {
        sleep(ROUND).await;
        let (before, began) = (totals().await, Instant::now());
        sleep(5 * ROUND).await;
        let after = totals().await;
        std::array::from_fn(|at| (after[at] - before[at]) / began.elapsed().as_secs_f64())
    };
    let rates = tokio::select! { () = write => unreachable!(), rates = count => rates };
    join_all(streams.into_iter().map(async |(request, _)| _ = request.end().await.is("delivered"))).await;
    rates
}

pub(crate) async fn commits_a_second() {
    let database = Server::start();
    let node = node(&database, &config()).await;
    println!("{:<28}{:>10}{:>12}{:>16}", "a node, each second", "commits", "kB of log", "database busy");
    for path in ["final", "blocks"] {
        for open in [10, 100, 1000, 2000] {
            let [commits, log, busy] = measure_streams(&database, &node, path, open).await;
            println!("{:<28}{commits:>10.0}{:>12.0}{busy:>14.2} s", format!("{open} open replies, {path}"), log / 1e3);
        }
    }
}

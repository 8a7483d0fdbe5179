//! Measures gateways on PostgreSQL beside one on SQLite. It starts a PostgreSQL of its own, as the tests do.
//!
//! `cargo bench -p tutur --bench nodes [-- --help]`

#[path = "../../tests/support/http.rs"]
mod http;
mod latency;
mod load;
#[path = "../../tests/support/postgres.rs"]
mod postgres;
#[path = "../../tests/support/mod.rs"]
mod support;

use clap::{Parser, ValueEnum};
use postgres::Server;
use serde_json::{Value, json};
use support::{Gateway, eventually};
use tempfile::TempDir;

#[derive(Clone, Copy, ValueEnum)]
enum Measure {
    Replies,
    FirstText,
    Commits,
    Takeover,
}

#[derive(Parser)]
struct Args {
    /// What to measure; all by default
    measures: Vec<Measure>,
    /// Passed by `cargo bench`, but not by `cargo test --benches`
    #[arg(long, hide = true)]
    bench: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let args = Args::parse();
    if !args.bench {
        return;
    }
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    for measure in if args.measures.is_empty() { Measure::value_variants() } else { &args.measures } {
        match measure {
            Measure::Replies => load::replies_a_second().await,
            Measure::FirstText => latency::first_text().await,
            Measure::Commits => load::commits_a_second().await,
            Measure::Takeover => latency::takeover().await,
        }
        println!();
    }
}

/// A gateway on SQLite, with its folder, which is on the same disk as PostgreSQL's.
async fn alone(config: &Value) -> (Gateway, TempDir) {
    let (mut config, folder) = (config.clone(), TempDir::new_in("/var/tmp").unwrap());
    config["gateway"]["stateDir"] = json!(folder.path());
    (Gateway::start(config).await, folder)
}

/// Returns once it has taken the accounts that were free.
async fn node(database: &Server, config: &Value) -> Gateway {
    let mut config = config.clone();
    config["gateway"]["database"] = database.url().into();
    let node = Gateway::start(config).await;
    eventually("the node to join", async || node.metric("tutur_nodes").await.filter(|it| *it > 0.0)).await;
    node
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

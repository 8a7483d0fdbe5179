//! Three nodes carry streams and the bot's turns through seeded faults. `TUTUR_FAULT_SEED` picks other faults.

mod judge;
mod traffic;

use crate::link::State;
use crate::{Node, Server, eventually, support};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::time::sleep;
use traffic::Traffic;
use tutur::channels::simulator::Simulator;

/// Each of the two tests has this many of each of the six kinds.
const ROUNDS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Kill,
    Freeze,
    Terminate,
    ResetLink,
    SilenceLink,
    RestartDatabase,
}

struct Account {
    channel: &'static str,
    name: &'static str,
    platform: Simulator,
}

impl Account {
    /// Apart from the chat with the bot. WhatsApp has no groups.
    fn posted_chat(&self) -> &'static str {
        if self.channel == "whatsapp" { "15550009999" } else { self.platform.group() }
    }
}

/// A time in which a node may have lost the streams that it read.
struct Absence {
    node: usize,
    from: Instant,
    until: Instant,
}

async fn accounts(backend: String) -> (Vec<Account>, Value) {
    let blocks = json!({ "blockStreaming": true, "chunkMode": "newline", "blockStreamingCoalesce": "off" });
    let paths = [
        ("telegram", "blocks", blocks.clone()),
        ("telegram", "preview", json!({ "nativeStreaming": false, "textChunkLimit": 200 })),
        ("matrix", "default", blocks.clone()),
        ("discord", "default", json!({ "textChunkLimit": 100 })),
        ("whatsapp", "default", blocks),
    ];
    let mut config = json!({ "agents": { "list": [{ "id": "a", "backend": { "api": "events", "url": backend } }] } });
    let mut accounts = Vec::new();
    for (channel, name, settings) in paths {
        let (platform, mut account) = support::simulator(channel).await;
        account.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        account["allowFrom"] = json!([platform.user()]);
        config["channels"][channel]["accounts"][name] = account;
        accounts.push(Account { channel, name, platform });
    }
    let bind = |channel| json!({ "agentId": "a", "match": { "channel": channel } });
    config["bindings"] = ["telegram", "matrix", "discord", "whatsapp"].map(bind).into();
    (accounts, config)
}

async fn strike(fault: Fault, node: &mut Node, database: &Arc<Server>, lasts: Duration) {
    let database = database.clone();
    match fault {
        Fault::Kill => node.kill(),
        Fault::Freeze => node.signal("STOP"),
        Fault::Terminate => node.stop().await,
        Fault::ResetLink => node.link.set(State::Reset),
        Fault::SilenceLink => node.link.set(State::Silent),
        Fault::RestartDatabase => {
            let restart = move || {
                database.stop(if lasts.as_millis().is_multiple_of(2) { "fast" } else { "immediate" });
                std::thread::sleep(lasts);
                database.resume();
            };
            return tokio::task::spawn_blocking(restart).await.unwrap();
        }
    }
    sleep(if matches!(fault, Fault::Kill | Fault::Terminate) { lasts / 4 } else { lasts }).await;
    match fault {
        Fault::Kill | Fault::Terminate => {
            // A restart empties the log.
            assert!(!node.log().contains("panicked"));
            node.restart().await;
        }
        Fault::Freeze => node.signal("CONT"),
        _ => node.link.set(State::Open),
    }
}

async fn carry_traffic_through_faults(offset: u64) {
    let seed = std::env::var("TUTUR_FAULT_SEED").map_or(0, |seed| seed.parse::<u64>().unwrap()) * 2 + offset;
    let (mut random, database) = (StdRng::seed_from_u64(seed), Arc::new(Server::start()));
    let backend = crate::model::Model::start().await;
    let (accounts, config) = accounts(backend.url()).await;
    let mut nodes = Vec::new();
    for _ in 0..3 {
        nodes.push(Node::start(&database, &config).await);
    }
    for account in accounts.iter().filter(|it| it.channel != "whatsapp") {
        account.platform.listening().await;
    }
    let traffic = Traffic::new(accounts, Mutex::new(nodes.iter().map(|node| node.url("")).collect()));

    let mut absences = Vec::new();
    let faults = async {
        use Fault::*;
        let mut faults = [Kill, Freeze, Terminate, ResetLink, SilenceLink, RestartDatabase].repeat(ROUNDS);
        rand::seq::SliceRandom::shuffle(&mut faults[..], &mut random);
        for fault in faults {
            sleep(Duration::from_millis(random.random_range(200..2500))).await;
            // Shorter than a lease, about as long, and longer.
            let lasts = [100..3000, 100..3000, 8000..11_000, 12_000..14_000].choose(&mut random).unwrap().clone();
            let (lasts, at) = (Duration::from_millis(random.random_range(lasts)), random.random_range(0..3));
            println!("seed {seed}: {fault:?}, node {at}, {lasts:?}");
            let from = Instant::now();
            strike(fault, &mut nodes[at], &database, lasts).await;
            traffic.nodes.lock().unwrap()[at] = nodes[at].url("");
            nodes[at].readiness_becomes(200).await;
            if fault == Fault::Kill
                || !matches!(fault, Fault::Terminate | Fault::RestartDatabase) && lasts.as_secs() >= 8
            {
                absences.push(Absence { node: at, from, until: Instant::now() + Duration::from_secs(2) });
            }
        }
        traffic.stop();
    };
    let left = "SELECT id FROM tutur_replies WHERE state = 'pending'
                UNION ALL SELECT encode(key, 'escape') FROM tutur_notes WHERE key LIKE 'bot/waiting/%'";
    let settled = eventually("every reply to end", async || database.select(left).await.is_empty().then_some(()));
    tokio::select! {
        () = futures_util::FutureExt::then(futures_util::future::join(faults, traffic.run(seed)), |_| settled) => {}
        () = traffic.serve(&backend) => {}
    }
    for node in &nodes {
        node.metric_reaches("tutur_open_replies", 0.0).await;
        node.metric_reaches("tutur_buffered_bytes", 0.0).await;
        assert!(!node.log().contains("panicked"));
    }
    judge::judge(&traffic, &database, &absences).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn thirty_faults() {
    carry_traffic_through_faults(0).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn thirty_other_faults() {
    carry_traffic_through_faults(1).await;
}

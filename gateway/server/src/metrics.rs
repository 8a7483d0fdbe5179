//! Prometheus metrics. Labels name channels, accounts and agents, never chats, so their number is bounded by the config.

use futures_util::future::join_all;
use parking_lot::Mutex;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Registry, Unit};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tutur_engine::shared_store::LEASE;
use tutur_engine::{Engine, Receipt, Target};

const FIRST_TEXT_BUCKETS: [f64; 11] = [0.05, 0.1, 0.25, 0.5, 1.0, 1.5, 2.5, 5.0, 10.0, 30.0, 120.0];

const TURN_BUCKETS: [f64; 10] = [0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 180.0, 600.0];
/// One call or connection that fails is routine.
const UNHEALTHY_AFTER_FAILURES: u64 = 3;
/// A listener that cannot connect tries again more often than this.
const LISTENER_SETTLES_IN: Duration = Duration::from_secs(90);

type Labels = Vec<(&'static str, String)>;

/// What is counted as it happens. The rest is read from the engine at each scrape. Clones share the counts.
#[derive(Clone)]
pub struct Metrics {
    replies: Family<Labels, Counter>,
    uncertain: Family<Labels, Counter>,
    first_text: Family<Labels, Histogram>,
    incoming: Family<Labels, Counter>,
    turns: Family<Labels, Counter>,
    turn_time: Family<Labels, Histogram>,
    disconnections: Family<Labels, Counter>,
    /// For each account that is not being heard, when that was last found, unless it is for good.
    deaf: Arc<Mutex<HashMap<Labels, Option<Instant>>>>,
}

fn labels(channel: &str, account: &str) -> Labels {
    vec![("channel", channel.into()), ("account", account.into())]
}

impl Default for Metrics {
    fn default() -> Self {
        let first_text = Family::<_, Histogram>::new_with_constructor(|| Histogram::new(FIRST_TEXT_BUCKETS));
        let turn_time = Family::<_, Histogram>::new_with_constructor(|| Histogram::new(TURN_BUCKETS));
        let [replies, uncertain, incoming, turns, disconnections] = Default::default();
        Self { replies, uncertain, first_text, incoming, turns, turn_time, disconnections, deaf: Arc::default() }
    }
}

impl Metrics {
    /// Counts a reply that has ended.
    pub fn record(&self, target: &Target, receipt: &Receipt, first_text: Option<Duration>) {
        let mut labels = labels(target.channel(), target.account().unwrap_or_default());
        if let Some(first_text) = first_text {
            self.first_text.get_or_create(&labels).observe(first_text.as_secs_f64());
        }
        self.uncertain.get_or_create(&labels).inc_by(receipt.uncertain().into());
        labels.push(("status", receipt.status().to_string()));
        self.replies.get_or_create(&labels).inc();
    }

    /// Counts a message or a press that has come to this channel and account.
    pub fn record_incoming(&self, (channel, account): (&str, &str), kind: &str) {
        self.incoming.get_or_create(&[labels(channel, account), vec![("kind", kind.into())]].concat()).inc();
    }

    /// Counts a turn that a backend has ended in this way.
    pub fn record_turn(&self, agent: &str, outcome: &str, took: Duration) {
        self.turn_time.get_or_create(&vec![("agent", agent.into())]).observe(took.as_secs_f64());
        self.turns.get_or_create(&vec![("agent", agent.into()), ("outcome", outcome.into())]).inc();
    }

    /// Counts a listener's connection that has ended, given how many have in a row.
    pub fn record_disconnection(&self, (channel, account): (&str, &str), in_a_row: u32) {
        self.disconnections.get_or_create(&labels(channel, account)).inc();
        if u64::from(in_a_row) >= UNHEALTHY_AFTER_FAILURES {
            self.deaf.lock().insert(labels(channel, account), Some(Instant::now()));
        }
    }

    /// Notes whether an account's credentials or its listener have failed for good.
    pub fn set_given_up(&self, (channel, account): (&str, &str), is_given_up: bool) {
        match is_given_up {
            true => self.deaf.lock().insert(labels(channel, account), None),
            false => self.deaf.lock().remove(&labels(channel, account)),
        };
    }

    fn is_deaf(&self, account: &Labels) -> bool {
        self.deaf.lock().get(account).is_some_and(|at| at.is_none_or(|at| at.elapsed() < LISTENER_SETTLES_IN))
    }

    pub(super) async fn scrape(&self, engine: &Engine) -> Result<String, std::fmt::Error> {
        let [calls, rate_limited, undelivered] = <[Family<Labels, Counter>; 3]>::default();
        let [queue_depth, healthy, owned] = <[Family<Labels, Gauge>; 3]>::default();
        let setup = engine.setup();
        for (config, _) in setup.accounts().filter(|(_, account)| account.is_err()) {
            healthy.get_or_create(&labels(&config.channel, &config.name)).set(0);
        }
        let has_lease = engine.node_stats().is_none_or(|node| node.lease_age < LEASE);
        let running = setup.accounts().filter_map(|(config, account)| Some((config, account.ok()?)));
        let read = running.map(async |(config, account)| (config, account.stats().await));
        for (config, stats) in join_all(read).await {
            let labels = labels(&config.channel, &config.name);
            undelivered.get_or_create(&labels).inc_by(engine.undelivered(&config.channel, &config.name));
            calls.get_or_create(&labels).inc_by(stats.calls);
            rate_limited.get_or_create(&labels).inc_by(stats.rate_limited);
            queue_depth.get_or_create(&labels).set(stats.waiting as i64);
            let is_owner = has_lease && engine.tenure((&config.channel, &config.name)).is_some();
            owned.get_or_create(&labels).set(is_owner.into());
            // Only its owner calls and listens, and so knows.
            if is_owner {
                let works = stats.failures_in_a_row < UNHEALTHY_AFTER_FAILURES && !self.is_deaf(&labels);
                healthy.get_or_create(&labels).set(works.into());
            }
        }

        let mut registry = Registry::with_prefix("tutur");
        registry.register("replies", "Replies that have ended, by status", self.replies.clone());
        registry.register("uncertain_pieces", "Sends whose answer never came", self.uncertain.clone());
        let help = "Time from a reply's opening until the chat first showed text";
        registry.register_with_unit("first_text", help, Unit::Seconds, self.first_text.clone());
        registry.register("calls", "Calls made to the platform", calls);
        registry.register("rate_limited", "Calls that the platform answered with a rate limit (429)", rate_limited);
        registry.register(
            "undelivered",
            "Messages that the platform confirmed and later failed to deliver",
            undelivered,
        );
        registry.register("queue_depth", "Replies waiting for their chat or for a rate budget", queue_depth);
        registry.register("open_replies", "Replies that have not ended", ConstGauge::new(engine.open_replies() as i64));
        let buffered = ConstGauge::new(engine.memory().used() as i64);
        registry.register_with_unit("buffered", "Input that waits for delivery", Unit::Bytes, buffered);
        registry.register("incoming", "Messages, edits and presses that users have sent", self.incoming.clone());
        registry.register("backend_turns", "Turns that backends have ended, by outcome", self.turns.clone());
        registry.register_with_unit("backend_turn", "Time that a backend took", Unit::Seconds, self.turn_time.clone());
        registry.register("disconnections", "Connections of a listener that have ended", self.disconnections.clone());
        registry.register("account_healthy", "1 unless the account's credentials, calls or listener fail", healthy);
        registry.register(
            "ready",
            "1 while a new reply would be taken",
            ConstGauge::new(i64::from(engine.readiness().is_ok())),
        );
        if let Some(node) = engine.node_stats() {
            registry.register("account_owned", "1 while this node owns the account", owned);
            registry.register("nodes", "Nodes on the database", ConstGauge::new(node.nodes as i64));
            registry.register("node_epoch", "This node's number", ConstGauge::new(node.epoch as i64));
            let age = ConstGauge::new(node.lease_age.as_secs_f64());
            registry.register_with_unit("lease_age", "Time since this node renewed its lease", Unit::Seconds, age);
            registry.register(
                "leases_lost",
                "Times that this node was taken for dead",
                ConstCounter::new(node.leases_lost),
            );
            let taken = ConstCounter::new(node.accounts_taken);
            registry.register("accounts_taken", "Times that this node became an account's owner", taken);
        }
        let mut text = String::new();
        encode(&mut text, &registry).map(|()| text)
    }
}

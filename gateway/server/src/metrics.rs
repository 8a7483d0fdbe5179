//! Prometheus metrics. Labels name channels and accounts, never chats, so their number is bounded by the config.

use futures_util::future::join_all;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Registry, Unit};
use std::time::Duration;
use tutur_engine::{Engine, Receipt, Target};

const FIRST_TEXT_BUCKETS: [f64; 11] = [0.05, 0.1, 0.25, 0.5, 1.0, 1.5, 2.5, 5.0, 10.0, 30.0, 120.0];

type Labels = Vec<(&'static str, String)>;

/// What is counted as replies end. The rest is read from the engine at each scrape. Clones share the counts.
#[derive(Clone)]
pub struct Metrics {
    replies: Family<Labels, Counter>,
    uncertain: Family<Labels, Counter>,
    first_text: Family<Labels, Histogram>,
}

fn labels(channel: &str, account: &str) -> Labels {
    vec![("channel", channel.into()), ("account", account.into())]
}

impl Default for Metrics {
    fn default() -> Self {
        let first_text = Family::<_, Histogram>::new_with_constructor(|| Histogram::new(FIRST_TEXT_BUCKETS));
        Self { replies: Family::default(), uncertain: Family::default(), first_text }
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

    pub(super) async fn scrape(&self, engine: &Engine) -> Result<String, std::fmt::Error> {
        let [calls, rate_limited, undelivered] = <[Family<Labels, Counter>; 3]>::default();
        let queue_depth = Family::<Labels, Gauge>::default();
        let setup = engine.setup();
        let running = setup.accounts().filter_map(|(config, account)| Some((config, account.ok()?)));
        let read = running.map(async |(config, account)| (config, account.stats().await));
        for (config, stats) in join_all(read).await {
            let labels = labels(&config.channel, &config.name);
            undelivered.get_or_create(&labels).inc_by(engine.undelivered(&config.channel, &config.name));
            calls.get_or_create(&labels).inc_by(stats.calls);
            rate_limited.get_or_create(&labels).inc_by(stats.rate_limited);
            queue_depth.get_or_create(&labels).set(stats.waiting as i64);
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
        let mut text = String::new();
        encode(&mut text, &registry).map(|()| text)
    }
}

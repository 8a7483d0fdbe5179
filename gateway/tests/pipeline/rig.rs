//! An engine with one simulated channel.

use std::time::Duration;
use tutur::channels::CallKind;
use tutur::channels::simulator::{Call, CallOutcome, Simulator};
use tutur::{Builder, Config, Event, Receipt, Reply, Target, Tutur};

pub(crate) const CHANNELS: [&str; 8] =
    ["telegram", "discord", "slack", "whatsapp", "signal", "matrix", "msteams", "feishu"];
pub(crate) const EDITING: [&str; 6] = ["telegram", "discord", "slack", "matrix", "msteams", "feishu"];

pub(crate) const FINAL: &str = "streamMode: 'off',";
pub(crate) const PREVIEW: &str = "streamMode: 'partial',";
/// Every paragraph is a block, and a message.
pub(crate) const BLOCKS: &str =
    "blockStreaming: true, blockStreamingChunk: { minChars: 1, maxChars: 200 }, blockStreamingCoalesce: 'off',";

pub(crate) fn paths(channel: &str) -> &'static [&'static str] {
    if EDITING.contains(&channel) { &[FINAL, BLOCKS, PREVIEW] } else { &[FINAL, BLOCKS] }
}

pub(crate) fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap()
}

pub(crate) fn paused<T>(test: impl Future<Output = T>) -> T {
    tokio::task::LocalSet::new().block_on(&runtime(), test)
}

pub(crate) async fn wait(millis: u64) {
    tokio::time::sleep(Duration::from_millis(millis)).await;
}

pub(crate) fn builder(sim: &Simulator, config: &str, seed: u64) -> Builder {
    let config = Config::from_json5(config).unwrap();
    Tutur::builder(config).shared_channel(sim.platform().id(), sim.channel()).seed(seed)
}

pub(crate) fn channel_config(channel: &str, settings: &str) -> String {
    format!("{{ channels: {{ {channel}: {{ {settings} }} }} }}")
}

pub(crate) struct Rig {
    pub(crate) sim: Simulator,
    pub(crate) tutur: Tutur,
    pub(crate) chat: &'static str,
}

impl Rig {
    /// `settings` are the channel's, as JSON5 fields.
    pub(crate) fn new(channel: &str, settings: &str) -> Self {
        Self::with_config(channel, &channel_config(channel, settings))
    }

    /// With no pacing on either side.
    pub(crate) fn unpaced(channel: &str, settings: &str) -> Self {
        let rig = Self::new(channel, &format!("rateLimit: 'off', {settings}"));
        rig.sim.set_pace(false);
        rig
    }

    pub(crate) fn with_config(channel: &str, config: &str) -> Self {
        let sim = Simulator::new(channel).unwrap();
        Self { tutur: builder(&sim, config, 1).start_here().unwrap(), chat: sim.private_chat(), sim }
    }

    pub(crate) fn target(&self) -> Target {
        Target::new(self.sim.platform().id(), self.chat)
    }

    pub(crate) async fn open(&self) -> Reply {
        self.tutur.open(self.target()).await.unwrap()
    }

    /// Delivers events that are all ready at once.
    pub(crate) async fn send<E: Into<Event>>(&self, events: impl IntoIterator<Item = E>) -> Receipt {
        self.open().await.deliver(futures_util::stream::iter(events)).await
    }

    pub(crate) fn texts(&self) -> Vec<String> {
        self.sim.texts(self.chat)
    }

    pub(crate) fn calls(&self, kind: CallKind) -> Vec<Call> {
        self.sim.calls().into_iter().filter(|call| call.kind == kind).collect()
    }

    /// When the calls of this kind came, in milliseconds.
    pub(crate) fn times(&self, kind: CallKind) -> Vec<u128> {
        self.calls(kind).iter().map(|call| call.at.as_millis()).collect()
    }

    /// Every call but typing, with its visible text.
    pub(crate) fn story(&self) -> Vec<(CallKind, String)> {
        let calls = self.sim.calls().into_iter().filter(|call| call.kind != CallKind::Typing);
        calls.map(|call| (call.kind, call.text)).collect()
    }

    #[track_caller]
    pub(crate) fn assert_nothing_refused(&self) {
        let bad = |call: &Call| matches!(call.outcome, CallOutcome::Refused(_) | CallOutcome::RateLimited);
        assert_eq!(self.sim.calls().into_iter().find(bad), None);
    }

    /// The receipt lists exactly what the chat holds.
    #[track_caller]
    pub(crate) fn assert_lists_the_chat(&self, receipt: &Receipt) {
        let ids: Vec<_> = self.sim.messages(self.chat).into_iter().map(|message| message.id).collect();
        assert_eq!(receipt.messages().map(ToString::to_string).collect::<Vec<_>>(), ids);
    }
}

/// Pushes each delta, and waits `gap` milliseconds after it.
pub(crate) async fn type_slowly<E: Into<Event>>(reply: &Reply, deltas: impl IntoIterator<Item = E>, gap: u64) {
    for delta in deltas {
        reply.push(delta).unwrap();
        wait(gap).await;
    }
}

pub(crate) fn story(calls: &[(CallKind, &str)]) -> Vec<(CallKind, String)> {
    calls.iter().map(|(kind, text)| (*kind, (*text).to_owned())).collect()
}

//! Trouble that only the log can tell of.

use crate::{listener::Listener, rig::Rig};
use serde_json::json;
use std::sync::mpsc::{Sender, channel};
use tracing::{Event, Level, Metadata, Subscriber, field::Field, span, subscriber::set_default};

struct Warnings(Sender<String>);

impl Subscriber for Warnings {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() == Level::WARN
    }

    fn event(&self, event: &Event<'_>) {
        let mut line = String::new();
        event.record(&mut |_: &Field, value: &dyn std::fmt::Debug| line += &format!("{value:?} "));
        self.0.send(line).unwrap();
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

/// Delivers an event `times` over, each before a message, and gives the warnings that hold `words`.
async fn warnings(platform: &'static str, event: serde_json::Value, times: usize, words: &str) -> Vec<String> {
    let (sender, lines) = channel();
    let _guard = set_default(Warnings(sender));
    let rig = Rig::in_process(platform).await;
    let mut listener = Listener::start(&rig).await;
    for _ in 0..times {
        rig.simulator.push_event(&event.to_string());
        rig.simulator.user_says(rig.chat.chat(), "next");
        listener.next().await;
    }
    lines.try_iter().filter(|line| line.contains(words)).collect()
}

#[tokio::test(start_paused = true)]
async fn an_encrypted_matrix_room_is_named_once() {
    let event = json!({ "type": "m.room.encrypted", "room_id": "!secret:sim.invalid", "content": {} });
    let lines = warnings("matrix", event, 3, "encrypted").await;
    assert!(lines.len() == 1 && lines[0].contains("!secret:sim.invalid"), "{lines:?}");
}

#[tokio::test(start_paused = true)]
async fn a_whatsapp_message_that_fails_later_is_named_with_the_reason() {
    let status = json!({ "id": "wamid.LOST", "status": "failed", "errors": [{ "code": 131047 }] });
    let event = json!({ "metadata": { "phone_number_id": "106540352242922" }, "statuses": [status] });
    let lines = warnings("whatsapp", event, 1, "wamid.LOST").await;
    assert!(lines.len() == 1 && lines[0].contains("24 hours"), "{lines:?}");
}

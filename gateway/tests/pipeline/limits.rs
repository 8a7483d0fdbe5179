//! The limits under `gateway.limits`, and panics.

use crate::rig::*;
use std::time::Duration;
use tutur::channels::simulator::{Fault, Simulator};
use tutur::channels::{
    Ack, CallKind, Channel, Dialect, Outcome, Outgoing, Profile, RenderOptions, Rendered, async_trait,
};
use tutur::{Config, ErrorKind, Event, Media, Status, Target, Tutur};

fn limited(limits: &str) -> Rig {
    let config = format!("{{ gateway: {{ limits: {{ {limits} }} }}, channels: {{ telegram: {{ {BLOCKS} }} }} }}");
    Rig::with_config("telegram", &config)
}

#[test]
fn text_past_the_limit_is_refused_and_what_came_before_is_delivered() {
    paused(async {
        let rig = limited("replyBytes: 10");
        let reply = rig.open().await;
        reply.push_text("Ten bytes.").unwrap();
        let error = reply.push_text("!").unwrap_err();
        assert!(error.kind() == ErrorKind::TooLarge && error.to_string().contains("replyBytes"));
        assert_eq!(reply.push("more").unwrap_err().kind(), ErrorKind::Ended);
        let receipt = reply.finish().await;
        assert_eq!((receipt.status(), receipt.reason()), (Status::Interrupted, Some("too_large")));
        assert_eq!(rig.texts(), ["Ten bytes.", "(cut short)"]);
    });
}

#[test]
fn an_attachment_past_the_limit_is_refused() {
    paused(async {
        let rig = limited("mediaBytes: 4");
        let (reply, file) = (rig.open().await, |size| Event::Media(Media::file("a.bin", vec![0; size])));
        reply.push(file(4)).unwrap();
        assert!(reply.push(file(5)).unwrap_err().to_string().contains("mediaBytes"));
        assert_eq!(reply.finish().await.status(), Status::Interrupted);
        assert_eq!(rig.tutur.buffered_bytes(), 0);
    });
}

#[test]
fn events_without_text_are_bounded_too() {
    paused(async {
        let reply = limited("").open().await;
        let refusal = (0..200_000).find_map(|_| reply.push(Event::TextEnd).err());
        assert_eq!(refusal.unwrap().kind(), ErrorKind::TooLarge);

        let reply = limited("").open().await;
        let alternate = |_| reply.push("a").and(reply.push(Event::ReasoningDelta("b".into()))).err();
        assert!((0..100_000).find_map(alternate).is_some());
    });
}

#[test]
fn open_replies_are_limited_until_one_ends() {
    paused(async {
        let rig = limited("openReplies: 2");
        let (first, _second) = (rig.open().await, rig.open().await);
        let error = rig.tutur.open(rig.target()).await.unwrap_err();
        assert!(error.kind() == ErrorKind::Busy && error.to_string().contains("openReplies"));
        first.finish().await;
        assert!(rig.tutur.open(rig.target()).await.is_ok());
    });
}

#[test]
fn bytes_count_until_they_are_confirmed() {
    paused(async {
        let rig = limited("bufferedBytes: 100");
        let reply = rig.open().await;
        type_slowly(&reply, ["Twenty bytes each.\n\n"; 20], 2000).await;
        assert!(rig.tutur.buffered_bytes() <= 44);

        rig.sim.fail_next(&[CallKind::Send], Fault::RateLimited(Duration::from_secs(60)));
        let mut refusal = None;
        while refusal.is_none() {
            refusal = reply.push("Twenty bytes each.\n\n").err();
            wait(2000).await;
        }
        assert_eq!(refusal.unwrap().kind(), ErrorKind::Busy);
        assert_eq!(reply.finish().await.reason(), Some("busy"));
        assert_eq!(rig.tutur.buffered_bytes(), 0);
    });
}

#[test]
fn ten_minutes_of_silence_interrupt_a_reply() {
    paused(async {
        let rig = limited("");
        let reply = rig.open().await;
        type_slowly(&reply, ["Slow", "", " going"], 599_000).await;
        let receipt = reply.ticket().receipt().await;
        assert_eq!((receipt.status(), receipt.reason()), (Status::Interrupted, Some("idle")));
        assert_eq!((&*rig.texts()[0], rig.times(CallKind::Send)[0]), ("Slow going", 2 * 599_000 + 600_000));
    });
}

#[test]
fn markdown_nested_too_deep_is_delivered() {
    for path in paths("telegram") {
        paused(async {
            let rig = Rig::unpaced("telegram", path);
            let receipt = rig.send([format!("{}deep\n\n{}down", "> - ".repeat(3000), "*_".repeat(3000))]).await;
            assert_eq!(receipt.status(), Status::Delivered);
            assert!(rig.texts().concat().contains("deep") && rig.texts().concat().contains("down"));
        });
    }
}

/// Panics when it renders "render" or sends "send".
struct Fragile(std::sync::Arc<dyn Channel>);

struct FragileDialect;

impl Dialect for FragileDialect {
    fn render(&self, markdown: &str, _: RenderOptions) -> Rendered {
        assert!(!markdown.contains("render"));
        Rendered::new(markdown, markdown.len())
    }
}

#[async_trait]
impl Channel for Fragile {
    fn profile(&self) -> Profile {
        let mut profile = self.0.profile();
        profile.dialect = &FragileDialect;
        profile
    }

    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        assert!(!message.content.text().contains("send"));
        self.0.send(message).await
    }

    async fn edit(&self, _: &tutur::channels::MessageId, _: Outgoing<'_>) -> Outcome {
        Ok(Ack::done())
    }
}

#[test]
fn a_panic_fails_its_own_reply_with_a_receipt_and_no_other() {
    for (path, trigger) in paths("telegram").iter().flat_map(|path| [(path, "render"), (path, "send")]) {
        paused(async {
            let sim = Simulator::new("telegram").unwrap();
            let config = Config::from_json5(&channel_config("telegram", path)).unwrap();
            let tutur = Tutur::builder(config).channel("telegram", Fragile(sim.channel())).start_here().unwrap();
            let open = async || tutur.open(Target::new("telegram", "5")).await.unwrap();
            let (doomed, other) = (open().await, open().await);
            type_slowly(&doomed, ["Before".into(), Event::MessageEnd, trigger.into()], 3000).await;
            other.push("Fine").unwrap();
            let receipt = doomed.finish().await;
            assert_eq!((receipt.status(), receipt.reason()), (Status::Partial, Some("internal")), "{path} {trigger}");
            assert_eq!(other.finish().await.status(), Status::Delivered);
            assert_eq!(sim.texts("5"), ["Before", "Fine"]);
            assert_eq!((tutur.open_replies(), tutur.buffered_bytes()), (0, 0));
        });
    }
}

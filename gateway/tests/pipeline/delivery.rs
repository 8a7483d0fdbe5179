//! What each refusal by a platform leads to.

use crate::rig::*;
use std::sync::Arc;
use tutur::channels::CallKind::Send;
use tutur::channels::simulator::{CallOutcome, Fault, Simulator};
use tutur::channels::{Channel, Failure, FailureKind, Outcome, Outgoing, async_trait};
use tutur::{Config, Status, Target, Tutur};

const ABC: [&str; 1] = ["A.\n\nB.\n\nC."];

#[test]
fn a_lower_limit_than_configured_has_the_piece_cut_again() {
    for (channel, path) in CHANNELS.iter().flat_map(|channel| paths(channel).iter().map(move |path| (channel, path))) {
        paused(async {
            let rig = Rig::new(channel, &format!("{path} textChunkLimit: 100"));
            rig.sim.set_text_limit(80);
            let reply = rig.open().await;
            type_slowly(&reply, ["pear "; 50], 300).await;
            assert_eq!(reply.finish().await.to_string(), "delivered", "{channel} {path}");
            assert_eq!(rig.texts().join(" "), "pear ".repeat(50).trim(), "{channel} {path}");
            let calls = rig.sim.calls();
            for (index, call) in calls.iter().enumerate().filter(|it| matches!(it.1.outcome, CallOutcome::Refused(_))) {
                assert!(calls[index + 1..].iter().all(|later| later.source != call.source), "{channel} {path}");
            }
        });
    }
}

#[test]
fn a_refused_connection_is_tried_again_and_each_block_arrives_once() {
    for channel in CHANNELS {
        paused(async {
            let rig = Rig::new(channel, BLOCKS);
            rig.sim.fail_nth(2, &[Send], Fault::Refused);
            assert_eq!(rig.send(ABC).await.to_string(), "delivered");
            assert_eq!(rig.texts(), ["A.", "B.", "C."]);
        });
    }
}

#[test]
fn a_permanent_refusal_ends_the_reply_with_the_reason() {
    for (nth, status, shown) in [(1, Status::Failed, &[][..]), (2, Status::Partial, &["A."])] {
        paused(async {
            let rig = Rig::new("telegram", BLOCKS);
            rig.sim.fail_nth(nth, &[Send], Fault::Blocked);
            let receipt = rig.send(ABC).await;
            assert_eq!((receipt.status(), receipt.reason()), (status, Some("blocked")));
            assert!(receipt.error().unwrap().contains("blocked"));
            assert_eq!((rig.calls(Send).len(), rig.texts()), (nth, shown.iter().map(|it| it.to_string()).collect()));
            assert_eq!(rig.tutur.buffered_bytes(), 0);
        });
    }
}

#[test]
fn without_an_outbox_an_outage_backs_off_and_fails_after_30_seconds() {
    paused(async {
        let rig = Rig::unpaced("telegram", FINAL);
        rig.sim.fail_with(|_| Some(Fault::Status(503)));
        let receipt = rig.send(["Hello"]).await;
        assert_eq!((receipt.status(), receipt.reason()), (Status::Failed, Some("unreachable")));
        let times = rig.times(Send);
        for (attempt, pair) in times[..times.len() - 1].windows(2).enumerate() {
            let full = (500 << attempt).min(30_000);
            assert!((full / 2..=full + 1).contains(&(pair[1] - pair[0])), "{times:?}");
        }
        assert!(times.len() > 5 && times.ends_with(&[30_000]), "{times:?}");
    });
}

#[test]
fn a_stored_message_with_no_answer_is_safe_only_where_the_platform_has_keys() {
    for (channel, mode) in CHANNELS.iter().flat_map(|channel| [(*channel, "resend"), (*channel, "skip")]) {
        paused(async {
            let rig = Rig::new(channel, &format!("{BLOCKS} onUncertain: '{mode}'"));
            rig.sim.fail_nth(2, &[Send], Fault::StoredThenDropped);
            let receipt = rig.send(ABC).await;
            let (shown, status, uncertain) = match (channel, mode) {
                ("discord" | "matrix" | "feishu", _) => ("A.B.C.", Status::Delivered, 0),
                (_, "resend") => ("A.B.B.C.", Status::Delivered, 1),
                _ => ("A.B.C.", Status::Partial, 1),
            };
            assert_eq!((&*rig.texts().concat(), receipt.status(), receipt.uncertain()), (shown, status, uncertain));
            if let [_, first, again, _] = &rig.calls(Send)[..] {
                assert_eq!((&first.source, &first.key), (&again.source, &again.key));
            }
        });
    }
}

#[test]
fn discords_nonce_is_trusted_for_two_minutes_only() {
    paused(async {
        let rig = Rig::new("discord", "");
        rig.sim.fail_next(&[Send], Fault::StoredThenDropped);
        rig.sim.fail_next(&[Send], Fault::RateLimited(std::time::Duration::from_secs(130)));
        assert_eq!(rig.send(["Hello"]).await.uncertain(), 1);
    });
}

#[test]
fn every_call_carries_the_topic_and_only_the_first_piece_quotes() {
    for (mode, quoting) in [("first", [true, false, false]), ("all", [true; 3]), ("off", [false; 3])] {
        paused(async {
            let mut rig = Rig::new("telegram", &format!("{BLOCKS} replyToMode: '{mode}'"));
            rig.chat = rig.sim.group();
            rig.sim.fail_nth(2, &[Send], Fault::Markup);
            let reply = rig.tutur.open(rig.target().with_thread("7").with_reply_to("41")).await.unwrap();
            type_slowly(&reply, ["A.\n\n**B** < 2.\n\nC."], 1000).await;
            assert_eq!(reply.finish().await.status(), Status::Delivered);
            assert_eq!(rig.texts(), ["A.", "B < 2.", "C."]);
            assert!(rig.sim.calls().iter().all(|call| call.thread.as_deref() == Some("7")));
            assert_eq!(rig.calls(Send).iter().map(|call| call.plain).collect::<Vec<_>>(), [false, false, true, false]);
            let quotes: Vec<_> =
                rig.sim.messages(rig.chat).iter().map(|it| it.quote.as_deref() == Some("41")).collect();
            assert_eq!(quotes, quoting);
        });
    }
}

#[test]
fn a_missing_quoted_message_drops_the_quote() {
    for channel in CHANNELS {
        paused(async {
            let rig = Rig::new(channel, "");
            rig.sim.delete_message(rig.chat, &rig.sim.quotable());
            let target = rig.target().with_reply_to(rig.sim.quotable()).with_sender(rig.sim.user());
            let reply = rig.tutur.open(target).await.unwrap();
            reply.push("Hello").unwrap();
            assert_eq!(reply.finish().await.to_string(), "delivered", "{channel}");
            assert_eq!(rig.texts(), ["Hello"]);
        });
    }
}

#[test]
fn a_table_that_grows_when_padded_still_fits() {
    for channel in CHANNELS {
        paused(async {
            let rig = Rig::new(channel, "textChunkLimit: 100, markdown: { tables: 'code' }");
            rig.sim.set_text_limit(100);
            let table = format!("|a|b|\n|-|-|\n|{}|c|\n{}", "w".repeat(30), "|x|y|\n".repeat(7));
            assert_eq!(rig.send([table]).await.status(), Status::Delivered);
            assert_eq!(rig.texts().concat().matches('x').count(), 7);
            rig.assert_nothing_refused();
        });
    }
}

/// Says that chat 1 is now chat 2, as Telegram does when a group becomes a supergroup.
struct Upgraded(Arc<dyn Channel>);

#[async_trait]
impl Channel for Upgraded {
    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        match message.address.chat() {
            "1" => Err(Failure::new(FailureKind::Moved("2".into()), "the chat was upgraded")),
            _ => self.0.send(message).await,
        }
    }
}

#[test]
fn a_reply_follows_its_chat_to_a_new_id() {
    paused(async {
        let sim = Simulator::new("telegram").unwrap();
        let tutur = Tutur::builder(Config::default()).channel("own", Upgraded(sim.channel())).start_here().unwrap();
        let reply = tutur.open(Target::new("own", "1")).await.unwrap();
        reply.push("Hello").unwrap();
        assert_eq!(reply.finish().await.status(), Status::Delivered);
        assert_eq!(sim.texts("2"), ["Hello"]);
    });
}

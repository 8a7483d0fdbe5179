//! Many replies on one account: who waits for whom, and for how long.

use crate::rig::*;
use futures_util::future::join_all;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use tutur::channels::CallKind::{Edit, Send, Typing};
use tutur::channels::simulator::Fault;
use tutur::channels::{
    Ack, Channel, Dialect, Failure, FailureKind, Outcome, Outgoing, Profile, RenderOptions, Rendered, async_trait,
};
use tutur::{Config, Event, Receipt, Reply, Status, Target, Tutur};

const OPENING: &str = "Enough words for a first frame to show. ";

async fn open(rig: &Rig, chat: usize) -> Reply {
    rig.tutur.open(Target::new(rig.sim.platform().id(), chat.to_string())).await.unwrap()
}

/// Ends a reply's input with this text. Delivery goes on unless the receipt is awaited.
fn end_with(reply: Reply, text: &str) -> impl Future<Output = Receipt> + use<> {
    reply.push(text).unwrap();
    reply.finish()
}

#[test]
fn a_healthy_chat_does_not_wait_for_hung_ones() {
    paused(async {
        let rig = Rig::new("telegram", FINAL);
        rig.sim.fail_with(|call| (call.kind == Send && call.chat != "1").then_some(Fault::Hang));
        for chat in 100..160 {
            drop(end_with(open(&rig, chat).await, "Hung"));
        }
        wait(3000).await;
        end_with(open(&rig, 1).await, "Healthy").await;
        assert_eq!(rig.sim.messages("1")[0].at, Duration::from_secs(3));
    });
}

#[test]
fn a_last_edit_goes_before_the_replies_that_came_after_it() {
    paused(async {
        let rig = Rig::new("telegram", "");
        let previewed = open(&rig, 1).await;
        type_slowly(&previewed, [OPENING], 1500).await;
        for chat in 100..400 {
            drop(end_with(open(&rig, chat).await, "Other"));
        }
        wait(100).await;
        end_with(previewed, "The end.").await;
        assert!(rig.times(Edit)[0] <= 2500, "{:?}", rig.times(Edit));
    });
}

#[test]
fn so_does_one_whose_last_frame_was_still_in_flight_when_they_came() {
    paused(async {
        let rig = Rig::new("telegram", "");
        rig.sim.fail_next(&[Send], Fault::Slow(Duration::from_millis(400)));
        let previewed = open(&rig, 1).await;
        type_slowly(&previewed, [OPENING], 100).await;
        for chat in 100..400 {
            drop(end_with(open(&rig, chat).await, "Other"));
        }
        end_with(previewed, "The end.").await;
        assert!(rig.times(Edit)[0] <= 2500, "{:?}", rig.times(Edit));
    });
}

#[test]
fn under_overload_few_previews_start_and_those_finish_first() {
    paused(async {
        let rig = Rig::new("telegram", "");
        let replies = join_all((1..=900).map(|chat| open(&rig, chat))).await;
        for _ in 0..20 {
            replies.iter().for_each(|reply| reply.push(OPENING).unwrap());
            wait(1000).await;
        }
        let previews = rig.calls(Send).len();
        assert!((30..=150).contains(&previews), "{previews}");
        let receipts = join_all(replies.into_iter().map(|reply| end_with(reply, "The end."))).await;
        assert!(receipts.iter().all(|receipt| receipt.status() == Status::Delivered));
        // One more call for each chat, at 30 a second.
        assert!(rig.times(Edit).last() <= Some(&26_000) && rig.times(Send).last() <= Some(&50_000));
        rig.assert_nothing_refused();
    });
}

#[test]
fn typing_has_an_account_budget_and_yields_to_messages() {
    paused(async {
        let rig = Rig::new("telegram", FINAL);
        let replies = join_all((1..=600).map(|chat| open(&rig, chat))).await;
        wait(4999).await;
        assert_eq!(rig.calls(Typing).len(), 100);
        let mut replies = replies.into_iter();
        join_all(replies.by_ref().take(300).map(|reply| end_with(reply, "Hello"))).await;
        let last_send = *rig.times(Send).last().unwrap();
        assert_eq!(rig.times(Typing).into_iter().find(|at| (5100..last_send).contains(at)), None);
    });
}

#[test]
fn replies_to_a_chat_go_in_the_order_in_which_they_ended() {
    for (channel, settings) in [("telegram", FINAL), ("discord", BLOCKS), ("matrix", PREVIEW)] {
        paused(async {
            let rig = Rig::new(channel, settings);
            rig.sim.fail_next(&[Typing], Fault::Slow(Duration::from_secs(2)));
            let (third, first) = (rig.open().await, rig.open().await);
            wait(100).await;
            // Far more to cut than the others have.
            let first = end_with(first, &format!("{}First", "\n".repeat(200_000)));
            let second = end_with(rig.open().await, "Second");
            tokio::join!(end_with(third, "Third"), second, first);
            assert_eq!(rig.texts(), ["First", "Second", "Third"], "{channel}");
        });
    }
}

#[test]
fn thousands_of_replies_to_one_chat_keep_their_order() {
    paused(async {
        let rig = Rig::unpaced("telegram", FINAL);
        rig.sim.fail_next(&[Send], Fault::Slow(Duration::from_secs(9)));
        let (texts, mut receipts) = (Vec::from_iter((0..3000).map(|number| number.to_string())), Vec::new());
        for text in &texts {
            receipts.push(end_with(rig.open().await, text));
        }
        join_all(receipts).await;
        assert_eq!(rig.texts(), texts);
    });
}

#[test]
fn repeats_of_an_unanswered_send_are_bounded_and_each_is_counted() {
    paused(async {
        let rig = Rig::new("telegram", BLOCKS);
        rig.sim.fail_with(|call| (call.text == "A.").then_some(Fault::StoredThenDropped));
        let receipt = rig.send(["A.\n\nB."]).await;
        assert_eq!(rig.texts(), ["A.", "A.", "A.", "A.", "B."]);
        assert_eq!((receipt.status(), receipt.reason(), receipt.uncertain()), (Status::Partial, Some("uncertain"), 4));
    });
}

#[test]
fn a_platform_that_answers_no_send_is_not_given_the_whole_reply() {
    paused(async {
        let rig = Rig::new("telegram", BLOCKS);
        rig.sim.fail_with(|call| (call.kind == Send).then_some(Fault::Status(502)));
        let receipt = rig.send(["A.\n\nB.\n\nC.\n\nD."]).await;
        assert_eq!((receipt.status(), rig.calls(Send).pop().unwrap().text), (Status::Failed, "B.".into()));
    });
}

#[test]
fn a_notice_is_never_all_that_the_chat_shows() {
    for settings in [FINAL, PREVIEW] {
        paused(async {
            let rig = Rig::new("telegram", &format!("{settings} interimText: 'drop'"));
            let reply = rig.open().await;
            type_slowly(&reply, [OPENING.into(), Event::ToolStart("search".into()), Event::Error("down".into())], 1500)
                .await;
            assert_eq!((reply.finish().await.status(), rig.texts()), (Status::Interrupted, vec![]));
        });
    }
}

/// Does not say when it has rendered without markup, and counts the bytes that it is given.
struct Careless(AtomicUsize);

impl Dialect for Careless {
    fn render(&self, markdown: &str, _: RenderOptions) -> Rendered {
        self.0.fetch_add(markdown.len(), Relaxed);
        Rendered::new(markdown, markdown.len())
    }
}

struct Refuser {
    dialect: &'static Careless,
    refusal: FailureKind,
    sends: AtomicUsize,
}

#[async_trait]
impl Channel for Refuser {
    fn profile(&self) -> Profile {
        let mut profile = Profile::default();
        (profile.dialect, profile.edits) = (self.dialect, true);
        profile
    }

    async fn send(&self, _: Outgoing<'_>) -> Outcome {
        if self.sends.fetch_add(1, Relaxed) < 100 {
            Err(Failure::new(self.refusal.clone(), "no"))
        } else {
            Ok(Ack::done())
        }
    }
}

fn refusing(refusal: FailureKind, settings: &str) -> (Tutur, Arc<Refuser>) {
    let channel = Arc::new(Refuser { dialect: Box::leak(Box::new(Careless(0.into()))), refusal, sends: 0.into() });
    let config = Config::from_json5(&channel_config("own", settings)).unwrap();
    (Tutur::builder(config).shared_channel("own", channel.clone()).start_here().unwrap(), channel)
}

#[test]
fn markup_that_is_always_refused_is_sent_twice() {
    paused(async {
        let (tutur, channel) = refusing(FailureKind::Markup, FINAL);
        let receipt = end_with(tutur.open(Target::new("own", "1")).await.unwrap(), "**Hello**").await;
        assert_eq!((receipt.reason(), channel.sends.load(Relaxed)), (Some("refused"), 2));
    });
}

#[test]
fn a_long_reply_is_rendered_only_a_little_ahead_of_its_delivery() {
    for settings in [FINAL, PREVIEW, BLOCKS] {
        paused(async {
            let (tutur, channel) = refusing(FailureKind::ChatLimited(Some(Duration::from_secs(60))), settings);
            let reply = tutur.open(Target::new("own", "1")).await.unwrap();
            type_slowly(&reply, ["Some words.\n\n".repeat(100_000)], 2000).await;
            drop(reply.finish());
            wait(2000).await;
            let rendered = channel.dialect.0.load(Relaxed);
            assert!((1..100_000).contains(&rendered), "{rendered} bytes with {settings}");
        });
    }
}

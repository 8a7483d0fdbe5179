//! The outbox: crashes, outages, expiry, a full disk, and files from earlier releases.

use crate::rig::*;
use std::time::Duration;
use tokio::task::LocalSet;
use tutur::channels::CallKind::{Edit, Send};
use tutur::channels::simulator::{Fault, Simulator};
use tutur::{ErrorKind, Event, Media, Receipt, Reply, ReplyOptions, SimulatedDisk, Status, Target, Tutur};

/// A platform and a disk, which outlive the processes that use them.
pub(crate) struct World {
    pub(crate) sim: Simulator,
    pub(crate) disk: SimulatedDisk,
    config: String,
    lives: std::cell::Cell<u64>,
}

impl World {
    pub(crate) fn new(channel: &str, settings: &str) -> Self {
        Self::with_config(channel, channel_config(channel, settings))
    }

    pub(crate) fn with_config(channel: &str, config: String) -> Self {
        let (sim, disk) = (Simulator::new(channel).unwrap(), SimulatedDisk::new().unwrap());
        Self { sim, disk, config, lives: 0.into() }
    }

    /// Runs one process, and kills it as soon as `life` returns: no task of it runs again.
    pub(crate) async fn live<T>(&self, life: impl AsyncFnOnce(Tutur) -> T) -> T {
        let builder = builder(&self.sim, &self.config, self.lives.replace(self.lives.get() + 1));
        LocalSet::new().run_until(async { life(self.disk.attach(builder).start_here().unwrap()).await }).await
    }

    async fn open(&self, tutur: &Tutur, id: &str) -> Reply {
        open_at(tutur, id, Target::new(self.sim.platform().id(), self.sim.private_chat())).await
    }

    fn texts(&self) -> Vec<String> {
        self.sim.texts(self.sim.private_chat())
    }
}

pub(crate) async fn open_at(tutur: &Tutur, id: &str, target: Target) -> Reply {
    tutur.open_with(target, ReplyOptions::default().with_id(id)).await.unwrap()
}

pub(crate) async fn outcome(tutur: &Tutur, id: &str) -> Option<Receipt> {
    match tutur.ticket(id) {
        Some(ticket) => Some(ticket.receipt().await),
        None => tutur.receipt(id).await.unwrap(),
    }
}

async fn hand_over(reply: Reply, text: &str) {
    reply.push(text).unwrap();
    reply.hand_over().await.unwrap();
}

#[test]
fn the_piece_in_flight_is_uncertain_and_the_rest_arrives_once() {
    for channel in CHANNELS {
        runtime().block_on(async {
            let world = World::new(channel, BLOCKS);
            world.sim.fail_nth(2, &[Send], Fault::Slow(Duration::from_secs(9)));
            let first_life = async |tutur| {
                hand_over(world.open(&tutur, "r").await, "A.\n\nB.\n\nC.").await;
                world.sim.until(|_| world.texts().len() == 2).await;
            };
            world.live(first_life).await;
            world.sim.down_for(Duration::from_secs(5));
            let receipt = world.live(async |tutur| outcome(&tutur, "r").await.unwrap()).await;
            let (shown, uncertain) =
                if matches!(channel, "discord" | "matrix" | "feishu") { ("A.B.C.", 0) } else { ("A.B.B.C.", 1) };
            assert_eq!((&*world.texts().concat(), receipt.uncertain()), (shown, uncertain), "{channel}");
            assert_eq!((receipt.status(), receipt.messages().len()), (Status::Delivered, 3));
            assert_eq!(world.disk.query("SELECT count(*) FROM events").unwrap(), 0);
        });
    }
}

#[test]
fn a_preview_in_a_chat_that_moved_is_finished_there_after_a_crash() {
    runtime().block_on(async {
        let world = World::new("telegram", PREVIEW);
        let new_chat = format!("{}0", world.sim.group());
        world.sim.fail_next(&[Send], Fault::Moved);
        let first_life = async |tutur| {
            let reply = open_at(&tutur, "r", Target::new("telegram", world.sim.group())).await;
            reply.push("The ferry leaves the north pier at nine, and ").unwrap();
            wait(10_000).await;
            assert_eq!(world.sim.texts(&new_chat).len(), 1);
            world.sim.down_for(Duration::from_secs(5));
            hand_over(reply, "returns at noon.").await;
        };
        world.live(first_life).await;
        let receipt = world.live(async |tutur| outcome(&tutur, "r").await.unwrap()).await;
        assert_eq!(world.sim.texts(&new_chat), ["The ferry leaves the north pier at nine, and returns at noon."]);
        assert_eq!((receipt.status(), receipt.uncertain()), (Status::Delivered, 0));
    });
}

#[test]
fn an_expired_reply_and_one_for_a_chat_that_is_gone_fail_and_are_not_tried_again() {
    runtime().block_on(async {
        let world = World::new("telegram", FINAL);
        world.sim.down_for(Duration::from_secs(3700));
        let first_life = async |tutur| hand_over(world.open(&tutur, "old").await, "Old").await;
        world.live(first_life).await;
        wait(3_500_000).await;
        let second_life =
            async |tutur| hand_over(open_at(&tutur, "gone", Target::new("telegram", "9")).await, "Gone").await;
        world.live(second_life).await;
        wait(300_000).await;
        world.sim.take_calls();
        world.sim.fail_next(&[Send], Fault::ChatGone);
        for sends in [1, 0] {
            let both = async |tutur| [outcome(&tutur, "old").await.unwrap(), outcome(&tutur, "gone").await.unwrap()];
            let receipts = world.live(both).await;
            let verdicts = receipts.each_ref().map(|receipt| (receipt.status(), receipt.reason().unwrap()));
            assert_eq!(verdicts, [(Status::Failed, "expired"), (Status::Failed, "chat_not_found")]);
            assert_eq!(world.sim.take_calls().iter().filter(|call| call.kind == Send).count(), sends);
        }
    });
}

#[test]
fn an_outage_is_waited_out_until_the_reply_expires() {
    for (minutes, verdict) in [(55, (Status::Delivered, None)), (65, (Status::Failed, Some("expired")))] {
        runtime().block_on(async {
            let world = World::new("telegram", FINAL);
            world.sim.down_for(Duration::from_mins(minutes));
            let life = async |tutur| world.open(&tutur, "r").await.deliver(futures_util::stream::iter(["Hi"])).await;
            let receipt = world.live(life).await;
            assert_eq!((receipt.status(), receipt.reason()), verdict);
        });
    }
}

#[test]
fn a_live_preview_is_finished_in_place_and_broken_input_is_interrupted() {
    runtime().block_on(async {
        let world = World::new("telegram", "textChunkLimit: 40");
        let first_life = async |tutur| {
            let reply = world.open(&tutur, "r").await;
            type_slowly(&reply, ["```js\n", "let first = 1;\n", "let second = 2;\n", "let third = 3;\n"], 3000).await;
            world.sim.fail_next(&[Edit], Fault::Hang);
            type_slowly(&reply, ["x();\n"], 3000).await;
            reply
        };
        let _held = world.live(first_life).await;
        let before = world.sim.messages(world.sim.private_chat());
        let receipt = world.live(async |tutur| outcome(&tutur, "r").await.unwrap()).await;
        assert_eq!((receipt.status(), receipt.reason()), (Status::Interrupted, Some("restarted")));
        let after = world.sim.messages(world.sim.private_chat());
        assert_eq!(after.len(), before.len() + 1);
        assert!(after[..before.len()].iter().all(|page| page.source.starts_with("<pre>")), "{after:?}");
        assert_eq!(world.texts().join("\n"), "let first = 1;\nlet second = 2;\nlet third = 3;\nx();\n(cut short)");
    });
}

#[test]
fn an_attachment_and_the_notes_around_it_survive() {
    for sent_before_the_crash in 0..4 {
        runtime().block_on(async {
            let world = World::new("matrix", &format!("{FINAL} rateLimit: {{ chat: {{ calls: 1, perMs: 1000 }} }}"));
            let first_life = async |tutur| {
                let reply = world.open(&tutur, "r").await;
                let file = Event::Media(Media::file("a.bin", vec![7; 5]).with_caption("File"));
                type_slowly(&reply, [Event::ToolSummary("One".into()), file, Event::ToolSummary("Two".into())], 0)
                    .await;
                hand_over(reply, "Text").await;
                world.sim.until(|_| world.texts().len() >= sent_before_the_crash).await;
            };
            world.live(first_life).await;
            world.live(async |tutur| outcome(&tutur, "r").await).await;
            assert_eq!(world.texts(), ["One", "File", "Two", "Text"]);
            assert_eq!(world.sim.messages(world.sim.private_chat())[1].attachment.as_ref().unwrap().size, Some(5));
        });
    }
}

#[test]
fn a_long_note_or_caption_is_stored_a_message_at_a_time_and_resumes_where_it_was() {
    let lines: Vec<_> = (0..30).map(|number| format!("Line {number:02} of the log that a tool wrote")).collect();
    let text = format!("```\n{}\n```", lines.join("\n"));
    let caption = Event::Media(Media::file("a.bin", vec![7]).with_caption(&*text));
    for event in [Event::ToolSummary(text), caption] {
        for sent_before_the_crash in [0, 1, 2, 29, 30, 31] {
            runtime().block_on(async {
                let pace = "rateLimit: { chat: { calls: 1, perMs: 1000 } }";
                let world = World::new("matrix", &format!("{FINAL} textChunkLimit: 100, {pace}"));
                let first_life = async |tutur| {
                    let reply = world.open(&tutur, "r").await;
                    type_slowly(&reply, [event.clone(), Event::ToolSummary("Next".into())], 0).await;
                    hand_over(reply, "Text").await;
                    world.sim.until(|_| world.texts().join("\n").lines().count() >= sent_before_the_crash).await;
                    assert!(world.disk.query("SELECT coalesce(length(checkpoint), 0) FROM replies").unwrap() < 2000);
                };
                world.live(first_life).await;
                world.live(async |tutur| outcome(&tutur, "r").await).await;
                assert_eq!(world.texts().join("\n").trim(), lines.join("\n") + "\nNext\nText");
            });
        }
    }
}

#[test]
fn a_shutdown_leaves_the_rest_for_the_next_start_and_ids_are_remembered() {
    runtime().block_on(async {
        let (world, text) = (World::new("telegram", BLOCKS), "Word.\n\n".repeat(20));
        let first_life = async |tutur: Tutur| {
            let sent = world.open(&tutur, "r").await.deliver(futures_util::stream::iter([&*text]));
            tokio::join!(sent, tutur.shutdown(Duration::from_secs(3))).0
        };
        assert_eq!(world.live(first_life).await.status(), Status::Pending);
        for _ in 0..2 {
            let life =
                async |tutur| world.open(&tutur, "r").await.deliver(futures_util::stream::iter(["Repeat"])).await;
            assert_eq!(world.live(life).await.to_string(), "delivered");
            assert_eq!(world.texts(), ["Word."; 20]);
        }
    });
}

#[test]
fn a_full_disk_refuses_new_work_and_loses_none_that_was_accepted() {
    runtime().block_on(async {
        let (world, big) = (World::new("telegram", FINAL), "word ".repeat(4000));
        let life = async |tutur: Tutur| {
            let accepted = world.open(&tutur, "accepted").await;
            type_slowly(&accepted, ["Start "], 1000).await;
            world.disk.query("PRAGMA max_page_count = 1").unwrap();

            let refused = world.open(&tutur, "refused").await;
            refused.push(&*big).unwrap();
            let error = refused.hand_over().await.unwrap_err();
            assert!(error.kind() == ErrorKind::Storage && error.to_string().contains("full"), "{error}");
            assert_eq!(tutur.open(Target::new("telegram", "9")).await.unwrap_err().kind(), ErrorKind::Storage);

            accepted.push(&*big).unwrap();
            let receipt = accepted.finish();
            wait(30_000).await;
            assert!(world.texts().is_empty(), "nothing is sent that is not on record");
            world.disk.query("PRAGMA max_page_count = 1000000").unwrap();
            assert_eq!(receipt.await.status(), Status::Delivered);
            assert_eq!(outcome(&tutur, "refused").await.unwrap().status(), Status::Failed);
        };
        world.live(life).await;
        assert_eq!(world.texts().join(" "), format!("Start {}", big.trim()));
        assert_eq!(
            world.disk.query("SELECT count(*) FROM pragma_integrity_check WHERE integrity_check = 'ok'").unwrap(),
            1
        );
    });
}

#[test]
fn a_reply_cancelled_just_before_a_crash_is_not_resumed() {
    runtime().block_on(async {
        let world = World::new("telegram", BLOCKS);
        world.sim.fail_next(&[Send], Fault::Slow(Duration::from_secs(9)));
        let first_life = async |tutur: Tutur| {
            hand_over(world.open(&tutur, "r").await, "A.\n\nB.").await;
            wait(1000).await;
            tutur.ticket("r").unwrap().cancel();
            wait(10).await;
        };
        world.live(first_life).await;
        let receipt = world.live(async |tutur| outcome(&tutur, "r").await.unwrap()).await;
        assert_eq!((receipt.status(), world.texts()), (Status::Cancelled, vec!["A.".into()]));
    });
}

#[test]
fn streamed_text_is_stored_four_times_a_second_however_often_other_replies_are() {
    runtime().block_on(async {
        let world = World::new("telegram", &format!("{FINAL} rateLimit: 'off'"));
        world.sim.set_pace(false);
        let stored = |what: &str| world.disk.query(&format!("SELECT {what} FROM events WHERE text GLOB 'x*'")).unwrap();
        let life = async |tutur| {
            let stream = open_at(&tutur, "stream", Target::new("telegram", "5")).await;
            for pushed in 1..=200 {
                stream.push("x").unwrap();
                hand_over(world.open(&tutur, &format!("r{pushed}")).await, "Hello.").await;
                wait(10).await;
                assert!(pushed - stored("coalesce(sum(length(text)), 0)") <= 25, "after {pushed}");
            }
            assert!(stored("count(*)") <= 9, "{} rows", stored("count(*)"));
        };
        world.live(life).await;
    });
}

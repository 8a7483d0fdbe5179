//! The outbox on a disk that is full or damaged, and how much it writes.

use crate::restart::{World, open_at, outcome};
use crate::rig::*;
use futures_util::FutureExt;
use std::time::Duration;
use tutur::channels::CallKind::Send;
use tutur::channels::simulator::Fault;
use tutur::{Event, Media, Reply, Status, Target, Tutur};

async fn open(tutur: &Tutur, id: &str) -> Reply {
    open_at(tutur, id, Target::new("telegram", "1")).await
}

pub(crate) fn refuse_all_writes(world: &World, refuse: bool) {
    // The pragma has no result, which is an error to `query`.
    let _ = world.disk.query(&format!("PRAGMA query_only = {refuse}"));
    assert_eq!(world.disk.query("PRAGMA query_only").unwrap(), i64::from(refuse));
}

#[test]
fn a_final_receipt_is_given_only_once_it_is_stored() {
    for (cancels, status) in [(false, Status::Delivered), (true, Status::Cancelled)] {
        runtime().block_on(async {
            let world = World::new("telegram", FINAL);
            world.sim.fail_next(&[Send], Fault::Slow(Duration::from_secs(2)));
            let life = async |tutur: Tutur| {
                let reply = open(&tutur, "r").await;
                reply.push("Once.").unwrap();
                let ticket = reply.hand_over().await.unwrap();
                wait(1000).await;
                refuse_all_writes(&world, true);
                if cancels {
                    ticket.cancel();
                }
                wait(30_000).await;
                assert_eq!(ticket.receipt().now_or_never(), None);
                refuse_all_writes(&world, false);
                ticket.receipt().await
            };
            let given = world.live(life).await;
            assert_eq!(given.status(), status);
            assert_eq!(world.live(async |tutur| outcome(&tutur, "r").await).await, Some(given));
            assert_eq!(world.sim.texts("1"), ["Once."]);
        });
    }
}

#[test]
fn a_reply_that_has_failed_for_want_of_disk_is_not_said_to_be_stored() {
    runtime().block_on(async {
        let world = World::new("telegram", BLOCKS);
        let life = async |tutur: Tutur| {
            let reply = open(&tutur, "r").await;
            refuse_all_writes(&world, true);
            type_slowly(&reply, ["One.\n\nTwo"], 1000).await;
            reply.hand_over().await.unwrap_err().kind()
        };
        assert_eq!(world.live(life).await, tutur::ErrorKind::Storage);
    });
}

#[test]
fn text_whose_sends_were_never_answered_is_kept_for_a_retry() {
    for (text, reason) in [("A.", "uncertain"), ("A.\n\nB.\n\nC.", "unreachable")] {
        runtime().block_on(async {
            let world = World::new("telegram", BLOCKS);
            world.sim.fail_with(|call| (call.kind == Send).then_some(Fault::Dropped));
            let life = async |tutur: Tutur| open(&tutur, "r").await.deliver(futures_util::stream::iter([text])).await;
            assert_eq!(world.live(life).await.reason(), Some(reason));
            world.sim.fail_with(|_| None);
            // As `tutur outbox retry` does.
            let retry = "UPDATE replies SET state = 'pending', receipt = NULL WHERE state = 'failed' RETURNING 1";
            world.disk.query(retry).unwrap();
            let receipt = world.live(async |tutur| outcome(&tutur, "r").await.unwrap()).await;
            assert_eq!((receipt.status(), &*world.sim.texts("1").join("\n\n")), (Status::Delivered, text));
        });
    }
}

#[test]
fn cancelling_the_reply_that_filled_the_disk_makes_room() {
    runtime().block_on(async {
        let world = World::new("telegram", FINAL);
        world.disk.query("PRAGMA max_page_count = 60").unwrap();
        let life = async |tutur: Tutur| {
            let big = open(&tutur, "big").await;
            type_slowly(&big, vec!["word ".repeat(2000); 40], 300).await;
            assert!(tutur.open(Target::new("telegram", "2")).await.is_err());
            big.ticket().cancel();
            assert_eq!(big.finish().await.status(), Status::Cancelled);
            wait(3000).await;
            open(&tutur, "small").await.deliver(futures_util::stream::iter(["Small"])).await
        };
        assert_eq!(world.live(life).await.status(), Status::Delivered);
    });
}

#[test]
fn a_chat_goes_on_while_an_attachment_waits_for_the_disk() {
    runtime().block_on(async {
        let world = World::new("telegram", FINAL);
        world.disk.query("PRAGMA max_page_count = 60").unwrap();
        let life = async |tutur: Tutur| {
            let waiting = open(&tutur, "file").await;
            wait(1000).await;
            waiting.push(Event::Media(Media::file("a.bin", vec![7; 1 << 20]).with_caption("File"))).unwrap();
            let waiting = waiting.finish();
            wait(1000).await;
            drop(open(&tutur, "text").await.deliver(futures_util::stream::iter(["Text"])).now_or_never());
            wait(5000).await;
            assert_eq!(world.sim.texts("1"), ["Text"]);
            world.disk.query("PRAGMA max_page_count = 100000").unwrap();
            assert_eq!(waiting.await.to_string(), "delivered");
        };
        world.live(life).await;
        assert_eq!(world.sim.texts("1"), ["Text", "File"]);
    });
}

/// Leaves replies with these ids in the outbox, unsent. They begin in this order, and end in the opposite one.
async fn leave_unsent(world: &World, ids: &[&str], event: impl Fn(&str) -> Event) {
    world.sim.down_for(Duration::from_secs(20));
    let life = async |tutur: Tutur| {
        let replies = futures_util::future::join_all(ids.iter().map(|id| open(&tutur, id))).await;
        for reply in replies.into_iter().rev() {
            wait(1000).await;
            reply.push(event(reply.id())).unwrap();
            reply.hand_over().await.unwrap();
        }
        wait(100).await;
    };
    world.live(life).await;
}

#[test]
fn a_damaged_reply_fails_and_leaves_the_others_alone() {
    let damages = ["replies SET checkpoint = '{oops'", "replies SET settings = '[]'", "replies SET target = '7'"];
    let damages = damages.map(|damage| format!("UPDATE {damage} WHERE id = 'bad' RETURNING 1"));
    for damage in
        damages.iter().map(String::as_str).chain(["UPDATE events SET kind = '?' WHERE reply = 'bad' RETURNING 1"])
    {
        runtime().block_on(async {
            let world = World::new("telegram", FINAL);
            leave_unsent(&world, &["good", "bad"], |id| id.into()).await;
            world.disk.query(damage).unwrap();
            let bad = world
                .live(async |tutur| outcome(&tutur, "good").await.and(outcome(&tutur, "bad").await))
                .await
                .unwrap();
            assert_eq!((bad.status(), bad.reason()), (Status::Failed, Some("storage")), "{damage}");
            assert_eq!(world.sim.texts("1"), ["good"]);
        });
    }
}

#[test]
fn replies_keep_the_order_of_their_ends_across_a_restart() {
    runtime().block_on(async {
        let world = World::new("telegram", FINAL);
        leave_unsent(&world, &["C", "B", "A"], |id| id.into()).await;
        world.live(async |_tutur| wait(60_000).await).await;
        assert_eq!(world.sim.texts("1"), ["A", "B", "C"]);
    });
}

#[test]
fn a_restored_attachment_counts_as_buffered() {
    runtime().block_on(async {
        let world = World::new("telegram", FINAL);
        leave_unsent(&world, &["r"], |_| Event::Media(Media::file("a", vec![7; 50_000]))).await;
        let life = async |tutur: Tutur| {
            let restored = tutur.buffered_bytes();
            outcome(&tutur, "r").await;
            wait(10).await;
            (restored, tutur.buffered_bytes())
        };
        assert_eq!(world.live(life).await, (50_001, 0));
    });
}

#[test]
fn what_is_written_for_a_piece_does_not_grow_with_the_pieces_before_it() {
    runtime().block_on(async {
        let world = World::new("telegram", BLOCKS);
        let life = async |tutur: Tutur| {
            let reply = open(&tutur, "r").await;
            reply.push("Word.\n\n".repeat(400)).unwrap();
            drop(reply.finish());
            let mut sizes = Vec::new();
            for sent in [1, 300] {
                world.sim.until(|sim| sim.texts("1").len() == sent).await;
                wait(500).await;
                sizes.push(world.disk.query("SELECT length(checkpoint) FROM replies").unwrap());
            }
            assert!(sizes[1] < sizes[0] + 20, "{sizes:?}");
        };
        world.live(life).await;
    });
}

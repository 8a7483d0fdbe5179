//! Feishu's streaming cards, and their fallbacks.

use crate::restart::{World, open_at, outcome};
use crate::rig::*;
use tutur::channels::CallKind::{Edit, Send, StreamAppend, StreamStart, StreamStop};
use tutur::channels::simulator::{Condition, Fault};
use tutur::{Receipt, Status, Target};

const NATIVE: &str = "streamMode: 'partial', nativeStreaming: true,";
const DELTAS: [&str; 4] = ["I saw one", " **and", " two** and", " three."];

#[track_caller]
fn assert_whole(rig: &Rig, receipt: &Receipt) {
    assert_eq!((receipt.status(), receipt.uncertain()), (Status::Delivered, 0));
    assert_eq!(rig.texts(), ["I saw one and two and three."]);
    rig.assert_lists_the_chat(receipt);
}

async fn deliver(rig: &Rig, gap: u64) {
    let reply = rig.open().await;
    type_slowly(&reply, DELTAS, gap).await;
    assert_whole(rig, &reply.finish().await);
}

#[test]
fn a_card_quotes_grows_and_ends_without_an_edit() {
    paused(async {
        let rig = Rig::new("feishu", &format!("{NATIVE} replyToMode: 'first'"));
        let reply = rig.tutur.open(rig.target().with_reply_to(rig.sim.quotable())).await.unwrap();
        type_slowly(&reply, DELTAS, 2000).await;
        assert_whole(&rig, &reply.finish().await);
        let calls = rig.sim.calls();
        assert!(calls.len() > 3 && calls.windows(2).all(|pair| pair[1].source.starts_with(&pair[0].source)));
        assert_eq!([StreamStart, StreamStop, Send, Edit].map(|kind| rig.calls(kind).len()), [1, 1, 0, 0]);
        assert_eq!(calls[0].quote, Some(rig.sim.quotable()));
        rig.assert_nothing_refused();
    });
}

#[test]
fn no_fault_of_any_call_loses_or_repeats_text() {
    let faults = [Fault::StoredThenDropped, Fault::Dropped, Fault::ExpireStreams, Fault::Markup, Fault::Status(500)];
    for (kind, fault) in
        [StreamStart, StreamAppend, StreamStop].into_iter().flat_map(|it| faults.map(|fault| (it, fault)))
    {
        paused(async {
            let rig = Rig::new("feishu", NATIVE);
            rig.sim.fail_next(&[kind], fault);
            deliver(&rig, 2000).await;
        });
    }
}

#[test]
fn a_reply_that_outlasts_its_stream_goes_on_by_edits_of_the_same_card() {
    paused(async {
        let rig = Rig::new("feishu", NATIVE);
        deliver(&rig, 240_000).await;
        assert_eq!(rig.calls(Edit).last().unwrap().message, rig.calls(StreamStart)[0].message);
        rig.assert_nothing_refused();
    });
}

#[test]
fn an_app_that_may_not_stream_previews_by_edits() {
    paused(async {
        let rig = Rig::new("feishu", NATIVE);
        rig.sim.turn_on(Condition::MayNotStream);
        deliver(&rig, 2000).await;
        assert!(rig.calls(StreamStart).is_empty() && rig.calls(Edit).len() > 1);
    });
}

#[test]
fn a_reply_that_a_crash_breaks_off_ends_in_its_own_card() {
    runtime().block_on(async {
        let world = World::new("feishu", NATIVE);
        let chat = world.sim.private_chat();
        let first_life = async |tutur| {
            let reply = open_at(&tutur, "r", Target::new("feishu", chat)).await;
            type_slowly(&reply, DELTAS.into_iter().take(3), 2000).await;
            world.sim.fail_next(&[], Fault::Hang);
            reply.push(DELTAS[3]).unwrap();
            reply.hand_over().await.unwrap();
        };
        world.live(first_life).await;
        let receipt = world.live(async |tutur| outcome(&tutur, "r").await.unwrap()).await;
        assert_eq!((receipt.status(), receipt.uncertain()), (Status::Delivered, 0));
        assert_eq!(world.sim.texts(chat), ["I saw one and two and three."]);
        assert!(world.sim.calls().iter().all(|call| call.kind != Send));
    });
}

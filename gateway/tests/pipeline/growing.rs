//! Native streams that may only grow, as Teams has them.

use crate::restart::{World, open_at, outcome};
use crate::rig::*;
use tutur::channels::CallKind::{Edit, Send, StreamAppend, StreamStart, StreamStop};
use tutur::channels::simulator::{Condition, Fault};
use tutur::{Event, Status, Target};

const NATIVE: &str = "streamMode: 'partial', nativeStreaming: true,";

#[test]
fn each_call_has_all_the_text_and_closes_no_markup() {
    paused(async {
        let rig = Rig::new("msteams", NATIVE);
        let reply = rig.open().await;
        type_slowly(&reply, ["I saw one", " **two", " three**.\n\n```\nls", " -l\n"], 3000).await;
        reply.push("```").unwrap();
        rig.assert_lists_the_chat(&reply.finish().await);
        let calls: Vec<_> = rig.sim.calls().into_iter().filter(|call| !call.source.is_empty()).collect();
        let text = "I saw one **two three**.\n\n```\nls -l\n```";
        let parts: Vec<_> = calls.iter().map(|call| (call.kind, &*call.source)).collect();
        assert_eq!(
            parts,
            [(StreamStart, &text[..9]), (StreamAppend, &text[..32]), (StreamAppend, &text[..35]), (StreamStop, text)]
        );
        rig.assert_nothing_refused();
    });
}

#[test]
fn a_heading_shows_only_once_its_marks_are_closed() {
    paused(async {
        let rig = Rig::new("msteams", NATIVE);
        let reply = rig.open().await;
        let deltas = ["# A title of many words", " indeed\n\nSome text", "\n\n## The next", " one\n", "More text"];
        type_slowly(&reply, deltas, 3000).await;
        reply.finish().await;
        let story = rig.story();
        assert!(story.len() > 2 && story.iter().all(|(kind, text)| *kind != Edit && !text.contains('*')), "{story:?}");
    });
}

#[test]
fn a_stream_is_ended_before_it_expires_and_edits_go_on() {
    for gap in [3000, 200_000] {
        paused(async {
            let rig = Rig::new("msteams", NATIVE);
            let reply = rig.open().await;
            type_slowly(&reply, ["Word "; 60], gap).await;
            assert_eq!(reply.finish().await.status(), Status::Delivered);
            let life = rig.times(StreamStop)[0] - rig.times(StreamStart)[0];
            assert!((108_000..115_000).contains(&life) && rig.calls(Edit).len() > 10, "{life}");
            assert_eq!(rig.texts(), [["Word"; 60].join(" ")]);
            rig.assert_nothing_refused();
        });
    }
}

#[test]
fn nothing_is_lost_or_repeated_whichever_call_fails() {
    let faults =
        [Fault::StoredThenDropped, Fault::Dropped, Fault::ExpireStreams, Fault::Status(400), Fault::Status(503)];
    for (kind, fault) in [StreamAppend, StreamStop].into_iter().flat_map(|kind| faults.map(|fault| (kind, fault))) {
        paused(async {
            let rig = Rig::new("msteams", NATIVE);
            rig.sim.fail_next(&[kind], fault);
            let reply = rig.open().await;
            type_slowly(&reply, ["I saw one", " two"], 9000).await;
            assert_eq!(rig.texts(), ["I saw one two"], "{kind:?} {fault:?}");
            reply.push(" three").unwrap();
            assert_eq!(reply.finish().await.to_string(), "delivered");
            assert_eq!(
                (rig.texts(), rig.calls(Send).len()),
                (vec!["I saw one two three".to_owned()], 0),
                "{kind:?} {fault:?}"
            );
        });
    }
}

#[test]
fn edits_take_over_in_a_group_and_where_streams_are_refused() {
    for in_group in [true, false] {
        paused(async {
            let mut rig = Rig::new("msteams", NATIVE);
            if in_group {
                rig.chat = rig.sim.group()
            } else {
                rig.sim.turn_on(Condition::MayNotStream)
            }
            let reply = rig.open().await;
            type_slowly(&reply, ["I saw one", " two"], 8000).await;
            assert_eq!(reply.finish().await.status(), Status::Delivered);
            assert_eq!((rig.texts(), rig.calls(Edit).len()), (vec!["I saw one two".to_owned()], 1));
        });
    }
}

#[test]
fn the_stop_button_cancels_the_reply_and_keeps_what_it_showed() {
    for wait_before_the_end in [0, 5000] {
        paused(async {
            let rig = Rig::new("msteams", NATIVE);
            let reply = rig.open().await;
            type_slowly(&reply, ["I saw one"], 3000).await;
            rig.sim.press_stop(rig.chat, None);
            type_slowly(&reply, [" two"], wait_before_the_end).await;
            let receipt = reply.finish().await;
            assert_eq!((receipt.status(), rig.texts()), (Status::Cancelled, vec!["I saw one".to_owned()]));
            rig.assert_lists_the_chat(&receipt);
        });
    }
}

#[test]
fn text_that_is_taken_back_ends_the_stream_first() {
    for (after, left) in [("Done.", &["Done."][..]), ("", &[])] {
        paused(async {
            let rig = Rig::new("msteams", &format!("{NATIVE} interimText: 'drop'"));
            let reply = rig.open().await;
            type_slowly(&reply, ["Let me look it up".into(), Event::ToolStart("search".into()), after.into()], 3000)
                .await;
            reply.finish().await;
            assert_eq!((rig.texts(), rig.calls(StreamStop).len()), (left.iter().map(ToString::to_string).collect(), 1));
            rig.assert_nothing_refused();
        });
    }
}

#[test]
fn a_later_process_ends_the_stream_whether_or_not_the_last_call_arrived() {
    for (fault, downtime) in [(Fault::Hang, 1000), (Fault::StoredThenDropped, 1000), (Fault::Hang, 200_000)] {
        runtime().block_on(async {
            let world = World::new("msteams", NATIVE);
            let chat = world.sim.private_chat();
            world.sim.fail_next(&[StreamAppend], fault);
            let first_life = async |tutur| {
                let reply = open_at(&tutur, "r", Target::new("msteams", chat)).await;
                type_slowly(&reply, ["I saw one"], 4000).await;
                type_slowly(&reply, [" two"], 500).await;
                assert_eq!(world.sim.calls().last().unwrap().kind, StreamAppend);
                reply
            };
            let _unfinished = world.live(first_life).await;
            wait(downtime).await;
            let receipt = world.live(async |tutur| outcome(&tutur, "r").await.unwrap()).await;
            assert_eq!((receipt.status(), receipt.uncertain()), (Status::Interrupted, 0));
            let texts = world.sim.texts(chat);
            assert!(texts[0] == "I saw one two" && !texts[1..].concat().contains("saw"), "{fault:?}: {texts:?}");
            let has_ended = |call: &tutur::channels::simulator::Call| {
                call.kind == StreamStop && call.outcome == tutur::channels::simulator::CallOutcome::Ok
            };
            assert_eq!(world.sim.calls().iter().any(has_ended), downtime < 120_000);
        });
    }
}

//! What each event and the filter do to the chat, on every path.

use crate::rig::*;
use tutur::channels::CallKind::Typing;
use tutur::channels::simulator::Style;
use tutur::{Event, Media, Status};

fn on_each_path(settings: &str, test: impl AsyncFn(Rig)) {
    for path in paths("telegram") {
        println!("{path}");
        paused(async { test(Rig::new("telegram", &format!("{path} {settings}"))).await });
    }
}

fn tool(name: &str) -> Event {
    Event::ToolStart(name.into())
}

#[test]
fn text_is_out_before_a_tool_runs_and_typing_has_no_gap() {
    on_each_path("", async |rig| {
        let reply = rig.open().await;
        type_slowly(&reply, ["Checking stock.".into(), tool("stock")], 800).await;
        assert_eq!(rig.texts(), ["Checking stock."]);
        for _ in 0..600 {
            assert!(rig.sim.is_typing(rig.chat));
            wait(100).await;
        }
        reply.push("Four left.").unwrap();
        reply.finish().await;
        assert_eq!(rig.texts(), ["Checking stock.", "Four left."]);
        wait(1000).await;
        assert!(!rig.sim.is_typing(rig.chat));
    });
}

#[test]
fn interim_text_can_be_dropped() {
    on_each_path("interimText: 'drop'", async |rig| {
        let reply = rig.open().await;
        let events = ["Kept.".into(), Event::MessageEnd, "Let me look.".into(), tool("stock"), "Four left.".into()];
        type_slowly(&reply, events, 3000).await;
        let receipt = reply.finish().await;
        assert_eq!(rig.texts(), ["Kept.", "Four left."]);
        assert_eq!(rig.calls(tutur::channels::CallKind::Send).len(), 2, "a preview's page is reused");
        assert_eq!(receipt.status(), Status::Delivered);
    });
}

#[test]
fn parts_follow_a_blank_line_and_messages_stay_apart() {
    for path in [FINAL, PREVIEW, "blockStreaming: true, blockStreamingBreak: 'message_end'"] {
        paused(async {
            let rig = Rig::new("telegram", path);
            let end = || Event::TextEnd;
            rig.send(["A".into(), end(), "B\n".into(), end(), end(), "C".into(), Event::MessageEnd, "D".into()]).await;
            assert_eq!(rig.texts(), ["A\n\nB\n\nC", "D"]);
        });
    }
}

#[test]
fn text_that_really_repeats_appears_twice() {
    on_each_path("", async |rig| {
        rig.send(["Again.", "\n\n", "Again."]).await;
        assert_eq!(rig.texts().join("\n\n"), "Again.\n\nAgain.");
    });
}

#[test]
fn reasoning_is_never_shown_when_off() {
    on_each_path("", async |rig| {
        let reply = rig.open().await;
        type_slowly(&reply, ["<th", "ink>count the goats</thi", "nk>Seven."], 2000).await;
        reply.finish().await;
        assert!(rig.story().iter().all(|(_, text)| text == "Seven."), "{:?}", rig.story());
        assert_eq!(rig.texts(), ["Seven."]);
    });
}

#[test]
fn reasoning_on_is_its_own_message_before_the_answer() {
    on_each_path("reasoning: 'on'", async |rig| {
        rig.send([Event::ReasoningDelta("Count".into()), "<think> the goats.</think>Seven.".into()]).await;
        let messages = rig.sim.messages(rig.chat);
        assert!(messages[0].text.ends_with("Count the goats."), "{messages:?}");
        assert!(messages[0].spans.iter().any(|span| span.style == Style::Quote));
        assert_eq!(rig.texts()[1..], ["Seven."]);
    });
}

#[test]
fn a_reply_with_nothing_to_show_is_silent_and_says_why() {
    let cases: [(&[&str], _); 4] = [
        (&["<think>Good morning"], "only_reasoning"),
        (&["NO", "_RE", "PLY"], "silent_token"),
        (&[" \n"], "empty"),
        (&[], "empty"),
    ];
    for (deltas, reason) in cases {
        on_each_path("reasoning: 'on'", async |rig| {
            let reply = rig.open().await;
            type_slowly(&reply, deltas.iter().copied(), 2000).await;
            let receipt = reply.finish().await;
            assert_eq!((receipt.status(), receipt.reason()), (Status::Silent, Some(reason)));
            assert_eq!(rig.story(), []);
        });
    }
}

#[test]
fn text_that_only_starts_like_the_silent_token_is_shown() {
    on_each_path("", async |rig| {
        rig.send(["NO", "TE: shut"]).await;
        rig.send(["NO"]).await;
        rig.send(["Write `<think>` first."]).await;
        assert_eq!(rig.texts(), ["NOTE: shut", "NO", "Write <think> first."]);
    });
}

#[test]
fn a_stream_that_dies_keeps_its_text_and_is_marked() {
    for (channel, path) in CHANNELS.iter().flat_map(|channel| paths(channel).iter().map(move |path| (channel, path))) {
        paused(async {
            let rig = Rig::new(channel, path);
            let reply = rig.open().await;
            type_slowly(&reply, ["Step one is"], 3000).await;
            let ticket = reply.ticket();
            drop(reply);
            let receipt = ticket.receipt().await;
            assert_eq!((receipt.status(), receipt.reason()), (Status::Interrupted, Some("dropped")));
            assert_eq!(rig.texts(), ["Step one is", "(cut short)"], "{channel} {path}");
            assert!(!rig.sim.is_typing(rig.chat), "{channel} {path}");
            let typed = rig.calls(Typing).len();
            wait(60_000).await;
            assert_eq!(rig.calls(Typing).len(), typed);
        });
    }
}

#[test]
fn an_error_event_ends_the_reply_with_its_message() {
    on_each_path("interruptedNotice: ''", async |rig| {
        let receipt = rig.send(["Half".into(), Event::Error("out of tokens".into()), " more".into()]).await;
        assert_eq!(receipt.to_string(), "interrupted (agent_error): out of tokens");
        assert_eq!(rig.texts(), ["Half"]);
    });
}

#[test]
fn cancelling_keeps_what_was_shown_and_sends_no_more() {
    for (path, shown) in [(FINAL, &[][..]), (BLOCKS, &["One."]), (PREVIEW, &["One.\n\nTwo and then"])] {
        paused(async {
            let rig = Rig::new("matrix", path);
            let reply = rig.open().await;
            type_slowly(&reply, ["One.\n\nTwo and then"], 3000).await;
            reply.ticket().cancel();
            assert!(reply.push("Three.").is_err());
            let receipt = reply.finish().await;
            assert_eq!(receipt.status(), Status::Cancelled);
            assert_eq!(rig.texts(), shown);
            assert!(!rig.sim.is_typing(rig.chat));
            rig.assert_lists_the_chat(&receipt);
        });
    }
}

#[test]
fn a_media_url_reaches_every_channel_as_an_attachment_or_a_link() {
    let url = "https://example.org/a_b_/map.png";
    for channel in CHANNELS {
        paused(async {
            let rig = Rig::new(channel, "");
            let receipt = rig.send([Event::Media(Media::url(url).with_caption("The *map*"))]).await;
            assert_eq!(receipt.status(), Status::Delivered, "{channel}: {receipt}");
            let message = &rig.sim.messages(rig.chat)[0];
            assert!(message.attachment.as_ref().is_some_and(|it| it.name == url) || message.text.contains(url));
            assert!(rig.texts().concat().contains("The map"), "{channel}: {message:?}");
        });
    }
}

#[test]
fn a_caption_too_long_for_its_attachment_follows_it() {
    paused(async {
        let (rig, caption) = (Rig::new("telegram", ""), "word ".repeat(300));
        rig.send([Event::Media(Media::file("a.pdf", vec![0; 9]).with_caption(&caption))]).await;
        assert_eq!(rig.texts(), ["", caption.trim()]);
        rig.assert_nothing_refused();
    });
}

#[test]
fn a_refused_attachment_costs_no_text_and_is_in_the_receipt() {
    paused(async {
        let rig = Rig::new("discord", "");
        let big = Event::Media(Media::file("big.bin", vec![0; 30 << 20]).with_caption("Caption"));
        let receipt = rig.send(["Before".into(), big, "After".into()]).await;
        assert_eq!(rig.texts(), ["Before", "Caption", "After"]);
        assert_eq!((receipt.status(), receipt.reason()), (Status::Partial, Some("media_refused")));
    });
}

#[test]
fn nobody_is_pinged_by_sends_edits_or_streams() {
    let cases = [
        ("discord", PREVIEW, ["Hi @every", "one"]),
        ("slack", PREVIEW, ["Hi <!chan", "nel>"]),
        ("slack", "streamMode: 'partial', nativeStreaming: true", ["Hi <!chan", "nel>"]),
        ("matrix", PREVIEW, ["Hi @ro", "om"]),
        ("telegram", PREVIEW, ["Hi @some", "body"]),
    ];
    for (channel, settings, deltas) in cases {
        paused(async {
            let rig = Rig::new(channel, settings);
            let target = rig.sim.thread().into_iter().fold(rig.target(), tutur::Target::with_thread);
            let reply = rig.tutur.open(if channel == "slack" { target } else { rig.target() }).await.unwrap();
            type_slowly(&reply, deltas, 6000).await;
            reply.finish().await;
            assert!(rig.story().len() >= 2);
            assert!(rig.sim.calls().iter().all(|call| !call.pings), "{channel}");
            assert!(!rig.sim.messages(rig.chat)[0].pings, "{channel}");
        });
    }
}

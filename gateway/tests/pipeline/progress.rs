//! `toolProgress`: one quiet message for tools and the plan.

use crate::rig::*;
use ToolStatus::{Done, Failed, Running};
use std::time::Duration;
use tokio::time::Instant;
use tutur::channels::CallKind::{Delete, Edit, Send, StreamAppend, StreamStart, StreamStop};
use tutur::channels::simulator::{Fault, Message, Style};
use tutur::{Event, PlanStatus, PlanStep, Reply, Status, Target, Tool, ToolStatus};

pub(crate) const ON: &str = "toolProgress: true,";
pub(crate) const NATIVE: &str = "streamMode: 'partial', nativeStreaming: true,";
pub(crate) const ANSWER: &str = "The ferry leaves the north pier at nine.";
/// Longer than any platform's pace.
pub(crate) const PAUSE: u64 = 12_000;

pub(crate) fn tool(id: &str, name: &str, status: ToolStatus) -> Event {
    Event::Tool(Tool::new(id, name, status))
}

fn plan(steps: &[(&str, PlanStatus)]) -> Event {
    Event::Plan(steps.iter().map(|(text, status)| PlanStep::new(*text, *status)).collect())
}

/// Every platform that can edit, with each of its paths.
pub(crate) fn setups() -> impl Iterator<Item = (&'static str, &'static str)> {
    let paths =
        EDITING.into_iter().flat_map(|it| [FINAL, BLOCKS, PREVIEW, "streamMode: 'progress',"].map(|path| (it, path)));
    paths.chain([("telegram", NATIVE), ("slack", NATIVE)])
}

/// On Slack a thread, which streams need.
pub(crate) fn target(sim: &tutur::channels::simulator::Simulator) -> Target {
    let target = Target::new(sim.platform().id(), sim.private_chat()).with_reply_to(sim.quotable());
    sim.thread().filter(|_| sim.platform().id() == "slack").into_iter().fold(target, Target::with_thread)
}

async fn open(channel: &str, settings: &str) -> (Rig, Reply) {
    let rig = Rig::new(channel, &format!("{ON} {settings}"));
    let reply = rig.tutur.open(target(&rig.sim)).await.unwrap();
    (rig, reply)
}

fn statuses(rig: &Rig) -> Vec<Message> {
    rig.sim.messages(rig.chat).into_iter().filter(|message| message.text.starts_with("Working…")).collect()
}

/// The lines of the one status, after its heading.
#[track_caller]
fn lines(rig: &Rig) -> Vec<String> {
    let [status] = &statuses(rig)[..] else { panic!("{}: {:?}", rig.sim.platform().id(), rig.texts()) };
    status.text.lines().skip(1).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

#[test]
fn it_follows_tools_and_the_plan_and_leaves_only_the_answer() {
    for (channel, path) in setups() {
        paused(async {
            let (rig, reply) = open(channel, path).await;
            let steps = |first, second| plan(&[("Find the times", first), ("Answer", second)]);
            let titled = Event::Tool(Tool::new("b", "fetch", Running).with_title("Reading the page"));
            let events = ["Let me look at the timetable for you.".into(), tool("a", "web_search", Running)];
            type_slowly(&reply, events, PAUSE).await;
            assert_eq!(lines(&rig), ["▸ web_search"], "{channel} {path}");
            assert!(rig.texts()[rig.texts().len() - 1].starts_with("Working…") || path.contains("progress"));
            let id = statuses(&rig)[0].id.clone();
            let events = [steps(PlanStatus::Running, PlanStatus::Pending), titled, tool("a", "web_search", Done)];
            type_slowly(&reply, events, PAUSE).await;
            assert_eq!(lines(&rig), ["▸ Find the times", "○ Answer", "✓ web_search", "▸ Reading the page"]);
            // News in the middle of a sentence does not cut it.
            let (start, end) = ANSWER.split_at(32);
            let events =
                [start.into(), tool("b", "fetch", Failed), steps(PlanStatus::Done, PlanStatus::Running), end.into()];
            type_slowly(&reply, events, PAUSE).await;
            assert_eq!(lines(&rig), ["✓ Find the times", "▸ Answer", "✓ web_search", "✗ Reading the page"]);
            assert_eq!(statuses(&rig)[0].id, id);
            let receipt = reply.finish().await;
            assert_eq!(rig.texts(), ["Let me look at the timetable for you.", ANSWER], "{channel} {path}");
            assert_eq!((receipt.status(), receipt.uncertain()), (Status::Delivered, 0));
            rig.assert_lists_the_chat(&receipt);
            rig.assert_nothing_refused();
        });
    }
}

#[test]
fn it_takes_neither_the_sound_nor_the_quote() {
    for (channel, path) in setups().filter(|(channel, _)| *channel != "slack") {
        for settings in ["notify: 'first'", "replyToMode: 'all'"] {
            paused(async {
                let (rig, reply) = open(channel, &format!("{path} {settings}")).await;
                type_slowly(&reply, [tool("a", "search", Running), tool("a", "search", Done)], PAUSE).await;
                let status = statuses(&rig).remove(0);
                assert_eq!(
                    (status.silent, status.quote),
                    (!matches!(channel, "matrix" | "msteams" | "feishu"), None),
                    "{channel} {path}"
                );
                assert!(channel == "matrix" || !status.link_preview);
                reply.push(ANSWER).unwrap();
                reply.finish().await;
                let answer = rig.sim.messages(rig.chat).remove(0);
                assert_eq!((answer.silent, answer.quote), (false, Some(rig.sim.quotable())), "{channel} {path}");
            });
        }
    }
}

#[test]
fn forty_tools_in_four_seconds_cost_a_handful_of_calls_and_a_short_message() {
    for (channel, path) in setups() {
        paused(async {
            let (rig, reply) = open(channel, path).await;
            let long = "word ".repeat(500);
            reply.push(plan(&[(&*long, PlanStatus::Pending); 40])).unwrap();
            for id in (0..40).map(|number| number.to_string()) {
                type_slowly(&reply, [tool(&id, &long, Running), tool(&id, &long, Done)], 50).await;
            }
            wait(PAUSE).await;
            let status = statuses(&rig).remove(0).text;
            assert!(status.contains("0 of 40 steps done · 40 tools"), "{status}");
            assert!(status.lines().count() <= 15 && status.chars().count() < 750, "{status}");
            assert!(rig.story().len() <= 5, "{channel} {path}: {:?}", rig.story().len());
            rig.assert_nothing_refused();
        });
    }
}

#[test]
fn a_small_limit_leaves_the_running_tool() {
    paused(async {
        let (rig, reply) = open("telegram", "textChunkLimit: 45").await;
        reply.push(tool("slow", "build", Running)).unwrap();
        type_slowly(&reply, ["a", "b", "c"].map(|id| tool(id, "read_the_long_file", Done)), PAUSE).await;
        assert_eq!(lines(&rig), ["▸ build", "4 tools"]);
    });
}

#[test]
fn names_titles_and_steps_stay_text() {
    let texts = [
        "**bold** _it_ ~~no~~ ||x|| $a^2$",
        "[here](https://example.org) www.example.org",
        "@everyone @sari <@U0123> <!channel> <@123> @room",
        "<b>x</b> &amp; ![a](https://example.org/a.png)",
        "# /start example.org",
        r"C:\temp\",
    ];
    for (channel, path) in setups().filter(|(_, path)| [FINAL, NATIVE].contains(path)) {
        for text in texts {
            paused(async {
                let rich = if matches!(channel, "telegram" | "slack") { "richMessages: true" } else { "" };
                let (rig, reply) = open(channel, &format!("{path} mentions: 'users', {rich}")).await;
                let titled = Event::Tool(Tool::new("b", "fetch", Running).with_title(format!("`{text}\n\n{text}")));
                type_slowly(&reply, [plan(&[(text, PlanStatus::Done)]), tool("a", text, Running), titled], PAUSE).await;
                let shown: Vec<_> = lines(&rig).iter().map(|it| it.replace(['\u{200B}', '\u{2060}'], "")).collect();
                assert_eq!(shown[..2], [format!("✓ {text}"), format!("▸ {text}")], "{channel} {path}");
                assert!(shown.len() == 3 && shown[2].starts_with(&format!("▸ '{text} ")), "{shown:?}");
                let status = statuses(&rig).remove(0);
                let is_cards = !rig.calls(StreamStart).is_empty();
                assert!(
                    !status.pings && (is_cards || status.spans.iter().all(|span| span.style == Style::Code)),
                    "{status:?}"
                );
            });
        }
    }
}

#[test]
fn however_the_reply_ends_nothing_of_it_is_left() {
    for (channel, path) in setups() {
        for status in [Status::Silent, Status::Cancelled, Status::Interrupted] {
            paused(async {
                let (rig, reply) = open(channel, path).await;
                type_slowly(&reply, [Event::ToolStart("search".into())], PAUSE).await;
                assert_eq!(lines(&rig), ["▸ search"]);
                let ticket = reply.ticket();
                match status {
                    Status::Silent => reply.push("NO_REPLY").unwrap(),
                    Status::Cancelled => ticket.cancel(),
                    _ => reply.push(Event::Error("The model is down".into())).unwrap(),
                }
                let receipt = reply.finish().await;
                assert_eq!(
                    (receipt.status(), receipt.messages().len(), rig.texts().len()),
                    (status, 0, 0),
                    "{channel} {path}"
                );
            });
        }
    }
}

#[test]
fn a_cancel_waits_out_a_rate_limit_to_remove_it() {
    for channel in EDITING {
        paused(async {
            let (rig, reply) = open(channel, FINAL).await;
            type_slowly(&reply, [tool("a", "search", Running)], PAUSE).await;
            rig.sim.fail_next(&[Delete], Fault::RateLimited(Duration::from_secs(20)));
            reply.ticket().cancel();
            let receipt = reply.finish().await;
            assert_eq!((receipt.status(), receipt.messages().len(), rig.texts().len()), (Status::Cancelled, 0, 0));
        });
    }
}

#[test]
fn a_reply_that_fails_removes_it_too() {
    paused(async {
        let (rig, reply) = open("telegram", FINAL).await;
        type_slowly(&reply, [tool("a", "search", Running), ANSWER.into()], PAUSE).await;
        rig.sim.fail_with(|call| (call.kind == Send).then_some(Fault::Status(500)));
        let receipt = reply.finish().await;
        assert_eq!((receipt.status(), receipt.messages().len(), rig.texts().len()), (Status::Failed, 0, 0));
    });
}

#[test]
fn one_that_cannot_be_deleted_is_folded_and_listed() {
    for (channel, path) in setups() {
        paused(async {
            let (rig, reply) = open(channel, path).await;
            type_slowly(&reply, [tool("a", "search", Failed), tool("b", "search", Running)], PAUSE).await;
            rig.sim.fail_with(|call| (call.kind == Delete).then_some(Fault::Status(500)));
            let receipt = reply.finish().await;
            assert_eq!((receipt.status(), rig.texts()), (Status::Silent, vec!["Used 2 tools, 1 failed".into()]));
            rig.assert_lists_the_chat(&receipt);
        });
    }
}

#[test]
fn one_that_the_reader_deletes_does_not_come_back() {
    for (channel, path) in setups() {
        paused(async {
            let (rig, reply) = open(channel, path).await;
            type_slowly(&reply, [tool("a", "search", Running)], PAUSE).await;
            rig.sim.delete_message(rig.chat, &statuses(&rig)[0].id);
            type_slowly(&reply, [tool("a", "search", Done), tool("b", "read", Running)], PAUSE).await;
            assert_eq!(rig.texts().len(), 0);
            reply.push(ANSWER).unwrap();
            rig.assert_lists_the_chat(&reply.finish().await);
            assert_eq!(rig.texts(), [ANSWER]);
        });
    }
}

#[test]
fn there_is_none_when_it_is_off_or_nothing_can_be_edited_or_the_tool_is_over_at_once() {
    let quick =
        setups().filter(|(_, path)| !path.contains("progress")).map(|(it, path)| (it, format!("{ON} {path}"), 100));
    let off = EDITING.map(|channel| (channel, String::from(PREVIEW), PAUSE));
    let no_edits = ["whatsapp", "signal"].map(|channel| (channel, String::from(ON), PAUSE));
    for (channel, settings, gap) in quick.chain(off).chain(no_edits) {
        paused(async {
            let rig = Rig::new(channel, &settings);
            let reply = rig.tutur.open(target(&rig.sim)).await.unwrap();
            type_slowly(&reply, [tool("a", "search", Running), tool("a", "search", Done)], gap).await;
            assert!(channel != "signal" || rig.sim.is_typing(rig.chat));
            type_slowly(&reply, [ANSWER.into(), Event::MessageEnd], 50).await;
            wait(PAUSE).await;
            reply.finish().await;
            assert!(rig.story().iter().all(|(_, text)| !text.contains("Working")), "{channel} {settings}");
            assert_eq!(rig.texts(), [ANSWER]);
        });
    }
}

#[test]
fn another_reply_does_not_wait_for_it() {
    paused(async {
        let (rig, reply) = open("discord", FINAL).await;
        let tools = (0..60).map(|number| tool(&number.to_string(), "read", Done));
        let other = async {
            wait(5200).await;
            let began = Instant::now();
            rig.send(["Hello"]).await;
            began.elapsed()
        };
        let ((), took) = tokio::join!(type_slowly(&reply, tools, 1000), other);
        assert!(took <= Duration::from_secs(1) && rig.calls(Edit).len() > 20, "{took:?}");
    });
}

#[test]
fn a_message_that_follows_the_end_of_a_tool_gets_the_budget_first() {
    paused(async {
        let (rig, reply) = open("telegram", FINAL).await;
        type_slowly(&reply, [tool("a", "search", Running)], PAUSE).await;
        type_slowly(&reply, [tool("a", "search", Done), Event::ToolSummary("Found it".into())], 100).await;
        assert_eq!(rig.texts()[1], "Found it");
    });
}

#[test]
fn an_edit_that_hangs_holds_the_answer_for_a_second_at_most() {
    for channel in EDITING {
        paused(async {
            let (rig, reply) = open(channel, FINAL).await;
            rig.sim.fail_next(&[Edit], Fault::Hang);
            type_slowly(&reply, [tool("a", "search", Running)], PAUSE).await;
            type_slowly(&reply, [tool("a", "search", Done), ANSWER.into()], 1000).await;
            let ended = rig.sim.started().elapsed().as_millis();
            reply.finish().await;
            assert_eq!((rig.calls(Edit).len(), rig.texts()), (1, vec![ANSWER.into()]));
            assert!(rig.times(Send)[1] <= ended + 1000, "{channel}");
        });
    }
}

#[test]
fn a_first_send_without_an_answer_is_found_by_its_key_or_counted() {
    for channel in EDITING {
        for pause in [600, PAUSE] {
            paused(async {
                let (rig, reply) = open(channel, FINAL).await;
                rig.sim.fail_next(&[Send], Fault::StoredThenDropped);
                type_slowly(&reply, [tool("a", "search", Running)], pause).await;
                reply.push(ANSWER).unwrap();
                let receipt = reply.finish().await;
                let strays = usize::from(matches!(channel, "telegram" | "slack" | "msteams"));
                assert_eq!((receipt.uncertain() as usize, rig.texts().len()), (strays, strays + 1), "{channel}");
                assert_eq!((receipt.status(), receipt.messages().len()), (Status::Delivered, 1));
            });
        }
    }
}

#[test]
fn reasoning_shares_the_message_in_progress_mode_and_keeps_its_draft_beside_it() {
    let events = || [Event::ReasoningDelta("I should look this up first.".into()), tool("a", "search", Running)];
    paused(async {
        let (rig, reply) = open("telegram", "streamMode: 'progress', reasoning: 'stream'").await;
        type_slowly(&reply, events(), PAUSE).await;
        assert_eq!(
            (lines(&rig), rig.texts().len()),
            (vec!["💭 I should look this up first.".into(), "▸ search".into()], 1)
        );
    });
    paused(async {
        let (rig, reply) = open("telegram", &format!("{NATIVE} reasoning: 'stream'")).await;
        type_slowly(&reply, events(), 3000).await;
        assert_eq!(lines(&rig), ["▸ search"]);
        assert!(rig.sim.draft(rig.chat).unwrap().text.contains("look this up"));
    });
}

#[test]
fn a_slack_stream_has_cards_and_sends_only_those_that_change() {
    paused(async {
        let (rig, reply) = open("slack", NATIVE).await;
        let events =
            [tool("a", "search", Running), tool("b", "read", Running), tool("a", "search", Failed), ANSWER.into()];
        type_slowly(&reply, events, PAUSE).await;
        reply.finish().await;
        let expected = [
            (StreamStart, "Working…\n▸ search"),
            (StreamAppend, "Working…\n▸ read"),
            (StreamAppend, "Working…\n✗ search"),
        ];
        assert_eq!(rig.story()[..3], story(&expected));
        let kinds: Vec<_> = rig.story()[3..].iter().map(|call| call.0).filter(|kind| *kind != StreamAppend).collect();
        assert_eq!((kinds, rig.texts()), (vec![StreamStart, StreamStop, StreamStop, Delete], vec![ANSWER.into()]));
    });
}

#[test]
fn edits_take_over_from_cards_outside_a_thread_after_expiry_and_when_the_plan_shrinks() {
    let steps = |count| plan(&[("Look", PlanStatus::Pending); 3][..count]);
    for case in ["no thread", "expired", "shrinks"] {
        paused(async {
            let rig = Rig::new("slack", &format!("{ON} {NATIVE}"));
            let reply =
                rig.tutur.open(if case == "no thread" { rig.target() } else { target(&rig.sim) }).await.unwrap();
            type_slowly(&reply, [steps(2)], PAUSE).await;
            if case == "expired" {
                rig.sim.expire_streams();
            }
            let count = if case == "shrinks" { 1 } else { 3 };
            type_slowly(&reply, [steps(count)], PAUSE).await;
            assert_eq!((lines(&rig), rig.calls(Edit).len()), (vec![String::from("○ Look"); count], 1), "{case}");
            assert_eq!((reply.finish().await.status(), rig.texts().len()), (Status::Silent, 0));
        });
    }
}

#[test]
fn the_status_does_not_put_off_the_first_frame_of_the_answer() {
    for (channel, path) in [("matrix", PREVIEW), ("discord", PREVIEW), ("slack", NATIVE)] {
        paused(async {
            let (rig, reply) = open(channel, path).await;
            type_slowly(&reply, [tool("a", "search", Running)], 1500).await;
            type_slowly(&reply, [tool("a", "search", Done)], 600).await;
            assert_eq!(statuses(&rig).len(), 1, "{channel}");
            type_slowly(&reply, [format!("{ANSWER} It takes an hour")], 200).await;
            assert!(rig.texts().iter().any(|text| text.starts_with("The ferry")), "{channel}: {:?}", rig.texts());
            assert_eq!(reply.finish().await.status(), Status::Delivered);
            rig.assert_nothing_refused();
        });
    }
}

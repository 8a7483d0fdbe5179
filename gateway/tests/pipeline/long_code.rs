//! `longCode: "file"`.

use crate::recorder::{Recorder, Seen, open};
use crate::restart::outcome;
use crate::rig::*;
use tutur::channels::{FailureKind, MediaSource};
use tutur::{Event, SimulatedDisk, Status};

const FILE: &str = "longCode: 'file', textChunkLimit: 300,";
const PATHS: [&str; 4] = [FINAL, BLOCKS, PREVIEW, "blockStreaming: true, blockStreamingBreak: 'message_end',"];

fn code(lines: usize) -> String {
    (0..lines).map(|number| format!("\tprint({number}, '猫 <b>')  \n")).collect()
}

/// Each message's text, or its file's name and content.
fn chat(channel: &Recorder) -> Vec<String> {
    let describe = |message: Seen| match message.file {
        Some(MediaSource::File { name, data }) => format!("{name}: {}", String::from_utf8_lossy(&data)),
        _ => message.text,
    };
    channel.chat().into_iter().map(describe).collect()
}

#[track_caller]
fn assert_arrives_as(text: &str, expected: &[&str]) {
    let chars: Vec<char> = text.chars().collect();
    for path in PATHS {
        for (slice, gap) in [(1, 10), (7, 200), (chars.len(), 0)] {
            let channel = Recorder::new();
            let deltas = chars.chunks(slice).map(String::from_iter);
            let receipt =
                channel.deliver(&format!("{path} {FILE}"), async |reply| type_slowly(reply, deltas, gap).await);
            assert_eq!(chat(&channel), expected, "{path} by {slice}");
            assert_eq!((receipt.status(), receipt.messages().len()), (Status::Delivered, expected.len()));
        }
    }
}

#[test]
fn long_code_is_attached_exactly_and_in_order() {
    let (long, windows) = (code(40), code(40).replace('\n', "\r\n"));
    assert_arrives_as(
        &format!("First:\n```Python\n{long}```\nThen:\n\n~~~../../x.exe\n{windows}~~~\n\nDone."),
        &["First:", &format!("code.py: {long}"), "Then:", &format!("code-2.txt: {windows}"), "Done."],
    );
    assert_arrives_as(
        &format!("````md a.md\n```\n{long}```\n````"),
        &["md a.md", &format!("code.md: ```\n{long}```\n")],
    );
    assert_arrives_as(&format!("```rust\n{long}unclosed"), &[&format!("code.rs: {long}unclosed")]);
}

#[test]
fn code_in_a_list_or_quote_loses_their_markers_and_the_text_after_it_stays_text() {
    let long = code(40).replace('\t', "  ");
    let within =
        |prefix: &str| format!("```sh\n{long}```").lines().map(|line| format!("{prefix}{line}\n")).collect::<String>();
    let file = format!("code.sh: {long}");
    assert_arrives_as(&format!("- A\n  - B\n{}    C\n- D", within("    ")), &["- A\n  - B", &file, "C\n- D"]);
    assert_arrives_as(&format!("> A\n{}> B", within("> ")), &["> A", &file, "> B"]);
}

#[test]
fn code_that_fits_a_message_stays_in_one() {
    let inline = "``` is `a` ~~fence~~:\n```py\nprint(1)\n```\n~ 4.";
    assert_arrives_as(inline, &[inline]);
    let larger_than_a_block = format!("```py\n{}```", code(11));
    assert_arrives_as(&larger_than_a_block, &[&larger_than_a_block]);
}

#[test]
fn where_the_file_is_refused_the_code_is_sent_split() {
    for failure in [FailureKind::Unsupported, FailureKind::Media, FailureKind::Permanent("forbidden")] {
        for path in PATHS {
            let (channel, failure) = (Recorder::new(), failure.clone());
            channel.refuse(move |call| call.file.as_ref().map(|_| failure.clone()));
            let text = format!("First:\n```py\n{}```\nDone.", code(40));
            let receipt = channel.deliver(&format!("{path} {FILE}"), async |reply| reply.push(text).unwrap());
            assert_eq!(receipt.status(), Status::Delivered);
            let texts = channel.texts().join("\n").replace("```py\n", "").replace("```\n", "");
            assert_eq!(
                texts.replace("  \n", "\n"),
                format!("First:\n{}Done.", code(40)).replace("  \n", "\n"),
                "{path}"
            );
        }
    }
}

#[test]
fn a_crash_at_any_message_loses_and_repeats_nothing() {
    let text = format!("First:\n```py\n{}```\nThen:\n```py\n{}```\nDone.", code(30), code(31));
    for (path, attaches) in PATHS.into_iter().flat_map(|path| [(path, true), (path, false)]) {
        let settings = format!("{path} {FILE}");
        let refusal = move |call: &Seen| (call.file.is_some() && !attaches).then_some(FailureKind::Media);
        let whole = Recorder::new();
        whole.refuse(refusal);
        whole.deliver(&settings, async |reply| reply.push(&*text).unwrap());
        for stuck in whole.calls() {
            runtime().block_on(async {
                let (channel, disk) = (Recorder::new(), SimulatedDisk::new().unwrap());
                let is_stuck = move |call: &Seen| (&call.text, &call.file) == (&stuck.text, &stuck.file);
                channel.refuse(move |call| is_stuck(call).then_some(FailureKind::Transient).or(refusal(call)));
                let first_life = async |tutur| {
                    let reply = open(&tutur).await;
                    reply.push(&*text).unwrap();
                    reply.hand_over().await.unwrap();
                    wait(10_000).await;
                };
                channel.live(&disk, &settings, first_life).await;
                channel.refuse(refusal);
                channel.live(&disk, &settings, async |tutur| outcome(&tutur, "r").await).await;
                assert_eq!(chat(&channel), chat(&whole), "{path}");
            });
        }
    }
}

#[test]
fn a_file_does_not_send_text_that_is_then_discarded() {
    let channel = Recorder::new();
    let events =
        [format!("Trying:\n```py\n{}```\nNext", code(40)).into(), Event::ToolStart("run".into()), "Done.".into()];
    channel.deliver(&format!("{FINAL} {FILE} interimText: 'drop'"), async |reply| {
        type_slowly::<Event>(reply, events, 100).await
    });
    assert_eq!(chat(&channel), ["Done."]);
}

#[test]
fn every_platform_takes_the_file() {
    for channel in CHANNELS {
        paused(async {
            let (sim, long) = (tutur::channels::simulator::Simulator::new(channel).unwrap(), code(600));
            // On Teams a file waits in the outbox.
            let disk = tutur::SimulatedDisk::new().unwrap();
            let tutur =
                disk.attach(builder(&sim, &channel_config(channel, "longCode: 'file'"), 1)).start_here().unwrap();
            let rig = Rig { tutur, chat: sim.private_chat(), sim };
            assert_eq!(rig.send([format!("A\n```ts\n{long}```\nB")]).await.status(), Status::Delivered);
            let sizes: Vec<_> =
                rig.sim.messages(rig.chat).into_iter().map(|it| it.attachment.and_then(|it| it.size)).collect();
            assert_eq!(sizes, [None, Some(long.len()), None], "{channel}");
            rig.assert_nothing_refused();
        });
    }
}

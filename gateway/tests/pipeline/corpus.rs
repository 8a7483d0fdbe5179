//! Real model replies through every channel, on every path it offers.

use crate::rig::*;
use crate::signs::{lost_sign, spelled_out};
use std::collections::HashSet;
use std::ops::Range;
use tutur::Status;

fn letters(text: &str) -> Vec<char> {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// A reply's letters and digits, which must all be shown, once and in order, but for those that are markup.
#[derive(Default)]
struct Wording {
    letters: Vec<char>,
    /// Markup that a reader may not see: a fence's language, an item's number, a tick, a link's address.
    optional: HashSet<(usize, usize)>,
    /// What may be added within a range: a table's header cells in its body, and the digits of an item's number.
    repeatable: Vec<(Range<usize>, Vec<Vec<char>>)>,
}

impl Wording {
    fn of(markdown: &str) -> Self {
        let (mut wording, mut header, mut previous) = (Self::default(), Vec::new(), "");
        for line in markdown.lines() {
            let start = wording.letters.len();
            let place = |byte: usize| start + letters(&line[..byte]).len();
            let body = line.trim_start_matches([' ', '\t', '>', '-', '*', '+']);
            let (indent, digits) = (line.len() - body.len(), body.bytes().take_while(u8::is_ascii_digit).count());
            if digits > 0 && body[digits..].starts_with(['.', ')']) {
                wording.optional.insert((start, start + digits));
                wording.repeatable.push((start..start + 1, ('0'..='9').map(|digit| vec![digit]).collect()));
            }
            if body.starts_with("[x]") {
                wording.optional.insert((start, start + 1));
            }
            if let Some(fence) = line.find("```").or(line.find("~~~")).filter(|at| *at <= indent + digits + 2) {
                wording.optional.insert((place(fence), place(line.len())));
            }
            for (at, _) in line.match_indices("](") {
                let end = line[at..].find(')').map_or(line.len(), |end| at + end);
                wording.optional.insert((place(at), place(end)));
            }
            wording.letters.extend(letters(line));
            if line.contains('|') && line.contains('-') && letters(line).is_empty() && header.is_empty() {
                header = previous.split('|').map(letters).filter(|cell| !cell.is_empty()).collect();
            } else if !line.contains('|') {
                header.clear();
            }
            let header_start = start.saturating_sub(if letters(line).is_empty() { letters(previous).len() } else { 0 });
            if !header.is_empty() {
                // As bullets, a header is shown beside each cell and not above them.
                wording.optional.insert((header_start, start));
                wording.repeatable.push((start..wording.letters.len() + 1, header.clone()));
            }
            previous = line;
        }
        wording
    }

    /// Where `shown` departs from the wording, if it does.
    fn departure(&self, shown: &str) -> Option<String> {
        let shown = letters(shown);
        let (mut open, mut seen, mut furthest) = (vec![(0, 0)], HashSet::new(), (0, 0));
        let skips: std::collections::BTreeSet<_> = self.optional.iter().copied().collect();
        while let Some((at, shown_at)) = open.pop() {
            if (at, shown_at) == (self.letters.len(), shown.len()) {
                return None;
            }
            if !seen.insert((at, shown_at)) {
                continue;
            }
            furthest = furthest.max((at, shown_at));
            open.extend(skips.range((at, 0)..(at + 1, 0)).map(|(_, end)| (*end, shown_at)));
            let extras = self.repeatable.iter().filter(|(range, _)| range.contains(&at)).flat_map(|(_, extras)| extras);
            open.extend(
                extras.filter(|extra| shown[shown_at..].starts_with(extra)).map(|it| (at, shown_at + it.len())),
            );
            if self.letters.get(at).is_some_and(|letter| shown.get(shown_at) == Some(letter)) {
                open.push((at + 1, shown_at + 1));
            }
        }
        let near = |text: &[char], at: usize| text.iter().skip(at.saturating_sub(25)).take(60).collect::<String>();
        Some(format!("{} became {}", near(&self.letters, furthest.0), near(&shown, furthest.1)))
    }
}

#[test]
fn the_check_notices_a_lost_or_repeated_word() {
    let wording = Wording::of("1. one [two](https://a.b)\n1. three\n\n|h|\n|-|\n|four|\n|five|");
    assert_eq!(wording.departure("1. one two 2. three h four h five"), None);
    for wrong in ["1. one 2. three h four five", "1. one two two 2. three h four five", "1. one two 2. three h four"] {
        assert!(wording.departure(wrong).is_some(), "{wrong}");
    }
}

fn settings(channel: &str) -> Vec<&'static str> {
    let mut paths = vec![FINAL, "blockStreaming: true", "blockStreaming: true, blockStreamingBreak: 'message_end'"];
    if EDITING.contains(&channel) {
        paths.extend([PREVIEW, "streamMode: 'block'", "streamMode: 'progress'"]);
    }
    if matches!(channel, "telegram" | "slack" | "msteams" | "feishu") {
        paths.push("streamMode: 'partial', nativeStreaming: true");
    }
    if matches!(channel, "slack" | "msteams") {
        paths.push("streamMode: 'partial', richMessages: true");
    }
    paths
}

async fn fault(channel: &str, path: &str, text: &str, answer: &str, wording: &Wording) -> Option<String> {
    let rig = Rig::new(channel, path);
    let threaded = rig.sim.thread().filter(|_| channel == "slack");
    let reply = rig.tutur.open(threaded.into_iter().fold(rig.target(), tutur::Target::with_thread)).await.unwrap();
    let chars: Vec<char> = text.chars().collect();
    type_slowly(&reply, chars.chunks(23).map(String::from_iter), 100).await;
    let receipt = reply.finish().await;
    let unclean = rig.sim.calls().into_iter().find(|call| {
        use tutur::channels::simulator::CallOutcome::{RateLimited, Refused};
        matches!(call.outcome, Refused(_) | RateLimited) || call.plain || call.pings
    });
    let failure = (receipt.status() != Status::Delivered).then(|| receipt.to_string());
    let shown = rig.texts().join("\n");
    let failure = failure.or(unclean.map(|call| format!("{call:?}")));
    let signs = rig.texts().concat();
    failure.or_else(|| wording.departure(&shown)).or_else(|| lost_sign(answer, &signs))
}

#[test]
#[ignore = "needs the replies under $SHARED"]
fn every_reply_arrives_whole_on_every_channel_and_path() {
    let file = std::env::var("SHARED").expect("SHARED names the folder of test data") + "/data/replies.jsonl";
    let (mut faults, mut runs) = (0, 0);
    for line in std::fs::read_to_string(file).unwrap().lines() {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        let text = row["text"].as_str().unwrap();
        // Some replies open with their reasoning, which is not to be shown.
        let answer = text.strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
        let answer = &spelled_out(answer.map_or(text, |(_, answer)| answer));
        let wording = Wording::of(answer);
        for (channel, path) in
            CHANNELS.iter().flat_map(|channel| settings(channel).into_iter().map(move |it| (channel, it)))
        {
            runs += 1;
            if let Some(fault) = paused(fault(channel, path, text, answer, &wording)) {
                faults += 1;
                println!("{} on {channel} with {path}: {fault}", row["id"]);
            }
        }
    }
    println!("{runs} deliveries, {faults} faulty");
    assert!(runs > 0 && faults == 0);
}

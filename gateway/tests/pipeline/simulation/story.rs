//! What a seed decides: the channel, its settings, the replies and the crashes.

use crate::rig::{CHANNELS, EDITING};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use std::ops::Range;
use tutur::channels::simulator::Simulator;
use tutur::{Event, Media, PlanStatus, PlanStep, Target, Tool, ToolStatus};

pub(super) const SILENT_TOKEN: &str = "NO_REPLY";
/// All reasoning holds this.
pub(super) const MUSING: &str = "Let me see";

pub(super) struct Story {
    pub(super) channel: &'static str,
    pub(super) settings: String,
    /// `textChunkLimit`.
    pub(super) limit: usize,
    pub(super) scripts: Vec<Script>,
    pub(super) fault_rate: f64,
    /// How long each process but the last lives, in milliseconds.
    pub(super) lifetimes: Vec<u64>,
    pub(super) downtime: u64,
    /// When the first process can write nothing, in milliseconds.
    pub(super) full_disk: Option<Range<u64>>,
}

pub(super) struct Script {
    /// Its words are this, a number that counts up, and `z`.
    pub(super) id: String,
    pub(super) target: Target,
    pub(super) start: u64,
    /// Each with the pause after it.
    pub(super) events: Vec<(Event, u64)>,
    /// The words of each message that ends in a tool call.
    pub(super) interim: Vec<Range<usize>>,
    /// The code in each fence.
    pub(super) code: Vec<String>,
    pub(super) close: Close,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Close {
    HandOver,
    Drop,
    Cancel,
    CancelLater(u64),
}

const BLOCK_PREVIEW: &str = "streamMode: 'block', draftChunk: { minChars: 10, maxChars: 60 }";

fn pick<T: Copy>(rng: &mut StdRng, choices: &[T]) -> T {
    *choices.choose(rng).unwrap()
}

fn settings(rng: &mut StdRng, channel: &str, limit: usize) -> String {
    let mut paths = vec![
        "streamMode: 'off'",
        "blockStreaming: true, blockStreamingCoalesce: 'off'",
        "blockStreaming: true, blockStreamingCoalesce: { minChars: 60, idleMs: 700 }",
        "blockStreaming: true, blockStreamingBreak: 'message_end'",
    ];
    if EDITING.contains(&channel) {
        paths.extend(["streamMode: 'partial'", "streamMode: 'partial'", BLOCK_PREVIEW, "streamMode: 'progress'"]);
    }
    if matches!(channel, "telegram" | "slack" | "msteams" | "feishu") {
        paths.extend(["streamMode: 'partial', nativeStreaming: true"; 2]);
    }
    format!(
        "{}, textChunkLimit: {limit}, blockStreamingChunk: {{ minChars: 20, maxChars: {} }}, \
         onUncertain: '{}', humanDelay: {{ mode: '{}' }}, chunkMode: '{}', reasoning: '{}', interimText: '{}', \
         longCode: '{}', notify: '{}', mentions: '{}'{}",
        pick(rng, &paths),
        rng.random_range(60..200),
        pick(rng, &["resend", "resend", "skip"]),
        pick(rng, &["off", "natural"]),
        pick(rng, &["length", "length", "length", "newline"]),
        pick(rng, &["off", "on", "stream"][..2 + usize::from(EDITING.contains(&channel))]),
        pick(rng, &["send", "send", "drop"]),
        pick(rng, &["split", "file"]),
        pick(rng, &["all", "first"]),
        pick(rng, &["off", "users"]),
        pick(
            rng,
            &["", ", richMessages: true"][..1 + usize::from(matches!(channel, "telegram" | "slack" | "msteams"))]
        ),
    )
}

struct Author<'a> {
    rng: &'a mut StdRng,
    id: &'a str,
    written: usize,
    interim: Vec<Range<usize>>,
    code: Vec<String>,
}

impl Author<'_> {
    fn words(&mut self, most: usize) -> String {
        let first = self.written;
        self.written += self.rng.random_range(1..=most);
        (first..self.written).map(|number| format!("{}{number}z", self.id)).collect::<Vec<_>>().join(" ")
    }

    fn lines(&mut self, start: &str, end: &str) -> String {
        (0..self.rng.random_range(1..8)).map(|_| format!("{start}{}{end}\n", self.words(3))).collect()
    }

    fn markdown(&mut self) -> String {
        match self.rng.random_range(0..9) {
            0 => {
                let end = ";".repeat(self.rng.random_range(1..70));
                let code = self.lines("  ", &end);
                self.code.push(code.clone());
                format!("```js\n{code}```\n\n")
            }
            1 => format!("{}\n", self.lines("1. ", "")),
            2 => format!("|a|b|\n|-|-|\n{}\n", self.lines("|", "|é|")),
            3 => format!("{} **{}** 猫.\n\n", self.words(8), self.words(20)),
            4 => format!("{}\n", self.lines("> ", "")),
            5 => format!("<think>{MUSING}.\n\nYes.</think>{}.\n\n", self.words(9)),
            _ => format!("{}.\n\n", self.words(25)),
        }
    }

    fn events(&mut self) -> Vec<(Event, u64)> {
        let (mut events, gap) = (Vec::new(), pick(self.rng, &[0, 30, 200]));
        let mut message_start = 0;
        for _ in 0..self.rng.random_range(1..10) {
            let event = match self.rng.random_range(0..19) {
                0 => Event::TextEnd,
                1 => Event::MessageEnd,
                2 => Event::ToolStart("search".into()),
                3 => Event::ToolSummary(self.words(30)),
                4 => Event::Media(Media::file("a.png", vec![1; 9]).with_caption(self.words(4))),
                5 => Event::Media(Media::url("https://example.org/a.png").with_caption(self.words(4))),
                6 => Event::ReasoningDelta(format!("{MUSING} about that for a while.")),
                7 => {
                    let (start, end) = SILENT_TOKEN.split_at(self.rng.random_range(1..SILENT_TOKEN.len()));
                    events.extend([Event::MessageEnd, start.into(), end.into()].map(|event| (event, gap)));
                    Event::MessageEnd
                }
                _ => {
                    let text: Vec<char> = self.markdown().chars().collect();
                    let deltas = text.chunks(self.rng.random_range(3..60));
                    events.extend(deltas.map(|delta| (Event::TextDelta(delta.iter().collect()), gap)));
                    continue;
                }
            };
            if let Event::ToolStart(_) = event {
                self.interim.push(message_start..self.written);
            }
            if !matches!(event, Event::TextEnd | Event::ReasoningDelta(_)) {
                message_start = self.written;
            }
            events.push((event, pick(self.rng, &[0, 0, 1500, 1500, 40_000])));
        }
        events
    }
}

/// Turns some of the tools' starts into calls that end later, and adds plans, anywhere in the text. It has a generator
/// of its own, so that the rest of a seed's story stays as it is.
fn add_progress(rng: &mut StdRng, script: &mut Script) {
    let (mut events, mut running) = (Vec::new(), Vec::new());
    let state = |id: usize, status| Event::Tool(Tool::new(id.to_string(), format!("tool{id}"), status));
    for (id, (event, pause)) in std::mem::take(&mut script.events).into_iter().enumerate() {
        if rng.random_bool(0.08) {
            let statuses = [PlanStatus::Pending, PlanStatus::Running, PlanStatus::Done];
            let steps = (0..rng.random_range(0..8)).map(|_| PlanStep::new("Look it up", pick(rng, &statuses)));
            events.push((Event::Plan(steps.collect()), pick(rng, &[0, 700, 3000])));
        }
        if let Some(id) = running.pop_if(|_| rng.random_bool(0.3)) {
            events.push((state(id, pick(rng, &[ToolStatus::Done, ToolStatus::Failed])), pick(rng, &[0, 1500])));
        }
        let has_end = matches!(event, Event::ToolStart(_)) && rng.random_bool(0.7);
        running.extend(has_end.then_some(id));
        events.push((if has_end { state(id, ToolStatus::Running) } else { event }, pause));
    }
    script.events = events;
}

impl Story {
    pub(super) fn has_preview(&self) -> bool {
        self.settings.starts_with("streamMode") && !self.settings.starts_with("streamMode: 'off'")
    }

    pub(super) fn skips(&self) -> bool {
        self.settings.contains("onUncertain: 'skip'")
    }

    pub(super) fn drops_interim_text(&self) -> bool {
        self.settings.contains("interimText: 'drop'")
    }

    pub(super) fn new(seed: u64, with_extras: bool) -> Self {
        let rng = &mut StdRng::seed_from_u64(seed);
        // The stories without extras are kept by their seeds, which name one of the first six channels.
        let channels = if with_extras { &CHANNELS[..] } else { &CHANNELS[..6] };
        let channel = channels[seed as usize % channels.len()];
        let sim = Simulator::new(channel).unwrap();
        let limit = rng.random_range(90..400);
        let (settings, spread) = (settings(rng, channel, limit), pick(rng, &[3000, 12_000]));
        let script = |id: &&str| {
            let target = match sim.thread() {
                Some(thread) if rng.random_bool(0.5) => Target::new(channel, sim.group()).with_thread(thread),
                _ => Target::new(channel, sim.private_chat()),
            };
            let later = Close::CancelLater(rng.random_range(0..8000));
            let mut author = Author { rng, id, written: 0, interim: Vec::new(), code: Vec::new() };
            let (events, interim, code) = (author.events(), author.interim, author.code);
            Script {
                id: id.to_string(),
                target: target.with_reply_to(sim.quotable()).with_sender(sim.user()).with_team("T1"),
                start: rng.random_range(0..spread),
                events,
                interim,
                code,
                close: pick(rng, &[[Close::HandOver; 7].as_slice(), &[Close::Drop, Close::Cancel, later]].concat()),
            }
        };
        let scripts = ["P", "Q", "R", "S"][..1 + seed as usize / channels.len() % 4].iter().map(script).collect();
        let full_from = rng.random_range(0..8000);
        let mut story = Self {
            limit,
            full_disk: rng.random_bool(0.2).then(|| full_from..full_from + rng.random_range(1..15_000)),
            channel,
            settings,
            scripts,
            fault_rate: pick(rng, &[0.0, 0.05, 0.15, 0.4]),
            lifetimes: (0..pick(rng, &[0, 0, 1, 1, 2, 4])).map(|_| rng.random_range(0..20_000)).collect(),
            downtime: pick(rng, &[0, 500, 20_000]),
        };
        let rng = &mut StdRng::seed_from_u64(seed.rotate_left(32));
        if with_extras && rng.random_bool(0.6) {
            story.settings += ", toolProgress: true";
            story.scripts.iter_mut().for_each(|script| add_progress(rng, script));
        }
        if with_extras && rng.random_bool(0.5) {
            story.scripts.iter_mut().for_each(|script| super::questions::add_to(rng, script));
        }
        story
    }
}

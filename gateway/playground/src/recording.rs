//! What happened in a rehearsal. Times are milliseconds from its start.

use super::Content;
use super::causes::Cause;
use serde::Serialize;
use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;
use tutur_channels::CallKind;
use tutur_channels::simulator::{Call, CallOutcome, Simulator};
use tutur_chunker::{Block, utf16_len};
use tutur_engine::{Receipt, Sighting};

/// All that happened to one reply.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Recording {
    /// The calls to the platform, in order.
    pub steps: Vec<Step>,
    /// The blocks, in order.
    pub cuts: Vec<Cut>,
    /// While a block waited for `humanDelay`.
    pub pauses: Vec<Range<u64>>,
    /// The questions that showed, in order.
    pub questions: Vec<Question>,
    /// When the chat first showed text.
    pub first_text: Option<u64>,
    /// When the model had written all, or had stopped at a question that stays open.
    pub written: u64,
    /// When delivery had ended.
    pub ended: u64,
    /// How it ended.
    pub receipt: Receipt,
}

/// A call to the platform, and its effect on the chat.
#[derive(Serialize)]
pub struct Step {
    pub at: u64,
    pub action: Action,
    /// The message it made or aimed at, counted from 1.
    pub message: Option<usize>,
    /// Of the text it carried, in UTF-16 units.
    pub size: usize,
    /// Why the platform did not take it.
    pub refusal: Option<String>,
    /// What that message, or the draft, then showed.
    pub content: Option<Content>,
    /// Whether typing then showed.
    pub typing: bool,
}

/// A question in the chat.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    /// When its choices showed.
    pub shown: u64,
    /// The message that has them, counted from 1.
    pub message: usize,
    /// If not, they are a list.
    pub has_buttons: bool,
    /// For each, the label to press or the text to write.
    pub choices: Vec<String>,
    /// `None` if the user left it open.
    pub answer: Option<GivenAnswer>,
}

/// What the user did about a question.
#[derive(Serialize)]
pub struct GivenAnswer {
    /// When.
    pub at: u64,
    /// One of the question's `choices`.
    pub text: String,
}

/// The kinds of call, as they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// A new message.
    Send,
    /// An edit of a message.
    Edit,
    /// A deletion.
    Delete,
    /// A sign of typing.
    Typing,
    /// A frame of a Telegram draft.
    Draft,
    /// A call of a platform's own streaming.
    Stream,
}

/// A block, as the chunker or packer cut it.
#[derive(Serialize)]
pub struct Cut {
    pub at: u64,
    pub boundary: String,
    pub size: usize,
    /// The repairs before the block's own text, that text, and the repairs after it.
    pub(super) parts: [String; 3],
    /// The messages that carried it: several if the platform's limits had it cut again, none if it was dropped.
    pub messages: Vec<usize>,
    /// Whether the coalescer joined the next block to it.
    pub merged: bool,
    /// Empty until they are worked out, which only the page needs.
    pub(super) causes: Vec<Cause>,
    #[serde(skip)]
    pub(super) block: Block,
}

/// The chat at one moment of a recording.
#[derive(Default)]
pub struct Chat<'a> {
    /// Its messages, by number.
    pub messages: std::collections::BTreeMap<usize, &'a Content>,
    /// The questions that the user has answered.
    pub answered: Vec<&'a Question>,
    /// Whether the model waits for an answer.
    pub is_waiting: bool,
    /// The draft that shows.
    pub draft: Option<&'a Content>,
    /// Whether typing shows.
    pub typing: bool,
}

impl Recording {
    /// The chat at this time.
    pub fn chat_at(&self, time: u64) -> Chat<'_> {
        let mut chat = Chat::default();
        for step in self.steps.iter().take_while(|step| step.at <= time) {
            chat.typing = step.typing && time < self.ended;
            match (step.message, &step.content) {
                (Some(number), Some(content)) => (chat.draft, _) = (None, chat.messages.insert(number, content)),
                (Some(number), None) => drop(chat.messages.remove(&number)),
                (None, Some(draft)) => chat.draft = Some(draft),
                (None, None) => {}
            }
        }
        for question in self.questions.iter().take_while(|question| question.shown <= time) {
            chat.is_waiting = question.answer.as_ref().is_none_or(|answer| time < answer.at);
            chat.answered.extend((!chat.is_waiting).then_some(question));
        }
        chat
    }
}

impl Action {
    /// The action of a call.
    pub fn of(kind: CallKind) -> Self {
        match kind {
            CallKind::Send => Self::Send,
            CallKind::Edit => Self::Edit,
            CallKind::Delete => Self::Delete,
            CallKind::Typing => Self::Typing,
            CallKind::Draft => Self::Draft,
            _ => Self::Stream,
        }
    }

    /// Its name, in lower case.
    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Why the platform did not take a call.
pub fn refusal(call: &Call) -> Option<String> {
    match &call.outcome {
        CallOutcome::Ok | CallOutcome::Unchanged => None,
        CallOutcome::Refused(rule) => Some(rule.clone()),
        CallOutcome::RateLimited => Some("too many requests".into()),
        CallOutcome::Fault(fault) => Some(format!("{fault:?}")),
    }
}

pub(super) fn millis(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap_or(u64::MAX)
}

#[derive(Default)]
pub(super) struct Recorder {
    pub(super) steps: Vec<Step>,
    numbers: HashMap<String, usize>,
    cuts: Vec<Cut>,
    pauses: Vec<Range<u64>>,
    questions: Vec<Question>,
    /// When each block reached the delay, by the start of its source.
    queued: HashMap<usize, u64>,
    last_confirmed: u64,
}

impl Recorder {
    /// Notes the calls that came since the last time.
    pub(super) fn take_calls(&mut self, simulator: &Simulator) {
        for call in simulator.take_calls() {
            let action = Action::of(call.kind);
            let id = call.message.as_ref().filter(|_| !matches!(action, Action::Typing | Action::Draft));
            let shown = match action {
                Action::Draft => simulator.draft(&call.chat),
                _ => id.and_then(|id| simulator.message(&call.chat, id)),
            };
            let next = self.numbers.len() + 1;
            self.steps.push(Step {
                at: millis(call.at),
                action,
                message: id.map(|id| *self.numbers.entry(id.clone()).or_insert(next)),
                size: utf16_len(&call.text),
                refusal: refusal(&call),
                content: shown.as_ref().map(Content::of),
                typing: simulator.is_typing(&call.chat),
            });
        }
    }

    pub(super) fn note(&mut self, at: u64, sighting: Sighting) {
        match sighting {
            Sighting::Cut(block) => self.cuts.push(Cut::new(at, block)),
            Sighting::Queued(block) => drop(self.queued.insert(block.source().start, at)),
            Sighting::Released(block) => {
                let ready = self.queued.remove(&block.source().start).unwrap_or(at).max(self.last_confirmed);
                self.pauses.extend((ready < at).then_some(ready..at));
            }
            Sighting::Confirmed(confirmation) => {
                self.last_confirmed = at;
                let source = confirmation.source();
                let messages: Vec<_> =
                    confirmation.message_ids().iter().filter_map(|id| self.numbers.get(id)).collect();
                let first = self.cuts.partition_point(|cut| cut.block.source().start < source.start);
                for cut in self.cuts[first..].iter_mut().take_while(|cut| cut.block.source().end <= source.end) {
                    cut.merged = cut.block.source().end < source.end;
                    cut.messages = messages.iter().map(|number| **number).collect();
                }
            }
        }
    }

    /// `question` is given the number of the message with this id.
    pub(super) fn note_question(&mut self, simulator: &Simulator, id: &str, question: impl FnOnce(usize) -> Question) {
        self.take_calls(simulator);
        self.questions.extend(self.numbers.get(id).copied().map(question));
    }

    /// The answer is to the last question, since the model waits for each.
    pub(super) fn note_answer(&mut self, answer: GivenAnswer) {
        if let Some(question) = self.questions.last_mut() {
            question.answer = Some(answer);
        }
    }

    pub(super) fn finish(self, written: u64, ended: u64, receipt: Receipt) -> Recording {
        let Self { steps, cuts, pauses, questions, .. } = self;
        let ended = steps.last().map_or(ended, |step| step.at.max(ended));
        let first_text = steps.iter().find(|step| step.content.is_some()).map(|step| step.at);
        Recording { steps, cuts, pauses, questions, first_text, written, ended, receipt }
    }
}

impl Cut {
    fn new(at: u64, block: Block) -> Self {
        let parts = match block.text().split_once(block.original()) {
            Some((before, after)) => [before, block.original(), after],
            None => ["", block.text(), ""],
        };
        Self {
            at,
            boundary: block.boundary().to_string(),
            size: block.size(),
            parts: parts.map(str::to_owned),
            messages: Vec::new(),
            merged: false,
            causes: Vec::new(),
            block,
        }
    }
}

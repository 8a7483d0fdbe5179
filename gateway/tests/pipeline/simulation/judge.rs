//! Compares what a producer wrote with what the chat holds and what the receipt says.

use super::Produced;
use super::story::{Close, MUSING, SILENT_TOKEN, Script, Story};
use std::collections::{BTreeSet, HashMap};
use std::time::Duration;
use tokio::time::Instant;
use tutur::channels::CallKind;
use tutur::channels::simulator::{Call, CallOutcome, Fault, Message, Simulator};
use tutur::{Event, Receipt, Status};

/// Input older than this is on disk, even if nobody waited for it.
const COMMITTED_WITHIN: Duration = Duration::from_millis(300);
/// A word and the space after it.
const SHORTEST_WORD: usize = 4;

pub(super) struct Case<'a> {
    pub(super) story: &'a Story,
    pub(super) sim: &'a Simulator,
    pub(super) script: &'a Script,
    pub(super) produced: Produced,
    /// If the first process was killed, the last moment at which it could write to the disk.
    pub(super) last_write: Option<Instant>,
    pub(super) receipt: Option<&'a Receipt>,
}

/// A status that is left in a chat is listed in a receipt, or counted there as uncertain.
pub(super) fn judge_statuses(cases: &[Case<'_>]) {
    for case in cases {
        let chat = case.script.target.address().chat();
        let neighbours: Vec<_> = cases.iter().filter(|other| other.script.target.address().chat() == chat).collect();
        let is_status =
            |message: &Message| ["Working…", "Used ", "Ended"].iter().any(|it| message.text.starts_with(it));
        // Nothing can be deleted in a chat that has moved.
        let is_stranded =
            |message: &Message| case.met(Fault::Moved) && case.sim.messages(case.sim.group()).contains(message);
        let statuses = case.chat().into_iter().filter(|message| is_status(message) && !is_stranded(message));
        let (listed, strays): (Vec<_>, Vec<_>) =
            statuses.partition(|message| neighbours.iter().any(|other| other.is_listed(message)));
        let uncertain: u32 = neighbours.iter().filter_map(|other| other.receipt).map(Receipt::uncertain).sum();
        case.check(strays.len() <= uncertain as usize, "a status is left that no receipt knows of");
        let was_left_alone = case.story.fault_rate == 0.0 && case.story.lifetimes.is_empty();
        case.check(listed.is_empty() || !was_left_alone, "a status is left for no reason");
        case.check(neighbours.len() >= listed.len() + strays.len(), "a reply has two statuses");
    }
}

impl Case<'_> {
    /// The numbers of this reply's complete words in `text`.
    fn words(&self, text: &str) -> Vec<usize> {
        text.split(&*self.script.id).skip(1).filter_map(|rest| rest.split_once('z')?.0.parse().ok()).collect()
    }

    /// How many words the first `events` hold.
    fn written(&self, events: usize) -> usize {
        let texts = self.script.events[..events].iter().filter_map(|(event, _)| match event {
            Event::TextDelta(text) | Event::ToolSummary(text) => Some(text.as_str()),
            Event::Media(media) => media.caption(),
            _ => None,
        });
        self.words(&texts.collect::<String>()).len()
    }

    /// The chat's messages, and after them those under the id that it may have moved to.
    fn chat(&self) -> Vec<Message> {
        let chat = self.script.target.address().chat();
        [self.sim.messages(chat), self.sim.messages(&format!("{chat}0"))].concat()
    }

    fn own_messages(&self) -> Vec<Message> {
        let (mut messages, mut last_word) = (self.chat(), None);
        for message in &mut messages {
            let file =
                message.attachment.as_ref().filter(|file| file.name.starts_with("code") && self.is_listed(message));
            if let Some(size) = file.and_then(|file| file.size) {
                message.text = self.code_of(size, last_word).to_owned();
            }
            last_word = self.words(&message.text).last().copied().or(last_word);
        }
        messages.into_iter().filter(|message| !self.words(&message.text).is_empty()).collect()
    }

    /// A simulator keeps only a file's size. It is that of a whole block, or of the start of one that broke off.
    fn code_of(&self, size: usize, last_word: Option<usize>) -> &str {
        let mut later = self.script.code.iter().filter(|code| self.words(code).first().copied() > last_word);
        let broke_off = self.receipt.is_some_and(|receipt| !receipt.status().is_success());
        let code = later.clone().find(|code| code.len() == size).or(later.find(|code| broke_off && code.len() > size));
        &code.expect("a file is repeated, or is none of the reply's code")[..size]
    }

    fn is_listed(&self, message: &Message) -> bool {
        self.receipt.is_some_and(|receipt| receipt.messages().any(|id| id.as_str() == message.id))
    }

    fn met(&self, fault: Fault) -> bool {
        self.sim.calls().iter().any(|call| call.outcome == CallOutcome::Fault(fault))
    }

    /// Whether some send went unconfirmed for longer than Discord remembers a nonce, less a crash's downtime.
    fn outlasted_the_nonce(&self) -> bool {
        let mut attempts = HashMap::<_, (Duration, Option<Duration>)>::new();
        for call in self.sim.calls().into_iter().filter(|call| call.kind == CallKind::Send) {
            let answered = matches!(call.outcome, CallOutcome::Ok | CallOutcome::Unchanged).then_some(call.at);
            attempts.entry(call.key).or_insert((call.at, None)).1 = answered;
        }
        let window = Duration::from_millis(120_000 - self.story.downtime * self.story.lifetimes.len() as u64);
        attempts.values().any(|(first, answered)| answered.is_none_or(|at| at - *first >= window))
    }

    /// A preview that had to be left behind: the bot was shut out as it deleted it, or the chat moved.
    fn is_out_of_reach(&self, message: &Message) -> bool {
        let refuses_deletion = |call: &Call| {
            call.kind == CallKind::Delete
                && call.message.as_ref() == Some(&message.id)
                && matches!(call.outcome, CallOutcome::Fault(Fault::Blocked) | CallOutcome::Refused(_))
        };
        let in_old_chat = || self.sim.messages(self.sim.group()).contains(message);
        match self.is_listed(message) {
            _ if !self.story.has_preview() => false,
            true => self.met(Fault::Blocked) && self.sim.calls().iter().any(refuses_deletion),
            false => self.met(Fault::Moved) && in_old_chat(),
        }
    }

    #[track_caller]
    fn check(&self, holds: bool, law: &str) {
        if !holds {
            let own = self.own_messages();
            let shown: Vec<_> = own.iter().map(|message| (&message.id, self.words(&message.text))).collect();
            let (Story { channel, settings, .. }, Script { id, close, .. }) = (self.story, self.script);
            panic!("{law}\n{channel}: {settings}\n{id} {close:?} {:?}\n{shown:?}", self.receipt);
        }
    }

    pub(super) fn judge(&self) {
        let own = self.own_messages();
        let Some(receipt) = self.receipt else {
            let forgotten = !own.is_empty() || self.produced.handed_over;
            return self.check(!forgotten, "a reply that was begun or accepted is forgotten");
        };
        let given = self.produced.receipt.as_ref();
        self.check(given.is_none_or(|given| given == receipt), "a receipt changed after it was given");
        let is_halted = self.judge_status(receipt);
        self.judge_hidden_text();

        let (listed, strays): (Vec<_>, Vec<_>) =
            own.iter().filter(|message| !self.is_out_of_reach(message)).partition(|message| self.is_listed(message));
        self.check(strays.len() <= receipt.uncertain() as usize, "more messages are repeated than are counted");
        let has_keys = matches!(self.story.channel, "matrix" | "feishu")
            || self.story.channel == "discord" && !self.outlasted_the_nonce();
        // A repeat that is refused leaves the first attempt in doubt, key or no key.
        let calls = self.sim.calls();
        let is_repeat = |call: &Call| calls.iter().any(|other| other.key == call.key && other.at < call.at);
        let refuses = |call: &&Call| match call.outcome {
            CallOutcome::Fault(Fault::TooLong | Fault::MayNotAttach) => true,
            CallOutcome::Fault(Fault::Markup) => call.key.is_some() && is_repeat(call),
            _ => false,
        };
        let is_settled = receipt.uncertain() as usize <= calls.iter().filter(refuses).count();
        self.check(is_halted || !has_keys || is_settled, "uncertain although the platform has keys");
        self.check(receipt.status() != Status::Failed || listed.is_empty(), "it failed although some is confirmed");

        let shown: Vec<_> = listed.iter().flat_map(|message| self.words(&message.text)).collect();
        // A reply that is stopped while it replaces its preview keeps both, so its words may start over once.
        let may_start_over = self.story.has_preview() && (is_halted || receipt.reason() == Some("uncertain"));
        let restarts = shown.windows(2).filter(|pair| pair[0] >= pair[1]).count();
        let allowed = if may_start_over { usize::from(is_halted) + receipt.uncertain() as usize } else { 0 };
        self.check(restarts <= allowed, "words are repeated or out of order");
        self.judge_gaps(receipt, shown.into_iter().collect(), is_halted);
    }

    /// Tells whether something ended the delivery early.
    fn judge_status(&self, receipt: &Receipt) -> bool {
        let reason = receipt.reason().unwrap_or_default();
        let is_halted = match reason {
            "blocked" | "forbidden" | "refused" | "window_closed" => self.met(Fault::Blocked),
            "storage" => self.produced.was_refused,
            // Two pieces in a row, each tried four times.
            "unreachable" => receipt.uncertain() >= 8,
            _ => receipt.status() == Status::Cancelled,
        };
        let has_loss = match reason {
            "uncertain" => receipt.uncertain() >= if self.story.skips() { 1 } else { 4 },
            "media_refused" => self.met(Fault::Blocked) || self.met(Fault::MayNotAttach),
            _ => false,
        };
        let (holds, law) = match receipt.status() {
            Status::Cancelled => (matches!(self.script.close, Close::Cancel | Close::CancelLater(_)), "not cancelled"),
            Status::Failed | Status::Partial => (is_halted || has_loss, "it failed for a passing cause"),
            Status::Interrupted => (!self.produced.handed_over, "a complete reply is interrupted"),
            status => (
                status.is_success() && self.produced.pushed.len() == self.script.events.len(),
                "it has not ended, or half a reply counts as whole",
            ),
        };
        self.check(holds, law);
        is_halted
    }

    fn judge_hidden_text(&self) {
        let hides_reasoning = self.story.settings.contains("reasoning: 'off'");
        for call in self.sim.calls() {
            self.check(!call.text.contains("think>") && !call.text.contains(SILENT_TOKEN), "a marker was shown");
            self.check(!(hides_reasoning && call.text.contains(MUSING)), "reasoning was shown");
        }
    }

    /// What is shown is all of the reply, or its start if it was halted. Each gap is a piece that was given up on.
    fn judge_gaps(&self, receipt: &Receipt, shown: BTreeSet<usize>, is_halted: bool) {
        let pushed = &self.produced.pushed;
        let reached = shown.last().map_or(0, |last| last + 1);
        self.check(reached <= self.written(pushed.len()), "words are shown that were never written");
        let durable = match self.last_write.filter(|_| !self.produced.handed_over && !receipt.status().is_success()) {
            Some(last_write) => pushed.iter().filter(|at| **at + COMMITTED_WITHIN < last_write).count(),
            None => pushed.len(),
        };
        let due = if is_halted { reached } else { self.written(durable).max(reached) };
        // Text before a tool may be cut off, but what shows of it is its start.
        let was_dropped = |word: &usize| {
            let interim = self.script.interim.iter().find(|interim| interim.contains(word));
            self.story.drops_interim_text() && interim.is_some_and(|it| shown.range(*word..it.end).next().is_none())
        };
        let missing: Vec<_> = (0..due).filter(|word| !shown.contains(word) && !was_dropped(word)).collect();
        let words_in_a_piece = self.story.limit.div_ceil(SHORTEST_WORD);
        let pieces: usize = missing.chunk_by(|a, b| a + 1 == *b).map(|gap| gap.len().div_ceil(words_in_a_piece)).sum();
        let may_lose = matches!(receipt.status(), Status::Partial | Status::Failed | Status::Cancelled);
        let given_up = if may_lose { receipt.uncertain() / if self.story.skips() { 1 } else { 4 } } else { 0 };
        self.check(pieces <= given_up as usize, &format!("words are missing: {missing:?}"));
    }

    /// A reply whose input had ended before another's began comes wholly before it.
    pub(super) fn judge_order(&self, later: &Self) {
        let is_earlier = self.produced.closed_at.zip(later.produced.pushed.first()).is_some_and(|(end, at)| end < *at);
        // An attachment that waits for the disk lets others pass.
        if !is_earlier || self.script.target != later.script.target || self.story.full_disk.is_some() {
            return;
        }
        let chat = self.chat();
        let last = chat.iter().rposition(|message| self.is_listed(message));
        let first = chat.iter().position(|message| later.is_listed(message));
        self.check(last.zip(first).is_none_or(|(last, first)| last < first), "a later reply overtook it");
    }
}

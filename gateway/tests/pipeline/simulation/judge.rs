//! Compares what a producer wrote with what the chat holds and what the receipt says.

use super::Produced;
use super::story::{Close, Script, Story};
use std::collections::HashMap;
use std::time::Duration;
use tokio::time::Instant;
use tutur::channels::CallKind;
use tutur::channels::simulator::{Call, CallOutcome, Fault, Message, Simulator};
use tutur::{Event, Receipt, Status};

/// Input older than this is on disk, even if nobody waited for it.
const COMMITTED_WITHIN: Duration = Duration::from_millis(300);

pub(super) struct Case<'a> {
    pub(super) story: &'a Story,
    pub(super) sim: &'a Simulator,
    pub(super) script: &'a Script,
    pub(super) produced: Produced,
    pub(super) crashed_at: Option<Instant>,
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

    pub(super) fn judge(&self, receipt: Option<&Receipt>) {
        let chat = self.sim.messages(self.script.target.address().chat());
        let own: Vec<&Message> = chat.iter().filter(|message| !self.words(&message.text).is_empty()).collect();
        let check = |holds: bool, law: &str| {
            if !holds {
                let shown: Vec<_> = own.iter().map(|message| (&message.id, self.words(&message.text))).collect();
                let Story { channel, settings, .. } = self.story;
                panic!("{law}\n{channel}: {settings}\n{:?} {receipt:?}\n{shown:?}", self.script.close);
            }
        };
        let Some(receipt) = receipt else {
            return check(
                own.is_empty() && !self.produced.handed_over,
                "a reply that was begun or accepted is forgotten",
            );
        };
        let status = receipt.status();
        let shut_out = self.sim.calls().iter().any(|call| call.outcome == CallOutcome::Fault(Fault::Blocked))
            && matches!(receipt.reason(), Some("blocked" | "forbidden" | "refused" | "window_closed"));
        let halted = status == Status::Cancelled || shut_out;
        let skipped = receipt.reason() == Some("uncertain") && receipt.uncertain() > 0;
        match status {
            Status::Cancelled => {
                check(matches!(self.script.close, Close::Cancel | Close::CancelLater(_)), "not cancelled")
            }
            Status::Failed | Status::Partial => check(halted || skipped, "it failed for a passing cause"),
            Status::Interrupted => check(!self.produced.handed_over, "a complete reply is interrupted"),
            _ => check(status.is_success(), "it has not ended"),
        }

        // Slack's receipts name an attachment by its file, not by its message.
        let is_listed = |message: &Message| {
            receipt.messages().any(|id| id.as_str() == message.id)
                || self.story.channel == "slack" && message.attachment.is_some() && receipt.uncertain() == 0
        };
        let (listed, strays): (Vec<&Message>, Vec<_>) = own.iter().partition(|message| is_listed(message));
        check(strays.is_empty() || receipt.uncertain() > 0, "a message is in the chat that the receipt does not own");
        let mut distinct_strays: Vec<_> = strays.iter().map(|message| &message.text).collect();
        distinct_strays.dedup();
        let uncounted = distinct_strays.len() > receipt.uncertain() as usize && self.story.channel != "slack";
        check(!uncounted, "more pieces are repeated than are counted as uncertain");
        if !halted && (self.story.channel == "matrix" || self.story.channel == "discord" && !self.outlasted_the_nonce())
        {
            check(receipt.uncertain() == 0, "a piece is uncertain although the platform has keys");
        }

        // A replaced preview stays, and is listed, if the bot is shut out just as it deletes it.
        let undeletable = |message: &Message| {
            let deletes = |call: &Call| call.kind == CallKind::Delete && call.message.as_ref() == Some(&message.id);
            let refused = |call: &Call| matches!(call.outcome, CallOutcome::Fault(Fault::Blocked));
            is_listed(message) && self.sim.calls().iter().any(|call| deletes(call) && refused(call))
        };
        let counted =
            |message: &&&Message| is_listed(message) || self.story.channel == "slack" && message.attachment.is_some();
        let mut shown: Vec<_> = own
            .iter()
            .filter(counted)
            .filter(|message| !undeletable(message))
            .map(|message| self.words(&message.text))
            .collect();
        if listed.len() < shown.len() {
            shown.dedup();
        }
        let shown = shown.concat();
        check(status != Status::Failed || listed.is_empty(), "it failed although some of it is confirmed");
        // A reply that is stopped while it replaces its preview keeps both.
        let may_overlap = (halted || skipped) && !self.story.settings.starts_with("blockStreaming");
        check(may_overlap || shown.is_sorted_by(|a, b| a < b), "words are repeated or out of order");
        if halted || skipped {
            return;
        }
        let pushed = &self.produced.pushed;
        let durable = match self.crashed_at {
            Some(crash) if status == Status::Interrupted => {
                pushed.iter().filter(|at| **at + COMMITTED_WITHIN < crash).count()
            }
            _ => pushed.len(),
        };
        check(shown.iter().copied().eq(0..shown.len()), "words are missing in the middle");
        check(
            (self.written(durable)..=self.written(pushed.len())).contains(&shown.len()),
            "words are missing at the end",
        );
        check(
            status == Status::Interrupted || pushed.len() == self.script.events.len(),
            "half a reply counts as whole",
        );
    }
}

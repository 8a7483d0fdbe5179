//! Where a reply's events enter: they are charged, recorded and queued without ever making the producer wait.

use super::memory::Memory;
use crate::config::Limits;
use crate::store::{Ending, ReplyLog};
use crate::sync::lock;
use crate::{Error, ErrorKind, Event};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::Waker;
use tokio::time::Instant;
use tutur_channels::{Halt, MediaSource, Problem};

/// Events that cannot be joined take memory beyond their text, so their number is bounded too.
const MOST_MARKS: usize = 100_000;
/// An error goes into the log and the receipt, which outlive the reply.
const LONGEST_ERROR: usize = 2048;

pub(crate) struct Door {
    inbox: Mutex<Inbox>,
    memory: Arc<Memory>,
    limits: Limits,
}

#[derive(Default)]
struct Inbox {
    arrivals: Arrivals,
    closed: bool,
    /// The input had a clean end.
    whole: bool,
    waker: Option<Waker>,
    log: Option<Arc<dyn ReplyLog>>,
    text_bytes: usize,
    marks: usize,
    run: Run,
    /// The part of `text_bytes` that is still charged to the shared memory.
    charged: usize,
    /// While less than this is charged, text alone cannot make the pipeline send anything.
    hush: usize,
    /// The producer's last sign of life.
    heard_at: Option<Instant>,
}

/// Which run of deltas an event belongs to.
#[derive(Clone, Copy, Default, PartialEq)]
enum Run {
    #[default]
    None,
    Text,
    Reasoning,
    /// It is only a sign of life.
    Unchanged,
}

/// What has come since the reply actor last looked. Deltas that arrive together are joined, so a fast producer costs
/// the pipeline one message and not one for each.
#[derive(Default)]
pub(super) struct Arrivals {
    pub(super) events: Vec<Event>,
    pub(super) ending: Option<Ending>,
    pub(super) halt: Option<Halt>,
}

/// Adds an event to a list, joined to the last one if both are deltas of one kind.
pub(crate) fn append(events: &mut Vec<Event>, event: Event) {
    match (events.last_mut(), event) {
        (Some(Event::TextDelta(last)), Event::TextDelta(more))
        | (Some(Event::ReasoningDelta(last)), Event::ReasoningDelta(more)) => last.push_str(&more),
        (_, event) => events.push(event),
    }
}

/// The same for text, which needs no allocation of its own if it can be joined.
pub(crate) fn append_text(events: &mut Vec<Event>, text: &str) {
    match events.last_mut() {
        Some(Event::TextDelta(last)) => last.push_str(text),
        _ => events.push(text.into()),
    }
}

fn text_bytes(event: &Event) -> usize {
    match event {
        Event::TextDelta(text) | Event::ReasoningDelta(text) | Event::ToolStart(text) | Event::ToolSummary(text) => {
            text.len()
        }
        Event::Media(media) => {
            let name = match media.source() {
                MediaSource::Url(name) | MediaSource::File { name, .. } => name.len(),
                _ => 0,
            };
            name + media.caption().map_or(0, str::len)
        }
        Event::TextEnd | Event::MessageEnd | Event::Error(_) => 0,
    }
}

fn wake(mut inbox: MutexGuard<'_, Inbox>) {
    let waker = inbox.waker.take();
    drop(inbox);
    waker.into_iter().for_each(Waker::wake);
}

/// Waking an actor costs more than all else that a delta does, so text waits here for as long as that changes nothing.
fn wake_for_text(inbox: MutexGuard<'_, Inbox>) {
    if inbox.charged >= inbox.hush {
        wake(inbox);
    }
}

impl Door {
    pub(crate) fn new(memory: Arc<Memory>, limits: Limits) -> Self {
        Self { inbox: Mutex::default(), memory, limits }
    }

    /// Takes the events of a reply from the outbox. They were accepted once, so no limit refuses them now.
    pub(crate) fn restore(&self, events: Vec<Event>) {
        let mut inbox = lock(&self.inbox);
        inbox.charged = events.iter().map(text_bytes).sum();
        inbox.text_bytes = inbox.charged;
        self.memory.force(inbox.charged);
        inbox.arrivals.events = events;
    }

    pub(crate) fn record_to(&self, log: Arc<dyn ReplyLog>) {
        lock(&self.inbox).log = Some(log);
    }

    pub(crate) fn log(&self) -> Option<Arc<dyn ReplyLog>> {
        lock(&self.inbox).log.clone()
    }

    /// Whether nothing that could be shown has come.
    pub(crate) fn is_empty(&self) -> bool {
        lock(&self.inbox).text_bytes == 0
    }

    /// Whether the reply is still open, with all of its input.
    pub(crate) fn is_whole(&self) -> bool {
        lock(&self.inbox).whole
    }

    pub(super) fn hush_below(&self, bytes: usize) {
        lock(&self.inbox).hush = bytes;
    }

    pub(super) fn heard_at(&self) -> Option<Instant> {
        lock(&self.inbox).heard_at
    }

    pub(super) fn push_text(&self, text: &str) -> Result<(), Error> {
        let mut inbox = self.admit(text.len(), Run::Text)?;
        if let Some(log) = &inbox.log {
            log.add_text(text);
        }
        append_text(&mut inbox.arrivals.events, text);
        wake_for_text(inbox);
        Ok(())
    }

    pub(super) fn push(&self, event: Event) -> Result<(), Error> {
        let event = match event {
            Event::TextDelta(text) if !text.is_empty() => return self.push_text(&text),
            Event::Error(mut message) => {
                message.truncate(message.floor_char_boundary(LONGEST_ERROR));
                drop(self.admit(0, Run::Unchanged)?);
                self.close(Ending::Broken(Problem::new("agent_error", message)));
                return Ok(());
            }
            Event::Media(media) => Event::Media(self.memory.hold(media, &self.limits).map_err(|it| self.refuse(it))?),
            event => event,
        };
        let is_delta = matches!(event, Event::TextDelta(_) | Event::ReasoningDelta(_));
        let bytes = text_bytes(&event);
        let run = match (is_delta, bytes) {
            (false, _) => Run::None,
            (true, 0) => Run::Unchanged,
            (true, _) => Run::Reasoning,
        };
        let mut inbox = self.admit(bytes, run)?;
        if bytes > 0 || !is_delta {
            if let Some(log) = &inbox.log {
                log.add_event(&event);
            }
            append(&mut inbox.arrivals.events, event);
        }
        if is_delta {
            wake_for_text(inbox)
        } else {
            wake(inbox)
        }
        Ok(())
    }

    fn admit(&self, bytes: usize, run: Run) -> Result<MutexGuard<'_, Inbox>, Error> {
        let mut inbox = lock(&self.inbox);
        if inbox.closed {
            return Err(Error::new(ErrorKind::Ended, "the reply has ended"));
        }
        let marks = usize::from(run == Run::None || run != Run::Unchanged && run != inbox.run);
        let too_large = |message| Err(Error::new(ErrorKind::TooLarge, message));
        let limit = self.limits.reply_bytes;
        let admitted = if inbox.text_bytes + bytes > limit {
            too_large(format!("the reply is over {limit} bytes of text, the limit in gateway.limits.replyBytes"))
        } else if inbox.marks + marks > MOST_MARKS {
            too_large(format!("the reply has over {MOST_MARKS} events, counting a run of deltas as one"))
        } else {
            self.memory.charge(bytes, &self.limits)
        };
        if let Err(error) = admitted {
            drop(inbox);
            return Err(self.refuse(error));
        }
        inbox.text_bytes += bytes;
        inbox.charged += bytes;
        inbox.marks += marks;
        if run != Run::Unchanged {
            inbox.run = run;
        }
        inbox.heard_at = Some(Instant::now());
        Ok(inbox)
    }

    /// A refusal ends the input: a producer that carried on would leave a hole in the text.
    pub(super) fn refuse(&self, error: Error) -> Error {
        self.close(Ending::Broken(error.problem()));
        error
    }

    /// Ends the input, unless it has ended.
    pub(crate) fn close(&self, ending: Ending) {
        let mut inbox = lock(&self.inbox);
        if !std::mem::replace(&mut inbox.closed, true) {
            if let Some(log) = &inbox.log {
                log.add_ending(&ending);
            }
            inbox.whole = matches!(ending, Ending::Complete);
            inbox.arrivals.ending = Some(ending);
            wake(inbox);
        }
    }

    /// Ends the input and the delivery.
    pub(crate) fn halt(&self, halt: Halt) {
        let mut inbox = lock(&self.inbox);
        inbox.closed = true;
        if let (Halt::Cancelled, Some(log)) = (&halt, &inbox.log) {
            log.add_cancel();
        }
        inbox.arrivals.halt.get_or_insert(halt);
        wake(inbox);
    }

    /// Swaps what has arrived for `empty`, whose list is reused.
    pub(super) fn take(&self, empty: &mut Arrivals, waker: &Waker) {
        let mut inbox = lock(&self.inbox);
        std::mem::swap(&mut inbox.arrivals, empty);
        inbox.waker.get_or_insert_with(|| waker.clone());
    }

    /// These bytes are confirmed, or will never be shown.
    pub(super) fn release(&self, bytes: usize) {
        let mut inbox = lock(&self.inbox);
        let bytes = bytes.min(inbox.charged);
        inbox.charged -= bytes;
        self.memory.release(bytes);
    }

    /// The reply is over, though its handles may live on.
    pub(crate) fn vacate(&self) {
        let left = std::mem::replace(&mut *lock(&self.inbox), Inbox { closed: true, ..Inbox::default() });
        self.memory.release(left.charged);
    }
}

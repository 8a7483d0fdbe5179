//! Where a reply's events enter: they are charged, filtered, recorded and queued without making the producer wait.

use super::memory::Memory;
use super::planner::Planner;
use super::step::{self, Step, Steps};
use super::text_copy::TextCopy;
use crate::outbox::{ReplyLog, StepWriter};
use crate::questions::Asked;
use crate::{Error, ErrorKind, Ticket};
use parking_lot::{Mutex, MutexGuard};
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;
use tokio::time::Instant;
use tutur_channels::{Halt, LongCode, Media, Problem, QueuePlace};
use tutur_config::{Limits, Settings};
use tutur_streams::Event;
use tutur_streams::redact::Rules;

/// Events that cannot be joined take memory beyond their text, so their number is bounded too.
const MOST_EVENTS: usize = 100_000;
/// An error goes into the log and the receipt, which outlive the reply.
const LONGEST_ERROR: usize = 2048;

/// The queue between a reply's producer and its actor.
pub struct InputQueue {
    state: Mutex<InputState>,
    memory: Arc<Memory>,
    limits: Limits,
    /// For errors, which may come when the planner is gone.
    redact: Rules,
    /// Not where long code becomes a file: a checkpoint counts those, so a replay must find the same ones.
    blanks_discarded_text: bool,
}

#[derive(Default)]
struct InputState {
    /// `None` once the input has ended.
    planner: Option<Box<Planner>>,
    arrivals: Arrivals,
    /// The input had a clean end.
    whole: bool,
    /// Delivery has ended too.
    is_over: bool,
    waker: Option<Waker>,
    log: Option<Arc<ReplyLog>>,
    place: Option<QueuePlace>,
    copy: Option<Box<TextCopy>>,
    text_bytes: usize,
    /// The bytes of answer text that have left the planner. Redaction can make them more than came in.
    planned_bytes: usize,
    /// A run of deltas counts as one.
    events: usize,
    last_kind: InputKind,
    /// The part of `text_bytes` that is still charged to the shared memory.
    charged: usize,
    /// While less than this is charged, text alone cannot lead to a call, so it does not wake the actor.
    wake_threshold: usize,
    /// When the producer last sent anything.
    heard_at: Option<Instant>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum InputKind {
    #[default]
    Other,
    Text,
    Reasoning,
    /// An empty delta, which only shows that the producer is still there.
    KeepAlive,
}

/// What has come since the reply actor last looked. Deltas that arrive together are joined, so a fast producer costs
/// the pipeline one message and not one for each.
#[derive(Default)]
pub(super) struct Arrivals {
    pub(super) steps: Vec<Step>,
    pub(super) halt: Option<Halt>,
}

/// Hands the planner's steps to the actor and to the outbox.
struct Output<'a, 'log> {
    steps: &'a mut Vec<Step>,
    log: Option<StepWriter<'log>>,
    copy: Option<&'a mut TextCopy>,
    queue: &'a InputQueue,
    planned_bytes: &'a mut usize,
    dropped: usize,
}

impl Steps for Output<'_, '_> {
    fn text(&mut self, text: &str) {
        self.log.iter_mut().for_each(|log| log.text(text));
        self.copy.iter_mut().for_each(|copy| copy.add_text(text));
        *self.planned_bytes += text.len();
        step::append_text(self.steps, text);
    }

    fn step(&mut self, step: Step) {
        self.log.iter_mut().for_each(|log| log.step(&step));
        self.copy.iter_mut().for_each(|copy| copy.add(&step));
        self.queue.append(self.steps, step);
    }

    fn dropped(&mut self, bytes: usize) {
        self.dropped += bytes;
    }

    fn hold(&mut self, media: Media) -> Option<Media> {
        self.queue.memory.hold(media, &self.queue.limits).ok()
    }
}

fn wake(mut state: MutexGuard<'_, InputState>) {
    let waker = state.waker.take();
    drop(state);
    waker.into_iter().for_each(Waker::wake);
}

/// Waking an actor costs more than all else that a delta does, so text waits here for as long as that changes nothing.
fn wake_for_text(state: MutexGuard<'_, InputState>) {
    if state.charged >= state.wake_threshold && !state.arrivals.steps.is_empty() {
        wake(state);
    }
}

/// For a caller that feeds a reply from a request, and answers according to how its input ended.
impl InputQueue {
    /// The queue of this reply.
    pub fn of(ticket: &Ticket) -> &Self {
        &ticket.0.input
    }

    /// Whether nothing that could be shown has come.
    pub fn is_empty(&self) -> bool {
        self.state.lock().text_bytes == 0
    }

    /// Whether it still takes events.
    pub fn is_open(&self) -> bool {
        self.state.lock().planner.is_some()
    }

    /// Whether the reply is still open, with all of its input.
    pub fn is_whole(&self) -> bool {
        self.state.lock().whole
    }

    /// Ends the input for this reason, which it gives back. What came before is still delivered.
    pub fn interrupt(&self, error: Error) -> Error {
        let error = self.redacted(&error);
        self.close(Some(error.problem()));
        error
    }

    /// Ends the input and the delivery for this reason.
    pub fn fail(&self, error: &Error) {
        self.halt(Halt::Failed(self.redacted(error).problem()));
    }

    /// A decoder's error may quote the input.
    fn redacted(&self, error: &Error) -> Error {
        Error::new(error.kind(), self.redact.redact_error(&error.to_string()))
    }
}

impl InputQueue {
    pub(crate) fn new(memory: Arc<Memory>, limits: Limits, settings: &Settings) -> Self {
        let state = InputState { planner: Some(Box::new(Planner::new(settings))), ..InputState::default() };
        let blanks_discarded_text = settings.long_code == LongCode::Split;
        Self { state: Mutex::new(state), memory, limits, redact: settings.redact.clone(), blanks_discarded_text }
    }

    fn append(&self, steps: &mut Vec<Step>, step: Step) {
        if self.blanks_discarded_text && matches!(step, Step::Discard) {
            step::blank_last_text(steps);
        }
        step::append(steps, step);
    }

    /// Takes steps from the outbox. They were accepted once, so no limit refuses them now.
    pub(crate) fn restore(&self, mut steps: Vec<Step>) {
        for step in &mut steps {
            if let Step::Media(media) = step {
                *media = self.memory.hold_regardless(media.clone());
            }
        }
        let mut state = self.state.lock();
        let Some(planner) = &mut state.planner else { return };
        steps.iter().for_each(|step| planner.restore(step));
        if let Some(Step::End(summary)) = steps.last() {
            (state.planner, state.whole) = (None, summary.interruption.is_none());
            state.place.iter().for_each(QueuePlace::mark_complete);
        }
        state.copy.iter_mut().for_each(|copy| steps.iter().for_each(|step| copy.add(step)));
        let bytes = steps.iter().map(Step::text_bytes).sum();
        (state.charged, state.text_bytes) = (state.charged + bytes, state.text_bytes + bytes);
        self.memory.charge_regardless(bytes);
        steps.into_iter().for_each(|step| self.append(&mut state.arrivals.steps, step));
        wake(state);
    }

    /// Makes this the queue of a repeat, whose first reply is another node's.
    pub(crate) fn stand_in(&self, is_whole: bool) {
        let mut state = self.state.lock();
        (state.planner, state.log, state.whole) = (None, None, is_whole);
    }

    /// Call it before any input.
    pub(crate) fn keep_copy(&self) {
        self.state.lock().copy = Some(Box::default());
    }

    pub(crate) fn take_copy(&self) -> Option<String> {
        self.state.lock().copy.take().map(|copy| copy.finish())
    }

    pub(crate) fn record_to(&self, log: Arc<ReplyLog>) {
        self.state.lock().log = Some(log);
    }

    /// The reply's place in its chat is fixed as its input ends, however long its text then takes to cut.
    pub(crate) fn keep_order_by(&self, place: QueuePlace) {
        let mut state = self.state.lock();
        if state.planner.is_none() {
            place.mark_complete();
        }
        state.place = Some(place);
    }

    pub(crate) fn log(&self) -> Option<Arc<ReplyLog>> {
        self.state.lock().log.clone()
    }

    pub(super) fn is_over(&self) -> bool {
        self.state.lock().is_over
    }

    pub(super) fn set_wake_threshold(&self, bytes: usize) {
        self.state.lock().wake_threshold = bytes;
    }

    pub(crate) fn heard_at(&self) -> Option<Instant> {
        self.state.lock().heard_at
    }

    pub(super) fn push_text(&self, text: &str) -> Result<(), Error> {
        if text.is_empty() {
            return self.admit(0, InputKind::KeepAlive).map(drop);
        }
        let mut state = self.admit(text.len(), InputKind::Text)?;
        self.plan(&mut state, |planner, out| planner.handle_text(text, out));
        wake_for_text(state);
        Ok(())
    }

    pub(super) fn push(&self, event: Event) -> Result<(), Error> {
        let (event, kind) = match event {
            Event::TextDelta(text) => return self.push_text(&text),
            Event::ReasoningDelta(text) if text.is_empty() => return self.push_text(""),
            Event::ReasoningDelta(_) => (event, InputKind::Reasoning),
            Event::Error(message) => {
                let mut message = self.redact.redact_error(&message);
                message.truncate(message.floor_char_boundary(LONGEST_ERROR));
                self.push_text("")?;
                self.close(Some(Problem::new("agent_error", message)));
                return Ok(());
            }
            Event::Media(media) => {
                let held = self.memory.hold(media, &self.limits).map_err(|error| self.interrupt(error))?;
                (Event::Media(held), InputKind::Other)
            }
            event => (event, InputKind::Other),
        };
        let mut state = self.admit(step::event_bytes(&event), kind)?;
        self.plan(&mut state, |planner, out| planner.handle(event, out));
        if kind == InputKind::Reasoning {
            wake_for_text(state)
        } else {
            wake(state)
        }
        Ok(())
    }

    /// `open` makes the question known, once it is sure to be among the steps and before delivery can come to it.
    pub(super) fn push_question(
        &self,
        asked: &Arc<Asked>,
        open: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut state = self.admit(asked.text_bytes(), InputKind::Other)?;
        if let Err(error) = open() {
            drop(state);
            return Err(self.interrupt(error));
        }
        self.plan(&mut state, |planner, out| planner.handle_question(asked.clone(), out));
        wake(state);
        Ok(())
    }

    /// Whether the input is open, and the last thing that it had to show was a question.
    pub(crate) fn ends_in_question(&self) -> bool {
        self.state.lock().planner.as_ref().is_some_and(|planner| planner.ends_in_question)
    }

    /// Charges an event. A refusal ends the input: a producer that carried on would leave a hole in the text.
    fn admit(&self, bytes: usize, kind: InputKind) -> Result<MutexGuard<'_, InputState>, Error> {
        let mut state = self.state.lock();
        if state.planner.is_none() {
            return Err(Error::new(ErrorKind::Ended, "the reply has ended"));
        }
        let events = usize::from(kind == InputKind::Other || kind != InputKind::KeepAlive && kind != state.last_kind);
        let too_large = |message| Err(Error::new(ErrorKind::TooLarge, message));
        let limit = self.limits.reply_bytes;
        let admitted = if state.text_bytes + bytes > limit {
            too_large(format!("the reply is over {limit} bytes of text, the limit in gateway.limits.replyBytes"))
        } else if state.events + events > MOST_EVENTS {
            too_large(format!("the reply has over {MOST_EVENTS} events, counting a run of deltas as one"))
        } else {
            self.memory.charge(bytes, &self.limits)
        };
        if let Err(error) = admitted {
            drop(state);
            return Err(self.interrupt(error));
        }
        state.text_bytes += bytes;
        state.charged += bytes;
        state.events += events;
        if kind != InputKind::KeepAlive {
            state.last_kind = kind;
        }
        state.heard_at = Some(Instant::now());
        Ok(state)
    }

    /// Runs the planner, unless the input has ended.
    fn plan(&self, state: &mut InputState, plan: impl FnOnce(&mut Planner, &mut Output<'_, '_>)) {
        let InputState { planner: Some(planner), arrivals, log, planned_bytes, copy, .. } = state else { return };
        let run = |log: Option<StepWriter<'_>>| {
            let copy = copy.as_deref_mut();
            let mut output = Output { steps: &mut arrivals.steps, log, copy, queue: self, planned_bytes, dropped: 0 };
            plan(planner, &mut output);
            output.dropped
        };
        let dropped = match log {
            Some(log) => log.add_steps(|writer| run(Some(writer))),
            None => run(None),
        };
        if state.planned_bytes > state.text_bytes {
            let growth = state.planned_bytes - state.text_bytes;
            self.memory.charge_regardless(growth);
            (state.text_bytes, state.charged) = (state.planned_bytes, state.charged + growth);
        }
        if dropped > 0 {
            self.release_from(state, dropped);
        }
    }

    /// Ends the input, cleanly or for this reason, unless it has ended.
    pub(crate) fn close(&self, interruption: Option<Problem>) {
        let mut state = self.state.lock();
        if state.planner.is_some() {
            state.whole = interruption.is_none();
            self.plan(&mut state, |planner, out| planner.end(interruption, out));
            state.planner = None;
            state.place.iter().for_each(QueuePlace::mark_complete);
            state.log.iter().for_each(|log| log.note_end_of_input(None));
            wake(state);
        }
    }

    pub(crate) fn close_as_idle(&self, limit: Duration) {
        let message = format!("the producer sent nothing for {limit:?}, the limit in gateway.limits.idleMs");
        self.close(Some(Problem::new("idle", message)));
    }

    /// Ends the input and the delivery.
    pub(crate) fn halt(&self, halt: Halt) {
        let mut state = self.state.lock();
        state.planner = None;
        match (&halt, &state.log) {
            (Halt::Cancelled, Some(log)) => log.add_cancel(),
            (Halt::Failed(problem), Some(log)) => log.note_end_of_input(Some(problem)),
            _ => {}
        }
        state.arrivals.halt.get_or_insert(halt);
        wake(state);
    }

    /// Stops the delivery here, and leaves the input open for the account's next owner to follow.
    pub(crate) fn suspend_delivery(&self) {
        let mut state = self.state.lock();
        state.log.iter().for_each(|log| log.relay());
        state.arrivals.halt.get_or_insert(Halt::Suspended);
        wake(state);
    }

    /// Makes this the queue of a reply that is delivered elsewhere. Only the store needs its steps.
    pub(crate) fn relay(&self) {
        let mut state = self.state.lock();
        state.log.iter().for_each(|log| log.relay());
        (state.place, state.copy, state.waker, state.wake_threshold) = (None, None, None, usize::MAX);
    }

    /// For such a queue: waits for the next halt.
    pub(crate) async fn halted(&self) -> Halt {
        std::future::poll_fn(|task| {
            let mut state = self.state.lock();
            state.waker = Some(task.waker().clone());
            std::mem::take(&mut state.arrivals).halt.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    /// Swaps what has arrived for `empty`, whose list is reused.
    pub(super) fn take(&self, empty: &mut Arrivals, waker: &Waker) {
        let mut state = self.state.lock();
        std::mem::swap(&mut state.arrivals, empty);
        state.waker.get_or_insert_with(|| waker.clone());
    }

    /// These bytes are confirmed, or will never be shown.
    pub(super) fn release(&self, bytes: usize) {
        self.release_from(&mut self.state.lock(), bytes);
    }

    fn release_from(&self, state: &mut InputState, bytes: usize) {
        let bytes = bytes.min(state.charged);
        state.charged -= bytes;
        self.memory.release(bytes);
    }

    /// Frees all that the queue holds. The reply is over, though its handles may live on.
    pub(crate) fn clear(&self) {
        let left = std::mem::replace(&mut *self.state.lock(), InputState { is_over: true, ..InputState::default() });
        left.log.iter().for_each(|log| log.note_end_of_reply());
        self.memory.release(left.charged);
    }
}

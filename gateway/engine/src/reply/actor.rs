//! The actor that feeds a reply's steps to its stages, and makes its receipt.

use super::handle::SharedReply;
use super::input::Arrivals;
use super::stages::Route;
use super::step::Step;
use crate::Receipt;
use crate::receipt::InputSummary;
use actix::{Actor, ActorContext, ActorFuture, Addr, AsyncContext, Context, Handler, Message, MessageResult};
use std::collections::VecDeque;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use tokio::time::Instant;
use tutur_channels::{Courier, Parcel, Problem, Report};
use tutur_chunker::{Confirmation, Envelope};

/// How much text goes to the stages before other replies on the thread get their turn.
const BYTES_AT_ONCE: usize = 4 << 10;
/// What a step with little or no text counts for.
const LEAST_STEP_BYTES: usize = 16;

pub(super) struct ReplyActor {
    shared: Arc<SharedReply>,
    route: Route,
    courier: Addr<Courier>,
    arrivals: Arrivals,
    /// Steps that have arrived and wait for their turn.
    backlog: VecDeque<Step>,
    /// How much of the backlog's first text has gone to the stages.
    text_fed: usize,
    idle: Duration,
    opened_at: Instant,
    /// Notes and attachments to pass over, because an earlier process took them.
    parcels_taken: usize,
    /// The source offset up to which memory has been given back.
    released: usize,
    /// Set once the input has ended.
    summary: Option<InputSummary>,
}

impl ReplyActor {
    pub(super) fn new(
        shared: Arc<SharedReply>,
        route: Route,
        courier: Addr<Courier>,
        idle: Duration,
        parcels_taken: usize,
    ) -> Self {
        let (arrivals, opened_at) = (Arrivals::default(), Instant::now());
        Self {
            shared,
            route,
            courier,
            arrivals,
            backlog: VecDeque::new(),
            text_fed: 0,
            idle,
            opened_at,
            parcels_taken,
            released: 0,
            summary: None,
        }
    }

    /// Does a bounded share of the work. Tells whether more is left.
    fn work(&mut self) -> bool {
        if let Some(halt) = self.arrivals.halt.take() {
            (self.arrivals, self.backlog) = Default::default();
            self.courier.do_send(halt);
        }
        self.backlog.extend(self.arrivals.steps.drain(..));
        let mut fed = 0;
        while fed < BYTES_AT_ONCE
            && let Some(step) = self.next_step()
        {
            fed += step.text_bytes().max(LEAST_STEP_BYTES);
            self.handle_step(step);
        }
        self.route.pack() || !self.backlog.is_empty()
    }

    /// The next step, or the next slice of a long text.
    fn next_step(&mut self) -> Option<Step> {
        let Step::Text(text) = self.backlog.front()? else { return self.backlog.pop_front() };
        let start = std::mem::take(&mut self.text_fed);
        if text.len() <= BYTES_AT_ONCE {
            return self.backlog.pop_front();
        }
        let end = text.floor_char_boundary(start + BYTES_AT_ONCE);
        let slice = text[start..end].to_owned();
        if end < text.len() {
            self.text_fed = end;
        } else {
            self.backlog.pop_front();
        }
        Some(Step::Text(slice))
    }

    fn handle_step(&mut self, step: Step) {
        let envelope = match step {
            Step::Text(text) => Envelope::Text(text),
            Step::PartEnd => Envelope::TextEnd,
            Step::Discard => Envelope::Discard,
            Step::MessageEnd => Envelope::Barrier(Parcel::Break),
            Step::Note(_) | Step::Notice(_) | Step::Media(_) if self.parcels_taken > 0 => {
                self.parcels_taken -= 1;
                Envelope::Barrier(Parcel::Break)
            }
            Step::Note(markdown) => Envelope::Barrier(Parcel::Note(markdown)),
            Step::Notice(markdown) => Envelope::Barrier(Parcel::Notice(markdown)),
            Step::Media(media) => Envelope::Barrier(Parcel::Media(media)),
            Step::Activity(activity) => return self.route.activity(activity),
            Step::End(summary) => {
                self.summary = Some(summary);
                Envelope::End
            }
        };
        self.route.envelope(envelope);
    }

    fn watch_for_silence(&mut self, ctx: &mut Context<Self>) {
        let heard_at = self.shared.input.heard_at().unwrap_or(self.opened_at);
        let left = self.idle.saturating_sub(heard_at.elapsed());
        if left.is_zero() {
            let message = format!("the producer sent nothing for {:?}, the limit in gateway.limits.idleMs", self.idle);
            self.shared.input.close(Some(Problem::new("idle", message)));
        } else {
            ctx.run_later(left, Self::watch_for_silence);
        }
    }
}

/// Reads the input queue and works on it, whenever anything wakes the actor.
struct InputReader;

impl ActorFuture<ReplyActor> for InputReader {
    type Output = ();

    fn poll(
        self: Pin<&mut Self>,
        actor: &mut ReplyActor,
        _: &mut Context<ReplyActor>,
        task: &mut std::task::Context<'_>,
    ) -> Poll<()> {
        actor.shared.input.take(&mut actor.arrivals, task.waker());
        if actor.work() {
            // One poll asks for a wake-up, after the thread has seen to its other tasks and its sockets.
            let _ = pin!(tokio::task::yield_now()).poll(task);
        }
        Poll::Pending
    }
}

impl Actor for ReplyActor {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        ctx.spawn(InputReader);
        self.watch_for_silence(ctx);
    }
}

impl Handler<Confirmation> for ReplyActor {
    type Result = ();

    fn handle(&mut self, confirmation: Confirmation, _: &mut Context<Self>) {
        self.route.confirmation(&confirmation);
        let end = confirmation.source().end.max(self.released);
        self.shared.input.release(end - std::mem::replace(&mut self.released, end));
    }
}

/// Delivery has ended.
pub(super) struct Conclude(pub(super) Report);

impl Message for Conclude {
    type Result = Receipt;
}

impl Handler<Conclude> for ReplyActor {
    type Result = MessageResult<Conclude>;

    fn handle(&mut self, Conclude(report): Conclude, ctx: &mut Context<Self>) -> Self::Result {
        ctx.stop();
        if self.summary.is_none() {
            // The stages stop when the end passes them, or when nobody can send to them any more.
            self.route.envelope(Envelope::Discard);
            self.route.envelope(Envelope::End);
            self.route.pack();
        }
        MessageResult(Receipt::new(&self.shared.id, report, self.summary.take().unwrap_or_default()))
    }
}

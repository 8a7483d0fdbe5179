//! The actor that feeds a reply's steps to its stages, and makes its receipt.

use super::handle::SharedReply;
use super::input::Arrivals;
use super::stages::Route;
use super::step::Step;
use crate::Receipt;
use crate::receipt::InputSummary;
use actix::{Actor, ActorContext, ActorFuture, Addr, AsyncContext, Context, Handler, Message, MessageResult};
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use tokio::time::Instant;
use tutur_channels::{Courier, Parcel, Problem, Report};
use tutur_chunker::{Confirmation, Envelope};

pub(super) struct ReplyActor {
    shared: Arc<SharedReply>,
    route: Route,
    courier: Addr<Courier>,
    arrivals: Arrivals,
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
        Self { shared, route, courier, arrivals, idle, opened_at, parcels_taken, released: 0, summary: None }
    }

    fn handle_arrivals(&mut self) {
        if let Some(halt) = self.arrivals.halt.take() {
            self.arrivals = Arrivals::default();
            return self.courier.do_send(halt);
        }
        let mut steps = std::mem::take(&mut self.arrivals.steps);
        steps.drain(..).for_each(|step| self.handle_step(step));
        self.arrivals.steps = steps;
    }

    fn handle_step(&mut self, step: Step) {
        let envelope = match step {
            Step::Text(text) => Envelope::Text(text),
            Step::PartEnd => Envelope::TextEnd,
            Step::Discard => Envelope::Discard,
            Step::MessageEnd => Envelope::Barrier(Parcel::Break),
            Step::Note(_) | Step::Media(_) if self.parcels_taken > 0 => {
                self.parcels_taken -= 1;
                Envelope::Barrier(Parcel::Break)
            }
            Step::Note(markdown) => Envelope::Barrier(Parcel::Note(markdown)),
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

/// Reads the input queue whenever it wakes the actor.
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
        actor.handle_arrivals();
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
            // The stages stop when the end passes them.
            self.route.envelope(Envelope::Discard);
            self.route.envelope(Envelope::End);
        }
        MessageResult(Receipt::new(&self.shared.id, report, self.summary.take().unwrap_or_default()))
    }
}

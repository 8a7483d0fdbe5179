//! The actor that owns a reply's filter, its final path and its receipt.

use super::door::Arrivals;
use super::handle::Slot;
use super::script::{Script, Stage};
use super::stages::Route;
use crate::Receipt;
use crate::receipt::InputSummary;
use crate::store::Ending;
use actix::{Actor, ActorContext, ActorFuture, Addr, AsyncContext, Context, Handler, Message, MessageResult};
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use tokio::time::Instant;
use tutur_channels::{Courier, Parcel, Problem, Report};
use tutur_chunker::{Confirmation, Envelope};
use tutur_telegram_preview::Activity;

pub(super) struct ReplyActor {
    script: Script,
    outlet: Outlet,
    courier: Addr<Courier>,
    arrivals: Arrivals,
    idle: Duration,
    opened_at: Instant,
    /// The source offset up to which memory has been given back.
    released: usize,
    /// Set once the input has ended.
    summary: Option<InputSummary>,
}

struct Outlet {
    route: Route,
    slot: Arc<Slot>,
}

impl Stage for Outlet {
    fn text(&mut self, text: &str) {
        self.route.text(text);
    }

    fn envelope(&mut self, envelope: Envelope<Parcel>) {
        self.route.envelope(envelope);
    }

    fn activity(&mut self, activity: Activity) {
        self.route.activity(activity);
    }

    fn dropped(&mut self, bytes: usize) {
        self.slot.door.release(bytes);
    }
}

impl ReplyActor {
    pub(super) fn new(slot: Arc<Slot>, script: Script, route: Route, courier: Addr<Courier>, idle: Duration) -> Self {
        let (outlet, arrivals, opened_at) = (Outlet { route, slot }, Arrivals::default(), Instant::now());
        Self { script, outlet, courier, arrivals, idle, opened_at, released: 0, summary: None }
    }

    fn handle_arrivals(&mut self) {
        if let Some(halt) = self.arrivals.halt.take() {
            self.arrivals = Arrivals::default();
            return self.courier.do_send(halt);
        }
        for event in self.arrivals.events.drain(..) {
            self.script.handle(event, &mut self.outlet);
        }
        if let Some(ending) = self.arrivals.ending.take() {
            self.summary = Some(self.script.end(ending, &mut self.outlet));
        }
    }

    fn watch_for_silence(&mut self, ctx: &mut Context<Self>) {
        let heard_at = self.outlet.slot.door.heard_at().unwrap_or(self.opened_at);
        let left = self.idle.saturating_sub(heard_at.elapsed());
        if left.is_zero() {
            let message = format!("the producer sent nothing for {:?}, the limit in gateway.limits.idleMs", self.idle);
            self.outlet.slot.door.close(Ending::Broken(Problem::new("idle", message)));
        } else {
            ctx.run_later(left, Self::watch_for_silence);
        }
    }
}

/// Reads the door whenever it wakes the actor.
struct Doorbell;

impl ActorFuture<ReplyActor> for Doorbell {
    type Output = ();

    fn poll(
        self: Pin<&mut Self>,
        actor: &mut ReplyActor,
        _: &mut Context<ReplyActor>,
        task: &mut std::task::Context<'_>,
    ) -> Poll<()> {
        actor.outlet.slot.door.take(&mut actor.arrivals, task.waker());
        actor.handle_arrivals();
        Poll::Pending
    }
}

impl Actor for ReplyActor {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        ctx.spawn(Doorbell);
        self.watch_for_silence(ctx);
    }
}

impl Handler<Confirmation> for ReplyActor {
    type Result = ();

    fn handle(&mut self, confirmation: Confirmation, _: &mut Context<Self>) {
        let end = confirmation.source().end.max(self.released);
        self.outlet.slot.door.release(end - std::mem::replace(&mut self.released, end));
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
            self.outlet.envelope(Envelope::Discard);
            self.outlet.envelope(Envelope::End);
        }
        MessageResult(Receipt::new(&self.outlet.slot.id, report, self.summary.take().unwrap_or_default()))
    }
}

//! The preview as a stage of a pipeline.

use crate::{Activity, Preview};
use actix::{
    Actor, ActorContext, ActorFutureExt, AsyncContext, Context, Handler, Message, Recipient, SpawnHandle, WrapFuture,
};
use std::time::Instant;
use tutur_chunker::{Confirmation, Envelope};
use tutur_delivery::{FrameShown, Parcel};

impl Message for Activity {
    type Result = ();
}

/// Drives a [`Preview`]. It takes envelopes, [`Activity`], [`FrameShown`] and confirmations, and stops when the end
/// has passed.
pub struct PreviewActor {
    preview: Preview,
    next: Recipient<Envelope<Parcel>>,
    timer: Option<(Instant, SpawnHandle)>,
}

impl PreviewActor {
    /// An actor that sends to `next`, which is usually a [`Courier`](tutur_delivery::Courier).
    pub fn new(preview: Preview, next: Recipient<Envelope<Parcel>>) -> Self {
        Self { preview, next, timer: None }
    }

    fn step(&mut self, ctx: &mut Context<Self>, feed: impl FnOnce(&mut Preview, Instant)) {
        let now = tokio::time::Instant::now().into_std();
        feed(&mut self.preview, now);
        self.forward(ctx, now);
    }

    fn forward(&mut self, ctx: &mut Context<Self>, now: Instant) {
        while let Some(envelope) = self.preview.poll_output(now) {
            if matches!(envelope, Envelope::End) {
                ctx.stop();
            }
            self.next.do_send(envelope);
        }
        if self.preview.is_busy() {
            // Waiting, and not spawning, also keeps the mailbox from starting more steps meanwhile.
            let pause = tokio::task::yield_now().into_actor(self);
            return ctx.wait(pause.map(|(), actor, ctx| actor.step(ctx, |_, _| ())));
        }
        let Some(deadline) = self.preview.deadline() else { return };
        // A timer that fires early finds nothing due and is set again.
        if self.timer.is_none_or(|(armed, _)| deadline < armed) {
            if let Some((_, timer)) = self.timer {
                ctx.cancel_future(timer);
            }
            let timer = ctx.run_later(deadline.saturating_duration_since(now), |actor, ctx| {
                actor.timer = None;
                actor.forward(ctx, tokio::time::Instant::now().into_std());
            });
            self.timer = Some((deadline, timer));
        }
    }
}

impl Actor for PreviewActor {
    type Context = Context<Self>;
}

impl Handler<Envelope<Parcel>> for PreviewActor {
    type Result = ();

    fn handle(&mut self, envelope: Envelope<Parcel>, ctx: &mut Context<Self>) {
        self.step(ctx, |preview, now| preview.handle(envelope, now));
    }
}

impl Handler<Activity> for PreviewActor {
    type Result = ();

    fn handle(&mut self, activity: Activity, ctx: &mut Context<Self>) {
        self.step(ctx, |preview, now| preview.handle_activity(&activity, now));
    }
}

impl Handler<FrameShown> for PreviewActor {
    type Result = ();

    fn handle(&mut self, _: FrameShown, ctx: &mut Context<Self>) {
        self.step(ctx, Preview::handle_shown);
    }
}

impl Handler<Confirmation> for PreviewActor {
    type Result = ();

    fn handle(&mut self, confirmation: Confirmation, ctx: &mut Context<Self>) {
        self.step(ctx, |preview, _| preview.handle_confirmation(&confirmation));
    }
}

//! The delay as a pipeline stage.

use actix::{Actor, ActorContext, AsyncContext, Context, Handler, Recipient};
use tokio::time::Instant;
use tutur_chunker::{Confirmation, Envelope};

use crate::{Delay, DelayConfig};

/// Runs a [`Delay`] on tokio's clock.
///
/// Send it one [`Confirmation`] for each block that it lets out, or configure it
/// [`without_confirmations`](DelayConfig::without_confirmations). It stops once [`Envelope::End`] has passed. If all its
/// addresses are dropped, so that no confirmation can come, it sends on what still waits and stops.
pub struct DelayActor<B: Send + 'static> {
    delay: Delay<B>,
    next: Recipient<Envelope<B>>,
    timer_running: bool,
}

impl<B: Send + Unpin + 'static> DelayActor<B> {
    /// A stage that sends to `next`, with pauses fixed by `seed`.
    pub fn new(config: DelayConfig, seed: u64, next: Recipient<Envelope<B>>) -> Self {
        Self { delay: Delay::new(config, seed), next, timer_running: false }
    }

    fn send_and_set_timer(&mut self, context: &mut Context<Self>) {
        let now = Instant::now().into_std();
        while let Some(envelope) = self.delay.poll_envelope(now) {
            if matches!(envelope, Envelope::End) {
                context.stop();
            }
            self.next.do_send(envelope);
        }
        // A timer that is still running was set for this deadline or an earlier one.
        if let Some(deadline) = self.delay.deadline()
            && !self.timer_running
        {
            self.timer_running = true;
            context.run_later(deadline - now, |actor, context| {
                actor.timer_running = false;
                actor.send_and_set_timer(context);
            });
        }
    }
}

impl<B: Send + Unpin + 'static> Actor for DelayActor<B> {
    type Context = Context<Self>;

    fn stopped(&mut self, _: &mut Self::Context) {
        self.delay.drain().for_each(|envelope| self.next.do_send(envelope));
    }
}

impl<B: Send + Unpin + 'static> Handler<Envelope<B>> for DelayActor<B> {
    type Result = ();

    fn handle(&mut self, envelope: Envelope<B>, context: &mut Self::Context) {
        self.delay.handle_envelope(envelope);
        self.send_and_set_timer(context);
    }
}

impl<B: Send + Unpin + 'static> Handler<Confirmation> for DelayActor<B> {
    type Result = ();

    fn handle(&mut self, _: Confirmation, context: &mut Self::Context) {
        self.delay.handle_confirmation(Instant::now().into_std());
        self.send_and_set_timer(context);
    }
}

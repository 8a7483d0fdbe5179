//! The coalescer as a pipeline stage.

use actix::{Actor, ActorContext, AsyncContext, Context, Handler, Recipient};
use tokio::time::Instant;
use tutur_chunker::{Block, Envelope};

use crate::{CoalesceConfig, Coalescer};

/// Runs a [`Coalescer`] on tokio's clock.
///
/// [`Envelope::Text`] counts as a block of its own. [`Envelope::TextEnd`] releases nothing and goes no further, as it
/// may fall inside a merged block. The actor stops once [`Envelope::End`] has passed or all its addresses are dropped,
/// and sends what it holds either way.
pub struct CoalescerActor<B: Send + 'static> {
    coalescer: Coalescer,
    next: Recipient<Envelope<B>>,
    timer_running: bool,
}

impl<B: Send + Unpin + 'static> CoalescerActor<B> {
    /// A stage that sends to `next`.
    pub fn new(config: CoalesceConfig, next: Recipient<Envelope<B>>) -> Self {
        Self { coalescer: Coalescer::new(config), next, timer_running: false }
    }

    fn send_ready(&mut self) {
        while let Some(block) = self.coalescer.poll_block() {
            self.next.do_send(Envelope::Block(block));
        }
    }

    fn send_all(&mut self) {
        self.coalescer.flush();
        self.send_ready();
    }

    fn merge(&mut self, block: Block, context: &mut Context<Self>) {
        self.coalescer.handle_block(block, Instant::now().into_std());
        self.send_and_set_timer(context);
    }

    /// Deadlines only move later, so a running timer is left to fire and is then set again.
    fn send_and_set_timer(&mut self, context: &mut Context<Self>) {
        self.send_ready();
        let Some(deadline) = self.coalescer.deadline().filter(|_| !self.timer_running) else { return };
        self.timer_running = true;
        context.run_later(Instant::from_std(deadline) - Instant::now(), |actor, context| {
            actor.timer_running = false;
            actor.coalescer.handle_timeout(Instant::now().into_std());
            actor.send_and_set_timer(context);
        });
    }
}

impl<B: Send + Unpin + 'static> Actor for CoalescerActor<B> {
    type Context = Context<Self>;

    fn stopped(&mut self, _: &mut Self::Context) {
        self.send_all();
    }
}

impl<B: Send + Unpin + 'static> Handler<Envelope<B>> for CoalescerActor<B> {
    type Result = ();

    fn handle(&mut self, envelope: Envelope<B>, context: &mut Self::Context) {
        match envelope {
            Envelope::Block(block) => self.merge(block, context),
            Envelope::Text(text) if text.is_empty() => {}
            Envelope::Text(text) => self.merge(Block::new(text), context),
            Envelope::TextEnd => {}
            Envelope::Discard => {
                self.coalescer.discard();
                self.next.do_send(Envelope::Discard);
            }
            barrier => {
                if matches!(barrier, Envelope::End) {
                    context.stop();
                }
                self.send_all();
                self.next.do_send(barrier);
            }
        }
    }
}

//! The chunker as a pipeline stage.

use actix::{Actor, ActorContext, Context, Handler, Recipient};

use crate::{Chunker, Envelope};

/// Turns [`Envelope::Text`] into [`Envelope::Block`] and forwards everything else in order.
///
/// It stops once [`Envelope::End`] has passed or all its addresses are dropped, and sends what it holds either way.
pub struct ChunkerActor<B: Send + 'static> {
    chunker: Chunker,
    next: Recipient<Envelope<B>>,
}

impl<B: Send + 'static> ChunkerActor<B> {
    /// A stage that cuts with `chunker` and sends to `next`.
    pub fn new(chunker: Chunker, next: Recipient<Envelope<B>>) -> Self {
        Self { chunker, next }
    }

    fn send_ready(&mut self) {
        while let Some(block) = self.chunker.poll_block() {
            self.next.do_send(Envelope::Block(block));
        }
    }

    fn send_all(&mut self) {
        self.chunker.flush();
        self.send_ready();
    }
}

impl<B: Send + Unpin + 'static> Actor for ChunkerActor<B> {
    type Context = Context<Self>;

    fn stopped(&mut self, _: &mut Self::Context) {
        self.send_all();
    }
}

impl<B: Send + Unpin + 'static> Handler<Envelope<B>> for ChunkerActor<B> {
    type Result = ();

    fn handle(&mut self, envelope: Envelope<B>, context: &mut Self::Context) {
        match &envelope {
            Envelope::Text(text) => {
                self.chunker.push(text);
                return self.send_ready();
            }
            Envelope::Discard => self.chunker.discard(),
            Envelope::TextEnd | Envelope::Block(_) | Envelope::Barrier(_) => self.send_all(),
            Envelope::End => {
                self.send_all();
                context.stop();
            }
        }
        self.next.do_send(envelope);
    }
}

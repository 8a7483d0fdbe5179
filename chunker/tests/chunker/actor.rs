//! The chunker as a stage.

use actix::{Actor, Context, Handler, System};
use tokio::sync::mpsc;
use tutur_chunker::{Block, ChunkConfig, Chunker, ChunkerActor, Envelope};

struct Recorder(mpsc::UnboundedSender<String>);

impl Actor for Recorder {
    type Context = Context<Self>;
}

impl Handler<Envelope<u8>> for Recorder {
    type Result = ();

    fn handle(&mut self, envelope: Envelope<u8>, _: &mut Self::Context) {
        let seen = if let Envelope::Block(block) = envelope { block.into_text() } else { format!("{envelope:?}") };
        self.0.send(seen).unwrap();
    }
}

/// What comes out of the stage, until it has stopped, when it is sent `envelopes` and its address is dropped.
fn output(envelopes: Vec<Envelope<u8>>) -> Vec<String> {
    System::new().block_on(async {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let chunker = Chunker::new(ChunkConfig::new(4, 40).unwrap());
        let stage = ChunkerActor::new(chunker, Recorder(sender).start().recipient()).start();
        envelopes.into_iter().for_each(move |envelope| stage.do_send(envelope));
        let mut seen = Vec::new();
        while let Some(next) = receiver.recv().await {
            seen.push(next);
        }
        seen
    })
}

fn text(text: &str) -> Envelope<u8> {
    Envelope::Text(text.into())
}

#[test]
fn held_text_goes_out_before_whatever_ends_it() {
    let ready = Envelope::Block(Block::new("ready"));
    let sent = vec![
        text("One.\n\nTw"),
        text("o"),
        Envelope::TextEnd,
        text("a"),
        Envelope::Barrier(7),
        text("b"),
        ready,
        text("c"),
        Envelope::End,
    ];
    assert_eq!(output(sent), ["One.", "Two", "TextEnd", "a", "Barrier(7)", "b", "ready", "c", "End"]);
}

#[test]
fn a_discard_drops_only_what_is_held() {
    assert_eq!(output(vec![text("Sent.\n\nHeld"), Envelope::Discard, Envelope::End]), ["Sent.", "Discard", "End"]);
}

#[test]
fn a_stage_whose_address_is_dropped_sends_what_it_holds() {
    assert_eq!(output(vec![text("Held")]), ["Held"]);
}

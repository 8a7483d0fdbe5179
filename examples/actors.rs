//! The chunker, coalescer and delay actors, chained by hand in front of a stage of one's own.

use actix::{Actor, AsyncContext, Context, Handler, Recipient, System};
use std::error::Error;
use std::time::{Duration, Instant};
use tutur_chunker::{ChunkConfig, Chunker, ChunkerActor, Confirmation, Envelope};
use tutur_coalescer::{CoalesceConfig, CoalescerActor};
use tutur_delay::{DelayActor, DelayConfig};

/// A barrier carries a type of the caller's choice through every stage, in order with the text.
struct ToolCall(&'static str);

struct Printer {
    delay: Recipient<Confirmation>,
    printed: u64,
    start: Instant,
}

impl Actor for Printer {
    type Context = Context<Self>;
}

impl Handler<Envelope<ToolCall>> for Printer {
    type Result = ();

    fn handle(&mut self, envelope: Envelope<ToolCall>, _: &mut Context<Self>) {
        let seconds = self.start.elapsed().as_secs_f32();
        match envelope {
            Envelope::Block(block) => {
                println!("{seconds:.1}s chat: {:?}", block.text());
                // The next pause counts from this confirmation.
                self.delay.do_send(Confirmation::delivered(self.printed, block.source(), Vec::new()));
                self.printed += 1;
            }
            Envelope::Barrier(ToolCall(name)) => println!("{seconds:.1}s chat: (calls {name})"),
            Envelope::End => System::current().stop(),
            _ => {}
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let chunking = ChunkConfig::new(1, 80)?;
    let merging = CoalesceConfig::new(30, 80, Duration::from_secs(1))?;
    let pausing = DelayConfig::custom(Duration::from_millis(400), Duration::from_millis(700))?;
    let seed = 7;

    let system = System::new();
    system.block_on(async {
        // The chain is built from its end. The delay and the printer each need the other's address.
        let delay = DelayActor::create(|context| {
            let printer = Printer { delay: context.address().recipient(), printed: 0, start: Instant::now() };
            DelayActor::new(pausing, seed, printer.start().recipient())
        });
        let coalescer = CoalescerActor::new(merging, delay.recipient()).start();
        let chunker = ChunkerActor::new(Chunker::new(chunking), coalescer.recipient()).start();

        let write = |text: &str| text.split_inclusive(' ').for_each(|it| chunker.do_send(Envelope::Text(it.into())));
        write("Good question.\n\nLet me look it up.");
        chunker.do_send(Envelope::Barrier(ToolCall("timetable")));
        write("Found it.\n\nThe last ferry leaves at 22:40.\n\nAfter that, the night bus goes around the bay.");
        chunker.do_send(Envelope::End);
    });
    Ok(system.run()?)
}

//! What the deltas go into: the pipeline, or actors that discard them.

use actix::{Actor, Addr, Arbiter, Context, Handler, Message, System, SystemRunner};
use futures_util::FutureExt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tutur::channels::{Ack, Channel, Outcome, Outgoing, async_trait};
use tutur::{Config, Reply, Target, Tutur};

pub(crate) trait Sink {
    fn open(&mut self, _reply: usize) {}
    fn push(&mut self, reply: usize, delta: String);
    fn finish(&mut self, _reply: usize) {}
    /// Waits until all is handled, and gives the time at which each reply's blocks arrived.
    fn drain(&mut self) -> Vec<Vec<Instant>>;
}

struct Counter(Vec<Mutex<Vec<Instant>>>);

#[async_trait]
impl Channel for Counter {
    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        let reply: usize = message.address.chat().split('.').next().unwrap().parse().unwrap();
        self.0.get(reply).inspect(|arrivals| arrivals.lock().unwrap().push(Instant::now()));
        Ok(Ack::message(message.key))
    }
}

pub(crate) struct Pipeline {
    tutur: Tutur,
    counter: Arc<Counter>,
    replies: Vec<Option<Reply>>,
    pub(crate) opened: usize,
}

impl Pipeline {
    pub(crate) fn new(replies: usize, timed: bool) -> Self {
        // Blocks pass the coalescer, but it is told not to wait, since the latency measured is the pipeline's own.
        let config = "{ channels: { counter: { blockStreaming: true,
            blockStreamingCoalesce: { minChars: 1, maxChars: 1200, idleMs: 0 } } } }";
        let counter = Arc::new(Counter((0..if timed { replies } else { 0 }).map(|_| Mutex::default()).collect()));
        let builder = Tutur::builder(Config::from_json5(config).unwrap()).shared_channel("counter", counter.clone());
        Self { tutur: builder.start().unwrap(), counter, replies: (0..replies).map(|_| None).collect(), opened: 0 }
    }
}

impl Sink for Pipeline {
    fn open(&mut self, reply: usize) {
        self.opened += 1;
        let opening = self.tutur.open(Target::new("counter", format!("{reply}.{}", self.opened)));
        self.replies[reply] = Some(opening.now_or_never().expect("only an outbox is waited for").unwrap());
    }

    fn push(&mut self, reply: usize, delta: String) {
        self.replies[reply].as_ref().unwrap().push(delta).unwrap();
    }

    fn finish(&mut self, reply: usize) {
        drop(self.replies[reply].take().unwrap().finish());
    }

    fn drain(&mut self) -> Vec<Vec<Instant>> {
        while self.tutur.open_replies() > 0 {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.counter.0.iter().map(|arrivals| arrivals.lock().unwrap().clone()).collect()
    }
}

struct Discarder;

struct Delta(String);

impl Message for Delta {
    type Result = ();
}

impl Actor for Discarder {
    type Context = Context<Self>;
}

impl Handler<Delta> for Discarder {
    type Result = ();

    fn handle(&mut self, Delta(text): Delta, _: &mut Context<Self>) {
        drop(std::hint::black_box(text));
    }
}

pub(crate) struct Actors {
    system: SystemRunner,
    actors: Vec<Addr<Discarder>>,
}

impl Actors {
    /// Spread over one arbiter a core, as the pipeline's replies are.
    pub(crate) fn new(count: usize) -> Self {
        let system = System::new();
        let arbiters: Vec<_> =
            (0..std::thread::available_parallelism().unwrap().get()).map(|_| Arbiter::new()).collect();
        let start =
            |index: usize| Discarder::start_in_arbiter(&arbiters[index / 20 % arbiters.len()].handle(), |_| Discarder);
        Self { system, actors: (0..count).map(start).collect() }
    }
}

impl Sink for Actors {
    fn push(&mut self, reply: usize, delta: String) {
        self.actors[reply % self.actors.len()].do_send(Delta(delta));
    }

    fn drain(&mut self) -> Vec<Vec<Instant>> {
        for actor in &self.actors {
            self.system.block_on(actor.send(Delta(String::new()))).unwrap();
        }
        Vec::new()
    }
}

//! The actor that feeds a reply's steps to its stages, and makes its receipt.

use super::handle::SharedReply;
use super::input::Arrivals;
use super::long_code::{CodeCatcher, Feed};
use super::stages::Route;
use super::status_feed::StatusFeed;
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
use tutur_channels::{Courier, Parcel, Report};
use tutur_chunker::{Confirmation, Envelope};

/// How much text goes to the stages before other replies on the thread get their turn.
pub(super) const BYTES_AT_ONCE: usize = 4 << 10;
/// What a step with little or no text counts for.
const LEAST_STEP_BYTES: usize = 16;
/// How much of a text's end it takes to tell its last block from the others.
const LAST_WORDS_BYTES: usize = 64;

pub(super) struct ReplyActor {
    shared: Arc<SharedReply>,
    route: Route,
    courier: Addr<Courier>,
    arrivals: Arrivals,
    /// Steps that have arrived and wait for their turn.
    backlog: VecDeque<Step>,
    /// How much of the backlog's first text has gone to the stages.
    text_fed: usize,
    code_catcher: Option<Box<CodeCatcher>>,
    /// What has passed the code catcher, and comes before the backlog.
    caught: VecDeque<Feed>,
    /// `None` unless `toolProgress` is on.
    status_feed: Option<Box<StatusFeed>>,
    /// The end of the message's latest part.
    last_words: String,
    part_ended: bool,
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
        code_catcher: Option<CodeCatcher>,
        shows_progress: bool,
    ) -> Self {
        let (arrivals, opened_at) = (Arrivals::default(), Instant::now());
        Self {
            shared,
            route,
            courier,
            arrivals,
            backlog: VecDeque::new(),
            text_fed: 0,
            code_catcher: code_catcher.map(Box::new),
            caught: VecDeque::new(),
            status_feed: shows_progress.then(Box::default),
            last_words: String::new(),
            part_ended: false,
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
            (self.arrivals, self.backlog, self.caught, self.code_catcher) = Default::default();
            self.courier.do_send(halt);
        }
        self.backlog.extend(self.arrivals.steps.drain(..));
        let mut fed = 0;
        while fed < BYTES_AT_ONCE
            && let Some(bytes) = self.feed_next()
        {
            fed += bytes.max(LEAST_STEP_BYTES);
        }
        if let Some(progress) = self.status_feed.as_mut().and_then(|feed| feed.take_news(self.summary.is_some())) {
            self.courier.do_send(Envelope::Barrier(Parcel::Progress(progress)));
        }
        self.route.pack() || !self.backlog.is_empty() || !self.caught.is_empty()
    }

    /// Moves one step on, and gives its bytes of text.
    fn feed_next(&mut self) -> Option<usize> {
        let (step, is_caught) = match self.caught.pop_front() {
            Some(Feed::Code(code)) => {
                let parcel = self.unless_taken(Parcel::Code(code));
                self.route.envelope(parcel);
                return Some(0);
            }
            Some(Feed::Step(step)) => (step, true),
            None => (self.next_step()?, false),
        };
        let bytes = step.text_bytes();
        match self.code_catcher.as_mut().filter(|_| !is_caught) {
            Some(catcher) => catcher.handle(step, &mut self.caught),
            None => self.handle_step(step),
        }
        Some(bytes)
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
        self.watch_for_break(&step);
        let envelope = match step {
            Step::Text(text) => Envelope::Text(text),
            Step::PartEnd => Envelope::TextEnd,
            Step::Discard => Envelope::Discard,
            Step::MessageEnd => Envelope::Barrier(Parcel::Break),
            Step::Note(markdown) => self.unless_taken(Parcel::Note(markdown)),
            Step::Notice(markdown) => self.unless_taken(Parcel::Notice(markdown)),
            Step::Media(media) => self.unless_taken(Parcel::Media(media)),
            Step::SourceList(markdown) => self.unless_taken(Parcel::Sources(markdown)),
            Step::Ask(asked) => self.unless_taken(asked.parcel(&self.shared.asker.settings.notices)),
            Step::Tool(tool) => return self.status_feed.iter_mut().for_each(|feed| feed.handle_tool(&tool)),
            Step::Plan(steps) => return self.status_feed.iter_mut().for_each(|feed| feed.handle_plan(&steps)),
            Step::Source(_) | Step::KeepSources(_) => return,
            Step::Activity(activity) => return self.route.activity(activity),
            Step::End(summary) => {
                self.summary = Some(summary);
                Envelope::End
            }
        };
        self.route.envelope(envelope);
    }

    fn unless_taken(&mut self, parcel: Parcel) -> Envelope<Parcel> {
        let was_taken = self.parcels_taken > 0;
        self.parcels_taken -= usize::from(was_taken);
        Envelope::Barrier(if was_taken { Parcel::Break } else { parcel })
    }

    /// Tells the courier that the text broke off, before the step that would send its last block.
    fn watch_for_break(&mut self, step: &Step) {
        match step {
            Step::Text(text) => {
                if std::mem::take(&mut self.part_ended) {
                    self.last_words.clear();
                }
                self.last_words.push_str(last_words(text));
                self.last_words.drain(..self.last_words.len() - last_words(&self.last_words).len());
            }
            Step::PartEnd | Step::MessageEnd if self.only_an_interruption_follows(step) => {
                self.courier.do_send(Envelope::Barrier(Parcel::BrokeOff(self.last_words.clone())));
            }
            Step::PartEnd => self.part_ended = true,
            Step::End(_) => {}
            _ if step.is_aside() => {}
            _ => self.last_words.clear(),
        }
    }

    /// An interruption or the token limit ends the message itself, so a second end means that the message was whole.
    fn only_an_interruption_follows(&self, step: &Step) -> bool {
        let caught = self.caught.iter().filter_map(|feed| if let Feed::Step(step) = feed { Some(step) } else { None });
        let mut ends = 0;
        for step in [step].into_iter().chain(caught).chain(&self.backlog) {
            match step {
                Step::End(summary) => return summary.interruption.is_some() || summary.token_limit,
                Step::MessageEnd if ends == 0 => ends += 1,
                Step::Note(_) | Step::Notice(_) | Step::SourceList(_) if ends == 1 => {}
                Step::PartEnd => {}
                _ if step.is_aside() => {}
                _ => return false,
            }
        }
        false
    }

    fn watch_for_silence(&mut self, ctx: &mut Context<Self>) {
        let heard_at = self.shared.input.heard_at().unwrap_or(self.opened_at);
        let heard_at = self.shared.asker.waited_until().map_or(heard_at, |at| at.max(heard_at));
        let left = self.idle.saturating_sub(heard_at.elapsed());
        if left.is_zero() {
            self.shared.input.close_as_idle(self.idle);
        } else {
            ctx.run_later(left, Self::watch_for_silence);
        }
    }
}

fn last_words(text: &str) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(LAST_WORDS_BYTES))..]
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

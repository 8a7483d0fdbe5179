//! Starts the actors of one reply from its settings.

use super::actor::{Conclude, ReplyActor};
use super::handle::SharedReply;
use super::long_code::CodeCatcher;
use super::tap::{ConfirmationTap, Sighting, Tap, TapActor};
use crate::Receipt;
use crate::receipt::InputSummary;
use actix::{Actor, Addr, AsyncContext, Context, Recipient};
use futures_util::FutureExt;
use futures_util::future::Either;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;
use tracing::Instrument;
use tutur_channels::{
    Account, CallGate, Checkpoint, Courier, DeliveryOptions, Fitter, Halt, LongCode, Parcel, Problem, Profile,
    QueuePlace, Report,
};
use tutur_chunker::{Block, ChunkMode, Chunker, ChunkerActor, Confirmation, Envelope};
use tutur_coalescer::{CoalesceConfig, CoalescerActor};
use tutur_config::{BlockBreak, DeliveryPath, Notice, Reasoning, Settings, StreamMode};
use tutur_delay::{DelayActor, DelayConfig};
use tutur_telegram_preview::{Activity, Preview, PreviewActor, PreviewMode};

/// All that one reply's delivery needs.
pub(crate) struct Launch {
    pub(crate) shared: Arc<SharedReply>,
    pub(crate) account: Account,
    pub(crate) place: QueuePlace,
    /// Where an earlier process left off.
    pub(crate) resume: Option<Checkpoint>,
    /// The bytes of text that it had by then, if more may come.
    pub(crate) replayed_text: Option<usize>,
    /// Why a resumed reply is over, though its status has still to be removed.
    pub(crate) halt: Option<Halt>,
    pub(crate) idle: Duration,
    pub(crate) expiry: Duration,
    pub(crate) seed: u64,
    pub(crate) tap: Option<Tap>,
    pub(crate) gate: Option<Arc<dyn CallGate>>,
}

pub(super) type Next = Recipient<Envelope<Parcel>>;

/// Where the reply actor sends the steps.
pub(super) enum Route {
    Blocks(Next),
    Preview(Addr<PreviewActor>),
    /// Text is held here until its message ends, then packed.
    Held(Box<Preview>, Next),
}

impl Route {
    pub(super) fn envelope(&mut self, envelope: Envelope<Parcel>) {
        match self {
            Self::Blocks(chunker) => chunker.do_send(envelope),
            Self::Preview(preview) => preview.do_send(envelope),
            Self::Held(held, _) => held.handle(envelope, now()),
        }
    }

    pub(super) fn confirmation(&mut self, confirmation: &Confirmation) {
        if let Self::Held(held, _) = self {
            held.handle_confirmation(confirmation);
        }
    }

    /// Passes on the held text that delivery has room for. Tells whether there is more to do at once.
    pub(super) fn pack(&mut self) -> bool {
        let Self::Held(held, next) = self else { return false };
        let now = now();
        std::iter::from_fn(|| held.poll_output(now)).for_each(|envelope| next.do_send(envelope));
        held.is_busy()
    }

    pub(super) fn activity(&self, activity: Activity) {
        if let Self::Preview(preview) = self {
            preview.do_send(activity);
        }
    }
}

fn now() -> std::time::Instant {
    tokio::time::Instant::now().into_std()
}

/// Starts the reply on the current arbiter. The future gives its receipt and the report behind it.
pub(crate) fn start(launch: Launch) -> impl Future<Output = (Receipt, Report)> {
    let Launch { shared, account, place, resume, replayed_text, halt, idle, expiry, seed, tap, gate } = launch;
    let settings = shared.asker.settings.clone();
    let (text_taken, parcels_taken) = resume.as_ref().map_or((0, 0), |it| (it.text_taken(), it.parcels_taken()));
    let log = shared.input.log();
    // A resumed reply's tools are over.
    let shows_progress = settings.tool_progress && resume.is_none();
    let mut options = delivery_options(&settings, account.profile());
    (options.expiry, options.seed) = (expiry, Some(seed));
    if log.is_some() {
        // What is on disk can wait out an outage; without it, the caller is better served by an early failure.
        options.retry_for = expiry;
    }
    let (fitter, delivery) = (options.fitter.clone(), Courier::at(place, options).with_gate(gate));
    if let (Some(halt), Some(log), Some(checkpoint)) = (halt, &log, &resume) {
        return Either::Left(clean_up(shared, delivery.with_journal(log.clone(), checkpoint.clone()), halt));
    }
    let (reply, courier) = (Context::<ReplyActor>::new(), Context::<Courier>::new());
    let mut wiring = Wiring {
        settings: &settings,
        fitter,
        delivery: Some(delivery.with_questions(shared.asker.clone()).confirm_to(reply.address().recipient())),
        courier: courier.address(),
        text_taken,
        tap: tap.clone(),
    };
    if let Some(tap) = tap {
        wiring.change_courier(|courier| courier.confirm_to(ConfirmationTap(tap).start().recipient()));
    }
    let route = match (settings.path, settings.block_break) {
        (DeliveryPath::Blocks, BlockBreak::TextEnd) => wiring.streamed_blocks(seed),
        (DeliveryPath::Blocks, BlockBreak::MessageEnd) => wiring.packed_blocks(seed),
        (DeliveryPath::Preview, _) if resume.is_none() => wiring.preview(None),
        (DeliveryPath::Preview, _) if replayed_text.is_some() && settings.stream_mode != StreamMode::Progress => {
            wiring.preview(replayed_text)
        }
        // A resumed reply's page is finished in place by the first block.
        _ => wiring.held(wiring.fitter.clone(), wiring.courier.clone().recipient()),
    };
    if let Some(log) = log {
        wiring.change_courier(|courier| courier.with_journal(log, resume.unwrap_or_default()));
    }
    shared.input.set_wake_threshold(wake_threshold(&settings));
    let id = shared.id.clone();
    let attaches_code = settings.long_code == LongCode::File && !account.profile().as_written;
    let code_catcher = attaches_code.then(|| CodeCatcher::new(&settings, wiring.fitter.clone()));
    let actor = ReplyActor::new(shared, route, courier.address(), idle, parcels_taken, code_catcher, shows_progress);
    let reply = wiring.guard(reply, actor);
    let report = wiring.delivery.take().map(|mut delivery| {
        let report = delivery.report();
        courier.run(delivery);
        report
    });
    Either::Right(async move {
        let report = futures_util::future::OptionFuture::from(report).await.unwrap_or_default();
        let receipt = reply.send(Conclude(report.clone())).await;
        (receipt.unwrap_or_else(|_| Receipt::new(&id, report.clone(), InputSummary::default())), report)
    })
}

/// Runs a courier that is halted from the start, and so only cleans up the chat.
async fn clean_up(shared: Arc<SharedReply>, mut courier: Courier, halt: Halt) -> (Receipt, Report) {
    let (report, context) = (courier.report(), Context::new());
    context.address().do_send(halt);
    context.run(courier);
    let report = report.await;
    (Receipt::new(&shared.id, report.clone(), InputSummary::default()), report)
}

/// How many bytes must be unconfirmed before a delta can lead to a call. A text has at least as many bytes as UTF-16
/// units, and what the chunker holds is unconfirmed, so below its minimum it has no block. (One that a repair brings
/// up to the minimum waits for that many more bytes.)
fn wake_threshold(settings: &Settings) -> usize {
    match (settings.path, settings.block_break) {
        _ if settings.reasoning != Reasoning::Off => 0,
        (DeliveryPath::Preview, _) => 0,
        (DeliveryPath::Blocks, BlockBreak::TextEnd) if settings.chunk_mode == ChunkMode::Newline => 0,
        (DeliveryPath::Blocks, BlockBreak::TextEnd) => settings.chunk.min_chars,
        _ => usize::MAX,
    }
}

pub(crate) fn delivery_options(settings: &Settings, profile: &Profile) -> DeliveryOptions {
    let mut options = DeliveryOptions::new(profile);
    options.fitter = Fitter::new(profile.dialect, settings.text_chunk_limit)
        .with_max_lines(settings.max_lines)
        .with_tables(settings.tables)
        .with_math(settings.math)
        .with_rich(settings.rich_messages)
        .with_mentions(settings.mentions);
    options.reply_to = settings.reply_to_mode;
    options.link_preview = settings.link_preview;
    options.notify = settings.notify;
    options.native_streaming = settings.native_streaming;
    options.on_uncertain = settings.on_uncertain;
    if settings.tool_progress {
        let (words, text) =
            (Arc::make_mut(&mut options.status_words), |notice| settings.notices.text(notice).to_owned());
        (words.heading, words.steps_done) = (text(Notice::Working), text(Notice::StepsDone));
        (words.one_tool, words.tools) = (text(Notice::OneTool), text(Notice::Tools));
        (words.tools_failed, words.tools_used) = (text(Notice::ToolsFailed), text(Notice::ToolsUsed));
        words.ended = text(Notice::Ended);
    }
    options
}

/// Chains stages backwards from the courier, which starts last because it has to know who wants its confirmations.
struct Wiring<'a> {
    settings: &'a Settings,
    fitter: Fitter,
    delivery: Option<Courier>,
    courier: Addr<Courier>,
    text_taken: usize,
    tap: Option<Tap>,
}

impl Wiring<'_> {
    fn change_courier(&mut self, change: impl FnOnce(Courier) -> Courier) {
        self.delivery = self.delivery.take().map(change);
    }

    fn streamed_blocks(&mut self, seed: u64) -> Route {
        let Settings { chunk, chunk_mode, coalesce, .. } = *self.settings;
        let mut next = self.paused(seed);
        let merge = |it: tutur_config::Coalesce| {
            CoalesceConfig::new(it.min_chars, it.max_chars, Duration::from_millis(it.idle_ms)).ok()
        };
        if let Some(config) = coalesce.and_then(merge) {
            let coalescer = CoalescerActor::new(config.with_joiner(chunk.break_preference), next);
            next = self.guard(Context::new(), coalescer).recipient();
        }
        let mut chunker =
            Chunker::new(chunk.chunk_config().with_mode(chunk_mode).with_ceiling(self.settings.text_chunk_limit));
        chunker.resume_at(self.text_taken);
        Route::Blocks(
            self.guard(Context::new(), ChunkerActor::new(chunker, self.tapped(Sighting::Cut, next))).recipient(),
        )
    }

    fn packed_blocks(&mut self, seed: u64) -> Route {
        let next = self.paused(seed);
        let fitter = Fitter::new(Profile::default().dialect, self.settings.chunk.max_chars);
        self.held(fitter.with_ceiling(self.settings.text_chunk_limit), next)
    }

    fn paused(&mut self, seed: u64) -> Next {
        let courier = self.courier.clone().recipient();
        let pauses = |(min, max)| DelayConfig::custom(Duration::from_millis(min), Duration::from_millis(max)).ok();
        let Some(config) = self.settings.delay_ms.and_then(pauses) else { return courier };
        let delay =
            self.guard(Context::new(), DelayActor::new(config, !seed, self.tapped(Sighting::Released, courier)));
        self.change_courier(|courier| courier.confirm_to(delay.clone().recipient()));
        self.tapped(Sighting::Queued, delay.recipient())
    }

    fn preview(&mut self, replayed_text: Option<usize>) -> Route {
        let mode = match self.settings.stream_mode {
            StreamMode::Block => PreviewMode::Block(self.settings.draft_chunk.chunk_config()),
            StreamMode::Progress => PreviewMode::Progress,
            StreamMode::Partial | StreamMode::Off => PreviewMode::Partial,
        };
        let mut preview = Preview::new(mode, self.fitter.clone())
            .with_chunk_mode(self.settings.chunk_mode)
            .with_status_heading(self.settings.notices.text(Notice::Working));
        if let Some(bytes) = replayed_text {
            preview.resume_at(self.text_taken);
            preview.replay_first(bytes);
        }
        let next = self.tapped(Sighting::Cut, self.courier.clone().recipient());
        let preview = self.guard(Context::new(), PreviewActor::new(preview.stepwise(), next));
        self.change_courier(|courier| {
            courier.show_to(preview.clone().recipient()).confirm_to(preview.clone().recipient())
        });
        Route::Preview(preview)
    }

    fn held(&self, fitter: Fitter, next: Next) -> Route {
        let mut held = Preview::new(PreviewMode::Off, fitter).with_chunk_mode(self.settings.chunk_mode);
        held.resume_at(self.text_taken);
        Route::Held(Box::new(held.stepwise()), self.tapped(Sighting::Cut, next))
    }

    fn tapped(&self, sighting: fn(Block) -> Sighting, next: Next) -> Next {
        match self.tap.clone() {
            Some(tap) => TapActor { tap, sighting, next }.start().recipient(),
            None => next,
        }
    }

    /// Runs an actor so that its panic fails this reply, with a receipt. Actix's own supervisor cannot do that.
    fn guard<A: Actor<Context = Context<A>>>(&self, context: Context<A>, actor: A) -> Addr<A> {
        let (address, courier) = (context.address(), self.courier.downgrade());
        let mut running = context.into_future(actor);
        let guarded = async move {
            if AssertUnwindSafe(&mut running).catch_unwind().await.is_err() {
                let halt = Halt::Failed(Problem::new("internal", "a stage of the reply panicked; see the log"));
                courier.upgrade().into_iter().for_each(|courier| courier.do_send(halt.clone()));
                // Dropping the context polls the actor once more.
                let _ = catch_unwind(AssertUnwindSafe(|| drop(running)));
            }
        };
        actix::spawn(guarded.in_current_span());
        address
    }
}

//! The one way out: everything that a reply shows passes this fitting, pacing and retrying.

mod asking;
mod broken_off;
mod caller;
mod checkpoint;
mod code_file;
mod delivery;
mod fallback;
mod gate;
mod growing;
mod idle;
mod mailbox;
mod observers;
mod page;
mod parcel;
mod piece_maker;
mod preview;
mod report;
mod retry;
mod send;
mod status;
mod status_calls;
mod stream_text;
mod typing;

pub use checkpoint::{Checkpoint, Journal, Problem, unix_millis};
pub use code_file::CodeFile;
pub use gate::CallGate;
pub use parcel::{Frame, FrameShown, Parcel};
pub use report::{Halt, Report};

use crate::{Account, Address, DeliveryOptions, QuestionJournal, QueuePlace};
use actix::{Actor, Context, Handler, Recipient};
use delivery::Delivery;
use futures_util::FutureExt;
use mailbox::Mailbox;
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::oneshot;
use tracing::Instrument;
use tutur_chunker::{Confirmation, Envelope};

/// How long the report waits for typing to be turned off. After that, it is done in the background.
const WAIT_TO_STOP_TYPING: Duration = Duration::from_secs(1);

/// The last stage of a pipeline: an actor that delivers one reply through an [`Account`].
///
/// It takes [`Envelope`]s of [`Parcel`]s and sends their pieces in order, each after the last is confirmed. It never
/// makes its sender wait. `Envelope::End` or a [`Halt`] ends it with a [`Report`].
pub struct Courier {
    delivery: Option<Box<Delivery>>,
    mailbox: Rc<Mailbox>,
    place: QueuePlace,
    report: Option<oneshot::Sender<Report>>,
    span: tracing::Span,
}

impl Courier {
    /// A courier for one reply to `address`. Its logs carry the current `tracing` span.
    pub fn new(account: &Account, address: Address, options: DeliveryOptions) -> Self {
        Self::at(account.place(address), options)
    }

    /// A courier for the reply that has this place.
    pub fn at(place: QueuePlace, options: DeliveryOptions) -> Self {
        let mailbox = Rc::new(Mailbox::default());
        let delivery = Delivery::new(place.clone(), options, mailbox.clone());
        Self { delivery: Some(Box::new(delivery)), mailbox, place, report: None, span: tracing::Span::current() }
    }

    /// Sends a [`Confirmation`] for each block to `recipient`, beside any given before.
    #[must_use]
    pub fn confirm_to(self, recipient: Recipient<Confirmation>) -> Self {
        self.with_delivery(|delivery| delivery.observers.of_blocks.push(recipient))
    }

    /// Tells `recipient` whenever the chat shows a frame.
    #[must_use]
    pub fn show_to(self, recipient: Recipient<FrameShown>) -> Self {
        self.with_delivery(|delivery| delivery.observers.of_frames = Some(recipient))
    }

    /// Keeps progress in `journal`, and starts from `checkpoint`.
    #[must_use]
    pub fn with_journal(self, journal: Arc<dyn Journal>, checkpoint: Checkpoint) -> Self {
        self.with_delivery(|delivery| delivery.resume(journal, checkpoint))
    }

    /// Tells `journal` what becomes of each [`Parcel::Question`].
    #[must_use]
    #[doc(hidden)]
    pub fn with_questions(self, journal: Arc<dyn QuestionJournal>) -> Self {
        self.with_delivery(|delivery| delivery.questions = Some(journal))
    }

    /// Asks `gate`, if there is one, before each call. A refusal suspends the reply.
    #[must_use]
    #[doc(hidden)]
    pub fn with_gate(self, gate: Option<Arc<dyn CallGate>>) -> Self {
        self.with_delivery(|delivery| delivery.caller.gate = gate)
    }

    /// The report, once the delivery has ended. Ask before starting the actor.
    pub fn report(&mut self) -> impl Future<Output = Report> + Send + use<> {
        let (sender, report) = oneshot::channel();
        self.report = Some(sender);
        let lost = |_| Report { halt: Some(Halt::failed("internal", "delivery was stopped")), ..Report::default() };
        async move { report.await.unwrap_or_else(lost) }
    }

    fn with_delivery(mut self, change: impl FnOnce(&mut Delivery)) -> Self {
        self.delivery.as_deref_mut().map(change);
        self
    }
}

impl Actor for Courier {
    type Context = Context<Self>;

    fn started(&mut self, _: &mut Context<Self>) {
        let (Some(mut delivery), sender) = (self.delivery.take(), self.report.take()) else { return };
        // Not a future of the context: actix polls those once more when it drops them, even after a panic.
        let delivering = async move {
            let report = delivery.deliver().await;
            let _counted = delivery.caller.place.account().count_cleanup();
            // The delivery is dropped, and so leaves its chat, as soon as this is done.
            let mut stopping = Box::pin(AssertUnwindSafe(async move { delivery.stop_typing().await }).catch_unwind());
            let stopped = tokio::time::timeout(WAIT_TO_STOP_TYPING, &mut stopping).await.is_ok();
            if let Some(sender) = sender {
                let _ = sender.send(report);
            }
            if !stopped {
                let _ = stopping.await;
            }
        };
        actix::spawn(delivering.instrument(self.span.clone()));
    }

    fn stopped(&mut self, _: &mut Context<Self>) {
        // Nobody can send any more, so whatever came is all there is.
        self.mailbox.post(Envelope::End);
    }
}

impl Handler<Envelope<Parcel>> for Courier {
    type Result = ();

    fn handle(&mut self, envelope: Envelope<Parcel>, _: &mut Context<Self>) {
        if matches!(envelope, Envelope::End) {
            self.place.mark_complete();
        }
        self.mailbox.post(envelope);
    }
}

impl Handler<Halt> for Courier {
    type Result = ();

    fn handle(&mut self, halt: Halt, _: &mut Context<Self>) {
        self.mailbox.halt(halt);
    }
}

//! The one way out: everything that a reply shows passes this fitting, pacing and retrying.

mod call;
mod checkpoint;
mod lane;
mod mailbox;
mod page;
mod parcel;
mod pieces;
mod report;

pub use checkpoint::{Checkpoint, Journal, Problem, unix_millis};
pub use parcel::{Frame, FrameShown, Parcel};
pub use report::{Halt, Report};

use crate::{Account, Address, DeliveryOptions};
use actix::{Actor, Context, Handler, Recipient};
use lane::Lane;
use mailbox::Mailbox;
use std::rc::Rc;
use std::sync::Arc;
use tokio::sync::oneshot;
use tracing::Instrument;
use tutur_chunker::{Confirmation, Envelope};

/// The last stage of a pipeline: an actor that delivers one reply through an [`Account`].
///
/// It takes [`Envelope`]s of [`Parcel`]s and sends their pieces in order, each after the last is confirmed. It never
/// makes its sender wait. `Envelope::End` or a [`Halt`] ends it with a [`Report`].
pub struct Courier {
    lane: Option<Box<Lane>>,
    mailbox: Rc<Mailbox>,
    report: Option<oneshot::Sender<Report>>,
}

impl Courier {
    /// A courier for one reply to `address`. Its logs carry the current `tracing` span.
    pub fn new(account: &Account, address: Address, options: DeliveryOptions) -> Self {
        let mailbox = Rc::new(Mailbox::default());
        let lane = Lane::new(account.clone(), address, options, mailbox.clone());
        Self { lane: Some(Box::new(lane)), mailbox, report: None }
    }

    /// Sends a [`Confirmation`] for each block to `recipient`, beside any given before.
    #[must_use]
    pub fn confirm_to(self, recipient: Recipient<Confirmation>) -> Self {
        self.with_lane(|lane| lane.confirm_to.push(recipient))
    }

    /// Tells `recipient` whenever the chat shows a frame.
    #[must_use]
    pub fn show_to(self, recipient: Recipient<FrameShown>) -> Self {
        self.with_lane(|lane| lane.show_to = Some(recipient))
    }

    /// Keeps progress in `journal`, and starts from `checkpoint`.
    #[must_use]
    pub fn with_journal(self, journal: Arc<dyn Journal>, checkpoint: Checkpoint) -> Self {
        self.with_lane(|lane| {
            if checkpoint.has_begun() {
                lane.seat.reclaim();
            }
            (lane.journal, lane.state) = (Some(journal), checkpoint);
        })
    }

    /// The report, once the delivery has ended. Ask before starting the actor.
    pub fn report(&mut self) -> impl Future<Output = Report> + Send + use<> {
        let (sender, report) = oneshot::channel();
        self.report = Some(sender);
        let lost = |_| Report { halt: Some(Halt::failed("internal", "delivery was stopped")), ..Report::default() };
        async move { report.await.unwrap_or_else(lost) }
    }

    fn with_lane(mut self, change: impl FnOnce(&mut Lane)) -> Self {
        self.lane.as_deref_mut().map(change);
        self
    }
}

impl Actor for Courier {
    type Context = Context<Self>;

    fn started(&mut self, _: &mut Context<Self>) {
        let (Some(mut lane), sender) = (self.lane.take(), self.report.take()) else { return };
        let span = lane.span.clone();
        // Not a future of the context: actix polls those once more when it drops them, even after a panic.
        let delivery = async move {
            let report = lane.deliver().await;
            drop(lane);
            if let Some(sender) = sender {
                let _ = sender.send(report);
            }
        };
        actix::spawn(delivery.instrument(span));
    }

    fn stopped(&mut self, _: &mut Context<Self>) {
        // Nobody can send any more, so whatever came is all there is.
        self.mailbox.post(Envelope::End);
    }
}

impl Handler<Envelope<Parcel>> for Courier {
    type Result = ();

    fn handle(&mut self, envelope: Envelope<Parcel>, _: &mut Context<Self>) {
        self.mailbox.post(envelope);
    }
}

impl Handler<Halt> for Courier {
    type Result = ();

    fn handle(&mut self, halt: Halt, _: &mut Context<Self>) {
        self.mailbox.halt(halt);
    }
}

//! Sees a reply through to its receipt, whichever node delivers it.

use super::Replies;
use crate::cluster::{Hold, Tenure};
use crate::outbox::Finished;
use crate::receipt::InputSummary;
use crate::reply::{self, Launch, SharedReply};
use crate::{ErrorKind, Receipt, Status};
use futures_util::future::{Either, select};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use tracing::Instrument;
use tutur_channels::{Halt, Problem, Report};

/// Where a reply is delivered.
pub(super) enum Delivery {
    Here {
        launch: Box<Launch>,
        tenure: Tenure,
        hold: Hold,
        /// Its producer is here, and goes on if the account moves.
        reads_input: bool,
    },
    /// By its account's owner, from the store.
    Elsewhere,
    /// Nowhere: it has only to be concluded.
    Over(Box<Report>, Option<Hold>),
}

impl Replies {
    pub(super) fn run(self: &Arc<Self>, shared: Arc<SharedReply>, delivery: Delivery, on_this_thread: bool) {
        let target = &shared.asker.target;
        let (channel, account, chat) = (target.channel(), target.account(), target.address().chat());
        // At this level, so that warnings carry it.
        let span = tracing::error_span!("reply", channel, account, chat, reply = &*shared.id);
        let (replies, chat) = (self.clone(), chat.to_owned());
        if matches!(delivery, Delivery::Elsewhere) {
            shared.relay();
        }
        let start = move || match delivery {
            Delivery::Here { launch, tenure, hold, reads_input } => {
                // Starting calls into the channel, which may be an embedder's.
                match catch_unwind(AssertUnwindSafe(|| span.in_scope(|| reply::start(*launch)))) {
                    Ok(running) => {
                        let running = Box::pin(running);
                        actix::spawn(replies.deliver(shared, running, (tenure, hold), reads_input).instrument(span));
                    }
                    Err(_) => {
                        let problem = Problem::new("internal", "the reply panicked as it started; see the log");
                        let report = Box::new(Report::at(Default::default(), Some(Halt::Failed(problem))));
                        actix::spawn(replies.end_unsent(shared, report, Some(hold)).instrument(span));
                    }
                }
            }
            Delivery::Elsewhere => drop(actix::spawn(replies.relay(shared).instrument(span))),
            Delivery::Over(report, hold) => {
                drop(actix::spawn(replies.end_unsent(shared, report, hold).instrument(span)))
            }
        };
        if on_this_thread { start() } else { self.workers.run(chat, start) }
    }

    async fn deliver(
        self: Arc<Self>,
        shared: Arc<SharedReply>,
        running: impl Future<Output = (Receipt, Report)> + Unpin,
        (tenure, hold): (Tenure, Hold),
        reads_input: bool,
    ) {
        let (receipt, report) = match &self.node {
            None => running.await,
            Some(_) => Box::pin(suspend_if_moved(&shared, running, &tenure)).await,
        };
        let has_moved = tenure.term().has_ended() || tenure.period().has_ended() && receipt.status() == Status::Pending;
        if has_moved {
            shared.relay();
            if let Some(log) = shared.input.log() {
                let _ = Box::pin(log.flush_until_stored()).await;
            }
        }
        let receipt = match has_moved {
            true => Receipt::pending(&shared.id),
            false => Box::pin(self.conclude(&shared, receipt, report)).await,
        };
        drop(hold);
        if reads_input && receipt.status() == Status::Pending && self.node.is_some() {
            Box::pin(self.relay(shared)).await;
        } else {
            self.end(&shared, receipt);
        }
    }

    async fn relay(self: Arc<Self>, shared: Arc<SharedReply>) {
        let Some(node) = &self.node else { return };
        let receipt = node.relay(&shared, self.setup().config.gateway().limits.idle).await;
        tracing::debug!("relayed: {receipt}");
        self.end(&shared, receipt);
    }

    async fn end_unsent(self: Arc<Self>, shared: Arc<SharedReply>, report: Box<Report>, _hold: Option<Hold>) {
        let receipt = Receipt::new(&shared.id, Report::clone(&report), InputSummary::default());
        let receipt = self.conclude(&shared, receipt, *report).await;
        self.end(&shared, receipt);
    }

    /// The receipt is stored before anyone hears of it, so a repeat of the id always finds one of the two.
    async fn conclude(&self, shared: &SharedReply, receipt: Receipt, report: Report) -> Receipt {
        let (target, log) = (&shared.asker.target, shared.input.log());
        let retriable = matches!(report.halt, Some(Halt::Failed(_))) && !shared.input.is_empty();
        if retriable {
            // Without an ending on record, a retry would blame a restart.
            let problem = Problem::new(ErrorKind::BrokenOff.code(), "delivery failed before the input was complete");
            shared.input.close(Some(problem));
        }
        if receipt.status() != Status::Pending {
            // First, so that no question is asked after the others have been seen to.
            shared.input.halt(Halt::Suspended);
            Box::pin(shared.asker.conclude(receipt.status() == Status::Cancelled)).await;
        }
        if let Some((copy, observe)) = shared.input.take_copy().zip(self.unprompted.as_ref())
            && receipt.status() != Status::Pending
            && receipt.messages().len() > 0
        {
            observe(target.clone(), receipt.clone(), copy).await;
        }
        shared.input.clear();
        // A final receipt never changes, so it is given only if the outbox cannot come to say otherwise.
        let finished = match &log {
            Some(log) if receipt.status() == Status::Pending => {
                let _ = log.flush().await;
                Finished::LeftPending
            }
            Some(log) => log.finish(&receipt, retriable).await,
            None => Finished::NeverStored,
        };
        let receipt = if finished == Finished::LeftPending { Receipt::pending(&shared.id) } else { receipt };
        tracing::info!(messages = receipt.messages().len(), "{receipt}");
        // A node leaves such a reply to another, which counts it.
        if let Some(observe) =
            self.observer.as_ref().filter(|_| self.node.is_none() || finished != Finished::LeftPending)
        {
            observe(target, &receipt, report.first_visible);
        }
        self.registry.lock().remember(&shared.id, (finished == Finished::NeverStored).then_some(&receipt));
        receipt
    }
}

async fn suspend_if_moved<T>(shared: &SharedReply, running: impl Future<Output = T> + Unpin, tenure: &Tenure) -> T {
    match select(running, pin!(tenure.period().ended())).await {
        Either::Left((ended, _)) => ended,
        Either::Right(((), running)) => {
            shared.input.suspend_delivery();
            running.await
        }
    }
}

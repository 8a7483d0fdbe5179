//! Opens, resumes and concludes replies.

use super::ReplyOptions;
use super::registry::Registry;
use super::setup::{Channels, Setup};
use super::workers::Workers;
use crate::config::Limits;
use crate::receipt::InputSummary;
use crate::reply::{self, Door, Memory, Plan, Slot};
use crate::store::{Ending, Store, Unfinished};
use crate::sync::lock;
use crate::{Error, ErrorKind, Receipt, Reply, Status, Target, Ticket};
use rand::RngExt;
use rand::distr::{Alphanumeric, SampleString};
use rand::rngs::StdRng;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tracing::Instrument;
use tutur_channels::{Halt, Problem, Report, unix_millis};

const ID_LENGTH: usize = 20;
const LONGEST_ID: usize = 256;

/// Hears of every reply that ends, with the time until the chat first showed something.
pub(crate) type Observer = Box<dyn Fn(&Target, &Receipt, Option<Duration>) + Send + Sync>;

pub(super) struct Core {
    pub(super) setup: Mutex<Arc<Setup>>,
    pub(super) channels: Channels,
    pub(super) registry: Mutex<Registry>,
    pub(super) memory: Arc<Memory>,
    pub(super) store: Option<Arc<dyn Store>>,
    pub(super) observer: Option<Observer>,
    pub(super) rng: Mutex<StdRng>,
    pub(super) workers: Workers,
}

/// A place in the registry that is given up unless its reply starts, even if the opening is dropped halfway.
struct Reservation<'a> {
    core: &'a Core,
    slot: &'a Slot,
    receipt: Option<Receipt>,
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let receipt = self.receipt.take().unwrap_or_else(|| {
            let mut report = Report::default();
            report.halt = Some(Halt::Failed(Problem::new("dropped", "the reply was never opened")));
            Receipt::new(&self.slot.id, report, InputSummary::default())
        });
        lock(&self.core.registry).remove(&self.slot.id);
        self.slot.door.vacate();
        self.slot.receipt.send_replace(Some(receipt));
    }
}

fn check_id(what: &str, id: &str) -> Result<(), Error> {
    if id.trim().is_empty() || id.len() > LONGEST_ID || id.contains(char::is_control) {
        let message = format!("{what} must be 1 to {LONGEST_ID} bytes long, with no control characters");
        return Err(Error::new(ErrorKind::BadInput, message));
    }
    Ok(())
}

impl Core {
    pub(super) fn setup(&self) -> Arc<Setup> {
        lock(&self.setup).clone()
    }

    pub(super) async fn open(
        self: &Arc<Self>,
        agent: Option<&str>,
        target: Target,
        options: ReplyOptions,
    ) -> Result<Reply, Error> {
        let setup = self.setup();
        let (account_config, account) = setup.account(target.channel(), target.account())?;
        let target = target.with_account(&account_config.name);
        let settings = setup.config.resolve(target.channel(), target.account(), agent, options.overrides.as_ref())?;
        let limits = setup.config.gateway().limits;
        check_id("the chat's id", target.address().chat())?;
        options.id.as_deref().map_or(Ok(()), |id| check_id("the idempotency key", id))?;

        let id = options.id.clone().unwrap_or_else(|| Alphanumeric.sample_string(&mut *lock(&self.rng), ID_LENGTH));
        let slot = self.slot(&id, limits);
        if let Some(first) = lock(&self.registry).admit(&slot, limits.open_replies)? {
            return Ok(Reply::new(first, true));
        }
        let mut reservation = Reservation { core: self, slot: &slot, receipt: None };
        if options.id.is_some() {
            match self.past_receipt(&id).await?.filter(|first| first.status() != Status::Failed) {
                Some(first) if first.status() == Status::Pending => {
                    return Err(Error::new(ErrorKind::Busy, "a reply with this id is about to be retried"));
                }
                Some(first) => {
                    reservation.receipt = Some(first);
                    return Ok(Reply::new(Ticket(slot.clone()), true));
                }
                None => {}
            }
        }
        self.memory.check(&limits)?;
        if let Some(store) = &self.store {
            slot.door.record_to(store.begin(&id, &target, &settings)?);
        }
        std::mem::forget(reservation);

        let plan = Plan {
            slot: slot.clone(),
            account: account.clone(),
            address: target.address().clone(),
            settings,
            resume: None,
            idle: limits.idle,
            expiry: limits.expiry,
            seed: lock(&self.rng).random(),
            tap: options.tap,
        };
        self.launch(target, slot.clone(), Ok(plan), options.on_this_thread);
        Ok(Reply::new(Ticket(slot), false))
    }

    /// Carries on with a reply from the outbox, or records why that cannot be done.
    pub(super) fn resume(self: &Arc<Self>, reply: Unfinished) {
        let Unfinished { id, target, settings, events, ending, cancelled, checkpoint, active_at, log } = reply;
        let setup = self.setup();
        let limits = setup.config.gateway().limits;
        let slot = self.slot(&id, limits);
        if !matches!(lock(&self.registry).admit(&slot, usize::MAX), Ok(None)) {
            return;
        }
        slot.door.restore(events);
        if let Some(ending) = ending {
            slot.door.close(ending);
        }
        slot.door.record_to(log);
        slot.door.close(Ending::Broken(Problem::new("restarted", "Tutur was restarted before the input was complete")));

        let expired = Duration::from_millis(unix_millis().saturating_sub(active_at)) > limits.expiry;
        let account = match setup.account(target.channel(), target.account()) {
            _ if cancelled => Err(Halt::Cancelled),
            _ if expired => Err(Halt::Failed(Problem::new("expired", "the reply expired in the outbox"))),
            account => account.map_err(|error| Halt::Failed(error.problem())),
        };
        let plan = match account {
            Err(halt) => Err(Box::new(Report::at(checkpoint, Some(halt)))),
            Ok((_, account)) => Ok(Plan {
                slot: slot.clone(),
                account: account.clone(),
                address: target.address().clone(),
                settings,
                resume: Some(checkpoint),
                idle: limits.idle,
                expiry: limits.expiry,
                seed: lock(&self.rng).random(),
                tap: None,
            }),
        };
        self.launch(target, slot, plan, false);
    }

    fn slot(&self, id: &str, limits: Limits) -> Arc<Slot> {
        let door = Door::new(self.memory.clone(), limits);
        Arc::new(Slot { id: id.into(), door, receipt: tokio::sync::watch::Sender::new(None) })
    }

    fn launch(
        self: &Arc<Self>,
        target: Target,
        slot: Arc<Slot>,
        plan: Result<Plan, Box<Report>>,
        on_this_thread: bool,
    ) {
        let (channel, account, chat) = (target.channel(), target.account(), target.address().chat());
        // At this level, so that warnings carry it.
        let span = tracing::error_span!("reply", channel, account, chat, reply = &*slot.id);
        let (core, chat) = (self.clone(), chat.to_owned());
        let start = move || {
            // Starting calls into the channel, which may be an embedder's.
            let running = catch_unwind(AssertUnwindSafe(|| span.in_scope(|| plan.map(reply::start))));
            let running = running.unwrap_or_else(|_| {
                let halt = Halt::Failed(Problem::new("internal", "the reply panicked as it started; see the log"));
                Err(Box::new(Report::at(Default::default(), Some(halt))))
            });
            let reply = async move {
                let (receipt, report) = match running {
                    Ok(running) => running.await,
                    Err(report) => (Receipt::new(&slot.id, Report::clone(&report), InputSummary::default()), *report),
                };
                core.conclude(&target, &slot, receipt, report).await;
            };
            actix::spawn(reply.instrument(span));
        };
        if on_this_thread { start() } else { self.workers.run(chat, start) }
    }

    /// The receipt is stored before anyone hears of it, so a repeat of the id always finds one of the two.
    async fn conclude(&self, target: &Target, slot: &Slot, receipt: Receipt, report: Report) {
        let log = slot.door.log();
        let retriable = matches!(report.halt, Some(Halt::Failed(_))) && !slot.door.is_empty();
        if retriable {
            // Without an ending on record, a retry would blame a restart.
            let problem = Problem::new(ErrorKind::BrokenOff.code(), "delivery failed before the input was complete");
            slot.door.close(Ending::Broken(problem));
        }
        slot.door.vacate();
        let stored = match log {
            Some(log) if receipt.status() == Status::Pending => log.flush().await.is_ok(),
            Some(log) => log.finish(&receipt, retriable).await.is_ok(),
            None => false,
        };
        tracing::info!(messages = receipt.messages().len(), "{receipt}");
        if let Some(observe) = &self.observer {
            observe(target, &receipt, report.first_visible);
        }
        lock(&self.registry).remember(&slot.id, (!stored).then_some(&receipt));
        drop(Reservation { core: self, slot, receipt: Some(receipt) });
    }

    pub(super) async fn past_receipt(&self, id: &str) -> Result<Option<Receipt>, Error> {
        let recent = lock(&self.registry).recent(id);
        match &self.store {
            Some(store) if recent.is_none() => store.receipt(id).await,
            _ => Ok(recent),
        }
    }
}

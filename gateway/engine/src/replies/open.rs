//! Opens a new reply, or finds the earlier one with its id.

use super::run::Delivery;
use super::{Replies, place};
use crate::reply::{Launch, SharedReply};
use crate::{Error, ErrorKind, OpenOptions, Receipt, Reply, Status, Target, Ticket};
use rand::RngExt;
use rand::distr::{Alphanumeric, SampleString};
use std::sync::Arc;
use tutur_channels::Problem;

const ID_LENGTH: usize = 20;
const LONGEST_ID: usize = 256;

/// A place in the registry that is given up unless its reply starts, even if the opening is dropped halfway.
struct Reservation<'a> {
    replies: &'a Replies,
    shared: &'a SharedReply,
    receipt: Option<Receipt>,
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let problem = Problem::new("dropped", "the reply was never opened");
        self.shared.input.log().inspect(|log| log.abandon(problem.clone()));
        self.replies.end(self.shared, self.receipt.take().unwrap_or_else(|| Receipt::failed(&self.shared.id, problem)));
    }
}

fn check_id(what: &str, id: &str) -> Result<(), Error> {
    if id.trim().is_empty() || id.len() > LONGEST_ID || id.contains(char::is_control) {
        let message = format!("{what} must be 1 to {LONGEST_ID} bytes long, with no control characters");
        return Err(Error::new(ErrorKind::BadInput, message));
    }
    Ok(())
}

impl Replies {
    pub(crate) async fn open(
        self: &Arc<Self>,
        agent: Option<&str>,
        target: Target,
        OpenOptions { reply: options, on_this_thread, tap, by_bot }: OpenOptions,
    ) -> Result<Reply, Error> {
        let setup = self.setup();
        let (account_config, account) = setup.account(target.channel(), target.account())?;
        let target = target.with_account(&account_config.name);
        let mut settings =
            setup.config.resolve(target.channel(), target.account(), agent, options.overrides.as_ref())?;
        self.redactions.iter().for_each(|patterns| settings.redact.add(patterns.clone()));
        settings.by_bot = by_bot;
        let limits = setup.config.gateway().limits;
        check_id("the chat's id", target.address().chat())?;
        options.id.as_deref().map_or(Ok(()), |id| check_id("the idempotency key", id))?;

        let term = match &self.node {
            Some(node) => Some(Box::pin(node.catch_up()).await?),
            None => None,
        };

        let id = options.id.clone().unwrap_or_else(|| Alphanumeric.sample_string(&mut *self.rng.lock(), ID_LENGTH));
        let shared = self.share(&id, &target, &setup, settings, false);
        if let Some(first) = self.registry.lock().admit(&shared, limits.open_replies)? {
            return Ok(Reply::new(first, true));
        }
        let mut reservation = Reservation { replies: self, shared: &shared, receipt: None };
        let owned = self.tenure(|| target.account_key()).and_then(|it| Some((it.period().hold()?, it)));
        let mut first = match options.id {
            Some(_) => self.unless_away(self.past_receipt(&id)).await?.filter(|first| first.status() != Status::Failed),
            None => None,
        };
        if first.is_none() {
            self.memory.check(&limits)?;
            let log = self.outbox.as_ref().map(|outbox| outbox.begin(&shared, term, owned.is_none())).transpose()?;
            log.iter().for_each(|log| shared.input.record_to(log.clone()));
            // Another node may be opening the same id, and only the store can tell which was first.
            if let Some(log) = log.filter(|_| self.node.is_some() && options.id.is_some())
                && let Err(error) = log.head_stored().await
            {
                let known = self.unless_away(self.past_receipt(&id)).await?;
                first = Some(known.filter(|first| first.status() != Status::Failed).ok_or(error)?);
            }
        }
        match (first, self.outbox.as_ref().filter(|_| self.node.is_some())) {
            (Some(first), _) if first.status() != Status::Pending => {
                reservation.receipt = Some(first);
                return Ok(Reply::new(Ticket(shared.clone()), true));
            }
            (Some(_), None) => return Err(Error::new(ErrorKind::Busy, "a reply with this id is about to be retried")),
            (Some(_), Some(outbox)) => {
                shared.input.stand_in(self.unless_away(outbox.is_whole(&id)).await?);
                shared.asker.stand_in();
                std::mem::forget(reservation);
                self.run(shared.clone(), Delivery::Elsewhere, on_this_thread);
                return Ok(Reply::new(Ticket(shared), true));
            }
            (None, _) => std::mem::forget(reservation),
        }

        let delivery = owned.map_or(Delivery::Elsewhere, |(hold, tenure)| {
            let launch = Launch {
                shared: shared.clone(),
                account: account.clone(),
                place: place(&shared, account, &target),
                resume: None,
                replayed_text: None,
                halt: None,
                idle: limits.idle,
                expiry: limits.expiry,
                seed: self.rng.lock().random(),
                tap,
                gate: tenure.gate(),
            };
            Delivery::Here { launch: Box::new(launch), tenure, hold, reads_input: true }
        });
        self.run(shared.clone(), delivery, on_this_thread);
        Ok(Reply::new(Ticket(shared), false))
    }
}

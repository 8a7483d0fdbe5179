//! Waits for a question's outcome, wherever the question is: yet to be asked, in memory, or only in the store.

use super::book::Book;
use super::entry::{Entry, State};
use super::keeper::RETRY_INTERVAL;
use super::notes::Kept;
use super::record::{Key, Outcome};
use super::{Answer, Questions, Standing};
use crate::{Error, Status, Ticket};
use futures_util::FutureExt;
use std::pin::pin;
use std::time::Duration;
use tokio::time::{sleep, timeout};

/// Where a question was found.
enum Found {
    Here(Entry),
    /// It is open in another gateway or the next start, or its reply may yet ask it.
    NotYet,
    Over(Outcome),
    Nowhere,
}

impl Questions {
    /// What has become of a question, as soon as it is not open or else after `wait`. One that its reply may yet ask
    /// counts as open. `None` if there is no such question, or it is forgotten.
    ///
    /// # Errors
    /// If the outbox cannot be read.
    pub async fn standing(&self, reply: &str, ask: &str, wait: Duration) -> Result<Option<Standing>, Error> {
        let ticket = self.0.replies.upgrade().and_then(|replies| replies.registry.lock().ticket(reply));
        let key = (reply.to_owned(), ask.to_owned());
        let outcome = match find(&self.0, ticket.as_ref(), &key).await? {
            Found::Nowhere => None,
            Found::Over(outcome) => Some(outcome),
            found => {
                // An outcome that is about to be stored is worth a moment more.
                if let Found::Here(entry) = &found
                    && !entry.read(State::is_open)
                {
                    let _ = timeout(RETRY_INTERVAL, entry.wait_until(State::is_settled)).await;
                }
                timeout(wait, settled(&self.0, ticket.as_ref(), &key)).await.unwrap_or(Ok(Some(Outcome::Open)))?
            }
        };
        Ok(outcome.as_ref().map(Outcome::standing))
    }

    /// As [`Ticket::answer`], for a reply that is open or has ended.
    pub async fn answer(&self, reply: &str, ask: &str) -> Answer {
        let ticket = self.0.replies.upgrade().and_then(|replies| replies.registry.lock().ticket(reply));
        until_answered(&self.0, ticket.as_ref(), &(reply.to_owned(), ask.to_owned())).await
    }
}

pub(crate) async fn await_answer(ticket: &Ticket, ask: &str) -> Answer {
    until_answered(&ticket.0.asker.book, Some(ticket), &ticket.0.asker.key(ask)).await
}

/// A store that fails is asked again, since that says nothing of the question.
async fn until_answered(book: &Book, ticket: Option<&Ticket>, key: &Key) -> Answer {
    loop {
        match settled(book, ticket, key).await {
            Ok(outcome) => return outcome.map_or(Answer::Closed, |outcome| outcome.standing().answer),
            Err(_) if book.has_stopped() => return Answer::Open,
            Err(_) => sleep(RETRY_INTERVAL).await,
        }
    }
}

/// Gives `Open` only once the engine has stopped.
async fn settled(book: &Book, ticket: Option<&Ticket>, key: &Key) -> Result<Option<Outcome>, Error> {
    loop {
        let running = ticket.filter(|ticket| ticket.receipt().now_or_never().is_none());
        let has_asked = pin!(running.map(|ticket| ticket.0.asker.has_asked.notified()));
        match find(book, ticket, key).await? {
            Found::Nowhere => return Ok(None),
            Found::Over(outcome) => return Ok(Some(outcome)),
            Found::Here(entry) => {
                if entry.wait_until(State::is_settled).await || !entry.read(|state| state.has_moved) {
                    return Ok(Some(entry.read(|state| state.outcome.clone())));
                }
            }
            Found::NotYet if book.has_stopped() => return Ok(Some(Outcome::Open)),
            Found::NotYet => match running.zip(has_asked.as_pin_mut()) {
                Some((ticket, has_asked)) => tokio::select! {
                    biased;
                    () = has_asked => {}
                    _ = ticket.receipt() => {}
                    () = sleep(RETRY_INTERVAL), if book.is_shared() => {}
                },
                None => sleep(RETRY_INTERVAL).await,
            },
        }
    }
}

async fn find(book: &Book, ticket: Option<&Ticket>, key: &Key) -> Result<Found, Error> {
    // Read first: a reply that has ended has asked all that it will.
    let running = ticket.filter(|ticket| ticket.receipt().now_or_never().is_none());
    if let Some(entry) = ticket.and_then(|ticket| ticket.0.asker.entry(&key.1)) {
        return Ok(Found::Here(entry));
    }
    // What is known under these ids is then of an earlier reply, which failed.
    if running.is_some_and(|ticket| ticket.0.asker.has_yet_to_ask(&key.1)) {
        return Ok(Found::NotYet);
    }
    // So it is for a relay, until the account's owner has come to the question.
    let token = running.and_then(|ticket| ticket.0.asker.token(&key.1));
    let is_meant = |found: &str| token.as_deref().is_none_or(|token| token == found);
    let is_here = |state: &State| !state.has_moved && is_meant(state.record.choices.first_token());
    if let Some(entry) = book.with_key(key).filter(|entry| entry.read(is_here)) {
        return Ok(Found::Here(entry));
    }
    let is_pending = match book.replies.upgrade().filter(|_| running.is_none()) {
        Some(replies) => replies.past_receipt(&key.0).await?.is_some_and(|it| it.status() == Status::Pending),
        None => running.is_some(),
    };
    Ok(match book.notes.kept(key).await?.filter(|kept| is_meant(kept.token())).map(Kept::outcome) {
        Some(Outcome::Open) => Found::NotYet,
        Some(outcome) => Found::Over(outcome),
        None if is_pending => Found::NotYet,
        None => Found::Nowhere,
    })
}

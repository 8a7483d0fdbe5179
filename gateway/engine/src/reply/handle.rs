//! The producer's side of a reply.

use super::input::InputQueue;
use crate::questions::Asker;
use crate::{AsyncDecoder, Error, ErrorKind, Receipt};
use futures_util::{Stream, StreamExt};
use std::fmt::{self, Display};
use std::pin::pin;
use std::sync::Arc;
use tokio::sync::watch;
use tutur_channels::{Halt, Problem};
use tutur_streams::{Decoder, Event};

/// What all handles of one reply share.
pub(crate) struct SharedReply {
    pub(crate) id: Arc<str>,
    pub(crate) asker: Arc<Asker>,
    pub(crate) input: InputQueue,
    pub(crate) receipt: watch::Sender<Option<Receipt>>,
    /// It was read from the outbox, and not opened here.
    pub(crate) is_resumed: bool,
}

impl SharedReply {
    /// From now on it is delivered elsewhere.
    pub(crate) fn relay(&self) {
        self.input.relay();
        self.asker.relay();
    }

    fn push(&self, event: Event) -> Result<(), Error> {
        let Event::Ask(ask) = event else { return self.input.push(event) };
        self.input.push_text("")?;
        let asked = self.asker.prepare(&ask).map_err(|error| self.input.interrupt(error))?;
        self.input.push_question(&asked, || self.asker.open(&asked))
    }
}

/// Follows or cancels a reply without feeding it. Dropping it does nothing.
#[derive(Clone)]
pub struct Ticket(pub(crate) Arc<SharedReply>);

impl Ticket {
    /// The reply's id.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// Stops the reply. What the chat shows stays. Its questions are closed, even if it has ended.
    pub fn cancel(&self) {
        self.0.input.halt(Halt::Cancelled);
        self.0.asker.close_all();
        self.0.asker.close_all_elsewhere();
    }

    /// Waits for the reply to end.
    pub async fn receipt(&self) -> Receipt {
        let mut receipt = self.0.receipt.subscribe();
        let ended = receipt.wait_for(Option::is_some).await.ok().and_then(|receipt| receipt.clone());
        ended.unwrap_or_else(|| Receipt::pending(self.id()))
    }

    /// Waits until the reply's question with this id is answered or closed, which may be after the reply has ended.
    /// If the reply ends without asking it, it counts as closed. It is [`Open`](crate::Answer::Open) only if Tutur
    /// shuts down first.
    pub async fn answer(&self, ask: &str) -> crate::Answer {
        crate::questions::await_answer(self, ask).await
    }
}

/// An open reply. Push events into it, then [`finish`](Self::finish) it; dropping it interrupts it.
///
/// Pushing never waits for the chat. It fails once the reply has ended or a limit is passed, and a producer should
/// then stop and read the receipt.
#[must_use = "a reply that is dropped is interrupted"]
pub struct Reply {
    ticket: Ticket,
    repeat: bool,
}

impl Reply {
    pub(crate) fn new(ticket: Ticket, repeat: bool) -> Self {
        Self { ticket, repeat }
    }

    /// The reply's id.
    pub fn id(&self) -> &str {
        self.ticket.id()
    }

    /// A handle that another task can wait on or cancel with.
    pub fn ticket(&self) -> Ticket {
        self.ticket.clone()
    }

    /// Whether a reply with this id came before. If so, events are ignored and the receipt is that of the first.
    pub fn is_repeat(&self) -> bool {
        self.repeat
    }

    fn input(&self) -> Option<&InputQueue> {
        (!self.repeat).then(|| &self.ticket.0.input)
    }

    /// Adds an event.
    ///
    /// # Errors
    /// If the reply has ended, or the event passes a limit, which interrupts the reply.
    pub fn push(&self, event: impl Into<Event>) -> Result<(), Error> {
        if self.repeat { Ok(()) } else { self.ticket.0.push(event.into()) }
    }

    /// Waits for the answer to a question that has been pushed, as [`Ticket::answer`] does.
    pub async fn answer(&self, ask: &str) -> crate::Answer {
        self.ticket.answer(ask).await
    }

    /// Adds answer text, as [`push`](Self::push) does, without needing a `String`.
    ///
    /// # Errors
    /// As [`push`](Self::push).
    pub fn push_text(&self, text: &str) -> Result<(), Error> {
        self.input().map_or(Ok(()), |input| input.push_text(text))
    }

    /// Ends the input at once, and gives the receipt when delivery has ended. Delivery goes on if that is not awaited.
    pub fn finish(self) -> impl Future<Output = Receipt> + Send + use<> {
        self.close(None);
        let ticket = self.ticket();
        async move { ticket.receipt().await }
    }

    /// Ends the input, and returns as soon as the whole reply is in the outbox, if there is one.
    ///
    /// # Errors
    /// If the outbox cannot store it. The reply then fails.
    pub async fn hand_over(self) -> Result<Ticket, Error> {
        self.close(None);
        let input = &self.ticket.0.input;
        if let Some(log) = input.log()
            && let Err(error) = log.flush().await
        {
            self.input().iter().for_each(|own| own.fail(&error));
            return Err(error);
        }
        // A reply that has ended has no log any more, and may have ended because it could not be stored.
        if input.is_over() {
            let receipt = self.ticket.receipt().await;
            if receipt.reason() == Some(ErrorKind::Storage.code()) {
                return Err(Error::new(ErrorKind::Storage, receipt.error().unwrap_or_default()));
            }
        }
        Ok(self.ticket())
    }

    /// Delivers a stream of events or strings.
    pub async fn deliver<E: Into<Event>>(self, events: impl Stream<Item = E>) -> Receipt {
        self.try_deliver(events.map(Ok::<E, std::convert::Infallible>)).await
    }

    /// Delivers a stream that can fail. An error interrupts the reply, and its text goes into the receipt.
    pub async fn try_deliver<E: Into<Event>>(self, events: impl Stream<Item = Result<E, impl Display>>) -> Receipt {
        let mut events = pin!(events.take_until(self.ticket.receipt()));
        while let Some(event) = events.next().await {
            if self.push(event.map_or_else(|error| Event::Error(error.to_string()), Into::into)).is_err() {
                break;
            }
        }
        let ticket = self.ticket();
        self.close(None);
        ticket.receipt().await
    }

    /// Decodes a stream of bytes into the reply, until either ends. Follow it with [`finish`](Self::finish).
    ///
    /// # Errors
    /// If the bytes cannot be read or decoded, or pass a limit. The reply is then interrupted, and what came before
    /// is still delivered.
    pub async fn decode<B: AsRef<[u8]>>(
        &self,
        decoder: Decoder,
        bytes: impl Stream<Item = Result<B, impl Display>>,
    ) -> Result<(), Error> {
        let Some(input) = self.input() else { return Ok(()) };
        let mut decoder = AsyncDecoder::new(decoder);
        let mut bytes = pin!(bytes.take_until(self.ticket.receipt()));
        loop {
            let (mut pushed, mut events) = (Ok(()), 0);
            let mut push = |event| {
                events += 1;
                pushed = pushed.clone().and_then(|()| self.push(event));
            };
            let decoded = if decoder.is_busy() {
                decoder.resume(&mut push).await
            } else {
                match bytes.next().await.transpose() {
                    Ok(read) => decoder.push(read.as_ref().map(B::as_ref), &mut push),
                    Err(error) => {
                        let error = Error::new(ErrorKind::BrokenOff, format!("the input broke off: {error}"));
                        return Err(input.interrupt(error));
                    }
                }
            };
            if events == 0 {
                // A keep-alive is no event, but it shows that the producer is there.
                pushed = self.push_text("");
            }
            match pushed.and(decoded.map_err(|error| input.interrupt(error))) {
                Err(error) if error.kind() != ErrorKind::Ended => return Err(error),
                Ok(()) if !decoder.is_done() => {}
                _ => return Ok(()),
            }
        }
    }

    fn close(&self, interruption: Option<Problem>) {
        if let Some(input) = self.input() {
            input.close(interruption);
        }
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        self.close(Some(Problem::new("dropped", "the producer went away before the reply was complete")));
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Ticket").field(&self.id()).finish()
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reply").field(&self.id()).finish()
    }
}

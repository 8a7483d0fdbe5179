//! A reply that is open here and delivered elsewhere. Its input goes to the store, and its receipt comes from there.

use super::Node;
use crate::outbox::stored_receipt;
use crate::reply::SharedReply;
use crate::{ErrorKind, Receipt};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until};
use tutur_channels::{Halt, Problem};

/// Takes a reply off the list of those awaited, however the wait ends.
struct Awaited<'a>(&'a Node, &'a str);

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        self.0.state.lock().awaited.remove(self.1);
    }
}

impl Node {
    /// Gives the receipt. It is pending if this node stops first.
    pub(crate) async fn relay(self: &Arc<Self>, reply: &SharedReply, idle: Duration) -> Receipt {
        let receipt = tokio::select! {
            biased;
            () = self.relays.ended() => Receipt::pending(&reply.id),
            never = self.pass_cancel_on(reply) => match never {},
            receipt = self.receipt(reply) => receipt,
            never = end_input_in_time(reply, idle) => match never {},
        };
        if let Some(log) = reply.input.log().filter(|_| receipt.status() == crate::Status::Pending) {
            let _ = log.flush().await;
        }
        receipt
    }

    async fn receipt(&self, reply: &SharedReply) -> Receipt {
        let failed = |why: String| Receipt::failed(&reply.id, Problem::new(ErrorKind::Storage.code(), why));
        // Until its head is stored, the id is unknown or names an earlier reply.
        if let Some(log) = reply.input.log()
            && let Err(error) = log.head_stored().await
        {
            return failed(error.to_string());
        }
        let (sender, ended) = oneshot::channel();
        self.state.lock().awaited.insert(reply.id.clone(), sender);
        let _awaited = Awaited(self, &reply.id);
        match ended.await {
            Ok(Some(json)) => stored_receipt(&reply.id, &json),
            Ok(None) => failed("the database no longer has the reply".into()),
            Err(_) => Receipt::pending(&reply.id),
        }
    }

    /// Its own records say so too, but a repeat has none, and those of a term that has ended are not stored.
    async fn pass_cancel_on(&self, reply: &SharedReply) -> Infallible {
        loop {
            if reply.input.halted().await == Halt::Cancelled {
                let _ = self.request_cancel(&reply.id).await;
            }
        }
    }

    /// The node is stopping, so its relays wait no longer.
    pub(crate) fn end_relays(&self) {
        self.relays.end();
    }
}

/// Ends the input if the producer falls silent, or if no more of it can be stored.
async fn end_input_in_time(reply: &SharedReply, idle: Duration) -> Infallible {
    let silence = async {
        let (mut since, mut was_waiting) = (Instant::now(), false);
        loop {
            sleep_until(since + idle).await;
            let heard_at = reply.input.heard_at().filter(|at| *at > since);
            let is_waiting = heard_at.is_none() && reply.asker.has_open_question_elsewhere().await;
            // The answer may have come only a moment ago.
            if heard_at.is_none() && !is_waiting && !was_waiting {
                return reply.input.close_as_idle(idle);
            }
            (since, was_waiting) = (heard_at.unwrap_or_else(Instant::now), is_waiting);
        }
    };
    if let Some(log) = reply.input.log() {
        tokio::select! {
            () = silence => {}
            () = log.term_ended() => reply.input.close(Some(crate::replies::restarted())),
        }
    }
    std::future::pending().await
}

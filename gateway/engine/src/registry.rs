//! The open replies, by id, and the latest receipts that no outbox holds.

use crate::reply::SharedReply;
use crate::{Error, ErrorKind, Receipt, Status, Ticket};
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

const RECENT_RECEIPTS: usize = 4096;

#[derive(Default)]
pub(crate) struct Registry {
    open: HashMap<Arc<str>, Arc<SharedReply>>,
    /// Those that a node has claimed. It may have the same reply in `open`, as a relay.
    claimed: HashMap<Arc<str>, Arc<SharedReply>>,
    recent: HashMap<Arc<str>, Receipt>,
    recent_order: VecDeque<Arc<str>>,
    pub(crate) closing: bool,
}

impl Registry {
    /// Enters a new reply, or gives the open one that has its id.
    pub(crate) fn admit(&mut self, shared: &Arc<SharedReply>, most: usize) -> Result<Option<Ticket>, Error> {
        if let Some(first) = self.ticket(&shared.id) {
            return Ok(Some(first));
        }
        self.check(most)?;
        self.open.insert(shared.id.clone(), shared.clone());
        Ok(None)
    }

    /// Whether a new reply would be admitted.
    pub(crate) fn check(&self, most: usize) -> Result<(), Error> {
        if self.closing {
            return Err(Error::new(ErrorKind::Busy, "shutting down"));
        }
        if self.open.len() >= most {
            let message = format!("{most} replies are open, the limit in gateway.limits.openReplies");
            return Err(Error::new(ErrorKind::Busy, message));
        }
        Ok(())
    }

    pub(crate) fn add_claimed(&mut self, shared: &Arc<SharedReply>) {
        self.claimed.insert(shared.id.clone(), shared.clone());
    }

    pub(crate) fn remove(&mut self, shared: &SharedReply) {
        for replies in [&mut self.open, &mut self.claimed] {
            if replies.get(&shared.id).is_some_and(|it| std::ptr::eq(&**it, shared)) {
                replies.remove(&shared.id);
            }
        }
    }

    pub(crate) fn claimed(&self, id: &str) -> Option<Ticket> {
        self.claimed.get(id).cloned().map(Ticket)
    }

    pub(crate) fn all_claimed(&self) -> Vec<Ticket> {
        self.claimed.values().cloned().map(Ticket).collect()
    }

    /// The handle that is nearest to the reply's delivery.
    pub(crate) fn delivering(&self, id: &str) -> Option<Ticket> {
        self.claimed(id).or_else(|| self.ticket(id))
    }

    /// Each reply once.
    fn all(&self) -> impl Iterator<Item = &Arc<SharedReply>> {
        self.claimed.values().chain(self.open.values().filter(|reply| !self.claimed.contains_key(&reply.id)))
    }

    pub(crate) fn has_reply_on(&self, account: &str) -> bool {
        self.all().any(|reply| reply.asker.target.account_key() == account)
    }

    pub(crate) fn ticket(&self, id: &str) -> Option<Ticket> {
        self.open.get(id).cloned().map(Ticket)
    }

    pub(crate) fn tickets(&self) -> Vec<Ticket> {
        self.open.values().cloned().map(Ticket).collect()
    }

    /// Without those that the bot has opened here, which it stops itself.
    pub(crate) fn tickets_in(&self, thread: &crate::Target) -> Vec<Ticket> {
        let others = self.all().filter(|reply| reply.is_resumed || !reply.asker.settings.by_bot);
        others.filter(|reply| reply.asker.target.is_in_thread_of(thread)).cloned().map(Ticket).collect()
    }

    /// As [`len`](Self::len), but quick: a reply that is both relayed and claimed counts twice.
    pub(crate) fn handles(&self) -> usize {
        self.open.len() + self.claimed.len()
    }

    pub(crate) fn len(&self) -> usize {
        self.open.len() + self.claimed.keys().filter(|id| !self.open.contains_key(*id)).count()
    }

    pub(crate) fn recent(&self, id: &str) -> Option<Receipt> {
        self.recent.get(id).cloned()
    }

    /// Keeps a receipt, or with `None` forgets the one under this id, which would hide a later one in the outbox.
    pub(crate) fn remember(&mut self, id: &Arc<str>, receipt: Option<&Receipt>) {
        let Some(receipt) = receipt.filter(|receipt| receipt.status() != Status::Pending) else {
            self.recent.remove(id);
            return;
        };
        if self.recent.insert(id.clone(), receipt.clone()).is_none() {
            self.recent_order.push_back(id.clone());
        }
        if self.recent_order.len() > RECENT_RECEIPTS
            && let Some(oldest) = self.recent_order.pop_front()
        {
            self.recent.remove(&oldest);
        }
    }
}

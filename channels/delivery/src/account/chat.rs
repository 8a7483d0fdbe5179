//! The queue of one chat.

use super::meter::Meters;
use crate::CallKind;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A reply with nothing to send for this long lets others into its thread.
const OWNER_TIMEOUT: Duration = Duration::from_secs(30);

/// A reply, and where it goes.
#[derive(Clone, Debug)]
pub(crate) struct Reply {
    pub(crate) id: u64,
    pub(crate) chat: Arc<str>,
    pub(crate) thread: Option<Arc<str>>,
    pub(crate) group: bool,
}

/// Real messages are urgent and sort first; previews and typing can wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Urgent(CallKind),
    Deferrable(CallKind),
    /// Typing, or the same draft again, from a reply that has nothing to send.
    Idle(CallKind),
}

impl Class {
    pub(crate) fn kind(self) -> CallKind {
        let (Self::Urgent(kind) | Self::Deferrable(kind) | Self::Idle(kind)) = self;
        kind
    }

    pub(super) fn is_urgent(self) -> bool {
        matches!(self, Self::Urgent(_))
    }

    fn is_idle(self) -> bool {
        matches!(self, Self::Idle(_))
    }

    fn takes_thread(self) -> bool {
        !self.is_idle() && matches!(self.kind(), CallKind::Send | CallKind::Draft | CallKind::StreamStart)
    }
}

pub(super) struct Waiter<T> {
    pub(super) reply: Reply,
    pub(super) class: Class,
    pub(super) not_before: Instant,
    pub(super) ticket: u64,
    pub(super) token: T,
}

/// The reply that has begun in a thread. Others wait for it, so that replies do not interleave.
struct Owner {
    reply: u64,
    active_at: Instant,
}

pub(super) struct Chat<T> {
    pub(super) meters: Meters,
    pub(super) group: bool,
    /// The classes under which the chat stands in the account's lines.
    pub(super) lined_up: Vec<Class>,
    pub(super) wake_at: Option<Instant>,
    /// One call at a time, so that a 429 is seen before anything else leaves.
    busy: bool,
    waiters: HashMap<u64, Waiter<T>>,
    owners: HashMap<Option<Arc<str>>, Owner>,
}

impl<T> Chat<T> {
    pub(super) fn new(meters: Meters, group: bool) -> Self {
        let (waiters, owners) = (HashMap::new(), HashMap::new());
        Self { meters, group, lined_up: Vec::new(), wake_at: None, busy: false, waiters, owners }
    }

    /// A reply waits for one permit at a time: a new request replaces its last.
    pub(super) fn wait(&mut self, waiter: Waiter<T>) {
        self.waiters.insert(waiter.reply.id, waiter);
    }

    pub(super) fn reclaim(&mut self, reply: &Reply, now: Instant) {
        self.owners.entry(reply.thread.clone()).or_insert(Owner { reply: reply.id, active_at: now });
    }

    pub(super) fn leave(&mut self, reply: &Reply) {
        self.waiters.remove(&reply.id);
        if self.owners.get(&reply.thread).is_some_and(|owner| owner.reply == reply.id) {
            self.owners.remove(&reply.thread);
        }
    }

    /// Every waiter that time alone can make ready, with that time.
    pub(super) fn prospects(&self, now: Instant) -> impl Iterator<Item = (&Waiter<T>, Instant)> {
        self.waiters.values().filter_map(move |waiter| Some((waiter, self.ready_at(waiter, now)?)))
    }

    fn ready_at(&self, waiter: &Waiter<T>, now: Instant) -> Option<Instant> {
        if self.busy {
            return None;
        }
        let Waiter { reply, class, .. } = waiter;
        let at = self.meters.ready_at(class.kind(), class.is_urgent(), now)?.max(waiter.not_before);
        let needs_thread = class.takes_thread() || class.is_idle() || *class == Class::Deferrable(CallKind::Typing);
        match self.owners.get(&reply.thread) {
            Some(owner) if needs_thread && owner.reply != reply.id => {
                let has_more = self.waiters.get(&owner.reply).is_some_and(|it| !it.class.is_idle());
                (!has_more).then(|| at.max(owner.active_at + OWNER_TIMEOUT))
            }
            _ => Some(at),
        }
    }

    /// Gives the permit to the ready waiter of this class that has waited longest.
    pub(super) fn begin(&mut self, class: Class, now: Instant) -> Option<Waiter<T>> {
        let ready = self.prospects(now).filter(|(waiter, at)| waiter.class == class && *at <= now);
        let id = ready.min_by_key(|(waiter, _)| waiter.ticket)?.0.reply.id;
        let waiter = self.waiters.remove(&id)?;
        self.busy = true;
        self.meters.begin(class.kind(), now);
        if class.takes_thread() {
            self.owners.insert(waiter.reply.thread.clone(), Owner { reply: id, active_at: now });
        }
        Some(waiter)
    }

    pub(super) fn end(&mut self, reply: &Reply, class: Class, called: bool, now: Instant) {
        self.busy = false;
        self.meters.end(class.kind(), called, now);
        if let Some(owner) = self.owners.get_mut(&reply.thread)
            && owner.reply == reply.id
            && !class.is_idle()
        {
            owner.active_at = now;
        }
    }

    pub(super) fn is_vacant(&self) -> bool {
        !self.busy && self.waiters.is_empty() && self.owners.is_empty()
    }

    pub(super) fn waiting(&self) -> usize {
        self.waiters.len()
    }
}

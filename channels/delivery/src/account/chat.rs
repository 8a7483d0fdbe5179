//! The queue of one chat.

use super::meter::Meters;
use crate::CallKind;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A reply with nothing to send for this long lets others into its thread.
const FLOOR_TIMEOUT: Duration = Duration::from_secs(30);

/// One reply's place in a chat.
#[derive(Clone, Debug)]
pub(crate) struct Seat {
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

    fn takes_floor(self) -> bool {
        !self.is_idle() && matches!(self.kind(), CallKind::Send | CallKind::Draft | CallKind::StreamStart)
    }
}

pub(super) struct Waiter<T> {
    pub(super) seat: Seat,
    pub(super) class: Class,
    pub(super) not_before: Instant,
    pub(super) ticket: u64,
    pub(super) token: T,
}

/// The reply that has begun to speak in a thread.
struct Floor {
    seat: u64,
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
    floors: HashMap<Option<Arc<str>>, Floor>,
}

impl<T> Chat<T> {
    pub(super) fn new(meters: Meters, group: bool) -> Self {
        let (waiters, floors) = (HashMap::new(), HashMap::new());
        Self { meters, group, lined_up: Vec::new(), wake_at: None, busy: false, waiters, floors }
    }

    /// A seat waits for one turn at a time: a new request replaces its last.
    pub(super) fn wait(&mut self, waiter: Waiter<T>) {
        self.waiters.insert(waiter.seat.id, waiter);
    }

    pub(super) fn reclaim(&mut self, seat: &Seat, now: Instant) {
        self.floors.entry(seat.thread.clone()).or_insert(Floor { seat: seat.id, active_at: now });
    }

    pub(super) fn leave(&mut self, seat: &Seat) {
        self.waiters.remove(&seat.id);
        if self.floors.get(&seat.thread).is_some_and(|floor| floor.seat == seat.id) {
            self.floors.remove(&seat.thread);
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
        let Waiter { seat, class, .. } = waiter;
        let at = self.meters.ready_at(class.kind(), class.is_urgent(), now)?.max(waiter.not_before);
        let needs_floor = class.takes_floor() || class.is_idle() || *class == Class::Deferrable(CallKind::Typing);
        match self.floors.get(&seat.thread) {
            Some(floor) if needs_floor && floor.seat != seat.id => {
                let has_more = self.waiters.get(&floor.seat).is_some_and(|it| !it.class.is_idle());
                (!has_more).then(|| at.max(floor.active_at + FLOOR_TIMEOUT))
            }
            _ => Some(at),
        }
    }

    /// Gives the turn to the ready waiter of this class that has waited longest.
    pub(super) fn begin(&mut self, class: Class, now: Instant) -> Option<Waiter<T>> {
        let ready = self.prospects(now).filter(|(waiter, at)| waiter.class == class && *at <= now);
        let id = ready.min_by_key(|(waiter, _)| waiter.ticket)?.0.seat.id;
        let waiter = self.waiters.remove(&id)?;
        self.busy = true;
        self.meters.begin(class.kind(), now);
        if class.takes_floor() {
            self.floors.insert(waiter.seat.thread.clone(), Floor { seat: id, active_at: now });
        }
        Some(waiter)
    }

    pub(super) fn end(&mut self, seat: &Seat, class: Class, called: bool, now: Instant) {
        self.busy = false;
        self.meters.end(class.kind(), called, now);
        if let Some(floor) = self.floors.get_mut(&seat.thread)
            && floor.seat == seat.id
            && !class.is_idle()
        {
            floor.active_at = now;
        }
    }

    pub(super) fn is_vacant(&self) -> bool {
        !self.busy && self.waiters.is_empty() && self.floors.is_empty()
    }

    pub(super) fn waiting(&self) -> usize {
        self.waiters.len()
    }
}

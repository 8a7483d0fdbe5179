//! One line for each class of call, in the order of tickets.

use super::class::Class;
use std::collections::BTreeMap;

/// Tickets count up, so a lower one has waited longer.
pub(super) type Ticket = u64;
pub(super) type ReplyId = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Waiter {
    pub(super) class: Class,
    pub(super) ticket: Ticket,
    pub(super) reply: ReplyId,
}

#[derive(Default)]
pub(super) struct Lines(BTreeMap<(Class, Ticket), ReplyId>);

impl Lines {
    pub(super) fn insert(&mut self, waiter: Waiter) {
        self.0.insert((waiter.class, waiter.ticket), waiter.reply);
    }

    pub(super) fn remove(&mut self, waiter: Waiter) {
        self.0.remove(&(waiter.class, waiter.ticket));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first waiter of each line.
    pub(super) fn firsts(&self) -> impl Iterator<Item = Waiter> {
        let next_line = |((class, _), _): &(&(Class, Ticket), _)| self.0.range((*class, Ticket::MAX)..).next();
        let firsts = std::iter::successors(self.0.first_key_value(), next_line);
        firsts.map(|(&(class, ticket), &reply)| Waiter { class, ticket, reply })
    }
}

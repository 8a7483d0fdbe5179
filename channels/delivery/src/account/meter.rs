//! What is left of one budget.

use super::class::Class;
use crate::{Budget, CallKind, Scope};
use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

/// A call is booked when it *ends*: the platform saw it at some point before then, so a slow request cannot make the
/// next one look early.
pub(super) struct Meter {
    budget: Budget,
    in_flight: u32,
    /// For a window: when its latest calls ended.
    ended: VecDeque<Instant>,
    /// When the budget is whole again.
    whole_at: Instant,
    /// Calls that can wait keep an even pace, which leaves any burst to real messages.
    even_at: Instant,
}

impl Meter {
    fn new(budget: Budget, now: Instant) -> Self {
        Self { budget, in_flight: 0, ended: VecDeque::new(), whole_at: now, even_at: now }
    }

    fn interval(&self) -> Duration {
        self.budget.per() / self.budget.calls()
    }

    /// `None` while calls in flight take up the whole budget.
    fn ready_at(&self, urgent: bool, now: Instant) -> Option<Instant> {
        let spare = (self.budget.calls() - 1).checked_sub(self.in_flight)?;
        let at = if self.budget.refills() {
            self.whole_at.checked_sub(self.interval() * spare).unwrap_or(now)
        } else {
            self.ended.iter().nth_back(spare as usize).map_or(now, |ended| *ended + self.budget.per())
        };
        // An account's budget for typing has no messages to leave a burst to.
        let only_typing = self.budget.scope() == Scope::Account && !self.budget.counts(CallKind::Send);
        Some(if urgent || only_typing && self.budget.counts(CallKind::Typing) { at } else { at.max(self.even_at) })
    }

    fn book(&mut self, now: Instant) {
        if self.budget.refills() {
            self.whole_at = self.whole_at.max(now) + self.interval();
            return;
        }
        let now = self.ended.back().map_or(now, |latest| now.max(*latest));
        self.whole_at = now + self.budget.per();
        while self.ended.front().is_some_and(|ended| *ended + self.budget.per() <= now) {
            self.ended.pop_front();
        }
        self.ended.push_back(now);
    }
}

/// The budgets of one chat or account, and the wait that the platform has ordered for it.
pub(super) struct Meters {
    meters: Vec<Meter>,
    blocked_until: Instant,
    kind_blocked_until: BTreeMap<CallKind, Instant>,
}

impl Meters {
    pub(super) fn new(budgets: impl Iterator<Item = Budget>, now: Instant) -> Self {
        let meters = budgets.map(|budget| Meter::new(budget, now)).collect();
        Self { meters, blocked_until: now, kind_blocked_until: BTreeMap::new() }
    }

    /// Takes on other budgets; those that stay keep their count.
    pub(super) fn replace(&mut self, budgets: impl Iterator<Item = Budget>, now: Instant) {
        let mut old = std::mem::take(&mut self.meters);
        for budget in budgets {
            let kept = old.iter().position(|meter| meter.budget == budget);
            self.meters.push(kept.map_or_else(|| Meter::new(budget, now), |index| old.swap_remove(index)));
        }
    }

    pub(super) fn ready_at(&self, class: Class, now: Instant) -> Option<Instant> {
        let (kind, urgent) = (class.kind(), class.is_urgent());
        let mut counting = self.meters.iter().filter(|meter| meter.budget.counts(kind));
        let blocked_until =
            self.kind_blocked_until.get(&kind).map_or(self.blocked_until, |at| self.blocked_until.max(*at));
        counting.try_fold(blocked_until, |at, meter| Some(at.max(meter.ready_at(urgent, now)?)))
    }

    pub(super) fn begin(&mut self, kind: CallKind, now: Instant) {
        for meter in self.counting(kind) {
            meter.in_flight += 1;
            meter.even_at = now + meter.interval();
        }
    }

    /// `booked_at` is `None` if the call was not made after all.
    pub(super) fn end(&mut self, kind: CallKind, booked_at: Option<Instant>) {
        for meter in self.counting(kind) {
            meter.in_flight = meter.in_flight.saturating_sub(1);
            booked_at.into_iter().for_each(|at| meter.book(at));
        }
    }

    /// Obeys a wait that the platform ordered in answer to a call of this kind. It holds the calls that share a
    /// `published` limit with that one. A general limit holds all calls, and so does one that nothing is known of.
    pub(super) fn hold(
        &mut self,
        kind: CallKind,
        published: impl Iterator<Item = Budget> + Clone,
        wait: Duration,
        now: Instant,
    ) {
        use CallKind::{Delete, Draft, Edit, Send, StreamAppend, StreamStart, StreamStop, Typing};
        if wait.is_zero() {
            return;
        }
        let (limits, until) = (published.filter(|budget| budget.counts(kind)), now + wait);
        let is_unknown = limits.clone().next().is_none() && !matches!(kind, Typing | Draft);
        if is_unknown || limits.clone().any(|budget| budget.counts(Send) && budget.counts(Edit)) {
            self.blocked_until = self.blocked_until.max(until);
            return;
        }
        for other in [Send, Edit, Delete, Typing, Draft, StreamStart, StreamAppend, StreamStop] {
            if other == kind || limits.clone().any(|budget| budget.counts(other)) {
                self.kind_blocked_until.entry(other).and_modify(|at| *at = until.max(*at)).or_insert(until);
            }
        }
    }

    /// When nothing is left to remember.
    pub(super) fn rested_at(&self) -> Instant {
        let holds = self.kind_blocked_until.values().copied();
        self.meters.iter().map(|meter| meter.whole_at).chain(holds).fold(self.blocked_until, Instant::max)
    }

    fn counting(&mut self, kind: CallKind) -> impl Iterator<Item = &mut Meter> {
        self.meters.iter_mut().filter(move |meter| meter.budget.counts(kind))
    }
}

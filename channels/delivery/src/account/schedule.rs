//! Decides whose call goes next. It has no clock: time comes in as `now` and goes out as a deadline.
//!
//! A waiter passes two gates. Its chat lets it through when the chat's budgets, wait and owner allow; the chat then
//! stands in the account's line for that class of call until the account's budgets allow too.

use super::chat::{Chat, Class, Reply, Waiter};
use super::meter::Meters;
use crate::{Budget, Scope};
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// What became of a permit.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub(crate) called: bool,
    pub(crate) chat_wait: Duration,
    pub(crate) account_wait: Duration,
    pub(crate) call_wait: Duration,
}

pub(super) struct Schedule<T> {
    budgets: Vec<Budget>,
    meters: Meters,
    chats: HashMap<Arc<str>, Chat<T>>,
    lines: BTreeMap<Class, VecDeque<Arc<str>>>,
    wakes: BTreeSet<(Instant, Arc<str>)>,
    tickets: u64,
}

fn of_account(budgets: &[Budget]) -> impl Iterator<Item = Budget> {
    budgets.iter().copied().filter(|budget| budget.scope() == Scope::Account)
}

fn of_chat(budgets: &[Budget], group: bool) -> impl Iterator<Item = Budget> {
    budgets
        .iter()
        .copied()
        .filter(move |budget| budget.scope() == Scope::Chat || group && budget.scope() == Scope::Group)
}

impl<T> Schedule<T> {
    pub(super) fn new(budgets: Vec<Budget>, now: Instant) -> Self {
        Self {
            meters: Meters::new(of_account(&budgets), now),
            budgets,
            chats: HashMap::new(),
            lines: BTreeMap::new(),
            wakes: BTreeSet::new(),
            tickets: 0,
        }
    }

    pub(super) fn handle_budgets(&mut self, budgets: Vec<Budget>, now: Instant) {
        self.meters.replace(of_account(&budgets), now);
        for chat in self.chats.values_mut() {
            chat.meters.replace(of_chat(&budgets, chat.group), now);
        }
        self.budgets = budgets;
        for name in self.chats.keys().cloned().collect::<BTreeSet<_>>() {
            self.review(&name, now);
        }
    }

    pub(super) fn handle_request(&mut self, reply: Reply, class: Class, not_before: Instant, token: T, now: Instant) {
        let name = reply.chat.clone();
        self.tickets += 1;
        let ticket = self.tickets;
        self.chat_of(&reply, now).wait(Waiter { reply, class, not_before, ticket, token });
        self.review(&name, now);
    }

    pub(super) fn handle_reclaim(&mut self, reply: &Reply, now: Instant) {
        self.chat_of(reply, now).reclaim(reply, now);
        self.review(&reply.chat, now);
    }

    pub(super) fn handle_return(&mut self, reply: &Reply, class: Class, usage: Usage, now: Instant) {
        self.meters.end(class.kind(), usage.called, now);
        self.meters.block(now + usage.account_wait);
        self.meters.block_kind(class.kind(), now + usage.call_wait);
        if let Some(chat) = self.chats.get_mut(&reply.chat) {
            chat.end(reply, class, usage.called, now);
            chat.meters.block(now + usage.chat_wait);
        }
        self.review(&reply.chat, now);
    }

    pub(super) fn handle_leave(&mut self, reply: &Reply, now: Instant) {
        if let Some(chat) = self.chats.get_mut(&reply.chat) {
            chat.leave(reply);
        }
        self.review(&reply.chat, now);
    }

    /// The next waiter that may call. Each must be answered by one `handle_return`.
    pub(super) fn poll_permit(&mut self, now: Instant) -> Option<Waiter<T>> {
        while self.wakes.first().is_some_and(|(at, _)| *at <= now) {
            let (_, name) = self.wakes.pop_first()?;
            self.review(&name, now);
        }
        loop {
            let (class, _) = self.line_times(now).find(|(_, at)| *at <= now)?;
            let name = self.lines.get_mut(&class)?.pop_front()?;
            let Some(chat) = self.chats.get_mut(&name) else { continue };
            chat.lined_up.retain(|other| *other != class);
            let waiter = chat.begin(class, now);
            self.review(&name, now);
            if waiter.is_some() {
                self.meters.begin(class.kind(), now);
                return waiter;
            }
        }
    }

    pub(super) fn deadline(&self, now: Instant) -> Option<Instant> {
        self.line_times(now).map(|(_, at)| at).chain(self.wakes.first().map(|(at, _)| *at)).min()
    }

    /// How many chats are remembered, and how many replies wait in them.
    pub(super) fn load(&self) -> (usize, usize) {
        (self.chats.len(), self.chats.values().map(Chat::waiting).sum())
    }

    fn chat_of(&mut self, reply: &Reply, now: Instant) -> &mut Chat<T> {
        let new_chat = || Chat::new(Meters::new(of_chat(&self.budgets, reply.group), now), reply.group);
        self.chats.entry(reply.chat.clone()).or_insert_with(new_chat)
    }

    fn line_times(&self, now: Instant) -> impl Iterator<Item = (Class, Instant)> {
        let standing = self.lines.iter().filter(|(_, line)| !line.is_empty());
        standing
            .filter_map(move |(class, _)| Some((*class, self.meters.ready_at(class.kind(), class.is_urgent(), now)?)))
    }

    /// Lines the chat up if it can go, sets its next wake-up, or forgets it.
    fn review(&mut self, name: &Arc<str>, now: Instant) {
        let Some(chat) = self.chats.get_mut(name) else { return };
        if let Some(at) = chat.wake_at.take() {
            self.wakes.remove(&(at, name.clone()));
        }
        let mut lined_up = std::mem::take(&mut chat.lined_up);
        let mut wake_at = chat.is_vacant().then(|| chat.meters.rested_at());
        for (waiter, at) in chat.prospects(now) {
            if at > now {
                wake_at = Some(wake_at.map_or(at, |earlier| earlier.min(at)));
            } else if !lined_up.contains(&waiter.class) {
                lined_up.push(waiter.class);
                self.lines.entry(waiter.class).or_default().push_back(name.clone());
            }
        }
        (chat.lined_up, chat.wake_at) = (lined_up, wake_at);
        match wake_at {
            Some(at) if at <= now => drop(self.chats.remove(name)),
            Some(at) => drop(self.wakes.insert((at, name.clone()))),
            None => {}
        }
    }
}

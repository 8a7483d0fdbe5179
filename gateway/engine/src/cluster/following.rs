//! The replies that this node delivers while their input still comes through the store.

use super::{Period, Tenure};
use crate::outbox::Content;
use crate::replies::{Replies, restarted};
use crate::reply::SharedReply;
use crate::shared_store::{Claimed, News, Position};
use crate::store::Record;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use tutur_channels::Halt;

pub(super) struct Following {
    term: Period,
    /// By the reply's number, with that of its last record.
    replies: HashMap<u64, (u64, Arc<SharedReply>)>,
    /// The store names these until they have ended.
    cancelled: HashSet<String>,
}

impl Following {
    pub(super) fn new(term: Period) -> Self {
        Self { term, replies: HashMap::new(), cancelled: HashSet::new() }
    }

    pub(super) fn positions(&mut self) -> Vec<Position> {
        self.replies.retain(|_, (_, reply)| reply.input.is_open());
        self.replies.iter().map(|(&reply, &(record, _))| Position { reply, record }).collect()
    }

    pub(super) fn resume(
        &mut self,
        replies: &Arc<Replies>,
        claimed: Vec<Claimed>,
        tenure: impl Fn(&str) -> Option<Tenure>,
    ) {
        let Some(outbox) = &replies.outbox else { return };
        let read = |Claimed { reply, account, position, is_cancelled }| {
            let mut reply = outbox.read(reply, Some(self.term.clone()))?;
            reply.content.cancelled |= is_cancelled;
            reply.is_followed = position.is_some();
            Some((reply, account, position))
        };
        let mut claimed: Vec<_> = claimed.into_iter().filter_map(read).collect();
        // A reply that had begun gets its chat back first.
        claimed.sort_by_key(|(reply, ..)| !reply.content.checkpoint.has_begun());
        for (reply, account, position) in claimed {
            if let Some((reply, at)) = replies.resume(reply, tenure(&account)).zip(position) {
                self.replies.insert(at.reply, (at.record, reply));
            }
        }
    }

    pub(super) fn apply(&mut self, replies: &Replies, news: &mut News) {
        let cancelled = HashSet::from_iter(news.cancelled.drain(..));
        for id in cancelled.difference(&self.cancelled) {
            let ticket = replies.registry.lock().delivering(id);
            ticket.iter().for_each(crate::Ticket::cancel);
        }
        self.cancelled = cancelled;

        let mut input = HashMap::<u64, (u64, Vec<Record>)>::new();
        for (at, record) in news.input.drain(..) {
            let (last, records) = input.entry(at.reply).or_default();
            *last = at.record;
            records.push(record);
        }
        // Replies keep the order in which their input ended.
        let mut input = Vec::from_iter(input);
        input.sort_by_key(|(_, (last, _))| *last);
        for (number, (last, records)) in input {
            if let Some((position, reply)) = self.replies.get_mut(&number) {
                *position = last;
                feed(reply, Content::read(records, None));
            }
        }
        for (_, reply) in news.orphaned.iter().filter_map(|number| self.replies.get(number)) {
            reply.input.close(Some(restarted()));
        }
    }
}

fn feed(reply: &Arc<SharedReply>, content: Content) {
    let failure = content.failure();
    reply.asker.restore(&content.steps);
    reply.input.restore(content.steps);
    if content.cancelled {
        crate::Ticket(reply.clone()).cancel();
    } else if let Some(problem) = failure {
        reply.input.halt(Halt::Failed(problem));
    }
}

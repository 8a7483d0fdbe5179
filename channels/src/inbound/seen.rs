//! A bounded memory of messages, by which repeats are dropped.

use super::Incoming;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};

const GENERATION: usize = 8192;

/// Knows at least the last [`GENERATION`] messages and at most twice as many.
#[derive(Default)]
pub(crate) struct Seen {
    hasher: RandomState,
    generations: Mutex<[HashSet<u64>; 2]>,
}

impl Seen {
    pub(crate) fn is_new(&self, message: &Incoming) -> bool {
        // Ids are unique only within a chat, and on Signal only for one sender.
        let key = self.hasher.hash_one((message.address().chat(), message.sender(), message.id()));
        let [young, old] = &mut *self.generations.lock().unwrap_or_else(PoisonError::into_inner);
        if young.len() == GENERATION {
            *old = std::mem::take(young);
        }
        !old.contains(&key) && young.insert(key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Address;

    #[test]
    fn recent_messages_are_known_and_old_ones_forgotten() {
        let seen = Seen::default();
        let message = |id: usize| Incoming::new(id.to_string(), Address::new("chat"), "user", "text");
        assert!((0..GENERATION * 5 / 2).all(|id| seen.is_new(&message(id))));
        assert!((GENERATION * 3 / 2..GENERATION * 5 / 2).all(|id| !seen.is_new(&message(id))));
        assert!(seen.is_new(&message(0)));
    }
}

//! What the account remembers of recent messages, since neither events nor a message's id tell it.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

const GENERATION: usize = 8192;

/// What a message is.
#[derive(Clone)]
pub(crate) enum Known {
    /// Somebody else wrote it.
    Foreign,
    /// The bot's, with its content in the message itself.
    Inline,
    /// The bot's, with its content in a card entity, which has routes of its own.
    Entity(Entity),
    /// The same, but the entity could not be found.
    OutOfReach,
}

#[derive(Clone)]
pub(crate) struct Entity {
    pub(crate) id: String,
    /// The number of the latest change. The next must have a higher one.
    pub(crate) sequence: u32,
}

/// Holds at least the last 8,192 messages that were noted, and at most twice as many.
#[derive(Default)]
pub(crate) struct Messages(Mutex<[HashMap<String, Known>; 2]>);

impl Messages {
    pub(crate) fn get(&self, id: &str) -> Option<Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().find_map(|known| known.get(id)).cloned()
    }

    pub(crate) fn note(&self, id: &str, message: Known) {
        let [young, old] = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if young.len() >= GENERATION {
            *old = std::mem::take(young);
        }
        young.insert(id.to_owned(), message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_note_counts_and_old_ones_are_forgotten() {
        let messages = Messages::default();
        for number in 0..GENERATION * 2 + 1 {
            messages.note(&number.to_string(), Known::Foreign);
        }
        let recent = (GENERATION + 1).to_string();
        assert!(messages.get("0").is_none() && matches!(messages.get(&recent), Some(Known::Foreign)));
        messages.note(&recent, Known::Inline);
        assert!(matches!(messages.get(&recent), Some(Known::Inline)));
    }
}

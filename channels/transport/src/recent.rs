//! A map that forgets what has not been set for longest.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

const GENERATION: usize = 10_000;

/// Keeps at least the last 10,000 entries, and at most twice as many.
pub struct Recent<K, V>(Mutex<[HashMap<K, V>; 2]>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Recent<K, V> {
    /// The value that was last set for this key, unless it is forgotten.
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().find_map(|map| map.get(key)).cloned()
    }

    /// Sets a value, which makes it the most recent.
    pub fn set(&self, key: K, value: V) {
        let [young, old] = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if young.len() == GENERATION {
            *old = std::mem::take(young);
        }
        young.insert(key, value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_value_counts_and_old_ones_are_forgotten() {
        let recent = Recent::default();
        (0..=GENERATION * 2).for_each(|key| recent.set(key, "old"));
        assert_eq!([recent.get(&0), recent.get(&GENERATION)], [None, Some("old")]);
        recent.set(GENERATION, "new");
        assert_eq!(recent.get(&GENERATION), Some("new"));
    }
}

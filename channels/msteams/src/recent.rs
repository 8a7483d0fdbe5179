//! A map that forgets what has not been set for longest.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

const GENERATION: usize = 10_000;

/// Keeps at least the last 10,000 entries, and at most twice as many.
pub(crate) struct Recent<K, V>(Mutex<[HashMap<K, V>; 2]>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Recent<K, V> {
    pub(crate) fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().find_map(|map| map.get(key)).cloned()
    }

    pub(crate) fn set(&self, key: K, value: V) {
        let [young, old] = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if young.len() == GENERATION {
            *old = std::mem::take(young);
        }
        young.insert(key, value);
    }
}

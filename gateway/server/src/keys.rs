//! Requests with the same idempotency key run one after another, so that a repeat meets a reply whose input has
//! ended, or takes the place of one that was refused.

use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};

/// A lock for each key that a request holds or waits for.
#[derive(Default)]
pub(super) struct KeyLocks(Mutex<HashMap<String, Arc<AsyncMutex<()>>>>);

pub(super) struct KeyGuard<'a> {
    locks: &'a KeyLocks,
    key: &'a str,
    held: Option<OwnedMutexGuard<()>>,
}

impl KeyLocks {
    pub(super) async fn lock<'a>(&'a self, key: &'a str) -> KeyGuard<'a> {
        // Made first, so that a request that is dropped while it waits leaves no entry behind.
        let mut guard = KeyGuard { locks: self, key, held: None };
        let lock = self.0.lock().entry(key.to_owned()).or_default().clone();
        guard.held = Some(lock.lock_owned().await);
        guard
    }
}

impl Drop for KeyGuard<'_> {
    fn drop(&mut self) {
        let mut locks = self.locks.0.lock();
        self.held = None;
        if locks.get(self.key).is_some_and(|lock| Arc::strong_count(lock) == 1) {
            locks.remove(self.key);
        }
    }
}

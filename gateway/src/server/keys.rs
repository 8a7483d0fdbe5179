//! Requests with the same idempotency key take turns, so that a repeat meets a reply whose input has ended, or takes
//! the place of one that was refused.

use crate::sync::lock;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use tokio::sync::{Mutex as Line, OwnedMutexGuard};

#[derive(Default)]
pub(super) struct Keys(Mutex<HashMap<String, Arc<Line<()>>>>);

pub(super) struct Turn<'a> {
    keys: &'a Keys,
    key: &'a str,
    held: Option<OwnedMutexGuard<()>>,
}

impl Keys {
    pub(super) async fn turn<'a>(&'a self, key: &'a str) -> Turn<'a> {
        let mut turn = Turn { keys: self, key, held: None };
        let line = lock(&self.0).entry(key.to_owned()).or_default().clone();
        turn.held = Some(line.lock_owned().await);
        turn
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut lines = lock(&self.keys.0);
        self.held = None;
        if lines.get(self.key).is_some_and(|line| Arc::strong_count(line) == 1) {
            lines.remove(self.key);
        }
    }
}

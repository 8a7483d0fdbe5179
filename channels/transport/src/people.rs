//! The people who were looked up lately, so that each message need not cost a call.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::time::Instant;
use tutur_channel_core::{Failure, FailureKind, Person};

const MOST_KEPT: usize = 10_000;
const KEPT_FOR: Duration = Duration::from_secs(3600);

/// Keeps up to 10,000 people for an hour, for [`describe_sender`](tutur_channel_core::Channel::describe_sender).
#[derive(Default)]
pub struct People {
    known: Mutex<HashMap<String, (Instant, Person)>>,
    has_warned: AtomicBool,
}

impl People {
    /// The person with this id. `look_up` is awaited only if they are not known.
    ///
    /// An account that may not look people up works all the same, without names, and the log says so once.
    pub async fn find(
        &self,
        id: &str,
        look_up: impl Future<Output = Result<Person, Failure>>,
    ) -> Result<Person, Failure> {
        if let Some((_, person)) = self.known().get(id).filter(|(at, _)| at.elapsed() < KEPT_FOR) {
            return Ok(person.clone());
        }
        let person = match look_up.await {
            Ok(person) => person,
            Err(failure) if *failure.kind() == FailureKind::Permanent("forbidden") => {
                if !self.has_warned.swap(true, Ordering::Relaxed) {
                    tracing::warn!("senders' names are not passed on: {failure}");
                }
                Person::default()
            }
            Err(failure) => return Err(crate::classify::preparation(failure)),
        };
        let mut known = self.known();
        if known.len() >= MOST_KEPT {
            known.clear();
        }
        known.insert(id.to_owned(), (Instant::now(), person.clone()));
        Ok(person)
    }

    fn known(&self) -> MutexGuard<'_, HashMap<String, (Instant, Person)>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! The files that wait in the account's notes until a user allows them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use std::time::{Duration, UNIX_EPOCH};
use tokio::sync::Mutex;
use tutur_channel_core::{AccountNotes, Failure, FailureKind};
use tutur_transport::json;

const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
const MOST_FILES: usize = 1000;
const MOST_BYTES: usize = 512 << 20;
/// The note that lists them, so that the limits hold across restarts.
const LIST: &str = "files";

#[derive(Serialize, Deserialize)]
struct Listed {
    key: String,
    bytes: usize,
    /// Seconds since the Unix epoch.
    until: u64,
}

#[derive(Default)]
pub(crate) struct WaitingFiles {
    /// Held while the list is changed. Two gateways may still do so at once, which miscounts one file until it expires.
    changing: Mutex<()>,
}

pub(crate) fn key(chat: &str, file: &str) -> String {
    format!("file/{chat}/{file}")
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

async fn list_without(notes: &dyn AccountNotes, key: &str) -> Result<Vec<Listed>, Failure> {
    let mut list: Vec<Listed> = notes.get(LIST).await?.and_then(|it| json::parse(it.as_bytes())).unwrap_or_default();
    list.retain(|file| file.key != key && file.until > now());
    Ok(list)
}

async fn store_list(notes: &dyn AccountNotes, list: &[Listed]) -> Result<(), Failure> {
    notes.set(LIST, &serde_json::json!(list).to_string(), Some(KEPT_FOR)).await
}

impl WaitingFiles {
    pub(crate) async fn add(&self, notes: &dyn AccountNotes, key: &str, data: &[u8]) -> Result<(), Failure> {
        let _changing = self.changing.lock().await;
        let mut list = list_without(notes, key).await?;
        list.push(Listed { key: key.into(), bytes: data.len(), until: now() + KEPT_FOR.as_secs() });
        if list.len() > MOST_FILES || list.iter().map(|file| file.bytes).sum::<usize>() > MOST_BYTES {
            let why = format!("Teams: at most {MOST_FILES} files, or {} MiB, may wait for consent", MOST_BYTES >> 20);
            return Err(Failure::new(FailureKind::Media, why));
        }
        store_list(notes, &list).await?;
        notes.set(key, &BASE64_STANDARD.encode(data), Some(KEPT_FOR)).await
    }

    pub(crate) async fn read(&self, notes: &dyn AccountNotes, key: &str) -> Result<Option<Vec<u8>>, Failure> {
        Ok(notes.get(key).await?.and_then(|data| BASE64_STANDARD.decode(data).ok()))
    }

    pub(crate) async fn remove(&self, notes: &dyn AccountNotes, key: &str) -> Result<(), Failure> {
        let _changing = self.changing.lock().await;
        notes.remove(key).await?;
        store_list(notes, &list_without(notes, key).await?).await
    }
}

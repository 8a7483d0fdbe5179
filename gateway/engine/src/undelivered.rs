//! Messages that a platform confirmed, and later said it could not deliver.

use crate::{Error, Outbox, Receipt, Target};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::time::Duration;
use tutur_channels::{Failure, FailureKind, MessageId, Problem};

/// As long as receipts are kept.
const KEEP_FOR: Duration = Duration::from_hours(7 * 24);

/// How many messages have failed so, by channel and account.
pub(crate) type Counts = Mutex<BTreeMap<(String, String), u64>>;

fn key(channel: &str, account: &str, message: &MessageId) -> String {
    format!("undelivered/{}", serde_json::json!([channel, account, message]))
}

/// Stores the failure apart from the receipt, which never changes and may not exist yet. Tells whether it is news.
pub(crate) async fn store(
    outbox: &Outbox,
    (channel, account): (&str, &str),
    message: &MessageId,
    failure: &Failure,
) -> Result<bool, Error> {
    let key = key(channel, account, message);
    if outbox.note(key.clone()).await?.is_some() {
        return Ok(false);
    }
    let reason = if let FailureKind::Permanent(reason) = failure.kind() { reason } else { "refused" };
    let problem = serde_json::json!(Problem::new(reason, failure.to_string()));
    outbox.set_note(key, problem.to_string(), Some(KEEP_FOR)).await.map(|()| true)
}

/// Adds what has been stored about the receipt's messages.
pub(crate) async fn add_to(receipt: &mut Receipt, target: &Target, outbox: &Outbox) -> Result<(), Error> {
    for message in receipt.messages().cloned().collect::<Vec<_>>() {
        let note = outbox.note(key(target.channel(), target.account().unwrap_or_default(), &message)).await?;
        if let Some(problem) = note.and_then(|json| serde_json::from_str(&json).ok()) {
            receipt.add_undelivered(message, &problem);
        }
    }
    Ok(())
}

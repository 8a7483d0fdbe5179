//! Listens to the accounts with `receive`, in an engine that has no bot to do that.

use super::AnswerInbox;
use super::book::Book;
use crate::replies::Replies;
use crate::shared_store::account_key;
use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::oneshot;
use tracing::Instrument;
use tutur_channels::{Backoff, Channel, Failure, FailureKind, Inbox, Incoming, receive};
use tutur_config::{AccountConfig, TERMINAL};

const VERIFY_BACKOFF: Backoff = Backoff::up_to(Duration::from_secs(60));

#[derive(Default)]
pub(crate) struct Listeners(Mutex<Vec<Listener>>);

struct Listener {
    at: (String, String),
    /// A reload keeps an account's adapter for as long as its credentials stay the same.
    adapter: Arc<dyn Channel>,
    /// Dropping it stops the task, and it is closed once that has given up.
    running: oneshot::Sender<()>,
}

impl Listeners {
    /// Brings them in line with the config in force. One that gave up is tried again.
    pub(crate) fn update(&self, replies: &Replies) {
        let mut listeners = self.0.lock();
        if replies.registry.lock().closing {
            return;
        }
        let (setup, mut earlier) = (replies.setup(), std::mem::take(&mut *listeners));
        for (config, account) in setup.accounts().filter(|(config, _)| config.receives && config.channel != TERMINAL) {
            let Ok(account) = account else { continue };
            let is_fit = |it: &Listener| {
                (&it.at.0, &it.at.1) == (&config.channel, &config.name)
                    && Arc::ptr_eq(&it.adapter, account.channel())
                    && !it.running.is_closed()
            };
            listeners.push(match earlier.iter().position(is_fit) {
                Some(position) => earlier.swap_remove(position),
                None => Listener::start(replies, config, account.channel().clone()),
            });
        }
    }

    pub(crate) fn stop(&self) {
        self.0.lock().clear();
    }
}

impl Listener {
    fn start(replies: &Replies, config: &AccountConfig, adapter: Arc<dyn Channel>) -> Self {
        let at = (config.channel.clone(), config.name.clone());
        let span = tracing::error_span!(parent: None, "account", channel = at.0, account = at.1);
        // Made here, so that a question asked before the task first runs has its buttons.
        let cursor = CursorKeeper { book: replies.questions.0.clone(), key: Mutex::default() };
        let inbox = AnswerInbox::new(replies, (&at.0, &at.1), cursor);
        let (running, stopped) = oneshot::channel();
        let (node, listened_to, key) = (replies.node.clone(), adapter.clone(), account_key(&at.0, &at.1));
        let name = at.clone();
        let listening = async move {
            let listen = || listen(&*listened_to, &name, &inbox);
            match node {
                Some(node) => node.while_owner(&key, listen).await,
                None => listen().await,
            }
        };
        let task = async move {
            tokio::select! {
                biased;
                _ = stopped => {}
                failure = listening => tracing::error!("cannot hear answers: {failure}"),
            }
        };
        replies.workers.run(&at, || drop(actix::spawn(task.instrument(span))));
        Self { at, adapter, running }
    }
}

async fn listen(adapter: &dyn Channel, at: &(String, String), inbox: &AnswerInbox<CursorKeeper>) -> Failure {
    // A cursor outlives a new token for the same bot, and means nothing to another bot.
    match bot_name(adapter).await {
        Ok(name) => *inbox.rest.key.lock() = format!("answers/{}", json!([at.0, at.1, name])),
        Err(failure) => return failure,
    }
    let failure = receive(adapter, inbox).await;
    if *failure.kind() == FailureKind::Unsupported && adapter.profile().webhooks {
        // The embedder's server takes the webhook.
        std::future::pending::<()>().await;
    }
    failure
}

/// Checks an account's credentials, until the platform answers. The name is empty on a channel that has no check.
///
/// # Errors
/// If the credentials are refused.
pub async fn bot_name(adapter: &dyn Channel) -> Result<String, Failure> {
    let mut failures = 0_u32;
    loop {
        let failure = match adapter.verify().await {
            Ok(name) => {
                tracing::info!("signed in as {name:?}");
                return Ok(name);
            }
            Err(failure) => failure,
        };
        let asked = match failure.kind() {
            FailureKind::Unsupported => return Ok(String::new()),
            FailureKind::Permanent(_) => return Err(failure),
            FailureKind::ChatLimited(wait) | FailureKind::AccountLimited(wait) => wait.unwrap_or_default(),
            _ => Duration::ZERO,
        };
        failures = failures.saturating_add(1);
        if failures == 1 {
            tracing::warn!("cannot check the credentials yet, and will keep trying: {failure}");
        }
        tokio::time::sleep(VERIFY_BACKOFF.delay(failures).max(asked)).await;
    }
}

/// Keeps the cursor, so that an answer given while Tutur was down is heard, and drops the messages that are no answers.
struct CursorKeeper {
    book: Arc<Book>,
    key: Mutex<String>,
}

#[async_trait]
impl Inbox for CursorKeeper {
    async fn deliver(&self, _: Incoming) {}

    async fn cursor(&self) -> Option<String> {
        let key = self.key.lock().clone();
        self.book.notes.get(key).await.ok()?
    }

    /// If this fails, the next start hears some messages again, and knows those that it has taken.
    async fn save_cursor(&self, cursor: &str) {
        let key = self.key.lock().clone();
        let _ = self.book.notes.set(key, cursor.to_owned()).await;
    }
}

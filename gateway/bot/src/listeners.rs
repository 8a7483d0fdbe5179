//! A task for each account, which checks its credentials and, if it is bound or has `receive`, listens to it.

use super::Shared;
use async_trait::async_trait;
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;
use tokio::task::JoinHandle;
use tracing::Instrument;
use tutur_channels::{Backoff, Channel, FailureKind, Inbox, Incoming, Press, receive};
use tutur_config::AccountConfig;
use tutur_engine::Error;

const STORE_BACKOFF: Backoff = Backoff::up_to(Duration::from_secs(2));

#[derive(Default)]
pub(super) struct Listeners(Vec<Listener>);

/// Dropping it stops it.
struct Listener {
    /// A reload keeps an account's adapter for as long as its credentials stay the same.
    adapter: Arc<dyn Channel>,
    listens: bool,
    task: JoinHandle<()>,
    /// It goes on if `task` gives up, since a webhook may still bring messages.
    taking_up: JoinHandle<()>,
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
        self.taking_up.abort();
    }
}

impl Listeners {
    pub(super) fn update(&mut self, bot: &Arc<Shared>) {
        if bot.is_stopping() {
            return;
        }
        let (setup, mut earlier) = (bot.engine.setup(), std::mem::take(&mut self.0));
        for (config, account) in setup.accounts() {
            let Ok(account) = account else { continue };
            let (adapter, listens) =
                (account.channel(), config.receives || setup.config.binding(&config.channel, &config.name).is_some());
            // One that gave up is tried again: the cause may have been mended at the platform.
            let is_fit = |it: &Listener| {
                Arc::ptr_eq(&it.adapter, adapter) && it.listens == listens && !(listens && it.task.is_finished())
            };
            self.0.push(match earlier.iter().position(is_fit) {
                Some(position) => earlier.swap_remove(position),
                None => Listener::start(bot, config, adapter.clone(), listens),
            });
        }
    }

    pub(super) async fn stop(mut self) {
        self.0.iter().for_each(|listener| listener.task.abort());
        for listener in &mut self.0 {
            let _ = (&mut listener.task).await;
        }
    }
}

impl Listener {
    fn start(bot: &Arc<Shared>, config: &AccountConfig, adapter: Arc<dyn Channel>, listens: bool) -> Self {
        let span = tracing::error_span!(parent: None, "account", channel = config.channel, account = config.name);
        bot.engine.questions().set_listened_to((&config.channel, &config.name), listens);
        bot.metrics.set_given_up((&config.channel, &config.name), false);
        let (bot, config, listened_to) = (bot.clone(), config.clone(), adapter.clone());
        let runtime = bot.runtime.clone();
        let taking_up = runtime.spawn(bot.clone().take_up_each_tenure(config.channel.clone(), config.name.clone()));
        let run = async move {
            let at = (&*config.channel, &*config.name);
            let listen = || run(bot.clone(), config.clone(), listened_to.clone(), listens);
            let has_failed = bot.engine.while_owner(at, listen).await;
            bot.metrics.set_given_up(at, has_failed);
            bot.engine.questions().set_listened_to(at, false);
        };
        Self { adapter, listens, task: runtime.spawn(run.instrument(span)), taking_up }
    }
}

/// Tells whether it has ended because of a failure.
async fn run(bot: Arc<Shared>, config: AccountConfig, adapter: Arc<dyn Channel>, listens: bool) -> bool {
    let bot_name = match tutur_engine::bot_name(&*adapter).await {
        Ok(name) if listens => name,
        Ok(_) => return false,
        Err(failure) => {
            tracing::error!("the credentials under {} do not work: {failure}", config.written_at);
            return true;
        }
    };
    let inbox = AccountInbox { bot, channel: config.channel, account: config.name, bot_name };
    let failure = receive(&*adapter, &inbox).await;
    if *failure.kind() == FailureKind::Unsupported && adapter.profile().webhooks {
        tracing::info!("messages are expected at /v1/webhooks/{}/{}", inbox.channel, inbox.account);
        return std::future::pending().await;
    }
    tracing::error!("cannot receive messages: {failure}");
    true
}

struct AccountInbox {
    bot: Arc<Shared>,
    channel: String,
    account: String,
    bot_name: String,
}

impl AccountInbox {
    /// A cursor outlives a new token for the same bot, and means nothing to another bot.
    fn cursor_key(&self) -> String {
        json!([self.channel, self.account, self.bot_name]).to_string()
    }
}

/// The channel acknowledges a message when its inbox returns, so that waits for as long as it cannot be stored.
async fn until_stored<T, F: Future<Output = Result<T, Error>>>(store: impl Fn() -> F) -> T {
    let mut failures = 0_u32;
    loop {
        let error = match store().await {
            Ok(stored) => return stored,
            Err(error) => error,
        };
        failures = failures.saturating_add(1);
        if failures == 1 {
            tracing::error!("messages are left with the platform until they can be stored: {error}");
        }
        tokio::time::sleep(STORE_BACKOFF.delay(failures)).await;
    }
}

#[async_trait]
impl Inbox for AccountInbox {
    async fn deliver(&self, message: Incoming) {
        self.deliver_any(message).await;
    }

    async fn deliver_any(&self, message: Incoming) {
        until_stored(|| self.bot.receive((&self.channel, &self.account), &self.bot_name, &message)).await;
    }

    async fn press(&self, press: Press) -> Option<String> {
        self.bot.metrics.record_incoming((&self.channel, &self.account), "press");
        self.bot.engine.questions().acknowledge_press((&self.channel, &self.account), &press).await
    }

    async fn cursor(&self) -> Option<String> {
        self.bot.notes.cursor(&self.cursor_key()).await
    }

    async fn save_cursor(&self, cursor: &str) {
        self.bot.notes.set_cursor(&self.cursor_key(), cursor).await;
    }

    fn note_disconnection(&self, in_a_row: u32) {
        self.bot.metrics.record_disconnection((&self.channel, &self.account), in_a_row);
    }

    fn allows(&self, sender: &str) -> bool {
        let setup = self.bot.engine.setup();
        setup.config.account(&self.channel, Some(&self.account)).is_ok_and(|account| account.allows(sender))
    }
}

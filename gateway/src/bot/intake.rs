//! Decides which messages are answered, and keeps them until they are.

use super::Shared;
use super::commands::{self, Command};
use super::message::Message;
use super::queues::{Admission, Job, MOST_WAITING, Task};
use crate::config::AccountConfig;
use crate::sync::lock;
use crate::{Error, ErrorKind};
use serde_json::json;
use std::sync::Arc;
use tracing::Instrument;
use tutur_channels::Incoming;

const TOO_MANY: &str = "Too many messages are waiting, so I am skipping this one and any more until I catch up. \
                        Send them again then, or /stop to clear the queue.";

/// Names are quoted and escaped, so that none can pass for a line of the log.
fn refusal(message: &Message, account: &AccountConfig) -> String {
    let (sender, at) = (message.sender(), &account.written_at);
    let name = message.username().map(|name| format!(" ({name:?})")).unwrap_or_default();
    let list: Vec<_> = account.allow_from.iter().map(String::as_str).chain([sender]).collect();
    format!("not answering {sender:?}{name}; to let them in, put this line under {at}: allowFrom: {}", json!(list))
}

impl Shared {
    /// Returns once the message is stored or refused.
    ///
    /// # Errors
    /// If it cannot be stored. It is still answered, unless the process stops first.
    pub(super) async fn receive(
        self: &Arc<Self>,
        (channel, account): (&str, &str),
        bot_name: &str,
        incoming: &Incoming,
    ) -> Result<(), Error> {
        let message = Message::new(channel, account, bot_name, incoming);
        if !incoming.is_addressed() || !self.lets_in(&message) {
            return Ok(());
        }
        // A task of its own, so that a listener that is stopped halfway leaves no message stored but not queued.
        let span = message.span();
        let admitted = self.runtime.spawn(self.clone().admit(message).instrument(span)).await;
        admitted.unwrap_or_else(|error| Err(Error::new(ErrorKind::Busy, error)))
    }

    /// Whether the config in force has this sender answered.
    pub(super) fn lets_in(&self, message: &Message) -> bool {
        let setup = self.tutur.setup();
        let account = setup.config.account(message.target.channel(), message.target.account()).ok();
        let Some((account, _)) = account.zip(message.agent(&setup.config)) else { return false };
        let allowed = message.is_allowed_by(account);
        if !allowed {
            lock(&self.refusals).warn(refusal(message, account));
        }
        allowed
    }

    /// Queues what an earlier process accepted and did not answer, once, and ahead of anything new.
    pub(super) async fn restore(self: Arc<Self>) {
        let restore = async || {
            let messages = self.memory.unanswered().await;
            if !messages.is_empty() {
                tracing::info!(messages = messages.len(), "taking up the messages left from the last run");
            }
            for message in messages {
                let admission = lock(&self.queues).restore(Job::new(message.clone()));
                self.attend(&message, &admission);
            }
        };
        self.restored.get_or_init(restore).await;
    }

    async fn admit(self: Arc<Self>, message: Message) -> Result<(), Error> {
        self.clone().restore().await;
        if self.memory.has_seen(&message).await {
            return Ok(());
        }
        let job = Job::new(message.clone());
        let most = self.tutur.setup().config.gateway().limits.open_replies;
        let stored = if !lock(&self.queues).has_place_for(&message.conversation(), most) {
            let line =
                format!("skipping messages: {most} conversations are busy, the limit in gateway.limits.openReplies");
            lock(&self.refusals).warn(line);
            Ok(())
        } else if job.task == Task::Run(Command::Stop) {
            self.stop_turn(&message).await
        } else {
            let stored = self.memory.accept(&message).await;
            self.enqueue(job).await;
            stored
        };
        stored.inspect_err(|error| tracing::error!("a message would not survive a restart: {error}"))
    }

    async fn enqueue(self: &Arc<Self>, job: Job) {
        let message = job.message.clone();
        let admission = lock(&self.queues).push(job);
        self.attend(&message, &admission);
        if let Admission::Full { tell } = admission {
            self.memory.settle(&message).await;
            if tell {
                tracing::warn!("skipping messages: {MOST_WAITING} are waiting in this conversation");
                let bot = self.clone();
                self.runtime.spawn(async move { bot.say(&message, &message.id, TOO_MANY).await });
            }
        }
    }

    async fn stop_turn(self: &Arc<Self>, message: &Message) -> Result<(), Error> {
        let (admission, dropped) = {
            let mut queues = lock(&self.queues);
            let (was_answering, dropped) = queues.stop(&message.conversation());
            let task = Task::Say(commands::stopped(was_answering, dropped.len()));
            (queues.push_first(Job { message: message.clone(), task }), dropped)
        };
        self.attend(message, &admission);
        for message in &dropped {
            self.memory.settle(message).await;
        }
        self.memory.mark_seen(message).await
    }

    fn attend(self: &Arc<Self>, message: &Message, admission: &Admission) {
        if *admission == Admission::First {
            self.runtime.spawn(self.clone().converse(message.conversation()).instrument(message.span()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;
    use tutur_channels::Address;

    #[test]
    fn a_refusal_gives_the_whole_line_and_stays_on_one() {
        let config = "{ channels: { discord: { allowFrom: [42], accounts: { shop: { token: 't' } } } } }";
        let config = Config::from_json5(config).unwrap().validate(&[]).unwrap();
        let incoming = Incoming::new("1", Address::new("chat"), "7\n", "secret").with_username(Some("a\nERROR b"));
        assert_eq!(
            refusal(&Message::new("discord", "shop", "", &incoming), config.account("discord", None).unwrap()),
            r#"not answering "7\n" ("a\nERROR b"); to let them in, put this line under channels.discord.accounts.shop: allowFrom: ["42","7\n"]"#
        );
    }
}

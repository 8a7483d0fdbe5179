//! Decides which messages are answered, and keeps them until they are.

use super::Shared;
use super::commands::{self, Command};
use super::message::Message;
use super::queues::{Admission, MOST_WAITING, Queued, Task};
use serde_json::json;
use std::sync::Arc;
use tracing::Instrument;
use tutur_channels::{Incoming, ReplyToMode};
use tutur_config::{AccountConfig, Overrides};
use tutur_engine::{Error, ErrorKind};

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
    /// If it cannot be stored. It is then not taken, and the platform must not be told that it arrived.
    pub(super) async fn receive(
        self: &Arc<Self>,
        (channel, account): (&str, &str),
        bot_name: &str,
        incoming: &Incoming,
    ) -> Result<(), Error> {
        let mut message = Message::new(channel, account, bot_name, incoming);
        let is_for_bot = incoming.names_bot() || incoming.is_addressed() && Command::parse(incoming.text()).is_some();
        if !is_for_bot || !self.lets_in(&message) {
            return Ok(());
        }
        if let Some(thread) = incoming.own_thread()
            && let Ok(settings) = message.settings(&self.engine.setup().config, &Overrides::default())
            && settings.reply_to_mode != ReplyToMode::Off
        {
            message.target = message.target.with_thread(thread);
        }
        // A task of its own, so that a listener that is stopped halfway leaves no message stored but not queued.
        let span = message.span();
        let admitted = self.runtime.spawn(self.clone().admit(message).instrument(span)).await;
        admitted.unwrap_or_else(|error| Err(Error::new(ErrorKind::Busy, error)))
    }

    /// Whether the config in force has this sender answered.
    pub(super) fn lets_in(&self, message: &Message) -> bool {
        let setup = self.engine.setup();
        let account = setup.config.account(message.target.channel(), message.target.account()).ok();
        let Some((account, _)) = account.zip(message.agent(&setup.config)) else { return false };
        let allowed = message.is_allowed_by(account);
        if !allowed {
            self.refusals.lock().warn(refusal(message, account));
        }
        allowed
    }

    /// Queues what an earlier process accepted and did not answer, once, and ahead of anything new.
    pub(super) async fn restore(self: Arc<Self>) {
        let restore = async || {
            let messages = self.notes.unanswered().await;
            if !messages.is_empty() {
                tracing::info!(messages = messages.len(), "taking up the messages left from the last run");
            }
            for message in messages {
                let admission = self.queues.lock().restore(Queued::new(message.clone()));
                self.start_if_idle(&message, &admission);
            }
        };
        self.restored.get_or_init(restore).await;
    }

    async fn admit(self: Arc<Self>, message: Message) -> Result<(), Error> {
        self.clone().restore().await;
        if self.notes.has_seen(&message).await {
            return Ok(());
        }
        let queued = Queued::new(message.clone());
        let most = self.engine.setup().config.gateway().limits.open_replies;
        if !self.queues.lock().has_place_for(&message.conversation(), most) {
            let line =
                format!("skipping messages: {most} conversations are busy, the limit in gateway.limits.openReplies");
            self.refusals.lock().warn(line);
        } else if queued.task == Task::Run(Command::Stop) {
            self.stop_turn(&message).await;
        } else {
            self.notes.accept(&message).await?;
            self.enqueue(queued).await;
        }
        Ok(())
    }

    async fn enqueue(self: &Arc<Self>, queued: Queued) {
        let message = queued.message.clone();
        let admission = self.queues.lock().push(queued);
        self.start_if_idle(&message, &admission);
        if let Admission::Full { tell } = admission {
            self.notes.mark_answered(&message).await;
            if tell {
                tracing::warn!("skipping messages: {MOST_WAITING} are waiting in this conversation");
                let bot = self.clone();
                self.runtime.spawn(async move { bot.say(&message, &message.id, TOO_MANY).await });
            }
        }
    }

    /// It takes effect at once, and so needs no storing: stopping may be what frees the disk.
    async fn stop_turn(self: &Arc<Self>, message: &Message) {
        let (admission, dropped) = {
            let mut queues = self.queues.lock();
            let (was_answering, dropped) = queues.stop(&message.conversation());
            let task = Task::Say(commands::stopped(was_answering, dropped.len()));
            (queues.push_first(Queued { message: message.clone(), task }), dropped)
        };
        self.start_if_idle(message, &admission);
        for message in &dropped {
            self.notes.mark_answered(message).await;
        }
        self.notes.mark_seen(message).await;
    }

    fn start_if_idle(self: &Arc<Self>, message: &Message, admission: &Admission) {
        if *admission == Admission::First {
            self.runtime.spawn(self.clone().work_through_queue(message.conversation()).instrument(message.span()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tutur_channels::Address;
    use tutur_config::{Config, ConfigExt};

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

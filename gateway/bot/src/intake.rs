//! Decides which messages are answered, and keeps them until they are.

use super::Shared;
use super::commands::{self, Command};
use super::message::Message;
use super::queues::{Admission, Edited, MOST_WAITING, Queue, Task, Work};
use serde_json::json;
use std::sync::Arc;
use tracing::Instrument;
use tutur_channels::{Incoming, ReplyToMode};
use tutur_config::{AccountConfig, BotSettings, Notice, Overrides};
use tutur_engine::{Error, ErrorKind, Status, Target, Tenure};

fn work(message: Message, settings: &BotSettings) -> Work {
    let task = Command::parse(&message.text, &settings.commands).map_or(Task::Ask, Task::Run);
    Work::new(message, task)
}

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
        let (setup, mut message) = (self.engine.setup(), Message::new(channel, account, bot_name, incoming));
        // A repeat must not answer a question that was asked after it was written.
        if self.notes.has_seen(&message).await {
            return Ok(());
        }
        self.metrics.record_incoming((channel, account), if incoming.is_edit() { "edit" } else { "message" });
        if self.engine.questions().take_message((channel, account), incoming).await? {
            return Ok(());
        }
        let (written_in, settings) = (message.target.clone(), message.bot_settings(&setup.config));
        if let Some(thread) = incoming.own_thread()
            && let Ok(settings) = message.settings(&setup.config, &Overrides::default())
            && settings.reply_to_mode != ReplyToMode::Off
        {
            let continued = self.queues.lock().thread_continued_by(&message);
            message.target = message.target.with_thread(continued.as_deref().unwrap_or(thread));
        }
        // In a group, only the first part of an album or a paste names the bot.
        let is_continuation =
            self.queues.lock().get(&message.conversation()).is_some_and(|it| it.start_of(&message).is_some());
        let is_for_bot = match Command::parse(&message.text, &settings.commands) {
            Some(_) if incoming.is_edit() => false,
            Some(Command::Stop) => true,
            _ if message.agent(&setup.config).is_none() => false,
            command => command.is_some() || incoming.names_bot() || is_continuation,
        };
        if !is_for_bot || !self.lets_in(&message) {
            return Ok(());
        }
        // A task of its own, so that a listener that is stopped halfway leaves no message stored but not queued.
        let span = message.span();
        let admitted = self.runtime.spawn(self.clone().admit(message, written_in).instrument(span)).await;
        admitted.unwrap_or_else(|error| Err(Error::new(ErrorKind::Busy, error)))
    }

    /// Whether the config in force has this sender heard.
    pub(super) fn lets_in(&self, message: &Message) -> bool {
        let setup = self.engine.setup();
        let account = setup.config.account(message.target.channel(), message.target.account()).ok();
        let is_heard = |account: &&AccountConfig| account.receives || message.agent(&setup.config).is_some();
        let Some(account) = account.filter(is_heard) else { return false };
        let allowed = message.is_allowed_by(account);
        if !allowed {
            self.refusals.lock().warn(refusal(message, account));
        }
        allowed
    }

    /// Queues the messages and answers that an earlier owner took and did not act on.
    pub(super) async fn restore(self: &Arc<Self>, tenure: &Tenure) {
        self.give_up_awaited(tenure).await;
        let mut waiting = self.notes.unanswered().await;
        waiting.retain(|message| tenure.covers(&message.target));
        if !waiting.is_empty() {
            tracing::info!(messages = waiting.len(), "taking up the messages left from the last run");
        }
        let mut begun = Vec::new();
        for id in Vec::from_iter(waiting.iter().map(|message| message.id.clone())) {
            if self.engine.stored_receipt(&id).await.ok().flatten().is_some_and(|it| it.status() != Status::Cancelled) {
                let others = self.notes.messages_of_turn(&id).await;
                begun.push(Vec::from_iter(waiting.extract_if(.., |it| it.id == id || others.contains(&it.id))));
            }
        }
        self.queue_again(begun, waiting);
        self.pass_on_unheard(tenure).await;
    }

    /// All at once, or a turn would start without its later messages.
    fn queue_again(self: &Arc<Self>, begun: Vec<Vec<Message>>, waiting: Vec<Message>) {
        let (setup, mut queues) = (self.engine.setup(), self.queues.lock());
        let begun = begun.into_iter().map(|messages| (messages, true));
        for (messages, has_begun) in begun.chain(waiting.into_iter().map(|message| (vec![message], false))) {
            let Some(first) = messages.first().cloned() else { continue };
            let settings = first.bot_settings(&setup.config);
            let queue = self.open_queue(&mut queues, &first);
            queue.restore(Work { messages, has_begun, ..work(first, &settings) }, &settings);
        }
    }

    async fn admit(self: Arc<Self>, message: Message, written_in: Target) -> Result<(), Error> {
        let moved = || Error::new(ErrorKind::Busy, "the account has moved to another node");
        let tenure = self.tenure_of(&message.target).ok_or_else(moved)?;
        self.take_up(&tenure).await;
        let _hold = tenure.period().hold().ok_or_else(moved)?;
        // A webhook may bring it twice at once.
        if self.notes.has_seen(&message).await {
            return Ok(());
        }
        let setup = self.engine.setup();
        let (settings, most) = (message.bot_settings(&setup.config), setup.config.gateway().limits.open_replies);
        if Command::parse(&message.text, &settings.commands) == Some(Command::Stop) {
            self.stop(&message, &written_in).await;
        } else if !self.queues.lock().has_place_for(&message.conversation(), most) {
            let line =
                format!("skipping messages: {most} conversations are busy, the limit in gateway.limits.openReplies");
            self.refusals.lock().warn(line);
        } else if message.details.is_edit {
            self.admit_edit(message, &settings).await?;
        } else {
            self.notes.accept(&message).await?;
            self.enqueue(work(message, &settings), &settings).await;
        }
        Ok(())
    }

    /// An edit is answered if its message waits, is being answered, or had the latest turn. One that comes again
    /// changes no text, and so does nothing.
    async fn admit_edit(self: &Arc<Self>, edit: Message, settings: &BotSettings) -> Result<(), Error> {
        match self.change_queue(&edit, |queue| queue.edit(&edit)) {
            Some(Edited::Waiting(message)) => self.notes.keep_waiting(&message).await?,
            Some(Edited::Running { old, new }) => {
                self.notes.keep_waiting(&new).await?;
                self.notes.mark_answered(&old).await;
                self.close_questions(self.questions_to(&edit).await).await;
            }
            None => {
                let Some(session) = self.notes.session(&edit.conversation()).await? else { return Ok(()) };
                let is_outdated = self.queues.lock().get(&edit.conversation()).is_some_and(Queue::has_messages_waiting);
                let redact = edit.settings(&self.engine.setup().config, &Overrides::default())?.redact;
                if is_outdated
                    || !session.latest.is_edited_by(&edit)
                    || session.latest.text == redact.redact(&edit.text)
                {
                    return Ok(());
                }
                let turn = session.latest.id.clone();
                let mut message = session.latest.edited(&edit, &turn);
                // The turn's other messages are not at hand, so it stays in the history.
                message.details.replaces.take_if(|_| session.had_others);
                self.notes.keep_waiting(&message).await?;
                self.enqueue(Work::new(message, Task::Ask), settings).await;
            }
        }
        Ok(())
    }

    async fn enqueue(self: &Arc<Self>, work: Work, settings: &BotSettings) {
        let message = work.latest().clone();
        // Found first, since the message's own turn may ask more.
        let passed_over = match work.task {
            Task::Run(Command::New) => self.questions_in(&message.target).await,
            _ => self.questions_passed_over_by(&message).await,
        };
        let admission = self.change_queue(&message, |queue| queue.push(work, settings));
        self.close_questions(passed_over).await;
        if let Admission::Full { tell } = admission {
            self.notes.mark_answered(&message).await;
            if tell {
                tracing::warn!("skipping messages: {MOST_WAITING} are waiting in this conversation");
                let text = message.notices(&self.engine.setup().config).text(Notice::TooMany).to_owned();
                self.say_soon(&message, message.id.clone(), text);
            }
        }
    }

    /// It takes effect at once, and so needs no storing: stopping may be what frees the disk.
    async fn stop(self: &Arc<Self>, message: &Message, written_in: &Target) {
        let (had_turn, dropped) = self.change_queue(message, Queue::stop);
        let had_questions = self.drop_questions(&message.target).await;
        let had_replies = self.engine.stop_thread(written_in).await > 0;
        let notices = message.notices(&self.engine.setup().config);
        let text = commands::stopped(&notices, had_turn || had_questions || had_replies, dropped.len());
        self.change_queue(message, |queue| queue.push_first(Work::new(message.clone(), Task::Say(text))));
        for message in &dropped {
            self.notes.mark_answered(message).await;
        }
        self.notes.mark_seen(message).await;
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

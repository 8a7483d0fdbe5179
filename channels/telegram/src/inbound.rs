//! Telegram's long polling.

use crate::{Telegram, calls::DIRECT_TOPIC, wire};
use std::{convert::Infallible, sync::atomic::Ordering};
use tokio::time::Instant;
use tutur_channel_core::{Address, Failure, Inbox, Incoming, without_mention};
use tutur_transport::{LONG_POLL, json, pause_after_empty_poll};

pub(crate) struct Bot {
    id: i64,
    pub mention: String,
}

impl Telegram {
    pub(crate) async fn bot(&self) -> Result<Bot, Failure> {
        let me: wire::User = self.call(self.request("getMe").json(json::Empty {})).await?;
        Ok(Bot { id: me.id, mention: format!("@{}", me.username.ok_or_else(|| self.api.unreadable())?) })
    }

    pub(crate) async fn poll(&self, inbox: &dyn Inbox) -> Result<Infallible, Failure> {
        let bot = self.bot().await?;
        let mut offset = inbox.cursor().await.and_then(|cursor| cursor.parse::<i64>().ok());
        self.listening.store(true, Ordering::Relaxed);
        loop {
            let allowed_updates = &["message", "stopped_message_generation"];
            let body = wire::GetUpdates { offset, timeout: LONG_POLL.as_secs(), allowed_updates };
            let asked = Instant::now();
            let updates: Vec<json::Maybe<wire::Update>> =
                self.call(self.request("getUpdates").json(body).held_for(LONG_POLL)).await?;
            let mut next = None;
            for update in updates.into_iter().filter_map(|update| update.0) {
                if let Some(message) =
                    update.message.as_ref().and_then(|it| message(it, &bot)).or_else(|| stop(&update))
                {
                    inbox.deliver(message).await;
                }
                next = update.update_id.checked_add(1);
            }
            match next {
                Some(next) if offset != Some(next) => inbox.save_cursor(&offset.insert(next).to_string()).await,
                _ => pause_after_empty_poll(asked).await,
            }
        }
    }
}

fn message(message: &wire::Message, bot: &Bot) -> Option<Incoming> {
    let (sender, username) = match (&*message.sender_chat, &message.from) {
        // A channel's post that is copied to its discussion group was written to nobody.
        _ if message.is_automatic_forward => return None,
        (Some(chat), _) => (chat.id, &chat.username),
        (None, user) => user.as_ref().filter(|user| !user.is_bot).map(|user| (user.id, &user.username))?,
    };
    let rich_text = message.rich_message.as_ref().map(|rich| rich.markdown());
    let text = message.text.as_ref().or(message.caption.as_ref()).or(rich_text.as_ref())?;
    let id = message.message_id.to_string();
    let direct_topic = message.direct_messages_topic.as_ref().map(|topic| format!("{DIRECT_TOPIC}{}", topic.topic_id));
    let is_private = message.chat.kind == "private" || direct_topic.is_some();
    // Outside a topic the same field names a chain of replies, to which nothing can be sent.
    let topic = message.message_thread_id.filter(|_| message.is_topic_message).map(|id| id.to_string());
    let address = Address::new(message.chat.id.to_string()).in_thread(direct_topic.or(topic)).with_reply_to(&id);
    let mentioned = without_mention(text, &bot.mention);
    let incoming = Incoming::new(id, address, sender.to_string(), mentioned.as_ref().unwrap_or(text))
        .with_username(username.as_deref())
        .unless_empty()?;
    // Every message of a topic is a reply to the one that made it.
    let replies = (message.reply_to_message.as_ref())
        .is_some_and(|quoted| quoted.from.id == bot.id && quoted.forum_topic_created.is_none());
    Some(if is_private { incoming } else { incoming.in_group(mentioned.is_some() || replies) })
}

/// Drafts show only in private chats, whose id is the user's.
fn stop(update: &wire::Update) -> Option<Incoming> {
    let stop = update.stopped_message_generation.as_ref()?;
    let chat = stop.chat.id.to_string();
    let address = Address::new(&chat).in_thread(stop.message_thread_id.map(|id| id.to_string()));
    let incoming = Incoming::new(format!("stop{}", update.update_id), address, chat, "/stop");
    Some(incoming.with_username(stop.chat.username.as_deref()))
}

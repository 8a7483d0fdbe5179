//! Telegram's long polling.

use super::Telegram;
use crate::adapters::IfText;
use crate::adapters::{LONG_POLL, rest_after};
use crate::transport::id;
use crate::{Address, Failure, Inbox, Incoming};
use serde_json::{Value, json};
use std::{convert::Infallible, sync::atomic::Ordering};
use tokio::time::Instant;
use tutur_channel_core::without_mention;

pub(super) struct Bot {
    id: Value,
    pub(super) mention: String,
}

impl Telegram {
    pub(super) async fn bot(&self) -> Result<Bot, Failure> {
        let me = self.call(self.request("getMe").json(json!({}))).await?;
        Ok(Bot { id: me["id"].clone(), mention: format!("@{}", self.api.id(&me["username"])?) })
    }

    pub(super) async fn poll(&self, inbox: &dyn Inbox) -> Result<Infallible, Failure> {
        let bot = self.bot().await?;
        let mut offset = inbox.cursor().await.and_then(|cursor| cursor.parse::<i64>().ok());
        self.listening.store(true, Ordering::Relaxed);
        loop {
            let wanted = ["message", "stopped_message_generation"];
            let body = json!({ "offset": offset, "timeout": LONG_POLL.as_secs(), "allowed_updates": wanted });
            let asked = Instant::now();
            let updates = self.call(self.request("getUpdates").json(body).held_for(LONG_POLL)).await?;
            let updates = updates.as_array().ok_or_else(|| self.api.unreadable())?;
            for message in
                updates.iter().filter_map(|update| message(&update["message"], &bot).or_else(|| stop(update)))
            {
                inbox.deliver(message).await;
            }
            match updates.last().and_then(|update| update["update_id"].as_i64()?.checked_add(1)) {
                Some(next) if offset != Some(next) => inbox.save_cursor(&offset.insert(next).to_string()).await,
                _ => rest_after(asked).await,
            }
        }
    }
}

fn message(message: &Value, bot: &Bot) -> Option<Incoming> {
    let (from, quoted) = (&message["from"], &message["reply_to_message"]);
    let text = message["text"].as_str().or(message["caption"].as_str()).filter(|_| from["is_bot"] != true)?;
    let message_id = id(&message["message_id"])?;
    // Outside a topic the same field names a chain of replies, to which nothing can be sent.
    let topic = id(&message["message_thread_id"]).filter(|_| message["is_topic_message"] == true);
    let address = Address::new(id(&message["chat"]["id"])?).in_thread(topic).with_reply_to(&message_id);
    let mentioned = without_mention(text, &bot.mention);
    let incoming = Incoming::new(message_id, address, id(&from["id"])?, mentioned.as_deref().unwrap_or(text))
        .with_username(from["username"].as_str())
        .if_text()?;
    // Every message of a topic is a reply to the one that made it.
    let replies = quoted["from"]["id"] == bot.id && quoted["forum_topic_created"].is_null();
    Some(if message["chat"]["type"] == "private" {
        incoming
    } else {
        incoming.in_group(mentioned.is_some() || replies)
    })
}

/// Drafts show only in private chats, whose id is the user's.
fn stop(update: &Value) -> Option<Incoming> {
    let stop = &update["stopped_message_generation"];
    let chat = id(&stop["chat"]["id"])?;
    let address = Address::new(&chat).in_thread(id(&stop["message_thread_id"]));
    let incoming = Incoming::new(format!("stop{}", update["update_id"]), address, chat, "/stop");
    Some(incoming.with_username(stop["chat"]["username"].as_str()))
}

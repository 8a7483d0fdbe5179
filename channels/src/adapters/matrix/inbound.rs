//! Matrix's sync.

use super::Matrix;
use crate::adapters::IfText;
use crate::adapters::{LONG_POLL, items, rest_after};
use crate::transport::{Request, segment};
use crate::{Address, Failure, FailureKind, Inbox, Incoming};
use http::Method;
use serde_json::{Value, json};
use std::{collections::HashMap, convert::Infallible};
use tokio::time::Instant;
use tutur_channel_core::without_mention;

const TIMELINE_LIMIT: usize = 200;

/// One connection's state.
struct Syncing<'a> {
    matrix: &'a Matrix,
    inbox: &'a dyn Inbox,
    user: &'a str,
    /// What clients write for a mention.
    display_name: Option<String>,
    /// Whether each room has more than two members.
    groups: HashMap<String, bool>,
}

impl Matrix {
    pub(super) async fn sync(&self, inbox: &dyn Inbox) -> Result<Infallible, Failure> {
        let user = self.user().await?;
        let profile = self.call(self.request(Method::GET, &format!("profile/{}/displayname", segment(user)))).await;
        let display_name = profile.ok().and_then(|profile| Some(profile["displayname"].as_str()?.to_owned()));
        let mut syncing = Syncing { matrix: self, inbox, user, display_name, groups: HashMap::new() };
        let mut since = inbox.cursor().await;
        loop {
            let asked = Instant::now();
            let answer = self.api.call(self.sync_request(since.as_deref())).await?;
            if answer.status == 400 && since.take().is_some() {
                tracing::warn!("the homeserver does not know the saved place in its sync; going on from now");
                continue;
            }
            let batch = self.read(answer)?;
            for (room, invite) in batch["rooms"]["invite"].as_object().into_iter().flatten() {
                syncing.consider(room, &invite["invite_state"]["events"]).await?;
            }
            for (room, news) in batch["rooms"]["join"].as_object().into_iter().flatten() {
                syncing.read(room, news, since.is_none()).await?;
            }
            let next = self.api.id(&batch["next_batch"])?;
            inbox.save_cursor(&next).await;
            if since.replace(next).is_some() && batch["rooms"].as_object().is_none_or(|rooms| rooms.is_empty()) {
                rest_after(asked).await;
            }
        }
    }

    fn sync_request(&self, since: Option<&str>) -> Request {
        let none = json!({ "not_types": ["*"] });
        let types = ["m.room.message", "m.room.member", "m.room.encrypted", "m.room.encryption"];
        let timeline = json!({ "types": types, "limit": if since.is_some() { TIMELINE_LIMIT } else { 1 } });
        let state = json!({ "types": ["m.room.encryption"] });
        let room = json!({ "timeline": timeline, "state": state, "ephemeral": none, "account_data": none });
        let filter = json!({ "room": room, "presence": none, "account_data": none });
        let mut request = self.request(Method::GET, "sync").query("filter", &filter.to_string());
        if let Some(since) = since {
            request = request.query("since", since).query("timeout", &LONG_POLL.as_millis().to_string());
        }
        request.held_for(LONG_POLL)
    }
}

impl Syncing<'_> {
    async fn consider(&self, room: &str, state: &Value) -> Result<(), Failure> {
        let invite = items(state).find(|event| self.is_own(event, "invite"));
        let Some(sender) = invite.and_then(|event| event["sender"].as_str()) else { return Ok(()) };
        if !self.inbox.allows(sender) {
            tracing::info!(room, "not joining a Matrix room: add {sender:?} to allowFrom to accept their invitations");
            return Ok(());
        }
        let joined = self.matrix.call(self.matrix.in_room(Method::POST, room, "join")?.json(json!({}))).await;
        match joined {
            Err(failure) if matches!(failure.kind(), FailureKind::AccountLimited(_)) => return Err(failure),
            // The room's own server may be down for good, which must not hold up the other rooms.
            Err(failure) => tracing::warn!(room, "could not join a Matrix room; invite the bot again: {failure}"),
            Ok(_) => tracing::info!(room, "joined a Matrix room"),
        }
        Ok(())
    }

    fn is_own(&self, event: &Value, membership: &str) -> bool {
        event["state_key"] == self.user
            && event["content"]["membership"] == membership
            && event["unsigned"]["prev_content"]["membership"] != membership
    }

    async fn read(&mut self, room: &str, news: &Value, is_history: bool) -> Result<(), Failure> {
        let events = items(&news["timeline"]["events"]).as_slice();
        let is_encrypted = |event: &Value| event["type"] == "m.room.encrypted" || event["type"] == "m.room.encryption";
        if items(&news["state"]["events"]).chain(events).any(is_encrypted)
            && self.matrix.encrypted.lock().await.insert(room.to_owned())
        {
            tracing::warn!(room, "this Matrix room is encrypted, so its messages cannot be read; use one that is not");
        }
        if is_history {
            return Ok(());
        }
        // A room just joined comes with its past. What was written since the invitation is meant for the bot.
        let last = |membership| events.iter().rposition(|event| self.is_own(event, membership));
        let (start, has_gap) = (last("invite").or(last("join")), news["timeline"]["limited"] == true);
        if has_gap && start.is_none() {
            tracing::warn!(room, "a Matrix room has more news than one sync holds; the older messages are skipped");
        }
        if has_gap || events.iter().any(|event| event["type"] == "m.room.member") {
            self.groups.remove(room);
        }
        for event in &events[start.unwrap_or(0)..] {
            let Some((incoming, mentioned)) = self.message(room, event) else { continue };
            let incoming = match self.is_group(room).await? {
                true => incoming.in_group(mentioned || self.replies_to_bot(room, event).await),
                false => incoming,
            };
            self.inbox.deliver(incoming).await;
        }
        Ok(())
    }

    /// Gives the message, and whether it mentions the bot.
    fn message(&self, room: &str, event: &Value) -> Option<(Incoming, bool)> {
        let (content, relation) = (&event["content"], &event["content"]["m.relates_to"]);
        let (id, sender, mut text) =
            (event["event_id"].as_str()?, event["sender"].as_str()?, content["body"].as_str()?);
        let has_caption = content["filename"].as_str().is_some_and(|name| name != text);
        if sender == self.user
            || relation["rel_type"] == "m.replace"
            || !(content["msgtype"] == "m.text" || has_caption)
        {
            return None;
        }
        // Older clients quote the message that they reply to.
        if relation["m.in_reply_to"].is_object() && text.starts_with("> <@") {
            text = text.split_once("\n\n").map_or(text, |(_, reply)| reply);
        }
        let mentioned = items(&content["m.mentions"]["user_ids"]).any(|user| user == self.user)
            || [text, content["formatted_body"].as_str().unwrap_or_default()].iter().any(|it| it.contains(self.user));
        let names = [self.user].into_iter().chain(self.display_name.as_deref().filter(|name| text.starts_with(name)));
        let cleaned = names.filter(|_| mentioned).find_map(|name| without_mention(text, name));
        let thread = relation["event_id"].as_str().filter(|_| relation["rel_type"] == "m.thread");
        let address = Address::new(room).in_thread(thread).with_reply_to(id);
        Some((Incoming::new(id, address, sender, cleaned.as_deref().unwrap_or(text)).if_text()?, mentioned))
    }

    async fn is_group(&mut self, room: &str) -> Result<bool, Failure> {
        if !self.groups.contains_key(room) {
            let members = match self.matrix.call(self.matrix.in_room(Method::GET, room, "joined_members")?).await {
                Err(failure) if matches!(failure.kind(), FailureKind::Permanent(_) | FailureKind::MessageGone) => {
                    Value::Null
                }
                result => result?,
            };
            self.groups.insert(room.to_owned(), members["joined"].as_object().is_none_or(|joined| joined.len() > 2));
        }
        Ok(self.groups[room])
    }

    async fn replies_to_bot(&self, room: &str, event: &Value) -> bool {
        let relation = &event["content"]["m.relates_to"];
        match relation["m.in_reply_to"]["event_id"].as_str().filter(|_| relation["is_falling_back"] != true) {
            Some(id) => self.matrix.event(room, id).await.is_ok_and(|quoted| quoted["sender"] == self.user),
            None => false,
        }
    }
}

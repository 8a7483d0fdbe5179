//! Matrix's sync.

use crate::Matrix;
use crate::wire::{self, Event};
use serde_json::json;
use std::{collections::HashMap, convert::Infallible};
use tokio::time::Instant;
use tutur_channel_core::{Address, Failure, FailureKind, Inbox, Incoming, http::Method, without_mention};
use tutur_transport::{LONG_POLL, Request, json::Empty, pause_after_empty_poll, segment};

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
    pub(crate) async fn sync(&self, inbox: &dyn Inbox) -> Result<Infallible, Failure> {
        let user = self.user().await?;
        let profile = self.call(self.request(Method::GET, &format!("profile/{}/displayname", segment(user)))).await;
        let display_name = profile.ok().and_then(|profile: wire::UserProfile| profile.displayname);
        let mut syncing = Syncing { matrix: self, inbox, user, display_name, groups: HashMap::new() };
        let mut since = inbox.cursor().await;
        loop {
            let asked = Instant::now();
            let answer = self.api.call(self.sync_request(since.as_deref())).await?;
            if answer.status() == 400 && since.take().is_some() {
                tracing::warn!("the homeserver does not know the saved place in its sync; going on from now");
                continue;
            }
            let wire::Sync { next_batch, rooms } = self.read(&answer)?;
            for (room, invited) in &rooms.invite {
                syncing.answer_invitation(room, &invited.invite_state.events).await?;
            }
            for (room, news) in &rooms.join {
                syncing.read(room, news, since.is_none()).await?;
            }
            inbox.save_cursor(&next_batch).await;
            if since.replace(next_batch).is_some() && rooms.invite.is_empty() && rooms.join.is_empty() {
                pause_after_empty_poll(asked).await;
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
    async fn answer_invitation(&self, room: &str, state: &[Event]) -> Result<(), Failure> {
        let invite = state.iter().find(|event| self.is_own(event, "invite"));
        let Some(sender) = invite.and_then(|event| event.sender.as_deref()) else { return Ok(()) };
        if !self.inbox.allows(sender) {
            tracing::info!(room, "not joining a Matrix room: add {sender:?} to allowFrom to accept their invitations");
            return Ok(());
        }
        let joined = self.matrix.call::<Empty>(self.matrix.in_room(Method::POST, room, "join")?.json(Empty {})).await;
        match joined {
            Err(failure) if matches!(failure.kind(), FailureKind::AccountLimited(_)) => return Err(failure),
            // The room's own server may be down for good, which must not hold up the other rooms.
            Err(failure) => tracing::warn!(room, "could not join a Matrix room; invite the bot again: {failure}"),
            Ok(_) => tracing::info!(room, "joined a Matrix room"),
        }
        Ok(())
    }

    fn is_own(&self, event: &Event, membership: &str) -> bool {
        event.state_key.as_deref() == Some(self.user)
            && event.content.membership.as_deref() == Some(membership)
            && event
                .unsigned
                .prev_content
                .as_ref()
                .is_none_or(|before| before.membership.as_deref() != Some(membership))
    }

    async fn read(&mut self, room: &str, news: &wire::JoinedRoom, is_history: bool) -> Result<(), Failure> {
        let events = &*news.timeline.events;
        let is_encrypted = |event: &Event| event.kind == "m.room.encrypted" || event.kind == "m.room.encryption";
        if news.state.events.iter().chain(events).any(is_encrypted)
            && self.matrix.encrypted.lock().await.insert(room.to_owned())
        {
            tracing::warn!(room, "this Matrix room is encrypted, so its messages cannot be read; use one that is not");
        }
        if is_history {
            return Ok(());
        }
        // A room just joined comes with its past. What was written since the invitation is meant for the bot.
        let last = |membership| events.iter().rposition(|event| self.is_own(event, membership));
        let (start, has_gap) = (last("invite").or(last("join")), news.timeline.limited);
        if has_gap && start.is_none() {
            tracing::warn!(room, "a Matrix room has more news than one sync holds; the older messages are skipped");
        }
        if has_gap || events.iter().any(|event| event.kind == "m.room.member") {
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
    fn message(&self, room: &str, event: &Event) -> Option<(Incoming, bool)> {
        let (content, no_relation) = (&event.content, wire::Relation::default());
        let relation = content.relates_to.as_ref().unwrap_or(&no_relation);
        let (id, sender, mut text) = (event.event_id.as_ref()?, event.sender.as_ref()?, content.body.as_deref()?);
        let has_caption = content.filename.as_ref().is_some_and(|name| name != text);
        if sender == self.user
            || relation.rel_type.as_deref() == Some("m.replace")
            || !(content.msgtype.as_deref() == Some("m.text") || has_caption)
        {
            return None;
        }
        // Older clients quote the message that they reply to.
        if relation.in_reply_to.is_some() && text.starts_with("> <@") {
            text = text.split_once("\n\n").map_or(text, |(_, reply)| reply);
        }
        let mentioned = content.mentions.as_ref().is_some_and(|it| it.user_ids.iter().any(|user| user == self.user))
            || [text, content.formatted_body.as_deref().unwrap_or_default()].iter().any(|it| it.contains(self.user));
        let names = [self.user].into_iter().chain(self.display_name.as_deref().filter(|name| text.starts_with(name)));
        let cleaned = names.filter(|_| mentioned).find_map(|name| without_mention(text, name));
        let thread = relation.event_id.as_ref().filter(|_| relation.rel_type.as_deref() == Some("m.thread"));
        let address = Address::new(room).in_thread(thread).with_reply_to(id);
        Some((Incoming::new(id, address, sender, cleaned.as_deref().unwrap_or(text)).unless_empty()?, mentioned))
    }

    async fn is_group(&mut self, room: &str) -> Result<bool, Failure> {
        if !self.groups.contains_key(room) {
            let request = self.matrix.in_room(Method::GET, room, "joined_members")?;
            let joined = match self.matrix.call::<wire::Members>(request).await {
                Err(failure) if matches!(failure.kind(), FailureKind::Permanent(_) | FailureKind::MessageGone) => None,
                result => result?.joined,
            };
            self.groups.insert(room.to_owned(), joined.is_none_or(|joined| joined.len() > 2));
        }
        Ok(self.groups[room])
    }

    async fn replies_to_bot(&self, room: &str, event: &Event) -> bool {
        let relation = event.content.relates_to.as_ref().filter(|relation| relation.is_falling_back != Some(true));
        let Some(quoted) = relation.and_then(|relation| relation.in_reply_to.as_ref()) else { return false };
        self.matrix.event(room, &quoted.event_id).await.is_ok_and(|quoted| quoted.sender.as_deref() == Some(self.user))
    }
}

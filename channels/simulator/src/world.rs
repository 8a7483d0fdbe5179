//! The chats, and what a call does to them.

use super::action::{Action, Refusal};
use super::pace::{Pace, Quota};
use super::{Attachment, Call, Message, feed::Feed, markup, server::GrowingStreams, server::Rules};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;
use tokio::time::Instant;
use tutur_channel_core::CallKind;

const DRAFT_LIFE: Duration = Duration::from_secs(30);
const STREAM_LIFE: Duration = Duration::from_secs(5 * 60);
const STREAM_LIMIT: usize = 12_000;
/// Small numbers are left for the messages that tests quote.
const FIRST_ID: u64 = 1001;

/// Everything that a simulated platform knows.
pub struct World {
    rules: &'static Rules,
    /// Where it last began to listen.
    pub root: String,
    pub(super) started: Instant,
    pub(super) down_until: Instant,
    pub(super) text_limit: usize,
    pub(super) pace: Pace,
    pub(super) chats: HashMap<String, Chat>,
    pub(super) calls: Vec<Call>,
    /// The events for the bot.
    pub feed: Feed,
    /// The uploaded files, by id.
    pub uploads: HashMap<String, Attachment>,
    /// The chat of each thread or user's message that calls name alone.
    pub parents: HashMap<String, String>,
    /// When each key was first used, and the id that it got.
    keys: HashMap<String, (Instant, String)>,
    next_id: u64,
    states: http::Extensions,
}

/// One chat, with its threads.
#[derive(Default)]
pub struct Chat {
    pub(super) messages: Vec<Message>,
    /// The ids of its deleted messages.
    pub deleted: HashSet<String>,
    /// For a platform on which an edit gives a message a new id: the id that it has now, by each that it had.
    pub renamed: HashMap<String, String>,
    pub(super) draft: Option<(Message, Instant)>,
    /// Until when typing shows, by thread.
    pub(super) typing: HashMap<Option<String>, Instant>,
    pub(super) streams: HashMap<String, Stream>,
    /// The number of each growing stream's latest call.
    sequences: HashMap<String, u64>,
    pub(super) closed: Option<Refusal>,
    /// The kind of call that met each 429, and when its wait ends.
    pub(super) holds: BTreeMap<CallKind, Instant>,
}

#[derive(Clone, Copy)]
pub(super) enum Stream {
    OpenUntil(Instant),
    Stopped,
}

/// A call that was taken.
pub struct Done {
    /// The message that it made or aimed at.
    pub id: String,
    pub(super) repeated: bool,
    /// What is left of its rate limit.
    pub quota: Option<Quota>,
}

impl World {
    pub(super) fn new(rules: &'static Rules) -> Self {
        let now = Instant::now();
        Self {
            rules,
            root: crate::Simulator::IN_PROCESS.to_owned(),
            started: now,
            down_until: now,
            text_limit: rules.text_limit,
            pace: Pace::new(rules.limits),
            chats: HashMap::new(),
            calls: Vec::new(),
            feed: Feed::default(),
            uploads: HashMap::new(),
            parents: rules.thread.map(|thread| (thread.to_owned(), rules.group.to_owned())).into_iter().collect(),
            keys: HashMap::new(),
            next_id: FIRST_ID,
            states: http::Extensions::new(),
        }
    }

    pub(super) fn number_from(&mut self, since_1970: Duration) {
        // Hundredths of a second, cut to eight digits so that an id is easy to type. They come round in eleven days.
        self.next_id = FIRST_ID + (since_1970.as_millis() / 10 % 100_000_000) as u64;
        self.feed.first = since_1970.as_millis() as usize;
    }

    /// The chat with this id, which is made if it is new.
    pub fn chat(&mut self, id: &str) -> &mut Chat {
        self.chats.entry(id.to_owned()).or_default()
    }

    /// What only one platform's server keeps, such as the tokens that it has given out. There is one of each type.
    pub fn state<T: Clone + Default + Send + Sync + 'static>(&mut self) -> &mut T {
        self.states.get_or_insert_default()
    }

    /// Whether the message with this id shows by now, in any chat.
    pub fn shows(&self, id: &str) -> bool {
        let mut messages = self.chats.values().flat_map(|chat| &chat.messages);
        messages.any(|message| message.id == id && message.at <= self.started.elapsed())
    }

    /// A number not given before.
    pub fn number(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id - 1
    }

    /// A message id not given before.
    pub fn message_id(&mut self) -> String {
        (self.rules.message_id)(self.number())
    }

    /// Keeps a file for a later message, and gives its id.
    pub fn upload(&mut self, prefix: &str, file: Attachment) -> String {
        let id = format!("{prefix}{}", self.number());
        self.uploads.insert(id.clone(), file);
        id
    }

    /// Takes a message out of its chat.
    pub fn delete(&mut self, chat: &str, id: &str) {
        let chat = self.chat(chat);
        chat.messages.retain(|message| message.id != id);
        chat.deleted.insert(id.to_owned());
    }

    pub(super) fn expire_streams(&mut self) {
        for chat in self.chats.values_mut() {
            match self.rules.growing_streams {
                Some(_) => chat.streams.values_mut().for_each(|stream| *stream = Stream::OpenUntil(Instant::now())),
                None => chat.streams.clear(),
            }
            chat.draft = None;
        }
    }

    pub(super) fn apply(&mut self, action: &Action, grace: Duration) -> Result<Done, Refusal> {
        let (now, rules) = (Instant::now(), self.rules);
        let chat = self.chat(&action.chat);
        if let Some(refusal) = &chat.closed {
            return Err(refusal.clone());
        }
        let is_hint = |kind| matches!(kind, CallKind::Typing | CallKind::Draft);
        let holds_this = |limited| {
            limited == action.kind || !rules.limits_kinds_apart && (!is_hint(limited) || is_hint(action.kind))
        };
        let held_until = chat.holds.iter().filter(|(limited, _)| holds_this(**limited)).map(|(_, until)| *until).max();
        if let Some(until) = held_until.filter(|until| now + grace < *until) {
            return Err(Refusal::RateLimited(until - now));
        }
        let key = action.key.as_ref().filter(|_| !rules.keys_last.is_zero());
        if let Some((_, id)) = key.and_then(|key| self.keys.get(key)).filter(|(at, _)| now - *at <= rules.keys_last) {
            return Ok(Done { id: id.clone(), repeated: true, quota: None });
        }
        let place = (action.chat.as_str(), (rules.is_group)(&action.chat));
        let quota = self.pace.admit(action.kind, place, grace).map_err(Refusal::RateLimited)?;
        self.check(action)?;
        let id = self.perform(action, now)?;
        if let Some(key) = key {
            self.keys.insert(key.clone(), (now, id.clone()));
        }
        Ok(Done { id, repeated: false, quota })
    }

    fn check(&self, action: &Action) -> Result<(), Refusal> {
        let attached = action.message.attachment.is_some();
        let limit = match self.text_limit {
            limit if attached => limit.min(self.rules.caption_limit),
            // A rich message has caps of its own, which its server checks.
            limit if action.message.rich && limit == self.rules.text_limit => usize::MAX,
            limit => limit,
        };
        match (&action.broken_rule, action.kind) {
            (Some(broken_rule), _) => Err(broken_rule.clone()),
            (_, CallKind::Send | CallKind::Edit | CallKind::Draft) if action.size > limit => Err(Refusal::TooLong),
            _ if self.rules.growing_streams.is_some() && is_of_stream(action.kind) && action.size > limit => {
                Err(Refusal::TooLong)
            }
            (_, CallKind::Send | CallKind::Edit) if !attached && (self.rules.is_blank)(&action.message) => {
                Err(Refusal::Empty)
            }
            _ => Ok(()),
        }
    }

    fn perform(&mut self, action: &Action, now: Instant) -> Result<String, Refusal> {
        let rules = self.rules;
        let mut message = Message { at: now - self.started + action.shows_after, ..action.message.clone() };
        if message.id.is_empty() && matches!(action.kind, CallKind::Send | CallKind::StreamStart) {
            message.id = self.message_id();
        }
        let id = message.id.clone();
        let chat = self.chat(&action.chat);
        if let Some(streams) = rules.growing_streams.filter(|_| is_of_stream(action.kind)) {
            return chat.grow(action, message, streams, now).map(|()| id);
        }
        match action.kind {
            CallKind::Send => {
                if message.quote.take_if(|quote| chat.deleted.contains(quote)).is_some() && !action.quote_is_optional {
                    return Err(Refusal::QuoteMissing);
                }
                if rules.sending_ends_typing {
                    chat.typing.remove(&message.thread);
                }
                chat.draft = None;
                chat.messages.insert(chat.messages.partition_point(|earlier| earlier.at <= message.at), message);
            }
            CallKind::Edit => match chat.edit(message, rules.refuses_unchanged, now) {
                Err(Refusal::MessageGone) if rules.edits_deleted && chat.deleted.contains(&id) => {}
                result => result?,
            },
            CallKind::Delete => {
                chat.find(&id)?;
                self.delete(&action.chat, &id);
            }
            CallKind::Typing => {
                chat.typing.insert(message.thread, if action.stops_typing { now } else { now + rules.typing_lasts });
            }
            CallKind::Draft => chat.draft = Some((message, now + DRAFT_LIFE)),
            CallKind::StreamStart if message.source.len() > STREAM_LIMIT => return Err(Refusal::TooLong),
            CallKind::StreamStart => {
                chat.streams.insert(id.clone(), Stream::OpenUntil(now + STREAM_LIFE));
                chat.messages.push(message);
            }
            CallKind::StreamAppend => chat.append(&message, now, rules.stream_pings)?,
            CallKind::StreamStop => {
                chat.append(&message, now, rules.stream_pings)?;
                chat.streams.remove(&id);
            }
            _ => return Err(Refusal::NoSuchMethod),
        }
        Ok(id)
    }
}

fn is_of_stream(kind: CallKind) -> bool {
    matches!(kind, CallKind::StreamStart | CallKind::StreamAppend | CallKind::StreamStop)
}

impl Chat {
    /// One of the bot's messages.
    pub fn find(&mut self, id: &str) -> Result<&mut Message, Refusal> {
        self.messages.iter_mut().rfind(|message| message.id == id).ok_or(Refusal::MessageGone)
    }

    fn is_streaming(&self, id: &str, now: Instant) -> bool {
        matches!(self.streams.get(id), Some(Stream::OpenUntil(until)) if now < *until)
    }

    fn edit(&mut self, new: Message, refuses_unchanged: bool, now: Instant) -> Result<(), Refusal> {
        let streaming = self.is_streaming(&new.id, now);
        let old = self.find(&new.id)?;
        if streaming {
            return Err(Refusal::StillStreaming);
        }
        let looks_same =
            (&old.text, &old.spans, old.rich, &old.buttons) == (&new.text, &new.spans, new.rich, &new.buttons);
        if refuses_unchanged && looks_same && old.link_preview == new.link_preview {
            return Err(Refusal::NotModified);
        }
        (old.text, old.spans, old.source, old.link_preview) = (new.text, new.spans, new.source, new.link_preview);
        (old.rich, old.buttons) = (new.rich, new.buttons);
        old.pings |= new.pings;
        old.edits += 1;
        Ok(())
    }

    /// Starts, continues or ends a stream whose every call has the whole text.
    fn grow(&mut self, action: &Action, mut new: Message, rules: GrowingStreams, now: Instant) -> Result<(), Refusal> {
        let id = new.id.clone();
        if action.kind == CallKind::StreamStart {
            if rules.one_at_a_time && self.streams.keys().any(|other| self.is_streaming(other, now)) {
                return Err(Refusal::StillStreaming);
            }
            if new.quote.take_if(|quote| self.deleted.contains(quote)).is_some() && !action.quote_is_optional {
                return Err(Refusal::QuoteMissing);
            }
            self.typing.remove(&new.thread);
            self.streams.insert(id.clone(), Stream::OpenUntil(now + rules.life));
            self.messages.push(new);
        } else {
            let (stream, latest) = (self.streams.get(&id).copied(), self.sequences.get(&id).copied());
            let old = self.find(&id)?;
            match stream {
                None => return Err(Refusal::NotStreaming),
                Some(Stream::Stopped) => return Err(Refusal::Stopped),
                Some(Stream::OpenUntil(until)) if until <= now => return Err(Refusal::StreamExpired),
                _ if action.sequence.is_some() && action.sequence <= latest => return Err(Refusal::OutOfOrder),
                _ if rules.must_extend && !new.source.starts_with(&old.source) => return Err(Refusal::NotAnExtension),
                _ => (old.text, old.spans, old.source) = (new.text, new.spans, new.source),
            }
            old.pings |= new.pings;
            if action.kind == CallKind::StreamStop {
                self.streams.remove(&id);
            }
        }
        self.sequences.extend(action.sequence.map(|sequence| (id, sequence)));
        Ok(())
    }

    fn append(&mut self, part: &Message, now: Instant, pings: fn(&str) -> bool) -> Result<(), Refusal> {
        let (streaming, stream) = (self.is_streaming(&part.id, now), self.streams.get(&part.id).copied());
        let message = self.find(&part.id)?;
        match stream {
            Some(Stream::Stopped) => return Err(Refusal::Stopped),
            _ if !streaming => return Err(Refusal::NotStreaming),
            _ if message.source.len() + part.source.len() > STREAM_LIMIT => return Err(Refusal::TooLong),
            _ => message.source.push_str(&part.source),
        }
        message.pings |= pings(&message.source);
        markup::MARKDOWN.read(&message.source).fill(message);
        Ok(())
    }
}

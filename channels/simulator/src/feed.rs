//! What users do, and the long polls, event streams and sockets that tell the bot.

use super::server::{Frame, Received, Session};
use super::{Pressed, Said, Simulator, UserFile, wire::dropped, world::Stream};
use futures_util::{SinkExt, StreamExt, stream};
use serde_json::Value;
use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};
use tokio::time::{Instant, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Message, Role};
use tutur_transport::{Chunks, Duplex, Lost};

const KEEP_ALIVE: Duration = Duration::from_secs(15);

/// How the platform ends the connections that listen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disconnect {
    /// With no word.
    Abrupt,
    /// By asking a socket's client to reconnect.
    Requested,
    /// With this WebSocket close code.
    Code(u16),
    /// By leaving a socket open and never answering on it again.
    Silent,
}

/// A lasting state of an account or its chats. Each concerns one platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// Discord's Message Content Intent is off.
    NoMessageContent,
    /// WhatsApp's 24 hours have passed: it accepts a message, and tells of the failure by webhook.
    WindowClosed,
    /// The Slack app lacks the scope `files:read`.
    MayNotReadFiles,
    /// The server is older than rich messages.
    NoRichMessages,
    /// The platform refuses every message that has buttons.
    NoButtons,
    /// The app lacks the scope for looking users up.
    MayNotReadUsers,
    /// The app lacks the scope for native streams.
    MayNotStream,
    /// The platform signs its webhooks with a new key, and no longer publishes the old one.
    KeysRotated,
}

/// The events for the bot, and how far it has read them.
#[derive(Default)]
pub struct Feed {
    /// Every event so far, in the platform's form.
    pub events: Vec<Value>,
    /// How many of them the bot has taken for good.
    pub taken: usize,
    /// The position by which a bot's cursor knows the first event.
    pub first: usize,
    /// How many sessions were started on sockets.
    pub sessions: usize,
    /// Rooms that the bot is invited to and has not joined.
    pub invites: HashSet<String>,
    /// What has been turned on.
    pub conditions: HashSet<Condition>,
    /// What users have written, by the message's id.
    pub said: HashMap<String, Said>,
    /// The files that users have sent, by id.
    pub files: HashMap<String, UserFile>,
    /// The presses that the bot has acknowledged, by number, each with what it told that person alone.
    pub acknowledged: HashMap<u64, Option<String>>,
    /// What was told to a person alone by a call apart from the acknowledgement, by the number of their press.
    pub private_lines: HashMap<u64, String>,
    /// Every press so far, by number, with its time.
    pub presses: HashMap<u64, (Pressed, Instant)>,
    /// If set, a poll gives an empty object for an event that has no member of one of these names.
    pub wanted: Option<Vec<String>>,
    disconnects: Vec<Disconnect>,
    listening: bool,
}

/// Users, and the bot's connection to them.
impl Simulator {
    /// Puts the account in this condition.
    pub fn turn_on(&self, condition: Condition) {
        self.world().feed.conditions.insert(condition);
    }

    /// Delivers the last event again.
    pub fn repeat_last_event(&self) {
        self.change(|world| world.feed.events.extend(world.feed.events.last().cloned()));
    }

    /// Delivers an event that is written in the platform's own form; on Matrix, with a `room_id`.
    pub fn push_event(&self, json: &str) {
        self.change(|world| world.feed.events.extend(serde_json::from_str(json)));
    }

    /// The user presses the stop button of a draft or a stream.
    pub fn press_stop(&self, chat: &str, thread: Option<&str>) {
        self.change(|world| {
            let number = world.number();
            world.chat(chat).streams.values_mut().for_each(|stream| *stream = Stream::Stopped);
            world.feed.events.extend(self.0.server.stopped(chat, thread, number));
        });
    }

    /// A user invites the bot to a Matrix room, where it may not post until it joins.
    pub fn invite(&self, room: &str, sender: &str) {
        self.change(|world| {
            world.feed.events.extend(self.0.server.invited(room, sender));
            world.feed.invites.insert(room.to_owned());
        });
    }

    /// Whether the bot has yet to accept such an invitation.
    pub fn is_invited(&self, room: &str) -> bool {
        self.world().feed.invites.contains(room)
    }

    /// The events not yet taken, as the request that the platform would make to a webhook at this URL.
    ///
    /// `None`, with nothing taken, if the platform has no webhooks. If one request cannot hold them all, the rest
    /// count as a [change](Self::changes).
    pub fn take_webhook_request(&self, url: http::Uri) -> Option<http::Request<bytes::Bytes>> {
        let mut world = self.world();
        let events = Vec::from_iter(
            world.feed.events[world.feed.taken..].iter().take(self.rules().events_in_a_webhook).cloned(),
        );
        let mut request = self.0.server.webhook(&events, &mut world)?;
        world.feed.taken += events.len();
        if world.feed.taken < world.feed.events.len() {
            self.0.changes.send_replace(());
        }
        *request.uri_mut() = url;
        Some(request)
    }

    /// Waits until the bot has connected since the last disconnection, and so will hear what is said next.
    pub async fn listening(&self) {
        self.until(|simulator| simulator.world().feed.listening).await;
    }

    /// Ends the connections that listen.
    pub fn disconnect(&self, how: Disconnect) {
        self.change(|world| {
            world.feed.disconnects.push(how);
            world.feed.listening = false;
        });
    }

    /// How many sessions were started on sockets. A Discord resume starts none.
    pub fn sessions(&self) -> usize {
        self.world().feed.sessions
    }

    fn take_events(&self) -> Vec<Value> {
        let feed = &mut self.world().feed;
        let from = std::mem::replace(&mut feed.taken, feed.events.len());
        feed.events[from..].to_vec()
    }

    /// Marks the bot as listening, and gives the index that the next disconnection will have.
    fn connect(&self) -> usize {
        self.change(|world| {
            world.feed.listening = true;
            world.feed.disconnects.len()
        })
    }

    /// Waits for an event at `from`, and tells whether one came in time.
    async fn wait_for_event(&self, from: usize, wait: Duration, connection: usize) -> Result<bool, Lost> {
        let is_dropped = |simulator: &Self| simulator.world().feed.disconnects.len() > connection;
        let came = timeout(wait, self.until(|it| is_dropped(it) || it.world().feed.events.len() > from)).await;
        if is_dropped(self) { Err(dropped()) } else { Ok(came.is_ok()) }
    }

    pub(super) async fn poll(&self, from: usize, wait: Duration) -> Result<Vec<Value>, Lost> {
        if !wait.is_zero() {
            self.wait_for_event(from, wait, self.connect()).await?;
        }
        let Feed { events, wanted, .. } = &self.world().feed;
        let is_wanted = |event: &Value| wanted.iter().all(|names| names.iter().any(|name| event.get(name).is_some()));
        let given = |event: &Value| if is_wanted(event) { event.clone() } else { serde_json::json!({}) };
        Ok(events.iter().skip(from).map(given).collect())
    }

    pub(super) fn events(&self, name: &'static str) -> Chunks {
        let connection = self.connect();
        let chunks = stream::try_unfold(self.clone(), move |simulator| async move {
            let from = simulator.world().feed.taken;
            let chunk = match simulator.wait_for_event(from, KEEP_ALIVE, connection).await? {
                true => simulator.take_events().iter().map(|event| format!("event:{name}\ndata:{event}\n\n")).collect(),
                false => ":\n".to_owned(),
            };
            Ok(Some((chunk.into(), simulator)))
        });
        chunks.boxed()
    }

    pub(super) fn session(&self, url: &url::Url) -> Option<Box<dyn Session>> {
        let request =
            Received::new(http::Method::GET, url.clone(), Default::default(), Default::default(), Duration::ZERO);
        self.0.server.session(&request).filter(|_| !self.is_down())
    }

    pub(super) async fn serve_socket(self, io: impl Duplex, mut session: Box<dyn Session>) {
        let mut socket = WebSocketStream::from_raw_socket(io, Role::Server, None).await;
        let mut changes = self.changes();
        let connection = self.world().feed.disconnects.len();
        let mut frames = Vec::from_iter(session.hello(&mut self.world().feed));
        let mut announced = false;
        loop {
            let disconnect = self.world().feed.disconnects.get(connection).copied();
            match disconnect {
                Some(Disconnect::Abrupt) => return,
                Some(Disconnect::Silent) => std::future::pending().await,
                Some(Disconnect::Requested) => {
                    frames.push(session.goodbye());
                    frames.extend(session.last_news(&mut self.world().feed));
                    frames.push(Frame::Close(4000));
                }
                Some(Disconnect::Code(code)) => frames.push(Frame::Close(code)),
                None => frames.extend(session.news(&self.world().feed)),
            }
            if disconnect.is_none() && session.is_ready() && !std::mem::replace(&mut announced, true) {
                self.connect();
            }
            for frame in frames.drain(..) {
                let message = match frame {
                    Frame::Json(json) => Message::text(json.to_string()),
                    Frame::Binary(bytes) => Message::binary(bytes),
                    Frame::Close(code) => {
                        socket.close(Some(CloseFrame { code: code.into(), reason: "".into() })).await.ok();
                        return;
                    }
                };
                if socket.send(message).await.is_err() {
                    return;
                }
            }
            tokio::select! {
                biased;
                _ = changes.changed() => {}
                message = socket.next() => match message {
                    Some(Ok(Message::Text(text))) => {
                        let frame = serde_json::from_str(&text).unwrap_or_default();
                        frames = self.change(|world| session.hear(&frame, &mut world.feed));
                    }
                    Some(Ok(Message::Binary(frame))) => {
                        frames = self.change(|world| session.hear_binary(&frame, &mut world.feed));
                    }
                    Some(Ok(_)) => {}
                    _ => return,
                },
            }
        }
    }
}

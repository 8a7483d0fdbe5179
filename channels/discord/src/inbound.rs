//! Discord's gateway.

use crate::session::Session;
use crate::{Discord, errors, message, wire};
use secrecy::ExposeSecret;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{convert::Infallible, sync::Arc, time::Duration};
use tokio::time::{Instant, sleep_until, timeout_at};
use tutur_channel_core::{Failure, FailureKind, Inbox, Incoming, http::Method};
use tutur_transport::{Lanes, Socket, SocketEvent, json::Items, segment, wait_of};

const DISPATCH: u64 = 0;
const HEARTBEAT: u64 = 1;
const IDENTIFY: u64 = 2;
const RESUME: u64 = 6;
const RECONNECT: u64 = 7;
const INVALID_SESSION: u64 = 9;
const HELLO: u64 = 10;
const HEARTBEAT_ACK: u64 = 11;

/// Guild messages and direct messages.
const INTENTS: u64 = 1 << 9 | 1 << 12;
/// Without this intent, only direct messages and mentions of the bot have their text.
const MESSAGE_CONTENT: u64 = 1 << 15;
const ALLOW_CONTENT: &str = "turn on Message Content Intent under Bot in the Developer Portal";
const MOST_ROLES_KEPT: usize = 10_000;
const IDENTIFY_GAP: Duration = Duration::from_secs(5);
/// Discord resets the token of a bot that uses up its day's sessions.
const SPARE_SESSIONS: u64 = 10;
const HELLO_TIMEOUT: Duration = Duration::from_secs(30);

/// What outlives a connection.
#[derive(Default)]
pub(crate) struct Gateway {
    session: Option<Arc<Session>>,
    /// It stays when that session has ended, so that it is not taken from the cursor again.
    latest_id: String,
    identified: Option<Instant>,
    lacks_message_content: bool,
}

impl Discord {
    pub(crate) async fn run_gateway<'a>(
        &'a self,
        inbox: &'a dyn Inbox,
        lanes: Lanes<'a>,
    ) -> Result<Infallible, Failure> {
        let gateway = &mut *self.gateway.lock().await;
        if let Some(stored) = Session::stored(inbox, self.api.root()).await {
            gateway.go_on_from(stored);
        }
        let mut socket = self.open(gateway).await?;
        let (mut interval, mut next_beat, mut acknowledged) = (HELLO_TIMEOUT, Instant::now() + HELLO_TIMEOUT, false);
        loop {
            let frame: wire::Event = match timeout_at(next_beat, socket.next()).await {
                Ok(event) => match event? {
                    SocketEvent::Json(frame) => frame,
                    SocketEvent::Closed(code) => return Err(self.closed(code, gateway)),
                },
                Err(_) if !acknowledged => return Err(self.api.disconnected("a heartbeat got no answer")),
                Err(_) => {
                    (next_beat, acknowledged) = (Instant::now() + interval, false);
                    socket.send(gateway.heartbeat()).await?;
                    continue;
                }
            };
            match frame.op {
                HELLO => {
                    let asked =
                        frame.data::<wire::Hello>().and_then(|hello| wait_of(hello.heartbeat_interval / 1000.0));
                    interval = asked.ok_or_else(|| self.api.unreadable())?;
                    (next_beat, acknowledged) = (Instant::now() + interval.mul_f64(rand::random()), true);
                    gateway.log_in(&mut socket, self.token.expose_secret()).await?;
                }
                HEARTBEAT => socket.send(gateway.heartbeat()).await?,
                HEARTBEAT_ACK => acknowledged = true,
                RECONNECT => return Err(self.api.disconnected("it asked for a new one")),
                INVALID_SESSION => {
                    gateway.session.take_if(|_| frame.data() != Some(true));
                    return Err(self.api.disconnected("the session is no longer valid"));
                }
                DISPATCH => gateway.dispatch(self, frame, inbox, &lanes).await,
                _ => {}
            }
        }
    }

    async fn open(&self, gateway: &Gateway) -> Result<Socket<'_>, Failure> {
        let versioned = |url: &str| format!("{url}?v=10&encoding=json");
        if let Some(session) = &gateway.session
            && let Ok(socket) = self.api.socket(&versioned(&session.url)).await
        {
            return Ok(socket);
        }
        let found: wire::GatewayBot = self.api.read(&self.call(self.request(Method::GET, "gateway/bot")).await?)?;
        if let Some(limit) = found.session_start_limit.0.filter(|limit| limit.remaining <= SPARE_SESSIONS) {
            let wait = limit.reset_after.and_then(|ms| wait_of(ms / 1000.0));
            let advice = "the bot has nearly used up today's sessions; is another program using its token?";
            return Err(self.api.failure(FailureKind::AccountLimited(wait), advice, ""));
        }
        if let Some(identified) = gateway.identified {
            sleep_until(identified + IDENTIFY_GAP).await;
        }
        self.api.socket(&versioned(&found.url)).await
    }

    async fn message_in(&self, event: &wire::Event, bot: &str) -> Option<Incoming> {
        let is_update = match event.name.as_deref()? {
            "MESSAGE_CREATE" => false,
            "MESSAGE_UPDATE" => true,
            _ => return None,
        };
        // Discord also reports an update when it adds a link's preview, or when a message is pinned.
        let data = event.data().filter(|it: &wire::WholeMessage| !is_update || it.0.edited_timestamp.is_some())?;
        let incoming = message::incoming(&data, bot, self.own_role(&data.0, bot).await)?;
        Some(incoming.with_edit(is_update))
    }

    /// The bot's own role, if the message mentions it. Discord lists it beside the bot, under the same name.
    async fn own_role<'a>(&self, message: &'a wire::Message, bot: &str) -> Option<&'a str> {
        let mut known = self.roles.lock().await;
        if message.mention_roles.iter().any(|role| !known.contains_key(role)) {
            let request = self.request(Method::GET, &format!("guilds/{}/roles", segment(message.guild_id.as_ref()?)));
            let roles = self.call(request.brief()).await.and_then(|answer| self.api.read::<Items<wire::Role>>(&answer));
            let roles =
                roles.inspect_err(|failure| tracing::warn!("cannot read the server's roles: {failure}")).ok()?;
            if known.len() > MOST_ROLES_KEPT {
                known.clear();
            }
            let is_own = |role: &wire::Role| role.tags.as_ref().is_some_and(|tags| tags.bot_id == bot);
            known.extend(roles.iter().map(|role| (role.id.clone(), is_own(role))));
        }
        message.mention_roles.iter().find(|role| known.get(*role) == Some(&true)).map(String::as_str)
    }

    fn closed(&self, code: Option<u16>, gateway: &mut Gateway) -> Failure {
        let detail = code.map(|code| format!("close code {code}")).unwrap_or_default();
        let (reason, advice) = match code {
            Some(4004) => ("unauthorized", errors::BAD_TOKEN),
            Some(4014) if !gateway.lacks_message_content => {
                tracing::warn!("in servers, the bot hears only mentions of itself; for more, {ALLOW_CONTENT}");
                (gateway.session, gateway.lacks_message_content) = (None, true);
                return self.api.disconnected(&detail);
            }
            Some(4014) => ("forbidden", ALLOW_CONTENT),
            Some(4010 | 4011) => ("forbidden", "the bot is in too many servers for one connection"),
            Some(4012 | 4013) => ("forbidden", "the gateway no longer takes this client; update Tutur"),
            _ => {
                gateway.session.take_if(|_| matches!(code, Some(4003 | 4007 | 4009)));
                return self.api.disconnected(&detail);
            }
        };
        self.api.failure(FailureKind::Permanent(reason), advice, &detail)
    }
}

impl Gateway {
    /// Another process may have listened since this one last did.
    fn go_on_from(&mut self, stored: Session) {
        if stored.id != self.latest_id {
            self.start(stored);
        } else if let Some(session) = &self.session {
            session.sequence.fetch_max(stored.sequence.into_inner(), Relaxed);
        }
    }

    fn start(&mut self, session: Session) {
        self.latest_id.clone_from(&session.id);
        self.session = Some(Arc::new(session));
    }

    fn heartbeat(&self) -> wire::Command<Option<u64>> {
        wire::Command { op: HEARTBEAT, d: self.session.as_ref().map(|session| session.sequence.load(Relaxed)) }
    }

    /// Resumes the session, or starts one.
    async fn log_in(&mut self, socket: &mut Socket<'_>, token: &str) -> Result<(), Failure> {
        if let Some(session) = &self.session {
            let d = wire::Resume { token, session_id: &session.id, seq: session.sequence.load(Relaxed) };
            return socket.send(wire::Command { op: RESUME, d }).await;
        }
        self.identified = Some(Instant::now());
        let properties = wire::ClientProperties { os: std::env::consts::OS, browser: "tutur", device: "tutur" };
        let intents = if self.lacks_message_content { INTENTS } else { INTENTS | MESSAGE_CONTENT };
        socket.send(wire::Command { op: IDENTIFY, d: wire::Identify { token, intents, properties } }).await
    }

    /// Hands the event to a lane, so that a slow inbox holds up neither the heartbeat nor a press.
    async fn dispatch<'a>(
        &mut self,
        discord: &'a Discord,
        event: wire::Event,
        inbox: &'a dyn Inbox,
        lanes: &Lanes<'a>,
    ) {
        let is_ready = event.name.as_deref() == Some("READY");
        if is_ready {
            self.session = None;
            if let Some(wire::Ready { session_id: id, resume_gateway_url: url, user }) = event.data() {
                let (root, sequence) = (discord.api.root().into(), AtomicU64::new(event.sequence.unwrap_or_default()));
                self.start(Session { id, url, root, sequence, bot: user.id });
            }
        }
        let Some(session) = self.session.clone() else { return };
        if event.name.as_deref() == Some("INTERACTION_CREATE")
            && let Some(interaction) = event.data()
        {
            lanes.urgent(discord.take_press(interaction, inbox)).await;
        }
        lanes
            .in_order(async move {
                let message = discord.message_in(&event, &session.bot).await;
                let must_save = is_ready || message.is_some();
                if let Some(message) = message {
                    inbox.deliver_any(message).await;
                }
                session.advance(event.sequence, must_save, inbox).await;
            })
            .await;
    }
}

//! Discord's gateway.

use crate::{Discord, errors, wire};
use secrecy::ExposeSecret;
use std::{collections::HashMap, convert::Infallible, time::Duration};
use tokio::time::{Instant, sleep_until, timeout_at};
use tutur_channel_core::{Address, Failure, FailureKind, Inbox, Incoming, http::Method, without_mention};
use tutur_transport::{Socket, SocketEvent, json::Items, segment, wait_of};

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
const DEFAULT_MESSAGE: u64 = 0;
const REPLY_MESSAGE: u64 = 19;

/// What outlives a connection.
#[derive(Default)]
pub(crate) struct Gateway {
    session: Option<Session>,
    identified: Option<Instant>,
    lacks_message_content: bool,
    /// For roles that have been mentioned, whether each is the bot's own.
    roles: HashMap<String, bool>,
}

struct Session {
    id: String,
    url: String,
    sequence: Option<u64>,
    bot: String,
}

impl Discord {
    pub(crate) async fn run_gateway(&self, inbox: &dyn Inbox) -> Result<Infallible, Failure> {
        let gateway = &mut *self.gateway.lock().await;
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
                DISPATCH => gateway.dispatch(self, &frame, inbox).await,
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

    /// The bot's own role, if the message mentions it. Discord lists it beside the bot, under the same name.
    async fn own_role<'a>(
        &self,
        message: &'a wire::Message,
        bot: &str,
        known: &mut HashMap<String, bool>,
    ) -> Option<&'a str> {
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
    fn heartbeat(&self) -> wire::Command<Option<u64>> {
        wire::Command { op: HEARTBEAT, d: self.session.as_ref().and_then(|session| session.sequence) }
    }

    /// Resumes the session, or starts one.
    async fn log_in(&mut self, socket: &mut Socket<'_>, token: &str) -> Result<(), Failure> {
        if let Some(session) = &self.session {
            let d = wire::Resume { token, session_id: &session.id, seq: session.sequence };
            return socket.send(wire::Command { op: RESUME, d }).await;
        }
        self.identified = Some(Instant::now());
        let properties = wire::ClientProperties { os: std::env::consts::OS, browser: "tutur", device: "tutur" };
        let intents = if self.lacks_message_content { INTENTS } else { INTENTS | MESSAGE_CONTENT };
        socket.send(wire::Command { op: IDENTIFY, d: wire::Identify { token, intents, properties } }).await
    }

    async fn dispatch(&mut self, discord: &Discord, event: &wire::Event, inbox: &dyn Inbox) {
        if event.name.as_deref() == Some("READY") {
            self.session = event.data().map(|ready: wire::Ready| Session {
                id: ready.session_id,
                url: ready.resume_gateway_url,
                sequence: None,
                bot: ready.user.id,
            });
        }
        let Some(session) = &mut self.session else { return };
        if event.name.as_deref() == Some("MESSAGE_CREATE")
            && let Some(data) = event.data()
        {
            let role = discord.own_role(&data, &session.bot, &mut self.roles).await;
            if let Some(message) = message(&data, &session.bot, role) {
                inbox.deliver(message).await;
            }
        }
        session.sequence = event.sequence.or(session.sequence);
    }
}

fn message(message: &wire::Message, bot: &str, own_role: Option<&str>) -> Option<Incoming> {
    let wire::Message { id, author, content: text, .. } = message;
    let written = matches!(message.kind, DEFAULT_MESSAGE | REPLY_MESSAGE);
    if !written || author.bot || author.id == bot || message.webhook_id.is_some() {
        return None;
    }
    let mentions = [format!("<@{bot}>"), format!("<@!{bot}>")].into_iter();
    let mentioned =
        mentions.chain(own_role.map(|role| format!("<@&{role}>"))).find_map(|it| without_mention(text, &it));
    let address = Address::new(&message.channel_id).with_reply_to(id);
    let incoming = Incoming::new(id, address, &author.id, mentioned.as_ref().unwrap_or(text))
        .with_username(author.username.as_deref())
        .unless_empty()?;
    let replies = message.referenced_message.as_ref().is_some_and(|quoted| quoted.author.id == bot);
    Some(if message.guild_id.is_none() { incoming } else { incoming.in_group(mentioned.is_some() || replies) })
}

//! Discord's gateway.

use crate::{Discord, errors, wire};
use secrecy::ExposeSecret;
use std::{convert::Infallible, time::Duration};
use tokio::time::{Instant, sleep_until, timeout_at};
use tutur_channel_core::{Address, Failure, FailureKind, Inbox, Incoming, http::Method, without_mention};
use tutur_transport::{Socket, SocketEvent, wait_of};

const DISPATCH: u64 = 0;
const HEARTBEAT: u64 = 1;
const IDENTIFY: u64 = 2;
const RESUME: u64 = 6;
const RECONNECT: u64 = 7;
const INVALID_SESSION: u64 = 9;
const HELLO: u64 = 10;
const HEARTBEAT_ACK: u64 = 11;

/// Guild messages, direct messages, and their content.
const INTENTS: u64 = 1 << 9 | 1 << 12 | 1 << 15;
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
                DISPATCH => gateway.dispatch(&frame, inbox).await,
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

    fn closed(&self, code: Option<u16>, gateway: &mut Gateway) -> Failure {
        let detail = code.map(|code| format!("close code {code}")).unwrap_or_default();
        let (reason, advice) = match code {
            Some(4004) => ("unauthorized", errors::BAD_TOKEN),
            Some(4014) => ("forbidden", "turn on Message Content Intent under Bot in the Developer Portal"),
            Some(4010 | 4011) => ("forbidden", "the bot is in too many servers for one connection"),
            Some(4012 | 4013) => ("forbidden", "the gateway no longer takes this client; update Tutur"),
            _ => {
                gateway.session.take_if(|_| matches!(code, Some(4007 | 4009)));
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
        socket.send(wire::Command { op: IDENTIFY, d: wire::Identify { token, intents: INTENTS, properties } }).await
    }

    async fn dispatch(&mut self, event: &wire::Event, inbox: &dyn Inbox) {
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
            && let Some(message) = event.data().and_then(|data| message(&data, &session.bot))
        {
            inbox.deliver(message).await;
        }
        session.sequence = event.sequence.or(session.sequence);
    }
}

fn message(message: &wire::Message, bot: &str) -> Option<Incoming> {
    let wire::Message { id, author, content: text, .. } = message;
    let written = matches!(message.kind, DEFAULT_MESSAGE | REPLY_MESSAGE);
    if !written || author.bot || author.id == bot || message.webhook_id.is_some() {
        return None;
    }
    let mentioned =
        without_mention(text, &format!("<@{bot}>")).or_else(|| without_mention(text, &format!("<@!{bot}>")));
    let address = Address::new(&message.channel_id).with_reply_to(id);
    let incoming = Incoming::new(id, address, &author.id, mentioned.as_ref().unwrap_or(text))
        .with_username(author.username.as_deref())
        .unless_empty()?;
    let replies = message.referenced_message.as_ref().is_some_and(|quoted| quoted.author.id == bot);
    Some(if message.guild_id.is_none() { incoming } else { incoming.in_group(mentioned.is_some() || replies) })
}

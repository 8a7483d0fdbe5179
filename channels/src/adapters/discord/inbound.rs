//! Discord's gateway.

use super::Discord;
use crate::adapters::IfText;
use crate::adapters::seconds;
use crate::transport::{Answer, Heard, Socket};
use crate::{Address, Failure, FailureKind, Inbox, Incoming};
use http::Method;
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use std::{convert::Infallible, time::Duration};
use tokio::time::{Instant, sleep_until, timeout_at};
use tutur_channel_core::without_mention;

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
const IDENTIFY_GAP: Duration = seconds(5);
/// Discord resets the token of a bot that uses up its day's sessions.
const SPARE_SESSIONS: u64 = 10;
const HELLO_TIMEOUT: Duration = seconds(30);
const DEFAULT_MESSAGE: u64 = 0;
const REPLY_MESSAGE: u64 = 19;

/// What outlives a connection.
#[derive(Default)]
pub(super) struct Gateway {
    session: Option<Session>,
    identified: Option<Instant>,
}

struct Session {
    id: Value,
    url: String,
    sequence: Value,
    bot: String,
}

impl Discord {
    pub(super) async fn run_gateway(&self, inbox: &dyn Inbox) -> Result<Infallible, Failure> {
        let gateway = &mut *self.gateway.lock().await;
        let mut socket = self.open(gateway).await?;
        let (mut interval, mut next_beat, mut acknowledged) = (HELLO_TIMEOUT, Instant::now() + HELLO_TIMEOUT, false);
        loop {
            let frame = match timeout_at(next_beat, socket.next()).await {
                Ok(heard) => match heard? {
                    Heard::Json(frame) => frame,
                    Heard::Closed(code) => return Err(self.closed(code, gateway)),
                },
                Err(_) if !acknowledged => return Err(self.api.disconnected("a heartbeat got no answer")),
                Err(_) => {
                    (next_beat, acknowledged) = (Instant::now() + interval, false);
                    socket.send(gateway.heartbeat()).await?;
                    continue;
                }
            };
            match frame["op"].as_u64() {
                Some(HELLO) => {
                    let asked = Answer::wait(frame["d"]["heartbeat_interval"].as_f64().map(|ms| ms / 1000.0));
                    interval = asked.ok_or_else(|| self.api.unreadable())?;
                    (next_beat, acknowledged) = (Instant::now() + interval.mul_f64(rand::random()), true);
                    socket.send(gateway.greeting(self.token.expose_secret())).await?;
                }
                Some(HEARTBEAT) => socket.send(gateway.heartbeat()).await?,
                Some(HEARTBEAT_ACK) => acknowledged = true,
                Some(RECONNECT) => return Err(self.api.disconnected("it asked for a new one")),
                Some(INVALID_SESSION) => {
                    gateway.session.take_if(|_| frame["d"] != true);
                    return Err(self.api.disconnected("the session is no longer valid"));
                }
                Some(DISPATCH) => gateway.dispatch(&frame, inbox).await,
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
        let found = self.call(self.request(Method::GET, "gateway/bot")).await?.json;
        let budget = &found["session_start_limit"];
        if budget["remaining"].as_u64().is_some_and(|remaining| remaining <= SPARE_SESSIONS) {
            let wait = Answer::wait(budget["reset_after"].as_f64().map(|ms| ms / 1000.0));
            let advice = "the bot has nearly used up today's sessions; is another program using its token?";
            return Err(self.api.failure(FailureKind::AccountLimited(wait), advice, ""));
        }
        if let Some(identified) = gateway.identified {
            sleep_until(identified + IDENTIFY_GAP).await;
        }
        self.api.socket(&versioned(&self.api.id(&found["url"])?)).await
    }

    fn closed(&self, code: Option<u16>, gateway: &mut Gateway) -> Failure {
        let detail = code.map(|code| format!("close code {code}")).unwrap_or_default();
        let (reason, advice) = match code {
            Some(4004) => ("unauthorized", super::errors::BAD_TOKEN),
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
    fn heartbeat(&self) -> Value {
        json!({ "op": HEARTBEAT, "d": self.session.as_ref().map(|session| &session.sequence) })
    }

    fn greeting(&mut self, token: &str) -> Value {
        if let Some(Session { id, sequence, .. }) = &self.session {
            return json!({ "op": RESUME, "d": { "token": token, "session_id": id, "seq": sequence } });
        }
        self.identified = Some(Instant::now());
        let properties = json!({ "os": std::env::consts::OS, "browser": "tutur", "device": "tutur" });
        json!({ "op": IDENTIFY, "d": { "token": token, "intents": INTENTS, "properties": properties } })
    }

    async fn dispatch(&mut self, frame: &Value, inbox: &dyn Inbox) {
        let data = &frame["d"];
        if frame["t"] == "READY" {
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            let (url, bot) = (text(&data["resume_gateway_url"]), text(&data["user"]["id"]));
            self.session = Some(Session { id: data["session_id"].clone(), url, sequence: Value::Null, bot });
        }
        let Some(session) = &mut self.session else { return };
        if frame["t"] == "MESSAGE_CREATE"
            && let Some(message) = message(data, &session.bot)
        {
            inbox.deliver(message).await;
        }
        if frame["s"].is_number() {
            session.sequence = frame["s"].clone();
        }
    }
}

fn message(message: &Value, bot: &str) -> Option<Incoming> {
    let author = &message["author"];
    let written = matches!(message["type"].as_u64(), None | Some(DEFAULT_MESSAGE | REPLY_MESSAGE));
    if !written || author["bot"] == true || author["id"] == bot || !message["webhook_id"].is_null() {
        return None;
    }
    let (id, text) = (message["id"].as_str()?, message["content"].as_str()?);
    let mentioned =
        without_mention(text, &format!("<@{bot}>")).or_else(|| without_mention(text, &format!("<@!{bot}>")));
    let address = Address::new(message["channel_id"].as_str()?).with_reply_to(id);
    let incoming = Incoming::new(id, address, author["id"].as_str()?, mentioned.as_deref().unwrap_or(text))
        .with_username(author["username"].as_str())
        .if_text()?;
    let names_bot = mentioned.is_some() || message["referenced_message"]["author"]["id"] == bot;
    Some(if message["guild_id"].is_null() { incoming } else { incoming.in_group(names_bot) })
}

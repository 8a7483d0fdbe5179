//! Slack's Socket Mode.

use super::Slack;
use crate::adapters::IfText;
use crate::adapters::seconds;
use crate::transport::bad_credential;
use crate::transport::{Heard, Socket};
use crate::{Address, Failure, Inbox, Incoming};
use http::Method;
use serde_json::{Value, json};
use std::{convert::Infallible, time::Duration};
use tokio::time::Instant;
use tutur_channel_core::without_mention;

/// Slack gives out about one socket a minute, so a younger one is replaced only after a backoff.
const SOCKET_GAP: Duration = seconds(60);

impl Slack {
    pub(super) async fn identity(&self) -> Result<Value, Failure> {
        self.call(self.request("auth.test").form(&[])).await
    }

    pub(super) async fn run_socket(&self, inbox: &dyn Inbox) -> Result<Infallible, Failure> {
        let bot = self.api.id(&self.identity().await?["user_id"])?;
        let (mut socket, mut opened) = (self.open().await?, Instant::now());
        loop {
            let Heard::Json(frame) = socket.next().await? else { return Err(self.api.disconnected("")) };
            let payload = &frame["payload"];
            let message = match frame["type"].as_str() {
                Some("events_api") => event(payload, &bot),
                Some("slash_commands") => slash_command(payload),
                // The old socket stays until the new one is open, so that Slack always has one to write to.
                Some("disconnect") if opened.elapsed() >= SOCKET_GAP => {
                    (socket, opened) = (self.open().await?, Instant::now());
                    None
                }
                Some("disconnect") => return Err(self.api.disconnected(frame["reason"].as_str().unwrap_or_default())),
                _ => None,
            };
            if let Some(message) = message {
                inbox.deliver(message).await;
            }
            if let Some(id) = frame.get("envelope_id") {
                socket.send(json!({ "envelope_id": id })).await?;
            }
        }
    }

    async fn open(&self) -> Result<Socket<'_>, Failure> {
        let missing = || bad_credential("Slack: receiving needs appToken (xapp-); turn on Socket Mode to get one");
        let app = self.app.as_ref().ok_or_else(missing)?;
        let opened =
            self.call(self.api.request(Method::POST, "apps.connections.open").authorization(app).form(&[])).await?;
        self.api.socket(&self.api.id(&opened["url"])?).await
    }
}

fn event(payload: &Value, bot: &str) -> Option<Incoming> {
    let event = &payload["event"];
    let user = event["user"].as_str().filter(|user| *user != bot && event["bot_id"].is_null())?;
    let team = [&event["user_team"], &event["team"], &payload["team_id"]].into_iter().find_map(Value::as_str);
    let address = place(event["channel"].as_str()?, team).in_thread(event["thread_ts"].as_str());
    let (incoming, names_bot) = match (event["type"].as_str()?, event["subtype"].as_str()) {
        ("agent_session_stopped", _) => {
            let id = format!("stop{}{}{}", payload["event_id"], event["event_ts"], event["streaming_message_ts"]);
            (Incoming::new(id, address, user, "/stop"), true)
        }
        ("message" | "app_mention", None | Some("file_share" | "thread_broadcast")) => {
            let (ts, text) = (event["ts"].as_str()?, event["text"].as_str()?);
            let mentioned = without_mention(text, &format!("<@{bot}>"));
            let text = readable(mentioned.as_deref().unwrap_or(text));
            let names_bot = mentioned.is_some() || event["type"] == "app_mention" || event["parent_user_id"] == bot;
            (Incoming::new(ts, address.with_reply_to(ts), user, &text).if_text()?, names_bot)
        }
        _ => return None,
    };
    Some(by_channel(incoming, names_bot))
}

/// Slack's apps keep a message that starts with `/` for the commands that an app has registered.
fn slash_command(payload: &Value) -> Option<Incoming> {
    let text = format!("{} {}", payload["command"].as_str()?, readable(payload["text"].as_str().unwrap_or_default()));
    let address = place(payload["channel_id"].as_str()?, payload["team_id"].as_str());
    Some(by_channel(Incoming::new(payload["trigger_id"].as_str()?, address, payload["user_id"].as_str()?, &text), true))
}

fn place(channel: &str, team: Option<&str>) -> Address {
    team.into_iter().fold(Address::new(channel), Address::with_team)
}

fn by_channel(incoming: Incoming, names_bot: bool) -> Incoming {
    if incoming.address().chat().starts_with('D') { incoming } else { incoming.in_group(names_bot) }
}

/// Undoes Slack's escapes and its wrapping of links.
fn readable(text: &str) -> String {
    let mut parts = text.split('<');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('>').filter(|_| !part.starts_with(['@', '#', '!'])) {
            Some((link, rest)) => match link.split_once('|') {
                Some((url, label)) if url.ends_with(label) => plain.extend([label, rest]),
                Some((url, label)) => plain.extend([label, " (", url, ")", rest]),
                None => plain.extend([link, rest]),
            },
            None => plain.extend(["<", part]),
        }
    }
    plain.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

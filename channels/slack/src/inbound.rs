//! Slack's Socket Mode.

use crate::{Slack, wire};
use futures_util::future::OptionFuture;
use std::{convert::Infallible, time::Duration};
use tokio::time::Instant;
use tutur_channel_core::{Address, Failure, Inbox, Incoming, http::Method, without_mention};
use tutur_transport::{Socket, SocketEvent, bad_credential};

/// Slack gives out about one socket a minute, so a younger one is replaced only after a backoff.
const SOCKET_GAP: Duration = Duration::from_secs(60);

impl Slack {
    pub(crate) async fn identity(&self) -> Result<wire::Identity, Failure> {
        self.call(self.request("auth.test").form(&[])).await
    }

    pub(crate) async fn run_socket(&self, inbox: &dyn Inbox) -> Result<Infallible, Failure> {
        let bot = self.identity().await?.user_id;
        let (mut socket, mut opened) = (self.open().await?, Instant::now());
        let (mut replaced, mut reason) = (None::<Socket<'_>>, String::new());
        loop {
            // Slack may write to a socket until it closes it, so one that has been replaced is read too, and first.
            let (read, from_replaced) = tokio::select! {
                biased;
                Some(read) = OptionFuture::from(replaced.as_mut().map(Socket::next)) => (read, true),
                read = socket.next::<wire::Envelope>() => (read, false),
            };
            let frame = match read {
                Ok(SocketEvent::Json(frame)) => frame,
                _ if from_replaced => {
                    replaced = None;
                    continue;
                }
                closed => return Err(closed.err().unwrap_or_else(|| self.api.disconnected(&reason))),
            };
            let message = match frame.kind.as_str() {
                "events_api" => frame.payload().and_then(|payload| event(&payload, &bot)),
                "slash_commands" => frame.payload().map(slash_command),
                "disconnect" if !from_replaced => {
                    if opened.elapsed() >= SOCKET_GAP
                        && let Ok(new) = self.open().await
                    {
                        (replaced, opened) = (Some(std::mem::replace(&mut socket, new)), Instant::now());
                    }
                    reason = frame.reason;
                    continue;
                }
                _ => None,
            };
            if let Some(message) = message {
                inbox.deliver(message).await;
            }
            if let Some(envelope_id) = &frame.envelope_id {
                let source = replaced.as_mut().filter(|_| from_replaced).unwrap_or(&mut socket);
                // A socket that takes nothing more may still hold frames. Reading finds its end.
                let _ = source.send(wire::Acknowledgement { envelope_id }).await;
            }
        }
    }

    async fn open(&self) -> Result<Socket<'_>, Failure> {
        let missing = || bad_credential("Slack: receiving needs appToken (xapp-); turn on Socket Mode to get one");
        let app = self.app.as_ref().ok_or_else(missing)?;
        let opened: wire::Connection =
            self.call(self.api.request(Method::POST, "apps.connections.open").authorization(app).form(&[])).await?;
        self.api.socket(&opened.url).await
    }
}

fn event(payload: &wire::EventCallback, bot: &str) -> Option<Incoming> {
    let event = &payload.event;
    if event.user == bot || event.bot_id.is_some() {
        return None;
    }
    let team = [&event.user_team, &event.team, &payload.team_id].into_iter().find_map(Option::as_deref);
    let address = place(&event.channel, team).in_thread(event.thread_ts.as_ref());
    let (incoming, names_bot) = match (event.kind.as_str(), event.subtype.as_deref()) {
        ("agent_session_stopped", _) => {
            let id =
                ["stop", payload.event_id.as_deref().unwrap_or(""), event.event_ts.as_deref().unwrap_or("")].concat();
            (Incoming::new(id, address, &event.user, "/stop"), true)
        }
        ("message" | "app_mention", None | Some("file_share" | "thread_broadcast")) => {
            let (ts, text) = (event.ts.as_ref()?, event.text.as_ref()?);
            let mentioned = without_mention(text, &format!("<@{bot}>"));
            let text = readable(mentioned.as_ref().unwrap_or(text));
            let names_bot =
                mentioned.is_some() || event.kind == "app_mention" || event.parent_user_id.as_deref() == Some(bot);
            let incoming = Incoming::new(ts, address.with_reply_to(ts), &event.user, &text).unless_empty()?;
            let is_top_of_channel = event.thread_ts.is_none() && !is_direct(&event.channel);
            (if is_top_of_channel { incoming.with_own_thread(ts) } else { incoming }, names_bot)
        }
        _ => return None,
    };
    Some(by_channel(incoming, names_bot))
}

/// Slack's apps keep a message that starts with `/` for the commands that an app has registered.
fn slash_command(payload: wire::SlashCommand) -> Incoming {
    let text = format!("{} {}", payload.command, readable(&payload.text));
    let address = place(&payload.channel_id, payload.team_id.as_deref());
    by_channel(Incoming::new(payload.trigger_id, address, payload.user_id, &text), true)
}

fn place(channel: &str, team: Option<&str>) -> Address {
    team.into_iter().fold(Address::new(channel), Address::with_team)
}

fn is_direct(channel: &str) -> bool {
    channel.starts_with('D')
}

fn by_channel(incoming: Incoming, names_bot: bool) -> Incoming {
    if is_direct(incoming.address().chat()) { incoming } else { incoming.in_group(names_bot) }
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

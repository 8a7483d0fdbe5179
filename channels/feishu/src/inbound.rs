//! The long connection: a WebSocket that brings events, each of which is acknowledged by a frame.

use crate::events::{self, Event};
use crate::frame::{CONTROL, DATA, Frame, Joiner};
use crate::memory::Known;
use crate::{Feishu, wire};
use base64::{Engine, prelude::BASE64_STANDARD};
use prost::Message;
use std::{convert::Infallible, time::Duration};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep_until, timeout};
use tutur_channel_core::{Failure, Inbox, http::Method};
use tutur_transport::{Lanes, Socket, json};

const USUAL_PING_GAP: Duration = Duration::from_secs(120);
/// Feishu waits three seconds for an acknowledgement.
const WAIT_FOR_AUTHOR: Duration = Duration::from_secs(2);

/// Acknowledges one event. If its connection has ended by then, Feishu sends the event again.
struct Acknowledger {
    frame: Frame,
    came: Instant,
    /// It holds no more frames than the lanes hold jobs.
    outgoing: UnboundedSender<Frame>,
}

impl Acknowledger {
    /// `toast` is shown to whoever pressed a button.
    fn send(self, toast: Option<&str>) {
        let answer = toast.map(|content| wire::PressAnswer { toast: wire::Toast { kind: "info", content } });
        let data = answer.map(|answer| BASE64_STANDARD.encode(wire::as_text(&answer)));
        let payload = Some(wire::as_text(&wire::Acknowledgement { code: 200, data }).into());
        self.outgoing.send(Frame { payload, ..self.frame }.with_header("biz_rt", self.came.elapsed().as_millis())).ok();
    }
}

fn ping_gap(config: Option<wire::ClientConfig>) -> Option<Duration> {
    config?.ping_interval.map(|seconds| Duration::from_secs(seconds.clamp(5, 3600)))
}

impl Feishu {
    pub(crate) async fn run_connection<'a>(
        &'a self,
        bot: &'a str,
        inbox: &'a dyn Inbox,
        lanes: Lanes<'a>,
    ) -> Result<Infallible, Failure> {
        let (mut socket, ping, mut gap) = self.open().await?;
        let ((outgoing, mut acknowledgements), mut joiner) = (unbounded_channel::<Frame>(), Joiner::default());
        let mut last_ping = None;
        loop {
            let bytes = tokio::select! {
                biased;
                Some(frame) = acknowledgements.recv() => {
                    socket.send_binary(frame.encode_to_vec()).await?;
                    continue;
                }
                () = sleep_until(last_ping.map_or_else(Instant::now, |last| last + gap)) => {
                    last_ping = Some(Instant::now());
                    socket.send_binary(ping.encode_to_vec()).await?;
                    continue;
                }
                bytes = socket.next_binary() => bytes?.ok_or_else(|| self.api.disconnected(""))?,
            };
            let Ok(mut frame) = Frame::decode(bytes) else {
                tracing::debug!("skipped a frame that could not be read");
                continue;
            };
            if frame.method == CONTROL && frame.header("type") == "pong" {
                gap = ping_gap(frame.payload.and_then(json::parse)).unwrap_or(gap);
            } else if frame.method == DATA
                && let Some(payload) = joiner.take(&mut frame)
            {
                let acknowledger = Acknowledger { frame, came: Instant::now(), outgoing: outgoing.clone() };
                self.dispatch(events::read(&payload), acknowledger, bot, inbox, &lanes).await;
            }
        }
    }

    /// Gives the socket, its ping, and the time between pings.
    async fn open(&self) -> Result<(Socket<'_>, Frame, Duration), Failure> {
        let body = wire::OpenConnection { app_id: self.credential("appId"), app_secret: self.credential("appSecret") };
        let request = self.api.request(Method::POST, "callback/ws/endpoint").json(body);
        let wire::Data::<wire::Endpoint> { data: endpoint } = self.call_without_token(request).await?;
        let url = url::Url::parse(&endpoint.url).map_err(|_| self.api.unreadable())?;
        let service = url.query_pairs().find(|(name, _)| name == "service_id").and_then(|(_, id)| id.parse().ok());
        let ping = Frame { service: service.unwrap_or_default(), method: CONTROL, ..Frame::default() };
        let gap = ping_gap(endpoint.config).unwrap_or(USUAL_PING_GAP);
        Ok((self.api.socket(&endpoint.url).await?, ping.with_header("type", "ping"), gap))
    }

    /// Hands the event to a lane, so that a slow inbox holds up no press. It is acknowledged once the inbox has it.
    async fn dispatch<'a>(
        &'a self,
        event: Option<Event>,
        acknowledger: Acknowledger,
        bot: &'a str,
        inbox: &'a dyn Inbox,
        lanes: &Lanes<'a>,
    ) {
        match event {
            Some(Event::Message(message)) => {
                let job = async move {
                    self.messages.set(message.id().to_owned(), Known::Foreign);
                    let replies_to_bot = match message.parent_that_decides(bot) {
                        Some(parent) => self.is_own(parent).await,
                        None => false,
                    };
                    if let Some(incoming) = message.incoming(bot, replies_to_bot) {
                        inbox.deliver_any(incoming).await;
                    }
                    acknowledger.send(None);
                };
                lanes.in_order(job).await;
            }
            Some(Event::Press(press)) => {
                let job = async move {
                    let line = inbox.press(press).await;
                    acknowledger.send(line.as_deref().filter(|line| !line.trim().is_empty()));
                };
                lanes.urgent(job).await;
            }
            None => acknowledger.send(None),
        }
    }

    /// Whether the bot wrote this message. An event does not say who wrote the message that it replies to.
    async fn is_own(&self, id: &str) -> bool {
        if let Some(known) = self.messages.get(id) {
            return !matches!(known, Known::Foreign);
        }
        let Ok(Ok(message)) = timeout(WAIT_FOR_AUTHOR, self.find_message(id)).await else { return false };
        let is_own = message.sender() == Some(self.credential("appId"));
        if !is_own {
            self.messages.set(id.to_owned(), Known::Foreign);
        }
        is_own
    }
}

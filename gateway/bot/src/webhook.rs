//! Hands a platform's HTTP requests to its channel. The channel checks who sent them, and not the gateway's token.

use super::message::Message;
use super::{Bot, Shared};
use actix_web::http::StatusCode;
use actix_web::http::header::X_CONTENT_TYPE_OPTIONS;
use actix_web::web::{self, BytesMut, Data, Path, Payload, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use futures_util::StreamExt;
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;
use tutur_channels::{Bytes, Channel, Failure, FailureKind, Heard, Press};
use tutur_engine::{Error, MemoryCharge, Target};
use tutur_server::Refusal;

/// WhatsApp's own limit is 3 MB.
const LONGEST_BODY: usize = 4 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// Adds `/v1/webhooks/{channel}/{account}`. The app needs a [`Data<Bot>`].
pub fn webhook_routes(config: &mut ServiceConfig) {
    config.service(web::resource("/v1/webhooks/{channel}/{account}").to(webhook));
}

/// A platform tries again until it is told of success, so its response is given only once the messages are stored.
async fn webhook(
    bot: Data<Bot>,
    path: Path<(String, String)>,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse, Refusal> {
    let (channel, account) = path.into_inner();
    let adapter = bot.adapter(&channel, &account)?;
    let engine = &bot.0.engine;
    let mut charge = MemoryCharge::new(engine.memory().clone(), engine.setup().config.gateway().limits);
    let body = tokio::time::timeout(BODY_TIMEOUT, read_body(payload, &mut charge)).await;
    let body = body.map_err(|_| Refusal::bad_request("the body did not come in time"))??;
    let answer = adapter.handle_webhook(to_channel(&request, body).map_err(Refusal::bad_request)?).await;
    let mut answer = answer.map_err(|failure| bot.refuse(&channel, &account, &failure))?;
    for (message, failure) in &answer.undelivered {
        engine.note_undelivered((&channel, &account), message, failure).await?;
    }
    let heard = engine.pass_to_owner((&channel, &account), answer.take_heard()).await?;
    bot.0.take_heard((&channel, &account), &*adapter, heard).await?;
    Ok(from_channel(answer.response))
}

async fn read_body(mut payload: Payload, charge: &mut MemoryCharge) -> Result<Bytes, Refusal> {
    let mut body = BytesMut::new();
    while let Some(read) = payload.next().await.transpose().map_err(Refusal::bad_request)? {
        if body.len() + read.len() > LONGEST_BODY {
            let message = format!("a webhook's body is at most {LONGEST_BODY} bytes");
            return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message));
        }
        charge.set(body.len() + read.len())?;
        body.extend_from_slice(&read);
    }
    Ok(body.freeze())
}

/// actix-web has its own version of the `http` crate's types.
fn to_channel(request: &HttpRequest, body: Bytes) -> Result<http::Request<Bytes>, http::Error> {
    let head = http::Request::builder().method(request.method().as_str()).uri(request.uri().to_string());
    request.headers().iter().fold(head, |head, (name, value)| head.header(name.as_str(), value.as_bytes())).body(body)
}

fn from_channel(response: http::Response<Bytes>) -> HttpResponse {
    let mut builder = HttpResponse::build(StatusCode::from_u16(response.status().as_u16()).unwrap_or_default());
    for (name, value) in response.headers() {
        builder.append_header((name.as_str(), value.as_bytes()));
    }
    // A response may repeat a part of the request.
    builder.insert_header((X_CONTENT_TYPE_OPTIONS, "nosniff")).body(response.into_body())
}

impl Bot {
    /// Anyone may ask, so the refusal does not name the accounts that there are.
    fn adapter(&self, channel: &str, account: &str) -> Result<Arc<dyn Channel>, Refusal> {
        let setup = self.0.engine.setup();
        let found = setup.account(channel, Some(account)).ok().filter(|(_, account)| account.profile().webhooks);
        let missing = || Refusal::not_found(format!("no working `{channel}` account `{account}` has webhooks"));
        found.map(|(_, account)| account.channel().clone()).ok_or_else(missing)
    }

    fn refuse(&self, channel: &str, account: &str, failure: &Failure) -> Refusal {
        self.0.refusals.lock().warn(format!("refused a {channel} webhook for the account {account:?}: {failure}"));
        match failure.kind() {
            FailureKind::Permanent("unauthorized") => Refusal::new(StatusCode::UNAUTHORIZED, "unauthorized", failure),
            FailureKind::Permanent("forbidden") => Refusal::new(StatusCode::FORBIDDEN, "forbidden", failure),
            FailureKind::Unsupported => Refusal::not_found(failure),
            kind if kind.is_retryable() => Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", failure),
            _ => Refusal::bad_request(failure),
        }
    }
}

impl Shared {
    /// Takes what a webhook has heard on any node.
    pub(super) async fn take_passed(self: &Arc<Self>, at: (&str, &str), heard: Vec<Heard>) -> Result<(), Error> {
        let adapter = self.engine.setup().account(at.0, Some(at.1))?.1.channel().clone();
        for heard in &heard {
            if let Heard::Message(message) = heard {
                adapter.note_message(message);
            }
        }
        self.take_heard(at, &*adapter, heard).await
    }

    async fn take_heard(
        self: &Arc<Self>,
        at: (&str, &str),
        adapter: &dyn Channel,
        heard: Vec<Heard>,
    ) -> Result<(), Error> {
        for heard in heard {
            match heard {
                // A webhook may come before the bot's name is known, so its messages' ids must be unique without it.
                Heard::Message(message) => self.receive(at, "", &message).await?,
                Heard::Press(press) => self.take_press(at, adapter, &press).await?,
                _ => {}
            }
        }
        Ok(())
    }

    /// A webhook's response shows nothing, so only a private chat can tell one person what came of their press.
    async fn take_press(self: &Arc<Self>, at: (&str, &str), adapter: &dyn Channel, press: &Press) -> Result<(), Error> {
        self.metrics.record_incoming(at, "press");
        let line = self.engine.questions().take_press(at, press).await?;
        if let Some(line) = line.filter(|_| !adapter.is_group(press.address().chat())) {
            let target = Target::at(at.0, press.address().clone()).with_account(at.1);
            let message = Message::standing_for(&json!([target, press.token()]), target, "");
            if self.lets_in(&message) {
                self.say_soon(&message, message.id.clone(), line);
            }
        }
        Ok(())
    }
}

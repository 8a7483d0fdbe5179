//! WhatsApp's webhook. Its callers are known by their signature, and not by the gateway's token.

use super::Bot;
use crate::server::Refusal;
use crate::sync::lock;
use actix_web::http::StatusCode;
use actix_web::http::header::{ContentType, X_CONTENT_TYPE_OPTIONS};
use actix_web::web::{self, Data, Path, Payload, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse};
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;
use tutur_channels::{Channel, Failure, FailureKind};

pub(super) const CHANNEL: &str = "whatsapp";
/// WhatsApp's own limit is 3 MB.
const LONGEST_BODY: usize = 4 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// The app needs a [`Data<Bot>`].
pub(crate) fn webhook_routes(config: &mut ServiceConfig) {
    let other = async || Err::<HttpResponse, _>(Refusal::not_found("the webhook takes GET or POST"));
    let resource = web::resource("/v1/webhooks/whatsapp/{account}");
    config.service(resource.get(challenge).post(notification).default_service(web::to(other)));
}

async fn challenge(bot: Data<Bot>, account: Path<String>, request: HttpRequest) -> Result<HttpResponse, Refusal> {
    let challenge = bot.adapter(&account)?.webhook_challenge(request.query_string());
    let challenge =
        challenge.map_err(|failure| bot.refuse(&account, &failure, (StatusCode::FORBIDDEN, "forbidden")))?;
    let mut response = HttpResponse::Ok();
    Ok(response
        .content_type(ContentType::plaintext())
        .insert_header((X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .body(challenge))
}

/// WhatsApp tries again until it gets a 200, so that is given only once the messages are on disk.
async fn notification(
    bot: Data<Bot>,
    account: Path<String>,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse, Refusal> {
    let adapter = bot.adapter(&account)?;
    let too_large = format!("a webhook's body is at most {LONGEST_BODY} bytes");
    let body = tokio::time::timeout(BODY_TIMEOUT, payload.to_bytes_limited(LONGEST_BODY))
        .await
        .map_err(|_| Refusal::bad_request("the body did not come in time"))?
        .map_err(|_| Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", too_large))?
        .map_err(Refusal::bad_request)?;
    let signature = request.headers().get("x-hub-signature-256").and_then(|value| value.to_str().ok());
    let messages = adapter.webhook(signature, &body);
    let messages = messages.map_err(|it| bot.refuse(&account, &it, (StatusCode::UNAUTHORIZED, "unauthorized")))?;

    // The adapter gives no message twice, so all are taken in even if the caller hangs up or one cannot be stored.
    let shared = bot.0.clone();
    let intake = bot.0.runtime.spawn(async move {
        let mut stored = Ok(());
        for message in &messages {
            // WhatsApp's message ids need no bot's name to be unique.
            stored = stored.and(shared.receive((CHANNEL, &account), "", message).await);
        }
        stored
    });
    intake.await.map_err(|error| Refusal::new(StatusCode::TOO_MANY_REQUESTS, "busy", error))??;
    Ok(HttpResponse::Ok().json(json!({})))
}

impl Bot {
    /// Anyone may ask, so the refusal does not name the accounts that there are.
    fn adapter(&self, account: &str) -> Result<Arc<dyn Channel>, Refusal> {
        let setup = self.0.tutur.setup();
        let found = setup.account(CHANNEL, Some(account)).map(|(_, account)| account.channel().clone());
        found.map_err(|_| Refusal::not_found(format!("there is no working WhatsApp account `{account}`")))
    }

    fn refuse(&self, account: &str, failure: &Failure, (status, code): (StatusCode, &'static str)) -> Refusal {
        lock(&self.0.refusals).warn(format!("refused a webhook for the account {account:?}: {failure}"));
        match failure.kind() {
            FailureKind::Permanent("unauthorized") => Refusal::new(status, code, failure),
            _ => Refusal::bad_request(failure),
        }
    }
}

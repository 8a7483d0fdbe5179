//! WhatsApp's webhooks.

use super::{WhatsApp, errors};
use crate::adapters::IfText;
use crate::adapters::items;
use crate::{Address, Bytes, Failure, FailureKind, Incoming, WebhookAnswer};
use hmac::{Hmac, KeyInit, Mac};
use http::{HeaderValue, Method, header::CONTENT_TYPE};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use sha2::Sha256;
use subtle::ConstantTimeEq;

impl WhatsApp {
    pub(super) fn answer_webhook(&self, request: &http::Request<Bytes>) -> Result<WebhookAnswer, Failure> {
        let (content_type, body, messages) = match *request.method() {
            Method::GET => {
                let challenge = self.challenge(request.uri().query().unwrap_or_default(), "forbidden")?;
                ("text/plain; charset=utf-8", challenge, Vec::new())
            }
            Method::POST => {
                let signature = request.headers().get("x-hub-signature-256").and_then(|value| value.to_str().ok());
                ("application/json", "{}".to_owned(), self.read_webhook(signature, request.body())?)
            }
            _ => return Err(Failure::new(FailureKind::Unsupported, "the webhook takes GET or POST")),
        };
        let mut response = http::Response::new(Bytes::from(body));
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        Ok(WebhookAnswer::new(response, messages))
    }

    /// `reason` is that of the failure for a wrong token.
    pub(super) fn challenge(&self, query: &str, reason: &'static str) -> Result<String, Failure> {
        let token = self.secret(self.verify_token.as_ref(), "verifyToken", reason)?;
        let parameter = |name| url::form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name).map(|p| p.1);
        let offered = parameter("hub.verify_token").unwrap_or_default();
        if !bool::from(offered.as_bytes().ct_eq(token)) {
            return Err(self.refuse(reason, "the webhook's hub.verify_token is not verifyToken"));
        }
        parameter("hub.challenge").map(String::from).ok_or_else(|| self.refuse("refused", "hub.challenge is missing"))
    }

    pub(super) fn read_webhook(&self, signature: Option<&str>, body: &[u8]) -> Result<Vec<Incoming>, Failure> {
        let mac =
            Hmac::<Sha256>::new_from_slice(self.secret(self.app_secret.as_ref(), "appSecret", "unauthorized")?).ok();
        let offered = signature.and_then(|header| hex::decode(header.strip_prefix("sha256=")?).ok());
        if mac.zip(offered).is_none_or(|(mac, offered)| mac.chain_update(body).verify_slice(&offered).is_err()) {
            return Err(
                self.refuse("unauthorized", "the webhook's signature is missing or was not made with appSecret")
            );
        }
        let webhook: Value =
            serde_json::from_slice(body).map_err(|_| self.refuse("refused", "the webhook's body is not JSON"))?;
        let values = items(&webhook["entry"]).flat_map(|entry| items(&entry["changes"])).map(|change| &change["value"]);
        let mut messages = Vec::new();
        // One app's webhook tells of all its numbers.
        for value in values.filter(|value| value["metadata"]["phone_number_id"] == self.number_id) {
            items(&value["statuses"]).filter(|status| status["status"] == "failed").for_each(|status| self.log(status));
            messages.extend(items(&value["messages"]).filter_map(|message| incoming(message, &value["contacts"])));
        }
        Ok(messages)
    }

    /// A send that WhatsApp took can still fail, and this is the only word of it.
    fn log(&self, status: &Value) {
        let error = &status["errors"][0];
        let failure = errors::by_code(&self.api, error, None).unwrap_or_else(|| {
            self.api.failure(FailureKind::Permanent("refused"), "the message was refused", &errors::detail(error))
        });
        tracing::warn!(id = %status["id"], chat = %status["recipient_id"], "a message was not delivered: {failure}");
    }

    fn secret<'a>(
        &self,
        secret: Option<&'a SecretString>,
        name: &str,
        reason: &'static str,
    ) -> Result<&'a [u8], Failure> {
        let secret = secret.ok_or_else(|| self.refuse(reason, &format!("the webhook needs {name} to be set")))?;
        Ok(secret.expose_secret().as_bytes())
    }

    fn refuse(&self, reason: &'static str, advice: &str) -> Failure {
        self.api.failure(FailureKind::Permanent(reason), advice, "")
    }
}

fn incoming(message: &Value, contacts: &Value) -> Option<Incoming> {
    let (id, content) = (message["id"].as_str()?, &message[message["type"].as_str()?]);
    let text = content["body"].as_str().or(content["caption"].as_str())?;
    // A user may withhold their number; the only contact without one is then theirs.
    let mut matching = items(contacts).filter(|contact| contact["wa_id"].as_str() == message["from"].as_str());
    let contact = matching.next().filter(|_| matching.next().is_none());
    let user_id = message["from_user_id"].as_str().or(contact.and_then(|contact| contact["user_id"].as_str()));
    let sender = message["from"].as_str().or(user_id)?;
    Incoming::new(id, Address::new(sender).with_reply_to(id), sender, text).with_username(user_id).if_text()
}

//! The WhatsApp Cloud API.

mod errors;
mod inbound;

use super::{optional, seconds, uploading};
use crate::adapters::Connected;
use crate::transport::{Api, Request, segment};
use crate::*;
use http::{HeaderValue, Method};
use secrecy::SecretString;
use serde_json::{Value, json};
use std::sync::Arc;
use tutur_channel_core::RecentMessages;

const MAX_IMAGE_BYTES: usize = 5_000_000;

pub(super) const PLATFORM: Platform = Platform::new(
    "whatsapp",
    &[
        CredentialKey::secret("accessToken", "WHATSAPP_ACCESS_TOKEN"),
        CredentialKey::plain("phoneNumberId", "WHATSAPP_PHONE_NUMBER_ID"),
        CredentialKey::secret("appSecret", "WHATSAPP_APP_SECRET").optional(),
        CredentialKey::secret("verifyToken", "WHATSAPP_VERIFY_TOKEN").optional(),
        CredentialKey::address("apiRoot", "WHATSAPP_API_ROOT").optional(),
    ],
    profile,
    connect,
);

fn profile() -> Profile {
    let mut profile = Profile::default();
    profile.dialect = &render::WhatsAppMarkup;
    profile.text_limit = 4096;
    profile.caption_limit = 1024;
    profile.tables = TableStyle::Bullets;
    profile.webhooks = true;
    profile.typing = Some(seconds(25));
    profile.budgets =
        vec![Budget::bucket(Scope::Chat, 45, seconds(45 * 6)), Budget::window(Scope::Account, 80, seconds(1))];
    profile
}

fn connect(credentials: &Credentials, transport: Transport) -> Connected {
    let api = Api::new("WhatsApp", ("apiRoot", "https://graph.facebook.com/v26.0"), credentials, transport)?
        .hiding(["accessToken", "appSecret", "verifyToken"].into_iter().filter_map(|name| credentials.get(name)));
    Ok(Arc::new(WhatsApp {
        api,
        authorization: crate::transport::authorization(credentials, "Bearer", "accessToken")?,
        number_id: credentials.get("phoneNumberId").unwrap_or_default().to_owned(),
        app_secret: credentials.get("appSecret").map(SecretString::from),
        verify_token: credentials.get("verifyToken").map(SecretString::from),
        seen: RecentMessages::default(),
    }))
}

struct WhatsApp {
    api: Api,
    authorization: HeaderValue,
    number_id: String,
    app_secret: Option<SecretString>,
    verify_token: Option<SecretString>,
    /// Webhooks are retried for days.
    seen: RecentMessages,
}

impl WhatsApp {
    fn request(&self, method: Method, path: &str) -> Request {
        self.api.request(method, &format!("{}{path}", segment(&self.number_id))).authorization(&self.authorization)
    }

    async fn call(&self, request: Request) -> Result<Value, Failure> {
        let answer = self.api.call(request).await?;
        if answer.is_success() && answer.json["error"].is_null() {
            Ok(answer.json)
        } else {
            Err(errors::classify(&self.api, &answer))
        }
    }

    async fn post(&self, message: Outgoing<'_>, kind: &str, content: Value) -> Outcome {
        let chat = message.address.chat();
        // A business-scoped user id starts with a country's letters.
        let recipient = if chat.starts_with(|c: char| c.is_ascii_alphabetic()) { "recipient" } else { "to" };
        let body = json!({
            "messaging_product": "whatsapp",
            "recipient_type": "individual",
            recipient: chat,
            "context": message.quote.map(|id| json!({ "message_id": id })),
            "type": kind,
            kind: content,
        });
        let answer = self.call(self.request(Method::POST, "/messages").json(body)).await?;
        Ok(Ack::message(self.api.id(&answer["messages"][0]["id"])?))
    }

    /// Gives the file's id.
    async fn upload(&self, mime_type: &str, name: &str, data: &bytes::Bytes) -> Result<String, Failure> {
        let fields = json!({ "messaging_product": "whatsapp", "type": mime_type });
        let answer = self.call(self.request(Method::POST, "/media").multipart(fields, "file", name, data)).await?;
        self.api.id(&answer["id"])
    }
}

#[async_trait]
impl Channel for WhatsApp {
    fn profile(&self) -> Profile {
        profile()
    }

    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        self.post(message, "text", json!({ "body": message.content.text(), "preview_url": message.link_preview })).await
    }

    async fn send_media(&self, media: &MediaSource, message: Outgoing<'_>) -> Outcome {
        let caption = Some(message.content.text()).filter(|caption| !caption.is_empty());
        let large = matches!(media, MediaSource::File { data, .. } if data.len() > MAX_IMAGE_BYTES);
        let kind = match media.mime_type() {
            "image/jpeg" | "image/png" if !large => "image",
            "video/mp4" | "video/3gpp" => "video",
            // An audio message has no caption.
            "audio/mpeg" | "audio/aac" | "audio/ogg" if caption.is_none() => "audio",
            _ => "document",
        };
        let content = match media {
            MediaSource::Url(url) => json!({ "link": url, "caption": caption }),
            MediaSource::File { name, data } => {
                let id = self.upload(media.mime_type(), name, data).await.map_err(uploading)?;
                json!({ "id": id, "caption": caption, "filename": (kind == "document").then_some(name) })
            }
            _ => return Err(Failure::unsupported("send this kind of attachment")),
        };
        self.post(message, kind, content).await
    }

    /// Typing rides on the read receipt of the message being answered.
    async fn typing(&self, address: &Address, on: bool) -> Outcome {
        if let Some(id) = address.reply_to().filter(|_| on) {
            let body = json!({
                "messaging_product": "whatsapp",
                "status": "read",
                "message_id": id,
                "typing_indicator": { "type": "text" },
            });
            self.call(self.request(Method::POST, "/messages").json(body).brief()).await.map_err(optional)?;
        }
        Ok(Ack::done())
    }

    async fn verify(&self) -> Result<String, Failure> {
        let number = self.call(self.request(Method::GET, "")).await?;
        self.api.id(number.get("verified_name").unwrap_or(&number["id"]))
    }

    async fn handle_webhook(&self, request: http::Request<Bytes>) -> Result<WebhookAnswer, Failure> {
        self.answer_webhook(&request)
    }

    fn webhook_challenge(&self, query: &str) -> Result<String, Failure> {
        self.challenge(query, "unauthorized")
    }

    fn webhook(&self, signature: Option<&str>, body: &[u8]) -> Result<Vec<Incoming>, Failure> {
        let mut messages = self.read_webhook(signature, body)?;
        messages.retain(|message| self.seen.is_new(message));
        Ok(messages)
    }
}

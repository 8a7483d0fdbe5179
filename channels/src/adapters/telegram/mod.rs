//! The Telegram Bot API.

mod errors;
mod inbound;

use super::{deleted, optional, seconds};
use crate::transport::{Api, Request};
use crate::*;
use crate::{adapters::Connected, transport::bad_credential};
use http::Method;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const MAX_PHOTO_BYTES: usize = 10_000_000;

pub(super) const PLATFORM: Platform = Platform::new(
    "telegram",
    &[
        CredentialKey::secret("botToken", "TELEGRAM_BOT_TOKEN"),
        CredentialKey::address("apiRoot", "TELEGRAM_API_ROOT").optional(),
    ],
    profile,
    connect,
);

fn profile() -> Profile {
    let hints = [CallKind::Typing, CallKind::Draft];
    let mut profile = Profile::default();
    profile.dialect = &render::TelegramHtml;
    profile.text_limit = 4096;
    profile.caption_limit = 1024;
    profile.edits = true;
    profile.streams_by_default = true;
    profile.native = Some(NativeStreaming::Draft(seconds(30)));
    profile.typing = Some(seconds(5));
    profile.budgets = vec![
        Budget::window(Scope::Chat, 1, seconds(1)),
        Budget::window(Scope::Group, 20, seconds(60)),
        Budget::window(Scope::Account, 30, seconds(1)),
        Budget::window(Scope::Chat, 20, seconds(5)).only(&hints),
        Budget::window(Scope::Chat, 40, seconds(30)).only(&hints),
    ];
    profile
}

fn connect(credentials: &Credentials, transport: Transport) -> Connected {
    let token = credentials.get("botToken").unwrap_or_default();
    if !token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":_-".contains(&byte)) {
        return Err(bad_credential(
            "botToken holds a character that no token has; it looks like 123456:ABC-def, as @BotFather gives it",
        ));
    }
    // The part after the colon is the secret, however an echo spells the colon.
    let api = Api::new("Telegram", ("apiRoot", "https://api.telegram.org"), credentials, transport)?
        .hiding([token].into_iter().chain(token.rsplit(':').find(|part| !part.is_empty())));
    Ok(Arc::new(Telegram { api, token: token.into(), listening: AtomicBool::new(false) }))
}

struct Telegram {
    api: Api,
    token: SecretString,
    /// Whether updates are being read, without which a draft's stop button would do nothing.
    listening: AtomicBool,
}

impl Telegram {
    fn request(&self, method: &str) -> Request {
        self.api.request(Method::POST, &format!("bot{}/{method}", self.token.expose_secret()))
    }

    /// Gives the call's `result`.
    async fn call(&self, request: Request) -> Result<Value, Failure> {
        let mut answer = self.api.call(request).await?;
        if answer.json["ok"] == true {
            Ok(answer.json["result"].take())
        } else if errors::is_harmless(&answer) {
            Ok(Value::Null)
        } else {
            Err(errors::classify(&self.api, &answer))
        }
    }

    async fn post(&self, request: Request) -> Outcome {
        Ok(Ack::message(self.api.id(&self.call(request).await?["message_id"])?))
    }

    /// The parameters that name the chat and topic.
    fn target(&self, address: &Address) -> Result<Value, Failure> {
        let thread = match address.thread() {
            // A forum's General topic has this id, but takes messages only without it.
            Some("1") if self.is_group(address.chat()) => None,
            Some(thread) => Some(self.number(thread, FailureKind::Permanent("thread_not_found"))?),
            None => None,
        };
        Ok(json!({ "chat_id": chat_id(address), "message_thread_id": thread }))
    }

    /// The parameters of a new message, with its text under `field`.
    fn message(&self, message: Outgoing<'_>, field: &str) -> Result<Value, Failure> {
        let mut body = self.target(message.address)?;
        if !message.content.text().is_empty() || field == "text" {
            body[field] = json!(message.content.text());
            body["parse_mode"] = json!(parse_mode(message));
        }
        if let Some(quote) = message.quote {
            let id = self.number(quote.as_str(), FailureKind::QuoteMissing)?;
            body["reply_parameters"] = json!({ "message_id": id, "allow_sending_without_reply": true });
        }
        Ok(body)
    }

    fn number(&self, id: &str, otherwise: FailureKind) -> Result<i64, Failure> {
        id.parse().map_err(|_| self.api.failure(otherwise, "the ids of topics and messages are numbers", id))
    }
}

#[async_trait]
impl Channel for Telegram {
    fn profile(&self) -> Profile {
        profile()
    }

    fn is_group(&self, chat: &str) -> bool {
        chat.starts_with(['-', '@'])
    }

    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        let mut body = self.message(message, "text")?;
        body["link_preview_options"] = link_preview(message);
        self.post(self.request("sendMessage").json(body)).await
    }

    async fn send_media(&self, media: &MediaSource, message: Outgoing<'_>) -> Outcome {
        let large = matches!(media, MediaSource::File { data, .. } if data.len() > MAX_PHOTO_BYTES);
        let (method, field) = match media.mime_type() {
            "image/jpeg" | "image/png" | "image/webp" if !large => ("sendPhoto", "photo"),
            "video/mp4" => ("sendVideo", "video"),
            "audio/mpeg" | "audio/m4a" | "audio/mp4" => ("sendAudio", "audio"),
            _ => ("sendDocument", "document"),
        };
        let mut body = self.message(message, "caption")?;
        let request = match media {
            MediaSource::File { name, data } => self.request(method).multipart(body, field, name, data),
            MediaSource::Url(url) => {
                body[field] = json!(url);
                self.request(method).json(body).for_upload()
            }
            _ => return Err(Failure::unsupported("send this kind of attachment")),
        };
        self.post(request).await.map_err(|failure| match failure.kind() {
            FailureKind::Permanent("refused") => super::reclassify(&failure, FailureKind::Media),
            _ => failure,
        })
    }

    async fn edit(&self, id: &MessageId, message: Outgoing<'_>) -> Outcome {
        let body = json!({
            "chat_id": chat_id(message.address),
            "message_id": self.number(id.as_str(), FailureKind::MessageGone)?,
            "text": message.content.text(),
            "parse_mode": parse_mode(message),
            "link_preview_options": link_preview(message),
        });
        self.call(self.request("editMessageText").json(body)).await.map(|_| Ack::done())
    }

    async fn delete(&self, address: &Address, id: &MessageId) -> Outcome {
        let id = self.number(id.as_str(), FailureKind::MessageGone)?;
        let body = json!({ "chat_id": chat_id(address), "message_id": id });
        deleted(self.call(self.request("deleteMessage").json(body)).await)
    }

    async fn typing(&self, address: &Address, on: bool) -> Outcome {
        if on {
            let mut body = self.target(address)?;
            body["action"] = json!("typing");
            self.call(self.request("sendChatAction").json(body).brief()).await?;
        }
        Ok(Ack::done())
    }

    async fn draft(&self, message: Outgoing<'_>) -> Outcome {
        if self.is_group(message.address.chat()) {
            return Err(Failure::unsupported("show drafts in groups"));
        }
        let mut message = message;
        message.quote = None;
        let mut body = self.message(message, "text")?;
        body["draft_id"] = json!(draft_id(message.key));
        body["can_stop"] = json!(self.listening.load(Ordering::Relaxed).then_some(true));
        self.call(self.request("sendMessageDraft").json(body)).await.map(|_| Ack::done()).map_err(optional)
    }

    async fn verify(&self) -> Result<String, Failure> {
        Ok(self.bot().await?.mention)
    }

    async fn listen(&self, inbox: &dyn Inbox) -> Failure {
        let Err(failure) = self.poll(inbox).await;
        failure
    }
}

/// A number, or a public chat's `@name`.
fn chat_id(address: &Address) -> Value {
    address.chat().parse::<i64>().map_or_else(|_| address.chat().into(), Value::from)
}

fn parse_mode(message: Outgoing<'_>) -> Option<&'static str> {
    (!message.content.is_plain()).then_some("HTML")
}

fn link_preview(message: Outgoing<'_>) -> Value {
    if message.link_preview { Value::Null } else { json!({ "is_disabled": true }) }
}

/// A positive 32-bit number that is the same for the same key.
fn draft_id(key: &str) -> u32 {
    key.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(131).wrapping_add(byte.into())) % i32::MAX as u32 + 1
}

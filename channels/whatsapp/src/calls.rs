//! The WhatsApp Cloud API.

use crate::wire::{self, Content, PRODUCT};
use crate::{WhatsApp, buttons, errors, files};
use serde::de::DeserializeOwned;
use tutur_channel_core::http::{self, Method};
use tutur_channel_core::{
    Ack, Address, Bytes, Channel, Failure, FailureKind, Incoming, IncomingFile, MediaSource, MessageId, Outcome,
    Outgoing, Profile, Quote, WebhookAnswer, async_trait,
};
use tutur_transport::{Request, classify, json::Empty, segment};

const MAX_IMAGE_BYTES: usize = 5_000_000;
/// Where Meta keeps users' files. The request for one carries the access token.
const FILE_HOSTS: &[&str] = &["lookaside.fbsbx.com", ".whatsapp.net"];

impl WhatsApp {
    fn request(&self, method: Method, path: &str) -> Request {
        self.api.request(method, &format!("{}{path}", segment(&self.number_id))).authorization(&self.authorization)
    }

    async fn call<T: DeserializeOwned>(&self, request: Request) -> Result<T, Failure> {
        let answer = self.api.call(request).await?;
        match answer.json::<wire::Refusal>() {
            None if answer.is_success() => self.api.read(&answer),
            refusal => Err(errors::classify(&self.api, &answer, &refusal.map(|it| it.error).unwrap_or_default())),
        }
    }

    async fn post(&self, message: Outgoing<'_>, content: Content<'_>) -> Outcome {
        let chat = message.address.chat();
        // A business-scoped user id starts with a country's letters.
        let is_user_id = chat.starts_with(|c: char| c.is_ascii_alphabetic());
        let body = wire::NewMessage {
            messaging_product: PRODUCT,
            recipient_type: "individual",
            recipient: if is_user_id { wire::Recipient::UserId(chat) } else { wire::Recipient::Number(chat) },
            context: message.quote.map(|id| wire::Context { message_id: id.as_str() }),
            content,
        };
        let sent: wire::Sent = self.call(self.request(Method::POST, "/messages").json(body)).await?;
        Ok(Ack::message(sent.messages.into_iter().next().ok_or_else(|| self.api.unreadable())?.id))
    }

    /// Gives the file's id.
    async fn upload(&self, mime_type: &'static str, name: &str, data: &Bytes) -> Result<String, Failure> {
        let fields = wire::Upload { messaging_product: PRODUCT, mime_type };
        let request = self.request(Method::POST, "/media").multipart_as(mime_type, fields, "file", name, data);
        Ok(self.call::<wire::WithId>(request).await?.id)
    }
}

#[async_trait]
impl Channel for WhatsApp {
    fn profile(&self) -> Profile {
        crate::profile()
    }

    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        if let Some(buttons) = message.buttons.filter(|buttons| !buttons.is_empty()) {
            let interactive = buttons::interactive(message.content.text(), buttons);
            return self.post(message, Content::Interactive { interactive }).await;
        }
        let text = wire::Text { body: message.content.text(), preview_url: message.link_preview };
        self.post(message, Content::Text { text }).await
    }

    async fn send_media(&self, media: &MediaSource, message: Outgoing<'_>) -> Outcome {
        let caption = Some(message.content.text()).filter(|caption| !caption.is_empty());
        let mut attachment = wire::Media { caption, ..Default::default() };
        let (filename, large) = match media {
            MediaSource::Url(url) => {
                attachment.link = Some(url);
                (files::name_in(url), false)
            }
            MediaSource::File { name, data } => {
                attachment.id = Some(self.upload(files::mime_type(media), name, data).await.map_err(classify::upload)?);
                (Some(name.clone()), data.len() > MAX_IMAGE_BYTES)
            }
            _ => return Err(Failure::unsupported("send this kind of attachment")),
        };
        let content = match files::mime_type(media) {
            _ if message.as_file => Content::Document { document: wire::Media { filename, ..attachment } },
            "image/jpeg" | "image/png" if !large => Content::Image { image: attachment },
            "video/mp4" | "video/3gpp" => Content::Video { video: attachment },
            // An audio message has no caption.
            "audio/mpeg" | "audio/aac" | "audio/ogg" if caption.is_none() => Content::Audio { audio: attachment },
            _ => Content::Document { document: wire::Media { filename, ..attachment } },
        };
        self.post(message, content).await
    }

    /// Typing is a field of the read receipt for the message being answered.
    async fn typing(&self, address: &Address, on: bool) -> Outcome {
        if let Some(id) = address.reply_to().filter(|_| on) {
            let body = wire::ReadReceipt {
                messaging_product: PRODUCT,
                status: "read",
                message_id: id.as_str(),
                typing_indicator: wire::TypingIndicator::Text,
            };
            let request = self.request(Method::POST, "/messages").json(body).brief();
            self.call::<Empty>(request).await.map_err(classify::optional)?;
        }
        Ok(Ack::done())
    }

    async fn verify(&self) -> Result<String, Failure> {
        let number: wire::PhoneNumber = self.call(self.request(Method::GET, "")).await?;
        Ok(number.verified_name.unwrap_or(number.id))
    }

    async fn download(&self, file: &IncomingFile, limit: usize) -> Result<Bytes, Failure> {
        // The URL in a webhook may have expired by now, so a new one is asked for.
        let request = self.api.request(Method::GET, &segment(file.reference())).authorization(&self.authorization);
        let place = self.call::<wire::MediaPlace>(request.query("phone_number_id", &self.number_id)).await;
        let place = place.map_err(|failure| match failure.kind() {
            // Meta words an unknown file as it does an unknown phoneNumberId.
            FailureKind::Permanent("unauthorized") => {
                self.api.failure(FailureKind::Permanent("refused"), "the file is gone, or accessToken was refused", "")
            }
            _ => classify::preparation(failure),
        })?;
        if place.file_size.is_some_and(|size| size > limit as u64) {
            return Err(self.api.too_large(limit));
        }
        let request = self.api.file_request(&place.url, FILE_HOSTS)?.authorization(&self.authorization);
        self.api.file_of(self.api.download(request, FILE_HOSTS, limit).await?)
    }

    /// The Cloud API cannot read a message again, so only one that is remembered is found.
    async fn look_up(&self, address: &Address, id: &MessageId) -> Result<Quote, Failure> {
        self.with_files.find(address.chat(), id).ok_or_else(|| Failure::unsupported("read earlier messages"))
    }

    async fn handle_webhook(&self, request: http::Request<Bytes>) -> Result<WebhookAnswer, Failure> {
        self.answer_webhook(&request)
    }

    fn note_message(&self, message: &Incoming) {
        self.with_files.note(message);
    }

    fn webhook_challenge(&self, query: &str) -> Result<String, Failure> {
        self.challenge(query, "unauthorized")
    }

    fn webhook(&self, signature: Option<&str>, body: &[u8]) -> Result<Vec<Incoming>, Failure> {
        let messages = self.read_webhook(signature, body)?.messages.into_iter();
        Ok(messages.filter(|message| self.seen.is_new(message)).collect())
    }
}

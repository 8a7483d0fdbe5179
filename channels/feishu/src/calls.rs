//! Messages and files.

use crate::memory::Known;
use crate::{Feishu, card, wire};
use std::sync::{Arc, PoisonError};
use tutur_channel_core::{
    AccountNotes, Ack, Address, Bytes, Channel, Failure, FailureKind, Inbox, IncomingFile, MediaSource, MessageId,
    Outcome, Outgoing, Person, Profile, Quote, StreamPart, async_trait, http::Method,
};
use tutur_transport::{Lanes, Request, classify, json::Empty, segment};

const PICTURE_TYPES: [&str; 7] =
    ["image/jpeg", "image/png", "image/webp", "image/gif", "image/bmp", "image/tiff", "image/heic"];
const PICTURE_BYTES: usize = 10_000_000;

/// Where a new message goes.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub(crate) address: &'a Address,
    pub(crate) quote: Option<&'a MessageId>,
    pub(crate) key: &'a str,
}

impl Feishu {
    /// A request to a message's route, or to one under it.
    pub(crate) fn message_request(&self, method: Method, id: &str, rest: &str) -> Request {
        self.request(method, &format!("im/v1/messages/{}{rest}", segment(id)))
    }

    /// Gives the new message's id. A thread is named by its first message, and nothing in it can be quoted.
    pub(crate) async fn post(&self, to: Place<'_>, msg_type: &'static str, content: String) -> Result<String, Failure> {
        let (chat, thread) = (to.address.chat(), to.address.thread());
        if thread.is_some_and(|thread| thread.starts_with("omt_")) {
            let advice = "name a thread by the id of its first message (om_…), and not by its own (omt_…)";
            return Err(self.api.failure(FailureKind::Permanent("thread_not_found"), advice, ""));
        }
        let parent = thread.or(to.quote.map(MessageId::as_str));
        let request = match parent {
            Some(parent) => self.message_request(Method::POST, parent, "/reply"),
            None => self.request(Method::POST, "im/v1/messages").query("receive_id_type", id_type(chat)),
        };
        let body = wire::NewMessage {
            receive_id: parent.is_none().then_some(chat),
            msg_type,
            content,
            reply_in_thread: thread.map(|_| true),
            uuid: Some(to.key).filter(|key| !key.is_empty()),
        };
        match self.fetch::<wire::MessageRef>(request.json(body)).await {
            Ok(sent) => Ok(sent.message_id),
            Err(failure) if *failure.kind() == FailureKind::MessageGone => Err(failure.with_kind(match parent {
                _ if thread.is_some() => FailureKind::Permanent("thread_not_found"),
                Some(_) => FailureKind::QuoteMissing,
                None => FailureKind::Permanent("refused"),
            })),
            Err(failure) => Err(failure),
        }
    }

    async fn post_inline(&self, message: Outgoing<'_>, msg_type: &'static str, content: String) -> Outcome {
        let place = Place { address: message.address, quote: message.quote, key: message.key };
        let id = self.post(place, msg_type, content).await?;
        self.messages.set(id.clone(), Known::Inline);
        Ok(Ack::message(id))
    }

    async fn upload(&self, name: &str, data: &Bytes, as_picture: bool) -> Result<wire::Uploaded, Failure> {
        let request = if as_picture {
            let fields = wire::ImageUpload { image_type: "message" };
            self.request(Method::POST, "im/v1/images").multipart(fields, "image", name, data)
        } else {
            let fields = wire::FileUpload { file_type: "stream", file_name: name };
            self.request(Method::POST, "im/v1/files").multipart(fields, "file", name, data)
        };
        self.fetch(request).await.map_err(classify::upload)
    }
}

#[async_trait]
impl Channel for Feishu {
    fn profile(&self) -> Profile {
        crate::profile()
    }

    fn use_notes(&self, notes: Arc<dyn AccountNotes>) {
        *self.notes.write().unwrap_or_else(PoisonError::into_inner) = Some(notes);
    }

    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        self.post_inline(message, "interactive", card_of(message)?).await
    }

    async fn send_media(&self, media: &MediaSource, message: Outgoing<'_>) -> Outcome {
        let MediaSource::File { name, data } = media else { return Err(Failure::unsupported("attach a URL")) };
        if message.buttons.is_some_and(|buttons| !buttons.is_empty()) {
            return Err(Failure::unsupported("put buttons under a file"));
        }
        if !message.content.text().is_empty() {
            return Err(self.api.failure(FailureKind::TooLong, "a file has no caption", ""));
        }
        let as_picture = !message.as_file && PICTURE_TYPES.contains(&media.mime_type()) && data.len() <= PICTURE_BYTES;
        let uploaded = self.upload(name, data, as_picture).await?;
        self.post_inline(message, if as_picture { "image" } else { "file" }, wire::as_text(&uploaded)).await
    }

    async fn edit(&self, id: &MessageId, message: Outgoing<'_>) -> Outcome {
        let content = card_of(message)?;
        match self.entity_of(id.as_str()).await? {
            Some(mut entity) => {
                self.change_card(id, &mut entity, wire::Change::Card(wire::CardSource::CardJson(content))).await?;
            }
            None => {
                let request = self.message_request(Method::PATCH, id.as_str(), "");
                self.call::<Empty>(request.json(wire::Patch { content })).await?;
            }
        }
        Ok(Ack::done())
    }

    async fn delete(&self, _: &Address, id: &MessageId) -> Outcome {
        let recalled = self.call::<Empty>(self.message_request(Method::DELETE, id.as_str(), "")).await;
        classify::deletion(recalled.map(|_| Ack::done()))
    }

    async fn write_stream(&self, part: StreamPart<'_>) -> Outcome {
        match part.id {
            None => self.start_card(part).await,
            Some(id) => self.grow_card(id, part).await,
        }
    }

    async fn verify(&self) -> Result<String, Failure> {
        Ok(self.identity().await?.app_name)
    }

    async fn listen(&self, inbox: &dyn Inbox) -> Failure {
        let bot = match self.identity().await {
            Ok(bot) => bot.open_id,
            Err(failure) => return failure,
        };
        let Err(failure) = Lanes::run(|lanes| self.run_connection(&bot, inbox, lanes)).await;
        failure
    }

    async fn download(&self, file: &IncomingFile, limit: usize) -> Result<Bytes, Failure> {
        self.fetch_file(file, limit).await
    }

    async fn look_up(&self, _: &Address, id: &MessageId) -> Result<Quote, Failure> {
        Ok(self.find_message(id.as_str()).await?.quote())
    }

    async fn describe_sender(&self, address: &Address) -> Result<Person, Failure> {
        let user = address.sender().ok_or_else(|| Failure::unsupported("look up a user without an id"))?;
        self.people.find(user, self.find_person(user)).await
    }
}

/// Feishu would show a blank card.
fn card_of(message: Outgoing<'_>) -> Result<String, Failure> {
    if message.content.text().trim().is_empty() {
        return Err(Failure::new(FailureKind::Empty, "Feishu: the text shows nothing"));
    }
    Ok(card::of_message(message))
}

fn id_type(id: &str) -> &'static str {
    match id.get(..3) {
        _ if id.contains('@') => "email",
        Some("oc_") => "chat_id",
        Some("ou_") => "open_id",
        Some("on_") => "union_id",
        _ => "user_id",
    }
}

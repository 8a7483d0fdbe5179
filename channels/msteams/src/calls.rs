//! The calls to the Bot Framework's connector.

use crate::wire::{Account, Activity, Conversation, Entity, Posted, QuotedReply, StreamInfo};
use crate::{Teams, card, errors, is_personal, mentions};
use std::sync::{Arc, PoisonError};
use tutur_channel_core::http::{self, Method};
use tutur_channel_core::{
    AccountNotes, Ack, Address, Bytes, Channel, Failure, FailureKind, IncomingFile, MediaSource, MessageId, Outcome,
    Outgoing, Profile, StreamPart, WebhookAnswer, async_trait,
};
use tutur_transport::{Answer, Request, classify, segment};

/// What a channel's id is followed by in the id of one of its threads.
pub(crate) const THREAD_MARK: &str = ";messageid=";

fn conversation_id(address: &Address) -> String {
    let chat = address.chat();
    let channel = chat.split_once(THREAD_MARK).map_or(chat, |(channel, _)| channel);
    address.thread().map_or_else(|| chat.to_owned(), |thread| [channel, THREAD_MARK, thread].concat())
}

fn text_format(is_plain: bool, is_rich: bool) -> &'static str {
    match (is_plain, is_rich) {
        (true, _) => "plain",
        (_, true) => "extendedmarkdown",
        _ => "markdown",
    }
}

impl Teams {
    pub(crate) fn activity<'a>(&'a self, kind: &'static str, address: &Address) -> Activity<'a> {
        let (from, conversation) =
            (Account { id: &self.bot_id, name: None }, Conversation { id: conversation_id(address) });
        Activity { kind, from, conversation, ..Activity::default() }
    }

    /// A message with its text, or with a card that holds the text and the buttons. Teams would make two messages of
    /// a text and a card, and could then edit neither.
    pub(crate) fn message<'a>(&'a self, message: Outgoing<'a>) -> Activity<'a> {
        let (mut activity, content) = (self.activity("message", message.address), message.content);
        if let Some(buttons) = message.buttons {
            activity.attachments.push(card::attachment(content, buttons));
            return activity;
        }
        let source = content.blocks().unwrap_or(content.text());
        let (mut text, entities) =
            if content.is_plain() { (source.to_owned(), Vec::new()) } else { mentions::take(source) };
        activity.entities = entities;
        if let Some(quote) = quoted(message) {
            // On a line of its own, so that the text's first block is still read as one.
            text = format!("<quoted messageId=\"{quote}\"/>\n\n{text}");
            activity.entities.push(Entity::QuotedReply { quoted_reply: QuotedReply { message_id: quote.to_string() } });
        }
        activity.text = Some(text).filter(|text| !text.is_empty());
        activity.text_format = Some(text_format(content.is_plain(), content.blocks().is_some()));
        activity
    }

    /// A request for the chat's activities, or for the one with this id.
    async fn request(&self, method: Method, address: &Address, id: Option<&MessageId>) -> Result<Request, Failure> {
        let chat = address.chat();
        let mut url = self.service_url(chat.split_once(THREAD_MARK).map_or(chat, |(channel, _)| channel)).await?;
        let id = id.map(|id| format!("/{}", segment(id.as_str()))).unwrap_or_default();
        let (root, conversation) = (url.path().trim_end_matches('/'), segment(&conversation_id(address)));
        url.set_path(&format!("{root}/v3/conversations/{conversation}/activities{id}"));
        Ok(Request::new(method, url))
    }

    async fn call(&self, request: Request) -> Result<Answer, Failure> {
        let token = self.sign_in.header().await?;
        let answer = self.api.call(request.authorization(&token)).await?;
        match errors::of(&self.api, &answer, &token) {
            None => Ok(answer),
            Some(failure) if answer.status() == 401 && self.sign_in.token.handle_refusal(&token) => {
                Err(failure.with_kind(FailureKind::Transient))
            }
            Some(failure) => Err(failure),
        }
    }

    pub(crate) async fn post(&self, address: &Address, activity: &Activity<'_>) -> Result<Answer, Failure> {
        self.call(self.request(Method::POST, address, None).await?.json(activity)).await
    }

    async fn post_message(&self, address: &Address, activity: &Activity<'_>) -> Outcome {
        let Posted { id } = self.api.read(&self.post(address, activity).await?)?;
        Ok(Ack::message(id))
    }
}

/// Only Markdown can hold a quote, and only a number is safe to write into it.
fn quoted(message: Outgoing<'_>) -> Option<&MessageId> {
    let is_number = |id: &&MessageId| id.as_str().parse::<u64>().is_ok();
    // A thread shows its first post anyway.
    let starts_thread = |id: &&MessageId| message.address.thread() == Some(id.as_str());
    message.quote.filter(is_number).filter(|id| !starts_thread(id) && !message.content.is_plain())
}

/// Teams has no error for markup, so a bad request that may be due to it is tried in a simpler form.
fn of_message(failure: Failure, message: Outgoing<'_>) -> Failure {
    match failure.kind() {
        FailureKind::Permanent("refused") if message.buttons.is_none() && message.content.blocks().is_some() => {
            failure.with_kind(FailureKind::Markup)
        }
        FailureKind::Permanent("refused") if message.buttons.is_none() && quoted(message).is_some() => {
            failure.with_kind(FailureKind::QuoteMissing)
        }
        _ => failure,
    }
}

#[async_trait]
impl Channel for Teams {
    fn profile(&self) -> Profile {
        crate::profile()
    }

    fn is_group(&self, chat: &str) -> bool {
        !is_personal(chat)
    }

    fn use_notes(&self, notes: Arc<dyn AccountNotes>) {
        *self.notes.write().unwrap_or_else(PoisonError::into_inner) = Some(notes);
    }

    async fn send(&self, mut message: Outgoing<'_>) -> Outcome {
        message.buttons.take_if(|buttons| buttons.is_empty());
        let ack = self.post_message(message.address, &self.message(message)).await;
        let ack = ack.map_err(|failure| of_message(failure, message))?;
        if let Some((id, quote)) = ack.id().zip(quoted(message)) {
            self.quotes.set((message.address.chat().to_owned(), id.clone()), quote.clone());
        }
        Ok(ack)
    }

    async fn send_media(&self, media: &MediaSource, message: Outgoing<'_>) -> Outcome {
        self.attach(media, message).await
    }

    async fn edit(&self, id: &MessageId, message: Outgoing<'_>) -> Outcome {
        let quote = self.quotes.get(&(message.address.chat().to_owned(), id.clone()));
        let mut quoting = message;
        quoting.quote = quote.as_ref();
        let activity = Activity { id: Some(id.as_str()), ..self.message(quoting) };
        let request = self.request(Method::PUT, message.address, Some(id)).await?.json(activity);
        self.call(request).await.map(|_| Ack::done()).map_err(|failure| of_message(failure, message))
    }

    async fn delete(&self, address: &Address, id: &MessageId) -> Outcome {
        let request = self.request(Method::DELETE, address, Some(id)).await?;
        classify::deletion(self.call(request).await.map(|_| Ack::done()))
    }

    async fn typing(&self, address: &Address, on: bool) -> Outcome {
        if on {
            let request = self.request(Method::POST, address, None).await?.json(self.activity("typing", address));
            self.call(request.brief()).await.map_err(classify::optional)?;
        }
        Ok(Ack::done())
    }

    async fn write_stream(&self, part: StreamPart<'_>) -> Outcome {
        if !is_personal(part.address.chat()) {
            return Err(Failure::unsupported("stream outside a one-to-one chat"));
        }
        let stream_id = part.id.map(MessageId::as_str);
        let (kind, stream_type) = if part.is_last { ("message", "final") } else { ("typing", "streaming") };
        let info =
            StreamInfo { stream_id, stream_type, stream_sequence: Some(part.sequence).filter(|_| !part.is_last) };
        let (text, mut entities) = mentions::take(part.markdown);
        entities.push(Entity::StreamInfo(info));
        let activity = Activity {
            id: stream_id,
            text: Some(text),
            text_format: Some(text_format(false, part.rich)),
            reply_to_id: part.address.reply_to().map(MessageId::as_str),
            entities,
            channel_data: Some(info),
            ..self.activity(kind, part.address)
        };
        match part.id {
            None => self.post_message(part.address, &activity).await.map_err(classify::optional),
            Some(_) => self.post(part.address, &activity).await.map(|_| Ack::done()),
        }
    }

    /// No call gives the bot's name, so it goes by its id.
    async fn verify(&self) -> Result<String, Failure> {
        self.sign_in.fetch_token().await.map(|_| self.sign_in.app_id.clone())
    }

    async fn download(&self, file: &IncomingFile, limit: usize) -> Result<Bytes, Failure> {
        self.fetch(file, limit).await
    }

    async fn handle_webhook(&self, request: http::Request<Bytes>) -> Result<WebhookAnswer, Failure> {
        self.take_activity(&request).await
    }
}

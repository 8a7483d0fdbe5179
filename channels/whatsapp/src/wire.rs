//! The Cloud API's JSON, as far as the adapter writes or reads it.

use serde::{Deserialize, Serialize};
use tutur_transport::json::{Items, Maybe};

/// Every request names the product.
pub(crate) const PRODUCT: &str = "whatsapp";

#[derive(Serialize)]
pub(crate) struct NewMessage<'a> {
    pub messaging_product: &'static str,
    pub recipient_type: &'static str,
    #[serde(flatten)]
    pub recipient: Recipient<'a>,
    pub context: Option<Context<'a>>,
    #[serde(flatten)]
    pub content: Content<'a>,
}

#[derive(Serialize)]
pub(crate) enum Recipient<'a> {
    #[serde(rename = "to")]
    Number(&'a str),
    #[serde(rename = "recipient")]
    UserId(&'a str),
}

#[derive(Serialize)]
pub(crate) struct Context<'a> {
    pub message_id: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(crate) enum Content<'a> {
    Text { text: Text<'a> },
    Image { image: Media<'a> },
    Video { video: Media<'a> },
    Audio { audio: Media<'a> },
    Document { document: Media<'a> },
}

#[derive(Serialize)]
pub(crate) struct Text<'a> {
    pub body: &'a str,
    pub preview_url: bool,
}

/// It has either an `id` or a `link`.
#[derive(Default, Serialize)]
pub(crate) struct Media<'a> {
    pub id: Option<String>,
    pub link: Option<&'a str>,
    pub caption: Option<&'a str>,
    pub filename: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Upload<'a> {
    pub messaging_product: &'static str,
    #[serde(rename = "type")]
    pub mime_type: &'a str,
}

#[derive(Serialize)]
pub(crate) struct ReadReceipt<'a> {
    pub messaging_product: &'static str,
    pub status: &'static str,
    pub message_id: &'a str,
    pub typing_indicator: TypingIndicator,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(crate) enum TypingIndicator {
    Text,
}

#[derive(Deserialize)]
pub(crate) struct Sent {
    pub messages: Vec<WithId>,
}

#[derive(Deserialize)]
pub(crate) struct WithId {
    pub id: String,
}

#[derive(Deserialize)]
pub(crate) struct PhoneNumber {
    pub id: String,
    pub verified_name: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Refusal {
    pub error: Error,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Error {
    pub code: Option<u64>,
    pub error_subcode: Option<u64>,
    pub is_transient: bool,
    pub message: Option<String>,
    pub title: Option<String>,
    pub error_data: Maybe<ErrorData>,
}

#[derive(Deserialize)]
pub(crate) struct ErrorData {
    pub details: String,
}

#[derive(Deserialize)]
pub(crate) struct Webhook {
    pub entry: Items<Entry>,
}

#[derive(Deserialize)]
pub(crate) struct Entry {
    pub changes: Items<Change>,
}

#[derive(Deserialize)]
pub(crate) struct Change {
    pub value: News,
}

#[derive(Deserialize)]
pub(crate) struct News {
    pub metadata: Metadata,
    pub contacts: Items<Contact>,
    pub messages: Items<Message>,
    pub statuses: Items<Status>,
}

#[derive(Deserialize)]
pub(crate) struct Metadata {
    pub phone_number_id: String,
}

#[derive(Deserialize)]
pub(crate) struct Contact {
    pub wa_id: Option<String>,
    pub user_id: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Message {
    pub id: String,
    pub from: Option<String>,
    pub from_user_id: Option<String>,
    pub group_id: Option<String>,
    pub text: Maybe<Words>,
    pub image: Maybe<Words>,
    pub video: Maybe<Words>,
    pub document: Maybe<Words>,
}

/// A text's body, or an attachment's caption.
#[derive(Deserialize)]
pub(crate) struct Words {
    #[serde(alias = "caption")]
    pub body: Option<String>,
}

/// What became of a message that was sent.
#[derive(Deserialize)]
pub(crate) struct Status {
    pub id: String,
    pub status: String,
    #[serde(default)]
    pub recipient_id: String,
    pub errors: Items<Error>,
}

//! What comes in answers and webhooks.

use super::{Offered, Pressed};
use serde::Deserialize;
use tutur_transport::json::{Both, Items, Maybe};

#[derive(Deserialize)]
pub(crate) struct Posted {
    pub(crate) id: String,
}

#[derive(Default, Deserialize)]
pub(crate) struct ErrorBody {
    pub(crate) error: Maybe<Error>,
    /// Some refusals have only this.
    pub(crate) message: Maybe<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Error {
    pub(crate) code: String,
    pub(crate) message: String,
}

#[derive(Deserialize)]
pub(crate) struct SignedIn {
    pub(crate) access_token: String,
    pub(crate) expires_in: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct SignInError {
    pub(crate) error: String,
    pub(crate) error_description: String,
}

#[derive(Deserialize)]
pub(crate) struct KeySet {
    pub(crate) keys: Items<Key>,
}

#[derive(Deserialize)]
pub(crate) struct Key {
    pub(crate) kty: String,
    pub(crate) kid: String,
    pub(crate) n: String,
    pub(crate) e: String,
    /// The Bot Framework's channels that it signs for.
    pub(crate) endorsements: Items<String>,
}

#[derive(Deserialize)]
pub(crate) struct Claims {
    #[serde(alias = "serviceUrl")]
    pub(crate) serviceurl: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Received {
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) service_url: String,
    pub(crate) channel_id: String,
    pub(crate) id: Maybe<String>,
    /// Of an invoke.
    pub(crate) name: Maybe<String>,
    pub(crate) conversation: Maybe<ReceivedConversation>,
    pub(crate) from: Maybe<Person>,
    pub(crate) recipient: Maybe<Person>,
    pub(crate) reply_to_id: Maybe<String>,
    pub(crate) text: Maybe<String>,
    pub(crate) locale: Maybe<String>,
    pub(crate) entities: Items<ReceivedEntity>,
    pub(crate) attachments: Items<ReceivedAttachment>,
    pub(crate) channel_data: Maybe<ChannelData>,
    pub(crate) value: Maybe<Both<Maybe<Consent>, Maybe<Pressed>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ReceivedConversation {
    pub(crate) id: String,
    pub(crate) conversation_type: Maybe<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Person {
    pub(crate) id: String,
    pub(crate) name: Maybe<String>,
    pub(crate) aad_object_id: Maybe<String>,
    pub(crate) role: Maybe<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ChannelData {
    pub(crate) event_type: Maybe<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ReceivedEntity {
    pub(crate) text: Maybe<String>,
    pub(crate) mentioned: Maybe<Person>,
    pub(crate) quoted_reply: Maybe<ReceivedQuote>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ReceivedQuote {
    pub(crate) message_id: String,
    pub(crate) sender_id: Option<String>,
    pub(crate) preview: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ReceivedAttachment {
    pub(crate) content_type: String,
    pub(crate) content_url: Maybe<String>,
    pub(crate) name: Maybe<String>,
    /// HTML, or where a file is.
    pub(crate) content: Maybe<Both<Maybe<String>, Maybe<Download>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Download {
    pub(crate) download_url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Consent {
    pub(crate) action: String,
    pub(crate) context: Offered,
    pub(crate) upload_info: Option<UploadSlot>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct UploadSlot {
    pub(crate) name: String,
    pub(crate) upload_url: String,
    pub(crate) content_url: String,
    pub(crate) unique_id: String,
    #[serde(default)]
    pub(crate) file_type: String,
}

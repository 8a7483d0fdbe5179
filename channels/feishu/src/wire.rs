//! The bodies of calls and answers.

use serde::{Deserialize, Serialize};
use tutur_transport::json::Items;

/// What every answer has. A code of 0 is a success.
#[derive(Default, Deserialize)]
pub(crate) struct Status {
    pub(crate) code: Option<i64>,
    #[serde(default)]
    pub(crate) msg: String,
}

#[derive(Deserialize)]
pub(crate) struct Data<T> {
    pub(crate) data: T,
}

#[derive(Serialize)]
pub(crate) struct SignIn<'a> {
    pub(crate) app_id: &'a str,
    pub(crate) app_secret: &'a str,
}

#[derive(Deserialize)]
pub(crate) struct Token {
    pub(crate) tenant_access_token: String,
    /// In seconds.
    pub(crate) expire: u32,
}

#[derive(Deserialize)]
pub(crate) struct BotInfo {
    pub(crate) bot: Bot,
}

#[derive(Deserialize)]
pub(crate) struct Bot {
    pub(crate) open_id: String,
    #[serde(default)]
    pub(crate) app_name: String,
}

/// A new message, or a reply, which has no `receive_id`.
#[derive(Serialize)]
pub(crate) struct NewMessage<'a> {
    pub(crate) receive_id: Option<&'a str>,
    pub(crate) msg_type: &'static str,
    pub(crate) content: String,
    pub(crate) reply_in_thread: Option<bool>,
    pub(crate) uuid: Option<&'a str>,
}

#[derive(Deserialize)]
pub(crate) struct MessageRef {
    pub(crate) message_id: String,
}

#[derive(Serialize)]
pub(crate) struct Patch {
    pub(crate) content: String,
}

#[derive(Serialize)]
pub(crate) struct ImageUpload {
    pub(crate) image_type: &'static str,
}

#[derive(Serialize)]
pub(crate) struct FileUpload<'a> {
    pub(crate) file_type: &'static str,
    pub(crate) file_name: &'a str,
}

/// What an upload gives, which is also the content of its message.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Uploaded {
    Image { image_key: String },
    File { file_key: String },
}

#[derive(Serialize)]
#[serde(tag = "type", content = "data", rename_all = "snake_case")]
pub(crate) enum CardSource {
    CardJson(String),
    Card(CardRef),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct CardRef {
    pub(crate) card_id: String,
}

#[derive(Serialize)]
pub(crate) struct CardChange {
    #[serde(flatten)]
    pub(crate) change: Change,
    pub(crate) sequence: u32,
    pub(crate) uuid: String,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    /// All the text of a streaming card.
    Content(String),
    Settings(String),
    Card(CardSource),
}

#[derive(Serialize)]
pub(crate) struct UserIds<'a> {
    pub(crate) user_ids: [&'a str; 1],
}

#[derive(Deserialize)]
pub(crate) struct Users {
    pub(crate) users: Items<User>,
}

#[derive(Deserialize)]
pub(crate) struct User {
    pub(crate) name: String,
}

#[derive(Serialize)]
pub(crate) struct OpenConnection<'a> {
    #[serde(rename = "AppID")]
    pub(crate) app_id: &'a str,
    #[serde(rename = "AppSecret")]
    pub(crate) app_secret: &'a str,
}

#[derive(Deserialize)]
pub(crate) struct Endpoint {
    #[serde(rename = "URL")]
    pub(crate) url: String,
    #[serde(rename = "ClientConfig")]
    pub(crate) config: Option<ClientConfig>,
}

#[derive(Deserialize)]
pub(crate) struct ClientConfig {
    /// In seconds.
    #[serde(rename = "PingInterval")]
    pub(crate) ping_interval: Option<u64>,
}

/// The payload of the frame that acknowledges an event.
#[derive(Serialize)]
pub(crate) struct Acknowledgement {
    pub(crate) code: u16,
    /// A [`PressAnswer`], as Base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) data: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct PressAnswer<'a> {
    pub(crate) toast: Toast<'a>,
}

#[derive(Serialize)]
pub(crate) struct Toast<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: &'static str,
    pub(crate) content: &'a str,
}

/// A value as the JSON text that many fields hold.
pub(crate) fn as_text(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

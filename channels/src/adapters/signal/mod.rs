//! Signal, through the JSON-RPC API of signal-cli's HTTP daemon.

mod errors;
mod inbound;

use super::seconds;
use crate::adapters::Connected;
use crate::transport::{Api, Request, segment};
use crate::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use serde_json::{Value, json};
use std::sync::Arc;

/// In UTF-8 bytes. The daemon would turn a longer text into an attachment.
const TEXT_LIMIT: usize = 2000;

pub(super) const PLATFORM: Platform = Platform::new(
    "signal",
    &[
        CredentialKey::address("httpUrl", "SIGNAL_HTTP_URL"),
        CredentialKey::plain("account", "SIGNAL_ACCOUNT").optional(),
    ],
    profile,
    connect,
);

fn profile() -> Profile {
    let mut profile = Profile::default();
    profile.dialect = &render::SignalText;
    profile.text_limit = TEXT_LIMIT;
    profile.chunk_limit = TEXT_LIMIT;
    profile.caption_limit = TEXT_LIMIT;
    profile.tables = TableStyle::Bullets;
    profile.coalesce_min = Some(1500);
    profile.link_previews = false;
    profile.typing = Some(seconds(15));
    profile.typing_needs_stop = true;
    profile
}

fn connect(credentials: &Credentials, transport: Transport) -> Connected {
    let api = Api::new("Signal", ("httpUrl", ""), credentials, transport)?;
    Ok(Arc::new(Signal { api, account: credentials.get("account").map(with_plus) }))
}

/// A number loses its `+` when it is written unquoted in a config, and a query string turns it into a space.
fn with_plus(id: &str) -> String {
    let id = id.trim();
    if id.bytes().all(|byte| byte.is_ascii_digit()) { format!("+{id}") } else { id.to_owned() }
}

struct Signal {
    api: Api,
    /// Only a daemon that serves several accounts needs it.
    account: Option<String>,
}

impl Signal {
    fn request(&self, method: &str, mut params: Value) -> Request {
        params["account"] = json!(self.account);
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.api.request(Method::POST, "api/v1/rpc").json(body)
    }

    fn request_to(&self, address: &Address, method: &str, mut params: Value) -> Request {
        match address.chat() {
            group if self.is_group(group) => params["groupId"] = json!(group),
            recipient => params["recipient"] = json!([with_plus(recipient)]),
        }
        self.request(method, params)
    }

    /// Gives the call's `result`.
    async fn call(&self, request: Request) -> Result<Value, Failure> {
        let mut answer = self.api.call(request).await?;
        match errors::classify(&self.api, &answer) {
            Some(failure) => Err(failure),
            None => Ok(answer.json["result"].take()),
        }
    }

    async fn post(&self, request: Request) -> Outcome {
        Ok(Ack::message(self.api.id(&self.call(request).await?["timestamp"])?))
    }

    fn content(&self, message: Outgoing<'_>) -> Result<Value, Failure> {
        let (address, styles) = (message.address, message.content.styles());
        let mut params =
            json!({ "message": message.content.text(), "textStyle": (!styles.is_empty()).then_some(styles) });
        // A quote names its author, who in a private chat is the other side.
        let author = address.sender().or(Some(address.chat()).filter(|chat| !self.is_group(chat)));
        if let Some((quote, author)) = message.quote.zip(author) {
            params["quoteTimestamp"] = json!(self.timestamp(quote, FailureKind::QuoteMissing)?);
            params["quoteAuthor"] = json!(author);
        }
        Ok(params)
    }

    fn timestamp(&self, id: &MessageId, otherwise: FailureKind) -> Result<u64, Failure> {
        id.as_str().parse().map_err(|_| self.api.failure(otherwise, "a message's id is its timestamp", id.as_str()))
    }
}

#[async_trait]
impl Channel for Signal {
    fn profile(&self) -> Profile {
        profile()
    }

    /// A group's id is base64 of 16 or 32 bytes, so it is always padded.
    fn is_group(&self, chat: &str) -> bool {
        chat.ends_with('=')
    }

    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        self.post(self.request_to(message.address, "send", self.content(message)?)).await
    }

    async fn send_media(&self, media: &MediaSource, message: Outgoing<'_>) -> Outcome {
        // Anything but a data URI would be read as a path on the daemon's host.
        let MediaSource::File { name, data } = media else { return Err(Failure::unsupported("attach a URL")) };
        let name =
            if name.contains([';', ',', '=']) || name.contains(char::is_control) { &segment(name) } else { name };
        let mut params = self.content(message)?;
        params["attachments"] =
            json!([format!("data:{};filename={name};base64,{}", media.mime_type(), BASE64_STANDARD.encode(data))]);
        self.post(self.request_to(message.address, "send", params).for_upload()).await
    }

    /// Gives the id at which the next edit must aim.
    async fn edit(&self, id: &MessageId, message: Outgoing<'_>) -> Outcome {
        let mut params = self.content(message)?;
        params["editTimestamp"] = json!(self.timestamp(id, FailureKind::MessageGone)?);
        self.post(self.request_to(message.address, "send", params)).await
    }

    async fn delete(&self, address: &Address, id: &MessageId) -> Outcome {
        let params = json!({ "targetTimestamp": self.timestamp(id, FailureKind::MessageGone)? });
        self.call(self.request_to(address, "remoteDelete", params)).await.map(|_| Ack::done())
    }

    async fn typing(&self, address: &Address, on: bool) -> Outcome {
        let request = self.request_to(address, "sendTyping", json!({ "stop": !on }));
        self.call(request.brief()).await.map(|_| Ack::done())
    }

    async fn verify(&self) -> Result<String, Failure> {
        self.check().await
    }

    async fn listen(&self, inbox: &dyn Inbox) -> Failure {
        let Err(failure) = self.read_events(inbox).await;
        failure
    }
}

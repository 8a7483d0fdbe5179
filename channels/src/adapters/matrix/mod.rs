//! The Matrix client-server API.

mod errors;
mod inbound;

use super::{deleted, preparing, reclassify, seconds, uploading};
use crate::adapters::Connected;
use crate::transport::{Answer, Api, Request, segment};
use crate::*;
use http::{HeaderValue, Method};
use serde_json::{Value, json};
use std::{collections::HashSet, sync::Arc, time::Duration};
use tokio::sync::{Mutex, OnceCell};

/// An event holds 65,536 bytes, and an edit holds its text twice. The dialect checks the bytes.
const TEXT_LIMIT: usize = 30_000;
const TYPING: Duration = seconds(30);

pub(super) const PLATFORM: Platform = Platform::new(
    "matrix",
    &[
        CredentialKey::address("homeserver", "MATRIX_HOMESERVER"),
        CredentialKey::secret("accessToken", "MATRIX_ACCESS_TOKEN"),
    ],
    profile,
    connect,
);

fn profile() -> Profile {
    let mut profile = Profile::default();
    profile.dialect = &render::MatrixHtml;
    profile.text_limit = TEXT_LIMIT;
    profile.caption_limit = TEXT_LIMIT;
    profile.edits = true;
    profile.link_previews = false;
    profile.typing = Some(TYPING);
    profile.typing_needs_stop = true;
    profile.idempotent_for = Duration::MAX;
    // Synapse's default, which counts edits and redactions.
    profile.budgets = vec![Budget::bucket(Scope::Account, 10, seconds(50))];
    profile
}

fn connect(credentials: &Credentials, transport: Transport) -> Connected {
    let api = Api::new("Matrix", ("homeserver", ""), credentials, transport)?.hiding(credentials.get("accessToken"));
    let authorization = crate::transport::authorization(credentials, "Bearer", "accessToken")?;
    Ok(Arc::new(Matrix { api, authorization, user: OnceCell::new(), encrypted: Mutex::default() }))
}

struct Matrix {
    api: Api,
    authorization: HeaderValue,
    user: OnceCell<String>,
    /// The encrypted rooms that the log has told of.
    encrypted: Mutex<HashSet<String>>,
}

impl Matrix {
    fn request(&self, method: Method, path: &str) -> Request {
        self.api.request(method, &format!("_matrix/client/v3/{path}")).authorization(&self.authorization)
    }

    fn in_room(&self, method: Method, room: &str, path: &str) -> Result<Request, Failure> {
        if !room.starts_with('!') {
            let advice = "a room's id starts with !, and is shown in its advanced settings";
            return Err(self.api.failure(FailureKind::Permanent("chat_not_found"), advice, room));
        }
        Ok(self.request(method, &format!("rooms/{}/{path}", segment(room))))
    }

    async fn call(&self, request: Request) -> Result<Value, Failure> {
        self.read(self.api.call(request).await?)
    }

    fn read(&self, answer: Answer) -> Result<Value, Failure> {
        if answer.is_success() && answer.json.is_object() {
            Ok(answer.json)
        } else {
            Err(errors::classify(&self.api, &answer))
        }
    }

    /// Gives the event's id.
    async fn put(&self, message: Outgoing<'_>, content: Value) -> Result<String, Failure> {
        let path = format!("send/m.room.message/{}", segment(message.key));
        let request = self.in_room(Method::PUT, message.address.chat(), &path)?;
        self.api.id(&self.call(request.json(content)).await?["event_id"])
    }

    async fn post(&self, message: Outgoing<'_>, mut content: Value) -> Outcome {
        content["m.relates_to"] = relation(message);
        self.put(message, content).await.map(Ack::message)
    }

    async fn event(&self, room: &str, id: &str) -> Result<Value, Failure> {
        self.call(self.in_room(Method::GET, room, &format!("event/{}", segment(id)))?.brief()).await
    }

    async fn whoami(&self) -> Result<String, Failure> {
        self.api.id(&self.call(self.request(Method::GET, "account/whoami")).await?["user_id"])
    }

    async fn user(&self) -> Result<&String, Failure> {
        self.user.get_or_try_init(|| self.whoami()).await.map_err(preparing)
    }

    /// Gives the file's `mxc://` URL.
    async fn upload(&self, mime_type: &'static str, name: &str, data: &bytes::Bytes) -> Result<String, Failure> {
        let request = self.api.request(Method::POST, "_matrix/media/v3/upload").authorization(&self.authorization);
        let answer = self.call(request.query("filename", name).bytes(mime_type, data.clone()).for_upload()).await?;
        self.api.id(&answer["content_uri"])
    }
}

#[async_trait]
impl Channel for Matrix {
    fn profile(&self) -> Profile {
        profile()
    }

    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        self.post(message, content(message.content)).await
    }

    async fn send_media(&self, media: &MediaSource, message: Outgoing<'_>) -> Outcome {
        let MediaSource::File { name, data } = media else { return Err(Failure::unsupported("attach a URL")) };
        let mime_type = media.mime_type();
        let mut content = match message.content {
            caption if caption.text().is_empty() => json!({ "body": name, "m.mentions": {} }),
            caption => content(caption),
        };
        content["msgtype"] = match mime_type.split_once('/') {
            Some((kind @ ("image" | "video" | "audio"), _)) => json!(format!("m.{kind}")),
            _ => json!("m.file"),
        };
        content["url"] = json!(self.upload(mime_type, name, data).await.map_err(uploading)?);
        content["filename"] = json!(name);
        content["info"] = json!({ "mimetype": mime_type, "size": data.len() });
        self.post(message, content).await
    }

    async fn edit(&self, id: &MessageId, message: Outgoing<'_>) -> Outcome {
        let edit = json!({
            "msgtype": "m.notice",
            "body": format!("* {}", plain_text(message.content)),
            "m.mentions": {},
            "m.new_content": content(message.content),
            "m.relates_to": { "rel_type": "m.replace", "event_id": id },
        });
        self.put(message, edit).await.map_err(|failure| match failure.kind() {
            FailureKind::Permanent("thread_not_found") => reclassify(&failure, FailureKind::MessageGone),
            _ => failure,
        })?;
        // A homeserver takes an edit of a redacted message, which nobody will ever see. Looking costs no budget.
        match self.event(message.address.chat(), id.as_str()).await {
            Ok(original) if original["unsigned"]["redacted_because"].is_object() => {
                Err(self.api.failure(FailureKind::MessageGone, "the message was removed", ""))
            }
            _ => Ok(Ack::done()),
        }
    }

    async fn delete(&self, address: &Address, id: &MessageId) -> Outcome {
        // An event is redacted once, so its id makes the transaction's.
        let path = format!("redact/{0}/redact{0}", segment(id.as_str()));
        deleted(self.call(self.in_room(Method::PUT, address.chat(), &path)?.json(json!({}))).await)
    }

    async fn typing(&self, address: &Address, on: bool) -> Outcome {
        let request = self.in_room(Method::PUT, address.chat(), &format!("typing/{}", segment(self.user().await?)))?;
        let body = json!({ "typing": on, "timeout": on.then_some(TYPING.as_secs() * 1000) });
        self.call(request.json(body).brief()).await.map(|_| Ack::done())
    }

    async fn verify(&self) -> Result<String, Failure> {
        self.whoami().await
    }

    async fn listen(&self, inbox: &dyn Inbox) -> Failure {
        let Err(failure) = self.sync(inbox).await;
        failure
    }
}

fn plain_text(rendered: &Rendered) -> &str {
    rendered.fallback().unwrap_or(rendered.text())
}

/// A notice is a bot's kind of message: other bots never answer it. Without `m.mentions`, names in `body` ping.
fn content(rendered: &Rendered) -> Value {
    let mut content = json!({ "msgtype": "m.notice", "body": plain_text(rendered), "m.mentions": {} });
    if rendered.fallback().is_some() {
        content["format"] = json!("org.matrix.custom.html");
        content["formatted_body"] = json!(rendered.text());
    }
    content
}

fn relation(message: Outgoing<'_>) -> Value {
    match (message.address.thread(), message.quote) {
        (Some(root), quote) => json!({
            "rel_type": "m.thread",
            "event_id": root,
            "is_falling_back": quote.is_none(),
            "m.in_reply_to": { "event_id": quote.or(message.address.reply_to()).map_or(root, MessageId::as_str) },
        }),
        (None, Some(quote)) => json!({ "m.in_reply_to": { "event_id": quote } }),
        (None, None) => Value::Null,
    }
}

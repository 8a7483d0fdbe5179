//! Discord's HTTP API, version 10.

mod errors;
mod inbound;

use super::{deleted, seconds};
use crate::adapters::Connected;
use crate::transport::{Answer, Api, Request, segment};
use crate::*;
use http::{HeaderValue, Method, header::USER_AGENT};
use secrecy::SecretString;
use serde_json::{Value, json};
use std::sync::Arc;
use tokio::sync::Mutex;

const TEXT_LIMIT: usize = 2000;
const SUPPRESS_EMBEDS: u8 = 4;
/// Discord refuses any other form.
const AGENT: &str = concat!("DiscordBot (https://crates.io/crates/tutur, ", env!("CARGO_PKG_VERSION"), ")");

pub(super) const PLATFORM: Platform = Platform::new(
    "discord",
    &[
        CredentialKey::secret("token", "DISCORD_BOT_TOKEN"),
        CredentialKey::address("apiRoot", "DISCORD_API_ROOT").optional(),
    ],
    profile,
    connect,
);

fn profile() -> Profile {
    use CallKind::{Delete, Edit, Send, Typing};
    let route = |kind| Budget::window(Scope::Chat, 5, seconds(5)).only(&[kind]);
    let global = Budget::window(Scope::Account, 50, seconds(1)).only(&[Send, Edit, Delete, Typing]);
    let mut profile = Profile::default();
    profile.dialect = &render::DiscordMarkdown;
    profile.text_limit = TEXT_LIMIT;
    profile.chunk_limit = TEXT_LIMIT;
    profile.caption_limit = TEXT_LIMIT;
    profile.max_lines = Some(17);
    profile.coalesce_min = Some(1500);
    profile.edits = true;
    profile.typing = Some(seconds(10));
    profile.idempotent_for = seconds(120);
    profile.budgets = vec![route(Send), route(Edit), route(Delete), route(Typing), global];
    profile
}

fn connect(credentials: &Credentials, transport: Transport) -> Connected {
    let api = Api::new("Discord", ("apiRoot", "https://discord.com/api/v10"), credentials, transport)?
        .hiding(credentials.get("token"));
    Ok(Arc::new(Discord {
        api,
        authorization: crate::transport::authorization(credentials, "Bot", "token")?,
        token: credentials.get("token").unwrap_or_default().into(),
        gateway: Mutex::default(),
    }))
}

struct Discord {
    api: Api,
    authorization: HeaderValue,
    token: SecretString,
    gateway: Mutex<inbound::Gateway>,
}

impl Discord {
    fn request(&self, method: Method, path: &str) -> Request {
        let request = self.api.request(method, path).authorization(&self.authorization);
        request.header(USER_AGENT, HeaderValue::from_static(AGENT))
    }

    /// A thread is a channel of its own.
    fn in_channel(&self, method: Method, address: &Address, path: &str) -> Request {
        self.request(method, &format!("channels/{}/{path}", segment(address.thread().unwrap_or(address.chat()))))
    }

    fn on_message(&self, method: Method, address: &Address, id: &MessageId) -> Request {
        self.in_channel(method, address, &format!("messages/{}", segment(id.as_str())))
    }

    async fn call(&self, request: Request) -> Result<Answer, Failure> {
        let answer = self.api.call(request).await?;
        if answer.is_success() { Ok(answer) } else { Err(errors::classify(&self.api, &answer)) }
    }

    async fn post(&self, request: Request) -> Outcome {
        let answer = self.call(request).await?;
        Ok(paced(Ack::message(self.api.id(&answer.json["id"])?), &answer))
    }
}

#[async_trait]
impl Channel for Discord {
    fn profile(&self) -> Profile {
        profile()
    }

    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        self.post(self.in_channel(Method::POST, message.address, "messages").json(new_message(message))).await
    }

    async fn send_media(&self, media: &MediaSource, message: Outgoing<'_>) -> Outcome {
        let MediaSource::File { name, data } = media else { return Err(Failure::unsupported("attach a URL")) };
        let mut payload = new_message(message);
        payload["attachments"] = json!([{ "id": 0, "filename": name }]);
        let request = self.in_channel(Method::POST, message.address, "messages");
        self.post(request.multipart(json!({ "payload_json": payload }), "files[0]", name, data)).await
    }

    async fn edit(&self, id: &MessageId, message: Outgoing<'_>) -> Outcome {
        let answer = self.call(self.on_message(Method::PATCH, message.address, id).json(content(message))).await?;
        self.api.id(&answer.json["id"])?;
        Ok(paced(Ack::done(), &answer))
    }

    async fn delete(&self, address: &Address, id: &MessageId) -> Outcome {
        match self.call(self.on_message(Method::DELETE, address, id)).await {
            Ok(answer) => Ok(paced(Ack::done(), &answer)),
            failed => deleted(failed),
        }
    }

    async fn typing(&self, address: &Address, on: bool) -> Outcome {
        if on {
            self.call(self.in_channel(Method::POST, address, "typing").json(json!({})).brief()).await?;
        }
        Ok(Ack::done())
    }

    async fn verify(&self) -> Result<String, Failure> {
        self.api.id(&self.call(self.request(Method::GET, "users/@me")).await?.json["username"])
    }

    async fn listen(&self, inbox: &dyn Inbox) -> Failure {
        let Err(failure) = self.run_gateway(inbox).await;
        failure
    }
}

/// An edit needs all of this too: without it, mentions are parsed afresh and embeds stay as they were.
fn content(message: Outgoing<'_>) -> Value {
    json!({
        "content": message.content.text(),
        "allowed_mentions": { "parse": [] },
        "flags": if message.link_preview { 0 } else { SUPPRESS_EMBEDS },
    })
}

fn new_message(message: Outgoing<'_>) -> Value {
    let mut body = content(message);
    body["nonce"] = json!(message.key);
    body["enforce_nonce"] = json!(true);
    body["message_reference"] = json!(message.quote.map(|id| json!({ "message_id": id, "fail_if_not_exists": false })));
    body
}

fn paced(ack: Ack, answer: &Answer) -> Ack {
    match (answer.header("x-ratelimit-remaining"), answer.wait_in("x-ratelimit-reset-after")) {
        (Some("0"), Some(reset)) => ack.with_cooldown(reset),
        _ => ack,
    }
}

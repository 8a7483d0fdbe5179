//! Slack's Web API.

mod errors;
mod inbound;

use super::{deleted, optional, seconds, uploading};
use crate::adapters::Connected;
use crate::transport::{Api, Request};
use crate::*;
use http::{HeaderValue, Method};
use serde_json::{Value, json};
use std::sync::Arc;

/// An update takes no more, though a new message would.
const TEXT_LIMIT: usize = 4000;

pub(super) const PLATFORM: Platform = Platform::new(
    "slack",
    &[
        CredentialKey::secret("botToken", "SLACK_BOT_TOKEN"),
        CredentialKey::secret("appToken", "SLACK_APP_TOKEN").optional(),
        CredentialKey::address("apiRoot", "SLACK_API_ROOT").optional(),
    ],
    profile,
    connect,
);

fn profile() -> Profile {
    let tier = |kind, calls| Budget::window(Scope::Account, calls, seconds(60)).only(&[kind]);
    let mut profile = Profile::default();
    profile.dialect = &render::SlackMrkdwn;
    profile.text_limit = TEXT_LIMIT;
    profile.caption_limit = TEXT_LIMIT;
    profile.coalesce_min = Some(1500);
    profile.edits = true;
    profile.native = Some(NativeStreaming::Append);
    profile.typing = Some(seconds(3600));
    profile.typing_needs_stop = true;
    profile.budgets = vec![
        Budget::window(Scope::Chat, 1, seconds(1)).only(&[CallKind::Send]),
        tier(CallKind::Edit, 50),
        tier(CallKind::Delete, 50),
        tier(CallKind::StreamStart, 20),
        tier(CallKind::StreamAppend, 100),
        tier(CallKind::StreamStop, 20),
    ];
    profile
}

fn connect(credentials: &Credentials, transport: Transport) -> Connected {
    let api = Api::new("Slack", ("apiRoot", "https://slack.com/api"), credentials, transport)?
        .hiding(["botToken", "appToken"].into_iter().filter_map(|name| credentials.get(name)));
    let app = credentials
        .get("appToken")
        .map(|_| crate::transport::authorization(credentials, "Bearer", "appToken"))
        .transpose()?;
    Ok(Arc::new(Slack { api, app, bot: crate::transport::authorization(credentials, "Bearer", "botToken")? }))
}

struct Slack {
    api: Api,
    bot: HeaderValue,
    app: Option<HeaderValue>,
}

impl Slack {
    fn request(&self, method: &str) -> Request {
        self.api.request(Method::POST, method).authorization(&self.bot)
    }

    async fn call(&self, request: Request) -> Result<Value, Failure> {
        // Every other method is limited for the whole workspace.
        let limited_by_chat = request.url.path().ends_with("chat.postMessage");
        let answer = self.api.call(request).await?;
        if answer.json["ok"] == true {
            Ok(answer.json)
        } else {
            Err(errors::classify(&self.api, &answer, limited_by_chat))
        }
    }

    /// A message sent to a user id or a name can be changed only by its real channel, so its id then holds that.
    async fn post(&self, method: &str, address: &Address, body: Value) -> Outcome {
        let answer = self.call(self.request(method).json(body)).await?;
        let ts = self.api.id(&answer["ts"])?;
        Ok(match answer["channel"].as_str() {
            Some(channel) if channel != address.chat() => Ack::message(format!("{channel}:{ts}")),
            _ => Ack::message(ts),
        })
    }

    async fn change(&self, method: &str, address: &Address, id: &MessageId, mut body: Value) -> Outcome {
        let (channel, ts) = id.as_str().split_once(':').unwrap_or((address.chat(), id.as_str()));
        (body["channel"], body["ts"]) = (json!(channel), json!(ts));
        self.call(self.request(method).json(body)).await.map(|_| Ack::done())
    }

    /// Gives the file's id.
    async fn upload(&self, name: &str, data: &bytes::Bytes) -> Result<String, Failure> {
        let fields = [("filename", name), ("length", &data.len().to_string())];
        let slot = self.call(self.request("files.getUploadURLExternal").form(&fields)).await?;
        let url = self.api.id(&slot["upload_url"])?.parse().map_err(|_| self.api.unreadable())?;
        let request = Request::new(Method::POST, url).bytes("application/octet-stream", data.clone());
        let answer = self.api.call(request.for_upload()).await?;
        if answer.is_success() { self.api.id(&slot["file_id"]) } else { Err(self.api.by_status(&answer, "")) }
    }
}

#[async_trait]
impl Channel for Slack {
    fn profile(&self) -> Profile {
        profile()
    }

    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        let unfurl = (!message.link_preview).then_some(false);
        let body = json!({
            "channel": message.address.chat(),
            "thread_ts": message.address.thread(),
            "text": message.content.text(),
            "mrkdwn": message.content.is_plain().then_some(false),
            "parse": "none",
            "unfurl_links": unfurl,
            "unfurl_media": unfurl,
        });
        self.post("chat.postMessage", message.address, body).await
    }

    async fn send_media(&self, media: &MediaSource, message: Outgoing<'_>) -> Outcome {
        let MediaSource::File { name, data } = media else { return Err(Failure::unsupported("attach a URL")) };
        let file = self.upload(name, data).await.map_err(uploading)?;
        let body = json!({
            "files": [{ "id": file, "title": name }],
            "channel_id": message.address.chat(),
            "thread_ts": message.address.thread(),
            "initial_comment": Some(message.content.text()).filter(|caption| !caption.is_empty()),
        });
        // Slack makes the message later and does not tell its id.
        self.call(self.request("files.completeUploadExternal").json(body)).await.map(|_| Ack::message(file))
    }

    async fn edit(&self, id: &MessageId, message: Outgoing<'_>) -> Outcome {
        self.change("chat.update", message.address, id, json!({ "text": message.content.text(), "parse": "none" }))
            .await
    }

    async fn delete(&self, address: &Address, id: &MessageId) -> Outcome {
        deleted(self.change("chat.delete", address, id, json!({})).await)
    }

    async fn typing(&self, address: &Address, on: bool) -> Outcome {
        let Some(thread) = address.thread() else { return Ok(Ack::done()) };
        let status = if on { "processing" } else { "active" };
        let body = json!({ "channel_id": address.chat(), "thread_ts": thread, "status": status });
        let request = self.request("agents.sessions.setStatus").json(body).brief();
        self.call(request).await.map(|_| Ack::done()).map_err(optional)
    }

    async fn start_stream(&self, address: &Address, markdown: &str) -> Outcome {
        let body = json!({
            "channel": address.chat(),
            "thread_ts": address.thread().ok_or_else(|| Failure::unsupported("stream outside a thread"))?,
            "recipient_user_id": address.sender(),
            "recipient_team_id": address.team(),
            "markdown_text": without_pings(markdown),
        });
        self.post("chat.startStream", address, body).await.map_err(optional)
    }

    async fn append_stream(&self, address: &Address, id: &MessageId, markdown: &str) -> Outcome {
        self.change("chat.appendStream", address, id, json!({ "markdown_text": without_pings(markdown) })).await
    }

    async fn stop_stream(&self, address: &Address, id: &MessageId, markdown: &str) -> Outcome {
        let last = (!markdown.is_empty()).then(|| without_pings(markdown));
        self.change("chat.stopStream", address, id, json!({ "markdown_text": last })).await
    }

    async fn verify(&self) -> Result<String, Failure> {
        self.api.id(&self.identity().await?["user"])
    }

    async fn listen(&self, inbox: &dyn Inbox) -> Failure {
        let Err(failure) = self.run_socket(inbox).await;
        failure
    }
}

/// Puts a word joiner after each `<` that opens a ping, or that the next append could make into one.
/// An escape would show in code, and other uses such as `<!DOCTYPE` must stay fit to copy.
fn without_pings(markdown: &str) -> String {
    const PINGS: [&str; 6] = ["@", "!here", "!channel", "!everyone", "!group", "!subteam"];
    let mut safe = String::with_capacity(markdown.len());
    let mut rest = markdown;
    while let Some((before, after)) = rest.split_once('<') {
        safe.extend([before, "<"]);
        if PINGS.iter().any(|ping| ping.bytes().zip(after.bytes()).all(|(a, b)| a.eq_ignore_ascii_case(&b))) {
            safe.push('\u{2060}');
        }
        rest = after;
    }
    safe + rest
}

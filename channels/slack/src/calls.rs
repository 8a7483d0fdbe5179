//! Slack's Web API.

use crate::tokens::without_pings;
use crate::{Slack, buttons, cards, errors, wire};
use serde::{Serialize, de::DeserializeOwned};
use std::time::Duration;
use tokio::time::sleep;
use tutur_channel_core::{
    Ack, Address, Bytes, Channel, Failure, Inbox, IncomingFile, MediaSource, MessageId, Outcome, Outgoing, Person,
    Profile, Quote, StreamPart, async_trait, http::Method,
};
use tutur_transport::{Lanes, Request, classify, json::Empty};

/// The pause, in milliseconds, before each look at whether a file has been shared.
const SHARING_CHECKS: [u64; 5] = [250, 500, 1000, 2000, 4000];
/// How long sharing is given when it cannot be watched, as without the scope `files:read`.
const SHARING_UNSEEN: Duration = Duration::from_secs(2);

impl Slack {
    pub(crate) fn request(&self, method: &str) -> Request {
        self.api.request(Method::POST, method).authorization(&self.bot)
    }

    pub(crate) async fn call<T: DeserializeOwned>(&self, request: Request) -> Result<T, Failure> {
        // Other methods are limited for the whole workspace. So are those for files, but they count as sends, and must
        // not hold the text of other chats.
        let method = request.url().path().rsplit('/').next().unwrap_or_default();
        let limited_by_chat = method == "chat.postMessage" || method.starts_with("files.");
        let answer = self.api.call(request).await?;
        let status = answer.json::<wire::Status>().unwrap_or_default();
        if status.ok {
            self.api.read(&answer)
        } else {
            Err(errors::classify(&self.api, &answer, &status, limited_by_chat))
        }
    }

    /// A message sent to a user id or a name can be changed only by its real channel, so its id then holds that.
    async fn post(&self, method: &str, address: &Address, body: impl Serialize) -> Outcome {
        let wire::Posted { ts, channel } = self.call(self.request(method).json(body)).await?;
        Ok(match channel {
            Some(channel) if channel != address.chat() => Ack::message(format!("{channel}:{ts}")),
            _ => Ack::message(ts),
        })
    }

    /// A call that makes no new message.
    async fn change(&self, request: Request) -> Outcome {
        self.call::<Empty>(request).await.map(|_| Ack::done())
    }

    /// Slack makes a file's message only after it has answered, and the next text must not overtake it.
    async fn wait_until_shared(&self, file: &str) {
        for pause in SHARING_CHECKS {
            sleep(Duration::from_millis(pause)).await;
            match self.call::<wire::FileInfo>(self.request("files.info").form(&[("file", file)]).brief()).await {
                Ok(info) if info.file.shares.is_empty() => {}
                Ok(_) => return,
                Err(_) => return sleep(SHARING_UNSEEN).await,
            }
        }
    }

    /// Gives the file's id.
    async fn upload(&self, name: &str, data: &Bytes) -> Result<String, Failure> {
        let fields = [("filename", name), ("length", &data.len().to_string())];
        let slot: wire::UploadSlot = self.call(self.request("files.getUploadURLExternal").form(&fields)).await?;
        let url = slot.upload_url.parse().map_err(|_| self.api.unreadable())?;
        let request = Request::new(Method::POST, url).bytes("application/octet-stream", data.clone());
        let answer = self.api.call(request.for_upload()).await?;
        if answer.is_success() { Ok(slot.file_id) } else { Err(self.api.by_status(&answer, "")) }
    }
}

#[async_trait]
impl Channel for Slack {
    fn profile(&self) -> Profile {
        crate::profile()
    }

    async fn send(&self, message: Outgoing<'_>) -> Outcome {
        let unfurl = (!message.link_preview).then_some(false);
        let body = wire::PostMessage {
            channel: message.address.chat(),
            thread_ts: message.address.thread(),
            text: message.content.text(),
            blocks: Some(buttons::blocks_of(message)?).filter(|blocks| !blocks.is_empty()),
            mrkdwn: message.content.is_plain().then_some(false),
            parse: "none",
            unfurl_links: unfurl,
            unfurl_media: unfurl,
        };
        self.post("chat.postMessage", message.address, body)
            .await
            .map_err(|failure| errors::of_message(failure, message.content))
    }

    async fn send_media(&self, media: &MediaSource, message: Outgoing<'_>) -> Outcome {
        let MediaSource::File { name, data } = media else { return Err(Failure::unsupported("attach a URL")) };
        if message.buttons.is_some_and(|buttons| !buttons.is_empty()) {
            return Err(Failure::unsupported("put buttons under a file"));
        }
        let file = self.upload(name, data).await.map_err(classify::upload)?;
        let chat = message.address.chat();
        let is_user = chat.starts_with(['U', 'W']);
        let body = wire::CompleteUpload {
            files: [wire::UploadedFile { id: &file, title: name }],
            channel_id: (!is_user).then_some(chat),
            channels: is_user.then_some(chat),
            thread_ts: message.address.thread(),
            initial_comment: Some(message.content.text()).filter(|caption| !caption.is_empty()),
        };
        self.change(self.request("files.completeUploadExternal").json(body)).await?;
        self.wait_until_shared(&file).await;
        // Slack does not tell the message's id.
        Ok(Ack::message(file))
    }

    async fn edit(&self, id: &MessageId, message: Outgoing<'_>) -> Outcome {
        let body = wire::Update {
            message: message_ref(message.address, id),
            text: message.content.text(),
            blocks: buttons::blocks_of(message)?,
            parse: "none",
        };
        self.change(self.request("chat.update").json(body))
            .await
            .map_err(|failure| errors::of_message(failure, message.content))
    }

    async fn delete(&self, address: &Address, id: &MessageId) -> Outcome {
        classify::deletion(self.change(self.request("chat.delete").json(message_ref(address, id))).await)
    }

    async fn typing(&self, address: &Address, on: bool) -> Outcome {
        let Some(thread_ts) = address.thread() else { return Ok(Ack::done()) };
        let body =
            wire::SetStatus { channel_id: address.chat(), thread_ts, status: if on { "processing" } else { "active" } };
        self.change(self.request("agents.sessions.setStatus").json(body).brief()).await.map_err(classify::optional)
    }

    async fn start_stream(&self, address: &Address, markdown: &str) -> Outcome {
        self.write_stream(StreamPart::new(address, None, markdown)).await
    }

    async fn append_stream(&self, address: &Address, id: &MessageId, markdown: &str) -> Outcome {
        self.write_stream(StreamPart::new(address, Some(id), markdown)).await
    }

    async fn stop_stream(&self, address: &Address, id: &MessageId, markdown: &str) -> Outcome {
        let mut part = StreamPart::new(address, Some(id), markdown);
        part.is_last = true;
        self.write_stream(part).await
    }

    async fn write_stream(&self, part: StreamPart<'_>) -> Outcome {
        let (address, markdown) = (part.address, without_pings(part.markdown, part.mentions, !part.is_last));
        // Slack takes `markdown_text` or `chunks`, and the same one for the whole of a stream.
        let chunks = cards::chunks(&part);
        let markdown = Some(markdown).filter(|_| chunks.is_none());
        if let Some(id) = part.id {
            let method = if part.is_last { "chat.stopStream" } else { "chat.appendStream" };
            let markdown_text = markdown.filter(|markdown| !part.is_last || !markdown.is_empty());
            let body = wire::ContinueStream { message: message_ref(address, id), markdown_text, chunks };
            return self.change(self.request(method).json(body)).await;
        }
        let body = wire::StartStream {
            channel: address.chat(),
            thread_ts: address.thread().ok_or_else(|| Failure::unsupported("stream outside a thread"))?,
            recipient_user_id: address.sender(),
            recipient_team_id: address.team(),
            markdown_text: markdown,
            task_display_mode: chunks.is_some().then_some("plan"),
            chunks,
        };
        self.post("chat.startStream", address, body).await.map_err(classify::optional)
    }

    async fn verify(&self) -> Result<String, Failure> {
        Ok(self.identity().await?.user)
    }

    async fn listen(&self, inbox: &dyn Inbox) -> Failure {
        let Err(failure) = Lanes::run(|lanes| self.run_socket(inbox, lanes)).await;
        failure
    }

    async fn download(&self, file: &IncomingFile, limit: usize) -> Result<Bytes, Failure> {
        self.fetch(file, limit).await
    }

    async fn look_up(&self, address: &Address, id: &MessageId) -> Result<Quote, Failure> {
        self.find_message(message_ref(address, id)).await
    }

    async fn describe_sender(&self, address: &Address) -> Result<Person, Failure> {
        let user = address.sender().ok_or_else(|| Failure::unsupported("look up a user without an id"))?;
        self.people.find(user, self.find_person(user)).await
    }
}

fn message_ref<'a>(address: &'a Address, id: &'a MessageId) -> wire::MessageRef<'a> {
    let (channel, ts) = id.as_str().split_once(':').unwrap_or((address.chat(), id.as_str()));
    wire::MessageRef { channel, ts }
}

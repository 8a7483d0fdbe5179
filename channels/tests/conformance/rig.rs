//! An adapter connected to its simulator, or to a server that always gives one answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tutur_channels::simulator::{Message, Simulator};
use tutur_channels::*;

const TOKEN: &str = r#"{"code":0,"tenant_access_token":"t-simulated","expire":7200}"#;

pub(crate) struct Rig {
    pub(crate) id: &'static str,
    pub(crate) simulator: Simulator,
    pub(crate) channel: Arc<dyn Channel>,
    pub(crate) profile: Profile,
    pub(crate) chat: Address,
    pub(crate) root: String,
    keys: AtomicU32,
}

impl Rig {
    /// Over HTTP, with no pace.
    pub(crate) async fn http(id: &'static str) -> Self {
        let mut rig = Self::in_process(id).await;
        rig.simulator.set_pace(false);
        rig.root = rig.simulator.listen().await.unwrap();
        rig.channel = rig.connect(&rig.root, &[]).unwrap();
        rig
    }

    pub(crate) async fn in_process(id: &'static str) -> Self {
        let simulator = Simulator::new(id).unwrap();
        crate::recording::record(&simulator);
        let (channel, chat) = (simulator.channel(), Address::new(simulator.private_chat()));
        let root = Simulator::IN_PROCESS.to_owned();
        Self { id, profile: channel.profile(), simulator, channel, chat, root, keys: AtomicU32::new(0) }
    }

    /// Another adapter, with some credentials replaced.
    pub(crate) fn connect(&self, root: &str, changes: &[(&str, &str)]) -> Result<Arc<dyn Channel>, Failure> {
        let mut credentials: Credentials = self.simulator.credentials(root).into_iter().collect();
        for (name, value) in changes {
            credentials.insert(*name, *value);
        }
        let channel = self.simulator.platform().connect(&credentials, Transport::http())?;
        channel.use_notes(Arc::new(crate::msteams::Notes::default()));
        Ok(channel)
    }

    /// Points the adapter at a server that gives this answer to everything but signing in. `status` may be followed by
    /// headers.
    pub(crate) async fn answer_with(&mut self, status: &str, body: &str) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        self.root = format!("http://{}", listener.local_addr().unwrap());
        // A server apart from the API that signs the bot in goes on working.
        let login_root = self.simulator.listen().await.unwrap();
        self.channel = self.connect(&self.root, &[("loginRoot", &login_root)]).unwrap();
        let body = body.replace("ROOT", &self.root);
        let response = |status: &str, body: &str| {
            format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
        };
        let (answer, token) = (response(status, &body), response("200 OK", TOKEN));
        tokio::spawn(async move {
            while let Ok((mut socket, _)) = listener.accept().await {
                let mut line = String::new();
                BufReader::new(&mut socket).read_line(&mut line).await.unwrap();
                socket
                    .write_all(if line.contains("/tenant_access_token/") { &token } else { &answer }.as_bytes())
                    .await
                    .unwrap();
                socket.shutdown().await.ok();
                socket.read_to_end(&mut Vec::new()).await.ok();
            }
        });
    }

    pub(crate) fn is(&self, platforms: &[&str]) -> bool {
        platforms.contains(&self.id)
    }

    pub(crate) fn key(&self) -> String {
        format!("key{}", self.keys.fetch_add(1, Ordering::Relaxed))
    }

    pub(crate) fn render(&self, markdown: &str) -> Rendered {
        self.profile.dialect.render(markdown, RenderOptions::default())
    }

    pub(crate) async fn send(&self, markdown: &str) -> Outcome {
        self.send_to(&self.chat, markdown).await
    }

    pub(crate) async fn send_to(&self, address: &Address, markdown: &str) -> Outcome {
        self.channel.send(Outgoing::new(address, &self.render(markdown), &self.key())).await
    }

    /// Sends a message that must arrive.
    pub(crate) async fn sent(&self, markdown: &str) -> MessageId {
        self.send(markdown).await.unwrap().id().unwrap().clone()
    }

    pub(crate) async fn edit(&self, id: &MessageId, markdown: &str) -> Outcome {
        self.channel.edit(id, Outgoing::new(&self.chat, &self.render(markdown), &self.key())).await
    }

    pub(crate) async fn attach(&self, address: &Address, media: &Media, caption: &str) -> Outcome {
        self.channel.send_media(media.source(), Outgoing::new(address, &self.render(caption), &self.key())).await
    }

    pub(crate) fn texts(&self) -> Vec<String> {
        self.simulator.texts(self.chat.chat())
    }

    pub(crate) fn last(&self) -> Message {
        self.simulator.messages(self.chat.chat()).pop().unwrap()
    }

    /// The sample group, in its thread if the platform has threads.
    pub(crate) fn in_thread(&self) -> Address {
        self.simulator.thread().into_iter().fold(Address::new(self.simulator.group()), Address::with_thread)
    }
}

#[track_caller]
pub(crate) fn kind<T: std::fmt::Debug>(result: Result<T, Failure>) -> FailureKind {
    result.unwrap_err().kind().clone()
}

//! A bot's side of incoming messages.

use crate::rig::Rig;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::{task::JoinHandle, time::timeout};
use tutur_channels::simulator::Simulator;
use tutur_channels::{Channel, Failure, Inbox, Incoming, async_trait, receive};

struct Queue {
    messages: UnboundedSender<Incoming>,
    cursor: Arc<Mutex<Option<String>>>,
    allows_all: Arc<Mutex<bool>>,
}

#[async_trait]
impl Inbox for Queue {
    async fn deliver(&self, message: Incoming) {
        self.messages.send(message).unwrap();
    }

    async fn cursor(&self) -> Option<String> {
        self.cursor.lock().unwrap().clone()
    }

    async fn save_cursor(&self, cursor: &str) {
        *self.cursor.lock().unwrap() = Some(cursor.to_owned());
    }

    fn allows(&self, sender: &str) -> bool {
        sender.starts_with("@user") || *self.allows_all.lock().unwrap()
    }
}

pub(crate) struct Listener {
    messages: UnboundedReceiver<Incoming>,
    pub(crate) allows_all: Arc<Mutex<bool>>,
    pub(crate) task: JoinHandle<Failure>,
}

impl Listener {
    pub(crate) async fn start(rig: &Rig) -> Self {
        let listener = Self::resume(rig, Arc::default());
        if !rig.profile.webhooks {
            rig.simulator.listening().await;
        }
        listener
    }

    pub(crate) fn resume(rig: &Rig, cursor: Arc<Mutex<Option<String>>>) -> Self {
        let ((sender, messages), allows_all) = (unbounded_channel(), Arc::<Mutex<bool>>::default());
        let (inbox, channel, simulator) = (
            Queue { messages: sender, cursor, allows_all: allows_all.clone() },
            rig.channel.clone(),
            rig.simulator.clone(),
        );
        let task = match rig.id {
            "whatsapp" => tokio::spawn(post_webhooks(simulator, channel, inbox)),
            _ if rig.profile.webhooks => tokio::spawn(hand_over_requests(simulator, channel, inbox)),
            _ => tokio::spawn(async move { receive(&*channel, &inbox).await }),
        };
        Self { messages, allows_all, task }
    }

    pub(crate) async fn next(&mut self) -> Incoming {
        timeout(Duration::from_secs(300), self.messages.recv()).await.expect("a message").expect("still listening")
    }
}

/// Drops repeats, as a gateway does.
async fn hand_over_requests(simulator: Simulator, channel: Arc<dyn Channel>, inbox: Queue) -> Failure {
    let (mut changes, seen) = (simulator.changes(), tutur_channels::RecentMessages::default());
    loop {
        let request = simulator.take_webhook_request(Default::default()).unwrap();
        for message in channel.handle_webhook(request).await.unwrap().messages {
            if seen.is_new(&message) {
                inbox.deliver(message).await;
            }
        }
        changes.changed().await.unwrap();
    }
}

async fn post_webhooks(simulator: Simulator, channel: Arc<dyn Channel>, inbox: Queue) -> Failure {
    let mut changes = simulator.changes();
    loop {
        let webhook = simulator.take_webhook();
        for message in channel.webhook(Some(&webhook.signature), webhook.body.as_bytes()).unwrap() {
            inbox.deliver(message).await;
        }
        changes.changed().await.unwrap();
    }
}

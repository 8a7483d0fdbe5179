#![doc = include_str!("../README.md")]

mod action;
pub mod conformance;
mod fault;
mod feed;
mod listen;
pub mod markup;
mod observers;
mod pace;
mod received;
mod records;
mod said;
pub mod server;
mod users;
mod wire;
mod world;

pub use fault::Fault;
pub use feed::{Condition, Disconnect};
pub use listen::ExtraRoute;
pub use records::{Attachment, Call, CallOutcome, Message, Span, Style};
pub use said::{Pressed, Said, UserFile};

use observers::Observers;
use server::{Rules, Server};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, time::Duration};
use tokio::{sync::watch, time::Instant};
use tutur_channel_core::{Address, CallKind, Channel, Platform, Transport};
use world::World;

/// One account on a simulated platform. Clones are the same account.
#[derive(Clone)]
pub struct Simulator(Arc<Shared>);

struct Shared {
    server: &'static dyn Server,
    world: Mutex<World>,
    /// Apart from the world, so that a closure that decides on faults may look at the chats.
    faults: Mutex<fault::Plan>,
    changes: watch::Sender<()>,
    request_observers: Observers<server::Received>,
    event_observers: Observers<serde_json::Value>,
}

/// Connecting.
impl Simulator {
    /// A root for [`credentials`](Self::credentials) that only [`transport`](Self::transport) can reach.
    pub const IN_PROCESS: &str = "http://127.0.0.1:0";

    /// A new account on the platform that this server stands in for.
    pub fn new(server: &'static dyn Server) -> Self {
        let world = Mutex::new(World::new(server.rules()));
        Self(Arc::new(Shared {
            server,
            world,
            faults: Mutex::default(),
            changes: watch::Sender::new(()),
            request_observers: Observers::default(),
            event_observers: Observers::default(),
        }))
    }

    /// The platform that it stands in for.
    pub fn platform(&self) -> &'static Platform {
        self.0.server.platform()
    }

    /// A transport that hands every call to this simulator, whatever its host, with no socket.
    pub fn transport(&self) -> Transport {
        tutur_transport::over(self.clone())
    }

    /// The settings of its account, for a simulator that answers at `root`.
    pub fn credentials(&self, root: &str) -> Vec<(&'static str, String)> {
        let Rules { root_key, other_root_keys, credentials, .. } = self.rules();
        let roots = other_root_keys.iter().chain([root_key]).map(|name| (*name, root.to_owned()));
        credentials.iter().map(|(name, value)| (*name, (*value).to_owned())).chain(roots).collect()
    }

    /// The real adapter, connected in process.
    pub fn channel(&self) -> Arc<dyn Channel> {
        let credentials = self.credentials(Self::IN_PROCESS).into_iter().collect();
        self.0
            .server
            .platform()
            .connect(&credentials, self.transport())
            .expect("a simulator's own credentials are valid")
    }

    /// The id of a private chat with [`user`](Self::user). Any other well-formed id works too.
    pub fn private_chat(&self) -> &'static str {
        self.rules().private_chat
    }

    /// That chat, with all that the platform needs to show typing and native streams in it.
    pub fn address(&self) -> Address {
        self.0.server.complete_address(Address::new(self.private_chat()))
    }

    /// The id of a group. WhatsApp has none, and gives a second private chat.
    pub fn group(&self) -> &'static str {
        self.rules().group
    }

    /// The id of a thread of that group, on platforms that have threads.
    pub fn thread(&self) -> Option<&'static str> {
        self.rules().thread
    }

    /// The id of a user.
    pub fn user(&self) -> &'static str {
        self.rules().user
    }

    /// The id of a message that can be quoted. So can any well-formed id that was not deleted.
    pub fn quotable(&self) -> String {
        (self.rules().message_id)(41)
    }

    fn rules(&self) -> &'static Rules {
        self.0.server.rules()
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.0.world.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut World) -> T) -> T {
        let result = change(&mut self.world());
        self.0.changes.send_replace(());
        result
    }
}

/// Looking.
impl Simulator {
    /// The bot's messages that remain in a chat and its threads, oldest first.
    pub fn messages(&self, chat: &str) -> Vec<Message> {
        self.world().chats.get(chat).map(|chat| chat.messages.clone()).unwrap_or_default()
    }

    /// The one of those messages that has this id, or had it before an edit.
    pub fn message(&self, chat: &str, id: &str) -> Option<Message> {
        let mut world = self.world();
        let chat = world.chats.get_mut(chat)?;
        let id = chat.renamed.get(id).map_or(id, String::as_str).to_owned();
        chat.find(&id).ok().cloned()
    }

    /// The visible text of a chat's messages.
    pub fn texts(&self, chat: &str) -> Vec<String> {
        self.messages(chat).into_iter().map(|message| message.text).collect()
    }

    /// The native draft that shows now.
    pub fn draft(&self, chat: &str) -> Option<Message> {
        let (draft, until) = self.world().chats.get(chat)?.draft.clone()?;
        (Instant::now() < until).then_some(draft)
    }

    /// Whether typing shows now.
    pub fn is_typing(&self, chat: &str) -> bool {
        self.world().chats.get(chat).is_some_and(|chat| chat.typing.values().any(|until| Instant::now() < *until))
    }

    /// Every call so far that has a [`CallKind`], in order of arrival.
    pub fn calls(&self) -> Vec<Call> {
        self.world().calls.clone()
    }

    /// The same, and forgets them.
    pub fn take_calls(&self) -> Vec<Call> {
        std::mem::take(&mut self.world().calls)
    }

    /// Shows `observer` every HTTP request as it arrives.
    pub fn observe_requests(&self, observer: impl Fn(&server::Received) + Send + Sync + 'static) {
        self.0.request_observers.add(observer);
    }

    /// The moment from which [`Call::at`] and [`Message::at`] count.
    pub fn started(&self) -> Instant {
        self.world().started
    }

    /// Wakes at each call or other change, but not when typing or a draft runs out.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.0.changes.subscribe()
    }

    /// Waits until `done` holds, asking after each change.
    pub async fn until(&self, mut done: impl FnMut(&Self) -> bool) {
        let mut changes = self.changes();
        while !done(self) && changes.changed().await.is_ok() {}
    }
}

/// Changing the rules and the chats.
impl Simulator {
    /// Takes its first id and cursor from the clock. A bot that remembers an earlier simulator would otherwise take new
    /// messages for ones that it has had. Call it before anything else.
    pub fn number_by_the_clock(&self) {
        self.world().number_from(std::time::UNIX_EPOCH.elapsed().unwrap_or_default());
    }

    /// Turns the platform's pace on or off. It starts on.
    pub fn set_pace(&self, enforced: bool) {
        self.world().pace.enforced = enforced;
    }

    /// Refuses text above this size, in the platform's unit; on Matrix, in visible characters.
    pub fn set_text_limit(&self, limit: usize) {
        self.world().text_limit = limit.min(self.rules().text_limit);
    }

    /// Files a Discord thread under its channel. Discord's calls name only the thread, which is else a chat of its own.
    pub fn add_thread(&self, chat: &str, thread: &str) {
        self.world().parents.insert(thread.to_owned(), chat.to_owned());
    }

    /// A user deletes a message: the bot's, or one that it would quote.
    pub fn delete_message(&self, chat: &str, id: &str) {
        self.change(|world| world.delete(chat, id));
    }

    /// Ends every native stream and draft, as time does.
    pub fn expire_streams(&self) {
        self.change(World::expire_streams);
    }

    /// Undoes [`Fault::Blocked`] and [`Fault::ChatGone`].
    pub fn reopen(&self, chat: &str) {
        self.world().chat(chat).closed = None;
    }

    /// Treats every request as [`Fault::Refused`] for this long, and drops the connections that listen.
    pub fn down_for(&self, time: Duration) {
        self.world().down_until = Instant::now() + time;
        self.disconnect(Disconnect::Abrupt);
    }

    /// Fails the next call of one of these kinds; of any kind if none is given.
    pub fn fail_next(&self, kinds: &[CallKind], fault: Fault) {
        self.fail_nth(1, kinds, fault);
    }

    /// Fails the `n`th such call from now, counting from 1.
    pub fn fail_nth(&self, n: usize, kinds: &[CallKind], fault: Fault) {
        self.faults().script(n, kinds, fault);
    }

    /// Asks `decide` about each call that no scripted fault takes. It replaces the last such closure.
    pub fn fail_with(&self, decide: impl FnMut(&Call) -> Option<Fault> + Send + 'static) {
        self.faults().decide = Some(Box::new(decide));
    }

    fn faults(&self) -> MutexGuard<'_, fault::Plan> {
        self.0.faults.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Simulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Simulator").field(&self.0.server.platform().id()).finish()
    }
}

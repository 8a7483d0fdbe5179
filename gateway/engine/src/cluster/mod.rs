//! An engine as one of several nodes on a [`SharedStore`].
//!
//! One task keeps the node's `lease`. Another reads the `news`: it takes and gives up `accounts` as they are to be
//! `spread`, claims their replies, and goes on `following` those whose input is not complete. A reply that is opened
//! on an account that the node does not own is a `relay`. All else reaches an owner in `letters`.

mod accounts;
mod following;
mod lease;
mod letters;
mod news;
mod period;
mod relay;
mod spread;
mod tenure;

pub(crate) use lease::Renewal;
pub(crate) use letters::{ANSWER_WITHIN, HEARD};
pub(crate) use news::LOOK_EVERY;
pub use period::{Hold, Period};
pub use tenure::Tenure;

use crate::outbox::{Joined, Queue};
use crate::replies::Replies;
use crate::shared_store::SharedStore;
use crate::{Error, ErrorKind};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::{Arc, Weak};
use tokio::runtime::Handle;
use tokio::sync::{Notify, oneshot, watch};

pub(crate) struct Node {
    replies: Weak<Replies>,
    /// Only for the tasks on `runtime`. Others go through [`call`](Self::call).
    store: Arc<dyn SharedStore>,
    queue: Arc<Queue>,
    runtime: Handle,
    state: Mutex<State>,
    /// By account. One that has ended is here until its lease is released.
    tenures: watch::Sender<HashMap<String, Tenure>>,
    renewal: watch::Sender<Renewal>,
    /// Why the store cannot be used now.
    trouble: watch::Sender<Option<Error>>,
    relays: Period,
    look_soon: Notify,
    /// The number of the latest look at the news that has ended, with its term.
    looked: watch::Sender<(u64, Result<Period, Error>)>,
}

#[derive(Default)]
struct State {
    epoch: u64,
    /// It lasts as long as the epoch.
    term: Period,
    looks_begun: u64,
    must_review: bool,
    /// The relayed replies, each with who waits for its stored receipt.
    awaited: HashMap<Arc<str>, oneshot::Sender<Option<String>>>,
    nodes: usize,
    accounts_taken: u64,
    leases_lost: u64,
}

impl State {
    fn begin_look(&mut self) -> u64 {
        self.looks_begun += 1;
        self.looks_begun
    }
}

/// What a node knows of itself, for monitoring.
#[derive(Clone, Copy, Debug)]
pub struct NodeStats {
    /// Its number.
    pub epoch: u64,
    /// How many nodes there were when it last looked.
    pub nodes: usize,
    /// How often it has become an account's owner.
    pub accounts_taken: u64,
    /// How often the others have taken it for dead.
    pub leases_lost: u64,
    /// How long ago it renewed its lease.
    pub lease_age: std::time::Duration,
}

fn stopped() -> Error {
    Error::new(ErrorKind::Busy, "Tutur has shut down")
}

impl Node {
    pub(crate) fn new(replies: Weak<Replies>, joined: Joined) -> Arc<Self> {
        let Joined { store, queue, runtime, epoch, renewal } = joined;
        Arc::new(Self {
            replies,
            store,
            queue,
            runtime,
            state: Mutex::new(State { epoch, ..State::default() }),
            tenures: watch::Sender::default(),
            renewal: watch::Sender::new(renewal),
            trouble: watch::Sender::new(None),
            relays: Period::default(),
            look_soon: Notify::new(),
            looked: watch::Sender::new((0, Err(stopped()))),
        })
    }

    /// Its tasks end with the outbox's thread.
    pub(crate) fn start(self: &Arc<Self>) {
        tracing::info!("joined the database as node {}", self.state.lock().epoch);
        let node = self.clone();
        self.runtime.spawn(async move {
            tokio::select! {
                biased;
                () = node.queue.closed() => drop(node.trouble.send_replace(Some(stopped()))),
                () = node.clone().keep_lease() => {}
            }
        });
        self.start_term();
    }

    fn start_term(self: &Arc<Self>) {
        let (node, term) = (self.clone(), self.term());
        self.runtime.spawn(async move {
            tokio::select! {
                biased;
                () = node.queue.closed() => {}
                _ = term.run(node.clone().watch_for_news()) => {}
            }
        });
    }

    fn replies(&self) -> Result<Arc<Replies>, Error> {
        self.replies.upgrade().ok_or_else(stopped)
    }

    pub(crate) fn term(&self) -> Period {
        self.state.lock().term.clone()
    }

    /// Calls the store from any thread, after every change that was made before.
    async fn call<T: Send + 'static, F: Future<Output = Result<T, Error>> + Send + 'static>(
        &self,
        call: impl FnOnce(Arc<dyn SharedStore>) -> F + Send + 'static,
    ) -> Result<T, Error> {
        let store = self.store.clone();
        self.queue.query(move |_| call(store)).await
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        self.trouble.borrow().clone().map_or(Ok(()), Err)
    }

    /// For a caller that should be refused, and not kept waiting, while the database cannot be used.
    pub(crate) async fn unless_away<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let mut trouble = self.trouble.subscribe();
        let trouble = async { trouble.wait_for(Option::is_some).await.ok().and_then(|it| it.clone()) };
        tokio::select! {
            biased;
            error = trouble => Err(error.unwrap_or_else(stopped)),
            done = work => done,
        }
    }

    pub(crate) async fn request_cancel(&self, id: &str) -> Result<(), Error> {
        let id = id.to_owned();
        self.call(|store| async move { store.request_cancel(&id).await }).await
    }

    /// The config has changed, or the node is leaving.
    pub(crate) fn review_accounts(&self) {
        self.state.lock().must_review = true;
        self.look_soon.notify_one();
    }

    /// The tenure of this account, if it lasts.
    pub(crate) fn tenure(&self, account: &str) -> Option<Tenure> {
        self.tenures.borrow().get(account).filter(|tenure| !tenure.period().has_ended()).cloned()
    }

    /// Waits until this node owns the account.
    pub(crate) async fn next_tenure(&self, account: &str) -> Tenure {
        let mut changes = self.tenures.subscribe();
        loop {
            if let Some(tenure) = self.tenure(account) {
                return tenure;
            }
            let _ = changes.changed().await;
        }
    }

    /// Starts the work whenever this node may call for the account, and drops it whenever it may not, until it is done.
    pub(crate) async fn while_owner<F: Future>(&self, account: &str, work: impl Fn() -> F) -> F::Output {
        loop {
            let tenure = self.next_tenure(account).await;
            if let Some(done) = tenure.run_calls(work()).await {
                return done;
            }
        }
    }

    fn is_giving_up(&self, account: &str) -> bool {
        self.tenures.borrow().get(account).is_some_and(|tenure| tenure.period().has_ended())
    }

    fn change_tenures(&self, change: impl FnOnce(&mut HashMap<String, Tenure>)) {
        self.tenures.send_modify(change);
    }

    pub(crate) fn stats(&self) -> NodeStats {
        let State { epoch, nodes, accounts_taken, leases_lost, .. } = *self.state.lock();
        NodeStats { epoch, nodes, accounts_taken, leases_lost, lease_age: self.renewal.borrow().age() }
    }
}

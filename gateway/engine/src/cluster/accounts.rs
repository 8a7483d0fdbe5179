//! Takes accounts and gives them up.

use super::following::Following;
use super::{Node, Period, Tenure, spread};
use crate::Error;
use crate::questions::KEY_PREFIX;
use crate::shared_store::{LEASE, Member, SILENT_AFTER, account_key};
use futures_util::future::join_all;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::task::JoinHandle;
use tokio::time::timeout;

/// After an outage every lease has run out, so the nodes get this long to come back before any is taken for dead.
const STEADY_BEFORE_REMOVING: Duration = Duration::from_secs(5);
/// How long calls in flight are awaited when the node stops, and when it only shares its accounts out.
const LAST_CALLS_TO_LEAVE: Duration = Duration::from_millis(1200);
const LAST_CALLS_TO_SHARE: Duration = Duration::from_secs(10);

/// The node's accounts during one term.
pub(super) struct Accounts {
    node: Arc<Node>,
    term: Period,
    /// What the store was last told.
    offered: Option<(Vec<String>, bool)>,
    giving_up: HashMap<String, JoinHandle<Option<()>>>,
}

impl Accounts {
    pub(super) fn new(node: Arc<Node>) -> Self {
        Self { term: node.term(), node, offered: None, giving_up: HashMap::new() }
    }

    /// Does this node's part in spreading the accounts.
    pub(super) async fn review(&mut self, following: &mut Following) -> Result<(), Error> {
        let (node, epoch) = (self.node.clone(), self.node.state.lock().epoch);
        let is_leaving = self.offer().await?;
        // Before the leases are read, or one that has just been released could pass for a new one.
        self.giving_up.retain(|_, task| !task.is_finished());
        let mut nodes = node.store.nodes().await?;
        let renewal = *node.renewal.borrow();
        let is_steady = renewal.steady_since.elapsed() >= STEADY_BEFORE_REMOVING && renewal.age() < SILENT_AFTER;
        if let Some(dead) = nodes.iter().find(|it| is_steady && it.silent_for >= LEASE) {
            tracing::warn!("node {} on {:?} has not renewed its lease, and is removed", dead.epoch, dead.host);
            node.store.remove_expired().await?;
            nodes = node.store.nodes().await?;
        }
        let is_free = |account: &str| nodes.iter().all(|it| it.accounts.iter().all(|owned| owned != account));
        let wanted = spread::owners(&nodes).into_iter().filter(|(it, owner)| *owner == epoch && is_free(it));
        let wanted: Vec<_> = wanted.map(|(account, _)| account.to_owned()).collect();
        if !wanted.is_empty() {
            node.store.lease(&wanted).await?;
            nodes = node.store.nodes().await?;
        }
        node.state.lock().nodes = nodes.len();

        let Some(own) = nodes.iter().find(|it| it.epoch == epoch) else { return Ok(()) };
        let (owners, mut gained) = (spread::owners(&nodes), Vec::new());
        for account in &own.accounts {
            match node.tenure(account) {
                _ if self.giving_up.contains_key(account) => {}
                None => gained.push(account.clone()),
                Some(tenure) if owners.get(&**account) != Some(&epoch) || self.is_needless(own, account) => {
                    tenure.period().end();
                    let task = give_up(node.clone(), tenure, is_leaving);
                    let term = self.term.clone();
                    self.giving_up.insert(account.clone(), tokio::spawn(async move { term.run(task).await }));
                }
                Some(_) => {}
            }
        }
        if gained.is_empty() { Ok(()) } else { self.take_up(gained, following).await }
    }

    /// Tells the store what the config in force can serve. Gives whether the node is leaving.
    async fn offer(&mut self) -> Result<bool, Error> {
        let replies = self.node.replies()?;
        let (setup, is_leaving) = (replies.setup(), replies.registry.lock().closing);
        drop(replies);
        let working = setup.accounts().filter(|(_, account)| account.is_ok());
        let offer = (Vec::from_iter(working.map(|(it, _)| account_key(&it.channel, &it.name))), is_leaving);
        if self.offered.as_ref() != Some(&offer) {
            self.node.store.offer(&offer.0, is_leaving).await?;
            self.offered = Some(offer);
        }
        Ok(is_leaving)
    }

    /// An account that has left every config is kept until its open replies have ended.
    fn is_needless(&self, own: &Member, account: &String) -> bool {
        let is_busy = || self.node.replies().is_ok_and(|replies| replies.registry.lock().has_reply_on(account));
        own.outdated.contains(account) || !own.offers.contains(account) && !is_busy()
    }

    /// Others learn of a tenure only once its questions and replies are in memory.
    async fn take_up(&self, accounts: Vec<String>, following: &mut Following) -> Result<(), Error> {
        let node = &self.node;
        let questions =
            node.call(|store| async move { store.notes_under(KEY_PREFIX, tutur_channels::unix_millis()).await });
        let questions = questions.await?;
        let claimed = node.store.claim_up_to(&accounts, u64::MAX).await?;
        let replies = node.replies()?;
        let tenure = |it: &String| (it.clone(), Tenure::new(it.clone(), node.renewal.subscribe(), self.term.clone()));
        let tenures: HashMap<_, _> = accounts.iter().map(tenure).collect();
        replies.questions.restore(
            &questions,
            |target| tenures.contains_key(&target.account_key()),
            |id| claimed.iter().any(|it| it.reply.id == id),
        );
        following.resume(&replies, claimed, |account| tenures.get(account).cloned());
        for (account, tenure) in tenures {
            tracing::info!("this node now owns {account}");
            node.answer_requests(&tenure);
            node.change_tenures(|all| drop(all.insert(account, tenure)));
            node.state.lock().accounts_taken += 1;
        }
        Ok(())
    }
}

async fn give_up(node: Arc<Node>, tenure: Tenure, is_leaving: bool) {
    let account = tenure.account().unwrap_or_default().to_owned();
    let _ =
        timeout(if is_leaving { LAST_CALLS_TO_LEAVE } else { LAST_CALLS_TO_SHARE }, tenure.period().released()).await;
    tenure.abandon_calls();
    tenure.period().released().await;
    // After the replies, which wait for their questions to be stored.
    let Ok(questions) = node.replies().map(|replies| replies.questions.hand_over(&tenure)) else { return };
    questions.await;
    let name = account.clone();
    match node.call(|store| async move { store.release(&name).await }).await {
        Ok(()) => tracing::info!("this node has given up {account}"),
        // Leaving the database frees all of a node's accounts.
        Err(_) if node.queue.is_closed() => {}
        Err(error) => tracing::error!("cannot give up {account}: {error}"),
    }
    node.change_tenures(|all| drop(all.remove(&account)));
    node.look_soon.notify_one();
}

/// The node has been removed, so nothing more of it can be stored.
pub(super) async fn lose_all(node: &Node) {
    let mut tenures = Vec::new();
    node.change_tenures(|all| tenures.extend(all.drain().map(|(_, tenure)| tenure)));
    for tenure in &tenures {
        tenure.period().end();
        tenure.abandon_calls();
    }
    if let Ok(questions) = node.replies().map(|replies| replies.questions.forget_all()) {
        questions.await;
    }
    join_all(tenures.iter().map(|tenure| tenure.period().released())).await;
}

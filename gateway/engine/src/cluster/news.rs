//! Asks the store what concerns this node, several times a second, and acts on it.

use super::accounts::Accounts;
use super::following::Following;
use super::{Node, Period};
use crate::Error;
use crate::shared_store::Interest;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout};

pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(100);
/// On a busy node, replies that open within this time of one another share a look.
const LEAST_PAUSE: Duration = Duration::from_millis(4);
/// With fewer replies open, there are few to share a look, and a pause would only hold each up.
const BUSY_FROM: usize = 32;
const REVIEW_EVERY: Duration = Duration::from_secs(1);

struct Watch {
    node: Arc<Node>,
    accounts: Accounts,
    following: Following,
    layout: String,
    review_at: Instant,
}

impl Node {
    /// Runs for one term.
    pub(super) async fn watch_for_news(self: Arc<Self>) {
        let (term, node) = (self.term(), self.clone());
        let (accounts, following) = (Accounts::new(node.clone()), Following::new(term.clone()));
        let mut watch = Watch { node, accounts, following, layout: String::new(), review_at: Instant::now() };
        let mut had_failed = false;
        loop {
            let (began, number) = (Instant::now(), self.state.lock().begin_look());
            let looked = watch.look().await;
            if let Some(error) = looked.as_ref().err().filter(|_| !had_failed && self.replies().is_ok()) {
                tracing::error!("{error}");
            }
            had_failed = looked.is_err();
            self.looked.send_modify(|latest| *latest = (number, looked.map(|()| term.clone())));
            let mut pause = Duration::ZERO;
            if had_failed || self.replies().is_ok_and(|replies| replies.registry.lock().handles() >= BUSY_FROM) {
                // However many replies are followed, looking takes at most half of the time.
                pause = began.elapsed().clamp(LEAST_PAUSE, LOOK_EVERY);
                sleep(pause).await;
            }
            let _ = timeout(LOOK_EVERY - pause, self.look_soon.notified()).await;
        }
    }

    /// Takes up all that the store had before this call, so that a new reply overtakes none that another node has
    /// accepted. Gives the term in which that was done.
    pub(crate) async fn catch_up(&self) -> Result<Period, Error> {
        let (mut looked, begun) = (self.looked.subscribe(), self.state.lock().looks_begun);
        self.look_soon.notify_one();
        self.unless_away(async {
            looked.wait_for(|(number, _)| *number > begun).await.map_err(|_| super::stopped())?.1.clone()
        })
        .await
    }
}

impl Watch {
    async fn look(&mut self) -> Result<(), Error> {
        let node = self.node.clone();
        let expiry = node.replies()?.setup().config.gateway().limits.expiry;
        let interest = Interest {
            followed: self.following.positions(),
            awaited: node.state.lock().awaited.keys().map(ToString::to_string).collect(),
            expired_before: tutur_channels::unix_millis().saturating_sub(expiry.as_millis() as u64),
        };
        let mut news = node.store.news(&interest).await?;
        self.following.apply(&*node.replies()?, &mut news);
        for (id, receipt) in news.ended {
            let waiter = node.state.lock().awaited.remove(&*id);
            waiter.map(|waiter| waiter.send(receipt));
        }
        news.with_letters.iter().filter_map(|it| node.tenure(it)).for_each(|it| it.letters().send_replace(()));

        // One that is being given up, or has yet to be taken up, has a lease but no tenure that lasts.
        news.waiting.retain(|(account, _)| !node.is_giving_up(account));
        let must_review = std::mem::take(&mut node.state.lock().must_review);
        let is_new = |(account, _): &(String, u64)| node.tenure(account).is_none();
        if must_review
            || news.layout != self.layout
            || self.review_at <= Instant::now()
            || news.waiting.iter().any(is_new)
        {
            self.accounts.review(&mut self.following).await?;
            (self.layout, self.review_at) = (news.layout, Instant::now() + REVIEW_EVERY);
        }
        if let Some(latest) = news.waiting.iter().map(|(_, number)| *number).max() {
            let accounts = news.waiting.into_iter().map(|(account, _)| account).filter(|it| !node.is_giving_up(it));
            let claimed = node.store.claim_up_to(&Vec::from_iter(accounts), latest).await?;
            self.following.resume(&node.replies()?, claimed, |account| node.tenure(account));
        }
        Ok(())
    }
}

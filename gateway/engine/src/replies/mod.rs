//! Opens, resumes and concludes replies.

mod open;
mod resume;
mod run;

pub(crate) use resume::restarted;

use crate::cluster::{Node, Tenure};
use crate::outbox::Outbox;
use crate::questions::{Asker, Listeners};
use crate::registry::Registry;
use crate::reply::{InputQueue, Memory, SharedReply};
use crate::setup::{Channels, Setup};
use crate::workers::Workers;
use crate::{Error, Observer, Receipt, Target, Ticket, undelivered};
use parking_lot::Mutex;
use rand::rngs::StdRng;
use std::sync::Arc;
use tutur_channels::{Account, QueuePlace};
use tutur_config::Settings;
use tutur_streams::redact::Patterns;

pub(crate) struct Replies {
    pub(crate) setup: Mutex<Arc<Setup>>,
    pub(crate) channels: Channels,
    pub(crate) registry: Mutex<Registry>,
    pub(crate) memory: Arc<Memory>,
    pub(crate) outbox: Option<Arc<Outbox>>,
    pub(crate) redactions: Vec<Arc<Patterns>>,
    pub(crate) observer: Option<Observer>,
    pub(crate) rng: Mutex<StdRng>,
    pub(crate) workers: Workers,
    pub(crate) undelivered: undelivered::Counts,
    pub(crate) questions: crate::Questions,
    pub(crate) unprompted: Option<crate::UnpromptedObserver>,
    /// `None` unless the engine listens itself.
    pub(crate) listeners: Option<Listeners>,
    /// `None` unless the store is shared.
    pub(crate) node: Option<Arc<Node>>,
    /// The tenure of every account, if there is no node.
    pub(crate) sole_tenure: Tenure,
}

fn place(shared: &SharedReply, account: &Account, target: &Target) -> QueuePlace {
    let place = account.place(target.address().clone());
    shared.input.keep_order_by(place.clone());
    place
}

impl Replies {
    pub(crate) fn setup(&self) -> Arc<Setup> {
        self.setup.lock().clone()
    }

    /// `None` while another node owns the account, or none does.
    pub(crate) fn tenure(&self, account: impl FnOnce() -> String) -> Option<Tenure> {
        self.node.as_ref().map_or_else(|| Some(self.sole_tenure.clone()), |node| node.tenure(&account()))
    }

    /// See [`Node::unless_away`].
    pub(crate) async fn unless_away<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        match &self.node {
            Some(node) => Box::pin(node.unless_away(work)).await,
            None => work.await,
        }
    }

    pub(crate) async fn stop_thread(&self, target: &Target) -> usize {
        let tickets = self.registry.lock().tickets_in(target);
        let (count, closed) = self.questions.close_thread(target);
        tickets.iter().for_each(Ticket::cancel);
        let _ = closed.await;
        tickets.len() + count
    }

    fn share(
        self: &Arc<Self>,
        id: &str,
        target: &Target,
        setup: &Setup,
        settings: Settings,
        is_resumed: bool,
    ) -> Arc<SharedReply> {
        let input = InputQueue::new(self.memory.clone(), setup.config.gateway().limits, &settings);
        let is_bound = || setup.config.binding(target.channel(), target.account().unwrap_or_default()).is_some();
        if !settings.by_bot && self.unprompted.is_some() && is_bound() {
            input.keep_copy();
        }
        let (id, receipt) = (Arc::<str>::from(id), tokio::sync::watch::Sender::new(None));
        let asker = Arc::new(Asker::new(self, id.clone(), target.clone(), settings));
        Arc::new(SharedReply { id, asker, input, receipt, is_resumed })
    }

    /// Forgets a reply, and tells those who wait for it.
    fn end(&self, shared: &SharedReply, receipt: Receipt) {
        // First, so that no more input comes once the id is free.
        shared.input.clear();
        self.registry.lock().remove(shared);
        shared.receipt.send_replace(Some(receipt));
    }

    pub(crate) async fn past_receipt(&self, id: &str) -> Result<Option<Receipt>, Error> {
        let recent = self.registry.lock().recent(id);
        let Some(outbox) = self.outbox.as_ref().filter(|_| recent.is_none()) else { return Ok(recent) };
        let Some((mut receipt, target)) = outbox.receipt(id).await? else { return Ok(None) };
        let has_webhooks = |target: &Target| {
            self.setup().account(target.channel(), target.account()).is_ok_and(|(_, it)| it.profile().webhooks)
        };
        if let Some(target) = target.filter(has_webhooks) {
            undelivered::add_to(&mut receipt, &target, outbox).await?;
        }
        Ok(Some(receipt))
    }
}

//! Takes an account's conversations up when this gateway becomes its owner, and lets them go when it no longer is.

use super::Shared;
use super::message::Conversation;
use parking_lot::Mutex;
use std::sync::Arc;
use tokio::sync::SetOnce;
use tutur_engine::{Hold, Target, Tenure};

/// The tenures that last, each with whether it has been taken up.
#[derive(Default)]
pub(super) struct Tenures(Mutex<Vec<(Tenure, Arc<SetOnce<()>>)>>);

impl Shared {
    pub(super) fn tenure_of(&self, target: &Target) -> Option<Tenure> {
        self.engine.tenure((target.channel(), target.account().unwrap_or_default()))
    }

    /// Takes this channel's account up whenever this gateway gets it.
    pub(super) async fn take_up_each_tenure(self: Arc<Self>, channel: String, account: String) {
        loop {
            let tenure = self.engine.next_tenure((&channel, &account)).await;
            self.take_up(&tenure).await;
            tenure.period().ended().await;
        }
    }

    /// Returns once what the last owner accepted and did not answer is queued, which is done once.
    pub(super) async fn take_up(self: &Arc<Self>, tenure: &Tenure) {
        tenure.period().run(self.start_serving(tenure).wait()).await;
    }

    fn start_serving(self: &Arc<Self>, tenure: &Tenure) -> Arc<SetOnce<()>> {
        let mut known = self.tenures.0.lock();
        known.retain(|(it, _)| !it.period().has_ended());
        if let Some((_, taken_up)) = known.iter().find(|(it, _)| it.is(tenure)) {
            return taken_up.clone();
        }
        let taken_up = Arc::<SetOnce<()>>::default();
        known.push((tenure.clone(), taken_up.clone()));
        if let Some(hold) = tenure.period().hold() {
            self.runtime.spawn(self.clone().serve(tenure.clone(), taken_up.clone(), hold));
        }
        taken_up
    }

    /// The hold sees to it that this has ended when the next tenure begins.
    async fn serve(self: Arc<Self>, tenure: Tenure, taken_up: Arc<SetOnce<()>>, _hold: Hold) {
        let is_covered = |conversation: &Conversation| conversation.account().is_some_and(|it| tenure.covers(&it));
        let let_go = || {
            self.queues.lock().leave(is_covered);
            // An agent's program knows nothing of the turns that another node takes.
            self.backends.forget(is_covered);
        };
        // A turn may have outlasted the last tenure, and left something behind.
        let_go();
        tenure.period().run(self.restore(&tenure)).await;
        let _ = taken_up.set(());
        let at = tenure.account().and_then(|account| account.split_once('/')).unwrap_or_default();
        self.engine.take_passed(&tenure, |heard| self.take_passed(at, heard)).await;
        tenure.period().ended().await;
        let_go();
    }
}

//! Carries on with a reply from the outbox, or records why that cannot be done.

use super::run::Delivery;
use super::{Replies, place};
use crate::cluster::Tenure;
use crate::outbox::{Content, Unfinished};
use crate::reply::{Launch, SharedReply, Step};
use rand::RngExt;
use std::sync::Arc;
use std::time::Duration;
use tutur_channels::{Checkpoint, Halt, Problem, Report, unix_millis};

pub(crate) fn restarted() -> Problem {
    Problem::new("restarted", "Tutur was restarted before the input was complete")
}

impl Replies {
    /// Without a tenure the reply can only be ended: no node has its account.
    pub(crate) fn resume(self: &Arc<Self>, reply: Unfinished, tenure: Option<Tenure>) -> Option<Arc<SharedReply>> {
        let Unfinished { id, target, settings, content, active_at, log, is_followed } = reply;
        let (failure, Content { steps, cancelled, checkpoint, .. }) = (content.failure(), content);
        let setup = self.setup();
        let limits = setup.config.gateway().limits;
        let shared = self.share(&id, &target, &setup, settings, true);
        match self.node {
            Some(_) => self.registry.lock().add_claimed(&shared),
            None if matches!(self.registry.lock().admit(&shared, usize::MAX), Ok(None)) => {}
            None => return None,
        }
        shared.asker.restore(&steps);
        if cancelled {
            shared.asker.close_all();
        }
        let are_parcels_out = steps.iter().filter(|step| step.is_parcel()).count() <= checkpoint.parcels_taken();
        let text_bytes = steps.iter().filter(|step| matches!(step, Step::Text(_))).map(Step::text_bytes).sum();
        shared.input.restore(steps);
        // However long it waited for an answer, it has nothing to send that could be out of date.
        let only_waited = are_parcels_out && shared.input.ends_in_question();
        shared.input.record_to(log);
        if !is_followed {
            shared.input.close(Some(restarted()));
        }

        let is_old = Duration::from_millis(unix_millis().saturating_sub(active_at)) > limits.expiry;
        let expired = is_old && !only_waited || tenure.is_none();
        let account = setup.account(target.channel(), target.account());
        let halt = match &account {
            _ if cancelled => Some(Halt::Cancelled),
            _ if failure.is_some() => failure.map(Halt::Failed),
            _ if expired => Some(Halt::Failed(Problem::new("expired", "the reply expired in the outbox"))),
            account => account.as_ref().err().map(|error| Halt::Failed(error.problem())),
        };
        let owned = tenure.and_then(|tenure| Some((tenure.period().hold()?, tenure)));
        let delivery = match (account.ok().filter(|_| halt.is_none() || checkpoint.has_status()), owned) {
            (Some((_, account)), Some((hold, tenure))) => {
                let launch = Launch {
                    shared: shared.clone(),
                    account: account.clone(),
                    place: place(&shared, account, &target),
                    // One that is followed from its start is shown as if it had been opened here.
                    resume: Some(checkpoint).filter(|it| !is_followed || *it != Checkpoint::default()),
                    replayed_text: is_followed.then_some(text_bytes),
                    halt,
                    // Its reader hears the producer, and so watches for silence.
                    idle: if is_followed { Duration::MAX } else { limits.idle },
                    expiry: limits.expiry,
                    seed: self.rng.lock().random(),
                    tap: None,
                    gate: tenure.gate(),
                };
                Delivery::Here { launch: Box::new(launch), tenure, hold, reads_input: false }
            }
            (_, owned) => Delivery::Over(Box::new(Report::at(checkpoint, halt)), owned.map(|(hold, _)| hold)),
        };
        self.run(shared.clone(), delivery, false);
        Some(shared)
    }
}

//! One reply through the real pipeline and adapter into a simulator, on a paused clock.

use super::Model;
use super::recording::{Recorder, Recording, millis};
use crate::sync::lock;
use crate::{Config, ReplyOptions, Target, Tutur};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tracing::subscriber::NoSubscriber;
use tutur_channels::platforms;
use tutur_channels::simulator::Simulator;

/// The same reply and settings always give the same pauses.
const SEED: u64 = 7;

pub(crate) struct Rehearsal<'a> {
    pub(crate) model: &'a Model,
    pub(crate) config: Config,
    pub(crate) channel: &'a str,
    pub(crate) account: Option<&'a str>,
    pub(crate) agent: Option<&'a str>,
    pub(crate) bounds: Bounds,
}

/// The most work that a rehearsal may be.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub(crate) calls: usize,
    pub(crate) hours: u64,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum RehearsalError {
    #[error("there is no simulator of `{0}`")]
    UnknownChannel(String),
    #[error(transparent)]
    Refused(#[from] crate::Error),
    #[error("this takes more than {0} calls to the platform; try a shorter reply, a faster model or larger blocks")]
    TooManyCalls(usize),
    #[error("this takes more than {0} h to deliver; try a shorter reply, a faster model or shorter pauses")]
    TooLong(u64),
    #[error("cannot start the simulation: {0}")]
    Runtime(#[from] std::io::Error),
}

impl Rehearsal<'_> {
    /// Blocks for as long as the work takes, which is far less than the time that is simulated.
    pub(crate) fn record(self) -> Result<Recording, RehearsalError> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build()?;
        // The recording tells of what the log would, and nobody is to take a simulated failure for a real one.
        let _quiet = tracing::subscriber::set_default(NoSubscriber::new());
        tokio::task::LocalSet::new().block_on(&runtime, self.run())
    }

    async fn run(self) -> Result<Recording, RehearsalError> {
        let Self { model, config, channel, account, agent, bounds } = self;
        // Every platform is replaced, so no adapter is given the config's credentials or a way to the network.
        let simulators: Vec<_> = platforms().iter().filter_map(|platform| Simulator::new(platform.id())).collect();
        let simulator = simulators.iter().find(|simulator| simulator.platform().id() == channel);
        let simulator = simulator.ok_or_else(|| RehearsalError::UnknownChannel(channel.to_owned()))?;
        let builder = simulators.iter().fold(Tutur::builder(config).seed(SEED), |builder, simulator| {
            builder.shared_channel(simulator.platform().id(), simulator.channel())
        });
        let tutur = builder.start_here()?;

        let recorder = Arc::new(Mutex::new(Recorder::default()));
        let started = simulator.started();
        let now = move || millis(started.elapsed());
        let tap = {
            let (recorder, simulator) = (recorder.clone(), simulator.clone());
            Arc::new(move |sighting| {
                let mut recorder = lock(&recorder);
                recorder.take_calls(&simulator);
                recorder.note(now(), sighting);
            })
        };
        let target = account.into_iter().fold(target(simulator), Target::with_account);
        let reply = tutur.open_as(agent, target, ReplyOptions::default().with_tap(tap)).await?;
        let delivery = async {
            // If the reply takes no more, its receipt says why.
            let _ = model.write(&reply).await;
            (now(), reply.finish().await)
        };
        let too_many_calls = simulator.until(|simulator| {
            let mut recorder = lock(&recorder);
            recorder.take_calls(simulator);
            recorder.steps.len() > bounds.calls
        });
        let (written, receipt) = tokio::select! {
            biased;
            () = too_many_calls => return Err(RehearsalError::TooManyCalls(bounds.calls)),
            () = tokio::time::sleep(Duration::from_hours(bounds.hours)) => {
                return Err(RehearsalError::TooLong(bounds.hours));
            }
            delivered = delivery => delivered,
        };
        Ok(std::mem::take(&mut *lock(&recorder)).finish(written, now(), receipt))
    }
}

fn target(simulator: &Simulator) -> Target {
    let target = Target::new(simulator.platform().id(), simulator.private_chat());
    match simulator.platform().id() {
        // Slack shows typing, and streams, only in a thread.
        "slack" => target.with_thread(simulator.quotable()).with_sender(simulator.user()).with_team("T0001"),
        _ => target,
    }
}

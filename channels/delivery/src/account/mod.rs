//! One account on a platform: its adapter, its budgets and a queue for each chat.

mod account_gate;
mod alarms;
mod chat;
mod class;
mod lines;
mod meter;
mod place;
mod schedule;
mod thread;

pub(crate) use class::Class;
pub(crate) use place::Permit;
pub use place::QueuePlace;

use crate::{Address, Budget, Channel, FailureKind, Profile};
use actix::{Actor, Addr, ArbiterHandle, AsyncContext, Context, Handler, Message, SpawnHandle};
use lines::ReplyId;
use schedule::{Destination, Grant, Schedule, Usage};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tokio::sync::{oneshot, watch};
use tokio::time::Instant;

/// A handle on the actor that paces one account. Every [`Courier`](crate::Courier) of the account asks it for a permit
/// before each call, so all replies share its budgets and none interleave. The actor stops with its last handle.
#[derive(Clone)]
pub struct Account {
    actor: Addr<AccountActor>,
    shared: Arc<Shared>,
}

struct Shared {
    channel: Arc<dyn Channel>,
    profile: Profile,
    replies: AtomicU64,
    calls: AtomicU64,
    rate_limited: AtomicU64,
    failures_in_a_row: AtomicU64,
    cleanups: watch::Sender<()>,
}

/// What an account has done, and what it holds now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AccountStats {
    /// Calls made to the platform.
    pub calls: u64,
    /// Calls that the platform answered with a rate limit.
    pub rate_limited: u64,
    /// How many of the latest calls found the platform down, or the credentials refused.
    pub failures_in_a_row: u64,
    /// Replies waiting to make a call.
    pub waiting: usize,
    /// Chats that are in use or whose budgets have not yet recovered.
    pub chats: usize,
}

impl Account {
    /// Starts the account on the current arbiter, at the channel's published pace.
    ///
    /// # Panics
    /// Outside an actix system.
    pub fn start(channel: Arc<dyn Channel>) -> Self {
        Self::with_actor(channel, AccountActor::start)
    }

    /// Starts the account on another arbiter.
    pub fn start_in(arbiter: &ArbiterHandle, channel: Arc<dyn Channel>) -> Self {
        Self::with_actor(channel, |actor| AccountActor::start_in_arbiter(arbiter, |_| actor))
    }

    fn with_actor(channel: Arc<dyn Channel>, start: impl FnOnce(AccountActor) -> Addr<AccountActor>) -> Self {
        let profile = channel.profile();
        let schedule = Schedule::new(profile.budgets.clone(), Instant::now().into_std());
        let [replies, calls, rate_limited, failures_in_a_row] = Default::default();
        let cleanups = watch::Sender::new(());
        let shared = Arc::new(Shared { channel, profile, replies, calls, rate_limited, failures_in_a_row, cleanups });
        Self { actor: start(AccountActor { schedule, timer: None }), shared }
    }

    /// Replaces the budgets. With none, calls go at once, though a rate limit from the platform is still obeyed.
    pub fn set_budgets(&self, budgets: Vec<Budget>) {
        self.actor.do_send(Command::Budgets(budgets));
    }

    /// The adapter.
    pub fn channel(&self) -> &Arc<dyn Channel> {
        &self.shared.channel
    }

    /// What the channel can do.
    pub fn profile(&self) -> &Profile {
        &self.shared.profile
    }

    /// A place for one reply to `address`.
    pub fn place(&self, address: Address) -> QueuePlace {
        QueuePlace::new(self.clone(), address, self.shared.replies.fetch_add(1, Relaxed), false)
    }

    /// A place that keeps to the chat's pace but waits for no reply, for showing an [outcome](crate::Parcel::Outcome).
    pub fn place_apart(&self, address: Address) -> QueuePlace {
        QueuePlace::new(self.clone(), address, self.shared.replies.fetch_add(1, Relaxed), true)
    }

    /// Waits for the couriers that have given their report, but still wait for a rate limit to turn typing off.
    pub async fn cleaned_up(&self) {
        self.shared.cleanups.closed().await;
    }

    /// Counts for monitoring.
    pub async fn stats(&self) -> AccountStats {
        let (answer, load) = oneshot::channel();
        self.actor.do_send(Command::Load(answer));
        let (chats, waiting) = load.await.unwrap_or_default();
        let Shared { calls, rate_limited, failures_in_a_row, .. } = &*self.shared;
        let [calls, rate_limited, failures_in_a_row] =
            [calls, rate_limited, failures_in_a_row].map(|it| it.load(Relaxed));
        AccountStats { calls, rate_limited, failures_in_a_row, waiting, chats }
    }

    pub(crate) fn count_call(&self, failure: Option<&FailureKind>) {
        self.shared.calls.fetch_add(1, Relaxed);
        self.shared.rate_limited.fetch_add(failure.is_some_and(FailureKind::is_rate_limit).into(), Relaxed);
        match failure {
            Some(FailureKind::Transient | FailureKind::Uncertain)
            | Some(FailureKind::Permanent("unauthorized" | "unreachable")) => {
                self.shared.failures_in_a_row.fetch_add(1, Relaxed);
            }
            // No call was made.
            Some(FailureKind::Unsupported) => {}
            _ => self.shared.failures_in_a_row.store(0, Relaxed),
        }
    }

    /// Counts a courier among those that [`cleaned_up`](Self::cleaned_up) waits for, until the result is dropped.
    pub(crate) fn count_cleanup(&self) -> watch::Receiver<()> {
        self.shared.cleanups.subscribe()
    }
}

enum Command {
    Enter(ReplyId, Destination),
    Complete(ReplyId),
    Reclaim(ReplyId),
    StepAside(ReplyId),
    Leave(ReplyId),
    Request(ReplyId, Class, Instant, oneshot::Sender<Permit>),
    Return(Grant, Usage),
    Budgets(Vec<Budget>),
    Load(oneshot::Sender<(usize, usize)>),
}

impl Message for Command {
    type Result = ();
}

struct AccountActor {
    schedule: Schedule<oneshot::Sender<Permit>>,
    timer: Option<(std::time::Instant, SpawnHandle)>,
}

impl Actor for AccountActor {
    type Context = Context<Self>;
}

impl AccountActor {
    fn grant_permits(&mut self, ctx: &mut Context<Self>) {
        let now = Instant::now().into_std();
        while let Some((grant, requester)) = self.schedule.poll_grant(now) {
            // A permit that nobody takes is dropped, and so comes back unused.
            let _ = requester.send(Permit { actor: ctx.address(), grant, usage: Usage::default() });
        }
        let Some(deadline) = self.schedule.deadline(now) else { return };
        if self.timer.is_some_and(|(armed, _)| armed <= deadline) {
            return;
        }
        if let Some((_, timer)) = self.timer {
            ctx.cancel_future(timer);
        }
        let timer = ctx.run_later(deadline.saturating_duration_since(now), |actor, ctx| {
            actor.timer = None;
            actor.grant_permits(ctx);
        });
        self.timer = Some((deadline, timer));
    }
}

impl Handler<Command> for AccountActor {
    type Result = ();

    fn handle(&mut self, command: Command, ctx: &mut Context<Self>) {
        let now = Instant::now().into_std();
        match command {
            Command::Request(reply, class, not_before, grant) => {
                self.schedule.handle_request(reply, class, not_before.into_std(), grant, now);
            }
            Command::Return(grant, usage) => self.schedule.handle_return(grant, usage, now),
            Command::Enter(reply, to) => self.schedule.handle_enter(reply, to, now),
            Command::Complete(reply) => self.schedule.handle_complete(reply, now),
            Command::Reclaim(reply) => self.schedule.handle_reclaim(reply, now),
            Command::StepAside(reply) => self.schedule.handle_step_aside(reply, now),
            Command::Leave(reply) => self.schedule.handle_leave(reply, now),
            Command::Budgets(budgets) => self.schedule.handle_budgets(budgets, now),
            Command::Load(answer) => drop(answer.send(self.schedule.load())),
        }
        self.grant_permits(ctx);
    }
}

//! One account on a platform: its adapter, its budgets and a queue for each chat.

mod chat;
mod meter;
mod schedule;

pub(crate) use chat::{Class, Seat};
pub(crate) use schedule::Usage;

use crate::{Address, Budget, Channel, Profile};
use actix::{Actor, Addr, ArbiterHandle, AsyncContext, Context, Handler, Message, SpawnHandle};
use schedule::Schedule;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tokio::sync::oneshot;
use tokio::time::Instant;

/// A handle on the actor that paces one account. Every [`Courier`](crate::Courier) of the account asks it for a turn
/// before each call, so all replies share its budgets and none interleave. The actor stops with its last handle.
#[derive(Clone)]
pub struct Account {
    actor: Addr<AccountActor>,
    shared: Arc<Shared>,
}

struct Shared {
    channel: Arc<dyn Channel>,
    profile: Profile,
    seats: AtomicU64,
    calls: AtomicU64,
    rate_limited: AtomicU64,
}

/// What an account has done, and what it holds now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AccountStats {
    /// Calls made to the platform.
    pub calls: u64,
    /// Calls that the platform answered with a rate limit.
    pub rate_limited: u64,
    /// Replies waiting for a turn.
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
        let [seats, calls, rate_limited] = Default::default();
        let shared = Arc::new(Shared { channel, profile, seats, calls, rate_limited });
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

    /// Counts for monitoring.
    pub async fn stats(&self) -> AccountStats {
        let (answer, load) = oneshot::channel();
        self.actor.do_send(Command::Load(answer));
        let (chats, waiting) = load.await.unwrap_or_default();
        let Shared { calls, rate_limited, .. } = &*self.shared;
        AccountStats { calls: calls.load(Relaxed), rate_limited: rate_limited.load(Relaxed), waiting, chats }
    }

    pub(crate) fn count_call(&self, rate_limited: bool) {
        self.shared.calls.fetch_add(1, Relaxed);
        self.shared.rate_limited.fetch_add(rate_limited.into(), Relaxed);
    }

    pub(crate) fn seat(&self, address: &Address) -> Booking {
        let seat = Seat {
            id: self.shared.seats.fetch_add(1, Relaxed),
            chat: address.chat().into(),
            thread: address.thread().map(Arc::from),
            group: self.shared.channel.is_group(address.chat()),
        };
        Booking { actor: self.actor.clone(), seat }
    }
}

/// A seat that is given up when dropped, whatever ended the reply.
pub(crate) struct Booking {
    actor: Addr<AccountActor>,
    seat: Seat,
}

impl Booking {
    /// Takes back the thread that this reply held in an earlier process, unless another has it.
    pub(crate) fn reclaim(&self) {
        self.actor.do_send(Command::Reclaim(self.seat.clone()));
    }

    pub(crate) fn request(&self, class: Class, not_before: Instant) -> oneshot::Receiver<Turn> {
        let (grant, turn) = oneshot::channel();
        self.actor.do_send(Command::Request(self.seat.clone(), class, not_before, grant));
        turn
    }
}

impl Drop for Booking {
    fn drop(&mut self) {
        self.actor.do_send(Command::Leave(self.seat.clone()));
    }
}

/// The right to make one call. Dropping it passes the chat on.
pub(crate) struct Turn {
    actor: Addr<AccountActor>,
    seat: Seat,
    class: Class,
    pub(crate) usage: Usage,
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.actor.do_send(Command::Return(self.seat.clone(), self.class, self.usage));
    }
}

enum Command {
    Request(Seat, Class, Instant, oneshot::Sender<Turn>),
    Return(Seat, Class, Usage),
    Reclaim(Seat),
    Leave(Seat),
    Budgets(Vec<Budget>),
    Load(oneshot::Sender<(usize, usize)>),
}

impl Message for Command {
    type Result = ();
}

struct AccountActor {
    schedule: Schedule<oneshot::Sender<Turn>>,
    timer: Option<(std::time::Instant, SpawnHandle)>,
}

impl Actor for AccountActor {
    type Context = Context<Self>;
}

impl AccountActor {
    fn grant_turns(&mut self, ctx: &mut Context<Self>) {
        let now = Instant::now().into_std();
        while let Some(waiter) = self.schedule.poll_turn(now) {
            let (seat, class) = (waiter.seat, waiter.class);
            // A turn that nobody takes is dropped, and so comes back unused.
            let _ = waiter.token.send(Turn { actor: ctx.address(), seat, class, usage: Usage::default() });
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
            actor.grant_turns(ctx);
        });
        self.timer = Some((deadline, timer));
    }
}

impl Handler<Command> for AccountActor {
    type Result = ();

    fn handle(&mut self, command: Command, ctx: &mut Context<Self>) {
        let now = Instant::now().into_std();
        match command {
            Command::Request(seat, class, not_before, grant) => {
                self.schedule.handle_request(seat, class, not_before.into_std(), grant, now);
            }
            Command::Return(seat, class, usage) => self.schedule.handle_return(&seat, class, usage, now),
            Command::Reclaim(seat) => self.schedule.handle_reclaim(&seat, now),
            Command::Leave(seat) => self.schedule.handle_leave(&seat, now),
            Command::Budgets(budgets) => self.schedule.handle_budgets(budgets, now),
            Command::Load(answer) => drop(answer.send(self.schedule.load())),
        }
        self.grant_turns(ctx);
    }
}

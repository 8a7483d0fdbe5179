//! Decides which of one conversation's messages make a turn, and when. It does no I/O, and is given the time.

use super::work::{Signal, Stop, Task, Work};
use crate::message::Message;
use std::collections::VecDeque;
use std::time::Duration;
use tokio::sync::watch;
use tutur_config::{BotSettings, WhileBusy};

/// How many turns and commands may wait behind the one that runs.
pub(crate) const MOST_WAITING: usize = 10;

#[derive(Default)]
pub(crate) struct Queue {
    waiting: VecDeque<Work>,
    running: Vec<Running>,
    /// The user has been told that the queue is full, and the bot has not caught up since.
    told_full: bool,
}

struct Running {
    id: String,
    /// `None` once its messages have gone back to wait for another turn.
    work: Option<Work>,
    signal: watch::Sender<Signal>,
    stage: Stage,
    /// A question has been answered since it began, so doing it again could repeat what that led to.
    is_acted_on: bool,
}

/// How far a turn has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stage {
    /// The backend is answering.
    Answering,
    /// It waits for a user's answer with its response open, and other turns need not wait for it.
    Parked,
    /// It has finished, and the reply is being delivered.
    Delivering,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Admission {
    Taken,
    Full { tell: bool },
}

pub(crate) enum Next {
    Start(Work, Stop),
    /// Ask again after this long, or after a change.
    Wait(Duration),
    Idle,
}

/// What an edit has changed.
#[derive(Debug, PartialEq)]
pub(crate) enum Edited {
    /// A message that waits, which is now this.
    Waiting(Message),
    /// One in a turn that runs. That is stopped, and `new` waits in place of `old`.
    Running { old: Message, new: Box<Message> },
}

impl Running {
    fn send(&self, signal: Signal) {
        self.signal.send_if_modified(|sent| *sent < signal && std::mem::replace(sent, signal) != signal);
    }

    fn is_stopped(&self) -> bool {
        *self.signal.borrow() == Signal::Stop
    }

    fn messages(&self) -> &[Message] {
        let may_be_redone = !self.is_stopped() && !self.is_acted_on;
        self.work.as_ref().filter(|work| work.task == Task::Ask && may_be_redone).map_or(&[], |it| &it.messages)
    }

    /// Stops it, and gives its messages for a turn that takes its place.
    fn take_back(&mut self) -> Vec<Message> {
        self.send(Signal::Stop);
        let mut messages = self.work.take().map(|work| work.messages).unwrap_or_default();
        messages.iter_mut().for_each(|message| message.details.replaces = Some(self.id.clone()));
        messages
    }
}

impl Queue {
    /// Adds a message or a command that a user wrote.
    pub(crate) fn push(&mut self, work: Work, settings: &BotSettings) -> Admission {
        let Some(work) = self.join(work, settings) else { return Admission::Taken };
        if self.waiting.len() >= MOST_WAITING {
            return Admission::Full { tell: !std::mem::replace(&mut self.told_full, true) };
        }
        self.waiting.push_back(work);
        if settings.while_busy == WhileBusy::Interrupt {
            self.interrupt(settings);
        }
        Admission::Taken
    }

    /// Adds what an earlier process accepted, and so no bound refuses.
    pub(crate) fn restore(&mut self, work: Work, settings: &BotSettings) {
        let work = if work.has_begun { Some(work) } else { self.join(work, settings) };
        self.waiting.extend(work);
    }

    /// Adds work that no message may hold up, unless it is there already. It has places of its own.
    pub(crate) fn push_first(&mut self, work: Work) {
        let id = &work.latest().id;
        let is_new = match work.task {
            Task::Answer => !self.is_running(id) && self.waiting.iter().all(|it| it.latest().id != *id),
            Task::Resume => self.waiting.iter().all(|it| it.task != Task::Resume),
            _ => self.waiting.len() <= MOST_WAITING,
        };
        if is_new {
            self.waiting.push_front(work);
        }
    }

    /// Adds the message to a turn that waits for more, or gives it back.
    fn join(&mut self, work: Work, settings: &BotSettings) -> Option<Work> {
        let message = work.latest();
        let last = self.waiting.len().checked_sub(1);
        let debounced = last.filter(|&last| {
            let earlier = &self.waiting[last];
            let is_paused = !earlier.wait(settings.debounce, message.details.received_at).is_zero();
            is_paused && !settings.debounce.is_zero() && earlier.may_share_turn(message, settings)
        });
        match self.continued_by(message).or(debounced).filter(|_| work.task == Task::Ask) {
            Some(at) => self.waiting[at].messages.extend(work.messages),
            None => return Some(work),
        }
        None
    }

    fn continued_by(&self, message: &Message) -> Option<usize> {
        let own = self.waiting.iter().rposition(|work| work.messages.iter().any(|it| it.sender() == message.sender()));
        own.filter(|&at| self.waiting[at].is_continued_by(message))
    }

    /// The waiting message that this one is the rest of.
    pub(crate) fn start_of(&self, message: &Message) -> Option<&Message> {
        self.waiting[self.continued_by(message)?].messages.iter().find(|it| it.sender() == message.sender())
    }

    /// A turn whose backend has finished is left to be delivered: doing it again would repeat what the agent did.
    fn interrupt(&mut self, settings: &BotSettings) {
        let count = self.waiting.iter().map(|work| work.messages.len()).sum::<usize>();
        let answering = self.running.iter_mut().find(|it| it.stage == Stage::Answering && !it.messages().is_empty());
        let Some(running) = answering else { return };
        let total = count + running.messages().len();
        let first = &running.messages()[0];
        let may_join =
            |work: &Work| work.has_room_for(total - work.messages.len()) && work.may_share_turn(first, settings);
        if self.waiting.iter().all(may_join) {
            let later = self.waiting.drain(..).flat_map(|work| work.messages);
            let messages = running.take_back().into_iter().chain(later).collect();
            self.waiting.push_back(Work { messages, task: Task::Ask, has_begun: false });
        }
    }

    pub(crate) fn edit(&mut self, edit: &Message) -> Option<Edited> {
        let mut waiting = self.waiting.iter_mut().filter(|it| it.task == Task::Ask).flat_map(|it| &mut it.messages);
        if let Some(message) = waiting.find(|message| message.is_edited_by(edit)) {
            message.apply(edit);
            return Some(Edited::Waiting(message.clone()));
        }
        let (running, at) = self.running.iter_mut().find_map(|running| {
            let at = running.messages().iter().position(|it| it.is_edited_by(edit) && it.text != edit.text)?;
            Some((running, at))
        })?;
        let mut messages = running.take_back();
        let new = messages[at].clone().edited(edit, &running.id);
        let old = std::mem::replace(&mut messages[at], new.clone());
        self.waiting.push_front(Work { messages, task: Task::Ask, has_begun: false });
        Some(Edited::Running { old, new: Box::new(new) })
    }

    /// Stops the turns that run, and tells whether there was one. Gives the messages that waited for a turn.
    pub(crate) fn stop(&mut self) -> (bool, Vec<Message>) {
        let (turns, others): (VecDeque<_>, _) = self.waiting.drain(..).partition(|work| work.task.is_turn());
        self.waiting = others;
        let is_turn = |it: &&Running| !it.is_stopped() && it.work.as_ref().is_some_and(|work| work.task.is_turn());
        let stopped = self.running.iter().filter(is_turn).map(|running| running.send(Signal::Stop)).count();
        (stopped > 0, turns.into_iter().filter(|work| work.task == Task::Ask).flat_map(|it| it.messages).collect())
    }

    /// What waits is stored, so the account's next owner finds it. A turn that runs goes on, unless it waits for an
    /// answer, which will not come here.
    pub(crate) fn leave(&mut self) {
        self.waiting.clear();
        self.running.iter().for_each(|running| running.send(Signal::Release));
    }

    pub(crate) fn has_messages_waiting(&self) -> bool {
        self.waiting.iter().any(|work| work.task == Task::Ask)
    }

    /// Whether the turn that has this reply runs.
    pub(crate) fn is_running(&self, reply: &str) -> bool {
        self.running.iter().any(|running| reply.starts_with(&running.id))
    }

    /// Tells the turn that has this reply that one of its questions has closed.
    pub(crate) fn release(&self, reply: &str) {
        self.running.iter().filter(|it| reply.starts_with(&it.id)).for_each(|it| it.send(Signal::Release));
    }

    pub(crate) fn set_stage(&mut self, id: &str, stage: Stage) {
        self.running.iter_mut().filter(|it| it.id == id).for_each(|it| it.stage = stage);
    }

    /// The work with this id is over. Gives it back, unless its messages have gone to another turn.
    pub(crate) fn finish(&mut self, id: &str) -> Option<Work> {
        let at = self.running.iter().position(|running| running.id == id)?;
        self.running.remove(at).work
    }

    pub(crate) fn next(&mut self, settings: &BotSettings, now: u64) -> Next {
        if let Some(work) =
            self.waiting.iter().position(|it| it.task == Task::Answer).and_then(|it| self.waiting.remove(it))
        {
            self.running.iter_mut().for_each(|running| running.is_acted_on = true);
            return self.start(work);
        }
        if self.waiting.is_empty() && self.running.is_empty() {
            return Next::Idle;
        }
        if self.running.iter().any(|running| running.stage != Stage::Parked) {
            return Next::Wait(Duration::MAX);
        }
        let Some(mut work) = self.waiting.pop_front() else { return Next::Wait(Duration::MAX) };
        let fits = |work: &Work, next: &Work| {
            next.has_room_for(0)
                && work.has_room_for(next.messages.len())
                && work.may_share_turn(next.latest(), settings)
        };
        while settings.while_busy != WhileBusy::Queue
            && let Some(next) = self.waiting.pop_front_if(|next| fits(&work, next))
        {
            work.messages.extend(next.messages);
        }
        let wait = work.wait(settings.debounce, now);
        if wait.is_zero() {
            return self.start(work);
        }
        self.waiting.push_front(work);
        Next::Wait(wait)
    }

    fn start(&mut self, work: Work) -> Next {
        let (signal, stop) = watch::channel(Signal::GoOn);
        let id = work.latest().id.clone();
        self.running.push(Running {
            id,
            work: Some(work.clone()),
            signal,
            stage: Stage::Answering,
            is_acted_on: false,
        });
        self.told_full &= !self.waiting.is_empty();
        Next::Start(work, Stop(stop))
    }
}

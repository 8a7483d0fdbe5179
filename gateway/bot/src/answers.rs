//! Brings users' answers to the backend that asked, in the way that its protocol has.

use super::Shared;
use super::backend::{Answers, Chosen};
use super::message::{Conversation, Message};
use super::queues::{Queue, Task, Work};
use serde_json::json;
use std::sync::Arc;
use tutur_config::Notice;
use tutur_engine::{Answer, Question, Target, Tenure};

/// What the turn that brings this question's answer replies to.
fn message_of(question: &Question) -> Message {
    let identity = json!([question.reply, question.ask]);
    Message::standing_for(&identity, question.target.clone(), question.label.as_deref().unwrap_or_default())
}

fn chosen(question: &Question) -> Option<Chosen> {
    let Answer::Answered { choice, .. } = &question.answer else { return None };
    Some(Chosen { ask: question.ask.clone(), choice: choice.clone() })
}

impl Shared {
    /// Runs for as long as the engine does.
    pub(super) async fn pass_answers_on(self: Arc<Self>) {
        let mut settled = self.engine.questions().settled();
        while let Some(question) = settled.recv().await {
            // Otherwise it is found when the account is next taken up.
            if let Some(tenure) = self.tenure_of(&question.target).filter(|_| !self.is_stopping()) {
                self.take_up(&tenure).await;
                tenure.period().run(self.pass_on(&question)).await;
            }
        }
    }

    /// Gives up the questions that a backend of the last process awaited. Call it before any turn is taken up again.
    pub(super) async fn give_up_awaited(self: &Arc<Self>, tenure: &Tenure) {
        self.pass_on_all(tenure, |it| matches!(self.answers(&message_of(it)), Some(Answers::DuringTurn) | None)).await;
    }

    /// Passes on the outcomes that the last owner did not.
    pub(super) async fn pass_on_unheard(self: &Arc<Self>, tenure: &Tenure) {
        self.pass_on_all(tenure, |question| question.answer != Answer::Open).await;
    }

    async fn pass_on_all(self: &Arc<Self>, tenure: &Tenure, is_meant: impl Fn(&Question) -> bool) {
        for question in self.engine.questions().of_bot().await {
            if tenure.covers(&question.target) && is_meant(&question) {
                self.pass_on(&question).await;
            }
        }
    }

    async fn pass_on(self: &Arc<Self>, question: &Question) {
        let message = message_of(question);
        let is_running =
            self.queues.lock().get(&message.conversation()).is_some_and(|it| it.is_running(&question.reply));
        let push = |task| self.change_queue(&message, |queue| queue.push_first(Work::new(message.clone(), task)));
        match (self.answers(&message), &question.answer) {
            (Some(Answers::DuringTurn), _) if is_running || self.engine.follows(&question.reply) => {}
            // What waited for it is gone, perhaps after it had acted on the answer.
            (Some(Answers::DuringTurn) | None, _) => {
                self.give_up(&message, Notice::AnswerUncertain, |it| it.reply == question.reply).await;
            }
            (_, Answer::Open) => {}
            (Some(Answers::Together), _) => push(Task::Resume),
            (Some(Answers::Separately), Answer::Answered { .. }) => push(Task::Answer),
            (Some(Answers::Separately), _) => {
                self.change_queue(&message, |queue| queue.release(&question.reply));
                self.mark_heard(question).await;
            }
        }
    }

    /// How the backend that answers this message takes answers, if there is one.
    pub(super) fn answers(&self, message: &Message) -> Option<Answers> {
        let setup = self.engine.setup();
        Some(self.backends.api(message.agent(&setup.config)?.backend.as_ref()?.api).answers())
    }

    pub(super) async fn questions_in(&self, thread: &Target) -> Vec<Question> {
        let mut questions = self.engine.questions().in_thread(thread).await;
        questions.retain(|question| question.by_bot);
        questions
    }

    /// The questions that the bot has put to this message's sender, and that a new message therefore closes.
    pub(super) async fn questions_to(&self, message: &Message) -> Vec<Question> {
        let mut questions = self.questions_in(&message.target).await;
        questions.retain(|question| question.target.address().sender() == Some(message.sender()));
        questions
    }

    /// Those that a message closes as it comes. One that is still on its way is shown first, as the history has it,
    /// unless the turn that asked it would then hold the message up.
    pub(super) async fn questions_passed_over_by(&self, message: &Message) -> Vec<Question> {
        let (mut questions, holds_up) =
            (self.questions_to(message).await, self.answers(message) == Some(Answers::DuringTurn));
        questions.retain(|question| holds_up || question.message.is_some());
        questions
    }

    pub(super) async fn has_question_to_show(&self, thread: &Target, reply: &str) -> bool {
        let is_to_show = |it: &Question| it.reply == reply && it.answer == Answer::Open && it.message.is_none();
        self.questions_in(thread).await.iter().any(is_to_show)
    }

    /// Tells whether any was open.
    pub(super) async fn close_questions(&self, questions: Vec<Question>) -> bool {
        let mut was_open = false;
        for question in &questions {
            was_open |= self.engine.questions().close(question).await;
        }
        was_open
    }

    /// Closes the bot's questions in a thread, and forgets the answers that the backend has not been given. Tells
    /// whether any was open.
    pub(super) async fn drop_questions(&self, thread: &Target) -> bool {
        let was_open = self.close_questions(self.questions_in(thread).await).await;
        self.forget_questions(thread, |_| true).await;
        self.notes.stop_awaiting_text(&Conversation::of(thread)).await || was_open
    }

    /// Closes these questions, and says the notice if one has an answer that is not marked as heard.
    async fn give_up(self: &Arc<Self>, message: &Message, notice: Notice, is_meant: impl Fn(&Question) -> bool) {
        self.close_questions(self.questions_in(&message.target).await.into_iter().filter(&is_meant).collect()).await;
        if self.forget_questions(&message.target, is_meant).await {
            let text = message.notices(&self.engine.setup().config).text(notice).to_owned();
            self.say_soon(message, format!("{}-unused", message.id), text);
        }
    }

    /// Marks those that are not open as heard, and tells whether any had an answer.
    async fn forget_questions(&self, thread: &Target, is_meant: impl Fn(&Question) -> bool) -> bool {
        let mut had_answer = false;
        for question in self.questions_in(thread).await {
            if question.answer != Answer::Open && is_meant(&question) {
                had_answer |= chosen(&question).is_some();
                self.mark_heard(&question).await;
            }
        }
        had_answer
    }

    /// If this fails, the next start finds the receipt of the turn that brought the answer.
    async fn mark_heard(&self, question: &Question) {
        if let Err(error) = self.engine.questions().mark_heard(question).await {
            tracing::debug!("cannot mark a question as heard: {error}");
        }
    }

    /// The turn that brings the answers, once all of the backend's questions have one. If one has closed and no
    /// message follows it, the others' answers are given up: an approval must not be acted on days later, with some
    /// unrelated message.
    pub(super) async fn resuming_turn(self: &Arc<Self>, message: &Message) -> Option<Work> {
        let questions = self.questions_in(&message.target).await;
        let has_closed = questions.iter().any(|question| question.answer == Answer::Closed);
        if has_closed && !self.queues.lock().get(&message.conversation()).is_some_and(Queue::has_messages_waiting) {
            self.give_up(message, Notice::AnswerUnused, |_| true).await;
        }
        let last = questions.last().filter(|_| questions.iter().all(|question| chosen(question).is_some()))?;
        Some(Work::new(message_of(last), Task::Resume))
    }

    /// The answers that this turn brings. A backend that takes them together cannot leave a question open, and a message
    /// that has waited closes those that were put to its sender meanwhile.
    pub(super) async fn answers_for(&self, work: &Work) -> Vec<Chosen> {
        let message = work.latest();
        if self.answers(message) == Some(Answers::Together) {
            self.close_questions(self.questions_in(&message.target).await).await;
        } else if work.task == Task::Ask {
            self.close_questions(self.questions_to(message).await).await;
        }
        let questions = self.questions_in(&message.target).await;
        questions.iter().filter(|question| self.is_brought_by(work, question)).filter_map(chosen).collect()
    }

    fn is_brought_by(&self, work: &Work, question: &Question) -> bool {
        let message = work.latest();
        match (&work.task, self.answers(message)) {
            (Task::Answer, _) => message_of(question).id == message.id,
            (Task::Ask | Task::Resume, Some(Answers::Together)) => !question.reply.starts_with(&message.id),
            _ => false,
        }
    }

    /// A turn is over, so the answers that it brought are heard, and those that it awaited can no longer be.
    pub(super) async fn finish_questions(&self, work: &Work) {
        let message = work.latest();
        let awaits = self.answers(message) == Some(Answers::DuringTurn);
        let is_awaited = |question: &Question| awaits && question.reply.starts_with(&message.id);
        self.close_questions(self.questions_in(&message.target).await.into_iter().filter(is_awaited).collect()).await;
        self.forget_questions(&message.target, |it| is_awaited(it) || self.is_brought_by(work, it)).await;
    }
}

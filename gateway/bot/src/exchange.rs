//! Puts a turn to the backend, passes its events to the reply, and keeps both sides in the history.

use super::Shared;
use super::backend::{Answers, Call, Failure, Request, StoredState};
use super::conversation::Unanswered;
use super::files::Files;
use super::history::Exchange;
use super::message::{Conversation, Message};
use super::notes::Notes;
use super::queues::{Stage, Stop, Task, Work};
use super::transcript::Transcript;
use super::{context, prompt};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use tutur_config::{Notice, Settings, Word};
use tutur_engine::{InputQueue, Receipt, Reply, Status};
use tutur_streams::Event;

/// A response that stays open and silent this long after a question is taken to wait for the answer.
const ENDS_WITHIN: Duration = Duration::from_secs(2);
/// What the history has where the backend said nothing to a user's choice.
const NO_REPLY: &str = "(no reply)";

/// How the backend's part of a turn ended.
#[derive(Default)]
pub(super) struct Asked {
    pub(super) failure: Option<Failure>,
    pub(super) kept: Option<Kept>,
    /// The user is owed no notice if the reply shows nothing.
    pub(super) may_be_silent: bool,
}

/// An exchange, and the history that it belongs in.
pub(super) struct Kept {
    conversation: Conversation,
    session: String,
    exchange: Exchange,
    replaces: Option<String>,
    news: Vec<String>,
    /// It gave the backend a user's choice, which the history must not forget.
    has_answer: bool,
}

impl Kept {
    async fn store(&self, notes: &Notes, exchange: Exchange) {
        let change = |history: &mut crate::history::History| {
            self.replaces.iter().for_each(|turn| history.retract(turn));
            history.mark_told(&self.news);
            history.put(exchange);
        };
        notes.change_history(&self.conversation, Some(&self.session), change).await;
    }

    /// Notes where the chat shows the answer, or takes it back if the user never saw it.
    pub(super) async fn settle(self, notes: &Notes, receipt: &Receipt) {
        let answered_in: Vec<_> = receipt.messages().map(ToString::to_string).collect();
        if !answered_in.is_empty() {
            self.store(notes, Exchange { answered_in, ..self.exchange.clone() }).await;
        } else if receipt.status() != Status::Silent && !self.has_answer {
            notes.change_history(&self.conversation, Some(&self.session), |it| it.retract(&self.exchange.id)).await;
        }
    }
}

/// The message as it may be kept after its turn.
fn redacted(message: &Message, settings: &Settings) -> Message {
    let mut message = message.clone();
    let quoted = message.details.quote.iter_mut().flat_map(|quote| &mut quote.text);
    quoted.chain([&mut message.text]).for_each(|text| *text = settings.redact.redact(text));
    message
}

/// Gives nothing if the turn is stopped, or its reply ends, first.
async fn unless_ended<T>(reply: &Reply, stop: &Stop, work: impl Future<Output = T>) -> Option<T> {
    let ticket = reply.ticket();
    tokio::select! {
        biased;
        () = stop.wait() => { ticket.cancel(); None }
        _ = ticket.receipt() => None,
        done = work => Some(done),
    }
}

impl Shared {
    pub(super) async fn exchange(
        self: &Arc<Self>,
        work: &Work,
        reply: &Reply,
        settings: &Settings,
        stop: &Stop,
    ) -> Result<Asked, Unanswered> {
        let (setup, latest) = (self.engine.setup(), work.latest());
        let tenure = self.tenure_of(&latest.target);
        let agent = latest.agent(&setup.config).ok_or(Unanswered::Dropped)?;
        let backend = agent.backend.as_ref().ok_or(Unanswered::Dropped)?;
        let account =
            setup.account(latest.target.channel(), latest.target.account()).map_err(|_| Unanswered::Dropped)?;
        let (api, channel) = (self.backends.api(backend.api), &**account.1.channel());

        let (conversation, has_message) = (latest.conversation(), work.task == Task::Ask);
        let session = match self.notes.begin_turn(redacted(latest, settings), work.messages.len() > 1).await {
            Ok(session) => session,
            Err(error) => return Ok(fail(reply, settings, Failure { notice: None, detail: error.to_string() })),
        };
        let replaces = work.messages.iter().find_map(|message| message.details.replaces.as_deref());
        let mut history = self.notes.history(&conversation).await;
        replaces.into_iter().chain([&*latest.id]).for_each(|turn| history.retract(turn));

        let mut messages = work.messages.clone();
        if !has_message && session.latest.sender() == latest.sender() {
            let (known, own) = (&session.latest.details, &mut messages[0].details);
            (own.display_name, own.language) = (known.display_name.clone(), known.language.clone());
            own.is_group = known.is_group;
        }
        unless_ended(reply, stop, context::name_senders(channel, &mut messages)).await;
        let mut files = Files::new(&self.engine, channel, backend.attachments.then_some(api));
        let gather = async {
            let (parts, refusals) = context::gather(channel, &messages, &history, &mut files, &settings.notices).await;
            self.say(latest, &format!("{}-files", latest.id), &refusals).await.map(|()| parts)
        };
        let Some(parts) = unless_ended(reply, stop, gather).await.transpose()? else { return Ok(Asked::default()) };
        let (text, answers) = (prompt::text(&parts), self.answers_for(work).await);
        // The questions may have left with the account. Its next owner takes the turn again.
        if tenure.is_none_or(|tenure| tenure.period().has_ended()) {
            return Err(Unanswered::Postponed);
        }
        if answers.is_empty() && (!has_message || text.is_empty() && files.fetched.is_empty()) {
            return Ok(Asked { may_be_silent: true, ..Asked::default() });
        }

        let question = settings.redact.redact(&prompt::prompt(&parts, &session.id, true));
        let asked_in = messages.iter().map(|it| it.details.platform_id.clone()).filter(|id| !id.is_empty()).collect();
        let exchange = Exchange { id: latest.id.clone(), question, asked_in, ..Exchange::default() };
        let (news, replaces) = (history.news(), replaces.map(str::to_owned));
        let mut kept = Kept { conversation, session: session.id, exchange, replaces, news, has_answer: false };
        let sender = messages.iter().find(|message| message.id == latest.id).unwrap_or(latest).author();
        let request = Request {
            target: &latest.target,
            conversation: &kept.session,
            turn: &latest.id,
            text: &text,
            prompt: &prompt::prompt(&parts, &kept.session, false),
            remembered_prompt: &kept.exchange.question,
            sender: &sender,
            quote: parts.iter().rev().find_map(|part| part.quote.as_ref()),
            files: &files.fetched,
            is_edited: messages.iter().any(|message| message.details.is_edit),
            replaces: kept.replaces.as_deref(),
            has_message,
            written_at: messages.iter().map(|message| message.details.received_at).min().unwrap_or_default(),
            answers: &answers,
            history: &history,
            unprompted: &kept.news,
        };
        let told = AtomicUsize::new(0);
        let call = Call {
            backends: &self.backends,
            agent: &agent.id,
            backend,
            request: &request,
            gateway: setup.config.gateway(),
            settings,
            ticket: &reply.ticket(),
            questions: self.engine.questions(),
            state: StoredState::new(&self.engine, &self.notes, &kept.conversation, backend.api.word()),
            tell: &|text| {
                self.say_soon(latest, format!("{}-told{}", reply.id(), told.fetch_add(1, Ordering::Relaxed)), text);
            },
        };
        let (asked, answer) = self.call(&call, latest, reply, &kept, stop).await;
        // What acts on an answer may have nothing to add.
        let mut asked = Asked { may_be_silent: !has_message || told.into_inner() > 0, ..asked };
        let is_given =
            !answers.is_empty() && asked.failure.as_ref().is_none_or(|it| it.notice != Some(Notice::AnswerNotGiven));
        let answer = answer.or_else(|| is_given.then(|| NO_REPLY.to_owned()));
        kept.has_answer = is_given;
        // Stored before the reply ends: a shutdown waits for the reply, and for nothing after it.
        if let Some(answer) = answer {
            kept.exchange.answer = answer;
            kept.store(&self.notes, kept.exchange.clone()).await;
            asked.kept = Some(kept);
        }
        Ok(asked)
    }

    /// Lets other turns go ahead of one that waits for an answer. Returns if its question closes unanswered.
    async fn park(self: &Arc<Self>, latest: &Message, reply: &Reply, stop: &Stop) {
        sleep(ENDS_WITHIN).await;
        while self.has_question_to_show(&latest.target, reply.id()).await {
            sleep(ENDS_WITHIN).await;
        }
        self.change_queue(latest, |queue| queue.set_stage(&latest.id, Stage::Parked));
        stop.released().await;
    }

    /// Gives the answer's text too, if it had any.
    async fn call(
        self: &Arc<Self>,
        call: &Call<'_>,
        latest: &Message,
        reply: &Reply,
        kept: &Kept,
        stop: &Stop,
    ) -> (Asked, Option<String>) {
        let (transcript, ends_in_question) = (Mutex::new(Transcript::new(call.settings)), watch::Sender::new(false));
        let mut take = |event: Event| {
            transcript.lock().add(&event);
            match &event {
                Event::Ask(_) => drop(ends_in_question.send_replace(true)),
                Event::TextDelta(text) if text.trim().is_empty() => {}
                Event::TextEnd | Event::MessageEnd | Event::Tool(_) | Event::Plan(_) => {}
                _ => drop(ends_in_question.send_if_modified(std::mem::take)),
            }
            reply.push(event).is_ok()
        };
        // The answer's own turn needs the question in its history, and no turn should wait for the user.
        let wait_beside_others = async {
            if self.answers(latest) != Some(Answers::Separately) {
                return std::future::pending().await;
            }
            let mut changes = ends_in_question.subscribe();
            while changes.wait_for(|has_asked| *has_asked).await.is_ok() {
                let answer = transcript.lock().so_far().unwrap_or_default();
                kept.store(&self.notes, Exchange { answer, ..kept.exchange.clone() }).await;
                tokio::select! {
                    biased;
                    _ = changes.changed() => {}
                    () = self.park(latest, reply, stop) => return,
                }
            }
        };
        // Leaving this closes the request, which is how a model is told to stop.
        let asking = async {
            tokio::select! {
                biased;
                asked = call.ask(&mut take) => asked,
                () = wait_beside_others => Ok(()),
            }
        };
        let began = Instant::now();
        let asked = unless_ended(reply, stop, asking).await;
        let outcome = asked.as_ref().map_or("stopped", |asked| if asked.is_ok() { "finished" } else { "failed" });
        self.metrics.record_turn(call.agent, outcome, began.elapsed());
        call.state.save_what_is_left().await;
        let is_broken = !matches!(asked, Some(Ok(()))) || !InputQueue::of(call.ticket).is_open();
        let asked = asked.and_then(Result::err).map(|failure| fail(reply, call.settings, failure));
        (asked.unwrap_or_default(), transcript.into_inner().finish(is_broken))
    }
}

fn fail(reply: &Reply, settings: &Settings, failure: Failure) -> Asked {
    tracing::error!("the backend failed: {}", settings.redact.redact_error(&failure.detail));
    let _ = reply.push(Event::Error(failure.detail.clone()));
    Asked { failure: Some(failure), ..Asked::default() }
}

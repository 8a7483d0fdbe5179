//! Sends the queue of pieces, each on record before it leaves.

use super::caller::{Call, Content};
use super::checkpoint::{Piece, Problem, Role, unix_millis};
use super::delivery::Delivery;
use super::fallback::{Fallback, Form};
use super::report::Halt;
use super::retry::Attempts;
use crate::account::Permit;
use crate::{Ack, Failure, FailureKind, MediaSource, Notify, OnUncertain, Outcome, Posting};
use std::time::Duration;
use tokio::time::Instant;

/// The least pause before each repeat that may show twice. There are no more repeats than these.
const PAUSES_BEFORE_REPEATS: [Duration; 3] = [Duration::ZERO, Duration::from_secs(5), Duration::from_secs(20)];
/// How long a piece keeps its permit while it waits to be stored.
pub(super) const WAIT_FOR_DISK: Duration = Duration::from_secs(2);

/// What became of the first piece.
pub(super) enum Sent {
    Confirmed,
    /// It may or may not be in the chat, and will not be sent again.
    Abandoned(Piece),
    /// It is still first in the queue.
    Refused(Failure),
}

pub(super) struct Unanswered {
    piece: Piece,
    /// The checkpoint's loss before this one.
    earlier_loss: Option<Problem>,
}

fn never_answered() -> Problem {
    Problem::new("uncertain", "a message may be missing or repeated: the platform answered no attempt to send it")
}

impl Delivery {
    /// Puts the pieces of a text at the front of the queue.
    pub(super) fn queue_text(&mut self, markdown: &str, form: Form) {
        for piece in self.pieces.text(markdown, form).into_iter().rev() {
            self.progress.queue.push_front(piece);
        }
    }

    /// A caption that does not fit its attachment follows it as text.
    pub(super) fn queue_attachment(&mut self, caption: &str) {
        let piece = self.pieces.attachment(caption).unwrap_or_else(|| {
            self.progress.parcel_text = (!caption.is_empty()).then_some(0);
            self.pieces.bare_attachment()
        });
        self.progress.queue.push_front(piece);
    }

    /// Sends a note or caption. It is queued a message at a time, since the whole queue is stored before every send.
    pub(super) async fn send_parcel_text(&mut self, markdown: &str) -> Result<(), Halt> {
        let fitter = self.pieces.fitter(Form::Best);
        let taken = self.progress.parcel_text.take().unwrap_or(0);
        for step in fitter.steps(markdown, taken) {
            let Some(((piece, _), end)) = step else {
                tokio::task::yield_now().await;
                continue;
            };
            self.progress.parcel_text = (end < markdown.len()).then_some(end);
            // Fitted again, since a refusal may have lowered the limit meanwhile.
            self.queue_text(&piece, Form::Best);
            self.send_queue(None).await?;
        }
        self.progress.parcel_text = None;
        self.send_queue(None).await.map(drop)
    }

    /// Empties the queue, and tells whether all of it was confirmed.
    pub(super) async fn send_queue(&mut self, media: Option<&MediaSource>) -> Result<bool, Halt> {
        let (mut all_confirmed, mut any_confirmed) = (true, false);
        while let Some(role) = self.progress.first_role() {
            let sent = if role == Role::Text && self.page.takes_text() {
                let Some(sent) = self.finish_page().await? else { continue };
                sent
            } else {
                self.send_first(None, media).await?
            };
            match sent {
                Sent::Confirmed => any_confirmed |= !role.is_frame(),
                _ if role.is_frame() => self.progress.queue.clear(),
                Sent::Abandoned(piece) => {
                    all_confirmed = false;
                    self.report_abandoned(piece)?;
                }
                Sent::Refused(failure) if self.fall_back_to_list(&failure) => {}
                Sent::Refused(failure) => self.fall_back(&failure, media.filter(|_| role == Role::Attachment))?,
            }
        }
        if any_confirmed {
            self.progress.mark_retired_pages_spare();
        }
        self.record();
        Ok(all_confirmed)
    }

    /// Sends the first piece as a new message, the very same on every attempt. A frame is tried again only while it
    /// is in doubt, since a newer one may be waiting.
    pub(super) async fn send_first(
        &mut self,
        mut permit: Option<Permit>,
        media: Option<&MediaSource>,
    ) -> Result<Sent, Halt> {
        let mut attempts = self.caller.attempts();
        while let Some(role) = self.progress.first_role() {
            let permit = match permit.take() {
                Some(permit) => permit,
                None => self.caller.permit(role.call(), &attempts).await?,
            };
            if self.repeat_may_show_twice() {
                self.progress.count_doubt();
                let is_exhausted = self.progress.queue[0].doubts > PAUSES_BEFORE_REPEATS.len();
                if role.is_frame() || self.on_uncertain == OnUncertain::Skip || is_exhausted {
                    return Ok(self.abandon_first());
                }
            }
            let failure = match self.attempt(permit, &attempts, media).await? {
                Ok(ack) => {
                    self.confirm_first(&ack);
                    return Ok(Sent::Confirmed);
                }
                Err(failure) => failure,
            };
            if role.is_frame() && self.progress.queue[0].unanswered_since.is_none() {
                return Ok(Sent::Refused(failure));
            }
            let doubts = self.progress.queue[0].doubts;
            if doubts >= PAUSES_BEFORE_REPEATS.len() && self.repeat_may_show_twice() {
                self.progress.count_doubt();
                return Ok(self.abandon_first());
            }
            let mut planned = self.caller.retry.plan(&mut attempts, failure, Instant::now());
            if planned.is_ok() && doubts > 0 && self.repeat_may_show_twice() {
                // The few repeats must not be used up while the platform is down.
                attempts.pause(PAUSES_BEFORE_REPEATS[doubts.min(PAUSES_BEFORE_REPEATS.len() - 1)], Instant::now());
                planned = self.caller.wait_until_reachable(&mut attempts).await?;
            }
            if let Err(failure) = planned {
                self.progress.count_doubt();
                return Ok(Sent::Refused(failure));
            }
        }
        Ok(Sent::Confirmed)
    }

    fn is_silent(&self) -> bool {
        self.notify == Notify::First && self.progress.has_notified
    }

    pub(super) fn repeat_may_show_twice(&self) -> bool {
        let window = self.caller.profile().idempotent_for;
        let since = self.progress.queue[0].unanswered_since;
        since.is_some_and(|since| Duration::from_millis(unix_millis().saturating_sub(since)) >= window)
    }

    /// The piece is on record as in flight before it leaves, and stays so unless the platform answers.
    async fn attempt(
        &mut self,
        permit: Permit,
        attempts: &Attempts,
        media: Option<&MediaSource>,
    ) -> Result<Outcome, Halt> {
        let earlier = self.progress.queue[0].unanswered_since;
        self.progress.queue[0].unanswered_since = earlier.or(Some(unix_millis()));
        let permit = self.store_first(permit, attempts).await;
        let permit = permit.inspect_err(|_| self.progress.queue[0].unanswered_since = earlier)?;
        let Piece { role, markdown, payload, key, as_file, .. } = self.progress.queue[0].clone();
        let buttons = self.buttons().map(<[_]>::to_vec);
        let call = match role {
            Role::Stream => {
                Call::StreamStart { markdown: &markdown, key: &key, is_first: self.progress.confirmed == 0 }
            }
            _ => Call::Send {
                content: Content {
                    payload: &payload,
                    key: &key,
                    may_unfurl: !role.is_frame() && !self.progress.lists_sources,
                    silent: self.is_silent(),
                    buttons: buttons.as_deref(),
                },
                media: media.filter(|_| role == Role::Attachment),
                as_file,
                is_first: self.progress.confirmed == 0,
            },
        };
        self.tell_posting(Posting::Leaving);
        let outcome = self.call(permit, call).await;
        if let Some(kind) = outcome.as_ref().err().map(Failure::kind).filter(|kind| **kind != FailureKind::Uncertain) {
            // A channel that cannot send such an attachment did not send it at an earlier attempt either.
            let never_left = role == Role::Attachment && *kind == FailureKind::Unsupported;
            self.progress.queue[0].unanswered_since = earlier.filter(|_| !never_left);
            if !self.progress.was_in_doubt() {
                self.tell_posting(Posting::Refused);
            }
            self.record();
        }
        Ok(outcome)
    }

    /// Waits until the first piece is on record. If the disk makes it wait, the permit is given up for a new one.
    async fn store_first(&mut self, permit: Permit, attempts: &Attempts) -> Result<Permit, Halt> {
        let Some(journal) = self.journal.clone() else { return Ok(permit) };
        self.record();
        let (role, mut stored) = (self.progress.queue[0].role, journal.sync());
        if let Ok(stored) = self.caller.wait(attempts, tokio::time::timeout(WAIT_FOR_DISK, &mut stored)).await? {
            return stored.map(|()| permit).map_err(Halt::Failed);
        }
        drop(permit);
        // The disk may have room for the replies behind an attachment. Text keeps its turn.
        if role == Role::Attachment {
            self.caller.place.step_aside();
        }
        self.caller.wait(attempts, stored).await?.map_err(Halt::Failed)?;
        self.caller.place.step_back_in();
        self.caller.permit(role.call(), attempts).await
    }

    fn confirm_first(&mut self, ack: &Ack) {
        let Some(piece) = self.progress.queue.pop_front() else { return };
        self.note_question_piece(&piece, ack.id());
        let is_frame = piece.role.is_frame();
        if is_frame {
            self.progress.page_is_silent = self.is_silent();
        }
        self.progress.has_notified |= self.notify == Notify::First;
        match (piece.role, ack.id().cloned()) {
            (Role::Text | Role::Attachment, id) => {
                self.progress.confirm(id);
                // A draft is cleared by any message.
                if self.page.kind().is_none() {
                    self.page.reset();
                }
            }
            (Role::Page(kind), Some(id)) => self.page.handle_sent(id, kind, piece.payload),
            (Role::Stream, Some(id)) => self.page.handle_stream_started(id, piece.markdown, Instant::now()),
            (Role::Page(_) | Role::Stream, None) => {}
        }
        self.unanswered = self.unanswered.take().filter(|_| is_frame);
        self.observers.message_shown();
        self.typing.handle_new_message(Instant::now());
        self.record();
    }

    fn abandon_first(&mut self) -> Sent {
        self.progress.queue.pop_front().map_or(Sent::Confirmed, Sent::Abandoned)
    }

    /// Goes on without a piece, unless the platform seems to answer no send at all.
    fn report_abandoned(&mut self, piece: Piece) -> Result<(), Halt> {
        // A page that the piece was to replace may now be the only copy of that text.
        for page in self.progress.retired.extract_if(.., |page| !page.spare).collect::<Vec<_>>() {
            self.progress.confirm(Some(page.id));
        }
        if self.prompt.is_some() {
            // It is closed, so a retry must not start from it. Nor may its choices come without some of its text.
            self.progress.queue.clear();
            self.report_loss(never_answered());
        } else if self.on_uncertain == OnUncertain::Skip {
            let message = "a message may be missing: the platform never answered, and onUncertain is \"skip\"";
            self.report_loss(Problem::new("uncertain", message));
        } else if self.unanswered.is_some() {
            let is_text = piece.role == Role::Text;
            self.progress.queue.push_front(Piece { doubts: 0, ..piece });
            // An attachment is resumed only from the front of the queue.
            if is_text {
                self.keep_unanswered_piece();
            }
            return Err(Halt::failed("unreachable", "the platform answered no attempt to send two messages in a row"));
        } else {
            self.unanswered = Some(Unanswered { piece, earlier_loss: self.progress.loss.clone() });
            self.report_loss(never_answered());
        }
        Ok(())
    }

    /// The reply ends with nothing confirmed after a text that was given up on, so a retry can start from that text.
    pub(super) fn keep_unanswered_piece(&mut self) -> Option<Problem> {
        let Unanswered { piece, earlier_loss } = self.unanswered.take().filter(|it| it.piece.role == Role::Text)?;
        self.progress.queue.push_front(Piece { doubts: 0, ..piece });
        self.progress.loss = earlier_loss;
        Some(never_answered())
    }

    fn report_loss(&mut self, problem: Problem) {
        tracing::warn!("{}", problem.message());
        self.progress.loss.get_or_insert(problem);
    }

    /// Replaces the refused first piece with something that the platform may take, or ends the reply.
    fn fall_back(&mut self, failure: &Failure, media: Option<&MediaSource>) -> Result<(), Halt> {
        let refused = self.progress.queue[0].clone();
        let fallback = Fallback::choose(failure, &refused, media, self.caller.quotes());
        match fallback.ok_or_else(|| Halt::after(failure))? {
            Fallback::DropQuote => self.caller.stop_quoting(),
            Fallback::SeparateCaption => {
                self.replace_first(&refused.markdown, Form::Best);
                self.progress.queue.push_front(self.pieces.bare_attachment());
            }
            Fallback::AsFile => {
                let piece = self.pieces.piece(Role::Attachment, refused.markdown, refused.payload);
                self.progress.queue[0] = Piece { as_file: true, ..piece };
            }
            Fallback::Link(markdown) => self.replace_first(&markdown, Form::Best),
            Fallback::LeaveOutFile(_) if self.attaches_code => {
                tracing::warn!("{failure}; sending the code as text");
                self.progress.queue.pop_front();
                self.progress.parcel_text = Some(0);
            }
            Fallback::LeaveOutFile(problem) => {
                self.report_loss(problem);
                self.replace_first(&refused.markdown, Form::Best);
            }
            Fallback::NotRich => {
                tracing::warn!("{failure}; sending an ordinary message in place of the rich one");
                self.replace_first(&refused.markdown, Form::Markup);
                if *failure.kind() == FailureKind::Unsupported {
                    self.stop_writing_rich();
                    self.cut_queue_again();
                }
            }
            Fallback::PlainText => {
                tracing::warn!("{failure}; sending plain text");
                self.replace_first(&refused.markdown, Form::Plain);
            }
            Fallback::CutSmaller => {
                let limit = self.pieces.lower_limit_to_split(&refused.markdown);
                let limit = limit.ok_or_else(|| Halt::failed("too_long", failure.to_string()))?;
                tracing::warn!("{failure}; cutting to {limit}");
                self.cut_queue_again();
            }
            Fallback::Skip => drop(self.progress.queue.pop_front()),
        }
        Ok(())
    }

    pub(super) fn stop_writing_rich(&mut self) {
        self.progress.lacks_rich = true;
        self.pieces.stop_writing_rich();
    }

    fn cut_queue_again(&mut self) {
        for piece in std::mem::take(&mut self.progress.queue).into_iter().rev() {
            self.queue_text(&piece.markdown, piece.form());
        }
    }

    fn replace_first(&mut self, markdown: &str, form: Form) {
        self.progress.queue.pop_front();
        self.queue_text(markdown, form);
    }
}

//! Sends the queue of pieces, each on record before it leaves.

use super::caller::{Call, Content};
use super::checkpoint::{Piece, Problem, Role, unix_millis};
use super::delivery::Delivery;
use super::fallback::Fallback;
use super::report::Halt;
use super::retry::Attempts;
use crate::account::Permit;
use crate::{Ack, CallKind, Failure, FailureKind, MediaSource, OnUncertain, Outcome};
use std::time::Duration;
use tokio::time::Instant;

/// What became of the first piece.
pub(super) enum Sent {
    Confirmed,
    /// It may or may not be in the chat, and will not be sent again.
    Abandoned,
    /// It is still first in the queue.
    Refused(Failure),
}

impl Delivery {
    /// Puts the pieces of a text at the front of the queue.
    pub(super) fn queue_text(&mut self, markdown: &str, plain: bool) {
        for piece in self.pieces.text(markdown, plain).into_iter().rev() {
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
        let fitter = self.pieces.fitter(false);
        let taken = self.progress.parcel_text.take().unwrap_or(0);
        for ((piece, _), end) in fitter.cut_from(markdown, taken) {
            self.progress.parcel_text = (end < markdown.len()).then_some(end);
            // Fitted again, since a refusal may have lowered the limit meanwhile.
            self.queue_text(&piece, false);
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
                Sent::Abandoned => {
                    all_confirmed = false;
                    self.report_abandoned();
                }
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
            let kind = if role == Role::Stream { CallKind::StreamStart } else { CallKind::Send };
            let permit = match permit.take() {
                Some(permit) => permit,
                None => self.caller.permit(kind, &attempts).await?,
            };
            if self.repeat_may_show_twice() {
                self.progress.count_doubt();
                if role.is_frame() || self.on_uncertain == OnUncertain::Skip {
                    self.progress.queue.pop_front();
                    return Ok(Sent::Abandoned);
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
            if let Err(failure) = self.caller.retry.plan(&mut attempts, failure, Instant::now()) {
                self.progress.count_doubt();
                return Ok(Sent::Refused(failure));
            }
        }
        Ok(Sent::Confirmed)
    }

    fn repeat_may_show_twice(&self) -> bool {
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
        if let Some(journal) = self.journal.clone() {
            self.record();
            let synced = self.caller.wait(attempts, journal.sync()).await;
            if let Err(halt) = synced.and_then(|synced| synced.map_err(Halt::Failed)) {
                self.progress.queue[0].unanswered_since = earlier;
                return Err(halt);
            }
        }
        let Piece { role, markdown, payload, key, .. } = self.progress.queue[0].clone();
        let call = match role {
            Role::Stream => Call::StreamStart(&markdown),
            _ => Call::Send {
                content: Content { payload: &payload, key: &key, is_frame: role.is_frame() },
                media: media.filter(|_| role == Role::Attachment),
                is_first: self.progress.confirmed == 0,
            },
        };
        let outcome = self.call(permit, call).await;
        if outcome.as_ref().is_err_and(|failure| *failure.kind() != FailureKind::Uncertain) {
            self.progress.queue[0].unanswered_since = earlier;
            self.record();
        }
        Ok(outcome)
    }

    fn confirm_first(&mut self, ack: &Ack) {
        let Some(piece) = self.progress.queue.pop_front() else { return };
        match (piece.role, ack.id().cloned()) {
            (Role::Text | Role::Attachment, id) => {
                self.progress.confirm(id);
                // A status page stays; a draft is cleared by any message.
                if self.page.kind().is_none() {
                    self.page.reset();
                }
            }
            (Role::Page(kind), Some(id)) => self.page.handle_sent(id, kind, piece.payload),
            (Role::Stream, Some(id)) => self.page.handle_stream_started(id, piece.markdown),
            (Role::Page(_) | Role::Stream, None) => {}
        }
        self.observers.message_shown();
        self.typing.handle_new_message(Instant::now());
        self.record();
    }

    fn report_abandoned(&mut self) {
        let message = "a message may be missing: the platform never answered, and onUncertain is \"skip\"";
        self.report_loss(Problem::new("uncertain", message));
        // A page that the piece was to replace may now be the only copy of that text.
        for page in self.progress.retired.extract_if(.., |page| !page.spare).collect::<Vec<_>>() {
            self.progress.confirm(Some(page.id));
        }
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
                self.replace_first(&refused.markdown, false);
                self.progress.queue.push_front(self.pieces.bare_attachment());
            }
            Fallback::Link(markdown) => self.replace_first(&markdown, false),
            Fallback::LeaveOutFile(problem) => {
                self.report_loss(problem);
                self.replace_first(&refused.markdown, false);
            }
            Fallback::PlainText => {
                tracing::warn!("{failure}; sending plain text");
                self.replace_first(&refused.markdown, true);
            }
            Fallback::CutSmaller => {
                let limit = self.pieces.lower_limit_to_split(&refused.markdown);
                let limit = limit.ok_or_else(|| Halt::failed("too_long", failure.to_string()))?;
                tracing::warn!("{failure}; cutting to {limit}");
                for piece in std::mem::take(&mut self.progress.queue).into_iter().rev() {
                    self.queue_text(&piece.markdown, piece.payload.is_plain());
                }
            }
            Fallback::Skip => drop(self.progress.queue.pop_front()),
        }
        Ok(())
    }

    fn replace_first(&mut self, markdown: &str, plain: bool) {
        self.progress.queue.pop_front();
        self.queue_text(markdown, plain);
    }
}

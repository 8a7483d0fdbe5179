//! The calls that show, finish and remove a page. [`Page`](super::page::Page) decides which are due.

use super::caller::{Call, Content};
use super::checkpoint::{Piece, Role};
use super::delivery::Delivery;
use super::fallback::Form;
use super::page::{Refused, Remedy};
use super::parcel::{Frame, PageKind};
use super::report::Halt;
use super::send::Sent;
use super::stream_text;
use crate::account::Permit;
use crate::{CallKind, Failure, FailureKind, MessageId, OnUncertain, Rendered};
use std::time::Duration;
use tokio::time::Instant;

/// A last edit that fails for this long gives way to a new message.
pub(super) const RETRY_LAST_EDIT_FOR: Duration = Duration::from_secs(30);
const WAIT_TO_BLANK_DRAFT: Duration = Duration::from_secs(2);
/// Each may be a stray message, so after this many no page is opened again.
const MOST_DOUBTFUL_PAGES: u32 = 2;

/// What came of trying to show a frame.
pub(super) enum Shown {
    Yes,
    /// The frame adds nothing, so no call was made.
    NothingNew,
    Failed(Failure),
}

impl Delivery {
    pub(super) async fn show_frame(&mut self, permit: Permit, call: CallKind) -> Result<(), Halt> {
        if call == CallKind::StreamStop || self.page.stream_is_ending(Instant::now()) {
            // The frame does not continue the stream, or its time is up, so edits take over.
            drop(permit);
            return self.stop_stream("").await.map(drop);
        }
        let waiting = self.mailbox.take_frame();
        let Some(frame) = waiting.or_else(|| Some(self.page.draft()?.0.clone())) else { return Ok(()) };
        if frame.kind == PageKind::Answer {
            self.status.handle_answer();
        }
        let mut is_rich = false;
        let shown = match call {
            CallKind::StreamAppend => {
                let settled = self.settled_text(&frame);
                if self.page.rest_of_stream(&settled).is_none() && !self.page.stream_is_past(&settled) {
                    self.page.forget_content();
                    self.mailbox.offer_again(frame);
                    return Ok(());
                }
                self.append(permit, &settled).await
            }
            CallKind::StreamStart => match self.settled_text(&frame) {
                settled if !settled.contains(|c: char| !c.is_whitespace() && !c.is_ascii_punctuation()) => {
                    Shown::NothingNew
                }
                settled => {
                    let piece = self.pieces.piece(Role::Stream, settled, Rendered::default());
                    self.open_page(permit, piece).await?
                }
            },
            _ => match self.render_frame(&frame).inspect(|(_, payload)| is_rich = self.page.form().is_rich(payload)) {
                None => Shown::NothingNew,
                Some((_, payload)) if call == CallKind::Draft => self.draft(permit, &frame, &payload).await,
                Some((_, payload)) if call == CallKind::Edit => self.edit(permit, frame.kind, payload).await,
                Some((markdown, payload)) => {
                    let piece = self.pieces.piece(Role::Page(frame.kind), markdown, payload);
                    self.open_page(permit, piece).await?
                }
            },
        };
        match shown {
            Shown::NothingNew => {}
            Shown::Yes => {
                self.page.handle_frame_shown(Instant::now());
                self.observers.frame_shown();
            }
            Shown::Failed(failure) => {
                self.recover_frame(call, &frame, &failure, is_rich)?;
                self.mailbox.offer_again(frame);
            }
        }
        Ok(())
    }

    fn settled_text(&self, frame: &Frame) -> String {
        stream_text::settled(&self.pieces.fitter(Form::Best), frame)
    }

    /// As much of the frame as fits one message.
    fn render_frame(&self, frame: &Frame) -> Option<(String, Rendered)> {
        let shorter = self.caller.mentions_users().then(|| frame.without_half_mention()).flatten();
        let frame = shorter.as_ref().unwrap_or(frame);
        self.pieces.fitter(self.page.form()).cut_from(&frame.markdown, 0).next().map(|(piece, _)| piece)
    }

    async fn open_page(&mut self, permit: Permit, piece: Piece) -> Result<Shown, Halt> {
        self.progress.queue.push_back(piece);
        let sent = self.send_first(Some(permit), None).await?;
        self.progress.queue.clear();
        self.record();
        Ok(match sent {
            Sent::Confirmed => {
                // A message without an id cannot be edited.
                if self.page.kind().is_none() {
                    self.page.pause();
                }
                Shown::Yes
            }
            Sent::Abandoned(_) => {
                if self.on_uncertain == OnUncertain::Skip || self.progress.uncertain >= MOST_DOUBTFUL_PAGES {
                    self.page.pause();
                }
                Shown::Failed(Failure::new(FailureKind::Uncertain, "a preview's first message was not answered"))
            }
            Sent::Refused(failure) => Shown::Failed(failure),
        })
    }

    async fn edit(&mut self, permit: Permit, kind: PageKind, payload: Rendered) -> Shown {
        let Some(id) = self.page.id().filter(|_| !self.page.shows(&payload)) else { return Shown::NothingNew };
        let (key, earlier_kind) = (self.pieces.new_key(), self.page.kind());
        self.page.forget_content();
        let content = Content {
            payload: &payload,
            key: &key,
            may_unfurl: false,
            silent: self.progress.page_is_silent,
            buttons: None,
        };
        if let Err(failure) = self.call(permit, Call::Edit(&id, content)).await {
            return Shown::Failed(failure);
        }
        self.page.handle_edited(kind, payload);
        if earlier_kind != Some(kind) {
            self.record();
        }
        Shown::Yes
    }

    async fn draft(&mut self, permit: Permit, frame: &Frame, payload: &Rendered) -> Shown {
        let key = self.page.draft().map_or_else(|| self.pieces.new_key(), |(_, key)| key.to_owned());
        if let Err(failure) = self
            .call(permit, Call::Draft(Content { payload, key: &key, may_unfurl: false, silent: false, buttons: None }))
            .await
        {
            return Shown::Failed(failure);
        }
        if self.page.doubts_rich() {
            self.stop_writing_rich();
        }
        self.page.handle_drafted(frame.clone(), key, Instant::now());
        Shown::Yes
    }

    async fn append(&mut self, permit: Permit, settled: &str) -> Shown {
        let more = self.page.rest_of_stream(settled).filter(|more| !more.trim().is_empty());
        let (Some(id), Some(more)) = (self.page.stream_id(), more) else { return Shown::NothingNew };
        if self.page.is_growing() {
            return self.grow_stream(permit, &id, more).await;
        }
        if let Err(failure) = self.call(permit, Call::StreamAppend(&id, more)).await {
            return Shown::Failed(failure);
        }
        self.page.handle_appended(more);
        Shown::Yes
    }

    fn recover_frame(&mut self, call: CallKind, frame: &Frame, failure: &Failure, is_rich: bool) -> Result<(), Halt> {
        let now = Instant::now();
        let retry_at = now + self.caller.retry.backoff();
        let refused = Refused { quotes: self.caller.quotes(), is_rich };
        match self.page.handle_frame_failed(call, failure.kind(), refused, now, retry_at) {
            Remedy::TryAgain => {}
            Remedy::UseEdits => tracing::info!("{failure}; previewing by edits"),
            Remedy::DropRich => self.stop_writing_rich(),
            Remedy::LowerLimit => {
                if !self.pieces.lower_limit(&frame.markdown) {
                    self.page.pause();
                }
            }
            Remedy::DropQuote => self.caller.stop_quoting(),
            Remedy::Retire => {
                tracing::info!("{failure}; the text will come as a new message");
                self.retire_page();
                self.record();
            }
            Remedy::EndReply => return Err(Halt::after(failure)),
        }
        Ok(())
    }

    /// Finishes the page with the first piece. Gives `None` if the piece must be sent as a new message.
    pub(super) async fn finish_page(&mut self) -> Result<Option<Sent>, Halt> {
        let Piece { markdown, payload, key, .. } = self.progress.queue[0].clone();
        let Some(id) = self.page.id() else { return Ok(None) };
        let streamed = self.page.stream_id().map(|_| stream_text::whole(&self.pieces.fitter(Form::Best), &markdown));
        let rest = streamed.as_deref().and_then(|streamed| self.page.rest_of_stream(streamed));
        let stream_holds_it = self.stop_stream(rest.unwrap_or_default()).await? && rest.is_some();
        let may_unfurl = self.caller.unfurls_links() && payload.text().contains("://");
        if !stream_holds_it && (may_unfurl || !self.page.shows(&payload)) {
            self.record();
            self.page.forget_content();
            let edit = Call::Edit(
                &id,
                Content {
                    payload: &payload,
                    key: &key,
                    may_unfurl: true,
                    silent: self.progress.page_is_silent,
                    buttons: None,
                },
            );
            let mut attempts = self.caller.attempts().retry_at_most(RETRY_LAST_EDIT_FOR);
            attempts.not_before = self.page.next_frame().unwrap_or(attempts.not_before);
            if let Err(failure) = self.call_with_retry(edit, attempts).await? {
                if matches!(failure.kind(), FailureKind::TooLong | FailureKind::Empty)
                    || *failure.kind() == FailureKind::Markup && !payload.is_plain()
                    || *failure.kind() == FailureKind::Unsupported && self.progress.queue[0].is_rich()
                {
                    return Ok(Some(Sent::Refused(failure)));
                }
                tracing::info!("{failure}; sending the text as a new message");
                self.retire_page();
                // A key names one call, and the edit may have used this one.
                self.progress.queue[0].key = self.pieces.new_key();
                return Ok(None);
            }
        }
        self.progress.queue.pop_front();
        self.progress.confirm(Some(id));
        self.unanswered = None;
        self.page.reset();
        self.record();
        Ok(Some(Sent::Confirmed))
    }

    /// Ends the page's native stream, if it has one, and tells whether `rest` was certainly added, once.
    pub(super) async fn stop_stream(&mut self, mut rest: &str) -> Result<bool, Halt> {
        let Some(id) = self.page.stream_id() else { return Ok(false) };
        if self.page.is_growing() {
            return self.stop_growing_stream(&id, rest).await;
        }
        self.page.forget_content();
        let (mut attempts, mut certain) = (self.caller.attempts().retry_at_most(RETRY_LAST_EDIT_FOR), true);
        loop {
            let permit = self.caller.permit(CallKind::StreamStop, &attempts).await?;
            let Err(failure) = self.call(permit, Call::StreamStop(&id, rest)).await else { break };
            let may_repeat_text = *failure.kind() != FailureKind::Uncertain && failure.kind().is_retryable();
            certain &= may_repeat_text;
            if !may_repeat_text && !rest.is_empty() {
                // The stream must still be stopped, but without text that could then show twice.
                rest = "";
            } else if self.caller.retry.plan(&mut attempts, failure, Instant::now()).is_err() {
                certain = false;
                break;
            }
        }
        self.page.handle_stream_stopped();
        self.record();
        Ok(certain)
    }

    pub(super) fn retire_page(&mut self) {
        self.progress.retired.extend(self.page.retire());
    }

    /// What the page shows was discarded. The next text replaces it, and if none comes it is deleted.
    pub(super) fn withdraw_page(&mut self) {
        if self.page.can_be_withdrawn() {
            self.page.withdraw(Instant::now());
            self.record();
        }
    }

    /// A draft cannot be deleted, and would go on showing discarded text until it vanishes.
    pub(super) async fn blank_withdrawn_draft(&mut self) {
        let Some((frame, _)) = self.page.draft().filter(|_| self.page.shows_withdrawn_draft()) else { return };
        let (frame, attempts) = (frame.clone(), self.caller.attempts());
        let permit = tokio::time::timeout(WAIT_TO_BLANK_DRAFT, self.caller.permit(CallKind::Draft, &attempts)).await;
        if let (Ok(Ok(permit)), Some((_, payload))) = (permit, self.render_frame(&frame)) {
            self.draft(permit, &frame, &payload).await;
        }
    }

    /// Something is about to be posted below the page, so text that follows needs a new one.
    pub(super) async fn abandon_page(&mut self) -> Result<(), Halt> {
        if self.page.takes_text() {
            self.stop_stream("").await?;
            self.retire_page();
            self.page.reset();
        }
        Ok(())
    }

    /// All text is out, so a page that is still live holds none of it.
    pub(super) async fn delete_all_pages(&mut self) -> Result<(), Halt> {
        self.stop_stream("").await?;
        self.retire_page();
        self.progress.mark_retired_pages_spare();
        self.delete_spare_pages().await
    }

    /// Deletes the pages whose replacement is confirmed. One that cannot be deleted is listed among the messages.
    pub(super) async fn delete_spare_pages(&mut self) -> Result<(), Halt> {
        while let Some(id) = self.progress.retired.iter().find(|page| page.spare).map(|page| page.id.clone()) {
            self.record();
            let gone = self.delete_message(&id).await?;
            self.progress.retired.retain(|page| page.id != id);
            if !gone {
                tracing::warn!("the preview {id} could not be deleted");
                self.progress.messages.push(id);
            }
            self.record();
        }
        Ok(())
    }

    /// Tells whether the message is gone.
    pub(super) async fn delete_message(&mut self, id: &MessageId) -> Result<bool, Halt> {
        match self.call_with_retry(Call::Delete(id), self.caller.attempts()).await {
            Ok(outcome) => Ok(outcome.err().is_none_or(|failure| *failure.kind() == FailureKind::MessageGone)),
            // Expiry ends only this deletion; a halt ends the reply.
            Err(_) => self.mailbox.check_halt().map(|()| false),
        }
    }

    /// A draft vanishes by itself, so what a cancelled reply showed in one is sent as a message.
    pub(super) async fn send_draft_as_message(&mut self) -> Result<(), Halt> {
        let answer = self.page.draft().map(|(frame, _)| frame.clone()).filter(|frame| frame.kind == PageKind::Answer);
        if let Some(frame) = answer.filter(|_| !self.progress.was_in_doubt()) {
            self.progress.queue.clear();
            self.queue_text(&frame.markdown, Form::Best);
            self.send_queue(None).await?;
        }
        Ok(())
    }
}

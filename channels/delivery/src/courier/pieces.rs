//! Sends the queue of pieces, and mends a piece that the platform refuses.

use super::call::{Call, Content, Retry};
use super::checkpoint::{Page, Piece, Problem, Role, unix_millis};
use super::lane::Lane;
use super::parcel::PageKind;
use super::report::Halt;
use crate::account::Turn;
use crate::{Ack, CallKind, Failure, FailureKind, Fitter, MediaSource, OnUncertain, Outcome, Rendered, ReplyToMode};
use std::time::Duration;

/// What became of the first piece.
pub(super) enum Sent {
    Confirmed,
    /// It may or may not be in the chat, and will not be sent again.
    Abandoned,
    /// It is still first in the queue.
    Refused(Failure),
}

impl Lane {
    pub(super) fn piece(&mut self, role: Role, (markdown, payload): (String, Rendered)) -> Piece {
        Piece { role, markdown, payload, key: self.new_key(), unanswered_since: None, counted: false }
    }

    pub(super) fn enqueue_text(&mut self, markdown: &str) {
        self.prepend_text(markdown, &self.options.fitter.clone());
    }

    fn prepend_text(&mut self, markdown: &str, fitter: &Fitter) {
        for cut in fitter.cut(markdown).into_iter().rev() {
            let piece = self.piece(Role::Text, cut);
            self.state.queue.push_front(piece);
        }
    }

    /// A caption that does not fit its attachment follows it as text.
    pub(super) fn enqueue_attachment(&mut self, caption: &str) {
        let fitter = self.options.fitter.clone();
        let limit = fitter.limit().min(self.account.profile().caption_limit);
        let mut cut = (caption.to_owned(), fitter.render(caption));
        if limit == 0 || !fitter.with_limit(limit).fits(caption) {
            if !caption.is_empty() {
                self.state.parcel_text = Some(0);
            }
            cut = Default::default();
        }
        let piece = self.piece(Role::Attachment, cut);
        self.state.queue.push_front(piece);
    }

    /// Sends a note or caption. It is queued a message at a time, since the whole queue is stored before every send.
    pub(super) async fn send_parcel_text(&mut self, markdown: &str) -> Result<(), Halt> {
        let fitter = self.options.fitter.clone();
        let taken = self.state.parcel_text.take().unwrap_or(0);
        for ((piece, _), end) in fitter.cut_from(markdown, taken) {
            self.state.parcel_text = (end < markdown.len()).then_some(end);
            // Fitted again, since a refusal may have lowered the limit meanwhile.
            self.enqueue_text(&piece);
            self.send_queue(None).await?;
        }
        self.state.parcel_text = None;
        self.send_queue(None).await.map(drop)
    }

    /// Empties the queue, and tells whether all of it was confirmed.
    pub(super) async fn send_queue(&mut self, media: Option<&MediaSource>) -> Result<bool, Halt> {
        let (mut whole, mut replaced) = (true, false);
        while let Some(role) = self.state.queue.front().map(|piece| piece.role) {
            let in_place = role == Role::Text && self.state.page.as_ref().is_some_and(|it| it.kind != PageKind::Status);
            let sent = if in_place { self.finish_page().await? } else { Some(self.send_first(None, media).await?) };
            let is_frame = matches!(role, Role::Page(_) | Role::Stream);
            match sent {
                None => {}
                Some(Sent::Confirmed) => replaced |= !is_frame,
                Some(_) if is_frame => self.state.queue.clear(),
                Some(Sent::Abandoned) => {
                    whole = false;
                    self.give_up_uncertain();
                }
                Some(Sent::Refused(failure)) => self.recover(failure, media)?,
            }
        }
        if replaced {
            self.state.retired.iter_mut().for_each(|page| page.spare = true);
        }
        self.record();
        Ok(whole)
    }

    /// Sends the first piece as a new message, the very same on every attempt. A frame is tried again only while it
    /// is in doubt, since a newer one may be waiting.
    pub(super) async fn send_first(
        &mut self,
        mut turn: Option<Turn>,
        media: Option<&MediaSource>,
    ) -> Result<Sent, Halt> {
        let mut retry = Retry::new(self, Duration::MAX);
        while let Some(role) = self.state.queue.front().map(|piece| piece.role) {
            let is_frame = matches!(role, Role::Page(_) | Role::Stream);
            let kind = if role == Role::Stream { CallKind::StreamStart } else { CallKind::Send };
            let turn = match turn.take() {
                Some(turn) => turn,
                None => self.turn(kind, &retry).await?,
            };
            if self.repeat_may_show_twice() {
                self.state.count_doubt();
                if is_frame || self.options.on_uncertain == OnUncertain::Skip {
                    self.state.queue.pop_front();
                    return Ok(Sent::Abandoned);
                }
            }
            let failure = match self.attempt(turn, &retry, media).await? {
                Ok(ack) => {
                    self.confirm_first(ack);
                    return Ok(Sent::Confirmed);
                }
                Err(failure) => failure,
            };
            if is_frame && self.state.queue[0].unanswered_since.is_none() {
                return Ok(Sent::Refused(failure));
            }
            if let Err(failure) = self.try_again(&mut retry, failure) {
                self.state.count_doubt();
                return Ok(Sent::Refused(failure));
            }
        }
        Ok(Sent::Confirmed)
    }

    fn repeat_may_show_twice(&self) -> bool {
        let window = self.account.profile().idempotent_for;
        let since = self.state.queue[0].unanswered_since;
        since.is_some_and(|since| Duration::from_millis(unix_millis().saturating_sub(since)) >= window)
    }

    /// The piece is on record as in flight before it leaves, and stays so unless the platform answers.
    async fn attempt(&mut self, turn: Turn, retry: &Retry, media: Option<&MediaSource>) -> Result<Outcome, Halt> {
        let earlier = self.state.queue[0].unanswered_since;
        self.state.queue[0].unanswered_since = earlier.or(Some(unix_millis()));
        if let Some(journal) = self.journal.clone() {
            self.record();
            if let Err(halt) = self.wait(retry, journal.sync()).await.and_then(|synced| synced.map_err(Halt::Failed)) {
                self.state.queue[0].unanswered_since = earlier;
                return Err(halt);
            }
        }
        let Piece { role, markdown, payload, key, .. } = self.state.queue[0].clone();
        let content = Content { payload: &payload, key: &key, live: matches!(role, Role::Page(_)) };
        let call = match role {
            Role::Stream => Call::StreamStart(&markdown),
            _ => Call::Send(content, media.filter(|_| role == Role::Attachment)),
        };
        let outcome = self.perform(turn, call).await;
        if outcome.as_ref().is_err_and(|failure| *failure.kind() != FailureKind::Uncertain) {
            self.state.queue[0].unanswered_since = earlier;
            self.record();
        }
        Ok(outcome)
    }

    fn confirm_first(&mut self, ack: Ack) {
        let Some(piece) = self.state.queue.pop_front() else { return };
        match piece.role {
            Role::Text | Role::Attachment => {
                self.state.confirmed += 1;
                self.state.messages.extend(ack.id().cloned());
                if self.state.page.is_none() {
                    self.live.turn_page();
                }
            }
            Role::Page(kind) => {
                self.state.page = ack.id().cloned().map(|id| Page { id, kind, streaming: false });
                self.live.shown = Some(piece.payload);
            }
            Role::Stream => {
                self.state.page = ack.id().cloned().map(|id| Page { id, kind: PageKind::Answer, streaming: true });
                self.live.streamed = Some(piece.markdown);
            }
        }
        self.shown(true);
        self.record();
    }

    fn give_up_uncertain(&mut self) {
        let message = "a message may be missing: the platform never answered, and onUncertain is \"skip\"";
        self.lose(Problem::new("uncertain", message));
        // A page that the piece was to replace may now be the only copy of that text.
        for page in self.state.retired.extract_if(.., |page| !page.spare) {
            self.state.messages.push(page.id);
            self.state.confirmed += 1;
        }
    }

    fn lose(&mut self, problem: Problem) {
        tracing::warn!("{}", problem.message());
        self.state.loss.get_or_insert(problem);
    }

    /// Replaces the refused first piece with something that the platform may take, or ends the reply.
    fn recover(&mut self, failure: Failure, media: Option<&MediaSource>) -> Result<(), Halt> {
        let Piece { role, markdown, payload, .. } = self.state.queue[0].clone();
        let attached = media.filter(|_| role == Role::Attachment);
        match (failure.kind(), attached) {
            (FailureKind::QuoteMissing, _) if self.options.reply_to != ReplyToMode::Off => {
                self.options.reply_to = ReplyToMode::Off;
            }
            (FailureKind::Markup | FailureKind::TooLong, Some(_)) if !markdown.is_empty() => {
                self.state.queue.pop_front();
                self.enqueue_text(&markdown);
                self.enqueue_attachment("");
            }
            (FailureKind::Media | FailureKind::Unsupported | FailureKind::TooLong, Some(source)) => {
                self.state.queue.pop_front();
                match source {
                    MediaSource::Url(url) => self.enqueue_text(&format!("{}\n\n{markdown}", link_to(url))),
                    MediaSource::File { name, .. } => {
                        self.lose(Problem::new("media_refused", format!("{name} was not attached: {failure}")));
                        self.enqueue_text(&markdown);
                    }
                    _ => return Err(fatal(&failure)),
                }
            }
            (FailureKind::Markup, None) if !payload.is_plain() => {
                tracing::warn!("{failure}; sending plain text");
                self.state.queue.pop_front();
                self.prepend_text(&markdown, &self.options.fitter.clone().plain());
            }
            (FailureKind::TooLong, None) => return self.cut_again(&failure),
            (FailureKind::Empty, None) => drop(self.state.queue.pop_front()),
            _ => return Err(fatal(&failure)),
        }
        Ok(())
    }

    /// The platform's limit is lower than configured, so the rest of the reply is cut to a lower one too.
    fn cut_again(&mut self, failure: &Failure) -> Result<(), Halt> {
        let refused = self.state.queue[0].clone();
        loop {
            if !self.lower_limit(&refused.markdown) {
                return Err(Halt::failed("too_long", failure.to_string()));
            }
            if self.options.fitter.cut(&refused.markdown).len() > 1 {
                break;
            }
        }
        tracing::warn!("{failure}; cutting to {}", self.options.fitter.limit());
        for piece in std::mem::take(&mut self.state.queue).into_iter().rev() {
            let fitter = self.options.fitter.clone();
            self.prepend_text(&piece.markdown, &if piece.payload.is_plain() { fitter.plain() } else { fitter });
        }
        Ok(())
    }

    /// Lowers the limit to three quarters of what was refused, if it can go any lower.
    pub(super) fn lower_limit(&mut self, refused: &str) -> bool {
        let fitter = &self.options.fitter;
        let limit = fitter.render(refused).size().min(fitter.limit()) / 4 * 3;
        if limit > 0 {
            self.options.fitter = fitter.clone().with_limit(limit);
        }
        limit > 0
    }
}

/// The end of a reply that a failure brings.
pub(super) fn fatal(failure: &Failure) -> Halt {
    match failure.kind() {
        FailureKind::Stopped => Halt::Cancelled,
        FailureKind::Permanent(reason) => Halt::failed(reason, failure.to_string()),
        kind if kind.is_retryable() => Halt::failed("unreachable", failure.to_string()),
        _ => Halt::failed("refused", failure.to_string()),
    }
}

/// An autolink, so that nothing in the URL is read as Markdown.
fn link_to(url: &str) -> String {
    const ENDS_A_LINK: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b' ').add(b'<').add(b'>');
    format!("<{}>", percent_encoding::utf8_percent_encode(url, ENDS_A_LINK))
}

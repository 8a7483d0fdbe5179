//! The live page: showing frames by edits, drafts or a stream, finishing it in place, and removing it.

use super::call::{Call, Content, Retry};
use super::checkpoint::{Piece, Role};
use super::lane::Lane;
use super::parcel::{Frame, FrameShown, PageKind};
use super::pieces::{Sent, fatal};
use super::report::Halt;
use crate::account::Turn;
use crate::{CallKind, Failure, FailureKind, MessageId, NativeStreaming, OnUncertain, Rendered, ReplyToMode};
use std::time::Duration;
use tokio::time::Instant;

const FRAME_INTERVAL: Duration = Duration::from_secs(1);
/// A last edit that fails for this long gives way to a new message.
const EDIT_PATIENCE: Duration = Duration::from_secs(30);

/// What is known of the live page only while this process runs.
pub(super) struct Live {
    native: Option<NativeStreaming>,
    next_frame: Instant,
    /// What the page shows, if that is certain.
    pub(super) shown: Option<Rendered>,
    /// What the native stream holds, if that is certain.
    pub(super) streamed: Option<String>,
    pub(super) draft: Option<Draft>,
    /// The platform refused this page's markup.
    plain: bool,
    /// No more frames until this page's text has been sent.
    suspended: bool,
}

pub(super) struct Draft {
    frame: Frame,
    key: String,
    refresh_at: Instant,
}

impl Live {
    pub(super) fn new(native: Option<NativeStreaming>, next_frame: Instant) -> Self {
        Self { native, next_frame, shown: None, streamed: None, draft: None, plain: false, suspended: false }
    }

    pub(super) fn turn_page(&mut self) {
        *self = Self::new(self.native, self.next_frame);
    }
}

impl Lane {
    pub(super) fn has_frame(&self) -> bool {
        !self.live.suspended && self.mailbox.frame.borrow().is_some()
    }

    /// The call that would show the waiting frame or keep a draft alive, and its earliest time.
    pub(super) fn next_frame_call(&self) -> Option<(CallKind, Instant)> {
        let Live { native, next_frame, streamed, draft, suspended, .. } = &self.live;
        let frame = self.mailbox.frame.borrow();
        let Some(frame) = frame.as_ref().filter(|_| !suspended) else {
            return draft.as_ref().map(|draft| (CallKind::Draft, draft.refresh_at.max(*next_frame)));
        };
        let kind = match (&self.state.page, native) {
            (Some(page), _) if page.streaming => match streamed {
                Some(streamed) if frame.markdown.starts_with(streamed.trim_end()) => CallKind::StreamAppend,
                _ => CallKind::StreamStop,
            },
            (Some(_), _) => CallKind::Edit,
            (None, Some(NativeStreaming::Draft(_))) => CallKind::Draft,
            (None, Some(NativeStreaming::Append)) if frame.kind == PageKind::Answer => CallKind::StreamStart,
            (None, _) => CallKind::Send,
        };
        Some((kind, *next_frame))
    }

    pub(super) async fn show_frame(&mut self, turn: Turn, kind: CallKind) -> Result<(), Halt> {
        let waiting = self.mailbox.frame.take();
        let Some(frame) = waiting.or_else(|| Some(self.live.draft.as_ref()?.frame.clone())) else { return Ok(()) };
        let shown = match kind {
            CallKind::StreamAppend => self.append(turn, &frame).await,
            CallKind::StreamStop => {
                // The frame does not continue the stream, so edits take over.
                drop(turn);
                self.stop_stream("").await?;
                self.mailbox.offer_again(frame);
                return Ok(());
            }
            CallKind::StreamStart if frame.appendable().trim().is_empty() => Ok(false),
            CallKind::StreamStart => {
                self.open_page(turn, Role::Stream, (frame.appendable().into(), Rendered::default())).await?
            }
            _ => match self.render_frame(&frame) {
                None => Ok(false),
                Some((_, payload)) if kind == CallKind::Draft => self.draft(turn, &frame, &payload).await,
                Some((_, payload)) if kind == CallKind::Edit => self.edit(turn, frame.kind, payload).await,
                Some(cut) => self.open_page(turn, Role::Page(frame.kind), cut).await?,
            },
        };
        match shown {
            Ok(false) => {}
            Ok(true) => {
                self.shown(false);
                self.live.next_frame = Instant::now() + FRAME_INTERVAL;
                self.show_to.iter().for_each(|recipient| recipient.do_send(FrameShown));
            }
            Err(failure) => {
                self.frame_failed(kind, &frame, &failure)?;
                self.mailbox.offer_again(frame);
            }
        }
        Ok(())
    }

    /// As much of the frame as fits one message.
    fn render_frame(&self, frame: &Frame) -> Option<(String, Rendered)> {
        let fitter = self.options.fitter.clone();
        if self.live.plain { fitter.plain() } else { fitter }.cut(&frame.markdown).into_iter().next()
    }

    async fn open_page(
        &mut self,
        turn: Turn,
        role: Role,
        cut: (String, Rendered),
    ) -> Result<Result<bool, Failure>, Halt> {
        let piece = self.piece(role, cut);
        self.state.queue.push_back(piece);
        let sent = self.send_first(Some(turn), None).await?;
        self.state.queue.clear();
        self.record();
        self.live.suspended = self.state.page.is_none()
            && match sent {
                Sent::Confirmed => true,
                Sent::Abandoned => self.options.on_uncertain == OnUncertain::Skip,
                Sent::Refused(_) => false,
            };
        Ok(match sent {
            Sent::Confirmed => Ok(true),
            Sent::Abandoned => Err(Failure::new(FailureKind::Uncertain, "a preview's first message was not answered")),
            Sent::Refused(failure) => Err(failure),
        })
    }

    async fn edit(&mut self, turn: Turn, kind: PageKind, payload: Rendered) -> Result<bool, Failure> {
        let Some(id) = self.page_id().filter(|_| self.live.shown.as_ref() != Some(&payload)) else { return Ok(false) };
        let key = self.new_key();
        self.live.shown = None;
        self.perform(turn, Call::Edit(&id, Content { payload: &payload, key: &key, live: true })).await?;
        self.live.shown = Some(payload);
        if let Some(page) = self.state.page.as_mut().filter(|page| page.kind != kind) {
            page.kind = kind;
            self.record();
        }
        Ok(true)
    }

    async fn draft(&mut self, turn: Turn, frame: &Frame, payload: &Rendered) -> Result<bool, Failure> {
        let Some(NativeStreaming::Draft(lifetime)) = self.live.native else { return Ok(false) };
        let key = match &self.live.draft {
            Some(draft) => draft.key.clone(),
            None => self.new_key(),
        };
        self.perform(turn, Call::Draft(Content { payload, key: &key, live: true })).await?;
        self.live.draft = Some(Draft { frame: frame.clone(), key, refresh_at: Instant::now() + lifetime / 2 });
        Ok(true)
    }

    async fn append(&mut self, turn: Turn, frame: &Frame) -> Result<bool, Failure> {
        let (Some(id), Some(mut streamed)) = (self.page_id(), self.live.streamed.clone()) else { return Ok(false) };
        let more = frame.appendable().strip_prefix(&streamed).filter(|more| !more.trim().is_empty());
        let Some(more) = more else { return Ok(false) };
        if let Err(failure) = self.perform(turn, Call::StreamAppend(&id, more)).await {
            // An append cannot be repeated safely, but an edit of the whole page can.
            if !failure.kind().is_retryable() || *failure.kind() == FailureKind::Uncertain {
                self.live.streamed = None;
            }
            return Err(failure);
        }
        streamed.push_str(more);
        self.live.streamed = Some(streamed);
        Ok(true)
    }

    /// A frame is never worth failing a reply for, unless the failure shows that nothing can be sent at all.
    fn frame_failed(&mut self, call: CallKind, frame: &Frame, failure: &Failure) -> Result<(), Halt> {
        self.live.next_frame = Instant::now() + self.backoff().max(FRAME_INTERVAL);
        match (failure.kind(), call) {
            (FailureKind::Stopped, _) | (FailureKind::Permanent(_), CallKind::Send) => return Err(fatal(failure)),
            (FailureKind::Uncertain, CallKind::StreamStart) => self.live.native = None,
            (kind, _) if kind.is_retryable() => {}
            (_, CallKind::StreamAppend) => {}
            (FailureKind::Markup, _) if !self.live.plain => self.live.plain = true,
            (FailureKind::TooLong, CallKind::Send | CallKind::Edit | CallKind::Draft) => {
                self.live.suspended = !self.lower_limit(&frame.markdown);
            }
            (FailureKind::QuoteMissing, _) if self.options.reply_to != ReplyToMode::Off => {
                self.options.reply_to = ReplyToMode::Off;
            }
            (_, CallKind::Draft | CallKind::StreamStart) => {
                tracing::info!("{failure}; previewing by edits");
                (self.live.native, self.live.draft, self.live.next_frame) = (None, None, Instant::now());
            }
            (FailureKind::Empty, _) => {}
            _ => {
                tracing::info!("{failure}; the text will come as a new message");
                self.live.suspended = true;
                self.state.retire_page();
                self.record();
            }
        }
        Ok(())
    }

    /// Finishes the page with the first piece. Gives `None` if the piece must be sent as a new message.
    pub(super) async fn finish_page(&mut self) -> Result<Option<Sent>, Halt> {
        let Piece { markdown, payload, key, .. } = self.state.queue[0].clone();
        let Some(id) = self.page_id() else { return Ok(None) };
        let rest = self.live.streamed.as_deref().and_then(|streamed| markdown.strip_prefix(streamed));
        let stream_holds_it = self.stop_stream(rest.unwrap_or_default()).await? && rest.is_some();
        let may_unfurl = self.options.link_preview && payload.text().contains("://");
        if !stream_holds_it && (may_unfurl || self.live.shown.as_ref() != Some(&payload)) {
            self.record();
            self.live.shown = None;
            let edit = Call::Edit(&id, Content { payload: &payload, key: &key, live: false });
            let retry = Retry::new(self, EDIT_PATIENCE).not_before(self.live.next_frame);
            if let Err(failure) = self.insist(edit, retry).await? {
                if matches!(failure.kind(), FailureKind::TooLong | FailureKind::Empty)
                    || *failure.kind() == FailureKind::Markup && !payload.is_plain()
                {
                    return Ok(Some(Sent::Refused(failure)));
                }
                tracing::info!("{failure}; sending the text as a new message");
                self.state.retire_page();
                // A key names one call, and the edit may have used this one.
                self.state.queue[0].key = self.new_key();
                return Ok(None);
            }
        }
        self.state.queue.pop_front();
        self.state.page = None;
        self.state.messages.push(id);
        self.state.confirmed += 1;
        self.live.turn_page();
        self.record();
        Ok(Some(Sent::Confirmed))
    }

    /// Ends the page's native stream, if it has one, and tells whether `rest` was certainly added, once.
    pub(super) async fn stop_stream(&mut self, mut rest: &str) -> Result<bool, Halt> {
        let Some(id) = self.state.page.as_ref().filter(|page| page.streaming).map(|page| page.id.clone()) else {
            return Ok(false);
        };
        self.live.streamed = None;
        let (mut retry, mut certain) = (Retry::new(self, EDIT_PATIENCE), true);
        loop {
            let turn = self.turn(CallKind::StreamStop, &retry).await?;
            let Err(failure) = self.perform(turn, Call::StreamStop(&id, rest)).await else { break };
            let spoilt = *failure.kind() == FailureKind::Uncertain || !failure.kind().is_retryable();
            // The stream must still be stopped, but without text that could then show twice.
            let without_text = spoilt && !std::mem::take(&mut rest).is_empty();
            certain &= !spoilt;
            if !without_text && self.try_again(&mut retry, failure).is_err() {
                certain = false;
                break;
            }
        }
        self.state.page.iter_mut().for_each(|page| page.streaming = false);
        self.record();
        Ok(certain)
    }

    /// Something is about to be posted below the page, so text that follows needs a new one.
    pub(super) async fn make_way(&mut self) -> Result<(), Halt> {
        if self.state.page.as_ref().is_some_and(|page| page.kind != PageKind::Status) {
            self.stop_stream("").await?;
            self.state.retire_page();
            self.live.turn_page();
        }
        Ok(())
    }

    /// All text is out, so a page that is still live holds none of it.
    pub(super) async fn remove_pages(&mut self) -> Result<(), Halt> {
        self.stop_stream("").await?;
        self.state.retire_page();
        self.state.retired.iter_mut().for_each(|page| page.spare = true);
        self.sweep().await
    }

    /// Deletes the pages whose replacement is confirmed. One that cannot be deleted is listed among the messages.
    pub(super) async fn sweep(&mut self) -> Result<(), Halt> {
        while let Some(index) = self.state.retired.iter().position(|page| page.spare) {
            let id = self.state.retired[index].id.clone();
            self.record();
            let gone = match self.insist(Call::Delete(&id), Retry::new(self, Duration::MAX)).await {
                Ok(outcome) => outcome.err().is_none_or(|failure| *failure.kind() == FailureKind::MessageGone),
                Err(_) => self.mailbox.check().map(|()| false)?,
            };
            self.state.retired.retain(|page| page.id != id);
            if !gone {
                tracing::warn!("the preview {id} could not be deleted");
                self.state.messages.push(id);
            }
            self.record();
        }
        Ok(())
    }

    /// A draft vanishes by itself, so what a cancelled reply showed in one is sent as a message.
    pub(super) async fn keep_draft(&mut self) -> Result<(), Halt> {
        let in_doubt = self.state.was_in_doubt();
        if let Some(draft) = self.live.draft.take().filter(|draft| draft.frame.kind == PageKind::Answer && !in_doubt) {
            self.state.queue.clear();
            self.enqueue_text(&draft.frame.markdown);
            self.send_queue(None).await?;
        }
        Ok(())
    }

    fn page_id(&self) -> Option<MessageId> {
        self.state.page.as_ref().map(|page| page.id.clone())
    }
}

//! The life of a page, the message that shows a preview. It has no clock and does no I/O.
//!
//! | State       | A frame is shown by | Goes to     | When                                                        |
//! |-------------|---------------------|-------------|-------------------------------------------------------------|
//! | `Absent`    | a send              | `Editable`  | the send is confirmed                                       |
//! |             | a stream's start    | `Streaming` | the start is confirmed                                      |
//! |             | a draft             | `Draft`     | the draft is confirmed                                      |
//! | `Draft`     | a draft             | `Absent`    | a real message clears it, or drafts are refused             |
//! | `Streaming` | an append           | `Editable`  | the stream is stopped: it is finished, old, or cannot be added to |
//! | `Editable`  | an edit             | `Absent`    | a last edit finishes it, or it is retired                   |
//!
//! A retired page is deleted once what replaces it is confirmed. A page in any state can be *paused*: it takes no more
//! frames, and its text comes as a piece.

use super::checkpoint::{Growth, Retired, StoredPage};
use super::fallback::Form;
use super::parcel::{Frame, PageKind};
use super::retry::LONGEST_WAIT;
use crate::{CallKind, FailureKind, FramePace, MessageId, NativeStreaming, Rendered};
use tokio::time::Instant;

#[derive(Debug, Default, PartialEq)]
enum State {
    #[default]
    Absent,
    Draft {
        frame: Frame,
        key: String,
        renew_at: Instant,
        /// The chat does not show `frame` yet, but text that was discarded.
        is_withdrawn: bool,
    },
    /// `holds` is the Markdown in the stream, if that is certain. For a stream that grows, it is what was last
    /// confirmed, for as long as more may follow.
    Streaming { id: MessageId, kind: PageKind, holds: Option<String>, growing: Option<Growing> },
    /// `shows` is what the message shows, if that is certain.
    Editable { id: MessageId, kind: PageKind, shows: Option<Rendered> },
}

#[derive(Debug, PartialEq)]
struct Growing {
    growth: Growth,
    /// When the stream is ended, so that it does not expire.
    stop_at: Instant,
}

/// What the courier must do about a frame that failed.
#[derive(Debug, PartialEq)]
pub(super) enum Remedy {
    /// Nothing: the page has adapted, and the frame is offered again.
    TryAgain,
    /// The same, by edits from now on.
    UseEdits,
    /// The same, and no rich message from now on.
    DropRich,
    LowerLimit,
    DropQuote,
    /// The page is paused and is to be retired.
    Retire,
    /// The failure shows that nothing can be sent at all.
    EndReply,
}

/// What a frame that failed was sent with.
#[derive(Clone, Copy, Default)]
pub(super) struct Refused {
    pub(super) quotes: bool,
    pub(super) is_rich: bool,
}

pub(super) struct Page {
    state: State,
    native: Option<NativeStreaming>,
    pace: FramePace,
    /// Lowered when the platform refuses this page's markup.
    form: Form,
    /// A rich draft was unsupported. The next draft tells whether that was for being rich, or for being a draft.
    doubts_rich: bool,
    paused: bool,
    /// An earlier process left it.
    is_restored: bool,
}

impl Page {
    pub(super) fn new(native: Option<NativeStreaming>) -> Self {
        Self {
            state: State::Absent,
            native,
            pace: FramePace::default(),
            form: Form::Best,
            doubts_rich: false,
            paused: false,
            is_restored: false,
        }
    }

    /// Takes over the page that an earlier process left.
    pub(super) fn restore(&mut self, stored: Option<StoredPage>, now: Instant) {
        self.is_restored = stored.is_some();
        self.state = match stored {
            Some(StoredPage { id, kind, streaming: true, growth }) => {
                let holds = growth.as_ref().map(|growth| growth.sent.clone());
                State::Streaming { id, kind, holds, growing: growth.map(|growth| Growing { growth, stop_at: now }) }
            }
            Some(StoredPage { id, kind, .. }) => State::Editable { id, kind, shows: None },
            None => State::Absent,
        };
    }

    /// What a checkpoint keeps of the page. A draft vanishes by itself, so it is not kept.
    pub(super) fn stored(&self) -> Option<StoredPage> {
        let (id, kind) = self.message()?;
        let growth = self.growing().map(|growing| growing.growth.clone());
        Some(StoredPage { id: id.clone(), kind, streaming: self.stream_id().is_some(), growth })
    }

    fn message(&self) -> Option<(&MessageId, PageKind)> {
        match &self.state {
            State::Absent | State::Draft { .. } => None,
            State::Streaming { id, kind, .. } | State::Editable { id, kind, .. } => Some((id, *kind)),
        }
    }

    pub(super) fn id(&self) -> Option<MessageId> {
        self.message().map(|(id, _)| id.clone())
    }

    /// What the page's message holds, if it has one.
    pub(super) fn kind(&self) -> Option<PageKind> {
        self.message().map(|(_, kind)| kind)
    }

    /// Whether the next text belongs in this page.
    pub(super) fn takes_text(&self) -> bool {
        self.kind().is_some()
    }

    pub(super) fn shows_answer(&self) -> bool {
        self.kind().or(self.draft().map(|(frame, _)| frame.kind)) == Some(PageKind::Answer)
    }

    pub(super) fn stream_id(&self) -> Option<MessageId> {
        if let State::Streaming { id, .. } = &self.state { Some(id.clone()) } else { None }
    }

    /// What `markdown` adds to the stream, if it certainly continues it.
    pub(super) fn rest_of_stream<'a>(&self, markdown: &'a str) -> Option<&'a str> {
        let State::Streaming { holds: Some(holds), .. } = &self.state else { return None };
        let extends_all_sent = self.growing().is_none_or(|growing| markdown.starts_with(&growing.growth.sent));
        markdown.strip_prefix(holds.as_str()).filter(|_| extends_all_sent)
    }

    fn growing(&self) -> Option<&Growing> {
        if let State::Streaming { growing, .. } = &self.state { growing.as_ref() } else { None }
    }

    /// Whether the page is an open stream of the kind that grows.
    pub(super) fn is_growing(&self) -> bool {
        self.growing().is_some()
    }

    pub(super) fn stream_is_ending(&self, now: Instant) -> bool {
        self.growing().is_some_and(|growing| growing.stop_at <= now)
    }

    /// The text for a growing stream's next call, and whether that is what it has confirmed followed by `more`. If the
    /// platform could refuse that as no extension, it is the longest text that was sent.
    pub(super) fn growing_text(&self, more: &str) -> (String, bool) {
        let State::Streaming { holds, growing: Some(Growing { growth, .. }), .. } = &self.state else {
            return (String::new(), false);
        };
        let text = holds.as_ref().map(|holds| format!("{holds}{more}")).filter(|text| text.starts_with(&growth.sent));
        text.map_or_else(|| (growth.sent.clone(), false), |text| (text, true))
    }

    /// Whether `markdown` is a start of what the stream holds.
    pub(super) fn stream_is_past(&self, markdown: &str) -> bool {
        let State::Streaming { holds: Some(holds), .. } = &self.state else { return false };
        self.growing().map_or(holds, |growing| &growing.growth.sent).starts_with(markdown)
    }

    /// The frame and key of the draft.
    pub(super) fn draft(&self) -> Option<(&Frame, &str)> {
        if let State::Draft { frame, key, .. } = &self.state { Some((frame, key)) } else { None }
    }

    pub(super) fn shows(&self, payload: &Rendered) -> bool {
        matches!(&self.state, State::Editable { shows: Some(shows), .. } if shows == payload)
    }

    pub(super) fn form(&self) -> Form {
        self.form
    }

    pub(super) fn doubts_rich(&self) -> bool {
        self.doubts_rich
    }

    pub(super) fn is_paused(&self) -> bool {
        self.paused
    }

    /// The earliest time for the next frame or last edit, if it has to wait.
    pub(super) fn next_frame(&self) -> Option<Instant> {
        self.pace.next_frame().map(Instant::from_std)
    }

    /// The call that would show `frame`, keep a draft alive or end an old stream, and its earliest time.
    pub(super) fn next_call(&self, frame: Option<&Frame>) -> Option<(CallKind, Option<Instant>)> {
        let Some(frame) = frame.filter(|_| !self.paused) else {
            if let Some(growing) = self.growing() {
                return Some((CallKind::StreamStop, Some(growing.stop_at)));
            }
            let State::Draft { renew_at, .. } = self.state else { return None };
            return Some((CallKind::Draft, self.next_frame().max(Some(renew_at))));
        };
        let call = match (&self.state, self.native) {
            (State::Streaming { holds: Some(_), .. }, _) if frame.kind == PageKind::Answer => CallKind::StreamAppend,
            (State::Streaming { .. }, _) => CallKind::StreamStop,
            (State::Editable { .. }, _) => CallKind::Edit,
            (_, Some(NativeStreaming::Draft(_))) => CallKind::Draft,
            (_, Some(NativeStreaming::Append | NativeStreaming::Grow(_))) if frame.kind == PageKind::Answer => {
                CallKind::StreamStart
            }
            _ => CallKind::Send,
        };
        Some((call, self.next_frame()))
    }

    pub(super) fn handle_sent(&mut self, id: MessageId, kind: PageKind, payload: Rendered) {
        self.state = State::Editable { id, kind, shows: Some(payload) };
    }

    pub(super) fn handle_stream_started(&mut self, id: MessageId, markdown: String, now: Instant) {
        let growing = match self.native {
            // The last tenth of its life is left for the call that ends it.
            Some(NativeStreaming::Grow(life)) => Some(Growing {
                growth: Growth { sent: markdown.clone(), sequence: 1 },
                stop_at: now + (life - life / 10).min(LONGEST_WAIT),
            }),
            _ => None,
        };
        self.state = State::Streaming { id, kind: PageKind::Answer, holds: Some(markdown), growing };
    }

    /// A call with this text is about to leave for a growing stream. Gives its number, and the longest text before it.
    pub(super) fn handle_growing(&mut self, text: String) -> (u32, String) {
        let State::Streaming { growing: Some(Growing { growth, .. }), .. } = &mut self.state else { return (1, text) };
        growth.sequence = growth.sequence.saturating_add(1);
        (growth.sequence, std::mem::replace(&mut growth.sent, text))
    }

    /// That call certainly had no effect.
    pub(super) fn handle_not_grown(&mut self, earlier: String) {
        if let State::Streaming { growing: Some(Growing { growth, .. }), .. } = &mut self.state {
            growth.sent = earlier;
        }
    }

    pub(super) fn handle_drafted(&mut self, frame: Frame, key: String, now: Instant) {
        if let Some(NativeStreaming::Draft(lifetime)) = self.native {
            self.state = State::Draft { frame, key, renew_at: now + lifetime / 2, is_withdrawn: false };
        }
    }

    /// Another message has cleared the draft, if there is one, so it is due again.
    pub(super) fn handle_draft_cleared(&mut self, now: Instant) {
        if let State::Draft { renew_at, .. } = &mut self.state {
            *renew_at = now;
        }
    }

    pub(super) fn handle_appended(&mut self, more: &str) {
        if let State::Streaming { holds: Some(holds), .. } = &mut self.state {
            holds.push_str(more);
        }
    }

    pub(super) fn handle_stream_stopped(&mut self) {
        if let State::Streaming { id, kind, .. } = &self.state {
            self.state = State::Editable { id: id.clone(), kind: *kind, shows: None };
        }
    }

    pub(super) fn handle_edited(&mut self, new_kind: PageKind, payload: Rendered) {
        if let State::Editable { kind, shows, .. } = &mut self.state {
            (*kind, *shows) = (new_kind, Some(payload));
        }
    }

    pub(super) fn handle_frame_shown(&mut self, now: Instant) {
        self.is_restored = false;
        self.pace.count_frame(now.into_std());
    }

    /// A frame is never worth failing a reply for, so nearly every failure has a way round it.
    pub(super) fn handle_frame_failed(
        &mut self,
        call: CallKind,
        failure: &FailureKind,
        Refused { quotes, is_rich }: Refused,
        now: Instant,
        retry_at: Instant,
    ) -> Remedy {
        self.pace.count_frame(now.into_std());
        self.pace.wait_until(retry_at.into_std());
        match (failure, call) {
            (FailureKind::Stopped, _) | (FailureKind::Permanent(_), CallKind::Send) => return Remedy::EndReply,
            // A second start could make a second message.
            (FailureKind::Uncertain, CallKind::StreamStart) => self.native = None,
            (FailureKind::Uncertain, CallKind::StreamAppend) if !self.is_growing() => self.forget_content(),
            (failure, _) if failure.is_retryable() => {}
            // An append cannot be repeated safely, but an edit of the whole page can.
            (_, CallKind::StreamAppend) => self.forget_content(),
            (FailureKind::Markup, _) if is_rich => self.form = Form::Markup,
            (FailureKind::Unsupported, CallKind::Draft) if is_rich => {
                (self.form, self.doubts_rich) = (Form::Markup, true)
            }
            (FailureKind::Unsupported, _) if is_rich => {
                self.form = Form::Markup;
                return Remedy::DropRich;
            }
            (FailureKind::Markup, _) if self.form != Form::Plain => self.form = Form::Plain,
            (FailureKind::TooLong, CallKind::Send | CallKind::Edit | CallKind::Draft) => return Remedy::LowerLimit,
            (FailureKind::QuoteMissing, _) if quotes => return Remedy::DropQuote,
            (_, CallKind::Draft | CallKind::StreamStart) => {
                (self.state, self.native, self.pace) = (State::Absent, None, FramePace::default());
                if std::mem::take(&mut self.doubts_rich) {
                    self.form = Form::Best;
                }
                return Remedy::UseEdits;
            }
            (FailureKind::Empty, _) => {}
            _ => {
                self.paused = true;
                return Remedy::Retire;
            }
        }
        Remedy::TryAgain
    }

    /// What the message holds is no longer certain, as when a call that changes it is under way.
    pub(super) fn forget_content(&mut self) {
        match &mut self.state {
            State::Streaming { holds, .. } => *holds = None,
            State::Editable { shows, .. } => *shows = None,
            State::Absent | State::Draft { .. } => {}
        }
    }

    /// Whether the page shows text that a discard takes back. A resumed reply meets its old discards again.
    pub(super) fn can_be_withdrawn(&self) -> bool {
        self.shows_answer() && !self.is_restored
    }

    /// From now on the page only stands in for later text, and so does not outlive the reply.
    pub(super) fn withdraw(&mut self, now: Instant) {
        match &mut self.state {
            State::Editable { kind, shows, .. } => (*kind, *shows) = (PageKind::Placeholder, None),
            State::Draft { frame, renew_at, is_withdrawn, .. } => {
                (*frame, *renew_at, *is_withdrawn) = (Frame::placeholder("…"), now, true);
            }
            State::Streaming { kind, holds, .. } => (*kind, *holds) = (PageKind::Placeholder, None),
            State::Absent => {}
        }
    }

    pub(super) fn shows_withdrawn_draft(&self) -> bool {
        matches!(self.state, State::Draft { is_withdrawn: true, .. })
    }

    pub(super) fn pause(&mut self) {
        self.paused = true;
    }

    /// Gives up the page's message, if it has one.
    pub(super) fn retire(&mut self) -> Option<Retired> {
        let retired = self.message().map(|(id, kind)| Retired { id: id.clone(), spare: kind != PageKind::Answer })?;
        self.state = State::Absent;
        Some(retired)
    }

    /// This page's text is out, so the next frame starts another.
    pub(super) fn reset(&mut self) {
        *self = Self { pace: self.pace, ..Self::new(self.native) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    const SECOND: Duration = Duration::from_secs(1);

    fn call_for(page: &Page, text: &str) -> Option<CallKind> {
        page.next_call(Some(&Frame::answer(text))).map(|(call, _)| call)
    }

    fn fail(page: &mut Page, call: CallKind, failure: FailureKind) -> Remedy {
        page.handle_frame_failed(call, &failure, Refused::default(), Instant::now(), Instant::now())
    }

    #[test]
    fn a_stream_is_added_to_only_while_its_content_is_certain() {
        let mut page = Page::new(Some(NativeStreaming::Append));
        assert_eq!(call_for(&page, "One"), Some(CallKind::StreamStart));
        page.handle_stream_started(MessageId::new("1"), "One".into(), Instant::now());
        assert_eq!(call_for(&page, "One two"), Some(CallKind::StreamAppend));
        assert_eq!((page.rest_of_stream("One two"), page.rest_of_stream("Other")), (Some(" two"), None));
        fail(&mut page, CallKind::StreamAppend, FailureKind::Uncertain);
        assert_eq!(call_for(&page, "One two"), Some(CallKind::StreamStop));
        page.handle_stream_stopped();
        assert_eq!(call_for(&page, "One two"), Some(CallKind::Edit));
    }

    #[test]
    fn a_growing_stream_goes_on_from_the_longest_text_that_may_have_arrived() {
        let (mut page, now) = (Page::new(Some(NativeStreaming::Grow(100 * SECOND))), Instant::now());
        page.handle_stream_started(MessageId::new("1"), "One".into(), now);
        assert_eq!(page.next_call(None), Some((CallKind::StreamStop, Some(now + 90 * SECOND))));
        assert_eq!(page.handle_growing("One two".into()).0, 2);
        fail(&mut page, CallKind::StreamAppend, FailureKind::Uncertain);
        assert_eq!(call_for(&page, "One two"), Some(CallKind::StreamAppend));
        assert_eq!((page.rest_of_stream("One two 3"), page.rest_of_stream("One more")), (Some(" two 3"), None));
        assert_eq!(page.growing_text(""), ("One two".into(), false));

        let (_, earlier) = page.handle_growing("One two refused".into());
        page.handle_not_grown(earlier);
        let mut later = Page::new(None);
        later.restore(page.stored(), now);
        assert_eq!(later.growing_text(" three"), ("One two three".into(), true));
        assert_eq!(later.handle_growing("One two three".into()).0, 4);
    }

    #[test]
    fn a_draft_is_renewed_at_half_its_life_and_a_refused_one_gives_way_to_a_message() {
        let (mut page, now) = (Page::new(Some(NativeStreaming::Draft(30 * SECOND))), Instant::now());
        page.handle_drafted(Frame::answer("One"), "key".into(), now);
        assert_eq!((page.next_call(None), page.stored()), (Some((CallKind::Draft, Some(now + 15 * SECOND))), None));
        assert_eq!(fail(&mut page, CallKind::Draft, FailureKind::Unsupported), Remedy::UseEdits);
        assert_eq!(page.next_call(Some(&Frame::answer("One"))), Some((CallKind::Send, None)));
    }

    #[test]
    fn markup_refused_twice_pauses_the_page_until_its_text_is_out() {
        let mut page = Page::new(None);
        page.handle_sent(MessageId::new("1"), PageKind::Answer, Rendered::new("One", 3));
        assert_eq!(
            (fail(&mut page, CallKind::Edit, FailureKind::Markup), page.form()),
            (Remedy::TryAgain, Form::Plain)
        );
        assert_eq!(fail(&mut page, CallKind::Edit, FailureKind::Markup), Remedy::Retire);
        assert_eq!(page.retire(), Some(Retired { id: MessageId::new("1"), spare: false }));
        assert_eq!(call_for(&page, "One two"), None);
        page.reset();
        assert_eq!((call_for(&page, "Three"), page.form()), (Some(CallKind::Send), Form::Best));
    }
}

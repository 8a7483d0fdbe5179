//! Decides what the live page shows, and when.

use crate::activity::{Activity, Recent};
use crate::first_frame::FirstFrame;
use std::collections::VecDeque;
use std::time::{Duration, Instant};
use tutur_chunker::{ChunkConfig, ChunkMode, Chunker, Confirmation, Envelope, Packer};
use tutur_delivery::{Frame, FramePace, Parcel};
use tutur_render::Fitter;

/// How soon new text is looked at again after a look that found nothing to show.
const LOOK_INTERVAL: Duration = Duration::from_millis(100);
/// How many pages a [stepwise](Preview::stepwise) preview cuts ahead of delivery.
const PAGES_AHEAD: usize = 4;

/// What a preview shows while the reply is written.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub enum PreviewMode {
    /// The latest text.
    #[default]
    Partial,
    /// The text up to the last complete block of these bounds.
    Block(ChunkConfig),
    /// One status message with tool activity. The answer is sent afresh. To show how tools end, and a plan, send the
    /// courier a [`Parcel::Progress`] in place of each [`Activity::Tool`]: it joins the same message.
    Progress,
    /// Nothing: text is held until its message ends, then packed.
    Off,
}

/// Text waiting for its block to complete, in [`PreviewMode::Block`].
struct BlockBuffer {
    chunker: Chunker,
    held: String,
    /// The source offset of `held`.
    start: usize,
}

enum Input {
    Envelope(Envelope<Parcel>),
    Activity(Activity),
}

/// The preview's state machine. It has no clock and does no I/O.
///
/// Feed it with the `handle_*` methods. After each, and whenever [`deadline`](Self::deadline) passes, call
/// [`poll_output`](Self::poll_output) until it gives `None`, and pass what it gives to a
/// [`Courier`](tutur_delivery::Courier): frames as barriers, and each finished page as a block.
pub struct Preview {
    mode: PreviewMode,
    fitter: Fitter,
    /// Holds the live page alone, so a frame costs the same however many pages are sealed.
    packer: Packer,
    blocks: Option<Box<BlockBuffer>>,
    recent: Recent,
    output: VecDeque<Envelope<Parcel>>,
    /// `None` once the page has had a frame.
    first_frame: Option<FirstFrame>,
    last_frame: Option<Frame>,
    pace: FramePace,
    changed: bool,
    has_answer: bool,
    /// How many line breaks the message's text ends with; `None` while it has none.
    line_breaks: Option<usize>,
    part_ended: bool,
    /// The envelope that ended the message. It follows the message's last page.
    ending: Option<Envelope<Parcel>>,
    /// What has come behind `ending`.
    backlog: VecDeque<Input>,
    /// For a stepwise preview, where the source of each unconfirmed page ends.
    unconfirmed: Option<VecDeque<usize>>,
    is_busy: bool,
    /// How many more bytes of text are a replay.
    replay_left: usize,
}

impl Preview {
    /// A preview whose pages are as large as `fitter` allows.
    pub fn new(mode: PreviewMode, fitter: Fitter) -> Self {
        let blocks = |config| Box::new(BlockBuffer { chunker: Chunker::new(config), held: String::new(), start: 0 });
        Self {
            blocks: if let PreviewMode::Block(config) = mode { Some(blocks(config)) } else { None },
            packer: fitter.packer(),
            mode,
            fitter,
            recent: Recent::default(),
            output: VecDeque::new(),
            first_frame: Some(FirstFrame::default()),
            last_frame: None,
            pace: FramePace::default(),
            changed: false,
            has_answer: false,
            line_breaks: None,
            part_ended: false,
            ending: None,
            backlog: VecDeque::new(),
            unconfirmed: None,
            is_busy: false,
            replay_left: 0,
        }
    }

    /// With [`ChunkMode::Newline`], each paragraph is a page.
    #[must_use]
    pub fn with_chunk_mode(self, mode: ChunkMode) -> Self {
        Self { packer: self.packer.with_mode(mode), ..self }
    }

    /// Sets the first line of the status that [`PreviewMode::Progress`] shows, in place of `Working…`.
    #[must_use]
    pub fn with_status_heading(mut self, heading: &str) -> Self {
        self.recent.heading = Some(heading.into());
        self
    }

    /// Cuts only a few pages ahead of delivery, in steps whose work does not grow with the text.
    ///
    /// Give it the courier's [confirmations](Self::handle_confirmation), and poll it again while it
    /// [`is_busy`](Self::is_busy).
    #[must_use]
    pub fn stepwise(self) -> Self {
        Self { unconfirmed: Some(VecDeque::new()), ..self }
    }

    /// Gives no page for the source before `offset`, which an earlier process delivered. Call it before any text.
    pub fn resume_at(&mut self, offset: usize) {
        self.packer.resume_at(offset);
    }

    /// Shows no frame until it has been given this much text. The chat is already past any earlier frame.
    #[doc(hidden)]
    pub fn replay_first(&mut self, bytes: usize) {
        self.replay_left = bytes;
    }

    /// Takes the next envelope. A barrier finishes the page; one with media has it replaced instead.
    pub fn handle(&mut self, envelope: Envelope<Parcel>, now: Instant) {
        if self.has_backlog() {
            self.backlog.push_back(Input::Envelope(envelope));
        } else {
            self.take_envelope(envelope, now);
        }
    }

    /// Takes more of the answer.
    pub fn handle_text(&mut self, text: &str, now: Instant) {
        if self.has_backlog() {
            self.backlog.push_back(Input::Envelope(Envelope::Text(text.to_owned())));
        } else {
            self.take_text(text, now);
        }
    }

    /// Takes reasoning or a tool call.
    pub fn handle_activity(&mut self, activity: &Activity, now: Instant) {
        if self.has_backlog() {
            self.backlog.push_back(Input::Activity(activity.clone()));
        } else {
            self.take_activity(activity, now);
        }
    }

    /// The chat has just shown a frame, so the interval counts from now.
    pub fn handle_shown(&mut self, now: Instant) {
        self.pace.count_frame(now);
    }

    /// The courier is done with a page, so a [stepwise](Self::stepwise) preview can cut another.
    pub fn handle_confirmation(&mut self, confirmation: &Confirmation) {
        self.unconfirmed.iter_mut().for_each(|ends| ends.retain(|end| *end > confirmation.source().end));
    }

    /// When the next frame is due, if there is anything new to show.
    pub fn deadline(&self) -> Option<Instant> {
        let first_frame = match &self.first_frame {
            Some(first_frame) => Some(first_frame.due()?),
            None => None,
        };
        let is_due = self.changed && self.replay_left == 0 && !self.is_far_ahead() && !self.has_backlog();
        first_frame.max(self.pace.next_frame()).filter(|_| is_due)
    }

    /// The next envelope for the courier.
    pub fn poll_output(&mut self, now: Instant) -> Option<Envelope<Parcel>> {
        self.is_busy = false;
        while self.output.is_empty() {
            if self.ending.is_some() {
                if !self.seal_page()? {
                    self.finish_message();
                }
            } else if let Some(input) = self.backlog.pop_front() {
                match input {
                    Input::Envelope(envelope) => self.take_envelope(envelope, now),
                    Input::Activity(activity) => self.take_activity(&activity, now),
                }
                // Only text that passes a chunker costs more than a copy.
                self.is_busy = self.unconfirmed.is_some() && self.blocks.is_some() && self.output.is_empty();
                if self.is_busy {
                    return None;
                }
            } else if self.deadline()? > now {
                return None;
            } else if !self.has_answer || !self.seal_page()? {
                self.make_frame(now);
            }
        }
        self.output.pop_front()
    }

    /// Whether a [stepwise](Self::stepwise) preview stopped early. Let other work run, and poll it again.
    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    fn has_backlog(&self) -> bool {
        self.ending.is_some() || !self.backlog.is_empty()
    }

    fn is_far_ahead(&self) -> bool {
        self.unconfirmed.as_ref().is_some_and(|ends| ends.len() >= PAGES_AHEAD)
    }

    fn take_envelope(&mut self, envelope: Envelope<Parcel>, now: Instant) {
        match envelope {
            Envelope::Text(text) => self.take_text(&text, now),
            Envelope::Block(block) => {
                self.take_text(block.text(), now);
                self.part_ended = true;
            }
            Envelope::TextEnd => self.part_ended = true,
            Envelope::Discard => {
                self.release_held_text();
                self.packer.discard();
                // A stage further on may drop pages without confirming them.
                self.unconfirmed.iter_mut().for_each(VecDeque::clear);
                self.ending = Some(Envelope::Discard);
            }
            envelope => {
                if matches!(envelope, Envelope::Barrier(Parcel::Media(_))) {
                    self.output.push_back(Envelope::Barrier(Parcel::Replace));
                }
                self.release_held_text();
                self.packer.flush();
                self.ending = Some(envelope);
            }
        }
    }

    fn take_text(&mut self, text: &str, now: Instant) {
        if text.is_empty() {
            return;
        }
        self.replay_left = self.replay_left.saturating_sub(text.len());
        if std::mem::take(&mut self.part_ended)
            && let Some(line_breaks) = self.line_breaks
        {
            self.add(&"\n\n"[line_breaks.min(2)..], now);
            self.line_breaks = Some(2);
        }
        let trimmed = text.trim_end_matches(['\n', '\r']);
        let earlier = if trimmed.is_empty() { self.line_breaks.unwrap_or(0) } else { 0 };
        self.line_breaks = Some(earlier + text[trimmed.len()..].matches('\n').count());
        self.add(text, now);
    }

    fn take_activity(&mut self, activity: &Activity, now: Instant) {
        match (activity, self.mode) {
            (_, PreviewMode::Off) => {}
            (Activity::Tool(name), PreviewMode::Progress) => {
                self.recent.add_tool(name);
                self.changed = true;
                self.first_frame.iter_mut().for_each(|first_frame| first_frame.make_due(now));
            }
            (Activity::Reasoning(text), _) if !self.has_answer => {
                self.recent.add_reasoning(text);
                self.note_change(text, now);
            }
            _ => {}
        }
    }

    fn add(&mut self, text: &str, now: Instant) {
        let Some(blocks) = &mut self.blocks else { return self.add_to_page(text, now) };
        blocks.held.push_str(text);
        blocks.chunker.push(text);
        if let Some(end) = std::iter::from_fn(|| blocks.chunker.poll_block()).map(|block| block.source().end).last() {
            let complete: String = blocks.held.drain(..end - blocks.start).collect();
            blocks.start = end;
            self.add_to_page(&complete, now);
        }
    }

    fn add_to_page(&mut self, text: &str, now: Instant) {
        self.packer.push(text);
        match self.mode {
            PreviewMode::Off => {}
            // Only a reply that takes a while needs a status.
            PreviewMode::Progress => {
                if let Some(first_frame) = &mut self.first_frame {
                    first_frame.make_due_soon(now);
                    self.changed = true;
                }
            }
            _ => {
                self.has_answer = true;
                self.note_change(text, now);
            }
        }
    }

    fn note_change(&mut self, text: &str, now: Instant) {
        self.changed = true;
        if let Some(first_frame) = &mut self.first_frame {
            first_frame.count(text, now);
        }
    }

    fn release_held_text(&mut self) {
        if let Some(blocks) = &mut self.blocks {
            let held = std::mem::take(&mut blocks.held);
            blocks.start += held.len();
            blocks.chunker.discard();
            self.packer.push(&held);
        }
    }

    fn finish_message(&mut self) {
        (self.line_breaks, self.has_answer) = (None, false);
        if !matches!(self.mode, PreviewMode::Progress) {
            self.recent.clear_reasoning();
            // What replaces discarded text makes no notification, and should not wait.
            let replaces = matches!(self.ending, Some(Envelope::Discard)) && self.last_frame.is_some();
            (self.first_frame, self.last_frame, self.changed) = ((!replaces).then(FirstFrame::default), None, false);
        }
        self.changed &= !matches!(self.ending, Some(Envelope::End));
        self.output.extend(self.ending.take());
    }

    /// One step of cutting. Tells whether there may be more to cut, or gives `None` if that has to wait.
    fn seal_page(&mut self) -> Option<bool> {
        if self.is_far_ahead() {
            return None;
        }
        let Some((page, _)) = self.fitter.poll_block(&mut self.packer) else {
            self.is_busy = self.packer.is_busy() && self.unconfirmed.is_some();
            return (!self.is_busy).then(|| self.packer.is_busy());
        };
        self.unconfirmed.iter_mut().for_each(|ends| ends.push_back(page.source().end));
        self.output.push_back(Envelope::Block(page));
        self.last_frame = None;
        Some(true)
    }

    fn make_frame(&mut self, now: Instant) {
        self.changed = false;
        let frame = match self.mode {
            PreviewMode::Progress => Some(Frame::status(self.recent.status(self.fitter.limit()))),
            _ if self.has_answer => {
                let pending = self.packer.pending();
                let shown = match (&self.first_frame, self.mode) {
                    (Some(first_frame), PreviewMode::Partial) => first_frame.whole_words(&pending),
                    _ => &pending,
                };
                self.changed = !pending[shown.len()..].trim().is_empty();
                Some(Frame::answer(shown))
            }
            _ => self.recent.reasoning(self.fitter.limit()).map(Frame::placeholder),
        };
        let is_news = |frame: &Frame| !frame.markdown().trim().is_empty() && self.last_frame.as_ref() != Some(frame);
        let Some(frame) = frame.filter(is_news) else {
            // Stop waiting for a good first frame, so that a word that was held back shows at the next look.
            self.first_frame = self.first_frame.take().filter(|_| !self.changed);
            self.pace.wait_until(now + LOOK_INTERVAL);
            return;
        };
        self.first_frame = None;
        self.pace.count_frame(now);
        self.last_frame = Some(frame.clone());
        self.output.push_back(Envelope::Barrier(Parcel::Frame(frame)));
    }
}

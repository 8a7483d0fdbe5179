//! Parts the answer from the reasoning sections in it.

use super::Filtered;
use super::code::{CodeTracker, Lookahead, Place};
use super::silent_token::SilentToken;

/// How far past a tag a code span may close and still make it text. Also the bound on what is held.
pub(crate) const LOOKAHEAD_BYTES: usize = 512;

#[derive(Debug)]
pub(super) struct Sections {
    /// Each name with its `>`.
    tags: Box<[Box<str>]>,
    /// Input that starts at a `<` whose meaning depends on what is still to come.
    held: String,
    /// Set while `held` starts with a tag that may be in a code span.
    lookahead: Option<Box<Lookahead>>,
    /// Follows the answer alone, as the reader will get it.
    code: CodeTracker,
    /// Set inside a section.
    reasoning: Option<Backticks>,
}

/// All the Markdown that is followed in reasoning. Drafts there leave fences and spans open, and trusting those would
/// swallow the answer, so only a closing tag with a backtick hard on each side counts as quoted.
#[derive(Clone, Copy, Debug, Default)]
struct Backticks {
    odd_on_line: bool,
    last: bool,
}

/// What a `<` starts.
enum Angle {
    /// A tag of this many bytes.
    Tag(usize),
    Plain,
    Undecided,
}

impl Sections {
    pub(super) fn new(names: &[String]) -> Self {
        let tags = names.iter().filter(|name| !name.is_empty()).map(|name| format!("{name}>").into()).collect();
        Self { tags, held: String::new(), lookahead: None, code: CodeTracker::default(), reasoning: None }
    }

    pub(super) fn in_reasoning(&self) -> bool {
        self.reasoning.is_some()
    }

    #[inline]
    pub(super) fn push(&mut self, delta: &str, answer: &mut SilentToken, out: &mut impl FnMut(Filtered<'_>)) {
        if self.held.is_empty() {
            let rest = self.scan(delta, false, answer, out);
            if !rest.is_empty() {
                self.held.push_str(rest);
            }
        } else {
            self.held.push_str(delta);
            self.scan_held(false, answer, out);
        }
    }

    /// Settles what is held. A section stays open across parts; code does not.
    pub(super) fn end_part(&mut self, answer: &mut SilentToken, out: &mut impl FnMut(Filtered<'_>)) {
        self.scan_held(true, answer, out);
        self.code = CodeTracker::default();
    }

    pub(super) fn reset(&mut self) {
        self.held.clear();
        self.lookahead = None;
        self.code = CodeTracker::default();
        self.reasoning = None;
    }

    fn scan_held(&mut self, ended: bool, answer: &mut SilentToken, out: &mut impl FnMut(Filtered<'_>)) {
        let mut held = std::mem::take(&mut self.held);
        let settled = held.len() - self.scan(&held, ended, answer, out).len();
        held.drain(..settled);
        held.shrink_to(2 * LOOKAHEAD_BYTES);
        self.held = held;
    }

    /// Passes on all that is settled, and returns the rest: nothing, if the text has `ended`.
    #[inline]
    fn scan<'a>(
        &mut self,
        mut text: &'a str,
        ended: bool,
        answer: &mut SilentToken,
        out: &mut impl FnMut(Filtered<'_>),
    ) -> &'a str {
        loop {
            let (length, angle) = match self.reasoning {
                None => self.read_answer(text, ended, answer.is_blank()),
                Some(backticks) => self.read_reasoning(text, ended, backticks),
            };
            let (run, rest) = text.split_at(length);
            if !self.in_reasoning() {
                answer.push(run, out);
            } else if !run.is_empty() {
                out(Filtered::Reasoning(run));
            }
            let Angle::Tag(tag_length) = angle else { return rest };
            text = &rest[tag_length..];
            if self.reasoning.take().is_none() {
                self.reasoning = Some(Backticks::default());
                answer.skip_section();
                if answer.is_blank() {
                    self.code = CodeTracker::default();
                }
            }
        }
    }

    /// The length of the answer text at the start of `text`, and what stops it. `blank`: nothing has shown before it.
    #[inline]
    fn read_answer(&mut self, text: &str, ended: bool, mut blank: bool) -> (usize, Angle) {
        let bytes = text.as_bytes();
        let mut at = 0;
        loop {
            at += self.code.read_to_angle(&bytes[at..]);
            if at == bytes.len() {
                return (at, Angle::Plain);
            }
            blank = blank && text[..at].trim_start().is_empty();
            match self.opening_tag(&bytes[at..], ended, blank) {
                Angle::Plain => self.code.read(b'<'),
                angle => return (at, angle),
            }
            blank = false;
            at += 1;
        }
    }

    fn opening_tag(&mut self, bytes: &[u8], ended: bool, blank: bool) -> Angle {
        let place = self.code.place_of_angle();
        // White space before a message's first tag does not make it indented code.
        if place == Place::Literal && !blank {
            return Angle::Plain;
        }
        let angle = self.tag(bytes, b"<", ended);
        if place != Place::AfterBackticks || !matches!(angle, Angle::Tag(_)) {
            return angle;
        }
        let window = &bytes[..bytes.len().min(LOOKAHEAD_BYTES)];
        let mut lookahead = self.lookahead.take().unwrap_or_else(|| Box::new(self.code.look_ahead()));
        match lookahead.closes_in(window, ended || window.len() == LOOKAHEAD_BYTES) {
            None => {
                self.lookahead = Some(lookahead);
                Angle::Undecided
            }
            Some(true) => Angle::Plain,
            Some(false) => {
                self.code.forget_backticks();
                angle
            }
        }
    }

    /// As [`Self::read_answer`], inside a section.
    fn read_reasoning(&mut self, text: &str, ended: bool, mut backticks: Backticks) -> (usize, Angle) {
        let bytes = text.as_bytes();
        let mut stop = (bytes.len(), Angle::Plain);
        for (at, &byte) in bytes.iter().enumerate() {
            match byte {
                b'<' => match self.closing_tag(&bytes[at..], ended, backticks) {
                    Angle::Plain => {}
                    angle => {
                        stop = (at, angle);
                        break;
                    }
                },
                b'`' => backticks.odd_on_line ^= true,
                b'\n' => backticks.odd_on_line = false,
                _ => {}
            }
            backticks.last = byte == b'`';
        }
        self.reasoning = Some(backticks);
        stop
    }

    fn closing_tag(&self, bytes: &[u8], ended: bool, backticks: Backticks) -> Angle {
        match self.tag(bytes, b"</", ended) {
            Angle::Tag(length) if backticks.last && backticks.odd_on_line => match bytes.get(length) {
                Some(b'`') => Angle::Plain,
                None if !ended => Angle::Undecided,
                _ => Angle::Tag(length),
            },
            angle => angle,
        }
    }

    /// Whether `bytes` starts with `lead` and one of the tags.
    fn tag(&self, bytes: &[u8], lead: &[u8], ended: bool) -> Angle {
        for tag in &self.tags {
            if lead.iter().chain(tag.as_bytes()).zip(bytes).all(|(wanted, byte)| wanted == byte) {
                let length = lead.len() + tag.len();
                if length <= bytes.len() {
                    return Angle::Tag(length);
                } else if !ended {
                    return Angle::Undecided;
                }
            }
        }
        Angle::Plain
    }
}

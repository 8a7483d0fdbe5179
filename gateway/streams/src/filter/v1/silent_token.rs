//! The start of a message: blank lines are dropped, and what may be the silent token is held.

use super::Filtered;

/// White space that would take the held text past this size is dropped, so that a model looping on it costs nothing.
const MAX_HELD_BYTES: usize = 256;
/// Stands for a part's end in the held text. It is no byte of UTF-8.
const PART_END: u8 = 0xFF;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// Only white space so far. It is indentation unless a reasoning section stands before it on the line.
    Blank { indents: bool },
    /// This many bytes of the token have come, and only white space after all of it.
    Token(usize),
    /// The message is not silent.
    Open,
}

#[derive(Debug)]
pub(super) struct SilentToken {
    token: Box<str>,
    held: Vec<u8>,
    state: State,
}

impl SilentToken {
    pub(super) fn new(token: &str) -> Self {
        Self { token: token.trim().into(), held: Vec::new(), state: State::Blank { indents: true } }
    }

    pub(super) fn is_open(&self) -> bool {
        self.state == State::Open
    }

    pub(super) fn is_blank(&self) -> bool {
        matches!(self.state, State::Blank { .. })
    }

    #[inline]
    pub(super) fn push(&mut self, text: &str, out: &mut impl FnMut(Filtered<'_>)) {
        let shown = if self.is_open() { text } else { &text[self.hold(text)..] };
        if shown.is_empty() {
            return;
        }
        if !self.is_open() {
            self.open(out);
        }
        out(Filtered::Text(shown));
    }

    /// Takes in as much of `text` as leaves the message possibly silent, and returns how many bytes that is.
    fn hold(&mut self, text: &str) -> usize {
        for (at, c) in text.char_indices() {
            let matched = if let State::Token(matched) = self.state { matched } else { 0 };
            let keep = match self.state {
                State::Blank { .. } if matches!(c, '\n' | '\r') => {
                    self.reset();
                    false
                }
                State::Blank { indents } if c.is_whitespace() => indents && self.held.len() < MAX_HELD_BYTES,
                _ if self.token[matched..].starts_with(c) => {
                    self.state = State::Token(matched + c.len_utf8());
                    true
                }
                _ if matched == self.token.len() && c.is_whitespace() => self.held.len() < MAX_HELD_BYTES,
                _ => return at,
            };
            if keep {
                self.held.extend_from_slice(&text.as_bytes()[at..at + c.len_utf8()]);
            }
        }
        text.len()
    }

    fn open(&mut self, out: &mut impl FnMut(Filtered<'_>)) {
        self.state = State::Open;
        for chunk in std::mem::take(&mut self.held).utf8_chunks() {
            if !chunk.valid().is_empty() {
                out(Filtered::Text(chunk.valid()));
            }
            if !chunk.invalid().is_empty() {
                out(Filtered::PartEnd);
            }
        }
    }

    /// A reasoning section starts: the white space around it indents nothing.
    pub(super) fn skip_section(&mut self) {
        if self.is_blank() {
            self.held.clear();
            self.state = State::Blank { indents: false };
        }
    }

    pub(super) fn end_part(&mut self, out: &mut impl FnMut(Filtered<'_>)) {
        match self.state {
            State::Blank { .. } => self.reset(),
            State::Token(_) if self.held.last() == Some(&PART_END) => {}
            State::Token(_) => self.held.push(PART_END),
            State::Open => out(Filtered::PartEnd),
        }
    }

    pub(super) fn end_message(&mut self, out: &mut impl FnMut(Filtered<'_>)) {
        if matches!(self.state, State::Token(matched) if matched < self.token.len()) {
            self.open(out);
        }
        self.reset();
    }

    pub(super) fn reset(&mut self) {
        self.held.clear();
        self.state = State::Blank { indents: true };
    }
}

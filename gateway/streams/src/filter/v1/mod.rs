//! The filter as outbox format 1 knew it.
//!
//! The migration of that format depends on exactly what it gives, so it is frozen, and a test pins its output. To
//! change the filter, write the new one beside this.
//!
//! Text passes two steps. `Sections` parts answer from reasoning, asking `code` whether a tag is quoted as code.
//! `SilentToken` then holds the start of the answer for as long as it may be the silent token.

mod code;
pub(super) mod sections;
mod silent_token;

use sections::Sections;
use silent_token::SilentToken;

/// What leaves the filter. The strings are never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filtered<'a> {
    /// Answer text.
    Text(&'a str),
    /// The inside of a reasoning section.
    Reasoning(&'a str),
    /// A text part ended here. Never given before a message's first text.
    PartEnd,
}

/// The filter of one reply. Its output, concatenated, does not depend on how the input was cut into deltas.
#[derive(Debug)]
pub struct Filter {
    sections: Sections,
    token: SilentToken,
}

impl Filter {
    /// An empty token or list turns that rule off.
    pub fn new(silent_token: &str, reasoning_tags: &[String]) -> Self {
        Self { sections: Sections::new(reasoning_tags), token: SilentToken::new(silent_token) }
    }

    /// Takes more text, and gives what is known to be answer or reasoning.
    pub fn push(&mut self, delta: &str, out: &mut impl FnMut(Filtered<'_>)) {
        self.sections.push(delta, &mut self.token, out);
    }

    /// Ends a text part. What may still be the silent token stays held, and its `PartEnd` with it.
    pub fn end_part(&mut self, out: &mut impl FnMut(Filtered<'_>)) {
        self.sections.end_part(&mut self.token, out);
        self.token.end_part(out);
    }

    /// Ends a message: what is held comes out, unless it is the silent token. The next message starts afresh.
    pub fn end_message(&mut self, out: &mut impl FnMut(Filtered<'_>)) {
        self.sections.end_part(&mut self.token, out);
        self.token.end_message(out);
        self.sections.reset();
    }

    /// Ends a message that broke off. If nothing has shown yet, neither does half a token or half a tag.
    pub fn abort(&mut self, out: &mut impl FnMut(Filtered<'_>)) {
        if self.token.is_open() || self.sections.in_reasoning() {
            self.sections.end_part(&mut self.token, out);
        }
        self.token.reset();
        self.sections.reset();
    }
}

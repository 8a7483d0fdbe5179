//! Takes reasoning sections and the silent token out of a model's text.
//!
//! Text passes two steps. [`Sections`] parts answer from reasoning, asking [`code`] whether a tag is quoted as code.
//! [`Opening`] then holds the start of the answer for as long as it may be the silent token.
//!
//! This module uses only `std`, so that the fuzz target can include it by path.

mod code;
#[cfg(test)]
mod laws;
mod opening;
mod sections;
#[cfg(test)]
mod tests;

use opening::Opening;
use sections::Sections;

/// What leaves the filter. The strings are never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Filtered<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    /// A text part ended here. Never given before a message's first text.
    PartEnd,
}

/// The filter of one reply. Its output, concatenated, does not depend on how the input was cut into deltas.
#[derive(Debug)]
pub(crate) struct Filter {
    sections: Sections,
    opening: Opening,
}

impl Filter {
    /// An empty token or list turns that rule off.
    pub(crate) fn new(silent_token: &str, reasoning_tags: &[String]) -> Self {
        Self { sections: Sections::new(reasoning_tags), opening: Opening::new(silent_token) }
    }

    pub(crate) fn push(&mut self, delta: &str, out: &mut impl FnMut(Filtered<'_>)) {
        self.sections.push(delta, &mut self.opening, out);
    }

    /// Ends a text part. What may still be the silent token stays held, and its `PartEnd` with it.
    pub(crate) fn end_part(&mut self, out: &mut impl FnMut(Filtered<'_>)) {
        self.sections.end_part(&mut self.opening, out);
        self.opening.end_part(out);
    }

    /// Ends a message: what is held comes out, unless it is the silent token. The next message starts afresh.
    pub(crate) fn end_message(&mut self, out: &mut impl FnMut(Filtered<'_>)) {
        self.sections.end_part(&mut self.opening, out);
        self.opening.end_message(out);
        self.sections.reset();
    }

    /// Ends a message that broke off. If nothing has shown yet, neither does half a token or half a tag.
    pub(crate) fn abort(&mut self, out: &mut impl FnMut(Filtered<'_>)) {
        if self.opening.is_open() || self.sections.in_reasoning() {
            self.sections.end_part(&mut self.opening, out);
        }
        self.opening.reset();
        self.sections.reset();
    }
}

//! A piece of a text that stands alone.

use std::{fmt, ops::Range};

use crate::{BreakPreference, utf16_len};

/// Why a block ends where it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Boundary {
    /// A blank line.
    Paragraph,
    /// A line end.
    Newline,
    /// The end of a sentence.
    Sentence,
    /// A gap between words.
    Whitespace,
    /// A line end in a code block too long for one block.
    CodeLine,
    /// A line end in a table too long for one block.
    TableRow,
    /// No better place fitted.
    Hard,
    /// The end of the text.
    End,
}

impl fmt::Display for Boundary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Paragraph => "paragraph",
            Self::Newline => "line end",
            Self::Sentence => "sentence",
            Self::Whitespace => "white space",
            Self::CodeLine => "code line",
            Self::TableRow => "table row",
            Self::Hard => "hard cut",
            Self::End => "end of text",
        })
    }
}

/// Markdown that stands alone, and where in the source it came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub(crate) text: String,
    pub(crate) separator: String,
    pub(crate) source: Range<usize>,
    pub(crate) boundary: Boundary,
    pub(crate) mergeable: bool,
}

impl Block {
    /// A whole text of its own.
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { source: 0..text.len(), text, separator: String::new(), boundary: Boundary::End, mergeable: true }
    }

    /// The Markdown to show, repairs included.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The Markdown to show, repairs included.
    pub fn into_text(self) -> String {
        self.text
    }

    /// The size of the text in UTF-16 units.
    pub fn size(&self) -> usize {
        utf16_len(&self.text)
    }

    /// The bytes of all text pushed that this block shows.
    pub fn source(&self) -> Range<usize> {
        self.source.clone()
    }

    /// The text at [`source`](Self::source), without repairs.
    pub fn original(&self) -> &str {
        &self.text
    }

    /// The source cut away before this block.
    pub fn separator(&self) -> &str {
        &self.separator
    }

    /// Why the block ends here.
    pub fn boundary(&self) -> Boundary {
        self.boundary
    }

    /// False for the pieces of [`ChunkMode::Newline`](crate::ChunkMode::Newline).
    pub fn is_mergeable(&self) -> bool {
        self.mergeable
    }

    /// Appends `next`, with its true separator if both were cut from one text, else with `joiner`.
    ///
    /// # Errors
    /// Gives `next` back if the result would pass `max_chars` or either block is not mergeable.
    pub fn try_merge(&mut self, next: Block, joiner: BreakPreference, max_chars: usize) -> Result<(), Block> {
        let between = if self.boundary == Boundary::End { joiner.joiner() } else { &next.separator };
        if !self.mergeable || !next.mergeable || self.size() + utf16_len(between) + next.size() > max_chars {
            return Err(next);
        }
        self.text.extend([between, &next.text]);
        self.source.end = self.source.end.max(next.source.end);
        self.boundary = next.boundary;
        Ok(())
    }
}

//! Markdown that stands alone, and how blocks merge.

use std::{fmt, ops::Range};

use crate::{
    BreakPreference,
    cut::{BlockStart, rewrite},
    markdown::structure::{Kind, Leaf, Structure},
    separator::Separator,
    utf16_len,
};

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
///
/// The [`separator`](Self::separator) and [`original`](Self::original) of each block in turn, and then the
/// [tail](crate::Chunker::tail), are exactly the text that was pushed.
#[derive(Clone)]
pub struct Block {
    pub(crate) text: String,
    pub(crate) separator: Separator,
    pub(crate) source: Range<usize>,
    pub(crate) boundary: Boundary,
    /// An earlier block came from the same text.
    pub(crate) follows: bool,
    pub(crate) mergeable: bool,
    pub(crate) repairs: Option<Box<Repairs>>,
}

// `PartialEq` and `Debug` leave out the parser state in `repairs`: its unused fields depend on how the text was sliced.
impl PartialEq for Block {
    fn eq(&self, other: &Self) -> bool {
        let fields = |block: &Self| (block.source(), block.boundary, block.follows, block.mergeable);
        fields(self) == fields(other)
            && (self.text(), self.original(), self.separator()) == (other.text(), other.original(), other.separator())
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Block")
            .field("text", &self.text)
            .field("source", &self.source)
            .field("separator", &self.separator())
            .field("boundary", &self.boundary)
            .finish_non_exhaustive()
    }
}

/// What it takes to write a block again once it has grown.
#[derive(Clone, Default)]
pub(crate) struct Repairs {
    original: String,
    /// None if the block starts outside any list, quote, fence, table or paragraph.
    block_start: Option<BlockStart>,
    closers: String,
    /// In a block of several texts, where the last starts in the text and in `original`. The fields above describe it.
    last_text: usize,
    last_original: usize,
}

impl Repairs {
    pub(crate) fn new(original: String, block_start: Option<BlockStart>, closers: String) -> Box<Self> {
        Box::new(Self { original, block_start, closers, ..Self::default() })
    }
}

impl Block {
    /// A whole text of its own.
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        Self {
            source: 0..text.len(),
            text,
            separator: Separator::default(),
            boundary: Boundary::End,
            follows: false,
            mergeable: true,
            repairs: None,
        }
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

    /// The bytes that this block shows, counted over all text pushed.
    pub fn source(&self) -> Range<usize> {
        self.source.clone()
    }

    /// The text at [`source`](Self::source). Where it differs from [`text`](Self::text) are the repairs.
    ///
    /// If separate texts were merged, it is their originals with the joiner between them.
    pub fn original(&self) -> &str {
        self.repairs.as_ref().map_or(&self.text, |repairs| &repairs.original)
    }

    /// The source cut away just before this block: white space, and rules or markers that would show nothing.
    pub fn separator(&self) -> &str {
        self.separator.as_str()
    }

    /// Why the block ends here.
    pub fn boundary(&self) -> Boundary {
        self.boundary
    }

    /// False for the blocks of [`ChunkMode::Newline`](crate::ChunkMode::Newline).
    pub fn is_mergeable(&self) -> bool {
        self.mergeable
    }

    /// Appends `next`.
    ///
    /// Neighbours cut from one text get their true separator back and lose the repairs between them. Separate texts
    /// are joined by [`joiner`](BreakPreference::joiner), or by more where that would break a fence, table or list.
    ///
    /// # Errors
    /// Gives `next` back, and changes nothing, if the result would pass `max_chars`, if either block is not
    /// mergeable, or if one message could not show the numbers of both blocks' lists.
    pub fn try_merge(&mut self, next: Block, joiner: BreakPreference, max_chars: usize) -> Result<(), Block> {
        let neighbours = next.follows
            && next.source.start == self.source.end + next.separator().len()
            && next.repairs.as_ref().is_none_or(|repairs| repairs.last_text == 0);
        let merged = self.mergeable
            && next.mergeable
            && if neighbours { self.rejoin(&next, max_chars) } else { self.join(&next, joiner, max_chars) };
        if !merged {
            return Err(next);
        }
        self.source.end = self.source.end.max(next.source.end);
        self.boundary = next.boundary;
        Ok(())
    }

    fn rejoin(&mut self, next: &Block, max_chars: usize) -> bool {
        if self.repairs.is_none() && next.repairs.is_none() && !next.separator().contains('\r') {
            return self.append(next.separator(), next, max_chars);
        }
        let plain = Repairs::default();
        let Repairs { block_start, last_text, last_original, .. } = self.repairs.as_deref().unwrap_or(&plain);
        let closers = &next.repairs.as_deref().unwrap_or(&plain).closers;
        let original = [self.original(), next.separator(), next.original()].concat();
        let Some(last) = rewrite(block_start.as_ref(), &original[*last_original..], closers) else { return false };
        if utf16_len(&self.text[..*last_text]) + utf16_len(&last) > max_chars {
            return false;
        }
        self.text.replace_range(*last_text.., &last);
        let repairs = self.repairs.get_or_insert_default();
        (repairs.original, repairs.closers) = (original, closers.clone());
        true
    }

    fn join(&mut self, next: &Block, joiner: BreakPreference, max_chars: usize) -> bool {
        let between = safe_joiner(&self.text, &next.text, joiner);
        let (text_length, original_length) = (self.text.len(), self.original().len());
        let original = [self.original(), between, next.original()].concat();
        if !self.append(between, next, max_chars) {
            return false;
        }
        let mut repairs = next.repairs.clone().unwrap_or_default();
        repairs.original = original;
        repairs.last_text += text_length + between.len();
        repairs.last_original += original_length + between.len();
        self.repairs = Some(repairs);
        true
    }

    fn append(&mut self, between: &str, next: &Block, max_chars: usize) -> bool {
        let bytes = self.text.len() + between.len() + next.text.len();
        let fits = bytes <= max_chars || self.size() + utf16_len(between) + next.size() <= max_chars;
        if fits {
            self.text.extend([between, &next.text]);
        }
        fits
    }
}

/// The weakest joiner, from `wanted` up, after which `next` still reads as it does alone.
fn safe_joiner(before: &str, next: &str, wanted: BreakPreference) -> &'static str {
    if wanted == BreakPreference::Paragraph {
        return wanted.joiner();
    }
    let mut structure = Structure::default();
    structure.read_all(before).for_each(drop);
    let mut alone = Structure::default();
    let mut kinds = alone.read_all(next).map(|(line, _)| (line.kind, line.content));
    let (first, second) = (kinds.next(), kinds.next());
    let starts_with_prose =
        first == Some((Kind::Text, 0)) && !matches!(second, Some((Kind::Delimiter | Kind::Underline, _)));
    let interrupts = || {
        let mut joined = structure;
        joined.forget_offsets();
        joined.read_all(next).next().is_none_or(|(line, _)| !line.continues)
    };
    match structure.leaf {
        Leaf::Paragraph if starts_with_prose => wanted,
        Leaf::Paragraph | Leaf::Table if !interrupts() => BreakPreference::Paragraph,
        _ => BreakPreference::Newline,
    }
    .joiner()
}

//! The two ways of cutting: streaming and packing.

use std::{borrow::Cow, collections::VecDeque};

use crate::{Block, Boundary, BoundsError, ChunkConfig, ChunkMode};

/// Cuts a stream of text into blocks as early as its bounds allow.
#[derive(Clone, Debug)]
pub struct Chunker(Packer);

impl Chunker {
    /// A chunker that holds no text.
    pub fn new(config: ChunkConfig) -> Self {
        Self(Packer::with_config(config, config.min_chars()))
    }

    /// Adds text.
    pub fn push(&mut self, text: &str) {
        self.0.push(text);
    }

    /// The next finished block.
    pub fn poll_block(&mut self) -> Option<Block> {
        self.0.poll_block()
    }

    /// Ends this text and returns its tail, the source after its last block.
    pub fn flush(&mut self) -> String {
        self.0.flush()
    }

    /// Forgets the text not yet emitted.
    pub fn discard(&mut self) {
        self.0.discard();
    }

    /// The source before `offset` yields no block.
    pub fn resume_at(&mut self, offset: usize) {
        self.0.resume_at(offset);
    }
}

/// Cuts a text into few, full blocks.
#[derive(Clone, Debug)]
pub struct Packer {
    config: ChunkConfig,
    eager_from: usize,
    texts: VecDeque<(usize, String)>,
    pushed: usize,
    resume: usize,
}

impl Packer {
    /// A packer of blocks up to `max_chars`.
    ///
    /// # Errors
    /// If `max_chars` is below 2.
    pub fn new(max_chars: usize) -> Result<Self, BoundsError> {
        Ok(Self::with_config(ChunkConfig::new(1, max_chars)?, usize::MAX))
    }

    fn with_config(config: ChunkConfig, eager_from: usize) -> Self {
        Self { config, eager_from, texts: [(0, String::new())].into(), pushed: 0, resume: 0 }
    }

    /// Sets whether blank lines always end a block.
    #[must_use]
    pub fn with_mode(self, mode: ChunkMode) -> Self {
        Self { config: self.config.with_mode(mode), ..self }
    }

    /// Adds text.
    pub fn push(&mut self, text: &str) {
        let skip = text.floor_char_boundary(self.resume.saturating_sub(self.pushed));
        self.pushed += text.len();
        if let Some((start, held)) = self.texts.back_mut() {
            *start += skip;
            held.push_str(&text[skip..]);
        }
    }

    /// Ends this text and returns its tail, the source after its last block.
    pub fn flush(&mut self) -> String {
        let tail = self.texts.back_mut().map(|(_, held)| held.split_off(held.trim_end().len()));
        self.texts.push_back((self.pushed, String::new()));
        tail.unwrap_or_default()
    }

    /// Forgets the text not yet emitted.
    pub fn discard(&mut self) {
        self.texts = [(self.pushed, String::new())].into();
    }

    /// The source before `offset` yields no block.
    pub fn resume_at(&mut self, offset: usize) {
        self.resume = offset;
    }

    /// The next finished block.
    pub fn poll_block(&mut self) -> Option<Block> {
        self.poll_fitting(|_| true)
    }

    /// The next finished block that `fits` accepts.
    pub fn poll_fitting(&mut self, mut fits: impl FnMut(&str) -> bool) -> Option<Block> {
        while self.texts.len() > 1 && self.texts[0].1.is_empty() {
            self.texts.pop_front();
        }
        let ended = self.texts.len() > 1;
        let (start, held) = self.texts.front_mut()?;
        let body = held.trim();
        let mut size = 0;
        let over = body.char_indices().find(|(_, c)| {
            size += c.len_utf16();
            size > self.config.max_chars()
        });
        let mergeable = self.config.mode() == ChunkMode::Length;
        let eager_from = if mergeable { self.eager_from } else { 0 };
        let mut end = over.map_or(body.len(), |(at, _)| at);
        let mut boundary = Boundary::End;
        if let Some((at, _)) = body[..end].match_indices("\n\n").find(|(at, _)| *at >= eager_from) {
            (end, boundary) = (at, Boundary::Paragraph);
        }
        while end > body.ceil_char_boundary(1) && !fits(&body[..end]) {
            (end, boundary) = (body.ceil_char_boundary(end * 3 / 4), Boundary::End);
            end = body.floor_char_boundary(end - 1).max(body.ceil_char_boundary(1));
        }
        if boundary == Boundary::End && end < body.len() {
            let gaps = [("\n\n", Boundary::Paragraph), ("\n", Boundary::Newline), (" ", Boundary::Whitespace)];
            let gap = gaps.into_iter().find_map(|(gap, kind)| Some((body[..end].rfind(gap)?, kind)));
            (end, boundary) = gap.unwrap_or((end, Boundary::Hard));
        } else if boundary == Boundary::End && !ended {
            return None;
        }
        let text = body[..end].trim_end().to_owned();
        let separator = held[..held.len() - held.trim_start().len()].to_owned();
        let source = *start + separator.len()..*start + separator.len() + text.len();
        held.drain(..source.end - *start);
        *start = source.end;
        Some(Block { text, separator, source, boundary, mergeable })
    }

    /// The held text.
    pub fn pending(&self) -> Cow<'_, str> {
        Cow::Borrowed(self.texts.front().map_or("", |(_, held)| held.trim_start()))
    }
}

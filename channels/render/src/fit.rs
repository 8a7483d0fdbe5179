//! Cutting Markdown into messages that fit once rendered.

use pulldown_cmark::{Event, Options, Parser, TagEnd};
use std::fmt;
use tutur_channel_core::{Dialect, RenderOptions, Rendered, TableStyle};
use tutur_chunker::Packer;

/// Renders Markdown for one channel, and cuts it where the result would be too big.
///
/// ```
/// use tutur_channel_core::Profile;
/// use tutur_render::Fitter;
///
/// let fitter = Fitter::new(Profile::default().dialect, 20);
/// let pieces = fitter.cut("The kettle is on.\n\nTea is next.");
/// let texts: Vec<_> = pieces.iter().map(|(_, message)| message.text()).collect();
/// assert_eq!(texts, ["The kettle is on.", "Tea is next."]);
/// ```
#[derive(Clone)]
pub struct Fitter {
    dialect: &'static dyn Dialect,
    options: RenderOptions,
    limit: usize,
    max_lines: Option<usize>,
}

impl Fitter {
    /// A fitter for messages of at most `limit`, in the dialect's unit.
    pub fn new(dialect: &'static dyn Dialect, limit: usize) -> Self {
        Self { dialect, options: RenderOptions::default(), limit, max_lines: None }
    }

    /// Caps the lines of a message. The cap is soft: a code block or table may run past it, and then ends the message.
    #[must_use]
    pub fn with_max_lines(self, max_lines: Option<usize>) -> Self {
        Self { max_lines: max_lines.map(|lines| lines.max(1)), ..self }
    }

    /// Sets how tables are shown.
    #[must_use]
    pub fn with_tables(mut self, tables: TableStyle) -> Self {
        self.options.tables = tables;
        self
    }

    /// Changes the limit.
    #[must_use]
    pub fn with_limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// The same fitter, rendering without markup.
    #[must_use]
    pub fn plain(mut self) -> Self {
        self.options.plain = true;
        self
    }

    /// The limit on a message, in the dialect's unit.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Renders one message, whatever its size.
    pub fn render(&self, markdown: &str) -> Rendered {
        self.dialect.render(markdown, self.options)
    }

    /// Whether this is small enough for one message, once rendered.
    pub fn fits(&self, markdown: &str) -> bool {
        self.render_fitting(markdown).is_some()
    }

    /// Renders one message, if it [`fits`](Self::fits).
    pub fn render_fitting(&self, markdown: &str) -> Option<Rendered> {
        let rendered = self.render(markdown);
        let within_limit = rendered.size() <= self.limit && rendered.size() != usize::MAX;
        (within_limit && self.within_line_cap(markdown, &rendered)).then_some(rendered)
    }

    /// A packer for this limit, to be polled with [`fits`](Self::fits).
    pub fn packer(&self) -> Packer {
        Packer::new(self.limit.max(2)).expect("a packer accepts any limit from 2 up")
    }

    /// Cuts a text into messages, each with the Markdown it was rendered from.
    ///
    /// Nothing is truncated: a single grapheme that passes the limit is still given. Pieces that show nothing are
    /// left out.
    pub fn cut(&self, markdown: &str) -> Vec<(String, Rendered)> {
        self.cut_from(markdown, 0).map(|(piece, _)| piece).collect()
    }

    /// The pieces of [`cut`](Self::cut) after the byte `from`, each with the byte at which its source ends.
    ///
    /// `from` is 0, or an end that an earlier call gave for the same text.
    pub fn cut_from(&self, markdown: &str, from: usize) -> impl Iterator<Item = ((String, Rendered), usize)> {
        let whole = if from == 0 { self.render_fitting(markdown) } else { None };
        let packed = whole.is_none().then(|| self.pack(markdown, from));
        let whole = whole.map(|rendered| ((markdown.to_owned(), rendered), markdown.len()));
        whole.into_iter().chain(packed.into_iter().flatten()).filter(|((_, shown), _)| !shown.text().trim().is_empty())
    }

    fn pack(&self, markdown: &str, from: usize) -> impl Iterator<Item = ((String, Rendered), usize)> {
        let mut packer = self.packer();
        packer.resume_at(from);
        packer.push(markdown);
        packer.flush();
        std::iter::from_fn(move || {
            // The block is nearly always the last candidate accepted, which saves rendering it again.
            let mut accepted = None;
            let block = packer.poll_fitting(|candidate| {
                self.render_fitting(candidate)
                    .map(|rendered| accepted = Some((candidate.to_owned(), rendered)))
                    .is_some()
            })?;
            let end = block.source().end;
            let piece = accepted.filter(|(candidate, _)| candidate == block.text()).unwrap_or_else(|| {
                let rendered = self.render(block.text());
                (block.into_text(), rendered)
            });
            Some((piece, end))
        })
    }

    fn within_line_cap(&self, markdown: &str, rendered: &Rendered) -> bool {
        let lines = |message: &Rendered| message.fallback().unwrap_or(message.text()).trim_end().lines().count();
        self.max_lines.is_none_or(|cap| {
            lines(rendered) <= cap
                || before_closing_block(markdown).is_some_and(|lead| lines(&self.render(lead)) <= cap)
        })
    }
}

impl fmt::Debug for Fitter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fitter").field("limit", &self.limit).field("max_lines", &self.max_lines).finish_non_exhaustive()
    }
}

/// The text before the code block or table that `markdown` ends with, if it ends with one.
fn before_closing_block(markdown: &str) -> Option<&str> {
    let mut start = None;
    for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::End(TagEnd::CodeBlock | TagEnd::Table) => start = Some(range.start),
            Event::Start(_) | Event::Text(_) | Event::Code(_) | Event::Rule => start = None,
            _ => {}
        }
    }
    markdown.get(..start?)
}

//! Going through a block's lines and measuring them as they will be written.

use super::{
    Rules, Wait,
    start::{Context, FirstLine, Place, first_view, read_settled},
    write::{Repair, Writer},
};
use crate::{
    markdown::structure::{Kind, Line, Structure},
    text::{Extent, LineView, Source, ascii_prefix, prefix_within},
    utf16_len,
};

/// Everything that stays the same while one block is planned.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub(super) source: Source<'a>,
    pub(super) context: &'a Context,
    pub(super) first: &'a FirstLine,
    pub(super) rules: Rules,
}

/// A position between two lines.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LineCursor {
    pub(super) at: usize,
    pub(super) structure: Structure,
    /// None before the first line.
    writer: Option<Writer>,
    pub(super) size: usize,
    /// From `at` to here the source is known to be ASCII, so lines need not be measured one by one.
    ascii_until: usize,
}

/// The line at a [`LineCursor`], as far as it is in view.
pub(super) struct MeasuredLine {
    pub(super) line: Line,
    pub(super) view: LineView,
    pub(super) after: Structure,
    pub(super) writer: Writer,
    /// The block's size where the line's content starts.
    pub(super) size_before: usize,
    /// The end of the content, less trailing white space.
    pub(super) end: usize,
    /// The block's size at `end`.
    pub(super) size: usize,
    /// The size of the fence that would have to be closed there.
    pub(super) closing: usize,
}

impl LineCursor {
    /// A cursor that writes the line at `at`, which this one has reached, as the first of a block.
    pub(super) fn restarted_at(&self, at: usize, input: &Input) -> Self {
        Self { at, structure: self.structure_at(at, input), ..Self::default() }
    }

    /// The structure before the line at `at`, which this cursor has reached. Reading the lines again, at most once or
    /// twice a block, costs less than keeping a copy for every place that might be cut.
    pub(super) fn structure_at(&self, at: usize, input: &Input) -> Structure {
        if at == self.at {
            return self.structure;
        }
        if at == 0 {
            return Structure::default();
        }
        let mut view = first_view(input.source, input.context, &input.rules);
        let mut structure = input.first.after_seeing(view.end, input.context);
        while view.next < at {
            let start = view.next;
            view = input.source.line(start, usize::MAX);
            structure.read(&input.source.text[..view.end], start, true);
        }
        structure
    }

    /// Looks ahead for ASCII, at most `bytes` far.
    pub(super) fn find_ascii_run(&mut self, source: Source, bytes: usize) {
        let from = self.ascii_until.max(self.at);
        let ahead = &source.text.as_bytes()[from..];
        self.ascii_until = from + ascii_prefix(&ahead[..ahead.len().min(bytes)]);
    }

    pub(super) fn is_done(&self, source: Source) -> bool {
        source.ended && self.at == source.text.len()
    }

    #[inline(always)]
    pub(super) fn peek(&self, input: &Input) -> Result<MeasuredLine, Wait> {
        let Input { source, context, first, rules } = input;
        let mut after = self.structure;
        let (view, line) = if self.at == 0 {
            let view = first_view(*source, context, rules);
            after = first.after_seeing(view.end, context);
            (view, first.line)
        } else {
            let view = source.line(self.at, rules.line_lookahead());
            (view, read_settled(*source, self.at, view, &mut after)?)
        };
        let mut size = self.size;
        let (writer, from) = match self.writer {
            Some(mut writer) => {
                let from = writer.next(&self.structure, &line, &after, self.at, &mut size);
                (writer, from)
            }
            None if self.at == 0 => Writer::open(context, first, 0, rules.repair, &mut size),
            None => Writer::open(&Context::default(), &FirstLine { line, after }, self.at, Repair::Full, &mut size),
        };
        // Markers are ASCII, so their length is their size.
        let size_before = size + line.content.saturating_sub(from);
        let shown = source.text[from..view.end].trim_end();
        let end =
            if shown.is_empty() { self.at + source.text[self.at..from].trim_end().len() } else { from + shown.len() };
        size += if end <= self.ascii_until { shown.len() } else { utf16_len(shown) };
        let mut closing = 0;
        writer.close(&after, &mut closing);
        Ok(MeasuredLine { line, view, after, writer, size_before, end, size, closing })
    }

    /// Moves past a whole line.
    #[inline(always)]
    pub(super) fn pass(&mut self, measured: &MeasuredLine, source: Source) {
        self.size = measured.size;
        if measured.end < measured.view.end {
            self.size += utf16_len(&source.text[measured.end..measured.view.end]);
        }
        self.at = measured.view.next;
        self.structure = measured.after;
        self.writer = Some(measured.writer);
    }
}

impl MeasuredLine {
    /// A line that is only looked at, and will be part of no block.
    pub(super) fn unmeasured(line: Line, view: LineView, after: Structure) -> Self {
        Self { line, view, after, writer: Writer::default(), size_before: 0, end: view.end, size: 0, closing: 0 }
    }

    #[inline]
    pub(super) fn shows_something(&self) -> bool {
        match self.line.kind {
            Kind::Blank => false,
            Kind::EmptyItem => true,
            _ if self.view.extent == Extent::Clipped || self.opens_item() => true,
            kind => kind != Kind::Rule && self.end > self.line.content,
        }
    }

    #[inline]
    pub(super) fn opens_item(&self) -> bool {
        self.after.containers()[self.line.kept.into()..].iter().any(|opened| !opened.is_quote())
    }

    pub(super) fn overflows(&self, limit: usize) -> bool {
        self.size + self.closing > limit || self.view.extent == Extent::Clipped
    }

    /// The offset in the line at which the block reaches `size`.
    pub(super) fn offset_at(&self, size: usize, source: Source) -> usize {
        let content = &source.text[self.line.content..self.view.end];
        self.line.content + prefix_within(content, size.saturating_sub(self.size_before + self.closing))
    }

    pub(super) fn place(&self, at: usize, rest: Kind) -> Place {
        Place { at, structure: self.after, rest: Some(rest) }
    }
}

//! Writing a stretch of source so that it reads alone as it did in the whole.
//!
//! A block that starts inside a list, quote, fence or table has the markers of its lines rewritten, until the text is
//! back at the top level. Items whose own marker went with an earlier block are left out, so their content moves left
//! and does not turn into code.

use super::start::{BlockStart, Context, FirstLine};
use crate::{
    markdown::{
        structure::{Container, Kind, Line, Structure},
        syntax::escape_position,
    },
    text::Source,
    utf16_len,
};

/// Where output goes: into a string, or into a count of its size.
pub(super) trait Sink {
    fn put(&mut self, text: &str);
    fn repeat(&mut self, ascii: u8, count: usize);
}

impl Sink for String {
    fn put(&mut self, text: &str) {
        self.push_str(text);
    }

    fn repeat(&mut self, ascii: u8, count: usize) {
        self.extend(std::iter::repeat_n(char::from(ascii), count));
    }
}

impl Sink for usize {
    #[inline]
    fn put(&mut self, text: &str) {
        *self += utf16_len(text);
    }

    fn repeat(&mut self, _: u8, count: usize) {
        *self += count;
    }
}

/// How much is repeated at the start of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Repair {
    Full,
    /// No language, table header or inline markup: they did not fit.
    Light,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Writer {
    rewriting: bool,
    /// How many of the open containers were opened before this block.
    inherited: u8,
    after_blank: bool,
    /// A line could not be written so as to keep its number.
    pub(super) misnumbered: bool,
}

impl Writer {
    /// Writes what precedes the first line's source, and returns the offset from which that is copied.
    pub(super) fn open(
        context: &Context,
        first: &FirstLine,
        start: usize,
        repair: Repair,
        out: &mut impl Sink,
    ) -> (Self, usize) {
        let FirstLine { line, after } = first;
        let full = repair == Repair::Full;
        let bare_fence = line.kind == Kind::FenceOpen && !full;
        let rewriting = line.kept > 0 || line.continues || line.renumbered || bare_fence;
        let mut writer = Self { rewriting, inherited: line.kept, ..Self::default() };
        if !rewriting {
            return (
                writer,
                if line.kind == Kind::Text && after.containers().is_empty() { line.content } else { start },
            );
        }
        writer.markers(after, line.kept, line.kind == Kind::EmptyItem, out);
        match (line.kind, after.fence()) {
            (Kind::FenceOpen, Some(fence)) if bare_fence => {
                out.repeat(fence.marker, fence.length as usize);
                return (writer, after.key_line.1);
            }
            (Kind::Fenced, Some(fence)) => {
                out.repeat(fence.marker, fence.length as usize);
                out.put(if full { &context.header } else { "" });
                writer.new_line(after, out);
            }
            (Kind::Row, _) if full && !context.header.is_empty() => {
                for head in context.header.split('\n') {
                    out.put(head);
                    writer.new_line(after, out);
                }
                if context.rest.is_some() {
                    (0..=context.cells).for_each(|_| out.put("| "));
                }
            }
            (Kind::Heading(level), _) if context.rest.is_some() => {
                out.repeat(b'#', level.into());
                out.put(" ");
            }
            _ => {}
        }
        match line.kind {
            Kind::Indented if context.rest.is_some() => out.put("    "),
            Kind::Indented | Kind::Fenced => out.repeat(b' ', line.indent.into()),
            _ => out.put(if full { &context.openers } else { "" }),
        }
        writer.finish_line(line, after);
        (writer, line.content)
    }

    /// As [`Self::open`], for each later line.
    #[inline]
    pub(super) fn next(
        &mut self,
        before: &Structure,
        line: &Line,
        after: &Structure,
        start: usize,
        out: &mut impl Sink,
    ) -> usize {
        if !self.rewriting {
            out.put("\n");
            return start;
        }
        if line.kept < self.inherited {
            self.leave_inherited(before, line, after, out);
        }
        out.put("\n");
        self.markers(after, line.kept, matches!(line.kind, Kind::Blank | Kind::EmptyItem), out);
        out.repeat(b' ', line.indent.into());
        self.finish_line(line, after);
        line.content
    }

    /// Ends explicitly what, in the source, ended with a container that this block does not show.
    fn leave_inherited(&mut self, before: &Structure, line: &Line, after: &Structure, out: &mut impl Sink) {
        self.close(before, out);
        let kept = usize::from(line.kept);
        let hidden = |index: usize| index < self.inherited.into() && !before.containers()[index].is_quote();
        let closed =
            (kept..before.containers().len()).find(|&index| !hidden(index)).map(|index| before.containers()[index]);
        let opened = after.containers().get(kept).filter(|opened| !opened.is_quote());
        let stands_apart = match (closed, opened) {
            (Some(closed), Some(opened)) => {
                // Two lists that lose their difference in depth become one, which counts on from the first.
                self.misnumbered |=
                    closed.is_numbered() && closed.sign == opened.sign && closed.number + 1 != opened.number;
                true
            }
            (None, Some(opened)) => !opened.is_numbered() && line.kind != Kind::EmptyItem,
            (_, None) => line.kind == Kind::Blank,
        };
        self.inherited = line.kept;
        if !stands_apart && !self.after_blank {
            out.put("\n");
            self.write_markers(&after.containers()[..kept], line.kept, true, out);
        }
    }

    fn finish_line(&mut self, line: &Line, after: &Structure) {
        self.after_blank = line.kind == Kind::Blank;
        self.rewriting = !after.containers().is_empty() || after.fence().is_some();
    }

    /// Closes the fence that is open in `structure`, if any.
    #[inline]
    pub(super) fn close(&self, structure: &Structure, out: &mut impl Sink) {
        if let Some(fence) = structure.fence() {
            self.new_line(structure, out);
            out.repeat(b' ', if self.rewriting { 0 } else { fence.indent.into() });
            out.repeat(fence.marker, fence.length as usize);
        }
    }

    fn new_line(&self, structure: &Structure, out: &mut impl Sink) {
        out.put("\n");
        self.markers(structure, u8::MAX, false, out);
    }

    fn markers(&self, structure: &Structure, kept: u8, nothing_follows: bool, out: &mut impl Sink) {
        self.write_markers(structure.containers(), kept, nothing_follows, out);
    }

    /// Writes a line's quote markers, indentation for the first `kept` containers, and item markers for the others.
    fn write_markers(&self, containers: &[Container], kept: u8, nothing_follows: bool, out: &mut impl Sink) {
        let mut spaces = 0;
        for (index, container) in (0..).zip(containers) {
            let digits = if container.is_numbered() { container.number.max(1).ilog10() + 1 } else { 0 };
            if container.is_quote() || index >= kept {
                out.repeat(b' ', spaces);
                for place in (0..digits).rev() {
                    out.repeat(b'0' + (container.number / 10_u32.pow(place) % 10) as u8, 1);
                }
                out.repeat(container.sign, 1);
                spaces = 1;
            } else if !self.rewriting {
                spaces += usize::from(container.width);
            } else if index >= self.inherited {
                spaces += digits as usize + 2;
            }
        }
        out.repeat(b' ', if nothing_follows { 0 } else { spaces });
    }
}

impl FirstLine {
    /// Whether a block that starts with this line needs no repair there.
    pub(super) fn is_plain(&self) -> bool {
        let Line { kind, kept, continues, renumbered, content, .. } = self.line;
        let indented = kind == Kind::Text && content > 0 && self.after.containers().is_empty();
        kept == 0 && !continues && !renumbered && !indented
    }

    /// Where this line, cut down to `shown`, needs a backslash in order to stay prose.
    pub(super) fn escape(&self, context: &Context, repair: Repair, shown: &str) -> Option<usize> {
        let full = repair == Repair::Full;
        let prose = match self.line.kind {
            Kind::Text => !full || context.openers.is_empty(),
            Kind::Row => !full || context.header.is_empty(),
            _ => false,
        };
        prose.then(|| escape_position(shown.get(self.line.content..)?).map(|at| self.line.content + at))?
    }
}

/// A block's text before its closing repairs.
pub(super) struct Written {
    pub(super) text: String,
    writer: Writer,
    structure: Structure,
}

impl Written {
    pub(super) fn new(context: &Context, first: &FirstLine, repair: Repair, source: &str) -> Self {
        let mut text = String::with_capacity(source.len() + context.header.len() + 16);
        let lines = Source::whole(source);
        let mut view = lines.line(0, usize::MAX);
        let (mut writer, mut from) = Writer::open(context, first, 0, repair, &mut text);
        if let Some(at) = first.escape(context, repair, &source[..view.end]) {
            text.extend([&source[from..at], "\\"]);
            from = at;
        }
        text.push_str(&source[from.min(view.end)..view.end]);
        let mut structure = first.after_seeing(view.end, context);
        while view.next < source.len() {
            let (start, before) = (view.next, structure);
            view = lines.line(start, usize::MAX);
            let line = structure.read(&source[..view.end], start, true);
            let from = writer.next(&before, &line, &structure, start, &mut text);
            text.push_str(&source[from..view.end]);
        }
        if view.next > view.end {
            text.push('\n');
        }
        Self { text, writer, structure }
    }

    pub(super) fn close(mut self, closers: &str) -> String {
        self.text.push_str(closers);
        self.writer.close(&self.structure, &mut self.text);
        self.text
    }
}

/// The text of a block made of `source`, or None if one block cannot show its numbering.
pub(crate) fn rewrite(block_start: Option<&BlockStart>, source: &str, closers: &str) -> Option<String> {
    let written = match block_start {
        Some(BlockStart { context, first }) => Written::new(context, first, Repair::Full, source),
        None => {
            let mut after = Structure::default();
            let line = after.read(&source[..Source::whole(source).line(0, usize::MAX).end], 0, true);
            Written::new(&Context::default(), &FirstLine { line, after }, Repair::Full, source)
        }
    };
    (!written.writer.misnumbered).then(|| written.close(closers))
}

/// Closes the fence that `text` leaves open, given the structure at its end.
pub(crate) fn close_fence(structure: &Structure, text: &mut String) {
    Writer::default().close(structure, text);
}

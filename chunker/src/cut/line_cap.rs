//! Turning a cap on lines into a limit on size, which is what the planner works with.

use super::lines::{Input, LineCursor};
use crate::{markdown::structure::Kind, text::Extent};

/// A line that shows something.
#[derive(Clone, Copy)]
struct ShownLine {
    /// From 1. A run of blank lines outside code counts as one line, as it is shown.
    number: usize,
    /// Where it starts in the source.
    start: usize,
    /// The size of a block that ends with it.
    size: usize,
    kind: Kind,
    continues: bool,
}

/// The lines of the block being cut, read only as far as they are asked for.
#[derive(Default)]
pub(super) struct LineIndex {
    lines: Vec<ShownLine>,
    cursor: LineCursor,
    counted: usize,
    after_blank: bool,
    /// No block can hold more lines, or no more have arrived.
    complete: bool,
}

impl LineIndex {
    /// The limit at which a block has `cap` lines, or ends with the code block or table that follows them.
    /// None if the block is full, or the text ends, before that.
    pub(super) fn limit_for(&mut self, input: &Input, cap: usize) -> Option<usize> {
        let mut index = 1;
        while self.may_stay(input, index, cap)? {
            index += 1;
        }
        // A heading goes with what it heads.
        while index > 1 && matches!(self.lines[index - 1].kind, Kind::Heading(_)) {
            index -= 1;
        }
        let (last, next) = (self.lines[index - 1].size, self.lines[index].size);
        // The extra room is for closing repairs. It is too little for the planner to cut inside the next line.
        Some((last + last / 4).min(next.saturating_sub(1)).max(last))
    }

    /// How many lines a block has that ends at the offset `end`.
    pub(super) fn count_before(&mut self, input: &Input, end: usize) -> usize {
        let lines = (0..).map_while(|index| self.get(input, index));
        lines.take_while(|line| line.start < end).last().map_or(1, |line| line.number)
    }

    /// Whether the line at `index` may be in the same block as those before it. None if there is no such line.
    fn may_stay(&mut self, input: &Input, index: usize, cap: usize) -> Option<bool> {
        let line = self.get(input, index)?;
        let follows_lines_within_cap = self.lines[index - 1].number <= cap;
        Some(match line.kind {
            _ if line.number <= cap => true,
            Kind::FenceOpen | Kind::Fenced | Kind::FenceClose | Kind::Indented | Kind::Delimiter | Kind::Row => {
                line.continues || follows_lines_within_cap
            }
            Kind::Text if follows_lines_within_cap => {
                self.get(input, index + 1).is_some_and(|next| next.kind == Kind::Delimiter)
            }
            _ => false,
        })
    }

    fn get(&mut self, input: &Input, index: usize) -> Option<ShownLine> {
        while self.lines.len() <= index && !self.complete {
            self.read_line(input);
        }
        self.lines.get(index).copied()
    }

    fn read_line(&mut self, input: &Input) {
        let Some(Ok(measured)) = (!self.cursor.is_done(input.source)).then(|| self.cursor.peek(input)) else {
            self.complete = true;
            return;
        };
        let (kind, continues) = (measured.line.kind, measured.line.continues);
        let blank = kind == Kind::Blank && !continues;
        self.counted += usize::from(!(blank && self.after_blank));
        self.after_blank = blank;
        if measured.shows_something() {
            let size = measured.size + measured.closing;
            self.lines.push(ShownLine { number: self.counted, start: self.cursor.at, size, kind, continues });
        }
        self.complete = measured.view.extent != Extent::Whole || measured.overflows(input.rules.capacity);
        self.cursor.pass(&measured, input.source);
    }
}

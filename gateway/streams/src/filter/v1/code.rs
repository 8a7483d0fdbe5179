//! Follows just enough of CommonMark, a byte at a time and in constant space, to tell code from prose.

/// Containers and backtick runs nested deeper than this are not followed.
const MAX_DEPTH: usize = 8;
/// The container that is a quote. Any other is a list item, given as the width of its indentation.
const QUOTE: u8 = 0;
/// The indentation that makes a line code.
const CODE_INDENT: u8 = 4;
const MAX_LIST_DIGITS: u8 = 9;
const MIN_FENCE: u8 = 3;

/// The bytes that mean something in the middle of a line.
const SIGNIFICANT: [bool; 256] = {
    let mut table = [false; 256];
    table[b'\n' as usize] = true;
    table[b'`' as usize] = true;
    table[b'\\' as usize] = true;
    table[b'<' as usize] = true;
    table
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Prose,
    /// In a code block, or behind a backslash.
    Literal,
    /// In a code span, provided that it closes.
    AfterBackticks,
}

/// Where in its line the next byte falls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Line {
    /// In the indentation.
    #[default]
    Start,
    /// Just after a `>`, which takes one space.
    AfterQuote,
    /// In the white space after a list marker.
    AfterMarker,
    /// In this many digits, which may number a list item.
    Digits(u8),
    /// After a list marker this wide, if a space follows.
    Marker(u8),
    /// In a run that starts the line and may open or close a fence.
    FenceRun(Fence),
    /// After a run that closes the fence, if only white space follows.
    AfterCloser,
    Prose,
    AfterBackslash,
    Backticks {
        length: u8,
        escaped: bool,
    },
    Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Fence {
    mark: u8,
    length: u8,
}

#[derive(Clone, Copy, Debug, Default)]
struct Stack {
    items: [u8; MAX_DEPTH],
    len: u8,
}

impl Stack {
    fn as_slice(&self) -> &[u8] {
        &self.items[..usize::from(self.len)]
    }

    fn push(&mut self, item: u8) {
        if let Some(slot) = self.items.get_mut(usize::from(self.len)) {
            *slot = item;
            self.len += 1;
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct CodeTracker {
    line: Line,
    containers: Stack,
    /// How many of the containers this line has continued.
    continued: u8,
    /// The column, for tab stops, and the part of the indentation that no container has taken.
    column: u8,
    indent: u8,
    fence: Option<Fence>,
    /// The backtick fence that this line opens, unless another backtick follows on it.
    opening: Option<Fence>,
    paragraph: bool,
    /// The line is a heading or table row: no code span runs on from it.
    single_line: bool,
    /// The lengths of the paragraph's unmatched backtick runs.
    runs: Stack,
    /// While looking ahead: how many of `runs` stood before the tag, and whether one of those was matched.
    watched: u8,
    closed: Option<bool>,
}

/// The search for the end of a code span around a tag. It is kept between deltas, so that no byte is searched twice.
#[derive(Debug)]
pub(super) struct Lookahead {
    tracker: CodeTracker,
    read: usize,
}

impl Lookahead {
    /// Whether the span closes in `ahead`, all the text from the `<` on. `None`: too early to say.
    pub(super) fn closes_in(&mut self, ahead: &[u8], ended: bool) -> Option<bool> {
        for &byte in ahead[self.read..].iter().chain(ended.then_some(&b'\n')) {
            self.tracker.read(byte);
            if self.tracker.closed.is_some() {
                return self.tracker.closed;
            }
        }
        self.read = ahead.len();
        ended.then_some(false)
    }
}

impl CodeTracker {
    /// Reads up to the first `<`, and returns the number of bytes read.
    #[inline]
    pub(super) fn read_to_angle(&mut self, bytes: &[u8]) -> usize {
        let mut at = 0;
        loop {
            if matches!(self.line, Line::Prose | Line::Code) {
                at += bytes[at..].iter().take_while(|&&byte| !SIGNIFICANT[usize::from(byte)]).count();
            }
            match bytes.get(at) {
                None | Some(b'<') => return at,
                Some(&byte) => self.read(byte),
            }
            at += 1;
        }
    }

    /// Where a `<` would stand if it came next.
    pub(super) fn place_of_angle(mut self) -> Place {
        let escaped = self.line == Line::AfterBackslash;
        self.read(b'<');
        if escaped || self.line == Line::Code {
            Place::Literal
        } else if self.runs.len > 0 {
            Place::AfterBackticks
        } else {
            Place::Prose
        }
    }

    /// Starts looking past a `<` that comes next.
    pub(super) fn look_ahead(mut self) -> Lookahead {
        self.read(b'<');
        (self.watched, self.closed) = (self.runs.len, None);
        Lookahead { tracker: self, read: 1 }
    }

    /// The backticks before the coming `<` were stray.
    pub(super) fn forget_backticks(&mut self) {
        self.read(b'<');
        self.runs.len = 0;
    }

    pub(super) fn read(&mut self, byte: u8) {
        match (self.line, byte) {
            (Line::Prose, b'`') => self.line = Line::Backticks { length: 1, escaped: false },
            (Line::Prose, b'\\') => self.line = Line::AfterBackslash,
            (Line::Prose | Line::Code | Line::AfterBackslash, b'\n') => self.end_line(),
            (Line::Prose | Line::Code, _) => {}
            (Line::AfterBackslash, b'`') => self.line = Line::Backticks { length: 1, escaped: true },
            (Line::AfterBackslash, _) => self.line = Line::Prose,
            (Line::Backticks { length, escaped }, b'`') => {
                self.line = Line::Backticks { length: length.saturating_add(1), escaped };
            }
            (Line::Backticks { length, escaped }, _) => {
                self.end_run(length, escaped);
                self.read(byte);
            }
            (Line::FenceRun(run), _) if byte == run.mark => {
                self.line = Line::FenceRun(Fence { length: run.length.saturating_add(1), ..run });
            }
            (Line::FenceRun(run), _) => {
                self.end_fence_run(run);
                self.read(byte);
            }
            (Line::AfterCloser, b'\n') => {
                self.fence = None;
                self.end_line();
            }
            (Line::AfterCloser, b' ' | b'\t' | b'\r') => {}
            (Line::AfterCloser, _) => self.line = Line::Code,
            _ => self.read_prefix(byte),
        }
    }

    /// Reads a byte of the indentation and container markers that start a line.
    fn read_prefix(&mut self, byte: u8) {
        let width = if byte == b'\t' { 4 - self.column % 4 } else { 1 };
        self.column = self.column.wrapping_add(width);
        match (self.line, byte) {
            (_, b'\r') => {}
            (Line::Digits(count), b'0'..=b'9') if count < MAX_LIST_DIGITS => self.line = Line::Digits(count + 1),
            (Line::Digits(count), b'.' | b')') => self.line = Line::Marker(count + 1),
            (Line::Marker(marker), b' ' | b'\t') => {
                self.open_container(self.indent.saturating_add(marker + 1));
                (self.line, self.indent) = (Line::AfterMarker, width - 1);
            }
            (Line::Digits(_) | Line::Marker(_), _) => {
                self.start_prose();
                self.read(byte);
            }
            (Line::AfterQuote, b' ' | b'\t') => (self.line, self.indent) = (Line::Start, width - 1),
            (_, b' ' | b'\t') => self.indent = self.indent.saturating_add(width),
            (_, b'\n') => self.end_blank_line(),
            _ => self.read_first(byte),
        }
    }

    /// Reads the first byte after some indentation.
    fn read_first(&mut self, byte: u8) {
        if self.line == Line::AfterMarker && self.indent < CODE_INDENT {
            let item = &mut self.containers.items[usize::from(self.containers.len) - 1];
            *item = item.saturating_add(std::mem::take(&mut self.indent));
        }
        while let Some(&container) = self.containers.as_slice().get(usize::from(self.continued)) {
            if container == QUOTE && byte == b'>' && self.indent < CODE_INDENT {
                self.continued += 1;
                (self.line, self.indent) = (Line::AfterQuote, 0);
                return;
            } else if container == QUOTE || self.indent < container {
                self.fence = None;
                break;
            }
            self.indent -= container;
            self.continued += 1;
        }
        let indented = self.indent >= CODE_INDENT;
        let run = Line::FenceRun(Fence { mark: byte, length: 1 });
        match (self.fence, byte) {
            (Some(fence), _) => self.line = if byte == fence.mark && !indented { run } else { Line::Code },
            _ if indented && !self.paragraph => {
                self.start_block();
                self.line = Line::Code;
            }
            (_, b'`' | b'~') if !indented => self.line = run,
            (_, b'>') if !indented => {
                self.open_container(QUOTE);
                (self.line, self.indent) = (Line::AfterQuote, 0);
            }
            (_, b'-' | b'+' | b'*') if !indented => self.line = Line::Marker(1),
            (_, b'0'..=b'9') if !indented => self.line = Line::Digits(1),
            (_, b'#' | b'|') if !indented => {
                self.start_block();
                (self.line, self.single_line) = (Line::Prose, true);
            }
            _ => {
                self.start_prose();
                self.read(byte);
            }
        }
    }

    fn end_fence_run(&mut self, run: Fence) {
        if let Some(fence) = self.fence {
            self.line = if run.length >= fence.length { Line::AfterCloser } else { Line::Code };
        } else if run.length < MIN_FENCE {
            self.start_prose();
            if run.mark == b'`' {
                self.end_run(run.length, false);
            }
        } else if run.mark == b'~' {
            self.start_block();
            (self.line, self.fence) = (Line::Code, Some(run));
        } else {
            // A fence opened in the middle of a line is none to CommonMark, but what it held was meant as code.
            self.match_run(run.length);
            self.start_block();
            self.start_prose();
            self.runs.push(run.length);
            self.opening = Some(run);
        }
    }

    fn end_run(&mut self, length: u8, escaped: bool) {
        (self.line, self.opening) = (Line::Prose, None);
        // A backslash is plain text inside a span, so it only shortens a run that opens one.
        let opener = length - u8::from(escaped);
        if !self.match_run(length) && opener > 0 {
            self.runs.push(opener);
        }
    }

    /// Closes the span that a run of this length opened, if there is one.
    fn match_run(&mut self, length: u8) -> bool {
        let Some(index) = (0..self.runs.len).find(|&index| self.runs.items[usize::from(index)] == length) else {
            return false;
        };
        self.runs.len = index;
        if index < self.watched {
            self.closed.get_or_insert(true);
        }
        true
    }

    fn open_container(&mut self, container: u8) {
        self.start_block();
        self.containers.push(container);
        self.continued = self.containers.len;
    }

    /// A paragraph may run on without its containers' markers.
    fn start_prose(&mut self) {
        if !self.paragraph {
            self.start_block();
        }
        (self.line, self.paragraph) = (Line::Prose, true);
    }

    fn start_block(&mut self) {
        self.containers.len = self.continued;
        self.end_paragraph();
    }

    fn end_paragraph(&mut self) {
        (self.paragraph, self.runs.len) = (false, 0);
        self.closed.get_or_insert(false);
    }

    /// List items outlast a blank line; quotes do not.
    fn end_blank_line(&mut self) {
        let items = &self.containers.items;
        if let Some(quote) = (self.continued..self.containers.len).find(|&index| items[usize::from(index)] == QUOTE) {
            (self.containers.len, self.fence) = (quote, None);
        }
        self.end_paragraph();
        self.end_line();
    }

    fn end_line(&mut self) {
        if let Some(fence) = self.opening.take() {
            self.fence = Some(fence);
            self.closed.get_or_insert(true);
            self.end_paragraph();
        }
        if std::mem::take(&mut self.single_line) {
            self.end_paragraph();
        }
        (self.line, self.continued, self.column, self.indent) = (Line::Start, 0, 0, 0);
    }
}

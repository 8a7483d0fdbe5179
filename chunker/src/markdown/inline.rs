//! Emphasis, code spans, links and formulas within one paragraph, heading or table row.

use std::ops::Range;

use super::{NoMatch, formula, link, syntax::run_of};
use crate::text::is_unspaced;

/// Inline markup with both its opener and its closer.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub(crate) outer: Range<usize>,
    /// What lies between the opener and the closer. Empty for an autolink, which cannot be reopened.
    pub(crate) inner: Range<usize>,
}

impl Span {
    pub(crate) fn opener(&self) -> Range<usize> {
        self.outer.start..self.inner.start
    }

    pub(crate) fn closer(&self) -> Range<usize> {
        self.inner.end..self.outer.end
    }
}

/// A run of `*`, `_` or `~`, less what has been matched.
#[derive(Clone, Debug)]
struct Run {
    left: Range<usize>,
    length: usize,
    marker: u8,
    opens: bool,
    closes: bool,
}

#[derive(Clone, Debug)]
struct Bracket {
    opener: Range<usize>,
    runs_before: usize,
}

/// A link whose address is still being written.
#[derive(Clone, Debug)]
pub(crate) struct HalfLink {
    pub(crate) opener: Range<usize>,
    pub(crate) label_end: usize,
}

/// The result of a scan. Its buffers are reused by the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inlines {
    /// By start, so an outer span comes before those within it.
    pub(crate) spans: Vec<Span>,
    /// In order. They are not spans: Markdown inside them still counts, and a cut one is not repaired.
    pub(crate) formulas: Vec<Range<usize>>,
    /// Where the first formula that may yet be closed starts.
    half_formula: Option<usize>,
    /// The first run of backticks that nothing closes.
    pub(crate) open_code: Option<Range<usize>>,
    pub(crate) half_link: Option<HalfLink>,
    pub(crate) half_autolink: Option<usize>,
    /// The first bracket whose closer may yet turn out to lie inside one of the three above.
    unsettled_bracket: Option<usize>,
    runs: Vec<Run>,
    brackets: Vec<Bracket>,
}

impl Inlines {
    pub(crate) fn scan(&mut self, text: &str) {
        self.spans.clear();
        self.formulas.clear();
        self.half_formula = None;
        self.runs.clear();
        self.brackets.clear();
        (self.open_code, self.half_link, self.half_autolink, self.unsettled_bracket) = (None, None, None, None);
        let bytes = text.as_bytes();
        // Links do not nest: a bracket before this offset can only be an image's.
        let mut last_link = 0;
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            at = match byte {
                b'\\' | b'$' => {
                    self.formula(text, at);
                    at + 1 + usize::from(byte == b'\\' && bytes.get(at + 1).is_some_and(u8::is_ascii_punctuation))
                }
                b'`' => self.code_span(bytes, at),
                b'*' | b'_' | b'~' => self.delimiter_run(text, at),
                b'<' => self.autolink(bytes, at),
                b'[' => self.open_bracket(at..at + 1),
                b'!' if bytes.get(at + 1) == Some(&b'[') => self.open_bracket(at..at + 2),
                b']' => self.close_bracket(bytes, at, &mut last_link),
                _ => at + 1,
            };
        }
        self.match_emphasis(0);
        self.spans.sort_unstable_by_key(|span| span.outer.start);
    }

    /// The emphasis openers that nothing closes, outermost first.
    pub(crate) fn open_emphasis(&self) -> impl DoubleEndedIterator<Item = Range<usize>> {
        self.runs.iter().map(|run| run.left.clone())
    }

    /// The brackets that nothing closes, outermost first.
    pub(crate) fn open_brackets(&self) -> impl DoubleEndedIterator<Item = Range<usize>> {
        self.brackets.iter().map(|bracket| bracket.opener.clone())
    }

    /// The offset up to which no further text can change the spans found in `text`.
    pub(crate) fn settled(&self, text: &str) -> usize {
        let growing_run = text.trim_end_matches(['*', '_', '~', '`']).len();
        let openers = [self.open_code.clone(), self.open_emphasis().next(), self.open_brackets().next()];
        let half_link = self.half_link.as_ref().map(|link| link.opener.start);
        let others = [half_link, self.half_autolink, self.unsettled_bracket, self.half_formula];
        let starts = openers.into_iter().flatten().map(|opener| opener.start).chain(others.into_iter().flatten());
        let unsettled = starts.fold(growing_run, usize::min);
        self.spans
            .iter()
            .find(|span| span.outer.end > unsettled)
            .map_or(unsettled, |span| span.outer.start.min(unsettled))
    }

    /// The spans that a cut at `at` would fall inside, outermost first.
    pub(crate) fn around(&self, at: usize) -> impl DoubleEndedIterator<Item = &Span> {
        self.spans.iter().filter(move |span| span.outer.start < at && at < span.outer.end)
    }

    fn formula(&mut self, text: &str, start: usize) {
        if self.formulas.last().is_some_and(|last| start < last.end) {
            return;
        }
        let end = formula::measure(&text[..start], &text[start..]).map(|length| start + length);
        self.formulas.extend(end.map(|end| start..end));
        // A letter after the closer can still undo it.
        if end == Err(NoMatch::NotYet) || end == Ok(text.len()) {
            self.half_formula.get_or_insert(start);
        }
    }

    fn code_span(&mut self, bytes: &[u8], start: usize) -> usize {
        let length = run_of(&bytes[start..], b'`');
        let mut at = start + length;
        while let Some(distance) = memchr::memchr(b'`', &bytes[at..]) {
            let closer = at + distance;
            at = closer + run_of(&bytes[closer..], b'`');
            if at - closer == length {
                self.spans.push(Span { outer: start..at, inner: start + length..closer });
                return at;
            }
        }
        self.open_code.get_or_insert(start..start + length);
        start + length
    }

    fn autolink(&mut self, bytes: &[u8], start: usize) -> usize {
        match link::autolink_end(bytes, start) {
            Ok(end) => {
                self.spans.push(Span { outer: start..end, inner: start..start });
                return end;
            }
            Err(NoMatch::NotYet) => self.half_autolink = self.half_autolink.or(Some(start)),
            Err(NoMatch::Never) => {}
        }
        start + 1
    }

    fn open_bracket(&mut self, opener: Range<usize>) -> usize {
        self.brackets.push(Bracket { opener: opener.clone(), runs_before: self.runs.len() });
        opener.end
    }

    fn close_bracket(&mut self, bytes: &[u8], at: usize, last_link: &mut usize) -> usize {
        let Some(Bracket { opener, runs_before }) = self.brackets.pop() else { return at + 1 };
        let image = opener.len() == 2;
        if self.open_code.is_some() || self.half_link.is_some() || self.half_autolink.is_some() {
            self.unsettled_bracket = Some(self.unsettled_bracket.map_or(opener.start, |first| first.min(opener.start)));
        }
        match link::target_end(bytes, at + 1) {
            _ if !image && opener.start < *last_link => {}
            Ok(end) => {
                self.match_emphasis(runs_before);
                self.runs.truncate(runs_before);
                self.spans.push(Span { outer: opener.start..end, inner: opener.end..at });
                if !image {
                    *last_link = opener.start;
                }
                return end;
            }
            Err(NoMatch::NotYet) if self.half_link.as_ref().is_none_or(|link| opener.start < link.opener.start) => {
                self.half_link = Some(HalfLink { opener, label_end: at });
            }
            Err(_) => {}
        }
        at + 1
    }

    fn delimiter_run(&mut self, text: &str, start: usize) -> usize {
        let marker = text.as_bytes()[start];
        let length = run_of(&text.as_bytes()[start..], marker);
        let end = start + length;
        let before = text[..start].chars().next_back().unwrap_or(' ');
        let after = text[end..].chars().next().unwrap_or(' ');
        let (left, right) = (flanks(after, before), flanks(before, after));
        let (opens, closes) = match marker {
            b'_' => (left && !before.is_alphanumeric(), right && !after.is_alphanumeric()),
            b'~' if length != 2 => (false, false),
            _ => (left, right),
        };
        if opens || closes {
            self.runs.push(Run { left: start..end, length, marker, opens, closes });
        }
        end
    }

    /// Pairs the runs from index `first` on, as CommonMark does, and leaves only the unmatched openers.
    fn match_emphasis(&mut self, first: usize) {
        let mut top = first;
        // For each class of closer, the index in `runs` below which it is known to have no opener.
        let mut search_from = [first; 18];
        for index in first..self.runs.len() {
            let mut run = self.runs[index].clone();
            let marker_index = usize::from(run.marker == b'_') + 2 * usize::from(run.marker == b'~');
            let class = marker_index * 6 + usize::from(run.opens) * 3 + run.length % 3;
            while run.closes && !run.left.is_empty() {
                let Some(found) = (search_from[class]..top).rfind(|&below| pairs(&self.runs[below], &run)) else {
                    search_from[class] = top;
                    break;
                };
                let opener = &mut self.runs[found].left;
                let used = opener.len().min(run.left.len()).min(2);
                self.spans
                    .push(Span { outer: opener.end - used..run.left.start + used, inner: opener.end..run.left.start });
                opener.end -= used;
                run.left.start += used;
                top = found + usize::from(opener.start < opener.end);
                search_from = search_from.map(|from| from.min(top));
            }
            if run.opens && !run.left.is_empty() {
                self.runs[top] = run;
                top += 1;
            }
        }
        self.runs.truncate(top);
    }
}

fn pairs(opener: &Run, closer: &Run) -> bool {
    let ambiguous = (opener.closes || closer.opens) && (opener.length + closer.length).is_multiple_of(3);
    opener.marker == closer.marker && (!ambiguous || opener.length.is_multiple_of(3))
}

/// Whether a run can mark the side that has `inside`. Unlike CommonMark, it can beside CJK text and punctuation.
fn flanks(inside: char, outside: char) -> bool {
    let cjk = |c| is_unspaced(c) || matches!(c, '\u{AC00}'..='\u{D7A3}');
    !inside.is_whitespace() && (inside.is_alphanumeric() || !outside.is_alphanumeric() || cjk(inside) || cjk(outside))
}

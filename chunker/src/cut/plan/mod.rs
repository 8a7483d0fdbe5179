//! Choosing where a block ends.

mod overflow;

use super::{
    MARKER_ALLOWANCE, Wait,
    gaps::gaps,
    opening::Place,
    prose::{Prose, Scratch},
    walk::{Job, Step, Walk},
};
use crate::{
    Boundary, BreakPreference,
    markdown::structure::{Kind, Leaf},
    text::{Extent, has_line_end},
};

/// Within this of the minimum, looking at each line end costs less than counting down to it in bytes.
const NEARLY_THERE: usize = 128;

/// The end of a line, as a place to cut.
#[derive(Clone, Copy, Debug)]
struct Spot {
    at: usize,
    /// Where the next line starts.
    next: usize,
    size: usize,
    kind: Kind,
    boundary: Boundary,
}

#[derive(Debug)]
pub(super) struct Cut {
    pub(super) place: Place,
    pub(super) boundary: Boundary,
    /// What closes the spans that the cut falls inside, and what reopens them.
    pub(super) closers: String,
    pub(super) openers: String,
    /// The cut moves a code block or table whole to the next block.
    pub(super) spared: bool,
}

impl Cut {
    pub(super) fn new(place: Place, boundary: Boundary) -> Self {
        Self { place, boundary, closers: String::new(), openers: String::new(), spared: false }
    }
}

#[derive(Debug)]
pub(super) enum Plan {
    Cut(Cut),
    /// Nothing shows before here.
    Skip(Place),
    /// The repairs leave no room for any text.
    NoRoom,
}

/// The search for one block's end. It resumes where it last had to wait, so each whole line is read once.
#[derive(Clone, Debug, Default)]
pub(super) struct Planner {
    walk: Walk,
    /// The last line that shows something.
    last: Option<Spot>,
    /// A blank line or a rule has come since.
    parted: bool,
    /// The end of the lines that show nothing, while there are no others; later, of a rule after `last`.
    hidden: Option<Spot>,
    paragraph: Option<Spot>,
    newline: Option<Spot>,
    /// The latest line end within the current paragraph, code block or table.
    inner: Option<Spot>,
    /// After a heading or a table's head: taken only if all else does more harm.
    reluctant: Option<Spot>,
    /// Where the current paragraph's content starts.
    paragraph_start: usize,
    /// The first line of the current code block or table, or the paragraph's last line, which may head a table.
    unit_start: usize,
    /// A walk ahead through that unit, to see whether it fits a block of its own.
    unit: Option<Walk>,
    /// No eager cut falls in prose before this offset.
    searched: usize,
}

impl Planner {
    pub(super) fn plan(&mut self, job: &Job, scratch: &mut Scratch) -> Result<Plan, Wait> {
        self.walk.survey(job.source, job.rules.limit);
        while !self.walk.is_done(job.source) {
            self.await_line_end(job)?;
            let step = self.walk.peek(job)?;
            let outcome = if step.shows_something() {
                self.shown_line(job, &step, scratch)
            } else {
                Ok(self.hidden_line(job, &step))
            };
            // Unlike `?`, this does not copy a plan's worth of bytes for each line that has none.
            match outcome {
                Ok(None) => self.walk.pass(&step, job.source),
                Ok(Some(plan)) => return Ok(plan),
                Err(wait) => return Err(wait),
            }
        }
        let Some(last) = self.last else { return Ok(self.skip_all()) };
        let rule = self.hidden.filter(|rule| rule.at > last.at && rule.size <= job.rules.limit);
        Ok(self.cut_at(job, Spot { boundary: Boundary::End, ..rule.unwrap_or(last) }))
    }

    fn skip_all(&self) -> Plan {
        Plan::Skip(Place { at: self.walk.at, structure: self.walk.structure, rest: None })
    }

    /// Spares reading the first bytes of a line while only a blank line or a full block can bring a cut.
    fn await_line_end(&self, job: &Job) -> Result<(), Wait> {
        let Job { rules, source, .. } = job;
        let arrived = source.text.len() - self.walk.at;
        let room = rules.limit.saturating_sub(self.walk.size + arrived + MARKER_ALLOWANCE);
        let idle = arrived < MARKER_ALLOWANCE
            && !source.ended
            && room > 0
            && rules.eager == Some(BreakPreference::Paragraph)
            && self.walk.size + NEARLY_THERE >= rules.earliest()
            && self.walk.structure.leaf != Leaf::Indented
            && !has_line_end(&source.text[self.walk.at..]);
        if idle { Err(Wait { bytes: room, or_line_end: true }) } else { Ok(()) }
    }

    fn place(&self, job: &Job, spot: Spot) -> Place {
        Place { at: spot.at, structure: self.walk.structure_at(spot.next, job), rest: Some(Kind::Blank) }
    }

    fn cut_at(&self, job: &Job, spot: Spot) -> Plan {
        Plan::Cut(Cut::new(self.place(job, spot), spot.boundary))
    }

    fn cut_at_any(&self, job: &Job, spot: Option<Spot>) -> Plan {
        spot.map_or(Plan::NoRoom, |spot| self.cut_at(job, spot))
    }

    fn hidden_line(&mut self, job: &Job, step: &Step) -> Option<Plan> {
        if step.line.kind == Kind::Rule {
            self.hidden = Some(Spot::at_end_of(step));
        }
        if matches!(step.line.kind, Kind::Blank | Kind::Rule) {
            self.parted = true;
            // Only the next line tells whether a blank line ends indented code.
            if !step.line.continues
                && let Some(spot) = self.note(job, Boundary::Paragraph)
            {
                return Some(self.cut_at(job, spot));
            }
        }
        let unseen = self.walk.size.saturating_sub(self.last.map_or(0, |last| last.size));
        (unseen > job.rules.line_reach()).then(|| self.leave_hidden_lines(job, step))
    }

    /// Ends the block before lines that show nothing, are too many for any other to join it, and may never end.
    #[cold]
    fn leave_hidden_lines(&self, job: &Job, step: &Step) -> Plan {
        let Some(last) = self.last else { return self.skip_all() };
        let boundary = if step.line.continues { Boundary::CodeLine } else { Boundary::Paragraph };
        let heads_more = matches!(last.kind, Kind::Heading(_) | Kind::Underline | Kind::FenceOpen);
        self.cut_at(job, self.latest().filter(|_| heads_more).unwrap_or(Spot { boundary, ..last }))
    }

    /// Records the end of the last line as a `boundary`, and returns it if the block ends there.
    fn note(&mut self, job: &Job, boundary: Boundary) -> Option<Spot> {
        let spot = Spot { boundary, ..self.last? };
        if matches!(spot.kind, Kind::Heading(_) | Kind::Underline) {
            self.reluctant = Some(spot);
            return None;
        }
        *if boundary == Boundary::Paragraph { &mut self.paragraph } else { &mut self.newline } = Some(spot);
        job.rules.cuts_at_once(boundary, spot.size).then_some(spot)
    }

    /// Records the end of the last line, which is in the same leaf as `step`.
    fn note_inner(&mut self, step: &Step) {
        let Some(last) = self.last else { return };
        let spot = |boundary| Some(Spot { boundary, ..last });
        match (last.kind, step.line.kind) {
            (Kind::FenceOpen, _) => {}
            (_, Kind::Delimiter | Kind::Underline) => {
                // The line end above a header was not inside a paragraph after all.
                self.newline = self.inner.take().filter(|_| step.line.kind == Kind::Delimiter).or(self.newline);
                self.reluctant = self.reluctant.or(spot(Boundary::Newline));
            }
            (Kind::Delimiter, _) => {
                self.reluctant = self.reluctant.filter(|spot| spot.kind != Kind::Text).or(spot(Boundary::TableRow))
            }
            (_, Kind::Row) => self.inner = spot(Boundary::TableRow),
            (_, Kind::Text) => self.inner = spot(Boundary::Newline),
            _ => self.inner = spot(Boundary::CodeLine),
        }
    }

    #[inline(always)]
    fn shown_line(&mut self, job: &Job, step: &Step, scratch: &mut Scratch) -> Result<Option<Plan>, Wait> {
        let Job { rules, source, .. } = job;
        let kind = step.line.kind;
        if step.line.continues && self.walk.at > 0 {
            self.note_inner(step);
        } else {
            if let Some(spot) = self.note(job, if self.parted { Boundary::Paragraph } else { Boundary::Newline }) {
                return Ok(Some(self.cut_at(job, spot)));
            }
            self.inner = None;
            self.paragraph_start = match kind {
                Kind::Heading(level) if !step.line.continues => {
                    let title = source.text[step.line.content + usize::from(level)..step.view.end].trim_ascii_start();
                    step.view.end - title.len()
                }
                _ => step.line.content,
            };
        }
        if kind == Kind::Text || !step.line.continues {
            self.unit_start = self.walk.at;
        }
        if step.writer.misnumbered {
            return Ok(Some(self.cut_at_any(job, self.latest().or(self.reluctant))));
        }
        if kind == Kind::Text
            && rules.cuts_at_once(Boundary::Newline, usize::MAX)
            && let Some(cut) = self.eager_prose_cut(job, step, scratch)?
        {
            return Ok(Some(Plan::Cut(cut)));
        }
        if step.overflows(rules.limit) {
            return self.overflow(job, step, scratch).map(Some);
        }
        if step.view.extent == Extent::Arriving {
            return Err(wait_for_line(job, step));
        }
        if self.last.is_some() || !matches!(kind, Kind::FenceOpen | Kind::FenceClose) || step.opens_item() {
            (self.last, self.parted) = (Some(Spot::at_end_of(step)), false);
        } else if kind == Kind::FenceClose {
            self.hidden = Some(Spot::at_end_of(step));
        }
        Ok(None)
    }

    /// The first line end or sentence end in a paragraph at which the break preference ends the block.
    #[inline(never)]
    fn eager_prose_cut(&mut self, job: &Job, step: &Step, scratch: &mut Scratch) -> Result<Option<Cut>, Wait> {
        let Job { rules, source, .. } = job;
        if let Some(spot) = self.inner.filter(|spot| rules.cuts_at_once(Boundary::Newline, spot.size))
            && self.is_outside_spans(job, step, spot.at, scratch)?
        {
            return Ok(Some(prose_cut(job, step, spot.at, Boundary::Newline)));
        }
        if !rules.cuts_at_once(Boundary::Sentence, step.size) {
            return Ok(None);
        }
        let (content, text) = (step.line.content, &source.text[step.line.content..step.view.end]);
        let from = step.offset_at(rules.min, *source).max(self.searched.min(step.view.end)) - content;
        // A line with a pipe may turn out to head a table.
        let to = (step.offset_at(rules.limit, *source) - content).min(text.find('|').unwrap_or(usize::MAX));
        for (at, boundary) in gaps(text, from, to, false) {
            if boundary == Boundary::Sentence && self.is_outside_spans(job, step, content + at, scratch)? {
                return Ok(Some(prose_cut(job, step, content + at, boundary)));
            }
        }
        self.searched = self.searched.max(step.end);
        Ok(None)
    }

    fn is_outside_spans(&mut self, job: &Job, step: &Step, at: usize, scratch: &mut Scratch) -> Result<bool, Wait> {
        // A paragraph that opens with a line of form feeds has its last line end before its start.
        if at < self.searched.max(self.paragraph_start) {
            return Ok(false);
        }
        let span_end = Prose::scan(job, step, self.paragraph_start, at, scratch)?.span_end(at);
        self.searched = span_end.unwrap_or(self.searched);
        Ok(span_end.is_none())
    }

    /// The latest cut between two leaves.
    fn latest(&self) -> Option<Spot> {
        self.paragraph.into_iter().chain(self.newline).max_by_key(|spot| spot.at)
    }
}

impl Spot {
    fn at_end_of(step: &Step) -> Self {
        Self {
            at: step.end,
            next: step.view.next,
            size: step.size + step.closing,
            kind: step.line.kind,
            boundary: Boundary::Newline,
        }
    }
}

fn prose_cut(job: &Job, step: &Step, at: usize, boundary: Boundary) -> Cut {
    let before = &job.source.text[..at];
    let mut place = step.place(at, step.line.kind);
    if boundary == Boundary::Newline {
        // The backslash of a hard line break would show at the end of a block.
        let words = before.trim_end_matches('\\');
        let breaks = (at - words.len()) % 2 == 1 && words.ends_with(|c: char| !c.is_whitespace() && c != '>');
        place = step.place(at - usize::from(breaks && job.source.text[at..].starts_with(['\n', '\r'])), Kind::Blank);
    }
    Cut::new(place, boundary)
}

/// The least text that could end the block while the line of `step` is still arriving.
fn wait_for_line(job: &Job, step: &Step) -> Wait {
    let Job { rules, source, .. } = job;
    let size = step.size + step.closing + (source.text.len() - step.end);
    let slack = if rules.eager == Some(BreakPreference::Paragraph) { NEARLY_THERE } else { 0 };
    if size + slack < rules.earliest() {
        return Wait { bytes: rules.earliest() - size, or_line_end: false };
    }
    let line = step.view.end - step.line.content;
    let bytes = if source.text.ends_with('\r') {
        0
    } else if step.line.kind == Kind::Text && rules.cuts_at_once(Boundary::Sentence, usize::MAX) {
        rules.min.saturating_sub(size).max(line / 512)
    } else {
        rules.limit.saturating_sub(size).max((step.view.end - step.end) / 4)
    };
    Wait { bytes: bytes.saturating_add(1), or_line_end: true }
}

//! Choosing where a block ends.

use super::{
    Wait,
    gaps::{gaps, hard_cut},
    opening::Place,
    prose::{Prose, Scratch},
    walk::{Job, Step, Walk},
};
use crate::{
    Boundary, ChunkMode,
    markdown::structure::{Kind, Leaf},
    text::{Extent, floor_grapheme, written_len},
    utf16_len,
};

/// The end of a line, as a place to cut.
#[derive(Clone, Copy, Debug)]
struct Spot {
    place: Place,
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

impl From<Spot> for Plan {
    fn from(spot: Spot) -> Self {
        Self::Cut(Cut::new(spot.place, spot.boundary))
    }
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
    unit: Walk,
    /// `unit` is being walked ahead, to see whether it fits a block of its own.
    measuring: bool,
    /// No eager cut falls in prose before this offset.
    searched: usize,
}

impl Planner {
    pub(super) fn plan(&mut self, job: &Job, scratch: &mut Scratch) -> Result<Plan, Wait> {
        while !self.walk.is_done(job.source) {
            let step = self.walk.peek(job)?;
            let plan = if step.shows_something() {
                self.shown_line(job, &step, scratch)?
            } else {
                self.hidden_line(job, &step)
            };
            if let Some(plan) = plan {
                return Ok(plan);
            }
            self.walk.pass(&step, job.source);
        }
        let Some(last) = self.last else {
            return Ok(Plan::Skip(Place { at: self.walk.at, structure: self.walk.structure, rest: None }));
        };
        let rule = self.hidden.filter(|rule| rule.place.at > last.place.at && rule.size <= job.rules.limit);
        Ok(Spot { boundary: Boundary::End, ..rule.unwrap_or(last) }.into())
    }

    fn hidden_line(&mut self, job: &Job, step: &Step) -> Option<Plan> {
        if step.line.kind == Kind::Rule {
            self.hidden = Some(Spot::at_end_of(step));
        }
        if matches!(step.line.kind, Kind::Blank | Kind::Rule) {
            self.parted = true;
            // Only the next line tells whether a blank line ends indented code.
            if !step.line.continues {
                return self.note(job, Boundary::Paragraph).map(Plan::from);
            }
        }
        None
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

    fn shown_line(&mut self, job: &Job, step: &Step, scratch: &mut Scratch) -> Result<Option<Plan>, Wait> {
        let Job { rules, source, .. } = job;
        let kind = step.line.kind;
        if step.line.continues && self.walk.at > 0 {
            self.note_inner(step);
        } else {
            if let Some(spot) = self.note(job, if self.parted { Boundary::Paragraph } else { Boundary::Newline }) {
                return Ok(Some(spot.into()));
            }
            self.inner = None;
            self.paragraph_start = step.line.content
                + if let Kind::Heading(level) = kind
                    && !step.line.continues
                {
                    let title = source.text[step.line.content + usize::from(level)..step.view.end].trim_ascii_start();
                    step.view.end - title.len() - step.line.content
                } else {
                    0
                };
        }
        if !self.measuring && (kind == Kind::Text || !step.line.continues) {
            self.unit = self.walk.restarted();
        }
        if step.writer.misnumbered {
            return Ok(Some(self.latest().or(self.reluctant).map_or(Plan::NoRoom, Plan::from)));
        }
        if kind == Kind::Text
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
    fn eager_prose_cut(&mut self, job: &Job, step: &Step, scratch: &mut Scratch) -> Result<Option<Cut>, Wait> {
        let Job { rules, source, .. } = job;
        if let Some(spot) = self.inner.filter(|spot| rules.cuts_at_once(Boundary::Newline, spot.size))
            && self.is_outside_spans(job, step, spot.place.at, scratch)?
        {
            return Ok(Some(prose_cut(job, step, spot.place.at, Boundary::Newline)));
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
        if at < self.searched {
            return Ok(false);
        }
        let span_end = Prose::scan(job, step, self.paragraph_start, at, scratch)?.span_end(at);
        self.searched = span_end.unwrap_or(self.searched);
        Ok(span_end.is_none())
    }

    /// The latest cut between two leaves.
    fn latest(&self) -> Option<Spot> {
        self.paragraph.into_iter().chain(self.newline).max_by_key(|spot| spot.place.at)
    }

    /// The line of `step` does not fit.
    fn overflow(&mut self, job: &Job, step: &Step, scratch: &mut Scratch) -> Result<Plan, Wait> {
        if let Some(spot) = self.paragraph.filter(|spot| spot.size >= job.rules.min) {
            return Ok(spot.into());
        }
        if let (None, Some(hidden)) = (self.last, self.hidden) {
            return Ok(Plan::Skip(hidden.place));
        }
        match step.line.kind {
            Kind::Text | Kind::Heading(_) => match self.before_line(job, step) {
                Some(spot) => Ok(spot.into()),
                None => self.overflow_in_prose(job, step, self.paragraph_start, scratch),
            },
            Kind::Blank | Kind::Rule | Kind::EmptyItem | Kind::Underline => {
                Ok(self.latest().or(self.reluctant).map_or(Plan::NoRoom, Plan::from))
            }
            _ => self.overflow_in_unit(job, step, scratch),
        }
    }

    /// The cut before a line of prose, if that is clearly better than one inside it.
    fn before_line(&self, job: &Job, step: &Step) -> Option<Spot> {
        let seen = &job.source.text[step.line.content..step.offset_at(job.rules.limit, job.source)];
        let may_head_table = job.source.text[step.line.content..].starts_with('|');
        match (step.line.kind, self.inner) {
            (Kind::Heading(_), _) => self.latest(),
            (_, inner) if may_head_table => inner.or(self.latest()).or(self.reluctant),
            (_, Some(_)) => None,
            _ if seen.contains(" | ") => self.latest().filter(|spot| spot.size >= job.rules.limit / 2),
            _ => self.newline.filter(|spot| spot.size >= job.rules.min),
        }
    }

    /// A line of a code block or table does not fit.
    fn overflow_in_unit(&mut self, job: &Job, step: &Step, scratch: &mut Scratch) -> Result<Plan, Wait> {
        let rules = job.rules;
        let heading = self.reluctant.filter(|spot| matches!(spot.kind, Kind::Heading(_) | Kind::Underline));
        if let Some(before) = self.latest().or(heading).filter(|_| rules.spare_units) {
            // A block that is full enough does not wait to see how long the unit gets.
            let enough = if rules.eager.is_some() { rules.min } else { rules.limit / 2 };
            if (before.size >= enough && self.latest().is_some()) || self.unit_fits_alone(job)? {
                return Ok(Plan::Cut(Cut { spared: true, ..Cut::new(before.place, before.boundary) }));
            }
        }
        if let Some(spot) = self.inner.or(self.latest()) {
            return Ok(spot.into());
        }
        Ok(match step.line.kind {
            Kind::Row if heading.is_none() => self.overflow_in_prose(job, step, step.line.content, scratch)?,
            Kind::Fenced | Kind::Indented if self.reluctant.is_none() => cut_code_line(job, step),
            _ => self.reluctant.map_or(Plan::NoRoom, Plan::from),
        })
    }

    fn unit_fits_alone(&mut self, job: &Job) -> Result<bool, Wait> {
        self.measuring = true;
        while !self.unit.is_done(job.source) {
            let step = self.unit.peek(job)?;
            if self.unit.at > self.walk.at && !step.line.continues {
                break;
            }
            if step.overflows(job.rules.capacity) {
                return Ok(!step.shows_something());
            }
            if step.view.extent == Extent::Arriving {
                return Err(Wait { bytes: 1 + job.rules.capacity - step.size, or_line_end: true });
            }
            if step.line.continues && step.after.leaf == Leaf::None {
                break;
            }
            self.unit.pass(&step, job.source);
        }
        Ok(true)
    }

    fn overflow_in_prose(&self, job: &Job, step: &Step, start: usize, scratch: &mut Scratch) -> Result<Plan, Wait> {
        let Job { rules, source, .. } = job;
        let in_line = step.offset_at(rules.limit, *source);
        let up_to =
            if step.size_before < rules.limit { in_line } else { self.inner.map_or(start, |spot| spot.place.at) }
                .max(start);
        if self.last.is_none() && step.size_before > rules.limit - rules.limit / 4 {
            return Ok(Plan::NoRoom);
        }
        let prose = Prose::scan(job, step, start, up_to, scratch)?;
        let size_at = |at: usize| match source.text.get(step.line.content..at) {
            Some(passed) => step.size_before + utf16_len(passed),
            None => step.size_before.saturating_sub(written_len(&source.text[at..step.line.content])),
        };
        let cut = |at: usize, boundary| {
            let (closers, openers) = prose.closers_and_openers(at);
            Plan::Cut(Cut { closers, openers, ..prose_cut(job, step, at, boundary) })
        };
        // A packer would rather have a lower boundary than a block under half full.
        let floors = [rules.min, if rules.eager.is_some() { 0 } else { rules.limit / 2 }, 0];
        let markers = 2 * step.after.containers().iter().filter(|container| container.is_quote()).count();
        for whole in [rules.capacity.saturating_sub(markers), 0] {
            let (choices, hard) = prose.choices(step, up_to, whole);
            for floor in floors {
                let spot = |spot: Option<Spot>| spot.filter(|spot| spot.size >= floor).map(Plan::from);
                let gap =
                    |at: Option<usize>, boundary| at.filter(|&at| size_at(at) >= floor).map(|at| cut(at, boundary));
                let best = spot(self.paragraph)
                    .or_else(|| gap(choices.newline, Boundary::Newline))
                    .or_else(|| spot(self.newline))
                    .or_else(|| gap(choices.sentence, Boundary::Sentence))
                    .or_else(|| gap(choices.whitespace, Boundary::Whitespace));
                if let Some(plan) = best {
                    return Ok(plan);
                }
            }
            let splits_word = |at: usize| {
                source.text.as_bytes()[at - 1].is_ascii() || source.text[at..].starts_with(|c: char| c.is_lowercase())
            };
            match (hard, self.reluctant) {
                (Some(at), Some(spot)) if splits_word(at) && spot.kind != Kind::Delimiter => return Ok(spot.into()),
                (Some(at), _) => return Ok(cut(at, Boundary::Hard)),
                (None, Some(spot)) => return Ok(spot.into()),
                (None, None) => {}
            }
        }
        Ok(self.inner.map_or(Plan::NoRoom, Plan::from))
    }
}

impl Spot {
    fn at_end_of(step: &Step) -> Self {
        let place = step.place(step.end, Kind::Blank);
        Self { place, size: step.size + step.closing, kind: step.line.kind, boundary: Boundary::Newline }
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

/// Cuts a line of code that no block can hold: before a space if one is near, and dropping nothing.
fn cut_code_line(job: &Job, step: &Step) -> Plan {
    let (limit, content) = (job.rules.limit, step.line.content);
    let text = &job.source.text[content..step.view.end];
    let room = step.offset_at(limit, job.source) - content;
    let space = text[..room].rfind(' ').map(|at| floor_grapheme(text, at + 1));
    let late = |at: &usize| *at > room / 2;
    let at =
        space.filter(late).or(Some(hard_cut(text, room)).filter(late)).unwrap_or_else(|| floor_grapheme(text, room));
    let place = step.place(content + at, step.line.kind);
    match text[..at].trim_start() {
        _ if at == 0 || step.size_before + step.closing > limit - limit / 4 => Plan::NoRoom,
        "" if step.opens_item() => Plan::NoRoom,
        "" => Plan::Skip(place),
        _ => Plan::Cut(Cut::new(place, Boundary::Hard)),
    }
}

/// The least text that could end the block while the line of `step` is still arriving.
fn wait_for_line(job: &Job, step: &Step) -> Wait {
    let Job { rules, source, .. } = job;
    let size = step.size + step.closing + (source.text.len() - step.end);
    let earliest = match (rules.mode, rules.eager) {
        (ChunkMode::Newline, _) => 0,
        (_, Some(_)) => rules.min,
        (_, None) => rules.limit,
    };
    if size < earliest {
        return Wait { bytes: earliest - size, or_line_end: false };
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

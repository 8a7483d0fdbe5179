//! Choosing the least harmful cut once a line does not fit.

use super::{Cut, Plan, Planner, Spot, prose_cut};
use crate::{
    Boundary,
    cut::{
        Wait,
        gaps::hard_cut,
        prose::{Prose, Scratch},
        walk::{Job, Step},
    },
    markdown::structure::{Kind, Leaf},
    text::{Extent, floor_grapheme, written_len},
    utf16_len,
};

impl Planner {
    /// The line of `step` does not fit.
    #[cold]
    pub(super) fn overflow(&mut self, job: &Job, step: &Step, scratch: &mut Scratch) -> Result<Plan, Wait> {
        if let Some(spot) = self.paragraph.filter(|spot| spot.size >= job.rules.min) {
            return Ok(self.cut_at(job, spot));
        }
        if let (None, Some(hidden)) = (self.last, self.hidden) {
            return Ok(Plan::Skip(self.place(job, hidden)));
        }
        match step.line.kind {
            Kind::Text | Kind::Heading(_) => match self.before_line(job, step) {
                Some(spot) => Ok(self.cut_at(job, spot)),
                None => self.overflow_in_prose(job, step, self.paragraph_start, scratch),
            },
            Kind::Blank | Kind::Rule | Kind::EmptyItem | Kind::Underline => {
                Ok(self.cut_at_any(job, self.latest().or(self.reluctant)))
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
                return Ok(Plan::Cut(Cut { spared: true, ..Cut::new(self.place(job, before), before.boundary) }));
            }
        }
        if let Some(spot) = self.inner.or(self.latest()) {
            return Ok(self.cut_at(job, spot));
        }
        Ok(match step.line.kind {
            Kind::Row if heading.is_none() => self.overflow_in_prose(job, step, step.line.content, scratch)?,
            Kind::Fenced | Kind::Indented if self.reluctant.is_none() => cut_code_line(job, step),
            _ => self.cut_at_any(job, self.reluctant),
        })
    }

    fn unit_fits_alone(&mut self, job: &Job) -> Result<bool, Wait> {
        let unit = self.unit.get_or_insert_with(|| self.walk.restarted_at(self.unit_start, job));
        while !unit.is_done(job.source) {
            let step = unit.peek(job)?;
            if unit.at > self.walk.at && !step.line.continues {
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
            unit.pass(&step, job.source);
        }
        Ok(true)
    }

    fn overflow_in_prose(&self, job: &Job, step: &Step, start: usize, scratch: &mut Scratch) -> Result<Plan, Wait> {
        let Job { rules, source, .. } = job;
        let in_line = step.offset_at(rules.limit, *source);
        let up_to =
            if step.size_before < rules.limit { in_line } else { self.inner.map_or(start, |spot| spot.at) }.max(start);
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
        // A span that only just fits may have to be cut after all, which is no reason to cut the small ones within it.
        for whole in [rules.capacity.saturating_sub(markers), rules.limit / 2, 0] {
            let (choices, hard) = prose.choices(step, up_to, whole);
            for floor in floors {
                let spot =
                    |spot: Option<Spot>| spot.filter(|spot| spot.size >= floor).map(|spot| self.cut_at(job, spot));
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
                (Some(at), Some(spot)) if splits_word(at) && spot.kind != Kind::Delimiter => {
                    return Ok(self.cut_at(job, spot));
                }
                (Some(at), _) => return Ok(cut(at, Boundary::Hard)),
                (None, Some(spot)) => return Ok(self.cut_at(job, spot)),
                (None, None) => {}
            }
        }
        Ok(self.cut_at_any(job, self.inner))
    }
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

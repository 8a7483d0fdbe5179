//! Turning a plan into text that is sure to fit, giving up repairs if it must.

use unicode_segmentation::UnicodeSegmentation;

use super::{
    Rules, Wait,
    gaps::{gaps, hard_cut},
    opening::{Place, first_view},
    plan::{Cut, Plan, Planner},
    prose::Scratch,
    table_head,
    walk::Job,
    write::{Repair, Written},
};
use crate::{
    Boundary,
    markdown::{
        structure::Kind,
        syntax::{escape_position, is_rule},
    },
    text::{Extent, prefix_within},
    utf16_len,
};

/// How often a plan is made again with less room because its closing repairs ran over.
const ATTEMPTS: usize = 3;

/// A block that is not committed to yet.
pub(super) struct Draft {
    pub(super) cut: Cut,
    pub(super) text: String,
    /// The text is the source, and nothing is open at either end.
    pub(super) verbatim: bool,
}

pub(super) enum Outcome {
    Draft(Draft),
    Skip(Place),
}

/// The next block within `job`'s limit. `planner` holds the progress of earlier calls for the same job.
pub(super) fn draft(job: &Job, planner: &mut Planner, scratch: &mut Scratch) -> Result<Outcome, Wait> {
    let plan = planner.plan(job, scratch)?;
    if let Some(head) = table_head::rescue(job, &plan)? {
        return Ok(Outcome::Draft(head));
    }
    let mut resumed = Some(plan);
    for repair in [Repair::Full, Repair::Light] {
        let mut room = job.rules.limit;
        for _ in 0..ATTEMPTS {
            let job_within = Job { rules: Rules { repair, ..job.rules.within(room) }, ..*job };
            let plan = resumed.take().map_or_else(|| Planner::default().plan(&job_within, scratch), Ok)?;
            let draft = match plan {
                Plan::Cut(cut) => write(&job_within, cut),
                Plan::Skip(place) => return Ok(Outcome::Skip(place)),
                Plan::NoRoom => break,
            };
            if draft.text.trim_start().is_empty() {
                return Ok(Outcome::Skip(draft.cut.place));
            }
            // An item's bullet and the first marks of its text can add up to a rule.
            if job.first.line.kind != Kind::Indented && is_rule(draft.text.trim_start().as_bytes()) {
                break;
            }
            let size = if draft.text.len() <= job.rules.limit { 0 } else { utf16_len(&draft.text) };
            match size.checked_sub(job.rules.limit) {
                None | Some(0) => return Ok(Outcome::Draft(draft)),
                Some(excess) => room = room.saturating_sub(excess),
            }
        }
    }
    unrepaired(job)
}

fn write(job: &Job, cut: Cut) -> Draft {
    let Job { context, first, rules, .. } = job;
    let source = &job.source.text[..cut.place.at];
    let verbatim = first.is_plain()
        && rules.repair == Repair::Full
        && cut.closers.is_empty()
        && cut.place.structure.fence().is_none()
        && memchr::memchr(b'\r', source.as_bytes()).is_none()
        && first.escape(context, rules.repair, source.lines().next().unwrap_or("")).is_none();
    let text = if verbatim {
        source.to_owned()
    } else {
        Written::new(context, first, rules.repair, source).close(&cut.closers)
    };
    Draft { cut, text, verbatim }
}

/// As much of the first line as fits, as plain text. This always consumes source.
pub(super) fn unrepaired(job: &Job) -> Result<Outcome, Wait> {
    let Job { source, context, first, rules } = job;
    let view = first_view(*source, context, rules);
    let line = source.text[..view.end].trim_start();
    let start = view.end - line.len();
    let place = |at, rest| Place { at, structure: first.after_seeing(view.end, context), rest: Some(rest) };
    // What is left of a marker line is not that marker.
    let rest = match first.line.kind {
        kind @ (Kind::Fenced | Kind::Indented | Kind::Row | Kind::Heading(_)) => kind,
        _ => Kind::Text,
    };
    let grapheme = line.graphemes(true).next().unwrap_or("");
    let known = utf16_len(line.trim_end()) > rules.limit
        && (grapheme.len() < line.len() || utf16_len(grapheme) > rules.capacity);
    if view.extent == Extent::Arriving && !known {
        return Err(Wait::rereading(line.len()));
    }
    if line.is_empty() || (first.line.kind == Kind::Rule && first.after.containers().iter().all(|open| open.is_quote()))
    {
        return Ok(Outcome::Skip(place(view.end, rest)));
    }
    let piece = |room: usize| {
        let fits = prefix_within(line, room);
        if fits >= line.trim_end().len() {
            return (line.trim_end().len(), Boundary::Newline);
        }
        gaps(line, 0, fits, true).last().unwrap_or_else(|| match hard_cut(line, fits) {
            0 => (prefix_within(grapheme, rules.capacity), Boundary::Hard),
            at => (at, Boundary::Hard),
        })
    };
    let (mut end, mut boundary) = piece(rules.limit);
    if escape_position(&line[..end]).is_some() {
        (end, boundary) = piece(rules.limit.saturating_sub(1));
    }
    let mut text = line[..end].to_owned();
    if let Some(at) = escape_position(&text).filter(|_| utf16_len(&text) < rules.capacity) {
        text.insert(at, '\\');
    }
    Ok(Outcome::Draft(Draft { cut: Cut::new(place(start + end, rest), boundary), text, verbatim: false }))
}

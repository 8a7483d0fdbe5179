//! Finding the fullest block that a caller accepts, in few calls.

use super::{
    Rules, Wait,
    draft::{Draft, Outcome, draft, unrepaired},
    opening::{Context, Start, find_start},
    plan::Planner,
    prose::Scratch,
    walk::Job,
};
use crate::{Boundary, text::Source, utf16_len};

pub(super) type Fits<'a> = &'a mut dyn FnMut(&str) -> bool;

/// Searches the limits below `refused`, starting from `guess`.
pub(super) fn shrink(
    job: &Job,
    refused: usize,
    guess: usize,
    fits: Fits,
    scratch: &mut Scratch,
) -> Result<Outcome, Wait> {
    let outcome = bisect(job, refused, guess, fits, scratch)?;
    match &outcome {
        // Moving a code block or table along is of no use if the next block cannot hold it either.
        Outcome::Draft(draft) if draft.cut.spared && !next_block_is_whole(job, draft, fits, scratch)? => {
            bisect(&Job { rules: Rules { spare_units: false, ..job.rules }, ..*job }, refused, guess, fits, scratch)
        }
        _ => Ok(outcome),
    }
}

fn bisect(job: &Job, mut refused: usize, guess: usize, fits: Fits, scratch: &mut Scratch) -> Result<Outcome, Wait> {
    let mut best: Option<Draft> = None;
    let mut last_refused = String::new();
    let mut accepted = 0;
    let mut limit = guess.min(refused / 2);
    // Within a thirty-second of the best limit is full enough.
    while limit > accepted && refused - accepted > accepted / 32 {
        let job = Job { rules: job.rules.within(limit), ..*job };
        let candidate = match draft(&job, &mut Planner::default(), scratch)? {
            Outcome::Draft(candidate) => candidate,
            skip @ Outcome::Skip(_) if best.is_none() => return Ok(skip),
            Outcome::Skip(_) => break,
        };
        let known = best.as_ref().is_some_and(|best| best.text == candidate.text);
        if known || (candidate.text != last_refused && fits(&candidate.text)) {
            if candidate.cut.boundary == Boundary::End {
                return Ok(Outcome::Draft(candidate));
            }
            (accepted, best) = (limit, Some(candidate));
        } else {
            (refused, last_refused) = (limit, candidate.text);
        }
        let middle = accepted + (refused - accepted) / 2;
        limit = if accepted == 0 { middle } else { middle.min(accepted.saturating_mul(2)) };
    }
    best.map_or_else(|| unrepaired(&Job { rules: job.rules.within(1), ..*job }), |best| Ok(Outcome::Draft(best)))
}

/// Whether the caller accepts, as a block of its own, the code block or table that `before` ends short of.
fn next_block_is_whole(job: &Job, before: &Draft, fits: Fits, scratch: &mut Scratch) -> Result<bool, Wait> {
    let rules = job.rules.unit_by_unit();
    let mut context = Context { follows: true, ..job.context.clone() };
    let (mut source, mut place) = (job.source, before.cut.place);
    let first = loop {
        context.advance(source.text, &place, rules.capacity);
        source = Source { text: &source.text[place.at..], ..source };
        match find_start(source, &context, &rules)? {
            Start::Skip(skipped) => place = skipped,
            Start::Line(first) => break first,
            Start::End => return Ok(true),
        }
    };
    let next = draft(&Job { source, context: &context, first: &first, rules }, &mut Planner::default(), scratch)?;
    Ok(matches!(next, Outcome::Draft(next) if next.cut.boundary != Boundary::CodeLine && fits(&next.text)))
}

/// The limit to try first, given the last block that had to shrink.
pub(super) fn next_guess(text: &str) -> usize {
    utf16_len(text).saturating_mul(2).max(16)
}

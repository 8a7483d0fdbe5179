//! Finding the fullest block that a caller accepts, in few calls.

use super::{
    Rules, Wait,
    candidate::{Candidate, Outcome, build_candidate, unrepaired},
    lines::Input,
    plan::Planner,
    prose::Scratch,
    start::{Context, Start, find_start},
};
use crate::{Boundary, text::Source, utf16_len};

pub(super) type Fits<'a> = &'a mut dyn FnMut(&str) -> bool;

/// The fullest block that `fits` accepts among those with a limit below `refused`. The search starts at `guess`.
pub(super) fn shrink(
    input: &Input,
    refused: usize,
    guess: usize,
    fits: Fits,
    scratch: &mut Scratch,
) -> Result<Outcome, Wait> {
    let outcome = bisect(input, refused, guess, fits, scratch)?;
    match &outcome {
        // Moving a code block or table to the next block is of no use if the next block cannot hold it either.
        Outcome::Candidate(candidate)
            if candidate.cut.moves_leaf && !next_block_is_whole(input, candidate, fits, scratch)? =>
        {
            bisect(
                &Input { rules: Rules { move_leaves_whole: false, ..input.rules }, ..*input },
                refused,
                guess,
                fits,
                scratch,
            )
        }
        _ => Ok(outcome),
    }
}

fn bisect(input: &Input, mut refused: usize, guess: usize, fits: Fits, scratch: &mut Scratch) -> Result<Outcome, Wait> {
    let mut best: Option<Candidate> = None;
    let mut last_refused = String::new();
    let mut accepted = 0;
    let mut limit = guess.min(refused / 2);
    // Within a thirty-second of the best limit is full enough.
    while limit > accepted && refused - accepted > accepted / 32 {
        let input = Input { rules: input.rules.within(limit), ..*input };
        let candidate = match build_candidate(&input, &mut Planner::default(), scratch)? {
            Outcome::Candidate(candidate) => candidate,
            skip @ Outcome::Skip(_) if best.is_none() => return Ok(skip),
            Outcome::Skip(_) => break,
        };
        let known = best.as_ref().is_some_and(|best| best.text == candidate.text);
        if known || (candidate.text != last_refused && fits(&candidate.text)) {
            if candidate.cut.boundary == Boundary::End {
                return Ok(Outcome::Candidate(candidate));
            }
            (accepted, best) = (limit, Some(candidate));
        } else {
            (refused, last_refused) = (limit, candidate.text);
        }
        let middle = accepted + (refused - accepted) / 2;
        limit = if accepted == 0 { middle } else { middle.min(accepted.saturating_mul(2)) };
    }
    best.map_or_else(
        || unrepaired(&Input { rules: input.rules.within(1), ..*input }),
        |best| Ok(Outcome::Candidate(best)),
    )
}

/// Whether the caller accepts, as a block of its own, the code block or table that `before` ends short of.
fn next_block_is_whole(input: &Input, before: &Candidate, fits: Fits, scratch: &mut Scratch) -> Result<bool, Wait> {
    let rules = input.rules.leaf_by_leaf();
    let mut context = Context { follows: true, ..input.context.clone() };
    let (mut source, mut place) = (input.source, before.cut.place);
    let first = loop {
        context.advance(source.text, &place, rules.capacity);
        source = Source { text: &source.text[place.at..], ..source };
        match find_start(source, &context, &rules)? {
            Start::Skip(skipped) => place = skipped,
            Start::Line(first) => break first,
            Start::End => return Ok(true),
        }
    };
    let next =
        build_candidate(&Input { source, context: &context, first: &first, rules }, &mut Planner::default(), scratch)?;
    Ok(matches!(next, Outcome::Candidate(next) if next.cut.boundary != Boundary::CodeLine && fits(&next.text)))
}

/// The limit to try first, given the last block that had to shrink.
pub(super) fn next_guess(text: &str) -> usize {
    utf16_len(text).saturating_mul(2).max(16)
}

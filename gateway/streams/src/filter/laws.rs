//! What must hold for any input. The property tests and the fuzz target share it.

use crate::filter::{Filter, Filtered};

/// A lookahead's worth of text, and the white space around the token.
const MOST_HELD_BYTES: usize = 1024;

/// In a script, these bytes stand for the calls other than `push`.
pub(super) const END_PART: char = '\u{1}';
pub(super) const END_MESSAGE: char = '\u{2}';
pub(super) const ABORT: char = '\u{3}';
const CALLS: [char; 3] = [END_PART, END_MESSAGE, ABORT];

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Run {
    Text(String),
    Reasoning(String),
    PartEnd,
}

pub(super) fn default_filter() -> Filter {
    Filter::new("NO_REPLY", &["think".to_owned(), "thinking".to_owned()])
}

/// Plays the deltas and joins neighbouring output of one kind. It does not end the message.
pub(super) fn play<'a>(filter: &mut Filter, deltas: impl IntoIterator<Item = &'a str>) -> Vec<Run> {
    let mut runs = Vec::new();
    let mut out = |filtered: Filtered<'_>| match (filtered, runs.last_mut()) {
        (Filtered::Text("") | Filtered::Reasoning(""), _) => panic!("empty output"),
        (Filtered::Text(more), Some(Run::Text(text))) | (Filtered::Reasoning(more), Some(Run::Reasoning(text))) => {
            text.push_str(more);
        }
        (Filtered::Text(text), _) => runs.push(Run::Text(text.to_owned())),
        (Filtered::Reasoning(text), _) => runs.push(Run::Reasoning(text.to_owned())),
        (Filtered::PartEnd, _) => runs.push(Run::PartEnd),
    };
    for piece in deltas.into_iter().flat_map(|delta| delta.split_inclusive(CALLS)) {
        filter.push(piece.trim_end_matches(CALLS), &mut out);
        match piece.chars().next_back() {
            Some(END_PART) => filter.end_part(&mut out),
            Some(END_MESSAGE) => filter.end_message(&mut out),
            Some(ABORT) => filter.abort(&mut out),
            _ => {}
        }
    }
    runs
}

/// Cuts `text` every `size` bytes, or at the next character boundary.
pub(super) fn slices(mut text: &str, size: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (delta, rest) = text.split_at(text.ceil_char_boundary(size));
        text = rest;
        (!delta.is_empty()).then_some(delta)
    })
}

fn joined(runs: &[Run]) -> String {
    runs.iter().map(|run| if let Run::Text(text) | Run::Reasoning(text) = run { text } else { "" }).collect()
}

/// Panics if a law fails for `script`, whole and in deltas of about `size` bytes.
pub(super) fn check(script: &str, size: usize) {
    let ended = format!("{script}{END_MESSAGE}");
    let whole = play(&mut default_filter(), [ended.as_str()]);
    for size in [1, size] {
        assert_eq!(play(&mut default_filter(), slices(&ended, size)), whole, "slicing by {size} matters");
    }

    // With no calls in between, nothing goes but whole tags, the white space at the start and the token.
    let text = script.replace(CALLS, "");
    let mut filter = default_filter();
    let early = play(&mut filter, [text.as_str()]);
    let late = joined(&play(&mut filter, [END_MESSAGE.to_string().as_str()]));
    assert!(late.len() <= MOST_HELD_BYTES, "{} bytes were held", late.len());
    let output = joined(&early) + &late;
    if !text.contains("<think") {
        let expected = if text.trim() == "NO_REPLY" { "" } else { text.trim_start() };
        if expected.starts_with("NO_REPLY") {
            assert!(output.split_whitespace().eq(expected.split_whitespace()));
        } else {
            assert_eq!(output.trim_start(), expected);
        }
    }
    let removable = |c: &char| c.is_whitespace() || "</thinkg>NO_REPLY".contains(*c);
    let kept = |text: &str| text.chars().filter(|c| !removable(c)).collect::<String>();
    assert_eq!(kept(&output), kept(&text), "text was lost, repeated or reordered");
}

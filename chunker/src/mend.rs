//! Valid Markdown for a text that is still being written.

use std::borrow::Cow;

/// Closes a fence that `unfinished` leaves open.
pub fn mend(unfinished: &str) -> Cow<'_, str> {
    let fences = unfinished.lines().filter(|line| line.starts_with("```")).count();
    if fences % 2 == 1 { format!("{}\n```", unfinished.trim_end()).into() } else { unfinished.into() }
}

//! Tells LaTeX from Markdown and from money.
//!
//! Every search stops at the next delimiter of its own kind, so all of them together read a text a few times at most.

use super::NoMatch::{self, Never, NotYet};

const BEGIN: &str = "\\begin{";
const END: &str = "\\end{";

/// The length in bytes of the LaTeX formula that `rest` starts with. `before` is the text that precedes it.
///
/// These are the formulas that no cut divides if they fit a block: `\(…\)`, `\[…\]`, `$$…$$`, `$…$` and
/// `\begin{…}…\end{…}`, within one paragraph. A renderer can ask the same question in order to keep their backslashes.
///
/// ```
/// use tutur_chunker::formula_len;
///
/// assert_eq!(formula_len("So ", "$a_1 + b$ holds."), Some(9));
/// assert_eq!(formula_len("From ", "$5 to $10."), None);
/// ```
pub fn formula_len(before: &str, rest: &str) -> Option<usize> {
    measure(before, rest).ok()
}

pub(super) fn measure(before: &str, rest: &str) -> Result<usize, NoMatch> {
    let length_if = |is_formula: bool, length| if is_formula { Ok(length) } else { Err(Never) };
    match rest.as_bytes() {
        [b'\\', b'(', ..] => Ok(enclosed(rest, "\\(", "\\)")?.len() + 4),
        [b'\\', b'[', ..] => {
            let inside = enclosed(rest, "\\[", "\\]")?;
            length_if(!is_bracketed_prose(inside), inside.len() + 4)
        }
        [b'\\', ..] if rest.starts_with(BEGIN) => {
            let name = BEGIN.len() + enclosed(rest, BEGIN, END)?.len() + END.len();
            let after = rest[name..].trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '*');
            Ok(rest.len() - after.strip_prefix('}').unwrap_or(after).len())
        }
        [b'\\', ..] if BEGIN.starts_with(rest) => Err(NotYet),
        [b'$', b'$', ..] => {
            let inside = enclosed(rest, "$$", "$$")?;
            let starts_line = || before.trim_end_matches([' ', '>']).chars().next_back().is_none_or(is_line_end);
            let is_math = inside.contains('\\') || !inside.contains(is_line_end) || starts_line();
            length_if(is_math && !inside.contains("**"), inside.len() + 4)
        }
        [b'$', ..] if !before.ends_with(is_word) => between_dollars(&rest[1..]).map(|length| length + 2),
        _ => Err(Never),
    }
}

/// What lies between `open` and `close`, if that is within one paragraph and holds no code and no other `open`.
fn enclosed<'a>(rest: &'a str, open: &str, close: &str) -> Result<&'a str, NoMatch> {
    let inside = &rest[open.len()..];
    let mut skip_to = 0;
    for (at, found) in inside.match_indices(['\\', '$', '`', '~', '\n']) {
        let ahead = &inside[at..];
        if at < skip_to {
            continue;
        } else if ahead.starts_with(close) {
            return Ok(&inside[..at]);
        }
        let ends_paragraph = found == "\n" && ahead[1..].trim_start_matches([' ', '\t', '\r', '>']).starts_with('\n');
        if ends_paragraph || found == "`" || ahead.starts_with(open) || ahead.starts_with("~~~") {
            return Err(Never);
        } else if found == "\\" {
            skip_to = at + 2;
        }
    }
    Err(NotYet)
}

/// The length of the formula between a lone `$` and the next, given the text after the first.
fn between_dollars(text: &str) -> Result<usize, NoMatch> {
    let closed = text.match_indices('$').map(|(at, _)| at).find(|&at| !is_escaped(&text[..at]));
    let inside = &text[..closed.unwrap_or(text.len())];
    // Known without the closer, so that a price does not hold up the cut after its sentence.
    let is_price = inside.starts_with(|c: char| c.is_ascii_digit()) && (inside.contains(". ") || inside.contains('。'));
    if is_price
        || inside.starts_with([')', ',', '.', '/', '*', '_'])
        || inside.contains(['\n', '\r', '`'])
        || ["**", "~~~", "](http"].iter().any(|markdown| inside.contains(markdown))
    {
        return Err(Never);
    }
    let after = &text[closed.ok_or(NotYet)? + 1..];
    if after.starts_with(is_word) || inside.starts_with(' ') != inside.ends_with(' ') || inside.ends_with(['(', '_']) {
        return Err(Never);
    }
    Ok(inside.len())
}

/// `\[1\]` and `\[see below\]` are Markdown's escaped brackets.
fn is_bracketed_prose(inside: &str) -> bool {
    !inside.starts_with(char::is_whitespace) && inside.chars().all(|c| c.is_alphanumeric() || " ,.'".contains(c))
}

fn is_escaped(before: &str) -> bool {
    (before.len() - before.trim_end_matches('\\').len()) % 2 == 1
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric()
}

fn is_line_end(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

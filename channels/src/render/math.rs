//! Tells LaTeX from Markdown and from money.
//!
//! Every search stops at the next delimiter of its own kind, so all of them together read a text a few times at most.

/// The length of the formula, or the stray delimiter of one, that `rest` starts with.
pub(super) fn math_len(before: &str, rest: &str) -> Option<usize> {
    match rest.as_bytes() {
        [b'\\', b'(', ..] => Some(enclosed(rest, "\\(", "\\)").map_or(2, |inside| inside.len() + 4)),
        [b'\\', b')', ..] => Some(2),
        [b'\\', b'[', ..] => match enclosed(rest, "\\[", "\\]") {
            Some(inside) => (!is_bracketed_prose(inside)).then_some(inside.len() + 4),
            None => rest[2..].chars().next().is_none_or(char::is_whitespace).then_some(2),
        },
        [b'\\', b']', ..] => before.chars().next_back().is_none_or(char::is_whitespace).then_some(2),
        [b'\\', b'b', ..] => enclosed(rest, "\\begin{", "\\end{").map(|inside| inside.len() + "\\begin{".len()),
        [b'$', b'$', ..] => {
            let inside = enclosed(rest, "$$", "$$")?;
            let starts_line = || before.trim_end_matches([' ', '>']).chars().next_back().is_none_or(|end| end == '\n');
            let is_math = inside.contains('\\') || !inside.contains('\n') || starts_line();
            (is_math && !inside.contains("**")).then_some(inside.len() + 4)
        }
        [b'$', ..] => {
            let inside = enclosed(rest, "$", "$")?;
            is_inline_math(before, inside, &rest[inside.len() + 2..]).then_some(inside.len() + 2)
        }
        _ => None,
    }
}

/// What lies between `open` and `close`, if that is within one paragraph and holds no code and no other `open`.
fn enclosed<'a>(rest: &'a str, open: &str, close: &str) -> Option<&'a str> {
    let inside = rest.strip_prefix(open)?;
    let mut skip_to = 0;
    for (at, found) in inside.match_indices(['\\', '$', '`', '~', '\n']) {
        let ahead = &inside[at..];
        if at < skip_to {
            continue;
        } else if ahead.starts_with(close) {
            return Some(&inside[..at]);
        }
        let ends_paragraph = found == "\n" && ahead[1..].trim_start_matches([' ', '\t', '\r', '>']).starts_with('\n');
        if ends_paragraph || found == "`" || ahead.starts_with(open) || ahead.starts_with("~~~") {
            return None;
        } else if found == "\\" {
            skip_to = at + 2;
        }
    }
    None
}

/// `\[1\]` and `\[see below\]` are Markdown's escaped brackets.
fn is_bracketed_prose(inside: &str) -> bool {
    !inside.starts_with(char::is_whitespace)
        && inside.chars().all(|character| character.is_alphanumeric() || " ,.'".contains(character))
}

fn is_inline_math(before: &str, inside: &str, after: &str) -> bool {
    let touches_word = |character: char| character.is_ascii_alphanumeric();
    !before.ends_with(touches_word)
        && !after.starts_with(touches_word)
        && inside.starts_with(' ') == inside.ends_with(' ')
        && !inside.starts_with([')', ',', '.', '/', '*', '_'])
        && !inside.ends_with(['(', '_'])
        && !inside.contains('\n')
        && !inside.contains("**")
        && !inside.contains("](http")
}

//! Hides from the parser what a model did not mean as Markdown.
//!
//! A character is hidden by swapping it for a stand-in that [`unmask`] swaps back. Backticks and line ends are never
//! touched, so masking need not know where code is: inside code it changes nothing.

use std::borrow::Cow;
use tutur_chunker::formula_len;

/// What can be hidden. The stand-ins are editorial marks from U+2E00 on: punctuation too, so emphasis beside them
/// reads the same.
const MASKABLE: &str = "\\*_[]<~&|-+=#:";
const FIRST_STAND_IN: u32 = 0x2E00;
/// Goes before a stand-in that the author wrote, so that [`unmask`] leaves it as it is.
const LITERAL_NEXT: char = '\u{2E0E}';
/// Goes around emphasis marks so that the parser sees a letter beside them. [`unmask`] drops it.
const INVISIBLE_LETTER: char = '\u{2E2F}';
/// The stand-in for a backslash.
pub(super) const MASKED_BACKSLASH: char = '\u{2E00}';

/// Python's names that turn up in prose. Other words between double underscores are bold.
const PYTHON_NAMES: [&str; 8] = ["init", "name", "main", "file", "dict", "str", "repr", "pycache"];

/// The bytes that can start something to hide. A table, since every byte of every render is looked up.
const MAY_NEED_MASK: [bool; 256] = {
    let (mut table, mut bytes) = ([false; 256], b"\\$<:*~_\xE2".as_slice());
    while let [byte, rest @ ..] = bytes {
        (table[*byte as usize], bytes) = (true, rest);
    }
    table
};

pub(super) fn mask(source: &str) -> String {
    let mut out = String::with_capacity(source.len() + 32);
    let bytes = source.as_bytes();
    let (mut copied, mut at, mut url_end) = (0, 0, 0);
    while let Some(skipped) = bytes[at..].iter().position(|byte| MAY_NEED_MASK[usize::from(*byte)]) {
        at += skipped;
        out.push_str(&source[copied..at]);
        let (before, rest) = source.split_at(at);
        if at >= url_end && rest.starts_with("://") {
            url_end = at + rest.find(char::is_whitespace).unwrap_or(rest.len());
        }
        at += mask_next(&mut out, before, rest, at < url_end);
        copied = at;
    }
    out.push_str(&source[copied..]);
    out
}

/// Writes the construct that `rest` starts with, and gives its length.
fn mask_next(out: &mut String, before: &str, rest: &str, in_url: bool) -> usize {
    if let Some(len) = formula_len(before, rest).or_else(|| is_stray_delimiter(before, rest).then_some(2)) {
        mask_formula(out, &rest[..len]);
        return len;
    }
    let first = rest.chars().next().unwrap_or_default();
    let run = || rest.len() - rest.trim_start_matches(first).len();
    let (len, hidden) = match first {
        // A model that writes two backslashes means two: a network path, a pattern, a row of a matrix.
        '\\' if rest.starts_with("\\\\") => (2, true),
        // Nobody needs to escape these in Markdown, so they are LaTeX, even in a formula that is cut or unfinished.
        '\\' if rest[1..].starts_with(['{', '}', ',', ';']) => (1, true),
        '\\' => (if rest[1..].starts_with(|next: char| next.is_ascii_punctuation()) { 2 } else { 1 }, false),
        '<' => autolink_len(rest).map_or((1, !before.ends_with("](")), |len| (len, false)),
        // A link reference definition would vanish.
        ':' => (1, before.ends_with(']')),
        '_' => match python_name_len(rest) {
            Some(len) => (len, true),
            None => (run(), in_url && rest[run()..].starts_with(|next: char| next.is_alphanumeric() || next == '/')),
        },
        '*' | '~' => {
            let (delimiters, after) = rest.split_at(run());
            write_delimiters(out, before.chars().next_back(), delimiters, after.chars().next());
            return delimiters.len();
        }
        _ => (first.len_utf8(), false),
    };
    rest[..len].chars().for_each(|character| push(out, character, hidden));
    len
}

/// Whether `rest` starts with one end of a formula that is cut or unfinished, rather than with an escaped bracket.
fn is_stray_delimiter(before: &str, rest: &str) -> bool {
    match rest.as_bytes() {
        [b'\\', b'(' | b')', ..] => true,
        [b'\\', b'[', ..] => rest[2..].chars().next().is_none_or(char::is_whitespace),
        [b'\\', b']', ..] => before.chars().next_back().is_none_or(char::is_whitespace),
        _ => false,
    }
}

fn mask_formula(out: &mut String, math: &str) {
    for (at, character) in math.char_indices() {
        // A spaced bar may be a table's, and a row must keep its cells.
        let divides_cells = character == '|' && math[..at].ends_with(' ') && math[at + 1..].starts_with(' ');
        push(out, character, !divides_cells);
    }
}

/// Writes a run of `*` or `~`, hidden where it is a sign such as that of `2*3`.
fn write_delimiters(out: &mut String, previous: Option<char>, run: &str, next: Option<char>) {
    let neighbours = previous.zip(next).filter(|(previous, next)| !previous.is_whitespace() && !next.is_whitespace());
    let is_operand = |character: char| character.is_alphanumeric() && !is_cjk(character);
    let is_product = |(left, right)| (is_operand(left) || left == ')') && (is_operand(right) || right == '(');
    if run == "~" || (run == "*" && neighbours.is_some_and(is_product)) {
        return run.chars().for_each(|character| push(out, character, true));
    }
    // CommonMark wants a space outside emphasis that has punctuation inside, and these scripts write no spaces.
    match neighbours.filter(|&(previous, next)| is_cjk(previous) || is_cjk(next)) {
        Some(_) => out.extend([INVISIBLE_LETTER].into_iter().chain(run.chars()).chain([INVISIBLE_LETTER])),
        None => out.push_str(run),
    }
}

fn is_cjk(character: char) -> bool {
    matches!(character, '\u{1100}'..='\u{11FF}' | '\u{2E80}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7FF}'
        | '\u{F900}'..='\u{FAFF}' | '\u{FE30}'..='\u{FE6F}' | '\u{FF00}'..='\u{FFEF}' | '\u{20000}'..='\u{3FFFF}')
}

/// The length of `<https://…>` or `<name@host>`. Any other `<` is text.
fn autolink_len(rest: &str) -> Option<usize> {
    let end = 1 + rest[1..].find(|character: char| character.is_whitespace() || "<>`\"".contains(character))?;
    let inside = &rest[1..end];
    let is_link = inside.starts_with(|first: char| first.is_ascii_alphanumeric())
        && (inside.contains("://") || inside.contains('@') || inside.starts_with("mailto:"));
    (is_link && rest[end..].starts_with('>')).then_some(end + 1)
}

fn python_name_len(rest: &str) -> Option<usize> {
    let name = rest.strip_prefix("__")?;
    let (name, after) = name.split_at(name.find(|letter: char| !letter.is_ascii_lowercase())?);
    let after = after.strip_prefix("__")?;
    (PYTHON_NAMES.contains(&name) || (!name.is_empty() && after.starts_with('('))).then_some(name.len() + 4)
}

/// Writes a character, or its stand-in if it is to be `hidden` and has one.
fn push(out: &mut String, character: char, hidden: bool) {
    if is_reserved(character) {
        out.push(LITERAL_NEXT);
    }
    let index = if hidden { MASKABLE.find(character) } else { None };
    out.push(index.and_then(|index| char::from_u32(FIRST_STAND_IN + index as u32)).unwrap_or(character));
}

fn is_reserved(character: char) -> bool {
    matches!(character, MASKED_BACKSLASH..=LITERAL_NEXT | INVISIBLE_LETTER)
}

/// The author's text, for any part of what [`mask`] gave.
pub(super) fn unmask(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !text.as_bytes().contains(&0xE2) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            INVISIBLE_LETTER => {}
            LITERAL_NEXT => out.extend(characters.next()),
            MASKED_BACKSLASH..LITERAL_NEXT => {
                out.push(MASKABLE.as_bytes()[(character as u32 - FIRST_STAND_IN) as usize].into())
            }
            _ => out.push(character),
        }
    }
    Cow::Owned(out)
}

//! The places in plain prose where a cut may fall, and how they rank.

use crate::{
    Boundary,
    text::{floor_grapheme, is_grapheme_boundary, is_unspaced},
};

/// Words whose full stop ends no sentence. Single letters and dotted forms such as `e.g.` need no entry.
const ABBREVIATIONS: &[&str] = &[
    "al", "approx", "bzw", "ca", "capt", "cf", "ch", "co", "corp", "dept", "dr", "dra", "eq", "etc", "fig", "gen",
    "gov", "hon", "inc", "ir", "jl", "jr", "lt", "ltd", "mlle", "mme", "mr", "mrs", "ms", "mt", "nr", "pp", "prof",
    "rev", "sen", "sgt", "sr", "sra", "st", "usw", "vgl", "viz", "vol", "vs", "др", "им", "рис", "см", "стр", "ул",
];
/// A longer word is no abbreviation, and a longer run of closing marks closes no sentence.
const LONGEST_ABBREVIATION: usize = 12;
/// The bytes of the longest HTML entity, such as `&amp;`.
const LONGEST_ENTITY: usize = 33;

fn is_closing_mark(c: char) -> bool {
    matches!(c, '"' | '\'' | ')' | ']' | '»' | '”' | '’' | '」' | '』' | '）' | '】' | '》' | '〉')
}

/// A stop that needs no space after it.
fn is_wide_stop(c: char) -> bool {
    matches!(c, '。' | '！' | '？' | '｡')
}

fn is_wide_comma(c: char) -> bool {
    matches!(c, '，' | '、' | '；' | '：')
}

fn is_breaking_space(c: char) -> bool {
    c.is_whitespace() && !matches!(c, '\u{A0}' | '\u{2007}' | '\u{202F}')
}

/// The last character of `text` before any closing quotes, brackets and emphasis, and the text before that.
fn last_mark(text: &str) -> Option<(&str, char)> {
    let mut chars = text.char_indices().rev().take(LONGEST_ABBREVIATION);
    chars.find(|&(_, c)| !is_closing_mark(c) && !matches!(c, '*' | '_' | '~')).map(|(at, c)| (&text[..at], c))
}

fn ends_sentence(text: &str) -> bool {
    match last_mark(text) {
        Some((before, '.')) => !is_abbreviation(before),
        Some((_, mark)) => is_wide_stop(mark) || matches!(mark, '!' | '?' | '…' | '؟' | '۔' | '।' | '॥' | '።' | '։'),
        None => false,
    }
}

/// Whether the word that ends `text` is an initial, an abbreviation or an item's number.
fn is_abbreviation(text: &str) -> bool {
    let letters = text.char_indices().rev().take(LONGEST_ABBREVIATION);
    let in_word = |c: char| (c.is_alphanumeric() && !is_unspaced(c)) || matches!(c, '.' | '\'' | '’');
    let Some((start, _)) = letters.take_while(|&(_, c)| in_word(c)).last() else { return false };
    let word = text[start..].trim_start_matches(['\'', '’']);
    if word.bytes().all(|byte| byte.is_ascii_digit()) {
        return (1..=3).contains(&word.len());
    }
    let cased = |c: char| c.is_lowercase() || c.is_uppercase();
    let longest_part = if word.contains('.') { 2 } else { 1 };
    word.split('.').all(|part| (1..=longest_part).contains(&part.chars().count()) && part.chars().all(cased))
        || ABBREVIATIONS.iter().any(|known| known.chars().eq(word.chars().flat_map(char::to_lowercase)))
}

/// The cuts in `text` at offsets `from..=to`. A gap at the very end counts only if `text` is `complete`.
pub(super) fn gaps(text: &str, from: usize, to: usize, complete: bool) -> impl Iterator<Item = (usize, Boundary)> {
    let mut next = from;
    std::iter::from_fn(move || {
        loop {
            next += text.as_bytes()[next..].iter().take_while(|byte| byte.is_ascii_graphic()).count().min(
                // A wide stop may be followed directly by ASCII.
                if text.as_bytes()[next.saturating_sub(3)..next].is_ascii() { usize::MAX } else { 0 },
            );
            let at = next;
            let c = text[at..].chars().next().filter(|_| at <= to)?;
            next += c.len_utf8();
            let boundary = if is_breaking_space(c) {
                next = text.len() - text[at..].trim_start().len();
                if text[at..next].contains(['\n', '\r']) {
                    next = text.len() - text[next..].trim_start_matches([' ', '\t', '>']).len();
                    Boundary::Newline
                } else if next == text.len() && !complete {
                    return None;
                } else if !is_grapheme_boundary(text, next) {
                    continue;
                } else if ends_sentence(&text[..at]) {
                    Boundary::Sentence
                } else {
                    Boundary::Whitespace
                }
            } else {
                match last_mark(&text[..at]) {
                    Some((_, mark)) if !is_wide_stop(mark) && !is_wide_comma(mark) => continue,
                    _ if is_closing_mark(c) || is_wide_stop(c) || is_wide_comma(c) => continue,
                    Some((_, mark)) if is_wide_stop(mark) => Boundary::Sentence,
                    Some((before, _)) if !(c.is_numeric() && before.ends_with(char::is_numeric)) => {
                        Boundary::Whitespace
                    }
                    _ => continue,
                }
            };
            if at > 0 && is_grapheme_boundary(text, at) {
                return Some((at, boundary));
            }
        }
    })
}

fn is_entity_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '#'
}

/// The least harmful cut at or before `at` in text that has no gap. Zero if not even one grapheme fits.
pub(super) fn hard_cut(text: &str, at: usize) -> usize {
    let at = floor_grapheme(text, at);
    let (before, after) = text.split_at(at);
    // The start of the run of `member`s that a cut at `at` would divide.
    let run_start = |member: fn(char) -> bool| after.starts_with(member).then(|| before.trim_end_matches(member).len());
    let word = run_start(|c| c.is_ascii_graphic() || (c.is_alphanumeric() && !is_unspaced(c)));
    let address = before.rfind("http").filter(|&start| text[start..].len() > 4 && !before[start..].contains(' '));
    let number = run_start(|c| c.is_numeric() || matches!(c, '.' | ','));
    let escape = (before.len() - before.trim_end_matches('\\').len()) % 2;
    let entity = before.trim_end_matches(is_entity_name).strip_suffix('&').map(str::len);
    let entity = entity.filter(|&start| at - start <= LONGEST_ENTITY);
    let starts = [address, word, entity, number, Some(at - escape)].into_iter().flatten();
    starts.map(|start| floor_grapheme(text, start)).find(|&start| start > 0).unwrap_or(at)
}

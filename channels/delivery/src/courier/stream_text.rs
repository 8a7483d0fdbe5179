//! What a native stream may be given of a text that is still being written. An append cannot be taken back.

use super::parcel::Frame;
use crate::Fitter;
use tutur_chunker::{VerbatimKind, mend, verbatim};

/// A sign that may have opened something, and a way in which the text could go on to close it.
const ENDINGS: [(&str, &str); 7] =
    [("", ""), ("$", "$"), ("$", " $"), ("$$", "$$"), ("\\(", "\\)"), ("\\[", "\\]"), ("<", ">")];
/// How many of the latest tags and environments that have no end are tried with one.
const MOST_UNCLOSED: usize = 8;

/// All of a finished text.
pub(super) fn whole(fitter: &Fitter, markdown: &str) -> String {
    fitter.dialect().render_stream(markdown, fitter.options()).unwrap_or_else(|| markdown.to_owned())
}

/// The start of the frame's text that later text is not expected to change.
///
/// Only the parser knows what it will make of a sign, so it is asked: the text is rendered with several endings, and
/// what all the results share is settled.
pub(super) fn settled(fitter: &Fitter, frame: &Frame) -> String {
    let render = |markdown: &str| fitter.dialect().render_stream(markdown, fitter.options());
    let Some(mut shared) = render(frame.markdown()) else { return without_half_tag(frame.as_written()).to_owned() };
    let (text, whole_length) = (without_open_formula(without_doubtful_word(frame.as_written())), shared.len());
    let space = if text.ends_with(char::is_whitespace) { "" } else { " " };
    let mut endings: Vec<_> =
        ENDINGS.iter().filter(|(sign, _)| text.contains(sign)).map(|(_, end)| (*end).to_owned()).collect();
    endings.extend(missing_ends(text));
    let last_line = text.trim_end().rsplit('\n').next().unwrap_or_default();
    if last_line.contains('|') {
        // A wider row changes a table that is drawn as columns of text.
        endings.push(format!("\n|{}", format!("{}|", "x".repeat(60)).repeat(last_line.matches('|').count())));
    }
    let variants = endings.iter().map(|ending| format!("{text}{space}x{ending}"));
    // A new line without its indentation would end the code in a list, so the last line is also made longer.
    let longer_line = (!last_line.ends_with(['`', '~'])).then(|| format!("{} x", text.trim_end()));
    for variant in variants.chain(longer_line).chain([mend(text).into_owned()]) {
        let other = render(&variant).unwrap_or_default();
        let common = shared.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
        shared.truncate(shared.floor_char_boundary(common));
    }
    // A heading that is drawn in bold has a closing mark, which only the end of its line settles.
    if last_line.trim_start_matches([' ', '>']).starts_with('#') && shared.len() < whole_length {
        let before = render(&text[..text.trim_end().len() - last_line.len()]).unwrap_or_default();
        if shared.starts_with(&before)
            && render(text).is_some_and(|heading| heading.len() > shared.len() && heading.ends_with('*'))
        {
            shared = before;
        }
    }
    // The results may part in the middle of an escape or a mark.
    let is_half = |c: char| shared.len() < whole_length && matches!(c, '\\' | '&' | '[');
    without_half_tag(shared.trim_end_matches(is_half)).to_owned()
}

/// `text` less a tag at its end that could still become a mention.
fn without_half_tag(text: &str) -> &str {
    match text.rfind(|c: char| c == '<' || c == '>' || c.is_whitespace()) {
        Some(at) if text[at..].starts_with('<') => text[..at].trim_end(),
        _ => text.trim_end(),
    }
}

/// `text` less its last word, unless that is a plain one, which more letters can only lengthen.
fn without_doubtful_word(text: &str) -> &str {
    let before = text.trim_end_matches(|c: char| c.is_ascii_graphic());
    let word = text[before.len()..].trim_end_matches(['.', ',', '!', '?', ';', ':']);
    let may_be_marker = word.bytes().all(|byte| byte.is_ascii_digit()) && before.trim_end_matches(' ').ends_with('\n');
    let may_be_address = !word.is_empty() && "https".starts_with(word);
    let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'\'');
    if is_plain && !may_be_marker && !may_be_address { text } else { before }
}

/// Half a formula shows as its source, which the whole may not.
fn without_open_formula(text: &str) -> &str {
    let last = verbatim(text).pop().filter(|part| part.range.end >= text.trim_end().len());
    last.filter(|part| part.kind == VerbatimKind::UnclosedFormula).map_or(text, |part| &text[..part.range.start])
}

/// The ends of the HTML elements and LaTeX environments that `text` leaves open.
fn missing_ends(text: &str) -> Vec<String> {
    let name = |rest: &str| rest.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '*').collect::<String>();
    let tags = text.rmatch_indices('<').map(|(at, _)| (at, name(&text[at + 1..])));
    let tags = tags.filter(|(_, name)| !name.is_empty()).map(|(at, name)| (at, format!("</{name}>")));
    let environments = text.rmatch_indices("\\begin{");
    let environments = environments.map(|(at, begin)| (at, format!("\\end{{{}}}", name(&text[at + begin.len()..]))));
    let mut ends = Vec::new();
    for (at, end) in environments.chain(tags) {
        if ends.len() < MOST_UNCLOSED && !ends.contains(&end) && !text[at..].contains(&end) {
            ends.push(end);
        }
    }
    ends
}

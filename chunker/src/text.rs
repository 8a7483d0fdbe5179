//! Measuring and slicing text, with no knowledge of Markdown.

use unicode_segmentation::GraphemeCursor;

/// The size of `text` in UTF-16 units, the unit of every bound in this crate.
pub fn utf16_len(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    // A run of 127 bytes sums within a `u8`, which lets the loop vectorise.
    let units = |run: &[u8]| run.iter().map(|&byte| u8::from(byte as i8 >= -0x40) + u8::from(byte >= 0xF0)).sum::<u8>();
    text.as_bytes().chunks(127).map(|run| usize::from(units(run))).sum()
}

/// The size of `text` in a block, where a line ends with one character.
pub(crate) fn written_len(text: &str) -> usize {
    utf16_len(text) - memchr::memchr_iter(b'\r', text.as_bytes()).filter(|&at| text[at + 1..].starts_with('\n')).count()
}

/// The length in bytes of the longest prefix of `text` within `units`.
pub(crate) fn prefix_within(text: &str, mut units: usize) -> usize {
    let mut end = 0;
    // No character has more units than bytes, so a stride of `units` bytes never overshoots.
    while let Some(next) = text[end..].chars().next().filter(|next| next.len_utf16() <= units) {
        let stride = text.floor_char_boundary(end.saturating_add(units)).max(end + next.len_utf8());
        units -= utf16_len(&text[end..stride]);
        end = stride;
    }
    end
}

pub(crate) fn is_grapheme_boundary(text: &str, at: usize) -> bool {
    let bytes = text.as_bytes();
    let plain = |index: usize| bytes.get(index).is_none_or(|byte| (b' '..0x7F).contains(byte));
    (plain(at.wrapping_sub(1)) && plain(at))
        || GraphemeCursor::new(at, text.len(), true).is_boundary(text, 0) == Ok(true)
}

/// The last grapheme boundary at or before `at`.
pub(crate) fn floor_grapheme(text: &str, at: usize) -> usize {
    if is_grapheme_boundary(text, at) {
        return at;
    }
    GraphemeCursor::new(at, text.len(), true).prev_boundary(text, 0).ok().flatten().unwrap_or(0)
}

/// Whether `c` belongs to a script that puts no spaces between words.
pub(crate) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' | '\u{2E80}'..='\u{9FFF}'
        | '\u{F900}'..='\u{FAFF}' | '\u{FF00}'..='\u{FFEF}' | '\u{20000}'..='\u{3FFFF}')
}

/// The text that has arrived, from the start of the block being cut.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) text: &'a str,
    /// No more will come.
    pub(crate) ended: bool,
}

/// How much of a line is in view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Whole,
    /// It is longer than the lookahead.
    Clipped,
    /// The rest has not arrived.
    Arriving,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LineView {
    pub(crate) end: usize,
    /// Where the next line starts, if this one is whole.
    pub(crate) next: usize,
    pub(crate) extent: Extent,
}

impl<'a> Source<'a> {
    pub(crate) fn whole(text: &'a str) -> Self {
        Self { text, ended: true }
    }

    /// The line from `start`, of which at most `reach` bytes are looked at.
    pub(crate) fn line(self, start: usize, reach: usize) -> LineView {
        let rest = &self.text.as_bytes()[start..];
        let view = |end, ending, extent| LineView { end, next: end + ending, extent };
        let Some(length) = memchr::memchr2(b'\n', b'\r', &rest[..rest.len().min(reach.saturating_add(1))]) else {
            return match (rest.len() > reach, self.ended) {
                (true, _) => view(self.text.floor_char_boundary(start + reach), 0, Extent::Clipped),
                (false, true) => view(self.text.len(), 0, Extent::Whole),
                (false, false) => view(self.text.len(), 0, Extent::Arriving),
            };
        };
        match rest[length..] {
            [b'\r', b'\n', ..] => view(start + length, 2, Extent::Whole),
            [b'\r'] if !self.ended => view(start + length, 0, Extent::Arriving),
            _ => view(start + length, 1, Extent::Whole),
        }
    }
}

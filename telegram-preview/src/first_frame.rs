//! When a page's first frame may go. It makes the reader's notification, so it should say something.

use std::time::{Duration, Instant};

const ENOUGH_CHARS: usize = 30;
const LONGEST_WAIT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct FirstFrame {
    due: Option<Instant>,
    chars: usize,
    on_word: bool,
}

/// Whether a word has certainly ended before this character. In the scripts without spaces, any place will do.
fn ends_word(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{0E00}'..='\u{0EFF}' | '\u{3000}'..='\u{9FFF}' | '\u{FF00}'..='\u{FFEF}')
}

impl FirstFrame {
    pub(crate) fn count(&mut self, text: &str, now: Instant) {
        if self.on_word {
            return;
        }
        self.due.get_or_insert(now + LONGEST_WAIT);
        for c in text.chars() {
            if self.chars >= ENOUGH_CHARS && ends_word(c) {
                (self.on_word, self.due) = (true, Some(now));
                return;
            }
            self.chars += 1;
        }
    }

    pub(crate) fn make_due(&mut self, now: Instant) {
        self.due = Some(now);
    }

    pub(crate) fn due(&self) -> Option<Instant> {
        self.due
    }

    /// `text` without its unfinished last word, if there is enough before it.
    pub(crate) fn whole_words<'a>(&self, text: &'a str) -> &'a str {
        let end = text.char_indices().rfind(|(_, c)| ends_word(*c)).filter(|_| self.on_word);
        end.filter(|(_, c)| c.is_whitespace()).map_or(text, |(at, _)| &text[..at])
    }
}

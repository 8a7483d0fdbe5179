//! Text, marks and code in standard Markdown.

use super::Flavour;
use crate::{Edge, Mark, Markup, split_links};
use std::ops::Range;

/// Shows nothing, but counts as a letter beside a mark.
const ZERO_WIDTH_SPACE: char = '\u{200B}';

pub(super) struct Escaped<'a, F> {
    flavour: &'a F,
    in_label: bool,
    in_cell: bool,
    /// The next text starts its line.
    starts_line: bool,
    /// Where the last run of marks is in the output.
    run: Option<(Range<usize>, Edge)>,
}

impl<'a, F: Flavour> Escaped<'a, F> {
    pub(super) fn new(flavour: &'a F) -> Self {
        Self { flavour, in_label: false, in_cell: false, starts_line: false, run: None }
    }

    pub(super) fn in_cell(flavour: &'a F) -> Self {
        Self { in_cell: true, ..Self::new(flavour) }
    }

    /// Marks with punctuation inside them count only with a space or ASCII punctuation outside, which some scripts
    /// never write. Called before `next` is written.
    fn keep_marks_working(&mut self, out: &mut String, next: char) {
        let Some((run, edge)) = self.run.take().filter(|(run, _)| run.end == out.len()) else { return };
        let before = out[..run.start].chars().next_back().unwrap_or(' ');
        let (inside, outside) = if edge == Edge::Open { (next, before) } else { (before, next) };
        if !inside.is_alphanumeric() && !outside.is_whitespace() && !outside.is_ascii_punctuation() {
            out.insert(if edge == Edge::Open { run.end } else { run.start }, ZERO_WIDTH_SPACE);
        }
    }

    fn put(&mut self, out: &mut String, markdown: &str) {
        if let Some(first) = markdown.chars().next() {
            self.keep_marks_working(out, first);
            out.push_str(markdown);
        }
    }

    fn sign(&mut self, out: &mut String, sign: &str, edge: Edge) {
        let touches = self.run.clone().filter(|(run, _)| run.end == out.len() && out.ends_with(&sign[..1]));
        let start = match touches {
            Some((run, earlier)) if earlier == edge => run.start,
            Some(_) => {
                self.put(out, &ZERO_WIDTH_SPACE.to_string());
                out.len()
            }
            None => {
                self.keep_marks_working(out, '*');
                out.len()
            }
        };
        out.push_str(sign);
        self.run = Some((start..out.len(), edge));
    }

    fn escape(&mut self, words: &str) -> String {
        let words = self.flavour.words(words);
        let digits = words.bytes().take_while(u8::is_ascii_digit).count();
        let starts_line = !words.is_empty() && std::mem::take(&mut self.starts_line);
        let mut out = String::with_capacity(words.len() + 8);
        for (at, character) in words.char_indices() {
            let (before, after) = (&words[..at], &words[at + character.len_utf8()..]);
            let is_markup = match character {
                // A platform may look for its own tokens whatever goes before them, so a backslash is not enough.
                '<' if !after.starts_with([' ', '=']) => {
                    out.push_str("&lt;");
                    continue;
                }
                '&' if after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#').starts_with(';') => {
                    out.push_str("&amp;");
                    continue;
                }
                '\\' | '*' | '`' | '~' | '[' => true,
                ']' => self.in_label,
                '_' => !before.ends_with(char::is_alphanumeric) || !after.starts_with(char::is_alphanumeric),
                // It would close a heading.
                '#' if (at == 0 || before.ends_with(' ')) && after.bytes().all(|byte| byte == b'#') => true,
                '#' | '>' | '-' | '+' | '=' | '|' => starts_line && at == 0,
                '.' | ')' => starts_line && at > 0 && at == digits && !after.starts_with(|c: char| !c.is_whitespace()),
                _ => false,
            };
            match is_markup || self.flavour.starts_with_sign(&words[at..]) {
                true if F::NUMBERS_SIGNS => out.push_str(&format!("&#{};", u32::from(character))),
                true => out.extend(['\\', character]),
                false => out.push(character),
            }
        }
        out
    }

    fn put_words(&mut self, out: &mut String, words: &str) {
        let markdown = self.escape(words);
        self.put(out, &markdown);
    }

    fn put_live(&mut self, out: &mut String, markdown: &str) {
        self.starts_line = false;
        self.put(out, markdown);
    }
}

impl<F: Flavour> Markup for Escaped<'_, F> {
    const LABELS_LINKS: bool = true;

    fn text(&mut self, out: &mut String, text: &str) {
        if self.in_label {
            return self.put_words(out, text);
        }
        for (prose, link) in split_links(text) {
            let mut copied = 0;
            for (at, _) in prose.match_indices('<') {
                if let Some((token, length)) = self.flavour.token(&prose[at..]).filter(|_| at >= copied) {
                    self.put_words(out, &prose[copied..at]);
                    self.put_live(out, &token);
                    copied = at + length;
                }
            }
            self.put_words(out, &prose[copied..]);
            if !link.is_empty() {
                self.put_live(out, &format!("<{}>", encoded(link, "<>|")));
            }
        }
    }

    fn guard_line(&mut self, _: &mut String, _: &str) {
        self.starts_line = !self.in_cell;
    }

    fn mark(&mut self, out: &mut String, mark: &Mark, edge: Edge) {
        match (mark, edge) {
            (Mark::Bold, _) => self.sign(out, "**", edge),
            (Mark::Italic, _) => self.sign(out, "*", edge),
            (Mark::Strike, _) => self.sign(out, "~~", edge),
            (Mark::Link(_), Edge::Open) => {
                // Together they would make an image.
                out.extend(out.ends_with('!').then_some(ZERO_WIDTH_SPACE));
                self.put(out, "[");
                self.in_label = true;
            }
            (Mark::Link(url), Edge::Close) => {
                self.put(out, &format!("]({})", encoded(url, "<>|()\\`")));
                self.in_label = false;
            }
            _ => {}
        }
    }

    fn code_span(&mut self, out: &mut String, code: &str) {
        let ticks = "`".repeat(code.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
        let needs_room = code.contains('`') || code.starts_with(' ') && code.ends_with(' ');
        let room = if needs_room { " " } else { "" };
        // Two spans that touch would read as one.
        out.extend(out.ends_with('`').then_some(ZERO_WIDTH_SPACE));
        self.put(out, &[&ticks, room, &self.flavour.code(code), room, &ticks].concat());
    }

    fn code_block(&mut self, out: &mut String, language: &str, code: &str) {
        let runs = code.lines().map(|line| line.trim_start().bytes().take_while(|byte| *byte == b'`').count());
        let fence = "`".repeat(runs.max().unwrap_or(0).max(2) + 1);
        out.extend([&fence, language, "\n", &self.flavour.code(code), "\n", &fence]);
    }
}

/// `url` with these signs percent-encoded.
fn encoded(url: &str, signs: &str) -> String {
    url.chars().map(|c| if signs.contains(c) { format!("%{:02X}", u32::from(c)) } else { c.to_string() }).collect()
}

//! A chat as lines for a terminal: framed, styled, and wrapped by display width.

use crate::cli::simulate::harmless;
use clap::builder::styling::{AnsiColor, Effects, Style};
use tutur_playground::{Chat, Content, Run, SectionKind};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

pub(super) const DIM: Style = Style::new().dimmed();
const CODE: Style = AnsiColor::Cyan.on_default();
const LINK: Style = AnsiColor::Blue.on_default().underline();
const NARROWEST: usize = 20;
const NEVER_FIRST: &str = "、。，！？）」』";

#[derive(Clone, Copy)]
pub(super) struct Layout {
    width: usize,
    styled: bool,
}

/// One grapheme.
#[derive(Clone, Copy)]
struct Cell<'a> {
    text: &'a str,
    style: Style,
}

impl Layout {
    pub(super) const PLAIN: Self = Self { width: 80, styled: false };

    pub(super) fn new(width: usize, styled: bool) -> Self {
        Self { width: width.max(NARROWEST), styled }
    }

    pub(super) fn paint(self, style: Style, text: &str) -> String {
        if self.styled { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    /// The last `rows` lines of the chat.
    pub(super) fn chat(self, chat: &Chat<'_>, rows: usize) -> Vec<String> {
        let label = |number, content: &Content| format!("#{number}{}", if content.edited { " edited" } else { "" });
        let messages = chat.messages.iter().map(|(number, content)| (label(number, content), *content));
        let all = messages.chain(chat.draft.map(|draft| ("draft".to_owned(), draft)));
        let upwards = all.rev().flat_map(|(label, content)| self.bubble(&label, content).into_iter().rev());
        let mut lines: Vec<_> = upwards.take(rows).collect();
        lines.reverse();
        lines
    }

    fn bubble(self, label: &str, content: &Content) -> Vec<String> {
        let (inner, edge) = (self.width - 4, self.paint(DIM, "│"));
        let attachment = content.attachment.iter().map(|name| (SectionKind::Text, vec![(format!("📎 {name}"), DIM)]));
        let sections = content.sections.iter().map(|section| {
            let runs = section.runs.iter().map(|run| (run.text.replace('\t', "    "), style(run, section.kind)));
            (section.kind, runs.collect::<Vec<_>>())
        });
        let mut lines =
            vec![self.paint(DIM, &format!("╭─ {label} {}╮", "─".repeat(inner.saturating_sub(label.len() + 1))))];
        for (index, (kind, mut runs)) in attachment.chain(sections).enumerate() {
            runs.iter_mut().for_each(|(text, _)| *text = harmless(text));
            let cells =
                runs.iter().flat_map(|(text, style)| text.graphemes(true).map(|text| Cell { text, style: *style }));
            let cells: Vec<_> = cells.collect();
            let margin = if kind == SectionKind::Quote { "▎ " } else { "" };
            let room = inner - margin.width();
            if index > 0 {
                lines.push(format!("{edge} {:inner$} {edge}", ""));
            }
            for row in cells.split(|cell| cell.text == "\n").flat_map(|line| wrap(line, room)) {
                let padding = room.saturating_sub(row.iter().map(|cell| cell.text.width()).sum());
                lines.push(format!("{edge} {margin}{}{:padding$} {edge}", self.row(row), ""));
            }
        }
        lines.push(self.paint(DIM, &format!("╰{}╯", "─".repeat(inner + 2))));
        lines
    }

    fn row(self, cells: &[Cell<'_>]) -> String {
        let paint =
            |same: &[Cell<'_>]| self.paint(same[0].style, &same.iter().map(|cell| cell.text).collect::<String>());
        cells.chunk_by(|one, next| one.style == next.style).map(paint).collect()
    }
}

fn style(run: &Run, kind: SectionKind) -> Style {
    let base = match &run.link {
        Some(_) => LINK,
        None if run.code || kind == SectionKind::Code => CODE,
        None => Style::new(),
    };
    let effects = [
        (run.bold, Effects::BOLD),
        (run.italic, Effects::ITALIC),
        (run.underline, Effects::UNDERLINE),
        (run.strike, Effects::STRIKETHROUGH),
    ];
    effects.into_iter().filter(|(on, _)| *on).fold(base, |style, (_, effect)| style | effect)
}

/// Breaks at a space or after a wide character, and within a word only if it fills a row.
fn wrap<'a, 'b>(mut line: &'a [Cell<'b>], room: usize) -> Vec<&'a [Cell<'b>]> {
    let mut rows = Vec::new();
    loop {
        let mut used = 0;
        let overflows = |cell: &Cell<'_>| {
            used += cell.text.width();
            used > room
        };
        let Some(fitting) =
            line.iter().position(overflows).map(|count| count.max(1)).filter(|count| *count < line.len())
        else {
            rows.push(line);
            return rows;
        };
        let may_start = |at: usize| line[at - 1].text.width() > 1 && !NEVER_FIRST.contains(line[at].text);
        let end = (1..=fitting).rfind(|at| line[*at].text == " " || may_start(*at)).unwrap_or(fitting);
        rows.push(&line[..end]);
        line = &line[end + usize::from(line[end].text == " ")..];
    }
}

//! Standard Markdown, for a platform that reads CommonMark with GitHub's tables and strikethrough.
//!
//! It is written from the parsed document, so a sign in the model's text is never markup.

mod escaped;

use crate::{Alignment, Edge, Inline, Mark, Marker, Markup, Node, Table, write_inlines};
use escaped::Escaped;
use std::borrow::Cow;

/// Where a platform departs from CommonMark.
#[allow(unused_variables, reason = "the defaults name their parameters for implementors")]
pub trait Flavour {
    /// Whether a sign that is text is written as `&#42;`, and not behind a backslash.
    const NUMBERS_SIGNS: bool = false;
    /// Whether `[x]` starts an item that is ticked. If not, a character stands for the box.
    const HAS_TASKS: bool = true;
    /// What ends a line within a paragraph. CommonMark itself would join the lines at a bare line end.
    const LINE_BREAK: &'static str = "\n";

    /// If `text`, which starts with `<`, starts with a token that is to be live, such as a mention: what to write for
    /// it, and its length in `text`.
    fn token(&self, text: &str) -> Option<(String, usize)> {
        None
    }

    /// Whether `text` starts with a sign that only this platform reads as markup.
    fn starts_with_sign(&self, text: &str) -> bool {
        false
    }

    /// Words, with whatever would notify someone made harmless. They are escaped afterwards.
    fn words<'a>(&self, words: &'a str) -> Cow<'a, str> {
        words.into()
    }

    /// The same for code, in which nothing can be escaped.
    fn code<'a>(&self, code: &'a str) -> Cow<'a, str> {
        code.into()
    }
}

/// Writes a document's [nodes](crate::Document::nodes), or a run of them.
pub fn write(nodes: &[Node], flavour: &impl Flavour) -> String {
    let mut writer =
        Writer { out: String::new(), flavour, containers: Vec::new(), gap: false, runs_on: false, starts_list: false };
    nodes.iter().for_each(|node| writer.write(node));
    writer.out
}

/// An open quote or item.
struct Container {
    /// What starts its first line, until that is written.
    marker: Option<String>,
    /// What starts its other lines.
    prefix: String,
}

struct Writer<'a, F> {
    out: String,
    flavour: &'a F,
    containers: Vec<Container>,
    /// The next block follows a blank line.
    gap: bool,
    /// The last block would take in text on the next line.
    runs_on: bool,
    /// The next item is the first of its list.
    starts_list: bool,
}

impl<F: Flavour> Writer<'_, F> {
    fn write(&mut self, node: &Node) {
        match node {
            Node::Quote(Edge::Open) => {
                self.containers.push(Container { marker: Some("> ".into()), prefix: "> ".into() })
            }
            Node::Quote(Edge::Close) => {
                self.containers.pop();
                self.gap = true;
            }
            Node::List => self.starts_list = true,
            Node::Item(marker) => self.item(*marker),
            Node::ItemEnd => {
                if self.containers.last().is_some_and(|item| item.marker.is_some()) {
                    self.start_block();
                    self.out.pop();
                }
                self.containers.pop();
            }
            Node::Gap => self.gap = true,
            Node::Paragraph(inlines) => self.paragraph(None, inlines),
            Node::Fold(title) => self.paragraph(Some(&Mark::Bold), title),
            Node::Heading(level, inlines) => {
                self.start_block();
                self.out.extend(["#".repeat(*level), " ".to_owned()]);
                write_inlines(&mut self.out, &mut Escaped::new(self.flavour), None, inlines, " ");
            }
            Node::Code { language, text, .. } => {
                self.start_block();
                let mut block = String::new();
                Escaped::new(self.flavour).code_block(&mut block, language, text);
                self.out.push_str(&block.replace('\n', &self.new_line()));
            }
            Node::Rule => {
                self.gap = true;
                self.start_block();
                // Dashes after an item's marker would make the whole line a rule.
                self.out.push_str(if self.containers.is_empty() { "---" } else { "___" });
            }
            Node::Table(table) => self.table(table),
            _ => {}
        }
    }

    fn item(&mut self, marker: Marker) {
        let (marker, tick) = match marker {
            Marker::Number(number) => (format!("{}. ", number.min(999_999_999)), ""),
            Marker::Task { done } if F::HAS_TASKS => ("- ".to_owned(), if done { "[x] " } else { "[ ] " }),
            Marker::Task { done } => ("- ".to_owned(), if done { "☑ " } else { "☐ " }),
            _ => ("- ".to_owned(), ""),
        };
        // A list that counts from anything but 1 cannot start right below text.
        self.gap |= std::mem::take(&mut self.starts_list) && self.runs_on && !matches!(&*marker, "- " | "1. ");
        self.containers.push(Container { prefix: " ".repeat(marker.len()), marker: Some(marker + tick) });
    }

    fn paragraph(&mut self, outer: Option<&Mark>, inlines: &[Inline]) {
        let mut text = String::new();
        write_inlines(&mut text, &mut Escaped::new(self.flavour), outer, inlines, F::LINE_BREAK);
        if !text.trim().is_empty() {
            self.gap |= self.runs_on && self.containers.iter().all(|container| container.marker.is_none());
            self.start_block();
            // Indentation at the start would make it code.
            self.out.push_str(&text.trim().replace('\n', &self.new_line()));
            self.runs_on = true;
        }
    }

    fn table(&mut self, table: &Table) {
        self.gap = true;
        self.start_block();
        let new_line = self.new_line();
        for (index, row) in table.rows().iter().enumerate() {
            self.out.extend([if index > 0 { &new_line } else { "" }, "|"]);
            for cell in row {
                let mut text = String::new();
                // A cell has one line.
                write_inlines(&mut text, &mut Escaped::in_cell(self.flavour), None, cell, "; ");
                self.out.extend([" ", &text.replace('|', "\\|"), " |"]);
            }
            if index == 0 {
                self.out.extend([&new_line, "|"]);
                self.out.extend(table.alignments().iter().map(|alignment| match alignment {
                    Alignment::Left => "---|",
                    Alignment::Center => ":-:|",
                    Alignment::Right => "--:|",
                }));
            }
        }
        self.gap = true;
    }

    /// A line end, and the prefixes of the containers that have begun.
    fn new_line(&self) -> String {
        let begun = self.containers.iter().take_while(|container| container.marker.is_none());
        ["\n"].into_iter().chain(begun.map(|container| container.prefix.as_str())).collect()
    }

    fn start_block(&mut self) {
        let (gap, new_line) = (std::mem::take(&mut self.gap), self.new_line());
        if !self.out.is_empty() {
            self.out.extend([if gap { new_line.trim_end_matches(' ') } else { "" }, &new_line]);
        }
        self.out.extend(self.containers.iter_mut().filter_map(|container| container.marker.take()));
        self.runs_on = false;
    }
}

//! A message as every dialect sees it. It is flat, so nothing that reads or drops it recurses.

use super::layout::lay_out;
use super::markup::Plain;
use super::table::Table;

pub(super) struct Document {
    pub(super) nodes: Vec<Node>,
}

impl Document {
    /// The message with no markup at all.
    pub(super) fn plain_text(&self) -> String {
        lay_out(self, &mut Plain)
    }
}

pub(super) enum Node {
    Quote(Edge),
    List,
    ListEnd,
    Item(Marker),
    ItemEnd,
    /// The author left a blank line before the next text.
    Gap,
    Paragraph(Vec<Inline>),
    Heading(usize, Vec<Inline>),
    /// The language is empty or safe to put in any markup.
    Code {
        language: String,
        text: String,
    },
    Rule,
    /// A table left to the platform.
    Table(Table),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edge {
    Open,
    Close,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Marker {
    Bullet,
    Number(u64),
    Task { done: bool },
}

impl Marker {
    pub(super) fn text(self, bullet: &str) -> String {
        match self {
            Self::Bullet => bullet.to_owned(),
            Self::Number(number) => format!("{number}. "),
            Self::Task { done: true } => "☑ ".to_owned(),
            Self::Task { done: false } => "☐ ".to_owned(),
        }
    }
}

/// Neither text nor code holds a line break.
#[derive(Clone)]
pub(super) enum Inline {
    Text(String),
    Code(String),
    Break,
    Open(Mark),
    /// Ends the innermost mark.
    Close,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Mark {
    Bold,
    Italic,
    Strike,
    /// A web address with no white space in it.
    Link(String),
}

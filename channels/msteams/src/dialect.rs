//! Teams' two kinds of Markdown. The usual one has no tables or headings, and no lists on phones, so those are drawn
//! as text. A rich message is in the extended one, which has them all.

use crate::mentions;
use std::borrow::Cow;
use tutur_channel_core::{Dialect, Mentions, RenderOptions, Rendered};
use tutur_render::commonmark::{self, Flavour};
use tutur_render::{Abilities, Edge, Inline, Mark, Marker, Node, parse_for, utf16_len};

const MOST_COLUMNS: usize = 20;
const RULE: &str = "──────────";
/// Markdown drops ordinary spaces at the start of a line.
const INDENT: &str = "\u{A0}\u{A0}\u{A0}";

/// Measured in UTF-16 units, markup included.
pub(crate) struct TeamsMarkdown;

impl Dialect for TeamsMarkdown {
    fn render(&self, markdown: &str, options: RenderOptions) -> Rendered {
        let text = match options.plain {
            true => parse_for(markdown, options, Abilities::default()).plain_text(),
            false => usual(markdown, options),
        };
        let size = utf16_len(&text);
        if options.plain || !options.rich || text.trim().is_empty() {
            return Rendered::new(text, size).with_plain(options.plain);
        }
        let extended = extended(markdown, options);
        Rendered::new(text, utf16_len(&extended)).with_blocks(extended)
    }

    fn render_stream(&self, markdown: &str, options: RenderOptions) -> Option<String> {
        Some(if options.rich { extended(markdown, options) } else { usual(markdown, options) })
    }
}

fn extended(markdown: &str, options: RenderOptions) -> String {
    let mut abilities = Abilities::default();
    abilities.table_columns = MOST_COLUMNS;
    let flavour = Teams { mentions: options.mentions, is_extended: true };
    commonmark::write(parse_for(markdown, options, abilities).nodes(), &flavour)
}

fn usual(markdown: &str, options: RenderOptions) -> String {
    let mut lines = Lines { flavour: Teams { mentions: options.mentions, is_extended: false }, ..Lines::default() };
    parse_for(markdown, options, Abilities::default()).nodes().iter().for_each(|node| lines.write(node));
    lines.out
}

#[derive(Default)]
struct Teams {
    mentions: Mentions,
    is_extended: bool,
}

impl Flavour for Teams {
    const LINE_BREAK: &'static str = "  \n";

    fn token(&self, text: &str) -> Option<(String, usize)> {
        mentions::token(text).filter(|_| self.mentions == Mentions::Users)
    }

    fn starts_with_sign(&self, text: &str) -> bool {
        self.is_extended && text.starts_with('$')
    }

    /// Teams' own tags are looked for before the Markdown is read.
    fn code<'a>(&self, code: &'a str) -> Cow<'a, str> {
        ["<at>", "<at ", "<quoted "].iter().fold(code.into(), |code: Cow<'a, str>, tag| match code.contains(tag) {
            true => code.replace(tag, &tag.replace('<', "<\u{2060}")).into(),
            false => code,
        })
    }
}

/// Writes the usual Markdown, a block at a time.
#[derive(Default)]
struct Lines {
    out: String,
    flavour: Teams,
    /// The marker of each open item, until it is written.
    markers: Vec<Option<String>>,
    /// Open quotes, which are shown as one.
    quotes: usize,
    gap: bool,
    /// Whether the last block was in a quote, and whether it was code.
    last: (bool, bool),
}

impl Lines {
    fn write(&mut self, node: &Node) {
        match node {
            Node::Quote(Edge::Open) => self.quotes += 1,
            Node::Quote(Edge::Close) => self.quotes -= 1,
            Node::Item(Marker::Number(number)) => self.markers.push(Some(format!("{number}\\. "))),
            Node::Item(marker) => {
                self.markers.push(Some(marker.text(if self.markers.is_empty() { "• " } else { "◦ " })))
            }
            Node::ItemEnd => {
                self.show_markers_alone();
                self.markers.pop();
            }
            Node::Gap => self.gap = true,
            Node::Paragraph(_) => self.text(&commonmark::write(std::slice::from_ref(node), &self.flavour)),
            Node::Heading(_, title) | Node::Fold(title) => {
                let bold = [&[Inline::Open(Mark::Bold)], &title[..], &[Inline::Close]].concat();
                self.write(&Node::Paragraph(bold));
            }
            Node::Rule => self.text(RULE),
            Node::Code { .. } | Node::Table(_) => {
                self.show_markers_alone();
                self.block(&commonmark::write(std::slice::from_ref(node), &self.flavour), true);
                self.gap |= matches!(node, Node::Table(_));
            }
            _ => {}
        }
    }

    fn show_markers_alone(&mut self) {
        if self.markers.iter().any(Option::is_some) {
            let margin = self.margin();
            self.block(margin.trim_end(), false);
        }
    }

    /// What starts the next line. It uses up the markers.
    fn margin(&mut self) -> String {
        self.markers.iter_mut().map(|marker| marker.take().unwrap_or_else(|| INDENT.to_owned())).collect()
    }

    fn text(&mut self, text: &str) {
        if !text.is_empty() {
            let lines: Vec<_> = text.split('\n').map(|line| self.margin() + line).collect();
            self.block(&lines.join("\n"), false);
        }
    }

    fn block(&mut self, block: &str, is_code: bool) {
        let (is_quoted, (was_quoted, was_code)) = (self.quotes > 0, self.last);
        let prefix = if is_quoted { "> " } else { "" };
        if !self.out.is_empty() {
            self.out.push_str(match self.gap || is_code || was_code {
                _ if is_quoted != was_quoted => "\n\n",
                true if is_quoted => "\n>\n",
                true => "\n\n",
                false => Teams::LINE_BREAK,
            });
        }
        self.out.extend([prefix, &block.replace('\n', &format!("\n{prefix}"))]);
        (self.gap, self.last) = (false, (is_quoted, is_code));
    }
}

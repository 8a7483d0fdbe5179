//! Standard Markdown, which is read by way of HTML.

use super::{Html, Shown};
use pulldown_cmark::{Alignment, CodeBlockKind, Event, Options, Parser, Tag};

const HTML: Html =
    Html { tags: "p br hr b i s a code pre blockquote ul ol li h1 h2 h3 h4 h5 h6 table tr td mention", lays_out: true };

/// A message that is put together as HTML.
#[derive(Default)]
pub struct Page {
    /// What it has so far.
    pub html: String,
    joins_lines: bool,
    /// Whether its Markdown had a picture, which shows as a link.
    pub has_pictures: bool,
}

/// What a platform may count toward a cap.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Block {
    Text,
    Heading,
    Rule,
    Table,
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// An attribute for [`Page::open`].
pub fn attribute(name: &str, value: &str) -> String {
    format!(" {name}=\"{}\"", escaped(value).replace('"', "&quot;"))
}

impl Page {
    /// A page on which a bare line end in Markdown is a space.
    pub fn joining_lines() -> Self {
        Self { joins_lines: true, ..Self::default() }
    }

    /// What a reader sees of it.
    pub fn read(&self) -> Result<Shown, String> {
        HTML.read(&self.html)
    }

    /// Opens the elements, each with its attributes, and gives what closes them.
    pub fn open(&mut self, elements: &[(&str, String)]) -> String {
        self.html.extend(elements.iter().map(|(name, attributes)| format!("<{name}{attributes}>")));
        elements.iter().rev().map(|(name, _)| format!("</{name}>")).collect()
    }

    /// Adds text within these elements.
    pub fn write(&mut self, elements: &[(&str, String)], words: &str) {
        let end = self.open(elements);
        self.html.extend([escaped(words).replace('\n', "<br>"), end]);
    }

    /// Adds Markdown, and gives its blocks. `on_html` is given each piece of HTML in it.
    pub fn markdown(&mut self, markdown: &str, mut on_html: impl FnMut(&mut Self, &str)) -> Vec<Block> {
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
        let (mut ends, mut alignments, mut column, mut blocks) = (Vec::new(), Vec::new(), 0, Vec::new());
        for event in Parser::new_ext(markdown, options) {
            match event {
                Event::Start(tag) => {
                    self.has_pictures |= matches!(tag, Tag::Image { .. });
                    match &tag {
                        Tag::Heading { .. } => blocks.push(Block::Heading),
                        Tag::Table(columns) => {
                            alignments.clone_from(columns);
                            blocks.push(Block::Table);
                        }
                        Tag::TableHead | Tag::TableRow => column = 0,
                        Tag::TableCell => column += 1,
                        _ => blocks.extend(ends.is_empty().then_some(Block::Text)),
                    }
                    ends.push(self.open(&elements(&tag, alignments.get(column.max(1) - 1))));
                }
                Event::End(_) => self.html.extend(ends.pop()),
                Event::Text(code) if ends.last().is_some_and(|end| end.ends_with("</pre>")) => {
                    self.html.push_str(&escaped(&code));
                }
                Event::Text(words) => self.write(&[], &words),
                Event::Html(html) | Event::InlineHtml(html) => on_html(self, &html),
                Event::Code(code) => self.write(&[("code", String::new())], &code),
                Event::SoftBreak if self.joins_lines => self.html.push(' '),
                Event::SoftBreak | Event::HardBreak => self.html.push_str("<br>"),
                Event::TaskListMarker(done) => self.html.push_str(if done { "☑ " } else { "☐ " }),
                Event::Rule => {
                    blocks.push(Block::Rule);
                    self.html.push_str("<hr>");
                }
                _ => {}
            }
        }
        self.html = self.html.replace("\n</code></pre>", "</code></pre>");
        blocks
    }
}

fn elements(tag: &Tag<'_>, alignment: Option<&Alignment>) -> Vec<(&'static str, String)> {
    let name = match tag {
        Tag::Paragraph | Tag::HtmlBlock => "p",
        Tag::Heading { level, .. } => ["h1", "h2", "h3", "h4", "h5", "h6"][*level as usize - 1],
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(CodeBlockKind::Fenced(language)) if !language.is_empty() => {
            return vec![("pre", String::new()), ("code", attribute("class", &format!("language-{language}")))];
        }
        Tag::CodeBlock(_) => return vec![("pre", String::new()), ("code", String::new())],
        Tag::List(Some(start)) => return vec![("ol", attribute("start", &start.to_string()))],
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => {
            let align = match alignment {
                Some(Alignment::Center) => "center",
                Some(Alignment::Right) => "right",
                _ => "left",
            };
            return vec![("td", attribute("align", align))];
        }
        Tag::Emphasis => "i",
        Tag::Strong => "b",
        Tag::Strikethrough => "s",
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } if dest_url.starts_with("http") => {
            return vec![("a", attribute("href", dest_url))];
        }
        _ => return Vec::new(),
    };
    vec![(name, String::new())]
}

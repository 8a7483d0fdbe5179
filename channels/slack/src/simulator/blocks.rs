//! Reads Markdown and table blocks as Slack shows them, and holds them to its caps.

use serde_json::Value;
use tutur_simulator::markup::{Block, Page, Shown, attribute};
use tutur_simulator::server::{Action, Refusal, list, text};

/// The blocks as HTML, and what counts towards a cap.
#[derive(Default)]
struct Reader {
    page: Page,
    /// Headings, rules and tables, and the runs of text between them.
    blocks: usize,
    in_run: bool,
    tables: usize,
    markdown_characters: usize,
    cell_characters: usize,
    is_invalid: bool,
    pings: bool,
}

pub(super) fn read_markdown(markdown: &str) -> Result<Shown, String> {
    let mut reader = Reader::default();
    reader.markdown(markdown);
    reader.page.read()
}

/// Shows the blocks in place of the message's text. `others` more blocks count toward the cap.
pub(super) fn show(action: &mut Action, blocks: &Value, others: usize) {
    let mut reader = Reader { blocks: others, ..Reader::default() };
    for block in list(blocks) {
        reader.in_run = false;
        match text(&block["type"]) {
            "markdown" => reader.markdown(text(&block["text"])),
            "table" => reader.table(block),
            _ => reader.is_invalid = true,
        }
    }
    action.require(!reader.is_invalid && reader.blocks <= 50, Refusal::Invalid("invalid_blocks"));
    action.require(reader.tables <= 1, Refusal::Invalid("invalid_attachments"));
    // The text behind the blocks keeps its own limit.
    action.require(reader.markdown_characters <= 12_000 && action.size <= super::RULES.text_limit, Refusal::TooLong);
    let characters = reader.markdown_characters + reader.cell_characters;
    action.require(characters <= 13_200, Refusal::Invalid("msg_blocks_too_long"));
    action.show(&blocks.to_string(), reader.page.read());
    action.message.rich = true;
    action.message.pings |= reader.pings;
}

impl Reader {
    fn count(&mut self, stands_alone: bool) {
        self.blocks += usize::from(stands_alone || !self.in_run);
        self.in_run = !stands_alone;
    }

    fn markdown(&mut self, markdown: &str) {
        self.is_invalid |= markdown.is_empty();
        self.markdown_characters += markdown.chars().count();
        self.pings |= super::pings(markdown);
        // Slack shows HTML as text.
        for block in self.page.markdown(markdown, |page, html| page.write(&[], html)) {
            self.count(!matches!(block, Block::Text));
            self.tables += usize::from(matches!(block, Block::Table));
        }
    }

    fn table(&mut self, table: &Value) {
        let rows = list(&table["rows"]);
        self.count(true);
        self.tables += 1;
        self.is_invalid |= !(1..=100).contains(&rows.len());
        self.page.html.push_str("<table>");
        for row in rows.iter().map(list) {
            self.is_invalid |= !(1..=20).contains(&row.len()) || row.len() != list(&rows[0]).len();
            self.page.html.push_str("<tr>");
            for (column, cell) in row.iter().enumerate() {
                let align = table["column_settings"][column]["align"].as_str().unwrap_or("left");
                let end = self.page.open(&[("td", attribute("align", align))]);
                match text(&cell["type"]) {
                    "raw_text" => self.element(cell),
                    "rich_text" => list(&cell["elements"][0]["elements"]).iter().for_each(|it| self.element(it)),
                    _ => self.is_invalid = true,
                }
                self.page.html.push_str(&end);
            }
            self.page.html.push_str("</tr>");
        }
        self.page.html.push_str("</table>");
    }

    fn element(&mut self, element: &Value) {
        let styles = [("bold", "b"), ("italic", "i"), ("strike", "s"), ("code", "code")].into_iter();
        let mut tags: Vec<_> =
            styles.filter(|(style, _)| element["style"][style] == true).map(|(_, tag)| (tag, String::new())).collect();
        let mut words = text(&element["text"]).to_owned();
        match text(&element["type"]) {
            "raw_text" | "text" => {}
            "link" => tags.insert(0, ("a", attribute("href", text(&element["url"])))),
            "channel" => words = format!("<#{}>", text(&element["channel_id"])),
            "user" => {
                (words, self.pings) = (format!("<@{}>", text(&element["user_id"])), true);
                tags.push(("mention", String::new()));
            }
            _ => self.is_invalid = true,
        }
        self.is_invalid |= words.is_empty();
        self.cell_characters += words.chars().count();
        self.page.write(&tags, &words);
    }
}

//! A question as an Adaptive Card. A card's own Markdown has no code and no escapes, so its text is given as runs,
//! in which nothing is markup.

use crate::wire::{Action, Attachment, Card, Content, Line, Pressed, Run};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use tutur_channel_core::{Button, ButtonLimits, ButtonStyle, Rendered};

/// Teams shows six buttons, and hides any more in a menu.
pub(crate) const LIMITS: ButtonLimits = ButtonLimits::new(6, 80, 4000);

pub(crate) fn attachment<'a>(content: &Rendered, buttons: &'a [Button]) -> Attachment<'a> {
    let mut writer = Writer::default();
    if content.is_plain() {
        writer.lines(content.text(), false)
    } else {
        writer.markdown(content.text())
    }
    let action = |button: &'a Button| Action::Submit {
        title: &button.label,
        data: Pressed { tutur: button.token.clone() },
        style: match button.style {
            ButtonStyle::Primary => Some("positive"),
            ButtonStyle::Danger => Some("destructive"),
            _ => None,
        },
    };
    let card = Card { version: "1.4", body: writer.body, actions: buttons.iter().map(action).collect() };
    Attachment::card("application/vnd.microsoft.card.adaptive", Content::Card(card))
}

#[derive(Default)]
struct Writer {
    body: Vec<Line>,
    /// The style of the next run.
    style: Run,
    in_line: bool,
    /// The next line follows a blank one.
    gap: bool,
}

impl Writer {
    fn markdown(&mut self, markdown: &str) {
        for event in Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH) {
            match event {
                Event::Start(Tag::Link { dest_url, .. }) => {
                    self.style.select_action = Some(Action::OpenUrl { url: dest_url.into_string() });
                }
                Event::Start(tag) => self.mark(tag.to_end(), true),
                Event::End(tag) => self.mark(tag, false),
                Event::Text(text) => self.lines(&text, false),
                Event::Code(code) => self.lines(&code, true),
                Event::InlineHtml(tag) if tag.starts_with("<at ") => self.lines("@", false),
                Event::SoftBreak | Event::HardBreak => self.in_line = false,
                _ => {}
            }
        }
    }

    fn mark(&mut self, tag: TagEnd, is_on: bool) {
        match tag {
            TagEnd::Strong => self.style.weight = is_on.then_some("Bolder"),
            TagEnd::Emphasis => self.style.italic = is_on.then_some(true),
            TagEnd::Strikethrough => self.style.strikethrough = is_on.then_some(true),
            TagEnd::BlockQuote(_) => self.style.is_subtle = is_on.then_some(true),
            TagEnd::Link => self.style.select_action = None,
            _ => {
                self.style.font_type = (is_on && tag == TagEnd::CodeBlock).then_some("Monospace");
                (self.in_line, self.gap) = (false, true);
            }
        }
    }

    fn lines(&mut self, text: &str, is_code: bool) {
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.gap |= !std::mem::take(&mut self.in_line);
            }
            if !line.is_empty() {
                self.run(line, is_code);
            }
        }
    }

    fn run(&mut self, text: &str, is_code: bool) {
        let mut indent = 0;
        if !std::mem::replace(&mut self.in_line, true) {
            let spacing = if std::mem::take(&mut self.gap) { "Default" } else { "None" };
            self.body.push(Line { spacing, inlines: Vec::new() });
            indent = text.len() - text.trim_start_matches(' ').len();
        }
        // A card drops leading spaces, and would fill in `{{DATE(…)}}` and `{{TIME(…)}}`.
        let text = "\u{A0}".repeat(indent)
            + &text[indent..].replace("{{DATE(", "{\u{2060}{DATE(").replace("{{TIME(", "{\u{2060}{TIME(");
        let font_type = is_code.then_some("Monospace").or(self.style.font_type);
        self.body
            .last_mut()
            .into_iter()
            .for_each(|line| line.inlines.push(Run { text: text.clone(), font_type, ..self.style.clone() }));
    }
}

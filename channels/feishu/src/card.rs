//! Cards in JSON 2.0. Every text is sent as one, since only a card shows tables and can be edited more than 20 times.

use crate::wire::as_text;
use serde::{Deserialize, Serialize};
use tutur_channel_core::{Button, ButtonStyle, Outgoing, TableStyle};

/// The element that holds a card's text.
pub(crate) const TEXT_ID: &str = "text";
const SUMMARY_CHARS: usize = 50;
/// How much Markdown is read for a summary.
const SUMMARY_SOURCE_BYTES: usize = 1000;

#[derive(Serialize)]
struct Card<'a> {
    schema: &'static str,
    config: Config,
    body: Body<'a>,
}

#[derive(Serialize)]
struct Settings {
    config: Config,
}

#[derive(Serialize)]
struct Config {
    streaming_mode: bool,
    /// The route that edits a message wants this said, though it is the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    update_multi: Option<bool>,
    /// What a notification and the list of chats show.
    summary: Summary,
}

#[derive(Serialize)]
struct Summary {
    content: String,
}

#[derive(Serialize)]
struct Body<'a> {
    elements: Vec<Element<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "tag", rename_all = "snake_case")]
enum Element<'a> {
    Markdown {
        element_id: &'static str,
        content: &'a str,
    },
    Div {
        text: PlainText<'a>,
    },
    Button {
        text: PlainText<'a>,
        #[serde(rename = "type")]
        style: &'static str,
        behaviors: [Callback; 1],
    },
}

#[derive(Serialize)]
#[serde(tag = "tag", rename = "plain_text")]
struct PlainText<'a> {
    content: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "callback")]
struct Callback {
    value: ButtonValue,
}

/// What a press brings back. Its event does not name the thread, so the button does.
#[derive(Serialize, Deserialize)]
pub(crate) struct ButtonValue {
    pub(crate) token: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) thread: Option<String>,
}

/// The card of a whole message.
pub(crate) fn of_message(message: Outgoing<'_>) -> String {
    let content = message.content.text();
    let (text, summary) = match message.content.is_plain() {
        true => (Element::Div { text: PlainText { content } }, Summary::of_text(content)),
        false => (Element::Markdown { element_id: TEXT_ID, content }, Summary::of_markdown(content)),
    };
    let buttons = message.buttons.unwrap_or_default().iter().map(|it| button(it, message.address.thread()));
    card(
        Config { streaming_mode: false, update_multi: Some(true), summary },
        [text].into_iter().chain(buttons).collect(),
    )
}

/// The card that a stream starts with.
pub(crate) fn streaming(content: &str) -> String {
    let config = Config { streaming_mode: true, update_multi: None, summary: Summary::of_markdown(content) };
    card(config, vec![Element::Markdown { element_id: TEXT_ID, content }])
}

/// The settings that end a stream of this text.
pub(crate) fn finished(content: &str) -> String {
    as_text(&Settings {
        config: Config { streaming_mode: false, update_multi: None, summary: Summary::of_markdown(content) },
    })
}

fn card(config: Config, elements: Vec<Element<'_>>) -> String {
    as_text(&Card { schema: "2.0", config, body: Body { elements } })
}

fn button<'a>(button: &'a Button, thread: Option<&str>) -> Element<'a> {
    let style = match button.style {
        ButtonStyle::Primary => "primary",
        ButtonStyle::Danger => "danger",
        _ => "default",
    };
    let value = ButtonValue { token: button.token.clone(), thread: thread.map(str::to_owned) };
    Element::Button { text: PlainText { content: &button.label }, style, behaviors: [Callback { value }] }
}

impl Summary {
    fn of_markdown(markdown: &str) -> Self {
        let start = &markdown[..markdown.floor_char_boundary(SUMMARY_SOURCE_BYTES)];
        Self::of_text(&crate::dialect::without_mentions(&tutur_render::parse(start, TableStyle::Off).plain_text()))
    }

    fn of_text(text: &str) -> Self {
        let mut characters = text.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
        let mut content: String = characters.by_ref().take(SUMMARY_CHARS).collect();
        content.extend(characters.next().map(|_| '…'));
        Self { content }
    }
}

//! Reads a card in JSON 2.0 as Feishu shows it, and holds it to its caps.

use super::REQUEST_BYTES;
use serde_json::Value;
use tutur_channel_core::{Button, ButtonStyle};
use tutur_simulator::Condition;
use tutur_simulator::markup::{Block, Page, Shown};
use tutur_simulator::server::*;

const MOST_ELEMENTS: usize = 200;
const MOST_TABLES: usize = 3;

fn require(action: &mut Action, holds: bool, why: &str) {
    if !holds {
        action.require(false, Refusal::Markup(why.to_owned()));
    }
}

/// A card here has one text, and may have buttons.
pub(super) fn show(action: &mut Action, card: &Value, request: &Received, world: &World) {
    let elements = list(&card["body"]["elements"]);
    action.require(request.body.len() <= REQUEST_BYTES, Refusal::TooLong);
    require(action, card["schema"] == "2.0" && card["config"]["update_multi"] != false, "not a shared card in 2.0");
    require(action, (1..=MOST_ELEMENTS / 2).contains(&elements.len()), "ErrCode: 11310; element exceeds the limit");
    let (buttons, texts): (Vec<_>, Vec<_>) = elements.iter().partition(|element| element["tag"] == "button");
    match texts[..] {
        [element] if element["tag"] == "markdown" => {
            let name = element["element_id"].as_str().unwrap_or("a");
            let is_name = name.len() <= 20 && name.starts_with(|c: char| c.is_ascii_alphabetic());
            require(action, is_name && element["content"].is_string(), "malformed markdown element");
            show_markdown(action, text(&element["content"]));
        }
        [element] if element["tag"] == "div" && element["text"]["tag"] == "plain_text" => {
            let source = text(&element["text"]["content"]);
            action.show(source, Ok(Shown::plain(source)));
            (action.plain, action.size) = (true, size(source));
        }
        _ => require(action, false, "the simulator takes one markdown or plain_text element"),
    }
    require(action, buttons.is_empty() || !world.feed.conditions.contains(&Condition::NoButtons), "no buttons");
    buttons.into_iter().for_each(|element| add_button(action, element));
}

fn size(source: &str) -> usize {
    let quoted = |text: &str| Value::from(Value::from(text).to_string()).to_string().len();
    quoted(source) - quoted("")
}

/// Feishu acts on some tags and drops others, so any but a mention is a fault.
pub(super) fn show_markdown(action: &mut Action, source: &str) {
    let (mut page, mut pings, mut has_tags) = (Page::default(), false, false);
    let blocks = page.markdown(source, |page, html| match html.strip_prefix("<at ") {
        Some(attribute) => {
            let id = attribute.trim_end_matches('>').rsplit('=').next().unwrap_or_default();
            page.write(&[("mention", String::new())], &format!("@{id}"));
            pings = true;
        }
        None => has_tags |= html != "</at>",
    });
    let tables = blocks.iter().filter(|block| **block == Block::Table).count();
    require(action, tables <= MOST_TABLES, "ErrCode: 11310; ErrMsg: card table number over limit");
    require(action, !has_tags, "the simulator takes no tag but <at>");
    require(action, !page.has_pictures, "ErrCode: 200570; ErrMsg: card contains invalid image keys");
    action.show(source, page.read());
    (action.size, action.message.pings) = (size(source), pings);
}

fn add_button(action: &mut Action, element: &Value) {
    let (label, behavior) = (text(&element["text"]["content"]), &element["behaviors"][0]);
    let mut button = Button::new(label, text(&behavior["value"]["token"]));
    let style = match text(&element["type"]) {
        "default" => Some(ButtonStyle::Plain),
        "primary" => Some(ButtonStyle::Primary),
        "danger" => Some(ButtonStyle::Danger),
        _ => None,
    };
    let has_label = element["text"]["tag"] == "plain_text" && (1..=100).contains(&label.chars().count());
    require(action, style.is_some() && has_label && behavior["type"] == "callback", "malformed button");
    // A press is made up from the message, which holds only if the button has what the message has.
    let is_at_home =
        action.kind != super::Send || behavior["value"]["thread"].as_str() == action.message.thread.as_deref();
    require(action, is_at_home, "the simulator takes only a button whose value names its message's thread");
    button.style = style.unwrap_or_default();
    action.message.buttons.push(button);
}

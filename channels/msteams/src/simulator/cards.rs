//! Attachments: pictures, Adaptive Cards, and the cards and the upload of a file.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tutur_channel_core::{Button, ButtonStyle};
use tutur_simulator::markup::{Page, attribute};
use tutur_simulator::server::*;
use tutur_simulator::{Attachment, Condition};

const LARGEST_PICTURE: usize = 1 << 20;
const MOST_ACTIONS: usize = 6;

pub(super) fn read(action: &mut Action, attachment: &Value, world: &mut World) {
    let (kind, content, url) =
        (text(&attachment["contentType"]), &attachment["content"], text(&attachment["contentUrl"]));
    let name = text(&attachment["name"]).to_owned();
    if kind.starts_with("application/vnd.microsoft.") {
        action.require(
            action.message.source.is_empty(),
            Refusal::Invalid("Activity resulted into multiple skype activities"),
        );
    }
    action.message.attachment = Some(match kind {
        "application/vnd.microsoft.card.adaptive" => return adaptive_card(action, content, world),
        "application/vnd.microsoft.teams.card.file.consent" => {
            action.require(
                action.chat.starts_with("a:") && !name.is_empty(),
                Refusal::Invalid("Unknown attachment type"),
            );
            let button = |label, answer, context: &str| {
                Button::new(
                    label,
                    json!({ "type": "fileUpload", "action": answer, "context": content[context] }).to_string(),
                )
            };
            action.message.buttons =
                vec![button("Allow", "accept", "acceptContext"), button("Decline", "decline", "declineContext")];
            Attachment { name, size: content["sizeInBytes"].as_u64().map(|size| size as usize) }
        }
        "application/vnd.microsoft.teams.card.file.info" => {
            let uploaded = world.uploads.get(text(&content["uniqueId"])).filter(|_| is_web_url(url));
            action.require(uploaded.is_some(), Refusal::Invalid("The file was not uploaded"));
            Attachment { name, size: uploaded.and_then(|file| file.size) }
        }
        "image/png" | "image/jpeg" | "image/gif" if url.starts_with("https://") => {
            Attachment { name: url.into(), size: None }
        }
        "image/png" | "image/jpeg" | "image/gif" => {
            let data = url.strip_prefix(&format!("data:{kind};base64,")).and_then(|it| BASE64_STANDARD.decode(it).ok());
            let size = data.map(|data| data.len());
            action.require(size.is_some_and(|size| size <= LARGEST_PICTURE), Refusal::Media);
            Attachment { name, size }
        }
        _ => return action.require(false, Refusal::Invalid("Unknown attachment type")),
    });
}

fn adaptive_card(action: &mut Action, card: &Value, world: &World) {
    let invalid = || Refusal::Invalid("The Adaptive Card is not valid");
    action.require(card["type"] == "AdaptiveCard" && text(&card["version"]).starts_with("1."), invalid());
    let mut page = Page::default();
    for (index, block) in list(&card["body"]).iter().enumerate() {
        action.require(block["type"] == "RichTextBlock", invalid());
        page.html.push_str(match index {
            0 => "",
            _ if block["spacing"] == "None" => "<br>",
            _ => "<br><br>",
        });
        for run in list(&block["inlines"]) {
            action.require(run["type"] == "TextRun" && run["text"].is_string(), invalid());
            let link = text(&run["selectAction"]["url"]);
            let styles = [
                (!link.is_empty(), "a", attribute("href", link)),
                (run["weight"] == "Bolder", "b", String::new()),
                (run["italic"] == true, "i", String::new()),
                (run["strikethrough"] == true, "s", String::new()),
                (run["fontType"] == "Monospace", "code", String::new()),
            ];
            let elements = Vec::from_iter(styles.into_iter().filter(|it| it.0).map(|(_, name, more)| (name, more)));
            page.write(&elements, text(&run["text"]));
        }
    }
    let (source, actions) = (card.to_string(), list(&card["actions"]));
    action.show(&source, page.read());
    action.size = source.encode_utf16().count();
    let refuses_buttons = world.feed.conditions.contains(&Condition::NoButtons);
    action.require(actions.len() <= if refuses_buttons { 0 } else { MOST_ACTIONS }, invalid());
    for submit in actions {
        action.require(submit["type"] == "Action.Submit" && !text(&submit["title"]).is_empty(), invalid());
        let mut button = Button::new(text(&submit["title"]), text(&submit["data"]["tutur"]));
        button.style = match text(&submit["style"]) {
            "positive" => ButtonStyle::Primary,
            "destructive" => ButtonStyle::Danger,
            _ => ButtonStyle::Plain,
        };
        action.message.buttons.push(button);
    }
}

/// OneDrive takes a file that a user has allowed.
pub(super) fn upload(id: &str, request: &Received) -> Route {
    let (id, size) = (id.to_owned(), request.body.len());
    if size == 0 || request.header("content-range") != format!("bytes 0-{}/{size}", size - 1) {
        return Route::Reply(reply(416, ""));
    }
    Route::Change(Box::new(move |world| {
        world.uploads.insert(id.clone(), Attachment { name: id.clone(), size: Some(size) });
        super::json_reply(201, json!({ "id": id, "size": size }))
    }))
}

//! What users send and press, their files and their names.

use super::{APP_ID, BOT, RULES, TENANT, ok, refused};
use serde_json::{Value, json};
use std::time::UNIX_EPOCH;
use tutur_simulator::server::*;
use tutur_simulator::{Condition, Pressed, Said, UserFile};

const MENTION: &str = "@_user_1";

fn now() -> String {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis().to_string()
}

fn envelope(kind: &str, id: &str, event: Value) -> Value {
    let header = json!({
        "event_id": id, "event_type": kind, "create_time": now(), "token": "", "app_id": APP_ID, "tenant_key": TENANT,
    });
    without_nulls(json!({ "schema": "2.0", "header": header, "event": event }))
}

fn is_picture(file: &UserFile) -> bool {
    file.mime_type.starts_with("image/")
}

fn key(file: &UserFile) -> String {
    format!("{}_v3_{}", if is_picture(file) { "img" } else { "file" }, file.id)
}

/// A message's type and content. Text with a link or with files is a post.
fn content(said: &Said) -> (&'static str, Value) {
    match &said.files[..] {
        [] if said.link.is_none() => ("text", json!({ "text": said.text_after(MENTION) })),
        [file] if said.text.is_empty() && !said.mentions_bot => match file.mime_type.as_str() {
            _ if is_picture(file) => ("image", json!({ "image_key": key(file) })),
            "audio/ogg" => ("audio", json!({ "file_key": key(file), "duration": 2000 })),
            "video/mp4" => ("media", json!({ "file_key": key(file), "file_name": file.name, "duration": 2000 })),
            _ => ("file", json!({ "file_key": key(file), "file_name": file.name })),
        },
        _ => ("post", post(said)),
    }
}

fn post(said: &Said) -> Value {
    let words = |text: &str| json!({ "tag": "text", "text": text, "style": [] });
    let mention = json!({ "tag": "at", "user_id": MENTION, "user_name": "tutur_sim_bot", "style": [] });
    let mut line = Vec::from_iter(said.mentions_bot.then_some(mention));
    let text = said.text_after("");
    match said.link.as_ref().and_then(|(word, url)| Some((text.split_once(word)?, word, url))) {
        Some(((before, after), word, url)) => {
            line.extend([words(before), json!({ "tag": "a", "href": url, "text": word, "style": [] }), words(after)]);
        }
        None => line.push(words(&text)),
    }
    let (pictures, files): (Vec<_>, Vec<_>) = said.files.iter().partition(|file| is_picture(file));
    let pictures = pictures.into_iter().map(|file| json!([{ "tag": "img", "image_key": key(file) }]));
    let files = files.into_iter().map(|it| json!({ "file_key": key(it), "file_name": it.name, "is_folder": false }));
    let lines = Vec::from_iter([json!(line)].into_iter().chain(pictures));
    json!({ "title": "", "content": lines, "files": Vec::from_iter(files) })
}

/// Feishu has no event for an edit. Every message in a thread replies to the thread's first.
pub(super) fn event(said: &Said, id: &str) -> Option<Value> {
    let (kind, content) = content(said);
    let parent = said.thread.as_ref().or(said.reply_to.as_ref());
    let mention = json!({ "key": MENTION, "id": { "open_id": BOT }, "name": "tutur_sim_bot", "tenant_key": TENANT });
    let message = json!({
        "message_id": id, "root_id": parent, "parent_id": parent, "create_time": now(), "chat_id": said.chat,
        "thread_id": said.thread.as_ref().map(|root| root.replacen("om_", "omt_", 1)),
        "chat_type": if (RULES.is_group)(&said.chat) { "group" } else { "p2p" },
        "message_type": kind, "content": content.to_string(), "mentions": said.mentions_bot.then_some([mention]),
    });
    let sender_type = if said.is_bot { "bot" } else { "user" };
    let sender = json!({ "sender_id": { "open_id": said.sender }, "sender_type": sender_type, "tenant_key": TENANT });
    let event = json!({ "sender": sender, "message": message });
    said.edits.is_none().then(|| envelope("im.message.receive_v1", id, event))
}

pub(super) fn press(Pressed { chat, message, token, sender, number }: &Pressed) -> Value {
    let event = json!({
        "operator": { "tenant_key": TENANT, "open_id": sender },
        "token": format!("c-{number}"),
        "action": { "tag": "button", "value": { "token": token, "thread": message.thread } },
        "host": "im_message",
        "context": { "open_message_id": message.id, "open_chat_id": chat },
    });
    envelope("card.action.trigger", &number.to_string(), event)
}

pub(super) fn serve_file(message: &str, wanted: &str, request: &Received, world: &World) -> Route {
    let files = world.feed.said.get(message).map_or(&[][..], |said| &said.files);
    let kind = |file| if is_picture(file) { "image" } else { "file" };
    match files.iter().find(|file| key(file) == wanted && request.query("type").as_deref() == Some(kind(file))) {
        Some(file) => Route::Reply(file.reply()),
        None => refused("234003 File not in message."),
    }
}

pub(super) fn find_message(id: &str, request: &Received, world: &mut World) -> Route {
    let chat = world.parents.get(id).cloned().unwrap_or_default();
    let deleted = world.chat(&chat).deleted.contains(id);
    let own = world.chat(&chat).find(id).ok().map(|message| message.source.clone());
    let (sender, (kind, content), mentions_bot) = match (world.feed.said.get(id), own) {
        (Some(said), _) => ([&*said.sender, "open_id", "user"], content(said), said.mentions_bot),
        (None, Some(source)) => {
            let card = match request.query("card_msg_content_type").as_deref() {
                Some("user_card_content") => {
                    json!({ "schema": "2.0", "body": { "elements": [{ "tag": "markdown", "content": source }] } })
                }
                _ => json!({ "elements": [[{ "tag": "text", "text": "Upgrade to the latest app version to view" }]] }),
            };
            ([APP_ID, "app_id", "app"], ("interactive", card), false)
        }
        (None, None) => return Route::Refuse(Refusal::MessageGone),
    };
    let mention = json!({ "key": MENTION, "id": BOT, "id_type": "open_id", "name": "tutur_sim_bot" });
    let message = json!({
        "message_id": id, "chat_id": chat, "msg_type": kind, "deleted": deleted,
        "sender": { "id": sender[0], "id_type": sender[1], "sender_type": sender[2], "tenant_key": TENANT },
        "body": { "content": content.to_string() }, "mentions": mentions_bot.then_some([mention]),
    });
    Route::Reply(ok(without_nulls(json!({ "items": [message] }))))
}

/// A user's name is one that they gave with a message.
pub(super) fn find_users(request: &Received, world: &World) -> Route {
    if world.feed.conditions.contains(&Condition::MayNotReadUsers) {
        return refused("99991672 Access denied. The scope contact:user.basic_profile:readonly is required.");
    }
    let user = |id: &Value| {
        let named = world.feed.said.values().filter(|said| *id == said.sender);
        json!({ "user_id": id, "name": named.filter_map(|said| said.display_name.as_deref()).max().unwrap_or("User") })
    };
    Route::Reply(ok(json!({ "users": Vec::from_iter(list(&request.params["user_ids"]).iter().map(user)) })))
}

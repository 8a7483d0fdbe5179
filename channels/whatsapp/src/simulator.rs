//! The WhatsApp Cloud API's server and its webhooks.

use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use std::{collections::HashSet, time::Duration};
use tutur_channel_core::CallKind::{Send, Typing};
use tutur_channel_core::Scope;
use tutur_channel_core::{Button, Bytes, Platform, http};
use tutur_simulator::server::*;
use tutur_simulator::{Attachment, Condition, Pressed, Said, Style, UserFile, markup::Flavour};

const TOKEN: &str = "simulated-whatsapp-token";
const NUMBER_ID: &str = "106540352242922";
const NUMBER: &str = "15555550100";
const APP_SECRET: &str = "simulated-app-secret";

const FILE_TYPES: &str = "audio/aac audio/mp4 audio/mpeg audio/amr audio/ogg audio/opus image/jpeg image/png \
    image/webp video/mp4 video/3gpp text/plain application/pdf application/msword application/vnd.ms-excel \
    application/vnd.ms-powerpoint application/vnd.openxmlformats-officedocument.wordprocessingml.document \
    application/vnd.openxmlformats-officedocument.presentationml.presentation \
    application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

const WHATSAPP: Flavour = Flavour {
    markers: &[("*", Style::Bold), ("_", Style::Italic), ("~", Style::Strike)],
    markdown: false,
    entities: false,
};

const RULES: Rules = Rules {
    credentials: &[
        ("accessToken", TOKEN),
        ("phoneNumberId", NUMBER_ID),
        ("appSecret", APP_SECRET),
        ("verifyToken", "simulated-verify-token"),
    ],
    private_chat: "15555550101",
    group: "15555550102",
    user: "15555550101",
    message_id: |number| format!("wamid.SIM{number}"),
    text_limit: 4096,
    caption_limit: 1024,
    limits: &[Limit::burst(Scope::Chat, &[Send], 45, 6), Limit::window(Scope::Account, &[Send], 80, 1)],
    typing_lasts: Duration::from_secs(25),
    names_waits: false,
    ..USUAL
};

/// The server of a simulated WhatsApp, for [`tutur_simulator::Simulator::new`].
pub const SIMULATOR: &dyn Server = &WhatsApp;

struct WhatsApp;

impl Server for WhatsApp {
    fn platform(&self) -> &'static Platform {
        &crate::PLATFORM
    }

    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn is_authorized(&self, request: &Received) -> bool {
        request.bears("Bearer", TOKEN)
    }

    fn route(&self, request: &Received, world: &mut World) -> Route {
        let params = &request.params;
        match (&request.path(&["v26.0"])[..], &request.file) {
            ([NUMBER_ID], _) => Route::Reply(reply(200, json!({ "id": NUMBER_ID, "verified_name": "tutur_sim_bot" }))),
            ([NUMBER_ID, _], _) if params["messaging_product"] != "whatsapp" => {
                Route::Refuse(Refusal::Invalid("The parameter messaging_product is required."))
            }
            ([NUMBER_ID, "media"], _) if !FILE_TYPES.split(' ').any(|known| known == request.file_type) => {
                Route::Refuse(Refusal::Invalid("Param file must be a file with one of the following types"))
            }
            ([NUMBER_ID, "media"], Some((field, file))) if field == "file" => {
                Route::Reply(reply(200, json!({ "id": world.upload("", file.clone()) })))
            }
            ([NUMBER_ID, "messages"], _) if params["status"] == "read" => {
                // The call names only a message. One that no user wrote is taken to be in the private chat.
                let chat = world.parents.get(text(&params["message_id"])).map_or(RULES.private_chat, String::as_str);
                let mut action = Action::new(Typing, chat);
                action.stops_typing = params["typing_indicator"]["type"] != "text";
                Route::Act(action.into())
            }
            ([NUMBER_ID, "messages"], _) => Route::Act(message(params, world).into()),
            (["whatsapp_business", "attachments", ""], _) => {
                let file = request.query("mid").and_then(|id| world.feed.files.get(&id));
                Route::Reply(file.map_or_else(|| reply(404, ""), UserFile::reply))
            }
            ([id], _) if request.method == "GET" => {
                let is_own = request.query("phone_number_id").is_none_or(|number| number == NUMBER_ID);
                Route::Reply(media_place(world.feed.files.get(*id).filter(|_| is_own), request))
            }
            _ => Route::Refuse(Refusal::NoSuchMethod),
        }
    }

    fn confirm(&self, action: &Action, done: &Done, world: &mut World) -> Reply {
        if action.kind == Send && world.feed.conditions.contains(&Condition::WindowClosed) {
            world.delete(&action.chat, &done.id);
            let errors = json!([{ "code": 131047, "title": "Re-engagement message" }]);
            let status = json!({ "id": done.id, "status": "failed", "recipient_id": action.chat, "errors": errors });
            world.feed.events.push(json!({ "metadata": { "phone_number_id": NUMBER_ID }, "statuses": [status] }));
        }
        let sent = json!({ "contacts": [{ "input": action.chat }], "messages": [{ "id": done.id }] });
        reply(200, if action.kind == Send { sent } else { json!({ "success": true }) })
    }

    fn refuse(&self, _: Option<&Action>, refusal: &Refusal) -> Reply {
        let (code, message) = match refusal {
            Refusal::Unauthorized => (190, "Invalid OAuth access token"),
            Refusal::RateLimited(_) => (131056, "(Business Account, Consumer Account) pair rate limit hit"),
            Refusal::Blocked => (131047, "Re-engagement message"),
            Refusal::ChatNotFound => (131026, "Message undeliverable"),
            Refusal::TooLong => (100, "Param text['body'] must be at most 4096 characters long."),
            Refusal::Empty => (100, "The parameter text['body'] is required."),
            Refusal::Media | Refusal::MayNotAttach => (131053, "Media upload error"),
            Refusal::Invalid(why) => (100, *why),
            _ => (100, "Unsupported request."),
        };
        let error = json!({ "message": format!("(#{code}) {message}"), "type": "OAuthException", "code": code });
        reply(if code == 190 { 401 } else { 400 }, json!({ "error": error }))
    }

    fn webhook(&self, events: &[Value], _: &mut World) -> Option<http::Request<Bytes>> {
        let changes: Vec<_> = events.iter().map(|value| json!({ "field": "messages", "value": value })).collect();
        let body = json!({ "object": "whatsapp_business_account", "entry": [{ "changes": changes }] }).to_string();
        let mac = Hmac::<sha2::Sha256>::new_from_slice(APP_SECRET.as_bytes()).expect("HMAC takes a key of any length");
        let signature = format!("sha256={}", hex::encode(mac.chain_update(&body).finalize().into_bytes()));
        let head = http::Request::post("/").header("x-hub-signature-256", signature);
        head.header("content-type", "application/json").body(body.into()).ok()
    }

    fn said(&self, said: &Said, id: &str) -> Vec<Value> {
        if said.is_bot {
            let status = json!({ "id": id, "status": "delivered", "recipient_id": said.chat });
            return vec![json!({ "metadata": { "phone_number_id": NUMBER_ID }, "statuses": [status] })];
        }
        // A message holds one file, so the others follow it without a caption.
        let first = (id.to_owned(), content(&said.text, said.files.first()));
        let others = said.files.iter().skip(1).map(|file| (format!("{id}F{}", file.id), content("", Some(file))));
        let event = |(id, mut message): (String, Value)| {
            if let Some(quoted) = &said.reply_to {
                let author = said.quoted.as_ref().and_then(|(_, author)| author.as_deref());
                message["context"] = json!({ "id": quoted, "from": author.unwrap_or(NUMBER) });
            }
            if let Some(original) = &said.edits {
                message = json!({ "type": "edit", "edit": { "original_message_id": original, "message": message } });
            }
            from_user(&said.chat, said.display_name.as_deref(), &id, message)
        };
        [first].into_iter().chain(others).map(event).collect()
    }

    fn pressed(&self, pressed: &Pressed) -> Option<Value> {
        let buttons = &pressed.message.buttons;
        let kind = if buttons.len() > 3 { "list_reply" } else { "button_reply" };
        let title = buttons.iter().find(|button| button.token == pressed.token).map(|button| &button.label);
        let message = json!({
            "type": "interactive",
            "context": { "id": pressed.message.id, "from": NUMBER },
            "interactive": { "type": kind, kind: { "id": pressed.token, "title": title } },
        });
        // Every chat is a private one, so a press comes from the chat of whoever made it.
        Some(from_user(&pressed.sender, None, &(RULES.message_id)(pressed.number), message))
    }
}

fn from_user(user: &str, name: Option<&str>, id: &str, mut message: Value) -> Value {
    let key = if is_digits(user) { "wa_id" } else { "user_id" };
    message["id"] = json!(id);
    message[if is_digits(user) { "from" } else { "from_user_id" }] = json!(user);
    let contact = json!({ key: user, "profile": name.map(|name| json!({ "name": name })) });
    json!({ "metadata": { "phone_number_id": NUMBER_ID }, "contacts": [contact], "messages": [message] })
}

fn content(text: &str, file: Option<&UserFile>) -> Value {
    let Some(file) = file else { return json!({ "type": "text", "text": { "body": text } }) };
    let (kind, mut media) = match file.mime_type.as_str() {
        "image/jpeg" | "image/png" => ("image", json!({})),
        "video/mp4" => ("video", json!({})),
        // Neither of these can have a caption.
        "image/webp" if text.is_empty() => ("sticker", json!({ "animated": false })),
        "audio/ogg" if text.is_empty() => ("audio", json!({ "voice": true, "mime_type": "audio/ogg; codecs=opus" })),
        _ => ("document", json!({ "filename": file.name })),
    };
    media["id"] = json!(file.id);
    if media["mime_type"].is_null() {
        media["mime_type"] = json!(file.mime_type);
    }
    if !text.is_empty() {
        media["caption"] = json!(text);
    }
    json!({ "type": kind, kind: media })
}

fn media_place(file: Option<&UserFile>, request: &Received) -> Reply {
    let Some(file) = file else {
        let error = json!({ "message": "Unsupported get request.", "code": 100, "error_subcode": 33 });
        return reply(400, json!({ "error": error }));
    };
    let url = request.link("http", &format!("whatsapp_business/attachments/?mid={}", file.id));
    reply(200, json!({ "url": url, "mime_type": file.mime_type, "file_size": file.data.len(), "id": file.id }))
}

/// Reads the reply buttons, or the rows of a list, and gives the text above them.
fn interactive<'a>(action: &mut Action, interactive: &'a Value) -> &'a str {
    let (choices, source) = (&interactive["action"], text(&interactive["body"]["text"]));
    let has_length = |text: &str, most| (1..=most).contains(&text.trim().encode_utf16().count());
    let is_title = |title: &str, most| has_length(title, most) && WHATSAPP.read(title).spans.is_empty();
    let is_list = interactive["type"] == "list";
    let (rows, most_rows, title_limit, text_limit): (Vec<_>, _, _, _) = match is_list {
        true => (list(&choices["sections"]).iter().flat_map(|section| list(&section["rows"])).collect(), 10, 24, 4096),
        false => {
            let replies = list(&choices["buttons"]).iter().filter(|button| button["type"] == "reply");
            (replies.map(|button| &button["reply"]).collect(), 3, 20, 1024)
        }
    };
    let are_distinct = |key| rows.iter().map(|row| text(&row[key])).collect::<HashSet<_>>().len() == rows.len();
    for (holds, otherwise) in [
        (is_list || interactive["type"] == "button", "Invalid interactive type"),
        (has_length(source, text_limit), "Body text length invalid"),
        ((1..=most_rows).contains(&rows.len()), "Invalid buttons count"),
        (!is_list || is_title(text(&choices["button"]), 20), "Button label is invalid"),
        (rows.iter().all(|row| is_title(text(&row["title"]), title_limit)), "Button title is invalid"),
        (are_distinct("id") && rows.iter().all(|row| has_length(text(&row["id"]), 200)), "Button id is invalid"),
        (is_list || are_distinct("title"), "Duplicate button title"),
    ] {
        action.require(holds, Refusal::Invalid(otherwise));
    }
    action.message.buttons = rows.iter().map(|row| Button::new(text(&row["title"]), text(&row["id"]))).collect();
    source
}

fn message(params: &Value, world: &World) -> Action {
    let (number, user) = (params["to"].as_str(), text(&params["recipient"]));
    let mut action = Action::new(Send, number.unwrap_or(user));
    action
        .require(number.map_or(user.contains('.'), |to| is_digits(to.trim_start_matches('+'))), Refusal::ChatNotFound);
    let kind = text(&params["type"]);
    let content = &params[kind];
    if kind != "text" && kind != "interactive" {
        let linked = content["link"].as_str().filter(|url| is_web_url(url));
        let linked = linked.map(|url| Attachment { name: url.to_owned(), size: None });
        action.message.attachment = linked.or_else(|| world.uploads.get(text(&content["id"])).cloned());
        action.require(action.message.attachment.is_some(), Refusal::Media);
        if let Some(document) = action.message.attachment.as_mut().filter(|_| kind == "document") {
            document.name = content["filename"].as_str().unwrap_or("Untitled").to_owned();
        }
        action.require(kind != "audio" || content["caption"].is_null(), Refusal::Invalid("Unexpected key caption"));
    }
    let source = match kind {
        "text" => text(&content["body"]),
        "interactive" => {
            let is_allowed = !world.feed.conditions.contains(&Condition::NoButtons);
            action.require(is_allowed, Refusal::Invalid("Parameter value is not valid"));
            interactive(&mut action, content)
        }
        _ => text(&content["caption"]),
    };
    action.show(source, Ok(WHATSAPP.read(source)));
    action.size = source.encode_utf16().count();
    action.message.quote = id(&params["context"]["message_id"]);
    action.quote_is_optional = true;
    action.message.link_preview = content["preview_url"] == true;
    action
}

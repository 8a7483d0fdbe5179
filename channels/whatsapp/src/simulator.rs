//! The WhatsApp Cloud API's server and its webhooks.

use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use std::time::Duration;
use tutur_channel_core::CallKind::{Send, Typing};
use tutur_channel_core::Scope;
use tutur_channel_core::{Bytes, Platform, http};
use tutur_simulator::server::*;
use tutur_simulator::{Attachment, Condition, Said, Style, markup::Flavour};

const TOKEN: &str = "simulated-whatsapp-token";
const NUMBER_ID: &str = "106540352242922";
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

    fn webhook(&self, events: &[Value]) -> Option<http::Request<Bytes>> {
        let changes: Vec<_> = events.iter().map(|value| json!({ "field": "messages", "value": value })).collect();
        let body = json!({ "object": "whatsapp_business_account", "entry": [{ "changes": changes }] }).to_string();
        let mac = Hmac::<sha2::Sha256>::new_from_slice(APP_SECRET.as_bytes()).expect("HMAC takes a key of any length");
        let signature = format!("sha256={}", hex::encode(mac.chain_update(&body).finalize().into_bytes()));
        let head = http::Request::post("/").header("x-hub-signature-256", signature);
        head.header("content-type", "application/json").body(body.into()).ok()
    }

    fn said(&self, said: &Said, id: &str) -> Vec<Value> {
        let (contact, from) = if is_digits(&said.chat) { ("wa_id", Some(&said.chat)) } else { ("user_id", None) };
        let context = said.reply_to.as_ref().map(|id| json!({ "id": id }));
        let message =
            json!({ "id": id, "from": from, "type": "text", "text": { "body": said.text }, "context": context });
        let mut value = match said.is_bot {
            true => json!({ "statuses": [{ "id": id, "status": "delivered", "recipient_id": said.chat }] }),
            false => json!({ "contacts": [{ contact: said.chat }], "messages": [message] }),
        };
        value["metadata"] = json!({ "phone_number_id": NUMBER_ID });
        vec![value]
    }
}

fn message(params: &Value, world: &World) -> Action {
    let (number, user) = (params["to"].as_str(), text(&params["recipient"]));
    let mut action = Action::new(Send, number.unwrap_or(user));
    action
        .require(number.map_or(user.contains('.'), |to| is_digits(to.trim_start_matches('+'))), Refusal::ChatNotFound);
    let kind = text(&params["type"]);
    let content = &params[kind];
    if kind != "text" {
        let linked = content["link"].as_str().filter(|url| is_web_url(url));
        let linked = linked.map(|url| Attachment { name: url.to_owned(), size: None });
        action.message.attachment = linked.or_else(|| world.uploads.get(text(&content["id"])).cloned());
        action.require(action.message.attachment.is_some(), Refusal::Media);
        if let Some(document) = action.message.attachment.as_mut().filter(|_| kind == "document") {
            document.name = content["filename"].as_str().unwrap_or("Untitled").to_owned();
        }
        action.require(kind != "audio" || content["caption"].is_null(), Refusal::Invalid("Unexpected key caption"));
    }
    let source = text(&content[if kind == "text" { "body" } else { "caption" }]);
    action.show(source, Ok(WHATSAPP.read(source)));
    action.size = source.encode_utf16().count();
    action.message.quote = id(&params["context"]["message_id"]);
    action.quote_is_optional = true;
    action.message.link_preview = content["preview_url"] == true;
    action
}

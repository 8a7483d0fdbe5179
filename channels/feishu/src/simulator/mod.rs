//! Feishu's Open Platform: signing in, messages and files.

mod cards;
mod connection;
mod entities;
mod users;

use serde_json::{Value, json};
use std::collections::HashMap;
use std::time::Duration;
use tokio::time::Instant;
use tutur_channel_core::CallKind::{Delete, Edit, Send, StreamAppend, StreamStart, StreamStop};
use tutur_channel_core::{CallKind, Platform, Scope};
use tutur_simulator::server::*;
use tutur_simulator::{Pressed, Said};

const APP_ID: &str = "cli_a1b2c3d4e5f60718";
const APP_SECRET: &str = "simulated-app-secret";
const BOT: &str = "ou_simulatedbot";
const TENANT: &str = "736588c9260f175e";
const TOKEN_LIFE: Duration = Duration::from_secs(7200);
/// Signing in gives the same token again until it has less than this left.
const TOKEN_OVERLAP: Duration = Duration::from_secs(1800);
const REQUEST_BYTES: usize = 30 * 1024;

const SENDS: &[CallKind] = &[Send, StreamStart];
const RULES: Rules = Rules {
    credentials: &[("appSecret", APP_SECRET), ("appId", APP_ID)],
    private_chat: "oc_simulatedp2p",
    group: "oc_simulatedgroup",
    thread: Some("om_x7"),
    user: "ou_simulateduser",
    message_id: |number| format!("om_x{number}"),
    is_group: |chat| chat.contains("group"),
    // In bytes of the request.
    text_limit: 30_000,
    limits: &[
        Limit::window(Scope::Chat, SENDS, 5, 1),
        Limit::window(Scope::Chat, &[Edit], 5, 1),
        Limit::window(Scope::Chat, &[StreamAppend, StreamStop], 10, 1),
        Limit::window(Scope::Account, SENDS, 50, 1),
        Limit::window(Scope::Account, SENDS, 1000, 60),
        Limit::window(Scope::Account, &[Edit], 50, 1),
        Limit::window(Scope::Account, &[Edit], 1000, 60),
        Limit::window(Scope::Account, &[StreamAppend], 50, 1),
        Limit::window(Scope::Account, &[StreamAppend], 1000, 60),
        Limit::window(Scope::Account, &[StreamStop], 50, 1),
        Limit::window(Scope::Account, &[StreamStop], 1000, 60),
        Limit::window(Scope::Account, &[Delete], 50, 1),
        Limit::window(Scope::Account, &[Delete], 1000, 60),
    ],
    keys_last: Duration::from_secs(3600),
    limits_kinds_apart: true,
    may_refuse_markup: |action| !action.plain && !action.message.source.is_empty() && action.kind != StreamStop,
    growing_streams: Some(GrowingStreams { life: Duration::from_secs(600), must_extend: false, one_at_a_time: false }),
    ..USUAL
};

/// The server of a simulated Feishu, for [`tutur_simulator::Simulator::new`].
pub const SIMULATOR: &dyn Server = &Feishu;

struct Feishu;

/// When each token expires, by its number.
#[derive(Clone, Default)]
struct Tokens(Vec<Instant>);

/// The thread of each of the bot's messages. Calls name a message alone, without its chat or thread.
#[derive(Clone, Default)]
struct Threads(HashMap<String, Option<String>>);

fn ok(data: Value) -> Reply {
    answer(200, json!({ "code": 0, "msg": "success", "data": data }))
}

fn answer(status: u16, body: Value) -> Reply {
    with_header(reply(status, body), "content-type", "application/json; charset=utf-8")
}

/// `words` start with the code.
fn error(status: u16, words: &str) -> Reply {
    let (code, message) = words.split_once(' ').unwrap_or_default();
    answer(status, json!({ "code": code.parse::<i64>().ok(), "msg": message }))
}

fn refused(words: &'static str) -> Route {
    Route::Refuse(Refusal::Invalid(words))
}

const BAD_PARAMETER: &str = "230001 Your request contains an invalid request parameter.";

impl Server for Feishu {
    fn platform(&self) -> &'static Platform {
        &crate::PLATFORM
    }

    fn rules(&self) -> &'static Rules {
        &RULES
    }

    /// Tokens expire, so `route` checks them.
    fn is_authorized(&self, _: &Received) -> bool {
        true
    }

    fn route(&self, request: &Received, world: &mut World) -> Route {
        let (path, params) = (request.path(&[]), &request.params);
        match (request.method.as_str(), &path[..]) {
            ("POST", ["open-apis", "auth", "v3", "tenant_access_token", "internal"]) => sign_in(params, world),
            ("POST", ["callback", "ws", "endpoint"]) => connection::endpoint(request),
            (_, ["open-apis", ..]) if !has_token(request, world) => Route::Refuse(Refusal::Unauthorized),
            ("GET", ["open-apis", "bot", "v3", "info"]) => {
                let bot = json!({ "activate_status": 2, "app_name": "tutur_sim_bot", "open_id": BOT });
                Route::Reply(answer(200, json!({ "code": 0, "msg": "ok", "bot": bot })))
            }
            ("POST", ["open-apis", "contact", "v3", "users", "basic_batch"]) => users::find_users(request, world),
            (method, ["open-apis", "cardkit", "v1", "cards", rest @ ..]) => {
                entities::route(method, rest, request, world)
            }
            (method, ["open-apis", "im", "v1", rest @ ..]) => match (method, rest) {
                ("POST", ["images"]) => upload(request, "image", world),
                ("POST", ["files"]) => upload(request, "file", world),
                ("POST", ["messages"]) => send(to_receiver(request), request, world),
                ("POST", ["messages", id, "reply"]) => send(as_reply(id, params, world), request, world),
                ("PATCH", ["messages", id]) => patch(id, request, world),
                ("DELETE", ["messages", id]) => Route::Act(aim(Delete, id, world).into()),
                ("GET", ["messages", id]) => users::find_message(id, request, world),
                ("GET", ["messages", id, "resources", key]) => users::serve_file(id, key, request, world),
                _ => Route::Refuse(Refusal::NoSuchMethod),
            },
            _ => Route::Refuse(Refusal::NoSuchMethod),
        }
    }

    fn confirm(&self, action: &Action, done: &Done, world: &mut World) -> Reply {
        entities::note_change(action, world);
        if !SENDS.contains(&action.kind) {
            return ok(json!({}));
        }
        world.parents.insert(done.id.clone(), action.chat.clone());
        world.state::<Threads>().0.insert(done.id.clone(), action.message.thread.clone());
        let sender = json!({ "id": APP_ID, "id_type": "app_id", "sender_type": "app", "tenant_key": TENANT });
        ok(json!({ "message_id": done.id, "chat_id": action.chat, "deleted": false, "sender": sender }))
    }

    fn refuse(&self, action: Option<&Action>, refusal: &Refusal) -> Reply {
        let is_entity = action.is_some_and(|action| action.sequence.is_some());
        let words = match refusal {
            Refusal::RateLimited(wait) => {
                let reply = error(429, "99991400 request trigger frequency limit");
                return with_header(reply, "x-ogw-ratelimit-reset", whole_seconds(*wait));
            }
            Refusal::NoSuchMethod => return reply(404, "404 page not found"),
            Refusal::Unauthorized => "99991663 Invalid access token for authorization.",
            Refusal::Blocked => "230002 The bot can not be outside the group.",
            Refusal::ChatNotFound => "230034 The receive_id is invalid.",
            Refusal::MessageGone | Refusal::QuoteMissing | Refusal::ThreadNotFound => {
                "230011 The message was withdrawn."
            }
            Refusal::TooLong if is_entity => "200860 Card content exceeds limit.",
            Refusal::TooLong => "230025 The length of the message content reaches its limit.",
            Refusal::Markup(_) if is_entity => "200220 Failed to generate card content",
            Refusal::Markup(why) => return error(400, &format!("230099 Failed to create card content, ext={why}")),
            Refusal::MayNotAttach => "230027 Lack of necessary permissions.",
            Refusal::StreamExpired => "200850 Card streaming timeout",
            Refusal::NotStreaming => "300309 Card streaming closed",
            Refusal::OutOfOrder => "300317 The sequence number for operating on the card did not increment",
            Refusal::Invalid(words) => words,
            _ => BAD_PARAMETER,
        };
        error(400, words)
    }

    fn said(&self, said: &Said, id: &str) -> Vec<Value> {
        Vec::from_iter(users::event(said, id))
    }

    fn pressed(&self, pressed: &Pressed) -> Option<Value> {
        Some(users::press(pressed))
    }

    fn session(&self, request: &Received) -> Option<Box<dyn Session>> {
        connection::open(request)
    }
}

fn sign_in(params: &Value, world: &mut World) -> Route {
    if params["app_id"] != APP_ID || params["app_secret"] != APP_SECRET {
        return Route::Reply(error(200, "10014 app secret invalid"));
    }
    let (Tokens(tokens), now) = (world.state(), Instant::now());
    if tokens.last().is_none_or(|expiry| *expiry < now + TOKEN_OVERLAP) {
        tokens.push(now + TOKEN_LIFE);
    }
    let number = tokens.len() - 1;
    let (token, expire) = (format!("t-simulated{number}"), (tokens[number] - now).as_secs());
    Route::Reply(answer(200, json!({ "code": 0, "msg": "ok", "tenant_access_token": token, "expire": expire })))
}

fn has_token(request: &Received, world: &mut World) -> bool {
    let number = request.header("authorization").strip_prefix("Bearer t-simulated").and_then(|it| it.parse().ok());
    number.and_then(|number: usize| world.state::<Tokens>().0.get(number).copied()) > Some(Instant::now())
}

fn upload(request: &Received, kind: &str, world: &mut World) -> Route {
    let (params, is_image) = (&request.params, kind == "image");
    let file_types = ["opus", "mp4", "pdf", "doc", "xls", "ppt", "stream"];
    let has_fields = match is_image {
        true => params["image_type"] == "message",
        false => file_types.contains(&text(&params["file_type"])) && params["file_name"].is_string(),
    };
    let Some((_, mut file)) = request.file.clone().filter(|(field, _)| field == kind && has_fields) else {
        return refused("234001 Invalid request param.");
    };
    match file.size.unwrap_or(0) {
        0 => return refused("234010 File's size can't be 0."),
        size if size > if is_image { 10 << 20 } else { 30 << 20 } => {
            return refused("234006 The file size exceed the max value.");
        }
        // Tests attach a few bytes as a picture, so only what is plainly another format is refused.
        _ if is_image && [&b"<"[..], b"%PDF"].iter().any(|start| request.file_start.starts_with(start)) => {
            return refused("234011 Can't regonnize the image format.");
        }
        _ if is_image => {}
        _ => text(&params["file_name"]).clone_into(&mut file.name),
    }
    let key = world.upload(if is_image { "img_v3_" } else { "file_v3_" }, file);
    Route::Reply(ok(json!({ format!("{kind}_key"): key })))
}

fn to_receiver(request: &Received) -> Action {
    let id = text(&request.params["receive_id"]);
    let has_type = match request.query("receive_id_type").as_deref() {
        Some("chat_id") => id.starts_with("oc_"),
        Some("open_id") => id.starts_with("ou_"),
        Some("union_id") => id.starts_with("on_"),
        Some("email") => id.contains('@'),
        Some("user_id") => id.starts_with(char::is_alphanumeric) && !matches!(id.get(..3), Some("oc_" | "ou_" | "on_")),
        _ => false,
    };
    let mut action = Action::new(Send, if id == RULES.user { RULES.private_chat } else { id });
    action.require(has_type, Refusal::ChatNotFound);
    action
}

/// A call that names only a message. One that the simulator does not know is in the private chat.
fn aim(kind: CallKind, id: &str, world: &World) -> Action {
    let mut action = Action::new(kind, world.parents.get(id).map_or(RULES.private_chat, String::as_str));
    action.require(id.starts_with("om_"), Refusal::Invalid("99992354 The request you send is not a valid message id"));
    id.clone_into(&mut action.message.id);
    action
}

/// A reply to a message in a thread stays in that thread, whatever it asks for.
fn as_reply(id: &str, params: &Value, world: &mut World) -> Action {
    let mut action = aim(Send, id, world);
    let own = world.state::<Threads>().0.get(id).cloned().flatten();
    let thread = own.or_else(|| world.feed.said.get(id)?.thread.clone());
    action.message.id.clear();
    action.message.thread = thread.or_else(|| (params["reply_in_thread"] == true).then(|| id.to_owned()));
    action.message.quote = action.message.thread.is_none().then(|| id.to_owned());
    let is_there = !world.chat(&action.chat).deleted.contains(id);
    action.require(is_there, Refusal::QuoteMissing);
    action
}

/// The JSON that a field holds as a string.
fn within(field: &Value) -> Value {
    serde_json::from_str(text(field)).unwrap_or_default()
}

fn send(mut action: Action, request: &Received, world: &mut World) -> Route {
    let (params, content) = (&request.params, within(&request.params["content"]));
    action.key = params["uuid"].as_str().map(str::to_owned);
    action.require(content.is_object() && text(&params["uuid"]).len() <= 50, Refusal::Invalid(BAD_PARAMETER));
    match text(&params["msg_type"]) {
        "interactive" if content["type"] == "card" => entities::send(&mut action, &content["data"]["card_id"], world),
        "interactive" => cards::show(&mut action, &content, request, world),
        kind @ ("image" | "file") => {
            let key = text(&content[format!("{kind}_key")]);
            let file = world.uploads.get(key).filter(|_| key.starts_with("img") == (kind == "image"));
            action.require(file.is_some(), Refusal::Invalid("230055 The type of file upload does not match."));
            action.message.attachment = file.cloned();
        }
        _ => action.require(false, Refusal::Invalid("230001 The simulator takes only cards, images and files.")),
    }
    Route::Act(action.into())
}

fn patch(id: &str, request: &Received, world: &mut World) -> Route {
    let mut action = aim(Edit, id, world);
    let is_file = world.chat(&action.chat).find(id).is_ok_and(|message| message.attachment.is_some());
    let is_inline_card = !is_file && !entities::is_pointed_to_by(id, world);
    action.require(is_inline_card, Refusal::Invalid("230001 This message is NOT a card"));
    let card = within(&request.params["content"]);
    action.require(card["config"]["update_multi"] == true, Refusal::Invalid(BAD_PARAMETER));
    cards::show(&mut action, &card, request, world);
    Route::Act(action.into())
}

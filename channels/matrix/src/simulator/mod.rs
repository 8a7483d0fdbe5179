//! A Matrix homeserver, with Synapse's default limits.

mod users;

use serde_json::{Value, json};
use std::time::Duration;
use tutur_channel_core::CallKind::{Delete, Edit, Send, Typing};
use tutur_channel_core::Platform;
use tutur_channel_core::Scope;
use tutur_simulator::server::*;
use tutur_simulator::{
    Attachment, Said,
    markup::{Html, Shown},
};

const TOKEN: &str = "syt_simulated_matrix_token";
const BOT: &str = "@tutur_sim_bot:sim.invalid";
/// An event's 65,536 bytes, less its ids, hashes and signatures.
const MAX_CONTENT_BYTES: usize = 64_500;
/// A sync gives no more events of one room, whatever its filter asks for.
const TIMELINE_LIMIT: usize = 100;
const MAX_UPLOAD_BYTES: usize = 50 << 20;

/// Homeservers take any HTML and clients drop what is not allowed; here it is an error, so that it is noticed.
const HTML: Html = Html {
    tags: "h1 h2 h3 h4 h5 h6 p br hr blockquote ul ol li b strong i em u s del sup sub code pre a img \
           span div table thead tbody tr th td caption details summary",
    lays_out: true,
};

const RULES: Rules = Rules {
    root_key: "homeserver",
    credentials: &[("accessToken", TOKEN)],
    private_chat: "!direct:sim.invalid",
    group: "!group:sim.invalid",
    thread: Some("$event7"),
    user: "@user:sim.invalid",
    message_id: |number| format!("$event{number}"),
    // Real ids do not tell; here these rooms have three members and the others two.
    is_group: |room| room.starts_with("!group"),
    limits: &[Limit::burst(Scope::Account, &[Send, Edit, Delete], 10, 5)],
    typing_lasts: Duration::from_secs(30),
    sending_ends_typing: false,
    keys_last: Duration::MAX,
    edits_deleted: true,
    ..USUAL
};

/// The server of a simulated Matrix, for [`tutur_simulator::Simulator::new`].
pub const SIMULATOR: &dyn Server = &Matrix;

struct Matrix;

fn ok(body: Value) -> Route {
    Route::Reply(reply(200, body))
}

impl Server for Matrix {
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
        match (request.method.as_str(), &request.path(&["_matrix"])[..]) {
            ("GET", ["client", "v3", "rooms", room, "messages"]) => earlier_events(request, room, &world.feed)
                .unwrap_or(Route::Refuse(Refusal::Invalid("Invalid parameter"))),
            (method, ["client", "v3", "rooms", room, path @ ..]) => in_room(method, room, path, &request.params, world),
            ("GET", ["client", "v3", "account", "whoami"]) => ok(json!({ "user_id": BOT })),
            ("GET", ["client", "v3", "profile", BOT, "displayname"]) => ok(json!({ "displayname": "Sim Bot" })),
            ("GET", ["client", "v3", "sync"]) => match request.query("since").map(|since| since.parse::<usize>()) {
                None => Route::Poll { from: 0, wait: Duration::ZERO },
                Some(Err(_)) => Route::Refuse(Refusal::Invalid("Invalid stream token")),
                Some(Ok(from)) => {
                    let wait = request.query("timeout").and_then(|ms| ms.parse().ok()).unwrap_or_default();
                    Route::Poll { from: from.saturating_sub(world.feed.first), wait: Duration::from_millis(wait) }
                }
            },
            ("GET", ["client", "v1", "media", "download", "sim.invalid", id]) => match world.feed.files.get(*id) {
                Some(file) => Route::Reply(file.reply()),
                None => Route::Refuse(Refusal::MessageGone),
            },
            ("POST", ["media", "v3", "upload"]) if request.body.len() > MAX_UPLOAD_BYTES => {
                Route::Refuse(Refusal::TooLong)
            }
            ("POST", ["media", "v3", "upload"]) => {
                let file =
                    Attachment { name: request.query("filename").unwrap_or_default(), size: Some(request.body.len()) };
                ok(json!({ "content_uri": world.upload("mxc://sim.invalid/", file) }))
            }
            _ => Route::Refuse(Refusal::NoSuchMethod),
        }
    }

    fn confirm(&self, action: &Action, done: &Done, world: &mut World) -> Reply {
        match action.kind {
            Typing => reply(200, json!({})),
            Send => reply(200, json!({ "event_id": done.id })),
            _ => reply(200, json!({ "event_id": world.message_id() })),
        }
    }

    fn refuse(&self, action: Option<&Action>, refusal: &Refusal) -> Reply {
        let (status, code, error) = match refusal {
            Refusal::RateLimited(wait) => {
                let body = json!({ "errcode": "M_LIMIT_EXCEEDED", "error": "Too Many Requests" });
                return with_header(reply(429, body), "retry-after", whole_seconds(*wait));
            }
            Refusal::Unauthorized => (401, "M_UNKNOWN_TOKEN", "Invalid access token passed."),
            Refusal::Blocked => (403, "M_FORBIDDEN", "User not in room"),
            Refusal::MayNotAttach => (403, "M_FORBIDDEN", "You may not send this kind of message"),
            Refusal::ChatNotFound => (404, "M_NOT_FOUND", "Unknown room"),
            Refusal::MessageGone if action.is_some_and(|action| action.kind == Edit) => {
                (400, "M_UNKNOWN", "Can't send relation to unknown event")
            }
            Refusal::MessageGone => (404, "M_NOT_FOUND", "Event not found."),
            Refusal::TooLong => (413, "M_TOO_LARGE", "event too large"),
            Refusal::Empty => (400, "M_BAD_JSON", "'body' is empty"),
            Refusal::Markup(why) => (400, "M_BAD_JSON", why.as_str()),
            Refusal::Invalid(why) => (400, "M_UNKNOWN", *why),
            _ => (404, "M_UNRECOGNIZED", "Unrecognized request"),
        };
        reply(status, json!({ "errcode": code, "error": error }))
    }

    fn said(&self, said: &Said, id: &str) -> Vec<Value> {
        users::events(said, id)
    }

    fn invited(&self, room: &str, sender: &str) -> Option<Value> {
        let content = json!({ "membership": "invite" });
        Some(
            json!({ "type": "m.room.member", "room_id": room, "sender": sender, "state_key": BOT, "content": content }),
        )
    }

    fn batch(&self, events: &[Value], from: usize) -> Reply {
        let mut sync = json!({ "next_batch": (from + events.len()).to_string() });
        for (index, event) in events.iter().enumerate().rev() {
            let invites = event["content"]["membership"] == "invite";
            let (section, part) = if invites { ("invite", "invite_state") } else { ("join", "timeline") };
            let part = &mut sync["rooms"][section][text(&event["room_id"])][part];
            match &mut part["events"] {
                Value::Array(events) if events.len() == TIMELINE_LIMIT => {
                    part["limited"] = json!(true);
                    continue;
                }
                Value::Array(events) => events.insert(0, event.clone()),
                none => *none = json!([event]),
            }
            part["prev_batch"] = json!((from + index).to_string());
        }
        reply(200, sync)
    }
}

/// A page of a room's events, newest first.
fn earlier_events(request: &Received, room: &str, feed: &Feed) -> Option<Route> {
    let number = |name| request.query(name)?.parse::<usize>().ok();
    let between = feed.events.iter().enumerate().take(number("from")?).skip(number("to").unwrap_or(0));
    let page: Vec<_> =
        between.rev().filter(|(_, event)| event["room_id"] == room).take(number("limit").unwrap_or(10)).collect();
    let chunk: Vec<_> = page.iter().map(|(_, event)| event).collect();
    let answer = json!({ "chunk": chunk, "end": page.last().map(|(index, _)| index.to_string()) });
    (request.query("dir")? == "b").then(|| ok(answer))
}

fn in_room(method: &str, room: &str, path: &[&str], body: &Value, world: &mut World) -> Route {
    let mut action = Action::new(Send, room);
    action.require(room.starts_with('!'), Refusal::ChatNotFound);
    action.require(!world.feed.invites.contains(room), Refusal::Blocked);
    match (method, path) {
        ("PUT", ["send", "m.room.message", transaction]) => {
            action.key = Some((*transaction).to_owned());
            write(&mut action, body, world);
        }
        ("PUT", ["redact", event, transaction]) => {
            (action.kind, action.message.id, action.key) =
                (Delete, (*event).to_owned(), Some((*transaction).to_owned()));
        }
        ("PUT", ["typing", user]) => {
            action.require(*user == BOT, Refusal::Blocked);
            (action.kind, action.stops_typing) = (Typing, body["typing"] != true);
        }
        ("POST", ["join"]) => {
            world.feed.invites.remove(room);
            return ok(json!({ "room_id": room }));
        }
        ("GET", ["joined_members"]) => {
            let members = [BOT, RULES.user].into_iter().chain((RULES.is_group)(room).then_some("@other:sim.invalid"));
            return ok(json!({ "joined": Value::from_iter(members.map(|member| (member, json!({})))) }));
        }
        ("GET", ["state", "m.room.member", user]) => return ok(users::member(room, user, &world.feed)),
        ("GET", ["event", event]) => return event_in(room, event, world).map_or_else(Route::Refuse, ok),
        _ => return Route::Refuse(Refusal::NoSuchMethod),
    }
    Route::Act(action.into())
}

/// An event as it was first sent, with its last edit beside it.
fn event_in(room: &str, id: &str, world: &mut World) -> Result<Value, Refusal> {
    if world.chat(room).deleted.contains(id) {
        return Ok(json!({ "content": {}, "unsigned": { "redacted_because": {} } }));
    }
    if let Some(event) = users::event(room, id, &world.feed) {
        return Ok(event);
    }
    let message = world.chat(room).find(id)?;
    let content = json!({ "msgtype": "m.notice", "body": message.text });
    let mut event = json!({ "type": "m.room.message", "event_id": id, "sender": BOT, "content": content });
    if message.edits > 0 {
        // The first version is not kept here. A reader that takes it for the text is wrong, whatever it says.
        event["content"]["body"] = json!("…");
        let edit = json!({ "sender": BOT, "content": { "m.new_content": content } });
        event["unsigned"] = json!({ "m.relations": { "m.replace": edit } });
    }
    Ok(event)
}

fn write(action: &mut Action, event: &Value, world: &World) {
    let relation = &event["m.relates_to"];
    let mut content = event;
    match text(&relation["rel_type"]) {
        "m.replace" => {
            (action.kind, action.message.id) = (Edit, text(&relation["event_id"]).to_owned());
            content = &event["m.new_content"];
        }
        "m.thread" => action.message.thread = id(&relation["event_id"]),
        _ => {}
    }
    action.message.quote = id(&relation["m.in_reply_to"]["event_id"]).filter(|_| relation["is_falling_back"] != true);
    action.quote_is_optional = true;
    for part in [event, content] {
        action.require(part["msgtype"].is_string() && part["body"].is_string(), Refusal::Invalid("'body' is missing"));
        action.message.pings |= part.get("m.mentions").is_none() && text(&part["body"]).contains('@');
    }
    // Push rules read the top level of an edit, and pass over a notice before they look for mentions.
    action.message.pings |=
        event["m.mentions"] != json!({}) && event.get("m.mentions").is_some() && event["msgtype"] != "m.notice";
    action.require(event.to_string().len() <= MAX_CONTENT_BYTES, Refusal::TooLong);
    if let Some(url) = content["url"].as_str() {
        action.message.attachment = world.uploads.get(url).cloned();
        action.require(action.message.attachment.is_some(), Refusal::Invalid("Unknown media"));
    }
    let html = content["formatted_body"].as_str().filter(|_| content["format"] == "org.matrix.custom.html");
    // A file's body is a caption only if it is not the file's name.
    let named =
        action.message.attachment.is_some() && content.get("filename").is_none_or(|name| *name == content["body"]);
    let body = if named { "" } else { text(&content["body"]) };
    action.show(html.unwrap_or(body), html.map_or_else(|| Ok(Shown::plain(body)), |html| HTML.read(html)));
    action.size = action.message.text.chars().count();
    action.message.link_preview = true;
}

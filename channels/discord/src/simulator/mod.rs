//! Discord's HTTP API and gateway.

mod buttons;
mod users;

use serde_json::{Value, json};
use std::time::Duration;
use tutur_channel_core::CallKind::{Delete, Edit, Send, Typing};
use tutur_channel_core::Platform;
use tutur_channel_core::Scope;
use tutur_simulator::server::*;
use tutur_simulator::{Condition, Pressed, Said, Span, Style, markup::Flavour};

const TOKEN: &str = "simulated.discord.token";
const BOT_ID: &str = "900000000000000001";
const BOT_ROLE: &str = "600000000000000006";
const MAX_FILE_BYTES: usize = 10 << 20;
const HEARTBEAT_MS: u64 = 41_250;
const GUILD_AND_DIRECT_MESSAGES: u64 = 1 << 9 | 1 << 12;

const MESSAGE_CONTENT: u64 = 1 << 15;

const DISCORD: Flavour = Flavour {
    markers: &[
        ("**", Style::Bold),
        ("__", Style::Underline),
        ("~~", Style::Strike),
        ("||", Style::Spoiler),
        ("*", Style::Italic),
        ("_", Style::Italic),
    ],
    markdown: true,
    entities: false,
};

const RULES: Rules = Rules {
    credentials: &[("token", TOKEN)],
    private_chat: "100000000000000001",
    group: "200000000000000002",
    thread: Some("300000000000000003"),
    user: "400000000000000004",
    message_id: |number| (1_300_000_000_000_000_000 + number).to_string(),
    // Real ids do not tell; here direct messages start with 1.
    is_group: |chat| !chat.starts_with('1'),
    text_limit: 2000,
    limits: &[
        Limit::window(Scope::Chat, &[Send], 5, 5),
        Limit::window(Scope::Chat, &[Edit], 5, 5),
        Limit::window(Scope::Chat, &[Delete], 5, 5),
        Limit::window(Scope::Chat, &[Typing], 5, 5),
        Limit::window(Scope::Account, &[Send, Edit, Delete, Typing], 50, 1),
    ],
    typing_lasts: Duration::from_secs(10),
    limits_kinds_apart: true,
    keys_last: Duration::from_secs(180),
    ..USUAL
};

/// The server of a simulated Discord, for [`tutur_simulator::Simulator::new`].
pub const SIMULATOR: &dyn Server = &Discord;

struct Discord;

fn bot() -> Value {
    json!({ "id": BOT_ID, "username": "tutur_sim_bot", "discriminator": "1234", "global_name": null, "avatar": null, "bot": true })
}

/// An event with its name. One without a name is a `MESSAGE_CREATE`.
fn named(name: &str, data: Value) -> Value {
    json!({ "t": name, "d": data })
}

/// Rounded up to the millisecond.
fn fractional_seconds(wait: Duration) -> f64 {
    wait.as_nanos().div_ceil(1_000_000) as f64 / 1000.0
}

impl Server for Discord {
    fn platform(&self) -> &'static Platform {
        &crate::PLATFORM
    }

    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn is_authorized(&self, request: &Received) -> bool {
        match request.path(&["api", "v10"])[..] {
            // These addresses hold their own credentials, and the bot's token has no business there.
            ["attachments" | "interactions", ..] => request.header("authorization").is_empty(),
            _ => request.bears("Bot", TOKEN),
        }
    }

    fn route(&self, request: &Received, world: &mut World) -> Route {
        if !request.header("user-agent").starts_with("DiscordBot (") {
            return Route::Reply(reply(403, json!({ "code": 40333, "message": "internal network error" })));
        }
        let (kind, channel, message) = match (request.method.as_str(), &request.path(&["api", "v10"])[..]) {
            ("POST", ["channels", channel, "messages"]) => (Send, *channel, ""),
            ("POST", ["channels", channel, "typing"]) => (Typing, *channel, ""),
            ("PATCH", ["channels", channel, "messages", message]) => (Edit, *channel, *message),
            ("DELETE", ["channels", channel, "messages", message]) => (Delete, *channel, *message),
            ("GET", ["channels", channel, "messages", id]) => return users::find_message(channel, id, world),
            ("GET", ["attachments", id]) => return users::serve_file(id, request, world),
            ("POST", ["interactions", id, token, "callback"]) => return buttons::answer(id, token, &request.params),
            ("GET", ["users", "@me"]) => return Route::Reply(reply(200, bot())),
            ("GET", ["guilds", _, "roles"]) => {
                let own = json!({ "id": BOT_ROLE, "managed": true, "tags": { "bot_id": BOT_ID } });
                return Route::Reply(reply(200, json!([{ "id": "600000000000000001", "name": "everyone" }, own])));
            }
            ("GET", ["gateway", "bot"]) => {
                let remaining = 1000_usize.saturating_sub(world.feed.sessions);
                let limit = json!({ "total": 1000, "remaining": remaining, "reset_after": 86_400_000 });
                let gateway = json!({ "url": request.link("ws", "gateway"), "session_start_limit": limit });
                return Route::Reply(reply(200, gateway));
            }
            _ => return Route::Refuse(Refusal::NoSuchMethod),
        };
        let parent = world.parents.get(channel);
        let mut action = Action::new(kind, parent.map_or(channel, String::as_str));
        action.require(is_digits(channel), Refusal::ChatNotFound);
        action.message.thread = parent.map(|_| channel.to_owned());
        message.clone_into(&mut action.message.id);
        let mut body = request.params.clone();
        if let Some((field, file)) = &request.file {
            action.require(field == "files[0]" && file.size <= Some(MAX_FILE_BYTES), Refusal::Media);
            action.message.attachment = Some(file.clone());
            body = serde_json::from_str(text(&request.params["payload_json"])).unwrap_or_default();
        }
        write(&mut action, &body);
        buttons::read(&mut action, &body["components"], world);
        Route::Act(action.into())
    }

    fn confirm(&self, action: &Action, done: &Done, world: &mut World) -> Reply {
        let channel = action.message.thread.as_ref().unwrap_or(&action.chat);
        let message =
            json!({ "id": done.id, "channel_id": channel, "content": action.message.source, "author": bot() });
        let mut answer = if matches!(action.kind, Send | Edit) { reply(200, &message) } else { reply(204, "") };
        if action.kind == Send && world.feed.sessions > 0 {
            world.feed.events.push(message);
        }
        if let Some(quota) = done.quota {
            answer = with_header(answer, "x-ratelimit-limit", quota.limit);
            answer = with_header(answer, "x-ratelimit-remaining", quota.remaining);
            answer = with_header(answer, "x-ratelimit-reset-after", fractional_seconds(quota.reset_after));
        }
        answer
    }

    fn refuse(&self, _: Option<&Action>, refusal: &Refusal) -> Reply {
        let invalid = |field: &str, code: &str| {
            let errors = json!({ field: { "_errors": [{ "code": code }] } });
            reply(400, json!({ "code": 50035, "message": "Invalid Form Body", "errors": errors }))
        };
        let (status, code, message) = match refusal {
            Refusal::RateLimited(wait) => {
                let after = fractional_seconds(*wait);
                let body = json!({ "message": "You are being rate limited.", "retry_after": after, "global": false });
                return with_header(reply(429, body), "retry-after", whole_seconds(*wait));
            }
            Refusal::TooLong => return invalid("content", "BASE_TYPE_MAX_LENGTH"),
            Refusal::QuoteMissing => return invalid("message_reference", "MESSAGE_REFERENCE_UNKNOWN_MESSAGE"),
            Refusal::Invalid(field) => return invalid(field, "BASE_TYPE_BAD_LENGTH"),
            Refusal::Unauthorized => (401, 0, "401: Unauthorized"),
            Refusal::Blocked => (403, 50007, "Cannot send messages to this user"),
            Refusal::ChatNotFound => (404, 10003, "Unknown Channel"),
            Refusal::MessageGone => (404, 10008, "Unknown Message"),
            Refusal::Empty => (400, 50006, "Cannot send an empty message"),
            Refusal::MayNotAttach => (403, 50013, "Missing Permissions"),
            Refusal::Media => (413, 40005, "Request entity too large"),
            _ => (404, 0, "404: Not Found"),
        };
        reply(status, json!({ "code": code, "message": message }))
    }

    fn said(&self, said: &Said, id: &str) -> Vec<Value> {
        users::events(said, id)
    }

    fn pressed(&self, pressed: &Pressed) -> Option<Value> {
        Some(buttons::interaction(pressed))
    }

    fn session(&self, request: &Received) -> Option<Box<dyn Session>> {
        let (url, resume_url) = (&request.url, request.link("ws", "resume"));
        let gateway = Gateway { resume_url, may_resume: url.path().starts_with("/resume"), next: None };
        (url.query() == Some("v=10&encoding=json")).then(|| Box::new(gateway) as _)
    }
}

fn write(action: &mut Action, body: &Value) {
    let source = text(&body["content"]);
    action.show(source, Ok(DISCORD.read(source)));
    action.size = source.chars().count();
    let nonce = id(&body["nonce"]);
    action.require(nonce.as_ref().is_none_or(|nonce| nonce.len() <= 25), Refusal::Invalid("nonce"));
    action.key = nonce.filter(|_| body["enforce_nonce"] == true && action.kind == Send);
    action.quote_is_optional = body["message_reference"]["fail_if_not_exists"] == false;
    let message = &mut action.message;
    message.quote = id(&body["message_reference"]["message_id"]);
    message.link_preview = body["flags"].as_u64().unwrap_or_default() & 4 == 0;
    message.silent = body["flags"].as_u64().unwrap_or_default() & 4096 != 0;
    let allowed = &body["allowed_mentions"];
    let users = allowed["users"].as_array().map_or(&[][..], Vec::as_slice);
    for token in users.iter().flat_map(|user| ["<@", "<@!"].map(|start| format!("{start}{}>", text(user)))) {
        let found = message.text.match_indices(&token);
        message.spans.extend(found.map(|(at, _)| Span { range: at..at + token.len(), style: Style::Mention }));
    }
    message.spans.sort_by_key(|span| span.range.start);
    let mentions = ["<@", "@everyone", "@here"].iter().any(|token| source.contains(token)) || message.quote.is_some();
    let allows_more = allowed["parse"] != json!([]) || allowed.get("roles").or(allowed.get("replied_user")).is_some();
    message.pings = (mentions && allows_more) || message.spans.iter().any(|span| span.style == Style::Mention);
    let are_ids = users.len() <= 100 && users.iter().all(|user| text(user).parse::<i64>().is_ok());
    action.require(are_ids, Refusal::Invalid("allowed_mentions"));
}

/// The event at index `i` has the sequence number `i + 1`.
struct Gateway {
    resume_url: String,
    may_resume: bool,
    next: Option<usize>,
}

fn dispatch(name: &str, sequence: usize, data: &Value) -> Frame {
    Frame::Json(json!({ "op": 0, "t": name, "s": sequence, "d": data }))
}

impl Session for Gateway {
    fn hello(&mut self, _: &mut Feed) -> Option<Frame> {
        Some(Frame::Json(json!({ "op": 10, "d": { "heartbeat_interval": HEARTBEAT_MS } })))
    }

    fn hear(&mut self, frame: &Value, feed: &mut Feed) -> Vec<Frame> {
        let data = &frame["d"];
        let intents = data["intents"].as_u64().unwrap_or_default();
        let current = format!("session{}", feed.sessions);
        vec![match frame["op"].as_u64() {
            Some(1) if frame.get("d").is_some() => Frame::Json(json!({ "op": 11 })),
            Some(2 | 6) if self.next.is_some() => Frame::Close(4005),
            Some(2 | 6) if data["token"] != TOKEN => Frame::Close(4004),
            Some(2) if intents & GUILD_AND_DIRECT_MESSAGES != GUILD_AND_DIRECT_MESSAGES => Frame::Close(4013),
            Some(2) if intents & MESSAGE_CONTENT != 0 && feed.conditions.contains(&Condition::NoMessageContent) => {
                Frame::Close(4014)
            }
            Some(2) if data["properties"].is_object() => {
                feed.sessions += 1;
                let session = format!("session{}", feed.sessions);
                let ready = json!({ "session_id": session, "resume_gateway_url": self.resume_url, "user": bot() });
                dispatch("READY", *self.next.insert(feed.events.len()), &ready)
            }
            Some(6) => match data["seq"].as_u64().map(|seq| seq as usize) {
                _ if !self.may_resume || data["session_id"] != current => Frame::Json(json!({ "op": 9, "d": false })),
                Some(seq) if seq <= feed.events.len() => dispatch("RESUMED", *self.next.insert(seq), &json!({})),
                _ => Frame::Close(4007),
            },
            _ => Frame::Close(4002),
        }]
    }

    fn news(&mut self, feed: &Feed) -> Vec<Frame> {
        let Some(next) = &mut self.next else { return Vec::new() };
        let from = std::mem::replace(next, feed.events.len());
        let frame = |(index, event): (usize, &Value)| match event["t"].as_str() {
            Some(name) => dispatch(name, index + 1, &event["d"]),
            None => dispatch("MESSAGE_CREATE", index + 1, event),
        };
        feed.events.iter().enumerate().skip(from).map(frame).collect()
    }

    fn is_ready(&self) -> bool {
        self.next.is_some()
    }

    fn goodbye(&self) -> Frame {
        Frame::Json(json!({ "op": 7, "d": null }))
    }
}

//! The Telegram Bot API's server.

mod buttons;
mod rich;
mod users;

use serde_json::{Value, json};
use std::time::Duration;
use tutur_channel_core::CallKind::{Delete, Draft, Edit, Send, Typing};
use tutur_channel_core::Platform;
use tutur_channel_core::{CallKind, Scope};
use tutur_simulator::server::*;
use tutur_simulator::{
    Attachment, Condition, Message, Pressed, Said, Style,
    markup::{Html, Shown},
};

const TOKEN: &str = "7000001:simulated-telegram-token";
const BOT_ID: u64 = 7_000_001;
const USERNAME: &str = "tutur_sim_bot";
/// The chat in which a channel gets its direct messages.
const CHANNEL_DIRECT_MESSAGES: &str = "-2070000000001";
const FIRST_UPDATE: usize = 500;
const MAX_SOURCE_BYTES: usize = 32_768;
const MAX_ENTITIES: usize = 100;
const MAX_URL_BYTES: usize = 9500;

const HTML: Html = Html {
    tags: "b strong i em u ins s strike del a code pre blockquote span tg-spoiler tg-emoji tg-time",
    lays_out: false,
};

const RULES: Rules = Rules {
    credentials: &[("botToken", TOKEN)],
    private_chat: "424242",
    group: "-1001234567890",
    thread: Some("7"),
    user: "424242",
    is_group,
    is_blank: |message| message.text.trim().is_empty(),
    text_limit: 4096,
    caption_limit: 1024,
    limits: &[
        Limit::window(Scope::Chat, &[Send, Edit], 1, 1),
        Limit::window(Scope::Group, &[Send, Edit], 20, 60),
        Limit::window(Scope::Account, &[Send, Edit], 30, 1),
        Limit::window(Scope::Chat, &[Typing, Draft], 20, 5),
        Limit::window(Scope::Chat, &[Typing, Draft], 40, 30),
    ],
    typing_lasts: Duration::from_secs(5),
    may_refuse_markup: |action| !action.plain && !action.message.source.is_empty(),
    refuses_unchanged: true,
    groups_move: true,
    ..USUAL
};

/// The server of a simulated Telegram, for [`tutur_simulator::Simulator::new`].
pub const SIMULATOR: &dyn Server = &Telegram;

struct Telegram;

fn is_group(chat: &str) -> bool {
    !is_digits(chat)
}

fn ok(result: Value) -> Reply {
    reply(200, json!({ "ok": true, "result": result }))
}

fn bot() -> Value {
    json!({ "id": BOT_ID, "is_bot": true, "first_name": "Simulated", "username": USERNAME })
}

fn number(id: &str) -> Value {
    id.parse::<i64>().map_or(Value::Null, Value::from)
}

fn chat(id: &str) -> Value {
    json!({ "id": number(id), "type": if is_group(id) { "supergroup" } else { "private" } })
}

impl Server for Telegram {
    fn platform(&self) -> &'static Platform {
        &crate::PLATFORM
    }

    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn is_authorized(&self, request: &Received) -> bool {
        request.path(&["file"]).first().and_then(|first| first.strip_prefix("bot")) == Some(TOKEN)
    }

    fn route(&self, request: &Received, world: &mut World) -> Route {
        let params = &request.params;
        if let ("GET", ["file", _, path @ ..]) = (request.method.as_str(), &request.path(&[])[..]) {
            return users::serve_file(path, world);
        }
        let method = request.path(&[]).get(1).copied().unwrap_or_default();
        let has_rich = !world.feed.conditions.contains(&Condition::NoRichMessages);
        let (kind, media) = match method {
            "sendRichMessage" if has_rich => (Send, None),
            "sendRichMessageDraft" if has_rich => (Draft, None),
            // It is answered as an action, so that the attempt shows among the calls.
            "sendRichMessage" | "sendRichMessageDraft" => {
                let mut action = Action::new(
                    if method.ends_with("Draft") { Draft } else { Send },
                    id(&params["chat_id"]).unwrap_or_default(),
                );
                action.require(false, Refusal::NoSuchMethod);
                action.message.rich = true;
                return Route::Act(action.into());
            }
            "sendMessage" => (Send, None),
            "editMessageText" => (Edit, None),
            "deleteMessage" => (Delete, None),
            "sendChatAction" => (Typing, None),
            "sendMessageDraft" => (Draft, None),
            "sendPhoto" => (Send, Some("photo")),
            "sendDocument" => (Send, Some("document")),
            "sendVideo" => (Send, Some("video")),
            "sendAudio" => (Send, Some("audio")),
            "getMe" => return Route::Reply(ok(bot())),
            "getFile" => return users::find_file(text(&params["file_id"]), world),
            "answerCallbackQuery" => return buttons::answer(params),
            "getUpdates" => {
                let offset = params["offset"].as_u64().unwrap_or_default() as usize;
                let feed = &mut world.feed;
                let wanted = Vec::from_iter(list(&params["allowed_updates"]).iter().map(|name| text(name).to_owned()));
                feed.wanted = Some(wanted).filter(|wanted| !wanted.is_empty());
                feed.taken = offset.saturating_sub(FIRST_UPDATE + feed.first).clamp(feed.taken, feed.events.len());
                let wait = Duration::from_secs(params["timeout"].as_u64().unwrap_or_default().min(50));
                return Route::Poll { from: feed.taken, wait };
            }
            _ => return Route::Refuse(Refusal::NoSuchMethod),
        };
        let mut action = aim(kind, params);
        buttons::read(&mut action, &structure(&params["reply_markup"]), world);
        if let Some(field) = media {
            attach(&mut action, request, field);
        }
        // An old server passes over a field that it does not know.
        if method.starts_with("sendRich") || (kind == Edit && has_rich && params.get("rich_message").is_some()) {
            action.require(params.get("text").is_none(), Refusal::Invalid("both text and rich_message are specified"));
            rich::write(&mut action, &params["rich_message"]);
        } else {
            write(&mut action, params, text(&params[if media.is_some() { "caption" } else { "text" }]));
        }
        Route::Act(action.into())
    }

    fn confirm(&self, action: &Action, done: &Done, _: &mut World) -> Reply {
        ok(match action.kind {
            Send | Edit => json!({ "message_id": number(&done.id), "chat": chat(&action.chat), "date": 0 }),
            _ => json!(true),
        })
    }

    fn refuse(&self, action: Option<&Action>, refusal: &Refusal) -> Reply {
        let kind = action.map(|action| action.kind);
        let bad = |why: &str| (400, format!("Bad Request: {why}"));
        let (status, description) = match refusal {
            Refusal::RateLimited(wait) => {
                let wait = whole_seconds(*wait);
                let description = format!("Too Many Requests: retry after {wait}");
                let parameters = json!({ "retry_after": wait });
                let body =
                    json!({ "ok": false, "error_code": 429, "description": description, "parameters": parameters });
                return reply(429, body);
            }
            Refusal::Moved(chat) => {
                let description = "Bad Request: group chat was upgraded to a supergroup chat";
                let parameters = json!({ "migrate_to_chat_id": number(chat) });
                return reply(400, json!({ "ok": false, "description": description, "parameters": parameters }));
            }
            Refusal::MayNotAttach => bad("not enough rights to send documents to the chat"),
            Refusal::Unauthorized => (401, "Unauthorized".to_owned()),
            Refusal::Blocked => (403, "Forbidden: bot was blocked by the user".to_owned()),
            Refusal::ChatNotFound => bad("chat not found"),
            Refusal::ThreadNotFound => bad("message thread not found"),
            Refusal::QuoteMissing => bad("message to be replied not found"),
            Refusal::MessageGone if kind == Some(Delete) => bad("message to delete not found"),
            Refusal::MessageGone => bad("message to edit not found"),
            Refusal::NotModified => bad("message is not modified: specified new message content is exactly the same"),
            Refusal::TooLong if kind == Some(Edit) => bad("MESSAGE_TOO_LONG"),
            Refusal::TooLong if action.is_some_and(|action| action.message.attachment.is_some()) => {
                bad("message caption is too long")
            }
            Refusal::TooLong => bad("message is too long"),
            Refusal::Empty => bad("message text is empty"),
            Refusal::Markup(why) => bad(&format!("can't parse entities: {why}")),
            Refusal::Media => bad("wrong file identifier/HTTP URL specified"),
            Refusal::Invalid(why) => bad(why),
            _ => (404, "Not Found: method not found".to_owned()),
        };
        reply(status, json!({ "ok": false, "error_code": status, "description": description }))
    }

    fn restarting(&self) -> Option<Reply> {
        Some(reply(500, json!({ "ok": false, "error_code": 500, "description": "Internal Server Error: restart" })))
    }

    fn said(&self, said: &Said, id: &str) -> Vec<Value> {
        users::updates(said, id)
    }

    fn pressed(&self, pressed: &Pressed) -> Option<Value> {
        Some(buttons::update(pressed))
    }

    fn stopped(&self, chat_id: &str, thread: Option<&str>, draft: u64) -> Option<Value> {
        let stop = json!({ "chat": chat(chat_id), "message_thread_id": thread.map(number), "draft_id": draft });
        Some(json!({ "stopped_message_generation": stop }))
    }

    fn batch(&self, events: &[Value], from: usize) -> Reply {
        let mut updates = events[..events.len().min(100)].to_vec();
        for (update, id) in updates.iter_mut().zip(FIRST_UPDATE + from..) {
            update["update_id"] = json!(id);
        }
        ok(updates.into())
    }
}

/// A form holds an object as JSON text.
fn structure(field: &Value) -> Value {
    field.as_str().map_or_else(|| field.clone(), |json| serde_json::from_str(json).unwrap_or_default())
}

fn aim(kind: CallKind, params: &Value) -> Action {
    let chat = id(&params["chat_id"]).unwrap_or_default();
    let mut action = Action::new(kind, &chat);
    action.require(chat.parse::<i64>().is_ok() || chat.starts_with('@'), Refusal::ChatNotFound);
    action.message.id = id(&params["message_id"]).unwrap_or_default();
    action.message.thread = id(&params["message_thread_id"]);
    if let Some(thread) = action.message.thread.clone() {
        action.require(is_digits(&thread) && (thread != "1" || !is_group(&chat)), Refusal::ThreadNotFound);
    }
    if chat == CHANNEL_DIRECT_MESSAGES {
        let in_topic = params["direct_messages_topic_id"] != Value::Null && action.message.thread.is_none();
        action.require(kind != Send || in_topic, Refusal::Invalid("channel direct messages topic must be specified"));
        action.require(kind != Typing, Refusal::Invalid("chat actions can't be sent to channel direct messages chats"));
    }
    let quote = structure(&params["reply_parameters"]);
    action.message.quote = id(&quote["message_id"]);
    action.quote_is_optional = quote["allow_sending_without_reply"] == true;
    action.message.link_preview = params["link_preview_options"]["is_disabled"] != true;
    action.message.silent = params["disable_notification"] == true || params["disable_notification"] == "true";
    if kind == Draft {
        action.key = params["draft_id"].as_i64().filter(|id| *id != 0).map(|id| id.to_string());
        action.require(action.key.is_some(), Refusal::Invalid("RANDOM_ID_INVALID"));
        action.require(params["chat_id"].is_u64(), Refusal::Invalid("TEXTDRAFT_PEER_INVALID"));
    }
    action.require(kind != Typing || params["action"] == "typing", Refusal::Invalid("wrong parameter action"));
    action
}

fn attach(action: &mut Action, request: &Received, field: &str) {
    let limit = if field == "photo" { 10 << 20 } else { 50 << 20 };
    let attachment = match &request.file {
        Some((name, file)) if name == field => file.clone(),
        _ => Attachment { name: text(&request.params[field]).to_owned(), size: None },
    };
    action.require(attachment.size != Some(0), Refusal::Invalid("file must be non-empty"));
    if let Some((width, height)) = png_size(&request.file_start).filter(|_| field == "photo") {
        let fits = width + height <= 10_000 && width.max(height) <= 20 * width.min(height);
        action.require(fits, Refusal::Invalid("PHOTO_INVALID_DIMENSIONS"));
    }
    action.require(attachment.size.map_or(is_web_url(&attachment.name), |n| (1..=limit).contains(&n)), Refusal::Media);
    action.message.attachment = Some(attachment);
}

fn png_size(start: &[u8]) -> Option<(u64, u64)> {
    let side = |at: usize| Some(u32::from_be_bytes(*start.get(at..)?.first_chunk()?).into());
    side(16).zip(side(20)).filter(|_| start.starts_with(b"\x89PNG"))
}

fn write(action: &mut Action, params: &Value, source: &str) {
    let mode = text(&params["parse_mode"]);
    action.plain = mode.is_empty() && !source.is_empty();
    action.require(matches!(mode, "" | "HTML"), Refusal::Invalid("unsupported parse_mode"));
    action.require(source.len() <= MAX_SOURCE_BYTES, Refusal::Invalid("text is too long"));
    let cleaned: String = (source.chars().filter(|c| !matches!(c, '\r' | '\u{2028}'..='\u{202E}')))
        .map(|c| if c.is_ascii_control() && c != '\n' { ' ' } else { c })
        .collect();
    action.show(source, if action.plain { Ok(Shown::plain(cleaned).trimmed()) } else { HTML.read(&cleaned) });
    let message = &mut action.message;
    message.spans.truncate(MAX_ENTITIES);
    let urls =
        message.spans.iter().filter_map(|span| if let Style::Link(url) = &span.style { Some(url) } else { None });
    let url_bytes: usize = urls.clone().map(String::len).sum();
    message.pings = urls.into_iter().any(|url| url.starts_with("tg://user")) || names_someone(message);
    action.size = message.text.chars().count();
    action.require(url_bytes <= MAX_URL_BYTES, Refusal::Invalid("ENTITIES_TOO_LONG"));
}

fn names_someone(message: &Message) -> bool {
    message.text.match_indices('@').any(|(at, _)| {
        let (before, after) = (&message.text[..at], &message.text[at + 1..]);
        let name = after.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
        let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
        let mut around = message.spans.iter().filter(|span| span.range.contains(&at));
        (2..=32).contains(&name)
            && !before.ends_with(|c: char| c.is_alphanumeric() || c == '_')
            && !word.contains("://")
            && !around.any(|span| matches!(span.style, Style::Code | Style::Pre(_) | Style::Link(_)))
    })
}

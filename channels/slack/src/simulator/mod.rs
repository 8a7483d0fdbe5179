//! Slack's Web API and Socket Mode.

mod blocks;
mod buttons;
mod cards;
mod users;

use serde_json::{Value, json};
use std::collections::HashSet;
use std::time::Duration;
use tutur_channel_core::CallKind::{Delete, Edit, Send, StreamAppend, StreamStart, StreamStop, Typing};
use tutur_channel_core::{Address, Platform};
use tutur_channel_core::{CallKind, Scope};
use tutur_simulator::server::*;
use tutur_simulator::{Attachment, Condition, Pressed, Said, Style, markup::Flavour};

const BOT_TOKEN: &str = "xoxb-simulated-bot-token";
const APP_TOKEN: &str = "xapp-simulated-app-token";
const BOT_USER: &str = "U0SIMBOT";
const TEAM: &str = "T0SIMTEAM";

/// A file shows in its channel only after the call that shares it has been answered.
const SHARING_TAKES: Duration = Duration::from_millis(400);

const MRKDWN: Flavour = Flavour {
    markers: &[("*", Style::Bold), ("_", Style::Italic), ("~", Style::Strike)],
    markdown: false,
    entities: true,
};

const RULES: Rules = Rules {
    credentials: &[("botToken", BOT_TOKEN), ("appToken", APP_TOKEN)],
    private_chat: "D0SIMUSER",
    group: "C0SIMGROUP",
    thread: Some("1700000000.000007"),
    user: "U0SIMUSER",
    message_id: |number| format!("{}.{:06}", 1_700_000_000 + number / 1_000_000, number % 1_000_000),
    is_group: |chat| !chat.starts_with('D'),
    // In bytes. Slack only advises it for a new message, and insists on it for an update.
    text_limit: 4000,
    limits: &[
        Limit::window(Scope::Chat, &[Send], 1, 1),
        Limit::window(Scope::Account, &[Edit], 50, 60),
        Limit::window(Scope::Account, &[Delete], 50, 60),
        Limit::window(Scope::Account, &[Typing], 50, 60),
        Limit::window(Scope::Account, &[StreamStart], 20, 60),
        Limit::window(Scope::Account, &[StreamAppend], 100, 60),
        Limit::window(Scope::Account, &[StreamStop], 20, 60),
    ],
    typing_lasts: Duration::from_secs(3600),
    sending_ends_typing: false,
    limits_kinds_apart: true,
    stream_pings: pings,
    may_refuse_markup: |action| action.message.rich,
    ..USUAL
};

/// The server of a simulated Slack, for [`tutur_simulator::Simulator::new`].
pub const SIMULATOR: &dyn Server = &Slack;

struct Slack;

fn ok(mut body: Value) -> Reply {
    body["ok"] = json!(true);
    reply(200, body)
}

impl Server for Slack {
    fn platform(&self) -> &'static Platform {
        &crate::PLATFORM
    }

    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn is_authorized(&self, request: &Received) -> bool {
        match request.path(&["api"])[..] {
            ["upload", _] => request.header("authorization").is_empty(),
            ["files-pri", _] => true,
            ["apps.connections.open"] => request.bears("Bearer", APP_TOKEN),
            _ => request.bears("Bearer", BOT_TOKEN),
        }
    }

    fn route(&self, request: &Received, world: &mut World) -> Route {
        let params = &request.params;
        let (kind, channel) = match request.path(&["api"])[..] {
            ["chat.postMessage"] => (Send, "channel"),
            ["chat.update"] => (Edit, "channel"),
            ["chat.delete"] => (Delete, "channel"),
            ["chat.startStream"] => (StreamStart, "channel"),
            ["chat.appendStream"] => (StreamAppend, "channel"),
            ["chat.stopStream"] => (StreamStop, "channel"),
            ["agents.sessions.setStatus"] => (Typing, "channel_id"),
            ["files.completeUploadExternal"] if text(&params["channel_id"]).starts_with('U') => {
                return Route::Refuse(Refusal::Invalid("invalid_arguments"));
            }
            ["files.completeUploadExternal"] if params["channels"].is_string() => (Send, "channels"),
            ["files.completeUploadExternal"] => (Send, "channel_id"),
            ["files.info"] if world.feed.conditions.contains(&Condition::MayNotReadFiles) => {
                return Route::Refuse(Refusal::Invalid("missing_scope"));
            }
            ["files.info" | "users.info" | "conversations.replies"] if request.is_json() => {
                return Route::Refuse(Refusal::Invalid("invalid_arguments"));
            }
            ["users.info"] => return users::find_user(params, world),
            ["conversations.replies"] => return users::find_replies(params, world),
            ["chat.postEphemeral"] => return buttons::post_ephemeral(params),
            ["files-pri", id] => return users::serve_file(id, request, world),
            ["files.info"] => {
                if let Some(file) = users::find_file(text(&params["file"]), world) {
                    return Route::Reply(ok(json!({ "file": file })));
                }
                if !world.uploads.contains_key(text(&params["file"])) {
                    return Route::Refuse(Refusal::Invalid("file_not_found"));
                }
                let shares =
                    if world.shows(text(&params["file"])) { json!({ "private": { "C": [{}] } }) } else { json!({}) };
                return Route::Reply(ok(json!({ "file": { "shares": shares } })));
            }
            ["files.getUploadURLExternal"] if request.is_json() || !is_digits(text(&params["length"])) => {
                return Route::Refuse(Refusal::Invalid("invalid_arguments"));
            }
            ["files.getUploadURLExternal"] => {
                let file = world.upload("F", Attachment { name: text(&params["filename"]).to_owned(), size: None });
                let url = request.link("http", &format!("upload/{file}"));
                return Route::Reply(ok(json!({ "upload_url": url, "file_id": file })));
            }
            ["upload", file] => {
                let stored = world.uploads.get_mut(file).map(|file| file.size = Some(request.body.len()));
                return Route::Reply(reply(if stored.is_some() { 200 } else { 404 }, "OK"));
            }
            ["auth.test"] => {
                return Route::Reply(ok(json!({ "user": "tutur_sim_bot", "user_id": BOT_USER, "team_id": TEAM })));
            }
            ["apps.connections.open"] => {
                return Route::Reply(ok(json!({ "url": request.link("ws", "link?ticket=1") })));
            }
            _ => return Route::Refuse(Refusal::NoSuchMethod),
        };
        let mut action = aim(kind, text(&params[channel]), params);
        if let Some(file) = params["files"][0]["id"].as_str() {
            let uploaded = world.uploads.get(file).filter(|file| file.size.is_some());
            action.require(uploaded.is_some(), Refusal::Invalid("file_not_found"));
            (action.message.id, action.message.attachment) = (file.to_owned(), uploaded.cloned());
            action.shows_after = SHARING_TAKES;
        }
        write(&mut action, params);
        if matches!(kind, StreamStart | StreamAppend | StreamStop) {
            cards::write(&mut action, params, world);
        }
        if kind == Edit && params["blocks"].is_null() {
            keep_blocks(&mut action, world);
        } else {
            show_blocks(&mut action, list(&params["blocks"]), world);
        }
        Route::Act(action.into())
    }

    fn confirm(&self, action: &Action, done: &Done, world: &mut World) -> Reply {
        if let (StreamAppend | StreamStop, Ok(message)) = (action.kind, world.chat(&action.chat).find(&done.id)) {
            // The world reads a stream without its tables and entities.
            let mut whole = Action::new(action.kind, "");
            if cards::holds_chunks(&message.source) {
                whole.message.text = cards::read(&message.source);
            } else {
                whole.show(&message.source, blocks::read_markdown(&message.source));
            }
            (message.text, message.spans) = (whole.message.text, whole.message.spans);
        }
        if action.kind == Send && world.feed.sessions > 0 {
            let said = Said::new(&action.chat, &action.message.text).by(BOT_USER).by_bot();
            world.feed.events.extend(self.said(&said, &done.id));
        }
        match action.message.attachment {
            Some(_) => ok(json!({ "files": [{ "id": done.id }] })),
            None => ok(json!({ "channel": action.chat, "ts": done.id })),
        }
    }

    fn refuse(&self, _: Option<&Action>, refusal: &Refusal) -> Reply {
        let error = match refusal {
            Refusal::RateLimited(wait) => {
                let body = json!({ "ok": false, "error": "ratelimited" });
                return with_header(reply(429, body), "retry-after", whole_seconds(*wait));
            }
            Refusal::Unauthorized => "invalid_auth",
            Refusal::Blocked => "not_in_channel",
            Refusal::ChatNotFound => "channel_not_found",
            Refusal::MessageGone => "message_not_found",
            Refusal::TooLong => "msg_too_long",
            Refusal::MayNotAttach => "missing_scope",
            Refusal::Markup(_) => "invalid_blocks",
            Refusal::Empty => "no_text",
            Refusal::StillStreaming => "streaming_state_conflict",
            Refusal::NotStreaming => "message_not_in_streaming_state",
            Refusal::Stopped => "stopped_by_user",
            Refusal::Invalid(error) => error,
            _ => "unknown_method",
        };
        reply(200, json!({ "ok": false, "error": error }))
    }

    /// Slack shows typing, and streams, only in a thread.
    fn complete_address(&self, address: Address) -> Address {
        address.with_thread((RULES.message_id)(41)).with_sender(RULES.user).with_team(TEAM)
    }

    fn said(&self, said: &Said, id: &str) -> Vec<Value> {
        users::events(said, id)
    }

    fn pressed(&self, pressed: &Pressed) -> Option<Value> {
        Some(buttons::block_actions(pressed))
    }

    fn stopped(&self, chat: &str, thread: Option<&str>, number: u64) -> Option<Value> {
        Some(json!({
            "type": "agent_session_stopped",
            "channel": chat,
            "thread_ts": thread,
            "user": RULES.user,
            "event_ts": (RULES.message_id)(number),
        }))
    }

    fn session(&self, request: &Received) -> Option<Box<dyn Session>> {
        (request.url.query() == Some("ticket=1")).then(|| Box::new(SocketMode::default()) as _)
    }
}

fn pings(source: &str) -> bool {
    ["<@U", "<@W", "<!here", "<!channel", "<!everyone", "<!subteam^"].iter().any(|ping| source.contains(ping))
}

fn aim(kind: CallKind, channel: &str, params: &Value) -> Action {
    // Only a new message may name a user in place of the direct message's channel.
    let chat = channel.strip_prefix('U').filter(|_| kind == Send).map_or(channel.to_owned(), |user| format!("D{user}"));
    let mut action = Action::new(kind, &chat);
    action.require(chat.starts_with(['C', 'D', 'G']), Refusal::ChatNotFound);
    text(&params["ts"]).clone_into(&mut action.message.id);
    action.message.thread = params["thread_ts"].as_str().map(str::to_owned);
    action.stops_typing = kind == Typing && params["status"] != "processing";
    if matches!(kind, StreamStart | Typing) {
        action.require(params["thread_ts"].is_string(), Refusal::Invalid("invalid_arguments"));
    }
    if kind == StreamStart && (RULES.is_group)(&chat) {
        action.require(params["recipient_user_id"].is_string(), Refusal::Invalid("missing_recipient_user_id"));
        action.require(params["recipient_team_id"].is_string(), Refusal::Invalid("missing_recipient_team_id"));
    }
    action
}

fn write(action: &mut Action, params: &Value) {
    let (mrkdwn, markdown) = (params["text"].as_str().or(params["initial_comment"].as_str()), &params["markdown_text"]);
    action.require(mrkdwn.is_none() || markdown.is_null(), Refusal::Invalid("markdown_text_conflict"));
    action.plain = params["mrkdwn"] == false;
    let source = mrkdwn.unwrap_or(text(markdown));
    let shown = match mrkdwn {
        Some(_) if action.plain => Ok(MRKDWN.literal(source)),
        Some(_) => Ok(MRKDWN.read(source)),
        None => blocks::read_markdown(source),
    };
    action.show(source, shown);
    action.size = source.len();
    // An update links names unless told not to.
    let links_names = params["link_names"] == true || (action.kind == Edit && params["parse"] != "none");
    action.message.pings = pings(source) || (links_names && source.contains('@'));
    action.message.link_preview =
        action.kind == Send && (params["unfurl_links"] != false || params["unfurl_media"] != false);
}

/// Blocks show in place of the text.
fn show_blocks(action: &mut Action, blocks: &[Value], world: &World) {
    let (actions, shown): (Vec<_>, Vec<_>) = blocks.iter().cloned().partition(|block| block["type"] == "actions");
    actions.iter().for_each(|block| buttons::read(action, block, world));
    match &shown[..] {
        [] if actions.is_empty() => {}
        [] => action.message.text.clear(),
        [block] if buttons::show_text(action, block) => {}
        _ => {
            let is_taken = !world.feed.conditions.contains(&Condition::NoRichMessages);
            action.require(is_taken, Refusal::Invalid("invalid_blocks"));
            blocks::show(action, &shown.into(), actions.len());
        }
    }
}

/// An update that leaves `blocks` out changes only the text behind them.
fn keep_blocks(action: &mut Action, world: &mut World) {
    if let Some(old) =
        world.chat(&action.chat).find(&action.message.id).ok().filter(|old| old.rich || !old.buttons.is_empty())
    {
        action.message = old.clone();
    }
}

/// An event that is not acknowledged comes again on the next connection.
#[derive(Default)]
struct SocketMode {
    next: usize,
    /// The events that were acknowledged ahead of an earlier one.
    acknowledged: HashSet<usize>,
}

impl Session for SocketMode {
    fn hello(&mut self, feed: &mut Feed) -> Option<Frame> {
        feed.sessions += 1;
        self.next = feed.taken;
        Some(Frame::Json(json!({ "type": "hello" })))
    }

    fn hear(&mut self, frame: &Value, feed: &mut Feed) -> Vec<Frame> {
        let index = text(&frame["envelope_id"]).strip_prefix("envelope").and_then(|it| it.parse::<usize>().ok());
        if let Some(index) = index.filter(|index| *index < self.next) {
            buttons::acknowledge(&feed.events[index].clone(), feed);
            self.acknowledged.insert(index);
        }
        while self.acknowledged.remove(&feed.taken) {
            feed.taken += 1;
        }
        Vec::new()
    }

    fn news(&mut self, feed: &Feed) -> Vec<Frame> {
        let envelope = |index: usize| {
            let event = &feed.events[index];
            let (kind, payload) = match event["command"] {
                _ if event["type"] == "block_actions" => ("interactive", event.clone()),
                Value::Null => ("events_api", json!({ "type": "event_callback", "team_id": TEAM, "event": event })),
                _ => ("slash_commands", event.clone()),
            };
            Frame::Json(json!({ "type": kind, "envelope_id": format!("envelope{index}"), "payload": payload }))
        };
        (std::mem::replace(&mut self.next, feed.events.len())..feed.events.len()).map(envelope).collect()
    }

    fn last_news(&mut self, feed: &mut Feed) -> Vec<Frame> {
        feed.taken = feed.events.len();
        self.news(feed)
    }

    fn is_ready(&self) -> bool {
        true
    }

    fn goodbye(&self) -> Frame {
        Frame::Json(json!({ "type": "disconnect", "reason": "refresh_requested" }))
    }
}

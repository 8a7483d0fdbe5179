//! The Bot Framework's connector for Teams, with its sign-in and its signing keys.

mod activity;
mod cards;
mod identity;
mod users;

use serde_json::{Value, json};
use std::time::Duration;
use tutur_channel_core::CallKind::{self, Delete, Edit, Send, StreamAppend, StreamStart, StreamStop};
use tutur_channel_core::{Bytes, Platform, Scope, http};
use tutur_simulator::server::*;
use tutur_simulator::{Pressed, Said};

const APP_ID: &str = "00000000-aaaa-4aaa-8aaa-000000000b07";
const PASSWORD: &str = "simulated~teams.secret";
const TENANT: &str = "00000000-bbbb-4bbb-8bbb-000000000001";
/// The first segment of the service URL that webhooks name. The address for any region has none here.
const REGION: &str = "amer";
/// Microsoft does not say whether typing counts.
const ALL: &[CallKind] = &[Send, Edit, Delete, StreamStart, StreamAppend, StreamStop];

const RULES: Rules = Rules {
    credentials: &[("appPassword", PASSWORD), ("appId", APP_ID), ("tenantId", TENANT)],
    other_root_keys: &["loginRoot", "keysRoot"],
    private_chat: "a:1SimulatedChat",
    group: "19:simulated@thread.tacv2",
    thread: Some("1700000000007"),
    user: "29:1SimulatedUser",
    message_id: |number| (1_700_000_000_000 + number).to_string(),
    is_group: |chat| !chat.starts_with("a:"),
    // 100 KB as UTF-16.
    text_limit: 51_200,
    limits: &[
        Limit::window(Scope::Chat, ALL, 7, 1),
        Limit::window(Scope::Chat, ALL, 8, 2),
        Limit::window(Scope::Chat, ALL, 60, 30),
        Limit::window(Scope::Chat, ALL, 1800, 3600),
        Limit::window(Scope::Chat, &[StreamStart, StreamAppend, StreamStop], 1, 1),
        Limit::window(Scope::Account, ALL, 50, 1),
    ],
    typing_lasts: Duration::from_secs(8),
    growing_streams: Some(GrowingStreams { life: Duration::from_secs(120), must_extend: true, one_at_a_time: true }),
    may_refuse_markup: |action| action.message.rich && matches!(action.kind, Send | Edit),
    events_in_a_webhook: 1,
    ..USUAL
};

/// The server of a simulated Microsoft Teams, for [`tutur_simulator::Simulator::new`].
///
/// An event that is pushed may have the member `_claims`, whose members replace those of its webhook's token.
pub const SIMULATOR: &dyn Server = &Teams;

struct Teams;

fn json_reply(status: u16, body: Value) -> Reply {
    with_header(reply(status, body), "content-type", "application/json; charset=utf-8")
}

impl Server for Teams {
    fn platform(&self) -> &'static Platform {
        &crate::PLATFORM
    }

    fn rules(&self) -> &'static Rules {
        &RULES
    }

    /// The connector's tokens are checked where the world is at hand. No other address has any business with one.
    fn is_authorized(&self, request: &Received) -> bool {
        request.path(&[REGION]).first() == Some(&"v3") || request.header("authorization").is_empty()
    }

    fn route(&self, request: &Received, world: &mut World) -> Route {
        let has_token = identity::has_good_token(request, world);
        let (kind, conversation, id) = match (request.method.as_str(), &request.path(&[REGION])[..]) {
            ("POST", [tenant, "oauth2", "v2.0", "token"]) => {
                return Route::Reply(identity::sign_in(tenant, request, world));
            }
            ("GET", ["v1", ".well-known", "keys"]) => return Route::Reply(identity::keys(world)),
            ("GET", ["v3", "attachments", _, "views", "original"]) if !has_token => {
                return Route::Refuse(Refusal::Unauthorized);
            }
            ("GET", ["v3", "attachments", id, "views", "original"] | ["onedrive", id]) => {
                return Route::Reply(world.feed.files.get(*id).map_or_else(|| reply(404, ""), |file| file.reply()));
            }
            ("PUT", ["onedrive", id]) => return cards::upload(id, request),
            ("POST", ["v3", "conversations", conversation, "activities"]) => (Send, *conversation, ""),
            ("PUT", ["v3", "conversations", conversation, "activities", id]) => (Edit, *conversation, *id),
            ("DELETE", ["v3", "conversations", conversation, "activities", id]) => (Delete, *conversation, *id),
            _ => return Route::Refuse(Refusal::NoSuchMethod),
        };
        let (chat, thread) = conversation.split_once(";messageid=").map_or((conversation, None), |(a, b)| (a, Some(b)));
        let mut action = Action::new(kind, chat);
        action.require(has_token, Refusal::Unauthorized);
        action.require(chat.starts_with("a:") || chat.starts_with("19:"), Refusal::ChatNotFound);
        action.require(thread.is_none_or(is_digits), Refusal::ChatNotFound);
        (action.message.id, action.message.thread) = (id.to_owned(), thread.map(str::to_owned));
        if kind != Delete {
            action.require(request.is_json(), Refusal::Invalid("The body is no JSON"));
            activity::read(&mut action, &request.params, world);
        }
        Route::Act(action.into())
    }

    fn confirm(&self, action: &Action, done: &Done, world: &mut World) -> Reply {
        // A quote is part of the text, so an edit without it takes it away.
        let chat = world.chat(&action.chat);
        let quote = action.message.quote.clone().filter(|quote| !chat.deleted.contains(quote));
        if let (Edit, Ok(message)) = (action.kind, chat.find(&done.id)) {
            message.quote = quote;
        }
        match action.kind {
            Send | StreamStart => json_reply(201, json!({ "id": done.id })),
            Edit => json_reply(200, json!({ "id": done.id })),
            Delete => reply(200, ""),
            _ => json_reply(202, json!({})),
        }
    }

    fn refuse(&self, action: Option<&Action>, refusal: &Refusal) -> Reply {
        let error = |status, code: &str, message: &str| {
            json_reply(status, json!({ "error": { "code": code, "message": message } }))
        };
        let of_stream = |message| error(403, "ContentStreamNotAllowed", message);
        let streams = action.is_some_and(|action| matches!(action.kind, StreamStart | StreamAppend | StreamStop));
        match refusal {
            Refusal::RateLimited(wait) => {
                with_header(error(429, "Throttled", "API calls quota exceeded"), "retry-after", whole_seconds(*wait))
            }
            Refusal::Unauthorized => {
                json_reply(401, json!({ "message": "Authorization has been denied for this request." }))
            }
            Refusal::Blocked => error(403, "ConversationBlockedByUser", "User blocked the conversation with the bot."),
            Refusal::ChatNotFound => error(404, "ConversationNotFound", "Conversation not found."),
            Refusal::MessageGone => error(404, "ActivityNotFoundInConversation", "Conversation not found."),
            Refusal::MayNotAttach => error(403, "NotEnoughPermissions", "The bot may not send files."),
            Refusal::TooLong if streams => of_stream("Message size too large"),
            Refusal::TooLong | Refusal::Media => error(413, "MessageSizeTooBig", "Message size too large."),
            Refusal::StillStreaming if streams => of_stream("Content stream is not allowed"),
            Refusal::NotStreaming => {
                of_stream("Content stream is not allowed on an already completed streamed message")
            }
            Refusal::StreamExpired => of_stream("Content stream finished due to exceeded streaming time."),
            Refusal::Stopped => of_stream("Content stream was canceled by user"),
            Refusal::NotAnExtension => {
                of_stream("Request streamed content should contain the previously streamed content")
            }
            Refusal::OutOfOrder => error(
                202,
                "ContentStreamSequenceOrderPreConditionFailed",
                "PreCondition failed exception when processing streaming activity.",
            ),
            Refusal::Invalid(why @ activity::NO_STREAM) => of_stream(why),
            Refusal::Invalid(why) => error(400, "BadArgument", why),
            Refusal::NoSuchMethod => reply(404, ""),
            _ => error(400, "BadSyntax", "Bad format of the activity"),
        }
    }

    fn said(&self, said: &Said, id: &str) -> Vec<Value> {
        vec![users::message(said, id)]
    }

    fn pressed(&self, pressed: &Pressed) -> Option<Value> {
        Some(users::press(pressed))
    }

    /// Teams makes no request without an activity, so one that means nothing stands in.
    fn webhook(&self, events: &[Value], world: &mut World) -> Option<http::Request<Bytes>> {
        let mut activity =
            json!({ "type": "typing", "channelId": "msteams", "serviceUrl": format!("{}/{REGION}/", world.root) });
        let members = events.first().and_then(Value::as_object).into_iter().flatten();
        activity.as_object_mut()?.extend(members.map(|(name, value)| (name.clone(), value.clone())));
        let claims = activity.as_object_mut()?.remove("_claims").unwrap_or_default();
        if let Some(Value::String(path)) =
            activity.pointer_mut("/value/uploadInfo/uploadUrl").filter(|url| !is_web_url(text(url)))
        {
            path.insert_str(0, &world.root);
        }
        let token = identity::webhook_token(&activity["serviceUrl"], &claims, world)?;
        let request = http::Request::post("/").header("content-type", "application/json");
        request.header("authorization", format!("Bearer {token}")).body(activity.to_string().into()).ok()
    }
}

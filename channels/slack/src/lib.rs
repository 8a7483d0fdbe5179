#![doc = include_str!("../README.md")]

mod blocks;
mod buttons;
mod calls;
mod cards;
mod dialect;
mod errors;
mod events;
mod inbound;
mod look_up;
mod markdown;
mod message;
#[cfg(feature = "simulator")]
mod simulator;
mod tokens;
mod wire;

#[cfg(feature = "simulator")]
pub use simulator::SIMULATOR;

use std::sync::Arc;
use std::time::Duration;
use tutur_channel_core::{
    Budget, CallKind, Channel, CredentialKey, Credentials, Failure, NativeStreaming, Platform, Profile, Scope,
    Transport, http::HeaderValue,
};
use tutur_transport::{Api, People, authorization};

/// An update takes no more, though a new message would.
const TEXT_LIMIT: usize = 4000;

/// Slack, under the id `slack`.
pub const PLATFORM: Platform = Platform::new(
    "slack",
    &[
        CredentialKey::secret("botToken", "SLACK_BOT_TOKEN"),
        CredentialKey::secret("appToken", "SLACK_APP_TOKEN").for_receiving(),
        CredentialKey::address("apiRoot", "SLACK_API_ROOT").optional(),
    ],
    profile,
    connect,
);

fn profile() -> Profile {
    let tier = |kind, calls| Budget::window(Scope::Account, calls, Duration::from_secs(60)).only(&[kind]);
    let mut profile = Profile::default();
    profile.dialect = &dialect::SlackMrkdwn;
    profile.text_limit = TEXT_LIMIT;
    profile.caption_limit = TEXT_LIMIT;
    profile.coalesce_min = Some(1500);
    profile.edits = true;
    profile.buttons = Some(buttons::LIMITS);
    profile.rich_messages = true;
    profile.native = Some(NativeStreaming::Append);
    profile.task_cards = true;
    profile.typing = Some(Duration::from_secs(3600));
    profile.typing_needs_stop = true;
    profile.budgets = vec![
        Budget::window(Scope::Chat, 1, Duration::from_secs(1)).only(&[CallKind::Send]),
        tier(CallKind::Edit, 50),
        tier(CallKind::Delete, 50),
        tier(CallKind::Typing, 50),
        tier(CallKind::StreamStart, 20),
        tier(CallKind::StreamAppend, 100),
        tier(CallKind::StreamStop, 20),
    ];
    profile
}

fn connect(credentials: &Credentials, transport: Transport) -> Result<Arc<dyn Channel>, Failure> {
    let api = Api::new("Slack", ("apiRoot", "https://slack.com/api"), credentials, transport)?
        .hiding(["botToken", "appToken"].into_iter().filter_map(|name| credentials.get(name)));
    let app = credentials.get("appToken").map(|_| authorization(credentials, "Bearer", "appToken")).transpose()?;
    let bot = authorization(credentials, "Bearer", "botToken")?;
    Ok(Arc::new(Slack { api, app, bot, people: People::default() }))
}

struct Slack {
    api: Api,
    bot: HeaderValue,
    app: Option<HeaderValue>,
    people: People,
}

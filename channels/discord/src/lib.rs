#![doc = include_str!("../README.md")]

mod buttons;
mod calls;
mod dialect;
mod errors;
mod inbound;
mod message;
mod session;
#[cfg(feature = "simulator")]
mod simulator;
mod tokens;
mod wire;

#[cfg(feature = "simulator")]
pub use simulator::SIMULATOR;

use secrecy::SecretString;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Mutex;
use tutur_channel_core::{
    Budget, CallKind, Channel, CredentialKey, Credentials, Failure, Platform, Profile, Scope, Transport,
    http::HeaderValue,
};
use tutur_transport::{Api, authorization};

const TEXT_LIMIT: usize = 2000;

/// Discord, under the id `discord`.
pub const PLATFORM: Platform = Platform::new(
    "discord",
    &[
        CredentialKey::secret("token", "DISCORD_BOT_TOKEN"),
        CredentialKey::address("apiRoot", "DISCORD_API_ROOT").optional(),
    ],
    profile,
    connect,
);

fn profile() -> Profile {
    use CallKind::{Delete, Edit, Send, Typing};
    let route = |kind| Budget::window(Scope::Chat, 5, Duration::from_secs(5)).only(&[kind]);
    let global = Budget::window(Scope::Account, 50, Duration::from_secs(1)).only(&[Send, Edit, Delete, Typing]);
    let mut profile = Profile::default();
    profile.dialect = &dialect::DiscordMarkdown;
    profile.text_limit = TEXT_LIMIT;
    profile.chunk_limit = TEXT_LIMIT;
    profile.caption_limit = TEXT_LIMIT;
    profile.max_lines = Some(17);
    profile.coalesce_min = Some(1500);
    profile.edits = true;
    profile.buttons = Some(buttons::LIMITS);
    profile.typing = Some(Duration::from_secs(10));
    profile.idempotent_for = Duration::from_secs(120);
    profile.budgets = vec![route(Send), route(Edit), route(Delete), route(Typing), global];
    profile
}

fn connect(credentials: &Credentials, transport: Transport) -> Result<Arc<dyn Channel>, Failure> {
    let api = Api::new("Discord", ("apiRoot", "https://discord.com/api/v10"), credentials, transport)?
        .hiding(credentials.get("token"));
    Ok(Arc::new(Discord {
        api,
        authorization: authorization(credentials, "Bot", "token")?,
        token: credentials.get("token").unwrap_or_default().into(),
        gateway: Mutex::default(),
        roles: Mutex::default(),
    }))
}

struct Discord {
    api: Api,
    authorization: HeaderValue,
    token: SecretString,
    gateway: Mutex<inbound::Gateway>,
    /// For roles that have been mentioned, whether each is the bot's own.
    roles: Mutex<HashMap<String, bool>>,
}

#![doc = include_str!("../README.md")]

mod calls;
mod card;
mod dialect;
mod errors;
mod files;
mod inbound;
mod jwt;
mod mentions;
mod service_urls;
mod sign_in;
#[cfg(feature = "simulator")]
mod simulator;
mod waiting_files;
mod webhook;
mod wire;

#[cfg(feature = "simulator")]
pub use simulator::SIMULATOR;

use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;
use tutur_channel_core::CallKind::{StreamAppend, StreamStart, StreamStop, Typing};
use tutur_channel_core::{
    AccountNotes, Budget, Channel, CredentialKey, Credentials, Failure, MessageId, NativeStreaming, Platform, Profile,
    Scope, Transport,
};
use tutur_transport::{Api, Recent};

/// Microsoft advises 80 KB of UTF-16 for a whole message.
const TEXT_LIMIT: usize = 40_000;

/// Microsoft Teams, under the id `msteams`.
pub const PLATFORM: Platform = Platform::new(
    "msteams",
    &[
        CredentialKey::plain("appId", "MSTEAMS_APP_ID"),
        CredentialKey::secret("appPassword", "MSTEAMS_APP_PASSWORD"),
        CredentialKey::plain("tenantId", "MSTEAMS_TENANT_ID"),
        CredentialKey::address("apiRoot", "MSTEAMS_API_ROOT").optional(),
        CredentialKey::address("loginRoot", "MSTEAMS_LOGIN_ROOT").optional(),
        CredentialKey::address("keysRoot", "MSTEAMS_KEYS_ROOT").optional(),
    ],
    profile,
    connect,
);

fn profile() -> Profile {
    let window = |scope, calls, seconds| Budget::window(scope, calls, Duration::from_secs(seconds));
    let mut profile = Profile::default();
    profile.dialect = &dialect::TeamsMarkdown;
    profile.text_limit = TEXT_LIMIT;
    profile.caption_limit = TEXT_LIMIT;
    profile.edits = true;
    profile.link_previews = false;
    profile.webhooks = true;
    profile.rich_messages = true;
    profile.buttons = Some(card::LIMITS);
    profile.native = Some(NativeStreaming::Grow(Duration::from_secs(120)));
    profile.typing = Some(Duration::from_secs(8));
    profile.budgets = vec![
        window(Scope::Chat, 7, 1),
        window(Scope::Chat, 8, 2),
        window(Scope::Chat, 60, 30),
        window(Scope::Chat, 1800, 3600),
        window(Scope::Chat, 1, 1).only(&[StreamStart, StreamAppend, StreamStop]),
        window(Scope::Account, 50, 1),
        window(Scope::Account, 10, 1).only(&[Typing]),
    ];
    profile
}

fn connect(credentials: &Credentials, transport: Transport) -> Result<Arc<dyn Channel>, Failure> {
    let api = |root| {
        Api::new("Teams", root, credentials, transport.clone()).map(|it| it.hiding(credentials.get("appPassword")))
    };
    let app_id = credentials.get("appId").unwrap_or_default();
    Ok(Arc::new(Teams {
        api: api(("apiRoot", "https://smba.trafficmanager.net/teams"))?,
        sign_in: sign_in::SignIn::new(api(("loginRoot", "https://login.microsoftonline.com"))?, credentials)?,
        verifier: jwt::Verifier::new(api(("keysRoot", "https://login.botframework.com"))?, app_id),
        bot_id: format!("28:{app_id}"),
        notes: RwLock::default(),
        service_urls: Recent::default(),
        quotes: Recent::default(),
        waiting_files: Default::default(),
    }))
}

struct Teams {
    /// Its root serves the chats whose own service URL is not known.
    api: Api,
    sign_in: sign_in::SignIn,
    verifier: jwt::Verifier,
    bot_id: String,
    notes: RwLock<Option<Arc<dyn AccountNotes>>>,
    /// By chat.
    service_urls: Recent<String, service_urls::Known>,
    /// What a message quotes, by its chat and id. A quote is part of the text, so an edit has to repeat it.
    quotes: Recent<(String, MessageId), MessageId>,
    waiting_files: waiting_files::WaitingFiles,
}

impl Teams {
    fn notes(&self) -> Option<Arc<dyn AccountNotes>> {
        self.notes.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// Whether a chat is between the bot and one person.
fn is_personal(chat: &str) -> bool {
    chat.starts_with("a:")
}

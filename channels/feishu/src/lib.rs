#![doc = include_str!("../README.md")]

mod calls;
mod card;
mod content;
mod dialect;
mod errors;
mod events;
mod frame;
mod inbound;
mod look_up;
mod memory;
mod session;
#[cfg(feature = "simulator")]
mod simulator;
mod streams;
mod wire;

#[cfg(feature = "simulator")]
pub use simulator::SIMULATOR;

use std::sync::{Arc, RwLock};
use std::time::Duration;
use tutur_channel_core::CallKind::{Delete, Edit, Send, StreamAppend, StreamStart, StreamStop};
use tutur_channel_core::{
    AccountNotes, Budget, ButtonLimits, CallKind, Channel, CredentialKey, Credentials, Failure, FailureKind,
    NativeStreaming, Platform, Profile, Scope, Transport,
};
use tutur_transport::{AccessToken, Api, People, Recent, authorization};

/// A request with a card holds 30 KB. The rest is left for the card around the text.
const TEXT_LIMIT: usize = 28_000;
/// Ten buttons with the longest labels take under 8 KB.
const BUTTONS: ButtonLimits = ButtonLimits::new(10, 80, 20_000);

/// Feishu and Lark, under the id `feishu`.
pub const PLATFORM: Platform = Platform::new(
    "feishu",
    &[
        CredentialKey::plain("appId", "FEISHU_APP_ID"),
        CredentialKey::secret("appSecret", "FEISHU_APP_SECRET"),
        CredentialKey::plain("domain", "FEISHU_DOMAIN").optional().inherited(),
        CredentialKey::address("apiRoot", "FEISHU_API_ROOT").optional(),
    ],
    profile,
    connect,
);

fn profile() -> Profile {
    let window = |scope, calls, seconds, kinds| Budget::window(scope, calls, Duration::from_secs(seconds)).only(kinds);
    // Each route has its own limits. A stream's end is two calls to its card, which takes ten a second.
    let routes: [&[CallKind]; 4] = [&[Send, StreamStart], &[Edit], &[StreamAppend, StreamStop], &[Delete]];
    let budgets = |kinds| {
        [
            window(Scope::Chat, 5, 1, kinds),
            window(Scope::Account, 50, 1, kinds),
            window(Scope::Account, 1000, 60, kinds),
        ]
    };
    let mut profile = Profile::default();
    profile.dialect = &dialect::CardMarkdown;
    profile.text_limit = TEXT_LIMIT;
    // 4,000 Chinese characters.
    profile.chunk_limit = 12_000;
    profile.edits = true;
    profile.link_previews = false;
    profile.buttons = Some(BUTTONS);
    profile.native = Some(NativeStreaming::Grow(Duration::from_secs(600)));
    // The platform keeps a `uuid` for an hour, and a repeat needs time to get there.
    profile.idempotent_for = Duration::from_secs(55 * 60);
    profile.budgets = routes.into_iter().flat_map(budgets).collect();
    profile
}

fn connect(credentials: &Credentials, transport: Transport) -> Result<Arc<dyn Channel>, Failure> {
    let root = match credentials.get("domain").unwrap_or("feishu") {
        "feishu" => "https://open.feishu.cn",
        "lark" => "https://open.larksuite.com",
        url if url.starts_with("https://") => url,
        _ => {
            let advice = "Feishu's domain must be feishu, lark, or the https:// address of a private deployment";
            return Err(Failure::new(FailureKind::Permanent("refused"), advice));
        }
    };
    let api = Api::new("Feishu", ("apiRoot", root), credentials, transport)?.hiding(credentials.get("appSecret"));
    // Neither goes in a header, but this finds a value that was copied with something around it.
    for name in ["appId", "appSecret"] {
        authorization(credentials, "Bearer", name)?;
    }
    Ok(Arc::new(Feishu {
        api,
        credentials: credentials.clone(),
        token: Default::default(),
        notes: Default::default(),
        messages: Default::default(),
        people: Default::default(),
    }))
}

struct Feishu {
    api: Api,
    credentials: Credentials,
    token: AccessToken,
    notes: RwLock<Option<Arc<dyn AccountNotes>>>,
    /// By a message's id, or by the key of a stream's start.
    messages: Recent<String, memory::Known>,
    people: People,
}

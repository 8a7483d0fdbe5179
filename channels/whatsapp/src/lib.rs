#![doc = include_str!("../README.md")]

mod buttons;
mod calls;
mod dialect;
mod errors;
mod files;
mod inbound;
mod quotable;
#[cfg(feature = "simulator")]
mod simulator;
mod webhook;
mod wire;

#[cfg(feature = "simulator")]
pub use simulator::SIMULATOR;

use secrecy::SecretString;
use std::sync::Arc;
use std::time::Duration;
use tutur_channel_core::{
    Budget, CallKind, Channel, CredentialKey, Credentials, Failure, Platform, Profile, RecentMessages, Scope,
    TableStyle, Transport, http::HeaderValue,
};
use tutur_transport::{Api, authorization};

/// WhatsApp, under the id `whatsapp`.
pub const PLATFORM: Platform = Platform::new(
    "whatsapp",
    &[
        CredentialKey::secret("accessToken", "WHATSAPP_ACCESS_TOKEN"),
        CredentialKey::plain("phoneNumberId", "WHATSAPP_PHONE_NUMBER_ID"),
        CredentialKey::secret("appSecret", "WHATSAPP_APP_SECRET").for_receiving(),
        CredentialKey::secret("verifyToken", "WHATSAPP_VERIFY_TOKEN").for_receiving(),
        CredentialKey::address("apiRoot", "WHATSAPP_API_ROOT").optional(),
    ],
    profile,
    connect,
);

fn profile() -> Profile {
    let mut profile = Profile::default();
    profile.dialect = &dialect::WhatsAppMarkup;
    profile.text_limit = 4096;
    profile.caption_limit = 1024;
    profile.tables = TableStyle::Bullets;
    profile.webhooks = true;
    profile.buttons = Some(buttons::LIMITS);
    profile.typing = Some(Duration::from_secs(25));
    profile.budgets = vec![
        Budget::bucket(Scope::Chat, 45, Duration::from_secs(45 * 6)),
        Budget::window(Scope::Account, 80, Duration::from_secs(1)),
        Budget::window(Scope::Account, 20, Duration::from_secs(1)).only(&[CallKind::Typing]),
    ];
    profile
}

fn connect(credentials: &Credentials, transport: Transport) -> Result<Arc<dyn Channel>, Failure> {
    let api = Api::new("WhatsApp", ("apiRoot", "https://graph.facebook.com/v26.0"), credentials, transport)?
        .hiding(["accessToken", "appSecret", "verifyToken"].into_iter().filter_map(|name| credentials.get(name)));
    Ok(Arc::new(WhatsApp {
        api,
        authorization: authorization(credentials, "Bearer", "accessToken")?,
        number_id: credentials.get("phoneNumberId").unwrap_or_default().to_owned(),
        app_secret: credentials.get("appSecret").map(SecretString::from),
        verify_token: credentials.get("verifyToken").map(SecretString::from),
        seen: RecentMessages::default(),
        with_files: quotable::MessagesWithFiles::default(),
    }))
}

struct WhatsApp {
    api: Api,
    authorization: HeaderValue,
    number_id: String,
    app_secret: Option<SecretString>,
    verify_token: Option<SecretString>,
    /// Webhooks are retried for days.
    seen: RecentMessages,
    with_files: quotable::MessagesWithFiles,
}

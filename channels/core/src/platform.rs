//! A platform, and the credentials that connect to it.

use crate::{Channel, Failure, FailureKind, Profile, Transport};
use secrecy::{ExposeSecret, SecretString};
use std::{collections::BTreeMap, fmt, sync::Arc};

/// A chat platform that has an adapter.
#[derive(Clone, Copy, Debug)]
pub struct Platform {
    id: &'static str,
    credentials: &'static [CredentialKey],
    profile: fn() -> Profile,
    connect: fn(&Credentials, Transport) -> Connected,
}

type Connected = Result<Arc<dyn Channel>, Failure>;

impl Platform {
    /// A platform with this [`id`](Self::id).
    ///
    /// `connect` makes an account's adapter without any I/O. It is called only when every required credential is set.
    pub const fn new(
        id: &'static str,
        credentials: &'static [CredentialKey],
        profile: fn() -> Profile,
        connect: fn(&Credentials, Transport) -> Connected,
    ) -> Self {
        Self { id, credentials, profile, connect }
    }

    /// Its key under `channels`, such as `telegram`.
    pub fn id(&self) -> &'static str {
        self.id
    }

    /// What its accounts can do.
    pub fn profile(&self) -> Profile {
        (self.profile)()
    }

    /// The settings that make an account.
    pub fn credentials(&self) -> &'static [CredentialKey] {
        self.credentials
    }

    /// Makes an account's adapter, without any I/O. It fails if a credential is missing or malformed.
    pub fn connect(&self, credentials: &Credentials, transport: Transport) -> Result<Arc<dyn Channel>, Failure> {
        match self.credentials.iter().find(|key| key.required && credentials.get(key.name).is_none()) {
            Some(CredentialKey { name, variable, .. }) => {
                let advice = format!("{} needs {name}: set it in the config, or set {variable}", self.id);
                Err(Failure::new(FailureKind::Permanent("unauthorized"), advice))
            }
            None => (self.connect)(credentials, transport),
        }
    }
}

/// One setting of an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CredentialKey {
    name: &'static str,
    variable: &'static str,
    required: bool,
    secret: bool,
    address: bool,
    for_receiving: bool,
    inherited: bool,
}

impl CredentialKey {
    /// A required setting that may be shown: its key in a config, and the environment variable that can give it.
    pub const fn plain(name: &'static str, variable: &'static str) -> Self {
        Self { name, variable, required: true, secret: false, address: false, for_receiving: false, inherited: false }
    }

    /// A required setting that must never be shown.
    pub const fn secret(name: &'static str, variable: &'static str) -> Self {
        Self { secret: true, ..Self::plain(name, variable) }
    }

    /// A required URL of the platform's server. Accounts inherit it from their channel.
    pub const fn address(name: &'static str, variable: &'static str) -> Self {
        Self { address: true, inherited: true, ..Self::plain(name, variable) }
    }

    /// The same setting, but sending works without it.
    #[must_use]
    pub const fn optional(self) -> Self {
        Self { required: false, ..self }
    }

    /// The same setting, but only receiving messages needs it. A config that listens without it gets a warning.
    #[must_use]
    pub const fn for_receiving(self) -> Self {
        Self { for_receiving: true, ..self.optional() }
    }

    /// The same setting, but accounts inherit it from their channel, and it alone makes no account.
    #[must_use]
    pub const fn inherited(self) -> Self {
        Self { inherited: true, ..self }
    }

    /// Its key in a config, such as `botToken`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The environment variable that gives it when no config does, such as `TELEGRAM_BOT_TOKEN`.
    pub fn env_var(&self) -> &'static str {
        self.variable
    }

    /// Whether sending needs it.
    pub fn is_required(&self) -> bool {
        self.required
    }

    /// Whether receiving needs it, though sending does not.
    pub fn is_for_receiving(&self) -> bool {
        self.for_receiving
    }

    /// Whether it must never be shown.
    pub fn is_secret(&self) -> bool {
        self.secret
    }

    /// Whether it is a URL that accounts inherit from their channel.
    pub fn is_address(&self) -> bool {
        self.address
    }

    /// Whether accounts inherit it from their channel.
    pub fn is_inherited(&self) -> bool {
        self.inherited
    }
}

/// An account's settings, by [`CredentialKey::name`]. `Debug` shows no value.
#[derive(Clone, Default)]
pub struct Credentials(BTreeMap<String, SecretString>);

impl Credentials {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets one. An empty value counts as missing.
    pub fn insert(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.0.insert(name.into(), value.into().into());
    }

    /// The value of this name, unless it is missing or empty. It may be a secret.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(ExposeSecret::expose_secret).filter(|value| !value.is_empty())
    }

    fn exposed(&self) -> impl Iterator<Item = (&String, &str)> {
        self.0.iter().map(|(name, value)| (name, value.expose_secret()))
    }
}

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Credentials {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into().into())).collect())
    }
}

impl PartialEq for Credentials {
    fn eq(&self, other: &Self) -> bool {
        self.exposed().eq(other.exposed())
    }
}

impl Eq for Credentials {}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.0.keys().map(|name| (name, "[secret]"))).finish()
    }
}

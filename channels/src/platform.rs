//! The platforms that are built in, and the credentials that connect to them.

use crate::{Channel, Failure, FailureKind, Profile, Transport};
use http::HeaderValue;
use secrecy::{ExposeSecret, SecretString};
use std::{collections::BTreeMap, fmt, sync::Arc};

/// Every platform whose cargo feature is on.
pub fn platforms() -> &'static [Platform] {
    crate::adapters::PLATFORMS
}

/// A chat platform that has an adapter.
#[derive(Clone, Copy, Debug)]
pub struct Platform {
    pub(crate) id: &'static str,
    pub(crate) credentials: &'static [CredentialKey],
    pub(crate) profile: fn() -> Profile,
    pub(crate) connect: fn(&Credentials, Transport) -> Connected,
}

pub(crate) type Connected = Result<Arc<dyn Channel>, Failure>;

impl Platform {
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
                Err(bad_credential(format!("{} needs {name}: set it in the config, or set {variable}", self.id)))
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
}

impl CredentialKey {
    pub(crate) const fn plain(name: &'static str, variable: &'static str) -> Self {
        Self { name, variable, required: true, secret: false }
    }

    pub(crate) const fn secret(name: &'static str, variable: &'static str) -> Self {
        Self { secret: true, ..Self::plain(name, variable) }
    }

    pub(crate) const fn optional(self) -> Self {
        Self { required: false, ..self }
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

    /// Whether it must never be shown.
    pub fn is_secret(&self) -> bool {
        self.secret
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

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(ExposeSecret::expose_secret).filter(|value| !value.is_empty())
    }

    /// An `Authorization` header that carries the token of this name.
    pub(crate) fn authorization(&self, scheme: &str, name: &str) -> Result<HeaderValue, Failure> {
        let token = self.get(name).unwrap_or_default();
        match HeaderValue::try_from(format!("{scheme} {token}")) {
            Ok(mut header) if token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                header.set_sensitive(true);
                Ok(header)
            }
            _ => Err(bad_credential(format!(
                "{name} holds a space, a line break or another character that no token has; copy the token alone"
            ))),
        }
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

pub(crate) fn bad_credential(message: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Permanent("unauthorized"), message)
}

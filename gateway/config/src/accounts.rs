//! Channels and their accounts.

use super::{
    error::{KeyPath, Problems},
    hint::listed,
    keys::{Key, Level},
    pace,
    resolve::{Layer, Resolved},
    tree,
};
use serde_json::Value;
use tutur_channels::{Budget, CredentialKey, Credentials, Profile};

/// The account that credentials on the channel itself make.
pub(super) const DEFAULT_ACCOUNT: &str = "default";

/// An account that can send.
#[derive(Clone, Debug, PartialEq)]
pub struct AccountConfig {
    /// Its channel's id.
    pub channel: String,
    /// Its key under `accounts`, or `default`.
    pub name: String,
    /// Its own, and the addresses that it inherits.
    pub credentials: Credentials,
    /// The platform's pace, with `rateLimit` applied.
    pub budgets: Vec<Budget>,
    /// The account's `allowFrom`, or else its channel's.
    pub allow_from: Vec<String>,
    /// Whether it is listened to even without a binding.
    pub receives: bool,
    /// Its place in the config, such as `channels.telegram.accounts.alerts`.
    pub written_at: String,
}

impl AccountConfig {
    /// Whether the bot may answer this sender. A phone number's `+` is optional: unquoted, every format drops it.
    pub fn allows(&self, sender: &str) -> bool {
        fn bare(id: &str) -> &str {
            id.strip_prefix('+').unwrap_or(id)
        }
        self.allow_from.iter().any(|allowed| allowed == "*" || bare(allowed) == bare(sender))
    }

    /// The same, for a sender who may be listed by their username instead.
    pub fn allows_either(&self, sender: &str, username: Option<&str>) -> bool {
        // On Discord anyone may take another user's number as their name.
        let name = username.filter(|name| !name.trim_start_matches('+').chars().all(|it| it.is_ascii_digit()));
        self.allows(sender) || name.is_some_and(|name| self.allows(name) || self.allows(&format!("@{name}")))
    }
}

pub(super) struct ChannelConfig {
    pub(super) id: String,
    pub(super) profile: Profile,
    /// What makes an account; nothing for the terminal and an embedder's channels.
    pub(super) keys: &'static [CredentialKey],
    built_in: Layer,
    layer: Layer,
    pub(super) accounts: Vec<Account>,
}

pub(super) struct Account {
    pub(super) name: String,
    layer: Layer,
    /// `None` if it has settings but no credentials.
    pub(super) config: Option<AccountConfig>,
}

impl ChannelConfig {
    pub(super) fn read(
        id: &str,
        profile: Profile,
        keys: &'static [CredentialKey],
        written: &Value,
        problems: &mut Problems,
    ) -> Self {
        let (built_in, layer) = (Layer::built_in(&profile), Layer::read(written));
        let mut channel = Self { id: id.to_owned(), profile, keys, built_in, layer, accounts: Vec::new() };
        let at = KeyPath::of("channels").key(id);
        let named = &written["accounts"];
        // Where an address alone is enough, it makes no account beside those that inherit it.
        let value = |key: &CredentialKey| written.get(key.name());
        let makes_default = channel.has_identity(value) || named.is_null() && channel.missing(value).is_empty();
        if makes_default && named.get(DEFAULT_ACCOUNT).is_none() {
            channel.add_account(DEFAULT_ACCOUNT, &Value::Null, written, &at, problems);
        }
        for (name, own) in tree::entries(named) {
            channel.add_account(name, own, written, &at.key("accounts").key(name), problems);
        }
        channel.check_layer(&channel.layer, Level::Channel, &at, problems);
        channel
    }

    fn has_identity<'a>(&self, value: impl Fn(&CredentialKey) -> Option<&'a Value>) -> bool {
        self.keys.is_empty() || self.keys.iter().any(|key| !key.is_inherited() && value(key).is_some())
    }

    /// The required keys that have no value, in words.
    fn missing<'a>(&self, value: impl Fn(&CredentialKey) -> Option<&'a Value>) -> String {
        listed(self.keys.iter().filter(|key| key.is_required() && value(key).is_none()).map(CredentialKey::name), "and")
    }

    fn add_account(&mut self, name: &str, own: &Value, channel: &Value, at: &KeyPath, problems: &mut Problems) {
        let value = |key: &CredentialKey| {
            own.get(key.name()).or(channel.get(key.name()).filter(|_| key.is_inherited() || name == DEFAULT_ACCOUNT))
        };
        let layer = Layer::read(own);
        let missing = self.missing(value);
        let config = (missing.is_empty() || self.has_identity(value)).then(|| {
            if !missing.is_empty() && !problems.any_under(at) {
                problems.add(at.clone(), format!("needs {missing} as well"));
            }
            let allow_from = own.get("allowFrom").unwrap_or(&channel["allowFrom"]);
            AccountConfig {
                channel: self.id.clone(),
                name: name.to_owned(),
                credentials: self.keys.iter().filter_map(|key| Some((key.name(), value(key)?.as_str()?))).collect(),
                budgets: pace::budgets(&self.resolve_under(&layer), &self.profile),
                allow_from: tree::strings(allow_from).map(str::to_owned).collect(),
                receives: self.resolve_under(&layer).is_on(Key::Receive),
                written_at: at.to_string(),
            }
        });
        self.check_layer(&layer, Level::Account, at, problems);
        self.accounts.push(Account { name: name.to_owned(), layer, config });
    }

    fn check_layer(&self, layer: &Layer, level: Level, at: &KeyPath, problems: &mut Problems) {
        for (key, value) in layer.entries() {
            if let Some(reason) = key.impossible(value, &self.profile) {
                problems.add(at.join(key.path()), format!("{} {reason}; remove this key", self.id));
            }
        }
        let none = Layer::default();
        pace::check(&self.resolve_under(if level == Level::Account { layer } else { &none }), level, at, problems);
    }

    fn resolve_under<'a>(&'a self, account: &'a Layer) -> Resolved<'a> {
        let layers = [(Level::BuiltIn, &self.built_in), (Level::Channel, &self.layer), (Level::Account, account)];
        Resolved::new(&self.profile, layers)
    }

    /// Every layer up to the account's, weakest first.
    pub(super) fn layers<'a>(
        &'a self,
        defaults: &'a Layer,
        account: Option<&'a Account>,
    ) -> impl Iterator<Item = (Level, &'a Layer)> {
        [(Level::BuiltIn, &self.built_in), (Level::Defaults, defaults), (Level::Channel, &self.layer)]
            .into_iter()
            .chain(account.map(|account| (Level::Account, &account.layer)))
    }

    /// The account of this name; without one, `default`, or else the only one.
    pub(super) fn account(&self, name: Option<&str>) -> Option<&Account> {
        let named = self.accounts.iter().find(|account| account.name == name.unwrap_or(DEFAULT_ACCOUNT));
        named.or(match (name, &self.accounts[..]) {
            (None, [only]) => Some(only),
            _ => None,
        })
    }

    /// Why there is no such account to send with, and what to do about it.
    pub(super) fn lacks(&self, name: Option<&str>, has_file: bool) -> String {
        let id = &self.id;
        let required = || self.keys.iter().filter(|key| key.is_required());
        let keys = listed(required().map(CredentialKey::name), "and");
        let names = match self.accounts.len() {
            ..=20 => listed(self.accounts.iter().map(|account| account.name.as_str()), "or"),
            many => format!("one of the {many} that `tutur config check` lists"),
        };
        match (self.account(name), name) {
            (Some(Account { name, .. }), _) => format!(
                "{id} account `{name}` has no credentials, and inherits none; set {keys} under channels.{id}.accounts.{name}"
            ),
            _ if self.accounts.is_empty() && has_file => {
                let lines: Vec<_> =
                    required().map(|key| format!("{}: \"${{{}}}\"", key.name(), key.env_var())).collect();
                format!("{id} has no account; add {} under channels.{id} in the config", lines.join(", "))
            }
            _ if self.accounts.is_empty() => {
                let variables = listed(required().map(CredentialKey::env_var), "and");
                format!("{id} has no account; set {variables}, or {keys} under channels.{id} in a config file")
            }
            (None, Some(name)) => format!("{id} has no account `{name}`; use {names}"),
            (None, None) => format!("{id} has several accounts and none is `{DEFAULT_ACCOUNT}`; choose {names}"),
        }
    }
}

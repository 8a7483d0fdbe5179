//! Settings. A file is parsed (`source`), held to its shape (`layout`, `check`) and validated against the channels
//! (`validated`); each reply's layers are then merged by `resolve`. The settings themselves are listed once, in `keys`.

// Without the program, nothing reads the bot's and the HTTP API's settings.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod accounts;
mod agents;
mod check;
mod error;
#[cfg(feature = "cli")]
mod explain;
mod gateway;
mod hint;
#[cfg(feature = "cli")]
mod import;
mod keys;
mod layout;
mod outline;
mod overrides;
mod pace;
mod resolve;
mod scalar;
#[cfg(feature = "cli")]
mod schema;
mod settings;
mod shape;
mod source;
mod stray;
#[cfg(all(test, feature = "cli"))]
mod tests;
mod tree;
mod validated;
mod variables;
mod words;

pub(crate) use accounts::AccountConfig;
pub(crate) use agents::{AgentConfig, Backend};
pub use error::ConfigError;
pub(crate) use gateway::{GatewayConfig, Limits};
pub(crate) use hint::choose_from;
#[cfg(feature = "cli")]
pub(crate) use import::import;
pub(crate) use layout::TERMINAL;
pub use overrides::Overrides;
#[cfg(feature = "cli")]
pub(crate) use schema::schema;
pub(crate) use settings::{Coalesce, Settings};
pub(crate) use source::parse_json5;
pub(crate) use validated::Validated;
pub(crate) use words::{BackendApi, BlockBreak, DeliveryPath, InterimText, Reasoning, StreamMode, Word};

use error::Problems;
use serde_json::{Map, Value, json};
use shape::Shape;
use std::{
    fmt,
    path::{Path, PathBuf},
};
use tutur_channels::{CredentialKey, Profile, platforms};
use variables::{Lookup, Variables};

/// Accounts, agents and streaming settings. The default is empty: built-in settings, and no account but the terminal.
///
/// Keys and values are checked here. What depends on the channels, such as a setting that one can never honour, is
/// checked when the gateway starts, once an embedder's own channels are known.
///
/// ```
/// let typo = tutur::Config::from_json5("{ agents: { defaults: { chunkMod: 'newline' } } }").unwrap_err();
/// assert_eq!(typo.to_string(), "config: agents.defaults.chunkMod: unknown key; did you mean `chunkMode`?");
/// ```
#[derive(Clone)]
pub struct Config {
    /// Checked against the layout; see [`check::check`].
    document: Value,
    /// Empty but after [`Config::read`].
    problems: Problems,
    origin: String,
    path: Option<PathBuf>,
    from_environment: bool,
}

impl Config {
    /// Loads `path`; else the file that `TUTUR_CONFIG` names; else `tutur.{json5,json,toml,yaml}` in the current
    /// folder, then in the user's config folder. With no file, credentials come from variables such as
    /// `TELEGRAM_BOT_TOKEN`.
    ///
    /// # Errors
    /// If the file cannot be read or parsed, holds a wrong key or value, or names a variable that is not set.
    pub fn load(path: Option<&Path>) -> Result<Self, ConfigError> {
        Self::read(path)?.sound()
    }

    /// Reads JSON5 text. `${NAME}` is expanded, but no credential is taken from the environment unasked.
    ///
    /// # Errors
    /// If the text cannot be parsed, holds a wrong key or value, or names a variable that is not set.
    pub fn from_json5(text: &str) -> Result<Self, ConfigError> {
        let origin = "config";
        Self::check(&parse_json5(text, origin)?, origin, Variables::Expand(&variables::environment)).sound()
    }

    /// Takes a document as it is: a value that holds `${NAME}` is neither expanded nor judged. Its problems are
    /// reported by [`Config::validate`].
    #[cfg(feature = "cli")]
    pub(crate) fn unexpanded(document: &Value, origin: &str) -> Self {
        Self::check(document, origin, Variables::Later)
    }

    /// As [`Config::load`], but wrong keys and values are left for [`Config::validate`] to report with the rest.
    pub(crate) fn read(path: Option<&Path>) -> Result<Self, ConfigError> {
        let environment = &variables::environment;
        let found = source::named(path, environment).or_else(|| source::usual_places().find(|place| place.exists()));
        let Some(path) = found else { return Ok(Self::from_environment(environment)) };
        let config = Self::check(&source::read(&path)?, &path.display().to_string(), Variables::Expand(environment));
        Ok(Self { path: Some(std::path::absolute(&path).unwrap_or(path)), ..config })
    }

    /// An account for each platform whose required variables are all set. Others may belong to another program.
    fn from_environment(environment: Lookup<'_>) -> Self {
        let value = |key: &CredentialKey| environment(key.env_var()).filter(|value| !value.trim().is_empty());
        let mut channels = Map::new();
        for platform in platforms() {
            let keys = platform.credentials().iter();
            if keys.clone().all(|key| !key.is_required() || value(key).is_some()) {
                channels.insert(platform.id().into(), keys.map(|key| (key.name(), value(key))).collect());
            }
        }
        let config = Self::check(&json!({ "channels": channels }), "the environment", Variables::Literal);
        Self { from_environment: true, ..config }
    }

    fn check(document: &Value, origin: &str, variables: Variables<'_>) -> Self {
        let (document, problems) = check::check(&Shape::Object(layout::root().clone()), document, variables);
        Self { document, problems, origin: origin.to_owned(), ..Self::default() }
    }

    fn sound(self) -> Result<Self, ConfigError> {
        self.problems.clone().finish(&self.origin).map(|()| self)
    }

    /// The file it was loaded from, as an absolute path.
    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The files that [`Config::load`] would try, in order: those to watch for a change.
    pub(crate) fn files(path: Option<&Path>) -> Vec<PathBuf> {
        source::named(path, &variables::environment).map_or_else(|| source::usual_places().collect(), |path| vec![path])
    }

    /// Checks all that depends on the channels. `custom` holds an embedder's own, which need no credentials and may
    /// take a built-in channel's id.
    pub(crate) fn validate(self, custom: &[(String, Profile)]) -> Result<Validated, ConfigError> {
        Validated::new(self, custom)
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            document: Value::Null,
            problems: Problems::default(),
            origin: "config".into(),
            path: None,
            from_environment: false,
        }
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let channels: Vec<_> = tree::entries(&self.document["channels"]).map(|(id, _)| id).collect();
        f.debug_struct("Config").field("origin", &self.origin).field("channels", &channels).finish_non_exhaustive()
    }
}

//! A config as it was read, before it is validated against the channels.

use crate::error::{ConfigError, Problems};
use crate::variables::{self, Lookup, Variables};
use crate::{Validated, check, layout, parse_json5, shape::Shape, source, tree};
use serde_json::{Map, Value, json};
use std::{
    fmt,
    path::{Path, PathBuf},
};
use tutur_channels::{CredentialKey, Platform, Profile, platforms};

/// Accounts, agents and streaming settings. The default is empty: built-in settings, and no account but the terminal.
///
/// Keys and values are checked here. What depends on the channels, such as a setting that one can never honour, is
/// checked when the gateway starts, once an embedder's own channels are known.
///
/// ```
/// let typo = tutur_config::Config::from_json5("{ agents: { defaults: { chunkMod: 'newline' } } }").unwrap_err();
/// assert_eq!(typo.to_string(), "config: agents.defaults.chunkMod: unknown key; did you mean `chunkMode`?");
/// ```
#[derive(Clone)]
pub struct Config {
    /// Checked against the layout; see `check`.
    pub(crate) document: Value,
    /// Empty but after [`ConfigExt::read`].
    pub(crate) problems: Problems,
    pub(crate) origin: String,
    pub(crate) path: Option<PathBuf>,
    pub(crate) from_environment: bool,
    /// The embedder's, then the built-in ones that they do not replace.
    pub(crate) platforms: Vec<Platform>,
}

impl Config {
    /// Loads `path`; else the file that `TUTUR_CONFIG` names; else `tutur.{json5,json,toml,yaml}` in the current
    /// folder, then in the user's config folder. With no file, credentials come from variables such as
    /// `TELEGRAM_BOT_TOKEN`.
    ///
    /// # Errors
    /// If the file cannot be read or parsed, holds a wrong key or value, or names a variable that is not set.
    pub fn load(path: Option<&Path>) -> Result<Self, ConfigError> {
        Self::load_with(path, &[])
    }

    /// As [`load`](Self::load), with platforms of your own. Each has credentials, variables and accounts as a
    /// built-in one has, and replaces any with its id.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn load_with(path: Option<&Path>, platforms: &[Platform]) -> Result<Self, ConfigError> {
        Self::with_platforms(platforms).find_and_read(path)?.sound()
    }

    /// Reads JSON5 text. `${NAME}` is expanded, but no credential is taken from the environment unasked.
    ///
    /// # Errors
    /// If the text cannot be parsed, holds a wrong key or value, or names a variable that is not set.
    pub fn from_json5(text: &str) -> Result<Self, ConfigError> {
        Self::from_json5_with(text, &[])
    }

    /// As [`from_json5`](Self::from_json5), with platforms of your own as in [`load_with`](Self::load_with).
    ///
    /// # Errors
    /// As [`from_json5`](Self::from_json5).
    pub fn from_json5_with(text: &str, platforms: &[Platform]) -> Result<Self, ConfigError> {
        let (origin, variables) = ("config", Variables::Expand(&variables::environment));
        Self::with_platforms(platforms).filled(&parse_json5(text, origin)?, origin, variables).sound()
    }

    fn with_platforms(own: &[Platform]) -> Self {
        let mut all: Vec<Platform> = Vec::new();
        for platform in own.iter().chain(platforms()) {
            if all.iter().all(|earlier| earlier.id() != platform.id()) {
                all.push(*platform);
            }
        }
        Self { platforms: all, ..Self::default() }
    }

    fn find_and_read(self, path: Option<&Path>) -> Result<Self, ConfigError> {
        let environment = &variables::environment;
        let found = source::named(path, environment).or_else(|| source::usual_places().find(|place| place.exists()));
        let Some(path) = found else { return Ok(self.filled_from(environment)) };
        let config = self.filled(&source::read(&path)?, &path.display().to_string(), Variables::Expand(environment));
        Ok(Self { path: Some(std::path::absolute(&path).unwrap_or(path)), ..config })
    }

    /// An account for each platform whose required variables are all set. Others may belong to another program.
    pub(crate) fn filled_from(self, environment: Lookup<'_>) -> Self {
        let value = |key: &CredentialKey| environment(key.env_var()).filter(|value| !value.trim().is_empty());
        let mut channels = Map::new();
        for platform in &self.platforms {
            let keys = platform.credentials().iter();
            if keys.clone().all(|key| !key.is_required() || value(key).is_some()) {
                channels.insert(platform.id().into(), keys.map(|key| (key.name(), value(key))).collect());
            }
        }
        let config = self.filled(&json!({ "channels": channels }), "the environment", Variables::Literal);
        Self { from_environment: true, ..config }
    }

    pub(crate) fn filled(self, document: &Value, origin: &str, variables: Variables<'_>) -> Self {
        let (document, problems) = check::check(&Shape::Object(layout::with(&self.platforms)), document, variables);
        Self { document, problems, origin: origin.to_owned(), ..self }
    }

    fn sound(self) -> Result<Self, ConfigError> {
        self.problems.clone().finish(&self.origin).map(|()| self)
    }
}

/// What Tutur's other crates do with a config. It is a trait so that it stays out of the API of `tutur::Config`.
pub trait ConfigExt: Sized {
    /// Takes a document as it is: a value that holds `${NAME}` is neither expanded nor judged. Its problems are
    /// reported by [`validate`](Self::validate).
    fn unexpanded(document: &Value, origin: &str) -> Self;

    /// As [`Config::load`], but wrong keys and values are left for [`validate`](Self::validate) to report with the
    /// rest.
    fn read(path: Option<&Path>) -> Result<Self, ConfigError>;

    /// The files that [`Config::load`] would try, in order: those to watch for a change.
    fn files(path: Option<&Path>) -> Vec<PathBuf>;

    /// The file it was loaded from, as an absolute path.
    fn path(&self) -> Option<&Path>;

    /// Checks all that depends on the channels. `custom` holds an embedder's single channels, which need no
    /// credentials and may take a platform's id.
    fn validate(self, custom: &[(String, Profile)]) -> Result<Validated, ConfigError>;
}

impl ConfigExt for Config {
    fn unexpanded(document: &Value, origin: &str) -> Self {
        Self::default().filled(document, origin, Variables::Later)
    }

    fn read(path: Option<&Path>) -> Result<Self, ConfigError> {
        Self::default().find_and_read(path)
    }

    fn files(path: Option<&Path>) -> Vec<PathBuf> {
        source::named(path, &variables::environment).map_or_else(|| source::usual_places().collect(), |path| vec![path])
    }

    fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    fn validate(self, custom: &[(String, Profile)]) -> Result<Validated, ConfigError> {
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
            platforms: platforms().to_vec(),
        }
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let channels: Vec<_> = tree::entries(&self.document["channels"]).map(|(id, _)| id).collect();
        f.debug_struct("Config").field("origin", &self.origin).field("channels", &channels).finish_non_exhaustive()
    }
}

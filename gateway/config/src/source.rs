//! Finding a config file and parsing it.

use super::{ConfigError, merge_keys, syntax, variables::Lookup};
use config::{FileFormat, Format};
use serde_json::Value;
use std::{
    fmt,
    path::{Path, PathBuf},
};

const NAMES: [&str; 5] = ["tutur.json5", "tutur.json", "tutur.toml", "tutur.yaml", "tutur.yml"];
pub(super) const NOT_AN_OBJECT: &str = "the top level must be an object, with keys such as `channels`";

/// The file that the user named, which must exist.
pub(super) fn named(path: Option<&Path>, environment: Lookup<'_>) -> Option<PathBuf> {
    path.map(Path::to_owned).or_else(|| environment("TUTUR_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from))
}

/// Where a file is looked for when none is named, in order.
pub(super) fn usual_places() -> impl Iterator<Item = PathBuf> {
    let user = dirs::config_dir().into_iter().flat_map(|folder| [folder.join("tutur"), folder]);
    [PathBuf::new()].into_iter().chain(user).flat_map(|folder| NAMES.map(|name| folder.join(name)))
}

fn read_text(path: &Path) -> Result<String, ConfigError> {
    let unreadable = |error| ConfigError::file(&path.display().to_string(), format!("cannot read the file: {error}"));
    std::fs::read_to_string(path).map_err(unreadable)
}

pub(super) fn read(path: &Path) -> Result<Value, ConfigError> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let format = match extension.to_str() {
        Some("toml") => FileFormat::Toml,
        Some("yaml" | "yml") => FileFormat::Yaml,
        // JSON is a part of JSON5, and files named .json often have comments.
        _ => FileFormat::Json5,
    };
    parse(&read_text(path)?, format, &path.display().to_string())
}

/// Reads a JSON5 file whose top level may be any value.
pub(super) fn read_any_json5(path: &Path) -> Result<Value, ConfigError> {
    let (text, origin) = (read_text(path)?, path.display().to_string());
    let invalid = |cause: &dyn fmt::Display| invalid(cause, FileFormat::Json5, &origin);
    syntax::check(&text.replace("\r\n", "\n"), FileFormat::Json5).map_err(|fault| invalid(&fault))?;
    json5::from_str(&text).map_err(|error| invalid(&error))
}

/// Parses JSON5 text whose top level is an object.
pub fn parse_json5(text: &str, origin: &str) -> Result<Value, ConfigError> {
    parse(text, FileFormat::Json5, origin)
}

/// Only the `config` crate's parsers are used: its builder would split keys at dots, and its deserializer rounds.
pub(super) fn parse(text: &str, format: FileFormat, origin: &str) -> Result<Value, ConfigError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
    let invalid = |cause: &dyn fmt::Display| invalid(cause, format, origin);
    if format == FileFormat::Json5 && text.trim().is_empty() {
        return Err(ConfigError::file(origin, "it is empty; write {} for no settings"));
    }
    syntax::check(&text, format).map_err(|fault| invalid(&fault))?;
    let table = Format::parse(&format, None, &text).map_err(|error| match error.is::<Box<config::ConfigError>>() {
        true => ConfigError::file(origin, NOT_AN_OBJECT),
        false => invalid(&error),
    })?;
    let document = config::Value::new(None, table).try_deserialize().map_err(|error| invalid(&error))?;
    if format == FileFormat::Yaml { merge_keys::resolve(document, &text, origin) } else { Ok(document) }
}

fn invalid(cause: &dyn fmt::Display, format: FileFormat, origin: &str) -> ConfigError {
    let format = format!("{format:?}").to_uppercase();
    let cause = cause.to_string();
    // The loader would quote such a key, which may hold a secret.
    let cause = if cause.ends_with("unsupported hash key type") { "a key must be a name" } else { &cause };
    ConfigError::file(origin, format!("not valid {format}: {cause}"))
}

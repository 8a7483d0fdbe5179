//! Finding a config file and parsing it.

use super::{ConfigError, outline::outline, variables::Lookup};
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
    let parsed = outline(&text).and_then(|()| json5::from_str(&text));
    parsed.map_err(|error| invalid(&error, FileFormat::Json5, &origin))
}

/// Parses JSON5 text whose top level is an object.
pub fn parse_json5(text: &str, origin: &str) -> Result<Value, ConfigError> {
    parse(text, FileFormat::Json5, origin)
}

/// Only the `config` crate's parsers are used: its builder would split keys at dots, and its deserializer rounds.
fn parse(text: &str, format: FileFormat, origin: &str) -> Result<Value, ConfigError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
    let invalid = |cause: &dyn fmt::Display| invalid(cause, format, origin);
    if format == FileFormat::Json5 {
        if text.trim().is_empty() {
            return Err(ConfigError::file(origin, "it is empty; write {} for no settings"));
        }
        outline(&text).map_err(|error| invalid(&error))?;
    }
    let table = Format::parse(&format, None, &text).map_err(|error| match error.is::<Box<config::ConfigError>>() {
        true => ConfigError::file(origin, NOT_AN_OBJECT),
        false => invalid(&error),
    })?;
    config::Value::new(None, table).try_deserialize().map_err(|error| invalid(&error))
}

fn invalid(cause: &dyn fmt::Display, format: FileFormat, origin: &str) -> ConfigError {
    let format = format!("{format:?}").to_uppercase();
    ConfigError::file(origin, format!("not valid {format}: {}", without_source(&cause.to_string())))
}

/// A parser's message without the text it quotes, which may be a secret.
fn without_source(message: &str) -> String {
    if message.ends_with("unsupported hash key type") {
        return "a key must be a name; put a value that starts with `{` or `[` in quotes".into();
    }
    let is_excerpt = |line: &str| line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with('|');
    let lines: Vec<&str> = message.lines().filter(|line| !is_excerpt(line)).collect();
    lines.join(": ").replace("TOML parse error at ", "")
}

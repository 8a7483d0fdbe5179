//! OpenClaw's `$include`.

use crate::{ConfigError, source};
use serde_json::{Map, Value};
use std::path::Path;

/// OpenClaw's own limit, which also ends a cycle.
const MAX_DEPTH: usize = 10;

/// The file with all that it includes.
pub(super) fn read(path: &Path, depth: usize) -> Result<Value, ConfigError> {
    resolve(source::read_any_json5(path)?, path, depth)
}

fn resolve(value: Value, file: &Path, depth: usize) -> Result<Value, ConfigError> {
    let refuse = |message: &str| ConfigError::file(&file.display().to_string(), message);
    let mut entries = match value {
        Value::Array(items) => return items.into_iter().map(|item| resolve(item, file, depth)).collect(),
        Value::Object(entries) => entries,
        other => return Ok(other),
    };
    let names = match entries.shift_remove("$include") {
        Some(Value::Array(names)) => names,
        name => name.into_iter().collect(),
    };
    let mut merged = Value::Object(Map::new());
    for name in names {
        let name = name.as_str().ok_or_else(|| refuse("$include: expected a file's path, or a list of them"))?;
        if depth == MAX_DEPTH {
            return Err(refuse("$include: files include each other, or nest more than 10 deep"));
        }
        merge(&mut merged, read(&file.with_file_name("").join(name), depth + 1)?);
    }
    if !entries.is_empty() {
        let siblings = entries.into_iter().map(|(key, value)| Ok((key, resolve(value, file, depth)?)));
        merge(&mut merged, Value::Object(siblings.collect::<Result<_, ConfigError>>()?));
    }
    Ok(merged)
}

fn merge(earlier: &mut Value, later: Value) {
    match (earlier, later) {
        (Value::Array(earlier), Value::Array(later)) => earlier.extend(later),
        (Value::Object(earlier), Value::Object(later)) => {
            for (key, value) in later {
                merge(earlier.entry(key).or_insert(Value::Null), value);
            }
        }
        (earlier, later) => *earlier = later,
    }
}

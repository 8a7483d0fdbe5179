//! YAML's `<<: *name`, which copies the keys of one mapping into another.

use super::{
    error::{ConfigError, KeyPath, Problems},
    layout, syntax,
};
use serde_json::{Map, Value};

pub(super) const MERGE_KEY: &str = "<<";
/// Keys at the top level that start with this are only a place for anchors, as in Docker Compose.
pub(super) const ANCHOR_PREFIX: &str = "x-";

/// The document that was parsed from `text`, with its merges made and without the keys that only hold anchors.
pub(super) fn resolve(mut document: Value, text: &str, origin: &str) -> Result<Value, ConfigError> {
    merge(&mut document);
    if let Some(top) = document.as_object_mut() {
        top.retain(|key, _| !key.starts_with(ANCHOR_PREFIX));
    }
    let mut problems = Problems::default();
    for key in syntax::anchored_keys(text) {
        if document.get(&key).is_some() && layout::root().field(&key).is_none() {
            let advice = format!("unknown key; if it only holds an anchor, start its name with `{ANCHOR_PREFIX}`");
            problems.add(KeyPath::default().key(&key), advice);
        }
    }
    problems.finish(origin).map(|()| document)
}

/// A mapping's own keys win, and then the earlier of the merged ones. A key is taken whole, with all under it.
fn merge(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(merge),
        Value::Object(mapping) => {
            mapping.values_mut().for_each(merge);
            let Some(sources) = mapping.get(MERGE_KEY).and_then(mappings) else { return };
            mapping.shift_remove(MERGE_KEY);
            for (key, value) in sources.into_iter().flatten() {
                mapping.entry(key).or_insert(value);
            }
        }
        _ => {}
    }
}

/// `None` if the value cannot be merged. The key then stays, and is reported with the other unknown keys.
fn mappings(value: &Value) -> Option<Vec<Map<String, Value>>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(|item| item.as_object().cloned()).collect()
}

//! The likely fix for a key that does not belong where it stands.

use super::{
    error::KeyPath,
    hint::{listed, nearest},
    keys::Key,
    layout,
    merge_keys::MERGE_KEY,
    shape::{Object, Shape},
};

/// Whether a key of this name belongs anywhere in a config.
pub(super) fn is_known(key: &str) -> bool {
    !homes(layout::root(), key).is_empty()
}

pub(super) fn explain(key: &str, here: &Object) -> String {
    if ["streaming", "entries", "$include"].contains(&key) {
        return "this is OpenClaw's form; `tutur config import` converts such a file".into();
    }
    if key == MERGE_KEY {
        return "this takes a mapping or a list of them, as in `<<: *name` with its star, and merges only in YAML"
            .into();
    }
    if key.split_once(':').is_some_and(|(name, _)| here.field(name).is_some()) {
        return "unknown key; put a space after the `:`".into();
    }
    if let Some((group, rest)) = key.split_once('.').filter(|(group, _)| here.field(group).is_some()) {
        let rest = KeyPath::of(rest);
        return format!("a dot does not nest keys; write {group}: {{ {rest}: … }}");
    }
    if let Some(setting) = Key::ALL.into_iter().find(|setting| setting.path() == key) {
        let places = listed(setting.spec().levels.iter().filter_map(|level| level.place()), "or");
        let counterpart = match setting {
            Key::Blocks => "; under `agents.defaults`, write `blockStreamingDefault`",
            Key::BlockDefault if here.field(Key::Blocks.path()).is_some() => "; here, write `blockStreaming`",
            _ => "",
        };
        return format!("misplaced key; it belongs under {places}{counterpart}");
    }
    let under = |homes: Vec<String>| listed(homes.iter().take(3).map(String::as_str), "or");
    let (below, anywhere) = (homes(here, key), homes(layout::root(), key));
    if !below.is_empty() {
        format!("misplaced key; it belongs under {}", under(below))
    } else if let Some(near) = nearest(key, here.names()) {
        format!("unknown key; did you mean `{near}`?")
    } else if !anywhere.is_empty() {
        format!("misplaced key; it belongs under {}", under(anywhere))
    } else if let Some(near) = nearest(key, Key::ALL.map(Key::path).into_iter().filter(|path| !path.contains('.'))) {
        format!("unknown key; did you mean `{near}`, under {}?", under(homes(layout::root(), near)))
    } else if here.fields.len() <= 10 {
        format!("unknown key; use {}", listed(here.names(), "or"))
    } else {
        "unknown key; remove it, or see `tutur config schema` for the keys".into()
    }
}

/// The paths of the shallowest objects inside `within` that have a field of this name.
fn homes(within: &Object, name: &str) -> Vec<String> {
    let mut tier = vec![(String::new(), within)];
    while !tier.is_empty() {
        let found = tier.iter().filter(|(_, object)| object.field(name).is_some());
        let found: Vec<String> =
            found.map(|(path, _)| path.strip_prefix('.').unwrap_or("(the top level)").into()).collect();
        if !found.is_empty() {
            return found;
        }
        let mut next = Vec::new();
        for (path, object) in tier {
            let named = object.fields.iter().map(|field| (field.name, &field.shape));
            for (name, shape) in named.chain(object.others.as_deref().map(|shape| ("<name>", shape))) {
                match shape {
                    Shape::Object(inner) => next.push((format!("{path}.{name}"), inner)),
                    Shape::List(item) => {
                        if let Shape::Object(inner) = &**item {
                            next.push((format!("{path}.{name}[]"), inner));
                        }
                    }
                    _ => {}
                }
            }
        }
        tier = next;
    }
    Vec::new()
}

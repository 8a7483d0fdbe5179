//! The layout as a JSON Schema. It takes all that `check` takes; what relates one key to another is left to `check`.

use super::{
    keys::Key,
    layout,
    merge_keys::ANCHOR_PREFIX,
    shape::{Field, Object, SHORT_TEXT_CHARS, Shape},
};
use serde_json::{Map, Value, json};

/// The JSON Schema of a config file.
pub fn schema() -> Value {
    let mut definitions = Map::new();
    definitions.insert("variable".into(), json!({ "type": "string", "pattern": "\\$\\{" }));
    let mut schema = json!({ "$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Tutur's config" });
    extend(&mut schema, object(layout::root(), &mut definitions));
    // YAML keeps its anchors under these.
    schema["patternProperties"] = json!({ format!("^{ANCHOR_PREFIX}"): {} });
    schema["$defs"] = definitions.into();
    schema
}

fn extend(schema: &mut Value, more: Value) {
    if let (Value::Object(schema), Value::Object(more)) = (schema, more) {
        schema.extend(more);
    }
}

/// The forms that a value may take.
fn forms(shape: &Shape, definitions: &mut Map<String, Value>) -> Vec<Value> {
    let spellings = |word: &str| match word {
        "on" => vec![json!("on"), json!(true), json!("true")],
        "off" => vec![json!("off"), json!(false), json!("false")],
        _ => vec![json!(word)],
    };
    let one_of = |words: &[&str]| json!({ "enum": words.iter().copied().flat_map(spellings).collect::<Vec<_>>() });
    let matching = |pattern: &str| json!({ "type": "string", "pattern": pattern });
    let variable = json!({ "$ref": "#/$defs/variable" });
    match shape {
        Shape::Switch => vec![one_of(&["on", "off"]), variable],
        Shape::Word(words) => vec![one_of(words), variable],
        Shape::Number { min, max } => {
            vec![json!({ "type": "integer", "minimum": min, "maximum": max }), matching("^[0-9]+$"), variable]
        }
        Shape::Text | Shape::Notice(_) => vec![json!({ "type": "string" })],
        Shape::ShortText => vec![json!({ "type": "string", "maxLength": SHORT_TEXT_CHARS }), variable],
        Shape::Pattern => vec![json!({ "type": "string", "minLength": 1 })],
        Shape::Id => vec![matching("\\S"), json!({ "type": "integer" })],
        Shape::Url => vec![matching("^\\s*https?://"), variable],
        Shape::Database => vec![matching("^\\s*postgres(ql)?://"), variable],
        Shape::Listen => vec![matching(":[0-9]+$"), variable],
        Shape::Tag => vec![matching("^[^\\s<>/]+$"), variable],
        Shape::Any => vec![json!({})],
        Shape::List(item) => vec![json!({ "type": "array", "items": { "anyOf": forms(item, definitions) } })],
        Shape::Object(group) if group.or_off => vec![object(group, definitions), one_of(&["off"]), variable],
        Shape::Object(plain) => vec![object(plain, definitions)],
    }
}

/// A value that may also be null, which leaves it unset.
fn optional(shape: &Shape, definitions: &mut Map<String, Value>) -> Value {
    let mut forms = forms(shape, definitions);
    match &mut forms[..] {
        // Without `anyOf`, an editor can point at the very key that is wrong inside.
        [only] if only["type"].is_string() => {
            only["type"] = json!([only["type"], "null"]);
            only.take()
        }
        _ => json!({ "anyOf": forms.into_iter().chain([json!({ "type": "null" })]).collect::<Vec<_>>() }),
    }
}

fn object(object: &Object, definitions: &mut Map<String, Value>) -> Value {
    let properties: Map<_, _> = object.fields.iter().map(|one| (one.name.into(), field(one, definitions))).collect();
    let others = object.others.as_ref().map_or(json!(false), |shape| optional(shape, definitions));
    let mut schema = json!({ "type": "object", "properties": properties, "additionalProperties": others });
    let required: Vec<_> = object.fields.iter().filter(|field| field.required).map(|field| field.name).collect();
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

fn field(field: &Field, definitions: &mut Map<String, Value>) -> Value {
    let mut schema = json!({ "description": field.about });
    let forms = match field.required {
        true => json!({ "anyOf": forms(&field.shape, definitions) }),
        false => optional(&field.shape, definitions),
    };
    extend(&mut schema, forms);
    // A setting stands in many layers, and is described once. A notice may have a setting's name.
    if Key::ALL.iter().any(|key| key.path() == field.name) && !matches!(field.shape, Shape::Notice(_)) {
        definitions.insert(field.name.into(), schema);
        return json!({ "$ref": format!("#/$defs/{}", field.name) });
    }
    schema
}

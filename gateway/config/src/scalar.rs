//! Single values, read into one form each. No message here repeats a string, which may be a secret.

use super::{
    database,
    hint::{listed, nearest},
    shape::{SHORT_TEXT_CHARS, Shape},
};
use serde_json::Value;
use std::net::SocketAddr;

/// The value in its one form, or what was expected of it.
pub(super) fn read(shape: &Shape, value: &Value) -> Result<Value, String> {
    let text = value.as_str();
    let read = match shape {
        Shape::Switch => switch(value).map(Value::from),
        Shape::Word(words) => {
            // YAML 1.1 tools rewrite a bare `off` as `false`.
            let word = switch(value).map(|on| if on { "on" } else { "off" }).or(text);
            word.filter(|word| words.contains(word)).map(Value::from)
        }
        Shape::Number { min, max } => whole(value).filter(|number| (*min..=*max).contains(number)).map(Value::from),
        Shape::Text | Shape::Pattern => text.map(Value::from),
        Shape::Notice(notice) => match text.and_then(|text| notice.fault(text)) {
            Some(fault) => return Err(fault),
            None => text.map(Value::from),
        },
        Shape::ShortText => text.filter(|text| text.chars().count() <= SHORT_TEXT_CHARS).map(Value::from),
        Shape::Id => match value {
            Value::Number(number) if !number.is_f64() => Some(number.to_string().into()),
            _ => text.map(str::trim).filter(|id| !id.is_empty()).map(Value::from),
        },
        Shape::Url => text.map(str::trim).filter(|text| is_url(text)).map(Value::from),
        Shape::Database => text.map(database::database_url).transpose()?.map(|url| url.as_str().into()),
        Shape::Listen => text.and_then(socket_address).map(|address| address.to_string().into()),
        Shape::Tag => text.filter(|tag| is_tag(tag)).map(Value::from),
        Shape::Any | Shape::List(_) | Shape::Object(_) => None,
    };
    read.ok_or_else(|| format!("expected {}{}", expected(shape), advice(shape, value)))
}

pub(super) fn switch(value: &Value) -> Option<bool> {
    match value.as_str() {
        Some("on" | "true") => Some(true),
        Some("off" | "false") => Some(false),
        _ => value.as_bool(),
    }
}

/// Digits in a string count, since `${NAME}` can give nothing else.
fn whole(value: &Value) -> Option<u64> {
    match value {
        Value::String(text) if text.bytes().all(|byte| byte.is_ascii_digit()) => text.parse().ok(),
        _ => value.as_f64().filter(|number| number.fract() == 0.0 && *number >= 0.0).map(|number| number as u64),
    }
}

fn is_url(text: &str) -> bool {
    let has_scheme = text.starts_with("http://") || text.starts_with("https://");
    has_scheme && url::Url::parse(text).is_ok()
}

fn is_tag(tag: &str) -> bool {
    !tag.is_empty() && !tag.contains(|c: char| c.is_whitespace() || "<>/".contains(c))
}

pub(super) fn socket_address(text: &str) -> Option<SocketAddr> {
    text.replacen("localhost:", "127.0.0.1:", 1).parse().ok()
}

pub(super) fn expected(shape: &Shape) -> String {
    match shape {
        Shape::Switch => "`true`, `false`, `on` or `off`".into(),
        Shape::Word(words) => listed(words.iter().copied(), "or"),
        Shape::Number { min, .. } => format!("a whole number, {min} or more"),
        Shape::Text | Shape::Notice(_) => "a string".into(),
        Shape::ShortText => format!("a string of at most {SHORT_TEXT_CHARS} characters"),
        Shape::Pattern => "a regular expression, as a string".into(),
        Shape::Id => "a string or a whole number".into(),
        Shape::Url => "an address that starts with http:// or https://".into(),
        Shape::Database => database::EXPECTED.into(),
        Shape::Listen => "an IP address and a port, as in 127.0.0.1:8787".into(),
        Shape::Tag => "a tag's name without brackets or spaces, as in `think`".into(),
        Shape::Any => "any value".into(),
        Shape::List(_) => "a list, as in [\"a\", \"b\"]".into(),
        Shape::Object(object) if object.others.is_some() || object.fields.len() > 4 => "an object".into(),
        Shape::Object(object) => {
            let or_off = if object.or_off { ", or `off`" } else { "" };
            format!("an object with {}{or_off}", listed(object.names(), "or"))
        }
    }
}

fn advice(shape: &Shape, value: &Value) -> String {
    match (shape, value) {
        (_, Value::String(text)) if text.trim().is_empty() => ", but it is empty".into(),
        (Shape::Word(words), Value::String(text)) => {
            nearest(text, words.iter().copied()).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
        }
        (Shape::Number { max, .. }, _) if whole(value).is_some_and(|number| number > *max) => {
            format!(", and at most {max}")
        }
        (Shape::Number { .. }, Value::Number(number)) => format!(", not {number}"),
        (Shape::Notice(_), Value::Bool(false)) => "; write \"\" to silence it".into(),
        (Shape::Text | Shape::Notice(_) | Shape::Id, Value::Number(_) | Value::Bool(_)) => "; put it in quotes".into(),
        (Shape::Object(object), _) if object.field("mode").is_some() && value.is_string() => {
            "; write it as { mode: … }".into()
        }
        _ => String::new(),
    }
}

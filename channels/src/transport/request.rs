//! One HTTP request, before a wire carries it.

use crate::MediaSource;
use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::multipart::{Form, Part};
use serde_json::Value;
use std::time::Duration;
use url::Url;

const CALL_TIMEOUT: Duration = Duration::from_secs(30);
/// For calls such as typing, which are of no use when late and hold up their chat.
const BRIEF_TIMEOUT: Duration = Duration::from_secs(5);
/// Lets 50 MB through at 1.5 Mbit/s.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(300);

/// It has no `Debug`, because its URL and headers hold secrets.
pub(crate) struct Request {
    pub(crate) method: http::Method,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Body,
    pub(crate) timeout: Duration,
}

pub(crate) enum Body {
    Bytes(Bytes),
    Multipart(Form),
}

impl Request {
    pub(crate) fn new(method: http::Method, url: Url) -> Self {
        Self { method, url, headers: HeaderMap::new(), body: Body::Bytes(Bytes::new()), timeout: CALL_TIMEOUT }
    }

    pub(crate) fn header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.headers.insert(name, value);
        self
    }

    pub(crate) fn authorization(self, value: &HeaderValue) -> Self {
        self.header(AUTHORIZATION, value.clone())
    }

    pub(crate) fn query(mut self, name: &str, value: &str) -> Self {
        self.url.query_pairs_mut().append_pair(name, value);
        self
    }

    pub(crate) fn bytes(self, content_type: &'static str, data: impl Into<Bytes>) -> Self {
        Self { body: Body::Bytes(data.into()), ..self }.header(CONTENT_TYPE, HeaderValue::from_static(content_type))
    }

    /// Members that are null are left out, so an `Option` makes an optional parameter.
    pub(crate) fn json(self, body: Value) -> Self {
        self.bytes("application/json; charset=utf-8", without_nulls(body).to_string())
    }

    pub(crate) fn form(self, fields: &[(&str, &str)]) -> Self {
        let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.bytes("application/x-www-form-urlencoded", body)
    }

    /// A form with a field for each member of `fields`, and then the file.
    pub(crate) fn multipart(self, fields: Value, field: &'static str, name: &str, data: &Bytes) -> Self {
        let mut form = Form::new().percent_encode_noop();
        for (key, value) in without_nulls(fields).as_object().into_iter().flatten() {
            form = form.text(key.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
        let mime_type = MediaSource::File { name: name.to_owned(), data: Bytes::new() }.mime_type();
        let file = Part::stream_with_length(data.clone(), data.len() as u64)
            .file_name(name.replace(char::is_control, " "))
            .headers(HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(mime_type))]));
        Self { body: Body::Multipart(form.part(field, file)), ..self }.for_upload()
    }

    pub(crate) fn brief(self) -> Self {
        Self { timeout: BRIEF_TIMEOUT, ..self }
    }

    pub(crate) fn for_upload(self) -> Self {
        Self { timeout: UPLOAD_TIMEOUT, ..self }
    }

    /// The platform may hold the request for this long before it answers.
    pub(crate) fn held_for(self, wait: Duration) -> Self {
        Self { timeout: wait + CALL_TIMEOUT, ..self }
    }
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(members) => {
            members.into_iter().filter(|(_, value)| !value.is_null()).map(|(k, v)| (k, without_nulls(v))).collect()
        }
        other => other,
    }
}

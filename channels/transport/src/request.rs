//! One HTTP request, before a wire carries it.

use crate::Lost;
use bytes::Bytes;
use futures_util::TryStreamExt;
use http::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::multipart::{Form, Part};
use serde::Serialize;
use serde_json::Value;
use std::time::Duration;
use tutur_channel_core::MediaSource;
use url::Url;

const CALL_TIMEOUT: Duration = Duration::from_secs(30);
/// For calls such as typing, which are of no use when late and hold up their chat.
const BRIEF_TIMEOUT: Duration = Duration::from_secs(5);
/// Lets 50 MB through at 1.5 Mbit/s.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(300);

/// One HTTP request. It has no `Debug`, because its URL and headers hold secrets.
pub struct Request {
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
    /// A request with no body, which times out after 30 s.
    pub fn new(method: http::Method, url: Url) -> Self {
        Self { method, url, headers: HeaderMap::new(), body: Body::Bytes(Bytes::new()), timeout: CALL_TIMEOUT }
    }

    /// Sets a header.
    pub fn header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.headers.insert(name, value);
        self
    }

    /// Sets the header that [`authorization`](crate::authorization) made.
    pub fn authorization(self, value: &HeaderValue) -> Self {
        self.header(AUTHORIZATION, value.clone())
    }

    /// Adds a parameter to the query.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.url.query_pairs_mut().append_pair(name, value);
        self
    }

    /// Sets the body.
    pub fn bytes(self, content_type: &'static str, data: impl Into<Bytes>) -> Self {
        Self { body: Body::Bytes(data.into()), ..self }.header(CONTENT_TYPE, HeaderValue::from_static(content_type))
    }

    /// Sets a JSON body. Members that are null are left out, so an `Option` makes an optional parameter.
    pub fn json(self, body: impl Serialize) -> Self {
        self.bytes("application/json; charset=utf-8", to_json(body).to_string())
    }

    /// Sets a URL-encoded form as the body.
    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.bytes("application/x-www-form-urlencoded", body)
    }

    /// A form with a field for each member of `fields`, and then the file, of the type that its name suggests.
    pub fn multipart(self, fields: impl Serialize, field: &'static str, name: &str, data: &Bytes) -> Self {
        let mime_type = MediaSource::File { name: name.to_owned(), data: Bytes::new() }.mime_type();
        self.multipart_as(mime_type, fields, field, name, data)
    }

    /// The same, with a file of this type.
    pub fn multipart_as(
        self,
        mime_type: &'static str,
        fields: impl Serialize,
        field: &'static str,
        name: &str,
        data: &Bytes,
    ) -> Self {
        let mut form = Form::new().percent_encode_noop();
        for (key, value) in to_json(fields).as_object().into_iter().flatten() {
            form = form.text(key.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        }
        let file = Part::stream_with_length(data.clone(), data.len() as u64)
            .file_name(name.replace(char::is_control, " "))
            .headers(HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(mime_type))]));
        Self { body: Body::Multipart(form.part(field, file)), ..self }.for_upload()
    }

    /// Times out after 5 s, for a call that is of no use when late.
    pub fn brief(self) -> Self {
        Self { timeout: BRIEF_TIMEOUT, ..self }
    }

    /// Times out after 5 minutes.
    pub fn for_upload(self) -> Self {
        Self { timeout: UPLOAD_TIMEOUT, ..self }
    }

    /// The platform may hold the request for this long before it answers.
    pub fn held_for(self, wait: Duration) -> Self {
        Self { timeout: wait + CALL_TIMEOUT, ..self }
    }

    /// Where it goes.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The request with its whole body, for a [`Wire`](crate::Wire) that is not the network.
    pub async fn encode(self) -> Result<http::Request<Bytes>, Lost> {
        let unsent = |cause: &dyn std::error::Error| Lost::Unsent(cause.to_string());
        let mut head = http::Request::builder().method(self.method).uri(self.url.as_str());
        head.headers_mut().into_iter().for_each(|headers| headers.clone_from(&self.headers));
        let body = match self.body {
            Body::Bytes(bytes) => bytes,
            Body::Multipart(form) => {
                head = head.header(CONTENT_TYPE, format!("multipart/form-data; boundary={}", form.boundary()));
                let parts: Vec<Bytes> = form.into_stream().try_collect().await.map_err(|error| unsent(&error))?;
                parts.concat().into()
            }
        };
        head.body(body).map_err(|error| unsent(&error))
    }
}

/// A value that JSON cannot hold, such as a map with composite keys, becomes null, which the platform refuses.
fn to_json(value: impl Serialize) -> Value {
    without_nulls(serde_json::to_value(value).unwrap_or_default())
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(members) => {
            members.into_iter().filter(|(_, value)| !value.is_null()).map(|(k, v)| (k, without_nulls(v))).collect()
        }
        other => other,
    }
}

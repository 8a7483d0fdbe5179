//! A request as a server reads it.

use super::Attachment;
use bytes::Bytes;
use http::{HeaderMap, Method};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use std::time::Duration;
use url::Url;

/// A request as a server reads it.
pub struct Received {
    /// Its method.
    pub method: Method,
    /// Its URL.
    pub url: Url,
    /// Its body.
    pub body: Bytes,
    /// The JSON body or the form's fields.
    pub params: Value,
    /// A multipart form's file, and the name of its field.
    pub file: Option<(String, Attachment)>,
    /// That file's declared type.
    pub file_type: String,
    /// That file's first bytes.
    pub file_start: Vec<u8>,
    /// How early the request may be: a real network bunches calls that left evenly.
    pub(super) grace: Duration,
    segments: Vec<String>,
    headers: HeaderMap,
}

impl Received {
    pub(super) fn new(method: Method, url: Url, headers: HeaderMap, body: Bytes, grace: Duration) -> Self {
        let segments =
            url.path().split('/').skip(1).map(|s| percent_decode_str(s).decode_utf8_lossy().into()).collect();
        let mut received = Self {
            method,
            url,
            body,
            params: Value::Null,
            file: None,
            file_type: String::new(),
            file_start: Vec::new(),
            grace,
            segments,
            headers,
        };
        let content_type = received.header("content-type").to_owned();
        if received.is_json() {
            received.params = serde_json::from_slice(&received.body).ok().filter(Value::is_object).unwrap_or_default();
        } else if content_type.split(';').next() == Some("application/x-www-form-urlencoded") {
            received.params = url::form_urlencoded::parse(&received.body).collect();
        } else if let Some(boundary) = content_type.strip_prefix("multipart/form-data; boundary=") {
            received.read_multipart(boundary);
        }
        received
    }

    fn read_multipart(&mut self, boundary: &str) {
        let delimiter = format!("\r\n--{boundary}");
        let mut rest = &self.body[..];
        while let Some((part, after)) = split_once(rest, delimiter.as_bytes()) {
            rest = after;
            let Some((head, content)) = split_once(part, b"\r\n\r\n") else { continue };
            let head = String::from_utf8_lossy(head);
            let name = head.split_once(" name=\"").and_then(|(_, name)| name.split('"').next()).unwrap_or_default();
            let file = head.split_once(" filename=\"").and_then(|(_, rest)| rest.lines().next()?.strip_suffix('"'));
            // Some clients send bytes without a file's name.
            match file.or(head.ends_with(": application/octet-stream").then_some("")) {
                Some(file) => {
                    let file = Attachment { name: file.replace("\\\"", "\""), size: Some(content.len()) };
                    self.file = Some((name.to_owned(), file));
                    self.file_type =
                        head.lines().find_map(|line| line.strip_prefix("content-type: ")).unwrap_or("").into();
                    self.file_start = content[..content.len().min(32)].to_vec();
                }
                None => self.params[name] = String::from_utf8_lossy(content).into(),
            }
        }
    }

    /// Whether it says that its body is JSON.
    pub fn is_json(&self) -> bool {
        self.header("content-type").starts_with("application/json")
    }

    /// A header's value, or an empty string.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    /// Whether its `Authorization` header is this.
    pub fn bears(&self, scheme: &str, token: &str) -> bool {
        self.header("authorization").split_once(' ') == Some((scheme, token))
    }

    /// The decoded segments of the path, after those that the platform's real root has.
    pub fn path(&self, root: &[&str]) -> Vec<&str> {
        self.segments.iter().map(String::as_str).skip_while(|segment| root.contains(segment)).collect()
    }

    /// A parameter of its query.
    pub fn query(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    /// Another address of this server.
    pub fn link(&self, scheme: &str, path: &str) -> String {
        format!("{scheme}://{}/{path}", self.url.authority())
    }

    pub(super) fn body_text(&self) -> String {
        if self.file.is_some() { self.params.to_string() } else { String::from_utf8_lossy(&self.body).into_owned() }
    }
}

fn split_once<'a>(bytes: &'a [u8], delimiter: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let at = bytes.windows(delimiter.len()).position(|window| window == delimiter)?;
    Some((&bytes[..at], &bytes[at + delimiter.len()..]))
}

//! One platform's HTTP API: its root, its secrets, and the failures that mean the same everywhere.

use crate::{Answer, Chunks, Lost, Request, Wire, wire::wire_of};
use bytes::Bytes;
use futures_util::TryStreamExt;
use http::Method;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use std::path::PathBuf;
use std::time::Duration;
use tutur_channel_core::{Credentials, Failure, FailureKind, Transport};
use url::Url;

const MAX_ANSWER_BYTES: usize = 32 << 20;
const MAX_DETAIL_CHARS: usize = 300;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// An id as one segment of a path.
pub fn segment(id: &str) -> String {
    match id {
        // URLs resolve these however they are encoded. No id is a space, so the platform refuses it.
        "" | "." | ".." => "%20".to_owned(),
        _ => utf8_percent_encode(id, RESERVED).to_string(),
    }
}

/// One account's HTTP API.
pub struct Api {
    pub(crate) wire: std::sync::Arc<dyn Wire>,
    platform: &'static str,
    /// The setting that gives `root`.
    pub(crate) root_key: &'static str,
    pub(crate) root: Url,
    secrets: Vec<SecretString>,
}

impl Api {
    /// `platform` is the name that failures begin with. The root is the setting `root_key`, or else `default_root`.
    pub fn new(
        platform: &'static str,
        (root_key, default_root): (&'static str, &str),
        credentials: &Credentials,
        transport: Transport,
    ) -> Result<Self, Failure> {
        let bad = |why: &str| Failure::new(FailureKind::Permanent("refused"), format!("{platform}'s {root_key} {why}"));
        let root = Url::parse(credentials.get(root_key).unwrap_or(default_root))
            .map_err(|cause| bad(&format!("must be a URL that starts with http:// or https:// ({cause})")))?;
        if !matches!(root.scheme(), "http" | "https") {
            return Err(bad("must start with http:// or https://"));
        }
        if !root.username().is_empty() || root.password().or(root.query()).or(root.fragment()).is_some() {
            return Err(bad("must not hold a user name, a password, a query or a fragment"));
        }
        crate::with_proxy(reqwest::Client::builder(), &root)
            .map(drop)
            .map_err(|why| Failure::new(FailureKind::Permanent("refused"), why))?;
        Ok(Self { wire: wire_of(&transport), platform, root_key, root, secrets: Vec::new() })
    }

    /// Keeps these out of every failure, as they are and as a URL holds them.
    pub fn hiding<'a>(mut self, secrets: impl IntoIterator<Item = &'a str>) -> Self {
        self.secrets.extend(secrets.into_iter().flat_map(|secret| [secret.into(), segment(secret).into()]));
        self
    }

    /// The URL that its paths are under.
    pub fn root(&self) -> &str {
        self.root.as_str()
    }

    /// A request to a path under the root. Ids in it must have passed through [`segment`].
    pub fn request(&self, method: Method, path: &str) -> Request {
        let mut url = self.root.clone();
        url.set_path(&format!("{}/{path}", self.root.path().trim_end_matches('/')));
        Request::new(method, url)
    }

    /// Makes a call and reads its whole answer, whatever the status.
    pub async fn call(&self, request: Request) -> Result<Answer, Failure> {
        self.within(request.timeout, async { read_whole(self.wire.exchange(request).await?).await }).await
    }

    /// Makes a call whose answer has no end.
    pub async fn stream(&self, request: Request) -> Result<Chunks, Failure> {
        let response = self.within(request.timeout, self.wire.exchange(request)).await?;
        if response.status().is_success() {
            return Ok(response.into_body());
        }
        Err(self.by_status(&Answer(response.map(|_| Bytes::new())), ""))
    }

    /// The next part of such an answer, or `None` at its end. It fails after this much silence.
    pub async fn next_chunk(&self, chunks: &mut Chunks, silence: Duration) -> Result<Option<Bytes>, Failure> {
        self.within(silence, chunks.try_next()).await
    }

    pub(crate) async fn within<T>(
        &self,
        timeout: Duration,
        call: impl Future<Output = Result<T, Lost>>,
    ) -> Result<T, Failure> {
        let late = |_| Err(Lost::Unanswered(format!("waited {} s", timeout.as_secs())));
        tokio::time::timeout(timeout, call).await.unwrap_or_else(late).map_err(|lost| self.lost(lost))
    }

    /// The failure for a connection that listened and has ended.
    pub fn disconnected(&self, detail: &str) -> Failure {
        self.failure(FailureKind::Transient, "the connection for incoming messages ended", detail)
    }

    fn lost(&self, lost: Lost) -> Failure {
        match lost {
            Lost::Unsent(cause) => {
                let advice = format!("no connection could be made; check the network and {}", self.root_key);
                self.failure(FailureKind::Transient, &advice, &cause)
            }
            Lost::Unanswered(cause) => self.failure(FailureKind::Uncertain, "no answer came", &cause),
            Lost::Untrusted(cause) => {
                let advice = match std::env::var_os("SSL_CERT_FILE").map(PathBuf::from) {
                    Some(file) if !file.is_file() => {
                        format!("SSL_CERT_FILE names {}, which is missing or is no file", file.display())
                    }
                    Some(_) => format!(
                        "check {}, and that SSL_CERT_FILE holds, as PEM, the separate CA that signed it",
                        self.root_key
                    ),
                    None => format!("check {}, and for a private CA name its file in SSL_CERT_FILE", self.root_key),
                };
                let advice = format!("the server's certificate is not trusted; {advice}");
                self.failure(FailureKind::Permanent("unreachable"), &advice, &cause)
            }
        }
    }

    /// A failure with our advice and the platform's own words, which are cleaned of secrets and kept short.
    pub fn failure(&self, kind: FailureKind, advice: &str, detail: &str) -> Failure {
        let mut detail = detail.replace(self.root.as_str().trim_end_matches('/'), self.root_key);
        for secret in &self.secrets {
            detail = detail.replace(secret.expose_secret(), "[secret]");
        }
        let detail: String =
            detail.chars().take(MAX_DETAIL_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect();
        match detail.trim() {
            "" => Failure::new(kind, format!("{}: {advice}", self.platform)),
            detail => Failure::new(kind, format!("{}: {advice} ({detail})", self.platform)),
        }
    }

    /// A success that lacks what a success holds: the call may well have had its effect.
    pub fn unreadable(&self) -> Failure {
        self.failure(FailureKind::Uncertain, &format!("the answer could not be read; check {}", self.root_key), "")
    }

    /// Reads the body of a success.
    pub fn read<T: DeserializeOwned>(&self, answer: &Answer) -> Result<T, Failure> {
        answer.json().ok_or_else(|| self.unreadable())
    }

    /// Classifies an answer that the adapter has no closer rule for.
    pub fn by_status(&self, answer: &Answer, detail: &str) -> Failure {
        use FailureKind::{ChatLimited, Permanent, TooLong, Transient, Uncertain};
        let wrong_root = format!("this does not look like its API; check {}", self.root_key);
        let (kind, advice) = match answer.status() {
            200..300 => return self.unreadable(),
            401 => (Permanent("unauthorized"), "the credentials were refused; check them"),
            403 => (Permanent("forbidden"), "the account may not do this; check its permissions"),
            413 => (TooLong, "the request is too large"),
            429 => (ChatLimited(answer.wait_in("retry-after")), "too many calls"),
            // A gateway gave up on a server that may have finished; 520 and 524 are Cloudflare's words for it.
            502 | 504 | 520 | 524 => (Uncertain, "its gateway got no answer"),
            408 | 500.. => (Transient, "the service is failing for now"),
            300..=399 | 404 | 405 | 421 => (Permanent("refused"), wrong_root.as_str()),
            _ => (Permanent("refused"), "the call was refused"),
        };
        self.failure(kind, advice, &format!("HTTP {} {detail}", answer.status()))
    }
}

async fn read_whole(response: http::Response<Chunks>) -> Result<Answer, Lost> {
    let (head, mut chunks) = response.into_parts();
    let mut body = Vec::new();
    while let Some(chunk) = chunks.try_next().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_ANSWER_BYTES {
            return Err(Lost::Unanswered("the answer is too large".to_owned()));
        }
    }
    Ok(Answer(http::Response::from_parts(head, body.into())))
}

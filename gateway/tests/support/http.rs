//! An HTTP client on a bare socket, so that a test decides when each byte leaves and how the connection ends.
#![allow(dead_code, reason = "each test binary uses a part of it")]

use crate::support::{Gateway, PATIENCE, eventually};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

pub(crate) const CHUNKED: &str = "Transfer-Encoding: chunked";

pub(crate) struct Request(pub(crate) BufReader<TcpStream>);

#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) status: u16,
    /// In lower case.
    pub(crate) head: String,
    pub(crate) text: String,
    pub(crate) json: Value,
}

impl Gateway {
    /// Sends a request's head. `Host` is added unless it is given.
    pub(crate) async fn begin(&self, method: &str, path: &str, headers: &[&str]) -> Request {
        let host = format!("Host: {}", self.address());
        let host = (!headers.iter().any(|header| header.starts_with("Host:"))).then_some(host.as_str());
        let headers: String = headers.iter().copied().chain(host).map(|header| format!("{header}\r\n")).collect();
        let mut request = Request(BufReader::new(TcpStream::connect(self.address()).await.unwrap()));
        request.write(format!("{method} {path} HTTP/1.1\r\n{headers}\r\n")).await;
        request
    }

    /// Begins a reply whose body comes in chunks.
    pub(crate) async fn stream(&self, path: &str, key: &str) -> Request {
        self.begin("POST", path, &[CHUNKED, &format!("Idempotency-Key: {key}")]).await
    }

    pub(crate) async fn call(&self, method: &str, path: &str, headers: &[&str], body: impl AsRef<[u8]>) -> Answer {
        let length = format!("Content-Length: {}", body.as_ref().len());
        let mut request = self.begin(method, path, &[headers, &[&length]].concat()).await;
        request.write(body).await;
        request.answer().await
    }

    pub(crate) async fn post(&self, path: &str, body: impl AsRef<[u8]>) -> Answer {
        self.call("POST", path, &[], body).await
    }

    pub(crate) async fn post_as(&self, path: &str, key: &str, body: impl AsRef<[u8]>) -> Answer {
        self.call("POST", path, &[&format!("Idempotency-Key: {key}")], body).await
    }

    pub(crate) async fn get(&self, path: &str) -> Answer {
        self.call("GET", path, &[], "").await
    }
}

impl Gateway {
    /// The receipt of a reply, once it has ended.
    pub(crate) async fn receipt(&self, id: &str) -> Value {
        let ended = async || {
            let answer = self.get(&format!("/v1/replies/{id}")).await;
            (answer.status == 200 && answer.json["status"] != "pending").then_some(answer.json)
        };
        eventually("the reply to end", ended).await
    }

    /// The value of the series whose name and labels are written so.
    pub(crate) async fn metric(&self, series: &str) -> Option<f64> {
        let text = self.get("/metrics").await.text;
        text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }

    pub(crate) async fn metric_reaches(&self, series: &str, value: f64) {
        eventually(series, async || (self.metric(series).await == Some(value)).then_some(())).await;
    }
}

impl Request {
    pub(crate) async fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.write_all(bytes.as_ref()).await.unwrap();
    }

    /// An empty chunk ends the body.
    pub(crate) async fn chunk(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        self.write([format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat()).await;
    }

    pub(crate) async fn end(mut self) -> Answer {
        self.chunk("").await;
        self.answer().await
    }

    pub(crate) async fn answer(&mut self) -> Answer {
        tokio::time::timeout(PATIENCE, self.read()).await.expect("no answer came")
    }

    async fn read(&mut self) -> Answer {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(self.0.read_line(&mut head).await.unwrap(), 0, "the connection closed with no answer");
        }
        let head = head.to_lowercase();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut text = String::new();
        (&mut self.0).take(length.unwrap()).read_to_string(&mut text).await.unwrap();
        Answer {
            status: head[9..12].parse().unwrap(),
            json: serde_json::from_str(&text).unwrap_or_default(),
            head,
            text,
        }
    }
}

impl Answer {
    /// Asserts a receipt's status and the HTTP status that goes with it.
    #[track_caller]
    pub(crate) fn is(&self, status: &str) -> &Value {
        let http = if status == "failed" { 502 } else { 200 };
        assert_eq!((self.status, self.json["status"].as_str()), (http, Some(status)), "{}", self.text);
        &self.json
    }

    /// Asserts an `interrupted` receipt that names its cause.
    #[track_caller]
    pub(crate) fn is_interrupted(&self, reason: &str, cause: &str) {
        assert_eq!(self.is("interrupted")["reason"], reason, "{}", self.text);
        assert!(self.json["error"].as_str().unwrap().contains(cause), "{}", self.text);
    }

    #[track_caller]
    pub(crate) fn is_accepted(&self, id: &str) {
        assert_eq!((self.status, &self.json), (202, &serde_json::json!({ "id": id })));
    }

    /// Asserts an error that names its cause.
    #[track_caller]
    pub(crate) fn is_refused(&self, status: u16, code: &str, cause: &str) {
        let error = &self.json["error"];
        assert_eq!((self.status, error["code"].as_str()), (status, Some(code)), "{}", self.text);
        assert!(error["message"].as_str().unwrap().contains(cause), "{}", self.text);
        assert!(self.head.contains("content-type: application/json"));
        assert_eq!(self.head.contains("retry-after: "), status == 429);
    }
}

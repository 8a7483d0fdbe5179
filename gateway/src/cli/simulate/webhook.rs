//! The requests by which a platform with webhooks tells the gateway of a user.

use reqwest::Url;
use std::time::Duration;
use tokio::net::TcpStream;
use tutur_channels::simulator::Simulator;
use tutur_channels::{Bytes, Platform, http, is_loopback};

const RETRY_AFTER: Duration = Duration::from_millis(200);

/// Parses `--webhook`.
pub(super) fn url(text: &str) -> Result<http::Uri, &'static str> {
    let url = Url::parse(text).ok().filter(|url| url.scheme() == "http" && url.host_str().is_some_and(is_loopback));
    url.and_then(|url| url.as_str().parse().ok())
        .ok_or("expected a URL on this machine, such as http://127.0.0.1:8787/v1/webhooks/whatsapp/default")
}

/// Where the requests go.
pub(super) struct Webhook {
    url: http::Uri,
    /// Whether `--webhook` gave it. Otherwise it is a gateway's default, and there may be no gateway.
    is_given: bool,
}

impl Webhook {
    pub(super) fn new(platform: &Platform, given: Option<http::Uri>) -> Self {
        let usual = format!("http://127.0.0.1:8787/v1/webhooks/{}/default", platform.id()).parse().unwrap_or_default();
        Self { is_given: given.is_some(), url: given.unwrap_or(usual) }
    }

    fn address(&self) -> String {
        format!("{}:{}", self.url.host().unwrap_or_default(), self.url.port_u16().unwrap_or(80))
    }

    /// The host and port in `--webhook`.
    pub(super) fn given_address(&self) -> Option<String> {
        self.is_given.then(|| self.address())
    }

    /// Waits until what the user does next would reach a gateway.
    pub(super) async fn ready(&self) {
        while !self.is_given && TcpStream::connect(self.address()).await.is_err() {
            tokio::time::sleep(RETRY_AFTER).await;
        }
    }

    /// Posts what the user has done, again and again while nothing listens at `--webhook`. The default address is tried
    /// once, and if that fails the result is a command that would post it.
    pub(super) async fn post(&self, simulator: &Simulator) -> Result<Option<String>, String> {
        let Some(request) = simulator.take_webhook_request(self.url.clone()) else { return Ok(None) };
        let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build();
        let client = client.map_err(|error| format!("cannot post the webhook: {error}"))?;
        loop {
            let post = client.post(request.uri().to_string()).headers(request.headers().clone());
            match post.body(request.body().clone()).send().await.map(|response| response.status()) {
                Ok(status) if status.is_success() => return Ok(None),
                Ok(status) if !self.is_given => {
                    return Ok(Some(format!("{}\n  # The server there answered {status}.", as_curl(&request))));
                }
                Err(_) if !self.is_given => return Ok(Some(as_curl(&request))),
                Ok(status) if !status.is_server_error() => {
                    return Err(format!("the webhook was refused with {status}"));
                }
                _ => tokio::time::sleep(RETRY_AFTER).await,
            }
        }
    }
}

fn as_curl(request: &http::Request<Bytes>) -> String {
    let quoted = |bytes: &[u8]| format!("'{}'", String::from_utf8_lossy(bytes).replace('\'', r"'\''"));
    let header = |(name, value): (&http::HeaderName, &http::HeaderValue)| {
        format!("-H {} ", quoted(&[name.as_ref(), &b": "[..], value.as_bytes()].concat()))
    };
    let headers: String = request.headers().iter().map(header).collect();
    format!("curl {} {headers}-d {}", request.uri(), quoted(request.body()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn what_the_default_address_does_not_take_becomes_a_command() {
        // A server that is no gateway.
        let url = Simulator::new("telegram").unwrap().listen().await.unwrap() + "/hook";
        let whatsapp = Simulator::new("whatsapp").unwrap();
        let post = async |is_given| {
            whatsapp.user_says(whatsapp.private_chat(), "it's ripe");
            Webhook { url: url.parse().unwrap(), is_given }.post(&whatsapp).await
        };
        let command = post(false).await.unwrap().unwrap();
        assert!(command.starts_with(&format!("curl {url} -H ")) && command.contains(r"it'\''s ripe"), "{command}");
        assert!(command.contains("answered 4"), "{command}");
        assert!(post(true).await.unwrap_err().starts_with("the webhook was refused with 4"));
    }
}

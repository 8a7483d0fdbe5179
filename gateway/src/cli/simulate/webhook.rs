//! The requests by which a platform with webhooks tells the gateway of a user.

use crate::cli::output;
use reqwest::Url;
use std::time::Duration;
use tokio::sync::watch;
use tutur_channels::simulator::Simulator;
use tutur_channels::{Bytes, http, is_loopback};

const RETRY_AFTER: Duration = Duration::from_millis(200);

/// Parses `--webhook`.
pub(super) fn url(text: &str) -> Result<http::Uri, &'static str> {
    let url = Url::parse(text).ok().filter(|url| url.scheme() == "http" && url.host_str().is_some_and(is_loopback));
    url.and_then(|url| url.as_str().parse().ok())
        .ok_or("expected a URL on this machine, such as http://127.0.0.1:8787/v1/webhooks/whatsapp/default")
}

/// Where the requests go.
pub(super) struct Webhook {
    /// From `--webhook`.
    url: Option<http::Uri>,
    /// Whether the simulator has been called, as a gateway does at its start to check its credentials.
    was_called: watch::Receiver<bool>,
}

impl Webhook {
    pub(super) fn new(simulator: &Simulator, url: Option<http::Uri>) -> Self {
        let (called, was_called) = watch::channel(false);
        simulator.observe_requests(move |_| called.send_modify(|called| *called = true));
        Self { url, was_called }
    }

    /// The host and port in `--webhook`.
    pub(super) fn gateway(&self) -> Option<String> {
        let url = self.url.as_ref()?;
        Some(format!("{}:{}", url.host()?, url.port_u16().unwrap_or(80)))
    }

    /// Waits until what the user does next would be posted.
    pub(super) async fn ready(&self) {
        let _ = self.was_called.clone().wait_for(|called| *called || self.url.is_some()).await;
    }

    /// Posts what the user has done to `--webhook`, again and again while nothing listens there. Without that flag it
    /// tries a gateway's default address once, if there is a sign of a gateway, and else prints how to post it.
    pub(super) async fn post(&self, simulator: &Simulator) -> Result<(), String> {
        let usual = format!("http://127.0.0.1:8787/v1/webhooks/{}/default", simulator.platform().id()).parse().ok();
        let Some(request) = self.url.clone().or(usual).and_then(|url| simulator.take_webhook_request(url)) else {
            return Ok(());
        };
        let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build();
        let client = client.map_err(|error| format!("cannot post the webhook: {error}"))?;
        let post = async || {
            let post = client.post(request.uri().to_string()).headers(request.headers().clone());
            post.body(request.body().clone()).send().await.map(|response| response.status())
        };
        if self.url.is_none() {
            let was_called = *self.was_called.borrow();
            if !(was_called && post().await.is_ok_and(|status| status.is_success())) {
                output::note(format_args!(
                    "No gateway has taken this. Start `tutur serve`, or name its address with --webhook. \
                     The platform would post:\n  {}",
                    as_curl(&request)
                ));
            }
            return Ok(());
        }
        loop {
            match post().await {
                Ok(status) if status.is_success() => return Ok(()),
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

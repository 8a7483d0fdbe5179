//! The wire that is real HTTP.

use crate::{Chunks, Lost, Request, Wire, request::Body};
use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt};
use reqwest::Client;
use std::{error::Error, sync::OnceLock, time::Duration};
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Below the idle limit of common servers: a request that meets a closing connection would be uncertain.
const IDLE_TIMEOUT: Duration = Duration::from_secs(25);

/// Proxies and root certificates belong to a client, so there is one for loopback or not, with TLS or not.
#[derive(Default)]
pub(crate) struct Network {
    clients: [[OnceLock<Result<Client, String>>; 2]; 2],
}

impl Network {
    fn client(&self, url: &Url) -> Result<&Client, Lost> {
        let (loopback, tls) = (url.host_str().is_some_and(tutur_channel_core::is_loopback), url.scheme() == "https");
        let client = self.clients[usize::from(loopback)][usize::from(tls)].get_or_init(|| {
            let builder = Client::builder()
                .user_agent(concat!("tutur/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(CONNECT_TIMEOUT)
                .pool_idle_timeout(IDLE_TIMEOUT)
                .tls_built_in_root_certs(tls || !loopback)
                .http1_only();
            crate::with_proxy(builder, url)?.build().map_err(root_cause)
        });
        client.as_ref().map_err(|cause| Lost::Unsent(cause.clone()))
    }

    async fn send(&self, request: Request) -> Result<reqwest::Response, Lost> {
        let builder = self.client(&request.url)?.request(request.method, request.url).headers(request.headers);
        let builder = match request.body {
            Body::Bytes(bytes) => builder.body(bytes),
            Body::Multipart(form) => builder.multipart(form),
        };
        builder.send().await.map_err(lost)
    }
}

#[async_trait]
impl Wire for Network {
    async fn exchange(&self, request: Request) -> Result<http::Response<Chunks>, Lost> {
        let mut response = self.send(request).await?;
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        let mut answer = http::Response::new(response.bytes_stream().map_err(lost).boxed());
        (*answer.status_mut(), *answer.headers_mut()) = (status, headers);
        Ok(answer)
    }

    // The handshake goes through reqwest so that sockets get the same proxy and certificates as calls.
    #[cfg(feature = "websocket")]
    async fn upgrade(&self, request: Request) -> Result<Box<dyn crate::Duplex>, Lost> {
        use http::header::{CONNECTION, HeaderValue, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
        let key = tokio_tungstenite::tungstenite::handshake::client::generate_key();
        let request = request
            .header(CONNECTION, HeaderValue::from_static("Upgrade"))
            .header(UPGRADE, HeaderValue::from_static("websocket"))
            .header(SEC_WEBSOCKET_VERSION, HeaderValue::from_static("13"))
            .header(SEC_WEBSOCKET_KEY, HeaderValue::try_from(key).map_err(|error| Lost::Unsent(error.to_string()))?);
        let response = self.send(request).await?;
        if response.status() != http::StatusCode::SWITCHING_PROTOCOLS {
            return Err(Lost::Unsent(format!("the WebSocket was refused with HTTP {}", response.status())));
        }
        Ok(Box::new(response.upgrade().await.map_err(lost)?))
    }
}

fn lost(error: reqwest::Error) -> Lost {
    if causes(&error).any(|cause| matches!(cause.downcast_ref(), Some(rustls::Error::InvalidCertificate(_)))) {
        Lost::Untrusted(root_cause(error))
    } else if error.is_connect() || error.is_builder() {
        Lost::Unsent(root_cause(error))
    } else {
        Lost::Unanswered(root_cause(error))
    }
}

fn root_cause(error: reqwest::Error) -> String {
    causes(&error.without_url()).last().map(ToString::to_string).unwrap_or_default()
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    // The `source` of an I/O error passes over the error that it wraps.
    std::iter::successors(Some(error as &dyn Error), |&cause| match cause.downcast_ref::<std::io::Error>() {
        Some(io) => io.get_ref().map(|wrapped| wrapped as &dyn Error),
        None => cause.source(),
    })
}

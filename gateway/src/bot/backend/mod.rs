//! Puts a question to a model or an agent, and reads its answer as events.

mod request;
mod secrets;

use super::history::History;
use crate::config::{Backend, GatewayConfig};
use crate::{Decoder, Event, Target};
use http::StatusCode;
use reqwest::{Client, Response};
use std::error::Error;
use std::sync::OnceLock;
use std::time::Duration;
use url::{Host, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_ERROR_BODY: usize = 8 << 10;

const UNREACHABLE: &str = "⚠️ The model cannot be reached. Please try again later.";
const OVERLOADED: &str = "⚠️ The model is busy. Please try again later.";
const REFUSED: &str = "⚠️ The model refused the request. If the conversation has grown too long, /new starts afresh.";

pub(super) struct Question<'a> {
    pub(super) target: &'a Target,
    pub(super) text: &'a str,
    pub(super) history: &'a History,
}

pub(super) struct Failure {
    /// For the chat, if the user can do more about it than try again.
    pub(super) notice: Option<&'static str>,
    /// For the log and the receipt.
    pub(super) detail: String,
}

impl Failure {
    fn new(detail: impl ToString) -> Self {
        Self { notice: None, detail: detail.to_string() }
    }

    /// Only the innermost cause is told: the outer ones hold the URL.
    fn caused_by(what: &str, error: reqwest::Error) -> Self {
        let error = error.without_url();
        let root = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
        Self::new(format_args!("{what}: {}", root.unwrap_or(&error)))
    }
}

/// The HTTP clients: one for this machine, which no proxy should stand before, and one for all others. Each is made
/// when first needed, because loading certificates would slow the start.
#[derive(Default)]
pub(super) struct Backends([OnceLock<Client>; 2]);

impl Backends {
    /// Gives each event of the answer to `take`, for as long as that accepts them. Dropping the future closes the
    /// request.
    pub(super) async fn ask(
        &self,
        backend: &Backend,
        gateway: &GatewayConfig,
        question: &Question<'_>,
        take: impl FnMut(Event) -> bool,
    ) -> Result<(), Failure> {
        let decoder = Decoder::within(request::format(backend.api), gateway);
        let asked = async { read(self.post(backend, question).await?, decoder, take).await };
        asked.await.map_err(|failure| Failure { detail: secrets::scrub(&failure.detail, backend), ..failure })
    }

    async fn post(&self, backend: &Backend, question: &Question<'_>) -> Result<Response, Failure> {
        let url = Url::parse(&backend.url).map_err(Failure::new)?;
        let origin = url.origin().ascii_serialization();
        let request = self.client(&url)?.post(url).json(&request::body(backend, question));
        let response = request.headers(request::headers(backend)).send().await.map_err(|error| Failure {
            notice: error.is_connect().then_some(UNREACHABLE),
            ..Failure::caused_by(&format!("no answer from {origin}"), error)
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let notice = match status {
            StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE => Some(REFUSED),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some(OVERLOADED),
            _ => None,
        };
        Err(Failure { notice, detail: format!("{origin} answered {status}: {}", error_body(response).await) })
    }

    fn client(&self, url: &Url) -> Result<&Client, Failure> {
        let is_local = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            _ => url.domain() == Some("localhost"),
        };
        let slot = &self.0[usize::from(is_local)];
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        // A redirect would take the key elsewhere, and an idle connection may be closed just as it is reused.
        let builder = Client::builder()
            .user_agent(concat!("tutur/", env!("CARGO_PKG_VERSION")))
            .pool_max_idle_per_host(0)
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none());
        let built = if is_local { builder.no_proxy() } else { builder }.build();
        let client = built.map_err(|error| Failure::caused_by("cannot make an HTTP client", error))?;
        Ok(slot.get_or_init(|| client))
    }
}

async fn error_body(mut response: Response) -> String {
    let mut body = Vec::new();
    while body.len() < LONGEST_ERROR_BODY
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend(chunk);
    }
    String::from_utf8_lossy(&body).into_owned()
}

async fn read(
    mut response: Response,
    mut decoder: Decoder,
    mut take: impl FnMut(Event) -> bool,
) -> Result<(), Failure> {
    let (mut wanted, mut reported) = (true, None);
    while wanted && !decoder.is_done() {
        let chunk = response.chunk().await.map_err(|error| Failure::caused_by("its answer broke off", error))?;
        // A keep-alive is no event, but it shows that the model has not stalled.
        wanted = take(Event::from(""));
        let mut out = |event| match event {
            Event::Error(message) => reported = Some(message),
            event => wanted = wanted && take(event),
        };
        match chunk {
            Some(bytes) => decoder.push(&bytes, &mut out),
            None => decoder.finish(&mut out),
        }
        .map_err(Failure::new)?;
    }
    reported.map_or(Ok(()), |message| Err(Failure::new(message)))
}

//! Where each chat's calls go. The access token goes there too, so an address is either the configured one or one that
//! a checked token has vouched for.

use crate::Teams;
use std::time::Duration;
use tokio::time::Instant;
use tutur_channel_core::{Failure, http::Method};
use url::Url;

/// Another gateway may take the webhook that brings a new address.
const READ_AGAIN_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(crate) struct Known {
    url: Url,
    read_at: Instant,
}

fn key(chat: &str) -> String {
    format!("service-url/{chat}")
}

impl Teams {
    /// The chat's own address, or else `apiRoot`.
    pub(crate) async fn service_url(&self, chat: &str) -> Result<Url, Failure> {
        Ok(self.own_service_url(chat).await?.unwrap_or_else(|| self.root()))
    }

    /// Keeps an address that a checked token has vouched for.
    pub(crate) async fn keep_service_url(&self, chat: &str, url: Url) -> Result<(), Failure> {
        if self.own_service_url(chat).await?.as_ref() != Some(&url) {
            if let Some(notes) = self.notes() {
                notes.set(&key(chat), url.as_str(), None).await?;
            }
            self.service_urls.set(chat.to_owned(), Known { url, read_at: Instant::now() });
        }
        Ok(())
    }

    /// The URL, if a token may travel to it: by HTTPS, or to the server that `apiRoot` names.
    pub(crate) fn safe_url(&self, url: &str) -> Option<Url> {
        let url = Url::parse(url).ok()?;
        let is_bare = url.username().is_empty() && url.password().or(url.query()).or(url.fragment()).is_none();
        (is_bare && (url.scheme() == "https" || url.origin() == self.root().origin())).then_some(url)
    }

    async fn own_service_url(&self, chat: &str) -> Result<Option<Url>, Failure> {
        let known = self.service_urls.get(chat);
        let is_due = known.as_ref().is_none_or(|known| known.read_at.elapsed() >= READ_AGAIN_AFTER);
        let known = known.map(|known| known.url);
        let Some(notes) = self.notes().filter(|_| is_due) else { return Ok(known) };
        let url = match notes.get(&key(chat)).await {
            Ok(stored) => stored.and_then(|url| self.safe_url(&url)),
            Err(failure) => Some(known.ok_or(failure)?),
        };
        url.iter().for_each(|url| {
            self.service_urls.set(chat.to_owned(), Known { url: url.clone(), read_at: Instant::now() })
        });
        Ok(url)
    }

    fn root(&self) -> Url {
        self.api.request(Method::GET, "").url().clone()
    }
}

//! A whole HTTP response.

use bytes::Bytes;
use serde::de::DeserializeOwned;
use std::time::Duration;

const MAX_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// A whole response. It has no `Debug`, because its body may hold users' text.
pub struct Answer(pub(crate) http::Response<Bytes>);

impl Answer {
    /// The HTTP status.
    pub fn status(&self) -> u16 {
        self.0.status().as_u16()
    }

    /// Whether the status is 2xx.
    pub fn is_success(&self) -> bool {
        self.0.status().is_success()
    }

    /// A header's value, if it is text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.0.headers().get(name)?.to_str().ok()
    }

    /// The body, if it is JSON of this shape.
    pub fn json<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(self.0.body()).ok()
    }

    /// The wait that a header gives in seconds.
    pub fn wait_in(&self, header: &str) -> Option<Duration> {
        wait_of(self.header(header)?.parse().ok()?)
    }
}

/// A wait that a platform gives in seconds, if it makes sense. It is at most a day, so adding it cannot overflow.
pub fn wait_of(seconds: f64) -> Option<Duration> {
    Some(Duration::try_from_secs_f64(seconds).ok()?.min(MAX_WAIT))
}

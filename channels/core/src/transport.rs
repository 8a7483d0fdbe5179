//! What the accounts of a program share to reach their platforms.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

/// How an adapter's calls reach its platform. Clones share their connections.
#[derive(Clone)]
pub struct Transport(Arc<Mutex<http::Extensions>>);

impl Transport {
    /// Real HTTP. Nothing is set up until the first call.
    ///
    /// It follows no redirect, and uses the proxy that the environment names for every host but loopback.
    pub fn http() -> Self {
        Self(Arc::default())
    }

    /// The value of type `T` that all clones share. The first to ask makes it, and `make` must not use the transport.
    ///
    /// `tutur-transport` keeps its HTTP client here. A platform that has a client of its own can do the same.
    pub fn shared<T: Clone + Send + Sync + 'static>(&self, make: impl FnOnce() -> T) -> T {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(make).clone()
    }
}

impl fmt::Debug for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transport").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clones_share_one_value_of_each_type() {
        let transport = Transport::http();
        assert_eq!(transport.clone().shared(|| 1u8), 1);
        assert_eq!((transport.shared(|| 2u8), transport.shared(|| "other")), (1, "other"));
        assert_eq!(Transport::http().shared(|| 3u8), 3);
    }
}

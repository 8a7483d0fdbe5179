//! The count of bytes that all replies hold.

use crate::config::Limits;
use crate::{Error, ErrorKind};
use bytes::Bytes;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tutur_channels::{Media, MediaSource};

#[derive(Default)]
pub(crate) struct Memory(AtomicUsize);

/// An attachment's bytes, which stay charged until their last copy is dropped.
struct Charged(Bytes, Arc<Memory>);

impl AsRef<[u8]> for Charged {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Charged {
    fn drop(&mut self) {
        self.1.release(self.0.len());
    }
}

impl Memory {
    pub(crate) fn used(&self) -> usize {
        self.0.load(Relaxed)
    }

    pub(super) fn force(&self, bytes: usize) {
        self.0.fetch_add(bytes, Relaxed);
    }

    pub(crate) fn release(&self, bytes: usize) {
        self.0.fetch_sub(bytes, Relaxed);
    }

    pub(crate) fn charge(&self, bytes: usize, limits: &Limits) -> Result<(), Error> {
        if self.0.fetch_add(bytes, Relaxed) + bytes > limits.buffered_bytes && bytes > 0 {
            self.release(bytes);
            return Err(full(limits));
        }
        Ok(())
    }

    /// Refuses a new reply when there is no room for any of it.
    pub(crate) fn check(&self, limits: &Limits) -> Result<(), Error> {
        if self.used() < limits.buffered_bytes { Ok(()) } else { Err(full(limits)) }
    }

    pub(super) fn hold(self: &Arc<Self>, media: Media, limits: &Limits) -> Result<Media, Error> {
        let MediaSource::File { name, data } = media.source() else { return Ok(media) };
        if data.len() > limits.media_bytes {
            let (size, limit) = (data.len(), limits.media_bytes);
            let message = format!("an attachment has {size} bytes; the limit in gateway.limits.mediaBytes is {limit}");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        self.charge(data.len(), limits)?;
        let held = Media::file(name, Bytes::from_owner(Charged(data.clone(), self.clone())));
        Ok(media.caption().into_iter().fold(held, Media::with_caption))
    }
}

fn full(limits: &Limits) -> Error {
    let limit = limits.buffered_bytes;
    let message = format!("no room among the {limit} bytes that gateway.limits.bufferedBytes lets wait for delivery");
    Error::new(ErrorKind::Busy, message)
}

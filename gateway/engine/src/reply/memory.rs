//! The count of bytes that all replies hold.

use crate::{Error, ErrorKind};
use bytes::Bytes;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tutur_channels::{Media, MediaSource};
use tutur_config::Limits;

/// The count of the bytes that all replies hold, against `gateway.limits.bufferedBytes`.
#[derive(Default)]
pub struct Memory(AtomicUsize);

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
    /// How many bytes are charged.
    pub fn used(&self) -> usize {
        self.0.load(Relaxed)
    }

    pub(super) fn charge_regardless(&self, bytes: usize) {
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

    /// Charges an attachment's content until its last copy is dropped.
    pub(super) fn hold(self: &Arc<Self>, media: Media, limits: &Limits) -> Result<Media, Error> {
        let MediaSource::File { data, .. } = media.source() else { return Ok(media) };
        if data.len() > limits.media_bytes {
            let (size, limit) = (data.len(), limits.media_bytes);
            let message = format!("an attachment has {size} bytes; the limit in gateway.limits.mediaBytes is {limit}");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        self.charge(data.len(), limits)?;
        Ok(self.release_on_drop(media))
    }

    /// The same for an attachment that was accepted once, which no limit refuses now.
    pub(super) fn hold_regardless(self: &Arc<Self>, media: Media) -> Media {
        if let MediaSource::File { data, .. } = media.source() {
            self.charge_regardless(data.len());
        }
        self.release_on_drop(media)
    }

    fn release_on_drop(self: &Arc<Self>, media: Media) -> Media {
        let MediaSource::File { name, data } = media.source() else { return media };
        let held = Media::file(name, Bytes::from_owner(Charged(data.clone(), self.clone())));
        media.caption().into_iter().fold(held, Media::with_caption)
    }
}

/// A share of the bytes that all replies may hold, given back when dropped.
pub struct MemoryCharge {
    memory: Arc<Memory>,
    limits: Limits,
    bytes: usize,
}

impl MemoryCharge {
    /// A share of no bytes yet.
    pub fn new(memory: Arc<Memory>, limits: Limits) -> Self {
        Self { memory, limits, bytes: 0 }
    }

    /// How large it is.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Makes it this large.
    ///
    /// # Errors
    /// If there is no room for it to grow. It then stays as it was.
    pub fn set(&mut self, bytes: usize) -> Result<(), Error> {
        if bytes > self.bytes {
            self.memory.charge(bytes - self.bytes, &self.limits)?;
        } else if bytes < self.bytes {
            self.memory.release(self.bytes - bytes);
        }
        self.bytes = bytes;
        Ok(())
    }

    /// Gives all of it back.
    pub fn clear(&mut self) {
        self.memory.release(std::mem::take(&mut self.bytes));
    }
}

impl Drop for MemoryCharge {
    fn drop(&mut self) {
        self.clear();
    }
}

fn full(limits: &Limits) -> Error {
    let limit = limits.buffered_bytes;
    let message = format!("no room among the {limit} bytes that gateway.limits.bufferedBytes lets wait for delivery");
    Error::new(ErrorKind::Busy, message)
}

//! A request's body as events. What it holds meanwhile counts against `gateway.limits.bufferedBytes`.

use crate::config::{GatewayConfig, Limits};
use crate::reply::Memory;
use crate::{Decoder, Error, ErrorKind, Event, Format};
use actix_web::error::PayloadError;
use actix_web::web::{Bytes, Payload};
use futures_util::StreamExt;
use std::collections::VecDeque;
use std::sync::Arc;

pub(super) struct Body {
    payload: Payload,
    /// What has been taken from the connection but not decoded. `None` is the end.
    unread: VecDeque<Option<Result<Bytes, PayloadError>>>,
    unread_charge: Charge,
    decoder: Decoder,
    decoder_charge: Charge,
    /// One line of `events` can name a large file, so each is accepted before the next is decoded.
    line_by_line: bool,
    events: Vec<Event>,
    fault: Option<Error>,
}

impl Body {
    pub(super) fn new(payload: Payload, format: Format, config: &GatewayConfig, memory: Arc<Memory>) -> Self {
        let limits = config.limits;
        Self {
            payload,
            unread: VecDeque::new(),
            unread_charge: Charge { memory: memory.clone(), limits, bytes: 0 },
            decoder: Decoder::within(format, config),
            decoder_charge: Charge { memory, limits, bytes: 0 },
            line_by_line: format == Format::Events,
            events: Vec::new(),
            fault: None,
        }
    }

    /// How the input ended, if it has. Events from before that may still wait.
    pub(super) fn ending(&self) -> Option<Result<(), Error>> {
        self.fault.clone().map(Err).or_else(|| self.decoder.is_done().then_some(Ok(())))
    }

    pub(super) fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub(super) fn take_events(&mut self) -> impl Iterator<Item = Event> {
        self.events.drain(..)
    }

    /// Waits for more input and decodes it. Dropping this loses nothing.
    pub(super) async fn advance(&mut self) {
        let read = match self.unread.pop_front() {
            Some(read) => read,
            None => self.payload.next().await,
        };
        self.fault = self.decode(read).err();
    }

    fn decode(&mut self, read: Option<Result<Bytes, PayloadError>>) -> Result<(), Error> {
        let mut keep = |event| self.events.push(event);
        let decoded = match read {
            Some(Ok(mut bytes)) => {
                if self.line_by_line
                    && let Some(end) = memchr::memchr(b'\n', &bytes).filter(|end| end + 1 < bytes.len())
                {
                    self.unread.push_front(Some(Ok(bytes.split_off(end + 1))));
                }
                self.decoder.push(&bytes, &mut keep)
            }
            None => self.decoder.finish(&mut keep),
            Some(Err(error)) => {
                let cause = match error {
                    PayloadError::Incomplete(_) => "the connection closed before the body's end".into(),
                    error => format!("the body cannot be read: {error}"),
                };
                return Err(Error::new(ErrorKind::BrokenOff, cause));
            }
        };
        let charged = self.decoder_charge.set(self.decoder.held());
        decoded.map_err(Error::from).and(charged)
    }

    /// Keeps reading while `work` is awaited. If a producer hangs up on a connection that nobody is reading, actix
    /// drops the rest of its body, even a complete one.
    pub(super) async fn reading_ahead<T>(&mut self, work: impl Future<Output = T>) -> T {
        let read = async {
            loop {
                let read = self.payload.next().await;
                let size = read.as_ref().and_then(|read| read.as_ref().ok()).map(Bytes::len);
                self.unread.push_back(read);
                let total = size.map(|size| self.unread_charge.bytes + size);
                let most = self.unread_charge.limits.reply_bytes;
                if !total.is_some_and(|total| total <= most && self.unread_charge.set(total).is_ok()) {
                    return std::future::pending().await;
                }
            }
        };
        let done = tokio::select! {
            biased;
            done = work => done,
            never = read => never,
        };
        self.unread_charge.clear();
        done
    }
}

/// A share of the bytes that all replies may hold, given back when dropped.
struct Charge {
    memory: Arc<Memory>,
    limits: Limits,
    bytes: usize,
}

impl Charge {
    fn set(&mut self, bytes: usize) -> Result<(), Error> {
        if bytes > self.bytes {
            self.memory.charge(bytes - self.bytes, &self.limits)?;
        } else if bytes < self.bytes {
            self.memory.release(self.bytes - bytes);
        }
        self.bytes = bytes;
        Ok(())
    }

    fn clear(&mut self) {
        self.memory.release(std::mem::take(&mut self.bytes));
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.clear();
    }
}

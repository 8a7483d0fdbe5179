//! Cuts text into payloads: JSON lines, or the data of server-sent events.

use std::num::NonZeroUsize;

use sse_core::{SseDecoder, SseEvent};

use super::{DecodeError, DecodeErrorKind};

/// How much is kept of an input that has given no server-sent event, to say what it is.
const MAX_HEAD_BYTES: usize = 16 * 1024;
/// The line buffer's size once a long line has passed.
const LINE_CAPACITY: usize = 1024;

pub(super) struct Payload<'a> {
    /// Never blank.
    pub(super) data: &'a str,
    /// The event's name says that it is an error.
    pub(super) is_error: bool,
}

/// Reads a payload, and says whether the stream goes on.
pub(super) trait OnPayload: FnMut(Payload<'_>) -> Result<bool, DecodeError> {}
impl<F: FnMut(Payload<'_>) -> Result<bool, DecodeError>> OnPayload for F {}

#[derive(Debug)]
pub(super) enum Framing {
    /// Holds the unfinished line.
    Lines(String),
    Sse {
        decoder: Box<SseDecoder>,
        head: Option<String>,
        /// The bytes since the last event.
        held: usize,
    },
}

impl Framing {
    pub(super) fn sse(limit: usize) -> Self {
        let limit = NonZeroUsize::new(limit).unwrap_or(NonZeroUsize::MIN);
        Self::Sse { decoder: Box::new(SseDecoder::with_limit(limit)), head: Some(String::new()), held: 0 }
    }

    /// The start of the input, if this is an event stream that has not had an event.
    pub(super) fn head(&self) -> Option<&str> {
        match self {
            Self::Lines(_) => None,
            Self::Sse { head, .. } => head.as_deref(),
        }
    }

    /// At least as many bytes as are held of an unfinished payload.
    pub(super) fn held(&self) -> usize {
        match self {
            Self::Lines(held) => held.len(),
            Self::Sse { held, .. } => *held,
        }
    }

    /// Takes all or part of input line number `line`, with its line feed if that has come.
    pub(super) fn push(
        &mut self,
        text: &str,
        line: u64,
        limit: usize,
        read: impl OnPayload,
    ) -> Result<(), DecodeError> {
        match self {
            Self::Lines(held) => push_line(held, text, limit, read),
            Self::Sse { decoder, head, held } => {
                *held += text.len();
                if let Some(head) = head {
                    head.push_str(&text[..text.floor_char_boundary(MAX_HEAD_BYTES - head.len())]);
                }
                push_sse(decoder, head, held, text, line, limit, read)
            }
        }
    }

    /// Reads a last payload that lacks its line end or blank line.
    pub(super) fn finish(&mut self, line: u64, limit: usize, read: impl OnPayload) -> Result<(), DecodeError> {
        match self {
            Self::Lines(held) => push_line(held, "\n", limit, read),
            Self::Sse { decoder, head, held } => push_sse(decoder, head, held, "\n\n", line + 1, limit, read),
        }
    }
}

fn too_large(what: &str, limit: usize) -> DecodeError {
    DecodeError::new(DecodeErrorKind::TooLarge, format!("the {what} is over the limit of {limit} bytes"))
}

fn push_line(held: &mut String, text: &str, limit: usize, mut read: impl OnPayload) -> Result<(), DecodeError> {
    let ended = text.ends_with('\n');
    if held.len() + text.len() - usize::from(ended) > limit {
        return Err(too_large("line", limit));
    }
    if !ended || !held.is_empty() {
        held.push_str(text);
    }
    if ended {
        let data = if held.is_empty() { text } else { held.as_str() }.trim();
        if !data.is_empty() {
            read(Payload { data, is_error: false })?;
        }
        held.clear();
        held.shrink_to(LINE_CAPACITY);
    }
    Ok(())
}

fn push_sse(
    decoder: &mut SseDecoder,
    head: &mut Option<String>,
    held: &mut usize,
    text: &str,
    line: u64,
    limit: usize,
    mut read: impl OnPayload,
) -> Result<(), DecodeError> {
    let mut bytes = text.as_bytes();
    while let Some(event) = decoder.next(&mut bytes) {
        let SseEvent::Message(message) = event.map_err(|_| too_large("event", limit))? else { continue };
        (*head, *held) = (None, bytes.len());
        let payload = Payload { data: message.data.trim(), is_error: message.event == "error" };
        let keep_alive = payload.data.is_empty() || matches!(&*message.event, "ping" | "keepalive");
        // An event is given at the blank line after it.
        if !keep_alive && !read(payload).map_err(|error| error.at(line.max(2) - 1))? {
            break;
        }
    }
    Ok(())
}

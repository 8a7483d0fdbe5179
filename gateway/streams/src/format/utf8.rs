//! UTF-8 that arrives in reads which may end inside a character.

use std::str;

use super::{DecodeError, DecodeErrorKind};

#[derive(Debug, Default)]
pub(super) struct Utf8 {
    /// The first bytes of a character.
    partial: Vec<u8>,
    started: bool,
}

impl Utf8 {
    /// Gives `read` the text up to the end or the first invalid byte, without a leading BOM, unless that is empty.
    #[inline]
    pub(super) fn push(
        &mut self,
        bytes: &[u8],
        read: impl FnOnce(&str) -> Result<(), DecodeError>,
    ) -> Result<(), DecodeError> {
        let joined;
        let bytes = if self.partial.is_empty() {
            bytes
        } else {
            joined = [&self.partial, bytes].concat();
            self.partial.clear();
            &joined
        };
        let (mut text, invalid) = match str::from_utf8(bytes) {
            Ok(text) => (text, false),
            Err(error) => {
                if error.error_len().is_none() {
                    self.partial.extend_from_slice(&bytes[error.valid_up_to()..]);
                }
                (bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()), error.error_len().is_some())
            }
        };
        if !self.started && !text.is_empty() {
            self.started = true;
            text = text.strip_prefix('\u{feff}').unwrap_or(text);
        }
        if !text.is_empty() {
            read(text)?;
        }
        if invalid { Err(DecodeError::bad_input("the input is not valid UTF-8")) } else { Ok(()) }
    }

    pub(super) fn finish(&self) -> Result<(), DecodeError> {
        if self.partial.is_empty() {
            return Ok(());
        }
        Err(DecodeError::new(DecodeErrorKind::BrokenOff, "the input ends inside a UTF-8 character"))
    }
}

//! Fetches the files that users send, for a backend that takes them.

use super::backend::{Api, File};
use std::time::Duration;
use tutur_channels::{Backoff, Bytes, Channel, Failure, FailureKind, IncomingFile};
use tutur_config::{Limits, Notice};
use tutur_engine::{Engine, MemoryCharge};

/// Some platforms send a file in base64, and a text file is copied into the request.
const COPIES: usize = 4;
/// Memory is set aside before a download. For a file of unknown size this much is tried first, which holds most photos.
const USUAL_BYTES: usize = 4 << 20;
const ATTEMPTS: u32 = 3;
const BACKOFF: Backoff = Backoff::up_to(Duration::from_secs(4));
const LONGEST_WAIT: Duration = Duration::from_secs(15);

/// One turn's files. Their memory is charged for as long as this lives.
pub(super) struct Files<'a> {
    channel: &'a dyn Channel,
    /// `None` if it is to get no files.
    api: Option<&'a dyn Api>,
    limits: Limits,
    charge: MemoryCharge,
    pub(super) fetched: Vec<File>,
}

impl<'a> Files<'a> {
    pub(super) fn new(engine: &Engine, channel: &'a dyn Channel, api: Option<&'a dyn Api>) -> Self {
        let limits = engine.setup().config.gateway().limits;
        Self { channel, api, limits, charge: MemoryCharge::new(engine.memory().clone(), limits), fetched: Vec::new() }
    }

    /// Adds the file, or gives the notice that says why not.
    pub(super) async fn fetch(&mut self, file: &IncomingFile) -> Result<(), Notice> {
        if !self.api.ok_or(Notice::TextOnly)?.takes(file.mime_type()) {
            return Err(Notice::FileType);
        }
        let held = self.charge.bytes();
        let fetched = self.download(file, held).await;
        let size = fetched.as_ref().map_or(0, Bytes::len);
        // It only shrinks.
        let _ = self.charge.set(held + size * COPIES);
        let data = fetched.map_err(|failure| {
            tracing::warn!("cannot pass on a user's file: {failure}");
            if *failure.kind() == FailureKind::TooLong { Notice::FileTooLarge } else { Notice::FileFailed }
        })?;
        let mime_type = true_type(file.mime_type(), &data);
        if !self.api.is_some_and(|api| api.takes(mime_type)) {
            return Err(Notice::FileType);
        }
        self.fetched.push(File { name: file.name().to_owned(), mime_type: mime_type.to_owned(), data });
        Ok(())
    }

    async fn download(&mut self, file: &IncomingFile, held: usize) -> Result<Bytes, Failure> {
        let room = self.limits.buffered_bytes.saturating_sub(held) / COPIES;
        let (most, key) = (self.limits.media_bytes, "mediaBytes").min((room, "bufferedBytes"));
        let stated = file.size().map(|size| usize::try_from(size).unwrap_or(usize::MAX));
        if let Some(size) = stated.filter(|size| *size > most) {
            let message = format!("it has {size} bytes, and gateway.limits.{key} allows {most}");
            return Err(Failure::new(FailureKind::TooLong, message));
        }
        // A stated size is its sender's word, and some platforms store a picture anew.
        let mut limit = stated.filter(|size| *size > 0).map_or(USUAL_BYTES, |size| size.saturating_mul(2)).min(most);
        let mut attempt = 1;
        loop {
            let fetched = match self.charge.set(held + limit * COPIES) {
                Ok(()) => self.channel.download(file, limit).await,
                Err(error) => Err(Failure::new(FailureKind::Transient, error.to_string())),
            };
            let asked = match fetched.as_ref().map_err(Failure::kind) {
                Err(FailureKind::TooLong) if limit < most => {
                    limit = limit.saturating_mul(2).max(USUAL_BYTES).min(most);
                    continue;
                }
                Err(FailureKind::ChatLimited(wait) | FailureKind::AccountLimited(wait)) => wait.unwrap_or_default(),
                Err(kind) if kind.is_retryable() => Duration::ZERO,
                _ => return fetched,
            };
            if attempt == ATTEMPTS || asked > LONGEST_WAIT {
                return fetched;
            }
            tokio::time::sleep(asked.max(BACKOFF.delay(attempt))).await;
            attempt += 1;
        }
    }
}

/// A picture's type by its first bytes. A platform may not state one, and some APIs refuse a picture under another's.
fn true_type<'a>(stated: &'a str, data: &[u8]) -> &'a str {
    match data {
        _ if !stated.starts_with("image/") => stated,
        [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [b'G', b'I', b'F', b'8', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        _ => stated,
    }
}

#[cfg(test)]
mod tests {
    use super::true_type;

    #[test]
    fn only_a_picture_is_typed_by_its_bytes() {
        let files: [(_, &[u8]); 4] = [
            ("image/jpeg", b"\x89PNG\r\n"),
            ("image/jpeg", b"RIFF1234WEBP"),
            ("image/heic", b""),
            ("text/plain", b"GIF8"),
        ];
        let types = files.map(|(stated, data)| true_type(stated, data));
        assert_eq!(types, ["image/png", "image/webp", "image/heic", "text/plain"]);
    }
}

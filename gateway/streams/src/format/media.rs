//! The content of media events, and the limits on it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use tutur_channel_core::Media;

use super::error::excerpt;
use super::{DecodeError, DecodeErrorKind};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Which files a media event may name as its `path`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MediaPaths {
    /// None.
    #[default]
    Refused,
    /// Any that the process can read. Only for input that is trusted as far as the process's user.
    Any,
    /// Those under one of these folders, once symbolic links and `..` are resolved.
    Under(Vec<PathBuf>),
}

#[derive(Debug)]
pub(super) struct MediaRules {
    pub(super) paths: MediaPaths,
    pub(super) max_bytes: usize,
}

/// Another scheme, `file:` above all, could make a platform's local daemon read what `path` may not.
pub(super) fn link(url: String) -> Result<Media, DecodeError> {
    match url.split_once("://") {
        Some((scheme, rest)) if matches!(&*scheme.to_ascii_lowercase(), "http" | "https") && !rest.is_empty() => {
            Ok(Media::url(url))
        }
        _ => Err(DecodeError::bad_input("a media `url` must be http or https; send a file as `path` or `data`")),
    }
}

impl MediaRules {
    pub(super) fn decode(&self, data: &str, name: String) -> Result<Media, DecodeError> {
        self.check_size(data.trim_end_matches('=').len() as u64 * 3 / 4)?;
        let bytes = (BASE64.decode(data))
            .map_err(|error| DecodeError::bad_input(format!("the media `data` is not base64: {error}")))?;
        Ok(Media::file(name, bytes))
    }

    pub(super) fn read(&self, path: &Path, name: Option<String>) -> Result<Media, DecodeError> {
        let unreadable = |error| DecodeError::bad_input(format!("cannot read `{}`: {error}", shown(path)));
        let real = self.resolve(path)?;
        // Looked at before it is opened, because opening a pipe blocks.
        let metadata = fs::metadata(&real).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(unreadable(io::Error::other("it is not a regular file")));
        }
        self.check_size(metadata.len())?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        // The file may be growing.
        let most = (self.max_bytes as u64).saturating_add(1);
        File::open(&real).and_then(|file| file.take(most).read_to_end(&mut bytes)).map_err(unreadable)?;
        self.check_size(bytes.len() as u64)?;
        Ok(Media::file(name.unwrap_or_else(|| path.file_name().unwrap_or_default().display().to_string()), bytes))
    }

    /// A missing file is refused in the same words as one outside the roots, so that nobody can probe for files.
    fn resolve(&self, path: &Path) -> Result<PathBuf, DecodeError> {
        let forbidden = |cause| DecodeError::new(DecodeErrorKind::ForbiddenPath, cause);
        match &self.paths {
            MediaPaths::Any => Ok(path.to_owned()),
            MediaPaths::Under(roots) if !roots.is_empty() => (path.canonicalize().ok())
                .filter(|real| roots.iter().any(|root| root.canonicalize().is_ok_and(|root| real.starts_with(root))))
                .ok_or_else(|| forbidden(format!("`{}` is not a file under the media roots", shown(path)))),
            _ => Err(forbidden("a media `path` is not allowed with no media roots set; send `data` or `url`".into())),
        }
    }

    fn check_size(&self, bytes: u64) -> Result<(), DecodeError> {
        if bytes <= self.max_bytes as u64 {
            return Ok(());
        }
        let cause = format!("the attachment is over the limit of {} bytes", self.max_bytes);
        Err(DecodeError::new(DecodeErrorKind::TooLarge, cause))
    }
}

fn shown(path: &Path) -> String {
    excerpt(&path.to_string_lossy())
}

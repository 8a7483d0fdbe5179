//! Attachments.

use bytes::Bytes;

/// A file to attach, with an optional Markdown caption.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Media {
    source: MediaSource,
    caption: Option<String>,
}

/// Where an attachment's content is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MediaSource {
    /// A URL. Tutur never fetches it: the platform does, or it is posted as a link.
    Url(String),
    /// The content itself.
    File {
        /// The name that readers see; its extension gives the type.
        name: String,
        /// The bytes.
        data: Bytes,
    },
}

impl Media {
    /// An attachment at a URL.
    pub fn url(url: impl Into<String>) -> Self {
        Self { source: MediaSource::Url(url.into()), caption: None }
    }

    /// An attachment held in memory.
    pub fn file(name: impl Into<String>, data: impl Into<Bytes>) -> Self {
        Self { source: MediaSource::File { name: name.into(), data: data.into() }, caption: None }
    }

    /// Adds a caption, in Markdown.
    #[must_use]
    pub fn with_caption(self, caption: impl Into<String>) -> Self {
        Self { caption: Some(caption.into()), ..self }
    }

    /// Where the content is.
    pub fn source(&self) -> &MediaSource {
        &self.source
    }

    /// The caption, in Markdown.
    pub fn caption(&self) -> Option<&str> {
        self.caption.as_deref()
    }
}

impl MediaSource {
    /// The MIME type that the name or URL suggests.
    pub fn mime_type(&self) -> &'static str {
        let name = match self {
            Self::Url(url) => url.split(['?', '#']).next().unwrap_or(url),
            Self::File { name, .. } => name,
        };
        mime_guess::from_path(name).first_raw().unwrap_or("application/octet-stream")
    }
}

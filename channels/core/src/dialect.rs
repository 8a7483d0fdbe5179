//! The seam between Markdown and a platform's markup.

use serde::{Deserialize, Serialize};
use std::fmt;

/// How tables are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableStyle {
    /// As aligned columns in a code block.
    #[default]
    Code,
    /// As a list, a row at a time.
    Bullets,
    /// As the platform shows them.
    Off,
    /// As a real table where the message can hold one. Else as `Code` if that fits a phone, and as `Bullets` if not.
    Auto,
}

/// How LaTeX formulas are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MathStyle {
    /// Typeset where the platform can. Else as Unicode where that says exactly the same, and as `Source` where not.
    #[default]
    Auto,
    /// As their source, in code.
    Source,
}

/// Whom a reply's text may notify. A whole room or role never is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mentions {
    /// Nobody.
    #[default]
    Off,
    /// People who are mentioned one by one.
    Users,
}

/// What a [`Dialect`] is asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RenderOptions {
    /// How tables are shown.
    pub tables: TableStyle,
    /// Use no markup, because the platform refused it.
    pub plain: bool,
    /// How formulas are shown.
    pub math: MathStyle,
    /// Write the platform's rich message, if it has one. `plain` wins over it.
    pub rich: bool,
    /// Which mentions stay live.
    pub mentions: Mentions,
}

/// A message in a platform's markup. The outbox stores it, so its serialised form must stay readable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rendered {
    text: String,
    /// `text` holds no markup, so the call must not ask the platform to parse it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    plain: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fallback: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    styles: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    blocks: Option<String>,
    #[serde(skip)]
    size: usize,
}

impl Rendered {
    /// A rendered message, and its size in the unit of the platform's limit.
    pub fn new(text: impl Into<String>, size: usize) -> Self {
        Self { text: text.into(), size, ..Self::default() }
    }

    /// Says whether it is the version without markup, as [`RenderOptions::plain`] asks for.
    #[must_use]
    pub fn with_plain(self, plain: bool) -> Self {
        Self { plain, ..self }
    }

    /// Adds a [`fallback`](Self::fallback).
    #[must_use]
    pub fn with_fallback(self, fallback: impl Into<String>) -> Self {
        Self { fallback: Some(fallback.into()), ..self }
    }

    /// Adds [`styles`](Self::styles).
    #[must_use]
    pub fn with_styles(self, styles: Vec<String>) -> Self {
        Self { styles, ..self }
    }

    /// Makes it a rich message of these [`blocks`](Self::blocks).
    #[must_use]
    pub fn with_blocks(self, blocks: impl Into<String>) -> Self {
        Self { blocks: Some(blocks.into()), ..self }
    }

    /// A rich message in the platform's own notation, such as JSON. [`text`](Self::text) then says the same without it.
    pub fn blocks(&self) -> Option<&str> {
        self.blocks.as_deref()
    }

    /// The same message as plain text, where a platform takes both. A cap on lines counts this version.
    pub fn fallback(&self) -> Option<&str> {
        self.fallback.as_deref()
    }

    /// Formatting that is sent beside the text, in the platform's own notation.
    pub fn styles(&self) -> &[String] {
        &self.styles
    }

    /// What is sent.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its size in the unit of the platform's limit; `usize::MAX` if it breaks another cap. Not kept when serialised.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether it is the version without markup.
    pub fn is_plain(&self) -> bool {
        self.plain
    }
}

/// Turns Markdown into what one platform shows.
pub trait Dialect: Send + Sync {
    /// Renders one message. A message that breaks some other cap of the platform reports a size of `usize::MAX`.
    fn render(&self, markdown: &str, options: RenderOptions) -> Rendered;

    /// Renders one message for a native stream that is [appended to](crate::NativeStreaming::Append) or
    /// [grows](crate::NativeStreaming::Grow), which by default takes the Markdown as it is. More Markdown should only
    /// add to the result: delivery sends what it finds to be settled, and has to stop the stream and edit the message
    /// if that changes.
    fn render_stream(&self, _markdown: &str, _options: RenderOptions) -> Option<String> {
        None
    }
}

impl fmt::Debug for dyn Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dialect").finish_non_exhaustive()
    }
}

/// The dialect of a channel that takes Markdown as it is, measured in UTF-16 units.
pub(crate) struct Markdown;

impl Dialect for Markdown {
    fn render(&self, markdown: &str, options: RenderOptions) -> Rendered {
        let text = if markdown.trim().is_empty() { "" } else { markdown };
        Rendered { plain: options.plain, ..Rendered::new(text, tutur_chunker::utf16_len(text)) }
    }
}

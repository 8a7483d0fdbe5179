//! What a channel can do, and the defaults that suit it.

use crate::dialect::Markdown;
use crate::{Budget, ButtonLimits, Dialect, TableStyle};
use std::time::Duration;

/// A platform's own way to show a reply while it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NativeStreaming {
    /// Each call replaces a draft, which vanishes after this long or at the next real message.
    Draft(Duration),
    /// Each call appends Markdown to a message.
    Append,
    /// Each call has all of a message's text so far, which extends that of the call before. The stream lives this long.
    ///
    /// Delivery ends it a little earlier and goes on by edits, so the channel needs [`Profile::edits`] too. A call that
    /// finds the stream expired or finished, or a start in a chat that has no streams, fails as
    /// [`Unsupported`](crate::FailureKind::Unsupported).
    Grow(Duration),
}

/// A channel's abilities, limits and defaults. Start from [`Profile::default`] and set what differs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// How Markdown is rendered and measured. By default it is passed on as it is.
    pub dialect: &'static dyn Dialect,
    /// The platform's limit on a message, in the dialect's unit. `textChunkLimit` is never above it.
    pub text_limit: usize,
    /// The default `textChunkLimit`.
    pub chunk_limit: usize,
    /// The limit on a caption; a longer one is sent as a message after the attachment.
    pub caption_limit: usize,
    /// The default `maxLinesPerMessage`.
    pub max_lines: Option<usize>,
    /// The default `markdown.tables`.
    pub tables: TableStyle,
    /// The default `blockStreamingCoalesce.minChars`, if it is not the chunk's.
    pub coalesce_min: Option<usize>,
    /// Whether messages can be edited and deleted freely enough for a live preview.
    pub edits: bool,
    /// Whether replies stream unless told not to: as a preview, or as blocks under `blockStreamingDefault`.
    pub streams_by_default: bool,
    /// Whether `linkPreview` has any effect.
    pub link_previews: bool,
    /// What `nativeStreaming` turns on.
    pub native: Option<NativeStreaming>,
    /// How long one typing call shows, if the platform has one.
    pub typing: Option<Duration>,
    /// Whether typing needs a call to stop it.
    pub typing_needs_stop: bool,
    /// For how long a send repeated under the same key is recognised and not shown again.
    pub idempotent_for: Duration,
    /// The published pace.
    pub budgets: Vec<Budget>,
    /// Whether users' messages come through [`Channel::handle_webhook`](crate::Channel::handle_webhook).
    pub webhooks: bool,
    /// Whether the dialect writes rich messages when [asked to](crate::RenderOptions::rich).
    pub rich_messages: bool,
    /// Whether programs read the messages, so that text which broke off is not mended and code never becomes a file.
    pub as_written: bool,
    /// Whether a native stream can show [cards](crate::StreamPart::cards) for tools and the steps of a plan.
    pub task_cards: bool,
    /// What a message with [buttons](crate::Outgoing::buttons) may hold, if the platform has them.
    pub buttons: Option<ButtonLimits>,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            dialect: &Markdown,
            text_limit: usize::MAX,
            chunk_limit: 4000,
            caption_limit: 0,
            max_lines: None,
            tables: TableStyle::Auto,
            coalesce_min: None,
            edits: false,
            streams_by_default: false,
            link_previews: true,
            native: None,
            typing: None,
            typing_needs_stop: false,
            idempotent_for: Duration::ZERO,
            budgets: Vec::new(),
            webhooks: false,
            rich_messages: false,
            as_written: false,
            task_cards: false,
            buttons: None,
        }
    }
}

//! The settings in force for one reply.

use super::words::{self, BlockBreak, DeliveryPath, InterimText, Reasoning, StreamMode};
use serde::{Deserialize, Serialize};
use tutur_channels::{OnUncertain, ReplyToMode, TableStyle};
use tutur_chunker::{BreakPreference, ChunkConfig, ChunkMode};

/// Every layer merged and every clamp applied. The outbox stores it, so its serialised form must stay readable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Settings {
    #[serde(with = "words")]
    pub(crate) path: DeliveryPath,
    #[serde(with = "words")]
    pub(crate) block_break: BlockBreak,
    pub(crate) chunk: Bounds,
    #[serde(with = "words")]
    pub(crate) chunk_mode: ChunkMode,
    pub(crate) coalesce: Option<Coalesce>,
    /// The shortest and longest pause between blocks.
    pub(crate) delay_ms: Option<(u64, u64)>,
    /// `Off` exactly when the path is not the preview.
    #[serde(with = "words")]
    pub(crate) stream_mode: StreamMode,
    pub(crate) draft_chunk: Bounds,
    pub(crate) text_chunk_limit: usize,
    pub(crate) max_lines: Option<usize>,
    /// `Stream` only on the preview path.
    #[serde(with = "words")]
    pub(crate) reasoning: Reasoning,
    #[serde(with = "words")]
    pub(crate) interim_text: InterimText,
    #[serde(with = "words")]
    pub(crate) reply_to_mode: ReplyToMode,
    #[serde(with = "words")]
    pub(crate) tables: TableStyle,
    pub(crate) link_preview: bool,
    /// True only on the preview path of a channel that has it.
    pub(crate) native_streaming: bool,
    #[serde(with = "words")]
    pub(crate) on_uncertain: OnUncertain,
    pub(crate) silent_token: String,
    pub(crate) reasoning_tags: Vec<String>,
    pub(crate) interrupted_notice: String,
}

/// The sizes between which a block is cut.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Bounds {
    pub(crate) min_chars: usize,
    pub(crate) max_chars: usize,
    #[serde(with = "words")]
    pub(crate) break_preference: BreakPreference,
}

impl Bounds {
    /// The chunker's config, still without the `chunkMode`.
    pub(crate) fn chunk_config(&self) -> ChunkConfig {
        // The resolver gives only valid bounds; a damaged outbox row is no reason to lose its reply.
        ChunkConfig::new(self.min_chars, self.max_chars)
            .unwrap_or_default()
            .with_break_preference(self.break_preference)
    }
}

/// When consecutive blocks are merged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Coalesce {
    pub(crate) min_chars: usize,
    pub(crate) max_chars: usize,
    pub(crate) idle_ms: u64,
}

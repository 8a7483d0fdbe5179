//! Which setting made each cut. A block only knows what kind of place it ends at, so this tries the limits on its text.

use super::recording::Cut;
use serde::Serialize;
use tutur_channels::{Fitter, Profile};
use tutur_chunker::{Block, Boundary, BreakPreference, ChunkMode, utf16_len};
use tutur_config::{BlockBreak, DeliveryPath, Settings};

/// The text after a block is tried up to this many times the limit on a message, which is more than could fit.
const LOOKAHEAD: usize = 8;

/// Why a block ends, or why it does not make one message. A number is the value of the setting at work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", content = "limit", rename_all = "camelCase")]
pub(super) enum Cause {
    /// More text would pass `maxLinesPerMessage`.
    MessageLines(usize),
    /// More text would pass `textChunkLimit`.
    MessageSize(usize),
    /// More text would pass what the platform takes, which no setting can raise.
    PlatformSize(usize),
    /// The block had reached `blockStreamingChunk.minChars`.
    BlockMin(usize),
    /// More text would pass `blockStreamingChunk.maxChars`.
    BlockMax(usize),
    /// It is under the minimum, since what follows stays whole and would pass `blockStreamingChunk.maxChars`.
    ShortBeforeWhole(usize),
    /// It is under `blockStreamingChunk.minChars`, since the text ended.
    ShortAtEnd(usize),
    /// `chunkMode` cuts at every blank line.
    EveryParagraph,
    /// The rest would fit, but would not read the same in this block.
    Structure,
    /// `blockStreamingCoalesce` joined the next block to it.
    Merged,
    /// The next block was not joined to it, since that would pass `blockStreamingCoalesce.maxChars`.
    MergeFull(usize),
    /// The next block was not joined to it, since it came after `blockStreamingCoalesce.idleMs`.
    MergeIdle(u64),
    /// It was cut again, since it passes `maxLinesPerMessage`.
    RecutLines(usize),
    /// It was cut again, since it passes `textChunkLimit` once it is formatted.
    RecutSize(usize),
    /// The same, where that limit is the platform's own.
    RecutPlatformSize(usize),
}

impl Cause {
    /// A maximum is lowered to the limit above it, and raising it then changes nothing.
    fn outermost(self, message_limit: usize, platform_limit: usize) -> Self {
        match self {
            Self::BlockMax(size) | Self::ShortBeforeWhole(size) | Self::MergeFull(size) if size >= message_limit => {
                Self::MessageSize(size).outermost(message_limit, platform_limit)
            }
            Self::MessageSize(size) if size >= platform_limit => Self::PlatformSize(size),
            Self::RecutSize(size) if size >= platform_limit => Self::RecutPlatformSize(size),
            cause => cause,
        }
    }
}

/// Fills in the causes of a reply's cuts.
pub(super) fn explain(cuts: &mut [Cut], settings: &Settings, profile: &Profile) {
    let judge = Judge { settings, fitter: tutur_engine::delivery_options(settings, profile).fitter };
    let mut message: Option<Block> = None;
    for index in 0..cuts.len() {
        let mut causes = Vec::from_iter(judge.end_of(&cuts[index], &cuts[index + 1..]));
        let cut = &cuts[index];
        let joiner = settings.chunk.break_preference;
        if message.as_mut().is_none_or(|merged| merged.try_merge(cut.block.clone(), joiner, usize::MAX).is_err()) {
            message = Some(cut.block.clone());
        }
        if cut.merged {
            causes.push(Cause::Merged);
        } else if let Some(message) = message.take() {
            causes.extend(cuts.get(index + 1).and_then(|next| judge.unmerged(&message, &next.block)));
            if cut.messages.len() > 1 {
                causes.extend(judge.recuts(message.text()));
            }
        }
        causes.iter_mut().for_each(|cause| *cause = cause.outermost(settings.text_chunk_limit, profile.text_limit));
        causes.dedup();
        cuts[index].causes = causes;
    }
}

struct Judge<'a> {
    settings: &'a Settings,
    fitter: Fitter,
}

impl Judge<'_> {
    fn streams_blocks(&self) -> bool {
        self.settings.path == DeliveryPath::Blocks && self.settings.block_break == BlockBreak::TextEnd
    }

    fn end_of(&self, cut: &Cut, later: &[Cut]) -> Option<Cause> {
        let Settings { path, chunk, chunk_mode, .. } = *self.settings;
        let (boundary, is_short) = (cut.block.boundary(), cut.size < chunk.min_chars);
        let streams = self.streams_blocks();
        let is_preferred = match boundary {
            Boundary::Paragraph => true,
            Boundary::Newline => chunk.break_preference != BreakPreference::Paragraph,
            Boundary::Sentence => chunk.break_preference == BreakPreference::Sentence,
            _ => false,
        };
        Some(match boundary {
            Boundary::End => return (streams && is_short).then_some(Cause::ShortAtEnd(chunk.min_chars)),
            Boundary::Paragraph if chunk_mode == ChunkMode::Newline => Cause::EveryParagraph,
            _ if path != DeliveryPath::Blocks => self.message_limit(cut, later),
            _ if streams && is_preferred && !is_short => Cause::BlockMin(chunk.min_chars),
            _ if self.text_from(cut, later).1.is_some_and(|size| size <= chunk.max_chars) => Cause::Structure,
            _ if streams && is_short => Cause::ShortBeforeWhole(chunk.max_chars),
            _ => Cause::BlockMax(chunk.max_chars),
        })
    }

    /// The cap on lines is the cause if the message would hold more without it.
    fn message_limit(&self, cut: &Cut, later: &[Cut]) -> Cause {
        let (text, whole_size) = self.text_from(cut, later);
        if whole_size.is_some_and(|size| size <= self.fitter.limit()) && self.fitter.fits(&text) {
            return Cause::Structure;
        }
        let own_bytes = cut.parts[0].len() + cut.parts[1].len();
        let binds = |cap: &usize| {
            let is_tall = |markdown: &str| markdown.lines().count() > *cap || !self.fitter.fits(markdown);
            let uncapped = self.fitter.clone().with_max_lines(None).cut_from(&text, 0).next();
            uncapped.is_some_and(|((markdown, _), end)| end > own_bytes && is_tall(&markdown))
        };
        self.settings.max_lines.filter(binds).map_or(Cause::MessageSize(self.fitter.limit()), Cause::MessageLines)
    }

    /// The text from the start of a block on, with its size if it reaches to the end of its part.
    fn text_from(&self, cut: &Cut, later: &[Cut]) -> (String, Option<usize>) {
        let mut text = cut.parts[..2].concat();
        for Cut { block, .. } in later {
            text.extend([block.separator(), block.original()]);
            if block.boundary() == Boundary::End {
                let size = utf16_len(&text);
                return (text, Some(size));
            } else if text.len() > self.fitter.limit().saturating_mul(LOOKAHEAD) {
                break;
            }
        }
        (text, None)
    }

    /// Why the next block of the same text has a message of its own, where blocks are merged.
    fn unmerged(&self, message: &Block, next: &Block) -> Option<Cause> {
        let could_merge = self.streams_blocks() && message.is_mergeable() && message.boundary() != Boundary::End;
        let merging = self.settings.coalesce.filter(|_| could_merge)?;
        let merges = |most| message.clone().try_merge(next.clone(), self.settings.chunk.break_preference, most).is_ok();
        match merges(merging.max_chars) {
            true => Some(Cause::MergeIdle(merging.idle_ms)),
            false => merges(usize::MAX).then_some(Cause::MergeFull(merging.max_chars)),
        }
    }

    fn recuts(&self, markdown: &str) -> impl Iterator<Item = Cause> {
        let pieces = self.fitter.clone().with_max_lines(None).cut(markdown);
        let lines = self.settings.max_lines.filter(|_| pieces.iter().any(|(piece, _)| !self.fitter.fits(piece)));
        let size = (pieces.len() > 1).then(|| Cause::RecutSize(self.fitter.limit()));
        lines.map(Cause::RecutLines).into_iter().chain(size)
    }
}

#[cfg(test)]
mod tests {
    use super::Cause::*;

    #[test]
    fn a_maximum_that_was_lowered_is_not_the_cause() {
        let causes = [BlockMax(399), BlockMax(400), MergeFull(400), RecutSize(400)].map(|it| it.outermost(400, 4096));
        assert_eq!(causes, [BlockMax(399), MessageSize(400), MessageSize(400), RecutSize(400)]);
        let causes = [BlockMax(4096), RecutSize(4096)].map(|it| it.outermost(4096, 4096));
        assert_eq!(causes, [PlatformSize(4096), RecutPlatformSize(4096)]);
    }
}

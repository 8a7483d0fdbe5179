//! What a courier takes besides blocks.

use crate::Media;

/// The payload of an [`Envelope::Barrier`](tutur_chunker::Envelope::Barrier) on its way to a
/// [`Courier`](crate::Courier).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Parcel {
    /// Nothing: the barrier only marks the end of a message.
    Break,
    /// Markdown for a message of its own, such as a tool summary.
    Note(String),
    /// An attachment.
    Media(Media),
    /// What the live page should show now. The next block finishes that page in place.
    Frame(Frame),
    /// The live page is to be replaced: blocks are sent afresh, and it is deleted once the next attachment is out.
    Replace,
    /// A note about what came before, such as that it was cut short. It is left out if nothing came before.
    Notice(String),
}

/// One state of a live preview. A newer frame replaces one that has not been shown yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub(crate) markdown: String,
    pub(crate) settled: usize,
    pub(crate) kind: PageKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum PageKind {
    Answer,
    Placeholder,
    Status,
}

impl Frame {
    /// The answer so far, which may stop anywhere. It is mended into valid Markdown.
    pub fn answer(unfinished: &str) -> Self {
        let markdown = tutur_chunker::mend(unfinished).into_owned();
        let common = markdown.bytes().zip(unfinished.bytes()).take_while(|(a, b)| a == b).count();
        Self { settled: markdown.floor_char_boundary(common), markdown, kind: PageKind::Answer }
    }

    /// Markdown that stands in until the answer takes its place, such as reasoning. It never outlives the reply.
    pub fn placeholder(markdown: impl Into<String>) -> Self {
        Self { markdown: markdown.into(), settled: 0, kind: PageKind::Placeholder }
    }

    /// A status in Markdown. Blocks are sent below it, and it is deleted when the reply ends.
    pub fn status(markdown: impl Into<String>) -> Self {
        Self { markdown: markdown.into(), settled: 0, kind: PageKind::Status }
    }

    /// What the frame shows.
    pub fn markdown(&self) -> &str {
        &self.markdown
    }

    /// The start of the frame that later text will only add to, less any tag that could still become a mention.
    pub(crate) fn appendable(&self) -> &str {
        let settled = &self.markdown[..self.settled];
        match settled.rfind(|c: char| c == '<' || c == '>' || c.is_whitespace()) {
            Some(at) if settled[at..].starts_with('<') => settled[..at].trim_end(),
            _ => settled.trim_end(),
        }
    }
}

/// Travels back from a [`Courier`](crate::Courier) when the chat shows a frame.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FrameShown;

impl actix::Message for FrameShown {
    type Result = ();
}

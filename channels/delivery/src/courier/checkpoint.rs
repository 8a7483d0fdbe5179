//! A courier's progress, in a form that outlives the process.

use super::fallback::Form;
use super::parcel::PageKind;
use crate::{CallKind, MessageId, Posted, Rendered};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::ops::Range;

/// Where a delivery stands. Its serialised form is stored for good: later releases read what earlier ones wrote.
///
/// To resume, give it to a new courier, and feed that courier the same reply again without the text before
/// [`text_taken`](Self::text_taken) and without the first [`parcels_taken`](Self::parcels_taken) notes and
/// attachments.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Checkpoint {
    /// The source range of the last block taken, which `queue` holds the rest of.
    pub(super) source: Range<usize>,
    pub(super) parcels: usize,
    /// How far the last note or caption has been taken into `queue`, while some of it has not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) parcel_text: Option<usize>,
    pub(super) queue: VecDeque<Piece>,
    pub(super) page: Option<StoredPage>,
    pub(super) retired: Vec<Retired>,
    /// The chat's new id, if it has got one. The ids in `page` and `retired` are then of that chat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) moved_to: Option<String>,
    pub(super) messages: Vec<MessageId>,
    pub(super) confirmed: u32,
    pub(super) uncertain: u32,
    /// Why the first piece that was given up on is missing.
    pub(super) loss: Option<Problem>,
    /// The one message that may make a sound is out.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) has_notified: bool,
    /// The page was sent without one.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) page_is_silent: bool,
    /// `queue` holds a list of sources.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) lists_sources: bool,
    /// The platform turned out to have no rich messages.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) lacks_rich: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) status: Option<StatusMessage>,
    /// `queue` holds the rest of a question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) asking: Option<Box<Asking>>,
}

/// A question, from when it is taken until its journal has stored what became of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Asking {
    pub(super) posted: Posted,
    pub(super) is_confirmed: bool,
}

impl Checkpoint {
    /// The source offset up to which text is delivered, or held here.
    pub fn text_taken(&self) -> usize {
        self.source.end
    }

    /// How many notes and attachments are delivered, or held here.
    pub fn parcels_taken(&self) -> usize {
        self.parcels.saturating_sub(self.awaits_parcel().into())
    }

    /// How many pieces the platform has confirmed.
    pub fn pieces_confirmed(&self) -> u32 {
        self.confirmed
    }

    /// The ids of the messages that the platform has confirmed. The list only ever grows at its end.
    pub fn messages(&self) -> &[MessageId] {
        &self.messages
    }

    /// A copy with no [`messages`](Self::messages), for a journal that stores each id once, apart from the rest.
    #[must_use]
    pub fn without_messages(&self) -> Self {
        Self {
            source: self.source.clone(),
            queue: self.queue.clone(),
            page: self.page.clone(),
            retired: self.retired.clone(),
            moved_to: self.moved_to.clone(),
            messages: Vec::new(),
            loss: self.loss.clone(),
            status: self.status.clone(),
            asking: self.asking.clone(),
            ..*self
        }
    }

    /// Puts back the ids that [`without_messages`](Self::without_messages) left out.
    #[must_use]
    pub fn with_messages(self, messages: Vec<MessageId>) -> Self {
        Self { messages, ..self }
    }

    /// Whether the chat may already show some of the reply.
    pub fn has_begun(&self) -> bool {
        self.confirmed > 0 || self.page.is_some() || !self.retired.is_empty() || self.was_in_doubt()
    }

    /// Whether the chat may hold a status. A courier that starts from here removes it, even if it is halted at once.
    pub fn has_status(&self) -> bool {
        self.without_messages().take_status().is_some()
    }

    /// Earlier releases kept the status as the page, and its first send in the queue.
    pub(super) fn take_status(&mut self) -> Option<StatusMessage> {
        let page = self.page.take_if(|page| page.kind == PageKind::Status).map(|page| StatusMessage::Text(page.id));
        let piece = (self.first_role() == Some(Role::Page(PageKind::Status))).then(|| self.queue.pop_front()).flatten();
        let unanswered = piece.filter(|piece| piece.unanswered_since.is_some()).map(Box::new);
        self.status.take().or(page).or(unanswered.map(StatusMessage::Unanswered))
    }

    /// Whether an attempt at the first piece has gone unanswered.
    pub(super) fn was_in_doubt(&self) -> bool {
        self.queue.front().is_some_and(|piece| piece.unanswered_since.is_some() || piece.counted)
    }

    /// An attachment's bytes, buttons and the rest of a long note are not kept here, so their parcel has to come again.
    pub(super) fn awaits_parcel(&self) -> bool {
        self.awaits_attachment() || self.parcel_text.is_some() || self.asking.is_some()
    }

    pub(super) fn awaits_attachment(&self) -> bool {
        self.first_role() == Some(Role::Attachment)
    }

    /// Counts an attempt to send the first piece that was never answered, if there is one.
    pub(super) fn count_doubt(&mut self) {
        if let Some(piece) = self.queue.front_mut()
            && piece.unanswered_since.take().is_some()
        {
            (piece.counted, piece.doubts) = (true, piece.doubts + 1);
            self.uncertain += 1;
        }
    }

    pub(super) fn first_role(&self) -> Option<Role> {
        self.queue.front().map(|piece| piece.role)
    }

    /// Counts a piece as confirmed, in this message if the platform named one.
    pub(super) fn confirm(&mut self, message: Option<MessageId>) {
        self.confirmed += 1;
        self.messages.extend(message);
    }

    pub(super) fn mark_retired_pages_spare(&mut self) {
        self.retired.iter_mut().for_each(|page| page.spare = true);
    }
}

/// One message to send, exactly as it will be sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Piece {
    pub(super) role: Role,
    pub(super) markdown: String,
    pub(super) payload: Rendered,
    pub(super) key: String,
    /// When an attempt left whose answer is not known, in milliseconds since the Unix epoch.
    pub(super) unanswered_since: Option<u64>,
    /// Whether any attempt has been counted as uncertain.
    pub(super) counted: bool,
    /// How many have.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) doubts: usize,
    /// The attachment was refused as a picture.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) as_file: bool,
    /// It takes the place of a rich message that was refused.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) not_rich: bool,
}

impl Piece {
    /// The form that it was asked for in.
    pub(super) fn form(&self) -> Form {
        match (self.payload.is_plain(), self.not_rich) {
            (true, _) => Form::Plain,
            (_, true) => Form::Markup,
            _ => Form::Best,
        }
    }

    pub(super) fn is_rich(&self) -> bool {
        self.form().is_rich(&self.payload)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Role {
    Text,
    /// The piece is the caption.
    Attachment,
    /// The first frame of a page.
    Page(PageKind),
    /// The start of a native stream.
    Stream,
}

impl Role {
    pub(super) fn call(self) -> CallKind {
        if self == Self::Stream { CallKind::StreamStart } else { CallKind::Send }
    }

    pub(super) fn is_frame(self) -> bool {
        matches!(self, Self::Page(_) | Self::Stream)
    }
}

/// The message that a live preview is shown in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredPage {
    pub(super) id: MessageId,
    pub(super) kind: PageKind,
    pub(super) streaming: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) growth: Option<Growth>,
}

/// How far a stream that may only grow has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Growth {
    /// The longest text that the platform may hold. Every later call must extend it.
    pub(super) sent: String,
    /// The number of the latest call.
    pub(super) sequence: u32,
}

/// The message that shows the status.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum StatusMessage {
    /// Its send may have left, and no answer is known.
    Unanswered(Box<Piece>),
    Text(MessageId),
    /// A native stream, which is still open.
    Cards(MessageId),
}

impl StatusMessage {
    pub(super) fn id(&self) -> Option<&MessageId> {
        match self {
            Self::Unanswered(_) => None,
            Self::Text(id) | Self::Cards(id) => Some(id),
        }
    }
}

/// A page that is to be deleted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Retired {
    pub(super) id: MessageId,
    /// Deleting it loses nothing.
    pub(super) spare: bool,
}

/// Why some of a reply was not delivered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    reason: String,
    message: String,
}

impl Problem {
    /// A stable code, and a sentence for people.
    pub fn new(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self { reason: reason.into(), message: message.into() }
    }

    /// The stable code.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// The sentence.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// Durable storage for one reply's checkpoints. A courier records and syncs before each send, so a crash leaves at
/// most one piece in doubt.
#[async_trait::async_trait]
pub trait Journal: Send + Sync {
    /// Starts storing the checkpoint in place of the last. It must not block.
    fn record(&self, checkpoint: &Checkpoint);

    /// Waits until what was recorded is stored. An error ends the reply.
    async fn sync(&self) -> Result<(), Problem>;
}

/// Milliseconds since the Unix epoch. It follows tokio's clock, so that a paused clock moves it too.
#[doc(hidden)]
pub fn unix_millis() -> u64 {
    let (virtual_now, real_now) = (tokio::time::Instant::now().into_std(), std::time::Instant::now());
    let wall = std::time::UNIX_EPOCH.elapsed().unwrap_or_default() + virtual_now.saturating_duration_since(real_now);
    wall.saturating_sub(real_now.saturating_duration_since(virtual_now)).as_millis() as u64
}

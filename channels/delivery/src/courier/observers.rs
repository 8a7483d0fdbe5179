//! Tells the earlier stages of a pipeline what the chat has shown.

use super::parcel::FrameShown;
use crate::MessageId;
use actix::Recipient;
use std::ops::Range;
use std::time::Duration;
use tokio::time::Instant;
use tutur_chunker::Confirmation;

pub(super) struct Observers {
    pub(super) of_blocks: Vec<Recipient<Confirmation>>,
    pub(super) of_frames: Option<Recipient<FrameShown>>,
    /// How long it took until the chat showed something.
    pub(super) first_visible: Option<Duration>,
    started: Instant,
    blocks: u64,
}

impl Observers {
    pub(super) fn new(started: Instant) -> Self {
        Self { of_blocks: Vec::new(), of_frames: None, first_visible: None, started, blocks: 0 }
    }

    /// `messages` is `None` unless the whole block was delivered.
    pub(super) fn block_ended(&mut self, source: Range<usize>, messages: Option<&[MessageId]>) {
        let confirmation = match messages {
            Some(ids) => Confirmation::delivered(self.blocks, source, ids.iter().map(MessageId::to_string).collect()),
            None => Confirmation::failed(self.blocks, source),
        };
        self.blocks += 1;
        self.of_blocks.iter().for_each(|recipient| recipient.do_send(confirmation.clone()));
    }

    pub(super) fn message_shown(&mut self) {
        self.first_visible.get_or_insert_with(|| self.started.elapsed());
    }

    pub(super) fn frame_shown(&mut self) {
        self.message_shown();
        self.of_frames.iter().for_each(|recipient| recipient.do_send(FrameShown));
    }
}

//! The work that waits for a lane.

use super::parcel::{Frame, PageKind, Parcel};
use super::report::Halt;
use crate::Media;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use tokio::sync::Notify;
use tutur_chunker::{Block, Envelope};

pub(super) enum Job {
    Block(Block),
    /// A block discarded before its turn. It still gets its confirmation, in order.
    Discarded(Range<usize>),
    Note(String),
    Media(Media),
    Break,
    Replace,
    End,
}

#[derive(Default)]
pub(super) struct Mailbox {
    pub(super) jobs: RefCell<VecDeque<Job>>,
    /// The newest frame not yet shown. It is newer than every job.
    pub(super) frame: RefCell<Option<Frame>>,
    halt: RefCell<Option<Halt>>,
    pub(super) changed: Notify,
}

impl Mailbox {
    pub(super) fn post(&self, envelope: Envelope<Parcel>) {
        match envelope {
            Envelope::Block(block) => self.push(Job::Block(block)),
            Envelope::Text(text) | Envelope::Barrier(Parcel::Note(text)) => self.push(Job::Note(text)),
            Envelope::Barrier(Parcel::Media(media)) => self.push(Job::Media(media)),
            Envelope::Barrier(Parcel::Replace) => self.push(Job::Replace),
            Envelope::Barrier(Parcel::Break) => self.jobs.borrow_mut().push_back(Job::Break),
            Envelope::Barrier(Parcel::Frame(frame)) => *self.frame.borrow_mut() = Some(frame),
            Envelope::Discard => self.discard(),
            Envelope::End => self.push(Job::End),
            _ => return,
        }
        self.changed.notify_one();
    }

    fn push(&self, job: Job) {
        self.frame.borrow_mut().take_if(|frame| frame.kind != PageKind::Status);
        self.jobs.borrow_mut().push_back(job);
    }

    fn discard(&self) {
        self.frame.borrow_mut().take_if(|frame| frame.kind == PageKind::Answer);
        for job in self.jobs.borrow_mut().iter_mut().rev() {
            let Job::Block(block) = job else { break };
            *job = Job::Discarded(block.source());
        }
    }

    /// Puts back a frame that could not be shown, unless something newer has come.
    pub(super) fn offer_again(&self, frame: Frame) {
        if self.jobs.borrow().is_empty() {
            self.frame.borrow_mut().get_or_insert(frame);
        }
    }

    pub(super) fn halt(&self, halt: Halt) {
        self.halt.borrow_mut().get_or_insert(halt);
        self.changed.notify_one();
    }

    pub(super) fn check(&self) -> Result<(), Halt> {
        self.halt.borrow().clone().map_or(Ok(()), Err)
    }

    pub(super) async fn halted(&self) -> Halt {
        loop {
            match self.check() {
                Ok(()) => self.changed.notified().await,
                Err(halt) => return halt,
            }
        }
    }
}

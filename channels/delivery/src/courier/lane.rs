//! A courier's main loop: jobs in order, and previews and typing when there are none.

use super::call::{Call, Retry};
use super::checkpoint::{Checkpoint, Journal};
use super::mailbox::{Job, Mailbox};
use super::page::Live;
use super::parcel::{FrameShown, PageKind};
use super::report::{Halt, Report};
use crate::account::{Booking, Class, Turn};
use crate::{Account, Address, CallKind, DeliveryOptions, MessageId};
use actix::Recipient;
use futures_util::FutureExt;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;
use tutur_chunker::{Block, Confirmation};

/// A message clears typing. It comes back after this long, so that it does not follow a reply's last message.
const TYPING_PAUSE: Duration = Duration::from_millis(100);
/// How long a halted reply may spend tidying the chat.
const TIDY_FOR: Duration = Duration::from_secs(5);

pub(super) struct Lane {
    pub(super) account: Account,
    pub(super) address: Address,
    pub(super) seat: Booking,
    pub(super) options: DeliveryOptions,
    pub(super) mailbox: Rc<Mailbox>,
    pub(super) state: Checkpoint,
    pub(super) journal: Option<Arc<dyn Journal>>,
    pub(super) confirm_to: Vec<Recipient<Confirmation>>,
    pub(super) show_to: Option<Recipient<FrameShown>>,
    pub(super) span: tracing::Span,
    pub(super) rng: Xoshiro256PlusPlus,
    pub(super) live: Live,
    /// Failures in a row, which set the backoff.
    pub(super) strikes: u32,
    /// Set once halted: waits then ignore the halt, but end at this time.
    pub(super) tidy_until: Option<Instant>,
    /// Retired pages wait for the attachment that replaces them.
    replacing: bool,
    typing_due: Option<Instant>,
    typing_shows_until: Option<Instant>,
    blocks: u64,
    started: Instant,
    first_visible: Option<Duration>,
}

impl Lane {
    pub(super) fn new(account: Account, address: Address, options: DeliveryOptions, mailbox: Rc<Mailbox>) -> Self {
        let now = Instant::now();
        Self {
            seat: account.seat(&address),
            rng: Xoshiro256PlusPlus::seed_from_u64(options.seed.unwrap_or_else(rand::random)),
            live: Live::new(account.profile().native.filter(|_| options.native_streaming), now),
            typing_due: account.profile().typing.map(|_| now),
            account,
            address,
            options,
            mailbox,
            state: Checkpoint::default(),
            journal: None,
            confirm_to: Vec::new(),
            show_to: None,
            span: tracing::Span::current(),
            strikes: 0,
            tidy_until: None,
            replacing: false,
            typing_shows_until: None,
            blocks: 0,
            started: now,
            first_visible: None,
        }
    }

    pub(super) async fn deliver(&mut self) -> Report {
        // An adapter or dialect that panics fails this reply alone, and its report still says what was confirmed.
        let panicked = |_| Err(Halt::failed("internal", "delivery panicked; see the log"));
        let halt = AssertUnwindSafe(self.run()).catch_unwind().await.unwrap_or_else(panicked).err();
        let _ = AssertUnwindSafe(Box::pin(self.tidy(halt.as_ref()))).catch_unwind().await;
        if halt != Some(Halt::Suspended) {
            self.state.count_doubt();
        }
        self.record();
        Report { first_visible: self.first_visible, ..Report::at(std::mem::take(&mut self.state), halt) }
    }

    async fn run(&mut self) -> Result<(), Halt> {
        if !self.state.queue.is_empty() && !self.state.awaits_attachment() {
            Box::pin(self.send_queue(None)).await?;
        }
        loop {
            self.mailbox.check()?;
            let job = self.mailbox.jobs.borrow_mut().pop_front();
            // Boxed, so that a reply waiting for text does not carry the state of a send.
            match job {
                Some(Job::End) => return Box::pin(self.remove_pages()).await,
                Some(job) => Box::pin(self.work(job)).await?,
                None => self.idle().await?,
            }
        }
    }

    async fn work(&mut self, job: Job) -> Result<(), Halt> {
        match job {
            Job::Block(block) => self.deliver_block(&block).await?,
            Job::Discarded(source) => self.confirm(source, None),
            Job::Note(markdown) => {
                if !self.state.awaits_parcel() {
                    self.make_way().await?;
                    self.state.parcels += 1;
                }
                self.send_parcel_text(&markdown).await?;
            }
            Job::Media(media) => {
                let caption = media.caption().unwrap_or_default();
                if !self.state.awaits_parcel() {
                    self.make_way().await?;
                    self.state.parcels += 1;
                    self.enqueue_attachment(caption);
                }
                self.send_queue(Some(media.source())).await?;
                if self.state.parcel_text.is_some() {
                    self.send_parcel_text(caption).await?;
                }
                self.replacing = false;
            }
            Job::Replace => {
                self.make_way().await?;
                self.replacing = true;
            }
            Job::Break | Job::End => return Ok(()),
        }
        if self.replacing { Ok(()) } else { self.sweep().await }
    }

    async fn deliver_block(&mut self, block: &Block) -> Result<(), Halt> {
        let earlier = self.state.messages.len();
        self.state.source = block.source();
        self.enqueue_text(block.text());
        let sent = self.send_queue(None).await;
        let ids = self.state.messages[earlier..].iter().map(MessageId::to_string).collect();
        self.confirm(block.source(), matches!(sent, Ok(true)).then_some(ids));
        sent.map(drop)
    }

    fn confirm(&mut self, source: Range<usize>, message_ids: Option<Vec<String>>) {
        let confirmation = match message_ids {
            Some(ids) => Confirmation::delivered(self.blocks, source, ids),
            None => Confirmation::failed(self.blocks, source),
        };
        self.blocks += 1;
        self.confirm_to.iter().for_each(|recipient| recipient.do_send(confirmation.clone()));
    }

    /// Waits for the next job, doing one chore meanwhile if its turn comes first.
    async fn idle(&mut self) -> Result<(), Halt> {
        let mailbox = self.mailbox.clone();
        let Some((kind, not_before)) = self.next_chore() else {
            mailbox.changed.notified().await;
            return Ok(());
        };
        let class = self.chore_class(kind);
        let mut turn = self.seat.request(class, not_before);
        loop {
            let granted = tokio::select! {
                biased;
                () = mailbox.changed.notified() => None,
                turn = &mut turn => Some(turn.map_err(|_| Halt::failed("internal", "the account has stopped"))?),
            };
            mailbox.check()?;
            let outdated = match kind {
                CallKind::Typing => self.next_chore().is_none_or(|(next, _)| next != kind),
                _ => self.next_frame_call().is_none_or(|(next, at)| next != kind || at < not_before),
            };
            if outdated || self.chore_class(kind) != class || !mailbox.jobs.borrow().is_empty() {
                return Ok(());
            }
            match granted {
                Some(turn) if kind == CallKind::Typing => return Box::pin(self.show_typing(turn)).await,
                Some(turn) => return Box::pin(self.show_frame(turn, kind)).await,
                None => {}
            }
        }
    }

    /// A reply keeps its chat for as long as a frame waits, even behind typing or a rate limit.
    fn chore_class(&self, kind: CallKind) -> Class {
        if self.has_frame() { Class::Deferrable(kind) } else { Class::Idle(kind) }
    }

    fn next_chore(&self) -> Option<(CallKind, Instant)> {
        // A draft is its own sign of life, and shares typing's budget.
        let typing = self.typing_due.filter(|_| self.live.draft.is_none()).map(|due| (CallKind::Typing, due));
        match (self.next_frame_call(), typing) {
            (Some(frame), Some((_, due))) if frame.1.max(Instant::now()) < due => Some(frame),
            (frame, typing) => typing.or(frame),
        }
    }

    async fn show_typing(&mut self, turn: Turn) -> Result<(), Halt> {
        let lasts = self.account.profile().typing.unwrap_or_default();
        let asked = Instant::now();
        let outcome = self.perform(turn, Call::Typing(true)).await;
        self.typing_shows_until = Some(Instant::now() + lasts);
        self.typing_due = match outcome {
            Err(failure) if !failure.kind().is_retryable() => None,
            _ => Some(asked + (lasts * 4 / 5).max(Duration::from_secs(1))),
        };
        Ok(())
    }

    /// Notes that the chat shows something new.
    pub(super) fn shown(&mut self, new_message: bool) {
        self.first_visible.get_or_insert_with(|| self.started.elapsed());
        if new_message && let Some(due) = &mut self.typing_due {
            *due = Instant::now() + TYPING_PAUSE;
        }
    }

    /// Leaves the chat in a state that can stay. Nothing here can fail the reply.
    async fn tidy(&mut self, halt: Option<&Halt>) {
        self.tidy_until = Some(Instant::now() + TIDY_FOR);
        if halt == Some(&Halt::Cancelled) {
            let _ = self.keep_draft().await;
        }
        if halt.is_some_and(|halt| *halt != Halt::Suspended) {
            let _ = self.stop_stream("").await;
            if self.state.page.as_ref().is_some_and(|page| page.kind != PageKind::Answer) {
                self.state.retire_page();
            }
            let _ = self.sweep().await;
        }
        let showing = self.typing_shows_until.is_some_and(|until| Instant::now() < until);
        if showing && self.account.profile().typing_needs_stop {
            let _ = self.insist(Call::Typing(false), Retry::new(self, TIDY_FOR)).await;
        }
    }

    pub(super) fn record(&self) {
        if let Some(journal) = &self.journal {
            journal.record(&self.state);
        }
    }
}

//! A courier's main loop: tasks in order, previews and typing when there are none, and a cleanup at the end.

use super::broken_off::mend_if_last;
use super::caller::{Call, Caller};
use super::checkpoint::{Checkpoint, Journal, Piece};
use super::code_file::CodeFile;
use super::fallback::Form;
use super::mailbox::{Mailbox, Task};
use super::observers::Observers;
use super::page::Page;
use super::parcel::PageKind;
use super::piece_maker::PieceMaker;
use super::report::{Halt, Report};
use super::retry::{Attempts, RetryPolicy};
use super::send::Unanswered;
use super::status::Status;
use super::typing::Typing;
use crate::account::{Class, Permit};
use crate::{CallKind, DeliveryOptions, Media, Notify, OnUncertain, Outcome, Prompt, QuestionJournal, QueuePlace};
use futures_util::FutureExt;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::Instant;
use tutur_chunker::Block;

/// How long a reply that has ended may spend cleaning up the chat.
const CLEANUP_TIME: Duration = Duration::from_secs(5);
/// And on its status, which would otherwise say for good that work goes on. This outlasts a spent budget.
const STATUS_CLEANUP_TIME: Duration = Duration::from_secs(30);
const LONG_BLOCK_BYTES: usize = 512;
const LONGEST_WAIT_TO_STOP_TYPING: Duration = Duration::from_secs(300);

/// The delivery of one reply. Its parts decide; it carries out what they decide.
pub(super) struct Delivery {
    pub(super) mailbox: Rc<Mailbox>,
    pub(super) caller: Caller,
    pub(super) pieces: PieceMaker,
    pub(super) page: Page,
    pub(super) status: Status,
    pub(super) typing: Typing,
    pub(super) observers: Observers,
    /// Its `page` and `status` are brought up to date by [`record`](Self::record).
    pub(super) progress: Checkpoint,
    pub(super) journal: Option<Arc<dyn Journal>>,
    pub(super) questions: Option<Arc<dyn QuestionJournal>>,
    /// The question that is being posted.
    pub(super) prompt: Option<Box<Prompt>>,
    pub(super) on_uncertain: OnUncertain,
    pub(super) notify: Notify,
    /// Retired pages stay until the attachment that replaces them is out.
    awaits_attachment: bool,
    /// The attachment being sent is a code block, which goes as text if it is refused.
    pub(super) attaches_code: bool,
    /// The last piece, if it was given up on because none of its attempts was answered.
    pub(super) unanswered: Option<Unanswered>,
}

impl Delivery {
    pub(super) fn new(place: QueuePlace, options: DeliveryOptions, mailbox: Rc<Mailbox>) -> Self {
        let (now, profile) = (Instant::now(), place.account().profile());
        let mut random = Xoshiro256PlusPlus::seed_from_u64(options.seed.unwrap_or_else(rand::random));
        let retry = RetryPolicy::new(&options, Xoshiro256PlusPlus::from_rng(&mut random));
        Self {
            caller: Caller::new(place.clone(), &options, retry, mailbox.clone()),
            mailbox,
            page: Page::new(profile.native.filter(|_| options.native_streaming)),
            pieces: PieceMaker::new(options.fitter, profile.caption_limit, random),
            status: Status::new(profile.task_cards && options.native_streaming, options.status_words),
            typing: Typing::new(profile, now),
            observers: Observers::new(now),
            progress: Checkpoint::default(),
            journal: None,
            questions: None,
            prompt: None,
            on_uncertain: options.on_uncertain,
            notify: options.notify,
            awaits_attachment: false,
            attaches_code: false,
            unanswered: None,
        }
    }

    pub(super) fn resume(&mut self, journal: Arc<dyn Journal>, mut checkpoint: Checkpoint) {
        self.status.message = checkpoint.take_status();
        // How many cards an earlier process left in a stream is not known.
        self.status.may_use_cards &= self.status.message.is_none();
        if let Some(chat) = &checkpoint.moved_to {
            self.caller.move_to(chat);
        }
        if checkpoint.has_begun() {
            self.caller.place.reclaim();
        }
        if checkpoint.has_begun() || self.status.message.is_some() {
            self.typing.assume_shown(Instant::now());
        }
        if checkpoint.lacks_rich {
            self.pieces.stop_writing_rich();
        }
        self.page.restore(checkpoint.page.clone(), Instant::now());
        (self.journal, self.progress) = (Some(journal), checkpoint);
    }

    pub(super) async fn deliver(&mut self) -> Report {
        // An adapter or dialect that panics fails this reply alone, and its report still says what was confirmed.
        let panicked = |_| Err(Halt::failed("internal", "delivery panicked; see the log"));
        let halt = AssertUnwindSafe(self.run()).catch_unwind().await.unwrap_or_else(panicked).err();
        let _ = AssertUnwindSafe(Box::pin(self.clean_up(halt.as_ref()))).catch_unwind().await;
        self.mailbox.clear();
        if halt != Some(Halt::Suspended) {
            self.progress.count_doubt();
            self.give_up_status();
        }
        self.record();
        Report { first_visible: self.observers.first_visible, ..Report::at(std::mem::take(&mut self.progress), halt) }
    }

    async fn run(&mut self) -> Result<(), Halt> {
        // The futures are boxed, so that a reply waiting for text does not carry the state of a send.
        if !self.progress.queue.is_empty() && !self.progress.awaits_attachment() && self.progress.asking.is_none() {
            Box::pin(self.send_queue(None)).await?;
        }
        loop {
            // Tasks that show nothing await nothing, and a long run of them must not hold the thread.
            tokio::task::coop::consume_budget().await;
            self.mailbox.check_halt()?;
            match self.mailbox.next_task() {
                Some(Task::End) => {
                    Box::pin(self.delete_all_pages()).await?;
                    Box::pin(self.blank_withdrawn_draft()).await;
                    Box::pin(self.remove_status()).await?;
                    return self.keep_unanswered_piece().map_or(Ok(()), |problem| Err(Halt::Failed(problem)));
                }
                Some(task) => Box::pin(self.perform(task)).await?,
                None => self.idle().await?,
            }
        }
    }

    async fn perform(&mut self, task: Task) -> Result<(), Halt> {
        match task {
            Task::Block(block) => self.deliver_block(&block).await?,
            Task::Discarded(source) => self.observers.block_ended(source, None),
            Task::Notice(_) | Task::Sources(_) if self.progress.confirmed == 0 && self.progress.uncertain == 0 => {}
            Task::Note(markdown) | Task::Notice(markdown) => {
                self.take_parcel().await?;
                self.send_parcel_text(&markdown).await?;
            }
            Task::Sources(markdown) => {
                self.take_parcel().await?;
                self.progress.lists_sources = true;
                self.send_parcel_text(&markdown).await?;
            }
            Task::Media(media) => self.deliver_media(&media).await?,
            Task::Code(code) => self.deliver_code(&code).await?,
            Task::Question(prompt) => self.deliver_question(*prompt).await?,
            Task::Outcome(posted, outcome) => self.show_outcome(&posted, &outcome).await?,
            Task::Withdraw => self.withdraw_page(),
            Task::Replace => {
                self.abandon_page().await?;
                self.awaits_attachment = true;
            }
            Task::Break | Task::End => return Ok(()),
        }
        if self.awaits_attachment { Ok(()) } else { self.delete_spare_pages().await }
    }

    async fn deliver_block(&mut self, block: &Block) -> Result<(), Halt> {
        self.read_status_news();
        self.status.handle_answer();
        let earlier = self.progress.messages.len();
        (self.progress.source, self.progress.lists_sources) = (block.source(), false);
        let text = if self.caller.profile().as_written {
            block.text().into()
        } else {
            mend_if_last(block, &self.mailbox.broke_off_after())
        };
        self.queue_text(&text, Form::Best);
        let sent = self.send_queue(None).await;
        let messages = matches!(sent, Ok(true)).then(|| &self.progress.messages[earlier..]);
        self.observers.block_ended(block.source(), messages);
        // A channel that answers at once would otherwise let a long reply keep the thread from its sockets and timers.
        if block.text().len() >= LONG_BLOCK_BYTES && self.mailbox.has_tasks() {
            tokio::task::yield_now().await;
        }
        sent.map(drop)
    }

    async fn deliver_media(&mut self, media: &Media) -> Result<(), Halt> {
        let caption = media.caption().unwrap_or_default();
        if self.take_parcel().await? {
            self.queue_attachment(caption);
        }
        self.send_queue(Some(media.source())).await?;
        if self.progress.parcel_text.is_some() {
            self.send_parcel_text(caption).await?;
        }
        self.awaits_attachment = false;
        Ok(())
    }

    async fn deliver_code(&mut self, code: &CodeFile) -> Result<(), Halt> {
        if self.take_parcel().await? {
            // By its extension, code may pass for a picture or a video.
            self.progress.queue.push_front(Piece { as_file: true, ..self.pieces.bare_attachment() });
        }
        self.attaches_code = true;
        self.send_queue(Some(&code.source())).await?;
        self.attaches_code = false;
        if self.progress.parcel_text.is_some() {
            self.send_parcel_text(&code.markdown()).await?;
        }
        Ok(())
    }

    /// Counts a note or attachment as taken. Gives `false` if an earlier process had begun it.
    pub(super) async fn take_parcel(&mut self) -> Result<bool, Halt> {
        if self.progress.awaits_parcel() {
            return Ok(false);
        }
        self.abandon_page().await?;
        self.progress.parcels += 1;
        self.progress.lists_sources = false;
        Ok(true)
    }

    /// Leaves the chat in a state that can stay. Nothing here can fail the reply.
    async fn clean_up(&mut self, halt: Option<&Halt>) {
        self.caller.retry.start_cleanup(Instant::now() + CLEANUP_TIME);
        if self.mailbox.withdraws_first() {
            self.withdraw_page();
        }
        if halt == Some(&Halt::Cancelled) {
            let _ = self.send_draft_as_message().await;
        }
        if halt.is_some_and(|halt| *halt != Halt::Suspended) {
            let _ = self.stop_stream("").await;
            if self.page.kind() != Some(PageKind::Answer) {
                self.retire_page();
            }
            let _ = self.delete_spare_pages().await;
            self.blank_withdrawn_draft().await;
            self.caller.retry.start_cleanup(Instant::now() + STATUS_CLEANUP_TIME);
            let _ = self.remove_status().await;
        }
    }

    /// Turns typing off, where it would otherwise go on showing. The next reply does not wait for that.
    pub(super) async fn stop_typing(&mut self) {
        let now = Instant::now();
        let Some(shows_until) = self.typing.needs_stop_until(now) else { return };
        self.caller.retry.start_cleanup(shows_until.min(now + LONGEST_WAIT_TO_STOP_TYPING));
        let mut attempts = self.caller.attempts().retry_at_most(CLEANUP_TIME);
        loop {
            let request = self.caller.place.request(Class::Urgent(CallKind::Typing), attempts.not_before);
            // After the request, so that this call cannot come behind the next reply's typing and end that.
            self.caller.place.step_aside();
            let Ok(Ok(permit)) = self.caller.wait(&attempts, request).await else { return };
            let Err(failure) = self.caller.call(permit, Call::Typing(false)).await else { return };
            if self.caller.retry.plan(&mut attempts, failure, Instant::now()).is_err() {
                return;
            }
        }
    }

    pub(super) async fn call(&mut self, permit: Permit, call: Call<'_>) -> Outcome {
        let outcome = self.caller.call(permit, call).await;
        self.forget_pages_if_moved();
        outcome
    }

    pub(super) async fn call_with_retry(&mut self, call: Call<'_>, attempts: Attempts) -> Result<Outcome, Halt> {
        let outcome = self.caller.call_with_retry(call, attempts).await;
        self.forget_pages_if_moved();
        outcome
    }

    /// Once a chat has a new id, the ids of its pages would name other messages.
    pub(super) fn forget_pages_if_moved(&mut self) {
        if let Some(chat) = self.caller.take_new_chat_id() {
            self.progress.moved_to = Some(chat);
            self.page.retire();
            self.progress.retired.clear();
            self.progress.asking.iter_mut().for_each(|asking| asking.posted.messages.clear());
            self.give_up_status();
            (self.status.message, self.status.shows) = (None, None);
        }
    }

    /// Hands the progress to the journal, which stores it in the background.
    pub(super) fn record(&mut self) {
        self.progress.page = self.page.stored();
        self.progress.status.clone_from(&self.status.message);
        if let Some(journal) = &self.journal {
            journal.record(&self.progress);
        }
    }
}

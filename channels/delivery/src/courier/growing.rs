//! The calls of a [stream that may only grow](crate::NativeStreaming::Grow).
//!
//! Each has all the text, so it is safe to repeat. But even the call that ends the stream must extend whatever the
//! platform holds, so a text is on record before it leaves, and a later process can end the stream with it.

use super::caller::Call;
use super::delivery::Delivery;
use super::preview::{RETRY_LAST_EDIT_FOR, Shown};
use super::report::Halt;
use super::send::WAIT_FOR_DISK;
use crate::account::Permit;
use crate::{CallKind, Failure, FailureKind, MessageId, Outcome};
use tokio::time::{Instant, timeout};

impl Delivery {
    /// Adds `more` to what the stream has confirmed.
    pub(super) async fn grow_stream(&mut self, permit: Permit, id: &MessageId, more: &str) -> Shown {
        if let Err(failure) = self.write_whole_text(permit, id, more, false).await {
            return Shown::Failed(failure);
        }
        self.page.handle_appended(more);
        Shown::Yes
    }

    /// Ends the stream, and tells whether it certainly ended with `rest` after what it had confirmed.
    pub(super) async fn stop_growing_stream(&mut self, id: &MessageId, mut rest: &str) -> Result<bool, Halt> {
        let mut attempts = self.caller.attempts().retry_at_most(RETRY_LAST_EDIT_FOR);
        let mut holds_rest = self.page.growing_text(rest).1;
        loop {
            let permit = self.caller.permit(CallKind::StreamStop, &attempts).await?;
            let Err(failure) = self.write_whole_text(permit, id, rest, true).await else { break };
            if *failure.kind() == FailureKind::Stopped {
                self.page.handle_stream_stopped();
                return Err(Halt::Cancelled);
            }
            let is_over = matches!(failure.kind(), FailureKind::Unsupported | FailureKind::MessageGone);
            if !is_over && !failure.kind().is_retryable() && !rest.is_empty() {
                // The new text may be what was refused, and the stream must still be ended.
                (rest, holds_rest) = ("", false);
            } else if self.caller.retry.plan(&mut attempts, failure, Instant::now()).is_err() {
                holds_rest = false;
                break;
            }
        }
        self.page.handle_stream_stopped();
        self.record();
        Ok(holds_rest)
    }

    async fn write_whole_text(&mut self, permit: Permit, id: &MessageId, more: &str, is_last: bool) -> Outcome {
        let (text, _) = self.page.growing_text(more);
        let (sequence, earlier) = self.page.handle_growing(text.clone());
        self.record();
        // If the last call arrives, no later one needs to know its text.
        let outcome = if is_last || self.is_on_record().await {
            self.call(permit, Call::StreamGrow { id, text: &text, sequence, is_last }).await
        } else {
            Err(Failure::new(FailureKind::Transient, "the stream's text could not be stored in time"))
        };
        if outcome.as_ref().is_err_and(|failure| *failure.kind() != FailureKind::Uncertain) {
            self.page.handle_not_grown(earlier);
            self.record();
        }
        outcome
    }

    async fn is_on_record(&self) -> bool {
        let Some(journal) = &self.journal else { return true };
        matches!(timeout(WAIT_FOR_DISK, journal.sync()).await, Ok(Ok(())))
    }
}

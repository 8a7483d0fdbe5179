//! What a reply does while it has no piece to send: it shows frames, and typing.

use super::caller::Call;
use super::delivery::Delivery;
use super::report::Halt;
use crate::CallKind;
use crate::account::{Class, Permit};
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

/// How long a frame waits behind a typing call that gets no permit.
const WAIT_FOR_TYPING: Duration = Duration::from_millis(100);

impl Delivery {
    /// Waits for the next task, and makes one call for a frame or for typing if its permit comes first.
    pub(super) async fn idle(&mut self) -> Result<(), Halt> {
        let mailbox = self.mailbox.clone();
        let Some((kind, not_before)) = self.next_idle_call() else {
            mailbox.changed().await;
            return Ok(());
        };
        let class = self.idle_class(kind);
        let mut request = self.caller.place.request(class, not_before.unwrap_or_else(Instant::now));
        let switch_at = self.switch_at(kind);
        loop {
            let granted = tokio::select! {
                biased;
                () = mailbox.changed() => None,
                permit = &mut request => Some(permit.map_err(|_| Halt::account_stopped())?),
                () = async { sleep_until(switch_at.unwrap_or_else(Instant::now)).await }, if switch_at.is_some() => {
                    if kind == CallKind::Typing {
                        self.typing.put_off(Instant::now());
                    }
                    return Ok(());
                }
            };
            mailbox.check_halt()?;
            let outdated = match kind {
                CallKind::Typing => self.next_idle_call().is_none_or(|(next, _)| next != kind),
                _ => self.next_frame_call().is_none_or(|(next, at)| next != kind || at < not_before),
            };
            if outdated || self.idle_class(kind) != class || mailbox.has_tasks() {
                return Ok(());
            }
            match granted {
                Some(permit) if kind == CallKind::Typing => return Box::pin(self.show_typing(permit)).await,
                Some(permit) => return Box::pin(self.show_frame(permit, kind)).await,
                None => {}
            }
        }
    }

    /// When to stop waiting for this call, so that typing never holds up a frame, and a preview that cannot start
    /// still leaves typing.
    fn switch_at(&self, kind: CallKind) -> Option<Instant> {
        match kind {
            CallKind::Typing => {
                let (_, frame_at) = self.next_frame_call()?;
                Some(frame_at.max(self.typing.due()).max(Some(Instant::now()))? + WAIT_FOR_TYPING)
            }
            CallKind::Send | CallKind::StreamStart => self.typing.due(),
            _ => None,
        }
    }

    /// A reply keeps its chat for as long as a frame waits, even behind typing or a rate limit.
    fn idle_class(&self, kind: CallKind) -> Class {
        let has_frame = !self.page.is_paused() && self.mailbox.frame().is_some();
        if has_frame { Class::Deferrable(kind) } else { Class::Idle(kind) }
    }

    fn next_frame_call(&self) -> Option<(CallKind, Option<Instant>)> {
        self.page.next_call(self.mailbox.frame().as_ref())
    }

    fn next_idle_call(&self) -> Option<(CallKind, Option<Instant>)> {
        // A draft is its own sign of life, and shares typing's budget.
        let typing = self.typing.due().filter(|_| self.page.draft().is_none()).map(|due| (CallKind::Typing, Some(due)));
        match (self.next_frame_call(), typing) {
            (Some(frame), Some((_, due))) if frame.1.max(Some(Instant::now())) < due => Some(frame),
            (frame, typing) => typing.or(frame),
        }
    }

    async fn show_typing(&mut self, permit: Permit) -> Result<(), Halt> {
        let called_at = Instant::now();
        let outcome = self.call(permit, Call::Typing(true)).await;
        self.typing.handle_outcome(&outcome, called_at, Instant::now());
        Ok(())
    }
}

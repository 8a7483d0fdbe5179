//! What a reply does while it has no piece to send: it shows frames, the status, and typing.

use super::caller::Call;
use super::delivery::Delivery;
use super::report::Halt;
use crate::CallKind;
use crate::account::{Class, Permit};
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

/// How long a frame waits behind a typing call that gets no permit.
const WAIT_FOR_TYPING: Duration = Duration::from_millis(100);
/// How long a frame waits behind a change of the status that gets no permit: longer than any platform's even pace.
const WAIT_FOR_STATUS: Duration = Duration::from_secs(6);

/// A call that can wait.
#[derive(Clone, Copy)]
struct IdleCall {
    kind: CallKind,
    not_before: Option<Instant>,
    is_status: bool,
}

impl Delivery {
    /// Waits for the next task, and makes one call for a frame, the status or typing if its permit comes first.
    pub(super) async fn idle(&mut self) -> Result<(), Halt> {
        let mailbox = self.mailbox.clone();
        self.read_status_news();
        self.review_waiting();
        let Some(call @ IdleCall { kind, not_before, is_status }) = self.next_idle_call() else {
            self.wait_for_news().await;
            return Ok(());
        };
        let class = self.idle_class(call);
        let mut request = self.caller.place.request(class, not_before.unwrap_or_else(Instant::now));
        let mut switch_at = self.switch_at(call);
        loop {
            let granted = tokio::select! {
                biased;
                () = mailbox.changed() => None,
                permit = &mut request => Some(permit.map_err(|_| Halt::account_stopped())?),
                () = async { sleep_until(switch_at.unwrap_or_else(Instant::now)).await }, if switch_at.is_some() => {
                    if kind == CallKind::Typing {
                        self.typing.put_off(Instant::now());
                    } else if is_status {
                        self.status.put_off(Instant::now());
                    }
                    return Ok(());
                }
            };
            mailbox.check_halt()?;
            self.read_status_news();
            let outdated = match kind {
                CallKind::Typing => self.next_idle_call().is_none_or(|next| next.kind != kind),
                _ => self.next_frame_call().is_none_or(|next| {
                    next.kind != kind || next.is_status != is_status || next.not_before < not_before
                }),
            };
            if outdated || self.idle_class(call) != class || mailbox.has_tasks() {
                return Ok(());
            }
            match granted {
                Some(permit) if kind == CallKind::Typing => return Box::pin(self.show_typing(permit)).await,
                Some(permit) if is_status => {
                    Box::pin(self.show_status(permit, kind)).await;
                    return Ok(());
                }
                Some(permit) => return Box::pin(self.show_frame(permit, kind)).await,
                None => switch_at = switch_at.or_else(|| self.switch_at(call)),
            }
        }
    }

    /// When to stop waiting for this call, so that neither typing nor the status holds up a frame, and a message that
    /// cannot start still leaves typing.
    fn switch_at(&self, call: IdleCall) -> Option<Instant> {
        let now = Some(Instant::now());
        match call.kind {
            CallKind::Typing => {
                Some(self.next_frame_call()?.not_before.max(self.typing.due()).max(now)? + WAIT_FOR_TYPING)
            }
            _ if call.is_status => {
                let for_frames = call.not_before.max(now).map(|at| at + WAIT_FOR_STATUS);
                for_frames.into_iter().chain(self.typing_due()).min()
            }
            CallKind::Send | CallKind::StreamStart => self.typing.due(),
            _ => None,
        }
    }

    /// A reply keeps its chat for as long as a frame waits, even behind typing or a rate limit.
    fn idle_class(&self, call: IdleCall) -> Class {
        match !self.page.is_paused() && self.mailbox.frame().is_some() {
            _ if call.is_status => Class::Status(call.kind),
            // The status has used the frames' even pace, and must not put off the answer's first words.
            true if self.status.message.is_some() && matches!(call.kind, CallKind::Send | CallKind::StreamStart) => {
                Class::Urgent(call.kind)
            }
            true => Class::Deferrable(call.kind),
            false => Class::Idle(call.kind),
        }
    }

    /// The page's call or the status's, whichever has been due for longer.
    fn next_frame_call(&self) -> Option<IdleCall> {
        let page = self.page.next_call(self.mailbox.frame().as_ref());
        let page = page.map(|(kind, not_before)| IdleCall { kind, not_before, is_status: false });
        let status = self.next_status_call().map(|(kind, at)| IdleCall { kind, not_before: Some(at), is_status: true });
        page.into_iter().chain(status).min_by_key(|call| call.not_before)
    }

    /// A draft is its own sign of life, and shares typing's budget. A stream that grows shows that it is open.
    fn typing_due(&self) -> Option<Instant> {
        self.typing.due().filter(|_| self.page.draft().is_none() && !self.page.is_growing())
    }

    fn next_idle_call(&self) -> Option<IdleCall> {
        let typing =
            self.typing_due().map(|due| IdleCall { kind: CallKind::Typing, not_before: Some(due), is_status: false });
        match (self.next_frame_call(), typing) {
            (Some(frame), Some(typing)) if frame.not_before.max(Some(Instant::now())) < typing.not_before => {
                Some(frame)
            }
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

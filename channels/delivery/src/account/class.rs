//! How much a call matters, which decides its place in every line.

use crate::CallKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    /// A call that the reply cannot do without.
    Urgent(CallKind),
    /// A frame, or typing from a reply that has a frame waiting.
    Deferrable(CallKind),
    /// A reply's first frame. It waits while the account has as many previews as it can keep up.
    PreviewStart(CallKind),
    /// Typing, or the same draft again, from a reply that has nothing to send.
    Idle(CallKind),
}

impl Class {
    pub(crate) fn kind(self) -> CallKind {
        let (Self::Urgent(kind) | Self::Deferrable(kind) | Self::PreviewStart(kind) | Self::Idle(kind)) = self;
        kind
    }

    /// Lower ranks are served first, and within a rank the lowest ticket is.
    pub(super) fn rank(self) -> u8 {
        match self {
            Self::Urgent(_) => 0,
            Self::Deferrable(_) | Self::PreviewStart(_) => 1,
            Self::Idle(_) => 2,
        }
    }

    pub(super) fn is_urgent(self) -> bool {
        matches!(self, Self::Urgent(_))
    }

    pub(super) fn is_idle(self) -> bool {
        matches!(self, Self::Idle(_))
    }

    pub(super) fn starts_typing(self) -> bool {
        self.kind() == CallKind::Typing && !self.is_urgent()
    }

    /// Whether it puts something new into the thread, which makes the reply its owner.
    pub(super) fn takes_thread(self) -> bool {
        !self.is_idle() && matches!(self.kind(), CallKind::Send | CallKind::Draft | CallKind::StreamStart)
    }

    /// Whether it waits while another reply owns the thread.
    pub(super) fn needs_thread(self) -> bool {
        self.takes_thread() || self.is_idle() || self.starts_typing()
    }
}

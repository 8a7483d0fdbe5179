//! How often a platform may be called.

use std::time::Duration;

/// The kinds of call that budgets tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum CallKind {
    /// A new message or attachment.
    Send,
    /// An edit.
    Edit,
    /// A deletion.
    Delete,
    /// A typing indicator.
    Typing,
    /// A native draft.
    Draft,
    /// The start of a native stream.
    StreamStart,
    /// More text for a native stream.
    StreamAppend,
    /// The end of a native stream.
    StreamStop,
}

/// Who shares a budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// Each chat has its own.
    Chat,
    /// Each group has its own; private chats are free of it.
    Group,
    /// All of the account's chats share it.
    Account,
}

/// One limit on the pace of calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    scope: Scope,
    calls: u32,
    per: Duration,
    refills: bool,
    kinds: u16,
}

impl Budget {
    /// At most `calls`, taken as one or more, in any span of `per`. It counts every call but typing and drafts.
    pub const fn window(scope: Scope, calls: u32, per: Duration) -> Self {
        let kinds = !(1 << CallKind::Typing as u16 | 1 << CallKind::Draft as u16);
        Self { scope, calls: if calls == 0 { 1 } else { calls }, per, refills: false, kinds }
    }

    /// A burst of up to `calls`, earned back at an even rate over `per`.
    pub const fn bucket(scope: Scope, calls: u32, per: Duration) -> Self {
        Self { refills: true, ..Self::window(scope, calls, per) }
    }

    /// Counts only these kinds of call.
    #[must_use]
    pub fn only(self, kinds: &[CallKind]) -> Self {
        Self { kinds: kinds.iter().fold(0, |set, kind| set | 1 << *kind as u16), ..self }
    }

    /// Who shares it.
    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// How many calls it allows.
    pub fn calls(&self) -> u32 {
        self.calls
    }

    /// The span in which it allows them.
    pub fn per(&self) -> Duration {
        self.per
    }

    /// Whether it is a [`bucket`](Self::bucket), and not a [`window`](Self::window).
    pub fn refills(&self) -> bool {
        self.refills
    }

    /// Whether this kind of call counts against it.
    pub fn counts(&self, kind: CallKind) -> bool {
        self.kinds & 1 << kind as u16 != 0
    }
}

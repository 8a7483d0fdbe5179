//! The settings that shape one reply's delivery.

/// Which pieces of a reply quote the message it answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplyToMode {
    /// Only the first.
    #[default]
    First,
    /// Every one.
    All,
    /// None.
    Off,
}

/// What to do with a send whose answer never came, where the platform cannot recognise a repeat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnUncertain {
    /// Send it again: it may show twice.
    #[default]
    Resend,
    /// Go on without it: it may be missing.
    Skip,
}

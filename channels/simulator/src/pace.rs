//! A platform's rate limits, as its server counts them.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;
use tokio::time::Instant;
use tutur_channel_core::{CallKind, Scope};

/// One rate limit.
pub struct Limit {
    scope: Scope,
    kinds: &'static [CallKind],
    calls: u32,
    per: Duration,
    refills: bool,
}

impl Limit {
    /// At most `calls` in any span of `seconds`.
    pub const fn window(scope: Scope, kinds: &'static [CallKind], calls: u32, seconds: u64) -> Self {
        Self { scope, kinds, calls, per: Duration::from_secs(seconds), refills: false }
    }

    /// One call every `seconds`, of which `burst` may be borrowed.
    pub const fn burst(scope: Scope, kinds: &'static [CallKind], burst: u32, seconds: u64) -> Self {
        Self { refills: true, ..Self::window(scope, kinds, burst, seconds) }
    }

    /// `ends` holds the moments at which the calls still counted stop counting.
    fn wait(&self, ends: &VecDeque<Instant>, now: Instant) -> Duration {
        let oldest = ends.len().checked_sub(self.calls as usize).map(|index| ends[index]);
        oldest.map_or(Duration::ZERO, |end| end.saturating_duration_since(now))
    }
}

/// What is left of the first limit that counted a call.
#[derive(Clone, Copy)]
pub struct Quota {
    /// How many calls it allows.
    pub limit: u32,
    /// How many are left.
    pub remaining: usize,
    /// When the oldest call stops counting.
    pub reset_after: Duration,
}

pub(super) struct Pace {
    pub(super) enforced: bool,
    limits: &'static [Limit],
    /// For each limit, by chat; the account's under the empty name.
    counted: Vec<HashMap<String, VecDeque<Instant>>>,
}

impl Pace {
    pub(super) fn new(limits: &'static [Limit]) -> Self {
        Self { enforced: true, limits, counted: vec![HashMap::new(); limits.len()] }
    }

    /// Counts a call, or gives the time that it should have waited. It may be early by `grace`.
    pub(super) fn admit(
        &mut self,
        kind: CallKind,
        (chat, is_group): (&str, bool),
        grace: Duration,
    ) -> Result<Option<Quota>, Duration> {
        let now = Instant::now();
        let mut applying: Vec<_> = (self.limits.iter().zip(&mut self.counted))
            .filter(|(limit, _)| self.enforced && limit.kinds.contains(&kind))
            .filter(|(limit, _)| is_group || limit.scope != Scope::Group)
            .map(|(limit, counted)| {
                let ends = counted.entry(if limit.scope == Scope::Account { "" } else { chat }.to_owned()).or_default();
                ends.retain(|end| *end > now);
                (limit, ends)
            })
            .collect();
        if let Some(wait) = applying.iter().map(|(limit, ends)| limit.wait(ends, now)).max().filter(|w| *w > grace) {
            return Err(wait);
        }
        for (limit, ends) in &mut applying {
            let start = ends.back().copied().filter(|_| limit.refills).unwrap_or(now);
            ends.push_back(start + limit.per);
        }
        Ok(applying.first().map(|(limit, ends)| Quota {
            limit: limit.calls,
            remaining: (limit.calls as usize).saturating_sub(ends.len()),
            reset_after: ends[0] - now,
        }))
    }
}

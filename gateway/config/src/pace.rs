//! `rateLimit`, laid over a platform's published budgets.

use super::{
    error::{KeyPath, Problems},
    keys::{Key, Level},
    resolve::Resolved,
};
use std::time::Duration;
use tutur_channels::{Budget, CallKind, Profile, Scope};

const SCOPES: [(Scope, Key, Key, Key); 3] = [
    (Scope::Chat, Key::ChatRate, Key::ChatCalls, Key::ChatSpan),
    (Scope::Group, Key::GroupRate, Key::GroupCalls, Key::GroupSpan),
    (Scope::Account, Key::AccountRate, Key::AccountCalls, Key::AccountSpan),
];

/// Whether `rateLimit` stands in for this budget. Those for typing and drafts alone stay as published.
fn paces_messages(budget: &Budget, scope: Scope) -> bool {
    use CallKind::{Delete, Edit, Send, StreamAppend, StreamStart, StreamStop};
    budget.scope() == scope
        && [Send, Edit, Delete, StreamStart, StreamAppend, StreamStop].into_iter().any(|kind| budget.counts(kind))
}

/// The budget that supplies what a scope's `rateLimit` leaves out.
pub(super) fn published(profile: &Profile, scope: Scope) -> Option<&Budget> {
    profile.budgets.iter().find(|budget| paces_messages(budget, scope))
}

pub(super) fn budgets(resolved: &Resolved<'_>, profile: &Profile) -> Vec<Budget> {
    if !resolved.is_on(Key::Rate) {
        return Vec::new();
    }
    let mut budgets = profile.budgets.clone();
    for (scope, _, calls, span) in SCOPES {
        let written = resolved.level(calls).max(resolved.level(span)) > Level::BuiltIn;
        if let (true, Some(calls), Some(span)) = (written, resolved.count(calls), resolved.count(span)) {
            budgets.retain(|budget| !paces_messages(budget, scope));
            budgets.push(Budget::window(scope, calls.try_into().unwrap_or(u32::MAX), Duration::from_millis(span)));
        }
    }
    budgets
}

/// Reports half a budget, written at `level`, whose other half nothing supplies.
pub(super) fn check(resolved: &Resolved<'_>, level: Level, at: &KeyPath, problems: &mut Problems) {
    for (_, group, calls, span) in SCOPES {
        let at = at.join(group.path());
        let is_half = resolved.count(calls).is_some() != resolved.count(span).is_some();
        if is_half && resolved.level(group) == level && !problems.any_under(&at) {
            problems.add(at, "needs both `calls` and `perMs`, as the platform publishes no such limit");
        }
    }
}

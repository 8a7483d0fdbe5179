//! Decides which node should own each account. Every node works it out from the same rows, and does its own part.

use crate::shared_store::Member;
use std::collections::{BTreeMap, HashMap};
use tutur_config::TERMINAL;

/// Every gateway has the terminal, and few use it.
fn weight(account: &str) -> usize {
    usize::from(account.split('/').next() != Some(TERMINAL))
}

/// The epoch of each account's rightful owner. As few accounts move as it takes to even the nodes out.
pub(super) fn owners(nodes: &[Member]) -> BTreeMap<&str, u64> {
    let mut takers = BTreeMap::<&str, Vec<u64>>::new();
    for node in nodes.iter().filter(|node| !node.is_leaving && !node.is_silent()) {
        node.offers.iter().for_each(|account| takers.entry(account).or_default().push(node.epoch));
    }
    let (mut owners, mut loads) = (BTreeMap::new(), HashMap::<u64, usize>::new());
    for node in nodes {
        for account in &node.accounts {
            let stays = takers.get(&**account).is_none_or(|takers| takers.contains(&node.epoch));
            if stays || node.is_silent() {
                owners.insert(&**account, node.epoch);
                *loads.entry(node.epoch).or_default() += weight(account);
            }
        }
    }
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        // The free accounts first, since placing those may make a move needless.
        let (free, owned): (Vec<_>, Vec<_>) = takers.iter().partition(|(account, _)| !owners.contains_key(*account));
        for (&account, takers) in free.into_iter().chain(owned) {
            let load = |epoch: &u64| loads.get(epoch).copied().unwrap_or(0);
            let Some(&best) = takers.iter().min_by_key(|epoch| load(epoch)) else { continue };
            let is_better =
                |owner: &u64| weight(account) > 0 && takers.contains(owner) && load(owner) > load(&best) + 1;
            if owners.get(account).is_none_or(is_better) {
                if let Some(owner) = owners.insert(account, best) {
                    *loads.entry(owner).or_default() -= weight(account);
                }
                *loads.entry(best).or_default() += weight(account);
                is_settled = false;
            }
        }
    }
    // Nodes that stop together may each have left an account to the other, and they still have replies to finish.
    for node in nodes.iter().filter(|node| node.is_leaving && !node.is_silent()) {
        node.offers.iter().for_each(|account| _ = owners.entry(account).or_insert(node.epoch));
    }
    owners
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shared_store::SILENT_AFTER;
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    fn node(epoch: u64, offers: &str, accounts: &str) -> Member {
        let list = |names: &str| names.split_whitespace().map(String::from).collect();
        Member { epoch, offers: list(offers), accounts: list(accounts), ..Member::default() }
    }

    fn plan(nodes: &[Member]) -> Vec<u64> {
        owners(nodes).into_values().collect()
    }

    #[test]
    fn a_new_node_takes_its_share_and_no_more() {
        assert_eq!(plan(&[node(1, "a b c", "a b c"), node(2, "a b c", "")]), [2, 1, 1]);
        assert_eq!(plan(&[node(1, "a terminal/x", "a terminal/x"), node(2, "a terminal/x", "")]), [1, 1]);
    }

    #[test]
    fn an_account_goes_only_to_a_node_that_has_it_and_is_heard_from() {
        assert_eq!(plan(&[node(1, "a b c", "a b c"), node(2, "c", "")]), [1, 1, 2]);
        assert_eq!(plan(&[node(1, "b", "a b"), node(2, "a b", "")]), [2, 1]);
        let silent = |node| Member { silent_for: SILENT_AFTER, ..node };
        assert_eq!(plan(&[node(1, "a b c", "a b"), silent(node(2, "a b c", ""))]), [1, 1, 1]);
        assert_eq!(plan(&[silent(node(1, "a b", "a b")), node(2, "a b", "")]), [1, 1]);
    }

    #[test]
    fn a_node_that_leaves_keeps_only_what_no_other_can_take() {
        assert_eq!(plan(&[Member { is_leaving: true, ..node(1, "a b", "a b") }, node(2, "a", "")]), [2, 1]);
    }

    #[test]
    fn a_free_account_goes_to_a_node_that_leaves_if_all_do() {
        let leaving = |node| Member { is_leaving: true, ..node };
        assert_eq!(plan(&[leaving(node(1, "a b", "")), leaving(node(2, "a b", "b"))]), [1, 2]);
        assert_eq!(plan(&[leaving(node(1, "a", "")), node(2, "a", "")]), [2]);
    }

    #[test]
    fn nodes_that_act_in_any_order_come_to_rest_with_even_shares() {
        for seed in 0..200 {
            let mut random = StdRng::seed_from_u64(seed);
            let all: Vec<_> = (0..random.random_range(1..30)).map(|it| format!("x/{it}")).collect();
            let mut nodes: Vec<_> = (0..random.random_range(1..6)).map(|it| node(it, &all.join(" "), "")).collect();
            let (count, mut changes) = (nodes.len(), 0);
            all.iter().for_each(|it| nodes[random.random_range(0..count.div_ceil(2))].accounts.push(it.clone()));
            loop {
                let has = |account: &str| nodes.iter().position(|node| node.accounts.iter().any(|it| it == account));
                let wrong = owners(&nodes).into_iter().filter(|(account, owner)| has(account) != Some(*owner as usize));
                let wrong: Vec<_> = wrong.map(|(account, owner)| (account.to_owned(), has(account), owner)).collect();
                if wrong.is_empty() {
                    break;
                }
                match wrong[random.random_range(0..wrong.len())].clone() {
                    (account, Some(old), _) => nodes[old].accounts.retain(|it| *it != account),
                    (account, None, new) => nodes[new as usize].accounts.push(account),
                }
                changes += 1;
                assert!(changes <= 3 * all.len(), "seed {seed}");
            }
            let share = all.len() / count..=all.len().div_ceil(count);
            assert!(nodes.iter().all(|node| share.contains(&node.accounts.len())), "seed {seed}");
        }
    }
}

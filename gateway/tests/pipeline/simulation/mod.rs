//! Seeded runs of the real actors through faults, cancels and restarts, over every channel and path.
//!
//! `TUTUR_SEEDS=1000..2000` picks other seeds than the first 500. A failure prints its seed.

mod judge;
mod story;

use crate::restart::{World, open_at, outcome};
use crate::rig::{runtime, wait};
use futures_util::future::join_all;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use std::cell::RefCell;
use std::time::Duration;
use story::{Close, Script, Story};
use tokio::time::{Instant, timeout};
use tutur::channels::CallKind;
use tutur::channels::simulator::{Fault, Simulator};
use tutur::{Receipt, Reply, Tutur};

/// What one producer did before it finished or died.
#[derive(Default)]
struct Produced {
    /// When each event was accepted.
    pushed: Vec<Instant>,
    /// The outbox said that it holds the whole reply.
    handed_over: bool,
    /// Kept past a crash, which closes no handle.
    reply: Option<Reply>,
}

fn inject_faults(sim: &Simulator, story: &Story, seed: u64) {
    let (mut rng, rate, chats) = (StdRng::seed_from_u64(!seed), story.fault_rate, sim.clone());
    sim.fail_with(move |call| {
        if !rng.random_bool(rate) {
            return None;
        }
        let seconds = Duration::from_secs(rng.random_range(1..20));
        if call.kind == CallKind::Edit && rng.random_bool(0.2) {
            chats.delete_message(&call.chat, call.message.as_deref()?);
            return None;
        }
        if rng.random_bool(0.01) {
            return Some(Fault::Blocked);
        }
        let faults = [
            Fault::RateLimited(seconds),
            Fault::Status(500),
            Fault::Status(502),
            Fault::Refused,
            Fault::Hang,
            Fault::Dropped,
            Fault::StoredThenDropped,
            Fault::Slow(seconds / 4),
            Fault::Delayed(seconds / 4),
            Fault::Markup,
            Fault::ExpireStreams,
        ];
        faults.choose(&mut rng).copied()
    });
}

async fn produce(tutur: &Tutur, script: &Script, produced: &RefCell<Produced>) {
    wait(script.start).await;
    let reply = open_at(tutur, &script.id, script.target.clone()).await;
    let ticket = reply.ticket();
    produced.borrow_mut().reply = Some(reply);
    for (event, pause) in &script.events {
        if produced.borrow().reply.as_ref().unwrap().push(event.clone()).is_err() {
            break;
        }
        produced.borrow_mut().pushed.push(Instant::now());
        wait(*pause).await;
    }
    let reply = produced.borrow_mut().reply.take().unwrap();
    match script.close {
        Close::Drop => drop(reply),
        Close::Cancel => ticket.cancel(),
        Close::HandOver | Close::CancelLater(_) => {
            reply.hand_over().await.unwrap();
            produced.borrow_mut().handed_over = true;
        }
    }
    if let Close::CancelLater(after) = script.close {
        wait(after).await;
        ticket.cancel();
    }
    ticket.receipt().await;
}

async fn receipts(tutur: &Tutur, story: &Story) -> Vec<Option<Receipt>> {
    join_all(story.scripts.iter().map(|script| outcome(tutur, &script.id))).await
}

/// Kills the process after `lifetime` milliseconds, or just as the platform gets a call after that.
async fn doom(sim: &Simulator, lifetime: u64) {
    wait(lifetime).await;
    if lifetime.is_multiple_of(2) {
        let _ = timeout(Duration::from_secs(5), sim.changes().changed()).await;
    }
}

async fn run(seed: u64) -> Vec<Option<Receipt>> {
    let story = Story::new(seed);
    let world = World::new(story.channel, &story.settings);
    inject_faults(&world.sim, &story, seed);
    let produced: Vec<RefCell<Produced>> = story.scripts.iter().map(|_| RefCell::default()).collect();

    let mut lifetimes = story.lifetimes.iter();
    let first_life = async |tutur: Tutur| {
        let producers = join_all(story.scripts.iter().zip(&produced).map(|(script, it)| produce(&tutur, script, it)));
        match lifetimes.next() {
            Some(lifetime) => tokio::select! {
                biased;
                () = doom(&world.sim, *lifetime) => Some(Instant::now()),
                _ = producers => None,
            },
            None => {
                producers.await;
                None
            }
        }
    };
    let crashed_at = world.live(first_life).await;
    for lifetime in lifetimes {
        wait(story.downtime).await;
        world.live(async |_tutur| doom(&world.sim, *lifetime / 4).await).await;
    }
    wait(story.downtime).await;
    let last_life = async |tutur: Tutur| {
        let receipts = timeout(Duration::from_hours(24), receipts(&tutur, &story)).await.expect("a reply never ended");
        assert_eq!((tutur.open_replies(), tutur.buffered_bytes()), (0, 0));
        receipts
    };
    let receipts = world.live(last_life).await;
    // The closure holds the simulator, which holds the closure.
    world.sim.fail_with(|_| None);
    for ((script, produced), receipt) in story.scripts.iter().zip(produced).zip(&receipts) {
        let case = judge::Case { story: &story, sim: &world.sim, script, produced: produced.into_inner(), crashed_at };
        case.judge(receipt.as_ref());
    }
    receipts
}

#[test]
fn nothing_is_lost_or_repeated_unless_the_receipt_says_so() {
    let seeds = std::env::var("TUTUR_SEEDS").unwrap_or("0..500".into());
    let (from, to) = seeds.split_once("..").expect("TUTUR_SEEDS is a range, such as 0..500");
    let mut tally = std::collections::BTreeMap::<String, usize>::new();
    let mut failed = Vec::new();
    for seed in from.parse::<u64>().unwrap()..to.parse().unwrap() {
        match std::panic::catch_unwind(|| runtime().block_on(run(seed))) {
            Ok(receipts) => {
                for receipt in receipts.iter().flatten() {
                    *tally.entry(receipt.status().to_string()).or_default() += 1;
                    *tally.entry("uncertain pieces".into()).or_default() += receipt.uncertain() as usize;
                }
            }
            Err(_) => {
                println!("seed {seed} failed; run it alone with TUTUR_SEEDS={seed}..{}", seed + 1);
                failed.push(seed);
            }
        }
        if failed.len() == 10 {
            break;
        }
    }
    println!("{tally:?}");
    assert_eq!(failed, [0; 0], "these seeds failed");
}

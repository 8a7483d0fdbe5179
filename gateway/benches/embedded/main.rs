//! The embedded pipeline under load, beside a bare actix `do_send` of the same deltas. Linux only: it reads `/proc`.
//!
//! `cargo bench -p tutur --bench embedded` runs each trial in a process of its own, so that their memory is not mixed.
//! Add `-- soak MINUTES` to watch memory while replies come and go.

mod load;
mod sinks;

use load::{Trial, run};
use std::process::Command;

fn in_child(sink: &str, replies: usize, paced: bool) -> Trial {
    let arguments = ["trial", sink, &replies.to_string(), &paced.to_string()];
    let output = Command::new(std::env::current_exe().unwrap()).args(arguments).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

fn report() {
    let [tutur, small] = [10_000, 1_000].map(|replies| in_child("tutur", replies, true));
    println!("10,000 replies at 50 deltas a second each, {} deltas:", tutur.deltas);
    println!("  producer at most {:.1} ms behind", tutur.worst_lag_ms);
    println!("  {:.1} KiB an open reply", tutur.peak_kib / 10_000.0);
    println!("  block to channel: median {:.2} ms, 99th percentile {:.2} ms", tutur.median_ms, tutur.p99_ms);
    let compare = |what: &str, ours: &Trial, baseline: Trial| {
        let (ours, baseline) = (ours.nanos_a_delta(), baseline.nanos_a_delta());
        println!("  {ours:.0} ns of CPU a delta; do_send to {what} {baseline:.0} ns; ratio {:.2}", ours / baseline);
    };
    compare("an actor for each reply", &tutur, in_child("actors", 10_000, true));
    compare("a single actor", &tutur, in_child("actor", 10_000, true));
    let (cpu, memory) = (tutur.cpu_seconds / small.cpu_seconds, tutur.peak_kib / small.peak_kib);
    println!("  against 1,000 replies: {cpu:.1} times the CPU, {memory:.1} times the memory");
    println!("2,000 replies, one after another, as fast as one thread can push:");
    compare("a single actor", &in_child("tutur", 2_000, false), in_child("actor", 2_000, false));
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => report(),
        ["soak", minutes] => load::soak(minutes.parse().expect("a number of minutes")),
        ["trial", sink, replies, paced] => {
            let trial = run(sink, replies.parse().unwrap(), paced.parse().unwrap());
            println!("{}", serde_json::to_string(&trial).unwrap());
        }
        _ => panic!("usage: embedded [soak MINUTES]"),
    }
}

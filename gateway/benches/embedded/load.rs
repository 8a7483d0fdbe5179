//! Streams one text into many replies, and measures the process.

use crate::sinks::{Actors, Pipeline, Sink};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};
use tutur_chunker::{ChunkConfig, Chunker};

const TICK: Duration = Duration::from_millis(1);
/// 50 deltas a second.
const TICKS_A_DELTA: usize = 20;
/// Replies start over this many ticks, about one block's worth, so that their blocks do not all end at once.
const RAMP: usize = 5000;
const SECTION: &str = "## Keeping the ferry on time\n\nThe crossing takes **forty minutes** in fair weather, and the \
    crew loads cars in the order they came. When the tide is low the ramp is steep, so long vehicles wait for the next \
    sailing; see [the timetable](https://example.org/ferry) for the details.\n\n1. Check the `tide` table.\n2. Book \
    a place, and arrive early.\n\n```python\nfor sailing in timetable:\n    print(sailing.leaves, sailing.places)\n\
    ```\n\n| Day | First | Last |\n|---|---|---|\n| Monday | 6:00 | 22:00 |\n| Sunday | 8:00 | 20:00 |\n\n\
    雨の日は甲板が滑ります。Паром ходит каждый час.\n\n";

#[derive(Serialize, Deserialize)]
pub(crate) struct Trial {
    pub(crate) deltas: usize,
    pub(crate) cpu_seconds: f64,
    /// The peak above the level before the first reply.
    pub(crate) peak_kib: f64,
    pub(crate) worst_lag_ms: f64,
    pub(crate) median_ms: f64,
    pub(crate) p99_ms: f64,
}

impl Trial {
    pub(crate) fn nanos_a_delta(&self) -> f64 {
        self.cpu_seconds * 1e9 / self.deltas as f64
    }
}

fn cpu_seconds() -> f64 {
    let running = |task: std::io::Result<std::fs::DirEntry>| {
        let figures = std::fs::read_to_string(task.unwrap().path().join("schedstat")).unwrap();
        figures.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9
    };
    std::fs::read_dir("/proc/self/task").unwrap().map(running).sum()
}

fn memory_kib(field: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok()).unwrap()
}

/// A reply of about 4,400 characters, four at a time.
fn deltas() -> Vec<String> {
    SECTION.repeat(8).chars().collect::<Vec<_>>().chunks(4).map(String::from_iter).collect()
}

/// For each block, the delta that completes it. The last is completed by the end, which follows the last delta.
fn completing_deltas(deltas: &[String]) -> Vec<usize> {
    let (mut chunker, mut completing) = (Chunker::new(ChunkConfig::default()), Vec::new());
    for index in 0..=deltas.len() {
        match deltas.get(index) {
            Some(delta) => chunker.push(delta),
            None => chunker.flush(),
        }
        completing.extend(std::iter::from_fn(|| chunker.poll_block()).map(|_| index));
    }
    completing
}

fn first_tick(reply: usize) -> usize {
    reply % TICKS_A_DELTA + (reply / TICKS_A_DELTA * 37 * TICKS_A_DELTA) % RAMP
}

fn step(sink: &mut dyn Sink, reply: usize, deltas: &[String], index: usize) {
    if index == 0 {
        sink.open(reply);
    }
    match deltas.get(index) {
        Some(delta) => sink.push(reply, delta.clone()),
        None if index == deltas.len() => sink.finish(reply),
        None => {}
    }
}

/// Calls `due` for each reply whose next delta is due, with that delta's number. Gives the worst lag.
fn pace(start: Instant, ticks: usize, replies: usize, mut due: impl FnMut(usize, usize)) -> Duration {
    let mut worst_lag = Duration::ZERO;
    for tick in 0..ticks {
        let at = start + TICK * tick as u32;
        std::thread::sleep(at.saturating_duration_since(Instant::now()));
        worst_lag = worst_lag.max(at.elapsed());
        for reply in (tick % TICKS_A_DELTA..replies).step_by(TICKS_A_DELTA) {
            if let Some(since) = tick.checked_sub(first_tick(reply)) {
                due(reply, since / TICKS_A_DELTA);
            }
        }
    }
    worst_lag
}

pub(crate) fn run(sink: &str, replies: usize, paced: bool) -> Trial {
    let deltas = deltas();
    let mut sink: Box<dyn Sink> = match sink {
        "tutur" => Box::new(Pipeline::new(replies, true)),
        "actors" => Box::new(Actors::new(replies)),
        _ => Box::new(Actors::new(1)),
    };
    let (memory_before, cpu_before, start) = (memory_kib("VmRSS:"), cpu_seconds(), Instant::now());
    let mut worst_lag = Duration::ZERO;
    if paced {
        let ticks = RAMP + (deltas.len() + 1) * TICKS_A_DELTA;
        worst_lag = pace(start, ticks, replies, |reply, index| step(&mut *sink, reply, &deltas, index));
    } else {
        (0..replies).for_each(|reply| (0..=deltas.len()).for_each(|index| step(&mut *sink, reply, &deltas, index)));
    }
    let arrivals = sink.drain();
    let (cpu_seconds, peak_kib) = (cpu_seconds() - cpu_before, memory_kib("VmHWM:") - memory_before);

    // From when the delta was due, not from when it was pushed, so that a late producer counts against the pipeline.
    let completing = completing_deltas(&deltas);
    let mut latencies = vec![Duration::ZERO; usize::from(arrivals.is_empty())];
    for (reply, arrivals) in arrivals.iter().enumerate() {
        assert_eq!(arrivals.len(), completing.len(), "every block arrives");
        let due = |index: &usize| start + TICK * (first_tick(reply) + index * TICKS_A_DELTA) as u32;
        latencies.extend(arrivals.iter().zip(&completing).map(|(at, index)| at.saturating_duration_since(due(index))));
    }
    latencies.sort();
    let percentile = |share: usize| latencies[latencies.len() * share / 100].as_secs_f64() * 1e3;
    let worst_lag_ms = worst_lag.as_secs_f64() * 1e3;
    let deltas = replies * deltas.len();
    Trial { deltas, cpu_seconds, peak_kib, worst_lag_ms, median_ms: percentile(50), p99_ms: percentile(99) }
}

/// Keeps 10,000 replies open: each that ends is followed by another, in a chat not seen before.
pub(crate) fn soak(minutes: usize) {
    let (deltas, mut sink, start) = (deltas(), Pipeline::new(10_000, false), Instant::now());
    let mut reported = 0;
    pace(start, minutes * 60_000 + TICKS_A_DELTA, 10_000, |reply, index| {
        step(&mut sink, reply, &deltas, index % (deltas.len() + 1));
        if reply == 0 && start.elapsed().as_secs() / 60 > reported {
            reported += 1;
            println!("minute {reported}: {:.1} MiB, {} replies so far", memory_kib("VmRSS:") / 1024.0, sink.opened);
        }
    });
}

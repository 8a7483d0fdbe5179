//! What ten times the input costs, on text that never ends the construct it starts.

use std::{hint::black_box, process::ExitCode, time::Instant};

use tutur_chunker::{BreakPreference, ChunkConfig, Chunker};

const SMALL: usize = 50_000;
const ALLOWED: f64 = 12.0;

/// The seconds it takes to stream `text`, some four bytes at a time.
fn seconds(config: ChunkConfig, text: &str) -> f64 {
    let started = Instant::now();
    let (mut chunker, mut rest) = (Chunker::new(config), text);
    while !rest.is_empty() {
        let delta;
        (delta, rest) = rest.split_at(rest.ceil_char_boundary(4));
        chunker.push(delta);
        while black_box(chunker.poll_block()).is_some() {}
    }
    chunker.flush();
    while black_box(chunker.poll_block()).is_some() {}
    started.elapsed().as_secs_f64()
}

fn main() -> ExitCode {
    let mut worst: f64 = 0.0;
    println!("{:24} {:>20} {:>20}", "", "paragraph", "sentence");
    for line in include_str!("../tests/cases/endless.jsonl").lines() {
        let (name, start, unit): (String, String, String) = serde_json::from_str(line).unwrap();
        let [small, large] = [SMALL, 10 * SMALL].map(|bytes| start.clone() + &unit.repeat(bytes / unit.len()));
        print!("{name:24}");
        for preference in [BreakPreference::Paragraph, BreakPreference::Sentence] {
            let config = ChunkConfig::default().with_break_preference(preference);
            // Ten small runs against one large one: both take as long, so other work disturbs them alike.
            let round = |_| [(0..10).map(|_| seconds(config, &small)).sum::<f64>() / 10.0, seconds(config, &large)];
            let mut rounds: Vec<_> = (0..9).map(round).collect();
            rounds.sort_by(|a, b| (a[1] / a[0]).total_cmp(&(b[1] / b[0])));
            let [once, tenfold] = rounds[rounds.len() / 2];
            print!(" {:7.1} MB/s {:6.1}x", large.len() as f64 / tenfold / 1e6, tenfold / once);
            worst = worst.max(tenfold / once);
        }
        println!();
    }
    println!("ten times the input takes at most {worst:.1} times as long; {ALLOWED} is allowed");
    if worst <= ALLOWED { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

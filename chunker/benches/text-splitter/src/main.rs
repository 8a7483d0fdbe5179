//! Prints the MB/s at which text-splitter cuts the replies on standard input. It cannot stream, so it gets them whole.

use std::{hint::black_box, io, time::Instant};

fn main() {
    let text =
        |line: String| serde_json::from_str::<serde_json::Value>(&line).unwrap()["text"].as_str().unwrap().to_owned();
    let replies: Vec<String> = io::stdin().lines().map(Result::unwrap).map(text).collect();
    let splitter = text_splitter::MarkdownSplitter::new(800..=1200);
    let pass = |_| {
        let started = Instant::now();
        black_box(replies.iter().map(|text| splitter.chunks(text).count()).sum::<usize>());
        started.elapsed().as_secs_f64()
    };
    let best = (0..20).map(pass).fold(f64::MAX, f64::min);
    println!("{:.3}", replies.iter().map(String::len).sum::<usize>() as f64 / best / 1e6);
}

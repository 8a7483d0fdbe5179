//! Throughput on real replies, beside one pass of a full Markdown parser. `benches/compare` adds the rivals.

use std::{env, fs, hint::black_box, path::Path};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use pulldown_cmark::{Options, Parser};
use tutur_chunker::{ChunkConfig, Chunker, Packer};

fn replies() -> Vec<String> {
    let shared = env::var_os("SHARED").expect("SHARED names the folder that holds data/replies.jsonl");
    let text = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["text"].as_str().unwrap().to_owned();
    fs::read_to_string(Path::new(&shared).join("data/replies.jsonl")).unwrap().lines().map(text).collect()
}

fn four_characters_at_a_time(text: &str) -> Vec<&str> {
    let edges: Vec<usize> = text.char_indices().map(|(at, _)| at).step_by(4).chain([text.len()]).collect();
    edges.windows(2).map(|edge| &text[edge[0]..edge[1]]).collect()
}

fn stream(deltas: &[&str]) -> usize {
    let (mut chunker, mut blocks) = (Chunker::new(ChunkConfig::default()), 0);
    for delta in deltas {
        chunker.push(delta);
        while let Some(block) = chunker.poll_block() {
            blocks += black_box(block).text().len();
        }
    }
    chunker.flush();
    blocks + std::iter::from_fn(|| chunker.poll_block()).map(black_box).count()
}

fn pack(text: &str) -> usize {
    let mut packer = Packer::new(1200).unwrap();
    packer.push(text);
    packer.flush();
    std::iter::from_fn(|| packer.poll_block()).map(black_box).count()
}

fn corpus(criterion: &mut Criterion) {
    let replies = replies();
    let streams: Vec<_> = replies.iter().map(|text| four_characters_at_a_time(text)).collect();
    let parse = |text: &String| Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).count();
    let mut group = criterion.benchmark_group("replies");
    group.throughput(Throughput::BytesDecimal(replies.iter().map(|text| text.len() as u64).sum()));
    group
        .bench_function("streaming", |bench| bench.iter(|| streams.iter().map(|deltas| stream(deltas)).sum::<usize>()));
    group.bench_function("packing", |bench| bench.iter(|| replies.iter().map(|text| pack(text)).sum::<usize>()));
    group.bench_function("pulldown-cmark", |bench| bench.iter(|| replies.iter().map(parse).sum::<usize>()));
    group.finish();
}

criterion_group!(benches, corpus);
criterion_main!(benches);

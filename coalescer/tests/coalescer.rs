//! The coalescer's rules, on a paused clock.

use std::sync::mpsc;
use std::time::Duration;

use actix::{Actor, Context, Handler, Recipient, System};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tokio::time::{Instant, sleep, sleep_until};
use tutur_chunker::{Block, BreakPreference, ChunkConfig, ChunkMode, Chunker, ChunkerActor, Envelope};
use tutur_coalescer::{CoalesceConfig, Coalescer, CoalescerActor};

type Message = Envelope<&'static str>;

/// Reports what arrives as `milliseconds text`.
struct Log(Instant, mpsc::Sender<String>);

impl Actor for Log {
    type Context = Context<Self>;
}

impl Handler<Message> for Log {
    type Result = ();

    fn handle(&mut self, message: Message, _: &mut Self::Context) {
        let text = if let Envelope::Block(block) = message { block.into_text() } else { format!("{message:?}") };
        self.1.send(format!("{} {text}", self.0.elapsed().as_millis())).unwrap();
    }
}

fn config(min: usize, max: usize, idle_ms: u64) -> CoalesceConfig {
    CoalesceConfig::new(min, max, Duration::from_millis(idle_ms)).unwrap()
}

/// Sends each message at its time, through a chunker if there is one, and drops the address at one minute.
fn run(chunking: Option<ChunkConfig>, config: CoalesceConfig, script: Vec<(u64, Message)>) -> Vec<String> {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let (sender, log) = mpsc::channel();
    System::with_tokio_rt(runtime).block_on(async {
        let start = Instant::now();
        let mut first: Recipient<Message> =
            CoalescerActor::new(config, Log(start, sender).start().recipient()).start().recipient();
        if let Some(chunking) = chunking {
            first = ChunkerActor::new(Chunker::new(chunking), first).start().recipient();
        }
        for (ms, message) in script {
            sleep_until(start + Duration::from_millis(ms)).await;
            first.do_send(message);
        }
        sleep_until(start + Duration::from_secs(60)).await;
        drop(first);
        sleep(Duration::from_secs(1)).await;
    });
    log.try_iter().collect()
}

fn block(ms: u64, text: &str) -> (u64, Message) {
    (ms, Envelope::Block(Block::new(text)))
}

fn text(ms: u64, text: &str) -> (u64, Message) {
    (ms, Envelope::Text(text.to_owned()))
}

#[test]
fn each_block_restarts_the_idle_time() {
    let script = vec![block(0, "a"), block(900, "b"), block(1800, "c"), block(5000, "d")];
    assert_eq!(run(None, config(1, 100, 1000), script), ["2800 a\n\nb\n\nc", "6000 d"]);
}

#[test]
fn idle_time_releases_nothing_below_the_minimum() {
    let script = vec![block(0, "ab"), block(5000, "🍐")];
    assert_eq!(run(None, config(6, 100, 1000), script), ["6000 ab\n\n🍐"]);
}

#[test]
fn no_idle_time_sends_as_soon_as_the_minimum_is_reached() {
    let script = vec![block(0, "ab"), block(10, "cd"), block(10, "efghi")];
    assert_eq!(run(None, config(5, 100, 0), script), ["10 ab\n\ncd", "10 efghi"]);
}

#[test]
fn what_is_held_goes_first_if_the_next_block_would_pass_the_maximum() {
    let script = vec![block(0, "abcdef"), block(100, "ghi"), block(5000, "jklmn"), block(5001, "far too long for one")];
    assert_eq!(
        run(None, config(5, 10, 1000), script),
        ["100 abcdef", "5000 ghi\n\njklmn", "5001 far too long for one"]
    );
}

#[test]
fn a_barrier_and_the_end_send_what_is_left() {
    let script = vec![block(0, "a"), (5, Envelope::Barrier("tool")), block(6, "b"), (7, Envelope::End), block(8, "c")];
    assert_eq!(run(None, config(50, 100, 1000), script), ["5 a", "5 Barrier(\"tool\")", "7 b", "7 End"]);
}

#[test]
fn a_timer_left_from_before_a_barrier_releases_nothing_early() {
    let script = vec![block(0, "a"), (5, Envelope::Barrier("tool")), block(600, "b")];
    assert_eq!(run(None, config(1, 100, 1000), script), ["5 a", "5 Barrier(\"tool\")", "1600 b"]);
}

#[test]
fn discard_drops_what_is_held() {
    let script = vec![block(0, "a"), (5, Envelope::Discard), block(6, "b")];
    assert_eq!(run(None, config(1, 100, 1000), script), ["5 Discard", "1006 b"]);
}

#[test]
fn text_is_a_block_and_a_dropped_address_loses_nothing() {
    assert_eq!(run(None, config(50, 100, 1000), vec![text(0, "a"), text(0, ""), text(1, "b")]), ["60000 a\n\nb"]);
}

#[test]
fn text_parts_are_joined_by_the_joiner() {
    use BreakPreference::{Newline, Paragraph, Sentence};
    for (joiner, between) in [(Paragraph, "\n\n"), (Newline, "\n"), (Sentence, " ")] {
        let script = vec![text(0, "Checking."), (0, Envelope::TextEnd), text(5000, "Done."), (5000, Envelope::End)];
        let log = run(Some(ChunkConfig::default()), config(800, 4000, 1000).with_joiner(joiner), script);
        assert_eq!(log, [&format!("5000 Checking.{between}Done."), "5000 End"]);
    }
}

#[test]
fn a_fence_is_not_joined_by_a_space() {
    let script = vec![block(0, "Run:"), block(0, "```\nls\n```"), block(0, "Done.")];
    let config = config(1, 100, 10).with_joiner(BreakPreference::Sentence);
    assert_eq!(run(None, config, script), ["10 Run:\n```\nls\n```\nDone."]);
}

#[test]
fn neighbours_get_their_true_separator_back() {
    for (max, source) in [(16, "one two three four five six"), (8, "雨が降る。傘を持つ。")] {
        let script = vec![text(0, source), (0, Envelope::End)];
        let log = run(Some(ChunkConfig::new(1, max).unwrap()), config(200, 200, 1000), script);
        assert_eq!(log, [&format!("0 {source}"), "0 End"]);
    }
}

#[test]
fn newline_pieces_are_neither_merged_nor_held() {
    let chunking = ChunkConfig::default().with_mode(ChunkMode::Newline);
    let script = vec![text(0, "Fig.\n\nPlum."), (0, Envelope::TextEnd)];
    assert_eq!(run(Some(chunking), config(800, 4000, 1000), script), ["0 Fig.", "0 Plum."]);
}

#[test]
fn a_late_timer_does_not_change_what_is_merged() {
    let now = std::time::Instant::now();
    let mut coalescer = Coalescer::new(config(1, 100, 1000));
    coalescer.handle_block(Block::new("a"), now);
    coalescer.handle_block(Block::new("b"), now + Duration::from_secs(1));
    assert_eq!([coalescer.poll_block(), coalescer.poll_block()], [Some(Block::new("a")), None]);
}

#[test]
fn an_endless_idle_time_never_comes() {
    let mut coalescer = Coalescer::new(CoalesceConfig::new(1, 100, Duration::MAX).unwrap());
    coalescer.handle_block(Block::new("a"), std::time::Instant::now());
    assert_eq!((coalescer.deadline(), coalescer.poll_block()), (None, None));
}

#[test]
fn contradictory_bounds_are_refused() {
    let refusal = |min, max| CoalesceConfig::new(min, max, Duration::ZERO).unwrap_err().to_string();
    assert_eq!(refusal(9, 8), "minChars (9) is above maxChars (8)");
    assert_eq!(refusal(0, 0), "maxChars must be above zero");
}

#[rustfmt::skip]
const MARKDOWN: &[&str] = &[
    "word ", "Stop. ", "\n", "\n\n", "\r\n", "雨が降る。", "สวัสดี", "שלום ", "👨‍👩‍👧", "**bold words here** ", "`some code` ",
    "[a link](https://example.org/x) ", "\n\n## Title\n\n", "\n- item\n  - inner\n", "\n1. one\n1. two\n", "\n> quote\n",
    "\n```js\nlet a = 1;\n\n  let b = 2;\n```\n", "\n\n| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |\n\n", "\n\n---\n\n",
];

/// Text that starts and ends on a word, so that the chunker trims nothing from it, and its blocks.
fn chunked() -> impl Strategy<Value = (String, Vec<Block>)> {
    (prop::collection::vec(prop::sample::select(MARKDOWN), 0..30), 1..40_usize, 1..60_usize).prop_map(
        |(pieces, min, slack)| {
            let source = format!("First {}last", pieces.concat());
            let mut chunker = Chunker::new(ChunkConfig::new(min, min + slack).unwrap());
            chunker.push(&source);
            chunker.flush();
            (source, std::iter::from_fn(|| chunker.poll_block()).collect())
        },
    )
}

fn merge(config: CoalesceConfig, blocks: Vec<Block>, gap_ms: u64) -> Vec<Block> {
    let mut coalescer = Coalescer::new(config);
    let mut now = std::time::Instant::now();
    for block in blocks {
        now += Duration::from_millis(gap_ms);
        coalescer.handle_block(block, now);
    }
    coalescer.flush();
    std::iter::from_fn(|| coalescer.poll_block()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn chunking_then_coalescing_restores_the_text((source, blocks) in chunked(), max in 100..300_usize, gap_ms in 0..20_u64) {
        let some = merge(config(50, max, 10), blocks, gap_ms);
        prop_assert!(some.iter().all(|block| block.size() <= max));
        let all = merge(config(10_000, 10_000, 10), some, gap_ms);
        prop_assert_eq!(all.iter().map(Block::original).collect::<Vec<_>>(), [&source]);
        // A block shows CRLF as LF.
        prop_assert_eq!(all[0].text(), source.replace("\r\n", "\n"));
    }
}

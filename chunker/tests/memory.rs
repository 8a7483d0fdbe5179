//! What streaming allocates and holds. A binary of its own, because it replaces the allocator.
#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use tutur_chunker::{BreakPreference, ChunkConfig, Chunker};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static HELD: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every request goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        HELD.set(HELD.get() + layout.size().cast_signed());
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size().cast_signed());
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Streams `text` and returns how many deltas allocated without completing a block, and the most bytes ever held
/// above `baseline`.
fn stream(chunker: &mut Chunker, mut text: &str, baseline: isize) -> (usize, isize) {
    let (mut wasteful, mut peak) = (0, 0);
    while !text.is_empty() {
        let delta;
        (delta, text) = text.split_at(text.ceil_char_boundary(4));
        let before = ALLOCATIONS.get();
        chunker.push(delta);
        let blocks = std::iter::from_fn(|| chunker.poll_block()).count();
        wasteful += usize::from(blocks == 0 && ALLOCATIONS.get() > before);
        peak = peak.max(HELD.get() - baseline);
    }
    (wasteful, peak)
}

fn reply() -> String {
    let prose = "The **ferry** leaves at 3.30, e.g. from [the pier](https://a.example). 雨が降る。 ";
    let (code, rows, items) = ("call(1);\n".repeat(200), "| a | `b` |\n".repeat(150), "1. One\n   - two\n".repeat(90));
    format!("## Plan\n\n{}\n\n```js\n{code}```\n\n| x | y |\n|---|---|\n{rows}\n{items}\n---\n\n", prose.repeat(30))
}

#[test]
fn a_delta_that_completes_no_block_allocates_nothing_once_the_buffers_have_grown() {
    let text = reply().repeat(4);
    for preference in [BreakPreference::Paragraph, BreakPreference::Newline, BreakPreference::Sentence] {
        let mut chunker = Chunker::new(ChunkConfig::default().with_break_preference(preference));
        let (growing, _) = stream(&mut chunker, &text, 0);
        assert!(growing <= 4, "{growing} deltas grew a buffer");
        assert_eq!(stream(&mut chunker, &text, 0).0, 0, "{preference:?}");
    }
}

#[test]
fn a_new_chunker_has_room_for_a_block_of_any_script_and_a_wide_rule() {
    let text = format!("{}\n\n{}\n\n", "雨が降る。".repeat(200), "-".repeat(80)).repeat(3);
    assert_eq!(stream(&mut Chunker::new(ChunkConfig::default()), &text, 0).0, 0);
}

#[test]
fn an_open_chunker_holds_a_few_kilobytes() {
    let text = reply();
    let baseline = HELD.get();
    let (_, peak) = stream(&mut Box::new(Chunker::new(ChunkConfig::default())), &text, baseline);
    assert!(peak < 12_000, "{peak} bytes");
}

#[test]
fn memory_stays_flat_on_endless_input() {
    for line in include_str!("cases/endless.jsonl").lines() {
        let (name, start, unit): (String, String, String) = serde_json::from_str(line).unwrap();
        let [small, large] = [12_000, 120_000].map(|bytes| {
            let text = start.clone() + &unit.repeat(bytes / unit.len());
            let baseline = HELD.get();
            stream(&mut Chunker::new(ChunkConfig::new(200, 400).unwrap()), &text, baseline).1
        });
        assert!(large <= small + small / 4, "{name}: {small} bytes, then {large}");
    }
}

//! When blocks appear, and what flushing, discarding and resuming do.

use tutur_chunker::{Block, Boundary, BreakPreference, ChunkConfig, Chunker};

use crate::laws::{Setup, deltas};

pub(crate) fn streaming(min: usize, max: usize) -> Setup {
    Setup { config: ChunkConfig::new(min, max).unwrap(), packing: false }
}

fn drain(chunker: &mut Chunker) -> Vec<Block> {
    std::iter::from_fn(|| chunker.poll_block()).collect()
}

/// The part of `text` that had been pushed, a character at a time, when the first block appeared.
fn needed(config: ChunkConfig, text: &str) -> &str {
    let mut chunker = Chunker::new(config);
    let mut pushed = 0;
    for delta in deltas(text, 1) {
        chunker.push(delta);
        pushed += delta.len();
        if chunker.poll_block().is_some() {
            break;
        }
    }
    &text[..pushed]
}

#[test]
fn a_block_appears_as_soon_as_its_boundary_is_certain() {
    let config = ChunkConfig::new(10, 40).unwrap();
    for (preference, enough) in [
        (BreakPreference::Paragraph, "Hi.\n\nThe first part.\n\n"),
        (BreakPreference::Paragraph, "最初の段落はここで終わります。\r\n\r\n"),
        (BreakPreference::Paragraph, "```\ncode\n\nmore code\n```\n\n"),
        (BreakPreference::Paragraph, "one two three four five six seven eight n"),
        (BreakPreference::Newline, "The first line\nT"),
        (BreakPreference::Sentence, "Dr. Rahma is in. S"),
        (BreakPreference::Sentence, "The fare is $5 now. S"),
    ] {
        let text = format!("{enough}and a good deal more text that follows it");
        assert_eq!(needed(config.with_break_preference(preference), &text), enough);
    }
}

#[test]
fn bounds_are_checked() {
    let error = |min, max| ChunkConfig::new(min, max).unwrap_err().to_string();
    assert_eq!(error(9, 8), "minChars (9) is above maxChars (8)");
    assert_eq!(error(1, 1), "maxChars is 1, but must be at least 2");
    assert_eq!(error(0, 8), "minChars is 0, but must be at least 1");
    assert_eq!(streaming(usize::MAX, usize::MAX).lawful("**a**\n\n```\nb\n```").blocks.len(), 1);
}

#[test]
fn each_block_says_why_it_ends() {
    let reason = |max, text| streaming(4, max).whole(text).blocks[0].boundary();
    assert_eq!(reason(12, "first\n\nsecond"), Boundary::Paragraph);
    assert_eq!(reason(12, "first\nsecond line"), Boundary::Newline);
    assert_eq!(reason(12, "First. And so on"), Boundary::Sentence);
    assert_eq!(reason(12, "first and so on"), Boundary::Whitespace);
    assert_eq!(reason(14, "```\nfirst\nsecond\n```"), Boundary::CodeLine);
    assert_eq!(reason(14, "|a|\n|-|\n|b|\n|c|"), Boundary::TableRow);
    assert_eq!(reason(4, "abcdefgh"), Boundary::Hard);
    assert_eq!(reason(12, "all"), Boundary::End);
}

#[test]
fn a_flush_starts_a_separate_text_and_offsets_run_on() {
    let mut chunker = Chunker::new(ChunkConfig::default());
    for text in ["```\nopen\n", "", " \n", "prose \n"] {
        chunker.push(text);
        chunker.flush();
    }
    let blocks = drain(&mut chunker);
    let seen: Vec<_> = blocks.iter().map(|block| (block.text(), block.source())).collect();
    assert_eq!(seen, [("```\nopen\n```", 0..8), ("prose", 11..16)]);
    assert_eq!(chunker.tail(), " \n");
}

#[test]
fn a_discard_forgets_the_held_text_and_what_it_left_open() {
    let mut chunker = Chunker::new(ChunkConfig::new(1, 16).unwrap());
    chunker.push("```\nsent\ndropped\nx");
    assert_eq!(drain(&mut chunker).len(), 2);
    chunker.discard();
    chunker.push("kept");
    chunker.flush();
    let blocks = drain(&mut chunker);
    assert_eq!((blocks.len(), blocks[0].text(), blocks[0].source()), (1, "kept", 18..22));
}

#[test]
fn resuming_repairs_the_first_block() {
    for (delivered, rest, expected) in [
        ("```py\none", "\ntwo\n```", "```py\ntwo\n```"),
        ("|h|\n|-|\n|a|", "\n|b|", "|h|\n|-|\n|b|"),
        ("1. a\n1. b", "\n1. c", "3. c"),
        ("> **very", " bold** end", "> **bold** end"),
    ] {
        assert_eq!(streaming(1, 99).cut(&[delivered, rest].concat(), 1, delivered.len()).texts(), [expected]);
    }
}

#[test]
fn resuming_passes_over_whole_earlier_texts() {
    let mut chunker = Chunker::new(ChunkConfig::default());
    chunker.resume_at(11);
    for text in ["```\none", "two three"] {
        chunker.push(text);
        chunker.flush();
    }
    assert_eq!(drain(&mut chunker).iter().map(Block::text).collect::<Vec<_>>(), ["three"]);
}

#[test]
fn input_that_never_ends_a_construct_still_flows() {
    for (start, unit) in include_str!("../cases/endless.jsonl").lines().map(|line| {
        let (_, start, unit): (String, String, String) = serde_json::from_str(line).unwrap();
        (start, unit)
    }) {
        let text = start + &unit.repeat(12_000 / unit.len());
        let setup = streaming(100, 200);
        setup.lawful(&text);
        let held = needed(setup.config, &text).len();
        assert!(held < 4000, "{held} bytes of {unit:?} gave no block");
    }
}

#[test]
fn a_code_span_that_closes_late_can_still_reopen_a_link() {
    let filler = "word ".repeat(20);
    let text = format!("[![m](a) one `two] three {filler}four` five](/uri) six");
    for max in 2..12 {
        streaming(max, max).lawful(&text);
    }
}

#[test]
fn an_address_over_two_lines_is_not_used_as_a_repair() {
    streaming(10, 30).lawful(&format!("[{}end](a/b\r) on", "word ".repeat(12)));
}

#[test]
fn lines_of_form_feeds_after_an_empty_heading_are_cut_lawfully() {
    let config = ChunkConfig::new(2, 2).unwrap().with_break_preference(BreakPreference::Newline);
    Setup { config, packing: false }.lawful("a\r\x0c\n## \x0c\x0c\r\x0c\x0c\r\x0c\x0cday one");
}

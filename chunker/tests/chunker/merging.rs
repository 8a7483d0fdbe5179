//! Putting blocks together again.

use tutur_chunker::{Block, BreakPreference, ChunkMode, Chunker};

use crate::{laws::Setup, streaming::streaming};

#[test]
fn neighbours_get_their_separator_back_and_lose_their_repairs() {
    for (max, text) in [
        (16, "one two three four five six"),
        (8, "雨が降る。傘を持つ。"),
        (24, "Note: **never run this on the production database** ok"),
        (20, "> ```js\n> one();\n> two();\n> ```"),
        (14, "|a|\n|-|\n|b|\n|c|\n\n---\n\n1. x\n1. y"),
    ] {
        let cutting = streaming(1, max).whole(text);
        assert!(cutting.blocks.len() > 1);
        assert_eq!(cutting.merged().unwrap().text(), text);
    }
}

#[test]
fn separate_texts_get_a_joiner_that_breaks_nothing() {
    use BreakPreference::{Newline, Paragraph, Sentence};
    let (fence, table) = ("```\nx\n```", "|a|\n|-|\n|b|");
    for (first, second, joiner, between) in [
        ("One.", "Two.", Paragraph, "\n\n"),
        ("One.", "Two.", Newline, "\n"),
        ("One.", "Two.", Sentence, " "),
        ("One.", fence, Sentence, "\n"),
        (fence, "Two.", Sentence, "\n"),
        ("# One", "Two.", Sentence, "\n"),
        ("One.", "2. Two", Sentence, "\n\n"),
        (table, "Two.", Newline, "\n\n"),
    ] {
        let mut block = Block::new(first);
        block.try_merge(Block::new(second), joiner, 100).unwrap();
        assert_eq!(block.text(), [first, between, second].concat());
    }
}

#[test]
fn a_second_text_still_rejoins_after_it_was_joined_to_the_first() {
    let mut chunker = Chunker::new(streaming(1, 16).config);
    for text in ["Checking.\n\n", "```\nfirst\nsecond\n```"] {
        chunker.push(text);
        chunker.flush();
    }
    let mut merged = chunker.poll_block().unwrap();
    while let Some(next) = chunker.poll_block() {
        merged.try_merge(next, BreakPreference::Sentence, 100).unwrap();
    }
    assert_eq!((merged.text(), merged.source()), ("Checking.\n```\nfirst\nsecond\n```", 0..31));
}

#[test]
fn a_refused_merge_changes_neither_block() {
    let by_size = streaming(1, 16).whole("```\nfirst\nsecond\n```");
    let by_mode =
        Setup { config: streaming(1, 16).config.with_mode(ChunkMode::Newline), packing: false }.whole("Fig.\n\nPlum.");
    for blocks in [by_size.blocks, by_mode.blocks] {
        let mut first = blocks[0].clone();
        assert_eq!(first.try_merge(blocks[1].clone(), BreakPreference::Paragraph, 19), Err(blocks[1].clone()));
        assert_eq!(first, blocks[0]);
    }
}

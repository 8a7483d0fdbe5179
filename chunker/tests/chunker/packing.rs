//! Few, full blocks, within limits that only the caller can measure.

use tutur_chunker::{ChunkMode, Packer};

use crate::laws::deltas;

fn fitted(max_chars: usize, text: &str, mut fits: impl FnMut(&str) -> bool) -> Vec<String> {
    let mut packer = Packer::new(max_chars).unwrap();
    packer.push(text);
    packer.flush();
    std::iter::from_fn(|| Some(packer.poll_fitting(&mut fits)?.into_text())).collect()
}

fn within_17_lines(markdown: &str) -> bool {
    markdown.lines().count() <= 17
}

fn line_counts(blocks: &[String]) -> Vec<usize> {
    blocks.iter().map(|block| block.lines().count()).collect()
}

#[test]
fn three_thousand_characters_make_three_blocks() {
    let text = format!("{}\n\n", "The tide comes in twice a day. ".repeat(8).trim_end()).repeat(12);
    assert_eq!(fitted(1200, &text, |_| true).len(), 3);
}

#[test]
fn a_line_limit_gives_full_blocks_in_few_calls() {
    let mut calls = 0;
    let blocks = fitted(2000, &"- one more item\n".repeat(60), |markdown| {
        calls += 1;
        within_17_lines(markdown)
    });
    assert_eq!(line_counts(&blocks), [17, 17, 17, 9]);
    assert!(calls <= 30, "{calls} calls");
}

#[test]
fn code_moves_along_only_if_that_keeps_it_whole() {
    let text = |lines| format!("{}\n```\n{}```", "Some words.\n".repeat(5), "code();\n".repeat(lines));
    assert_eq!(line_counts(&fitted(2000, &text(14), within_17_lines)), [5, 16]);
    assert_eq!(line_counts(&fitted(2000, &text(20), within_17_lines)), [17, 13]);
}

#[test]
fn a_grapheme_is_given_even_if_refused() {
    assert_eq!(fitted(100, "a 👨‍👩‍👧e\u{301}", |_| false), ["a", "👨‍👩‍👧", "e\u{301}"]);
}

#[test]
fn the_text_shown_to_the_caller_grows_linearly() {
    let measured = |words| {
        let mut bytes = 0;
        fitted(usize::MAX, &"word ".repeat(words), |markdown| {
            bytes += markdown.len();
            markdown.len() <= 80
        });
        bytes
    };
    assert!(measured(5000) <= 12 * measured(500));
}

#[test]
fn nothing_is_yielded_until_the_text_outgrows_a_block() {
    let mut packer = Packer::new(30).unwrap();
    packer.push("First.\n\nSecond.\n\nThird one.\n\nF");
    assert_eq!(packer.poll_block(), None);
    packer.push("o");
    assert_eq!(packer.poll_block().unwrap().text(), "First.\n\nSecond.\n\nThird one.");
    assert_eq!(packer.pending(), "Fo");
}

#[test]
fn a_page_rolls_over_when_the_caller_refuses_what_is_held() {
    let mut packer = Packer::new(2000).unwrap();
    let mut pages = Vec::new();
    for delta in deltas(&format!("```sh\n{}", "make\n".repeat(40)), 3) {
        packer.push(delta);
        pages.extend(packer.poll_fitting(within_17_lines).map(|page| page.into_text()));
        assert!(packer.pending().lines().count() <= 18);
    }
    assert_eq!(line_counts(&pages), [17, 17]);
    assert_eq!(packer.pending(), format!("```sh\n{}", "make\n".repeat(10)));
}

#[test]
fn newline_mode_yields_at_each_blank_line() {
    let mut packer = Packer::new(2000).unwrap().with_mode(ChunkMode::Newline);
    packer.push("Fig.\n\n");
    let block = packer.poll_block().unwrap();
    assert_eq!((block.text(), block.is_mergeable()), ("Fig.", false));
}

//! Seeded generators of Markdown and of settings.

use std::ops::Range;

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use tutur_chunker::{BreakPreference, ChunkConfig, ChunkMode};

use crate::laws::Setup;

pub(crate) const URL: &str = "https://a.example/b?c=1.5";
pub(crate) const FORMULAS: [&str; 2] = ["$n! + 1$", "\\( a + b \\)"];
pub(crate) const NUMBER: &str = "3.14159";
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "the", "ferry", "leaves", "at", "noon.", "Really?", "e.g.", "Dr.", "it's", "(maybe)", "snake_case", "a&b", URL, NUMBER,
    "雨が降る。傘を持つ。", "天气很好，我们走吧", "ภาษาไทยไม่มีช่องว่าง", "مرحبا", "שָׁלוֹם", "Привет.", "e\u{301}te\u{301}",
    "👨‍👩‍👧‍👦", "🇮🇩🇯🇵", "👍🏽", "한국어", "नमस्ते", FORMULAS[0], FORMULAS[1],
];
#[rustfmt::skip]
const SCRAPS: &[&str] = &[
    "\n", "\n", "\n\n", "\r\n", "\r", " ", " ", "  ", "    ", "\t", "> ", ">", "- ", "* ", "1. ", "7) ", "# ", "```", "~~~", "`",
    "``", "*", "**", "_", "~~", "[", "](", ")", "![", "<a:", "|", "| a | b |\n|-|-|\n", "---", "===", "\\", "word", "x", "End. ",
    "。", "猫", "😀", "\u{301}", "\u{200d}", "\u{a0}", "\u{3000}", "12", "http://a.b/c", "$", "$$", "\\(", "\\)", "\\[",
    "\\]", "\\begin{a}", "\\end{a}", "|a       |b     |\n|--------|------|\n",
];

/// `PROPTEST_CASES` runs more.
pub(crate) fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(20), failure_persistence: None, ..ProptestConfig::default() }
}

pub(crate) fn setup(max_chars: Range<usize>) -> impl Strategy<Value = Setup> {
    let preferences = select(&[BreakPreference::Paragraph, BreakPreference::Newline, BreakPreference::Sentence][..]);
    let modes = prop_oneof![5 => Just(ChunkMode::Length), 1 => Just(ChunkMode::Newline)];
    (max_chars, 0..=100_usize, preferences, modes, prop::bool::weighted(0.3)).prop_map(
        |(max, percent, preference, mode, packing)| {
            let config = ChunkConfig::new((max * percent / 100).max(1), max).unwrap();
            Setup { config: config.with_break_preference(preference).with_mode(mode), packing }
        },
    )
}

pub(crate) fn any_setup() -> impl Strategy<Value = Setup> {
    prop_oneof![setup(2..12), setup(12..60), setup(60..300)]
}

fn words(count: Range<usize>) -> impl Strategy<Value = String> {
    vec(select(WORDS), count).prop_map(|words| words.join(" "))
}

fn phrase(length: usize) -> impl Strategy<Value = String> {
    let marks =
        select(&[("**", "**"), ("*", "*"), ("`", "`"), ("~~", "~~"), ("[", "](http://a.b/c)"), ("**x *", "* y**")][..]);
    let span = (marks, words(1..length)).prop_map(|((open, close), words)| format!("{open}{words}{close}"));
    vec(prop_oneof![2 => words(1..length), 1 => span], 1..4).prop_map(|parts| parts.join(" "))
}

fn leaf() -> impl Strategy<Value = String> {
    let code_line = select(&["let x = 1;", "    return [a, *b];", "", "# no heading", "``` no fence", "- 猫 | 犬"][..]);
    let fence = (select(&["````", "~~~"][..]), select(&["", "rust"][..]), vec(code_line, 0..14));
    let row = (phrase(2), words(1..2)).prop_map(|(left, right)| format!("\n| {left} | {right} |"));
    prop_oneof![
        5 => vec(phrase(14), 1..3).prop_map(|lines| lines.join("\n")),
        2 => fence.prop_map(|(marker, language, lines)| format!("{marker}{language}\nfirst\n{}\n{marker}", lines.join("\n"))),
        2 => vec(row, 1..8).prop_map(|rows| format!("| Key | Value |\n|:--|--:|{}", rows.concat())),
        1 => (words(1..3), words(1..9)).prop_map(|(title, body)| format!("## {title}\n\n{body}")),
        1 => words(1..9).prop_map(|words| format!("{words}\n\n---")),
    ]
}

fn prefixed(text: &str, first: &str, others: &str) -> String {
    let lines =
        text.lines().enumerate().map(|(index, line)| format!("{}{line}", if index == 0 { first } else { others }));
    lines.map(|line| line.trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

/// Well-formed Markdown, as a model writes it.
pub(crate) fn document() -> impl Strategy<Value = String> {
    let block = leaf().prop_recursive(3, 12, 3, |inner| {
        let body = vec(inner, 1..3).prop_map(|blocks| blocks.join("\n\n"));
        let list = (select(&["- ", "1. ", "9. ", "*   "][..]), vec(body.clone(), 1..4), select(&["\n", "\n\n"][..]));
        prop_oneof![
            1 => body.prop_map(|body| prefixed(&body, "> ", "> ")),
            3 => list.prop_map(|(marker, items, gap)| {
                let items = items.iter().map(|item| prefixed(item, marker, &" ".repeat(marker.len())));
                items.collect::<Vec<_>>().join(gap)
            }),
        ]
    });
    vec(block, 1..4).prop_map(|blocks| blocks.join("\n\n"))
}

/// Well-formed Markdown with either line end, or scraps of syntax in any order.
pub(crate) fn any_text() -> impl Strategy<Value = String> {
    prop_oneof![
        1 => document(),
        1 => document().prop_map(|text| text.replace('\n', "\r\n")),
        4 => vec(select(SCRAPS), 0..70).prop_map(|scraps| scraps.concat()),
    ]
}

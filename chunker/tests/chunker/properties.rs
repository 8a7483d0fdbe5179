//! The laws, on generated input.

use proptest::prelude::*;
use pulldown_cmark::{Event, Tag};
use tutur_chunker::{ChunkMode, Packer, mend, utf16_len};
use unicode_segmentation::UnicodeSegmentation;

use crate::{
    generate::{FORMULAS, NUMBER, URL, any_setup, any_text, document, seeded, setup},
    laws::{Cutting, Setup},
    reading::{assert_reads_the_same, glyphs, has_style, parse},
};

/// Room for the generator's widest row or link under its deepest nesting, so that no repair has to be dropped.
const ROOMY: std::ops::Range<usize> = 110..400;

fn cuts(cutting: &Cutting) -> impl Iterator<Item = usize> {
    cutting.blocks.iter().map(|block| block.source().end)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn nothing_is_lost_all_fits_and_slicing_does_not_matter(text in any_text(), setup in any_setup()) {
        setup.lawful(&text);
    }

    #[test]
    fn crlf_cuts_as_lf_does(text in document(), setup in any_setup()) {
        let (lf, crlf) = (setup.whole(&text), setup.whole(&text.replace('\n', "\r\n")));
        prop_assert_eq!(lf.texts(), crlf.texts());
    }

    #[test]
    fn each_block_reads_as_it_did_in_the_whole(text in document(), setup in setup(ROOMY)) {
        assert_reads_the_same(&text, &setup.whole(&text).texts());
    }

    #[test]
    fn what_fits_a_block_stays_whole(text in document(), setup in setup(ROOMY)) {
        let cutting = setup.whole(&text);
        for (event, range) in parse(&text).into_offset_iter() {
            // Spans must also leave room for the markers before them.
            let markers = match event {
                Event::Start(Tag::CodeBlock(_) | Tag::Table(_)) => range.start - text[..range.start].rfind('\n').map_or(0, |at| at + 1),
                Event::Code(_) | Event::Start(Tag::Link { .. } | Tag::Strong | Tag::Emphasis) => 70,
                _ => continue,
            };
            let whole = text[range.clone()].trim_end();
            // A list that counts past 9 indents its lines further.
            if utf16_len(whole) + markers + whole.lines().count() * markers.min(3) <= setup.config.max_chars() {
                let inside = cuts(&cutting).find(|&cut| range.start < cut && cut < range.start + whole.len());
                prop_assert_eq!(inside, None, "{:?} in {:?}", whole, cutting.texts());
            }
        }
    }

    #[test]
    fn a_heading_stays_with_what_follows(text in document(), setup in setup(ROOMY)) {
        for block in setup.whole(&text).texts() {
            prop_assert!(!glyphs(block).last().is_some_and(|glyph| has_style(glyph, "Heading")), "{block:?}");
        }
    }

    #[test]
    fn no_cut_falls_in_a_grapheme_number_or_address_that_fits(text in document(), setup in any_setup()) {
        let cutting = setup.whole(&text);
        let graphemes = text.grapheme_indices(true);
        for (start, unit) in graphemes.chain(text.match_indices(URL)).chain(text.match_indices(NUMBER)) {
            let repairs = if unit.is_ascii() { 70 } else { 0 };
            if utf16_len(unit) + repairs <= setup.config.max_chars() {
                prop_assert!(!cuts(&cutting).any(|cut| start < cut && cut < start + unit.len()), "{unit:?} in {:?}", cutting.texts());
            }
        }
    }

    #[test]
    fn no_cut_falls_in_a_formula_that_fits(text in document(), setup in setup(ROOMY)) {
        let cutting = setup.whole(&text);
        let code: Vec<_> = parse(&text).into_offset_iter().filter(|(event, _)| matches!(event, Event::Code(_))).collect();
        for (start, formula) in FORMULAS.iter().flat_map(|formula| text.match_indices(formula)) {
            let is_cut = cuts(&cutting).any(|cut| start < cut && cut < start + formula.len());
            prop_assert!(!is_cut || code.iter().any(|(_, range)| range.contains(&start)), "{:?}", cutting.texts());
        }
    }

    #[test]
    fn merging_all_blocks_restores_the_text(text in document(), setup in any_setup()) {
        let cutting = Setup { config: setup.config.with_mode(ChunkMode::Length), ..setup }.whole(&text);
        let merged = cutting.merged().unwrap();
        prop_assert_eq!([merged.separator(), merged.original(), &cutting.tail].concat(), &*text);
        // The tail may hold a last rule, or the closer of a fence that the block closes itself.
        prop_assert!(merged.text().starts_with(merged.original()), "{:?}", merged.text());
        prop_assert_eq!(glyphs(merged.text()), glyphs(&text));
    }

    #[test]
    fn merging_any_run_of_blocks_reads_the_same(text in document(), setup in setup(ROOMY), room in 200..900_usize) {
        let mut merged = setup.whole(&text).blocks;
        merged.dedup_by(|next, held| held.try_merge(next.clone(), Default::default(), room).is_ok());
        let merged = Cutting { blocks: merged, tail: String::new() };
        merged.assert_fits(room.max(setup.config.max_chars()));
        assert_reads_the_same(&text, &merged.texts());
    }

    #[test]
    fn resuming_under_other_bounds_reads_the_same(text in document(), first in setup(ROOMY), second in setup(ROOMY), pick: prop::sample::Index) {
        let before = first.whole(&text);
        let delivered = pick.index(before.blocks.len());
        let offset = before.blocks[delivered].source().end;
        let after = second.cut(&text, 3, offset);
        after.assert_rebuilds(&text, offset);
        prop_assert_eq!(&after, &second.cut(&text, usize::MAX, offset));
        assert_reads_the_same(&text, &[&before.texts()[..=delivered], &after.texts()].concat());
    }

    #[test]
    fn resuming_anywhere_is_lossless_and_fits(text in any_text(), setup in any_setup(), pick: prop::sample::Index) {
        let offset = text.floor_char_boundary(pick.index(text.len() + 1));
        let cutting = setup.cut(&text, 1, offset);
        cutting.assert_fits(setup.config.max_chars());
        let shown: usize = cutting.blocks.iter().map(|block| block.separator().len() + block.original().len()).sum();
        prop_assert_eq!(offset + shown + cutting.tail.len(), text.len());
    }

    #[test]
    fn every_fitted_block_was_accepted(text in any_text(), lines in 1..12_usize, size in 12..200_usize) {
        let fits = |markdown: &str| markdown.lines().count() <= lines && utf16_len(markdown) <= size;
        let mut packer = Packer::new(300).unwrap();
        packer.push(&text);
        packer.flush();
        let blocks = std::iter::from_fn(|| packer.poll_fitting(fits)).collect();
        let cutting = Cutting { blocks, tail: packer.tail().to_owned() };
        cutting.assert_rebuilds(&text, 0);
        cutting.assert_fits(size);
        prop_assert_eq!(cutting.texts().into_iter().find(|block| !fits(block)), None);
    }

    #[test]
    fn mending_keeps_every_letter_before_the_last_line(text in any_text(), pick: prop::sample::Index) {
        let prefix = &text[..text.floor_char_boundary(pick.index(text.len() + 1))];
        let mended = mend(prefix);
        let mut shown = mended.chars();
        let settled = &prefix[..prefix.trim_end().rfind(['\n', '\r']).unwrap_or(0)];
        prop_assert!(settled.chars().filter(|c| c.is_alphabetic()).all(|c| shown.any(|other| other == c)), "{mended:?}");
    }
}

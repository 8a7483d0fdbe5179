//! Picking a text up at a cut that an earlier process made.

use super::{
    Rules, Wait,
    lines::{Input, MeasuredLine},
    prose::{Prose, Scratch},
    start::{Context, FirstLine, Place, read_settled},
};
use crate::{
    markdown::structure::{Kind, Structure},
    text::{Extent, Source},
};

/// The state at `offset` and the openers of the spans around it. None if the text ends there or before.
pub(super) fn resume_point(source: Source, offset: usize, rules: &Rules) -> Result<Option<(Place, String)>, Wait> {
    if source.text.len() <= offset {
        return if source.ended {
            Ok(None)
        } else {
            Err(Wait { bytes: offset - source.text.len() + 1, or_line_end: false })
        };
    }
    let offset = source.text.floor_char_boundary(offset);
    let again = |_| Wait { bytes: 1 + (source.text.len() - offset) / 2, or_line_end: false };
    let mut structure = Structure::default();
    let (mut start, mut paragraph_start) = (0, 0);
    let (view, line) = loop {
        if start >= offset {
            // An offset between CR and LF leaves the LF to pass over.
            let rest = (start > offset).then_some(Kind::Blank);
            return Ok(Some((Place { at: offset, structure, rest }, String::new())));
        }
        let view = source.line(start, (offset - start).saturating_add(rules.line_lookahead()));
        let line = read_settled(source, start, view, &mut structure).map_err(again)?;
        if !(line.continues && line.kind == Kind::Text) {
            paragraph_start = line.content;
        }
        if view.extent != Extent::Whole || view.end >= offset {
            break (view, line);
        }
        start = view.next;
    };
    let at = offset.min(view.end);
    let rest = match line.kind {
        Kind::Text if &source.text[at..view.end] == "\\" && view.extent == Extent::Arriving => {
            return Err(Wait::rereading(0));
        }
        Kind::Text
            if &source.text[at..view.end] == "\\" && !source.text[..at].ends_with(' ') && view.next > view.end =>
        {
            Kind::Blank
        }
        Kind::EmptyItem | Kind::FenceOpen => Kind::Text,
        Kind::Rule => Kind::Blank,
        kind => kind,
    };
    let mut openers = String::new();
    if matches!(line.kind, Kind::Text | Kind::Heading(_) | Kind::Row) && at > line.content {
        let (context, first) = (Context::default(), FirstLine { line, after: structure });
        let input = Input { source, context: &context, first: &first, rules: *rules };
        let measured = MeasuredLine::unmeasured(line, view, structure);
        openers =
            Prose::scan(&input, &measured, paragraph_start, at, &mut Scratch::default())?.closers_and_openers(at).1;
    }
    Ok(Some((Place { at, structure, rest: Some(rest) }, openers)))
}

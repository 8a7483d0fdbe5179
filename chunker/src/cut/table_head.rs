//! A table's first two lines, which may be mostly padding.

use super::{
    Wait,
    candidate::Candidate,
    lines::Input,
    plan::{Cut, Plan},
    start::{Place, first_view, read_settled},
    write::{Repair, Written},
};
use crate::{
    Boundary,
    markdown::{structure::Kind, syntax::cells},
    text::Extent,
    utf16_len,
};

/// The head as later blocks repeat it: without its padding if that would crowd out the rows.
pub(super) fn repeated(header: &str, delimiter: &str, capacity: usize) -> String {
    if utf16_len(header) + delimiter.len() <= capacity / 2 {
        return [header.trim_end(), delimiter.trim_end()].join("\n");
    }
    unpadded(header, "", delimiter)
}

fn unpadded(header: &str, markers: &str, delimiter: &str) -> String {
    let mut head = String::from("|");
    // A backslash at the end of a cell would escape the bar.
    head.extend(cells(header).flat_map(|cell| [cell, if cell.ends_with('\\') { " |" } else { "|" }]));
    head.extend(["\n", markers, "|"]);
    let colon = |present| if present { ":" } else { "" };
    head.extend(cells(delimiter).flat_map(|cell| [colon(cell.starts_with(':')), "-", colon(cell.ends_with(':')), "|"]));
    head
}

/// The head as a block of its own, if `plan` would part the header from its dashes and they fit without padding.
pub(super) fn unpadded_block(input: &Input, plan: &Plan) -> Result<Option<Candidate>, Wait> {
    let Input { source, context, first, rules } = input;
    let Plan::Cut(planned) = plan else { return Ok(None) };
    if first.line.kind != Kind::Text || context.rest.is_some() || !source.text[first.line.content..].starts_with('|') {
        return Ok(None);
    }
    let header = first_view(*source, context, rules);
    if planned.place.at > header.end || planned.boundary == Boundary::Paragraph {
        return Ok(None);
    }
    match header.extent {
        Extent::Arriving => return Err(Wait::rereading(header.end)),
        Extent::Clipped => return Ok(None),
        Extent::Whole => {}
    }
    let dashes = source.line(header.next, rules.line_lookahead());
    let mut structure = first.after_seeing(header.end, context);
    let line = read_settled(*source, header.next, dashes, &mut structure)?;
    if line.kind != Kind::Delimiter {
        return Ok(None);
    }
    let (markers, cells) = source.text[..header.end].split_at(first.line.content);
    let head = unpadded(cells, &source.text[header.next..line.content], &source.text[line.content..dashes.end]);
    let text = Written::new(context, first, Repair::Full, &[markers, &head].concat()).close("");
    let cut = Cut::new(Place { at: dashes.end, structure, rest: Some(Kind::Blank) }, Boundary::TableRow);
    Ok((utf16_len(&text) <= rules.limit).then_some(Candidate { cut, text, verbatim: false }))
}

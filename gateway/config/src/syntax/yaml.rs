//! A pass over YAML for its faults, which the loader reports with no place or in its own terms.

use super::{Fault, MAX_DEPTH, NEEDS_QUOTES, offset, too_deep};
use crate::error::KeyPath;
use std::collections::HashSet;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{Marker, ScanError, TScalarStyle};

/// A mapping or a list that is being read.
#[derive(Default)]
struct Collection {
    is_mapping: bool,
    /// The key whose value comes next.
    key: Option<String>,
    seen: HashSet<(String, bool)>,
}

pub(super) fn check(text: &str) -> Result<(), Fault> {
    walk(text).map(drop)
}

/// The keys at the top level whose values have an anchor, as in `common: &common`.
pub(crate) fn anchored_keys(text: &str) -> Vec<String> {
    walk(text).unwrap_or_default()
}

fn walk(text: &str) -> Result<Vec<String>, Fault> {
    let (mut parser, mut open, mut anchored) = (Parser::new_from_str(text), Vec::<Collection>::new(), Vec::new());
    // A fault of syntax further on may be what caused this one.
    let (mut documents, mut first_fault) = (0, None);
    loop {
        let (event, marker) = parser.next_token().map_err(|error| scan_fault(text, &error))?;
        let mut report = |cause: &str| {
            first_fault.get_or_insert_with(|| Fault::new(byte_of(text, &marker), cause));
        };
        let anchor = match event {
            Event::StreamEnd => return first_fault.map_or(Ok(anchored), Err),
            Event::DocumentStart => {
                documents += 1;
                if documents > 1 {
                    report("a second document starts here, and a config is only one");
                }
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => {
                open.pop();
                continue;
            }
            Event::Scalar(_, _, anchor, _) | Event::MappingStart(anchor, _) | Event::SequenceStart(anchor, _) => anchor,
            Event::Alias(_) => 0,
            _ => continue,
        };
        let depth = open.len();
        if let Some(mapping) = open.last_mut().filter(|it| it.is_mapping) {
            match mapping.key.take() {
                Some(key) => anchored.extend((depth == 1 && anchor > 0).then_some(key)),
                None => mapping.take_key(&event).unwrap_or_else(|cause| report(&cause)),
            }
        }
        if matches!(event, Event::MappingStart(..) | Event::SequenceStart(..)) {
            if depth > MAX_DEPTH {
                report(&too_deep());
            }
            open.push(Collection { is_mapping: matches!(event, Event::MappingStart(..)), ..Collection::default() });
        }
    }
}

impl Collection {
    fn take_key(&mut self, event: &Event) -> Result<(), String> {
        self.key = Some(String::new());
        let (key, style) = match event {
            Event::Scalar(key, style, ..) => (key, style),
            Event::Alias(_) => return Ok(()),
            _ => return Err("a key must be a name; put a value that starts with `{` or `[` in quotes".into()),
        };
        self.key = Some(key.clone());
        // To YAML, `1` and `"1"` are two keys.
        let is_string = *style != TScalarStyle::Plain || yaml_rust2::Yaml::from_str(key).as_str().is_some();
        match self.seen.insert((key.clone(), is_string)) {
            true => Ok(()),
            false if key == "<<" => Err("`<<` is written twice; merge several with `<<: [*first, *second]`".into()),
            false => Err(format!("`{}` is written twice in the mapping", KeyPath::default().key(key))),
        }
    }
}

fn byte_of(text: &str, marker: &Marker) -> usize {
    offset(text, marker.line().saturating_sub(1), marker.col())
}

fn scan_fault(text: &str, error: &ScanError) -> Fault {
    let cause = match error.info() {
        info if info.contains("unknown anchor") => {
            "no anchor above has this name; define it with `&name`, or put quotes around text that starts with `*`"
        }
        info if info.starts_with("unexpected character") || info.contains("scanning an anchor") => NEEDS_QUOTES,
        info if info.starts_with("mapping values are not allowed") => {
            "a `:` cannot stand here; put quotes around text that has one, or mend the line's indentation"
        }
        info => info,
    };
    Fault::new(byte_of(text, error.marker()), cause)
}

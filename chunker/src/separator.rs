//! The source cut away between two blocks.

use std::sync::OnceLock;

/// Every number up to ten divides it, so a short pattern that repeats fills every segment with the same bytes.
const SEGMENT: usize = 2520;

/// White space and rules. A model stuck in a loop writes them without end, so a segment that repeats is only counted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Separator {
    compressed: Option<Box<Compressed>>,
    /// What follows the segments.
    rest: String,
}

#[derive(Clone, Debug, Default)]
struct Compressed {
    /// Each segment, and how many times in a row it came.
    segments: Vec<(Box<str>, usize)>,
    /// The whole separator, once somebody has asked for it.
    expanded: OnceLock<String>,
}

impl Separator {
    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self { compressed: None, rest: String::with_capacity(bytes) }
    }

    /// Only a separator that was [taken](Self::take) is ever read, and it grows no more.
    pub(crate) fn push(&mut self, mut text: &str) {
        while self.rest.len() + text.len() >= SEGMENT {
            let head;
            (head, text) = text.split_at(text.ceil_char_boundary(SEGMENT - self.rest.len()));
            self.rest.push_str(head);
            let segments = &mut self.compressed.get_or_insert_default().segments;
            match segments.last_mut() {
                Some((segment, times)) if **segment == self.rest => *times += 1,
                _ => segments.push((self.rest.as_str().into(), 1)),
            }
            self.rest.clear();
        }
        self.rest.push_str(text);
    }

    /// All that was pushed. The buffer stays for the next separator.
    pub(crate) fn take(&mut self) -> Self {
        let taken = Self { compressed: self.compressed.take(), rest: self.rest.clone() };
        self.rest.clear();
        taken
    }

    pub(crate) fn as_str(&self) -> &str {
        let Some(compressed) = &self.compressed else { return &self.rest };
        compressed.expanded.get_or_init(|| {
            let segments =
                compressed.segments.iter().flat_map(|(segment, times)| std::iter::repeat_n(&**segment, *times));
            segments.chain([self.rest.as_str()]).collect()
        })
    }
}

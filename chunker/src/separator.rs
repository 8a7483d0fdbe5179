//! The source cut away between two blocks.

use std::sync::OnceLock;

/// Every number up to ten divides it, so a run of some short unit fills page after page alike.
const PAGE: usize = 2520;

/// White space and rules. A model stuck in a loop writes them without end, so a page that repeats is only counted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Separator {
    folded: Option<Box<Folded>>,
    /// What follows the pages.
    rest: String,
}

#[derive(Clone, Debug, Default)]
struct Folded {
    /// Each page, and how many times over it came.
    pages: Vec<(Box<str>, usize)>,
    /// The whole separator, once somebody has asked for it.
    unfolded: OnceLock<String>,
}

impl Separator {
    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self { folded: None, rest: String::with_capacity(bytes) }
    }

    /// Only a separator that was [taken](Self::take) is ever read, and it grows no more.
    pub(crate) fn push(&mut self, mut text: &str) {
        while self.rest.len() + text.len() >= PAGE {
            let filling;
            (filling, text) = text.split_at(text.ceil_char_boundary(PAGE - self.rest.len()));
            self.rest.push_str(filling);
            let pages = &mut self.folded.get_or_insert_default().pages;
            match pages.last_mut() {
                Some((page, times)) if **page == self.rest => *times += 1,
                _ => pages.push((self.rest.as_str().into(), 1)),
            }
            self.rest.clear();
        }
        self.rest.push_str(text);
    }

    /// All that was pushed. The buffer stays for the next separator.
    pub(crate) fn take(&mut self) -> Self {
        let taken = Self { folded: self.folded.take(), rest: self.rest.clone() };
        self.rest.clear();
        taken
    }

    pub(crate) fn as_str(&self) -> &str {
        let Some(folded) = &self.folded else { return &self.rest };
        folded.unfolded.get_or_init(|| {
            let pages = folded.pages.iter().flat_map(|(page, times)| std::iter::repeat_n(&**page, *times));
            pages.chain([self.rest.as_str()]).collect()
        })
    }
}

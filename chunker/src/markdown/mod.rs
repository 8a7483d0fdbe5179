//! As much of CommonMark, with tables and strikethrough, as it takes to know where a cut is safe.
//!
//! A general parser wants the whole document and allocates a tree. These scanners go a line at a time, keep their
//! state in a small `Copy` value, and can say which of their answers later text may still change.

pub(crate) mod inline;
mod link;
pub(crate) mod structure;
pub(crate) mod syntax;

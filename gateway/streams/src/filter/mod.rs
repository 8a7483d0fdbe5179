//! Takes reasoning sections and the silent token out of a model's text.
//!
//! This module uses only `std`, so that the fuzz target can include it by path.

#[cfg(test)]
mod laws;
#[cfg(test)]
mod tests;
pub mod v1;

pub use v1::{Filter, Filtered};

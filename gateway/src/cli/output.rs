//! Printing that survives a closed pipe, where `println!` panics.

use super::CommandError;
use std::{
    fmt::Display,
    io::{self, Write},
};

/// Writes `text` and a line break to standard output.
pub(super) fn line(text: impl Display) -> Result<(), CommandError> {
    writeln!(io::stdout().lock(), "{text}").map_err(CommandError::output)
}

/// Writes `text` and a line break to standard error.
pub(super) fn note(text: impl Display) {
    // With standard error gone there is nowhere left to complain.
    let _ = writeln!(io::stderr().lock(), "{text}");
}

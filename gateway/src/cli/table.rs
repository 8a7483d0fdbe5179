//! Tables for a terminal.

use super::{CommandError, output};
use unicode_width::UnicodeWidthStr;

/// The last column is not padded, so it may be long.
pub(super) fn print<const N: usize>(
    head: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Result<(), CommandError> {
    // A cell may quote a platform, which must not steer the terminal.
    let rows = rows.map(|row| row.map(|cell| cell.replace(char::is_control, " ")));
    let rows: Vec<_> = [head.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    rows.iter().try_for_each(|row| {
        let pad = |(cell, width): (&String, usize)| cell.clone() + &" ".repeat(width - cell.width() + 2);
        output::line(row.iter().zip(widths).map(pad).collect::<String>().trim_end())
    })
}

pub(super) fn age(millis: u64) -> String {
    match millis / 1000 {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds => format!("{}h", seconds / 3600),
    }
}

#![doc = include_str!("../README.md")]

mod address_ends;
pub mod commonmark;
mod document;
mod fit;
pub mod html;
mod inline;
mod layout;
mod markup;
mod mentions;
mod read;
mod scripts;
mod sigils;
mod table;

pub use address_ends::AddressEnd;
pub use document::{Abilities, Document, Edge, Inline, Mark, Marker, Node};
pub use fit::{Fitter, Steps};
pub use inline::write_inlines;
pub use layout::lay_out;
pub use markup::{Markup, break_fences};
pub use mentions::{break_mentions, split_addresses, split_links};
pub use read::{parse, parse_for};
pub use sigils::Sigils;
pub use table::{Alignment, Table};
pub use tutur_chunker::utf16_len;

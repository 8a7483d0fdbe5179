//! The JSON of the Bot Framework.

mod received;
mod sent;

pub(crate) use received::*;
pub(crate) use sent::*;

use serde::{Deserialize, Serialize};

/// What a button of a question brings back.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pressed {
    pub(crate) tutur: String,
}

/// What the answer to the offer of a file brings back.
#[derive(Serialize, Deserialize)]
pub(crate) struct Offered {
    pub(crate) file: String,
}

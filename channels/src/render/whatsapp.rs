//! WhatsApp's markup.

use super::layout::lay_out;
use super::parse::parse;
use super::sigils::Sigils;
use crate::{Dialect, RenderOptions, Rendered};
use tutur_chunker::utf16_len;

/// Measured in UTF-16 units, markup included.
pub(crate) struct WhatsAppMarkup;

impl Dialect for WhatsAppMarkup {
    fn render(&self, markdown: &str, options: RenderOptions) -> Rendered {
        let document = parse(markdown, options.tables);
        let text = if options.plain { document.plain_text() } else { lay_out(&document, &mut Sigils::default()) };
        let size = utf16_len(&text);
        Rendered { plain: options.plain, ..Rendered::new(text, size) }
    }
}

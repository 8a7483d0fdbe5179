//! The addresses that only a message's HTML has.

use crate::mentions;

/// The plain text, with each link that it lacks written as `[label](address)`.
pub(crate) fn written_out(text: &str, html: &str) -> String {
    // Older clients start a reply with a copy of what it quotes.
    let html = html.rsplit_once("</mx-reply>").map_or(html, |(_, reply)| reply);
    tutur_transport::with_links(text, html, |address| mentions::linked(address).is_none())
}

#[cfg(test)]
mod tests {
    use super::written_out;

    #[test]
    fn a_mention_and_the_copy_of_a_quote_hide_no_address() {
        assert_eq!(
            written_out("Sari: hi", r#"<a href="https://matrix.to/#/@sari:example.org">Sari</a>: hi"#),
            "Sari: hi"
        );
        assert_eq!(
            written_out("yes", r#"<mx-reply><a href="https://matrix.to/#/!r/$e">In reply to</a></mx-reply>yes"#),
            "yes"
        );
    }
}

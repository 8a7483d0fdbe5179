//! Keeps a name after `@` from notifying anyone.

use linkify::{LinkFinder, LinkKind};
use std::borrow::Cow;

/// Shows nothing and allows no line break, but ends a mention before it starts.
const WORD_JOINER: char = '\u{2060}';

/// Puts an invisible character after each `@` that would notify someone. Web addresses are left whole.
///
/// `is_mention` decides, given the text before and after the `@`.
pub fn break_mentions(text: &str, is_mention: fn(&str, &str) -> bool) -> Cow<'_, str> {
    if !text.contains('@') {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len() + WORD_JOINER.len_utf8());
    for (prose, address) in split_addresses(text) {
        for (at, character) in prose.char_indices() {
            out.push(character);
            if character == '@' && is_mention(&prose[..at], &prose[at + 1..]) {
                out.push(WORD_JOINER);
            }
        }
        out.push_str(address);
    }
    Cow::Owned(out)
}

/// Splits text into pairs of prose and the bare web address after it. Either may be empty.
pub fn split_addresses(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        if !text.as_bytes().contains(&b':') {
            return Some((std::mem::take(&mut text), ""));
        }
        let is_address = |&at: &usize| {
            let host = text[at + 4..].strip_prefix("s://").or_else(|| text[at + 4..].strip_prefix("://"));
            host.is_some_and(|host| host.starts_with(char::is_alphanumeric))
        };
        let start = text.match_indices("http").map(|(at, _)| at).find(is_address).unwrap_or(text.len());
        let (prose, rest) = text.split_at(start);
        let (address, after) = rest.split_at(tutur_chunker::address_len(rest));
        text = after;
        Some((prose, address))
    })
}

/// As [`split_addresses`], but a sentence's own punctuation is left to the prose, so an address can be made a link.
pub fn split_links(text: &str) -> impl Iterator<Item = (&str, &str)> {
    split_addresses(text).flat_map(|(prose, address)| {
        let spans = (!address.is_empty()).then(|| LinkFinder::new().spans(address)).into_iter().flatten();
        [(prose, "")].into_iter().chain(spans.map(|span| {
            let words = &address[span.start()..span.end()];
            if span.kind() == Some(&LinkKind::Url) && words.starts_with("http") { ("", words) } else { (words, "") }
        }))
    })
}

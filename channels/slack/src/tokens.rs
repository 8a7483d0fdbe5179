//! What Slack makes live in text: addresses, channels and people.

use tutur_channel_core::Mentions;
use tutur_render::split_links;

const WORD_JOINER: char = '\u{2060}';
const BROADCASTS: [&str; 5] = ["!here", "!channel", "!everyone", "!group", "!subteam"];
/// No token of a channel or a person is longer, with its label.
const LONGEST_TOKEN: usize = 128;

#[derive(Clone, Copy)]
pub(crate) enum Token<'a> {
    Words(&'a str),
    Address(&'a str),
    /// A channel's id.
    Channel(&'a str),
    /// A person's id.
    User(&'a str),
}

/// Splits text into words and what is to be live. A whole room or group never is.
pub(crate) fn split<'a>(text: &'a str, mentions: Mentions, mut take: impl FnMut(Token<'a>)) {
    for (prose, address) in split_links(text) {
        let mut copied = 0;
        for (at, _) in prose.match_indices('<') {
            if let Some((token, length)) = reference(&prose[at..], mentions) {
                take(Token::Words(&prose[copied..at]));
                take(token);
                copied = at + length;
            }
        }
        take(Token::Words(&prose[copied..]));
        if !address.is_empty() {
            take(Token::Address(address));
        }
    }
}

/// The `<#C0123>` or `<@U0123>` that `text` starts with, and its length. Slack shows the real name, whatever the label.
pub(crate) fn reference(text: &str, mentions: Mentions) -> Option<(Token<'_>, usize)> {
    let (inside, _) = text[1..text.floor_char_boundary(LONGEST_TOKEN)].split_once('>')?;
    let (target, label) = inside.split_once('|').unwrap_or((inside, ""));
    let (sign, id) = target.split_at_checked(1)?;
    let is_id = id.len() > 1 && id.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    let is_name = label.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let token = match sign {
        "#" if id.starts_with(['C', 'G']) => Token::Channel(id),
        "@" if id.starts_with(['U', 'W']) && mentions == Mentions::Users => Token::User(id),
        _ => return None,
    };
    (is_id && is_name).then_some((token, inside.len() + 2))
}

/// Puts a word joiner after each `<` that opens a ping, or that `may_go_on` text could make into one.
/// An escape would show in code, and other uses such as `<!DOCTYPE` must stay fit to copy.
pub(crate) fn without_pings(markdown: &str, mentions: Mentions, may_go_on: bool) -> String {
    let mut safe = String::with_capacity(markdown.len());
    let mut rest = markdown;
    while let Some((before, after)) = rest.split_once('<') {
        safe.extend([before, "<"]);
        let opens = |ping: &str| {
            (may_go_on || after.len() >= ping.len())
                && ping.bytes().zip(after.bytes()).all(|(a, b)| a.eq_ignore_ascii_case(&b))
        };
        if BROADCASTS.into_iter().any(opens) || mentions != Mentions::Users && opens("@") {
            safe.push(WORD_JOINER);
        }
        rest = after;
    }
    safe + rest
}

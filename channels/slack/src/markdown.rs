//! Standard Markdown, as Slack's Markdown blocks and streams take it.

use crate::tokens::{self, Token, without_pings};
use std::borrow::Cow;
use tutur_channel_core::Mentions;
use tutur_render::commonmark::{self, Flavour};
use tutur_render::{Node, break_mentions};

pub(crate) fn write(nodes: &[Node], mentions: Mentions) -> String {
    commonmark::write(nodes, &SlackMarkdown(mentions))
}

struct SlackMarkdown(Mentions);

impl Flavour for SlackMarkdown {
    fn token(&self, text: &str) -> Option<(String, usize)> {
        match tokens::reference(text, self.0)? {
            (Token::Channel(id), length) => Some((format!("<#{id}>"), length)),
            (Token::User(id), length) => Some((format!("<@{id}>"), length)),
            _ => None,
        }
    }

    fn words<'a>(&self, words: &'a str) -> Cow<'a, str> {
        break_mentions(words, |_, after| ["here", "channel", "everyone"].iter().any(|all| after.starts_with(all)))
    }

    fn code<'a>(&self, code: &'a str) -> Cow<'a, str> {
        without_pings(code, Mentions::Off, false).into()
    }
}

//! One message from a user.

use super::{IncomingFile, Quote};
use crate::Address;
use serde::{Deserialize, Serialize};

/// A user's message to the bot. Later releases read its serialised form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Incoming {
    id: String,
    address: Address,
    username: Option<String>,
    text: String,
    is_group: bool,
    names_bot: bool,
    own_thread: Option<String>,
    more: Box<More>,
}

/// What only some messages have.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct More {
    full_text: Option<String>,
    display_name: Option<String>,
    language: Option<String>,
    quote: Option<Quote>,
    files: Vec<IncomingFile>,
    is_edit: bool,
    may_continue: bool,
}

impl Incoming {
    /// A message in a private chat. `address` is where to answer it, and gets the sender added.
    pub fn new(id: impl Into<String>, address: Address, sender: impl Into<String>, text: &str) -> Self {
        let (address, text) = (address.with_sender(sender), text.trim().to_owned());
        let (id, more) = (id.into(), Box::default());
        Self { id, address, username: None, text, is_group: false, names_bot: true, own_thread: None, more }
    }

    /// Makes it a message in a group, which may mention the bot or reply to it. A command is addressed in any case.
    #[must_use]
    pub fn in_group(self, names_bot: bool) -> Self {
        Self { is_group: true, names_bot, ..self }
    }

    /// Adds its [own thread](Self::own_thread).
    #[must_use]
    pub fn with_own_thread(self, thread: impl Into<String>) -> Self {
        Self { own_thread: Some(thread.into()), ..self }
    }

    /// Adds the sender's [other name](Self::username).
    #[must_use]
    pub fn with_username(self, username: Option<&str>) -> Self {
        Self { username: username.map(str::to_owned), ..self }
    }

    /// Adds its [full text](Self::full_text).
    #[must_use]
    pub fn with_full_text(mut self, text: &str) -> Self {
        self.more.full_text = Some(text.trim()).filter(|text| *text != self.text).map(str::to_owned);
        self
    }

    /// Adds the sender's [display name](Self::display_name).
    #[must_use]
    pub fn with_display_name(mut self, name: Option<&str>) -> Self {
        self.more.display_name = name.map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned);
        self
    }

    /// Adds the sender's [language](Self::language).
    #[must_use]
    pub fn with_language(mut self, language: Option<&str>) -> Self {
        self.more.language = language.filter(|language| !language.is_empty()).map(str::to_owned);
        self
    }

    /// Adds the message that it replies to.
    #[must_use]
    pub fn with_quote(mut self, quote: Option<Quote>) -> Self {
        self.more.quote = quote;
        self
    }

    /// Adds its files.
    #[must_use]
    pub fn with_files(mut self, files: Vec<IncomingFile>) -> Self {
        self.more.files = files;
        self
    }

    /// Says whether it [is an edit](Self::is_edit).
    #[must_use]
    pub fn with_edit(mut self, is_edit: bool) -> Self {
        self.more.is_edit = is_edit;
        self
    }

    /// Says whether it [may continue](Self::may_continue).
    #[must_use]
    pub fn with_may_continue(mut self, may_continue: bool) -> Self {
        self.more.may_continue = may_continue;
        self
    }

    /// Gives a reply that holds only a mention of the bot a full text that says so, since it asks about what it quotes.
    /// Call it after the quote, the files and the full text are added.
    #[must_use]
    pub fn with_bare_mention(self, mentions_bot: bool) -> Self {
        let is_bare = mentions_bot && self.quote().is_some() && self.full_text().is_empty() && self.files().is_empty();
        if is_bare { self.with_full_text("[A mention of you, with no text]") } else { self }
    }

    /// The message, if it holds anything to answer.
    pub fn unless_empty(self) -> Option<Self> {
        (!self.full_text().is_empty() || !self.files().is_empty()).then_some(self)
    }

    /// The message, if it is one that [`Inbox::deliver`](crate::Inbox::deliver) gets: a new one with text.
    pub(crate) fn if_new_text(self) -> Option<Self> {
        self.is_new_text().then_some(self)
    }

    pub(crate) fn is_new_text(&self) -> bool {
        !self.text.is_empty() && !self.is_edit()
    }

    /// Its id, which with the chat and sender is unique.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Where to answer it: its chat and thread, with itself as the message to quote.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The sender's id.
    pub fn sender(&self) -> &str {
        self.address.sender().unwrap_or_default()
    }

    /// Another name that only the sender has: a username without `@`, or the id that a platform keeps beside a
    /// phone number. It is never a display name, which anyone could copy.
    pub fn username(&self) -> Option<&str> {
        self.username.as_deref()
    }

    /// The text or caption, without the mention of the bot. The built-in channels give
    /// [`Inbox::deliver`](crate::Inbox::deliver) no message without one.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text with what it hides: a link's address, as `[label](address)`. A place or a contact is told in words.
    pub fn full_text(&self) -> &str {
        self.more.full_text.as_deref().unwrap_or(&self.text)
    }

    /// The name that the sender shows to others. Anyone can copy it.
    pub fn display_name(&self) -> Option<&str> {
        self.more.display_name.as_deref()
    }

    /// The language of the sender's app, as a tag such as `id` or `pt-BR`.
    pub fn language(&self) -> Option<&str> {
        self.more.language.as_deref()
    }

    /// The message that it replies to.
    pub fn quote(&self) -> Option<&Quote> {
        self.more.quote.as_ref()
    }

    /// The files that it carries.
    pub fn files(&self) -> &[IncomingFile] {
        &self.more.files
    }

    /// Whether it is a new version of the earlier message with this [`id`](Self::id).
    pub fn is_edit(&self) -> bool {
        self.more.is_edit
    }

    /// Whether the sender's next message may be a part of this one, as in an album or a paste that the app has split.
    pub fn may_continue(&self) -> bool {
        self.more.may_continue
    }

    /// Whether others share the chat.
    pub fn is_group(&self) -> bool {
        self.is_group
    }

    /// Whether it is meant for the bot: private, a mention, a reply to the bot or a command.
    pub fn is_addressed(&self) -> bool {
        self.names_bot || is_command(&self.text)
    }

    /// Whether it is private, a mention or a reply to the bot. If not, a command in it may be another program's.
    pub fn names_bot(&self) -> bool {
        self.names_bot
    }

    /// The thread that an answer would start under this message, where that is the platform's way to quote.
    pub fn own_thread(&self) -> Option<&str> {
        self.own_thread.as_deref()
    }
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Not a path such as `/usr/bin`, nor a command for another bot such as `/stop@other`.
fn is_command(text: &str) -> bool {
    let name = text.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
    name.is_some_and(|name| !name.is_empty() && name.chars().all(is_word))
}

/// A user's text without the first `mention` of the bot, in any ASCII case. `None` if it has no such mention.
pub fn without_mention(text: &str, mention: &str) -> Option<String> {
    let (lower, mention) = (text.to_ascii_lowercase(), mention.to_ascii_lowercase());
    let (before, after) = (lower.match_indices(&mention).map(|(at, _)| (&text[..at], &text[at + mention.len()..])))
        .filter(|(_, after)| !(mention.ends_with(is_word) && after.starts_with(is_word)))
        .find(|(before, _)| mention.starts_with('<') || !before.ends_with(is_word) || is_command(before))?;
    Some(match before {
        "" => after.trim_start_matches([':', ',']).to_owned(),
        _ if before.ends_with(' ') => [before, after.strip_prefix(' ').unwrap_or(after)].concat(),
        _ => [before, after].concat(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_mention_is_removed() {
        for (text, left) in [
            ("@MyBot, hello", Some(" hello")),
            ("ask @mybot this", Some("ask this")),
            ("/reasoning@mybot on", Some("/reasoning on")),
            ("猫@mybot猫", Some("猫猫")),
            ("@mybot2 hello", None),
            ("write to me@mybot.example", None),
        ] {
            assert_eq!(without_mention(text, "@mybot").as_deref(), left, "{text}");
        }
    }

    #[test]
    fn a_command_in_a_group_is_addressed_unless_it_is_for_another_bot() {
        let addressed = |text| Incoming::new("1", Address::new("chat"), "user", text).in_group(false).is_addressed();
        assert_eq!(
            ["/stop", "/new now", "/stop@other", "/usr/bin", "/", "stop"].map(addressed).map(u8::from),
            [1, 1, 0, 0, 0, 0]
        );
    }
}

//! One message from a user.

use crate::Address;

/// A user's message to the bot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Incoming {
    id: String,
    address: Address,
    username: Option<String>,
    text: String,
    is_group: bool,
    names_bot: bool,
    own_thread: Option<String>,
}

impl Incoming {
    /// A message in a private chat. `address` is where to answer it, and gets the sender added.
    pub fn new(id: impl Into<String>, address: Address, sender: impl Into<String>, text: &str) -> Self {
        let (address, text) = (address.with_sender(sender), text.trim().to_owned());
        Self { id: id.into(), address, username: None, text, is_group: false, names_bot: true, own_thread: None }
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

    /// The message, if it holds anything to answer.
    pub fn unless_empty(self) -> Option<Self> {
        (!self.text.is_empty()).then_some(self)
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

    /// The text or caption, without the mention of the bot. The built-in channels deliver no message without one.
    pub fn text(&self) -> &str {
        &self.text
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

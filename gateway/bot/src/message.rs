//! A user's message, from the moment it is let in until it is answered.

use tutur_config::{AccountConfig, AgentConfig, ConfigError, Overrides, Settings, Validated};
use tutur_engine::Target;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use tutur_channels::Incoming;

const DIGEST_BYTES: usize = 18;

/// It is stored while it waits, so its serialised form must stay readable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Message {
    /// The same whenever the platform delivers this message. It is its answer's id too.
    pub(super) id: String,
    pub(super) target: Target,
    pub(super) text: String,
    username: Option<String>,
}

/// One thread of one chat, as one account sees it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Conversation(pub(super) String);

impl Message {
    /// `bot_name` keeps the messages of two bots apart, should an account's token be swapped for another's.
    pub(super) fn new(channel: &str, account: &str, bot_name: &str, incoming: &Incoming) -> Self {
        let (address, text) = (incoming.address(), incoming.text());
        let identity = json!([channel, account, bot_name, address.chat(), incoming.sender(), incoming.id(), text]);
        let digest = Sha256::digest(identity.to_string());
        Self {
            id: format!("bot-{}", BASE64_URL_SAFE_NO_PAD.encode(&digest[..DIGEST_BYTES])),
            target: Target::at(channel, address.clone()).with_account(account),
            text: text.to_owned(),
            username: incoming.username().map(str::to_owned),
        }
    }

    pub(super) fn conversation(&self) -> Conversation {
        let Self { target, .. } = self;
        let address = target.address();
        Conversation(json!([target.channel(), target.account(), address.chat(), address.thread()]).to_string())
    }

    pub(super) fn sender(&self) -> &str {
        self.target.address().sender().unwrap_or_default()
    }

    pub(super) fn username(&self) -> Option<&str> {
        self.username.as_deref()
    }

    pub(super) fn is_allowed_by(&self, account: &AccountConfig) -> bool {
        // On Discord anyone may take another user's number as their name.
        let name = self.username().filter(|name| !name.trim_start_matches('+').chars().all(|it| it.is_ascii_digit()));
        account.allows(self.sender())
            || name.is_some_and(|name| account.allows(name) || account.allows(&format!("@{name}")))
    }

    /// The agent that is bound to the account it came to.
    pub(super) fn agent<'a>(&self, config: &'a Validated) -> Option<&'a AgentConfig> {
        config.binding(self.target.channel(), self.target.account()?)
    }

    /// The settings that its answer would have.
    pub(super) fn settings(&self, config: &Validated, overrides: &Overrides) -> Result<Settings, ConfigError> {
        let agent = self.agent(config).map(|agent| agent.id.as_str());
        config.resolve(self.target.channel(), self.target.account(), agent, Some(overrides))
    }

    /// At this level, so that warnings carry it.
    pub(super) fn span(&self) -> tracing::Span {
        let (channel, account, chat) = (self.target.channel(), self.target.account(), self.target.address().chat());
        tracing::error_span!(parent: None, "bot", channel, account, chat)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tutur_channels::Address;
    use tutur_config::{Config, ConfigExt};

    #[test]
    fn a_username_is_allowed_unless_it_poses_as_an_id() {
        let config = "{ channels: { discord: { token: 't', allowFrom: [42, 'fig', '@plum'] } } }";
        let config = Config::from_json5(config).unwrap().validate(&[]).unwrap();
        let allowed = |(sender, name)| {
            let incoming = Incoming::new("1", Address::new("chat"), sender, "hello").with_username(Some(name));
            Message::new("discord", "default", "", &incoming).is_allowed_by(config.account("discord", None).unwrap())
        };
        let senders = [("42", "pear"), ("7", "fig"), ("7", "plum"), ("7", "42"), ("7", "pear")];
        assert_eq!(senders.map(allowed), [true, true, true, false, false]);
    }

    #[test]
    fn an_id_names_one_message_to_one_bot() {
        let id = |bot, chat, number| {
            Message::new("telegram", "default", bot, &Incoming::new(number, Address::new(chat), "7", "hello")).id
        };
        let first = id("@a", "1", "23");
        assert_eq!(first, id("@a", "1", "23"));
        assert!(![id("@b", "1", "23"), id("@a", "12", "3"), id("@a", "1", "24")].contains(&first));
    }
}

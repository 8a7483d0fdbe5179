//! A user's message, from the moment it is let in until it is answered.

use crate::backend::Sender;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tutur_channels::{Incoming, IncomingFile, Quote, unix_millis};
use tutur_config::{AccountConfig, AgentConfig, BotSettings, ConfigError, Notices, Overrides, Settings, Validated};
use tutur_engine::Target;

const DIGEST_BYTES: usize = 18;

/// It is stored while it waits, so its serialised form must stay readable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Message {
    /// The same whenever the platform delivers this message. It is its answer's id too.
    pub(super) id: String,
    pub(super) target: Target,
    pub(super) text: String,
    username: Option<String>,
    #[serde(default)]
    pub(super) details: Details,
}

/// What a message that an earlier release stored does not have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Details {
    /// The id that the platform gave it, which its edits have too.
    pub(super) platform_id: String,
    /// In milliseconds since the Unix epoch.
    pub(super) received_at: u64,
    pub(super) display_name: Option<String>,
    pub(super) language: Option<String>,
    pub(super) is_group: bool,
    pub(super) quote: Option<Quote>,
    pub(super) files: Vec<IncomingFile>,
    pub(super) may_continue: bool,
    /// The backend was given an earlier version of it.
    pub(super) is_edit: bool,
    /// The turn that its own takes the place of.
    pub(super) replaces: Option<String>,
}

/// One thread of one chat, as one account sees it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Conversation(pub(super) String);

impl Conversation {
    pub(super) fn of(target: &Target) -> Self {
        let address = target.address();
        Self(json!([target.channel(), target.account(), address.chat(), address.thread()]).to_string())
    }

    /// A target on its account.
    pub(super) fn account(&self) -> Option<Target> {
        let (channel, account, chat, _): (String, String, String, Value) = serde_json::from_str(&self.0).ok()?;
        Some(Target::new(channel, chat).with_account(account))
    }

    /// How the conversations of all of a chat's threads begin.
    pub(super) fn prefix_of_chat(target: &Target) -> String {
        let whole = json!([target.channel(), target.account(), target.address().chat()]).to_string();
        format!("{},", whole.trim_end_matches(']'))
    }
}

/// Lower-case letters and digits that stand for a text, and do not give it away.
pub(super) fn hex_digest(text: &str, bytes: usize) -> String {
    Sha256::digest(text).iter().take(bytes).map(|byte| format!("{byte:02x}")).collect()
}

fn id_for(identity: &Value) -> String {
    format!("bot-{}", BASE64_URL_SAFE_NO_PAD.encode(&Sha256::digest(identity.to_string())[..DIGEST_BYTES]))
}

impl Message {
    /// `bot_name` keeps the messages of two bots apart, should an account's token be swapped for another's.
    pub(super) fn new(channel: &str, account: &str, bot_name: &str, incoming: &Incoming) -> Self {
        let (address, text) = (incoming.address(), incoming.text());
        let identity = json!([channel, account, bot_name, address.chat(), incoming.sender(), incoming.id(), text]);
        let identity = if incoming.is_edit() { json!([identity, incoming.full_text()]) } else { identity };
        let target = Target::at(channel, address.clone()).with_account(account);
        let mut message = Self::standing_for(&identity, target, incoming.full_text());
        message.username = incoming.username().map(str::to_owned);
        message.details = Details {
            platform_id: incoming.id().to_owned(),
            display_name: incoming.display_name().map(str::to_owned),
            language: incoming.language().map(str::to_owned),
            is_group: incoming.is_group(),
            quote: incoming.quote().cloned(),
            files: incoming.files().to_vec(),
            may_continue: incoming.may_continue(),
            is_edit: incoming.is_edit(),
            ..message.details
        };
        message
    }

    /// For what needs an answer as a message does, such as a press. Its id is the same for the same `identity`.
    pub(super) fn standing_for(identity: &Value, target: Target, text: &str) -> Self {
        let details = Details { received_at: unix_millis(), ..Details::default() };
        Self { id: id_for(identity), target, text: text.to_owned(), username: None, details }
    }

    pub(super) fn conversation(&self) -> Conversation {
        Conversation::of(&self.target)
    }

    pub(super) fn is_edited_by(&self, edit: &Self) -> bool {
        (self.sender(), &self.details.platform_id) == (edit.sender(), &edit.details.platform_id)
    }

    /// Takes the text of an edit. Some platforms send nothing else with one, so the rest stays.
    pub(super) fn apply(&mut self, edit: &Self) {
        self.text.clone_from(&edit.text);
        if !edit.details.files.is_empty() {
            self.details.files.clone_from(&edit.details.files);
        }
    }

    /// The message as an edit leaves it, for a new turn in place of the one that it was in.
    pub(super) fn edited(mut self, edit: &Self, turn: &str) -> Self {
        self.apply(edit);
        let (received_at, replaces) = (edit.details.received_at, Some(turn.to_owned()));
        let details = Details { received_at, replaces, is_edit: true, may_continue: false, ..self.details };
        // A message may be edited back to a text that it had before.
        Self { id: id_for(&json!([edit.id, turn])), details, ..self }
    }

    pub(super) fn author(&self) -> Sender {
        let Details { display_name, language, .. } = &self.details;
        Sender { id: self.sender().to_owned(), name: display_name.clone(), language: language.clone() }
    }

    pub(super) fn sender(&self) -> &str {
        self.target.address().sender().unwrap_or_default()
    }

    pub(super) fn username(&self) -> Option<&str> {
        self.username.as_deref()
    }

    pub(super) fn is_allowed_by(&self, account: &AccountConfig) -> bool {
        account.allows_either(self.sender(), self.username())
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

    pub(super) fn notices(&self, config: &Validated) -> Notices {
        self.settings(config, &Overrides::default()).map(|settings| settings.notices).unwrap_or_default()
    }

    pub(super) fn bot_settings(&self, config: &Validated) -> BotSettings {
        config.bot_settings(self.target.channel(), self.target.account().unwrap_or_default()).unwrap_or_default()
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

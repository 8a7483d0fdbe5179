//! What is legal in a config, but likely a slip.

use super::{Validated, accounts::AccountConfig, accounts::ChannelConfig, agents::AgentConfig, hint::listed};
use tutur_channels::CredentialKey;

impl Validated {
    /// A sentence for each account that cannot send, receive or answer as its config asks, and for each backend that
    /// no message reaches.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let mut warnings = Vec::new();
        for channel in &self.channels {
            for account in &channel.accounts {
                match &account.config {
                    None => warnings.push(channel.lacks(Some(&account.name), true)),
                    Some(it) => {
                        warnings.extend(self.cannot_receive(channel, it).into_iter().chain(self.no_senders(it)))
                    }
                }
            }
        }
        warnings.into_iter().chain(self.agents.iter().enumerate().filter_map(|(index, it)| self.unbound(index, it)))
    }

    fn cannot_receive(&self, channel: &ChannelConfig, account: &AccountConfig) -> Option<String> {
        let AccountConfig { channel: id, name, credentials, written_at, .. } = account;
        let wish = self.binding(id, name).map(|_| "a binding").or(account.receives.then_some("`receive: true`"))?;
        let missing = channel.keys.iter().filter(|key| key.is_for_receiving() && credentials.get(key.name()).is_none());
        let missing = listed(missing.map(CredentialKey::name), "and");
        (!missing.is_empty()).then(|| {
            format!("{id} account `{name}` has {wish}, but cannot receive messages; set {missing} under {written_at}")
        })
    }

    fn no_senders(&self, account: &AccountConfig) -> Option<String> {
        let AccountConfig { channel, name, allow_from, written_at, .. } = account;
        (allow_from.is_empty() && self.binding(channel, name).is_some()).then(|| {
            format!(
                "{written_at} has no allowFrom, so nobody is answered; \
                 write to the bot, and the log of `tutur serve` shows the line to add"
            )
        })
    }

    fn unbound(&self, index: usize, agent: &AgentConfig) -> Option<String> {
        let id = &agent.id;
        let answers = |it: &AccountConfig| self.binding(&it.channel, &it.name).is_some_and(|bound| bound.id == *id);
        if agent.backend.is_none() || self.accounts().any(answers) {
            return None;
        }
        if self.bindings.iter().any(|binding| binding.agent == index) {
            return Some(format!(
                "agent `{id}` gets no messages: each account that it is bound to has its own binding"
            ));
        }
        let free = self
            .accounts()
            .find(|it| self.platform(&it.channel).is_some() && self.binding(&it.channel, &it.name).is_none());
        let example = match free {
            Some(it) => format!(", such as {{ agentId: {id:?}, match: {{ channel: {:?} }} }}", it.channel),
            None => String::new(),
        };
        Some(format!(
            "agent `{id}` has a backend but no binding, so it gets no messages; add one to `bindings`{example}"
        ))
    }
}

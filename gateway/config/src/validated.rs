//! A config that is known to be sound, and the questions it answers.

use super::{
    Config, ConfigError, Overrides,
    accounts::{AccountConfig, ChannelConfig, DEFAULT_ACCOUNT},
    agents::{self, AgentConfig, Binding},
    credentials,
    error::{KeyPath, Problems},
    gateway::GatewayConfig,
    hint::choose_from,
    keys::Level,
    layout::TERMINAL,
    resolve::{Layer, Resolved},
    settings::Settings,
    tree,
};
use std::{path::Path, sync::Arc};
use tutur_channels::{Platform, Profile, Transport};
use tutur_streams::redact::Patterns;

/// A config that is known to be sound.
pub struct Validated {
    platforms: Vec<Platform>,
    defaults: Layer,
    pub(super) channels: Vec<ChannelConfig>,
    pub(super) agents: Vec<AgentConfig>,
    pub(super) bindings: Vec<Binding>,
    gateway: GatewayConfig,
    /// Every credential in the config.
    credentials: Arc<Patterns>,
    origin: String,
    /// Whether credentials come from the environment, for want of a file.
    from_environment: bool,
}

pub(super) fn unknown_channel(id: &str, channels: &[ChannelConfig]) -> String {
    format!("unknown channel `{id}`; {}", choose_from(id, channels.iter().map(|channel| channel.id.as_str())))
}

impl Validated {
    pub(super) fn new(config: Config, custom: &[(String, Profile)]) -> Result<Self, ConfigError> {
        let Config { document, mut problems, origin, path, from_environment, platforms } = config;
        let custom = custom.iter().map(|(id, profile)| (id.as_str(), profile.clone(), &[][..]));
        let known = platforms.iter().map(|platform| (platform.id(), platform.profile(), platform.credentials()));
        let mut channels: Vec<ChannelConfig> = Vec::new();
        // An embedder's channel takes the place of a built-in one with its id.
        for (id, profile, keys) in custom.chain(known).chain([(TERMINAL, Profile::default(), &[][..])]) {
            if channels.iter().all(|channel| channel.id != id) {
                channels.push(ChannelConfig::read(id, profile, keys, &document["channels"][id], &mut problems));
            }
        }
        for (id, _) in tree::entries(&document["channels"]) {
            if channels.iter().all(|channel| channel.id != *id) {
                let at = KeyPath::of("channels").key(id);
                let fix = choose_from(id, channels.iter().map(|channel| channel.id.as_str()));
                problems.forget_under(&at);
                problems.add(at, format!("unknown channel; {fix}"));
            }
        }
        let folder = path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let agents = agents::read_agents(&document["agents"]["list"], folder, &mut problems);
        let bindings = agents::read_bindings(&document["bindings"], &agents, &channels, &mut problems);
        let gateway = GatewayConfig::read(&document["gateway"], folder, &mut problems);
        let defaults = Layer::read(&document["agents"]["defaults"]);
        let credentials = Arc::new(credentials::patterns(&document, &platforms));
        let config =
            Self { platforms, defaults, channels, agents, bindings, gateway, credentials, origin, from_environment };
        for account in config.accounts() {
            let agent = config.binding(&account.channel, &account.name);
            if let Some(agent) = agent.filter(|it| it.backend.as_ref().is_some_and(|it| it.program.is_some())) {
                super::program::check_senders(account, &agent.id, &document["channels"], &mut problems);
            }
        }
        problems.finish(&config.origin)?;
        Ok(config)
    }

    /// The platform with this id, built in or an embedder's.
    pub fn platform(&self, id: &str) -> Option<&Platform> {
        self.platforms.iter().find(|platform| platform.id() == id)
    }

    /// Every account that can send, the terminal's and those of an embedder's channels included.
    pub fn accounts(&self) -> impl Iterator<Item = &AccountConfig> {
        self.channels.iter().flat_map(|channel| &channel.accounts).filter_map(|account| account.config.as_ref())
    }

    /// The account of this name; without one, `default`, or else the channel's only account.
    pub fn account(&self, channel: &str, name: Option<&str>) -> Result<&AccountConfig, ConfigError> {
        let channel = self.channel(channel)?;
        channel.account(name).and_then(|account| account.config.as_ref()).ok_or_else(|| self.lacks(channel, name))
    }

    /// Asks each adapter whether its account's credentials are well formed, which takes no I/O. Validation does not,
    /// so that one broken account need not stop the others.
    pub fn check_credentials(&self) -> Result<(), ConfigError> {
        let mut problems = Problems::default();
        let transport = Transport::http();
        for account in self.accounts() {
            let platform = self.platform(&account.channel);
            if let Some(Err(failure)) = platform.map(|found| found.connect(&account.credentials, transport.clone())) {
                let channel = KeyPath::of("channels").key(&account.channel);
                let at =
                    if account.name == DEFAULT_ACCOUNT { channel } else { channel.key("accounts").key(&account.name) };
                problems.add(at, failure.to_string());
            }
        }
        problems.finish(&self.origin)
    }

    /// The agent with this id in `agents.list`.
    pub fn agent(&self, id: &str) -> Result<&AgentConfig, ConfigError> {
        let agent = self.agents.iter().find(|agent| agent.id == id);
        agent.ok_or_else(|| ConfigError::request(agents::unknown_agent(id, &self.agents)))
    }

    /// The agent that answers an account's incoming messages. It has a backend.
    pub fn binding(&self, channel: &str, account: &str) -> Option<&AgentConfig> {
        let matching = self.bindings.iter().filter(|binding| {
            binding.channel == channel && binding.account.as_deref().is_none_or(|name| name == account)
        });
        matching.max_by_key(|binding| binding.account.is_some()).map(|binding| &self.agents[binding.agent])
    }

    /// The `gateway` section.
    pub fn gateway(&self) -> &GatewayConfig {
        &self.gateway
    }

    /// The settings for one reply. The channel needs no credentials for this.
    pub fn resolve(
        &self,
        channel: &str,
        account: Option<&str>,
        agent: Option<&str>,
        overrides: Option<&Overrides>,
    ) -> Result<Settings, ConfigError> {
        let mut settings = self.merge(channel, account, agent, overrides)?.settings();
        settings.redact.add(self.credentials.clone());
        Ok(settings)
    }

    /// How the bot takes an account's messages, with the layer of the agent that is bound to it, if one is.
    pub fn bot_settings(&self, channel: &str, account: &str) -> Result<super::BotSettings, ConfigError> {
        use super::BackendApi::{Acp, AgUi, AiSdk, Events};
        let agent = self.binding(channel, account);
        let settings = self.merge(channel, Some(account), agent.map(|agent| agent.id.as_str()), None)?.bot_settings();
        let api = agent.and_then(|agent| Some(agent.backend.as_ref()?.api));
        Ok(super::BotSettings { keeps_senders_apart: matches!(api, Some(Events | AgUi | AiSdk | Acp)), ..settings })
    }

    pub(super) fn merge<'a>(
        &'a self,
        channel: &str,
        name: Option<&str>,
        agent: Option<&str>,
        overrides: Option<&'a Overrides>,
    ) -> Result<Resolved<'a>, ConfigError> {
        let channel = self.channel(channel)?;
        let layers = self.layers(channel, name, agent)?.chain(overrides.map(|overrides| (Level::Reply, &overrides.0)));
        Ok(Resolved::new(&channel.profile, layers))
    }

    /// The file's layers for an account and an agent, weakest first.
    pub(super) fn layers<'a>(
        &'a self,
        channel: &'a ChannelConfig,
        name: Option<&str>,
        agent: Option<&str>,
    ) -> Result<impl Iterator<Item = (Level, &'a Layer)> + use<'a>, ConfigError> {
        let account = channel.account(name);
        // The channel's own settings are those that `default` would have.
        if account.is_none() && name.is_some_and(|name| name != DEFAULT_ACCOUNT) {
            return Err(self.lacks(channel, name));
        }
        let agent = agent.map(|id| self.agent(id)).transpose()?;
        Ok(channel.layers(&self.defaults, account).chain(agent.map(|agent| (Level::Agent, &agent.layer))))
    }

    pub(super) fn channel(&self, id: &str) -> Result<&ChannelConfig, ConfigError> {
        let channel = self.channels.iter().find(|channel| channel.id == id);
        channel.ok_or_else(|| ConfigError::request(unknown_channel(id, &self.channels)))
    }

    fn lacks(&self, channel: &ChannelConfig, name: Option<&str>) -> ConfigError {
        ConfigError::request(channel.lacks(name, !self.from_environment))
    }
}

//! The config in force, with an account actor for each of its accounts.

use crate::workers::Workers;
use crate::{Error, ErrorKind, Outbox, account_notes::Notes};
use std::sync::Arc;
use tutur_channels::{Account, Channel, Terminal, Transport};
use tutur_config::{AccountConfig, Config, ConfigExt, Validated};

/// What stays the same across reloads.
pub(crate) struct Channels {
    pub(crate) custom: Vec<(String, Arc<dyn Channel>)>,
    pub(crate) transport: Transport,
}

/// The config in force, with its running accounts.
pub struct Setup {
    /// The config.
    pub config: Validated,
    /// In the order of `config.accounts()`. One that could not be set up leaves the others working.
    accounts: Vec<Result<Account, Error>>,
}

impl Setup {
    /// Accounts whose credentials are as in `earlier` keep their actor, and with it their budgets and queues.
    pub(crate) fn new(
        config: Config,
        channels: &Channels,
        workers: &Workers,
        earlier: Option<&Self>,
    ) -> Result<Self, Error> {
        let profiles: Vec<_> = channels.custom.iter().map(|(id, channel)| (id.clone(), channel.profile())).collect();
        let config = config.validate(&profiles)?;
        let start = |wanted: &AccountConfig| {
            let same = |old: &AccountConfig| is_same(old, wanted) && old.credentials == wanted.credentials;
            let kept = earlier.and_then(|earlier| earlier.accounts().find(|(old, _)| same(old)));
            let account = match kept {
                Some((_, account)) => account.cloned()?,
                None => workers.start_account(channels.connect(&config, wanted)?),
            };
            account.set_budgets(wanted.budgets.clone());
            Ok(account)
        };
        Ok(Self { accounts: config.accounts().map(start).collect(), config })
    }

    /// Lets each account's channel keep notes in the outbox, if there is one.
    pub(crate) fn share_notes(&self, outbox: Option<&Arc<Outbox>>) {
        for (config, account) in self.accounts() {
            if let (Ok(account), Some(outbox)) = (account, outbox) {
                account.channel().use_notes(Arc::new(Notes::new(outbox, config)));
            }
        }
    }

    /// Every account, or why it could not be set up.
    pub fn accounts(&self) -> impl Iterator<Item = (&AccountConfig, Result<&Account, Error>)> {
        self.config.accounts().zip(self.accounts.iter().map(|account| account.as_ref().map_err(Error::clone)))
    }

    /// The account of this name; without one, `default`, or else the channel's only account.
    ///
    /// # Errors
    /// If there is none, or it could not be set up.
    pub fn account(&self, channel: &str, name: Option<&str>) -> Result<(&AccountConfig, &Account), Error> {
        let wanted = self.config.account(channel, name)?;
        let found = self.accounts().find(|(config, _)| is_same(config, wanted));
        let (config, account) = found.ok_or_else(|| Error::new(ErrorKind::Config, "the account is not running"))?;
        Ok((config, account?))
    }
}

fn is_same(one: &AccountConfig, other: &AccountConfig) -> bool {
    one.channel == other.channel && one.name == other.name
}

impl Channels {
    fn connect(&self, config: &Validated, account: &AccountConfig) -> Result<Arc<dyn Channel>, Error> {
        if let Some((_, channel)) = self.custom.iter().find(|(id, _)| *id == account.channel) {
            return Ok(channel.clone());
        }
        let Some(platform) = config.platform(&account.channel) else {
            return Ok(Arc::new(Terminal::new()));
        };
        platform.connect(&account.credentials, self.transport.clone()).map_err(|failure| {
            Error::new(ErrorKind::Config, format!("{} account `{}`: {failure}", account.channel, account.name))
        })
    }
}

//! Applies a changed config file to a running gateway.

use secrecy::ExposeSecret;
use std::error::Error;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;
use tutur_config::{Config, ConfigExt, GatewayConfig};
use tutur_engine::{Engine, Setup};

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// A file must stay the same for this long, so that one being written is not read halfway.
const STABLE_FOR: Duration = Duration::from_millis(100);

/// The config's file, watched by its content: editors and Kubernetes replace a file, or a link above it.
pub struct ConfigWatch {
    argument: Option<PathBuf>,
    seen: Option<(PathBuf, Option<Vec<u8>>)>,
}

impl ConfigWatch {
    /// Call it before the config is first read, so that no change is missed.
    pub fn new(argument: Option<PathBuf>) -> Self {
        let watch = Self { argument, seen: None };
        Self { seen: watch.look(), ..watch }
    }

    fn look(&self) -> Option<(PathBuf, Option<Vec<u8>>)> {
        // A pipe can be read only once.
        let file = Config::files(self.argument.as_deref()).into_iter().find(|file| file.is_file())?;
        let content = std::fs::read(&file).ok();
        Some((file, content))
    }

    /// Waits until the file differs from what [`reload`](Self::reload) last saw.
    pub async fn changed(&self) {
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let found = self.look();
            if found != self.seen {
                tokio::time::sleep(STABLE_FOR).await;
                if self.look() == found {
                    return;
                }
            }
        }
    }

    /// Gives whether the config was applied. `started` is the one that the gateway on `address` started with.
    pub fn reload(&mut self, engine: &Engine, started: &GatewayConfig, address: SocketAddr) -> bool {
        self.seen = self.look();
        if let Err(error) = self.apply(engine, address) {
            tracing::error!("the config was not reloaded, and the one in force stays: {error}");
            return false;
        }
        let setup = engine.setup();
        let now = setup.config.gateway();
        let [database, first_database] = [now, started].map(|it| it.database.as_ref().map(ExposeSecret::expose_secret));
        for (key, changed) in [
            ("listen", now.listen != started.listen),
            ("stateDir", now.state_dir != started.state_dir),
            ("database", database != first_database),
        ] {
            if changed {
                tracing::warn!("gateway.{key} has changed, which needs a restart");
            }
        }
        report_accounts(&setup);
        tracing::info!("reloaded the config");
        true
    }

    fn apply(&self, engine: &Engine, address: SocketAddr) -> Result<(), Box<dyn Error>> {
        if self.seen.is_none() {
            return Err("there is no config file to read".into());
        }
        let config = Config::read(self.argument.as_deref())?;
        if config.clone().validate(&[])?.gateway().is_exposed_on(address) {
            return Err(format!("other machines can reach {address}, so `gateway.token` is required").into());
        }
        Ok(engine.reload(config)?)
    }
}

/// Logs the config's warnings, and the accounts that cannot send.
pub fn report_accounts(setup: &Setup) {
    setup.config.warnings().for_each(|warning| tracing::warn!("{warning}"));
    setup.accounts().filter_map(|(_, account)| account.err()).for_each(|error| tracing::error!("{error}"));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_cannot_be_taken_from_a_gateway_that_others_can_reach() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("tutur.json5");
        std::fs::write(&file, "{}").unwrap();
        let engine =
            Engine::start(Config::from_json5("{ gateway: { token: 'secret' } }").unwrap(), Default::default()).unwrap();
        let (mut watch, started) = (ConfigWatch::new(Some(file)), engine.setup().config.gateway().clone());
        let has_token = || engine.setup().config.gateway().token.is_some();

        assert!(!watch.reload(&engine, &started, ([0, 0, 0, 0], 8787).into()) && has_token());
        assert!(watch.reload(&engine, &started, ([127, 0, 0, 1], 8787).into()) && !has_token());
    }
}

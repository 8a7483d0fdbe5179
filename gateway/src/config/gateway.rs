//! The `gateway` section: the HTTP API, the state folder and the limits.

use super::{
    ConfigError,
    error::{KeyPath, Problems},
    scalar,
    shape::Shape,
    tree,
};
use secrecy::SecretString;
use serde_json::Value;
use std::{
    net::{Ipv4Addr, SocketAddr},
    path::{Path, PathBuf},
    time::Duration,
};

const MIB: usize = 1 << 20;
const EXPOSED: &str =
    "other machines can reach this address, so `gateway.token` is required; set it, or listen on 127.0.0.1";

#[derive(Clone, Debug)]
pub(crate) struct GatewayConfig {
    pub(crate) listen: SocketAddr,
    pub(crate) token: Option<SecretString>,
    pub(crate) state_dir: PathBuf,
    pub(crate) media_roots: Vec<PathBuf>,
    pub(crate) limits: Limits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limits {
    pub(crate) reply_bytes: usize,
    pub(crate) media_bytes: usize,
    pub(crate) open_replies: usize,
    pub(crate) buffered_bytes: usize,
    /// How long a producer may be silent.
    pub(crate) idle: Duration,
    /// How long delivery is tried.
    pub(crate) expiry: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self::read(&Value::Null)
    }
}

impl Limits {
    fn read(written: &Value) -> Self {
        let size = |name, default| written[name].as_u64().map_or(default, |size| size.try_into().unwrap_or(usize::MAX));
        let span = |name, default| written[name].as_u64().map_or(default, Duration::from_millis);
        Self {
            reply_bytes: size("replyBytes", 4 * MIB),
            media_bytes: size("mediaBytes", 50 * MIB),
            open_replies: size("openReplies", 20_000),
            buffered_bytes: size("bufferedBytes", 512 * MIB),
            idle: span("idleMs", Duration::from_mins(10)),
            expiry: span("expiryMs", Duration::from_hours(1)),
        }
    }
}

impl GatewayConfig {
    /// Relative paths start at `folder`.
    pub(super) fn read(written: &Value, folder: &Path, problems: &mut Problems) -> Self {
        let locate = |path: &str| match Path::new(path).strip_prefix("~").ok().zip(dirs::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => folder.join(path),
        };
        let user_state = || dirs::state_dir().or_else(dirs::data_local_dir).map(|state| state.join("tutur"));
        let listen = written["listen"].as_str().and_then(scalar::socket_address);
        let config = Self {
            listen: listen.unwrap_or((Ipv4Addr::LOCALHOST, 8787).into()),
            token: written["token"].as_str().map(SecretString::from),
            state_dir: written["stateDir"].as_str().map(locate).or_else(user_state).unwrap_or(folder.join(".tutur")),
            media_roots: tree::strings(&written["mediaRoots"]).map(locate).collect(),
            limits: Limits::read(&written["limits"]),
        };
        if config.is_exposed_on(config.listen) && !problems.any_under(&KeyPath::of("gateway.token")) {
            problems.add(KeyPath::of("gateway.listen"), EXPOSED);
        }
        config
    }

    /// The address to listen on, given the `--listen` argument, which keeps to the rules of `listen`.
    pub(crate) fn listen_on(&self, argument: Option<&str>) -> Result<SocketAddr, ConfigError> {
        let refuse = |why: &str| ConfigError::file("--listen", why);
        match argument.map_or(Some(self.listen), scalar::socket_address) {
            None => Err(refuse(&format!("expected {}", scalar::expected(&Shape::Listen)))),
            Some(address) if self.is_exposed_on(address) => Err(refuse(EXPOSED)),
            Some(address) => Ok(address),
        }
    }

    pub(crate) fn is_exposed_on(&self, address: SocketAddr) -> bool {
        self.token.is_none() && !address.ip().to_canonical().is_loopback()
    }
}

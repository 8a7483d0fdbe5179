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
use tutur_streams::{Decoder, Format, MediaPaths};

const MIB: usize = 1 << 20;
const EXPOSED: &str =
    "other machines can reach this address, so `gateway.token` is required; set it, or listen on 127.0.0.1";

/// The `gateway` section.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each field is the setting of its name")]
pub struct GatewayConfig {
    pub listen: SocketAddr,
    pub token: Option<SecretString>,
    pub state_dir: PathBuf,
    pub database: Option<SecretString>,
    pub media_roots: Vec<PathBuf>,
    pub limits: Limits,
}

/// `gateway.limits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each field is the setting of its name")]
pub struct Limits {
    pub reply_bytes: usize,
    pub media_bytes: usize,
    pub open_replies: usize,
    pub buffered_bytes: usize,
    /// How long a producer may be silent.
    pub idle: Duration,
    /// How long delivery is tried.
    pub expiry: Duration,
    /// How long a question stays open.
    pub ask: Duration,
    /// How many `acp` agents run at once.
    pub programs: usize,
    /// How long one is kept running after its turn.
    pub program_idle: Duration,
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
            ask: span("askMs", Duration::from_hours(24)),
            programs: size("programs", 8),
            program_idle: span("programIdleMs", Duration::from_mins(30)),
        }
    }
}

/// A path as the config writes it: from the home folder after `~`, and else from `folder`.
pub(super) fn locate(path: &str, folder: &Path) -> PathBuf {
    match Path::new(path).strip_prefix("~").ok().zip(dirs::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => folder.join(path),
    }
}

impl GatewayConfig {
    /// Relative paths start at `folder`.
    pub(super) fn read(written: &Value, folder: &Path, problems: &mut Problems) -> Self {
        let locate = |path: &str| locate(path, folder);
        let user_state = || dirs::state_dir().or_else(dirs::data_local_dir).map(|state| state.join("tutur"));
        let listen = written["listen"].as_str().and_then(scalar::socket_address);
        let config = Self {
            listen: listen.unwrap_or((Ipv4Addr::LOCALHOST, 8787).into()),
            token: written["token"].as_str().map(SecretString::from),
            state_dir: written["stateDir"].as_str().map(locate).or_else(user_state).unwrap_or(folder.join(".tutur")),
            database: written["database"].as_str().map(SecretString::from),
            media_roots: tree::strings(&written["mediaRoots"]).map(locate).collect(),
            limits: Limits::read(&written["limits"]),
        };
        if config.is_exposed_on(config.listen) && !problems.any_under(&KeyPath::of("gateway.token")) {
            problems.add(KeyPath::of("gateway.listen"), EXPOSED);
        }
        config
    }

    /// The address to listen on, given the `--listen` argument, which keeps to the rules of `listen`.
    pub fn listen_on(&self, argument: Option<&str>) -> Result<SocketAddr, ConfigError> {
        let refuse = |why: &str| ConfigError::file("--listen", why);
        match argument.map_or(Some(self.listen), scalar::socket_address) {
            None => Err(refuse(&format!("expected {}", scalar::expected(&Shape::Listen)))),
            Some(address) if self.is_exposed_on(address) => Err(refuse(EXPOSED)),
            Some(address) => Ok(address),
        }
    }

    /// Whether other machines could call a gateway on this address without a token.
    pub fn is_exposed_on(&self, address: SocketAddr) -> bool {
        self.token.is_none() && !tutur_channels::is_loopback(&address.ip().to_string())
    }
}

/// A decoder that keeps to the gateway's limits and media roots.
pub fn decoder(format: Format, config: &GatewayConfig) -> Decoder {
    Decoder::new(format)
        .with_limit(longest_event(format, config))
        .with_media_limit(config.limits.media_bytes)
        .with_media_paths(MediaPaths::Under(config.media_roots.clone()))
}

/// How many bytes one event of this format may have.
pub fn longest_event(format: Format, config: &GatewayConfig) -> usize {
    /// JSON may spell one byte of text as `\u0001`.
    const JSON_GROWTH: usize = 6;
    /// Room for the other fields of a line, such as the prompt and tools that a provider repeats.
    const OTHER_FIELDS: usize = 1 << 20;

    let limits = config.limits;
    let base64 = if format == Format::Events { limits.media_bytes.div_ceil(3).saturating_mul(4) } else { 0 };
    limits.reply_bytes.saturating_mul(JSON_GROWTH).max(base64).saturating_add(OTHER_FIELDS)
}

#![doc = include_str!("../README.md")]

mod body;
mod format_hint;
mod guard;
mod intake;
mod keys;
mod metrics;
mod refusal;
mod reload;
mod request;
mod routes;
mod signals;

pub use guard::require_local;
pub use metrics::Metrics;
pub use refusal::Refusal;
pub use reload::{ConfigWatch, report_accounts};
pub use signals::{Signal, Signals};

use actix_web::dev::Server;
use actix_web::{App, HttpServer, web};
use format_hint::FormatHint;
use keys::KeyLocks;
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::time::Duration;
use tokio::net::TcpSocket;
use tutur_config::Limits;
use tutur_engine::Engine;

const BACKLOG: u32 = 4096;
/// File descriptors that callers cannot take from the outbox and the calls to the platforms.
const RESERVED_FILES: usize = 512;
/// The least time that a connection may be silent between requests, and how long the rest of a refused body is read
/// so that its sender gets to see the answer.
const CONNECTION_GRACE: Duration = Duration::from_secs(5);
/// By the time the server is stopped every reply has ended, and only answers are left to write.
const LAST_ANSWERS_SECS: u64 = 2;

/// What all requests share.
pub struct Gateway {
    engine: Engine,
    metrics: Metrics,
    has_outbox: bool,
    keys: KeyLocks,
    format_hint: FormatHint,
}

impl Gateway {
    /// `has_outbox` tells whether the engine keeps replies on disk.
    pub fn new(engine: Engine, metrics: Metrics, has_outbox: bool) -> Self {
        Self { engine, metrics, has_outbox, keys: KeyLocks::default(), format_hint: FormatHint::default() }
    }

    /// Serves until the result's handle stops it. Replies run on its workers, so that must follow
    /// [`Engine::shutdown`]. `unguarded` adds routes that check their callers themselves.
    pub fn serve(
        self,
        listener: TcpListener,
        unguarded: impl Fn(&mut web::ServiceConfig) + Clone + Send + 'static,
    ) -> io::Result<Server> {
        let limits = self.engine.setup().config.gateway().limits;
        let workers = std::thread::available_parallelism().map_or(1, usize::from);
        // Some clients connect at once, but send no request until their model's first token.
        let silence = limits.idle.max(CONNECTION_GRACE);
        let gateway = web::Data::new(self);
        let app = move || App::new().app_data(gateway.clone()).configure(&unguarded).configure(routes::all);
        let server = HttpServer::new(app)
            .workers(workers)
            .max_connections(connection_limit(&limits).div_ceil(workers))
            .client_request_timeout(silence)
            .keep_alive(silence)
            .client_disconnect_timeout(CONNECTION_GRACE)
            .tcp_nodelay(true)
            .shutdown_timeout(LAST_ANSWERS_SECS)
            .disable_signals();
        Ok(server.listen(listener)?.run())
    }
}

/// Takes the port, with room for a burst of connections.
pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this option would let a second gateway take the same port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)?.into_std()
}

/// Raises the limit on open files as far as it goes, since each streaming reply holds a connection.
fn connection_limit(limits: &Limits) -> usize {
    let files = rlimit::increase_nofile_limit(u64::MAX).ok().and_then(|files| usize::try_from(files).ok());
    let files = files.unwrap_or(usize::MAX);
    let connections = files - RESERVED_FILES.min(files / 2);
    // A small shortfall is common, and no reason to greet every start with a warning.
    if connections < limits.open_replies / 2 {
        tracing::warn!(
            "the limit of {files} open files allows {connections} connections, fewer than the {} of \
             gateway.limits.openReplies; raise it with `ulimit -n` or LimitNOFILE if that many stream at once",
            limits.open_replies
        );
    }
    connections
}

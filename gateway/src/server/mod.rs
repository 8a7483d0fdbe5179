//! The gateway's HTTP API, on actix-web.
//!
//! A request passes the `guard`. To post a reply, its head is read by `request`, its bytes by `body`, and `intake`
//! leads them into the engine; `routes` gives the answers.

mod body;
mod guard;
mod intake;
mod keys;
mod metrics;
mod refusal;
mod reload;
mod request;
mod routes;
mod signals;

pub(crate) use guard::require_local;
pub(crate) use metrics::Metrics;
pub(crate) use refusal::Refusal;
pub(crate) use reload::{ConfigWatch, report_accounts};
pub(crate) use signals::{Signal, Signals};

use crate::Tutur;
use crate::config::Limits;
use actix_web::dev::Server;
use actix_web::{App, HttpServer, web};
use keys::Keys;
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::time::Duration;
use tokio::net::TcpSocket;

const BACKLOG: u32 = 4096;
/// File descriptors that callers cannot take from the outbox and the calls to the platforms.
const RESERVED_FILES: usize = 512;
/// The least time that a connection may be silent between requests, and how long the rest of a refused body is read
/// so that its sender gets to see the answer.
const PATIENCE: Duration = Duration::from_secs(5);
/// By the time the server is stopped every reply has ended, and only answers are left to write.
const LAST_ANSWERS_SECS: u64 = 2;

/// What all requests share.
pub(crate) struct Gateway {
    tutur: Tutur,
    metrics: Metrics,
    has_outbox: bool,
    keys: Keys,
}

impl Gateway {
    pub(crate) fn new(tutur: Tutur, metrics: Metrics, has_outbox: bool) -> Self {
        Self { tutur, metrics, has_outbox, keys: Keys::default() }
    }

    /// Serves until the result's handle stops it. Replies run on its workers, so that must follow
    /// [`Tutur::shutdown`]. `unguarded` adds routes that check their callers themselves.
    pub(crate) fn serve(
        self,
        listener: TcpListener,
        unguarded: impl Fn(&mut web::ServiceConfig) + Clone + Send + 'static,
    ) -> io::Result<Server> {
        let limits = self.tutur.setup().config.gateway().limits;
        let workers = std::thread::available_parallelism().map_or(1, usize::from);
        // Some clients connect at once, but send no request until their model's first token.
        let silence = limits.idle.max(PATIENCE);
        let gateway = web::Data::new(self);
        let app = move || App::new().app_data(gateway.clone()).configure(&unguarded).configure(routes::all);
        let server = HttpServer::new(app)
            .workers(workers)
            .max_connections(connection_limit(&limits).div_ceil(workers))
            .client_request_timeout(silence)
            .keep_alive(silence)
            .client_disconnect_timeout(PATIENCE)
            .tcp_nodelay(true)
            .shutdown_timeout(LAST_ANSWERS_SECS)
            .disable_signals();
        Ok(server.listen(listener)?.run())
    }
}

/// Takes the port, with room for a burst of connections.
pub(crate) fn bind(address: SocketAddr) -> io::Result<TcpListener> {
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
    if connections < limits.open_replies {
        tracing::warn!(
            "the limit of {files} open files allows {connections} connections, fewer than the {} of \
             gateway.limits.openReplies; raise it with `ulimit -n` or LimitNOFILE if that many stream at once",
            limits.open_replies
        );
    }
    connections
}

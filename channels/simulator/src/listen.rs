//! A simulator behind a real HTTP server on loopback.

use super::{Simulator, received::Received};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream, stream::BoxStream};
use http::{Response, StatusCode, header};
use http_body_util::{BodyExt, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use std::{error::Error, io, net::SocketAddr, time::Duration};
use tokio::net::TcpListener;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tutur_transport::{Chunks, Lost};
use url::Url;

const NETWORK_GRACE: Duration = Duration::from_millis(250);

/// A handler's error closes its connection.
type Closed = Box<dyn Error + Send + Sync>;

/// A path on a simulator's port that is no part of its platform.
#[derive(Clone, Copy, Debug)]
pub struct ExtraRoute {
    /// Such as `/agent`.
    pub path: &'static str,
    /// A larger body is answered with 413.
    pub most_bytes: usize,
    /// From a request's body to its response's. `None` is answered with 400.
    pub answer: fn(&[u8]) -> Option<BoxStream<'static, Bytes>>,
}

impl ExtraRoute {
    async fn handle(self, request: http::Request<Incoming>) -> Result<Response<Chunks>, Closed> {
        let (status, body) = match Limited::new(request.into_body(), self.most_bytes).collect().await {
            Err(_) => (StatusCode::PAYLOAD_TOO_LARGE, None),
            Ok(body) => match (self.answer)(&body.to_bytes()) {
                None => (StatusCode::BAD_REQUEST, None),
                body => (StatusCode::OK, body),
            },
        };
        Ok(Response::builder().status(status).body(stream::iter(body).flatten().map(Ok).boxed())?)
    }
}

impl Simulator {
    /// Answers on a free port of 127.0.0.1 for as long as the runtime lives, and gives the root URL.
    pub async fn listen(&self) -> io::Result<String> {
        self.listen_on(([127, 0, 0, 1], 0).into()).await
    }

    /// The same, on this address.
    pub async fn listen_on(&self, address: SocketAddr) -> io::Result<String> {
        self.listen_with(address, None).await
    }

    /// The same, with a route of the caller's beside the platform's.
    pub async fn listen_with(&self, address: SocketAddr, extra: Option<ExtraRoute>) -> io::Result<String> {
        let listener = TcpListener::bind(address).await?;
        let root = format!("http://{}", listener.local_addr()?);
        self.world().root.clone_from(&root);
        let (simulator, base) = (self.clone(), root.clone());
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).ok();
                let (simulator, base) = (simulator.clone(), base.clone());
                let service = service_fn(move |request: http::Request<Incoming>| {
                    let (simulator, base) = (simulator.clone(), base.clone());
                    async move {
                        let response = match extra.filter(|extra| extra.path == request.uri().path()) {
                            Some(extra) => extra.handle(request).await?,
                            None => simulator.handle(&base, request).await?,
                        };
                        let frames = |body: Chunks| body.map_ok(Frame::data).map_err(|_| Closed::from("dropped"));
                        Ok::<_, Closed>(response.map(|body| StreamBody::new(frames(body))))
                    }
                });
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service).with_upgrades());
            }
        });
        Ok(root)
    }

    async fn handle(&self, root: &str, request: http::Request<Incoming>) -> Result<Response<Chunks>, Closed> {
        let url = Url::parse(&format!("{root}{}", request.uri()))?;
        let unavailable = Response::builder().status(StatusCode::SERVICE_UNAVAILABLE);
        let response = if let Some(key) = request.headers().get(header::SEC_WEBSOCKET_KEY) {
            let accept = derive_accept_key(key.as_bytes());
            self.session(&url).map_or(unavailable, |session| {
                let simulator = self.clone();
                tokio::spawn(async move {
                    if let Ok(socket) = hyper::upgrade::on(request).await {
                        simulator.serve_socket(TokioIo::new(socket), session).await;
                    }
                });
                Response::builder()
                    .status(StatusCode::SWITCHING_PROTOCOLS)
                    .header(header::CONNECTION, "Upgrade")
                    .header(header::UPGRADE, "websocket")
                    .header(header::SEC_WEBSOCKET_ACCEPT, accept)
            })
        } else {
            let (head, body) = request.into_parts();
            let body = body.collect().await?.to_bytes();
            match self.answer(Received::new(head.method, url, head.headers, body, NETWORK_GRACE)).await {
                Ok(response) => return Ok(response),
                Err(Lost::Unanswered(why)) => return Err(why.into()),
                Err(_) => unavailable,
            }
        };
        Ok(response.body(stream::empty().boxed())?)
    }
}

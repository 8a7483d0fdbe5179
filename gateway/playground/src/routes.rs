//! The page and the two calls that it makes. They are the page's own, and no public API.

use super::setup::{MOST_BYTES, Setup};
use super::{DEFAULT_SPEED, SAMPLES};
use actix_web::body::MessageBody;
use actix_web::dev::{Server, ServiceRequest, ServiceResponse};
use actix_web::http::{StatusCode, header};
use actix_web::middleware::{DefaultHeaders, Next, from_fn};
use actix_web::{App, HttpResponse, HttpServer, web};
use serde_json::json;
use std::net::TcpListener;
use tutur_channels::platforms;
use tutur_server::{Refusal, require_local};
use tutur_streams::Format;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";
const REQUEST_BYTES: usize = 1 << 20;
/// One for each side of the page; further requests wait.
const REHEARSALS_AT_ONCE: usize = 2;
const CONNECTIONS: usize = 64;

macro_rules! files {
    ($($name:literal),+) => { &[$(($name, include_str!(concat!("page/", $name)))),+] };
}

const FILES: &[(&str, &str)] = files![
    "index.html",
    "icon.svg",
    "page.css",
    "setup.css",
    "sections.css",
    "questions.css",
    "notes.css",
    "main.js",
    "dom.js",
    "api.js",
    "player.js",
    "setup.js",
    "controls.js",
    "chat.js",
    "sections.js",
    "questions.js",
    "timeline.js",
    "lists.js",
    "causes.js",
    "channels.js",
    "config.js",
    "notes.js",
    "source.js",
    "specs.js",
    "storage.js"
];

/// Serves the playground on this listener.
///
/// # Errors
/// If the listener cannot be used.
pub fn serve(listener: TcpListener) -> std::io::Result<Server> {
    let app = || {
        let headers = DefaultHeaders::new()
            .add((header::CONTENT_SECURITY_POLICY, POLICY))
            .add((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .add((header::CACHE_CONTROL, "no-store"));
        App::new()
            .wrap(from_fn(admit))
            .wrap(headers)
            .route("/api/catalog", web::get().to(catalog))
            .route("/api/run", web::post().to(run))
            .route("/", web::get().to(async || file("index.html")))
            .route("/{name}", web::get().to(async |name: web::Path<String>| file(&name)))
    };
    let server = HttpServer::new(app).workers(1).worker_max_blocking_threads(REHEARSALS_AT_ONCE);
    Ok(server.max_connections(CONNECTIONS).disable_signals().listen(listener)?.run())
}

async fn admit(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    require_local(request.headers())?;
    next.call(request).await
}

fn file(name: &str) -> Result<HttpResponse, Refusal> {
    let (_, text) = FILES.iter().find(|(known, _)| *known == name).ok_or_else(|| Refusal::not_found("no such file"))?;
    let content_type = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    Ok(HttpResponse::Ok().content_type(content_type).body(*text))
}

async fn catalog() -> HttpResponse {
    let samples = SAMPLES.iter().map(|it| {
        let format = it.format.as_str();
        json!({ "name": it.name, "title": it.title, "format": format, "text": it.text, "suggests": it.suggests })
    });
    let channels = platforms().iter().map(|platform| {
        let profile = platform.profile();
        json!({ "id": platform.id(), "edits": profile.edits, "native": profile.native.is_some(), "rich": profile.rich_messages })
    });
    HttpResponse::Ok().json(json!({
        "samples": samples.collect::<Vec<_>>(),
        "channels": channels.collect::<Vec<_>>(),
        "formats": Format::ALL.iter().map(|format| format.as_str()).collect::<Vec<_>>(),
        "speed": DEFAULT_SPEED,
        "mostBytes": MOST_BYTES,
    }))
}

async fn run(body: web::Payload) -> actix_web::Result<HttpResponse> {
    let too_large = |_| {
        let limit = format!("the reply and the config may each have {MOST_BYTES} bytes at most");
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", limit)
    };
    let body = body.to_bytes_limited(REQUEST_BYTES).await.map_err(too_large)??;
    let setup: Setup = serde_json::from_slice(&body).map_err(Refusal::bad_request)?;
    Ok(HttpResponse::Ok().json(web::block(move || setup.run()).await?))
}

//! The routes and their answers.

use super::intake::{self, Taken};
use super::refusal::Refusal;
use super::request::{Post, parameters};
use super::{Gateway, guard};
use actix_web::error::ErrorInternalServerError;
use actix_web::http::header::ContentType;
use actix_web::http::{Method, StatusCode};
use actix_web::middleware::from_fn;
use actix_web::web::{self, Data, Path, Payload, ServiceConfig};
use actix_web::{FromRequest, Handler, HttpRequest, HttpResponse, Resource, Responder};
use serde_json::json;
use std::time::Duration;
use tutur_engine::{Answer, Receipt, Status};

const OPENAPI: &str = include_str!("openapi.json");
const OPENMETRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// A caller that has hung up is not noticed, and holds its connection until the wait is over.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
const NOT_LISTENED_TO: &str = "nothing listens to this account, so the question was sent as text; \
                               it needs `receive: true` or a binding, and a channel that can receive";

pub(super) fn all(config: &mut ServiceConfig) {
    let guarded = web::scope("")
        .service(resource("/v1/replies", "POST").post(post))
        .service(resource("/v1/replies/{id}", "GET or DELETE").get(receipt).delete(cancel))
        .service(resource("/v1/replies/{id}/asks/{ask}", "GET").get(answer))
        .service(readable("/metrics", metrics))
        .service(readable("/openapi.json", openapi))
        .default_service(web::to(unknown_route))
        .wrap(from_fn(guard::admit));
    config.service(readable("/healthz", health)).service(readable("/readyz", readiness)).service(guarded);
}

fn resource(path: &str, methods: &'static str) -> Resource {
    web::resource(path).default_service(web::to(move |request: HttpRequest| async move {
        let message = format!("{} takes {methods}, not {}", request.path(), request.method());
        Err::<HttpResponse, _>(Refusal::not_found(message))
    }))
}

fn readable<A: FromRequest + 'static>(path: &str, handler: impl Handler<A, Output: Responder + 'static>) -> Resource {
    resource(path, "GET").get(handler.clone()).route(web::method(Method::HEAD).to(handler))
}

async fn unknown_route(request: HttpRequest) -> Result<HttpResponse, Refusal> {
    Err(Refusal::not_found(format!("there is no route {}; /openapi.json lists them", request.path())))
}

async fn post(gateway: Data<Gateway>, request: HttpRequest, payload: Payload) -> actix_web::Result<HttpResponse> {
    let post = Post::read(&request)?;
    let wait = post.wait;
    // A task of its own outlives the connection, so a body that has come whole is delivered whole.
    let intake = actix_web::rt::spawn(async move { intake::take(&gateway, post, payload).await });
    let accepted = |id: &str| HttpResponse::Accepted().json(json!({ "id": id }));
    let receipt = match intake.await.map_err(ErrorInternalServerError)?? {
        Taken::Stored(ticket) => return Ok(accepted(ticket.id())),
        Taken::Open(ticket) => ticket.receipt().await,
    };
    Ok(match receipt.status() {
        Status::Failed => HttpResponse::build(StatusCode::BAD_GATEWAY).json(receipt),
        status if !wait && status.is_success() => accepted(receipt.id()),
        _ => HttpResponse::Ok().json(receipt),
    })
}

async fn receipt(
    gateway: Data<Gateway>,
    request: HttpRequest,
    id: Path<String>,
) -> Result<web::Json<Receipt>, Refusal> {
    parameters(&request, [])?;
    gateway.engine.receipt(&id).await?.map(web::Json).ok_or_else(|| unknown_reply(&id))
}

async fn cancel(gateway: Data<Gateway>, request: HttpRequest, id: Path<String>) -> Result<web::Json<Receipt>, Refusal> {
    parameters(&request, [])?;
    gateway.engine.cancel(&id).await?.map(web::Json).ok_or_else(|| unknown_reply(&id))
}

fn unknown_reply(id: &str) -> Refusal {
    Refusal::not_found(format!("no reply has the id `{id}`"))
}

async fn answer(
    gateway: Data<Gateway>,
    request: HttpRequest,
    ids: Path<(String, String)>,
) -> Result<HttpResponse, Refusal> {
    let ((id, ask), [wait]) = (ids.into_inner(), parameters(&request, ["waitMs"])?);
    let wait = wait.map_or(Ok(0), |wait| {
        wait.parse()
            .map_err(|_| Refusal::bad_request(format!("`waitMs` must be a whole number, 0 or more, not `{wait}`")))
    })?;
    let standing = gateway.engine.questions().standing(&id, &ask, Duration::from_millis(wait).min(LONGEST_WAIT));
    let Some(standing) = gateway.engine.unless_away(standing).await? else {
        return Err(match gateway.engine.receipt(&id).await? {
            Some(_) => Refusal::not_found(format!("the reply `{id}` has no question with the id `{ask}`")),
            None => unknown_reply(&id),
        });
    };
    let mut body = match standing.answer {
        Answer::Open => json!({ "status": "open", "choice": null, "sender": null }),
        Answer::Answered { choice, sender, .. } => json!({ "status": "answered", "choice": choice, "sender": sender }),
        _ => json!({ "status": "closed", "choice": null, "sender": null }),
    };
    if !standing.was_listened_to {
        (body["reason"], body["error"]) = ("not_listened_to".into(), NOT_LISTENED_TO.into());
    }
    Ok(HttpResponse::Ok().json(body))
}

async fn health() -> HttpResponse {
    HttpResponse::Ok().json(json!({ "status": "ok" }))
}

/// Anyone may ask, so the answer has the cause's code and not its sentence.
async fn readiness(gateway: Data<Gateway>) -> HttpResponse {
    match gateway.engine.readiness() {
        Ok(()) => health().await,
        Err(error) => {
            HttpResponse::ServiceUnavailable().json(json!({ "status": "unavailable", "reason": error.kind().code() }))
        }
    }
}

async fn metrics(gateway: Data<Gateway>, request: HttpRequest) -> actix_web::Result<HttpResponse> {
    parameters(&request, [])?;
    let text = gateway.metrics.scrape(&gateway.engine).await.map_err(ErrorInternalServerError)?;
    Ok(HttpResponse::Ok().content_type(OPENMETRICS).body(text))
}

async fn openapi(request: HttpRequest) -> Result<HttpResponse, Refusal> {
    parameters(&request, [])?;
    let document = OPENAPI.replace("$VERSION", env!("CARGO_PKG_VERSION"));
    Ok(HttpResponse::Ok().content_type(ContentType::json()).body(document))
}

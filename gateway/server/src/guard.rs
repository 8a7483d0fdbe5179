//! Who may call: whoever has the token or, if there is none, programs on this machine.

use super::Gateway;
use super::refusal::Refusal;
use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::StatusCode;
use actix_web::http::header::{self, HeaderMap, HeaderValue};
use actix_web::middleware::Next;
use actix_web::web;
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;
use tutur_channels::is_loopback;

pub(super) async fn admit(
    gateway: web::Data<Gateway>,
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    match &gateway.engine.setup().config.gateway().token {
        Some(token) => require_token(request.headers(), token)?,
        None => require_local(request.headers())?,
    }
    next.call(request).await
}

fn require_token(headers: &HeaderMap, token: &SecretString) -> Result<(), Refusal> {
    let refuse = |message| Err(Refusal::new(StatusCode::UNAUTHORIZED, "unauthorized", message));
    let credentials = headers.get(header::AUTHORIZATION).and_then(text).and_then(|value| value.split_once(' '));
    match credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        None => refuse("send the gateway's token in the header `Authorization: Bearer TOKEN`"),
        Some((_, given)) if given.trim().as_bytes().ct_eq(token.expose_secret().trim().as_bytes()).into() => Ok(()),
        Some(_) => refuse("the bearer token is not the one in gateway.token"),
    }
}

/// Keeps web pages away from a server on loopback that has no token. A page on another origin names that in `Origin`,
/// and one whose domain was pointed at this machine names the domain in `Host`.
pub fn require_local(headers: &HeaderMap) -> Result<(), Refusal> {
    let refuse = |code, name, value: &HeaderValue| {
        let value = String::from_utf8_lossy(value.as_bytes());
        let message = format!("the {name} `{value}` is foreign; with no token set, only local programs are served");
        Err(Refusal::new(StatusCode::FORBIDDEN, code, message))
    };
    if let Some(host) = headers.get_all(header::HOST).find(|host| !text(host).is_some_and(is_loopback)) {
        return refuse("foreign_host", "Host", host);
    }
    let own = headers.get(header::HOST).and_then(text).map(|host| format!("http://{host}"));
    let is_own = |origin| text(origin).zip(own.as_deref()).is_some_and(|(it, own)| it.eq_ignore_ascii_case(own));
    match headers.get_all(header::ORIGIN).find(|origin| !is_own(origin)) {
        Some(origin) => refuse("foreign_origin", "Origin", origin),
        None => Ok(()),
    }
}

fn text(value: &HeaderValue) -> Option<&str> {
    str::from_utf8(value.as_bytes()).ok()
}

//! Signing in, and the keys that sign webhooks. The keys are public, and only a simulator names them.

use super::{APP_ID, PASSWORD, TENANT, json_reply};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair, RsaPublicKeyComponents};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};
use tokio::time::Instant;
use tutur_simulator::Condition;
use tutur_simulator::server::*;

const TOKEN_SECONDS: u64 = 3599;
const FRAMEWORK: &str = "https://api.botframework.com";

static KEYS: LazyLock<[RsaKeyPair; 2]> = LazyLock::new(|| {
    [&include_bytes!("key-1.der")[..], include_bytes!("key-2.der")]
        .map(|der| RsaKeyPair::from_der(der).expect("the simulator's own keys are valid"))
});

/// When each access token expires.
#[derive(Clone, Default)]
struct Tokens(HashMap<String, Instant>);

fn signing_key(world: &World) -> (&'static str, &'static RsaKeyPair) {
    if world.feed.conditions.contains(&Condition::KeysRotated) { ("second", &KEYS[1]) } else { ("first", &KEYS[0]) }
}

fn sign(mut claims: Value, changes: &Value, world: &World) -> Option<String> {
    let ((id, key), now) = (signing_key(world), UNIX_EPOCH.elapsed().ok()?.as_secs());
    (claims["nbf"], claims["exp"]) = (json!(now), json!(now + TOKEN_SECONDS));
    claims.as_object_mut()?.extend(changes.as_object().cloned().unwrap_or_default());
    let parts = [json!({ "alg": "RS256", "typ": "JWT", "kid": id }), without_nulls(claims)];
    let signed = parts.map(|part| BASE64.encode(part.to_string())).join(".");
    let mut signature = vec![0; key.public().modulus_len()];
    key.sign(&RSA_PKCS1_SHA256, &ring::rand::SystemRandom::new(), signed.as_bytes(), &mut signature).ok()?;
    Some(format!("{signed}.{}", BASE64.encode(signature)))
}

pub(super) fn webhook_token(service_url: &Value, changes: &Value, world: &World) -> Option<String> {
    sign(json!({ "iss": FRAMEWORK, "aud": APP_ID, "serviceurl": service_url }), changes, world)
}

pub(super) fn keys(world: &World) -> Reply {
    let (id, key) = signing_key(world);
    let RsaPublicKeyComponents::<Vec<u8>> { n, e } = key.public().into();
    let (n, e) = (BASE64.encode(n), BASE64.encode(e));
    json_reply(
        200,
        json!({ "keys": [{ "kty": "RSA", "use": "sig", "kid": id, "n": n, "e": e, "endorsements": ["msteams"] }] }),
    )
}

pub(super) fn sign_in(tenant: &str, request: &Received, world: &mut World) -> Reply {
    let form = &request.params;
    let (status, error, description) = match () {
        () if tenant != TENANT => (400, "invalid_request", "AADSTS90002: Tenant not found."),
        () if request.is_json() || form["grant_type"] != "client_credentials" => (
            400,
            "invalid_request",
            "AADSTS900144: The request body must contain the following parameter: 'grant_type'.",
        ),
        () if form["client_id"] != APP_ID => (400, "unauthorized_client", "AADSTS700016: Application was not found."),
        () if form["client_secret"] != PASSWORD => {
            (401, "invalid_client", "AADSTS7000215: Invalid client secret provided.")
        }
        () if form["scope"] != format!("{FRAMEWORK}/.default") => {
            (400, "invalid_scope", "AADSTS70011: The scope is not valid.")
        }
        () => {
            let (tokens, now) = (&mut world.state::<Tokens>().0, Instant::now());
            tokens.retain(|_, expires| now < *expires);
            let claims = json!({ "aud": FRAMEWORK, "appid": APP_ID, "tid": TENANT, "uti": tokens.len() });
            let token = sign(claims, &Value::Null, world).unwrap_or_default();
            world.state::<Tokens>().0.insert(token.clone(), now + Duration::from_secs(TOKEN_SECONDS));
            return json_reply(
                200,
                json!({ "token_type": "Bearer", "expires_in": TOKEN_SECONDS, "access_token": token }),
            );
        }
    };
    json_reply(status, json!({ "error": error, "error_description": description }))
}

pub(super) fn has_good_token(request: &Received, world: &mut World) -> bool {
    let token = request.header("authorization").strip_prefix("Bearer ").unwrap_or_default();
    world.state::<Tokens>().0.get(token).is_some_and(|expires| Instant::now() < *expires)
}

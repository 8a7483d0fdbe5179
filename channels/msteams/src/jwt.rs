//! Checks the token of a webhook's request against the keys that the Bot Framework publishes.

use crate::wire::{Claims, KeySet};
use jsonwebtoken::crypto::{CryptoProvider, JwtVerifier, KeyUtils};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, DecodingKeyKind, Validation, signature};
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, RsaPublicKeyComponents};
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::time::Instant;
use tutur_channel_core::{Failure, FailureKind, http::Method};
use tutur_transport::Api;

pub(crate) const CHANNEL_ID: &str = "msteams";
const ISSUER: &str = "https://api.botframework.com";
const CLOCK_SKEW_SECONDS: u64 = 300;
/// Microsoft asks for the keys to be fetched at least once a day.
const KEYS_LAST: Duration = Duration::from_secs(12 * 3600);
/// Anyone can send a token with an unknown key, so that leads to a fetch only this often.
const FETCH_GAP: Duration = Duration::from_secs(60);
const RETRY_GAP: Duration = Duration::from_secs(5);

pub(crate) struct Verifier {
    api: Api,
    validation: Validation,
    keys: Mutex<Keys>,
    fetches: tokio::sync::Mutex<Fetches>,
}

#[derive(Default)]
struct Keys {
    by_id: HashMap<String, DecodingKey>,
    fresh_until: Option<Instant>,
}

#[derive(Default)]
struct Fetches {
    not_before: Option<Instant>,
    /// Why the latest one failed.
    failure: Option<Failure>,
}

impl Verifier {
    pub(crate) fn new(api: Api, app_id: &str) -> Self {
        let mut validation = Validation::new(Algorithm::RS256);
        validation.set_issuer(&[ISSUER]);
        validation.set_audience(&[app_id, &app_id.to_ascii_lowercase()]);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        (validation.leeway, validation.validate_nbf) = (CLOCK_SKEW_SECONDS, true);
        Self { api, validation, keys: Mutex::default(), fetches: Default::default() }
    }

    /// Gives the service URL that a good token vouches for.
    pub(crate) async fn check(&self, token: &str) -> Result<String, Failure> {
        let header = jsonwebtoken::decode_header(token).ok();
        let id = header.and_then(|header| header.kid).ok_or_else(|| self.refusal("is missing or malformed"))?;
        let key = self.key(&id).await?;
        // A program that has chosen a provider of its own keeps it.
        if CryptoProvider::try_get_default().is_none() {
            let _ = RING.install_default();
        }
        // The library's own words could quote the token.
        let checked = jsonwebtoken::decode::<Claims>(token, &key, &self.validation).map_err(|error| {
            self.refusal(match error.kind() {
                ErrorKind::InvalidAudience => "is for another app; check appId",
                ErrorKind::InvalidIssuer => "is not from the Bot Framework",
                ErrorKind::ExpiredSignature | ErrorKind::ImmatureSignature => "is not valid now; check the clock",
                ErrorKind::InvalidSignature | ErrorKind::InvalidAlgorithm => "has a wrong signature",
                _ => "is malformed, or lacks a claim",
            })
        })?;
        Ok(checked.claims.serviceurl)
    }

    pub(crate) fn refusal(&self, why: &str) -> Failure {
        self.api.failure(FailureKind::Permanent("unauthorized"), &format!("the request's token {why}"), "")
    }

    /// A key that is known is used while the others cannot be fetched.
    async fn key(&self, id: &str) -> Result<DecodingKey, Failure> {
        let is_fresh = self.keys().fresh_until.is_some_and(|until| Instant::now() < until);
        if let Some(key) = self.known_key(id).filter(|_| is_fresh) {
            return Ok(key);
        }
        let mut fetches = self.fetches.lock().await;
        if fetches.not_before.is_none_or(|time| time <= Instant::now()) {
            // Set first, since a caller that hangs up ends the fetch.
            fetches.not_before = Some(Instant::now() + RETRY_GAP);
            fetches.failure = Some(self.api.failure(FailureKind::Transient, "the signing keys did not come", ""));
            fetches.failure = self.fetch_keys().await.err().map(|failure| failure.with_kind(FailureKind::Transient));
            fetches.not_before = Some(Instant::now() + if fetches.failure.is_some() { RETRY_GAP } else { FETCH_GAP });
        }
        let unknown = || fetches.failure.clone().unwrap_or_else(|| self.refusal("is signed by no key for Teams"));
        self.known_key(id).ok_or_else(unknown)
    }

    async fn fetch_keys(&self) -> Result<(), Failure> {
        let answer = self.api.call(self.api.request(Method::GET, "v1/.well-known/keys").brief()).await?;
        if !answer.is_success() {
            return Err(self.api.by_status(&answer, "for the signing keys"));
        }
        let KeySet { keys } = self.api.read(&answer)?;
        let usable = keys.0.into_iter().filter(|key| {
            key.kty == "RSA" && (key.endorsements.is_empty() || key.endorsements.iter().any(|it| it == CHANNEL_ID))
        });
        let by_id: HashMap<_, _> =
            usable.filter_map(|key| Some((key.kid, DecodingKey::from_rsa_components(&key.n, &key.e).ok()?))).collect();
        if by_id.is_empty() {
            return Err(self.api.unreadable());
        }
        *self.keys() = Keys { by_id, fresh_until: Some(Instant::now() + KEYS_LAST) };
        Ok(())
    }

    fn known_key(&self, id: &str) -> Option<DecodingKey> {
        self.keys().by_id.get(id).cloned()
    }

    fn keys(&self) -> MutexGuard<'_, Keys> {
        self.keys.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Lets `jsonwebtoken` check RS256 with `ring`, which TLS needs anyway.
static RING: CryptoProvider = CryptoProvider {
    signer_factory: |_, _| Err(ErrorKind::InvalidAlgorithm.into()),
    verifier_factory: |algorithm, key| match (algorithm, key.kind()) {
        (Algorithm::RS256, DecodingKeyKind::RsaModulusExponent { n, e }) => {
            Ok(Box::new(Rs256(RsaPublicKeyComponents { n: n.clone(), e: e.clone() })))
        }
        _ => Err(ErrorKind::InvalidAlgorithm.into()),
    },
    key_utils: KeyUtils::new_unimplemented(),
};

struct Rs256(RsaPublicKeyComponents<Vec<u8>>);

impl signature::Verifier<Vec<u8>> for Rs256 {
    fn verify(&self, message: &[u8], signature: &Vec<u8>) -> Result<(), signature::Error> {
        self.0.verify(&RSA_PKCS1_2048_8192_SHA256, message, signature).map_err(|_| signature::Error::new())
    }
}

impl JwtVerifier for Rs256 {
    fn algorithm(&self) -> Algorithm {
        Algorithm::RS256
    }
}

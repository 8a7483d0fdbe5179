//! An access token that a platform gives out for a time.

use crate::bad_credential;
use http::HeaderValue;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tokio::time::Instant;
use tutur_channel_core::Failure;

/// A token is renewed this long before it expires, or at half its life if that is later.
const MARGIN: Duration = Duration::from_secs(5 * 60);
/// The pause after a renewal that failed while the old token was still good.
const RETRY_GAP: Duration = Duration::from_secs(15);
const LONGEST_LIFE: Duration = Duration::from_secs(24 * 3600);
/// A second refusal within this time shows that a new token does not help.
const REFUSAL_GAP: Duration = Duration::from_secs(60);

/// A bearer token that is fetched when it is first needed, and renewed before it expires.
#[derive(Default)]
pub struct AccessToken {
    state: Mutex<State>,
    /// Held by the one call that signs in.
    signing_in: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    token: Option<Token>,
    /// The latest failure to sign in, and when it came.
    failure: Option<(Instant, Failure)>,
    refused_at: Option<Instant>,
}

#[derive(Clone)]
struct Token {
    header: HeaderValue,
    renew_at: Instant,
    expires_at: Instant,
}

impl AccessToken {
    /// The `Authorization` header. `sign_in` gives a token and its life, and is awaited only if one is due.
    ///
    /// While the old token is good, other calls do not wait for its renewal, and a renewal that fails does no harm.
    pub async fn header(
        &self,
        sign_in: impl Future<Output = Result<(String, Duration), Failure>>,
    ) -> Result<HeaderValue, Failure> {
        let asked = Instant::now();
        let _turn = match (self.unexpired(), self.signing_in.try_lock()) {
            (Some(token), turn) if asked < token.renew_at || turn.is_err() => return Ok(token.header),
            (_, Ok(turn)) => turn,
            (_, Err(_)) => {
                let turn = self.signing_in.lock().await;
                // Calls that waited share the outcome of the one that signed in.
                match (self.unexpired(), self.state().failure.clone()) {
                    (Some(token), _) => return Ok(token.header),
                    (None, Some((at, failure))) if at >= asked => return Err(failure),
                    _ => turn,
                }
            }
        };
        let signed_in = sign_in.await.and_then(|(token, life)| Token::new(&token, asked, life));
        let (old, now) = (self.unexpired(), Instant::now());
        let token = match (signed_in, old) {
            (Ok(token), _) => token,
            (Err(failure), Some(old)) => {
                tracing::warn!("{failure}; going on with the old access token");
                Token { renew_at: now + RETRY_GAP, ..old }
            }
            (Err(failure), None) => {
                let failure = crate::classify::preparation(failure);
                self.state().failure = Some((now, failure.clone()));
                return Err(failure);
            }
        };
        Ok(self.state().token.insert(token).header.clone())
    }

    /// Forgets a token that the platform has refused, and tells whether the call is worth making with a new one.
    pub fn handle_refusal(&self, header: &HeaderValue) -> bool {
        let mut state = self.state();
        if state.token.take_if(|token| token.header == header).is_none() {
            return true;
        }
        state.refused_at.replace(Instant::now()).is_none_or(|earlier| earlier.elapsed() >= REFUSAL_GAP)
    }

    fn unexpired(&self) -> Option<Token> {
        self.state().token.clone().filter(|token| Instant::now() < token.expires_at)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Token {
    fn new(token: &str, asked: Instant, life: Duration) -> Result<Self, Failure> {
        let header = HeaderValue::try_from(format!("Bearer {token}")).ok().filter(|_| !token.is_empty());
        let mut header = header.ok_or_else(|| bad_credential("signing in gave a malformed access token"))?;
        header.set_sensitive(true);
        let life = life.min(LONGEST_LIFE);
        Ok(Self { header, renew_at: asked + life - MARGIN.min(life / 2), expires_at: asked + life })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures_util::future::join;
    use tokio::time::sleep;
    use tutur_channel_core::FailureKind;

    const HOUR: Duration = Duration::from_secs(3600);

    /// Signing in takes a second, and fails for an empty name.
    async fn get(token: &AccessToken, name: &str) -> String {
        let sign_in = async {
            sleep(Duration::from_secs(1)).await;
            if name.is_empty() { Err(Failure::new(FailureKind::Uncertain, "")) } else { Ok((name.to_owned(), HOUR)) }
        };
        match token.header(sign_in).await {
            Ok(header) => header.to_str().unwrap().replace("Bearer ", ""),
            Err(failure) => format!("{:?}", failure.kind()),
        }
    }

    #[tokio::test(start_paused = true)]
    async fn one_call_signs_in_and_the_others_wait_only_if_there_is_no_good_token() {
        let token = AccessToken::default();
        assert_eq!(join(get(&token, ""), get(&token, "x")).await, ("Transient".into(), "Transient".into()));
        assert_eq!(join(get(&token, "a"), get(&token, "x")).await, ("a".into(), "a".into()));
        sleep(HOUR - MARGIN - Duration::from_secs(2)).await;
        assert_eq!(get(&token, "x").await, "a");
        sleep(Duration::from_secs(1)).await;
        assert_eq!([get(&token, "").await, get(&token, "x").await], ["a", "a"]);
        sleep(RETRY_GAP).await;
        assert_eq!(join(get(&token, "b"), get(&token, "x")).await, ("b".into(), "a".into()));
        sleep(HOUR).await;
        assert_eq!(get(&token, "").await, "Transient");
    }

    #[tokio::test(start_paused = true)]
    async fn a_refused_token_is_replaced_once() {
        let (token, header) = (AccessToken::default(), HeaderValue::from_static);
        get(&token, "a").await;
        assert!(token.handle_refusal(&header("Bearer a")));
        assert_eq!(get(&token, "b").await, "b");
        assert!(token.handle_refusal(&header("Bearer a")), "a call that left with the old token");
        assert!(!token.handle_refusal(&header("Bearer b")));
    }
}

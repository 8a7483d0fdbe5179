//! The bot's access token, from Microsoft Entra ID.

use crate::wire::{SignInError, SignedIn};
use secrecy::{ExposeSecret, SecretString};
use std::time::Duration;
use tutur_channel_core::http::{HeaderValue, Method};
use tutur_channel_core::{Credentials, Failure, FailureKind};
use tutur_transport::{AccessToken, Api, authorization, classify, segment};

const SCOPE: &str = "https://api.botframework.com/.default";

pub(crate) struct SignIn {
    api: Api,
    pub(crate) app_id: String,
    password: SecretString,
    tenant: String,
    pub(crate) token: AccessToken,
}

impl SignIn {
    pub(crate) fn new(api: Api, credentials: &Credentials) -> Result<Self, Failure> {
        // It goes into no header, but the same slips in copying it are worth naming.
        authorization(credentials, "Bearer", "appPassword")?;
        let [app_id, password, tenant] =
            ["appId", "appPassword", "tenantId"].map(|name| credentials.get(name).unwrap_or_default().to_owned());
        Ok(Self { api, app_id, password: password.into(), tenant, token: AccessToken::default() })
    }

    pub(crate) async fn header(&self) -> Result<HeaderValue, Failure> {
        self.token.header(self.fetch_token()).await
    }

    pub(crate) async fn fetch_token(&self) -> Result<(String, Duration), Failure> {
        let request = self.api.request(Method::POST, &format!("{}/oauth2/v2.0/token", segment(&self.tenant))).form(&[
            ("grant_type", "client_credentials"),
            ("client_id", &self.app_id),
            ("client_secret", self.password.expose_secret()),
            ("scope", SCOPE),
        ]);
        let answer = self.api.call(request).await.map_err(classify::preparation)?;
        if answer.is_success() {
            let SignedIn { access_token, expires_in } = self.api.read(&answer).map_err(classify::preparation)?;
            return Ok((access_token, Duration::from_secs(expires_in)));
        }
        let SignInError { error, error_description } = answer.json().unwrap_or_default();
        let detail = error_description.lines().next().unwrap_or_default();
        let (kind, advice) = match (answer.status(), error.as_str()) {
            (429, _) => (FailureKind::AccountLimited(answer.wait_in("retry-after")), "too many sign-ins"),
            (_, "temporarily_unavailable") => (FailureKind::Transient, "signing in is failing for now"),
            (400 | 401, "invalid_client") => (
                FailureKind::Permanent("unauthorized"),
                "appPassword was refused or has expired; it is the secret's value, and not its id",
            ),
            (400 | 401, code) if !code.is_empty() => {
                (FailureKind::Permanent("unauthorized"), "signing in was refused; check appId and tenantId")
            }
            _ => return Err(classify::preparation(self.api.by_status(&answer, detail))),
        };
        Err(self.api.failure(kind, advice, detail))
    }
}

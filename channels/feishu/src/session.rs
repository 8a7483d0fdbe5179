//! Makes a call with the app's access token, and reads the code in its answer.

use crate::{Feishu, errors, wire};
use serde::de::DeserializeOwned;
use std::time::Duration;
use tutur_channel_core::http::{HeaderValue, Method};
use tutur_channel_core::{Failure, FailureKind};
use tutur_transport::{Answer, Request};

impl Feishu {
    pub(crate) fn credential(&self, name: &str) -> &str {
        self.credentials.get(name).unwrap_or_default()
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> Request {
        self.api.request(method, &format!("open-apis/{path}"))
    }

    pub(crate) async fn token(&self) -> Result<HeaderValue, Failure> {
        let sign_in = async {
            let body = wire::SignIn { app_id: self.credential("appId"), app_secret: self.credential("appSecret") };
            let request = self.request(Method::POST, "auth/v3/tenant_access_token/internal").json(body);
            let token: wire::Token = self.call_without_token(request).await?;
            Ok((token.tenant_access_token, Duration::from_secs(token.expire.into())))
        };
        self.token.header(sign_in).await
    }

    /// Gives the answer's `data`.
    pub(crate) async fn fetch<T: DeserializeOwned>(&self, request: Request) -> Result<T, Failure> {
        self.call(request).await.map(|wire::Data { data }| data)
    }

    /// Gives the whole answer.
    pub(crate) async fn call<T: DeserializeOwned>(&self, request: Request) -> Result<T, Failure> {
        let token = self.token().await?;
        let answer = self.api.call(request.authorization(&token)).await?;
        self.read(&answer).unwrap_or_else(|| Err(self.refusal(&answer, &token)))
    }

    /// For a call that has the app's secret in its body.
    pub(crate) async fn call_without_token<T: DeserializeOwned>(&self, request: Request) -> Result<T, Failure> {
        let answer = self.api.call(request).await?;
        let refusal = || errors::classify(&self.api, &answer, &answer.json().unwrap_or_default());
        self.read(&answer).unwrap_or_else(|| Err(refusal()))
    }

    /// `None` unless the answer tells of a success.
    fn read<T: DeserializeOwned>(&self, answer: &Answer) -> Option<Result<T, Failure>> {
        (answer.is_success() && answer.json::<wire::Status>()?.code == Some(0)).then(|| self.api.read(answer))
    }

    /// The failure of a call that was made with this token.
    pub(crate) fn refusal(&self, answer: &Answer, token: &HeaderValue) -> Failure {
        let mut status: wire::Status = answer.json().unwrap_or_default();
        if errors::is_about_token(&status) && self.token.handle_refusal(token) {
            return self.api.failure(FailureKind::Transient, "the access token was refused, and will be renewed", "");
        }
        if let Some(secret) = token.to_str().ok().and_then(|header| header.strip_prefix("Bearer ")) {
            status.msg = status.msg.replace(secret, "[secret]");
        }
        errors::classify(&self.api, answer, &status)
    }
}

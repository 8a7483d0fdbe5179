//! Takes the activities that Teams posts.

use crate::wire::Received;
use crate::{Teams, inbound, jwt};
use tutur_channel_core::http::{self, Method, header::AUTHORIZATION};
use tutur_channel_core::{Bytes, Failure, FailureKind, WebhookAnswer};
use tutur_transport::json;

impl Teams {
    pub(crate) async fn take_activity(&self, request: &http::Request<Bytes>) -> Result<WebhookAnswer, Failure> {
        if request.method() != Method::POST {
            return Err(Failure::unsupported("take a webhook that is no POST"));
        }
        let header = request.headers().get(AUTHORIZATION).and_then(|header| header.to_str().ok());
        let vouched_for = self.verifier.check(header.and_then(|it| it.strip_prefix("Bearer ")).unwrap_or("")).await?;
        let malformed = || self.api.failure(FailureKind::Permanent("refused"), "the request is no activity", "");
        let activity: Received = json::parse(request.body()).ok_or_else(malformed)?;
        let is_vouched_for =
            vouched_for.trim_end_matches('/').eq_ignore_ascii_case(activity.service_url.trim_end_matches('/'));
        let url = self.safe_url(&activity.service_url).filter(|_| is_vouched_for);
        let url = url.ok_or_else(|| {
            self.verifier.refusal("does not vouch for the activity's service URL, or that is not HTTPS")
        })?;
        // The same bot may have a web chat, whose users choose their own ids.
        if activity.channel_id != jwt::CHANNEL_ID {
            return Err(self.api.failure(FailureKind::Permanent("forbidden"), "the activity is not from Teams", ""));
        }
        let mut answer = WebhookAnswer::new(http::Response::default(), Vec::new());
        let Some(address) = inbound::address(&activity) else { return Ok(answer) };
        self.keep_service_url(address.chat(), url).await?;
        match activity.value.as_ref().filter(|_| activity.name.as_deref() == Some("fileConsent/invoke")) {
            Some(value) => self.take_consent(&address, value.0.as_ref().ok_or_else(malformed)?).await?,
            None => inbound::read(&activity, address).into_iter().for_each(|heard| answer.add(heard)),
        }
        Ok(answer)
    }
}

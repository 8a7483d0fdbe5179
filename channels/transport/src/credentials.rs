//! Credentials as requests carry them.

use tutur_channel_core::{Credentials, Failure, FailureKind};

/// The `Authorization` header for the credential called `name`, with a scheme such as `Bearer`.
pub fn authorization(credentials: &Credentials, scheme: &str, name: &str) -> Result<http::HeaderValue, Failure> {
    let token = credentials.get(name).unwrap_or_default();
    match http::HeaderValue::try_from(format!("{scheme} {token}")) {
        Ok(mut header) if token.bytes().all(|byte| byte.is_ascii_graphic()) => {
            header.set_sensitive(true);
            Ok(header)
        }
        _ => Err(bad_credential(format!(
            "{name} holds a space, a line break or another character that no token has; copy the token alone"
        ))),
    }
}

/// The failure for a credential that is missing or malformed.
pub fn bad_credential(message: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Permanent("unauthorized"), message)
}

//! The URL in `gateway.database`. No message here repeats any of it, since it may hold a password.

use super::hint::listed;
use url::Url;

const PARAMETERS: [&str; 12] = [
    "sslmode",
    "sslrootcert",
    "sslcert",
    "sslkey",
    "host",
    "hostaddr",
    "port",
    "dbname",
    "user",
    "password",
    "options",
    "application_name",
];
const SSL_MODES: [&str; 6] = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

pub(super) const EXPECTED: &str = "a URL such as postgres://USER:PASSWORD@HOST:5432/DATABASE";

/// Reads a PostgreSQL URL.
///
/// # Errors
/// If it is malformed, or has a parameter that would not be obeyed.
pub fn database_url(text: &str) -> Result<Url, String> {
    let text = text.trim();
    if !text.starts_with("postgres://") && !text.starts_with("postgresql://") {
        return Err(format!("expected {EXPECTED}"));
    }
    // With one of these in the password, a part of it would pass for a name, and show in the server's errors.
    let is_whole = |url: &Url| !url.path().contains('@') && url.fragment().is_none();
    let url = Url::parse(text).ok().filter(is_whole).ok_or_else(|| {
        format!("expected {EXPECTED}, with one host; in a password, write / ? # and @ as %2F %3F %23 and %40")
    })?;
    for (name, value) in url.query_pairs() {
        if !PARAMETERS.contains(&&*name) {
            return Err(format!("the URL has a parameter other than {}", listed(PARAMETERS.into_iter(), "or")));
        }
        if name == "sslmode" && !SSL_MODES.contains(&&*value) {
            return Err(format!("the URL's sslmode must be {}", listed(SSL_MODES.into_iter(), "or")));
        }
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_url_is_refused_without_being_repeated() {
        for (url, cause) in [
            ("host=db password=hunter2", "expected a URL"),
            ("mysql://u:hunter2@db/x", "expected a URL"),
            ("postgres://u:12/hunter2@db/x", "%2F"),
            ("postgres://u:12#hunter2@db/x", "%23"),
            ("postgres://u:12?hunter2@db/x", "a parameter other than"),
            ("postgres://u:hunter2@a:1,b:2/x", "one host"),
            ("postgres://db/x?sslpassword=hunter2", "a parameter other than"),
            ("postgres://db/x?sslmode=hunter2", "`verify-full`"),
        ] {
            let fault = database_url(url).unwrap_err();
            assert!(fault.contains(cause) && !fault.contains("hunter2"), "{url}: {fault}");
        }
        for url in ["postgresql://u:a%2Fb@[::1]:5/x?sslmode=verify-ca", "postgres:///x?host=/run/postgresql&user=a@b"] {
            assert_eq!(database_url(url).unwrap().as_str(), url);
        }
    }
}

//! Finds Tutur's own credentials in a config, so that no reply shows one.

use super::tree;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use std::collections::BTreeSet;
use tutur_channels::Platform;
use tutur_streams::redact::Patterns;
use url::Url;

/// A shorter one could be an ordinary word.
const SHORTEST: usize = 12;
/// Parts of the names of headers that describe a request, and whose values may well be in an answer.
const PUBLIC_HEADERS: [&str; 8] = ["accept", "content-", "user-agent", "referer", "origin", "title", "version", "beta"];
/// Parts of the names under which a URL's query holds a credential.
const SECRET_PARAMETERS: [&str; 7] = ["key", "token", "secret", "sig", "code", "auth", "pass"];
/// Parts of the names of variables that hold a place, a project or a model. An answer or a question may well have to name
/// those.
const PUBLIC_VARIABLES: [&str; 10] =
    ["path", "home", "dir", "model", "lang", "shell", "project", "region", "location", "name"];

/// The channels' tokens, the backends' keys, headers and variables, the gateway's token and its database's password.
pub(super) fn patterns(document: &Value, platforms: &[Platform]) -> Patterns {
    let mut found = BTreeSet::new();
    let text = |value: &Value| value.as_str().map(str::to_owned);
    found.extend(text(&document["gateway"]["token"]));
    found.extend(in_url(&document["gateway"]["database"]));
    for platform in platforms {
        let channel = &document["channels"][platform.id()];
        for account in tree::entries(&channel["accounts"]).map(|(_, account)| account).chain([channel]) {
            for key in platform.credentials() {
                found.extend(text(&account[key.name()]).filter(|_| key.is_secret()));
                found.extend(in_url(&account[key.name()]));
            }
        }
    }
    for backend in tree::items(&document["agents"]["list"]).map(|agent| &agent["backend"]) {
        found.extend(text(&backend["apiKey"]).into_iter().chain(in_url(&backend["url"])));
        found.extend(tree::entries(&backend["headers"]).filter_map(|(name, value)| in_header(name, value.as_str()?)));
        for (name, value) in tree::entries(&backend["env"]) {
            let is_public = has_any(name, &PUBLIC_VARIABLES) && !has_any(name, &SECRET_PARAMETERS);
            found.extend(text(value).filter(|_| !is_public).into_iter().chain(in_url(value)));
        }
    }
    Patterns::credentials(found.iter().map(String::as_str).filter(|secret| secret.chars().count() >= SHORTEST))
}

fn has_any(name: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| name.to_ascii_lowercase().contains(part))
}

/// The value, without a scheme such as `Bearer`.
fn in_header(name: &str, value: &str) -> Option<String> {
    let is_scheme = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphabetic());
    let secret = value.split_once(' ').filter(|(scheme, rest)| is_scheme(scheme) && rest.len() >= SHORTEST);
    let is_public = has_any(name, &PUBLIC_HEADERS) && !has_any(name, &SECRET_PARAMETERS);
    (!is_public).then(|| secret.map_or(value, |(_, rest)| rest).to_owned())
}

fn in_url(value: &Value) -> Vec<String> {
    let Some(url) = value.as_str().and_then(|url| Url::parse(url).ok()) else { return Vec::new() };
    let parameters = url.query_pairs().filter(|(name, _)| has_any(name, &SECRET_PARAMETERS));
    let decoded = url.password().map(|password| percent_decode_str(password).decode_utf8_lossy());
    parameters.map(|(_, value)| value).chain(url.password().map(Into::into)).chain(decoded).map(Into::into).collect()
}

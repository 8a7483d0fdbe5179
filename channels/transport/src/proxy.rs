//! The proxy that the environment names.

use reqwest::{ClientBuilder, NoProxy, Proxy};
use url::Url;

const SCHEMES: [&str; 6] = ["http", "https", "socks4", "socks4a", "socks5", "socks5h"];

/// Sets up a client for calls to `url`: direct for loopback, and otherwise through the environment's proxy.
///
/// # Errors
/// If that proxy cannot be used. The HTTP client would pass over it, and calls would go direct without a word. The
/// message names the variable and not its value, which may hold a password.
pub fn with_proxy(builder: ClientBuilder, url: &Url) -> Result<ClientBuilder, String> {
    if url.host_str().is_some_and(tutur_channel_core::is_loopback) {
        return Ok(builder.no_proxy());
    }
    let own = if url.scheme() == "https" { ["HTTPS_PROXY", "https_proxy"] } else { ["HTTP_PROXY", "http_proxy"] };
    let first_set =
        |names: [&'static str; 2]| names.into_iter().find_map(|name| Some((name, std::env::var(name).ok()?)));
    let mut named = [own, ["ALL_PROXY", "all_proxy"]].into_iter().filter_map(first_set);
    let Some((name, value)) = named.find(|(_, value)| !value.is_empty()) else { return Ok(builder) };
    let unusable = || format!("{name} is not a proxy's address, such as http://host:3128 or socks5h://host:1080");
    let uri = value.parse::<http::Uri>().ok().filter(|uri| uri.host().is_some()).ok_or_else(unusable)?;
    match uri.scheme_str() {
        // Desktops write this for SOCKS 5.
        Some("socks") => {
            let proxy = Proxy::all(value.replacen("socks", "socks5h", 1)).map_err(|_| unusable())?;
            Ok(builder.proxy(proxy.no_proxy(NoProxy::from_env())))
        }
        Some(scheme) if !SCHEMES.contains(&scheme) => Err(unusable()),
        _ => Ok(builder),
    }
}

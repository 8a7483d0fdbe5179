//! Whether a host is this machine.

use std::net::IpAddr;

/// Whether a host, as a URL or a `Host` header writes it, is this machine. It may have a port. No name is looked up.
///
/// That is a loopback address, `localhost`, or a name under `.localhost`, which RFC 6761 reserves for loopback.
pub fn is_loopback(host: &str) -> bool {
    let is_loopback_address = |text: &str| text.parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback());
    // The last group of a bare IPv6 address would read as a port.
    if host.parse::<IpAddr>().is_ok() {
        return is_loopback_address(host);
    }
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    if let Some(address) = name.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
        return is_loopback_address(address);
    }
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    let top_label = name.rsplit('.').next().unwrap_or(name);
    is_name && (is_loopback_address(name) || top_label.eq_ignore_ascii_case("localhost"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loopback_is_known_in_every_spelling() {
        let hosts = "localhost LocalHost:80 api.localhost 127.0.0.1 127.8.0.1:1 ::1 [::1] [::1]:80 [::ffff:127.0.0.1]";
        for host in hosts.split(' ') {
            assert!(is_loopback(host), "{host}");
        }
    }

    #[test]
    fn lookalikes_are_not_loopback() {
        let hosts =
            "localhost.example notlocalhost 127.0.0.1.example 0.0.0.0 [::] ::1:80 localhost:x a.example/.localhost";
        for host in hosts.split(' ').chain([""]) {
            assert!(!is_loopback(host), "{host}");
        }
    }
}

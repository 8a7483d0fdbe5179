//! `tutur send` through TLS with a private CA, and through proxies.

use crate::home::{Home, Run};
use crate::support;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::{ServerConfig, crypto::ring};
use tutur::channels::simulator::Simulator;

/// This machine too, but under an address that is not exempt from proxies.
const PROXIED_HOST: &str = "0.0.0.0";

/// A listener that greets each connection and then joins it to one fixed port, whatever the client asks for.
struct Relay {
    port: u16,
    connections: Arc<AtomicUsize>,
}

impl Relay {
    async fn start<S, F>(to: u16, greet: impl Fn(TcpStream) -> F + Send + 'static) -> Self
    where
        S: AsyncRead + AsyncWrite + Send + Unpin,
        F: Future<Output = std::io::Result<S>> + Send + 'static,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let relay = Self { port: listener.local_addr().unwrap().port(), connections: Arc::default() };
        let connections = relay.connections.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                connections.fetch_add(1, Relaxed);
                let greeting = greet(client);
                tokio::spawn(async move {
                    copy_bidirectional(&mut greeting.await?, &mut TcpStream::connect(("127.0.0.1", to)).await?).await
                });
            }
        });
        relay
    }
}

async fn accept_connect(mut client: TcpStream) -> std::io::Result<TcpStream> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(client.read_u8().await?);
    }
    assert!(head.starts_with(b"CONNECT 0.0.0.0:"));
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.map(|()| client)
}

async fn accept_socks5(mut client: TcpStream) -> std::io::Result<TcpStream> {
    assert_eq!(client.read_u8().await?, 5);
    let methods = client.read_u8().await?;
    client.read_exact(&mut vec![0; methods.into()]).await?;
    client.write_all(&[5, 0]).await?;
    let is_ipv4 = client.read_u32().await? == 0x0501_0001;
    let address = if is_ipv4 { 4 } else { client.read_u8().await? };
    client.read_exact(&mut vec![0; usize::from(address) + 2]).await?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await.map(|()| client)
}

/// A simulated Telegram behind TLS, whose CA is in the home's `ca.pem`.
struct Site {
    platform: Simulator,
    tls: Relay,
    home: Home,
}

impl Site {
    async fn start(host: &str) -> Self {
        let mut ca = CertificateParams::default();
        ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        ca.distinguished_name.push(DnType::CommonName, "Private CA");
        let (ca, key) = (CertifiedIssuer::self_signed(ca, KeyPair::generate().unwrap()).unwrap(), KeyPair::generate());
        let key = key.unwrap();
        let certificate = CertificateParams::new([host.to_owned()]).unwrap().signed_by(&key, &ca).unwrap();
        #[allow(deprecated, reason = "it is the provider that the HTTP client is built with")]
        let config = ServerConfig::builder_with_provider(ring::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = config.with_single_cert(vec![certificate.into()], key.serialize_der().try_into().unwrap());
        let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));

        let (platform, mut channel) = support::simulator("telegram").await;
        let root = reqwest::Url::parse(channel["apiRoot"].as_str().unwrap()).unwrap();
        let tls = Relay::start(root.port().unwrap(), move |client| acceptor.accept(client)).await;
        channel["apiRoot"] = format!("https://{host}:{}", tls.port).into();
        let home = Home::with_channel("telegram", &channel);
        home.write("ca.pem", ca.pem());
        Self { platform, tls, home }
    }

    async fn send(&self, environment: &[(&str, &str)]) -> Run {
        let mut process = self.home.start_with("send --channel telegram --to 1", environment);
        process.write("Hello");
        process.child.stdin = None;
        process.ended().await
    }
}

#[tokio::test]
async fn a_private_ca_is_trusted_only_when_it_is_named() {
    let site = Site::start("127.0.0.1").await;
    for (environment, cause) in
        [(&[][..], "name its file in SSL_CERT_FILE"), (&[("SSL_CERT_FILE", "gone.pem")], "gone.pem, which is missing")]
    {
        let run = site.send(environment).await;
        assert!(run.status == Some(1) && run.stderr.contains(cause), "{}", run.stderr);
    }
    assert!(site.tls.connections.load(Relaxed) <= 4, "typing and the send, and no retry");
    site.send(&[("SSL_CERT_FILE", "ca.pem")]).await.success();
    assert_eq!(site.platform.texts("1"), ["Hello"]);
}

#[tokio::test]
async fn calls_go_through_the_proxy_that_the_environment_names() {
    let proxies =
        [("HTTPS_PROXY", "http"), ("https_proxy", "socks5"), ("ALL_PROXY", "socks5h"), ("all_proxy", "socks")];
    for (variable, scheme) in proxies {
        let site = Site::start(PROXIED_HOST).await;
        let proxy = match scheme {
            "http" => Relay::start(site.tls.port, accept_connect).await,
            _ => Relay::start(site.tls.port, accept_socks5).await,
        };
        let address = format!("{scheme}://127.0.0.1:{}", proxy.port);
        site.send(&[("SSL_CERT_FILE", "ca.pem"), (variable, &address)]).await.success();
        assert_eq!(site.platform.texts("1"), ["Hello"], "{scheme}");
        assert_eq!(proxy.connections.load(Relaxed), site.tls.connections.load(Relaxed), "{scheme}");
    }
}

#[tokio::test]
async fn a_proxy_that_cannot_be_used_is_refused_before_any_call() {
    let site = Site::start(PROXIED_HOST).await;
    for value in ["ftp://user:hunter2@127.0.0.1:9", "not an address", "socks://"] {
        let run = site.send(&[("SSL_CERT_FILE", "ca.pem"), ("HTTPS_PROXY", value)]).await;
        run.says_once(2, &["HTTPS_PROXY is not a proxy's address"]);
        assert!(!run.stderr.contains("hunter2"));
    }
    assert_eq!(site.tls.connections.load(Relaxed), 0);
}

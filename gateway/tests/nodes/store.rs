//! The store by itself.

use crate::postgres::{PASSWORD, Server};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use tutur::Error;
use tutur::store::{Change, Head, Store, Verdict, async_trait, conformance};
use tutur_engine::shared_store::SharedStore;
use tutur_postgres::Postgres;

async fn joined(url: &str) -> Result<Postgres, Error> {
    let store = Postgres::new(url)?;
    store.join().await.map(|_| store)
}

const EXPIRE_ALL: &str = "UPDATE tutur_nodes SET renewed_at = now() - interval '10 seconds'";

struct Empty<'a>(&'a Server);

#[async_trait]
impl conformance::Database for Empty<'_> {
    async fn gateway(&self) -> Result<Box<dyn Store>, Error> {
        Ok(Box::new(joined(&self.0.url()).await?))
    }

    async fn operator(&self) -> Result<Box<dyn Store>, Error> {
        Ok(Box::new(Postgres::inspect(&self.0.url()).await?.expect("a gateway has made the tables")))
    }

    async fn wait_until_gone(&self) {
        self.0.execute(EXPIRE_ALL).await;
        joined(&self.0.url()).await.unwrap().remove_expired().await.unwrap();
    }
}

fn begin(id: &str) -> Change {
    let mut change = Change::default();
    (change.id, change.head) = (id.into(), Some(Head::new(r#"{"channel":"c","account":"a","chat":"1"}"#, "{}")));
    change
}

fn authority() -> CertifiedIssuer<'static, KeyPair> {
    let mut parameters = CertificateParams::default();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.distinguished_name.push(rcgen::DnType::CommonName, "authority");
    CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap()
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn it_keeps_every_rule_of_a_store() {
    let server = Server::start();
    let empty = async || {
        server.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public").await;
        Empty(&server)
    };
    conformance::check(empty).await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_node_that_was_removed_writes_nothing() {
    let (server, account) = (Server::start(), ["c/a".to_owned()]);
    let first = joined(&server.url()).await.unwrap();
    first.lease(&account).await.unwrap();
    assert_eq!(first.commit(&[begin("r")], 1).await.unwrap(), [Verdict::Stored]);
    let second = joined(&server.url()).await.unwrap();
    second.remove_expired().await.and(second.lease(&account).await).unwrap();
    assert_eq!(second.commit(&[begin("s")], 1).await.unwrap(), [Verdict::NotHeld], "the lease has not run out");

    server.execute(EXPIRE_ALL).await;
    assert!(second.renew().await.unwrap(), "a lease that has run out is renewed until the node is removed");
    second.remove_expired().await.and(second.lease(&account).await).unwrap();
    let mut progress = Change::default();
    (progress.id, progress.checkpoint) = ("r".into(), Some("late".into()));
    assert_eq!(first.commit(&[progress, begin("s")], 2).await.unwrap(), [Verdict::NotHeld; 2]);
    assert!(first.set_note("key", "late", None).await.is_err() && first.lease(&["c/b".into()]).await.is_err());
    assert!(!first.renew().await.unwrap());
    let claimed = second.claim().await.unwrap().replies;
    assert_eq!(Vec::from_iter(claimed.iter().map(|it| (&*it.id, it.checkpoint.as_deref()))), [("r", None)]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn nodes_that_start_together_make_the_tables_once_and_refuse_a_later_format() {
    let server = Server::start();
    let url = server.url();
    let nodes = futures_util::future::try_join_all((0..8).map(|_| joined(&url))).await.unwrap();
    assert_eq!(nodes[0].nodes().await.unwrap().len(), 8);
    assert_eq!(server.select("SELECT version::text FROM tutur_format").await, ["1"]);

    server.execute("UPDATE tutur_format SET version = 99").await;
    assert!(joined(&url).await.err().unwrap().to_string().contains("format 99, from a later Tutur"));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_schema_of_its_own_keeps_two_sets_of_nodes_apart() {
    let server = Server::start();
    server.execute("CREATE SCHEMA staging").await;
    let _first = joined(&server.url()).await.unwrap();
    let second = joined(&format!("{}?options=-c%20search_path%3Dstaging", server.url())).await.unwrap();
    assert_eq!(second.nodes().await.unwrap().len(), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn tls_is_used_and_verified_as_sslmode_asks() {
    let server = Server::start();
    let refusal = joined(&format!("{}?sslmode=require", server.url())).await.err().unwrap().to_string();
    assert!(refusal.contains("does not support TLS"), "{refusal}");

    let (issuer, key) = (authority(), KeyPair::generate().unwrap());
    let certificate = CertificateParams::new(["localhost".into()]).unwrap().signed_by(&key, &issuer).unwrap();
    server.write("data/server.crt", &certificate.pem());
    server.write("data/server.key", &key.serialize_pem());
    server.write("data/pg_hba.conf", "hostssl all all 127.0.0.1/32 scram-sha-256");
    server.configure("ssl = on");
    server.stop("fast");
    server.resume();
    let (right, wrong) = (server.write("right", &issuer.pem()), server.write("wrong", &authority().pem()));
    for (host, mode, root, refusal) in [
        ("127.0.0.1", "disable", None, Some("no encryption")),
        ("127.0.0.1", "allow", None, None),
        ("127.0.0.1", "prefer", None, None),
        ("127.0.0.1", "require", None, None),
        ("127.0.0.1", "require", Some(&wrong), Some("certificate")),
        ("127.0.0.1", "verify-ca", None, Some("certificate")),
        ("127.0.0.1", "verify-ca", Some(&right), None),
        ("127.0.0.1", "verify-full", Some(&right), Some("not valid for name")),
        ("localhost", "verify-full", Some(&right), None),
    ] {
        let root = root.map(|file| format!("&sslrootcert={}", file.display())).unwrap_or_default();
        let url = format!("{}?sslmode={mode}{root}", server.url().replace("127.0.0.1", host));
        match (joined(&url).await.err().map(|error| error.to_string()), refusal) {
            (Some(error), Some(cause)) => assert!(error.contains(cause) && !error.contains(PASSWORD), "{url}: {error}"),
            (error, refusal) => assert_eq!(error.as_deref(), refusal, "{url}"),
        }
    }
}

//! What an operator sees and does.

use crate::*;
use std::time::Duration;
use tutur::channels::CallKind;
use tutur::channels::simulator::Fault;

async fn shares_become(node: &Node, expected: &[usize]) {
    let shares = async || {
        let nodes: Vec<Value> = serde_json::from_str(&run(node, &["nodes", "--json"]).await.unwrap()).unwrap();
        let count = |node: &Value| node["accounts"].to_string().matches("telegram/").count();
        (Vec::from_iter(nodes.iter().map(count)) == expected).then_some(())
    };
    eventually("the accounts to spread", shares).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn accounts_spread_when_a_node_joins_and_move_when_one_leaves() {
    let (database, mut config) = (Server::start(), json!({}));
    for name in ["a", "b", "c", "d", "e", "f"] {
        config["channels"]["telegram"]["accounts"][name] = support::simulator("telegram").await.1;
    }
    let mut first = Node::start(&database, &config).await;
    shares_become(&first, &[6]).await;
    let second = Node::start(&database, &config).await;
    shares_become(&first, &[3, 3]).await;
    let _third = Node::start(&database, &config).await;
    shares_become(&first, &[2, 2, 2]).await;
    first.stop().await;
    shares_become(&first, &[3, 3]).await;

    let table = run(&first, &["nodes"]).await.unwrap();
    let row: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!((row[0], row[2], row[5]), ("2", &*second.pid().to_string(), "live"), "{table}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_outbox_commands_reach_the_owner() {
    let pair = Pair::start().await;
    pair.platform.fail_next(&[CallKind::Send], Fault::Blocked);
    pair.other.post_as(POST, "failed", "One.").await.is("failed");
    pair.platform.reopen(CHAT);
    assert!(run(&pair.other, &["outbox", "list"]).await.unwrap().contains("failed (blocked)"));
    run(&pair.other, &["outbox", "retry", "failed"]).await.unwrap();
    pair.chat_shows(&["One."]).await;

    pair.platform.fail_next(&[CallKind::Send], Fault::RateLimited(Duration::from_secs(600)));
    let mut request = pair.other.stream(POST, "held").await;
    request.chunk("Two.\n\nThree").await;
    pair.owner.metric_reaches(r#"tutur_rate_limited_total{channel="telegram",account="default"}"#, 1.0).await;
    run(&pair.other, &["outbox", "drop", "held"]).await.unwrap();
    request.answer().await.is("cancelled");
    assert_eq!(run(&pair.other, &["outbox", "list", "--json"]).await.unwrap(), "[]\n");
    assert_eq!(pair.database.select("SELECT kind FROM tutur_records").await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_database_that_cannot_be_used_is_named_without_its_password() {
    let database = Server::start();
    database.execute("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0").await;
    for (url, cause) in [
        (database.url().replace("tutur:", "nobody:"), "password authentication failed"),
        (database.url() + "x", "\"postgresx\" does not exist"),
        (postgres::url(1), "refused"),
        (database.url() + "?timeout=1", "gateway.database"),
    ] {
        let gateway = Gateway::stopped(json!({ "gateway": { "database": url } }));
        for command in [&["serve", "-vvv"][..], &["nodes"], &["outbox", "list"]] {
            let error = run(&gateway, command).await.unwrap_err();
            assert!(error.contains(cause) && !error.contains(postgres::PASSWORD), "{command:?}: {error}");
        }
    }
    let gateway = Gateway::stopped(json!({ "gateway": { "database": database.url().replace("/postgres", "/latin") } }));
    assert!(run(&gateway, &["serve"]).await.unwrap_err().contains("its encoding is LATIN1"));
    assert!(run(&gateway, &["serve", "--no-outbox"]).await.unwrap_err().contains("cannot be used with"));
    assert_eq!(run(&gateway, &["nodes", "--json"]).await.unwrap(), "[]\n");
}

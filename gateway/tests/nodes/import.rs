//! `tutur outbox import`.

use crate::model::Model;
use crate::*;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use tutur::channels::simulator::Fault;

fn files(folder: &Path) -> BTreeMap<std::ffi::OsString, Vec<u8>> {
    fs::read_dir(folder).unwrap().flatten().map(|it| (it.file_name(), fs::read(it.path()).unwrap())).collect()
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn all_that_a_killed_gateway_left_goes_on() {
    let (database, model, (telegram, mut config)) = (Server::start(), Model::start().await, platform("telegram").await);
    config["agents"] = json!({ "list": [{ "id": "a", "backend": { "api": "openai", "url": model.url() } }] });
    config["bindings"] = json!([{ "agentId": "a", "match": { "channel": "telegram" } }]);
    let mut alone = Gateway::start(config.clone()).await;
    telegram.user_says(CHAT, "One?");
    model.request().await.finish("One.").await;
    chat_shows(&telegram, &["One."]).await;
    let (group, to_group) = (telegram.group(), POST.replace(CHAT, telegram.group()));
    let done = alone.post_as(&format!("{to_group}&format=events"), "done", question()).await.json;
    telegram.fail_with(|call| (call.text == "Second.").then_some(Fault::Status(500)));
    alone.post_as(&format!("{to_group}&wait=false"), "half", "First.\n\nSecond.").await.is_accepted("half");
    alone.metric_reaches(r#"tutur_queue_depth{channel="telegram",account="default"}"#, 1.0).await;
    alone.logged("trying again").await;

    let (state, mut quiet) = (alone.path("state"), config.clone());
    quiet["bindings"] = json!([]);
    quiet["channels"]["telegram"]["receive"] = false.into();
    let node = Node::start(&database, &quiet).await;
    let import = async || run(&node, &["outbox", "import", state.to_str().unwrap()]).await;
    assert!(import().await.unwrap_err().contains("a gateway is using it"));
    alone.kill();
    telegram.fail_with(|_| None);
    let before = files(&state);
    assert!(import().await.unwrap().starts_with("imported 3 replies (1 still to be delivered)"));
    assert!(import().await.unwrap_err().contains("imported already"));
    assert!(files(&state) == before, "the outbox was changed");

    node.reload(Node::config(&node.link, &config)).await;
    assert_eq!(node.receipt("half").await["messages"].as_array().unwrap().len(), 2);
    assert_eq!(node.post_as(&to_group, "done", "Again.").await.json, done);
    node.metric_reaches("tutur_accounts_taken_total", 4.0).await;
    telegram.press(group, &telegram.messages(group)[0], "Pay", telegram.user()).unwrap();
    assert_eq!(node.get("/v1/replies/done/asks/q?waitMs=60000").await.json["choice"], "yes");
    telegram.user_says(CHAT, "Two?");
    model.asked(&["One?", "One.", "Two?"]).await.finish("Two.").await;
    assert_eq!(telegram.texts(group)[1..], ["First.", "Second."]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_outbox_of_the_first_release_is_imported_and_not_migrated() {
    let (database, (telegram, config), old) =
        (Server::start(), platform("telegram").await, tempfile::tempdir().unwrap());
    let file = old.path().join("outbox.sqlite");
    fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/outbox-1.sqlite"), &file).unwrap();
    rusqlite::Connection::open(file)
        .unwrap()
        .execute_batch("UPDATE replies SET active_at = unixepoch() * 1000")
        .unwrap();
    let (before, operator) =
        (files(old.path()), Gateway::stopped(json!({ "gateway": { "database": database.url() } })));
    run(&operator, &["outbox", "import", old.path().to_str().unwrap()]).await.unwrap();
    assert!(files(old.path()) == before, "the outbox was changed");

    let node = Node::start(&database, &config).await;
    assert_eq!(node.receipt("blocks").await["status"], "delivered");
    assert_eq!(
        telegram.texts("-2"),
        ["In flight.", "Queued, 猫.", "Ran.", "File", "Link", "💭 Reasoning\n\nHm.", "Last."]
    );
    assert_eq!(node.receipt("failed").await["reason"], "blocked");
    assert_eq!(node.receipt("done").await["status"], "silent");
}

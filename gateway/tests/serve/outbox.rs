//! The state folder, and `tutur outbox`.

use crate::support::{Gateway, eventually};
use crate::{CHAT, POST, chat_shows, start};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;
use tutur::channels::CallKind;
use tutur::channels::simulator::Fault;

impl Gateway {
    async fn outbox(&self, arguments: &[&str]) -> String {
        let output = self.run(&[&["outbox"], arguments].concat()).await;
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub(crate) async fn outbox_list(&self) -> Value {
        serde_json::from_str(&self.outbox(&["list", "--json"]).await).unwrap()
    }

    fn state_files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path("state")).unwrap().map(|file| file.unwrap().path()).collect()
    }

    pub(crate) fn has_on_disk(&self, text: &str) -> bool {
        let holds = |file| memchr::memmem::find(&fs::read(file).unwrap_or_default(), text.as_bytes()).is_some();
        self.state_files().into_iter().any(holds)
    }
}

#[tokio::test]
async fn the_files_are_private_and_finished_text_leaves_them() {
    let (telegram, gateway) = start(json!({})).await;
    telegram.down_for(Duration::from_hours(1));
    let text = "A confidential sentence. ".repeat(400);
    gateway.post_as(&format!("{POST}&wait=false"), "key", text).await.is_accepted("key");
    assert!(gateway.has_on_disk("confidential"));
    let (_, token) = telegram.credentials("").into_iter().find(|(key, _)| *key == "botToken").unwrap();
    assert!(!gateway.has_on_disk(&token));

    let mode = |path: &PathBuf| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&gateway.path("state")), 0o700);
    gateway.state_files().iter().for_each(|file| assert_eq!(mode(file), 0o600, "{file:?}"));

    telegram.down_for(Duration::ZERO);
    assert_eq!(gateway.receipt("key").await["status"], "delivered");
    eventually("the text to be pruned", async || (!gateway.has_on_disk("confidential")).then_some(())).await;
    assert!(!gateway.log().contains("confidential") && !gateway.log().contains(&token));
}

#[tokio::test]
async fn retry_carries_on_from_the_first_unconfirmed_piece() {
    for while_running in [true, false] {
        let (telegram, mut gateway) = start(json!({})).await;
        telegram.fail_nth(2, &[CallKind::Send], Fault::Blocked);
        gateway.post_as(&format!("{POST}&wait=false"), "job", "One.\n\nTwo.\n\nThree.").await.is_accepted("job");
        assert_eq!(gateway.receipt("job").await["status"], "partial");
        let listed = &gateway.outbox_list().await[0];
        assert_eq!([&listed["id"], &listed["reason"], &listed["target"]["chat"]], ["job", "blocked", CHAT]);
        let table = gateway.outbox(&["list"]).await;
        assert!(table.starts_with("ID ") && table.contains("telegram/default  424242  partial (blocked)"), "{table}");

        telegram.reopen(CHAT);
        if !while_running {
            gateway.stop().await;
        }
        gateway.outbox(&["retry", "job"]).await;
        if !while_running {
            gateway.restart().await;
        }
        assert_eq!(gateway.receipt("job").await["status"], "delivered");
        assert_eq!(telegram.texts(CHAT), ["One.", "Two.", "Three."]);
        assert_eq!(gateway.outbox_list().await, json!([]));
    }
}

#[tokio::test]
async fn a_retry_of_a_reply_that_failed_while_streaming_says_that_its_input_broke_off() {
    let (telegram, gateway) = start(json!({})).await;
    telegram.fail_next(&[CallKind::Send], Fault::Blocked);
    let mut request = gateway.stream(POST, "job").await;
    request.chunk("One.\n\nTwo").await;
    request.answer().await.is("failed");

    telegram.reopen(CHAT);
    gateway.outbox(&["retry", "job"]).await;
    let receipt = gateway.receipt("job").await;
    assert_eq!([&receipt["status"], &receipt["reason"]], ["interrupted", "broken_off"]);
    assert_eq!(telegram.texts(CHAT), ["One.", "Two", "(cut short)"]);
}

#[tokio::test]
async fn drop_cancels_a_waiting_reply() {
    let (telegram, mut gateway) = start(json!({})).await;
    telegram.down_for(Duration::from_hours(1));
    for id in ["first", "second"] {
        gateway.post_as(&format!("{POST}&wait=false"), id, "Unwanted.").await.is_accepted(id);
    }
    assert_eq!(gateway.outbox_list().await[1]["status"], "pending");
    gateway.refuses(&["outbox", "retry", "first"], 2, "has not failed").await;
    gateway.outbox(&["drop", "first"]).await;
    assert_eq!(gateway.receipt("first").await["status"], "cancelled");
    gateway.kill();
    gateway.outbox(&["drop", "second", "--state-dir", "state", "--config", "never-read.json"]).await;

    telegram.down_for(Duration::ZERO);
    gateway.restart().await;
    gateway.get("/v1/replies/second").await.is("cancelled");
    gateway.post(POST, "Wanted.").await.is("delivered");
    chat_shows(&telegram, &["Wanted."]).await;
    gateway.refuses(&["outbox", "retry", "first"], 2, "its text is gone").await;
    gateway.refuses(&["outbox", "drop", "third"], 2, "not in the outbox").await;
}

#[tokio::test]
async fn looking_creates_no_outbox() {
    let gateway = Gateway::stopped(json!({}));
    assert_eq!(gateway.outbox_list().await, json!([]));
    gateway.refuses(&["outbox", "drop", "any"], 2, "there is no outbox in").await;
    assert!(!gateway.path("state").exists());
}

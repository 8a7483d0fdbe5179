//! Starting, reloading and stopping.

use crate::support::Gateway;
use crate::{CHAT, POST, chat_shows, start, telegram};
use serde_json::json;
use std::fs;
use std::time::Duration;

impl Gateway {
    /// Asserts that a command in this gateway's folder ends with this status and message.
    pub(crate) async fn refuses(&self, arguments: &[&str], status: i32, cause: &str) {
        let output = self.run(arguments).await;
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(status) && message.contains(cause), "{}: {message}", output.status);
    }

    pub(crate) async fn run(&self, arguments: &[&str]) -> std::process::Output {
        let mut command = self.command(arguments);
        tokio::task::spawn_blocking(move || command.output().unwrap()).await.unwrap()
    }
}

#[tokio::test]
async fn what_keeps_a_gateway_from_starting_is_named() {
    let (_telegram, gateway) = start(json!({})).await;
    gateway.refuses(&["serve"], 1, "state: another gateway is using it").await;
    let in_use = format!("cannot listen on {}: the port is in use", gateway.address());
    gateway.refuses(&["serve", "--no-outbox", "--listen", gateway.address()], 1, &in_use).await;
    gateway.refuses(&["serve", "--listen", "192.0.2.1:0"], 2, "`gateway.token` is required").await;
    gateway.refuses(&["serve", "--listen", "nowhere"], 2, "--listen").await;
    gateway.refuses(&["serve", "--grace", "soon"], 2, "expected seconds").await;
    gateway.refuses(&["serve", "--config", "missing.json"], 2, "missing.json").await;
    gateway.post(POST, "The first one carries on.").await.is("delivered");
}

#[tokio::test]
async fn a_changed_config_applies_to_new_replies_only() {
    let (telegram, mut config) = telegram().await;
    let gateway = Gateway::start(config.clone()).await;
    let mut open = gateway.stream(POST, "open").await;
    open.chunk("One.\n\nTwo").await;
    chat_shows(&telegram, &["One."]).await;

    config["channels"]["telegram"]["chunkMode"] = "length".into();
    gateway.reload(config).await;
    open.chunk(".\n\nThree.").await;
    open.end().await.is("delivered");
    gateway.post(POST, "Four.\n\nFive.").await.is("delivered");
    assert_eq!(telegram.texts(CHAT), ["One.", "Two.", "Three.", "Four.\n\nFive."]);
}

#[tokio::test]
async fn a_broken_config_is_reported_once_and_the_old_one_stays() {
    let (_telegram, gateway) = start(json!({})).await;
    let good = fs::read_to_string(gateway.path("tutur.json")).unwrap();
    fs::write(gateway.path("tutur.json"), good.replace("chunkMode", "chunkMod")).unwrap();
    gateway.logged("did you mean `chunkMode`").await;
    // Time for it to look at the file again.
    tokio::time::sleep(Duration::from_millis(1300)).await;
    assert_eq!(gateway.log().matches("did you mean").count(), 1);

    fs::remove_file(gateway.path("tutur.json")).unwrap();
    gateway.logged("no config file").await;
    gateway.post(POST, "Still here.").await.is("delivered");
    fs::write(gateway.path("tutur.json"), good).unwrap();
    gateway.logged("reloaded the config").await;
}

#[tokio::test]
async fn sighup_reloads() {
    let (_telegram, gateway) = start(json!({})).await;
    gateway.signal("HUP");
    gateway.logged("reloaded the config").await;
    gateway.post(POST, "Still here.").await.is("delivered");
}

#[tokio::test]
async fn the_token_follows_the_config_but_the_address_and_folder_need_a_restart() {
    let (_telegram, mut config) = telegram().await;
    let gateway = Gateway::start(config.clone()).await;
    for (old, new) in [("none", "first"), ("first", "second")] {
        config["gateway"] = json!({ "token": new, "listen": "127.0.0.1:1", "stateDir": "other" });
        gateway.reload(config.clone()).await;
        let post = async |token| gateway.call("POST", POST, &[&format!("Authorization: Bearer {token}")], "Hi").await;
        post(old).await.is_refused(401, "unauthorized", "token");
        post(new).await.is("delivered");
    }
    gateway.logged("gateway.listen has changed, which needs a restart").await;
    gateway.logged("gateway.stateDir has changed, which needs a restart").await;
    assert!(!gateway.path("other").exists());
}

#[tokio::test]
async fn a_signal_lets_open_replies_finish_and_refuses_new_ones() {
    for signal in ["TERM", "INT"] {
        let (telegram, mut gateway) = start(json!({})).await;
        let mut open = gateway.stream(POST, "open").await;
        open.chunk("One.\n\nTwo").await;
        chat_shows(&telegram, &["One."]).await;
        gateway.signal(signal);
        let probe = async || Some(gateway.post(POST, "").await).filter(|answer| answer.status != 200);
        crate::support::eventually("a refusal", probe).await.is_refused(429, "busy", "shutting down");
        open.chunk(" is whole.").await;
        open.end().await.is("delivered");
        assert!(gateway.exited().await.success());
        assert_eq!(telegram.texts(CHAT), ["One.", "Two is whole."]);
    }
}

#[tokio::test]
async fn after_the_grace_period_streams_are_cut_short_and_the_rest_waits_for_the_next_start() {
    let (telegram, mut config) = telegram().await;
    let (discord, channel) = crate::support::simulator("discord").await;
    config["channels"]["discord"] = channel;
    let mut gateway = Gateway::start_with(config, &["--grace", "0.1"]).await;
    discord.down_for(Duration::from_hours(1));
    let mut stuck = gateway.stream(&format!("/v1/replies?channel=discord&to={}", discord.group()), "stuck").await;
    stuck.write("6\r\nLater.\r\n0\r\n\r\n").await;
    gateway.logged("trying again").await;
    let mut open = gateway.stream(POST, "open").await;
    open.chunk("One.\n\nTwo is").await;
    chat_shows(&telegram, &["One."]).await;

    gateway.stop().await;
    assert_eq!(open.answer().await.status, 200);
    stuck.answer().await.is("pending");
    discord.down_for(Duration::ZERO);
    gateway.restart().await;
    assert_eq!(gateway.receipt("open").await["reason"], "shutdown");
    assert_eq!(telegram.texts(CHAT), ["One.", "Two is", "(cut short)"]);
    assert_eq!(gateway.receipt("stuck").await["status"], "delivered");
    assert_eq!(discord.texts(discord.group()), ["Later."]);
}

#[tokio::test]
async fn a_second_signal_exits_at_once() {
    let mut gateway = Gateway::start_with(json!({}), &["--grace", "3600"]).await;
    let _open = gateway.stream("/v1/replies?channel=terminal&to=me", "open").await;
    gateway.metric_reaches("tutur_open_replies", 1.0).await;
    gateway.signal("TERM");
    gateway.logged("stopping").await;
    gateway.signal("INT");
    assert_eq!(gateway.exited().await.code(), Some(1));
}

//! The bot on several nodes.

use crate::model::Model;
use crate::*;

async fn with_bot(channel: &str, api: &str) -> (Pair, Model) {
    let model = Model::start().await;
    let pair = Pair::start_with(channel, |config| {
        config["agents"] =
            json!({ "list": [{ "id": "a", "backend": { "api": api, "url": model.url(), "attachments": true } }] });
        config["bindings"] = json!([{ "agentId": "a", "match": { "channel": channel } }]);
    });
    (pair.await, model)
}

async fn call_webhook(pair: &Pair, nodes: &[&Node]) {
    let webhook = pair.platform.take_webhook();
    for node in nodes {
        let signature = format!("X-Hub-Signature-256: {}", webhook.signature);
        assert_eq!(node.call("POST", "/v1/webhooks/whatsapp/default", &[&signature], &webhook.body).await.status, 200);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn one_node_listens_and_the_history_moves_with_the_account() {
    for channel in ["telegram", "discord", "matrix"] {
        let (mut pair, model) = with_bot(channel, "openai").await;
        let chat = pair.platform.private_chat();
        pair.platform.listening().await;
        pair.platform.user_says(chat, "One?");
        model.asked(&["One?"]).await.finish("One.").await;
        pair.chat_shows(&["One."]).await;
        assert!(!pair.other.log().contains("signed in"));

        pair.owner.stop().await;
        pair.platform.user_says(chat, "Two?");
        model.asked(&["One?", "One.", "Two?"]).await.finish("Two.").await;
        pair.chat_shows(&["One.", "Two."]).await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_turn_goes_on_while_its_node_stops_and_the_next_waits_for_it() {
    let (mut pair, model) = with_bot("telegram", "openai").await;
    pair.platform.user_says(CHAT, "One?");
    let mut first = model.asked(&["One?"]).await;
    first.delta("content", "One.\n\nMore").await;
    pair.chat_shows(&["One."]).await;
    pair.owner.signal("TERM");
    pair.other.comes_to_own(TELEGRAM).await;
    pair.platform.user_says(CHAT, "Two?");
    pair.other
        .metric_reaches(r#"tutur_incoming_total{channel="telegram",account="default",kind="message"}"#, 1.0)
        .await;

    first.finish(".").await;
    model.asked(&["One?", "One.\n\nMore.", "Two?"]).await.finish("Two.").await;
    pair.chat_shows(&["One.", "More.", "Two."]).await;
    assert!(pair.owner.exited().await.success());
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn stop_reaches_a_turn_that_another_node_runs() {
    let (pair, model) = with_bot("telegram", "openai").await;
    pair.platform.user_says(CHAT, "One?");
    let mut request = model.request().await;
    request.delta("content", "One.\n\nMore").await;
    pair.chat_shows(&["One."]).await;
    pair.owner.signal("TERM");
    pair.other.comes_to_own(TELEGRAM).await;
    pair.platform.user_says(CHAT, "/stop");
    request.closed().await;
    pair.chat_shows(&["One.", "Stopped."]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_turn_that_a_frozen_node_had_is_taken_again_and_its_late_answer_is_not_kept() {
    let (pair, model) = with_bot("telegram", "openai").await;
    pair.platform.user_says(CHAT, "One?");
    let late = model.asked(&["One?"]).await;
    pair.owner.signal("STOP");
    late.finish("Late.").await;
    model.asked(&["One?"]).await.finish("One.").await;
    pair.chat_shows(&["One."]).await;

    pair.owner.signal("CONT");
    pair.owner.metric_reaches("tutur_leases_lost_total", 1.0).await;
    pair.platform.user_says(CHAT, "Two?");
    model.asked(&["One?", "One.", "Two?"]).await.finish("Two.").await;
    pair.chat_shows(&["One.", "Two."]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_webhook_on_any_node_is_acted_on_once() {
    let (pair, model) = with_bot("whatsapp", "events").await;
    let chat = pair.platform.private_chat();
    let photo = tutur::channels::simulator::Said::new(chat, "Pay this").with_file("a.png", "image/png", &b"png"[..]);
    let photo = pair.platform.say(photo);
    call_webhook(&pair, &[&pair.other, &pair.other]).await;
    model.request().await.write(&question()).await;
    let asked = eventually("the question", async || pair.platform.messages(chat).pop()).await;

    pair.platform.press(chat, &asked, "Pay", pair.platform.user()).unwrap();
    call_webhook(&pair, &[&pair.other, &pair.owner]).await;
    let request = model.request().await;
    assert_eq!(request.body["answer"]["choice"], "yes");
    request.reply("Paid.").await;

    pair.platform.say(tutur::channels::simulator::Said::new(chat, "And this?").replying_to(photo));
    call_webhook(&pair, &[&pair.owner]).await;
    let request = model.request().await;
    assert_eq!((&request.body["text"], &request.body["attachments"][0]["data"]), (&json!("And this?"), &json!("cG5n")));
    assert_eq!(pair.other.call("POST", "/v1/webhooks/whatsapp/default", &[], "{}").await.status, 401);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_channels_note_that_one_node_made_serves_the_other() {
    let (pair, model) = with_bot("msteams", "openai").await;
    let (sender, paths) = std::sync::mpsc::channel();
    pair.platform.observe_requests(move |request| drop(sender.send(request.url.path().to_owned())));
    pair.platform.user_says(pair.platform.private_chat(), "One?");
    let request = pair.platform.take_webhook_request(Default::default()).unwrap();
    let token = format!("Authorization: {}", request.headers()["authorization"].to_str().unwrap());
    let body = std::str::from_utf8(request.body()).unwrap();
    assert_eq!(pair.other.call("POST", "/v1/webhooks/msteams/default", &[&token], body).await.status, 200);
    model.asked(&["One?"]).await.finish("One.").await;
    pair.chat_shows(&["One."]).await;
    assert!(paths.try_iter().filter(|path| path.contains("/v3/")).all(|path| path.starts_with("/amer/")));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_webhook_that_comes_while_there_is_no_owner_is_kept() {
    let (mut pair, model) = with_bot("whatsapp", "openai").await;
    pair.owner.kill();
    pair.platform.user_says(pair.platform.private_chat(), "One?");
    call_webhook(&pair, &[&pair.other]).await;
    model.asked(&["One?"]).await.finish("One.").await;
    pair.chat_shows(&["One."]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_reply_that_is_posted_to_another_node_enters_the_history_once() {
    let (pair, model) = with_bot("telegram", "events").await;
    pair.other.post(POST, "The ferry is late.").await.is("delivered");
    pair.platform.user_says(CHAT, "Why?");
    assert_eq!(model.request().await.body["history"].to_string().matches("The ferry is late.").count(), 1);
}

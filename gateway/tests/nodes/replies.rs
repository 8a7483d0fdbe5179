//! Any node takes any request.

use crate::*;
use std::time::Duration;
use tutur::channels::CallKind;
use tutur::channels::simulator::Fault;

const ANSWER: &str = "/v1/replies/r/asks/q?waitMs=600000";

fn events() -> String {
    format!("{POST}&format=events")
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_stream_is_delivered_by_the_owner_as_it_comes_and_has_one_receipt() {
    let pair = Pair::start().await;
    let mut request = pair.other.stream(&events(), "r").await;
    request.chunk(delta("One\u{0}, 猫.\n\nTwo")).await;
    pair.platform.until(|it| it.texts(CHAT).len() == 1).await;
    assert_eq!(pair.owner.get("/v1/replies/r").await.json["status"], "pending");
    request.chunk(delta(".") + &line(json!({ "type": "media", "name": "a.bin", "data": "AAEC" }))).await;
    let receipt = request.end().await.is("delivered").clone();

    let messages = pair.platform.messages(CHAT);
    assert!(messages[0].text.ends_with(", 猫.") && messages[1].text == "Two.", "{messages:?}");
    assert_eq!(messages[2].attachment.as_ref().unwrap().size, Some(3));
    assert_eq!(pair.owner.get("/v1/replies/r").await.json, receipt);
    assert_eq!(pair.other.metric(r#"tutur_calls_total{channel="telegram",account="default"}"#).await, Some(0.0));
    assert_eq!(pair.other.get("/v1/replies/r%00").await.status, 404);
    for node in [&pair.owner, &pair.other] {
        node.metric_reaches("tutur_open_replies", 0.0).await;
        node.metric_reaches("tutur_buffered_bytes", 0.0).await;
    }
    assert_eq!(pair.database.select("SELECT kind FROM tutur_records").await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_preview_shows_the_reasoning_that_another_node_reads() {
    let pair = Pair::start_with("telegram", |config| {
        let account = &mut config["channels"]["telegram"];
        (account["blockStreaming"], account["reasoning"]) = (false.into(), "stream".into());
        account["nativeStreaming"] = false.into();
    })
    .await;
    let mut request = pair.other.stream(&events(), "r").await;
    request
        .chunk(line(json!({ "type": "reasoning_delta", "text": "The goats have to be counted twice, or more." })))
        .await;
    eventually("the reasoning", async || pair.platform.texts(CHAT).pop().filter(|it| it.contains("goats"))).await;
    request.chunk(delta("Twelve.")).await;
    request.end().await.is("delivered");
    pair.chat_shows(&["Twelve."]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_key_is_delivered_once_whichever_nodes_get_it() {
    let pair = Pair::start().await;
    for key in (0..20).map(|number| format!("key-{number}")) {
        let (one, other) = tokio::join!(pair.owner.post_as(POST, &key, &key), pair.other.post_as(POST, &key, &key));
        assert_eq!(one.is("delivered"), other.is("delivered"));
    }
    assert_eq!(pair.platform.texts(CHAT).len(), 20);

    pair.platform.fail_next(&[CallKind::Send], Fault::RateLimited(Duration::from_secs(600)));
    for node in [&pair.owner, &pair.other] {
        node.post_as(&format!("{POST}&wait=false"), "held", "Later.").await.is_accepted("held");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_refused_or_failed_reply_leaves_its_key_free() {
    let pair = Pair::start().await;
    let mut request = pair.other.stream(&events(), "r").await;
    eventually("the reply", async || (pair.owner.get("/v1/replies/r").await.status == 200).then_some(())).await;
    request.chunk("nonsense\n").await;
    assert_eq!(request.answer().await.status, 400);

    pair.platform.fail_next(&[CallKind::Send], Fault::Blocked);
    pair.other.post_as(POST, "r", "One.").await.is("failed");
    pair.platform.reopen(CHAT);
    pair.other.post_as(POST, "r", "Two.").await.is("delivered");
    pair.chat_shows(&["Two."]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_last_text_of_a_failed_stream_stays_out_of_the_next_reply_with_its_key() {
    let pair = Pair::start().await;
    for round in 0..10 {
        let key = format!("r{round}");
        pair.platform.fail_next(&[CallKind::Send], Fault::Blocked);
        let mut failing = pair.other.stream(POST, &key).await;
        failing.chunk("One.\n\nTwo").await;
        while pair.other.get(&format!("/v1/replies/{key}")).await.json["status"] != "failed" {
            failing.chunk(" stale").await;
        }
        pair.platform.reopen(CHAT);
        let mut retry = pair.other.stream(POST, &key).await;
        retry.chunk("New").await;
        tokio::time::sleep(Duration::from_millis(200)).await;
        retry.chunk(".").await;
        retry.end().await.is("delivered");
    }
    pair.chat_shows(&["New."; 10]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn replies_that_were_accepted_in_turn_keep_their_order() {
    let pair = Pair::start().await;
    let texts = Vec::from_iter((0..40).map(|number| format!("Reply {number}.")));
    for (text, node) in texts.iter().zip([&pair.other, &pair.owner, &pair.other].into_iter().cycle()) {
        assert_eq!(node.post(&format!("{POST}&wait=false"), text).await.status, 202);
    }
    pair.chat_shows(&Vec::from_iter(texts.iter().map(String::as_str))).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn any_node_cancels_and_so_does_the_user() {
    let pair = Pair::start().await;
    let third = Node::start(&pair.database, &pair.config).await;
    let nodes = [&pair.owner, &pair.other, &third];
    for (reader, canceller) in [(0, Some(1)), (1, Some(0)), (1, Some(1)), (1, Some(2)), (1, None)] {
        let key = format!("{reader}-{}", canceller.unwrap_or(9));
        let mut request = nodes[reader].stream(POST, &key).await;
        request.chunk(format!("{key}\n\nNever")).await;
        pair.platform.until(|it| it.texts(CHAT).last() == Some(&key)).await;
        match canceller {
            Some(at) => _ = nodes[at].call("DELETE", &format!("/v1/replies/{key}"), &[], "").await.is("cancelled"),
            None => _ = pair.platform.user_says(CHAT, "/stop"),
        }
        request.answer().await.is("cancelled");
    }
    pair.chat_shows(&["0-1", "1-0", "1-1", "1-2", "1-9", "Stopped."]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_silent_producer_is_cut_off_unless_it_waits_for_an_answer() {
    let pair = Pair::start_with("telegram", |config| config["gateway"] = json!({ "limits": { "idleMs": 1000 } })).await;
    let (mut asking, mut silent) = (pair.other.stream(&events(), "r").await, pair.other.stream(POST, "s").await);
    asking.chunk(question()).await;
    pair.chat_shows(&["Pay?"]).await;
    silent.chunk("Half").await;
    silent.answer().await.is_interrupted("idle", "idleMs");
    tokio::time::sleep(Duration::from_secs(3)).await;

    pair.platform.press(CHAT, &pair.platform.messages(CHAT)[0], "Pay", pair.platform.user()).unwrap();
    assert_eq!(pair.other.get(ANSWER).await.json["choice"], "yes");
    asking.chunk(delta("Paid.")).await;
    asking.end().await.is("delivered");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_question_is_closed_from_any_node_after_its_reply_has_ended() {
    let pair = Pair::start().await;
    pair.other.post_as(&events(), "r", question()).await.is("delivered");
    pair.other.call("DELETE", "/v1/replies/r", &[], "").await.is("delivered");
    assert_eq!(pair.other.get("/v1/replies/r/asks/q").await.json["status"], "closed");
    pair.chat_shows(&["Pay?\n\n✗ Closed without an answer."]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_question_moves_with_its_account() {
    let mut pair = Pair::start().await;
    pair.owner.post_as(&events(), "r", question()).await.is("delivered");
    let mut waiting = pair.other.begin("GET", ANSWER, &[]).await;
    pair.owner.stop().await;
    pair.platform.user_says(CHAT, "Wait");
    assert_eq!(waiting.answer().await.json["choice"], "no");
    pair.chat_shows(&["Pay?\n\n✓ Wait"]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_account_moves_to_the_nodes_whose_config_has_it() {
    let pair = Pair::start().await;
    let mut request = pair.owner.stream(&events(), "r").await;
    request.chunk(delta("One.") + &question()).await;
    pair.chat_shows(&["One.", "Pay?"]).await;
    let mut waiting = pair.owner.begin("GET", ANSWER, &[]).await;

    pair.owner.reload(Node::config(&pair.owner.link, &json!({}))).await;
    pair.other.comes_to_own(TELEGRAM).await;
    assert_eq!(pair.owner.post(POST, "Refused.").await.status, 400);
    pair.platform.press(CHAT, &pair.platform.messages(CHAT)[1], "Pay", pair.platform.user()).unwrap();
    assert_eq!(waiting.answer().await.json["choice"], "yes");
    request.chunk(delta("Two.")).await;
    assert_eq!(request.end().await.is("delivered")["uncertain"], 0);
    pair.chat_shows(&["One.", "Pay?\n\n✓ Pay", "Two."]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_reply_that_no_node_can_deliver_expires() {
    let mut pair = Pair::start().await;
    pair.other.reload(Node::config(&pair.other.link, &json!({ "gateway": { "limits": { "expiryMs": 1000 } } }))).await;
    pair.platform.fail_next(&[CallKind::Send], Fault::RateLimited(Duration::from_secs(600)));
    pair.owner.post_as(&format!("{POST}&wait=false"), "r", "One.").await.is_accepted("r");
    pair.owner.kill();
    assert_eq!(pair.other.receipt("r").await["reason"], "expired");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_reply_that_no_node_can_deliver_can_be_cancelled() {
    let mut pair = Pair::start().await;
    pair.other.reload(Node::config(&pair.other.link, &json!({}))).await;
    pair.owner.restart_with(&["--grace", "0.1"]).await;
    pair.platform.down_for(Duration::from_hours(1));
    for key in ["r", "s"] {
        pair.owner.post_as(&format!("{POST}&wait=false"), key, "One.").await.is_accepted(key);
    }
    pair.owner.stop().await;
    pair.other.metric_reaches("tutur_nodes", 1.0).await;
    pair.other.call("DELETE", "/v1/replies/r", &[], "").await.is("cancelled");
    assert_eq!(pair.other.get("/v1/replies/s").await.json["status"], "pending");
}

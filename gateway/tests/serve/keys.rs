//! Idempotency keys.

use crate::{CHAT, POST, chat_shows, start};
use futures_util::future::join_all;
use serde_json::json;
use std::time::Duration;
use tutur::channels::CallKind;
use tutur::channels::simulator::Fault;

#[tokio::test]
async fn a_repeat_gets_the_first_result_even_after_a_restart() {
    let (telegram, mut gateway) = start(json!({})).await;
    let first = gateway.post_as(POST, "key", "Once.").await;
    for _ in 0..2 {
        assert_eq!(gateway.post_as(POST, "key", "Twice.").await.is("delivered"), &first.json);
        assert_eq!(gateway.post_as(POST, "key", b"\xff").await.json, first.json);
        assert_eq!(gateway.get("/v1/replies/key").await.json, first.json);
        gateway.post_as(&format!("{POST}&wait=false"), "key", "Twice.").await.is_accepted("key");
        gateway.restart().await;
    }
    assert_eq!(telegram.texts(CHAT), ["Once."]);
}

#[tokio::test]
async fn a_failed_reply_may_be_sent_again() {
    let (telegram, gateway) = start(json!({})).await;
    telegram.fail_next(&[CallKind::Send], Fault::Blocked);
    gateway.post_as(POST, "key", "First.").await.is("failed");
    telegram.reopen(CHAT);
    gateway.post_as(POST, "key", "Second.").await.is("delivered");
    gateway.get("/v1/replies/key").await.is("delivered");
    assert_eq!(telegram.texts(CHAT), ["Second."]);
}

#[tokio::test]
async fn concurrent_repeats_send_once() {
    let (telegram, gateway) = start(json!({})).await;
    let answers = join_all((0..20).map(|_| gateway.post_as(POST, "waiting", "Once."))).await;
    assert!(answers.iter().all(|answer| answer.is("delivered") == &answers[0].json));

    telegram.down_for(Duration::from_hours(1));
    let path = format!("{POST}&wait=false");
    let answers = join_all((0..20).map(|_| gateway.post_as(&path, "handed", "Also once."))).await;
    answers.iter().for_each(|answer| answer.is_accepted("handed"));
    telegram.down_for(Duration::ZERO);
    gateway.receipt("handed").await;
    assert_eq!(telegram.texts(CHAT), ["Once.", "Also once."]);
}

#[tokio::test]
async fn a_repeat_is_not_accepted_for_a_first_request_that_breaks_off() {
    let (telegram, gateway) = start(json!({})).await;
    let path = format!("{POST}&wait=false");
    let mut first = gateway.stream(&path, "key").await;
    first.chunk("One.\n\nTwo is").await;
    chat_shows(&telegram, &["One."]).await;
    let mut repeat = gateway.stream(&path, "key").await;
    repeat.chunk("One.\n\nTwo is whole.").await;
    repeat.chunk("").await;
    tokio::time::sleep(Duration::from_millis(100)).await;
    drop(first);
    repeat.answer().await.is_interrupted("broken_off", "connection closed");
    assert_eq!(telegram.texts(CHAT), ["One.", "Two is", "(cut short)"]);
}

#[tokio::test]
async fn a_repeat_takes_the_place_of_a_first_request_that_sent_nothing() {
    let (telegram, gateway) = start(json!({})).await;
    let first = gateway.stream(POST, "key").await;
    gateway.metric_reaches("tutur_open_replies", 1.0).await;
    let mut repeat = gateway.stream(POST, "key").await;
    repeat.chunk("From the second.").await;
    drop(first);
    repeat.end().await.is("delivered");
    assert_eq!(telegram.texts(CHAT), ["From the second."]);
}

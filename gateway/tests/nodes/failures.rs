//! One failure at a time, at a known moment.

use crate::link::State;
use crate::*;
use std::time::Duration;
use tutur::channels::CallKind;
use tutur::channels::simulator::Fault;

const INTERRUPTED: &str = "(cut short)";

/// A reply of which the chat shows "One.", while "Two." is not yet complete.
async fn begin(pair: &Pair, reader: &Node) -> http::Request {
    let mut request = reader.stream(POST, "r").await;
    request.chunk("One.\n\nTwo.").await;
    pair.chat_shows(&["One."]).await;
    let confirmed = "SELECT kind FROM tutur_records WHERE kind = 'message'";
    eventually("the confirmation", async || pair.database.select(confirmed).await.pop()).await;
    request
}

async fn finish(pair: &Pair, mut request: http::Request) {
    request.chunk("\n\nThree.").await;
    let receipt = request.end().await.is("delivered").clone();
    pair.chat_shows(&["One.", "Two.", "Three."]).await;
    assert_eq!((&receipt["uncertain"], receipt["messages"].as_array().unwrap().len()), (&json!(0), 3));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_stream_outlives_its_owner() {
    let mut pair = Pair::start().await;
    let request = begin(&pair, &pair.other).await;
    pair.owner.kill();
    finish(&pair, request).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_preview_is_finished_in_place_by_the_next_owner() {
    const START: &str = "The ferry leaves the north pier at nine ";
    let mut pair = Pair::start_with("telegram", |config| {
        let account = &mut config["channels"]["telegram"];
        (account["blockStreaming"], account["nativeStreaming"]) = (false.into(), false.into());
    })
    .await;
    let mut request = pair.other.stream(POST, "r").await;
    request.chunk(START).await;
    pair.platform.until(|it| it.texts(CHAT).len() == 1).await;
    pair.owner.stop().await;
    request.chunk("and comes back before the evening meal ").await;
    eventually("the preview to go on", async || pair.platform.texts(CHAT).pop().filter(|it| it.contains("before")))
        .await;
    request.chunk("on Sundays.").await;
    request.end().await.is("delivered");
    pair.chat_shows(&[&format!("{START}and comes back before the evening meal on Sundays.")]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn what_a_dead_reader_had_stored_is_delivered_as_interrupted() {
    let mut pair = Pair::start().await;
    let _request = begin(&pair, &pair.other).await;
    pair.other.kill();
    assert_eq!(pair.owner.receipt("r").await["reason"], "restarted");
    pair.chat_shows(&["One.", "Two.", INTERRUPTED]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_node_that_stops_hands_its_accounts_over_while_it_still_reads() {
    let mut pair = Pair::start().await;
    let request = begin(&pair, &pair.owner).await;
    pair.owner.signal("TERM");
    pair.other.comes_to_own(TELEGRAM).await;
    assert_eq!(pair.owner.get("/readyz").await.json, json!({ "status": "unavailable", "reason": "busy" }));
    finish(&pair, request).await;
    assert!(pair.owner.exited().await.success());
    assert_eq!(pair.database.select("SELECT host FROM tutur_nodes").await.len(), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_last_node_delivers_until_it_stops() {
    let mut pair = Pair::start().await;
    pair.other.stop().await;
    let request = begin(&pair, &pair.owner).await;
    pair.owner.signal("TERM");
    pair.owner.readiness_becomes(503).await;
    finish(&pair, request).await;
    assert!(pair.owner.exited().await.success());
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_node_that_wakes_sends_nothing_more_and_joins_again() {
    let pair = Pair::start().await;
    pair.platform.fail_next(&[CallKind::Send], Fault::Slow(Duration::from_secs(3)));
    let mut request = pair.owner.stream(POST, "r").await;
    request.chunk("One.\n\nTwo.\n\nThree.").await;
    request.chunk("").await;
    pair.chat_shows(&["One."]).await;
    eventually("the input", async || {
        pair.database.select("SELECT kind FROM tutur_records WHERE kind = 'complete'").await.pop()
    })
    .await;
    pair.owner.signal("STOP");
    let receipt = pair.other.receipt("r").await;
    assert_eq!((&receipt["status"], &receipt["uncertain"]), (&json!("delivered"), &json!(1)));

    pair.owner.signal("CONT");
    assert_eq!(request.answer().await.json, receipt);
    pair.owner.metric_reaches("tutur_leases_lost_total", 1.0).await;
    pair.owner.readiness_becomes(200).await;
    pair.owner.post(POST, "Four.").await.is("delivered");
    pair.chat_shows(&["One.", "One.", "Two.", "Three.", "Four."]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_owner_that_is_cut_off_stops_calling_before_it_is_replaced() {
    let pair = Pair::start_with("telegram", |config| {
        let account = &mut config["channels"]["telegram"];
        (account["blockStreaming"], account["nativeStreaming"]) = (false.into(), false.into());
    })
    .await;
    let calls = async || pair.owner.metric(r#"tutur_calls_total{channel="telegram",account="default"}"#).await;
    let mut request = pair.owner.stream(POST, "r").await;
    let write = async {
        loop {
            request.chunk("and more words that a preview shows ").await;
            tokio::time::sleep(Duration::from_millis(300)).await;
        }
    };
    let cut_off = async {
        pair.platform.until(|it| it.texts(CHAT).len() == 1).await;
        pair.owner.link.set(State::Silent);
        pair.other.comes_to_own(TELEGRAM).await;
        let before = calls().await;
        assert_eq!(pair.other.receipt("r").await["status"], "interrupted");
        tokio::time::sleep(Duration::from_secs(3)).await;
        assert_eq!(calls().await, before);
        pair.owner.post(POST, "New.").await.is_refused(429, "storage", "no answer");
    };
    tokio::select! { _ = write => {}, () = cut_off => {} }
    let shown = pair.platform.texts(CHAT);
    pair.owner.link.set(State::Open);
    request.answer().await.is("interrupted");
    pair.owner.readiness_becomes(200).await;
    assert_eq!(pair.platform.texts(CHAT), shown);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn streams_wait_for_a_database_that_is_away_for_longer_than_a_lease() {
    let pair = Pair::start().await;
    let mut request = begin(&pair, &pair.other).await;
    pair.database.stop("immediate");
    for node in [&pair.owner, &pair.other] {
        node.post(POST, "New.").await.is_refused(429, "storage", "the database cannot be used");
        node.get("/v1/replies/other").await.is_refused(429, "storage", "the database cannot be used");
        assert_eq!((node.get("/readyz").await.status, node.get("/healthz").await.status), (503, 200));
    }
    request.chunk("\n").await;
    tokio::time::sleep(Duration::from_secs(12)).await;
    assert!(!pair.owner.owns(TELEGRAM).await);
    pair.database.resume();
    finish(&pair, request).await;
    for node in [&pair.owner, &pair.other] {
        node.readiness_becomes(200).await;
        assert_eq!(node.metric("tutur_leases_lost_total").await, Some(0.0));
        assert!(!node.log().contains(postgres::PASSWORD));
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_node_stops_while_the_database_is_away() {
    let mut pair = Pair::start().await;
    pair.other.restart_with(&["--grace", "1"]).await;
    let _request = begin(&pair, &pair.other).await;
    pair.other.link.set(State::Silent);
    pair.other.stop().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_commit_whose_answer_is_lost_is_not_applied_twice() {
    let pair = Pair::start().await;
    let mut request = begin(&pair, &pair.other).await;
    pair.other.link.set(State::LoseAnswerTo("Once"));
    request.chunk("\n\nOnce.\n\nThree.").await;
    request.end().await.is("delivered");
    assert_eq!(*pair.other.link.state.borrow(), State::Open, "no answer was lost");
    pair.chat_shows(&["One.", "Two.", "Once.", "Three."]).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_node_gets_back_in_over_a_link_that_is_slow_to_connect() {
    let pair = Pair::start().await;
    pair.other.link.set(State::Reset);
    pair.other.readiness_becomes(503).await;
    pair.other.link.set(State::SlowToConnect(Duration::from_secs(4)));
    pair.other.readiness_becomes(200).await;
    let accepted = async || Some(pair.other.post(POST, "One.").await).filter(|answer| answer.status != 429);
    eventually("a reply to be taken", accepted).await.is("delivered");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_node_that_stops_takes_back_an_account_whose_next_owner_stops_too() {
    let mut pair = Pair::start().await;
    let request = begin(&pair, &pair.owner).await;
    pair.owner.signal("TERM");
    pair.other.comes_to_own(TELEGRAM).await;
    pair.other.kill();
    pair.database.execute("DELETE FROM tutur_nodes WHERE NOT is_leaving").await;
    finish(&pair, request).await;
    assert!(pair.owner.exited().await.success());
}

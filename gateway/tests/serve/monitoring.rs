//! Metrics, the log's advice, and the API's description.

use crate::http::CHUNKED;
use crate::support::{Gateway, eventually, simulator};
use crate::{CHAT, POST, chat_shows, start, telegram};
use serde_json::json;
use std::time::Duration;
use tutur::Format;
use tutur::channels::simulator::{CallOutcome, Fault};
use tutur::channels::{CallKind, platforms};

#[tokio::test]
async fn metrics_follow_the_replies() {
    let (telegram, gateway) = start(json!({})).await;
    let of = |name: &str, more: &str| format!(r#"tutur_{name}{{channel="telegram",account="default"{more}}}"#);
    gateway.post(POST, "One.").await.is("delivered");
    gateway.post(POST, "NO_REPLY").await.is("silent");
    telegram.fail_next(&[CallKind::Send], Fault::StoredThenDropped);
    assert_eq!(gateway.post(POST, "Two.").await.is("delivered")["uncertain"], 1);
    telegram.fail_next(&[CallKind::Send], Fault::RateLimited(Duration::from_secs(600)));
    gateway.post_as(&format!("{POST}&wait=false"), "held", "Three.").await.is_accepted("held");

    gateway.metric_reaches(&of("rate_limited_total", ""), 1.0).await;
    gateway.metric_reaches(&of("queue_depth", ""), 1.0).await;
    let calls = telegram.calls();
    assert!(calls.iter().all(|call| call.outcome != CallOutcome::RateLimited));
    let expected = [
        (of("replies_total", r#",status="delivered""#), 2),
        (of("replies_total", r#",status="silent""#), 1),
        (of("first_text_seconds_count", ""), 2),
        (of("uncertain_pieces_total", ""), 1),
        (of("calls_total", ""), calls.len()),
        ("tutur_open_replies".into(), 1),
        ("tutur_buffered_bytes".into(), "Three.".len()),
    ];
    for (series, value) in expected {
        assert_eq!(gateway.metric(&series).await, Some(value as f64), "{series}");
    }
    gateway.call("DELETE", "/v1/replies/held", &[], "").await.is("cancelled");
    assert_eq!(gateway.metric("tutur_open_replies").await, Some(0.0));
    assert_eq!(gateway.metric("tutur_buffered_bytes").await, Some(0.0));
}

#[tokio::test]
async fn the_description_matches_the_server() {
    let (_telegram, gateway) = start(json!({})).await;
    let document = gateway.get("/openapi.json").await.json;
    assert_eq!(document["info"]["version"], env!("CARGO_PKG_VERSION"));
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap().iter().filter(|(key, _)| *key != "parameters") {
            let answer = gateway.call(&method.to_uppercase(), &path.replace(['{', '}'], ""), &[], "").await;
            assert!(operation["responses"][answer.status.to_string()].is_object(), "{method} {path}: {answer:?}");
            let message = answer.json["error"]["message"].as_str().unwrap_or_default();
            assert!(!message.contains("no route") && !message.contains(" takes "), "{method} {path}: {message}");
        }
    }

    let parameters = document["paths"]["/v1/replies"]["post"]["parameters"].as_array().unwrap();
    let in_query = parameters.iter().filter(|parameter| parameter["in"] == "query");
    let described: Vec<_> = in_query.map(|parameter| parameter["name"].as_str().unwrap()).collect();
    let refusal = gateway.post("/v1/replies?zzz=1", "").await.text;
    assert_eq!(refusal.split('`').skip(3).step_by(2).collect::<Vec<_>>(), described);
    let choices = |name| &parameters.iter().find(|parameter| parameter["name"] == name).unwrap()["schema"]["enum"];
    assert_eq!(choices("format"), &Format::ALL.iter().map(|format| format.as_str()).collect::<serde_json::Value>());
    let channels = platforms().iter().map(|platform| platform.id()).chain(["terminal"]);
    assert_eq!(choices("channel"), &channels.collect::<serde_json::Value>());

    let receipt = gateway.post(POST, "Hello").await.json;
    let fields: serde_json::Value = receipt.as_object().unwrap().keys().cloned().collect();
    assert_eq!(document["components"]["schemas"]["Receipt"]["required"], fields);
}

#[tokio::test]
async fn json_without_a_format_is_delivered_as_it_is_and_logs_one_hint() {
    let body = r#"{"text":"pears"}"#;
    for content_type in ["application/json", "Application/X-NDJSON; charset=utf-8", "text/event-stream"] {
        let (telegram, gateway) = start(json!({})).await;
        let header = format!("Content-Type: {content_type}");
        let hints = || gateway.log().matches("with no `format`").count();
        gateway.call("POST", POST, &["Content-Type: text/plain"], body).await.is("delivered");
        gateway.call("POST", &format!("{POST}&format=text"), &[&header], body).await.is("delivered");
        assert_eq!(hints(), 0);
        for _ in 0..2 {
            gateway.call("POST", POST, &[&header], body).await.is("delivered");
        }
        assert_eq!(telegram.texts(CHAT), [body; 4]);
        assert_eq!((hints(), gateway.log().contains("pears")), (1, false), "{content_type}");
    }
}

#[tokio::test]
async fn a_bot_that_cannot_work_is_logged_at_the_start_and_at_a_reload() {
    let (_whatsapp, mut channel) = simulator("whatsapp").await;
    (channel["receive"], channel["appSecret"]) = (true.into(), json!(null));
    let gateway = Gateway::start(json!({ "channels": { "whatsapp": channel } })).await;
    gateway.logged("WARN whatsapp account `default` has `receive: true`, but cannot receive messages").await;
    let agent = json!({ "id": "a", "backend": { "api": "events", "url": channel["apiRoot"] } });
    gateway.reload(json!({ "agents": { "list": [agent] } })).await;
    gateway.logged("WARN agent `a` has a backend but no binding").await;
}

#[tokio::test]
async fn an_account_is_unhealthy_while_its_calls_keep_failing() {
    const HEALTHY: &str = r#"tutur_account_healthy{channel="telegram",account="default"}"#;
    let (telegram, gateway) = start(json!({})).await;
    assert_eq!(gateway.metric(HEALTHY).await, Some(1.0));
    telegram.down_for(Duration::from_hours(1));
    gateway.post_as(&format!("{POST}&wait=false"), "r", "One.").await.is_accepted("r");
    gateway.metric_reaches(HEALTHY, 0.0).await;
    telegram.down_for(Duration::ZERO);
    assert_eq!(gateway.receipt("r").await["status"], "delivered");
    assert_eq!(gateway.metric(HEALTHY).await, Some(1.0));
}

#[tokio::test]
async fn readiness_needs_no_token_and_fails_once_the_gateway_stops_taking_replies() {
    const TOKEN: &str = "a-token-of-the-gateway";
    let (telegram, mut gateway) = start(json!({ "token": TOKEN })).await;
    assert_eq!((gateway.get("/readyz").await.status, gateway.get("/metrics").await.status), (200, 401));
    let mut open = gateway.begin("POST", POST, &[CHUNKED, &format!("Authorization: Bearer {TOKEN}")]).await;
    open.chunk("One.\n\nTwo").await;
    chat_shows(&telegram, &["One."]).await;
    gateway.signal("TERM");
    let failing = async || Some(gateway.get("/readyz").await).filter(|answer| answer.status != 200);
    let answer = eventually("/readyz to fail", failing).await;
    assert_eq!((answer.status, answer.json), (503, json!({ "status": "unavailable", "reason": "busy" })));
    open.end().await.is("delivered");
    assert!(gateway.exited().await.success());
}

#[tokio::test]
async fn a_log_in_json_has_an_object_on_every_line_and_no_text_of_a_reply() {
    let (_telegram, config) = telegram().await;
    let mut gateway = Gateway::start_with(config, &["--log-format", "json", "-v"]).await;
    gateway.post_as(POST, "r", "Goats.").await.is("delivered");
    gateway.write_config(json!({ "channels": { "telegram": { "botTokn": 1 } } }));
    gateway.logged("botTokn").await;
    gateway.stop().await;
    let log = gateway.log();
    let lines: Vec<serde_json::Value> = log.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    assert!(lines.iter().all(|line| ["timestamp", "level", "message"].iter().all(|key| line[key].is_string())));
    assert!(lines.iter().any(|line| line["span"]["reply"] == "r" && line["span"]["channel"] == "telegram"), "{log}");
    assert!(!log.contains("Goats"));

    let refused = gateway.command(&["serve", "--log-format", "json"]).output().unwrap();
    let line: serde_json::Value = serde_json::from_slice(&refused.stderr).unwrap();
    assert!(line["level"] == "ERROR" && line["message"].as_str().unwrap().contains("botTokn"), "{line}");
}

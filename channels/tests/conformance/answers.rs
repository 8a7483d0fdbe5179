//! Answers that the simulators never give: rare errors, and servers that are not the platform.

use crate::rig::{Rig, kind};
use serde_json::{Value, json};
use std::time::Duration;
use tutur_channels::FailureKind::{self, *};

on_every_platform!(tokio::test, http:
    a_success_that_cannot_be_read_is_uncertain,
    a_redirect_is_not_followed,
    an_echo_of_the_secrets_is_cleaned,
    a_senseless_wait_is_harmless,
);

async fn a_success_that_cannot_be_read_is_uncertain(mut rig: Rig) {
    for body in ["", "<html>Welcome</html>", "[]", "7", "{}", r#"{"ok":true,"result":{}}"#, r#"{"ok":true,"resu"#] {
        rig.answer_with("200 OK", body).await;
        assert_eq!(kind(rig.send("text").await), Uncertain, "{body}");
    }
}

async fn a_redirect_is_not_followed(mut rig: Rig) {
    rig.answer_with(&format!("307 Moved\r\nlocation: {}/", rig.root), "").await;
    assert_eq!(kind(rig.send("text").await), Permanent("refused"));
}

async fn an_echo_of_the_secrets_is_cleaned(mut rig: Rig) {
    let is_secret =
        |name| rig.simulator.platform().credentials().iter().any(|key| key.name() == name && key.is_secret());
    let credentials = rig.simulator.credentials("").into_iter().filter(|(name, _)| is_secret(*name));
    let echo: String = credentials.map(|(_, secret)| format!(" {secret} {}", secret.replace(':', "%3a"))).collect();
    let echo = format!("echo ROOT/path{echo}\nforged line{}", "!".repeat(5000));
    let error = if rig.is(&["slack", "matrix"]) { json!(echo) } else { json!({ "message": echo }) };
    let body = json!({ "description": echo, "message": echo, "msg": echo, "error": error }).to_string();
    for status in ["400 Bad", "401 No", "500 Oops"] {
        rig.answer_with(status, &body).await;
        let failure = rig.send("text").await.unwrap_err();
        let shown = format!("{failure} {failure:?}");
        assert!(shown.contains("echo") && shown.len() < 1000, "{shown}");
        assert!(!["simulated", "127.0.0.1", "\n"].iter().any(|part| shown.contains(part)), "{shown}");
    }
}

async fn a_senseless_wait_is_harmless(mut rig: Rig) {
    for wait in ["-1", "1e300", "NaN", "soon", "99999999999999"] {
        rig.answer_with(&format!("429 Slow\r\nretry-after: {wait}"), "{}").await;
        let (ChatLimited(wait) | AccountLimited(wait)) = kind(rig.send("text").await) else { panic!("{wait}") };
        assert!(wait <= Some(Duration::from_secs(86_400)));
    }
}

async fn check(platform: &'static str, cases: impl IntoIterator<Item = (u16, Value, FailureKind)>) {
    let mut rig = Rig::http(platform).await;
    for (status, body, class) in cases {
        rig.answer_with(&format!("{status} Status"), &body.to_string()).await;
        assert_eq!(kind(rig.send("text").await), class, "{body}");
    }
}

#[tokio::test]
async fn telegram_errors() {
    let cases = [
        (400, "Bad Request: ENTITIES_TOO_LONG", Markup),
        (400, "Bad Request: message can't be edited", MessageGone),
        (400, "Bad Request: message can't be deleted", Permanent("refused")),
        (400, "Bad Request: text is too long", TooLong),
        (400, "Bad Request: text must be non-empty", Empty),
        (400, "Bad Request: message to be replied not found", QuoteMissing),
        (400, "Bad Request: TOPIC_CLOSED", Permanent("thread_not_found")),
        (400, "Bad Request: not enough rights to send text messages to the chat", Permanent("forbidden")),
        (403, "Forbidden: user is deactivated", Permanent("blocked")),
        (403, "Forbidden: bot can't initiate conversation with a user", Permanent("forbidden")),
        (404, "Not Found: method not found", Unsupported),
        (404, "Not Found", Permanent("unauthorized")),
        (409, "Conflict: terminated by other getUpdates request", Transient),
        (400, "Bad Request: something new", Permanent("refused")),
    ];
    check("telegram", cases.map(|(status, text, class)| (status, json!({ "description": text }), class))).await;
    check("telegram", [(400, json!({ "parameters": { "migrate_to_chat_id": -1009 } }), Moved("-1009".into()))]).await;
}

#[tokio::test]
async fn discord_errors() {
    let wait = Some(Duration::from_millis(1250));
    let cases = [
        (429, json!({ "retry_after": 1.25, "global": true }), AccountLimited(wait)),
        (429, json!({ "retry_after": 1.25, "code": 20016 }), ChatLimited(wait)),
        (429, Value::Null, AccountLimited(None)),
        (429, json!({ "code": 30046 }), MessageGone),
        (400, json!({ "code": 160002 }), QuoteMissing),
        (400, json!({ "code": 50035, "errors": { "nonce": {} } }), Permanent("refused")),
        (403, json!({ "code": 50013 }), Permanent("forbidden")),
        (400, json!({ "code": 50083 }), Permanent("thread_not_found")),
        (413, Value::Null, Media),
    ];
    check("discord", cases).await;
}

#[tokio::test]
async fn slack_errors() {
    let cases = [
        ("fatal_error", Uncertain),
        ("service_unavailable", Transient),
        ("message_limit_exceeded", AccountLimited(None)),
        ("edit_window_closed", MessageGone),
        ("stopped_by_user", Stopped),
        ("cannot_reply_to_message", Permanent("thread_not_found")),
        ("missing_scope", Permanent("forbidden")),
        ("token_revoked", Permanent("unauthorized")),
        ("something_new", Permanent("refused")),
    ];
    check("slack", cases.map(|(error, class)| (200, json!({ "ok": false, "error": error }), class))).await;
}

#[tokio::test]
async fn whatsapp_errors() {
    let cases = [
        (130429, AccountLimited(None)),
        (131016, Transient),
        (131052, Media),
        (131030, Permanent("forbidden")),
        (368, Permanent("blocked")),
        (0, Permanent("unauthorized")),
        (131008, Permanent("refused")),
    ];
    check("whatsapp", cases.map(|(code, class)| (400, json!({ "error": { "code": code } }), class))).await;
}

#[tokio::test]
async fn signal_errors() {
    let failed = |code, result| json!({ "error": { "code": code, "data": { "response": { "results": [result] } } } });
    let cases = [
        (failed(-1, json!({ "type": "NETWORK_FAILURE" })), Transient),
        (failed(-5, json!({ "type": "RATE_LIMIT_FAILURE", "token": "t" })), Permanent("blocked")),
        (json!({ "error": { "code": -3 } }), Transient),
        (json!({ "result": { "timestamp": 1, "results": [{ "type": "IDENTITY_FAILURE" }] } }), Permanent("forbidden")),
    ];
    check("signal", cases.map(|(body, class)| (200, body, class))).await;

    let mut rig = Rig::http("signal").await;
    let results = json!([{ "type": "NETWORK_FAILURE" }, { "type": "SUCCESS" }]);
    rig.answer_with("200 OK", &json!({ "result": { "timestamp": 5, "results": results } }).to_string()).await;
    assert_eq!(rig.sent("reaches some of a group").await.as_str(), "5");
}

#[tokio::test]
async fn matrix_errors() {
    let limited = json!({ "errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 1500 });
    let cases = [
        (429, limited, AccountLimited(Some(Duration::from_millis(1500)))),
        (401, json!({ "errcode": "M_USER_LOCKED" }), Permanent("blocked")),
        (400, json!({ "errcode": "M_BAD_JSON" }), Permanent("refused")),
    ];
    check("matrix", cases).await;
}

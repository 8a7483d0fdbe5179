//! Requests that are wrong.

use crate::{CHAT, POST, lines, start};
use serde_json::json;
use std::fs;

#[tokio::test]
async fn a_wrong_head_is_refused_before_the_body_and_before_any_call() {
    let (telegram, gateway) = start(json!({})).await;
    let with = |more: &str| format!("{POST}&{more}");
    let long_key = format!("Idempotency-Key: {}", "k".repeat(257));
    let cases: [(String, &[&str], _, _); 17] = [
        ("/v1/replies?to=1".into(), &[], "bad_request", "`channel` is missing"),
        ("/v1/replies?channel=telegram".into(), &[], "bad_request", "`to` is missing"),
        (with("reply_to=4"), &[], "bad_request", "did you mean `replyTo`"),
        (with("to=5"), &[], "bad_request", "`to` is given twice"),
        (with("thread="), &[], "bad_request", "`thread` is empty"),
        (with("thread=%FF"), &[], "bad_request", "UTF-8"),
        (with("thread=a%0Ab"), &[], "bad_request", "control characters"),
        (with("format=xml"), &[], "bad_request", "openai-responses"),
        (with("wait=no"), &[], "bad_request", "`true` or `false`"),
        (POST.into(), &["Content-Encoding: gzip"], "bad_request", "gzip"),
        (POST.into(), &["Idempotency-Key: a", "Idempotency-Key: b"], "bad_request", "given twice"),
        (POST.into(), &["Idempotency-Key: "], "bad_input", "idempotency key"),
        (POST.into(), &[&long_key], "bad_input", "256 bytes"),
        ("/v1/replies?channel=telegran&to=1".into(), &[], "unknown_target", "`telegram`"),
        ("/v1/replies?channel=discord&to=1".into(), &[], "unknown_target", "discord"),
        (with("account=other"), &[], "unknown_target", "other"),
        (with("agent=nobody"), &[], "unknown_target", "nobody"),
    ];
    for (path, headers, code, cause) in cases {
        let mut request = gateway.begin("POST", &path, &[headers, &["Content-Length: 5"]].concat()).await;
        request.answer().await.is_refused(400, code, cause);
    }
    assert_eq!(telegram.calls(), []);
}

#[tokio::test]
async fn unknown_routes_methods_and_ids_are_json_errors() {
    let (_telegram, gateway) = start(json!({})).await;
    let cases = [
        ("GET", "/", "no route /"),
        ("POST", "/v1/reply", "no route /v1/reply"),
        ("GET", "/v1/replies/a/b", "no route"),
        ("GET", "/v1/replies", "takes POST, not GET"),
        ("PUT", "/v1/replies/a", "takes GET or DELETE"),
        ("POST", "/healthz", "takes GET"),
        ("DELETE", "/metrics", "takes GET"),
        ("GET", "/v1/replies/none", "no reply has the id `none`"),
        ("GET", "/v1/replies/%FF", "no reply has the id"),
        ("DELETE", "/v1/replies/none", "no reply has the id `none`"),
    ];
    for (method, path, cause) in cases {
        gateway.call(method, path, &[], "").await.is_refused(404, "not_found", cause);
    }
    gateway.get("/v1/replies/a?wait=true").await.is_refused(400, "bad_request", "takes none");
}

#[tokio::test]
async fn a_body_that_is_wrong_from_the_start_is_refused_and_keeps_its_key_free() {
    let (telegram, gateway) = start(json!({})).await;
    let cases: [(_, &[u8], _, _); 6] = [
        ("text", b"\xff", "bad_input", "line 1: the input is not valid UTF-8"),
        ("events", b"Hello\n", "bad_input", "line 1"),
        ("events", b"{\"type\":\"text_end\"}\n{\"type\":\"txt\"}\n", "bad_input", "line 2"),
        ("openai", b"Hello", "bad_input", "the format `text`"),
        ("anthropic", b"", "broken_off", "closing event"),
        ("ollama", b"{\"respon", "broken_off", "inside an event"),
    ];
    for (format, body, code, cause) in cases {
        for wait in [true, false] {
            let path = format!("{POST}&format={format}&wait={wait}");
            gateway.post_as(&path, "key", body).await.is_refused(400, code, cause);
        }
    }
    // The same once the reply is open.
    let mut request = gateway.stream(&format!("{POST}&format=events"), "key").await;
    gateway.metric_reaches("tutur_open_replies", 1.0).await;
    request.chunk("Hello\n").await;
    request.answer().await.is_refused(400, "bad_input", "line 1");

    assert_eq!(gateway.outbox_list().await, json!([]));
    gateway.post_as(POST, "key", "Right.").await.is("delivered");
    assert_eq!(telegram.texts(CHAT), ["Right."]);
}

#[tokio::test]
async fn a_media_path_must_lie_under_the_roots() {
    let (telegram, gateway) = start(json!({ "mediaRoots": ["media"] })).await;
    fs::create_dir(gateway.path("media")).unwrap();
    fs::write(gateway.path("media/report.txt"), "12345").unwrap();
    fs::write(gateway.path("private.txt"), "private").unwrap();
    std::os::unix::fs::symlink(gateway.path("private.txt"), gateway.path("media/link.txt")).unwrap();
    let post = async |name: &str| {
        let media = json!({ "type": "media", "path": gateway.path(name) });
        gateway.post(&format!("{POST}&format=events"), lines(&[media])).await
    };
    for name in ["private.txt", "media/../private.txt", "media/link.txt", "media/missing.txt"] {
        post(name).await.is_refused(403, "forbidden_path", "media roots");
    }
    post("media/report.txt").await.is("delivered");
    let [message] = &telegram.messages(CHAT)[..] else { panic!("{:?}", telegram.calls()) };
    let attachment = message.attachment.as_ref().unwrap();
    assert_eq!((attachment.name.as_str(), attachment.size), ("report.txt", Some(5)));
}

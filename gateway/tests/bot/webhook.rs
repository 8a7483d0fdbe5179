use crate::{Scene, WEBHOOK, client};
use serde_json::{Value, json};
use tutur::channels::simulator::Condition;

async fn refusal(response: reqwest::Response) -> (u16, String) {
    let (status, body) = (response.status().as_u16(), response.json::<Value>().await.unwrap());
    assert!(body["error"]["message"].is_string());
    (status, body["error"]["code"].as_str().unwrap().to_owned())
}

#[tokio::test]
async fn the_challenge_needs_the_verify_token_and_not_the_gateways() {
    let scene = Scene::start_with("whatsapp", |config| config["gateway"]["token"] = json!("not-needed")).await;
    let token = scene.config["channels"]["whatsapp"]["verifyToken"].as_str().unwrap();
    let get = async |path: &str, query: &[(&str, &str)]| {
        client().get(scene.gateway.url(path)).header("Host", "bot.example").query(query).send().await.unwrap()
    };
    let asked = [("hub.verify_token", token), ("hub.challenge", "<b>7</b>")];
    let response = get(WEBHOOK, &asked).await;
    assert_eq!(response.headers()["content-type"], "text/plain; charset=utf-8");
    assert_eq!(response.text().await.unwrap(), "<b>7</b>");

    assert_eq!(
        refusal(get(WEBHOOK, &[("hub.verify_token", "wrong"), asked[1]]).await).await,
        (403, "forbidden".into())
    );
    assert_eq!(refusal(get(WEBHOOK, &asked[..1]).await).await, (400, "bad_request".into()));
    assert_eq!(refusal(get("/v1/webhooks/whatsapp/other", &asked).await).await, (404, "not_found".into()));
}

#[tokio::test]
async fn a_changed_or_oversized_body_is_refused_and_not_answered() {
    let scene = Scene::start("whatsapp").await;
    scene.platform.user_says(scene.platform.private_chat(), "Genuine?");
    let mut webhook = scene.platform.take_webhook();
    webhook.body = webhook.body.replace("Genuine", "Changed");
    assert_eq!(refusal(scene.post(&webhook).await).await, (401, "unauthorized".into()));
    scene.gateway.logged("was not made with appSecret").await;
    webhook.body = " ".repeat((4 << 20) + 1);
    assert_eq!(refusal(scene.post(&webhook).await).await, (413, "too_large".into()));
    scene.exchange(&["Hello?"], "Hello.").await;
}

#[tokio::test]
async fn a_failure_that_comes_after_the_receipt_shows_beside_it_and_is_counted_once() {
    let mut scene = Scene::start("whatsapp").await;
    scene.platform.turn_on(Condition::WindowClosed);
    let url = scene.gateway.url("/v1/replies?channel=whatsapp&to=15555550101&format=text");
    let response = client().post(url).header("Idempotency-Key", "late").body("Hello").send().await.unwrap();
    let mut expected: Value = response.json().await.unwrap();
    assert_eq!((&expected["status"], expected.get("undelivered")), (&json!("delivered"), None));
    let webhook = scene.platform.take_webhook();
    for _ in 0..2 {
        assert_eq!(scene.post(&webhook).await.status(), 200);
    }
    let counted = r#"tutur_undelivered_total{channel="whatsapp",account="default"} 1"#;
    assert!(read(&scene, "/metrics").await.contains(counted));

    scene.gateway.restart().await;
    let receipt: Value = serde_json::from_str(&read(&scene, "/v1/replies/late").await).unwrap();
    let (id, error) = (&expected["messages"][0]["id"], &receipt["undelivered"][0]["error"]);
    assert!(error.as_str().unwrap().contains("24 hours"));
    expected["undelivered"] = json!([{ "id": id, "reason": "window_closed", "error": error }]);
    assert_eq!(receipt, expected);
}

#[tokio::test]
async fn a_body_counts_against_the_limit_on_buffered_bytes() {
    let limit = |config: &mut Value| config["gateway"]["limits"] = json!({ "bufferedBytes": 100_000 });
    let scene = Scene::start_with("whatsapp", limit).await;
    let mut webhook = scene.platform.take_webhook();
    webhook.body = " ".repeat(100_001);
    assert_eq!(refusal(scene.post(&webhook).await).await, (429, "busy".into()));
    assert!(read(&scene, "/metrics").await.contains("tutur_buffered_bytes 0"));
}

async fn read(scene: &Scene, path: &str) -> String {
    client().get(scene.gateway.url(path)).send().await.unwrap().text().await.unwrap()
}

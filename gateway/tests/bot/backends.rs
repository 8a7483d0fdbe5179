use crate::model::alternating;
use crate::{Scene, backend};
use serde_json::{Value, json};
use std::collections::HashMap;

const TURNS: [&str; 3] = ["When?", "At nine.", "Sure?"];

fn sse(payloads: &[Value]) -> String {
    payloads.iter().map(|payload| format!("data: {payload}\n\n")).collect()
}

fn lines(payloads: &[Value]) -> String {
    payloads.iter().map(|payload| format!("{payload}\n")).collect()
}

/// Asks twice of a backend whose `answer` thinks and then says "At nine.", and gives the second request.
async fn second_request(api: &str, extra_body: Value, answer: &str) -> (HashMap<String, String>, Value) {
    let scene = Scene::start_with("telegram", |config| {
        let backend = backend(config);
        *backend = json!({
            "api": api, "url": backend["url"], "model": "smol", "apiKey": "the-key", "system": "Be brief.",
            "maxTokens": 99, "headers": { "X-Team": "ferries", "Accept": "*/*" }, "extraBody": extra_body,
        });
    })
    .await;
    scene.say(TURNS[0]).await;
    scene.model.request().await.write(answer).await;
    scene.sees(TURNS[1]).await;
    scene.say(TURNS[2]).await;
    let request = scene.model.request().await;
    assert_eq!(scene.chat(), [TURNS[1]]);
    assert_eq!(request.line, "POST /ask HTTP/1.1");
    let headers = ["authorization", "x-team", "accept", "content-type"].map(|name| &request.headers[name]);
    assert_eq!(headers, ["Bearer the-key", "ferries", "*/*", "application/json"]);
    (request.headers, request.body)
}

fn after_system() -> Value {
    let mut turns = alternating(&TURNS);
    turns.as_array_mut().unwrap().insert(0, json!({ "role": "system", "content": "Be brief." }));
    turns
}

#[tokio::test]
async fn openai() {
    let answer = sse(&[json!({ "choices": [{ "index": 0, "delta": { "content": "<think>Hm.</think>At nine." } }] })]);
    let (_, body) = second_request("openai", json!({ "seed": 7, "model": null }), &(answer + "data: [DONE]\n\n")).await;
    assert_eq!(body, json!({ "messages": after_system(), "max_tokens": 99, "stream": true, "seed": 7 }));
}

#[tokio::test]
async fn openai_responses() {
    let answer = sse(&[
        json!({ "type": "response.reasoning_text.delta", "delta": "Hm." }),
        json!({ "type": "response.output_text.delta", "delta": "At nine." }),
        json!({ "type": "response.completed", "response": {} }),
    ]);
    let (_, body) = second_request("openai-responses", json!({ "store": false }), &answer).await;
    let mut input = alternating(&TURNS);
    input.as_array_mut().unwrap().iter_mut().for_each(|turn| turn["type"] = json!("message"));
    let wanted = json!({
        "model": "smol", "instructions": "Be brief.", "input": input, "max_output_tokens": 99,
        "stream": true, "store": false,
    });
    assert_eq!(body, wanted);
}

#[tokio::test]
async fn anthropic() {
    let delta = |delta| json!({ "type": "content_block_delta", "index": 0, "delta": delta });
    let answer = sse(&[
        delta(json!({ "type": "thinking_delta", "thinking": "Hm." })),
        delta(json!({ "type": "text_delta", "text": "At nine." })),
        json!({ "type": "message_stop" }),
    ]);
    let (headers, body) = second_request("anthropic", json!({}), &answer).await;
    let wanted = json!({
        "model": "smol", "system": "Be brief.", "messages": alternating(&TURNS), "max_tokens": 99, "stream": true,
    });
    assert_eq!((body, &*headers["anthropic-version"]), (wanted, "2026-10-21"));
}

#[tokio::test]
async fn ollama() {
    let answer = lines(&[
        json!({ "message": { "thinking": "Hm." }, "done": false }),
        json!({ "message": { "content": "At nine." }, "done": true }),
    ]);
    let (_, body) = second_request("ollama", json!({ "options": { "seed": 7 } }), &answer).await;
    let options = json!({ "num_predict": 99, "seed": 7 });
    assert_eq!(body, json!({ "model": "smol", "messages": after_system(), "options": options, "stream": true }));
}

#[tokio::test]
async fn events() {
    let answer = lines(&[
        json!({ "type": "reasoning_delta", "text": "Hm." }),
        json!({ "type": "text_delta", "text": "At nine." }),
    ]);
    let (_, body) = second_request("events", json!({}), &answer).await;
    let quoted = body["target"]["replyTo"].as_str().unwrap();
    let wanted = json!({
        "target": { "channel": "telegram", "account": "default", "chat": "424242", "replyTo": quoted, "sender": "424242" },
        "text": TURNS[2], "history": alternating(&TURNS[..2]), "model": "smol", "system": "Be brief.", "maxTokens": 99,
    });
    assert_eq!(body, wanted);
}

#[tokio::test]
async fn an_agent_may_send_only_files_under_the_media_roots() {
    let folder = tempfile::tempdir().unwrap();
    let (inside, outside) = (folder.path().join("shared/map.txt"), folder.path().join("private.txt"));
    std::fs::create_dir(folder.path().join("shared")).unwrap();
    [&inside, &outside].into_iter().for_each(|file| std::fs::write(file, "a file").unwrap());
    let scene = Scene::start_with("telegram", |config| {
        backend(config)["api"] = json!("events");
        config["gateway"]["mediaRoots"] = json!([inside.parent()]);
    })
    .await;
    for (path, shown) in [(&inside, "The map"), (&outside, "failed to answer")] {
        scene.say("A map, please").await;
        let media = json!({ "type": "media", "path": path, "caption": "The map" });
        scene.model.request().await.write(&lines(&[media])).await;
        scene.sees(shown).await;
    }
    let messages = scene.platform.messages(scene.platform.private_chat());
    let files: Vec<_> = messages.into_iter().filter_map(|message| Some(message.attachment?.name)).collect();
    assert_eq!(files, ["map.txt"]);
}

//! The page's server. The page itself is tested in a browser, by `.ci/steps/playground`.

use crate::support::simulator;
use crate::{Home, Process};
use serde_json::{Value, json};

struct Playground {
    home: Home,
    url: String,
    client: reqwest::Client,
    _process: Process,
}

impl Playground {
    async fn start() -> Self {
        let home = Home::new();
        let process = home.start_with("playground --listen 127.0.0.1:0", &[("SECRET", "hush")]);
        let url = process.printed("\n").await.split(' ').find(|word| word.starts_with("http")).unwrap().to_owned();
        Self { home, url, client: reqwest::Client::builder().no_proxy().build().unwrap(), _process: process }
    }

    fn post(&self) -> reqwest::RequestBuilder {
        self.client.post(format!("{}api/run", self.url))
    }

    async fn run(&self, fields: Value) -> Value {
        let mut setup =
            json!({ "reply": "Hello", "format": "text", "speed": 40, "channel": "telegram", "config": "{}" });
        setup.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.post().json(&setup).send().await.unwrap().json().await.unwrap()
    }
}

fn column(rows: &Value, name: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

#[tokio::test]
async fn cuts_repairs_merges_and_pauses_are_recorded() {
    let playground = Playground::start().await;
    let mut changes = json!({
        "blockStreaming": true,
        "blockStreamingChunk": { "minChars": 5, "maxChars": 30 },
        "blockStreamingCoalesce": "off",
        "humanDelay": { "mode": "custom", "minMs": 2000, "maxMs": 2000 },
    });
    let reply = "Run this.\n\n```js\nlet one = 1111;\nlet two = 2222;\n```";
    let recording = &playground.run(json!({ "reply": reply, "speed": 1000, "changes": changes })).await["recording"];
    let (cuts, first) = (&recording["cuts"], recording["firstText"].as_u64().unwrap());
    assert_eq!(column(cuts, "boundary"), json!(["paragraph", "code line", "end of text"]));
    assert_eq!(column(cuts, "messages"), json!([[1], [2], [3]]));
    assert_eq!(cuts[1]["parts"], json!(["", "```js\nlet one = 1111;", "\n```"]));
    assert_eq!(column(&recording["pauses"], "end"), json!([first + 2000, first + 4000]));

    changes["blockStreamingCoalesce"] = json!({ "minChars": 500 });
    let cuts = &playground.run(json!({ "reply": reply, "changes": changes })).await["recording"]["cuts"];
    assert_eq!(column(cuts, "merged"), json!([true, true, false]));
    assert_eq!(column(cuts, "messages"), json!([[1], [1], [1]]));
}

#[tokio::test]
async fn each_cut_names_the_setting_that_made_it() {
    let playground = Playground::start().await;
    let (lines, words) = ("- item\n".repeat(30), "word ".repeat(30));
    let code = format!("Run this.\n\n```\n{}```", "let one = 1;\n".repeat(7));
    let blocks = |min: u32, max: u32| {
        let chunk = json!({ "minChars": min, "maxChars": max });
        json!({ "blockStreaming": true, "blockStreamingChunk": chunk, "blockStreamingCoalesce": "off" })
    };
    let merged = |max: u32, idle: u32| {
        let coalesce = json!({ "minChars": 1, "maxChars": max, "idleMs": idle });
        json!({ "blockStreaming": true, "blockStreamingChunk.minChars": 2, "blockStreamingCoalesce": coalesce })
    };
    let mut packed = blocks(20, 100);
    packed["blockStreamingBreak"] = "message_end".into();
    let cause = |kind: &str, limit: u32| json!({ "kind": kind, "limit": limit });
    for (reply, changes, causes) in [
        (&*lines, json!({}), json!([cause("messageLines", 17)])),
        (&lines, json!({ "streamMode": "partial" }), json!([cause("messageLines", 17)])),
        (&lines, json!({ "textChunkLimit": 50 }), json!([cause("messageSize", 50)])),
        (&lines, blocks(1, 900), json!([cause("recutLines", 17)])),
        (&"a_b*c ".repeat(300), blocks(1, 2000), json!([cause("recutPlatformSize", 2000)])),
        (&words, blocks(20, 100), json!([cause("blockMax", 100)])),
        (&words, packed, json!([cause("blockMax", 100)])),
        (&words, blocks(200, 300), json!([cause("shortAtEnd", 200)])),
        (&code, blocks(50, 100), json!([cause("shortBeforeWhole", 100)])),
        (&code, blocks(5, 100), json!([cause("blockMin", 5)])),
        (&code, merged(200, 9000), json!([cause("blockMin", 2), { "kind": "merged" }])),
        (&code, merged(100, 9000), json!([cause("blockMin", 2), cause("mergeFull", 100)])),
        (&code, merged(200, 10), json!([cause("blockMin", 2), cause("mergeIdle", 10)])),
        (&code, json!({ "chunkMode": "newline" }), json!([{ "kind": "everyParagraph" }])),
    ] {
        let outcome = playground.run(json!({ "channel": "discord", "reply": reply, "changes": changes })).await;
        assert_eq!(outcome["recording"]["cuts"][0]["causes"], causes, "{changes} {}", outcome["error"]);
    }
}

#[tokio::test]
async fn a_change_is_written_to_the_layer_that_decides() {
    let playground = Playground::start().await;
    let config = |on_channel, on_account, on_agent| {
        format!(
            "{{ channels: {{ discord: {{ notify: {on_channel}, // mine
                 accounts: {{ a: {{ token: 't', sources: {on_account} }} }} }} }},
               agents: {{ list: [{{ id: 7, mentions: {on_agent},
                 backend: {{ api: 'events', url: 'http://127.0.0.1:1' }} }}] }},
               bindings: [{{ agentId: 7, match: {{ channel: 'discord' }} }}] }}"
        )
    };
    let changes = json!({ "notify": "first", "sources": "off", "mentions": "users", "richMessages": true });
    let setup = json!({ "channel": "discord", "config": config("'all'", "'list'", "'off'"), "changes": changes });
    let outcome = playground.run(setup).await;
    assert_eq!(outcome["config"], config("\"first\"", "\"off\"", "\"users\""));
    assert_eq!(outcome["explanation"]["settings"]["mentions"], json!({ "value": "users", "from": "agent" }));
    assert_eq!(column(&outcome["notes"], "key"), json!(["richMessages"]));
    assert!(outcome["storable"].as_str().unwrap().contains("token: \"${DISCORD_BOT_TOKEN}\", sources: \"off\""));
}

#[tokio::test]
async fn a_reply_in_another_format_is_recognised() {
    let playground = Playground::start().await;
    let (events, openai) =
        (r#"{"type":"text_delta","text":"Hi"}"#, r#"data: {"choices":[{"delta":{"content":"Hi"}}]}"#);
    for (reply, format, better) in [
        ("[A link](https://example.org)", "events", json!("text")),
        (events, "text", json!("events")),
        (openai, "events", json!("openai")),
        (events, "events", Value::Null),
        (r#"{"type":"text_del"#, "events", Value::Null),
        (r#"{"an":"answer"}"#, "text", Value::Null),
    ] {
        assert_eq!(
            playground.run(json!({ "reply": reply, "format": format })).await["betterFormat"],
            better,
            "{reply}"
        );
    }
}

#[tokio::test]
async fn a_bad_config_gets_the_message_of_config_check() {
    let playground = Playground::start().await;
    for config in [
        "{ channels: ",
        "{ blockStreamingDefault: 'on' }",
        "{ channels: { whatsapp: { streamMode: 'partial', accessToken: 't' }, telegram: { chunkMod: 1 } } }",
        "{ agents: { defaults: { blockStreamingChunk: { minChars: 9, maxChars: 5 } } } }",
    ] {
        playground.home.write("tutur.json5", config);
        let check = playground.home.run("config check", "").await.stderr;
        let outcome = playground.run(json!({ "config": config })).await;
        assert_eq!(format!("error: {}\n", outcome["error"].as_str().unwrap()), check);
        assert_eq!((&outcome["config"], &outcome["recording"]), (&Value::Null, &Value::Null));
    }
}

#[tokio::test]
async fn it_reaches_no_account_variable_or_file() {
    let playground = Playground::start().await;
    let (account, mut channel) = simulator("telegram").await;
    channel["interruptedNotice"] = "${SECRET}".into();
    playground.home.write("private.txt", "hush");
    let outcome = playground
        .run(json!({
            "config": json!({ "channels": { "telegram": channel } }).to_string(),
            "format": "events",
            "reply": "{\"type\":\"text_delta\",\"text\":\"Hi\"}\n{\"type\":\"media\",\"path\":\"private.txt\"}",
        }))
        .await;
    let receipt = &outcome["recording"]["receipt"];
    assert!(receipt["status"] == "interrupted" && receipt["error"].as_str().unwrap().contains("line 2"), "{outcome}");
    assert!(outcome["recording"].to_string().contains("${SECRET}") && !outcome.to_string().contains("hush"));
    assert_eq!(account.calls(), []);
}

#[tokio::test]
async fn the_work_of_a_request_is_bounded() {
    let playground = Playground::start().await;
    let day = json!({ "mode": "custom", "minMs": 86_400_000, "maxMs": 86_400_000 });
    let paused = json!({ "blockStreaming": true, "chunkMode": "newline", "humanDelay": day });
    let cases = [
        (json!({ "reply": "a".repeat(50_001) }), "50000 at most"),
        (json!({ "speed": 0 }), "the speed must be"),
        (json!({ "channel": "terminal" }), "no simulator"),
        (json!({ "reply": "a ".repeat(2500), "changes": { "textChunkLimit": 2 } }), "more than 2000 calls"),
        (json!({ "reply": "a\n\nb", "changes": paused }), "more than 1 h"),
    ];
    for (fields, cause) in cases {
        let outcome = playground.run(fields).await;
        assert!(outcome["error"].as_str().is_some_and(|error| error.contains(cause)), "{cause}: {}", outcome["error"]);
    }
}

#[tokio::test]
async fn only_its_own_page_is_served() {
    let playground = Playground::start().await;
    let page = playground.client.get(&playground.url).send().await.unwrap();
    assert!(page.headers()["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
    for (name, value) in [("origin", "http://elsewhere.example"), ("host", "elsewhere.example")] {
        assert_eq!(playground.post().header(name, value).body("{}").send().await.unwrap().status(), 403);
    }
    assert_eq!(playground.post().body("{").send().await.unwrap().status(), 400);
}

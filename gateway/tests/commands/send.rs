use crate::support::{eventually, simulator};
use crate::{Home, letters};
use pulldown_cmark::{Event, Parser};
use serde_json::{Value, json};
use std::path::Path;
use tutur::channels::simulator::{CallOutcome, Fault, Simulator};
use tutur::channels::{CallKind, platforms};

const GROUP: &str = "-100123";
const SEND: &str = "send --channel telegram --to -100123";

async fn telegram(settings: Value) -> (Simulator, Home) {
    let (simulator, mut channel) = simulator("telegram").await;
    channel.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    (simulator, Home::with_channel("telegram", &channel))
}

/// The letters of a Markdown text that a reader sees. List numbers are left out.
fn read_aloud(markdown: &str) -> String {
    let texts = Parser::new(markdown).filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => Some(text.to_string()),
        _ => None,
    });
    without_digits(&texts.collect::<String>())
}

fn without_digits(text: &str) -> String {
    letters(text).replace(|c: char| c.is_ascii_digit(), "")
}

#[tokio::test]
async fn recorded_streams_arrive_whole_and_once_on_every_path() {
    let blocks = json!({
        "blockStreaming": true,
        "blockStreamingChunk": { "minChars": 20, "maxChars": 200 },
        "blockStreamingCoalesce": "off",
    });
    for settings in [json!({ "streamMode": "partial" }), blocks, json!({ "streamMode": "off" })] {
        for name in ["openai-chat", "openai-chat-length", "openai-chat-unicode"] {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/streams").join(name);
            let read = |extension| std::fs::read_to_string(path.with_extension(extension)).unwrap();
            let (simulator, home) = telegram(settings.clone()).await;
            let run = home.run(&format!("{SEND} --format openai --json"), read("sse")).await;

            let (receipt, messages) = (run.receipt(), simulator.messages(GROUP));
            assert_eq!((run.status, &receipt["status"]), (Some(0), &json!("delivered")), "{name} {settings}");
            assert_eq!(receipt["messages"], messages.iter().map(|it| json!({ "id": it.id })).collect::<Value>());
            assert_eq!(without_digits(&simulator.texts(GROUP).concat()), read_aloud(&read("txt")), "{name} {settings}");
            assert!(simulator.calls().iter().all(|call| call.outcome == CallOutcome::Ok));
        }
    }
}

#[tokio::test]
async fn a_file_reaches_every_platform() {
    for platform in platforms() {
        let (simulator, channel) = simulator(platform.id()).await;
        let home = Home::with_channel(platform.id(), &channel);
        home.write("reply.md", "Ripe **pears**.");
        let arguments = format!("send reply.md --channel {} --to {}", platform.id(), simulator.private_chat());
        assert_eq!(home.run(&arguments, "").await.success(), "");
        assert_eq!(simulator.texts(simulator.private_chat()), ["Ripe pears."]);
    }
}

#[tokio::test]
async fn the_account_agent_thread_and_quote_are_used() {
    let (simulator, account) = simulator("telegram").await;
    let other = json!({ "botToken": "1:other", "apiRoot": account["apiRoot"] });
    let config = json!({
        "agents": { "list": [{ "id": "terse", "chunkMode": "newline" }] },
        "channels": { "telegram": { "accounts": { "default": other, "alerts": account } } },
    });
    let home = Home::new();
    home.write("other.json", config.to_string());
    let arguments = format!("{SEND} --config other.json --account alerts --agent terse --thread 7 --reply-to 41");
    home.run(&arguments, "Fig.\n\nPlum.").await.success();
    let messages = simulator.messages(GROUP);
    let seen: Vec<_> = messages.iter().map(|it| (&*it.text, it.thread.as_deref(), it.quote.as_deref())).collect();
    assert_eq!(seen, [("Fig.", Some("7"), Some("41")), ("Plum.", Some("7"), None)]);
}

#[tokio::test]
async fn the_sender_and_team_reach_a_slack_stream() {
    let (simulator, mut channel) = simulator("slack").await;
    (channel["streamMode"], channel["nativeStreaming"]) = ("partial".into(), true.into());
    let home = Home::with_channel("slack", &channel);
    let place = format!("--to {} --thread {}", simulator.group(), simulator.thread().unwrap());
    let mut send = home.start(&format!("send --channel slack {place} --sender U777 --team T888"));
    send.write("A sentence that is long enough to be shown at once. ");
    let started = async || simulator.calls().into_iter().find(|call| call.kind == CallKind::StreamStart);
    let body = eventually("a stream", started).await.body;
    assert!(body.contains("U777") && body.contains("T888"), "{body}");
}

#[tokio::test]
async fn with_no_channel_it_prints() {
    let home = Home::new();
    assert_eq!(home.run("send", "<think>Hm.</think>Seven.").await.success(), "Seven.\n");
    assert_eq!(home.run("send -", "NO_REPLY").await.success(), "");
    for arguments in ["send --json", "send --channel terminal --json"] {
        let run = home.run(arguments, "Seven.").await;
        assert_eq!((&run.receipt()["status"], &*run.stderr), (&json!("delivered"), "Seven.\n"), "{arguments}");
    }
}

#[tokio::test]
async fn attachments_are_read_from_any_path() {
    let (simulator, home) = telegram(json!({})).await;
    home.write("notes.pdf", "12345");
    home.run(&format!("{SEND} --format events"), r#"{"type":"media","path":"notes.pdf"}"#).await.success();
    assert_eq!(simulator.messages(GROUP)[0].attachment.as_ref().unwrap().size, Some(5));
}

#[tokio::test]
async fn text_before_bad_input_is_delivered() {
    let cases: [(&str, &[u8], &str); 2] = [
        ("text", b"Step one\n\xff", "UTF-8"),
        ("events", b"{\"type\":\"text_delta\",\"text\":\"Step one\"}\n{oops\n", "invalid JSON"),
    ];
    for (format, input, cause) in cases {
        let (simulator, home) = telegram(json!({})).await;
        let run = home.run(&format!("{SEND} --json --format {format}"), input).await;
        run.says_once(1, &["line 2", cause]);
        assert_eq!(run.receipt()["status"], "interrupted");
        assert_eq!(simulator.texts(GROUP), ["Step one", "(cut short)"]);
    }
}

#[tokio::test]
async fn bad_usage_is_told_once_and_sends_nothing() {
    let (simulator, home) = telegram(json!({})).await;
    let cases = [
        (format!("{SEND} --account nope"), "no account `nope`"),
        (format!("{SEND} --agent nope"), "`nope`"),
        (format!("{SEND} missing.md"), "cannot read missing.md"),
        (format!("{SEND} ."), "is a directory"),
        (format!("{SEND} --config missing.json"), "missing.json"),
        ("send --channel telegarm --to 1".into(), "`telegram`"),
        ("send --channel discord --to 1".into(), "discord has no account"),
        ("send --channel telegram".into(), "--to"),
    ];
    for (arguments, cause) in cases {
        let run = home.run(&arguments, "Hello").await;
        run.says_once(2, &[cause]);
        assert_eq!(run.stdout, "");
    }
    assert_eq!(simulator.calls(), []);
}

#[tokio::test]
async fn a_refused_token_is_told_once_and_never_shown() {
    let (_simulator, home) = telegram(json!({ "botToken": "99:hush" })).await;
    let run = home.run(&format!("{SEND} --json"), "Hello").await;
    run.says_once(1, &["failed (unauthorized)", "botToken"]);
    assert_eq!(run.receipt()["status"], "failed");
    let traced = home.run(&format!("{SEND} --json -vvv"), "Hello").await;
    assert!(![run.stdout, run.stderr, traced.stdout, traced.stderr].concat().contains("hush"));
}

#[tokio::test]
async fn a_dropped_connection_does_not_show_the_token() {
    let (simulator, home) = telegram(json!({})).await;
    simulator.fail_next(&[CallKind::Send], Fault::Dropped);
    let run = home.run(&format!("{SEND} --json -vvv"), "Hello").await;
    assert_eq!((&run.receipt()["uncertain"], run.status), (&json!(1), Some(0)));
    let (_, token) = simulator.credentials("").into_iter().find(|(key, _)| *key == "botToken").unwrap();
    assert!(run.stderr.contains("WARN") && !(run.stdout + &run.stderr).contains(&token));
}

#[tokio::test]
async fn it_exits_when_the_reply_ends_though_the_input_stays_open() {
    let (simulator, home) = telegram(json!({})).await;
    let mut send = home.start(&format!("{SEND} --format openai"));
    send.write("data: {\"choices\":[{\"delta\":{\"content\":\"Done.\"}}]}\n\ndata: [DONE]\n\n");
    send.ended().await.success();
    assert_eq!(simulator.texts(GROUP), ["Done."]);

    simulator.fail_next(&[CallKind::Send], Fault::Blocked);
    let mut send = home.start(SEND);
    send.write("A sentence that is long enough to be shown at once. ");
    send.ended().await.says_once(1, &["failed (blocked)"]);
}

#[cfg(unix)]
#[tokio::test]
async fn text_shows_as_it_arrives_and_ctrl_c_gives_a_receipt() {
    let (simulator, home) = telegram(json!({})).await;
    let mut send = home.start(&format!("{SEND} --json"));
    send.write("A sentence that is long enough to be shown at once. ");
    let shown = eventually("the preview", async || simulator.messages(GROUP).pop()).await;
    send.press_ctrl_c();
    let run = send.ended().await;
    run.says_once(1, &["cancelled"]);
    assert_eq!(run.receipt()["messages"], json!([{ "id": shown.id }]));
    assert_eq!(simulator.texts(GROUP), [shown.text]);
}

#[tokio::test]
async fn a_question_is_sent_as_a_list_and_nothing_waits_for_its_answer() {
    let line =
        r#"{"type":"ask","id":"q","text":"Pay?","choices":[{"id":"y","label":"Pay"},{"id":"n","label":"Wait"}]}"#;
    let (simulator, home) = telegram(json!({ "receive": true })).await;
    let run = home.run(&format!("{SEND} --format events"), line).await;
    assert!(run.status == Some(0) && run.stderr.contains("sent as text"), "{}", run.stderr);
    assert_eq!(simulator.texts(GROUP), ["Pay?\n\n1. Pay\n2. Wait"]);
    assert_eq!(home.run("send --format events", line).await.stdout, "Pay?\n\n1. Pay\n2. Wait\n");
}

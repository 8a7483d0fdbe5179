use crate::{Home, Run, fixture};
use serde_json::{Value, json};

/// The converted config and the notes, once `check` has accepted it.
fn checked(home: &Home, run: Run) -> (Value, String) {
    let notes = run.stderr.clone();
    let text = run.success();
    home.write("tutur.json5", &text);
    home.run("config check").success();
    assert!(!notes.contains("hush"), "{notes}");
    (json5::from_str(&text).unwrap(), notes)
}

fn import(text: &str) -> (Value, String) {
    let home = Home::with("openclaw.json", text);
    checked(&home, home.run("config import openclaw.json"))
}

#[test]
fn a_config_with_includes_and_both_spellings() {
    let home = Home::new();
    let (ours, notes) = checked(&home, Run::of(home.command("config import").arg(fixture("openclaw/openclaw.json"))));
    let backend = json!({ "api": "openai", "url": "http://127.0.0.1:9/v1/chat/completions", "model": "smol", "apiKey": "${BOT}" });
    let agents = json!({
        "defaults": { "blockStreamingDefault": "on", "blockStreamingCoalesce": { "idleMs": 0 } },
        "list": [{ "id": "home", "humanDelay": { "mode": "natural" }, "reasoning": "stream", "backend": backend }, { "id": "work" }],
    });
    let channels = json!({
        "telegram": {
            "botToken": "${BOT}", "streamMode": "block", "draftChunk": { "minChars": 50, "maxChars": 400 },
            "allowFrom": ["1", 2], "accounts": { "ops": { "allowFrom": [] } },
        },
        "slack": {
            "botToken": "xoxb-1", "blockStreaming": false, "streamMode": "progress", "replyToMode": "first",
            "nativeStreaming": true,
        },
        "signal": { "httpUrl": "http://127.0.0.1:9", "account": "+15550101" },
        "discord": {
            "token": "${BOT}", "blockStreaming": true, "blockStreamingCoalesce": { "minChars": 100, "idleMs": 250 },
            "chunkMode": "newline", "linkPreview": false,
        },
        "whatsapp": { "chunkMode": "newline", "allowFrom": ["+15550100"] },
    });
    let bindings = json!([{ "agentId": "home", "match": { "channel": "telegram", "accountId": "default" } }]);
    assert_eq!(ours, json!({ "agents": agents, "channels": channels, "bindings": bindings }));

    let (left_out, differences) = notes.split_once("Different here:").unwrap();
    for expected in [
        "\n  gateway\n",
        "\n  env: Tutur reads only its own environment",
        "\n  agents.defaults.workspace\n",
        "\n  agents.entries.work.model\n",
        "\n  channels.telegram.streaming.preview.toolProgress\n",
        "\n  channels.telegram.accounts.ops.botToken: Tutur has no secret providers",
        "\n  channels.whatsapp.streaming.mode: whatsapp cannot edit messages",
        "\n  channels.irc: Tutur has no such channel",
        "\n  channels.matrix: it is not enabled",
        "\n  bindings[0]: Tutur binds whole accounts",
        "\n  bindings[1]: agent `work` cannot answer",
    ] {
        assert!(left_out.contains(expected), "{expected} in {notes}");
    }
    assert!(!left_out.contains("channels.discord") && !left_out.contains("channels.slack"), "{notes}");
    for expected in
        ["idleMs: in OpenClaw 0 turns the timer off", "whatsapp: in OpenClaw this is a linked phone", "`batched`"]
    {
        assert!(differences.contains(expected), "{expected} in {notes}");
    }
}

#[test]
fn other_forms_of_the_same_keys() {
    for (theirs, pointer, expected) in [
        ("channels: { slack: { streaming: true } }", "/channels/slack/streamMode", json!("partial")),
        ("channels: { telegram: { streaming: 'block' } }", "/channels/telegram/streamMode", json!("block")),
        ("channels: { matrix: { streaming: { mode: 'quiet' } } }", "/channels/matrix/streamMode", json!("partial")),
        ("channels: { slack: { dm: { allowFrom: ['user:U1'] } } }", "/channels/slack/allowFrom", json!(["U1"])),
        (
            "channels: { matrix: { allowFrom: ['@a:b.example'] } }",
            "/channels/matrix/allowFrom",
            json!(["@a:b.example"]),
        ),
        ("channels: { slack: { dmPolicy: 'disabled', allowFrom: ['*'] } }", "/channels/slack", json!({})),
        (
            "channels: { signal: { transport: { kind: 'external-native', url: 'http://127.0.0.1:7' } } }",
            "/channels/signal/httpUrl",
            json!("http://127.0.0.1:7"),
        ),
        ("agents: { list: [{ name: 'no id' }, { id: 'a', default: true }] }", "/agents/list", json!([{ "id": "a" }])),
    ] {
        assert_eq!(import(&format!("{{ {theirs} }}")).0.pointer(pointer), Some(&expected), "{theirs}");
    }
}

#[test]
fn teams_keeps_its_credentials_and_is_told_of_its_new_endpoint() {
    let (ours, notes) = import(
        "{ channels: { msteams: { enabled: true, appId: 'a', appPassword: 'hush', tenantId: 't',
                                  webhook: { port: 3978 }, allowFrom: ['msteams:29:a', 'user:b'] } } }",
    );
    let expected = json!({ "appId": "a", "appPassword": "hush", "tenantId": "t", "allowFrom": ["29:a", "b"] });
    assert_eq!(ours["channels"]["msteams"], expected);
    assert!(notes.contains("channels.msteams.webhook") && notes.contains("/v1/webhooks/msteams/default"), "{notes}");
}

#[test]
fn queue_modes_and_debouncing_go_to_their_layers() {
    let (ours, notes) = import(
        "{ messages: { queue: { mode: 'steer', cap: 5, debounceMs: 9,
                                byChannel: { discord: 'collect', slack: 'interrupt', matrix: 'later', irc: 'followup' } },
                       inbound: { debounceMs: 2000, byChannel: { slack: 0 } } },
           channels: { discord: { debounceMs: 7, commands: { native: true } }, slack: {}, matrix: {} } }",
    );
    let channels = json!({
        "discord": { "debounceMs": 7, "whileBusy": "collect" }, "slack": { "whileBusy": "interrupt", "debounceMs": 0 },
        "matrix": {},
    });
    assert_eq!(
        ours,
        json!({ "agents": { "defaults": { "whileBusy": "queue", "debounceMs": 2000 } }, "channels": channels })
    );
    for expected in [
        "messages.queue.mode: Tutur cannot steer",
        "messages.queue.byChannel.slack: the new turn gets all",
        "messages.queue.byChannel.matrix: expected `queue`",
        "messages.queue.debounceMs: it delays only",
        "messages.queue.byChannel.irc\n",
        "messages.queue.cap\n",
        "channels.discord.commands\n",
    ] {
        assert!(notes.contains(expected), "{expected} in {notes}");
    }
}

#[test]
fn a_gemini_model_that_sees_pictures_gets_users_files() {
    let (ours, _) = import(
        "{ models: { providers: { g: { baseUrl: 'http://127.0.0.1:9/v1beta/', api: 'google-generative-ai',
                                       models: [{ id: 'flash', input: ['text', 'image'] }] } } },
           agents: { defaults: { model: 'g/flash' } }, channels: { discord: { token: 't' } },
           bindings: [{ agentId: 'main', match: { channel: 'discord' } }] }",
    );
    let backend = json!({ "api": "gemini", "url": "http://127.0.0.1:9/v1beta", "model": "flash", "attachments": true });
    assert_eq!(ours["agents"]["list"][0]["backend"], backend);
}

#[test]
fn what_tutur_would_refuse_is_left_out_and_the_rest_kept() {
    let (ours, notes) = import(
        "{ agents: { defaults: { blockStreamingChunk: { minChars: 900, maxChars: 100 }, humanDelay: 7 }, list: 3 },
           channels: { matrix: { accessToken: 'hush', textChunkLimit: 900, allowFrom: [true, 'a', {}] }, discord: 5,
                       slack: { accounts: [1] } },
           bindings: [1, { match: 2 }] }",
    );
    assert_eq!(ours["agents"], json!({ "defaults": { "blockStreamingChunk": { "maxChars": 100 } } }));
    assert_eq!(ours["channels"]["matrix"], json!({ "textChunkLimit": 900, "allowFrom": ["a"] }));
    for expected in
        ["minChars: 900 is above", "channels.matrix: its credentials, as it needs `homeserver`", "agents.list"]
    {
        assert!(notes.contains(expected), "{expected} in {notes}");
    }
}

#[test]
fn variables_need_not_be_set_to_import() {
    let home = Home::with("o.json", "{ channels: { discord: { token: '${UNSET}', textChunkLimit: '${SIZE}' } } }");
    let ours: Value = json5::from_str(&home.run("config import o.json").success()).unwrap();
    assert_eq!(ours, json!({ "channels": { "discord": { "token": "${UNSET}", "textChunkLimit": "${SIZE}" } } }));
}

#[test]
fn an_included_file_may_be_a_list_but_not_missing_broken_or_circular() {
    let home = Home::with("o.json", "{ agents: { list: { $include: 'part.json5' } } }");
    assert!(home.run("config import o.json").refusal().starts_with("error: part.json5: cannot read the file"));
    home.write("part.json5", "[{ id: hush }]");
    assert!(home.run("config import o.json").refusal().starts_with("error: part.json5: not valid JSON5"));
    home.write("part.json5", "{ $include: 'o.json' }");
    assert!(home.run("config import o.json").refusal().contains("files include each other"));
    home.write("part.json5", "\u{feff}[{ id: 'a' }]\r\n");
    assert_eq!(checked(&home, home.run("config import o.json")).0, json!({ "agents": { "list": [{ "id": "a" }] } }));
}

#[test]
fn feishu_keeps_its_app_and_domain_and_does_without_a_webhook() {
    let (ours, notes) = import(
        "{ channels: { feishu: { domain: 'lark', connectionMode: 'webhook', encryptKey: 'hush',
             allowFrom: ['feishu:ou_1'], streaming: { mode: 'partial' },
             accounts: { main: { appId: 'cli_1', appSecret: 'hush' } } } } }",
    );
    let accounts = json!({ "main": { "appId": "cli_1", "appSecret": "hush" } });
    let expected = json!({ "domain": "lark", "streamMode": "partial", "allowFrom": ["ou_1"], "accounts": accounts });
    assert_eq!(ours["channels"]["feishu"], expected);
    assert!(notes.contains("connectionMode") && notes.contains("encryptKey"), "{notes}");
}

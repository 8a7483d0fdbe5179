use super::{config, error};

/// Each case is a config on one line and its message on the next.
#[test]
fn each_mistake_gets_the_key_and_the_fix() {
    let lines = include_str!("errors.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let lines: Vec<&str> = lines.collect();
    let wrong = lines
        .chunks(2)
        .map(|case| (case, error(case[0])))
        .filter(|(case, got)| *got != format!("t.json5: {}", case[1]));
    let wrong: Vec<_> = wrong.map(|(case, got)| format!("{}\n{got}", case[0])).collect();
    assert!(lines.len() > 40 && wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn all_problems_are_reported_at_once_and_none_twice() {
    let error = error(
        "{ agents: { list: [{ id: 'a', backend: { api: 'opnai', url: 'http://127.0.0.1:1' } }] },
           channels: { telegram: { botToken: '${UNSET}' }, whatsapp: { streamMode: 'block' }, irc: { nick: 'x' } },
           bindings: [{ agentId: 'a', match: { channel: 'telegram' } }], gateway: { listen: '0.0.0.0:1' } }",
    );
    let keys: Vec<_> = error.lines().map(|line| line.trim().split(':').next().unwrap()).collect();
    assert_eq!(
        keys,
        [
            "t.json5",
            "agents.list[0].backend.api",
            "channels.telegram.botToken",
            "channels.whatsapp.streamMode",
            "channels.irc",
            "gateway.listen"
        ]
    );
}

#[test]
fn a_setting_without_effect_is_legal_above_the_channel() {
    let config = config(
        "{ agents: { defaults: { draftChunk: { minChars: 5 }, reasoning: 'stream', linkPreview: false } },
           channels: { whatsapp: { streamMode: 'off', nativeStreaming: false } } }",
    );
    assert_eq!(config.resolve("whatsapp", None, None, None).unwrap().draft_chunk.min_chars, 5);
}

#[test]
fn deep_nesting_is_refused_before_it_overflows_the_stack() {
    assert!(error(&format!("{{ a: {}", "[".repeat(1_000_000))).contains("nested more than 64 deep"));
}

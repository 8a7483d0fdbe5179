use super::{config, layered};
use crate::{
    Coalesce, DeliveryPath, Overrides, Reasoning, Settings,
    keys::{Key, Level},
    settings::Bounds,
    shape::Shape,
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use tutur_channels::{TableStyle, platforms};
use tutur_chunker::{BreakPreference, ChunkConfig};

fn built_in(channel: &str) -> Settings {
    config("{}").resolve(channel, None, None, None).unwrap()
}

fn sizes(bounds: Bounds) -> (usize, usize) {
    (bounds.min_chars, bounds.max_chars)
}

/// The outbox holds settings in this form, so it must stay readable.
#[test]
fn the_built_in_settings_and_their_stored_form() {
    let stored = json!({
        "path": "preview", "blockBreak": "text_end",
        "chunk": { "minChars": 800, "maxChars": 1200, "breakPreference": "paragraph" }, "chunkMode": "length",
        "coalesce": { "minChars": 800, "maxChars": 4000, "idleMs": 1000 }, "delayMs": null, "streamMode": "partial",
        "draftChunk": { "minChars": 200, "maxChars": 800, "breakPreference": "paragraph" },
        "textChunkLimit": 4000, "maxLines": null, "reasoning": "off", "interimText": "send", "replyToMode": "first",
        "tables": "auto", "linkPreview": true, "nativeStreaming": false, "onUncertain": "resend",
        "silentToken": "NO_REPLY", "reasoningTags": ["think", "thinking"], "interruptedNotice": "(cut short)",
    });
    let mut written = stored.clone();
    let later = json!({
        "math": "auto", "richMessages": false, "longCode": "split", "notify": "all", "mentions": "off",
        "reasoningFirst": false, "sources": "list", "toolProgress": false, "notices": null, "byBot": false,
    });
    written.as_object_mut().unwrap().extend(later.as_object().unwrap().clone());
    written["reasoningTags"] =
        json!(["think", "thinking", "thought", "reasoning", "antthinking", "seed:think", "mm:think"]);
    assert_eq!(json!(built_in("telegram")), written);
    let as_stored = Settings { reasoning_tags: vec!["think".into(), "thinking".into()], ..built_in("telegram") };
    assert_eq!(serde_json::from_value::<Settings>(stored).unwrap(), as_stored);
}

#[test]
fn each_platform_has_its_own_defaults() {
    use TableStyle::{Auto, Bullets};
    for (channel, limit, lines, coalesce_min, tables) in [
        ("discord", 2000, Some(17), 1500, Auto),
        ("slack", 4000, None, 1500, Auto),
        ("signal", 2000, None, 1500, Bullets),
        ("whatsapp", 4000, None, 800, Bullets),
        ("matrix", 4000, None, 800, Auto),
        ("feishu", 12_000, None, 800, Auto),
        ("terminal", 4000, None, 800, Auto),
    ] {
        let settings = built_in(channel);
        let coalesce = Coalesce { min_chars: coalesce_min, max_chars: limit, idle_ms: 1000 };
        assert_eq!(
            (settings.path, settings.text_chunk_limit, settings.max_lines, settings.coalesce, settings.tables),
            (DeliveryPath::Final, limit, lines, Some(coalesce), tables),
            "{channel}"
        );
    }
}

#[test]
fn every_key_reaches_the_settings_from_each_layer_that_takes_it() {
    const ALL: &[usize] = &[0, 1, 2, 3];
    let cases: &[(&str, &[usize], &str, Value)] = &[
        ("blockStreamingDefault: 'on'", &[0], "/path", json!("blocks")),
        ("blockStreaming: true", &[1, 2, 3], "/path", json!("blocks")),
        ("blockStreamingBreak: 'message_end'", ALL, "/blockBreak", json!("message_end")),
        ("blockStreamingChunk: { minChars: 5 }", ALL, "/chunk/minChars", json!(5)),
        ("blockStreamingChunk: { maxChars: 999 }", ALL, "/chunk/maxChars", json!(999)),
        ("blockStreamingChunk: { breakPreference: 'sentence' }", ALL, "/chunk/breakPreference", json!("sentence")),
        ("blockStreamingCoalesce: 'off'", ALL, "/coalesce", json!(null)),
        ("blockStreamingCoalesce: { minChars: 7 }", ALL, "/coalesce/minChars", json!(7)),
        ("blockStreamingCoalesce: { maxChars: 900 }", ALL, "/coalesce/maxChars", json!(900)),
        ("blockStreamingCoalesce: { idleMs: 0 }", ALL, "/coalesce/idleMs", json!(0)),
        ("humanDelay: { mode: 'natural', minMs: 1, maxMs: 2 }", ALL, "/delayMs", json!([800, 2500])),
        ("humanDelay: { mode: 'custom' }", ALL, "/delayMs", json!([800, 2500])),
        ("humanDelay: { mode: 'custom', minMs: 0, maxMs: 9 }", ALL, "/delayMs", json!([0, 9])),
        ("chunkMode: 'newline'", ALL, "/chunkMode", json!("newline")),
        ("streamMode: 'block'", &[1, 2, 3], "/streamMode", json!("block")),
        ("streamMode: 'progress'", &[1, 2, 3], "/streamMode", json!("progress")),
        ("draftChunk: { minChars: 3 }", ALL, "/draftChunk/minChars", json!(3)),
        ("draftChunk: { maxChars: 300 }", ALL, "/draftChunk/maxChars", json!(300)),
        ("draftChunk: { breakPreference: 'newline' }", ALL, "/draftChunk/breakPreference", json!("newline")),
        ("textChunkLimit: 3000", &[1, 2], "/textChunkLimit", json!(3000)),
        ("maxLinesPerMessage: 30", &[1, 2], "/maxLines", json!(30)),
        ("reasoning: 'on'", ALL, "/reasoning", json!("on")),
        ("reasoning: 'stream'", ALL, "/reasoning", json!("stream")),
        ("interimText: 'drop'", ALL, "/interimText", json!("drop")),
        ("replyToMode: 'all'", ALL, "/replyToMode", json!("all")),
        ("replyToMode: 'off'", ALL, "/replyToMode", json!("off")),
        ("markdown: { tables: 'bullets' }", ALL, "/tables", json!("bullets")),
        ("markdown: { tables: 'off' }", ALL, "/tables", json!("off")),
        ("markdown: { tables: 'code' }", ALL, "/tables", json!("code")),
        ("markdown: { math: 'source' }", ALL, "/math", json!("source")),
        ("longCode: 'file'", ALL, "/longCode", json!("file")),
        ("notify: 'first'", ALL, "/notify", json!("first")),
        ("mentions: 'users'", ALL, "/mentions", json!("users")),
        ("reasoningFirst: true", ALL, "/reasoningFirst", json!(true)),
        ("sources: 'off'", ALL, "/sources", json!("off")),
        ("toolProgress: true", ALL, "/toolProgress", json!(true)),
        ("streamMode: 'progress'", &[1, 2, 3], "/toolProgress", json!(true)),
        ("linkPreview: false", ALL, "/linkPreview", json!(false)),
        ("nativeStreaming: true", &[1, 2], "/nativeStreaming", json!(true)),
        ("onUncertain: 'skip'", ALL, "/onUncertain", json!("skip")),
        ("silentToken: ''", ALL, "/silentToken", json!("")),
        ("reasoningTags: []", ALL, "/reasoningTags", json!([])),
        ("reasoningTags: ['seed:think']", ALL, "/reasoningTags", json!(["seed:think"])),
        ("interruptedNotice: ' …'", ALL, "/interruptedNotice", json!(" …")),
        ("notices: { interrupted: ' …' }", ALL, "/interruptedNotice", json!(" …")),
        ("notices: { busy: 'Sibuk.' }", ALL, "/notices/busy", json!("Sibuk.")),
    ];
    let places = [
        "{ agents: { defaults: { # } } }",
        "{ channels: { telegram: { # } } }",
        "{ channels: { telegram: { accounts: { x: { # } } } } }",
        "{ agents: { list: [{ id: 'a', # }] } }",
    ];
    for (setting, allowed, pointer, expected) in cases {
        for (layer, place) in places.iter().enumerate() {
            if allowed.contains(&layer) {
                let settings = layered("telegram", std::array::from_fn(|at| if at == layer { *setting } else { "" }));
                assert_eq!(json!(settings).pointer(pointer), Some(expected), "{setting} in {place}");
            } else {
                let error = super::error(&place.replace('#', setting));
                assert!(error.contains("misplaced key; it belongs under"), "{error}");
            }
        }
    }
}

#[test]
fn the_strongest_layer_wins() {
    let written = ["silentToken: 'd'", "silentToken: 'c'", "silentToken: 'x'", "silentToken: 'a'"];
    for (count, expected) in ["NO_REPLY", "d", "c", "x", "a"].into_iter().enumerate() {
        let layers = std::array::from_fn(|layer| if layer < count { written[layer] } else { "" });
        assert_eq!(layered("slack", layers).silent_token, expected);
    }
}

#[test]
fn objects_merge_field_by_field() {
    let chunk = layered(
        "telegram",
        [
            "blockStreamingChunk: { minChars: 10, maxChars: 20 }",
            "blockStreamingChunk: { breakPreference: 'newline' }",
            "",
            "blockStreamingChunk: { maxChars: 50 }",
        ],
    )
    .chunk;
    assert_eq!(chunk.chunk_config(), ChunkConfig::new(10, 50).unwrap().with_break_preference(BreakPreference::Newline));
}

#[test]
fn an_object_turns_coalescing_back_on_and_keeps_the_weaker_fields() {
    let (idle, off) = ("blockStreamingCoalesce: { idleMs: 5 }", "blockStreamingCoalesce: 'off'");
    assert_eq!(layered("telegram", [idle, off, "", ""]).coalesce, None);
    let on_again = layered("telegram", [idle, off, "", "blockStreamingCoalesce: { minChars: 9 }"]).coalesce;
    assert_eq!(on_again, Some(Coalesce { min_chars: 9, max_chars: 4000, idle_ms: 5 }));
}

#[test]
fn coalescing_follows_the_chunks_minimum_unless_the_platform_has_its_own() {
    let layers = ["blockStreamingChunk: { minChars: 40 }", "", "", ""];
    assert_eq!(layered("telegram", layers).coalesce.unwrap().min_chars, 40);
    assert_eq!(layered("discord", layers).coalesce.unwrap().min_chars, 1500);
}

#[test]
fn sizes_are_clamped_to_the_text_limit_and_that_to_the_platforms() {
    let small = layered("discord", ["", "textChunkLimit: 100", "", ""]);
    assert_eq!((sizes(small.chunk), sizes(small.draft_chunk)), ((100, 100), (100, 100)));
    assert_eq!(small.coalesce, Some(Coalesce { min_chars: 100, max_chars: 100, idle_ms: 1000 }));
    let large = layered("discord", ["blockStreamingChunk: { maxChars: 9000 }", "textChunkLimit: 5000", "", ""]);
    assert_eq!((large.text_chunk_limit, sizes(large.chunk)), (2000, (800, 2000)));
    assert_eq!(sizes(layered("slack", ["", "", "", "blockStreamingChunk: { maxChars: 60 }"]).chunk), (60, 60));
}

#[test]
fn of_two_crossed_pause_bounds_the_stronger_layers_wins() {
    let pause = |weak, strong| layered("slack", [weak, "humanDelay: { mode: 'custom' }", "", strong]).delay_ms;
    assert_eq!(pause("", "humanDelay: { minMs: 3000 }"), Some((3000, 3000)));
    assert_eq!(pause("humanDelay: { minMs: 900 }", "humanDelay: { maxMs: 100 }"), Some((100, 100)));
}

#[test]
fn a_replys_overrides_come_last() {
    let config = config("{ agents: { list: [{ id: 'a', reasoning: 'on', chunkMode: 'newline', silentToken: 'A' }] } }");
    let overrides = Overrides::from_json5("{ reasoning: 'off', silentToken: '${B}', textChunkLimit: 99999 }").unwrap();
    let overrides = crate::with_reasoning(overrides, Reasoning::Stream);
    let settings = json!(config.resolve("telegram", None, Some("a"), Some(&overrides)).unwrap());
    let picked = ["reasoning", "chunkMode", "silentToken", "textChunkLimit"].map(|key| &settings[key]);
    assert_eq!(json!(picked), json!(["stream", "newline", "${B}", 4096]));
    let refused = Overrides::from_json5("{ rateLimit: 'off' }").unwrap_err().to_string();
    assert!(refused.starts_with("the reply's settings: rateLimit: misplaced key"), "{refused}");
}

#[test]
fn other_spellings_of_a_value_read_the_same() {
    let plain = layered("telegram", ["", "blockStreaming: true, replyToMode: 'off', textChunkLimit: 300", "", ""]);
    for spelling in [
        "blockStreaming: 'on', replyToMode: false, textChunkLimit: 300.0, chunkMode: null",
        "blockStreaming: 'true', replyToMode: 'off', textChunkLimit: '${SIZE}'",
    ] {
        assert_eq!(layered("telegram", ["", spelling, "", ""]), plain, "{spelling}");
    }
}

#[test]
fn every_built_in_value_has_its_keys_shape() {
    for (key, platform) in Key::ALL.into_iter().flat_map(|key| platforms().iter().map(move |platform| (key, platform)))
    {
        let (spec, value) = (key.spec(), (key.spec().built_in)(&platform.profile()));
        assert!(!spec.levels.contains(&Level::BuiltIn));
        if !value.is_null() && !matches!(spec.shape, Shape::Object(_) | Shape::List(_)) {
            assert_eq!(crate::scalar::read(&spec.shape, &value), Ok(value), "{key:?} on {}", platform.id());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn whatever_the_layers_say_the_bounds_are_usable(
        layers in prop::array::uniform4((0..3usize, any::<bool>(), 2..6000u32)),
        limit in 2..6000u32,
    ) {
        let mut layers = layers.map(|(group, is_min, size)| {
            let group = ["blockStreamingChunk", "blockStreamingCoalesce", "draftChunk"][group];
            format!("{group}: {{ {}: {size} }}", if is_min { "minChars" } else { "maxChars" })
        });
        layers[1] += &format!(", textChunkLimit: {limit}");
        let settings = layered("discord", layers.each_ref().map(String::as_str));
        let coalesce = settings.coalesce.unwrap();
        prop_assert!(settings.text_chunk_limit <= 2000);
        for (min, max) in [sizes(settings.chunk), sizes(settings.draft_chunk), (coalesce.min_chars, coalesce.max_chars)] {
            prop_assert!(ChunkConfig::new(min, max).is_ok() && max <= settings.text_chunk_limit, "{min}/{max}");
        }
    }
}

#[test]
fn a_variable_that_is_not_expanded_leaves_the_weaker_value() {
    use crate::ConfigExt;
    let document = json!({
        "agents": { "defaults": { "notify": "first" } },
        "channels": { "telegram": { "textChunkLimit": "${A}", "notify": "${A}", "blockStreamingCoalesce": "${A}" } },
    });
    let config = crate::Config::unexpanded(&document, "t").validate(&[]).unwrap();
    assert_eq!(
        config.resolve("telegram", None, None, None).unwrap(),
        layered("telegram", ["notify: 'first'", "", "", ""])
    );
}

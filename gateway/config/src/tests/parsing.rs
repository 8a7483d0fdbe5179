use crate::source::parse;
use config::FileFormat::{self, Json5, Toml, Yaml};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

const FORMATS: [(&str, FileFormat); 3] = [("json5", Json5), ("toml", Toml), ("yaml", Yaml)];

#[test]
fn each_slip_gets_its_place_and_its_cause() {
    let lines = include_str!("parsing.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let lines: Vec<&str> = lines.collect();
    let mut wrong = Vec::new();
    for case in lines.chunks(2) {
        let (name, text) = case[0].split_once(' ').unwrap();
        let (_, format) = FORMATS.into_iter().find(|(known, _)| *known == name).unwrap();
        let got = parse(&text.replace('⏎', "\n"), format, "t").map_err(|error| error.to_string());
        if got != Err(format!("t: not valid {}: {}", name.to_uppercase(), case[1])) {
            wrong.push(format!("{}\n{got:?}", case[0]));
        }
    }
    assert!(lines.len() > 60 && wrong.is_empty(), "{}", wrong.join("\n\n"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_message_never_repeats_a_value(
        before in r#"[]\[{}:=,"'\\/*#$& \n\ra1é-]{0,12}"#,
        after in r#"[]\[{},"' \n]{0,6}"#,
    ) {
        for (_, format) in FORMATS {
            if let Err(error) = parse(&format!("{before}token: hush{after}"), format, "t") {
                prop_assert!(!error.to_string().contains("hush"), "{error}");
            }
        }
    }
}

#[test]
fn yaml_merges_own_keys_first_then_each_source_in_order() {
    let text = "
x-slow: &slow { humanDelay: { mode: custom, minMs: 1 }, notify: first }
x-quiet: &quiet { <<: *slow, sources: off }
x-loud: &loud { notify: all, mentions: users }
agents:
  list:
    - humanDelay: { mode: natural }
      <<: [*quiet, *loud]
      backend: { extraBody: { logit_bias: { '<<': 5 } } }
";
    let agent = json!({
        "humanDelay": { "mode": "natural" }, "notify": "first", "sources": "off", "mentions": "users",
        "backend": { "extraBody": { "logit_bias": { "<<": 5 } } },
    });
    assert_eq!(parse(text, Yaml, "t").unwrap(), json!({ "agents": { "list": [agent] } }));
}

#[test]
fn a_yaml_key_that_only_holds_an_anchor_is_told_its_name() {
    let error = parse("channels: &all {}\ncommon: &common { notify: first }", Yaml, "t").unwrap_err();
    assert_eq!(error.to_string(), "t: common: unknown key; if it only holds an anchor, start its name with `x-`");
}

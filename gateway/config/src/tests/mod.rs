//! Rules that are seen through the crate's own API. Files, the environment and the commands are in `tests/config`.

mod accounts;
mod bot;
mod errors;
mod layers;
mod notices;
mod parsing;
mod paths;
mod redact;
mod warnings;

use super::{Config, ConfigError, ConfigExt, Settings, Validated, parse_json5, variables::Variables};

fn validate(text: &str) -> Result<Validated, ConfigError> {
    let environment = |name: &str| match name {
        "TOKEN" => Some("1:hush".to_owned()),
        "SIZE" => Some("300".to_owned()),
        "NESTED" => Some("${TOKEN}".to_owned()),
        "BLANK" => Some(String::new()),
        _ => None,
    };
    Config::default().filled(&parse_json5(text, "t.json5")?, "t.json5", Variables::Expand(&environment)).validate(&[])
}

#[track_caller]
fn config(text: &str) -> Validated {
    validate(text).unwrap()
}

#[track_caller]
fn error(text: &str) -> String {
    validate(text).err().expect("the config was accepted").to_string()
}

/// The settings of agent `a` on account `x` of a channel, given the contents of the four layers.
#[track_caller]
fn layered(channel: &str, [defaults, on_channel, account, agent]: [&str; 4]) -> Settings {
    let text = format!(
        "{{ agents: {{ defaults: {{ {defaults} }}, list: [{{ id: 'a', {agent} }}] }},
            channels: {{ {channel}: {{ accounts: {{ x: {{ {account} }} }}, {on_channel} }} }} }}"
    );
    config(&text).resolve(channel, Some("x"), Some("a"), None).unwrap()
}

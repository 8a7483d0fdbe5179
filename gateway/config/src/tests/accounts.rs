use super::{config, error};
use crate::{Config, ConfigExt, DeliveryPath, Validated};
use serde_json::json;
use std::time::Duration;
use tutur_channels::{Budget, CallKind, Credentials, Profile, Scope};

fn names(config: &Validated) -> Vec<String> {
    config.accounts().map(|account| format!("{}/{}", account.channel, account.name)).collect()
}

fn credentials(pairs: &[(&str, &str)]) -> Credentials {
    pairs.iter().copied().collect()
}

#[test]
fn an_account_inherits_where_calls_go_but_never_who_makes_them() {
    let config = config(
        "{ channels: { slack: { botToken: '${TOKEN}', appToken: 'app', apiRoot: 'http://127.0.0.1:1',
           accounts: { 'eu.Ops': { botToken: ' own\\n' }, idle: { chunkMode: 'newline' } } } } }",
    );
    let root = ("apiRoot", "http://127.0.0.1:1");
    let of = |name| config.account("slack", name).map(|account| account.credentials.clone());
    assert_eq!(names(&config), ["slack/default", "slack/eu.Ops", "terminal/default"]);
    assert_eq!(of(None).unwrap(), credentials(&[("botToken", "1:hush"), ("appToken", "app"), root]));
    assert_eq!(of(Some("eu.Ops")).unwrap(), credentials(&[("botToken", "own"), root]));
    let idle =
        "slack account `idle` has no credentials, and inherits none; set `botToken` under channels.slack.accounts.idle";
    assert_eq!(of(Some("idle")).unwrap_err().to_string(), idle);
    assert_eq!(config.warnings().collect::<Vec<_>>(), [idle]);
}

#[test]
fn an_address_alone_makes_an_account_only_where_it_is_enough() {
    let url = "'http://127.0.0.1:1'";
    for (channel, expected) in [
        (format!("matrix: {{ homeserver: {url} }}"), None),
        (format!("matrix: {{ homeserver: {url}, accounts: {{ a: {{ accessToken: 't' }} }} }}"), Some("matrix/a")),
        (format!("signal: {{ httpUrl: {url} }}"), Some("signal/default")),
        (format!("signal: {{ httpUrl: {url}, accounts: {{ a: {{ account: '+1555' }} }} }}"), Some("signal/a")),
        ("discord: { token: 't', accounts: { default: { chunkMode: 'newline' } } }".into(), Some("discord/default")),
    ] {
        let expected: Vec<_> = expected.into_iter().chain(["terminal/default"]).collect();
        assert_eq!(names(&config(&format!("{{ channels: {{ {channel} }} }}"))), expected, "{channel}");
    }
}

#[test]
fn an_inherited_setting_reaches_every_account_and_makes_none() {
    let config =
        config("{ channels: { feishu: { domain: 'lark', accounts: { a: { appId: 'i', appSecret: 's' } } } } }");
    assert_eq!(names(&config), ["feishu/a", "terminal/default"]);
    assert_eq!(config.account("feishu", Some("a")).unwrap().credentials.get("domain"), Some("lark"));
}

#[test]
fn half_an_account_is_an_error() {
    assert_eq!(
        error("{ channels: { whatsapp: { phoneNumberId: 1, accounts: { b: { accessToken: 't' } } } } }"),
        "t.json5: 2 problems\n  channels.whatsapp: needs `accessToken` as well\n  \
         channels.whatsapp.accounts.b: needs `phoneNumberId` as well"
    );
}

#[test]
fn choosing_an_account() {
    let config = config(
        "{ channels: { discord: { accounts: { a: { token: 'a' }, b: { token: 'b' } } },
                       slack: { accounts: { only: { botToken: 'x', textChunkLimit: 50 } } } } }",
    );
    assert_eq!(config.account("slack", None).unwrap().name, "only");
    assert_eq!(config.resolve("slack", None, None, None).unwrap().text_chunk_limit, 50);
    let refusal = |channel, name| config.account(channel, name).unwrap_err().to_string();
    assert_eq!(refusal("discord", None), "discord has several accounts and none is `default`; choose `a` or `b`");
    assert_eq!(refusal("discord", Some("c")), "discord has no account `c`; use `a` or `b`");
    assert_eq!(refusal("dicsord", None), "unknown channel `dicsord`; did you mean `discord`?");
    assert_eq!(
        refusal("telegram", None),
        "telegram has no account; add botToken: \"${TELEGRAM_BOT_TOKEN}\" under channels.telegram in the config"
    );
    assert!(config.resolve("discord", Some("c"), None, None).is_err());
    let no_agent = config.resolve("discord", Some("a"), Some("x"), None).unwrap_err();
    assert_eq!(no_agent.to_string(), "unknown agent `x`; add it to agents.list");
}

#[test]
fn an_embedders_channel_layers_the_same_way() {
    let mut profile = Profile::default();
    (profile.edits, profile.text_limit) = (true, 500);
    let written =
        Config::from_json5("{ channels: { pager: { streamMode: 'partial' }, discord: { token: 't' } } }").unwrap();
    let config = written.clone().validate(&[("pager".into(), profile.clone()), ("discord".into(), profile)]).unwrap();
    let settings = config.resolve("pager", None, None, None).unwrap();
    assert_eq!((settings.path, settings.text_chunk_limit), (DeliveryPath::Preview, 500));
    assert_eq!(names(&config), ["pager/default", "discord/default", "terminal/default"]);
    assert_eq!(config.resolve("discord", None, None, None).unwrap().max_lines, None);
    let unregistered = written.validate(&[]).err().unwrap().to_string();
    assert!(unregistered.starts_with("config: channels.pager: unknown channel; use `telegram`"), "{unregistered}");
}

#[test]
fn rate_limits_merge_over_the_platforms_pace() {
    let budgets = |channel: &str, account: &str| {
        let text = format!(
            "{{ channels: {{ telegram: {{ accounts: {{ x: {{ botToken: 't', {account} }} }}, {channel} }} }} }}"
        );
        config(&text).account("telegram", None).unwrap().budgets.clone()
    };
    let published = budgets("", "");
    let sends_in = |budgets: &[Budget], scope| -> Vec<_> {
        let sends = budgets.iter().filter(|budget| budget.scope() == scope && budget.counts(CallKind::Send));
        sends.map(|budget| (budget.calls(), budget.per())).collect()
    };
    let seconds = Duration::from_secs;
    assert_eq!(sends_in(&published, Scope::Group), [(20, seconds(60))]);
    assert_eq!(budgets("rateLimit: 'off'", ""), []);
    assert_eq!(budgets("rateLimit: 'off'", "rateLimit: {}"), published);

    let changed =
        budgets("rateLimit: { chat: { perMs: 3000 }, group: { calls: 5 } }", "rateLimit: { chat: { calls: 2 } }");
    assert_eq!(sends_in(&changed, Scope::Chat), [(2, seconds(3))]);
    assert_eq!(sends_in(&changed, Scope::Group), [(5, seconds(60))]);
    assert_eq!(sends_in(&changed, Scope::Account), [(30, seconds(1))]);
    assert!(changed.iter().any(|budget| budget.counts(CallKind::Typing)));
    assert_eq!(
        error("{ channels: { discord: { rateLimit: { group: { calls: 3 } } } } }"),
        "t.json5: channels.discord.rateLimit.group: needs both `calls` and `perMs`, as the platform publishes no such limit"
    );
}

#[test]
fn only_listed_senders_are_allowed() {
    let config = config(
        "{ channels: { discord: { token: 'd', allowFrom: [1234567890123456789, -100123, 'U1', +15550100],
           accounts: { open: { token: 'o', allowFrom: ['*'] }, shut: { token: 's', allowFrom: [] }, same: { token: 'x' } } },
           slack: { botToken: 'b' } } }",
    );
    let account = |name| config.account("discord", Some(name)).unwrap();
    assert_eq!(account("same").allow_from, ["1234567890123456789", "-100123", "U1", "15550100"]);
    assert!(account("default").allows("+15550100") && account("open").allows("anyone"));
    assert!(!account("default").allows("100123") && !account("shut").allows("U1"));
    assert!(!config.account("slack", None).unwrap().allows("U1"));
}

#[test]
fn a_document_from_a_web_page_cannot_read_the_environment() {
    let document = json!({ "agents": { "defaults": { "interruptedNotice": "${PATH}" } } });
    let config = Config::unexpanded(&document, "page").validate(&[]).unwrap();
    assert_eq!(config.resolve("terminal", None, None, None).unwrap().interrupted_notice, "${PATH}");
}

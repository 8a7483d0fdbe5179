use super::config;

const BACKEND: &str = "backend: { api: 'events', url: 'http://127.0.0.1:1' }";
const SLACK: &str = "{ agentId: 'a', match: { channel: 'slack' } }";

fn warnings(agents: &[&str], channels: &str, bindings: &str) -> Vec<String> {
    let agents: String = agents.iter().map(|id| format!("{{ id: '{id}', {BACKEND} }},")).collect();
    let agents = format!("agents: {{ list: [{agents} {{ id: 'settings-only' }}] }}");
    config(&format!("{{ {agents}, channels: {{ {channels} }}, bindings: [{bindings}] }}")).warnings().collect()
}

#[test]
fn a_whole_bot_and_an_account_that_only_sends_get_none() {
    let channels =
        "slack: { botToken: 'b', appToken: 'a', allowFrom: ['U1'] }, whatsapp: { accessToken: 't', phoneNumberId: 1 }";
    assert_eq!(warnings(&["a"], channels, SLACK), [""; 0]);
}

#[test]
fn a_backend_that_no_message_reaches_is_named() {
    let unbound = "agent `a` has a backend but no binding, so it gets no messages; add one to `bindings`";
    assert_eq!(warnings(&["a"], "", ""), [unbound]);
    let example = r#", such as { agentId: "a", match: { channel: "discord" } }"#;
    assert_eq!(warnings(&["a"], "discord: { token: 't' }", ""), [format!("{unbound}{example}")]);

    let bindings = format!("{SLACK}, {{ agentId: 'b', match: {{ channel: 'slack', accountId: 'default' }} }}");
    assert_eq!(
        warnings(&["a", "b"], "slack: { botToken: 'b', appToken: 'a', allowFrom: ['U1'] }", &bindings),
        ["agent `a` gets no messages: each account that it is bound to has its own binding"]
    );
}

#[test]
fn an_account_that_is_listened_to_is_told_what_it_lacks() {
    // A named account inherits no token.
    let slack = "slack: { botToken: 'b', appToken: 'a', allowFrom: ['U1'], accounts: { eu: { botToken: 'c' } } }";
    assert_eq!(
        warnings(&["a"], slack, SLACK),
        [
            "slack account `eu` has a binding, but cannot receive messages; set `appToken` under channels.slack.accounts.eu"
        ]
    );
    for (more, missing) in [("", "`appSecret` and `verifyToken`"), ("verifyToken: 'v'", "`appSecret`")] {
        let whatsapp = format!("whatsapp: {{ accessToken: 't', phoneNumberId: 1, receive: true, {more} }}");
        let start = "whatsapp account `default` has `receive: true`, but cannot receive messages";
        assert_eq!(warnings(&[], &whatsapp, ""), [format!("{start}; set {missing} under channels.whatsapp")]);
    }
}

#[test]
fn a_bot_that_answers_nobody_is_named() {
    let found = warnings(&["a"], "slack: { botToken: 'b', appToken: 'a' }", SLACK);
    assert!(matches!(&found[..], [one] if one.starts_with("channels.slack has no allowFrom")), "{found:?}");
}

use crate::{Home, Run, sample};

#[test]
fn four_formats_with_or_without_a_bom_and_crlf_load_the_same() {
    let explain = "config explain --channel telegram --account eu.Alerts --agent support --json";
    let expected = Home::with("tutur.json5", sample("json5")).run(explain).json();
    assert_eq!(expected["settings"]["interruptedNotice"]["value"], "(abgebrochen – später mehr)");
    for extension in ["json5", "json", "toml", "yaml"] {
        let plain = sample(extension);
        for text in [format!("\u{feff}{}", plain.replace('\n', "\r\n")), plain] {
            let home = Home::with(&format!("tutur.{extension}"), text);
            assert_eq!(home.run(explain).json(), expected, "{extension}");
            let report = home.run("config check").success();
            let accounts = "  telegram, account default: blocks\n  \
                telegram, account eu.Alerts: blocks, answered by support\n  discord, account default: blocks\n";
            assert!(report.ends_with(&format!("tutur.{extension}: ok\n{accounts}")), "{report}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_file_is_the_flags_then_the_variables_then_the_nearest() {
    let home = Home::new();
    let loaded = |run: Run| run.json()["settings"]["silentToken"]["value"].clone();
    let explain = "config explain --channel terminal --json";
    let write = |name: &str| home.write(name, format!(r#"{{"agents":{{"defaults":{{"silentToken":"{name}"}}}}}}"#));
    assert_eq!(loaded(home.run(explain)), "NO_REPLY");
    for name in [".config/tutur.json5", ".config/tutur/tutur.yaml", "tutur.yml", "tutur.json", "tutur.json5"] {
        write(name);
        assert_eq!(loaded(home.run(explain)), name);
    }
    write("named.conf");
    assert_eq!(loaded(Run::of(home.command(explain).env("TUTUR_CONFIG", "named.conf"))), "named.conf");
    let mut both = home.command(&format!("{explain} --config tutur.json"));
    assert_eq!(loaded(Run::of(both.env("TUTUR_CONFIG", "named.conf"))), "tutur.json");
    let missing = Run::of(home.command(explain).env("TUTUR_CONFIG", "gone.toml")).refusal();
    assert!(missing.starts_with("error: gone.toml: cannot read the file"), "{missing}");
}

#[test]
fn credentials_come_from_the_environment_only_without_a_file() {
    let home = Home::new();
    let variables = [("SLACK_APP_TOKEN", "another program's"), ("DISCORD_BOT_TOKEN", "")];
    let check = |token: &str| Run::of(home.command("config check").envs(variables).env("TELEGRAM_BOT_TOKEN", token));
    assert_eq!(check("1:hush").success().lines().skip(1).collect::<Vec<_>>(), ["  telegram, account default: preview"]);
    assert!(check("hush hush").refusal().starts_with("error: the environment: channels.telegram: botToken"));
    home.write("tutur.toml", "");
    assert_eq!(check("1:hush").success().lines().count(), 1);
}

#[test]
fn a_syntax_error_gives_the_line_and_never_its_text() {
    for (name, text, expected) in [
        ("a.json5", "{\n channels: { discord: { token: 'hush' x } } }", "line 2"),
        ("a.json", "{\n\"channels\": hush }", "line 2"),
        ("a.toml", "[channels.discord]\ntoken = hush\n", "line 2"),
        ("a.toml", "[channels.discord]\ntoken = \"hush\"\ntoken = \"hush\"\n", "line 3"),
        ("a.yaml", "channels:\n  discord: token: hush\n", "line 2"),
        ("a.yaml", "channels:\n  discord:\n    token: hush\n    token: hush\n", "line 4"),
        ("a.yaml", "channels:\n  discord:\n    token: {{ hush }}\n", "in quotes"),
        ("a.yaml", "channels:\n  discord: {token:hush}\n", "channels.discord.token…: unknown key"),
        ("a.yaml", "channels:\n  discord:\n    token:hush\n", "channels.discord: expected an object"),
        ("a.json", " \n", "it is empty"),
        ("a.yaml", "hush", "the top level must be an object"),
        ("a.yaml", "channels: { discord: { allowFrom: [12345678901234567890123] } }", "put it in quotes"),
    ] {
        let message = Home::with(name, text).run(&format!("config check {name}")).refusal();
        assert!(message.starts_with(&format!("error: {name}: ")) && message.contains(expected), "{message}");
    }
    assert!(Home::with("tutur.toml", b"# caf\xe9").run("config check").refusal().contains("UTF-8"));
}

#[test]
fn yaml_shares_settings_with_a_merge_key() {
    let report = Home::with("tutur.yaml", include_str!("samples/merged.yaml")).run("config check").success();
    assert!(report.ends_with("ok\n  discord, account default: blocks\n"), "{report}");
}

#[test]
fn check_warns_of_an_account_that_cannot_send() {
    let run =
        Home::with("tutur.json5", "{ channels: { discord: { token: 't', accounts: { b: {} } } } }").run("config check");
    assert!(run.stderr.starts_with("warning: discord account `b` has no credentials"), "{}", run.stderr);
    assert!(!run.success().contains("account b"));
}

#[test]
fn check_warns_of_a_bot_that_cannot_work() {
    let config = "{ agents: { list: [{ id: 'a', backend: { api: 'events', url: 'http://127.0.0.1:1' } }] },
                    channels: { slack: { botToken: 'hush', receive: true } } }";
    let run = Home::with("tutur.json5", config).run("config check");
    let warnings: Vec<_> = run.stderr.lines().map(|line| line.split(',').next().unwrap()).collect();
    let expected =
        ["warning: slack account `default` has `receive: true`", "warning: agent `a` has a backend but no binding"];
    assert_eq!(warnings, expected);
    assert!(run.success().contains("tutur.json5: ok, with 2 warnings\n"));
}

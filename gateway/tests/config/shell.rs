use crate::{Home, Run};

#[test]
fn completions_cover_the_subcommands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Home::new().run(&format!("completions {shell}")).success().contains("explain"), "{shell}");
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    for arguments in ["config schema", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(Home::new().command(arguments).stdout(writer));
        assert_eq!((run.status, &*run.stderr), (Some(0), ""));
    }
}

#[test]
fn a_bad_log_filter_is_bad_usage() {
    let home = Home::new();
    assert!(
        Run::of(home.command("config check").env("TUTUR_LOG", "tutur=loud")).refusal().starts_with("error: TUTUR_LOG")
    );
}

//! `tutur config` and the program's shell, through the binary.
#![cfg(feature = "cli")]

mod explain;
mod files;
mod import;
mod shell;
mod split;

use serde_json::Value;
use std::{
    path::{Path, PathBuf},
    process::Command,
};
use tempfile::TempDir;

/// A user's home folder, which is also the current one, and an environment with nothing else in it but `BOT`.
struct Home(TempDir);

struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Home {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn with(name: &str, text: impl AsRef<[u8]>) -> Self {
        let home = Self::new();
        home.write(name, text);
        home
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tutur"));
        command
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .env_clear()
            .env("HOME", self.0.path())
            .env("BOT", "1:hush");
        command
    }

    fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    fn json(self) -> Value {
        serde_json::from_str(&self.success()).unwrap()
    }

    /// The message of a run that was refused as bad usage or config. Every secret in these tests holds "hush".
    #[track_caller]
    fn refusal(self) -> String {
        assert_eq!((self.status, &*self.stdout), (Some(2), ""), "{}", self.stderr);
        assert!(!self.stderr.contains("hush"), "{}", self.stderr);
        self.stderr
    }
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/config").join(name)
}

fn sample(extension: &str) -> String {
    std::fs::read_to_string(fixture(&format!("samples/full.{extension}"))).unwrap()
}

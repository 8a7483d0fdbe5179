//! Where a test runs the real `tutur`. Include it with `#[path = "../support/home.rs"]`.

use std::fs;
use std::process::Command;
use tempfile::TempDir;

/// A user's home folder, which is also the current one.
pub(crate) struct Home(pub(crate) TempDir);

/// How a command ended.
pub(crate) struct Run {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Home {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn with(name: &str, text: impl AsRef<[u8]>) -> Self {
        let home = Self::new();
        home.write(name, text);
        home
    }

    pub(crate) fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Its environment holds nothing of this machine's, and a token in `BOT`.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tutur"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        command.env_clear().env("HOME", self.0.path()).env("BOT", "1:hush");
        command
    }
}

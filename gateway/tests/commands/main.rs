//! `tutur send`, `demo`, `simulate` and `playground`, through the binary.
#![cfg(feature = "cli")]

mod demo;
#[path = "../support/home.rs"]
mod home;
mod network;
mod playground;
mod send;
mod simulate;
#[path = "../support/mod.rs"]
mod support;

use home::{Home, Run};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::io::Write;
use std::process::{Child, Command, Stdio};
use support::eventually;
use tempfile::TempDir;

/// A running `tutur`, whose standard input stays open until it is closed. Dropping it kills the process.
struct Process {
    child: Child,
    output: TempDir,
}

impl Home {
    fn with_channel(id: &str, channel: &Value) -> Self {
        Self::with("tutur.json", json!({ "channels": { id: channel } }).to_string())
    }

    fn start(&self, arguments: &str) -> Process {
        self.start_with(arguments, &[])
    }

    fn start_with(&self, arguments: &str, environment: &[(&str, &str)]) -> Process {
        let output = TempDir::new().unwrap();
        let file = |name| File::create(output.path().join(name)).unwrap();
        let mut command = self.command(arguments);
        command.envs(environment.iter().copied());
        let child = command.stdin(Stdio::piped()).stdout(file("stdout")).stderr(file("stderr")).spawn().unwrap();
        Process { child, output }
    }

    async fn run(&self, arguments: &str, input: impl AsRef<[u8]>) -> Run {
        let mut process = self.start(arguments);
        process.write(input);
        process.child.stdin = None;
        process.ended().await
    }
}

impl Process {
    fn write(&mut self, input: impl AsRef<[u8]>) {
        // One that has refused its arguments reads nothing.
        let _ = self.child.stdin.as_mut().unwrap().write_all(input.as_ref());
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path().join(name)).unwrap()).into_owned()
    }

    /// Waits for this text on standard output, and gives all that is there.
    async fn printed(&self, text: &str) -> String {
        eventually(text, async || Some(self.read("stdout")).filter(|stdout| stdout.contains(text))).await
    }

    fn press_ctrl_c(&self) {
        let kill = Command::new("sh").arg("-c").arg(format!("kill -s INT {}", self.child.id())).status();
        assert!(kill.unwrap().success());
    }

    async fn ended(mut self) -> Run {
        let status = eventually("tutur to exit", async || self.child.try_wait().unwrap()).await.code();
        Run { status, stdout: self.read("stdout"), stderr: self.read("stderr") }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Run {
    #[track_caller]
    fn success(self) -> String {
        assert_eq!((self.status, &*self.stderr), (Some(0), ""));
        self.stdout
    }

    /// Asserts the status, and that there is one message, which holds all these words.
    #[track_caller]
    fn says_once(&self, status: i32, words: &[&str]) {
        assert_eq!((self.status, self.stderr.lines().count()), (Some(status), 1), "{}", self.stderr);
        assert!(words.iter().all(|word| self.stderr.contains(word)), "{}", self.stderr);
    }

    #[track_caller]
    fn receipt(&self) -> Value {
        serde_json::from_str(&self.stdout).expect("the receipt alone is on standard output")
    }
}

/// Its letters and digits, which no rendering changes.
fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

//! The real `tutur serve`, running in a folder of its own. Include it with `#[path = "../support/mod.rs"]`.
#![allow(dead_code, reason = "each test binary uses a part of it")]

use serde_json::Value;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;
use tutur::channels::simulator::Simulator;

/// Only a broken test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
const LISTENING: &str = "listening on ";

/// Asks until there is an answer.
pub(crate) async fn eventually<T>(what: &str, mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(answer) = ask().await {
            return answer;
        }
        assert!(started.elapsed() < PATIENCE, "waited in vain for {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// A simulator on loopback with its pace off, and the config of a channel that reaches it.
pub(crate) async fn simulator(platform: &str) -> (Simulator, Value) {
    let simulator = Simulator::new(platform).unwrap();
    simulator.set_pace(false);
    let root = simulator.listen().await.unwrap();
    let channel = simulator.credentials(&root).into_iter().chain([("rateLimit", "off".into())]).collect();
    (simulator, channel)
}

/// Dropping it kills the process, and prints its log if the test is failing.
pub(crate) struct Gateway {
    folder: TempDir,
    process: Option<Child>,
    address: String,
}

impl Gateway {
    /// Starts with this config. The state folder is `state`, beside the file.
    pub(crate) async fn start(config: Value) -> Self {
        Self::start_with(config, &[]).await
    }

    pub(crate) async fn start_with(config: Value, arguments: &[&str]) -> Self {
        let mut gateway = Self::stopped(config);
        gateway.restart_with(arguments).await;
        gateway
    }

    pub(crate) fn stopped(config: Value) -> Self {
        let gateway = Self { folder: TempDir::new().unwrap(), process: None, address: String::new() };
        gateway.write_config(config);
        gateway
    }

    /// Kills the process if it runs, and starts another in the same folder, with a new port and an empty log.
    pub(crate) async fn restart(&mut self) {
        self.restart_with(&[]).await;
    }

    pub(crate) async fn restart_with(&mut self, arguments: &[&str]) {
        let mut command = self.command(&["serve"]);
        command.args(arguments);
        self.launch(command).await;
    }

    /// Runs a command that becomes `tutur serve`, and waits until it listens.
    pub(crate) async fn launch(&mut self, mut command: Command) {
        self.kill();
        let log = File::create(self.path("log")).unwrap();
        self.process = Some(command.stdout(Stdio::null()).stderr(log).spawn().unwrap());
        let address = eventually("the gateway to listen", async || {
            assert!(self.process.as_mut()?.try_wait().unwrap().is_none(), "the gateway did not start");
            let log = self.log();
            Some(log.split_once(LISTENING)?.1.split_once(['\n', '"'])?.0.replace("http://", ""))
        });
        self.address = address.await;
    }

    /// `tutur` with these arguments, in the gateway's folder and with none of this machine's settings.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tutur"));
        command.args(arguments).current_dir(self.folder.path()).stdin(Stdio::null());
        command.env_clear().env("HOME", self.folder.path());
        command
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Replaces `tutur.json` by a rename. `gateway.listen` and `gateway.stateDir` are filled in if missing.
    pub(crate) fn write_config(&self, mut config: Value) {
        for (key, value) in [("listen", "127.0.0.1:0"), ("stateDir", "state")] {
            if config["gateway"][key].is_null() {
                config["gateway"][key] = value.into();
            }
        }
        fs::write(self.path("next"), config.to_string()).unwrap();
        fs::rename(self.path("next"), self.path("tutur.json")).unwrap();
    }

    /// Replaces the config and waits until it is in force.
    pub(crate) async fn reload(&self, config: Value) {
        let before = self.log().matches("reloaded the config").count();
        self.write_config(config);
        self.logged_times("reloaded the config", before + 1).await;
    }

    /// The host and port.
    pub(crate) fn address(&self) -> &str {
        &self.address
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub(crate) fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.path("log")).unwrap_or_default()).into_owned()
    }

    pub(crate) async fn logged(&self, text: &str) {
        self.logged_times(text, 1).await;
    }

    pub(crate) async fn logged_times(&self, text: &str, times: usize) {
        eventually(text, async || (self.log().matches(text).count() >= times).then_some(())).await;
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.as_ref().expect("the gateway runs").id()
    }

    /// Sends a signal such as `TERM`.
    pub(crate) fn signal(&self, name: &str) {
        let kill = Command::new("sh").arg("-c").arg(format!("kill -s {name} {}", self.pid())).status();
        assert!(kill.unwrap().success());
    }

    pub(crate) async fn exited(&mut self) -> ExitStatus {
        eventually("the gateway to exit", async || self.process.as_mut()?.try_wait().unwrap()).await
    }

    /// Stops it with SIGTERM.
    pub(crate) async fn stop(&mut self) {
        self.signal("TERM");
        assert!(self.exited().await.success());
    }

    /// Stops it with SIGKILL.
    pub(crate) fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().and_then(|()| process.wait()).unwrap();
        }
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("the gateway's log:\n{}", self.log());
        }
    }
}

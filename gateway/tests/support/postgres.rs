//! A real PostgreSQL in a folder of its own. Its programs are those in `$PG_BIN`, or else Debian's newest.
#![allow(dead_code, reason = "the tests and the benchmark each use a part of it")]

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub(crate) const PASSWORD: &str = "s3cret-of-the-db";
/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub(crate) struct Server {
    folder: TempDir,
    pub(crate) port: u16,
    user: Option<u32>,
}

fn programs() -> PathBuf {
    let debian = || fs::read_dir("/usr/lib/postgresql").ok()?.flatten().map(|it| it.path().join("bin")).max();
    std::env::var_os("PG_BIN").map(PathBuf::from).or_else(debian).expect("install PostgreSQL, or set PG_BIN")
}

impl Server {
    pub(crate) fn start() -> Self {
        let server = Self::stopped();
        server.resume();
        server
    }

    pub(crate) fn stopped() -> Self {
        // Not /tmp, which may be in memory, where a sync costs nothing.
        let folder = TempDir::new_in("/var/tmp").unwrap();
        let user = (folder.path().metadata().unwrap().uid() == 0).then_some(NOBODY);
        std::os::unix::fs::chown(folder.path(), user, user).unwrap();
        // Below the ports that the system hands out, so that nothing takes it during a restart.
        let mut ports = std::iter::repeat_with(|| rand::random_range(10_000..30_000));
        let port = ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap();
        let server = Self { folder, port, user };
        server.write("password", PASSWORD);
        server.run(
            "initdb",
            &["-D", "data", "-U", "tutur", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N"],
        );
        server.configure(&format!("port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''"));
        server
    }

    /// Writes a file that only the server's user may read.
    pub(crate) fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        std::os::unix::fs::chown(&path, self.user, self.user).unwrap();
        path
    }

    pub(crate) fn configure(&self, lines: &str) {
        let file = self.folder.path().join("data/postgresql.conf");
        fs::write(&file, fs::read_to_string(&file).unwrap() + lines + "\n").unwrap();
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(programs().join(program));
        command.current_dir(self.folder.path()).env("LC_ALL", "C");
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    fn run(&self, program: &str, arguments: &[&str]) {
        let output = self.command(program).args(arguments).output().unwrap();
        assert!(output.status.success(), "{program}: {}\n{}", String::from_utf8_lossy(&output.stderr), self.log());
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }

    pub(crate) fn resume(&self) {
        self.run("pg_ctl", &["start", "-D", "data", "-l", "log"]);
    }

    /// `mode` is `fast`, or `immediate` for a crash.
    pub(crate) fn stop(&self, mode: &str) {
        self.run("pg_ctl", &["stop", "-D", "data", "-m", mode]);
    }

    pub(crate) fn url(&self) -> String {
        url(self.port)
    }

    pub(crate) async fn execute(&self, sql: &str) {
        let mut connection = PgConnection::connect(&self.url()).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
    }

    /// The rows of a query that has one column, of text.
    pub(crate) async fn select(&self, sql: &str) -> Vec<String> {
        let mut connection = PgConnection::connect(&self.url()).await.unwrap();
        sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(&mut connection).await.unwrap()
    }
}

pub(crate) fn url(port: u16) -> String {
    format!("postgres://tutur:{PASSWORD}@127.0.0.1:{port}/postgres")
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl").args(["stop", "-D", "data", "-m", "immediate"]).output();
    }
}

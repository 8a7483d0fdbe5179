//! The two servers, each in a process of its own, and what they use.

use actix_web::{App, HttpServer, web};
use futures_util::TryStreamExt;
use std::fs;
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// The Telegram account is never called. It is there so that starting includes setting up an adapter.
const CONFIG: &str = "{
    gateway: { listen: '127.0.0.1:0', stateDir: 'state' },
    agents: { list: [{ id: 'final', blockStreaming: false }, { id: 'blocks', blockStreaming: true }] },
    channels: { telegram: { botToken: '1:unused', apiRoot: 'http://127.0.0.1:9' } },
}";
const LISTENING: &str = "listening on http://";
/// The unit of CPU time in /proc.
const TICK: Duration = Duration::from_millis(10);

pub(crate) struct Server {
    process: Child,
    folder: TempDir,
    pub(crate) address: String,
    /// From starting the process until it answered `/healthz`.
    pub(crate) ready_in: Duration,
}

pub(crate) fn discard_bodies() -> io::Result<()> {
    async fn discard(mut body: web::Payload) -> actix_web::Result<&'static str> {
        while body.try_next().await?.is_some() {}
        Ok(r#"{"status":"delivered"}"#)
    }
    let server = HttpServer::new(|| App::new().default_service(web::to(discard)));
    let server = server.backlog(4096).client_request_timeout(Duration::ZERO).bind("127.0.0.1:0")?;
    eprintln!("{LISTENING}{}", server.addrs()[0]);
    actix::System::new().block_on(async { server.run().await })
}

impl Server {
    pub(crate) fn tutur() -> io::Result<Self> {
        Self::start(Command::new(env!("CARGO_BIN_EXE_tutur")).args(["serve", "--config", "tutur.json5"]))
    }

    pub(crate) fn baseline() -> io::Result<Self> {
        Self::start(Command::new(std::env::current_exe()?).arg("--baseline"))
    }

    fn start(command: &mut Command) -> io::Result<Self> {
        // Under target/, since /tmp may be in memory, where the outbox's syncs would cost nothing.
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        let log = folder.path().join("log");
        fs::write(folder.path().join("tutur.json5"), CONFIG)?;
        command.current_dir(folder.path()).stdout(Stdio::null()).stderr(fs::File::create(&log)?);
        let started = Instant::now();
        let mut server = Self { process: command.spawn()?, folder, address: String::new(), ready_in: Duration::ZERO };
        while server.address.is_empty() {
            let log = fs::read_to_string(&log)?;
            match log.split_once(LISTENING).and_then(|(_, rest)| rest.split_once('\n')) {
                Some((address, _)) => server.address = address.into(),
                None if server.process.try_wait()?.is_some() => return Err(io::Error::other(log)),
                None => std::thread::sleep(Duration::from_micros(500)),
            }
        }
        let mut health = TcpStream::connect(&server.address)?;
        health.write_all(b"GET /healthz HTTP/1.0\r\n\r\n")?;
        health.read_exact(&mut [0; 12])?;
        server.ready_in = started.elapsed();
        Ok(server)
    }

    /// User and system time, of all threads.
    pub(crate) fn cpu(&self) -> io::Result<Duration> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.process.id()))?;
        let after_name = stat.rsplit(')').next().unwrap_or_default();
        let ticks = after_name.split_whitespace().skip(11).take(2).map(str::parse::<u32>).sum::<Result<u32, _>>();
        Ok(TICK * ticks.map_err(io::Error::other)?)
    }

    pub(crate) fn resident_bytes(&self) -> io::Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let kib = status.split_whitespace().skip_while(|word| *word != "VmRSS:").nth(1).unwrap_or_default();
        Ok(kib.parse::<f64>().map_err(io::Error::other)? * 1024.0)
    }

    pub(crate) fn state_bytes(&self) -> io::Result<f64> {
        fs::read_dir(self.folder.path().join("state"))?.map(|file| Ok(file?.metadata()?.len() as f64)).sum()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

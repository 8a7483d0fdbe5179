//! What the operating system asks of the gateway.

pub use system::Signals;

/// A request of the operating system.
#[derive(PartialEq, Eq)]
pub enum Signal {
    /// SIGTERM, SIGINT or Ctrl-C.
    Stop,
    /// SIGHUP.
    Reload,
}

#[cfg(unix)]
mod system {
    use super::Signal;
    use tokio::signal::unix::{self, SignalKind, signal};

    /// The signals that the process gets.
    pub struct Signals {
        terminate: unix::Signal,
        interrupt: unix::Signal,
        hang_up: unix::Signal,
    }

    impl Signals {
        /// From now on they do not end the process.
        pub fn listen() -> std::io::Result<Self> {
            Ok(Self {
                terminate: signal(SignalKind::terminate())?,
                interrupt: signal(SignalKind::interrupt())?,
                hang_up: signal(SignalKind::hangup())?,
            })
        }

        /// Waits for one.
        pub async fn next(&mut self) -> Signal {
            tokio::select! {
                _ = self.terminate.recv() => Signal::Stop,
                _ = self.interrupt.recv() => Signal::Stop,
                _ = self.hang_up.recv() => Signal::Reload,
            }
        }
    }
}

#[cfg(windows)]
mod system {
    use tokio::signal::windows::{CtrlC, ctrl_c};

    /// The signals that the process gets.
    pub struct Signals(CtrlC);

    impl Signals {
        /// From now on they do not end the process.
        pub fn listen() -> std::io::Result<Self> {
            ctrl_c().map(Self)
        }

        /// Waits for one.
        pub async fn next(&mut self) -> super::Signal {
            self.0.recv().await;
            super::Signal::Stop
        }
    }
}

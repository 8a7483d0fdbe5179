//! What the operating system asks of the gateway.

pub(crate) use system::Signals;

#[derive(PartialEq, Eq)]
pub(crate) enum Signal {
    Stop,
    #[cfg_attr(not(unix), allow(dead_code))]
    Reload,
}

#[cfg(unix)]
mod system {
    use super::Signal;
    use tokio::signal::unix::{self, SignalKind, signal};

    pub(crate) struct Signals {
        terminate: unix::Signal,
        interrupt: unix::Signal,
        hang_up: unix::Signal,
    }

    impl Signals {
        pub(crate) fn listen() -> std::io::Result<Self> {
            Ok(Self {
                terminate: signal(SignalKind::terminate())?,
                interrupt: signal(SignalKind::interrupt())?,
                hang_up: signal(SignalKind::hangup())?,
            })
        }

        pub(crate) async fn next(&mut self) -> Signal {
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

    pub(crate) struct Signals(CtrlC);

    impl Signals {
        pub(crate) fn listen() -> std::io::Result<Self> {
            ctrl_c().map(Self)
        }

        pub(crate) async fn next(&mut self) -> super::Signal {
            self.0.recv().await;
            super::Signal::Stop
        }
    }
}

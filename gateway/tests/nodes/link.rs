//! One node's way to the database, which a test can cut.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum State {
    Open,
    /// Connections are closed.
    Reset,
    /// Nothing passes and nothing is closed. What was sent meanwhile arrives once it is open again.
    Silent,
    /// A new connection takes this long to begin.
    SlowToConnect(std::time::Duration),
    /// The next statement that holds this text is carried out, and its connection closed in place of an answer.
    LoseAnswerTo(&'static str),
}

pub(crate) struct Link {
    pub(crate) port: u16,
    pub(crate) state: watch::Sender<State>,
}

impl Link {
    pub(crate) async fn to(database: u16) -> Self {
        let (listener, state) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), watch::Sender::new(State::Open));
        let link = Self { port: listener.local_addr().unwrap().port(), state: state.clone() };
        tokio::spawn(async move {
            while let Ok((node, _)) = listener.accept().await {
                tokio::spawn(carry(node, database, state.clone()));
            }
        });
        link
    }

    pub(crate) fn set(&self, state: State) {
        self.state.send_replace(state);
    }
}

async fn carry(node: TcpStream, database: u16, state: watch::Sender<State>) -> Option<()> {
    if let State::SlowToConnect(delay) = { *state.borrow() } {
        tokio::time::sleep(delay).await;
    }
    let server = TcpStream::connect(("127.0.0.1", database)).await.ok()?;
    node.set_nodelay(true).and(server.set_nodelay(true)).ok()?;
    let ((from_node, to_node), (from_server, to_server)) = (node.into_split(), server.into_split());
    let (mut changes, loses_answer) = (state.subscribe(), std::sync::OnceLock::new());
    let look_for_text = |sent: &[u8]| {
        let holds = |text: &str| sent.windows(text.len()).any(|window| window == text.as_bytes());
        if matches!(*state.borrow(), State::LoseAnswerTo(text) if holds(text)) {
            loses_answer.get_or_init(|| ());
        }
        true
    };
    let pass_answer = |_: &[u8]| loses_answer.get().is_none() || state.send_replace(State::Open) == State::Reset;
    tokio::select! {
        biased;
        _ = changes.wait_for(|state| *state == State::Reset) => None,
        ended = copy(from_node, to_server, state.subscribe(), look_for_text) => ended,
        ended = copy(from_server, to_node, state.subscribe(), pass_answer) => ended,
    }
}

async fn copy(
    mut from: OwnedReadHalf,
    mut to: OwnedWriteHalf,
    mut state: watch::Receiver<State>,
    may_pass: impl Fn(&[u8]) -> bool,
) -> Option<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        let read = from.read(&mut buffer).await;
        state.wait_for(|state| *state != State::Silent).await.ok()?;
        let bytes = &buffer[..read.ok().filter(|length| *length > 0)?];
        may_pass(bytes).then_some(())?;
        to.write_all(bytes).await.ok()?;
    }
}

//! Strict stand-ins for the platforms. **Unstable:** this module may change in any release.
//!
//! A [`Simulator`] speaks its platform's wire protocol, in process or over HTTP on loopback. It enforces the limits,
//! markup rules, credentials and pace, keeps each chat as a reader would see it, and can be told to fail. It keeps time
//! by tokio's clock, so it works on a paused one. It shares no code with the adapters or renderers.
//!
//! ```
//! use tutur_channels::{Address, Outgoing, Rendered, simulator::Simulator};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() {
//! let telegram = Simulator::new("telegram").unwrap();
//! let (chat, text) = (Address::new(telegram.private_chat()), Rendered::new("<b>Hello</b>", 5));
//! telegram.channel().send(Outgoing::new(&chat, &text, "key1")).await.unwrap();
//! assert_eq!(telegram.texts(chat.chat()), ["Hello"]);
//! # }
//! ```

pub use tutur_simulator::{
    Attachment, Call, CallOutcome, Condition, Disconnect, ExtraRoute, Fault, Message, Said, Span, Style, UserFile,
    conformance,
};

use crate::{SIMULATORS, http::Uri};
use std::ops::Deref;

/// One account on a built-in platform, simulated. Clones are the same account.
///
/// It is a [`tutur_simulator::Simulator`], with all of its methods, that is found by the platform's id.
#[derive(Clone, Debug)]
pub struct Simulator(tutur_simulator::Simulator);

/// A request that WhatsApp would post to the bot.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Webhook {
    /// The body.
    pub body: String,
    /// The `X-Hub-Signature-256` header.
    pub signature: String,
}

impl Simulator {
    /// A root for `credentials` that only the simulator's own `transport` can reach.
    pub const IN_PROCESS: &str = tutur_simulator::Simulator::IN_PROCESS;

    /// A simulator of the platform with this [id](crate::Platform::id).
    pub fn new(platform: &str) -> Option<Self> {
        let server = SIMULATORS.iter().find(|server| server.platform().id() == platform)?;
        Some(Self(tutur_simulator::Simulator::new(*server)))
    }

    /// Waits until `done` holds, asking after each change.
    pub async fn until(&self, mut done: impl FnMut(&Self) -> bool) {
        self.0.until(|_| done(self)).await;
    }

    /// The events not yet taken, as one signed WhatsApp webhook. It is empty on a platform that has no webhooks.
    pub fn take_webhook(&self) -> Webhook {
        let Some(request) = self.take_webhook_request(Uri::default()) else { return Webhook::default() };
        let signature = request.headers().get("x-hub-signature-256").and_then(|value| value.to_str().ok());
        let body = String::from_utf8_lossy(request.body()).into_owned();
        Webhook { body, signature: signature.unwrap_or_default().to_owned() }
    }
}

impl Deref for Simulator {
    type Target = tutur_simulator::Simulator;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl From<tutur_simulator::Simulator> for Simulator {
    fn from(simulator: tutur_simulator::Simulator) -> Self {
        Self(simulator)
    }
}

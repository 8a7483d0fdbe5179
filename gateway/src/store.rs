//! What the engine needs of durable storage. The outbox provides it.

use crate::config::Settings;
use crate::{Error, Event, Receipt, Target};
use async_trait::async_trait;
use std::sync::Arc;
use tutur_channels::{Checkpoint, Journal, Problem};

/// How a reply's input ended.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ending {
    Complete,
    Broken(Problem),
}

/// A reply that an earlier process left unfinished.
pub(crate) struct Unfinished {
    pub(crate) id: String,
    pub(crate) target: Target,
    pub(crate) settings: Settings,
    pub(crate) events: Vec<Event>,
    pub(crate) ending: Option<Ending>,
    pub(crate) cancelled: bool,
    pub(crate) checkpoint: Checkpoint,
    /// When it last had input or got a piece through, in milliseconds since the Unix epoch.
    pub(crate) active_at: u64,
    pub(crate) log: Arc<dyn ReplyLog>,
}

/// What `tutur outbox` has asked of the running process.
#[derive(Default)]
pub(crate) struct Requests {
    pub(crate) retry: Vec<Unfinished>,
    pub(crate) drop: Vec<String>,
}

#[async_trait]
pub(crate) trait Store: Send + Sync {
    /// Starts a reply's record, in place of any with its id.
    fn begin(&self, id: &str, target: &Target, settings: &Settings) -> Result<Arc<dyn ReplyLog>, Error>;
    async fn receipt(&self, id: &str) -> Result<Option<Receipt>, Error>;
    async fn take_requests(&self) -> Result<Requests, Error>;
    /// Writes what is left and lets go of the folder.
    async fn close(&self);
}

/// One reply's record. Whatever was added before a checkpoint is stored no later than that checkpoint.
#[async_trait]
pub(crate) trait ReplyLog: Journal {
    fn add_text(&self, text: &str);
    fn add_event(&self, event: &Event);
    fn add_ending(&self, ending: &Ending);
    /// A cancelled reply may still await a call, and must not be resumed if the process dies meanwhile.
    fn add_cancel(&self);
    /// Waits for one attempt to store everything so far.
    async fn flush(&self) -> Result<(), Error>;
    /// Stores the receipt. The text is kept only if a retry could use it.
    async fn finish(&self, receipt: &Receipt, retriable: bool) -> Result<(), Error>;
}

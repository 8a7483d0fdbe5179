//! How a reply ended.

use serde::{Deserialize, Serialize};
use std::fmt;
use tutur_channels::{Halt, MessageId, Problem, Report};

pub(crate) const TOKEN_LIMIT: &str = "token_limit";

/// The outcome of a reply. Only what the platform confirmed counts. It serialises to the HTTP API's JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    id: String,
    status: Status,
    reason: Option<String>,
    messages: Vec<Message>,
    uncertain: u32,
    error: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    undelivered: Vec<Undelivered>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Undelivered {
    id: MessageId,
    reason: String,
    error: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Message {
    id: MessageId,
}

/// A receipt's verdict: the first of these that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// The reply has not ended. After a shutdown, it waits in the outbox for the next start.
    Pending,
    /// The caller or the chat's user stopped it; what was shown stays.
    Cancelled,
    /// None of the text was confirmed, so it can be sent again. An uncertain piece may then show twice.
    Failed,
    /// Only some of the text was confirmed.
    Partial,
    /// The input ended badly; what had come was delivered.
    Interrupted,
    /// There was nothing to show.
    Silent,
    /// All of it was confirmed.
    Delivered,
}

/// What a reply's input adds to its receipt.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputSummary {
    pub(crate) interruption: Option<Problem>,
    /// Why there was nothing to show, if that is the case.
    pub(crate) silence: Option<String>,
    /// The model ran out of tokens.
    pub(crate) token_limit: bool,
}

impl Receipt {
    pub(crate) fn pending(id: &str) -> Self {
        Self {
            id: id.into(),
            status: Status::Pending,
            reason: None,
            messages: Vec::new(),
            uncertain: 0,
            error: None,
            undelivered: Vec::new(),
        }
    }

    /// For a reply of which nothing was sent.
    pub(crate) fn failed(id: &str, problem: Problem) -> Self {
        Self::new(id, Report::at(Default::default(), Some(Halt::Failed(problem))), InputSummary::default())
    }

    pub(crate) fn new(id: &str, report: Report, input: InputSummary) -> Self {
        let unconfirmed = if report.shown { Status::Partial } else { Status::Failed };
        let (status, problem) = match (report.halt, report.loss, input.interruption) {
            (Some(Halt::Suspended), ..) => return Self::pending(id),
            (Some(Halt::Failed(problem)), ..) | (None, Some(problem), _) => (unconfirmed, Some(problem)),
            (Some(_), ..) => (Status::Cancelled, None),
            (None, None, Some(problem)) => (Status::Interrupted, Some(problem)),
            (None, None, None) => (if report.shown { Status::Delivered } else { Status::Silent }, None),
        };
        let silence = (status == Status::Silent).then(|| input.silence.as_deref().unwrap_or("empty"));
        let token_limit = (status.is_success() && input.token_limit).then_some(TOKEN_LIMIT);
        Self {
            id: id.into(),
            status,
            reason: problem.as_ref().map(Problem::reason).or(token_limit).or(silence).map(str::to_owned),
            messages: report.messages.into_iter().map(|id| Message { id }).collect(),
            uncertain: report.uncertain,
            error: problem.map(|problem| problem.message().to_owned()),
            undelivered: Vec::new(),
        }
    }

    pub(crate) fn add_undelivered(&mut self, id: MessageId, problem: &Problem) {
        self.undelivered.push(Undelivered { id, reason: problem.reason().into(), error: problem.message().into() });
    }

    /// The reply's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The verdict.
    pub fn status(&self) -> Status {
        self.status
    }

    /// A stable code for the cause, such as `blocked` or `only_reasoning`.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// The messages that remain in the chat.
    pub fn messages(&self) -> impl ExactSizeIterator<Item = &MessageId> {
        self.messages.iter().map(|message| &message.id)
    }

    /// How many messages may be missing or repeated: one for each send whose answer never came.
    pub fn uncertain(&self) -> u32 {
        self.uncertain
    }

    /// The messages that the platform confirmed and later failed to deliver, each with the code for the cause. Only a
    /// receipt that is read again after that news has any; its status stays as it was.
    pub fn undelivered(&self) -> impl ExactSizeIterator<Item = (&MessageId, &str)> {
        self.undelivered.iter().map(|message| (&message.id, message.reason.as_str()))
    }

    /// The cause, as a sentence.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }
}

impl Status {
    /// Whether the reply is [`Delivered`](Self::Delivered) or [`Silent`](Self::Silent).
    pub fn is_success(self) -> bool {
        matches!(self, Self::Delivered | Self::Silent)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One line for people, such as `partial (blocked): the user has blocked the bot`.
impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.status)?;
        self.reason.iter().try_for_each(|reason| write!(f, " ({reason})"))?;
        self.error.iter().try_for_each(|error| write!(f, ": {error}"))?;
        if self.uncertain > 0 {
            write!(f, "; {} uncertain", self.uncertain)?;
        }
        Ok(())
    }
}

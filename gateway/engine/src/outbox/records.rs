//! A reply's content as the records that a store keeps. The kinds are stored, so each keeps its meaning for good.
//!
//! | Kind | `text` | `detail` | `data` |
//! |---|---|---|---|
//! | `text` | answer text | | |
//! | `text_end`, `message_end`, `discard` | | | |
//! | `note` | Markdown for a message of its own | | |
//! | `notice` | the same, sent only if something was before it | | |
//! | `url` | an attachment's URL | its caption | |
//! | `file` | an attachment's name | its caption | its content |
//! | `tool` | a call's state, in JSON | | |
//! | `plan` | its steps, in JSON | | |
//! | `source` | a source, in JSON | | |
//! | `keep_sources` | how many of those were not withdrawn | | |
//! | `source_list` | Markdown for the message that lists them | | |
//! | `ask` | a question, in JSON | | |
//! | `complete` | why there was nothing to show, if so | `token_limit`, if that ended it | |
//! | `broken` | why the input ended badly | the receipt's reason | |
//! | `cancelled` | | | |
//! | `failed` | why its reader gave it up | the receipt's reason | |
//! | `reasoning`, `tool_name` | what a preview on another node shows | | |
//! | `message` | the id of a message in the chat | | |

use super::to_json;
use crate::receipt::{InputSummary, TOKEN_LIMIT};
use crate::reply::Step;
use crate::store::{Record, Summary};
use crate::{ErrorKind, Receipt};
use tutur_channels::{Checkpoint, Halt, Media, MediaSource, MessageId, Problem, Report};
use tutur_telegram_preview::Activity;

const TEXT: &str = "text";

fn record(kind: &'static str, text: &str) -> Record {
    Record { kind: kind.into(), text: text.to_owned(), detail: None, data: None }
}

/// Adds text, joined to the last record if that is of the same kind.
fn append(records: &mut Vec<Record>, kind: &'static str, text: &str) {
    match records.last_mut() {
        Some(last) if last.kind == kind => last.text.push_str(text),
        _ => records.push(record(kind, text)),
    }
}

pub(super) fn append_text(records: &mut Vec<Record>, text: &str) {
    append(records, TEXT, text);
}

pub(super) fn append_activity(records: &mut Vec<Record>, activity: &Activity) {
    match activity {
        Activity::Reasoning(text) => append(records, "reasoning", text),
        Activity::Tool(name) => records.push(record("tool_name", name)),
        _ => {}
    }
}

/// `None` for what shows only in a live preview, which a resumed reply does not have.
pub(super) fn of_step(step: &Step) -> Option<Record> {
    Some(match step {
        Step::Text(text) => record(TEXT, text),
        Step::PartEnd => record("text_end", ""),
        Step::MessageEnd => record("message_end", ""),
        Step::Discard => record("discard", ""),
        Step::Note(markdown) => record("note", markdown),
        Step::Notice(markdown) => record("notice", markdown),
        Step::Media(media) => {
            let detail = media.caption().map(str::to_owned);
            match media.source() {
                MediaSource::File { name, data } => Record { detail, data: Some(data.clone()), ..record("file", name) },
                MediaSource::Url(url) => Record { detail, ..record("url", url) },
                _ => record("note", media.caption().unwrap_or_default()),
            }
        }
        Step::Activity(_) => return None,
        Step::Tool(tool) => record("tool", &to_json(tool)),
        Step::Plan(steps) => record("plan", &to_json(steps)),
        Step::Source(source) => record("source", &to_json(source)),
        Step::KeepSources(count) => record("keep_sources", &count.to_string()),
        Step::SourceList(markdown) => record("source_list", markdown),
        Step::Ask(asked) => record("ask", &to_json(&**asked)),
        Step::End(InputSummary { interruption: Some(problem), .. }) => {
            Record { detail: Some(problem.reason().to_owned()), ..record("broken", problem.message()) }
        }
        Step::End(InputSummary { silence, token_limit, .. }) => Record {
            detail: token_limit.then(|| TOKEN_LIMIT.to_owned()),
            ..record("complete", silence.as_deref().unwrap_or_default())
        },
    })
}

pub(super) fn cancelled() -> Record {
    record("cancelled", "")
}

pub(super) fn failed(problem: &Problem) -> Record {
    Record { detail: Some(problem.reason().to_owned()), ..record("failed", problem.message()) }
}

/// Whether the records hold all of an input that ended well.
pub(super) fn is_whole(records: &[Record]) -> bool {
    records.iter().any(|record| record.kind == "complete")
}

pub(super) fn of_message(id: &MessageId) -> Record {
    record("message", id.as_str())
}

/// What the records and the checkpoint of one reply say.
#[derive(Default)]
pub(crate) struct Content {
    pub(crate) steps: Vec<Step>,
    pub(crate) cancelled: bool,
    pub(crate) checkpoint: Checkpoint,
    /// Why its reader gave it up.
    given_up: Option<Problem>,
    /// How many of the checkpoint's messages have a record.
    pub(super) messages_recorded: usize,
    /// What could not be read, if anything.
    pub(super) damage: Option<&'static str>,
}

impl Content {
    /// Why it must not be delivered any further.
    pub(crate) fn failure(&self) -> Option<Problem> {
        self.damage.map(damage).or_else(|| self.given_up.clone())
    }

    pub(crate) fn read(records: Vec<Record>, checkpoint: Option<&str>) -> Self {
        let (mut content, mut messages) = (Self::default(), Vec::new());
        for record in records {
            match &*record.kind {
                "cancelled" => content.cancelled = true,
                "message" => messages.push(MessageId::new(record.text)),
                "failed" => content.given_up = Some(Problem::new(record.detail.unwrap_or_default(), record.text)),
                // Its holder ended it while its reader was still writing.
                _ if matches!(content.steps.last(), Some(Step::End(_))) => {}
                _ => match step(record) {
                    Some(step) => content.steps.push(step),
                    None => content.damage = Some("content"),
                },
            }
        }
        content.messages_recorded = messages.len();
        let checkpoint = checkpoint.map_or(Ok(Checkpoint::default()), serde_json::from_str).unwrap_or_else(|_| {
            content.damage = Some("checkpoint");
            Checkpoint::default()
        });
        // A checkpoint that was migrated from format 1 lists its messages itself.
        messages.extend_from_slice(checkpoint.messages());
        Self { checkpoint: checkpoint.with_messages(messages), ..content }
    }
}

fn step(Record { kind, text, detail, data }: Record) -> Option<Step> {
    let captioned = |media, caption: Option<String>| Step::Media(caption.into_iter().fold(media, Media::with_caption));
    Some(match &*kind {
        TEXT => Step::Text(text),
        "text_end" => Step::PartEnd,
        "message_end" => Step::MessageEnd,
        "discard" => Step::Discard,
        "reasoning" => Step::Activity(Activity::Reasoning(text)),
        "tool_name" => Step::Activity(Activity::Tool(text)),
        "note" => Step::Note(text),
        "notice" => Step::Notice(text),
        "url" => captioned(Media::url(text), detail),
        "file" => captioned(Media::file(text, data?), detail),
        "tool" => Step::Tool(serde_json::from_str(&text).ok()?),
        "plan" => Step::Plan(serde_json::from_str(&text).ok()?),
        "source" => Step::Source(serde_json::from_str(&text).ok()?),
        "keep_sources" => Step::KeepSources(text.parse().ok()?),
        "source_list" => Step::SourceList(text),
        "ask" => Step::Ask(std::sync::Arc::new(serde_json::from_str(&text).ok()?)),
        "complete" => Step::End(InputSummary {
            interruption: None,
            silence: Some(text).filter(|it| !it.is_empty()),
            token_limit: detail.as_deref() == Some(TOKEN_LIMIT),
        }),
        "broken" => {
            Step::End(InputSummary { interruption: Some(Problem::new(detail?, text)), ..InputSummary::default() })
        }
        _ => return None,
    })
}

pub(super) fn receipt(summary: &Summary) -> Receipt {
    summary.receipt.as_ref().map_or_else(|| Receipt::pending(&summary.id), |json| stored_receipt(&summary.id, json))
}

pub(crate) fn stored_receipt(id: &str, json: &str) -> Receipt {
    serde_json::from_str(json).unwrap_or_else(|_| damaged(id, "receipt", Checkpoint::default()))
}

fn damage(what: &str) -> Problem {
    Problem::new(ErrorKind::Storage.code(), format!("the reply's {what} in the outbox is damaged"))
}

/// The receipt of a reply of which `what` cannot be read. The parser's own message could quote the reply.
pub(super) fn damaged(id: &str, what: &str, checkpoint: Checkpoint) -> Receipt {
    let mut report = Report::at(checkpoint, Some(Halt::Failed(damage(what))));
    if matches!(what, "checkpoint" | "receipt") {
        // Nothing tells whether a piece was on its way.
        (report.shown, report.uncertain) = (!report.messages.is_empty(), 1);
    }
    Receipt::new(id, report, InputSummary::default())
}

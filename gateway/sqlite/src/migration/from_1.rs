//! From format 1 to format 2.
//!
//! Format 1 stored a reply's events as they came, but its checkpoint counts positions in what was left of them after
//! the filter. Format 2 stores what is left. So each stored reply is played once more through the filter and the rules
//! of the release that wrote it. They are frozen, here and in `filter::v1`: a change would shift those positions.

use crate::replies;
use rusqlite::{Connection, Result};
use serde::Deserialize;
use tutur_engine::store::Record;
use tutur_streams::filter::v1::{Filter, Filtered};

pub(super) fn migrate(db: &Connection) -> Result<()> {
    db.execute_batch(
        "ALTER TABLE replies ADD COLUMN frees_id INTEGER NOT NULL DEFAULT 0;
         UPDATE replies SET frees_id = 1
         WHERE CASE WHEN json_valid(receipt) THEN receipt ->> 'status' = 'failed' ELSE receipt IS NOT NULL END;",
    )?;
    let mut select = db.prepare("SELECT id, settings FROM replies WHERE state != 'done'")?;
    let unfinished = select.query_map([], |row| Ok((replies::text(row, 0)?, replies::text(row, 1)?)))?;
    for reply in unfinished {
        let (id, settings) = reply?;
        let events = replies::records(db, &id)?;
        // A damaged reply stays as it is, and fails as damaged when it is resumed.
        if let Some(records) = serde_json::from_str(&settings).ok().and_then(|settings| replay(&settings, events)) {
            replies::erase_records(db, &id)?;
            replies::append(db, &id, &records)?;
        }
    }
    Ok(())
}

/// The settings that decided a reply's content.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    silent_token: String,
    reasoning_tags: Vec<String>,
    reasoning: String,
    interim_text: String,
    interrupted_notice: String,
}

/// `None` if an event is of no kind that format 1 had.
fn replay(settings: &Settings, events: Vec<Record>) -> Option<Vec<Record>> {
    let mut filter = Filter::new(&settings.silent_token, &settings.reasoning_tags);
    let mut out = Output { shows_reasoning: settings.reasoning == "on", ..Output::default() };
    let restarted = record("broken", "Tutur was restarted before the input was complete");
    let mut interruption = Some(Record { detail: Some("restarted".into()), ..restarted });
    let (mut had_input, mut cancelled) = (false, false);
    for event in events {
        match &*event.kind {
            "text" => {
                had_input |= !event.text.trim().is_empty();
                filter.push(&event.text, &mut |it| out.add(it));
            }
            "reasoning" => out.add(Filtered::Reasoning(&event.text)),
            "text_end" => filter.end_part(&mut |it| out.add(it)),
            "message_end" => out.end_message(&mut filter, false),
            "tool_start" => {
                if settings.interim_text == "drop" {
                    filter.end_message(&mut |it| out.add(it));
                    out.records.push(record("discard", ""));
                }
                out.end_message(&mut filter, true);
            }
            "tool_summary" => out.add_own_message(&mut filter, record("note", &event.text)),
            "url" | "file" => out.add_own_message(&mut filter, event),
            "complete" | "broken" => interruption = event.detail.is_some().then_some(event),
            "cancelled" => cancelled = true,
            _ => return None,
        }
    }
    if interruption.is_some() {
        filter.abort(&mut |it| out.add(it));
    }
    out.end_message(&mut filter, false);
    if interruption.is_some() && out.had_output && !settings.interrupted_notice.is_empty() {
        out.records.push(record("note", &settings.interrupted_notice));
    }
    let silence = match (out.had_output, out.had_reasoning, had_input) {
        (true, ..) => "",
        (_, true, _) => "only_reasoning",
        (_, _, true) => "silent_token",
        _ => "empty",
    };
    out.records.push(interruption.unwrap_or_else(|| record("complete", silence)));
    out.records.extend(cancelled.then(|| record("cancelled", "")));
    Some(out.records)
}

fn record(kind: &'static str, text: &str) -> Record {
    Record { kind: kind.into(), text: text.to_owned(), detail: None, data: None }
}

/// The records of format 2, as far as they are made.
#[derive(Default)]
struct Output {
    records: Vec<Record>,
    shows_reasoning: bool,
    unsent_reasoning: String,
    had_reasoning: bool,
    had_output: bool,
    message_has_text: bool,
    in_part: bool,
}

impl Output {
    fn add(&mut self, filtered: Filtered<'_>) {
        match filtered {
            Filtered::Text(text) => {
                if !self.in_part {
                    self.send_reasoning();
                }
                (self.in_part, self.message_has_text, self.had_output) = (true, true, true);
                match self.records.last_mut() {
                    Some(last) if last.kind == "text" => last.text.push_str(text),
                    _ => self.records.push(record("text", text)),
                }
            }
            Filtered::Reasoning(text) => {
                self.had_reasoning |= !text.trim().is_empty();
                self.unsent_reasoning.extend(self.shows_reasoning.then_some(text));
            }
            Filtered::PartEnd => {
                self.in_part = false;
                self.records.push(record("text_end", ""));
            }
        }
    }

    fn send_reasoning(&mut self) {
        let reasoning = std::mem::take(&mut self.unsent_reasoning);
        let quoted: String = reasoning.trim().lines().flat_map(|line| ["\n> ", line]).collect();
        if !quoted.is_empty() {
            self.had_output = true;
            self.records.push(record("note", &format!("> 💭 *Reasoning*\n>{quoted}")));
        }
    }

    fn end_message(&mut self, filter: &mut Filter, led_to_action: bool) {
        filter.end_message(&mut |it| self.add(it));
        self.records.push(record("message_end", ""));
        if led_to_action || self.message_has_text {
            self.send_reasoning();
        }
        self.unsent_reasoning.clear();
        (self.message_has_text, self.in_part) = (false, false);
    }

    fn add_own_message(&mut self, filter: &mut Filter, record: Record) {
        filter.end_message(&mut |it| self.add(it));
        self.send_reasoning();
        self.records.push(record);
        (self.had_output, self.message_has_text, self.in_part) = (true, false, false);
    }
}

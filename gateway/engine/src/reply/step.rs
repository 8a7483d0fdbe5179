//! What a reply is to show.

use crate::questions::Asked;
use crate::receipt::InputSummary;
use std::sync::Arc;
use tutur_channels::{Media, MediaSource};
use tutur_streams::{Event, PlanStep, Source, Tool};
use tutur_telegram_preview::Activity;

/// One thing that delivery has to do, after the filter and every other rule about content have had their say.
///
/// The outbox stores steps, and a checkpoint counts positions in them. So a reply that a later release resumes goes
/// on with the very text that it began with, however the filter has changed.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    Text(String),
    PartEnd,
    MessageEnd,
    /// The message's text that has not been sent is dropped.
    Discard,
    /// Markdown for a message of its own.
    Note(String),
    /// A note that the reply was cut short.
    Notice(String),
    Media(Media),
    /// Shows only in a live preview.
    Activity(Activity),
    /// A call's state. Its id is a number that no other call of the reply has, and its texts are single, short lines.
    Tool(Tool),
    /// The whole plan, anew each time.
    Plan(Vec<PlanStep>),
    /// Stored, so that a reply that a restart cuts short still lists it.
    Source(Source),
    /// Stored likewise: all but this many sources were withdrawn.
    KeepSources(usize),
    /// Markdown for the message that lists the sources.
    SourceList(String),
    Ask(Arc<Asked>),
    End(InputSummary),
}

/// Where a planner's steps go.
pub(super) trait Steps {
    /// As a [`Step::Text`], without needing a `String`.
    fn text(&mut self, text: &str);
    fn step(&mut self, step: Step);
    /// These bytes of input will never be shown in a message.
    fn dropped(&mut self, bytes: usize);
    /// Charges an attachment that was part of the text, unless it passes a limit.
    fn hold(&mut self, media: Media) -> Option<Media>;
}

impl Step {
    /// Whether it puts something into the chat to stay.
    pub(super) fn is_output(&self) -> bool {
        matches!(self, Self::Text(_) | Self::Note(_) | Self::Media(_) | Self::Ask(_))
    }

    /// Whether a checkpoint counts it among the notes and attachments.
    pub(crate) fn is_parcel(&self) -> bool {
        matches!(self, Self::Note(_) | Self::Notice(_) | Self::Media(_) | Self::SourceList(_) | Self::Ask(_))
    }

    /// Whether it can come in the middle of a text, and changes nothing about that.
    pub(super) fn is_aside(&self) -> bool {
        matches!(self, Self::Activity(_) | Self::Tool(_) | Self::Plan(_) | Self::Source(_) | Self::KeepSources(_))
    }

    /// The bytes of text that it holds, not counting an attachment's content.
    pub(crate) fn text_bytes(&self) -> usize {
        match self {
            Self::Text(text) | Self::Note(text) | Self::Notice(text) | Self::SourceList(text) => text.len(),
            Self::Ask(asked) => asked.text_bytes(),
            Self::Tool(tool) => tool_bytes(tool),
            Self::Plan(steps) => plan_bytes(steps),
            Self::Media(media) => media_text_bytes(media),
            _ => 0,
        }
    }
}

/// The bytes that an event is charged, not counting an attachment's content.
pub(super) fn event_bytes(event: &Event) -> usize {
    match event {
        Event::TextDelta(text) | Event::ReasoningDelta(text) | Event::ToolStart(text) | Event::ToolSummary(text) => {
            text.len()
        }
        Event::Media(media) => media_text_bytes(media),
        Event::Tool(tool) => tool_bytes(tool),
        Event::Plan(steps) => plan_bytes(steps),
        Event::Source(source) => source.url().len() + source.title().map_or(0, str::len),
        _ => 0,
    }
}

fn tool_bytes(tool: &Tool) -> usize {
    tool.id().len() + tool.name().len() + tool.title().map_or(0, str::len)
}

/// A step with no text takes memory too, and one event can hold many.
fn plan_bytes(steps: &[PlanStep]) -> usize {
    steps.iter().map(|step| size_of::<PlanStep>() + step.text().len()).sum()
}

fn media_text_bytes(media: &Media) -> usize {
    let name = match media.source() {
        MediaSource::Url(name) | MediaSource::File { name, .. } => name.len(),
        _ => 0,
    };
    name + media.caption().map_or(0, str::len)
}

/// Adds text to a list of steps. It needs no allocation of its own if the last step is text too.
pub(super) fn append_text(steps: &mut Vec<Step>, text: &str) {
    match steps.last_mut() {
        Some(Step::Text(last)) => last.push_str(text),
        _ => steps.push(Step::Text(text.to_owned())),
    }
}

/// Adds a step to a list, joined to the last one if both are reasoning.
pub(super) fn append(steps: &mut Vec<Step>, step: Step) {
    match (steps.last_mut(), step) {
        (Some(Step::Activity(Activity::Reasoning(last))), Step::Activity(Activity::Reasoning(more))) => {
            last.push_str(&more);
        }
        // Only the outbox and the planner need these.
        (_, Step::Source(_) | Step::KeepSources(_)) => {}
        (_, step) => steps.push(step),
    }
}

/// Call this before adding a `Discard`: delivery might send the start of a long text before it came to that. The text
/// becomes white space and is not removed, because a checkpoint counts positions in it.
pub(super) fn blank_last_text(steps: &mut Vec<Step>) {
    let blank = |byte| if matches!(byte, b'\n' | b'\r') { char::from(byte) } else { ' ' };
    for step in steps.iter_mut().rev() {
        match step {
            Step::Text(text) => *text = text.bytes().map(blank).collect(),
            Step::PartEnd => {}
            step if step.is_aside() => {}
            _ => break,
        }
    }
    // Even white space would push out the text that the stages hold, so that is discarded first. One byte goes ahead,
    // since a part's first text brings a blank line with it, which positions count too.
    if let Some(Step::Text(text)) = steps.last_mut().filter(|step| step.text_bytes() > 1) {
        let rest = std::mem::replace(text, " ".to_owned()).split_off(1);
        steps.extend([Step::Discard, Step::Text(rest)]);
    }
}

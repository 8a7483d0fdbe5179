//! Turns a reply's events into what the stages take.
//!
//! What comes out depends on the events alone, not on their timing or slicing. A resumed reply relies on that: it is
//! played again from the start, and what was delivered is passed over by position.

use crate::Event;
use crate::config::{InterimText, Reasoning, Settings};
use crate::filter::{Filter, Filtered};
use crate::receipt::InputSummary;
use crate::store::Ending;
use tutur_channels::Parcel;
use tutur_chunker::Envelope;
use tutur_telegram_preview::Activity;

/// Where a script's output goes.
pub(super) trait Stage {
    fn text(&mut self, text: &str);
    fn envelope(&mut self, envelope: Envelope<Parcel>);
    fn activity(&mut self, activity: Activity);
    /// These bytes of input will never be shown.
    fn dropped(&mut self, bytes: usize);
}

pub(super) struct Script {
    filter: Filter,
    writer: Writer,
    interim_text: InterimText,
    notice: String,
    had_input: bool,
}

/// What follows the filter.
struct Writer {
    mode: Reasoning,
    /// Reasoning that waits to be sent as a message.
    reasoning: String,
    had_reasoning: bool,
    /// Notes and attachments to pass over, because an earlier process took them.
    parcels_taken: usize,
    message_has_text: bool,
    in_part: bool,
    had_output: bool,
}

impl Script {
    pub(super) fn new(settings: &Settings, parcels_taken: usize) -> Self {
        Self {
            filter: Filter::new(&settings.silent_token, &settings.reasoning_tags),
            writer: Writer {
                mode: settings.reasoning,
                reasoning: String::new(),
                had_reasoning: false,
                parcels_taken,
                message_has_text: false,
                in_part: false,
                had_output: false,
            },
            interim_text: settings.interim_text,
            notice: settings.interrupted_notice.clone(),
            had_input: false,
        }
    }

    pub(super) fn handle(&mut self, event: Event, stage: &mut impl Stage) {
        let Self { filter, writer, .. } = self;
        match event {
            Event::TextDelta(text) => {
                self.had_input = self.had_input || !text.trim().is_empty();
                filter.push(&text, &mut |filtered| writer.write(filtered, stage));
            }
            Event::ReasoningDelta(text) => writer.write(Filtered::Reasoning(&text), stage),
            Event::TextEnd => filter.end_part(&mut |filtered| writer.write(filtered, stage)),
            Event::MessageEnd => self.end_message(false, stage),
            Event::ToolStart(name) => {
                if self.interim_text == InterimText::Drop {
                    filter.end_message(&mut |filtered| writer.write(filtered, stage));
                    stage.envelope(Envelope::Discard);
                }
                self.end_message(true, stage);
                stage.activity(Activity::Tool(name));
            }
            Event::ToolSummary(text) => self.interject(Parcel::Note(text), stage),
            Event::Media(media) => self.interject(Parcel::Media(media), stage),
            Event::Error(_) => {}
        }
    }

    pub(super) fn end(&mut self, ending: Ending, stage: &mut impl Stage) -> InputSummary {
        let Self { filter, writer, .. } = self;
        let interruption = match ending {
            Ending::Complete => None,
            Ending::Broken(problem) => {
                filter.abort(&mut |filtered| writer.write(filtered, stage));
                Some(problem)
            }
        };
        self.end_message(false, stage);
        // With nothing before it, the notice would be all that the chat ever saw.
        if interruption.is_some() && self.writer.had_output && !self.notice.is_empty() {
            self.writer.parcel(Parcel::Note(std::mem::take(&mut self.notice)), stage);
        }
        stage.envelope(Envelope::End);
        let silence = match (self.writer.had_output, self.writer.had_reasoning, self.had_input) {
            (true, ..) => None,
            (_, true, _) => Some("only_reasoning"),
            (_, _, true) => Some("silent_token"),
            _ => Some("empty"),
        };
        InputSummary { interruption, silence }
    }

    /// Reasoning is shown only with what it led to, so that a silent message stays silent.
    fn end_message(&mut self, led_to_action: bool, stage: &mut impl Stage) {
        let Self { filter, writer, .. } = self;
        filter.end_message(&mut |filtered| writer.write(filtered, stage));
        stage.envelope(Envelope::Barrier(Parcel::Break));
        if led_to_action || writer.message_has_text {
            writer.send_reasoning(stage);
        }
        (writer.reasoning, writer.message_has_text, writer.in_part) = (String::new(), false, false);
    }

    /// The parcel is itself the barrier: a preview has to see media before it finishes its page.
    fn interject(&mut self, parcel: Parcel, stage: &mut impl Stage) {
        let Self { filter, writer, .. } = self;
        filter.end_message(&mut |filtered| writer.write(filtered, stage));
        writer.send_reasoning(stage);
        writer.parcel(parcel, stage);
        (writer.message_has_text, writer.in_part) = (false, false);
    }
}

impl Writer {
    fn write(&mut self, filtered: Filtered<'_>, stage: &mut impl Stage) {
        match filtered {
            Filtered::Text(text) => {
                // Reasoning in the middle of a part waits, since a message there would split the text.
                if !self.in_part {
                    self.send_reasoning(stage);
                    (self.in_part, self.message_has_text, self.had_output) = (true, true, true);
                }
                stage.text(text);
            }
            Filtered::Reasoning(text) => {
                self.had_reasoning = self.had_reasoning || !text.trim().is_empty();
                match self.mode {
                    Reasoning::On => return self.reasoning.push_str(text),
                    Reasoning::Stream => stage.activity(Activity::Reasoning(text.to_owned())),
                    Reasoning::Off => {}
                }
                stage.dropped(text.len());
            }
            Filtered::PartEnd => {
                self.in_part = false;
                stage.envelope(Envelope::TextEnd);
            }
        }
    }

    fn send_reasoning(&mut self, stage: &mut impl Stage) {
        let reasoning = std::mem::take(&mut self.reasoning);
        if !reasoning.trim().is_empty() {
            let quoted: String = reasoning.trim().lines().flat_map(|line| ["\n> ", line]).collect();
            self.parcel(Parcel::Note(format!("> 💭 *Reasoning*\n>{quoted}")), stage);
        }
    }

    fn parcel(&mut self, parcel: Parcel, stage: &mut impl Stage) {
        self.had_output = true;
        let taken = self.parcels_taken > 0;
        self.parcels_taken = self.parcels_taken.saturating_sub(1);
        stage.envelope(Envelope::Barrier(if taken { Parcel::Break } else { parcel }));
    }
}

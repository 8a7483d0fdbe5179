//! Turns a reply's events into steps. What comes out depends on the events alone, not on their timing or slicing.

use super::step::Step;
use crate::receipt::InputSummary;
use tutur_channels::Problem;
use tutur_config::{InterimText, Reasoning, Settings};
use tutur_streams::Event;
use tutur_streams::filter::{Filter, Filtered};
use tutur_telegram_preview::Activity;

/// Where a planner's steps go.
pub(super) trait Steps {
    /// As a [`Step::Text`], without needing a `String`.
    fn text(&mut self, text: &str);
    fn step(&mut self, step: Step);
    /// These bytes of input will never be shown in a message.
    fn dropped(&mut self, bytes: usize);
}

pub(super) struct Planner {
    filter: Filter,
    composer: Composer,
    interim_text: InterimText,
    notice: String,
    had_input: bool,
}

/// Arranges what leaves the filter into messages: the answer, and the reasoning before it.
struct Composer {
    mode: Reasoning,
    /// Reasoning that waits to be sent as a message.
    reasoning: String,
    had_reasoning: bool,
    message_has_text: bool,
    in_part: bool,
    had_output: bool,
}

impl Planner {
    /// `had_output` is for a resumed reply whose stored steps show something.
    pub(super) fn new(settings: &Settings, had_output: bool) -> Self {
        Self {
            filter: Filter::new(&settings.silent_token, &settings.reasoning_tags),
            composer: Composer {
                mode: settings.reasoning,
                reasoning: String::new(),
                had_reasoning: false,
                message_has_text: false,
                in_part: false,
                had_output,
            },
            interim_text: settings.interim_text,
            notice: settings.interrupted_notice.clone(),
            had_input: false,
        }
    }

    pub(super) fn handle_text(&mut self, text: &str, out: &mut impl Steps) {
        self.had_input = self.had_input || !text.trim().is_empty();
        self.filter.push(text, &mut |filtered| self.composer.add(filtered, out));
    }

    pub(super) fn handle(&mut self, event: Event, out: &mut impl Steps) {
        let Self { filter, composer, .. } = self;
        match event {
            Event::TextDelta(text) => self.handle_text(&text, out),
            Event::ReasoningDelta(text) => composer.add(Filtered::Reasoning(&text), out),
            Event::TextEnd => filter.end_part(&mut |filtered| composer.add(filtered, out)),
            Event::MessageEnd => self.end_message(false, out),
            Event::ToolStart(name) => {
                if self.interim_text == InterimText::Drop {
                    filter.end_message(&mut |filtered| composer.add(filtered, out));
                    out.step(Step::Discard);
                }
                self.end_message(true, out);
                out.step(Step::Activity(Activity::Tool(name)));
            }
            Event::ToolSummary(text) => self.add_own_message(Step::Note(text), out),
            Event::Media(media) => self.add_own_message(Step::Media(media), out),
            _ => {}
        }
    }

    /// Ends the input: cleanly, or for this reason.
    pub(super) fn end(&mut self, interruption: Option<Problem>, out: &mut impl Steps) {
        if interruption.is_some() {
            self.filter.abort(&mut |filtered| self.composer.add(filtered, out));
        }
        self.end_message(false, out);
        // With nothing before it, the notice would be all that the chat ever saw.
        if interruption.is_some() && self.composer.had_output && !self.notice.is_empty() {
            out.step(Step::Notice(std::mem::take(&mut self.notice)));
        }
        let silence = match (self.composer.had_output, self.composer.had_reasoning, self.had_input) {
            (true, ..) => None,
            (_, true, _) => Some("only_reasoning"),
            (_, _, true) => Some("silent_token"),
            _ => Some("empty"),
        };
        out.step(Step::End(InputSummary { interruption, silence: silence.map(str::to_owned) }));
    }

    /// Reasoning is shown only with what it led to, so that a silent message stays silent.
    fn end_message(&mut self, led_to_action: bool, out: &mut impl Steps) {
        let Self { filter, composer, .. } = self;
        filter.end_message(&mut |filtered| composer.add(filtered, out));
        out.step(Step::MessageEnd);
        if led_to_action || composer.message_has_text {
            composer.send_reasoning(out);
        }
        (composer.reasoning, composer.message_has_text, composer.in_part) = (String::new(), false, false);
    }

    /// A note or an attachment ends the text before it by itself. A `MessageEnd` ahead of an attachment would make a
    /// preview finish its page, where it should replace it.
    fn add_own_message(&mut self, step: Step, out: &mut impl Steps) {
        let Self { filter, composer, .. } = self;
        filter.end_message(&mut |filtered| composer.add(filtered, out));
        composer.send_reasoning(out);
        out.step(step);
        (composer.had_output, composer.message_has_text, composer.in_part) = (true, false, false);
    }
}

impl Composer {
    fn add(&mut self, filtered: Filtered<'_>, out: &mut impl Steps) {
        match filtered {
            Filtered::Text(text) => {
                // Reasoning in the middle of a part waits, since a message there would split the text.
                if !self.in_part {
                    self.send_reasoning(out);
                    (self.in_part, self.message_has_text, self.had_output) = (true, true, true);
                }
                out.text(text);
            }
            Filtered::Reasoning(text) => {
                self.had_reasoning = self.had_reasoning || !text.trim().is_empty();
                match self.mode {
                    Reasoning::On => return self.reasoning.push_str(text),
                    Reasoning::Stream => out.step(Step::Activity(Activity::Reasoning(text.to_owned()))),
                    Reasoning::Off => {}
                }
                out.dropped(text.len());
            }
            Filtered::PartEnd => {
                self.in_part = false;
                out.step(Step::PartEnd);
            }
        }
    }

    fn send_reasoning(&mut self, out: &mut impl Steps) {
        let reasoning = std::mem::take(&mut self.reasoning);
        if !reasoning.trim().is_empty() {
            let quoted: String = reasoning.trim().lines().flat_map(|line| ["\n> ", line]).collect();
            self.had_output = true;
            out.step(Step::Note(format!("> 💭 *Reasoning*\n>{quoted}")));
        }
    }
}

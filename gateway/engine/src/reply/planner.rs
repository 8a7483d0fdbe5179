//! Turns a reply's events into steps. What comes out depends on the events alone, not on their timing or slicing.
//!
//! Text and reasoning pass the filter, the redactor and the composer, in that order. Any other string of an event
//! must pass [`Planner::redact`].

use super::composer::Composer;
use super::progress::{self, ToolCalls};
use super::sources::Sources;
use super::step::{Step, Steps};
use crate::questions::Asked;
use crate::receipt::InputSummary;
use std::sync::Arc;
use tutur_channels::{Media, MediaSource, Problem};
use tutur_config::{InterimText, Notice, Notices, Settings, SourceStyle};
use tutur_streams::filter::{Filter, Filtered};
use tutur_streams::redact::Redactor;
use tutur_streams::{Event, invisible};

pub(super) struct Planner {
    filter: Filter,
    redactor: Redactor,
    composer: Composer,
    interim_text: InterimText,
    notice: String,
    notices: Notices,
    had_input: bool,
    tools: ToolCalls,
    /// `None` if they are not listed.
    sources: Option<Sources>,
    had_token_limit: bool,
    /// The token limit has cut the current message. Its end waits for the reply's, with which it is mended.
    is_cut: bool,
    /// Nothing but progress has come since a question.
    pub(super) ends_in_question: bool,
}

impl Planner {
    pub(super) fn new(settings: &Settings) -> Self {
        let filter = Filter::new(&settings.silent_token, &settings.reasoning_tags);
        Self {
            filter: filter.with_reasoning_first(settings.reasoning_first),
            redactor: Redactor::new(settings.redact.clone()),
            composer: Composer::new(settings),
            interim_text: settings.interim_text,
            notice: settings.interrupted_notice.clone(),
            notices: settings.notices.clone(),
            had_input: false,
            tools: ToolCalls::default(),
            sources: (settings.sources == SourceStyle::List).then(|| Sources::new(&settings.notices)),
            had_token_limit: false,
            is_cut: false,
            ends_in_question: false,
        }
    }

    /// Learns of a step that another planner made, so that this one can end the reply.
    pub(super) fn restore(&mut self, step: &Step) {
        self.sources.iter_mut().for_each(|sources| sources.restore(step));
        if step.is_output() {
            (self.composer.had_output, self.ends_in_question) = (true, matches!(step, Step::Ask(_)));
        }
    }

    /// A whole string of an event, such as a tool's name, fit to be shown and stored.
    fn redact(&self, text: &str) -> String {
        self.redactor.rules().redact(text)
    }

    /// An address with a secret in it would not work without that, so it is shown as text and nobody fetches it.
    fn redact_media(&self, media: Media) -> Step {
        let caption = media.caption().map(|caption| self.redactor.rules().redact_markdown(caption));
        let media = match media.source() {
            MediaSource::File { name, data } => Media::file(self.redact(&invisible::removed(name)), data.clone()),
            MediaSource::Url(url) => match self.redact(url) {
                redacted if redacted == *url => media,
                redacted => {
                    let lines = caption.into_iter().chain([format!("`{}`", redacted.replace('`', "%60"))]);
                    return Step::Note(lines.collect::<Vec<_>>().join("\n\n"));
                }
            },
            _ => media,
        };
        Step::Media(caption.into_iter().fold(media, Media::with_caption))
    }

    #[inline]
    pub(super) fn handle_text(&mut self, text: &str, out: &mut impl Steps) {
        self.had_input = self.had_input || !text.trim().is_empty();
        self.ends_in_question = self.ends_in_question && text.trim().is_empty();
        self.end_cut_message(out);
        self.tools.note_text(text, out);
        self.filter.push(text, &mut |filtered| pass(filtered, &mut self.redactor, &mut self.composer, out));
    }

    pub(super) fn handle(&mut self, event: Event, out: &mut impl Steps) {
        if !matches!(event, Event::Tool(_)) {
            self.tools.note_other_event();
        }
        if !matches!(event, Event::MessageEnd | Event::TextEnd | Event::TokenLimit | Event::Source(_)) {
            self.end_cut_message(out);
        }
        let Self { filter, redactor, composer, .. } = self;
        match event {
            Event::TextDelta(text) => self.handle_text(&text, out),
            Event::ReasoningDelta(text) => {
                filter.note_separate_reasoning();
                pass(Filtered::Reasoning(&text), redactor, composer, out);
            }
            Event::TextEnd => filter.end_part(&mut |filtered| pass(filtered, redactor, composer, out)),
            Event::MessageEnd => {
                self.sources.iter_mut().for_each(Sources::end_message);
                if !self.is_cut {
                    self.end_text(false, out);
                    self.composer.end_message(false, out);
                }
            }
            Event::ToolStart(name) => {
                self.start_tool(out);
                self.tools.start(&name, self.redactor.rules(), out);
            }
            Event::Tool(tool) => {
                let (state, is_first) = self.tools.update(&tool, redactor.rules());
                if is_first {
                    self.start_tool(out);
                }
                state.into_iter().for_each(|state| out.step(state));
            }
            Event::Plan(steps) => out.step(progress::plan(&steps, redactor.rules())),
            Event::Source(source) => self.sources.iter_mut().for_each(|it| it.add(&source, redactor.rules(), out)),
            Event::TokenLimit => {
                self.end_text(true, out);
                (self.had_token_limit, self.is_cut) = (true, true);
            }
            Event::Retract => self.retract(out),
            Event::ToolSummary(text) => {
                // A decoder has no config, so it tells of an approval in the default words.
                let call =
                    text.strip_prefix(Notice::Approval.default_text()).filter(|call| call.starts_with("\n\n```"));
                let text = call.map(|call| [self.notices.text(Notice::Approval), call].concat()).unwrap_or(text);
                self.add_own_message(Step::Note(self.redactor.rules().redact_markdown(&text)), out)
            }
            Event::Media(media) => self.add_own_message(self.redact_media(media), out),
            _ => {}
        }
    }

    pub(super) fn handle_question(&mut self, asked: Arc<Asked>, out: &mut impl Steps) {
        self.tools.note_other_event();
        self.end_cut_message(out);
        self.add_own_message(Step::Ask(asked), out);
        self.ends_in_question = true;
    }

    #[inline]
    fn end_cut_message(&mut self, out: &mut impl Steps) {
        if std::mem::take(&mut self.is_cut) {
            self.composer.end_message(false, out);
        }
    }

    fn retract(&mut self, out: &mut impl Steps) {
        self.end_text(true, out);
        self.composer.retract(out);
        self.filter.note_tool_call();
        self.sources.iter_mut().for_each(|sources| sources.retract(out));
    }

    fn start_tool(&mut self, out: &mut impl Steps) {
        self.end_text(false, out);
        if self.interim_text == InterimText::Drop {
            self.composer.discard(out);
        }
        self.composer.end_message(true, out);
        self.filter.note_tool_call();
    }

    /// Ends the input: cleanly, or for this reason, which is redacted already.
    pub(super) fn end(&mut self, interruption: Option<Problem>, out: &mut impl Steps) {
        self.end_text(interruption.is_some(), out);
        self.composer.end_message(false, out);
        let Composer { had_output, had_discard, had_reasoning, .. } = self.composer;
        if let Some(list) = self.sources.as_ref().filter(|_| had_output).and_then(Sources::list) {
            out.step(Step::SourceList(list));
        }
        // A question outlives its producer and the process, so nothing is cut short if one of those goes while it waits.
        let was_only_waiting = |problem: &Problem| {
            self.ends_in_question && matches!(problem.reason(), "restarted" | "shutdown" | "dropped" | "broken_off")
        };
        // With nothing before it, the notice would be all that the chat ever saw.
        if interruption.as_ref().is_some_and(|problem| !was_only_waiting(problem))
            && (had_output || had_discard)
            && !self.notice.is_empty()
        {
            out.step(Step::Notice(std::mem::take(&mut self.notice)));
        }
        let silence = match (had_output, had_reasoning, self.had_input) {
            (true, ..) => None,
            (_, true, _) => Some("only_reasoning"),
            (_, _, true) => Some("silent_token"),
            _ => Some("empty"),
        };
        out.step(Step::End(InputSummary {
            interruption,
            silence: silence.map(str::to_owned),
            token_limit: self.had_token_limit,
        }));
    }

    /// Lets out what the filter and the redactor hold of the message.
    fn end_text(&mut self, is_broken: bool, out: &mut impl Steps) {
        let Self { filter, redactor, composer, .. } = self;
        let mut pass = |filtered: Filtered<'_>| pass(filtered, redactor, composer, out);
        if is_broken {
            filter.abort(&mut pass)
        } else {
            filter.end_message(&mut pass)
        }
        redactor.end_message(is_broken, &mut |redacted| composer.add(redacted, out));
    }

    fn add_own_message(&mut self, step: Step, out: &mut impl Steps) {
        self.end_text(false, out);
        self.composer.add_own_message(step, out);
        self.ends_in_question = false;
    }
}

#[inline]
fn pass(filtered: Filtered<'_>, redactor: &mut Redactor, composer: &mut Composer, out: &mut impl Steps) {
    redactor.push(filtered, &mut |redacted| composer.add(redacted, out));
}

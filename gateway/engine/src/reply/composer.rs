//! Arranges what leaves the filter into messages: the answer, the reasoning before it, and the files in it.

use super::step::{Step, Steps};
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use tutur_channels::Media;
use tutur_config::{Notice, Notices, Reasoning, Settings};
use tutur_streams::filter::{EmbeddedFile, Filtered};
use tutur_telegram_preview::Activity;

/// The most files that one reply's text becomes. Of later ones only the label shows.
const MOST_FILES: usize = 32;
/// The most of a message that is kept in case it turns out to be reasoning.
const MOST_COPIED_BYTES: usize = 32 << 10;

#[derive(Default)]
pub(super) struct Composer {
    notices: Notices,
    sends_reasoning: bool,
    streams_reasoning: bool,
    /// Reasoning that waits to be sent as a message.
    reasoning: String,
    /// The start of the message's text, if reasoning is sent.
    copy: String,
    /// The content so far of a file in the text.
    base64: String,
    /// Files from the middle of a line. They follow their message, so as not to cut a sentence or a table in two.
    files: Vec<Media>,
    file_count: usize,
    message_has_text: bool,
    in_part: bool,
    pub(super) had_reasoning: bool,
    pub(super) had_output: bool,
    /// Some text was discarded as reasoning, though the chat may have it already.
    pub(super) had_discard: bool,
    had_output_before_text: bool,
}

impl Composer {
    pub(super) fn new(settings: &Settings) -> Self {
        let (mode, notices) = (settings.reasoning, settings.notices.clone());
        let (sends_reasoning, streams_reasoning) = (mode == Reasoning::On, mode == Reasoning::Stream);
        Self { notices, sends_reasoning, streams_reasoning, ..Self::default() }
    }

    #[inline]
    pub(super) fn add(&mut self, filtered: Filtered<'_>, out: &mut impl Steps) {
        match filtered {
            Filtered::Text(text) => self.add_text(text, out),
            Filtered::Reasoning(text) => {
                self.had_reasoning = self.had_reasoning || !text.trim().is_empty();
                if self.sends_reasoning {
                    return self.reasoning.push_str(text);
                } else if self.streams_reasoning {
                    out.step(Step::Activity(Activity::Reasoning(text.to_owned())));
                }
                out.dropped(text.len());
            }
            Filtered::PartEnd => {
                self.in_part = false;
                out.step(Step::PartEnd);
            }
            Filtered::Discard => {
                self.reasoning.insert_str(0, &std::mem::take(&mut self.copy));
                (self.had_reasoning, self.had_discard, self.had_output) = (true, true, self.had_output_before_text);
                (self.message_has_text, self.in_part) = (false, false);
                self.discard(out);
            }
            Filtered::Base64(text) => self.base64.push_str(text),
            Filtered::File(file) => self.add_file(file, out),
        }
    }

    #[inline]
    fn add_text(&mut self, text: &str, out: &mut impl Steps) {
        // Reasoning in the middle of a part waits, since a message there would split the text.
        if !self.in_part {
            self.send_reasoning(out);
            self.had_output_before_text = self.had_output;
            (self.in_part, self.message_has_text, self.had_output) = (true, true, true);
        }
        if self.sends_reasoning && self.copy.len() < MOST_COPIED_BYTES {
            // To the end of the character that reaches the limit, however the text was sliced.
            self.copy.push_str(&text[..text.ceil_char_boundary(MOST_COPIED_BYTES - self.copy.len())]);
            self.copy.extend((self.copy.len() >= MOST_COPIED_BYTES).then_some('…'));
        }
        out.text(text);
    }

    fn add_file(&mut self, file: EmbeddedFile<'_>, out: &mut impl Steps) {
        let base64 = std::mem::take(&mut self.base64);
        out.dropped(base64.len());
        let content = (file.is_whole && self.file_count < MOST_FILES).then(|| decode(base64)).flatten();
        let media = content.and_then(|content| out.hold(Media::file(file.name, content)));
        self.file_count += usize::from(media.is_some());
        match (media, file.caption.map(str::trim)) {
            (media, None) => self.files.extend(media),
            (Some(media), Some("")) => self.add_own_message(Step::Media(media), out),
            (Some(media), Some(caption)) => self.add_own_message(Step::Media(media.with_caption(caption)), out),
            (None, Some(label)) => {
                // The filter takes the text after it for a new message, and drops the line break before that.
                self.add_text(if label.is_empty() { file.name } else { label }, out);
                self.add(Filtered::PartEnd, out);
            }
        }
    }

    /// The message is to be written anew.
    pub(super) fn retract(&mut self, out: &mut impl Steps) {
        self.discard(out);
        (self.reasoning, self.copy, self.message_has_text, self.in_part) = Default::default();
    }

    /// Drops what has not been sent of the message.
    pub(super) fn discard(&mut self, out: &mut impl Steps) {
        self.files.clear();
        out.step(Step::Discard);
    }

    /// Reasoning is shown only with what it led to, so that a silent message stays silent.
    pub(super) fn end_message(&mut self, led_to_action: bool, out: &mut impl Steps) {
        let has_files = !self.files.is_empty();
        self.send_files(out);
        out.step(Step::MessageEnd);
        if led_to_action || self.message_has_text || has_files {
            self.send_reasoning(out);
        }
        (self.reasoning, self.copy, self.message_has_text, self.in_part) = Default::default();
    }

    /// A note or an attachment ends the text before it by itself. A `MessageEnd` ahead of an attachment would make a
    /// preview finish its page, where it should replace it.
    pub(super) fn add_own_message(&mut self, step: Step, out: &mut impl Steps) {
        self.send_files(out);
        self.send_reasoning(out);
        out.step(step);
        self.had_output = true;
        (self.copy, self.message_has_text, self.in_part) = Default::default();
    }

    fn send_files(&mut self, out: &mut impl Steps) {
        self.had_output |= !self.files.is_empty();
        self.files.drain(..).for_each(|media| out.step(Step::Media(media)));
    }

    fn send_reasoning(&mut self, out: &mut impl Steps) {
        let reasoning = std::mem::take(&mut self.reasoning);
        if !reasoning.trim().is_empty() {
            let quoted: String = reasoning.trim().lines().flat_map(|line| ["\n> ", line]).collect();
            self.had_output = true;
            // On one line, or it would leave the quote. The sign stays: it is what makes a fold of the message.
            let title = self.notices.text(Notice::ReasoningTitle).split_whitespace().collect::<Vec<_>>().join(" ");
            let title = if title.is_empty() { title } else { format!(" *{title}*") };
            out.step(Step::Note(format!("> 💭{title}\n>{quoted}")));
        }
    }
}

/// Takes both alphabets, with or without padding.
fn decode(base64: String) -> Option<Vec<u8>> {
    let base64 = if base64.contains(['-', '_']) { base64.replace('-', "+").replace('_', "/") } else { base64 };
    BASE64_STANDARD_NO_PAD.decode(base64.trim_end_matches('=')).ok().filter(|content| !content.is_empty())
}

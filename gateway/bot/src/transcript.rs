//! An answer as the history keeps it: its text, without reasoning.

use super::history::LONGEST_TEXT;
use tutur_streams::Event;
use tutur_streams::filter::{Filter, Filtered};

pub(super) struct Transcript {
    filter: Filter,
    text: String,
    /// What stands for the answer if it has no text.
    stand_in: Option<String>,
}

fn write(text: &mut String, filtered: Filtered<'_>) {
    match filtered {
        _ if text.len() >= LONGEST_TEXT => {}
        Filtered::Text(more) => text.push_str(more),
        Filtered::PartEnd => {
            text.truncate(text.trim_end().len());
            text.push_str("\n\n");
        }
        Filtered::Reasoning(_) => {}
    }
}

impl Transcript {
    /// The silent token stays in, so that the model knows what it chose to pass over.
    pub(super) fn new(reasoning_tags: &[String]) -> Self {
        Self { filter: Filter::new("", reasoning_tags), text: String::new(), stand_in: None }
    }

    pub(super) fn add(&mut self, event: &Event) {
        match event {
            Event::TextDelta(delta) => return self.filter.push(delta, &mut |it| write(&mut self.text, it)),
            Event::TextEnd => return self.filter.end_part(&mut |it| write(&mut self.text, it)),
            Event::ToolSummary(note) => self.stand_in = Some(note.clone()),
            Event::Media(media) => self.stand_in = Some(media.caption().unwrap_or("(an attachment)").to_owned()),
            Event::MessageEnd | Event::ToolStart(_) => {}
            _ => return,
        }
        self.end_message();
    }

    fn end_message(&mut self) {
        self.filter.end_message(&mut |it| write(&mut self.text, it));
        write(&mut self.text, Filtered::PartEnd);
    }

    /// The answer, if there was any.
    pub(super) fn finish(mut self) -> Option<String> {
        self.end_message();
        let candidates = [Some(self.text), self.stand_in].into_iter().flatten();
        candidates.map(|text| text.trim().to_owned()).find(|text| !text.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer<const N: usize>(events: [Event; N]) -> Option<String> {
        let mut transcript = Transcript::new(&["think".to_owned()]);
        events.iter().for_each(|event| transcript.add(event));
        transcript.finish()
    }

    #[test]
    fn reasoning_is_left_out_and_messages_stay_apart() {
        let (thought, tool) = (Event::ReasoningDelta("hm".into()), Event::ToolStart("count".into()));
        let events = [thought, "<th".into(), "ink>goats</think>Checking.".into(), tool, "Seven.".into()];
        assert_eq!(answer(events).as_deref(), Some("Checking.\n\nSeven."));
        assert_eq!(answer(["<think>only this".into()]), None);
    }

    #[test]
    fn an_answer_without_text_is_told_by_what_it_sent() {
        assert_eq!(answer([Event::ToolSummary("Lights on.".into())]).as_deref(), Some("Lights on."));
    }
}

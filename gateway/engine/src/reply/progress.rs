//! The states of a reply's tools and its plan, as steps: redacted, short, and each on one line.

use super::step::{Step, Steps};
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use tutur_streams::redact::Rules;
use tutur_streams::{PlanStep, Tool, ToolStatus, invisible};

const LONGEST_LABEL_CHARS: usize = 200;
const MOST_PLAN_STEPS: usize = 50;

/// Plain text from an event, fit to be shown and stored. It is redacted before it is cut, or half a secret would stay.
pub(crate) fn label(text: &str, rules: &Rules) -> String {
    let redacted = rules.redact(&invisible::removed(text));
    let words = redacted.split(|it: char| it.is_whitespace() || it.is_control()).filter(|word| !word.is_empty());
    let mut characters = words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut label: String = characters.by_ref().take(LONGEST_LABEL_CHARS).collect();
    label.extend(characters.next().map(|_| '…'));
    label
}

pub(super) fn plan(steps: &[PlanStep], rules: &Rules) -> Step {
    let steps = steps.iter().take(MOST_PLAN_STEPS);
    Step::Plan(steps.map(|step| PlanStep::new(label(step.text(), rules), step.status())).collect())
}

/// Gives each call a number for its id, so that a producer's ids, which may be long or used again, go no further.
#[derive(Default)]
pub(super) struct ToolCalls {
    count: u32,
    /// The number for the hash of each id. The limit on a reply's events bounds it.
    numbers: HashMap<u64, u32>,
    hasher: RandomState,
    /// The numbers and names of calls of which only the start is told. They count as done once the answer goes on.
    only_started: Vec<(u32, String)>,
    /// The last event was the last of those starts.
    just_started: bool,
}

impl ToolCalls {
    /// A `ToolStart`.
    pub(super) fn start(&mut self, name: &str, rules: &Rules, out: &mut impl Steps) {
        self.count += 1;
        let name = label(name, rules);
        out.step(Step::Tool(Tool::new(self.count.to_string(), &name, ToolStatus::Running)));
        self.only_started.push((self.count, name));
        self.just_started = true;
    }

    /// The step for a `Tool` event, and whether the event starts a call.
    pub(super) fn update(&mut self, tool: &Tool, rules: &Rules) -> (Option<Step>, bool) {
        let (id, name) = (self.hasher.hash_one(tool.id()), label(tool.name(), rules));
        let is_running = tool.status() == ToolStatus::Running;
        let known = self.numbers.get(&id).copied();
        let may_follow_start = std::mem::take(&mut self.just_started) && (is_running || known.is_none());
        let started = self.only_started.pop_if(|(_, started)| may_follow_start && *started == name).map(|it| it.0);
        let is_first = started.or(known).is_none();
        self.count += u32::from(is_first);
        let number = started.or(known).unwrap_or(self.count);
        self.numbers.insert(id, number);

        let title = tool.title().map(|title| label(title, rules)).filter(|title| !title.is_empty());
        let is_news = started.is_none() || !is_running || title.is_some();
        let state = title.into_iter().fold(Tool::new(number.to_string(), name, tool.status()), Tool::with_title);
        (is_news.then_some(Step::Tool(state)), is_first)
    }

    /// An event of any other kind.
    pub(super) fn note_other_event(&mut self) {
        self.just_started = false;
    }

    #[inline]
    pub(super) fn note_text(&mut self, text: &str, out: &mut impl Steps) {
        if !self.only_started.is_empty() && !text.trim().is_empty() {
            self.just_started = false;
            for (number, name) in self.only_started.drain(..) {
                out.step(Step::Tool(Tool::new(number.to_string(), name, ToolStatus::Done)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::planner::Planner;
    use super::*;
    use tutur_channels::Media;
    use tutur_config::{Config, ConfigExt};
    use tutur_streams::ToolStatus::{Done, Failed, Running};
    use tutur_streams::{Event, PlanStatus};

    /// The tools' states and the plans, and how many calls ended a message.
    #[derive(Default)]
    struct Told(Vec<String>, usize);

    impl Steps for Told {
        fn text(&mut self, _: &str) {}
        fn dropped(&mut self, _: usize) {}
        fn hold(&mut self, media: Media) -> Option<Media> {
            Some(media)
        }
        fn step(&mut self, step: Step) {
            match step {
                Step::Tool(it) => {
                    self.0.push(format!("{} {} {:?}", it.id(), it.title().unwrap_or(it.name()), it.status()))
                }
                Step::Plan(steps) => self.0.push(format!("{} × {}", steps.len(), steps[0].text())),
                Step::MessageEnd => self.1 += 1,
                _ => {}
            }
        }
    }

    fn told<const N: usize>(events: [Event; N]) -> (String, usize) {
        let config = Config::from_json5("{ agents: { defaults: { redact: { patterns: ['hush[0-9]{8}'] } } } }");
        let settings = config.unwrap().validate(&[]).unwrap().resolve("terminal", None, None, None).unwrap();
        let (mut planner, mut told) = (Planner::new(&settings), Told::default());
        events.into_iter().for_each(|event| planner.handle(event, &mut told));
        (told.0.join(", "), told.1)
    }

    fn start() -> Event {
        Event::ToolStart("find".into())
    }

    fn state(id: &str, status: ToolStatus) -> Event {
        Event::Tool(Tool::new(id, "find", status))
    }

    #[test]
    fn a_start_and_the_state_after_it_are_one_call_even_if_its_id_was_used_before() {
        let events = [start(), state("a", Running), state("a", Done), start(), state("a", Running), state("a", Failed)];
        assert_eq!(told(events), ("1 find Running, 1 find Done, 2 find Running, 2 find Failed".into(), 2));
    }

    #[test]
    fn a_call_with_only_a_start_is_done_when_the_answer_goes_on() {
        let events = [state("a", Running), start(), state("a", Done), "\n".into(), start(), "So".into()];
        let states = "1 find Running, 2 find Running, 1 find Done, 3 find Running, 2 find Done, 3 find Done";
        assert_eq!(told(events), (states.into(), 3));
    }

    #[test]
    fn texts_are_redacted_and_then_cut_to_one_short_line() {
        let (padding, shown) = ("x".repeat(192), "x".repeat(192) + " [redact…");
        let text = format!("\n{padding}\u{202e}\n\u{1b}hush1234\u{200b}5678");
        let tool = Event::Tool(Tool::new("a", "find", Done).with_title(&text));
        let plan = Event::Plan(vec![PlanStep::new(text, PlanStatus::Pending); 60]);
        assert_eq!(told([tool, plan]).0, format!("1 {shown} Done, 50 × {shown}"));
    }
}

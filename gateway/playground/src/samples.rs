//! The built-in replies.

use tutur_streams::Format;

/// A reply to try settings on.
pub struct Sample {
    pub name: &'static str,
    pub title: &'static str,
    pub format: Format,
    pub text: &'static str,
    /// The keys of the settings that are off by default, and show more of it when they are `on`.
    pub suggests: &'static [&'static str],
}

/// The first is the default.
pub const SAMPLES: &[Sample] = &[
    Sample {
        name: "tour",
        title: "Lists, code and a table",
        format: Format::Text,
        text: include_str!("samples/tour.md"),
        suggests: &[],
    },
    Sample {
        name: "code",
        title: "Code too long for a block",
        format: Format::Text,
        text: include_str!("samples/code.md"),
        suggests: &[],
    },
    Sample {
        name: "languages",
        title: "Japanese, Chinese, Korean, Arabic",
        format: Format::Text,
        text: include_str!("samples/languages.md"),
        suggests: &[],
    },
    Sample {
        name: "agent",
        title: "Reasoning, tools, a plan and sources",
        format: Format::Events,
        text: include_str!("samples/agent.jsonl"),
        suggests: &["toolProgress", "reasoning"],
    },
    Sample {
        name: "technical",
        title: "Maths, a wide table and technical text",
        format: Format::Text,
        text: include_str!("samples/technical.md"),
        suggests: &["richMessages", "redact.secrets"],
    },
    Sample {
        name: "questions",
        title: "Questions for the user",
        format: Format::Events,
        text: include_str!("samples/questions.jsonl"),
        suggests: &[],
    },
];

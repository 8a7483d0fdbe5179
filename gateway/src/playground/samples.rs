//! The built-in replies.

use crate::Format;

pub(crate) struct Sample {
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    pub(crate) format: Format,
    pub(crate) text: &'static str,
}

/// The first is the default.
pub(crate) const SAMPLES: &[Sample] = &[
    Sample {
        name: "tour",
        title: "Lists, code and a table",
        format: Format::Text,
        text: include_str!("samples/tour.md"),
    },
    Sample {
        name: "code",
        title: "Code too long for a block",
        format: Format::Text,
        text: include_str!("samples/code.md"),
    },
    Sample {
        name: "languages",
        title: "Japanese, Chinese, Korean, Arabic",
        format: Format::Text,
        text: include_str!("samples/languages.md"),
    },
    Sample {
        name: "agent",
        title: "Reasoning and tools",
        format: Format::Events,
        text: include_str!("samples/agent.jsonl"),
    },
];

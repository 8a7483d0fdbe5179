//! An `events` backend with scripted answers, so that a bot can be tried with no model.

use futures_util::stream::{self, BoxStream, StreamExt};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use std::time::Duration;
use tutur_channels::Bytes;
use tutur_channels::simulator::ExtraRoute;

/// Its limit has room for the largest file that `:file` sends, in base64.
pub(super) const ROUTE: ExtraRoute = ExtraRoute { path: "/sample-agent", most_bytes: 140 << 20, answer };

const STORY: &str = include_str!("sample_story.md");
const MENU: &str = "I am a sample agent, with no model behind me. Write `story` for a long answer, `ask` for a question, \
                    or `tools` to watch me work.";
const WORD_TAKES: Duration = Duration::from_millis(30);
const TOOL_TAKES: Duration = Duration::from_millis(1500);
/// How much of a user's text is said back.
const ECHO_CHARS: usize = 200;

#[derive(Deserialize)]
struct Request {
    text: String,
    #[serde(default)]
    history: Vec<IgnoredAny>,
    quote: Option<Quote>,
    #[serde(default)]
    attachments: Vec<Attachment>,
    #[serde(default)]
    edited: bool,
    answer: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Quote {
    text: String,
}

#[derive(Deserialize)]
struct Attachment {
    name: String,
}

/// Events, each with the time that passes before it.
type Script = Vec<(Duration, Value)>;

fn answer(body: &[u8]) -> Option<BoxStream<'static, Bytes>> {
    let lines = stream::iter(script(&serde_json::from_slice(body).ok()?)).then(|(wait, event)| async move {
        tokio::time::sleep(wait).await;
        format!("{event}\n").into()
    });
    Some(lines.boxed())
}

fn script(request: &Request) -> Script {
    if request.answer.is_some() {
        return words(&format!("You chose {}.", as_code(&request.text)));
    }
    match request.text.trim().to_lowercase().as_str() {
        "story" => words(STORY),
        "ask" => {
            let choices = json!([{ "id": "tea", "label": "Tea" }, { "id": "coffee", "label": "Coffee" }]);
            vec![(WORD_TAKES, json!({ "type": "ask", "id": "drink", "text": "Tea or coffee?", "choices": choices }))]
        }
        "tools" => {
            let tool = |name, status| json!({ "type": "tool", "id": name, "name": name, "status": status });
            let run = |name| [(WORD_TAKES, tool(name, "running")), (TOOL_TAKES, tool(name, "done"))];
            let calls = ["read_timetable", "check_weather"].into_iter().flat_map(run);
            calls.chain(words("The next ferry leaves at **six**, and the sea is calm.")).collect()
        }
        _ => words(&echo(request)),
    }
}

/// Says what the agent was told.
fn echo(Request { text, history, quote, attachments, edited, .. }: &Request) -> String {
    let verb = if *edited { "changed your message to" } else { "wrote" };
    let mut said = Vec::from_iter((!text.trim().is_empty()).then(|| format!("You {verb} {}.", as_code(text))));
    let quoted = quote.as_ref().map(|quote| &quote.text).filter(|text| !text.trim().is_empty());
    said.extend(quoted.map(|text| format!("You quoted {}.", as_code(text))));
    said.extend(attachments.iter().map(|file| format!("You sent the file {}.", as_code(&file.name))));
    said.push(match history.len() {
        0 => MENU.to_owned(),
        count => format!("I remember {count} earlier messages."),
    });
    said.join(" ")
}

/// The start of a text as a code span, in which nothing is markup.
fn as_code(text: &str) -> String {
    let text: String = text.split_whitespace().flat_map(|word| word.chars().chain([' '])).take(ECHO_CHARS).collect();
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let (fence, space) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{space}{}{space}{fence}", text.trim_end())
}

fn words(text: &str) -> Script {
    text.split_inclusive(' ').map(|word| (WORD_TAKES, json!({ "type": "text_delta", "text": word }))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use pulldown_cmark::{Event, Parser};

    #[test]
    fn a_users_text_is_said_back_as_text() {
        for text in ["**a** <b>", "`", "a `` b`", "[a](https://example.org) \\"] {
            let code = as_code(text);
            assert_eq!(Parser::new(&code).nth(1), Some(Event::Code(text.into())));
        }
        assert_eq!(as_code("a\n\n# b"), "`a # b`");
        assert_eq!(as_code(&"é".repeat(1000)).chars().count(), ECHO_CHARS + 2);
    }

    #[test]
    fn it_says_all_that_it_was_told() {
        let request = json!({
            "text": "Hi", "edited": true, "history": [{}, {}], "quote": { "text": "Yo" }, "attachments": [{ "name": "a.png" }],
        });
        assert_eq!(
            echo(&serde_json::from_value(request).unwrap()),
            "You changed your message to `Hi`. You quoted `Yo`. You sent the file `a.png`. I remember 2 earlier messages."
        );
        assert!(answer(b"{}").is_none());
    }
}

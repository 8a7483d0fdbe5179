//! Real model replies, from `$SHARED/data/replies.jsonl`. `.ci/steps/tdlib` runs these.

use super::*;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use tutur_chunker::{ChunkConfig, Chunker, mend};

const TELEGRAM_LIMIT: usize = 4000;
/// Characters between sampled frames. A prime, so that they end at every kind of place.
const FRAME_STEP: usize = 13;

fn replies() -> Vec<String> {
    let path = std::env::var("SHARED").expect("SHARED names the folder of test data") + "/data/replies.jsonl";
    let text_of = |line| serde_json::from_str::<Value>(line).unwrap()["text"].as_str().unwrap().to_owned();
    let file = std::fs::read_to_string(path).unwrap();
    let replies: Vec<_> = file.lines().map(text_of).collect();
    assert!(!replies.is_empty());
    replies
}

fn blocks(reply: &str) -> Vec<String> {
    let mut chunker = Chunker::new(ChunkConfig::new(800, 1200).unwrap());
    chunker.push(reply);
    chunker.flush();
    std::iter::from_fn(|| chunker.poll_block()).map(|block| block.into_text()).collect()
}

/// Takes the tags and references out of HTML or mrkdwn, but leaves the addresses.
fn without_tags(markup: &str) -> String {
    let mut parts = markup.split('<');
    let mut text = parts.next().unwrap().to_owned();
    for (tag, rest) in parts.map(|part| part.split_once('>').unwrap()) {
        match tag.split('"').collect::<Vec<_>>()[..] {
            // A bare address that is marked up as a link to itself.
            ["a href=", address, _] if rest == address => {}
            ["a href=", address, _] => text.extend([" ", address, " "]),
            ["br" | "p" | "/p" | "li" | "/li" | "pre" | "/pre"] => text.push('\n'),
            _ if tag.starts_with('h') && tag.len() == 2 => text.push('\n'),
            _ if tag.starts_with("http") => text.extend([" ", &tag.replacen('|', " ", 1)]),
            _ => {}
        }
        text.push_str(rest);
    }
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}

/// A target that is its own label is shown once.
fn without_self_links(text: &str) -> String {
    let targets = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
    targets.fold(text.to_owned(), |text, target| text.replace(&format!("[{target}]({target})"), target))
}

fn without_numbering(line: &str) -> &str {
    let line = line.trim_start_matches(|character: char| !character.is_alphanumeric());
    let after_digits = line.trim_start_matches(|character: char| character.is_ascii_digit());
    after_digits
        .strip_prefix(['.', ')'])
        .filter(|rest| !rest.starts_with(char::is_numeric))
        .map_or(line, without_numbering)
}

/// The letters and digits of a text, and apart from them those of its web addresses, which links reorder.
/// A fence's language, an item's number and a task's tick are markup.
fn content(text: &str) -> (String, String) {
    let (mut words, mut addresses) = (String::new(), String::new());
    for line in without_self_links(text).replace('\u{200B}', "").replace("[x] ", "").lines() {
        let mut rest = without_numbering(line);
        if line.ends_with(&format!("```{rest}")) && !rest.contains(' ') {
            continue;
        }
        while let Some(start) = ["http://", "https://"].iter().filter_map(|scheme| rest.find(scheme)).min() {
            let len = rest[start..].find(|c: char| " )]`*".contains(c) || c > '\u{2E80}').unwrap_or(rest.len() - start);
            words.extend(rest[..start].matches(char::is_alphanumeric));
            let (address, after) = rest[start..].split_at(len);
            addresses.extend(address.matches(char::is_alphanumeric));
            rest = after;
        }
        words.extend(rest.matches(char::is_alphanumeric));
    }
    (words, addresses)
}

#[test]
#[ignore = "needs the replies under $SHARED"]
fn no_dialect_loses_or_repeats_a_word() {
    let mut faults = Vec::new();
    for (index, reply) in replies().iter().enumerate() {
        for (name, dialect) in dialects() {
            let mut cut = Fitter::new(dialect, 2000).cut(reply);
            assert!(cut.iter().all(|(_, piece)| piece.size() <= 2000), "reply {index} on {name}");
            cut.push((reply.clone(), render(dialect, reply)));
            for (markdown, rendered) in cut {
                let (markdown, text) = (signs::spelled_out(&markdown), rendered.text().to_owned());
                let shown = if matches!(name, "telegram" | "slack" | "matrix") { without_tags(&text) } else { text };
                // Teams' Markdown has references, and escapes the sign after an item's number.
                let shown = match name {
                    "msteams" => (0..10)
                        .fold(shown, |text, digit| text.replace(&format!("{digit}\\) "), &format!("{digit}) ")))
                        .replace("&lt;", "<")
                        .replace("&amp;", "&")
                        .replace("\\. ", ". "),
                    "feishu" => (b'!'..=b'~')
                        .fold(shown, |text, sign| text.replace(&format!("&#{sign};"), &char::from(sign).to_string()))
                        .replace("&lt;", "<")
                        .replace("&amp;", "&"),
                    _ => shown,
                };
                faults
                    .extend(signs::lost_sign(&markdown, &shown).map(|lost| format!("reply {index} on {name}: {lost}")));
                let (written, shown) = (content(&markdown), content(&shown));
                for (written, shown) in [(written.0, shown.0), (written.1, shown.1)] {
                    let same = written.chars().zip(shown.chars()).take_while(|(a, b)| a == b).count();
                    let near = |text: &str| text.chars().skip(same.saturating_sub(20)).take(50).collect::<String>();
                    if written != shown {
                        faults.push(format!("reply {index} on {name}: {} became {}", near(&written), near(&shown)));
                    }
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Writes `{"html","size"}` lines to `$TELEGRAM_MESSAGES`, for TDLib to judge.
#[test]
#[ignore = "needs the replies under $SHARED"]
fn telegram_messages_and_frames_fit_and_are_written_out() {
    let path = std::env::var("TELEGRAM_MESSAGES").expect("TELEGRAM_MESSAGES names the file to write");
    let mut file = BufWriter::new(std::fs::File::create(path).unwrap());
    let fitter = Fitter::new(dialect_of("telegram"), TELEGRAM_LIMIT);
    for reply in replies() {
        let pages = fitter.cut(&reply);
        let frames = pages.iter().flat_map(|(page, _)| {
            page.char_indices().step_by(FRAME_STEP).map(|(end, _)| mend(&page[..end]).into_owned())
        });
        let texts: BTreeSet<_> = frames.chain(blocks(&reply)).chain([reply.clone()]).collect();
        for (_, message) in texts.iter().flat_map(|text| fitter.cut(text)) {
            assert!(message.size() <= TELEGRAM_LIMIT, "{}", message.text());
            writeln!(file, "{}", json!({ "html": message.text(), "size": message.size() })).unwrap();
        }
    }
    file.flush().unwrap();
}

//! `tutur split`.

use crate::{Home, Run};
use serde_json::json;

fn split(options: &str, input: impl AsRef<[u8]>) -> Run {
    Home::with("input", input).run(&format!("split input {options}"))
}

#[test]
fn blocks_are_printed_with_their_size_and_reason() {
    let printed = split("--min 1 --break sentence --delta 1", "Ça va. Très bien.").success();
    assert_eq!(printed, "── block 1, size 6, sentence ──\nÇa va.\n── block 2, size 10, end of text ──\nTrès bien.\n");
}

#[test]
fn json_is_an_array_of_strings() {
    assert_eq!(split("--json --max 8", "雨が降る。傘を持つ。").json(), json!(["雨が降る。", "傘を持つ。"]));
    assert_eq!(split("--json", "").json(), json!([]));
}

#[test]
fn json_lines_keep_their_fields_and_get_new_blocks() {
    let input = "\u{FEFF}{\"id\":1,\"text\":\"a\\n\\nb\"}\r\n\r\n{\"blocks\":null,\"text\":\"\"}";
    let printed = split("--jsonl --min 1 --delta 4", input).success();
    assert_eq!(printed, "{\"id\":1,\"text\":\"a\\n\\nb\",\"blocks\":[\"a\",\"b\"]}\n{\"text\":\"\",\"blocks\":[]}\n");
}

#[test]
fn bad_input_names_its_line_and_what_came_before_is_printed() {
    let first = "{\"text\":\"a\",\"blocks\":[\"a\"]}\n";
    for (option, input, before, cause) in [
        ("--json", &b"one\ntwo\xFF"[..], "[\"one\\ntwo\"]\n", "the input is not valid UTF-8"),
        ("--jsonl", b"{\"text\":\"a\"}\n{\"text\":\"\xFF\"}", first, "the input is not valid UTF-8"),
        ("--jsonl", b"{\"text\":\"a\"}\n{}", first, "missing field `text` at column 2"),
        ("--jsonl", b"{\"text\":\"a\"}\n[\"a\"]", first, "expected an object with a \"text\""),
    ] {
        let run = split(option, input);
        assert_eq!((run.status, &*run.stdout, run.stderr), (Some(1), before, format!("error: line 2: {cause}\n")));
    }
}

#[test]
fn contradictory_bounds_and_a_missing_file_are_bad_usage() {
    assert!(split("--min 9 --max 8", "").refusal().contains("minChars (9) is above maxChars (8)"));
    assert!(Home::new().run("split absent.md").refusal().contains("cannot read absent.md"));
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (_, writer) = std::io::pipe().unwrap();
    let run = Run::of(Home::with("input", "text").command("split input").stdout(writer));
    assert_eq!((run.status, &*run.stderr), (Some(0), ""));
}

//! Changes one value in a JSON5 text, and leaves the rest as it was written, comments included.

use serde_json::Value;
use std::iter::Peekable;
use std::ops::Range;
use tutur_config::{Token, TokenKind, json5_tokens};

/// A value in the text.
struct Node {
    span: Range<usize>,
    /// Of an object; or of a list, whose keys are its indexes.
    entries: Vec<Entry>,
}

struct Entry {
    key: String,
    start: usize,
    value: Node,
    /// Where the comma after it is.
    comma: Option<usize>,
}

/// `text`, which must be valid, with `value` at `path`. Null removes the key.
///
/// Gives `None` if something on the path is not an object, and so would be lost.
pub(super) fn set(text: &str, path: &[String], value: &Value) -> Option<String> {
    let mut tokens = json5_tokens(text).filter(|token| token.kind != TokenKind::Comment).peekable();
    let first_key = json5_tokens(text).find(|token| matches!(token.kind, TokenKind::Word | TokenKind::Quoted));
    let mut editor =
        Editor { text: text.to_owned(), quotes_keys: first_key.is_some_and(|it| it.text.starts_with('"')) };
    editor.set(&Node::read(&mut tokens)?, path, value).then_some(editor.text)
}

impl Node {
    fn read<'a>(tokens: &mut Peekable<impl Iterator<Item = Token<'a>>>) -> Option<Self> {
        let first = tokens.next()?;
        let mut node = Self { span: first.start..first.end(), entries: Vec::new() };
        if first.kind != TokenKind::Open {
            return Some(node);
        }
        loop {
            let next = *tokens.peek()?;
            if next.kind == TokenKind::Close {
                node.span.end = tokens.next()?.end();
                return Some(node);
            }
            let key = match first.text {
                "[" => node.entries.len().to_string(),
                _ => tokens.nth(1).and_then(|_colon| key_of(next.text))?,
            };
            let value = Self::read(tokens)?;
            let comma = tokens.next_if(|token| token.kind == TokenKind::Comma).map(|token| token.start);
            node.entries.push(Entry { key, start: next.start, value, comma });
        }
    }
}

/// The parser reads it, since even a key without quotes may have escapes.
fn key_of(written: &str) -> Option<String> {
    let object: serde_json::Map<String, Value> = json5::from_str(&format!("{{{written}:0}}")).ok()?;
    object.into_iter().next().map(|(key, _)| key)
}

/// A node's spans hold only before the first change, so each method changes the text from the back to the front.
struct Editor {
    text: String,
    /// A file that is plain JSON stays so.
    quotes_keys: bool,
}

impl Editor {
    fn set(&mut self, node: &Node, path: &[String], value: &Value) -> bool {
        let written = &self.text[node.span.clone()];
        let found = path.first().and_then(|key| node.entries.iter().position(|entry| entry.key == *key));
        match (found, path) {
            (Some(index), [_]) if value.is_null() => self.remove(node, index),
            (Some(index), [_, rest @ ..]) => return self.set(&node.entries[index].value, rest, value),
            _ if value.is_null() => {}
            (_, [key, rest @ ..]) if written.starts_with('{') => self.append(node, &self.entry(key, rest, value)),
            _ if path.is_empty() || ["null", "false", "off"].contains(&written.trim_matches(['"', '\''])) => {
                self.text.replace_range(node.span.clone(), &self.nested(path, value));
            }
            _ => return false,
        }
        true
    }

    fn entry(&self, key: &str, rest: &[String], value: &Value) -> String {
        let key = if self.quotes_keys { Value::from(key).to_string() } else { key.to_owned() };
        format!("{key}: {}", self.nested(rest, value))
    }

    fn nested(&self, path: &[String], value: &Value) -> String {
        match path {
            [] => value.to_string(),
            [key, rest @ ..] => format!("{{ {} }}", self.entry(key, rest, value)),
        }
    }

    /// The white space before this byte, if nothing else stands before it on its line.
    fn indent_at(&self, at: usize) -> Option<&str> {
        self.text[..at].rsplit_once('\n').map(|(_, before)| before).filter(|before| before.trim().is_empty())
    }

    fn append(&mut self, object: &Node, entry: &str) {
        let (closer, last) = (object.span.end - 1, object.entries.last());
        let comma = if last.is_some_and(|last| last.comma.is_some()) { "," } else { "" };
        match (self.indent_at(closer), last) {
            (Some(outer), _) => {
                let indent = object.entries.iter().rev().find_map(|entry| self.indent_at(entry.start));
                let line = format!("{}{entry}{comma}\n", indent.map_or(format!("{outer}  "), str::to_owned));
                self.text.insert_str(closer - outer.len(), &line);
            }
            (None, Some(last)) => {
                let end = last.comma.map_or(last.value.span.end, |at| at + 1);
                self.text.insert_str(end, &format!(" {entry}{comma}"));
            }
            (None, None) => {
                let space = if self.text[..closer].ends_with(' ') { "" } else { " " };
                self.text.insert_str(closer, &format!("{space}{entry} "));
            }
        }
        if let Some(last) = last.filter(|last| last.comma.is_none()) {
            self.text.insert(last.value.span.end, ',');
        }
    }

    fn remove(&mut self, object: &Node, index: usize) {
        let Entry { start, ref value, comma, .. } = object.entries[index];
        if let Some(at) = comma {
            self.text.remove(at);
        }
        let rest_of_line = self.text[value.span.end..].split_inclusive('\n').next().unwrap_or_default();
        let spaces = rest_of_line.len() - rest_of_line.trim_start_matches(' ').len();
        let span = match self.indent_at(start) {
            Some(indent) if rest_of_line.trim().is_empty() => start - indent.len()..value.span.end + rest_of_line.len(),
            Some(_) => start..value.span.end + spaces,
            None => self.text[..start].trim_end_matches(' ').len()..value.span.end,
        };
        self.text.replace_range(span, "");
        // An object that ended with no comma still does.
        if let (None, Some(at)) = (comma, object.entries[..index].last().and_then(|before| before.comma)) {
            self.text.remove(at);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    fn set(text: &str, path: &str, value: &Value) -> Option<String> {
        super::set(text, &path.split('.').map(str::to_owned).collect::<Vec<_>>(), value)
    }

    #[test]
    fn only_the_value_changes() {
        for (before, path, value, after) in [
            ("{ a: 1 /* x */, b: 'é' } // y", "a", json!(2), "{ a: 2 /* x */, b: 'é' } // y"),
            ("{}", "a.b", json!("c"), "{ a: { b: \"c\" } }"),
            ("{ a: 1 }", "b", json!(2), "{ a: 1, b: 2 }"),
            ("{ a: 1, }", "b", json!(2), "{ a: 1, b: 2, }"),
            ("{\n\ta: 1 // x\n}", "b", json!(2), "{\n\ta: 1, // x\n\tb: 2\n}"),
            ("{ // x\n}", "b", json!(2), "{ // x\n  b: 2\n}"),
            ("{\"a\": 1}", "b.c", json!(2), "{\"a\": 1, \"b\": { \"c\": 2 }}"),
            ("{ a: [{}, { '\\u0062': 1 }] }", "a.1.b", json!(2), "{ a: [{}, { '\\u0062': 2 }] }"),
            ("{ a: 'off' }", "a.b", json!(2), "{ a: { b: 2 } }"),
            ("{ a: 1, b: 2 }", "a", Value::Null, "{ b: 2 }"),
            ("{ a: 1, b: 2 }", "b", Value::Null, "{ a: 1 }"),
            ("{\n  a: 1,\n  b: { c: 2 },\n}", "b", Value::Null, "{\n  a: 1,\n}"),
            ("{\n  a: 1, // x\n  b: 2 // y\n}", "b", Value::Null, "{\n  a: 1 // x\n  // y\n}"),
            ("{ a: 'off' }", "a.b", Value::Null, "{ a: 'off' }"),
        ] {
            assert_eq!(set(before, path, &value).as_deref(), Some(after), "{before}");
        }
    }

    #[test]
    fn what_is_not_an_object_is_not_written_over() {
        assert_eq!(set("{ a: 'mine' }", "a.b", &json!(1)), None);
        assert_eq!(set("{ a: ['mine'] }", "a.b", &json!(1)), None);
    }
}

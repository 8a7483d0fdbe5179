//! Takes the credentials out of a config's text, so that the browser can keep it.
//!
//! It works on tokens, since a text that is half typed, or a comment, holds credentials as well as a valid one does.

use tutur_channels::platforms;
use tutur_config::{Token, TokenKind, json5_tokens};

/// Parts of the names of keys that hold a credential, even if they are misspelt or misplaced.
const SECRET_NAMES: [&str; 7] = ["key", "token", "secret", "pass", "auth", "credential", "database"];
/// The settings that have such a name and hold none.
const HARMLESS_NAMES: [&str; 4] = ["silentToken", "maxTokens", "max_tokens", "secrets"];
/// Any value under these may be a credential.
const SECRET_GROUPS: [&str; 2] = ["headers", "env"];
/// Values that look random and are no secret.
const ID_NAMES: [&str; 5] = ["model", "id", "agentId", "accountId", "allowFrom"];
/// A word of letters and digits that is this long is taken for a credential wherever it stands.
const RANDOM_WORD: usize = 20;
/// Longer than any word or number of ordinary text.
const LONGEST_PLAIN_WORD: usize = 15;
/// Parts of the names under which an address's query holds a credential, besides `SECRET_NAMES`.
const SECRET_PARAMETERS: [&str; 2] = ["sig", "code"];
const HIDDEN: &str = "HIDDEN";

/// Gives each credential a variable of its own, so that a saved config never uses one in place of another.
struct Variables<'a> {
    text: &'a str,
    /// Each name, with the value that it stands for.
    given: Vec<(String, String)>,
}

impl Variables<'_> {
    fn name(&mut self, wanted: &str, value: &str) -> String {
        if let Some((name, _)) = self.given.iter().find(|(_, known)| known == value) {
            return name.clone();
        }
        let is_free = |name: &String| !self.text.contains(name) && self.given.iter().all(|(given, _)| given != name);
        let mut names = (1..).map(|n| if n == 1 { format!("${{{wanted}}}") } else { format!("${{{wanted}_{n}}}") });
        // Starting late keeps a text of thousands of credentials quick.
        let name = names.by_ref().take(9).find(is_free).or_else(|| names.skip(self.given.len()).find(is_free));
        self.given.push((name.clone().unwrap_or_default(), value.to_owned()));
        name.unwrap_or_default()
    }

    fn quoted(&mut self, key: &str, parents: &[&str], value: &str) -> String {
        format!("\"{}\"", self.name(&variable_for(key, parents), value))
    }
}

/// The text with a `${NAME}` in place of each credential.
pub(super) fn without_credentials(text: &str) -> String {
    hide(text, false, &mut Variables { text, given: Vec::new() })
}

fn hide(text: &str, in_comment: bool, variables: &mut Variables<'_>) -> String {
    let mut tokens = json5_tokens(text).peekable();
    // The key of each bracket that is open, and of the value that comes next.
    let (mut parents, mut key) = (Vec::<&str>::new(), None);
    let (mut kept, mut end, mut flag) = (String::new(), 0, None::<&str>);
    while let Some(token) = tokens.next() {
        kept.push_str(&text[end..token.start]);
        end = token.end();
        let name = token.text.trim_matches(['"', '\'']);
        let is_last_on_line = |next: &Token<'_>| text[token.end()..next.start].contains('\n');
        let next = tokens.peek().filter(|next| !is_last_on_line(next)).map(|next| next.kind);
        let replacement = match token.kind {
            TokenKind::Comment if in_comment => hide_random_words(token.text, variables),
            TokenKind::Comment => {
                let marked = token.text.len() - token.text.trim_start_matches(['/', '*']).len();
                let body = token.text[marked..].strip_suffix("*/").unwrap_or(&token.text[marked..]);
                [&token.text[..marked], &hide(body, true, variables), &token.text[marked + body.len()..]].concat()
            }
            TokenKind::Separator => token.text.into(),
            TokenKind::Open | TokenKind::Close | TokenKind::Comma => {
                let before = key.take();
                match token.kind {
                    TokenKind::Open => parents.push(before.unwrap_or_default()),
                    TokenKind::Close => drop(parents.pop()),
                    _ => key = flag.take().filter(|flag| holds_secret(flag, &[])),
                }
                token.text.into()
            }
            _ if key.is_some_and(|key| holds_secret(key, &parents)) && !is_placeholder(name) => {
                // A value without quotes, such as 123:abc, is several tokens.
                let goes_on = |end: usize, next: &Token<'_>| {
                    let is_part = matches!(next.kind, TokenKind::Word | TokenKind::Separator);
                    (is_part || next.start == end && next.kind == TokenKind::Comment)
                        && !text[end..next.start].contains('\n')
                };
                while let Some(part) = tokens.next_if(|next| token.kind == TokenKind::Word && goes_on(end, next)) {
                    end = part.end();
                }
                variables.quoted(
                    key.take().unwrap_or_default(),
                    &parents,
                    text[token.start..end].trim_matches(['"', '\'']),
                )
            }
            _ if has_secret_address(name) => variables.quoted(key.take().unwrap_or("url"), &parents, name),
            // In a command, a flag such as `--api-key` names the next word.
            _ if name.starts_with("--") && !name.contains('=') && next == Some(TokenKind::Comma) => {
                flag = Some(name);
                hide_random_words(token.text, variables)
            }
            // The colon after a key may be missing.
            _ if next == Some(TokenKind::Separator) || key.is_none() && next == Some(TokenKind::Quoted) => {
                key = Some(name);
                hide_random_words(token.text, variables)
            }
            _ if key.take().or(parents.last().copied()).is_some_and(is_id) => token.text.into(),
            _ => hide_random_words(token.text, variables),
        };
        kept.push_str(&replacement);
    }
    kept + &text[end..]
}

fn credential_names(secret: bool) -> impl Iterator<Item = &'static str> {
    let keys = platforms().iter().flat_map(|platform| platform.credentials());
    keys.filter(move |key| key.is_secret() == secret && !key.is_address()).map(|key| key.name())
}

fn holds_secret(key: &str, parents: &[&str]) -> bool {
    let lower = key.to_ascii_lowercase();
    let sounds_secret = SECRET_NAMES.iter().any(|part| lower.contains(part)) && !HARMLESS_NAMES.contains(&key);
    let parent = parents.last().copied().unwrap_or_default();
    SECRET_GROUPS.contains(&parent)
        || sounds_secret && parent != "notices"
        || credential_names(true).any(|it| it == key)
}

fn is_id(key: &str) -> bool {
    ID_NAMES.contains(&key) || credential_names(false).any(|name| name == key)
}

/// Whether a value says nothing, or only names a variable.
fn is_placeholder(value: &str) -> bool {
    let variable =
        value.strip_prefix("Bearer ").unwrap_or(value).strip_prefix("${").and_then(|it| it.strip_suffix('}'));
    let is_name = |name: &str| name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    ["", "null", "true", "false"].contains(&value) || variable.is_some_and(is_name)
}

/// Whether it is an address with a password, or with a query that may hold a credential.
fn has_secret_address(value: &str) -> bool {
    let address = value.split_once("://").filter(|_| !value.contains(' '));
    let Some((_, rest)) = address else { return false };
    let query = rest.split_once('?').unwrap_or_default().1.to_ascii_lowercase();
    SECRET_NAMES.iter().chain(&SECRET_PARAMETERS).any(|name| query.contains(name))
        || rest.split('/').next().is_some_and(|it| it.contains('@'))
}

/// The variable that Tutur's docs use for this key, or else one that is named after the key.
fn variable_for(key: &str, parents: &[&str]) -> String {
    let known = platforms().iter().filter(|it| parents.contains(&it.id())).flat_map(|it| it.credentials());
    known.filter(|it| it.name() == key).map(|it| it.env_var().to_owned()).next().unwrap_or_else(|| {
        let words = key.split(|it: char| !it.is_ascii_alphabetic()).filter(|word| !word.is_empty());
        let name = words.collect::<Vec<_>>().join("_").to_uppercase().replace("APIKEY", "API_KEY");
        if name.is_empty() || looks_random(key) { HIDDEN.into() } else { name }
    })
}

fn looks_random(word: &str) -> bool {
    let has = |test: fn(&char) -> bool| word.chars().any(|it| test(&it));
    let is_plain = |part: &str| {
        let is_all = |test: fn(&u8) -> bool| part.as_bytes().iter().all(test);
        part.len() <= LONGEST_PLAIN_WORD && (is_all(u8::is_ascii_digit) || is_all(u8::is_ascii_alphabetic))
    };
    word.len() >= RANDOM_WORD
        && has(char::is_ascii_digit)
        && has(char::is_ascii_alphabetic)
        && !word.split(['-', '_']).all(is_plain)
}

fn hide_random_words(text: &str, variables: &mut Variables<'_>) -> String {
    let is_gap = |it: char| !it.is_ascii_alphanumeric() && !"_-".contains(it);
    let mut kept = String::new();
    for piece in text.split_inclusive(is_gap) {
        let word = piece.trim_end_matches(is_gap);
        match looks_random(word) && !kept.ends_with("${") {
            true => kept.push_str(&variables.name(HIDDEN, word)),
            false => kept.push_str(word),
        }
        kept.push_str(&piece[word.len()..]);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::without_credentials;

    #[test]
    fn no_credential_is_left() {
        for text in [
            "{ channels: { telegram: { accounts: { a: { \"botToken\": '1:hush' } } } } }",
            "{ channels: { telegram: { bot_token: 1:hush } } }",
            "{ token: \"hush",
            "{ token \"hush\" }",
            "{ token:\n  /* mine */ 'hush' }",
            "{ a: 1 // token: 'hush'\n }",
            "{ /* apiKey: \"hush\" */ }",
            "{ a: 'b' token: 'hush' }",
            "{ headers: { 'X-Team': 'hush', Authorization: Bearer hush }, env: { A: 'hush' } }",
            "{ gateway: { database: 'postgres://db/hush' }, url: 'https://me:hush@host/' }",
            "{ url: 'https://host/v1?key=hush', token: '${A}hush' }",
            "{ command: ['agent', '--with=sk-hush-0123456789abcdefgh'] }",
            "{ command: ['agent', '--api-key', 'hush'] }",
            "token = \"hush\"\ntoken: hush\n",
        ] {
            assert!(!without_credentials(text).contains("hush"), "{}", without_credentials(text));
        }
    }

    #[test]
    fn the_rest_stays_as_it_was() {
        let text = "// Sam's bot, see https://host/a\n{ agents: { list: [{ id: 'a', silentToken: 'QUIET', backend: {
            url: 'http://127.0.0.1:1/v1', model: 'some-model-4-20250514-large', apiKey: '${THE_2ND_KEY_OF_THE_TEAM}',
            maxTokens: 5, headers: { Authorization: 'Bearer ${KEY}' } }, redact: { secrets: 'on' } }] } }";
        assert_eq!(without_credentials(text), text);
        let hidden = without_credentials("{ gateway: { token: 'hush' }, apiKey: 7, a: 1 }");
        assert_eq!(hidden, "{ gateway: { token: \"${TOKEN}\" }, apiKey: \"${API_KEY}\", a: 1 }");
        let text =
            "{ stateDir: '/srv/tutur-production-2026-state', url: 'https://h/m:stream?alt=sse', c: ['--mode', 'a'] }";
        assert_eq!(without_credentials(text), text);
    }

    #[test]
    fn only_equal_credentials_share_a_variable() {
        let hidden = without_credentials("[{apiKey:'a'},{apiKey:'b'},{apiKey:'a'},{apiKey:'${API_KEY_2}'}]");
        let expected =
            r#"[{apiKey:"${API_KEY}"},{apiKey:"${API_KEY_3}"},{apiKey:"${API_KEY}"},{apiKey:'${API_KEY_2}'}]"#;
        assert_eq!(hidden, expected);
    }
}

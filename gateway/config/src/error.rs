//! What is wrong with a config, and where.

use super::credentials::names_a_secret;
use std::fmt;

/// Why a config cannot be used. It names the file, each key at fault and the fix, and never shows a secret.
#[derive(Clone, Debug)]
pub struct ConfigError {
    origin: Option<String>,
    /// Never empty.
    problems: Vec<Problem>,
}

impl ConfigError {
    /// A fault in what was asked of a config, such as an account that it lacks.
    pub(super) fn request(message: impl Into<String>) -> Self {
        Self { origin: None, problems: vec![Problem { at: KeyPath::default(), message: message.into() }] }
    }

    /// A fault of a whole file.
    pub(super) fn file(origin: &str, message: impl Into<String>) -> Self {
        Self { origin: Some(origin.to_owned()), ..Self::request(message) }
    }

    pub(super) fn first_problem(&self) -> &Problem {
        &self.problems[0]
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(origin) = &self.origin {
            write!(f, "{origin}: ")?;
        }
        if let [only] = &self.problems[..] {
            return only.fmt(f);
        }
        write!(f, "{} problems", self.problems.len())?;
        self.problems.iter().try_for_each(|problem| write!(f, "\n  {problem}"))
    }
}

impl std::error::Error for ConfigError {}

#[derive(Clone, Debug)]
pub(super) struct Problem {
    pub(super) at: KeyPath,
    pub(super) message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.at.0.is_empty() {
            write!(f, "{}: ", self.at)?;
        }
        f.write_str(&self.message)?;
        let is_cut = |step: &Step| matches!(step, Step::Key(name) if safe_to_show(name) != name);
        if self.at.0.iter().any(is_cut) {
            f.write_str(" (the rest of the key is hidden, since it may be a secret)")?;
        }
        Ok(())
    }
}

/// The problems found so far, so that all are reported at once.
#[derive(Clone, Debug, Default)]
pub(super) struct Problems(Vec<Problem>);

impl Problems {
    pub(super) fn add(&mut self, at: KeyPath, message: impl Into<String>) {
        self.0.push(Problem { at, message: message.into() });
    }

    /// Whether something at or below `at` is already at fault, in which case what is missing there is no news.
    pub(super) fn any_under(&self, at: &KeyPath) -> bool {
        self.0.iter().any(|problem| problem.at.0.starts_with(&at.0))
    }

    pub(super) fn forget_under(&mut self, at: &KeyPath) {
        self.0.retain(|problem| !problem.at.0.starts_with(&at.0));
    }

    pub(super) fn finish(self, origin: &str) -> Result<(), ConfigError> {
        if self.0.is_empty() { Ok(()) } else { Err(ConfigError { origin: Some(origin.to_owned()), problems: self.0 }) }
    }
}

/// Where a value stands in a config, as in `agents.list[0].id`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct KeyPath(pub(super) Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Key(String),
    Index(usize),
}

impl KeyPath {
    /// The path of one of Tutur's own keys, whose names hold no dots.
    pub(super) fn of(dotted: &str) -> Self {
        Self::default().join(dotted)
    }

    pub(super) fn join(&self, dotted: &str) -> Self {
        dotted.split('.').fold(self.clone(), |path, name| path.key(name))
    }

    pub(super) fn key(&self, name: &str) -> Self {
        self.then(Step::Key(name.to_owned()))
    }

    pub(super) fn index(&self, index: usize) -> Self {
        self.then(Step::Index(index))
    }

    fn then(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Key(name) => {
                    let shown = safe_to_show(name);
                    let dot = if position == 0 { "" } else { "." };
                    let cut = if shown.len() < name.len() { "…" } else { "" };
                    let is_plain = |c: char| c.is_alphanumeric() || "_-$@+<".contains(c);
                    match !shown.is_empty() && shown.chars().all(is_plain) {
                        true => write!(f, "{dot}{shown}{cut}")?,
                        false => write!(f, "{dot}{:?}", format!("{shown}{cut}"))?,
                    }
                }
            }
        }
        Ok(())
    }
}

/// A key up to where a secret may start. A slip such as YAML's `{botToken:123:abc}` turns one into part of a key.
fn safe_to_show(key: &str) -> &str {
    /// A longer key with a digit in it may be a token.
    const LONGEST_WITH_DIGITS: usize = 32;
    const LONGEST: usize = 64;
    let starts_value = |&(at, c): &(usize, char)| {
        let is_gap = ":=".contains(c) || !c.is_alphanumeric() && !"_-.".contains(c) && names_a_secret(&key[..at]);
        at > 0 && is_gap && at + c.len_utf8() < key.len()
    };
    let longest = if key.contains(|c: char| c.is_ascii_digit()) { LONGEST_WITH_DIGITS } else { LONGEST };
    let end = key.char_indices().take(longest).find(starts_value).or(key.char_indices().nth(longest));
    end.map_or(key, |(at, _)| &key[..at])
}

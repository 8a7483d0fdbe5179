//! What is wrong with a config, and where.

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
        f.write_str(&self.message)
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
                    // A slip such as YAML's `{botToken:123:abc}` turns a secret into part of a key.
                    let plain = |c: &char| c.is_alphanumeric() || "_-$.@+".contains(*c);
                    let shown: String = name.chars().take_while(plain).take(32).collect();
                    let dot = if position == 0 { "" } else { "." };
                    let cut = if shown.len() < name.len() { "…" } else { "" };
                    let quote = if shown.contains('.') || name.is_empty() { "\"" } else { "" };
                    write!(f, "{dot}{quote}{shown}{cut}{quote}")?;
                }
            }
        }
        Ok(())
    }
}

//! A reply's sources, and the list of them under its answer.

use super::progress::label;
use super::step::{Step, Steps};
use std::collections::BTreeSet;
use std::fmt::Write;
use tutur_config::{Notice, Notices};
use tutur_streams::Source;
use tutur_streams::redact::Rules;
use url::Url;

const MOST_LISTED: usize = 20;
/// Further ones are not even counted.
const MOST_KEPT: usize = 500;
/// A link has to fit one message, beside its title.
const LONGEST_URL: usize = 1000;

#[derive(Default)]
pub(super) struct Sources {
    notices: Notices,
    /// In the order in which they came. A source comes again if it gains a title or another number.
    kept: Vec<Source>,
    /// How many of them came before the current message.
    settled: usize,
}

/// One line of the list.
struct Entry<'a> {
    numbers: BTreeSet<u32>,
    url: &'a str,
    title: Option<&'a str>,
}

impl Sources {
    pub(super) fn new(notices: &Notices) -> Self {
        Self { notices: notices.clone(), ..Self::default() }
    }

    /// Gathers again what a stored step had.
    pub(super) fn restore(&mut self, step: &Step) {
        match step {
            Step::Source(source) => self.kept.push(source.clone()),
            Step::KeepSources(count) => self.kept.truncate(*count),
            _ => {}
        }
    }

    pub(super) fn add(&mut self, source: &Source, rules: &Rules, out: &mut impl Steps) {
        if self.kept.len() >= MOST_KEPT {
            return;
        }
        let title = source.title().map(|title| label(title, rules)).filter(|title| is_title(title));
        let safe = title.into_iter().fold(Source::new(address(&self.name(source.url()), rules)), Source::with_title);
        let safe = source.number().into_iter().fold(safe, Source::with_number);
        if !self.kept.contains(&safe) {
            self.kept.push(safe.clone());
            out.step(Step::Source(safe));
        }
    }

    /// The decoders, which know no settings, call a document with no title `Document 1`.
    fn name(&self, url: &str) -> String {
        let Some(number) = url.strip_prefix("Document ").filter(|it| it.parse::<u64>().is_ok()) else {
            return url.to_owned();
        };
        let name = self.notices.with(Notice::SourceDocument, &[("number", number)]);
        if name.is_empty() { number.to_owned() } else { name }
    }

    pub(super) fn end_message(&mut self) {
        self.settled = self.kept.len();
    }

    /// Forgets those of the current message.
    pub(super) fn retract(&mut self, out: &mut impl Steps) {
        if self.kept.len() > self.settled {
            self.kept.truncate(self.settled);
            out.step(Step::KeepSources(self.settled));
        }
    }

    /// The list in Markdown, unless it is empty.
    pub(super) fn list(&self) -> Option<String> {
        let entries = self.entries();
        let heading = self.notices.text(Notice::Sources).trim();
        let mut list = if heading.is_empty() { String::new() } else { format!("**{heading}**") };
        for entry in entries.iter().take(MOST_LISTED) {
            let numbers: Vec<_> = entry.numbers.iter().take(MOST_LISTED).map(u32::to_string).collect();
            let _ = write!(list, "\n[{}] {}", numbers.join(", "), entry.markdown());
        }
        if entries.len() > MOST_LISTED {
            let count = (entries.len() - MOST_LISTED).to_string();
            let _ = write!(list, "\n{}", self.notices.with(Notice::MoreSources, &[("count", &count)]));
        }
        (!entries.is_empty()).then(|| list.trim_matches('\n').to_owned())
    }

    /// One for each address, by number. The producer's own numbers come first, since the answer's marks use them.
    fn entries(&self) -> Vec<Entry<'_>> {
        let mut entries: Vec<Entry<'_>> = Vec::new();
        for source in &self.kept {
            // Sources with no address are told apart by their titles.
            let is_same = |it: &Entry<'_>| it.url == source.url() && (!it.url.is_empty() || it.title == source.title());
            let index = entries.iter().position(is_same).unwrap_or_else(|| {
                entries.push(Entry { numbers: BTreeSet::new(), url: source.url(), title: None });
                entries.len() - 1
            });
            let entry = &mut entries[index];
            entry.numbers.extend(source.number());
            entry.title = entry.title.or(source.title());
        }
        let mut last = self.kept.iter().filter_map(Source::number).max().unwrap_or(0);
        for entry in entries.iter_mut().filter(|entry| entry.numbers.is_empty()) {
            last = last.saturating_add(1);
            entry.numbers.insert(last);
        }
        entries.sort_by_key(|entry| entry.numbers.first().copied());
        entries
    }
}

/// A number is only the source's mark, and an address could be taken for the one that is linked.
fn is_title(text: &str) -> bool {
    let is_address = !text.contains(' ') && (text.contains("://") || text.starts_with("www.") && text.contains('/'));
    !is_address && !text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Marks a stored address as one to link, in the way that Markdown does.
const LINK: [char; 2] = ['<', '>'];

/// An address to link, between [`LINK`], or else a name to show as text.
fn address(url: &str, rules: &Rules) -> String {
    let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
    let name = match Url::parse(url).ok().filter(is_web) {
        Some(mut parsed) => {
            let _ = (parsed.set_username(""), parsed.set_password(None));
            let link = parsed.as_str().replace('\\', "%5C");
            // An address with a secret in it would not work without that.
            match rules.redact(url) {
                redacted if redacted != url => redacted.replacen(userinfo(&redacted), "", 1),
                _ if link.len() > LONGEST_URL => link,
                _ => return format!("{}{link}{}", LINK[0], LINK[1]),
            }
        }
        None => url.to_owned(),
    };
    label(&name, rules).trim_start_matches(LINK[0]).to_owned()
}

/// The `user:password@` of an address, or nothing.
fn userinfo(url: &str) -> &str {
    let authority = url.split('/').nth(2).unwrap_or_default();
    authority.rfind('@').map_or("", |at| &authority[..=at])
}

impl Entry<'_> {
    fn markdown(&self) -> String {
        match (self.url.starts_with(LINK[0]), self.title) {
            (true, Some(title)) => {
                // Unlike a bare address, a link's target has its entities decoded.
                let target = if self.url.contains(';') { &self.url.replace('&', "&amp;") } else { self.url };
                let link = format!("[{}]({target})", escaped(title));
                // A page chooses its own title, so the reader is told where the link leads.
                let url = Url::parse(self.url.trim_matches(LINK)).ok();
                match url.as_ref().and_then(Url::host_str).filter(|host| *host != title) {
                    Some(host) => format!("{link} ({})", escaped(host)),
                    None => link,
                }
            }
            (true, None) => self.url.to_owned(),
            // As code, so that no platform makes a link or a mention of it.
            (false, title) => format!("`{}`", title.unwrap_or(self.url).replace('`', "'")).replace("``", "`?`"),
        }
    }
}

/// Entities and not backslashes, since `\[` and `\(` open a formula.
fn escaped(text: &str) -> String {
    let has_entity = text.contains(';');
    text.chars().fold(String::new(), |mut escaped, character| {
        if "\\`*_[]<$~".contains(character) || character == '&' && has_entity {
            let _ = write!(escaped, "&#{};", u32::from(character));
        } else {
            escaped.push(character);
        }
        escaped
    })
}

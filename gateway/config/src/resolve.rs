//! The resolver: layers merged field by field, the clamps, and the choice of path.

use super::{
    keys::{Key, Level, NATURAL_DELAY},
    notices::{Notice, Notices},
    settings::{BotSettings, Bounds, Coalesce, Settings},
    shape::Shape,
    tree,
    words::{CommandName, DelayMode, DeliveryPath, Reasoning, StreamMode, Word},
};
use serde_json::Value;
use std::{borrow::Cow, sync::Arc};
use tutur_channels::Profile;
use tutur_streams::redact::{Patterns, Rules, well_known_secrets};

fn has_variable(text: &str) -> bool {
    text.contains("${")
}

/// The settings that one layer writes.
#[derive(Clone, Debug, Default)]
pub(super) struct Layer {
    entries: Vec<(Key, Value)>,
    /// Its `redact.patterns`, compiled once for all replies.
    patterns: Option<Arc<Patterns>>,
    notices: Notices,
}

impl Layer {
    pub(super) fn built_in(profile: &Profile) -> Self {
        Self { entries: Key::ALL.map(|key| (key, (key.spec().built_in)(profile))).into(), ..Self::default() }
    }

    /// Picks the settings out of a checked object. A group counts as `true`, so it undoes a weaker layer's `"off"`.
    pub(super) fn read(object: &Value) -> Self {
        let written = |key: Key| {
            let value = key.path().split('.').try_fold(object, |value, name| value.get(name))?;
            // Until its variable is expanded, the value of a weaker layer stands.
            let is_text = matches!(key.spec().shape, Shape::Text | Shape::ShortText);
            if !is_text && value.as_str().is_some_and(has_variable) {
                return None;
            }
            let is_group = matches!(key.spec().shape, Shape::Object(_));
            Some((key, if is_group { Value::Bool(value.is_object()) } else { value.clone() }))
        };
        // Patterns that do not compile have been reported, or wait for their variables.
        let compile = |(_, list): (Key, Value)| {
            let compiled = |patterns: Vec<&str>| Patterns::new(&patterns).ok();
            compiled(tree::strings(&list).collect())
                .or_else(|| compiled(tree::strings(&list).filter(|pattern| !has_variable(pattern)).collect()))
        };
        let patterns = written(Key::RedactPatterns).and_then(compile).map(Arc::new);
        let mut notices = object[Key::Notices.path()].clone();
        // The one notice that has a key of its own is kept under that key, whichever way it is written.
        let interrupted = notices.as_object_mut().and_then(|notices| notices.shift_remove(Notice::Interrupted.name()));
        let notices = serde_json::from_value(notices).unwrap_or_default();
        let mut layer = Self { entries: Key::ALL.into_iter().filter_map(written).collect(), patterns, notices };
        interrupted.into_iter().for_each(|text| layer.set(Key::Notice, text));
        layer
    }

    pub(super) fn set(&mut self, key: Key, value: Value) {
        self.entries.retain(|(written, _)| *written != key);
        self.entries.push((key, value));
    }

    pub(super) fn notices(&self) -> &Notices {
        &self.notices
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (Key, &Value)> {
        self.entries.iter().map(|(key, value)| (*key, value))
    }
}

/// One key's value in force.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub(super) value: Cow<'a, Value>,
    pub(super) level: Level,
    pub(super) clamp: Option<Clamp>,
}

#[derive(Clone, Copy)]
pub(super) struct Clamp {
    pub(super) requested: u64,
    /// The name of the bound that the value ran into.
    pub(super) to: &'static str,
}

pub(super) struct Resolved<'a> {
    entries: [Entry<'a>; Key::ALL.len()],
    patterns: Option<&'a Arc<Patterns>>,
    notices: Notices,
    pub(super) profile: &'a Profile,
}

impl<'a> Resolved<'a> {
    /// Merges layers given weakest first.
    pub(super) fn new(profile: &'a Profile, layers: impl IntoIterator<Item = (Level, &'a Layer)>) -> Self {
        let unset = || Entry { value: Cow::Borrowed(&Value::Null), level: Level::BuiltIn, clamp: None };
        let mut resolved =
            Self { entries: std::array::from_fn(|_| unset()), patterns: None, notices: Notices::default(), profile };
        for (level, layer) in layers {
            resolved.patterns = layer.patterns.as_ref().or(resolved.patterns);
            resolved.notices = resolved.notices.under(&layer.notices);
            for (key, value) in layer.entries() {
                resolved.entries[key as usize] = Entry { value: Cow::Borrowed(value), level, clamp: None };
            }
        }
        resolved.apply_clamps();
        if resolved.word::<StreamMode>(Key::StreamMode) == StreamMode::Progress && !resolved.is_on(Key::ToolProgress) {
            let implied = Entry { value: Cow::Owned(true.into()), level: resolved.level(Key::StreamMode), clamp: None };
            resolved.entries[Key::ToolProgress as usize] = implied;
        }
        resolved
    }

    fn apply_clamps(&mut self) {
        self.clamp(Key::TextLimit, 2..=(self.profile.text_limit as u64).max(2), "the platform's limit");
        self.default_to(Key::CoalesceMax, Key::TextLimit);
        self.clamp_sizes(Key::ChunkMin, Key::ChunkMax);
        self.default_to(Key::CoalesceMin, Key::ChunkMin);
        self.clamp_sizes(Key::CoalesceMin, Key::CoalesceMax);
        self.clamp_sizes(Key::DraftMin, Key::DraftMax);
        // No limit stands behind a longest pause, so the bound from the stronger layer wins.
        if self.level(Key::DelayMin) > self.level(Key::DelayMax) {
            self.clamp(Key::DelayMax, self.number(Key::DelayMin)..=u64::MAX, Key::DelayMin.path());
        }
        self.clamp(Key::DelayMin, 0..=self.number(Key::DelayMax), Key::DelayMax.path());
    }

    fn default_to(&mut self, key: Key, other: Key) {
        if self.count(key).is_none() {
            self.entries[key as usize].value = Cow::Owned(self.number(other).into());
        }
    }

    fn clamp_sizes(&mut self, min: Key, max: Key) {
        self.clamp(max, 0..=self.number(Key::TextLimit), Key::TextLimit.path());
        self.clamp(min, 0..=self.number(max), max.path());
    }

    fn clamp(&mut self, key: Key, range: std::ops::RangeInclusive<u64>, to: &'static str) {
        let requested = self.number(key);
        if !range.contains(&requested) {
            let entry = &mut self.entries[key as usize];
            entry.value = Cow::Owned(requested.clamp(*range.start(), *range.end()).into());
            entry.clamp = Some(Clamp { requested, to });
        }
    }

    pub(super) fn entry(&self, key: Key) -> &Entry<'a> {
        &self.entries[key as usize]
    }

    pub(super) fn level(&self, key: Key) -> Level {
        self.entry(key).level
    }

    pub(super) fn is_on(&self, key: Key) -> bool {
        *self.entry(key).value == true
    }

    pub(super) fn count(&self, key: Key) -> Option<u64> {
        self.entry(key).value.as_u64()
    }

    fn number(&self, key: Key) -> u64 {
        self.count(key).unwrap_or_default()
    }

    fn size(&self, key: Key) -> usize {
        self.number(key).try_into().unwrap_or(usize::MAX)
    }

    fn text(&self, key: Key) -> &str {
        self.entry(key).value.as_str().unwrap_or_default()
    }

    pub(super) fn word<T: Word>(&self, key: Key) -> T {
        T::from_word(self.text(key)).unwrap_or(T::VALUES[0])
    }

    /// The path, by the first rule that applies, and that rule in words.
    pub(super) fn path(&self) -> (DeliveryPath, &'static str) {
        let previews = self.profile.edits && self.word::<StreamMode>(Key::StreamMode) != StreamMode::Off;
        let inherits_blocks = self.profile.streams_by_default && self.level(Key::Blocks) == Level::BuiltIn;
        if self.is_on(Key::Blocks) {
            (DeliveryPath::Blocks, "blockStreaming is on")
        } else if previews && self.level(Key::StreamMode) > Level::BuiltIn {
            (DeliveryPath::Preview, "streamMode is set")
        } else if inherits_blocks && self.is_on(Key::BlockDefault) {
            (DeliveryPath::Blocks, "blockStreamingDefault is on")
        } else if previews {
            (DeliveryPath::Preview, "the channel streams by default")
        } else {
            (DeliveryPath::Final, "neither blocks nor a preview are on")
        }
    }

    fn bounds(&self, min: Key, max: Key, preference: Key) -> Bounds {
        Bounds { min_chars: self.size(min), max_chars: self.size(max), break_preference: self.word(preference) }
    }

    fn redact(&self) -> Rules {
        let mut rules = Rules::new(self.text(Key::RedactWith));
        let secrets = self.is_on(Key::RedactSecrets).then(well_known_secrets);
        secrets.into_iter().chain(self.patterns.cloned()).for_each(|patterns| rules.add(patterns));
        rules
    }

    pub(super) fn settings(&self) -> Settings {
        let (path, _) = self.path();
        let previews = path == DeliveryPath::Preview;
        let tags = self.entry(Key::ReasoningTags).value.as_array().into_iter().flatten();
        Settings {
            path,
            block_break: self.word(Key::BlockBreak),
            chunk: self.bounds(Key::ChunkMin, Key::ChunkMax, Key::ChunkBreak),
            chunk_mode: self.word(Key::ChunkMode),
            coalesce: self.is_on(Key::Coalesce).then(|| Coalesce {
                min_chars: self.size(Key::CoalesceMin),
                max_chars: self.size(Key::CoalesceMax),
                idle_ms: self.number(Key::CoalesceIdle),
            }),
            delay_ms: match self.word(Key::DelayMode) {
                DelayMode::Off => None,
                DelayMode::Natural => Some(NATURAL_DELAY),
                DelayMode::Custom => Some((self.number(Key::DelayMin), self.number(Key::DelayMax))),
            },
            stream_mode: if previews { self.word(Key::StreamMode) } else { StreamMode::Off },
            draft_chunk: self.bounds(Key::DraftMin, Key::DraftMax, Key::DraftBreak),
            text_chunk_limit: self.size(Key::TextLimit),
            max_lines: self.count(Key::MaxLines).map(|_| self.size(Key::MaxLines)),
            reasoning: match self.word(Key::Reasoning) {
                Reasoning::Stream if !previews => Reasoning::Off,
                reasoning => reasoning,
            },
            interim_text: self.word(Key::InterimText),
            reply_to_mode: self.word(Key::ReplyTo),
            tables: self.word(Key::Tables),
            link_preview: self.is_on(Key::LinkPreview),
            native_streaming: previews && self.profile.native.is_some() && self.is_on(Key::Native),
            on_uncertain: self.word(Key::OnUncertain),
            silent_token: self.text(Key::SilentToken).to_owned(),
            reasoning_tags: tags.filter_map(Value::as_str).map(str::to_owned).collect(),
            interrupted_notice: self.text(Key::Notice).to_owned(),
            math: self.word(Key::Math),
            rich_messages: self.profile.rich_messages && self.is_on(Key::Rich),
            long_code: self.word(Key::LongCode),
            notify: self.word(Key::Notify),
            mentions: self.word(Key::Mentions),
            reasoning_first: self.is_on(Key::ReasoningFirst),
            sources: self.word(Key::Sources),
            tool_progress: self.is_on(Key::ToolProgress),
            notices: self.notices.clone(),
            by_bot: false,
            redact: self.redact(),
        }
    }

    pub(super) fn bot_settings(&self) -> BotSettings {
        let mut commands: Vec<_> =
            tree::strings(&self.entry(Key::Commands).value).filter_map(CommandName::from_word).collect();
        // Whoever wrote that reasoning is off did not mean for users to turn it on.
        if self.word::<Reasoning>(Key::Reasoning) == Reasoning::Off && self.level(Key::Reasoning) > Level::BuiltIn {
            commands.retain(|command| *command != CommandName::Reasoning);
        }
        let debounce = std::time::Duration::from_millis(self.number(Key::Debounce));
        BotSettings { commands, while_busy: self.word(Key::WhileBusy), debounce, keeps_senders_apart: false }
    }
}

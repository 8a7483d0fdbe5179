//! The one table of layered settings. Checking, resolving, `explain` and the schema all read it.

use super::{
    notices::Notice,
    shape::{Field, Object, Shape},
    words::{BlockBreak, CommandName, DelayMode, InterimText, Reasoning, SourceStyle, StreamMode, WhileBusy, Word},
};
use serde_json::{Value, json};
use std::sync::LazyLock;
use tutur_channels::{LongCode, MathStyle, Mentions, Notify, OnUncertain, Profile, ReplyToMode, Scope, TableStyle};
use tutur_chunker::{BreakPreference, ChunkMode};
use tutur_streams::redact::DEFAULT_REPLACEMENT;

/// The layers, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    BuiltIn,
    Defaults,
    Channel,
    Account,
    Agent,
    Reply,
}

impl Level {
    /// Where a file holds this layer.
    pub(super) fn place(self) -> Option<&'static str> {
        match self {
            Self::Defaults => Some("agents.defaults"),
            Self::Channel => Some("channels.<id>"),
            Self::Account => Some("channels.<id>.accounts.<name>"),
            Self::Agent => Some("agents.list[]"),
            Self::BuiltIn | Self::Reply => None,
        }
    }
}

const ALL: &[Level] = &[Level::Defaults, Level::Channel, Level::Account, Level::Agent, Level::Reply];
const BOT: &[Level] = &[Level::Defaults, Level::Channel, Level::Account, Level::Agent];
const DEFAULTS: &[Level] = &[Level::Defaults];
const SPECIFIC: &[Level] = &[Level::Channel, Level::Account, Level::Agent, Level::Reply];
const PLATFORM: &[Level] = &[Level::Channel, Level::Account, Level::Reply];
const ACCOUNT: &[Level] = &[Level::Channel, Level::Account];

/// The range of `humanDelay`'s natural mode, in milliseconds.
pub(super) const NATURAL_DELAY: (u64, u64) = (800, 2500);

/// The delay stage takes no pause longer than a day.
const PAUSE: Shape = Shape::Number { min: 0, max: 86_400_000 };

const REASONING_TAGS: [&str; 7] =
    ["think", "thinking", "thought", "reasoning", "antthinking", "seed:think", "mm:think"];

pub(super) struct Spec {
    pub(super) path: &'static str,
    pub(super) levels: &'static [Level],
    pub(super) shape: Shape,
    /// Null if there is none, or if the resolver derives it from another key.
    pub(super) built_in: fn(&Profile) -> Value,
    pub(super) about: &'static str,
}

macro_rules! keys {
    (|$profile:ident| $($key:ident $path:literal, $levels:expr, $shape:expr, $built_in:expr, $about:literal;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Key { $($key),+ }

        impl Key {
            pub(super) const ALL: [Key; [$($path),+].len()] = [$(Key::$key),+];
        }

        static SPECS: LazyLock<[Spec; Key::ALL.len()]> = LazyLock::new(|| [$(Spec {
            path: $path,
            levels: $levels,
            shape: $shape,
            built_in: |#[allow(unused_variables)] $profile| json!($built_in),
            about: $about,
        }),+]);
    };
}

keys! { |profile|
    BlockDefault "blockStreamingDefault", DEFAULTS, Shape::Switch, false,
        "Whether replies go out as blocks on a channel that streams by default.";
    Blocks "blockStreaming", SPECIFIC, Shape::Switch, (),
        "Whether replies go out as blocks, each a message of its own.";
    BlockBreak "blockStreamingBreak", ALL, words::<BlockBreak>(), "text_end",
        "Whether blocks are sent as they appear or when the message ends.";
    Chunk "blockStreamingChunk", ALL, Shape::group(false), (), "Where blocks are cut.";
    ChunkMin "blockStreamingChunk.minChars", ALL, Shape::at_least(1), 800, "The size a block should reach.";
    ChunkMax "blockStreamingChunk.maxChars", ALL, Shape::at_least(2), 1200, "The size no block passes.";
    ChunkBreak "blockStreamingChunk.breakPreference", ALL, words::<BreakPreference>(), "paragraph",
        "The lowest boundary that ends a block early, and what joins merged texts.";
    Coalesce "blockStreamingCoalesce", ALL, Shape::group(true), true, "How consecutive blocks are merged.";
    CoalesceMin "blockStreamingCoalesce.minChars", ALL, Shape::at_least(1), profile.coalesce_min,
        "How much must be held before a pause sends it.";
    CoalesceMax "blockStreamingCoalesce.maxChars", ALL, Shape::at_least(2), (), "The size no merged message passes.";
    CoalesceIdle "blockStreamingCoalesce.idleMs", ALL, Shape::at_least(0), 1000,
        "How long to wait for another block; 0 sends as soon as minChars is reached.";
    Delay "humanDelay", ALL, Shape::group(false), (), "The pause before each block after the first.";
    DelayMode "humanDelay.mode", ALL, words::<DelayMode>(), "off",
        "No pause, 800 to 2500 ms, or minMs to maxMs.";
    DelayMin "humanDelay.minMs", ALL, PAUSE, NATURAL_DELAY.0, "The shortest custom pause.";
    DelayMax "humanDelay.maxMs", ALL, PAUSE, NATURAL_DELAY.1, "The longest custom pause.";
    ChunkMode "chunkMode", ALL, words::<ChunkMode>(), "length",
        "Whether every blank line outside code also ends a message.";
    StreamMode "streamMode", SPECIFIC, words::<StreamMode>(), if profile.streams_by_default { "partial" } else { "off" },
        "The live preview: the latest text, whole blocks, or a status line until the answer is ready.";
    Draft "draftChunk", ALL, Shape::group(false), (), "The blocks by which a preview in block mode advances.";
    DraftMin "draftChunk.minChars", ALL, Shape::at_least(1), 200, "The size a step should reach.";
    DraftMax "draftChunk.maxChars", ALL, Shape::at_least(2), 800, "The size no step passes.";
    DraftBreak "draftChunk.breakPreference", ALL, words::<BreakPreference>(), "paragraph",
        "The lowest boundary that ends a step early.";
    TextLimit "textChunkLimit", PLATFORM, Shape::at_least(2), profile.chunk_limit,
        "The size no message passes; never above the platform's own limit.";
    MaxLines "maxLinesPerMessage", PLATFORM, Shape::at_least(1), profile.max_lines,
        "The most lines in a message, unless a code block or table needs more.";
    Reasoning "reasoning", ALL, words::<Reasoning>(), "off",
        "The model's reasoning: hidden, a message before the answer, or shown in the preview.";
    InterimText "interimText", ALL, words::<InterimText>(), "send", "What becomes of text that a tool call follows.";
    Sources "sources", ALL, words::<SourceStyle>(), "list", "Whether sources are listed under the answer.";
    ToolProgress "toolProgress", ALL, Shape::Switch, false,
        "Whether one quiet message shows tools and the plan; `streamMode: \"progress\"` implies it.";
    ReplyTo "replyToMode", ALL, words::<ReplyToMode>(), "first", "Which pieces quote the message being answered.";
    Markdown "markdown", ALL, Shape::group(false), (), "How Markdown is shown.";
    Tables "markdown.tables", ALL, words::<TableStyle>(), profile.tables.word(),
        "Tables as suits their width and the platform, as aligned code, as bullets, or as the platform shows them.";
    Math "markdown.math", ALL, words::<MathStyle>(), "auto",
        "Formulas typeset or as Unicode where that says the same, or always as their source.";
    Rich "richMessages", PLATFORM, Shape::Switch, false,
        "Whether to send the platform's rich messages, which old clients cannot show.";
    LongCode "longCode", ALL, words::<LongCode>(), "split",
        "Whether a code block that does not fit one message is cut, or attached as a file.";
    Notify "notify", ALL, words::<Notify>(), "all", "Which messages of a reply make a sound.";
    Mentions "mentions", ALL, words::<Mentions>(), "off", "Whether a mention of one person notifies them.";
    LinkPreview "linkPreview", ALL, Shape::Switch, true, "Whether links unfold; they never do while a preview is live.";
    Native "nativeStreaming", PLATFORM, Shape::Switch, false,
        "Whether the preview uses the platform's own drafts or streams.";
    Rate "rateLimit", ACCOUNT, Shape::group(true), true, "The pace of calls, in place of the platform's published one.";
    ChatRate "rateLimit.chat", ACCOUNT, Shape::group(false), (), "The pace in each chat.";
    ChatCalls "rateLimit.chat.calls", ACCOUNT, Shape::at_least(1), calls(profile, Scope::Chat), "The most calls.";
    ChatSpan "rateLimit.chat.perMs", ACCOUNT, Shape::at_least(1), span(profile, Scope::Chat), "In this span.";
    GroupRate "rateLimit.group", ACCOUNT, Shape::group(false), (), "The pace in each group, besides the chat's.";
    GroupCalls "rateLimit.group.calls", ACCOUNT, Shape::at_least(1), calls(profile, Scope::Group), "The most calls.";
    GroupSpan "rateLimit.group.perMs", ACCOUNT, Shape::at_least(1), span(profile, Scope::Group), "In this span.";
    AccountRate "rateLimit.account", ACCOUNT, Shape::group(false), (), "The pace over all of the account's chats.";
    AccountCalls "rateLimit.account.calls", ACCOUNT, Shape::at_least(1), calls(profile, Scope::Account),
        "The most calls.";
    AccountSpan "rateLimit.account.perMs", ACCOUNT, Shape::at_least(1), span(profile, Scope::Account), "In this span.";
    OnUncertain "onUncertain", ALL, words::<OnUncertain>(), "resend", "What to do when a send's answer never came.";
    SilentToken "silentToken", ALL, Shape::Text, "NO_REPLY", "A message that is just this sends nothing, and a last line that is does not show.";
    ReasoningTags "reasoningTags", ALL, Shape::list(Shape::Tag), REASONING_TAGS,
        "The tags whose sections are reasoning.";
    ReasoningFirst "reasoningFirst", ALL, Shape::Switch, false,
        "Whether the stream starts inside reasoning, with no opening tag.";
    Redact "redact", ALL, Shape::group(false), (), "What is hidden in all that a reply shows, besides Tutur's own credentials.";
    RedactSecrets "redact.secrets", ALL, Shape::Switch, false, "Whether keys and tokens of well-known shapes are hidden.";
    RedactPatterns "redact.patterns", ALL, Shape::list(Shape::Pattern), [""; 0],
        "Regular expressions whose matches are hidden.";
    RedactWith "redact.with", ALL, Shape::ShortText, DEFAULT_REPLACEMENT, "What takes the place of a match.";
    Notice "interruptedNotice", ALL, Shape::Text, Notice::Interrupted.default_text(),
        "What follows a reply that broke off; the same as `notices.interrupted`.";
    Notices "notices", ALL, notices(), (), "What Tutur itself says in a chat, by name; an empty text silences a notice.";
    Commands "commands", BOT, Shape::list(words::<CommandName>()), CommandName::WORDS,
        "The commands that Tutur handles; any other goes to the backend as text.";
    WhileBusy "whileBusy", BOT, words::<WhileBusy>(), "queue",
        "Messages that come during a turn: a turn each, one turn for all, or stop and start again with all.";
    Debounce "debounceMs", BOT, PAUSE, 0, "How long to wait for more messages before a turn.";
    Receive "receive", ACCOUNT, Shape::Switch, false, "Whether an account with no binding hears answers and /stop.";
}

fn words<T: Word>() -> Shape {
    Shape::Word(T::WORDS)
}

fn notices() -> Shape {
    Shape::object(Notice::ALL.iter().map(|&it| Field::new(it.name(), Shape::Notice(it), it.default_text())))
}

fn calls(profile: &Profile, scope: Scope) -> Option<u32> {
    super::pace::published(profile, scope).map(|budget| budget.calls())
}

fn span(profile: &Profile, scope: Scope) -> Option<u64> {
    super::pace::published(profile, scope).and_then(|budget| budget.per().as_millis().try_into().ok())
}

impl Key {
    pub(super) fn spec(self) -> &'static Spec {
        &SPECS[self as usize]
    }

    pub(super) fn path(self) -> &'static str {
        self.spec().path
    }

    /// Why a channel can never do what this value asks.
    pub(super) fn impossible(self, value: &Value, profile: &Profile) -> Option<&'static str> {
        let needs_preview = match self {
            Self::StreamMode => value != "off",
            Self::Reasoning => value == "stream",
            Self::Draft => true,
            _ => false,
        };
        match self {
            _ if needs_preview && !profile.edits => Some("cannot edit messages freely, so it has no live preview"),
            Self::Native if value == true && profile.native.is_none() => Some("has no streaming of its own"),
            Self::Rich if value == true && !profile.rich_messages => Some("has no rich messages"),
            Self::LinkPreview if !profile.link_previews => Some("gives a sender no say over link previews"),
            _ => None,
        }
    }
}

/// Why a channel's section may not have this value for the setting at a dotted path, as in "has no rich messages".
pub fn unsupported(path: &str, value: &Value, profile: &Profile) -> Option<&'static str> {
    let group = path.split('.').next();
    let mut keys = Key::ALL.into_iter().filter(|key| key.path() == path || Some(key.path()) == group);
    keys.find_map(|key| key.impossible(value, profile))
}

/// The settings that may stand in one layer.
pub(super) fn fields(level: Level) -> Vec<Field> {
    fields_under(level, "")
}

fn fields_under(level: Level, group: &str) -> Vec<Field> {
    let field = |spec: &'static Spec| {
        let (parent, name) = spec.path.rsplit_once('.').unwrap_or(("", spec.path));
        (parent == group && spec.levels.contains(&level)).then(|| {
            let shape = match &spec.shape {
                Shape::Object(object) if object.fields.is_empty() => {
                    Shape::Object(Object { fields: fields_under(level, spec.path), ..object.clone() })
                }
                other => other.clone(),
            };
            Field::new(name, shape, spec.about)
        })
    };
    SPECS.iter().filter_map(field).collect()
}

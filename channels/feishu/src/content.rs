//! Turns the content of each type of message into text and files.

use crate::events::UserId;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use tutur_channel_core::{IncomingFile, in_words};
use tutur_transport::json::{self, Items, Maybe};

/// A person whom a text names by a placeholder, such as `@_user_1`.
#[derive(Deserialize)]
pub(crate) struct Mention {
    key: String,
    id: MentionId,
    #[serde(default)]
    name: String,
}

/// An event has the first form, and a look-up the second.
#[derive(Deserialize)]
#[serde(untagged)]
enum MentionId {
    Several(UserId),
    One(String),
}

impl Mention {
    pub(crate) fn open_id(&self) -> &str {
        let (MentionId::Several(UserId { open_id }) | MentionId::One(open_id)) = &self.id;
        open_id
    }
}

/// The fields of every type but a post and a card. An element of a post has the same.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    tag: String,
    text: String,
    href: String,
    user_id: String,
    user_name: String,
    language: String,
    emoji_type: String,
    image_key: String,
    file_key: String,
    file_name: String,
    is_folder: bool,
    name: String,
    latitude: String,
    longitude: String,
    topic: String,
    options: Items<String>,
    summary: Maybe<String>,
}

#[derive(Default, Deserialize)]
struct Post {
    title: Option<String>,
    content: Items<Items<Fields>>,
    files: Items<Fields>,
}

impl Post {
    /// A post that a bot wrote is kept under the name of its language.
    fn read(json: &str) -> Self {
        let has_any = |post: &Self| post.title.is_some() || !post.content.is_empty() || !post.files.is_empty();
        let in_language = || json::parse::<BTreeMap<String, Maybe<Self>>>(json)?.into_values().find_map(|post| post.0);
        json::parse(json).filter(has_any).or_else(in_language).unwrap_or_default()
    }
}

#[derive(Default)]
pub(crate) struct Content {
    pub(crate) text: String,
    pub(crate) full_text: String,
    pub(crate) files: Vec<IncomingFile>,
}

struct Reader<'a> {
    content: Content,
    message: &'a str,
    mentions: &'a [Mention],
    bot: Option<&'a str>,
}

impl Content {
    /// Mentions of `bot` are left out.
    pub(crate) fn read(message: &str, kind: &str, json: &str, mentions: &[Mention], bot: Option<&str>) -> Self {
        let mut reader = Reader { content: Self::default(), message, mentions, bot };
        match kind {
            "post" => reader.post(&Post::read(json)),
            "interactive" => reader.card(json),
            _ => reader.simple(kind, &json::parse(json).unwrap_or_default()),
        }
        reader.content
    }
}

impl Reader<'_> {
    fn simple(&mut self, kind: &str, fields: &Fields) {
        match kind {
            "text" => self.words_and_mentions(&fields.text),
            "image" | "file" | "audio" | "media" => self.file(kind, fields),
            "system" => {}
            "sticker" => self.describe("Sticker", []),
            "folder" => self.describe("Folder", [&*fields.file_name]),
            "location" => {
                let place = [format!("latitude {}", fields.latitude), format!("longitude {}", fields.longitude)];
                self.describe("Location", [&*fields.name, &place[0], &place[1]]);
            }
            "share_user" => self.describe("Contact", [&*fields.user_id]),
            "share_chat" => self.describe("Group", []),
            "merge_forward" => self.describe("Forwarded messages", []),
            "share_calendar_event" | "calendar" | "general_calendar" => {
                self.describe("Calendar event", fields.summary.as_deref());
            }
            "vote" => {
                self.describe("Poll", [&*fields.topic]);
                self.content.full_text.extend(fields.options.iter().flat_map(|option| ["\n- ", option]));
            }
            _ => self.describe("A message of another kind", [kind]),
        }
    }

    fn post(&mut self, post: &Post) {
        if let Some(title) = post.title.as_deref().filter(|title| !title.is_empty()) {
            self.words(&format!("{title}\n"));
        }
        for line in post.content.iter() {
            let mut follows_bot = false;
            for element in line.iter() {
                let text = element.text.strip_prefix(' ').filter(|_| follows_bot).unwrap_or(&element.text);
                follows_bot = self.element(element, text);
            }
            self.words("\n");
        }
        post.files.iter().for_each(|file| self.simple(if file.is_folder { "folder" } else { "file" }, file));
    }

    /// Tells whether it was a mention of the bot.
    fn element(&mut self, element: &Fields, text: &str) -> bool {
        match element.tag.as_str() {
            "a" if text.is_empty() || text == element.href => self.words(&element.href),
            "a" => {
                self.content.text.push_str(text);
                self.content.full_text.extend(["[", text, "](", &element.href, ")"]);
            }
            "at" => match self.mentions.iter().find(|it| [&*it.key, it.open_id()].contains(&&*element.user_id)) {
                Some(mention) => return self.mention(mention),
                None if element.user_name.is_empty() => self.words("@all"),
                None => self.words(&format!("@{}", element.user_name)),
            },
            "img" => self.file("image", element),
            "media" | "file" => self.file(&element.tag, element),
            "emotion" => self.describe("Emoji", [&*element.emoji_type]),
            "code_block" => {
                self.words(&format!("```{}\n{}\n```", element.language.to_lowercase(), text.trim_end_matches('\n')));
            }
            "hr" => self.words("---"),
            _ => self.words(text),
        }
        false
    }

    /// A card is a tree of any shape, in which the texts are found by their tags.
    fn card(&mut self, json: &str) {
        let card: Value = json::parse(json).unwrap_or_default();
        let (mut waiting, mut texts) = (vec![&card], Vec::new());
        while let Some(node) = waiting.pop() {
            match (node, node["tag"].as_str()) {
                (_, Some("markdown" | "lark_md" | "plain_text")) => texts.extend(node["content"].as_str()),
                (_, Some("text" | "a")) => texts.extend(node["text"].as_str()),
                (_, Some("button")) => {}
                (Value::Array(items), _) => waiting.extend(items.iter().rev()),
                (Value::Object(members), _) => waiting.extend(members.values().rev()),
                _ => {}
            }
        }
        self.content.full_text = if texts.is_empty() { in_words("Card", []) } else { texts.join("\n") };
    }

    fn words_and_mentions(&mut self, mut text: &str) {
        while let Some(at) = text.find("@_") {
            let (before, rest) = text.split_at(at);
            self.words(before);
            // `@_user_1` is also how `@_user_10` starts.
            let named = self.mentions.iter().filter(|it| it.key.len() > 2 && rest.starts_with(&it.key));
            text = match (named.max_by_key(|it| it.key.len()), rest.strip_prefix("@_all")) {
                (Some(mention), _) => {
                    let after = &rest[mention.key.len()..];
                    if self.mention(mention) { after.strip_prefix(' ').unwrap_or(after) } else { after }
                }
                (None, Some(after)) => {
                    self.words("@all");
                    after
                }
                (None, None) => {
                    self.words("@_");
                    &rest[2..]
                }
            };
        }
        self.words(text);
    }

    /// Tells whether it is the bot. The full text has the tag by which a reply can mention that person in turn.
    fn mention(&mut self, mention: &Mention) -> bool {
        let is_bot = self.bot == Some(mention.open_id());
        if !is_bot {
            self.content.text.extend(["@", &mention.name]);
            self.content.full_text.extend(["<at id=", mention.open_id(), ">", &mention.name, "</at>"]);
        }
        is_bot
    }

    fn words(&mut self, words: &str) {
        self.content.text.push_str(words);
        self.content.full_text.push_str(words);
    }

    fn describe<'f>(&mut self, kind: &str, facts: impl IntoIterator<Item = &'f str>) {
        self.content.full_text.push_str(&in_words(kind, facts));
    }

    /// Feishu states neither a size nor a type. A voice message is Opus in Ogg.
    fn file(&mut self, kind: &str, fields: &Fields) {
        let (route, key) = if kind == "image" { ("image", &fields.image_key) } else { ("file", &fields.file_key) };
        let reference = format!("{route} {} {key}", self.message);
        self.content.files.push(match kind {
            _ if key.is_empty() => return,
            "image" => IncomingFile::unnamed(reference, "photo", Some("image/jpeg")),
            _ if !fields.file_name.is_empty() => IncomingFile::new(reference, &fields.file_name, None),
            "audio" => IncomingFile::unnamed(reference, "voice", Some("audio/ogg")),
            "media" => IncomingFile::unnamed(reference, "video", Some("video/mp4")),
            _ => IncomingFile::unnamed(reference, "file", None),
        });
    }
}

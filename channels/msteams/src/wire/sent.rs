//! What is sent. A request leaves out the nulls of objects, but not of those in lists.

use super::{Offered, Pressed};
use serde::Serialize;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Activity<'a> {
    #[serde(rename = "type")]
    pub(crate) kind: &'static str,
    pub(crate) id: Option<&'a str>,
    pub(crate) from: Account<'a>,
    pub(crate) conversation: Conversation,
    pub(crate) reply_to_id: Option<&'a str>,
    pub(crate) text: Option<String>,
    pub(crate) text_format: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) entities: Vec<Entity<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) attachments: Vec<Attachment<'a>>,
    pub(crate) channel_data: Option<StreamInfo<'a>>,
}

#[derive(Default, Serialize)]
pub(crate) struct Account<'a> {
    pub(crate) id: &'a str,
    pub(crate) name: Option<&'a str>,
}

#[derive(Default, Serialize)]
pub(crate) struct Conversation {
    pub(crate) id: String,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Entity<'a> {
    Mention {
        text: String,
        mentioned: Account<'a>,
    },
    QuotedReply {
        quoted_reply: QuotedReply,
    },
    #[serde(rename = "streaminfo")]
    StreamInfo(StreamInfo<'a>),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct QuotedReply {
    pub(crate) message_id: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StreamInfo<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stream_id: Option<&'a str>,
    pub(crate) stream_type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stream_sequence: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Attachment<'a> {
    pub(crate) content_type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) content_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) content: Option<Content<'a>>,
}

impl<'a> Attachment<'a> {
    pub(crate) fn card(content_type: &'static str, content: Content<'a>) -> Self {
        Self { content_type, content_url: None, name: None, content: Some(content) }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Content<'a> {
    Card(Card<'a>),
    Offer(Offer<'a>),
    File(FileInfo<'a>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "AdaptiveCard")]
pub(crate) struct Card<'a> {
    pub(crate) version: &'static str,
    pub(crate) body: Vec<Line>,
    pub(crate) actions: Vec<Action<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "RichTextBlock")]
pub(crate) struct Line {
    pub(crate) spacing: &'static str,
    pub(crate) inlines: Vec<Run>,
}

#[derive(Clone, Default, Serialize)]
#[serde(tag = "type", rename = "TextRun", rename_all = "camelCase")]
pub(crate) struct Run {
    pub(crate) text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) weight: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) italic: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) strikethrough: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) is_subtle: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) font_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) select_action: Option<Action<'static>>,
}

#[derive(Clone, Serialize)]
#[serde(tag = "type")]
pub(crate) enum Action<'a> {
    #[serde(rename = "Action.Submit")]
    Submit {
        title: &'a str,
        data: Pressed,
        #[serde(skip_serializing_if = "Option::is_none")]
        style: Option<&'static str>,
    },
    #[serde(rename = "Action.OpenUrl")]
    OpenUrl { url: String },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Offer<'a> {
    pub(crate) description: &'a str,
    pub(crate) size_in_bytes: usize,
    pub(crate) accept_context: Offered,
    pub(crate) decline_context: Offered,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FileInfo<'a> {
    pub(crate) unique_id: &'a str,
    pub(crate) file_type: &'a str,
}

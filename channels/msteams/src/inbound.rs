//! Users' messages, edits and presses, as an activity tells of them.

use crate::calls::THREAD_MARK;
use crate::wire::{Received, ReceivedAttachment};
use crate::{files, is_personal};
use tutur_channel_core::{Address, Heard, Incoming, IncomingFile, MessageId, Press, Quote, in_words, without_mention};
use tutur_transport::with_links;
use url::Url;

const FILE: &str = "application/vnd.microsoft.teams.file.download.info";
/// Each costs a search of the text.
const MOST_ENTITIES: usize = 100;

/// The activity's chat, and its thread if it is in a channel.
pub(crate) fn address(activity: &Received) -> Option<Address> {
    let id = &activity.conversation.as_ref()?.id;
    let (chat, thread) = id.split_once(THREAD_MARK).map_or((id.as_str(), None), |(chat, thread)| (chat, Some(thread)));
    Some(Address::new(chat).in_thread(thread))
}

pub(crate) fn read(activity: &Received, address: Address) -> Option<Heard> {
    let sender = activity.from.as_ref().filter(|it| !it.id.starts_with("28:") && it.role.as_deref() != Some("bot"))?;
    let object_id = sender.aad_object_id.as_deref();
    let event = activity.channel_data.as_ref().and_then(|data| data.event_type.as_deref());
    let is_edit = match activity.kind.as_str() {
        "message" => false,
        "messageUpdate" if event == Some("editMessage") => true,
        _ => return None,
    };
    if let Some(pressed) = activity.value.as_ref().and_then(|value| value.1.as_ref()) {
        // A card that was posted to a channel itself is the start of its own thread.
        let thread =
            address.thread().filter(|thread| Some(*thread) != activity.reply_to_id.as_deref()).map(str::to_owned);
        return Some(Heard::Press(
            Press::new(address.in_thread(thread), &sender.id, &pressed.tutur).with_username(object_id),
        ));
    }
    let (id, bot) = (activity.id.as_ref()?, activity.recipient.as_ref().map(|bot| bot.id.as_str()));
    let (text, mentions_bot) = words(activity, bot);
    let html = activity.attachments.iter().find(|it| it.content_type == "text/html");
    let html = html.and_then(|it| it.content.as_ref()?.0.as_deref()).unwrap_or_default();
    let files: Vec<_> = activity.attachments.iter().filter_map(|it| file(it, address.chat(), html)).collect();
    let full_text = [with_links(&text, html, |url| url.starts_with("http"))].into_iter();
    let full_text = Vec::from_iter(full_text.chain(activity.attachments.iter().filter_map(described))).join("\n");
    let quote = quote(activity);
    let quotes_bot = quote.as_ref().is_some_and(|quote| bot.is_some() && quote.sender.as_deref() == bot);
    let kind = activity.conversation.as_ref().and_then(|it| it.conversation_type.as_deref());
    let is_group = kind.map_or(!is_personal(address.chat()), |kind| kind != "personal");
    let message = Incoming::new(id, address.with_reply_to(id), &sender.id, &text)
        .with_username(object_id)
        .with_display_name(sender.name.as_deref())
        .with_language(activity.locale.as_deref())
        .with_full_text(&full_text)
        .with_files(files)
        .with_quote(quote)
        .with_edit(is_edit)
        .with_bare_mention(mentions_bot);
    let message = if is_group { message.in_group(mentions_bot || quotes_bot) } else { message };
    message.unless_empty().map(Heard::Message)
}

/// The text without Teams' tags, and whether it mentions the bot. Anyone else is `@Name`.
fn words(activity: &Received, bot: Option<&str>) -> (String, bool) {
    let (mut text, mut mentions_bot) = (activity.text.as_deref().unwrap_or_default().replace("&nbsp;", " "), false);
    for entity in activity.entities.iter().take(MOST_ENTITIES) {
        if let Some(quoted) = &*entity.quoted_reply {
            text = text.replacen(&format!("<quoted messageId=\"{}\"/>", quoted.message_id), "", 1);
        }
        let Some((tag, person)) = entity.text.as_ref().filter(|tag| !tag.is_empty()).zip(entity.mentioned.as_ref())
        else {
            continue;
        };
        if Some(person.id.as_str()) == bot {
            (text, mentions_bot) = (without_mention(text.trim_start(), tag).unwrap_or(text), true);
        } else {
            let name = tag.trim_start_matches("<at>").trim_end_matches("</at>");
            text = text.replacen(tag, &format!("@{name}"), 1);
        }
    }
    (text, mentions_bot)
}

fn quote(activity: &Received) -> Option<Quote> {
    let quoted = activity.entities.iter().find_map(|entity| entity.quoted_reply.as_ref())?;
    let mut quote = Quote::default();
    quote.id = Some(MessageId::new(&quoted.message_id));
    (quote.text, quote.sender) = (quoted.preview.clone(), quoted.sender_id.clone());
    Some(quote)
}

fn file(attachment: &ReceivedAttachment, chat: &str, html: &str) -> Option<IncomingFile> {
    if attachment.content_type == FILE {
        let url = &attachment.content.as_ref()?.1.as_ref()?.download_url;
        return Some(IncomingFile::new(Url::parse(url).ok()?, attachment.name.as_deref().unwrap_or("file"), None));
    }
    let kind = attachment.content_type.strip_prefix("image/")?;
    let reference = files::pasted_reference(&Url::parse(attachment.content_url.as_deref()?).ok()?, chat);
    // A pasted picture's type is `image/*`. Only its element in the HTML may say more.
    let hinted = ["jpeg", "gif"].into_iter().find(|kind| html.contains(&format!("itemscope=\"{kind}\"")));
    let kind = if kind == "*" { hinted.unwrap_or("png") } else { kind };
    Some(IncomingFile::unnamed(reference, "photo", Some(&format!("image/{kind}"))))
}

/// An attachment that cannot be fetched, in words.
fn described(attachment: &ReceivedAttachment) -> Option<String> {
    let has_download = attachment.content.as_ref().is_some_and(|content| content.1.is_some());
    match attachment.content_type.as_str() {
        FILE if has_download => None,
        FILE | "reference" => Some(in_words("A file that cannot be read", attachment.name.as_deref())),
        kind => kind.starts_with("application/vnd.microsoft.card.").then(|| in_words("Card", [])),
    }
}

//! The activities that tell of what users do.

use super::{APP_ID, REGION, TENANT};
use serde_json::{Value, json};
use tutur_simulator::server::without_nulls;
use tutur_simulator::{Pressed, Said, UserFile};

const BOT_NAME: &str = "Tutur";
const OBJECT_ID: &str = "00000000-cccc-4ccc-8ccc-000000000007";

fn bot() -> Value {
    json!({ "id": format!("28:{APP_ID}"), "name": BOT_NAME })
}

/// In a channel, a message that is in no thread starts one.
fn activity(kind: &str, (chat, thread): (&str, &str), id: &str, sender: &str) -> Value {
    let (conversation, conversation_type) = match chat {
        _ if chat.starts_with("a:") => (chat.to_owned(), "personal"),
        _ if chat.ends_with("@thread.tacv2") => (format!("{chat};messageid={thread}"), "channel"),
        _ => (chat.to_owned(), "groupChat"),
    };
    let object_id = (sender == super::RULES.user).then_some(OBJECT_ID);
    without_nulls(json!({
        "type": kind,
        "id": id,
        "timestamp": "2026-01-01T00:00:00.000Z",
        "channelId": "msteams",
        "from": { "id": sender, "name": "User", "aadObjectId": object_id },
        "recipient": bot(),
        "conversation": { "id": conversation, "conversationType": conversation_type, "tenantId": TENANT },
        "channelData": { "tenant": { "id": TENANT } },
    }))
}

pub(super) fn message(said: &Said, id: &str) -> Value {
    let (id, kind) = said.edits.as_deref().map_or((id, "message"), |id| (id, "messageUpdate"));
    let sender = if said.is_bot { "28:another-bot" } else { &said.sender };
    let mut activity = activity(kind, (&said.chat, said.thread.as_deref().unwrap_or(id)), id, sender);
    let mention = format!("<at>{BOT_NAME}</at>");
    let (mut text, mut entities) = (said.text_after(&mention), Vec::new());
    entities.extend(said.mentions_bot.then(|| json!({ "type": "mention", "text": mention, "mentioned": bot() })));
    if let Some(quoted) = &said.reply_to {
        let (preview, sender) = said.quoted.clone().unwrap_or_default();
        let quote = json!({ "messageId": quoted, "senderId": sender.map_or(bot()["id"].clone(), Value::from), "preview": preview });
        entities.push(json!({ "type": "quotedReply", "quotedReply": quote }));
        text = format!("<quoted messageId=\"{quoted}\"/>\r\n{text}");
    }
    let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    let mut html = escaped(&said.text);
    if let Some((word, url)) = &said.link {
        html = html.replacen(word, &format!("<a href=\"{}\">{word}</a>", escaped(url)), 1);
    }
    let mut attachments = Vec::from_iter(said.files.iter().map(|file| attachment(file, &said.chat, &mut html)));
    attachments.push(json!({ "contentType": "text/html", "content": format!("<p>{html}</p>") }));
    (activity["text"], activity["textFormat"]) = (json!(text), json!("plain"));
    (activity["entities"], activity["attachments"]) = (json!(entities), json!(attachments));
    activity["locale"] = json!(said.language.as_deref().unwrap_or("en-US"));
    activity["from"]["name"] = json!(said.display_name.as_deref().unwrap_or("User"));
    activity["channelData"]["eventType"] = json!(said.edits.as_ref().map(|_| "editMessage"));
    without_nulls(activity)
}

/// A picture counts as pasted. Any other file can be fetched only in a one-to-one chat.
fn attachment(file: &UserFile, chat: &str, html: &mut String) -> Value {
    let UserFile { id, root, name, .. } = file;
    match file.mime_type.strip_prefix("image/").filter(|kind| ["png", "jpeg", "gif"].contains(kind)) {
        Some(kind) => {
            html.push_str(&format!("<img itemscope=\"{kind}\" itemtype=\"http://schema.skype.com/AMSImage\">"));
            json!({ "contentType": "image/*", "contentUrl": format!("{root}/{REGION}/v3/attachments/{id}/views/original") })
        }
        None if chat.starts_with("a:") => json!({
            "contentType": "application/vnd.microsoft.teams.file.download.info",
            "contentUrl": format!("{root}/documents/{id}"),
            "name": name,
            "content": { "downloadUrl": format!("{root}/onedrive/{id}"), "uniqueId": id, "fileType": name.rsplit('.').next() },
        }),
        None => json!({ "contentType": "reference", "name": name }),
    }
}

pub(super) fn press(Pressed { chat, message, token, sender, number }: &Pressed) -> Value {
    let thread = message.thread.as_ref().unwrap_or(&message.id);
    let mut activity = activity("message", (chat, thread), &format!("f:{number}"), sender);
    activity["replyToId"] = json!(message.id);
    activity["value"] = json!({ "tutur": token });
    if let Some(file) = &message.attachment {
        (activity["type"], activity["name"]) = (json!("invoke"), json!("fileConsent/invoke"));
        activity["value"] = serde_json::from_str(token).unwrap_or_default();
        if activity["value"]["action"] == "accept" {
            activity["value"]["uploadInfo"] = json!({
                "name": file.name,
                "uploadUrl": format!("/onedrive/{number}"),
                "contentUrl": format!("https://sim.invalid/documents/{number}"),
                "uniqueId": number.to_string(),
                "fileType": file.name.rsplit('.').next(),
            });
        }
    }
    activity
}

//! Reads an activity that the bot posts.

use super::cards;
use serde_json::Value;
use tutur_channel_core::CallKind::{Edit, Send, StreamAppend, StreamStart, StreamStop, Typing};
use tutur_simulator::markup::{Page, Shown};
use tutur_simulator::server::*;
use tutur_simulator::{Condition, Span, Style};

pub(super) const NO_STREAM: &str = "Content stream is not allowed";

pub(super) fn read(action: &mut Action, activity: &Value, world: &mut World) {
    let entities = |kind: &'static str| list(&activity["entities"]).iter().filter(move |it| it["type"] == kind);
    match (entities("streaminfo").next(), text(&activity["type"])) {
        (Some(info), kind @ ("typing" | "message")) if action.kind == Send => stream(action, info, kind, world),
        (None, "typing") if action.kind == Send => return action.kind = Typing,
        (None, "message") => {}
        _ => action.require(false, Refusal::Invalid("Unknown activity type")),
    }
    let mut source = text(&activity["text"]).to_owned();
    action.size = source.encode_utf16().count();
    if let Some(quoted) = entities("quotedReply").next().map(|it| text(&it["quotedReply"]["messageId"])) {
        let placeholder = format!("<quoted messageId=\"{quoted}\"/>");
        action.require(source.contains(&placeholder), Refusal::Invalid("A quotedReply entity has no placeholder"));
        source = source.replacen(&placeholder, "", 1).trim_start().to_owned();
        (action.message.quote, action.quote_is_optional) = (Some(quoted.to_owned()), true);
    }
    let mentions: Vec<_> = entities("mention").collect();
    for mention in &mentions {
        let is_whole = source.contains(text(&mention["text"])) && !text(&mention["mentioned"]["id"]).is_empty();
        action.require(is_whole, Refusal::Invalid("Mentioned text is not in the message"));
    }
    let format = activity["textFormat"].as_str().unwrap_or("markdown");
    (action.plain, action.message.rich) = (format == "plain", format == "extendedmarkdown");
    let shown = match format {
        "plain" => Ok(Shown::plain(&source)),
        "markdown" | "extendedmarkdown" => markdown(&source, &mentions),
        _ => Err("unknown textFormat".to_owned()),
    };
    action.show(&source, shown);
    action.message.pings = !mentions.is_empty();
    if action.message.rich {
        action.require(
            !world.feed.conditions.contains(&Condition::NoRichMessages),
            Refusal::Invalid("Unknown textFormat"),
        );
    } else {
        let is_extended = |span: &Span| matches!(span.style, Style::Heading);
        action.require(!action.message.spans.iter().any(is_extended), Refusal::Markup("a heading".to_owned()));
    }
    let attachments = list(&activity["attachments"]);
    let may_attach = attachments.is_empty() || matches!(action.kind, Send | Edit | StreamStop);
    action.require(
        may_attach && attachments.len() <= 1,
        Refusal::Invalid("Activity resulted into multiple skype activities"),
    );
    attachments.iter().for_each(|attachment| cards::read(action, attachment, world));
    action.require(
        action.kind != StreamStart || action.size > 0,
        Refusal::Invalid("Start streaming activities should include text"),
    );
}

fn stream(action: &mut Action, info: &Value, kind: &str, world: &World) {
    let (id, is_final) = (text(&info["streamId"]), info["streamType"] == "final");
    (action.message.id, action.sequence) = (id.to_owned(), info["streamSequence"].as_u64());
    action.kind = match (is_final, id) {
        (true, _) => StreamStop,
        (_, "") => StreamStart,
        _ => StreamAppend,
    };
    let is_allowed = action.chat.starts_with("a:") && !world.feed.conditions.contains(&Condition::MayNotStream);
    action.require(is_allowed, Refusal::Invalid(NO_STREAM));
    let is_well_formed = match action.kind {
        StreamStop => kind == "message" && !id.is_empty() && info.get("streamSequence").is_none(),
        StreamStart => kind == "typing" && action.sequence == Some(1),
        _ => kind == "typing" && action.sequence.is_some(),
    };
    action.require(is_well_formed, Refusal::Invalid("The streaminfo entity is not valid"));
}

/// A line end alone is a space, as in CommonMark. Teams would act on HTML, so any but a mention is a fault.
fn markdown(source: &str, mentions: &[&Value]) -> Result<Shown, String> {
    let (mut page, mut foreign) = (Page::joining_lines(), None);
    page.markdown(source, |page, html| match html {
        "<at>" if !mentions.is_empty() => page.html.push_str("<mention>"),
        "</at>" if !mentions.is_empty() => page.html.push_str("</mention>"),
        _ => foreign = Some(format!("HTML in the text: {html}")),
    });
    foreign.map_or_else(|| page.read(), Err)
}

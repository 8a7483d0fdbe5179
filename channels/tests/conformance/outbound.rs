//! Calls that go well.

use crate::rig::{Rig, kind};
use tutur_channels::simulator::Style;
use tutur_channels::*;

on_every_platform!(tokio::test, http:
    a_message_arrives_with_its_styles,
    plain_text_is_not_parsed,
    a_message_at_the_limit_arrives,
    the_thread_rides_on_every_call_and_the_quote_only_where_asked,
    a_quote_of_a_deleted_message_is_dropped,
    messages_are_edited_and_deleted_where_that_exists,
    an_edit_of_a_deleted_message_says_so,
    nobody_is_pinged,
    link_previews_can_be_turned_off,
    files_arrive_with_their_captions,
    a_url_goes_to_the_platform_or_is_unsupported,
    an_id_cannot_change_the_path,
);

on_platforms!(tokio::test, http, [telegram discord slack whatsapp signal matrix]: typing_shows_and_stops);

async fn a_message_arrives_with_its_styles(rig: Rig) {
    let id = rig.sent("🍐 **ripe** and *soft*, `a<b && c` 猫").await;
    let message = rig.last();
    assert_eq!((message.id.as_str(), message.text.as_str()), (id.as_str(), "🍐 ripe and soft, a<b && c 猫"));
    let spans: Vec<_> = message.spans.iter().map(|span| (&message.text[span.range.clone()], &span.style)).collect();
    assert_eq!(spans, [("ripe", &Style::Bold), ("soft", &Style::Italic), ("a<b && c", &Style::Code)]);
}

async fn plain_text_is_not_parsed(rig: Rig) {
    let plain = Fitter::new(rig.profile.dialect, 100).plain().render("**Vec<u8>** & more");
    rig.channel.send(Outgoing::new(&rig.chat, &plain, "key")).await.unwrap();
    assert_eq!((rig.last().text.as_str(), rig.last().spans.len()), ("Vec<u8> & more", 0));
}

async fn a_message_at_the_limit_arrives(rig: Rig) {
    let text = "a".repeat(rig.profile.text_limit);
    rig.sent(&text).await;
    assert_eq!(kind(rig.send(&text.repeat(3)).await), FailureKind::TooLong);
    assert_eq!(rig.texts(), [text]);
}

async fn the_thread_rides_on_every_call_and_the_quote_only_where_asked(rig: Rig) {
    let address = rig.in_thread().with_reply_to(rig.simulator.quotable()).with_sender(rig.simulator.user());
    let text = rig.render("first");
    let mut first = Outgoing::new(&address, &text, "first");
    first.quote = address.reply_to();
    rig.channel.send(first).await.unwrap();
    rig.send_to(&address, "second").await.unwrap();
    rig.attach(&address, &Media::file(if rig.id == "msteams" { "a.png" } else { "notes.txt" }, "third"), "")
        .await
        .unwrap();

    let messages = rig.simulator.messages(address.chat());
    let quotes: Vec<_> = messages.iter().map(|message| message.quote.clone()).collect();
    assert_eq!(quotes, [(!rig.is(&["slack", "feishu"])).then(|| rig.simulator.quotable()), None, None]);
    assert!(messages.iter().all(|message| message.thread.as_deref() == address.thread() && !message.pings));
}

async fn a_quote_of_a_deleted_message_is_dropped(rig: Rig) {
    let (gone, text) = (MessageId::new(rig.simulator.quotable()), rig.render("answer"));
    rig.simulator.delete_message(rig.chat.chat(), gone.as_str());
    let mut message = Outgoing::new(&rig.chat, &text, "key");
    message.quote = Some(&gone);
    if rig.id == "feishu" {
        assert_eq!(kind(rig.channel.send(message).await), FailureKind::QuoteMissing);
        message.quote = None;
    }
    rig.channel.send(message).await.unwrap();
    assert_eq!((rig.last().text.as_str(), rig.last().quote), ("answer", None));
}

async fn messages_are_edited_and_deleted_where_that_exists(rig: Rig) {
    let mut id = rig.sent("one").await;
    let other = rig.sent("other").await;
    if rig.id == "whatsapp" {
        assert_eq!(kind(rig.edit(&id, "two").await), FailureKind::Unsupported);
        return assert_eq!(kind(rig.channel.delete(&rig.chat, &id).await), FailureKind::Unsupported);
    }
    for text in ["two", "**three**", "**three**"] {
        id = rig.edit(&id, text).await.unwrap().id().cloned().unwrap_or(id);
    }
    assert_eq!(rig.texts(), ["three", "other"]);
    for id in [&id, &id, &other] {
        rig.channel.delete(&rig.chat, id).await.unwrap();
    }
    assert_eq!(rig.texts(), [""; 0]);
}

async fn an_edit_of_a_deleted_message_says_so(rig: Rig) {
    let id = rig.sent("preview").await;
    rig.simulator.delete_message(rig.chat.chat(), id.as_str());
    assert_eq!(rig.profile.edits, !rig.is(&["signal", "whatsapp"]));
    if rig.profile.edits {
        assert_eq!(kind(rig.edit(&id, "more").await), FailureKind::MessageGone);
    }
}

async fn nobody_is_pinged(rig: Rig) {
    let text = "Hi @everyone @room @alice <!channel> <@U123> <@123> [you](tg://user?id=1) <at id=all></at>";
    let id = rig.sent(text).await;
    if rig.profile.edits {
        rig.edit(&id, &format!("{text} again")).await.unwrap();
    }
    if rig.profile.caption_limit > 0 {
        rig.attach(&rig.chat, &Media::file("a.png", "image"), text).await.unwrap();
    }
    assert!(rig.simulator.calls().iter().all(|call| !call.pings && call.text.contains("everyone")));
}

async fn link_previews_can_be_turned_off(rig: Rig) {
    let text = rig.render("https://example.org");
    for wanted in [true, false].into_iter().filter(|_| rig.profile.link_previews) {
        let key = rig.key();
        let mut message = Outgoing::new(&rig.chat, &text, &key);
        message.link_preview = wanted;
        let sent = rig.channel.send(message).await.unwrap();
        assert_eq!(rig.last().link_preview, wanted);
        if rig.is(&["telegram", "discord"]) {
            message.link_preview = !wanted;
            rig.channel.edit(sent.id().unwrap(), message).await.unwrap();
            assert_eq!(rig.last().link_preview, !wanted);
        }
    }
}

async fn files_arrive_with_their_captions(rig: Rig) {
    let data = b"\r\n--\xff\x00\r\n".repeat(1000);
    let files = [("cat 猫.png", "A **cat**", "A cat"), ("song.mp3", "Listen", "Listen"), ("say \"hi\".bin", "", "")];
    // On Teams only a picture has a caption.
    for (name, mut caption, mut shown) in files.into_iter().filter(|file| rig.id != "msteams" || file.0 != "song.mp3") {
        if rig.profile.caption_limit == 0 && !caption.is_empty() {
            assert_eq!(kind(rig.attach(&rig.chat, &Media::file(name, "data"), caption).await), FailureKind::TooLong);
            (caption, shown) = ("", "");
        }
        let sent = rig.attach(&rig.chat, &Media::file(name, data.clone()), caption).await.unwrap();
        let message = rig.last();
        let file = message.attachment.unwrap();
        assert_eq!((file.name.as_str(), file.size, message.text.as_str()), (name, Some(data.len()), shown));
        assert_eq!(sent.id().unwrap().as_str(), message.id);
    }
}

async fn a_url_goes_to_the_platform_or_is_unsupported(rig: Rig) {
    let url = format!("{}/cat.png", rig.root);
    let outcome = rig.attach(&rig.chat, &Media::url(&url), "A cat").await;
    if rig.is(&["telegram", "whatsapp"]) {
        assert_eq!((outcome.is_ok(), rig.last().attachment.unwrap().name), (true, url));
        assert_eq!(kind(rig.attach(&rig.chat, &Media::url("notes.txt"), "").await), FailureKind::Media);
    } else {
        assert_eq!((kind(outcome), rig.simulator.calls().len()), (FailureKind::Unsupported, 0));
    }
}

async fn typing_shows_and_stops(rig: Rig) {
    let address = rig.in_thread().with_reply_to(rig.simulator.user_says(rig.simulator.group(), "hello"));
    rig.channel.typing(&address, true).await.unwrap();
    assert!(rig.simulator.is_typing(address.chat()));
    assert_eq!(rig.simulator.calls()[0].thread.as_deref(), address.thread().filter(|_| rig.id != "matrix"));
    rig.channel.typing(&address, false).await.unwrap();
    assert_eq!(rig.simulator.is_typing(address.chat()), !rig.profile.typing_needs_stop);
}

async fn an_id_cannot_change_the_path(rig: Rig) {
    let chat = format!("{}/../a b?c#d%2F", rig.chat.chat());
    rig.send_to(&Address::new(&chat), "text").await.ok();
    assert_eq!(rig.simulator.calls()[0].chat, chat);
    assert_eq!(kind(rig.send_to(&Address::new(".."), "text").await), FailureKind::Permanent("chat_not_found"));
}

#[tokio::test]
async fn telegram_leaves_out_the_general_topic_and_refuses_a_topic_that_is_no_number() {
    let rig = Rig::http("telegram").await;
    rig.send_to(&rig.in_thread().with_thread("1"), "text").await.unwrap();
    let outcome = rig.send_to(&rig.in_thread().with_thread("news"), "text").await;
    assert_eq!(kind(outcome), FailureKind::Permanent("thread_not_found"));
}

#[tokio::test]
async fn telegram_drafts_replace_one_another_in_private_chats() {
    let rig = Rig::http("telegram").await;
    for (text, key) in [("One", "a"), ("One **two**", "a"), ("Other", "b")] {
        rig.channel.draft(Outgoing::new(&rig.chat, &rig.render(text), key)).await.unwrap();
        assert_eq!(rig.simulator.draft(rig.chat.chat()).unwrap().text, text.replace('*', ""));
    }
    let calls = rig.simulator.calls();
    assert!(calls[0].key == calls[1].key && calls[1].key != calls[2].key);
    rig.sent("Done").await;
    assert_eq!(rig.simulator.draft(rig.chat.chat()), None);
    let in_group = rig.channel.draft(Outgoing::new(&rig.in_thread(), &rig.render("One"), "c")).await;
    assert_eq!(kind(in_group), FailureKind::Unsupported);
}

#[tokio::test]
async fn slack_streams_ping_nobody_wherever_they_are_cut() {
    let rig = Rig::http("slack").await;
    assert_eq!(kind(rig.channel.start_stream(&rig.chat, "no thread").await), FailureKind::Unsupported);
    assert_eq!(kind(rig.channel.start_stream(&rig.in_thread(), "no sender").await), FailureKind::Unsupported);
    let address = rig.in_thread().with_sender("U1").with_team("T1");
    let text = "a <!channel> <@U1> `<!DOCTYPE html>`";
    for cut in 1..text.len() {
        let started = rig.channel.start_stream(&address, &text[..cut]).await.unwrap();
        rig.channel.append_stream(&address, started.id().unwrap(), &text[cut..]).await.unwrap();
        rig.channel.stop_stream(&address, started.id().unwrap(), "").await.unwrap();
    }
    let messages = rig.simulator.messages(address.chat());
    assert!(messages.iter().all(|message| !message.pings && message.source.replace('\u{2060}', "") == text));
    assert!(messages[0].text.ends_with("<!DOCTYPE html>"));
}

#[tokio::test]
async fn slack_edits_a_message_that_was_sent_to_a_user_id() {
    let mut rig = Rig::http("slack").await;
    rig.chat = Address::new(rig.simulator.user());
    rig.edit(&rig.sent("one").await, "two").await.unwrap();
    assert_eq!(rig.simulator.texts(rig.simulator.private_chat()), ["two"]);
}

#[tokio::test]
async fn signal_puts_back_a_lost_plus() {
    let mut rig = Rig::http("signal").await;
    rig.channel = rig.connect(&rig.root, &[("account", "15555550100")]).unwrap();
    rig.send_to(&Address::new(rig.chat.chat().replace('+', " ")), "text").await.unwrap();
    assert_eq!(rig.texts(), ["text"]);
}

#[tokio::test]
async fn what_is_to_go_as_a_file_does_whatever_its_type() {
    for (id, sign) in
        [("telegram", "sendDocument"), ("matrix", "m.file"), ("whatsapp", "\"document\""), ("feishu", "file_key")]
    {
        let simulator = tutur_channels::simulator::Simulator::new(id).unwrap();
        simulator.set_pace(false);
        let seen = std::sync::Arc::new(std::sync::Mutex::new(String::new()));
        let last = seen.clone();
        simulator
            .observe_requests(move |request| *last.lock().unwrap() = format!("{} {}", request.url, request.params));
        for name in ["a.png", "a.mp4", "a.mp3"] {
            let (chat, caption) = (simulator.address(), Rendered::default());
            let mut message = Outgoing::new(&chat, &caption, name);
            message.as_file = true;
            simulator.channel().send_media(Media::file(name, "data").source(), message).await.unwrap();
            assert!(seen.lock().unwrap().contains(sign), "{id}: {name}");
        }
    }
}

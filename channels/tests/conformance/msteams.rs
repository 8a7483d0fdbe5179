//! What only Teams has: tokens both ways, an address for each chat, cards, and files that are offered.

use crate::rig::{Rig, kind};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::sleep;
use tutur_channels::FailureKind::{Markup, Permanent, Stopped, TooLong, Transient, Unsupported};
use tutur_channels::simulator::{Condition, Fault, Said, Style};
use tutur_channels::*;

/// A store that outlives an adapter.
#[derive(Default)]
pub(crate) struct Notes(Mutex<HashMap<String, String>>);

#[async_trait]
impl AccountNotes for Notes {
    async fn get(&self, key: &str) -> Result<Option<String>, Failure> {
        Ok(self.0.lock().unwrap().get(key).cloned())
    }

    async fn set(&self, key: &str, value: &str, _: Option<Duration>) -> Result<(), Failure> {
        self.0.lock().unwrap().insert(key.into(), value.into());
        Ok(())
    }

    async fn remove(&self, key: &str) -> Result<(), Failure> {
        self.0.lock().unwrap().remove(key);
        Ok(())
    }
}

type Request = http::Request<Bytes>;

async fn teams() -> Rig {
    let rig = Rig::in_process("msteams").await;
    rig.simulator.set_pace(false);
    rig
}

fn next_request(rig: &Rig) -> Request {
    rig.simulator.take_webhook_request(http::Uri::from_static("/")).unwrap()
}

/// A request for a message in the private chat, with these members changed.
fn request(rig: &Rig, changes: Value) -> Request {
    let mut activity = json!({ "type": "message", "id": "1", "text": "Hi", "from": { "id": "29:a" }, "conversation": { "id": rig.chat.chat() } });
    activity.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    rig.simulator.push_event(&activity.to_string());
    next_request(rig)
}

async fn hear(rig: &Rig, said: Said) -> Incoming {
    rig.simulator.say(said);
    match rig.channel.handle_webhook(next_request(rig)).await.unwrap().take_heard().pop() {
        Some(Heard::Message(message)) => message,
        other => panic!("{other:?}"),
    }
}

/// Gives a function that takes the URLs of the requests so far.
fn watch(rig: &Rig) -> impl Fn(&str) -> Vec<String> + use<> {
    let urls = Arc::<Mutex<Vec<String>>>::default();
    let seen = urls.clone();
    rig.simulator.observe_requests(move |request| seen.lock().unwrap().push(request.url.to_string()));
    move |part| std::mem::take(&mut *urls.lock().unwrap()).into_iter().filter(|url| url.contains(part)).collect()
}

#[tokio::test]
async fn a_webhook_needs_a_token_that_is_right_in_every_way() {
    let (rig, now) = (teams().await, std::time::UNIX_EPOCH.elapsed().unwrap().as_secs());
    let urls = watch(&rig);
    let mut refused = Vec::from_iter(
        [
            json!({ "aud": "another-app" }),
            json!({ "aud": null }),
            json!({ "iss": "https://sts.sim.invalid/" }),
            json!({ "iss": null }),
            json!({ "exp": now - 400 }),
            json!({ "exp": null }),
            json!({ "exp": "never" }),
            json!({ "nbf": now + 400 }),
            json!({ "serviceurl": "https://other.sim.invalid/" }),
            json!({ "serviceurl": null }),
        ]
        .map(|claims| request(&rig, json!({ "_claims": claims }))),
    );
    refused.push(request(&rig, json!({ "serviceUrl": "http://clear.sim.invalid/" })));
    let token = |request: &Request| request.headers()["authorization"].to_str().unwrap().to_owned();
    let (good, other) = (token(&request(&rig, json!({}))), token(&refused[0]));
    let (signed, _) = good.rsplit_once('.').unwrap();
    // The header is `{"alg":"none","kid":"first"}`.
    let unsigned = format!("Bearer eyJhbGciOiJub25lIiwia2lkIjoiZmlyc3QifQ.{}.", signed.split_once('.').unwrap().1);
    for token in ["", "Bearer x", &unsigned, &format!("{signed}.{}", other.rsplit_once('.').unwrap().1)] {
        refused.push(request(&rig, json!({})));
        refused.last_mut().unwrap().headers_mut().insert("authorization", token.parse().unwrap());
    }
    for (index, request) in refused.into_iter().enumerate() {
        assert_eq!(kind(rig.channel.handle_webhook(request).await), Permanent("unauthorized"), "case {index}");
    }
    let from_web_chat = request(&rig, json!({ "channelId": "webchat" }));
    assert_eq!(kind(rig.channel.handle_webhook(from_web_chat).await), Permanent("forbidden"));
    rig.sent("Hello").await;
    assert_eq!(urls("/activities"), ["http://127.0.0.1:0/v3/conversations/a%3A1SimulatedChat/activities"]);

    let a_little_late = request(&rig, json!({ "_claims": { "exp": now - 100 } }));
    assert_eq!(rig.channel.handle_webhook(a_little_late).await.unwrap().messages[0].text(), "Hi");
}

#[tokio::test(start_paused = true)]
async fn new_keys_are_fetched_but_not_for_every_request_and_old_ones_outlast_an_outage() {
    let rig = teams().await;
    let (urls, old) = (watch(&rig), request(&rig, json!({})));
    let take = async |request: &Request| rig.channel.handle_webhook(request.clone()).await;
    rig.simulator.down_for(Duration::from_secs(5));
    assert_eq!([kind(take(&old).await), kind(take(&old).await)], [Transient, Transient]);
    sleep(Duration::from_secs(5)).await;
    take(&old).await.unwrap();
    sleep(Duration::from_secs(86_400)).await;
    rig.simulator.down_for(Duration::from_secs(5));
    take(&old).await.unwrap();
    assert_eq!(urls("keys").len(), 3);

    sleep(Duration::from_secs(5)).await;
    rig.simulator.turn_on(Condition::KeysRotated);
    take(&request(&rig, json!({}))).await.unwrap();
    for _ in 0..5 {
        assert_eq!(kind(take(&old).await), Permanent("unauthorized"));
    }
    assert_eq!(urls("keys").len(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_access_token_is_renewed_before_it_expires() {
    let rig = teams().await;
    let urls = watch(&rig);
    for _ in 0..150 {
        rig.sent("text").await;
        sleep(Duration::from_secs(60)).await;
    }
    assert_eq!(urls("/token").len(), 3);
}

#[tokio::test(start_paused = true)]
async fn each_chat_keeps_its_service_url_through_a_restart_and_across_gateways() {
    let (mut rig, notes) = (teams().await, Arc::new(Notes::default()));
    let (urls, other) = (watch(&rig), rig.simulator.channel());
    other.use_notes(notes.clone());
    other.handle_webhook(request(&rig, json!({ "type": "installationUpdate" }))).await.unwrap();
    rig.channel = rig.simulator.channel();
    rig.channel.use_notes(notes);
    rig.sent("Hello").await;
    rig.send_to(&rig.in_thread(), "Hello").await.unwrap();
    // This simulator answers in process, whatever the host.
    other.handle_webhook(request(&rig, json!({ "serviceUrl": "https://moved.sim.invalid/amer" }))).await.unwrap();
    sleep(Duration::from_secs(60)).await;
    rig.sent("Hello").await;
    let roots = Vec::from_iter(urls("/activities").iter().map(|url| url.split_once("/v3").unwrap().0.to_owned()));
    assert_eq!(roots, ["http://127.0.0.1:0/amer", "http://127.0.0.1:0", "https://moved.sim.invalid/amer"]);
}

#[tokio::test]
async fn a_file_elsewhere_is_not_asked_for() {
    let rig = teams().await;
    let url = "https://other.sim.invalid/file";
    let file = json!({ "contentType": "application/vnd.microsoft.teams.file.download.info", "content": { "downloadUrl": url } });
    let request = request(&rig, json!({ "attachments": [file, { "contentType": "image/*", "contentUrl": url }] }));
    let (message, urls) = (rig.channel.handle_webhook(request).await.unwrap().messages.remove(0), watch(&rig));
    assert_eq!(message.files().len(), 2);
    for file in message.files() {
        assert_eq!(kind(rig.channel.download(file, 100).await), Permanent("refused"));
    }
    assert_eq!(urls(""), [""; 0]);
}

#[tokio::test]
async fn a_message_brings_its_quote_link_sender_and_edits() {
    let rig = teams().await;
    let (group, thread) = (rig.simulator.group(), rig.simulator.thread().unwrap());
    let own = rig.send_to(&rig.in_thread(), "Selamat pagi").await.unwrap().id().unwrap().clone();
    let said = Said::new(group, "Read this").in_thread(thread).named("Sari", "id-ID");
    let first = hear(&rig, said.clone().replying_to(own.as_str()).linking("this", "https://example.org/?a&b")).await;
    assert_eq!((first.text(), first.full_text()), ("Read this", "Read [this](https://example.org/?a&b)"));
    assert_eq!((first.display_name(), first.language(), first.names_bot()), (Some("Sari"), Some("id-ID"), true));
    assert_eq!(first.username().map(str::len), Some(36));
    let quote = first.quote().unwrap();
    assert_eq!((quote.id.as_ref(), quote.text.as_deref()), (Some(&own), Some("Selamat pagi")));
    let edit = hear(&rig, said.editing(first.id())).await;
    assert_eq!(
        (edit.is_edit(), edit.id(), edit.address(), edit.names_bot()),
        (true, first.id(), first.address(), false)
    );

    let post = hear(&rig, Said::new(group, "").with_file("a.pdf", "application/pdf", "x").mentioning_bot()).await;
    assert_eq!((post.address().thread(), post.full_text()), (Some(post.id()), "[A file that cannot be read: a.pdf]"));
    let mention = json!([{ "type": "mention", "text": "<at>Budi</at>", "mentioned": { "id": "29:b" } }]);
    let request = request(&rig, json!({ "text": "Ask&nbsp;<at>Budi</at>", "entities": mention }));
    assert_eq!(rig.channel.handle_webhook(request).await.unwrap().messages[0].text(), "Ask @Budi");
}

#[tokio::test]
async fn a_card_shows_code_as_it_is_and_a_press_under_a_new_post_has_the_cards_place() {
    let rig = teams().await;
    let (place, buttons) = (Address::new(rig.simulator.group()), [Button::new("Run", "t")]);
    let content =
        rig.render("Run **this** in [it](https://example.org)?\n\n```sh\nrm *a* _b_\n  ls\n```\n\n1. `x` [y]");
    let mut question = Outgoing::new(&place, &content, "key");
    question.buttons = Some(&buttons);
    rig.channel.send(question).await.unwrap();
    let card = rig.simulator.messages(place.chat()).remove(0);
    assert_eq!(card.text, "Run this in it?\n\nrm *a* _b_\n\u{A0}\u{A0}ls\n\n1. x [y]");
    let styles = Vec::from_iter(card.spans.iter().map(|span| span.style.clone()));
    assert_eq!(styles, [Style::Bold, Style::Link("https://example.org".into()), Style::Code, Style::Code, Style::Code]);
    rig.simulator.press(place.chat(), &card, "Run", "29:a");
    let heard = rig.channel.handle_webhook(next_request(&rig)).await.unwrap().take_heard();
    assert!(matches!(&heard[..], [Heard::Press(press)] if *press.address() == place.with_sender("29:a")), "{heard:?}");
}

#[tokio::test]
async fn a_file_is_offered_and_any_gateway_uploads_it_once_it_is_allowed() {
    let (mut rig, notes, file) = (teams().await, Arc::new(Notes::default()), Media::file("a.txt", "words"));
    rig.channel = rig.simulator.channel();
    assert_eq!(kind(rig.attach(&rig.chat, &file, "").await), Unsupported);
    let other = rig.simulator.channel();
    [&rig.channel, &other].iter().for_each(|channel| channel.use_notes(notes.clone()));
    assert_eq!(kind(rig.attach(&rig.in_thread(), &file, "").await), Unsupported);
    assert_eq!(kind(rig.attach(&rig.chat, &file, "A caption").await), TooLong);
    assert_eq!(
        kind(rig.attach(&rig.chat, &Media::file("a.txt", vec![0; (4 << 20) + 1]), "").await),
        FailureKind::Media
    );
    for (label, messages) in [("Decline", 1), ("Allow", 3)] {
        rig.attach(&rig.chat, &file, "").await.unwrap();
        let offer = rig.last();
        rig.simulator.press(rig.chat.chat(), &offer, label, rig.simulator.user());
        other.handle_webhook(next_request(&rig)).await.unwrap();
        rig.simulator.press(rig.chat.chat(), &offer, "Allow", rig.simulator.user());
        assert_eq!(kind(other.handle_webhook(next_request(&rig)).await), Permanent("refused"));
        assert_eq!(rig.texts().len(), messages);
    }
    assert_eq!((rig.last().attachment.unwrap().size, rig.last().buttons.len()), (Some(5), 0));
}

#[tokio::test]
async fn an_edit_keeps_the_quote_and_only_a_person_who_may_be_is_mentioned() {
    let rig = teams().await;
    let (quoted, text) = (MessageId::new(rig.simulator.quotable()), rig.render("```\none\n```"));
    let mut message = Outgoing::new(&rig.chat, &text, "key");
    message.quote = Some(&quoted);
    let id = rig.channel.send(message).await.unwrap().id().unwrap().clone();
    rig.edit(&id, "two").await.unwrap();
    assert_eq!((rig.last().quote, rig.last().text), (Some(quoted.to_string()), "two".into()));

    let forged = r#"<at id="29:a">A</at> `<at id="29:a">A</at>` <@19:a@thread.tacv2|All> `<@29:a|A>`"#;
    for (markdown, mentions, pings) in [
        ("Hi <@29:a|Sari Dewi>", Mentions::Off, false),
        (forged, Mentions::Users, false),
        ("Hi <@29:a|Sari Dewi>", Mentions::Users, true),
    ] {
        let content = Fitter::new(rig.profile.dialect, 1000).with_mentions(mentions).render(markdown);
        rig.channel.send(Outgoing::new(&rig.chat, &content, "key")).await.unwrap();
        assert_eq!(rig.last().pings, pings, "{markdown}");
    }
    assert_eq!(rig.last().text, "Hi Sari Dewi");
}

#[tokio::test]
async fn tables_lists_and_headings_are_text_unless_the_message_is_rich() {
    let rig = teams().await;
    let markdown = "# Plan\nOne\ntwo $5\n\n1. a\n   - b\n\n> c\n\n|x|y|\n|-|-|\n|1|2|";
    let fitter = Fitter::new(rig.profile.dialect, 1000).with_tables(TableStyle::Auto);
    let rich = fitter.clone().with_rich(true).render(markdown);
    rig.channel.send(Outgoing::new(&rig.chat, &fitter.render(markdown), "key")).await.unwrap();
    assert_eq!(rig.last().text, "Plan\nOne\ntwo $5\n\n1. a\n\u{A0}\u{A0}\u{A0}◦ b\n\nc\n\nx | y\n--+--\n1 | 2");
    rig.channel.send(Outgoing::new(&rig.chat, &rich, "key")).await.unwrap();
    let has = |style| rig.last().spans.iter().any(|span| span.style == style);
    assert!(
        rig.last().rich && has(Style::Table) && has(Style::Heading) && rig.last().source.contains("One  \ntwo \\$5")
    );
    rig.simulator.turn_on(Condition::NoRichMessages);
    assert_eq!(kind(rig.channel.send(Outgoing::new(&rig.chat, &rich, "key")).await), Markup);
    assert_eq!(fitter.render("🍐猫").size(), 3);
}

#[tokio::test(start_paused = true)]
async fn each_refusal_of_a_stream_has_its_class() {
    let rig = teams().await;
    let start = async || rig.channel.write_stream(StreamPart::new(&rig.chat, None, "One")).await;
    let write = async |id: &MessageId, text: &str, sequence| {
        let mut part = StreamPart::new(&rig.chat, Some(id), text);
        (part.sequence, part.is_last) = (sequence, sequence == 0);
        rig.channel.write_stream(part).await
    };
    assert_eq!(kind(rig.channel.write_stream(StreamPart::new(&rig.in_thread(), None, "One")).await), Unsupported);
    let id = start().await.unwrap().id().unwrap().clone();
    assert_eq!(kind(start().await), Unsupported);
    write(&id, "One two", 3).await.unwrap();
    assert_eq!(kind(write(&id, "One two three", 2).await), Transient);
    assert_eq!(kind(write(&id, "One", 0).await), Permanent("refused"));
    assert_eq!(kind(write(&id, &"One two".repeat(9000), 4).await), TooLong);
    write(&id, "One two", 0).await.unwrap();
    assert_eq!(kind(write(&id, "One two", 0).await), Unsupported);

    let id = start().await.unwrap().id().unwrap().clone();
    sleep(Duration::from_secs(120)).await;
    assert_eq!(kind(write(&id, "One two", 2).await), Unsupported);
    let id = start().await.unwrap().id().unwrap().clone();
    rig.simulator.press_stop(rig.chat.chat(), None);
    assert_eq!(kind(write(&id, "One two", 2).await), Stopped);
    assert_eq!(rig.texts(), ["One two", "One", "One"]);
}

#[tokio::test]
async fn errors_have_their_class_and_a_refused_token_is_replaced_once() {
    let mut rig = Rig::http("msteams").await;
    rig.simulator.fail_next(&[], Fault::Status(401));
    assert_eq!(kind(rig.send("text").await), Transient);
    rig.simulator.fail_next(&[], Fault::Status(401));
    assert_eq!(kind(rig.send("text").await), Permanent("unauthorized"));
    for (status, code, class) in [
        (403, "BotDisabledByAdmin", Permanent("forbidden")),
        (403, "BotNotInConversationRoster", Permanent("forbidden")),
        (403, "InvalidBotApiHost", Permanent("refused")),
        (412, "PreconditionFailed", Transient),
        (400, "BadArgument", Permanent("refused")),
    ] {
        rig.answer_with(&format!("{status} Status"), &json!({ "error": { "code": code } }).to_string()).await;
        assert_eq!(kind(rig.send("text").await), class, "{code}");
    }
}

#[tokio::test]
async fn only_so_many_files_wait_and_one_that_is_declined_makes_room() {
    let (mut rig, notes, file) = (teams().await, Arc::new(Notes::default()), Media::file("a.txt", "words"));
    rig.channel = rig.simulator.channel();
    rig.channel.use_notes(notes.clone());
    let listed =
        |until: u64| (0..999).map(move |it| json!({ "key": format!("{until}/{it}"), "bytes": 1, "until": until }));
    let expired_and_waiting = Value::from_iter(listed(0).chain(listed(u64::MAX)));
    notes.set("files", &expired_and_waiting.to_string(), None).await.unwrap();
    rig.attach(&rig.chat, &file, "").await.unwrap();
    assert_eq!(kind(rig.attach(&rig.chat, &file, "").await), FailureKind::Media);
    rig.simulator.press(rig.chat.chat(), &rig.last(), "Decline", rig.simulator.user());
    rig.channel.handle_webhook(next_request(&rig)).await.unwrap();
    rig.attach(&rig.chat, &file, "").await.unwrap();
}

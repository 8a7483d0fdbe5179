//! What is particular to Feishu: its tokens, its cards, and what its users send.

use crate::msteams::Notes;
use crate::rig::{Rig, kind};
use crate::whole_inbox::WholeInbox;
use rand::{SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::sleep;
use tutur_channels::FailureKind::{AccountLimited, ChatLimited, Markup, MessageGone, NotAPicture, Permanent};
use tutur_channels::FailureKind::{Transient, Uncertain, Unsupported};
use tutur_channels::simulator::{Condition, Fault, Said, Style};
use tutur_channels::*;

/// The URL of every request from now on.
fn urls(rig: &Rig) -> Arc<Mutex<Vec<String>>> {
    let urls = Arc::<Mutex<Vec<_>>>::default();
    let seen = urls.clone();
    rig.simulator.observe_requests(move |request| seen.lock().unwrap().push(request.url.to_string()));
    urls
}

fn count(urls: &Mutex<Vec<String>>, part: &str) -> usize {
    urls.lock().unwrap().iter().filter(|url| url.contains(part)).count()
}

async fn write(rig: &Rig, id: Option<&MessageId>, markdown: &str, is_last: bool) -> Outcome {
    let mut part = StreamPart::new(&rig.chat, id, markdown);
    part.is_last = is_last;
    rig.channel.write_stream(part).await
}

async fn start(rig: &Rig, markdown: &str) -> MessageId {
    write(rig, None, markdown, false).await.unwrap().id().unwrap().clone()
}

#[tokio::test(start_paused = true)]
async fn no_call_leaves_with_a_token_that_has_expired() {
    let rig = Rig::in_process("feishu").await;
    let urls = urls(&rig);
    for _ in 0..300 {
        rig.sent("text").await;
        sleep(Duration::from_secs(60)).await;
    }
    assert_eq!(count(&urls, "tenant_access_token"), 3);
}

#[tokio::test]
async fn a_refused_token_is_replaced_once_and_never_shown() {
    let mut rig = Rig::http("feishu").await;
    rig.answer_with("400 Bad", r#"{"code":99991663,"msg":"t-simulated is invalid"}"#).await;
    assert_eq!(kind(rig.send("text").await), Transient);
    let failure = rig.send("text").await.unwrap_err();
    assert_eq!(*failure.kind(), Permanent("unauthorized"));
    assert!(failure.to_string().contains("[secret] is invalid"), "{failure}");
}

/// The transport is the simulator's own, which opens no socket whatever the host.
#[tokio::test]
async fn the_domain_chooses_the_host() {
    let rig = Rig::in_process("feishu").await;
    let (urls, mut credentials) = (urls(&rig), Credentials::from_iter(rig.simulator.credentials("")));
    let mut connect = |domain| {
        credentials.insert("domain", domain);
        rig.simulator.platform().connect(&credentials, rig.simulator.transport())
    };
    for (domain, host) in [("", "open.feishu.cn"), ("lark", "open.larksuite.com"), ("https://a.invalid", "a.invalid")] {
        connect(domain).unwrap().verify().await.unwrap();
        assert_eq!(count(&urls, &format!("https://{host}/open-apis/")), 2, "{domain}");
    }
    assert!(connect("larksuite").err().unwrap().to_string().contains("domain must be"));
}

#[tokio::test]
async fn errors_are_classified_by_their_code() {
    let mut rig = Rig::http("feishu").await;
    for (status, code, class) in [
        ("400 Bad\r\nx-ogw-ratelimit-reset: 7", 99_991_400, AccountLimited(Some(Duration::from_secs(7)))),
        ("400 Bad", 230_020, ChatLimited(None)),
        ("400 Bad", 230_049, Uncertain),
        ("400 Bad", 230_053, Permanent("blocked")),
        ("400 Bad", 230_013, Permanent("forbidden")),
        ("400 Bad", 232_009, Permanent("chat_not_found")),
        ("400 Bad", 230_019, Permanent("thread_not_found")),
        ("400 Bad", 230_028, Permanent("refused")),
        ("200 OK", 230_099, Markup),
        ("200 OK", 7, Permanent("refused")),
        ("500 Oops", 7, Transient),
    ] {
        rig.answer_with(status, &json!({ "code": code, "msg": "bad; ErrorValue: private" }).to_string()).await;
        let failure = rig.send("text").await.unwrap_err();
        assert_eq!((failure.kind(), failure.to_string().contains("private")), (&class, false), "{code}");
    }
}

#[tokio::test]
async fn any_kind_of_id_names_a_receiver_and_a_thread_needs_its_first_message() {
    let rig = Rig::http("feishu").await;
    for id in [rig.simulator.user(), "on_1", "sari@example.org", "4d7a3c6g"] {
        rig.send_to(&Address::new(id), "text").await.unwrap();
    }
    assert_eq!(rig.texts(), ["text"]);
    rig.simulator.delete_message(rig.simulator.group(), rig.simulator.thread().unwrap());
    assert_eq!(kind(rig.send_to(&rig.in_thread(), "text").await), Permanent("thread_not_found"));
    let refusal = rig.send_to(&Address::new(rig.simulator.group()).with_thread("omt_1"), "text").await.unwrap_err();
    assert!(refusal.to_string().contains("first message"), "{refusal}");
}

#[tokio::test]
async fn signs_stay_text_and_tables_stay_tables() {
    let rig = Rig::http("feishu").await;
    let text = r"2*3*4 costs $5 and $6, a:OK:b at 12:30:45, <font color=red>, C:\a\*.log & &lt";
    rig.sent(text).await;
    assert_eq!((rig.last().text.as_str(), rig.last().spans), (text, vec![]));
    assert!(!["$", ":OK:", "\\"].iter().any(|sign| rig.last().source.contains(sign)), "{}", rig.last().source);

    let table = "| a | b |\n|---|--:|\n| 1 | 2 |\n\n";
    let fitter = Fitter::new(rig.profile.dialect, rig.profile.text_limit).with_tables(rig.profile.tables);
    let mut tables = Vec::new();
    for (_, piece) in fitter.cut(&table.repeat(5)) {
        rig.channel.send(Outgoing::new(&rig.chat, &piece, &rig.key())).await.unwrap();
        tables.push(rig.last().spans.iter().filter(|span| span.style == Style::Table).count());
    }
    assert_eq!(tables, [3, 2]);
}

#[tokio::test]
async fn the_longest_question_in_the_costliest_characters_fits_a_request() {
    let rig = Rig::http("feishu").await;
    let (limits, place) = (rig.profile.buttons.unwrap(), rig.in_thread());
    let buttons = Vec::from_iter((0..limits.count).map(|n| Button::new("\"".repeat(limits.label), format!("{n:032}"))));
    for (limit, buttons) in [(limits.text, Some(&buttons[..])), (rig.profile.text_limit, None)] {
        let (content, key) = (rig.render(&"\"".repeat(limit / 4)), rig.key());
        assert_eq!(content.size(), limit);
        let mut message = Outgoing::new(&place, &content, &key);
        message.buttons = buttons;
        rig.channel.send(message).await.unwrap();
    }
}

#[tokio::test]
async fn a_notification_shows_the_start_of_the_text_without_markup() {
    let rig = Rig::http("feishu").await;
    rig.sent(&format!("# Hello\n\n**2\\*3** {}", "猫".repeat(60))).await;
    let body: Value = serde_json::from_str(&rig.simulator.calls()[0].body).unwrap();
    let card: Value = serde_json::from_str(body["content"].as_str().unwrap()).unwrap();
    assert_eq!(card["config"]["summary"]["content"], format!("Hello 2*3 {}…", "猫".repeat(40)));
}

#[tokio::test]
async fn what_is_no_picture_after_all_is_told_apart_from_an_empty_file() {
    let rig = Rig::http("feishu").await;
    assert_eq!(kind(rig.attach(&rig.chat, &Media::file("a.png", "<svg/>"), "").await), NotAPicture);
    assert_eq!(kind(rig.attach(&rig.chat, &Media::file("a.txt", ""), "").await), FailureKind::Media);
}

#[tokio::test(start_paused = true)]
async fn a_streaming_card_grows_ends_and_can_then_be_edited() {
    let rig = Rig::in_process("feishu").await;
    let id = start(&rig, "One").await;
    rig.simulator.fail_next(&[], Fault::StoredThenDropped);
    assert_eq!(kind(write(&rig, Some(&id), "One **two**", false).await), Uncertain);
    write(&rig, Some(&id), "One **two** three", true).await.unwrap();
    assert_eq!(rig.texts(), ["One two three"]);
    assert_eq!(kind(write(&rig, Some(&id), "One **two** three four", false).await), Unsupported);
    rig.edit(&id, "Other").await.unwrap();
    assert_eq!(rig.texts(), ["Other"]);

    let id = start(&rig, "Old").await;
    sleep(Duration::from_secs(600)).await;
    assert_eq!(kind(write(&rig, Some(&id), "Older", false).await), Unsupported);
}

/// Replaces the adapter, as a restart does.
fn restart(rig: &mut Rig, notes: &Arc<Notes>) {
    rig.channel = rig.connect(&rig.root, &[]).unwrap();
    rig.channel.use_notes(notes.clone());
}

#[tokio::test]
async fn a_start_that_is_repeated_goes_on_in_the_card_that_shows() {
    for restarts in [false, true] {
        let (mut rig, notes) = (Rig::http("feishu").await, Arc::default());
        let chat = rig.chat.clone();
        let mut part = StreamPart::new(&chat, None, "One");
        part.key = "key";
        if restarts {
            restart(&mut rig, &notes);
        }
        rig.simulator.fail_next(&[], Fault::StoredThenDropped);
        assert_eq!(kind(rig.channel.write_stream(part).await), Uncertain);
        if restarts {
            restart(&mut rig, &notes);
        }
        let started = rig.channel.write_stream(part).await.unwrap();
        write(&rig, started.id(), "One two", true).await.unwrap();
        assert_eq!(rig.texts(), ["One two"]);
    }
}

#[tokio::test]
async fn another_process_takes_over_both_kinds_of_card_and_without_the_notes_says_that_it_cannot() {
    let (mut rig, notes) = (Rig::http("feishu").await, Arc::default());
    restart(&mut rig, &notes);
    let (streamed, sent, lost) = (start(&rig, "One").await, rig.sent("Sent").await, start(&rig, "Two").await);
    write(&rig, Some(&streamed), "One two", false).await.unwrap();
    restart(&mut rig, &notes);
    write(&rig, Some(&streamed), "One two three", true).await.unwrap();
    rig.edit(&sent, "Edited").await.unwrap();
    restart(&mut rig, &Arc::default());
    assert_eq!(kind(write(&rig, Some(&lost), "Two three", true).await), MessageGone);
    assert_eq!(kind(rig.edit(&lost, "Two three").await), MessageGone);
    assert_eq!(rig.texts(), ["One two three", "Edited", "Two"]);
}

#[tokio::test]
async fn a_reply_to_the_bot_is_addressed_to_it_even_after_a_restart_and_leads_to_what_it_quotes() {
    let mut rig = Rig::http("feishu").await;
    let group = rig.simulator.group();
    let own = rig.send_to(&Address::new(group), "Selamat pagi").await.unwrap().id().unwrap().to_string();
    rig.channel = rig.connect(&rig.root, &[]).unwrap();
    let mut inbox = WholeInbox::start(&rig).await;
    let users = rig.simulator.say(Said::new(group, "1 < 2 & 猫").with_file("a.txt", "text/plain", "words"));
    assert_eq!(inbox.next().await.quote(), None);
    for (id, text, is_own) in [(users, "1 < 2 & 猫", false), (own, "Selamat pagi", true)] {
        rig.simulator.say(Said::new(group, "translate this").replying_to(&id));
        let reply = inbox.next().await;
        assert_eq!((reply.names_bot(), reply.address().thread()), (is_own, None));
        let found = rig.channel.look_up(reply.address(), reply.quote().unwrap().id.as_ref().unwrap()).await.unwrap();
        assert_eq!((found.text.unwrap(), found.files.len()), (text.to_owned(), usize::from(!is_own)));
        for file in &found.files {
            assert_eq!(rig.channel.download(file, 100).await.unwrap(), "words");
        }
        rig.simulator.say(Said::new(group, "").replying_to(&id).mentioning_bot());
        assert_eq!(inbox.next().await.full_text(), "[A mention of you, with no text]");
        rig.simulator.delete_message(group, &id);
        assert_eq!(kind(rig.channel.look_up(reply.address(), &MessageId::new(id)).await), MessageGone);
    }
}

#[tokio::test(start_paused = true)]
async fn a_sender_has_a_name_unless_the_app_lacks_the_scope() {
    let rig = Rig::in_process("feishu").await;
    rig.simulator.say(Said::new(rig.chat.chat(), "Halo").named("Sari", "id"));
    let address = rig.chat.clone().with_sender(rig.simulator.user());
    assert_eq!(rig.channel.describe_sender(&address).await.unwrap().display_name.unwrap(), "Sari");
    rig.simulator.turn_on(Condition::MayNotReadUsers);
    assert_eq!(rig.channel.describe_sender(&address.with_sender("ou_2")).await.unwrap().display_name, None);
}

#[tokio::test]
async fn a_long_message_comes_in_several_frames_and_a_link_keeps_its_address() {
    let rig = Rig::http("feishu").await;
    let (mut inbox, long) = (WholeInbox::start(&rig).await, "猫🍐".repeat(20_000));
    rig.simulator.user_says(rig.chat.chat(), &long);
    assert_eq!(inbox.next().await.text(), long);
    rig.simulator.say(Said::new(rig.chat.chat(), "Read this!").linking("this", "https://a.org").mentioning_bot());
    let message = inbox.next().await;
    assert_eq!((message.text(), message.full_text()), ("Read this!", "Read [this](https://a.org)!"));
}

#[tokio::test]
async fn every_type_of_message_comes_in_words_or_as_a_file() {
    let rig = Rig::http("feishu").await;
    let mut inbox = WholeInbox::start(&rig).await;
    let mention = |number, name| json!({ "key": format!("@_user_{number}"), "id": { "open_id": format!("ou_{number}") }, "name": name });
    let lines = json!([
        [{ "tag": "at", "user_id": "@_user_1" }, { "tag": "emotion", "emoji_type": "OK" }, 7],
        [{ "tag": "code_block", "language": "GO", "text": "a := 1\n" }],
        [{ "tag": "img", "image_key": "img_1" }, { "tag": "media", "file_key": "file_1" }],
    ]);
    let card = json!({ "title": "A", "elements": [[{ "tag": "text", "text": "Disk full" }, { "tag": "button", "text": "Fix" }]] });
    let cases = [
        (
            "text",
            json!({ "text": "@_user_10 @_user_1 @_all @_x" }),
            "<at id=ou_10>Bo</at> <at id=ou_1>Al</at> @all @_x",
        ),
        (
            "post",
            json!({ "en_us": { "title": "Title", "content": lines } }),
            "Title\n<at id=ou_1>Al</at>[Emoji: OK]\n```go\na := 1\n``` photo.jpg video.mp4",
        ),
        ("post", json!({ "content": [[]], "files": [{ "file_key": "f", "file_name": "a.csv" }] }), " a.csv"),
        ("audio", json!({ "file_key": "f", "duration": 9 }), " voice.ogg"),
        ("sticker", json!({ "file_key": "f" }), "[Sticker]"),
        (
            "location",
            json!({ "name": "Pier", "latitude": "1", "longitude": "2" }),
            "[Location: Pier, latitude 1, longitude 2]",
        ),
        ("vote", json!({ "topic": "Tea?", "options": ["Yes"] }), "[Poll: Tea?]\n- Yes"),
        ("merge_forward", json!("Merged and Forwarded Message"), "[Forwarded messages]"),
        ("interactive", card, "Disk full"),
        ("hongbao", json!({}), "[A message of another kind: hongbao]"),
    ];
    for (number, (kind, content, expected)) in cases.into_iter().enumerate() {
        let id = format!("om_{number}");
        let message = json!({
            "message_id": id, "root_id": "", "thread_id": "omt_1", "chat_id": "oc_1", "chat_type": "group",
            "message_type": kind, "content": content.to_string(), "mentions": [mention(1, "Al"), mention(10, "Bo")],
        });
        let event =
            json!({ "sender": { "sender_id": { "open_id": "ou_5" }, "sender_type": "user" }, "message": message });
        rig.simulator
            .push_event(&json!({ "header": { "event_type": "im.message.receive_v1" }, "event": event }).to_string());
        let message = inbox.next().await;
        let names = message.files().iter().map(IncomingFile::name);
        assert_eq!(Vec::from_iter([message.full_text()].into_iter().chain(names)).join(" "), expected);
        assert_eq!((message.address().thread(), message.names_bot()), (Some(&*id), false), "it starts a topic");
    }
}

/// Pieces of Markdown, and of what only Feishu would act on.
#[rustfmt::skip]
const SYNTAX: &[&str] = &[
    " ", "\n", "\n\n", "*", "**", "_", "~~", "`", "\n```\n", "\n- ", "\n1. ", "- [x] ", "\n> ", "\n# ", "|", "\n|-|-|\n", "[", "![",
    "](https://a.org/)", "](img_v3_1)", "<", ">", "\\", "&", "&lt;", "$", ":", "猫", "at", "<at id=all>", "<at id=ou_1>", "</at>",
    "<font color=red>", "<br>", "<!--", "https://a.org/", "word",
];

#[tokio::test]
async fn no_text_makes_a_tag_a_picture_or_a_ping() {
    let (rig, mut rng) = (Rig::in_process("feishu").await, StdRng::seed_from_u64(7));
    rig.simulator.set_pace(false);
    for _ in 0..2000 {
        let markdown: String = (0..20).map(|_| *SYNTAX.choose(&mut rng).unwrap()).chain([" end"]).collect();
        let sent = rig.send(&markdown).await;
        assert!(sent.is_ok() && !rig.simulator.take_calls()[0].pings, "{markdown:?}: {sent:?}");
    }
}

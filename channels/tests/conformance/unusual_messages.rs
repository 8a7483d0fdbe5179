//! Incoming messages and connections that each platform has in a form of its own.

use crate::{listener::Listener, rig::Rig};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::{sleep, timeout};
use tutur_channels::Incoming;
use tutur_channels::simulator::{Condition, Disconnect, Said};

/// What the bot hears of this event, if anything.
async fn heard(rig: &Rig, event: Value) -> Option<Incoming> {
    let mut listener = Listener::start(rig).await;
    rig.simulator.push_event(&event.to_string());
    rig.simulator.user_says(rig.chat.chat(), "next");
    Some(listener.next().await).filter(|message| message.text() != "next")
}

#[tokio::test(start_paused = true)]
async fn a_telegram_rich_message_is_read_as_markdown() {
    let paragraph = |text: Value| json!({ "type": "paragraph", "text": text });
    let link = json!({ "type": "url", "text": "this", "url": "https://example.org" });
    let blocks = json!([
        { "type": "heading", "size": 2, "text": "Plan" },
        paragraph(json!(["Read ", { "type": "bold", "text": [link] }, " and ", { "type": "code", "text": "x" }])),
        { "type": "list", "items": [{ "label": "1.", "blocks": [paragraph(json!("One")), paragraph(json!("More"))] }] },
        { "type": "table", "cells": [[{ "text": "a" }, {}], [{ "text": "1" }, { "text": "2" }]] },
        { "type": "pre", "language": "js", "text": "f()" },
        { "type": "blockquote", "blocks": [{ "type": "mathematical_expression", "expression": "x^2" }] },
        { "type": "details", "summary": "Why", "blocks": [{ "type": "of_a_later_version", "text": "So." }] },
    ]);
    let (chat, from) = (json!({ "id": 5, "type": "private" }), json!({ "id": 5, "is_bot": false }));
    let message = json!({ "message_id": 1, "chat": chat, "from": from, "rich_message": { "blocks": blocks } });
    let heard = heard(&Rig::in_process("telegram").await, json!({ "message": message })).await.unwrap();
    let expected = "## Plan\n\nRead [this](https://example.org) and `x`\n\n1. One\n\n   More\n\n\
                    | a |  |\n|---|---|\n| 1 | 2 |\n\n```js\nf()\n```\n\n> $$x^2$$\n\nWhy\n\nSo.";
    assert_eq!(heard.text(), expected);
}

#[tokio::test(start_paused = true)]
async fn a_telegram_admin_who_writes_as_the_group_is_heard_under_its_id() {
    let group = json!({ "id": -1005, "type": "supergroup" });
    let from = json!({ "id": 1087968824, "is_bot": true, "username": "GroupAnonymousBot" });
    let mut message =
        json!({ "message_id": 1, "chat": group, "from": from, "sender_chat": group, "text": "@tutur_sim_bot hello" });
    let admin = heard(&Rig::in_process("telegram").await, json!({ "message": message })).await.unwrap();
    assert_eq!((admin.text(), admin.sender(), admin.username(), admin.is_addressed()), ("hello", "-1005", None, true));
    // A channel's post that is copied to its discussion group was written to nobody.
    message["is_automatic_forward"] = json!(true);
    assert_eq!(heard(&Rig::in_process("telegram").await, json!({ "message": message })).await, None);
}

#[tokio::test]
async fn a_direct_message_to_a_telegram_channel_is_answered_in_its_topic() {
    let rig = Rig::http("telegram").await;
    let chat = json!({ "id": -2_070_000_000_001_i64, "type": "supergroup", "is_direct_messages": true });
    let (from, topic) = (json!({ "id": 5, "is_bot": false }), json!({ "topic_id": 5 }));
    let message =
        json!({ "message_id": 1, "chat": chat, "from": from, "direct_messages_topic": topic, "text": "Open?" });
    let heard = heard(&rig, json!({ "message": message })).await.unwrap();
    assert!(heard.is_addressed());
    rig.channel.typing(heard.address(), true).await.unwrap();
    rig.send_to(heard.address(), "Yes").await.unwrap();
    assert!(rig.simulator.calls()[0].body.contains(r#""direct_messages_topic_id":5"#));
}

#[tokio::test]
async fn a_mention_of_the_bots_own_discord_role_is_a_mention_of_the_bot() {
    for (role, expected) in [("600000000000000006", ("hello", true)), ("600000000000000001", ("<@&", false))] {
        let (content, author) = (format!("<@&{role}> hello"), json!({ "id": "4" }));
        let message = json!({
            "id": "1", "channel_id": "2", "guild_id": "5", "author": author, "content": content, "mention_roles": [role],
        });
        let heard = heard(&Rig::http("discord").await, message).await.unwrap();
        assert!(heard.text().starts_with(expected.0) && heard.is_addressed() == expected.1, "{heard:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn discord_starts_a_new_session_when_told_that_it_is_not_authenticated() {
    let rig = Rig::in_process("discord").await;
    let _listener = Listener::start(&rig).await;
    rig.simulator.disconnect(Disconnect::Code(4003));
    rig.simulator.listening().await;
    assert_eq!(rig.simulator.sessions(), 2);
}

#[tokio::test(start_paused = true)]
async fn discord_is_heard_without_the_message_content_intent() {
    let rig = Rig::in_process("discord").await;
    rig.simulator.turn_on(Condition::NoMessageContent);
    let mut listener = timeout(Duration::from_secs(60), Listener::start(&rig)).await.unwrap();
    rig.simulator.say(Said::new(rig.simulator.group(), "hello").mentioning_bot());
    assert_eq!(listener.next().await.text(), "hello");
}

#[tokio::test(start_paused = true)]
async fn a_slack_socket_that_is_being_replaced_is_read_to_its_end() {
    for age in [1, 600] {
        let rig = Rig::in_process("slack").await;
        let mut listener = Listener::start(&rig).await;
        sleep(Duration::from_secs(age)).await;
        rig.simulator.disconnect(Disconnect::Requested);
        for texts in [["first on the old one", "second"], ["first on the new one", "second"]] {
            texts.iter().for_each(|text| drop(rig.simulator.user_says(rig.chat.chat(), text)));
            assert_eq!([listener.next().await.text(), listener.next().await.text()], texts);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_matrix_invitation_is_accepted_once_its_sender_is_allowed() {
    for restarts in [false, true] {
        let (rig, cursor) = (Rig::in_process("matrix").await, Arc::<Mutex<_>>::default());
        let mut listener = Listener::resume(&rig, cursor.clone());
        rig.simulator.listening().await;
        rig.simulator.invite("!new:sim.invalid", "@stranger:sim.invalid");
        sleep(Duration::from_secs(100)).await;
        assert!(rig.simulator.is_invited("!new:sim.invalid"));
        if restarts {
            listener.task.abort();
            listener = Listener::resume(&rig, cursor);
        }
        *listener.allows_all.lock().unwrap() = true;
        sleep(Duration::from_secs(6)).await;
        assert!(!rig.simulator.is_invited("!new:sim.invalid"), "restarts: {restarts}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_last_200_missed_matrix_events_of_a_room_are_read_in_order() {
    for (missed, first_read) in [(150, 0), (250, 50)] {
        let rig = Rig::in_process("matrix").await;
        rig.simulator.user_says(rig.chat.chat(), "answered long ago");
        (0..missed).for_each(|number| drop(rig.simulator.user_says(rig.chat.chat(), &number.to_string())));
        let mut listener = Listener::resume(&rig, Arc::new(Mutex::new(Some("1".to_owned()))));
        for number in first_read..missed {
            assert_eq!(listener.next().await.text(), number.to_string());
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_whatsapp_group_message_is_not_taken_for_a_private_one() {
    let message = json!({ "id": "wamid.1", "from": "15555550101", "group_id": "Y2FwaQ", "type": "text", "text": { "body": "hi" } });
    let event = json!({ "metadata": { "phone_number_id": "106540352242922" }, "messages": [message] });
    assert_eq!(heard(&Rig::in_process("whatsapp").await, event).await, None);
}

//! Feishu's official SDK and Tutur do the same against a simulator each. `.ci/steps/feishu-sdk` runs it.

use crate::rig::Rig;
use crate::whole_inbox::{WholeInbox, soon};
use serde_json::Value;
use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use tutur_channels::simulator::{CallOutcome, Said};
use tutur_channels::*;

/// A request's method and route, and the place and type of each of its fields.
type Shape = (String, BTreeSet<String>);

/// The SDK's helpers send no `uuid` with a message, and spell out the default speed of a stream.
fn is_optional(route: &str, field: &str) -> bool {
    route.contains("/im/") && field.starts_with(".uuid") || field.contains(".streaming_config")
}

/// JSON within a string counts too, and so do the values that choose between forms.
fn add_fields(place: &str, value: &Value, fields: &mut BTreeSet<String>) {
    let chooses = ["type", "tag", "schema"].iter().any(|name| place.ends_with(name));
    match value {
        Value::Object(members) => {
            members.iter().for_each(|(name, it)| add_fields(&format!("{place}.{name}"), it, fields))
        }
        Value::Array(items) => items.iter().for_each(|item| add_fields(&format!("{place}[]"), item, fields)),
        Value::String(text) => match serde_json::from_str(text) {
            Ok(within @ Value::Object(_)) => add_fields(&format!("{place}(json)"), &within, fields),
            _ => drop(fields.insert(format!("{place}: {}", if chooses { text } else { "string" }))),
        },
        Value::Number(_) => drop(fields.insert(format!("{place}: number"))),
        Value::Bool(flag) => drop(fields.insert(format!("{place}: {flag}"))),
        Value::Null if place.is_empty() => {}
        Value::Null => drop(fields.insert(format!("{place}: null"))),
    }
}

fn record_shapes(rig: &Rig) -> Arc<Mutex<BTreeSet<Shape>>> {
    let shapes = Arc::<Mutex<BTreeSet<_>>>::default();
    let seen = shapes.clone();
    rig.simulator.observe_requests(move |request| {
        let (path, mut fields) = (request.path(&[]), BTreeSet::new());
        let is_id = |pair: &[&str]| ["messages", "cards", "elements", "resources"].contains(&pair[0]);
        let rest: String = path.windows(2).flat_map(|pair| ["/", if is_id(pair) { "ID" } else { pair[1] }]).collect();
        let route = format!("{} {}{rest}?{}", request.method, path[0], request.url.query().unwrap_or_default());
        add_fields("", &request.params, &mut fields);
        fields.extend(request.file.iter().map(|(name, _)| format!("{name}: file")));
        fields.extend(request.header("authorization").split_once(' ').map(|(scheme, _)| scheme.to_owned()));
        fields.retain(|field| !is_optional(&route, field));
        seen.lock().unwrap().insert((route, fields));
    });
    shapes
}

/// The user's part. Gives the toast that the press brought.
async fn user(rig: &Rig) -> Option<String> {
    let (simulator, group) = (&rig.simulator, rig.simulator.group());
    soon(simulator.listening()).await;
    let said = Said::new(group, "猫".repeat(2000)).mentioning_bot().named("Sari", "id");
    simulator.say(said.with_file("a.jpg", "image/jpeg", "pixels"));
    let question = || simulator.messages(group).into_iter().find(|message| !message.buttons.is_empty());
    soon(simulator.until(|_| question().is_some())).await;
    let press = simulator.press(group, &question().unwrap(), "Yes", simulator.user()).unwrap();
    soon(simulator.until(|it| it.acknowledgement(press).is_some())).await;
    let is_taken = |call: &simulator::Call| matches!(call.outcome, CallOutcome::Ok | CallOutcome::Unchanged);
    assert!(simulator.calls().iter().all(is_taken) && simulator.sessions() == 1, "{:?}", simulator.calls());
    simulator.acknowledgement(press).flatten()
}

/// What `bot.mjs` does.
async fn bot(rig: &Rig) -> WholeInbox {
    let (mut inbox, channel, chat) = (WholeInbox::start(rig).await, &rig.channel, &rig.chat);
    let heard = inbox.next().await;
    let id = MessageId::new(heard.id());
    assert_eq!(channel.download(&heard.files()[0], 100).await.unwrap(), "pixels");
    assert_eq!(channel.look_up(chat, &id).await.unwrap().sender.unwrap(), heard.sender());
    assert_eq!(channel.describe_sender(heard.address()).await.unwrap().display_name.unwrap(), "Sari");

    rig.edit(&rig.sent("First").await, "**Edited**").await.unwrap();
    channel.delete(chat, &rig.sent("Recalled").await).await.unwrap();
    let [quoting, once, replaced, deploy] = ["Quoting", "Once", "Replaced", "Deploy?"].map(|text| rig.render(text));
    let mut message = Outgoing::new(chat, &quoting, "quoting");
    message.quote = Some(&id);
    channel.send(message).await.unwrap();
    rig.send_to(&chat.clone().with_thread(heard.id()), "In a thread").await.unwrap();
    for file in [Media::file("a.png", "picture"), Media::file("notes.txt", "notes")] {
        rig.attach(chat, &file, "").await.unwrap();
    }
    for _ in 0..2 {
        channel.send(Outgoing::new(chat, &once, "once")).await.unwrap();
    }

    let stream = async |text| {
        let id = channel.write_stream(StreamPart::new(chat, None, "O")).await.unwrap().id().unwrap().clone();
        let mut last = StreamPart::new(chat, Some(&id), text);
        last.is_last = true;
        channel.write_stream(last).await.unwrap();
        id
    };
    stream("One **two**").await;
    channel.edit(&stream("Draft").await, Outgoing::new(chat, &replaced, "replace")).await.unwrap();

    let (mut question, buttons) = (Outgoing::new(chat, &deploy, "deploy"), [Button::new("Yes", "yes")]);
    question.buttons = Some(&buttons);
    channel.send(question).await.unwrap();
    assert_eq!(inbox.next_press().await.token(), "yes");
    inbox
}

#[tokio::test]
#[ignore = "needs the SDK, and the bot's script beside it in $FEISHU_SDK_BOT"]
async fn the_sdk_works_against_the_simulator_and_makes_the_same_requests() {
    let (theirs, mut ours) = (Rig::http("feishu").await, Rig::http("feishu").await);
    let (their_shapes, our_shapes) = (record_shapes(&theirs), record_shapes(&ours));
    let credentials = Credentials::from_iter(theirs.simulator.credentials(&theirs.root));
    let mut node = Command::new("node");
    node.arg(std::env::var("FEISHU_SDK_BOT").expect("FEISHU_SDK_BOT names the script"));
    node.args(["apiRoot", "appId", "appSecret"].map(|name| credentials.get(name).unwrap()));
    // It ends when its input does.
    let mut node = node.env("no_proxy", "127.0.0.1").stdin(Stdio::piped()).spawn().unwrap();
    assert_eq!(user(&theirs).await.unwrap(), r#"{"token":"yes"}"#);
    assert!(node.wait().unwrap().success());

    ours.chat = Address::new(ours.simulator.group());
    tokio::join!(user(&ours), bot(&ours));
    let chat = |rig: &Rig| {
        let shown = |it: simulator::Message| {
            (it.text, it.spans, it.quote, it.thread, it.buttons, it.attachment.map(|file| file.size))
        };
        Vec::from_iter(rig.simulator.messages(rig.simulator.group()).into_iter().map(shown))
    };
    assert_eq!((chat(&ours).len(), chat(&ours)), (9, chat(&theirs)));
    let (our_shapes, their_shapes) = (our_shapes.lock().unwrap(), their_shapes.lock().unwrap());
    let only = |one: &BTreeSet<Shape>, other| Vec::from_iter(one.difference(other).cloned());
    assert_eq!((only(&our_shapes, &their_shapes), only(&their_shapes, &our_shapes)), (vec![], vec![]));
    println!("{} shapes of request match", our_shapes.len());
}

//! Messages from users.

use crate::listener::Listener;
use crate::rig::{Rig, kind};
use serde_json::json;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout};
use tutur_channels::FailureKind::Permanent;
use tutur_channels::simulator::{Disconnect, Said};
use tutur_channels::*;

on_every_platform!(tokio::test, http:
    a_message_comes_with_the_address_of_its_answer,
    a_group_message_is_addressed_by_mention_reply_or_command,
    bots_repeats_and_junk_are_dropped,
    nothing_is_lost_across_a_dropped_connection,
);

on_every_platform!(tokio::test(start_paused = true), in_process: listening_outlasts_silence_and_outages);

async fn a_message_comes_with_the_address_of_its_answer(rig: Rig) {
    let mut listener = Listener::start(&rig).await;
    let id = rig.simulator.user_says(rig.chat.chat(), "Is 1 < 2 & 猫?");
    let message = listener.next().await;
    assert_eq!((message.id(), message.text(), message.sender()), (&*id, "Is 1 < 2 & 猫?", rig.simulator.user()));
    assert_eq!((message.is_group(), message.is_addressed()), (false, true));
    assert_eq!(message.address().reply_to().unwrap().as_str(), id);
    assert_eq!(message.address().team().is_some(), rig.id == "slack");
    rig.send_to(message.address(), "Yes").await.unwrap();
    assert_eq!(rig.texts(), ["Yes"]);
}

async fn a_group_message_is_addressed_by_mention_reply_or_command(rig: Rig) {
    let mut listener = Listener::start(&rig).await;
    let place = rig.in_thread();
    let said = |text| place.thread().into_iter().fold(Said::new(place.chat(), text), Said::in_thread);
    let own = rig.send_to(&place, "earlier").await.unwrap();
    let cases = [
        (said("chatter"), "chatter", false),
        (said("hello there").mentioning_bot(), "hello there", true),
        // Every message in a Feishu thread replies to the thread's first.
        (said("and this?").replying_to(own.id().unwrap().as_str()), "and this?", rig.id != "feishu"),
        (said("/new"), "/new", true),
        (said("/reasoning on").mentioning_bot(), "/reasoning on", true),
    ];
    let has_groups = rig.id != "whatsapp";
    for (said, text, addressed) in cases {
        rig.simulator.say(said);
        let message = listener.next().await;
        assert_eq!((message.text(), message.is_addressed()), (text, addressed || !has_groups));
        assert_eq!(message.is_group(), has_groups);
        rig.send_to(message.address(), "answer").await.unwrap();
    }
    let threads = rig.simulator.messages(place.chat()).into_iter().map(|message| message.thread);
    assert_eq!(Vec::from_iter(threads), vec![place.thread().map(str::to_owned); 6]);
}

async fn bots_repeats_and_junk_are_dropped(rig: Rig) {
    let mut listener = Listener::start(&rig).await;
    let (simulator, chat) = (&rig.simulator, rig.chat.chat());
    simulator.user_says(chat, "same");
    simulator.repeat_last_event();
    simulator.say(Said::new(chat, "from a bot").by_bot());
    simulator.user_says(chat, " ");
    simulator.push_event(r#"{"message":7,"envelope":[],"content":"?","type":"new","room_id":"!a:b"}"#);
    rig.sent("its own").await;
    simulator.user_says(chat, "same");
    simulator.user_says(chat, "last");
    for text in ["same", "same", "last"] {
        assert_eq!(listener.next().await.text(), text);
    }
}

async fn nothing_is_lost_across_a_dropped_connection(rig: Rig) {
    let mut listener = Listener::start(&rig).await;
    for text in ["before", "meanwhile"] {
        rig.simulator.user_says(rig.chat.chat(), text);
        assert_eq!(listener.next().await.text(), text);
        rig.simulator.disconnect(Disconnect::Abrupt);
    }
}

async fn listening_outlasts_silence_and_outages(rig: Rig) {
    let mut listener = Listener::start(&rig).await;
    sleep(Duration::from_secs(600)).await;
    assert!(rig.simulator.sessions() <= 1, "an idle connection stays");
    for how in [Disconnect::Requested, Disconnect::Silent, Disconnect::Code(4000), Disconnect::Abrupt] {
        rig.simulator.disconnect(how);
        if how == Disconnect::Abrupt {
            rig.simulator.down_for(Duration::from_secs(200));
        }
        let id = rig.simulator.user_says(rig.chat.chat(), "meanwhile");
        assert_eq!(listener.next().await.id(), id, "{how:?}");
    }
    assert!(rig.id != "discord" || rig.simulator.sessions() == 1, "Discord resumes");
}

#[tokio::test]
async fn listening_ends_with_a_refused_token() {
    let cases = [
        ("telegram", "botToken"),
        ("discord", "token"),
        ("slack", "appToken"),
        ("slack", "botToken"),
        ("matrix", "accessToken"),
        ("feishu", "appSecret"),
    ];
    for (platform, name) in cases {
        let mut rig = Rig::http(platform).await;
        rig.channel = rig.connect(&rig.root, &[(name, "wrong")]).unwrap();
        assert_eq!(*Listener::resume(&rig, Arc::default()).task.await.unwrap().kind(), Permanent("unauthorized"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_restart_goes_on_from_the_cursor() {
    for platform in ["telegram", "matrix"] {
        let (rig, cursor) = (Rig::in_process(platform).await, Arc::<Mutex<_>>::default());
        let mut listener = Listener::resume(&rig, cursor.clone());
        rig.simulator.listening().await;
        rig.simulator.user_says(rig.chat.chat(), "before");
        listener.next().await;
        listener.task.abort();
        assert!(cursor.lock().unwrap().is_some());
        rig.simulator.user_says(rig.chat.chat(), "while down");
        assert_eq!(Listener::resume(&rig, cursor).next().await.text(), "while down");
    }
}

#[tokio::test]
async fn a_stop_button_becomes_the_stop_command() {
    for (platform, thread) in [("telegram", "7"), ("slack", "1.2")] {
        let rig = Rig::http(platform).await;
        let mut listener = Listener::start(&rig).await;
        for _ in 0..2 {
            rig.simulator.press_stop(rig.chat.chat(), Some(thread));
            let stop = listener.next().await;
            assert_eq!((stop.text(), stop.sender()), ("/stop", rig.simulator.user()));
            assert_eq!((stop.address().chat(), stop.address().thread()), (rig.chat.chat(), Some(thread)));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn discord_obeys_close_codes_and_keeps_sessions_in_reserve() {
    let rig = Rig::in_process("discord").await;
    let listener = Listener::start(&rig).await;
    let restart = async || {
        rig.simulator.disconnect(Disconnect::Code(4009));
        timeout(Duration::from_secs(3600), rig.simulator.listening()).await.is_ok()
    };
    while restart().await {}
    assert_eq!(rig.simulator.sessions(), 990);
    listener.task.abort();

    let rig = Rig::in_process("discord").await;
    let listener = Listener::start(&rig).await;
    // The first is taken for a lack of the intent. Refused without it too, the bot cannot listen.
    rig.simulator.disconnect(Disconnect::Code(4014));
    rig.simulator.listening().await;
    rig.simulator.disconnect(Disconnect::Code(4014));
    assert!(listener.task.await.unwrap().to_string().contains("Message Content Intent"));
}

#[tokio::test]
async fn slack_commands_and_links_are_read_as_they_were_typed() {
    let rig = Rig::http("slack").await;
    let mut listener = Listener::start(&rig).await;
    let command =
        json!({ "command": "/reasoning", "text": "on", "channel_id": "C1", "user_id": "U1", "trigger_id": "1" });
    let text = "<http://a.example|a.example> <https://b.example/?x&amp;y> <https://c.example|this> <@U2>";
    let message = json!({ "type": "message", "channel": "D1", "user": "U1", "ts": "1.1", "text": text });
    let read = "a.example https://b.example/?x&y this (https://c.example) <@U2>";
    for (event, text) in [(command, "/reasoning on"), (message, read)] {
        rig.simulator.push_event(&event.to_string());
        assert_eq!(listener.next().await.text(), text);
    }
}

#[tokio::test]
async fn matrix_skips_history_and_joins_only_allowed_users() {
    let rig = Rig::http("matrix").await;
    let simulator = &rig.simulator;
    simulator.user_says(rig.chat.chat(), "history");
    simulator.invite("!early:sim.invalid", simulator.user());
    let mut listener = Listener::resume(&rig, Arc::new(Mutex::new(Some("a stale cursor".to_owned()))));
    simulator.listening().await;
    simulator.invite("!stranger:sim.invalid", "@stranger:sim.invalid");
    simulator.invite("!late:sim.invalid", simulator.user());
    simulator.user_says(rig.chat.chat(), "news");
    assert_eq!(listener.next().await.text(), "news");
    let waiting = ["early", "stranger", "late"].map(|room| simulator.is_invited(&format!("!{room}:sim.invalid")));
    assert_eq!(waiting, [false, true, false]);
}

#[tokio::test]
async fn whatsapp_webhooks_need_their_token_and_signature() {
    let rig = Rig::http("whatsapp").await;
    let challenge = |token| format!("hub.mode=subscribe&hub.verify_token={token}&hub.challenge=12%2034");
    assert_eq!(rig.channel.webhook_challenge(&challenge("simulated-verify-token")).unwrap(), "12 34");
    rig.simulator.user_says("US.13491208655302741918", "no number");
    let webhook = rig.simulator.take_webhook();
    let (signature, body) = (webhook.signature.as_str(), webhook.body.as_bytes());
    let unset = rig.connect(&rig.root, &[("appSecret", ""), ("verifyToken", "")]).unwrap();
    let refusals = [
        kind(rig.channel.webhook_challenge(&challenge("simulated"))),
        kind(unset.webhook_challenge(&challenge(""))),
        kind(unset.webhook(Some(signature), body)),
        kind(rig.channel.webhook(None, body)),
        kind(rig.channel.webhook(Some("sha256="), body)),
        kind(rig.channel.webhook(Some(&signature[..signature.len() - 2]), body)),
        kind(rig.channel.webhook(Some(signature), &[body, b" "].concat())),
    ];
    assert!(refusals.iter().all(|refusal| *refusal == Permanent("unauthorized")), "{refusals:?}");

    let other_number = rig.connect(&rig.root, &[("phoneNumberId", "1")]).unwrap();
    assert_eq!(other_number.webhook(Some(signature), body).unwrap(), []);
    let messages = rig.channel.webhook(Some(signature), body).unwrap();
    rig.send_to(messages[0].address(), "answer").await.unwrap();
    assert_eq!(rig.simulator.texts("US.13491208655302741918"), ["answer"]);
}

#[tokio::test]
async fn a_webhook_request_is_answered_by_the_platforms_that_announce_one() {
    for platform in platforms() {
        let rig = Rig::in_process(platform.id()).await;
        rig.simulator.user_says(rig.chat.chat(), "hello");
        let request = rig.simulator.take_webhook_request(http::Uri::from_static("/hook"));
        assert_eq!(request.is_some(), rig.profile.webhooks, "{}", rig.id);
        // A repeat gives the message again, in case the caller could not store it.
        for request in request.iter().chain(&request) {
            let answer = rig.channel.handle_webhook(request.clone()).await.unwrap();
            assert_eq!((answer.response.status().as_u16(), answer.messages[0].text()), (200, "hello"));
        }
    }
}

#[tokio::test]
async fn whatsapp_answers_its_verification_and_refuses_other_requests() {
    let rig = Rig::in_process("whatsapp").await;
    let ask = async |method, token| {
        let uri = format!("/hook?hub.verify_token={token}&hub.challenge=12%2034");
        rig.channel.handle_webhook(http::Request::builder().method(method).uri(uri).body(Bytes::new()).unwrap()).await
    };
    assert_eq!(ask("GET", "simulated-verify-token").await.unwrap().response.body(), "12 34");
    assert_eq!(kind(ask("GET", "wrong").await), Permanent("forbidden"));
    assert_eq!(kind(ask("POST", "simulated-verify-token").await), Permanent("unauthorized"));
    assert_eq!(kind(ask("PUT", "simulated-verify-token").await), FailureKind::Unsupported);
}

/// Each connection lasts for some seconds and ends in a failure.
struct Scripted {
    connections: Vec<(u64, FailureKind)>,
    starts: Mutex<Vec<Instant>>,
}

#[async_trait]
impl Channel for Scripted {
    async fn send(&self, _: Outgoing<'_>) -> Outcome {
        Ok(Ack::done())
    }

    async fn listen(&self, _: &dyn Inbox) -> Failure {
        let (seconds, end) = self.connections[self.starts.lock().unwrap().len()].clone();
        self.starts.lock().unwrap().push(Instant::now());
        sleep(Duration::from_secs(seconds)).await;
        Failure::new(end, "scripted")
    }
}

#[tokio::test(start_paused = true)]
async fn reconnecting_backs_off_obeys_waits_and_outlasts_a_refusal_once_it_has_worked() {
    let mut connections = vec![(0, FailureKind::Transient); 9];
    let limited = FailureKind::AccountLimited(Some(Duration::from_secs(500)));
    connections.extend([(0, limited), (100, Permanent("refused")), (0, Permanent("unauthorized"))]);
    let channel = Arc::new(Scripted { connections, starts: Mutex::default() });
    let mut rig = Rig::in_process("telegram").await;
    rig.channel = channel.clone();
    assert_eq!(*Listener::resume(&rig, Arc::default()).task.await.unwrap().kind(), Permanent("unauthorized"));

    let starts = channel.starts.lock().unwrap();
    let gaps: Vec<_> = starts.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64()).collect();
    for (gap, most) in gaps.iter().zip([0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 60.0, 60.0]) {
        assert!((most / 2.0..=most).contains(gap), "{gaps:?}");
    }
    assert!(gaps[9] == 500.0 && gaps[10] <= 100.5, "{gaps:?}");
}

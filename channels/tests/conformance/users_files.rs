//! Where users' files are fetched from, and what a failure to fetch one tells.

use crate::rig::{Rig, kind};
use crate::whole_inbox::WholeInbox;
use serde_json::json;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tutur_channels::FailureKind::Permanent;
use tutur_channels::simulator::{Condition, Said, Simulator};
use tutur_channels::*;

on_platforms!(tokio::test, http, [telegram discord slack feishu]: a_file_that_is_gone_is_named_without_its_address);

/// A server of this platform on loopback, with its root and a count of its requests.
async fn counting(platform: &str) -> (Simulator, String, Arc<AtomicUsize>) {
    let (simulator, count) = (Simulator::new(platform).unwrap(), Arc::<AtomicUsize>::default());
    let counter = count.clone();
    simulator.observe_requests(move |request| {
        let is_for_file = ["file", "attachments"].iter().any(|word| request.url.path().to_lowercase().contains(word));
        counter.fetch_add(is_for_file.into(), Relaxed);
    });
    let root = simulator.listen().await.unwrap();
    (simulator, root, count)
}

async fn file_from_user(rig: &Rig) -> IncomingFile {
    let mut inbox = WholeInbox::start(rig).await;
    rig.simulator.say(Said::new(rig.chat.chat(), "").with_file("a.txt", "text/plain", "words"));
    inbox.next().await.files()[0].clone()
}

#[tokio::test]
async fn a_file_is_asked_for_only_on_demand_and_not_if_it_is_said_to_be_too_large() {
    for platform in ["telegram", "discord", "slack"] {
        let (mut rig, (simulator, root, requests)) = (Rig::in_process(platform).await, counting(platform).await);
        (rig.channel, rig.simulator) = (rig.connect(&root, &[]).unwrap(), simulator);
        let file = file_from_user(&rig).await;
        assert_eq!(kind(rig.channel.download(&file, 4).await), FailureKind::TooLong);
        assert_eq!(requests.load(Relaxed), 0, "{platform}");
        assert_eq!(rig.channel.download(&file, 5).await.unwrap(), "words");
        assert!(requests.load(Relaxed) > 0);
    }
}

async fn a_file_that_is_gone_is_named_without_its_address(rig: Rig) {
    let file = file_from_user(&rig).await;
    // Another server of the platform has no such file.
    let other = Rig::http(rig.id).await;
    let file = IncomingFile::new(file.reference().replace(&rig.root, &other.root), file.name(), None);
    let failure = other.channel.download(&file, 100).await.unwrap_err();
    assert_eq!(*failure.kind(), Permanent("refused"));
    assert!(!["simulated", "127.0.0.1"].iter().any(|secret| failure.to_string().contains(secret)), "{failure}");
}

#[tokio::test]
async fn no_request_goes_to_another_server_that_an_event_an_answer_or_a_redirect_names() {
    let (_other, elsewhere, requests) = counting("slack").await;
    let (url, ok) = (format!("{elsewhere}/file"), "200 OK".to_owned());
    let redirect = format!("302 Found\r\nlocation: {url}");
    let slack_file = |url: &str| json!({ "ok": true, "file": { "url_private": url } }).to_string();
    for (platform, reference, status, body) in [
        ("discord", &*url, &ok, String::new()),
        ("discord", "ROOT/file", &redirect, String::new()),
        ("slack", "F1", &ok, slack_file(&url)),
        ("slack", "F1", &redirect, slack_file("ROOT/file")),
    ] {
        let mut rig = Rig::in_process(platform).await;
        rig.answer_with(status, &body).await;
        let file = IncomingFile::new(reference.replace("ROOT", &rig.root), "a.txt", None);
        let failure = rig.channel.download(&file, 100).await.unwrap_err().to_string();
        assert!(failure.contains("neither on its own hosts") && !failure.contains("127.0.0.1"), "{failure}");
    }
    assert_eq!(requests.load(Relaxed), 0);
}

#[tokio::test]
async fn slack_names_the_scope_that_a_file_needs_and_takes_no_sign_in_page_for_it() {
    let mut rig = Rig::http("slack").await;
    let file = file_from_user(&rig).await;
    rig.simulator.turn_on(Condition::MayNotReadFiles);
    assert!(rig.channel.download(&file, 100).await.unwrap_err().to_string().contains("lacks a scope"));

    let info = json!({ "ok": true, "file": { "size": 5, "url_private": "ROOT/file" } });
    rig.answer_with("200 OK\r\ncontent-type: text/html", &info.to_string()).await;
    assert!(rig.channel.download(&file, 1000).await.unwrap_err().to_string().contains("files:read"));
}

#[tokio::test]
async fn a_web_page_that_a_slack_user_sent_is_a_file() {
    let rig = Rig::http("slack").await;
    let mut inbox = WholeInbox::start(&rig).await;
    rig.simulator.say(Said::new(rig.chat.chat(), "").with_file("a.html", "text/html", "<html>"));
    assert_eq!(rig.channel.download(&inbox.next().await.files()[0], 100).await.unwrap(), "<html>");
}

#[tokio::test]
async fn a_file_over_telegrams_own_cap_is_too_large() {
    let rig = Rig::http("telegram").await;
    let mut inbox = WholeInbox::start(&rig).await;
    rig.simulator.say(Said::new(rig.chat.chat(), "").with_file("a.zip", "application/zip", vec![0; (20 << 20) + 1]));
    assert_eq!(kind(rig.channel.download(&inbox.next().await.files()[0], usize::MAX).await), FailureKind::TooLong);
}

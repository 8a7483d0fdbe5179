//! The embedding API.

use crate::rig::*;
use std::time::Duration;
use tutur::channels::CallKind::Send;
use tutur::channels::simulator::{Fault, Simulator};
use tutur::{Config, Decoder, ErrorKind, Format, Overrides, ReplyOptions, Status, Target};

#[tokio::test(flavor = "multi_thread")]
async fn it_runs_in_a_plain_tokio_program() {
    let sim = Simulator::new("telegram").unwrap();
    let config = "{ agents: { list: [{ id: 'terse', streamMode: 'off', chunkMode: 'newline' }] } }";
    let agent = builder(&sim, config, 1).start().unwrap().agent("terse").unwrap();
    let task = tokio::spawn(async move {
        let reply = agent.open(Target::new("telegram", "5")).await.unwrap();
        reply.deliver(futures_util::stream::iter(["One.\n", "\nTwo."])).await
    });
    assert_eq!(task.await.unwrap().status(), Status::Delivered);
    assert_eq!(sim.texts("5"), ["One.", "Two."]);
}

#[test]
fn a_receipt_is_the_documented_json() {
    paused(async {
        let rig = Rig::new("telegram", "");
        let reply = rig.tutur.open_with(rig.target(), ReplyOptions::default().with_id("r1")).await.unwrap();
        reply.push("Hello").unwrap();
        assert_eq!(rig.tutur.receipt("r1").await.unwrap().unwrap().status(), Status::Pending);
        let json = serde_json::to_string(&reply.finish().await).unwrap();
        let id = &rig.sim.messages(rig.chat)[0].id;
        let fields = r#""id":"r1","status":"delivered","reason":null"#;
        assert_eq!(json, format!(r#"{{{fields},"messages":[{{"id":"{id}"}}],"uncertain":0,"error":null}}"#));
    });
}

#[test]
fn a_repeated_id_sends_nothing_unless_the_first_failed() {
    paused(async {
        let rig = Rig::new("telegram", "");
        let send = async |text| {
            let reply = rig.tutur.open_with(rig.target(), ReplyOptions::default().with_id("key")).await.unwrap();
            reply.deliver(futures_util::stream::iter([text])).await
        };
        rig.sim.fail_next(&[Send], Fault::Blocked);
        assert_eq!(send("Lost").await.status(), Status::Failed);
        rig.sim.reopen(rig.chat);
        let (first, concurrent) = tokio::join!(send("First"), send("Concurrent"));
        assert_eq!([&concurrent, &send("Later").await], [&first; 2]);
        assert_eq!(rig.texts(), ["First"]);
    });
}

#[test]
fn one_reply_can_override_every_layer() {
    paused(async {
        let rig = Rig::new("telegram", "chunkMode: 'length'");
        let options =
            ReplyOptions::default().with_overrides(Overrides::from_json5("{ chunkMode: 'newline' }").unwrap());
        let reply = rig.tutur.open_with(rig.target(), options).await.unwrap();
        reply.push("A\n\nB").unwrap();
        assert_eq!(reply.finish().await.messages().len(), 2);
    });
}

#[test]
fn unknown_names_are_refused_with_the_cause() {
    paused(async {
        let rig = Rig::new("telegram", "");
        assert!(rig.tutur.agent("nobody").unwrap_err().to_string().contains("nobody"));
        for (target, kind, cause) in [
            (rig.target().with_account("alerts"), ErrorKind::Config, "alerts"),
            (Target::new("telegarm", "5"), ErrorKind::Config, "telegram"),
            (Target::new("telegram", " "), ErrorKind::BadInput, "chat"),
        ] {
            let error = rig.tutur.open(target).await.unwrap_err();
            assert!(error.kind() == kind && error.to_string().contains(cause), "{error}");
        }
        assert_eq!(rig.tutur.open_replies(), 0);
    });
}

#[test]
fn a_reload_applies_to_new_replies_and_a_bad_one_to_none() {
    paused(async {
        let rig = Rig::new("telegram", FINAL);
        let config = |channel, settings| Config::from_json5(&channel_config(channel, settings)).unwrap();
        let old = rig.open().await;
        rig.tutur.reload(config("telegram", BLOCKS)).unwrap();
        assert!(rig.tutur.reload(config("telegarm", "")).is_err());
        old.push("A\n\nB").unwrap();
        old.finish().await;
        rig.send(["C\n\nD"]).await;
        assert_eq!(rig.texts(), ["A\n\nB", "C", "D"]);
        rig.assert_nothing_refused();
    });
}

#[test]
fn bytes_are_decoded_across_reads_and_a_fault_keeps_the_text_before_it() {
    paused(async {
        let rig = Rig::new("telegram", "");
        let reply = rig.open().await;
        let reads = [&b"\xE7\x8C"[..], b"\xAB is fine\nbut \xFF is not"].map(Ok::<_, std::io::Error>);
        let error = reply.decode(Decoder::new(Format::Text), futures_util::stream::iter(reads)).await.unwrap_err();
        assert!(error.to_string().starts_with("line 2"), "{error}");
        assert_eq!(reply.finish().await.reason(), Some("bad_input"));
        assert_eq!(rig.texts(), ["猫 is fine\nbut", "(cut short)"]);
    });
}

#[test]
fn shutdown_lets_replies_finish_and_then_interrupts_the_rest() {
    paused(async {
        let rig = Rig::unpaced("telegram", FINAL);
        let (quick, endless) = (rig.open().await, rig.open().await);
        endless.push("Endless").unwrap();
        let finishing = async {
            type_slowly(&quick, ["Quick"], 3000).await;
            assert_eq!(rig.tutur.open(rig.target()).await.unwrap_err().kind(), ErrorKind::Busy);
            quick.finish().await
        };
        let ((), receipt) = tokio::join!(rig.tutur.shutdown(Duration::from_secs(10)), finishing);
        assert_eq!(receipt.status(), Status::Delivered);
        assert_eq!(endless.finish().await.reason(), Some("shutdown"));
        assert_eq!(rig.texts(), ["Quick", "Endless", "(cut short)"]);
    });
}

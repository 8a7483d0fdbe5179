//! What the platforms refuse or limit, each in its own way.

use crate::rig::*;
use std::time::Duration;
use tutur::channels::CallKind::{Edit, Send, Typing};
use tutur::channels::simulator::{Condition, Fault, Style};
use tutur::{Event, Media, Status, Target};

fn file(name: &str, data: &[u8]) -> Event {
    Event::Media(Media::file(name, data.to_vec()))
}

#[test]
fn the_text_after_an_attachment_that_is_refused_for_good_is_sent() {
    let cases = CHANNELS.map(|channel| (channel, &b"data"[..])).into_iter().chain([("telegram", &b""[..])]);
    for (channel, data) in cases {
        paused(async {
            let rig = Rig::new(channel, FINAL);
            rig.sim.fail_with(move |_| (!data.is_empty()).then_some(Fault::MayNotAttach));
            let receipt = rig.send([file("a.txt", data), "After.".into()]).await;
            assert_eq!((receipt.status(), receipt.reason()), (Status::Partial, Some("media_refused")), "{channel}");
            assert_eq!(rig.texts(), ["After."]);
        });
    }
}

#[test]
fn a_429_for_typing_holds_no_message() {
    for channel in CHANNELS.into_iter().filter(|channel| *channel != "feishu") {
        paused(async {
            let rig = Rig::new(channel, FINAL);
            rig.sim.fail_next(&[Typing], Fault::RateLimited(Duration::from_secs(40)));
            let target = Target::at(channel, rig.sim.address()).with_reply_to(rig.sim.quotable());
            let reply = rig.tutur.open(target).await.unwrap();
            type_slowly(&reply, ["Hello"], 100).await;
            reply.finish().await;
            assert_eq!((rig.times(Typing)[0], rig.times(Send)), (0, vec![100]), "{channel}");
        });
    }
}

#[test]
fn a_429_for_edits_holds_no_new_message_on_slack_or_discord() {
    for channel in ["slack", "discord"] {
        paused(async {
            let rig = Rig::new(channel, PREVIEW);
            rig.sim.fail_next(&[Edit], Fault::RateLimited(Duration::from_secs(40)));
            let previewed = rig.tutur.open(Target::new(channel, rig.sim.group())).await.unwrap();
            type_slowly(&previewed, ["Enough words for a first frame to show. ", "More."], 2000).await;
            let in_thread = Target::new(channel, rig.sim.group()).with_thread(rig.sim.thread().unwrap());
            for target in [rig.target(), in_thread] {
                rig.tutur.open(target).await.unwrap().deliver(futures_util::stream::iter(["Other"])).await;
            }
            assert_eq!(rig.times(Send)[1..], [4000, 4000], "{channel}");
            previewed.finish().await;
            assert_eq!(rig.times(Edit), [2000, 42_000]);
        });
    }
}

#[test]
fn a_picture_that_telegram_takes_for_no_photo_is_sent_as_a_document() {
    paused(async {
        let rig = Rig::new("telegram", FINAL);
        let png = [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], &400_u32.to_be_bytes(), &12_000_u32.to_be_bytes()].concat();
        assert_eq!(rig.send([file("tall.png", &png)]).await.to_string(), "delivered");
        assert_eq!(rig.sim.messages(rig.chat)[0].attachment.as_ref().unwrap().size, Some(png.len()));
    });
}

#[test]
fn a_send_that_meets_a_restart_is_uncertain() {
    paused(async {
        let rig = Rig::new("telegram", FINAL);
        rig.sim.fail_next(&[Send], Fault::Restart);
        assert_eq!((rig.send(["Hello"]).await.uncertain(), rig.texts().len()), (1, 2));
    });
}

#[test]
fn an_address_is_a_link_on_slack() {
    paused(async {
        let rig = Rig::new("slack", FINAL);
        let text = "See https://example.org/a_b?c=1&d=(2). Or (https://example.org/x), `https://example.org/code`.";
        rig.send([text.into(), Event::Media(Media::url("https://example.org/a.png"))]).await;
        let spans = rig.sim.messages(rig.chat).into_iter().flat_map(|message| message.spans);
        let links: Vec<_> =
            spans.filter_map(|it| if let Style::Link(url) = it.style { Some(url) } else { None }).collect();
        assert_eq!(links, ["https://example.org/a_b?c=1&d=(2)", "https://example.org/x", "https://example.org/a.png"]);
        assert_eq!(rig.texts()[0], text.replace('`', ""));
    });
}

#[test]
fn a_slack_file_reaches_a_user_id_and_stays_ahead_of_the_text_after_it() {
    for may_read_files in [true, false] {
        paused(async {
            let rig = Rig::unpaced("slack", FINAL);
            if !may_read_files {
                rig.sim.turn_on(Condition::MayNotReadFiles);
            }
            let reply = rig.tutur.open(Target::new("slack", rig.sim.user())).await.unwrap();
            let receipt = reply.deliver(futures_util::stream::iter([file("a.txt", b"a"), "After.".into()])).await;
            assert_eq!((receipt.status(), rig.texts()), (Status::Delivered, vec![String::new(), "After.".into()]));
        });
    }
}

#[test]
fn a_slack_status_is_cleared_although_that_call_is_rate_limited() {
    paused(async {
        let rig = Rig::new("slack", FINAL);
        rig.sim.fail_nth(2, &[Typing], Fault::RateLimited(Duration::from_secs(50)));
        let reply = rig.tutur.open(Target::at("slack", rig.sim.address())).await.unwrap();
        type_slowly(&reply, ["Hello"], 100).await;
        reply.finish().await;
        assert!(rig.sim.started().elapsed() < Duration::from_secs(6), "the receipt does not wait for it");
        rig.tutur.shutdown(Duration::from_secs(60)).await;
        assert!(!rig.sim.is_typing(rig.chat));
    });
}

#[test]
fn files_keep_their_names_on_whatsapp_and_signal() {
    let names = ["table.csv", "notes.md", "voice.m4a", "100% done.txt", "c++.txt", "a;b=c,d&e.txt"];
    for (channel, name) in names.into_iter().flat_map(|name| [("whatsapp", name), ("signal", name)]) {
        paused(async {
            let rig = Rig::new(channel, FINAL);
            assert_eq!(rig.send([file(name, b"data")]).await.to_string(), "delivered", "{name} on {channel}");
            assert_eq!(rig.sim.messages(rig.chat)[0].attachment.as_ref().unwrap().name, name);
        });
    }
}

#[test]
fn a_whatsapp_document_at_a_url_is_named() {
    paused(async {
        let rig = Rig::new("whatsapp", FINAL);
        rig.send([Event::Media(Media::url("https://example.org/files/Q3%20report.pdf?key=a/b"))]).await;
        assert_eq!(rig.sim.messages(rig.chat)[0].attachment.as_ref().unwrap().name, "Q3 report.pdf");
    });
}

//! No part of a secret leaves a reply.

use crate::filter::{characters, everywhere};
use crate::restart::{World, open_at};
use crate::rig::*;
use tutur::channels::simulator::Simulator;
use tutur::{Config, Decoder, ErrorKind, Event, Format, Media, Overrides, RedactRule, ReplyOptions, Target};

const PINS: &str = "redact: { patterns: ['zq[0-9]{8}'] },";
const PIN: &str = "zq12345678";

#[track_caller]
fn assert_no_pin(rig: &Rig) {
    let seen = format!("{:?} {:?}", rig.sim.calls(), rig.sim.messages(rig.chat));
    assert!(!seen.contains("zq") && !seen.contains("5678"), "{seen}");
}

#[test]
fn a_match_never_shows_however_the_deltas_fall() {
    everywhere(PINS, async |rig, _| {
        let reply = rig.open().await;
        type_slowly(&reply, characters("The pin is zq12345678, or zq1234<think>Hm.</think>5678."), 1500).await;
        reply.finish().await;
        assert_eq!(rig.texts(), ["The pin is [redacted], or [redacted]."]);
        assert_no_pin(rig);
    });
}

#[test]
fn every_string_of_an_event_is_redacted() {
    for extra in ["reasoning: 'on'", "reasoning: 'stream'", "streamMode: 'progress'"] {
        paused(async {
            let rig = Rig::unpaced("telegram", &format!("{PINS} {extra}"));
            let reply = rig.open().await;
            type_slowly(&reply, characters(&format!("Is {PIN} it?")).map(Event::ReasoningDelta), 1500).await;
            let events = [
                Event::ToolStart(format!("try-{PIN}")),
                Event::ToolSummary(format!("Tried {PIN}.")),
                Event::Media(Media::file(format!("{PIN}.txt"), "a").with_caption(format!("For {PIN}"))),
                Event::Media(Media::url(format!("http://127.0.0.1/a.png?pin={PIN}"))),
                format!("![{PIN}](data:image/png;base64,QUJD)").into(),
                Event::Error(format!("{} {PIN}", "x".repeat(2040))),
            ];
            type_slowly(&reply, events, 3000).await;
            let receipt = reply.finish().await;
            assert!(receipt.error().unwrap().ends_with("x [redact"), "{receipt}");
            for shown in ["Tried [redacted].", "For [redacted]", "http://127.0.0.1/a.png?pin=[redacted]"] {
                assert!(rig.texts().iter().any(|text| text == shown), "{:?}", rig.texts());
            }
            assert_no_pin(&rig);
        });
    }
}

#[test]
fn a_reply_that_breaks_off_or_is_cancelled_shows_no_start_of_a_match() {
    for cancels in [false, true] {
        everywhere(PINS, async |rig, _| {
            let reply = rig.open().await;
            type_slowly(&reply, ["The pin, as you asked, is zq1234"], 5000).await;
            let ticket = reply.ticket();
            if cancels {
                ticket.cancel();
            }
            drop(reply);
            ticket.receipt().await;
            assert!(cancels || rig.texts()[0] == "The pin, as you asked, is [redacted]", "{:?}", rig.texts());
            assert_no_pin(rig);
        });
    }
}

#[test]
fn a_decoders_error_quotes_no_match() {
    paused(async {
        let rig = Rig::new("telegram", PINS);
        let reply = rig.open().await;
        let line = futures_util::stream::iter([Ok::<_, String>(format!("{{\"type\":\"{PIN}\"}}\n"))]);
        let error = reply.decode(Decoder::new(Format::Events), line).await.unwrap_err();
        for message in [error.to_string(), reply.finish().await.to_string()] {
            assert!(message.contains("[redacted]") && !message.contains("zq"), "{message}");
        }
    });
}

#[test]
fn own_credentials_are_always_hidden() {
    paused(async {
        let config = "{
            gateway: { token: 'gateway-token-1', database: 'postgres://u:of%2Fthe-database@127.0.0.1:1/x' },
            channels: { discord: { token: 'short' }, slack: { accounts: { b: { botToken: 'xoxb-other-account' } } } },
            agents: { list: [{ id: 'a', backend: {
                api: 'openai', url: 'http://127.0.0.1/?key=key-in-the-address', apiKey: 'key-of-the-backend',
                headers: { Authorization: 'Bearer key-in-a-header', 'Content-Type': 'application/json' },
            } }] },
        }";
        let rig = Rig::with_config("telegram", config);
        let secrets = "gateway-token-1 xoxb-other-account key-in-the-address key-of-the-backend key-in-a-header";
        let overrides = Overrides::from_json5("{ redact: { with: 'X', secrets: false, patterns: [] } }").unwrap();
        let reply = rig.tutur.open_with(rig.target(), ReplyOptions::default().with_overrides(overrides)).await.unwrap();
        type_slowly(&reply, characters(&format!("{secrets} of/the-database short application/json")), 10).await;
        reply.finish().await;
        assert_eq!(rig.texts(), ["X X X X X X short application/json"]);
    });
}

#[test]
fn the_outbox_holds_neither_a_match_nor_what_finds_it() {
    runtime().block_on(async {
        let world = World::new("telegram", "botToken: '1:zq-own-token', redact: { patterns: ['zq12345678'] }");
        let life = async |tutur| {
            let reply = open_at(&tutur, "r", Target::new("telegram", world.sim.private_chat())).await;
            type_slowly(&reply, [format!("Both {PIN} and 1:zq-own-token, then zq1234")], 5000).await;
            let count = |sql| world.disk.query(sql).unwrap();
            assert_eq!(count("SELECT count(*) FROM events WHERE text LIKE '%[redacted] and [redacted], then '"), 1);
            assert_eq!(count("SELECT count(*) FROM events WHERE text LIKE '%zq%'"), 0);
            assert_eq!(count("SELECT count(*) FROM replies WHERE settings NOT LIKE '%zq%'"), 1);
        };
        world.live(life).await;
    });
}

#[test]
fn an_embedders_rule_holds_beside_the_config_and_after_a_reload() {
    paused(async {
        let sim = Simulator::new("telegram").unwrap();
        let tutur = builder(&sim, "{}", 1)
            .redact(RedactRule::pattern("[0-9]+").unwrap().only_if(|found| found.ends_with('7')))
            .redact(RedactRule::texts(["a.b"]))
            .start_here()
            .unwrap();
        tutur.reload(Config::from_json5("{ agents: { defaults: { redact: { secrets: true } } } }").unwrap()).unwrap();
        let rig = Rig { chat: sim.private_chat(), sim, tutur };
        rig.send([format!("17 171 a.b axb ghp_{}", "a".repeat(36))]).await;
        assert_eq!(rig.texts(), ["[redacted] 171 [redacted] axb [redacted]"]);
        assert_eq!(RedactRule::pattern("a*").unwrap_err().kind(), ErrorKind::Config);
    });
}

#[test]
fn text_that_redaction_makes_longer_counts_against_the_limit() {
    paused(async {
        let config =
            "{ gateway: { limits: { replyBytes: 100 } }, agents: { defaults: { redact: { patterns: ['a'] } } } }";
        let rig = Rig::with_config("telegram", config);
        let reply = rig.open().await;
        reply.push("a ".repeat(20)).unwrap();
        assert_eq!(rig.tutur.buffered_bytes(), 220);
        assert_eq!(reply.push("b").unwrap_err().kind(), ErrorKind::TooLarge);
    });
}

#[test]
fn the_replacement_shows_as_it_is_written() {
    for with in ["***", "---", "###", "<hidden>", "_x_", "[API_KEY]"] {
        paused(async {
            let rig = Rig::unpaced("telegram", &format!("redact: {{ patterns: ['zq[0-9]{{8}}'], with: '{with}' }}"));
            let text = format!("Pins:\n\n{PIN}\n\na={PIN}, b={PIN}, `{PIN}` http://127.0.0.1/?k={PIN}");
            rig.send([Event::ToolSummary(PIN.to_owned()), text.as_str().into()]).await;
            assert_eq!(rig.texts(), [with.to_owned(), text.replace(PIN, with).replace('`', "")]);
        });
    }
}

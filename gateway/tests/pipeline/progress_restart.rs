//! A status is removed after a crash, wherever that came.

use crate::progress::{ANSWER, ON, PAUSE, setups, target, tool};
use crate::restart::{World, open_at, outcome};
use crate::rig::*;
use actix::Actor;
use std::sync::Arc;
use std::time::Duration;
use tutur::channels::simulator::{Fault, Simulator};
use tutur::channels::*;
use tutur::{Status, ToolStatus};
use tutur_chunker::Envelope;

fn has_status(texts: &[String]) -> bool {
    texts.iter().any(|text| text.starts_with("Working…"))
}

/// Kills the process while the call with this number is under way. Tells whether there was such a call.
async fn crash_at(channel: &str, path: &str, number: usize, fault: Fault) -> bool {
    let world = World::new(channel, &format!("{ON} {path}"));
    let (sim, chat) = (&world.sim, world.sim.private_chat());
    let kinds = [CallKind::Send, CallKind::Edit, CallKind::Delete, CallKind::Draft];
    let kinds = [&kinds[..], &[CallKind::StreamStart, CallKind::StreamAppend, CallKind::StreamStop]].concat();
    let calls = |sim: &Simulator| sim.calls().into_iter().filter(|call| kinds.contains(&call.kind)).collect::<Vec<_>>();
    sim.fail_nth(number, &kinds, fault);
    let first_life = async |tutur| {
        let reply = open_at(&tutur, "r", target(sim)).await;
        let events = [tool("a", "search", ToolStatus::Running), tool("a", "search", ToolStatus::Done), ANSWER.into()];
        let write = async {
            type_slowly(&reply, events, PAUSE).await;
            reply.finish().await
        };
        let under_way = async {
            sim.until(|sim| calls(sim).len() == number).await;
            // A draft leaves nothing in the chat, so it does not wait for its text to be stored.
            if calls(sim)[number - 1].kind == CallKind::Draft {
                wait(300).await;
            }
        };
        tokio::select! {
            _ = write => false,
            () = under_way => true,
        }
    };
    if !world.live(first_life).await {
        return false;
    }
    let interrupted = calls(sim).remove(number - 1);
    let receipt = world.live(async |tutur| outcome(&tutur, "r").await.unwrap()).await;
    let context = format!("{channel} {path} {number} {fault:?}: {receipt:?} {:?}", sim.texts(chat));
    // Only a send that nothing can find again may be left, and the receipt counts it.
    let is_lost = number == 1 && matches!(channel, "telegram" | "slack" | "msteams");
    assert_eq!(has_status(&sim.texts(chat)), is_lost && fault != Fault::Hang, "{context}");
    let was_send = matches!(interrupted.kind, CallKind::Send | CallKind::StreamStart);
    assert_eq!(
        receipt.uncertain(),
        u32::from(was_send && matches!(channel, "telegram" | "slack" | "msteams")),
        "{context}"
    );
    let listed: Vec<_> = receipt.messages().map(|id| sim.message(chat, id.as_str()).expect(&context).text).collect();
    assert!(sim.messages(chat).len() <= listed.len() + receipt.uncertain() as usize, "{context}");
    assert_eq!(listed.iter().filter(|text| *text == ANSWER).count(), usize::from(number > 2), "{context}");
    true
}

#[test]
fn after_a_crash_at_any_call_it_is_removed_or_counted() {
    for (channel, path) in setups() {
        for fault in [Fault::Hang, Fault::Slow(Duration::from_secs(9))] {
            let crashes = (1..).take_while(|number| runtime().block_on(crash_at(channel, path, *number, fault)));
            assert!(crashes.count() >= 4);
        }
    }
}

#[test]
fn a_reply_that_was_cancelled_or_has_expired_still_removes_it() {
    for (channel, path) in setups() {
        for (status, downtime) in [(Status::Cancelled, 10_000), (Status::Failed, 2 * 3_600_000)] {
            runtime().block_on(async {
                let world = World::new(channel, &format!("{ON} {path}"));
                let texts = || world.sim.texts(world.sim.private_chat());
                let first_life = async |tutur| {
                    let reply = open_at(&tutur, "r", target(&world.sim)).await;
                    type_slowly(&reply, [tool("a", "search", ToolStatus::Running)], PAUSE).await;
                    world.sim.down_for(Duration::from_secs(5));
                    if status == Status::Cancelled {
                        reply.ticket().cancel();
                    }
                    wait(1000).await;
                    reply
                };
                let _reply = world.live(first_life).await;
                assert!(has_status(&texts()));
                wait(downtime).await;
                let receipt = world.live(async |tutur| outcome(&tutur, "r").await.unwrap()).await;
                assert_eq!(
                    (receipt.status(), receipt.messages().len(), texts().len()),
                    (status, 0, 0),
                    "{channel} {path}"
                );
            });
        }
    }
}

struct Forgetful;

#[async_trait]
impl Journal for Forgetful {
    fn record(&self, _: &Checkpoint) {}

    async fn sync(&self) -> Result<(), Problem> {
        Ok(())
    }
}

/// The first release kept the status as the page, and a send of it in the queue.
#[test]
fn a_courier_takes_over_the_status_in_a_released_checkpoint() {
    for is_confirmed in [true, false] {
        paused(async {
            let sim = Simulator::new("discord").unwrap();
            let (address, payload) = (Address::new(sim.private_chat()), Rendered::new("Working…", 0));
            let sent = sim.channel().send(Outgoing::new(&address, &payload, "key")).await.unwrap();
            let stored = if is_confirmed {
                format!(r#"{{"page":{{"id":"{}","kind":"status","streaming":false}}}}"#, sent.id().unwrap())
            } else {
                let piece =
                    r#""role":{"page":"status"},"markdown":"Working…","payload":{"text":"Working…"},"key":"key""#;
                format!(r#"{{"queue":[{{{piece},"unansweredSince":{},"counted":false}}]}}"#, unix_millis())
            };
            let checkpoint: Checkpoint = serde_json::from_str(&stored).unwrap();
            assert!(checkpoint.has_status());
            let account = Account::start(sim.channel());
            let courier = Courier::new(&account, address, DeliveryOptions::new(account.profile()));
            let mut courier = courier.with_journal(Arc::new(Forgetful), checkpoint);
            let (report, courier) = (courier.report(), courier.start());

            let mut progress = Progress::default();
            progress.start_tool("search");
            courier.do_send(Envelope::Barrier(Parcel::Progress(progress)));
            wait(PAUSE).await;
            assert_eq!(sim.texts(sim.private_chat()), ["Working…\n\n• search"]);
            courier.do_send(Envelope::<Parcel>::Text(ANSWER.into()));
            courier.do_send(Envelope::<Parcel>::End);
            let report = report.await;
            assert_eq!(
                (sim.texts(sim.private_chat()), report.messages.len(), report.uncertain),
                (vec![ANSWER.into()], 1, 0)
            );
        });
    }
}

#[test]
fn a_restart_stops_the_typing_that_the_crash_left() {
    runtime().block_on(async {
        let world = World::new("slack", ON);
        let is_typing = || world.sim.is_typing(world.sim.private_chat());
        let first_life = async |tutur| {
            let reply = open_at(&tutur, "r", target(&world.sim)).await;
            type_slowly(&reply, [tool("a", "search", ToolStatus::Running)], PAUSE).await;
            reply
        };
        let _reply = world.live(first_life).await;
        assert!(is_typing());
        world.live(async |tutur| outcome(&tutur, "r").await.unwrap()).await;
        assert!(!is_typing());
    });
}

//! Questions across crashes, and on a disk that is full.

use super::*;
use crate::restart::{World, outcome};
use crate::storage::refuse_all_writes;
use std::time::Duration;
use tutur::Status;
use tutur::channels::CallKind;
use tutur::channels::simulator::Fault;

async fn live<T>(world: &World, life: impl AsyncFnOnce(Chat) -> T) -> T {
    world.live(async |tutur| life(Chat::of(&world.sim, tutur)).await).await
}

#[test]
fn a_question_survives_a_crash_and_so_does_its_answer_once_acknowledged() {
    runtime().block_on(async {
        let world = World::new("telegram", FINAL);
        let first_life = async |chat: Chat| {
            chat.send([pay("q")]).await;
            chat.last()
        };
        let question = live(&world, first_life).await;
        live(&world, async |chat| assert_eq!(chat.press(&question, 0).await, None)).await;
        let last_life = async |chat: Chat| {
            assert_eq!(chat.press(&question, 1).await.unwrap(), OVER);
            // The same code, run again, asks nothing and gets the same answer.
            let ticket = chat.send([pay("q")]).await;
            assert_eq!((state(&ticket, "q").await, chat.texts()), ("yes".into(), vec![PAID.into()]));
            assert_eq!(chat.tutur.answer("r", "q").await.choice(), Some("yes"));
            assert_eq!(
                [chat.tutur.answer("r", "x").await, chat.tutur.answer("x", "q").await],
                [Answer::Closed, Answer::Closed]
            );
        };
        live(&world, last_life).await;
        assert_eq!(world.disk.query("SELECT count(*) FROM notes WHERE value LIKE '%Pay%'").unwrap(), 0);
    });
}

#[test]
fn a_reply_that_waited_for_hours_is_not_called_cut_short_or_expired() {
    runtime().block_on(async {
        let world = World::new("telegram", FINAL);
        let first_life = async |chat: Chat| {
            let reply = open_at(&chat.tutur, "r", chat.target()).await;
            type_slowly(&reply, ["Due.".into(), pay("q")], 300_000).await;
            wait(7_200_000).await;
            reply
        };
        let _never_finished = live(&world, first_life).await;
        let second_life = async |chat: Chat| {
            let receipt = outcome(&chat.tutur, "r").await.unwrap();
            assert_eq!((receipt.status(), receipt.reason()), (Status::Interrupted, Some("restarted")));
            chat.say("1", "pay").await;
            wait(5000).await;
            assert_eq!(chat.texts(), ["Due.", PAID]);
        };
        live(&world, second_life).await;
    });
}

#[test]
fn a_crash_between_sending_it_and_recording_that_leaves_it_open_with_the_same_buttons() {
    for channel in CHANNELS {
        runtime().block_on(async {
            let world = World::new(channel, FINAL);
            world.sim.fail_next(&[CallKind::Send], Fault::Slow(Duration::from_secs(9)));
            let first_life = async |chat: Chat| {
                let reply = open_at(&chat.tutur, "r", chat.target()).await;
                reply.push(pay("q")).unwrap();
                reply.hand_over().await.unwrap();
                chat.sim.until(|_| !chat.texts().is_empty()).await;
                chat.last()
            };
            let first_copy = live(&world, first_life).await;
            let second_life = async |chat: Chat| {
                let repeats = usize::from(!matches!(channel, "discord" | "matrix" | "feishu"));
                let receipt = outcome(&chat.tutur, "r").await.unwrap();
                assert_eq!((chat.texts().len(), receipt.uncertain() as usize), (1 + repeats, repeats), "{channel}");
                if first_copy.buttons.is_empty() {
                    chat.say("1", "1").await;
                } else {
                    chat.press(&first_copy, 0).await;
                }
                assert_eq!(chat.tutur.answer("r", "q").await.choice(), Some("yes"));
                wait(10_000).await;
                assert_eq!(chat.last().text.ends_with("✓ Pay"), channel != "whatsapp", "{channel}");
            };
            live(&world, second_life).await;
        });
    }
}

#[test]
fn one_that_expires_while_tutur_is_down_takes_no_press() {
    runtime().block_on(async {
        let world = World::new("telegram", FINAL);
        live(&world, async |chat| drop(chat.send([pay("q")]).await)).await;
        wait(25 * 3_600_000).await;
        let second_life = async |chat: Chat| {
            assert_eq!(chat.press(&chat.last(), 0).await.unwrap(), OVER);
            assert_eq!(chat.tutur.answer("r", "q").await, Answer::Closed);
            wait(5000).await;
            assert_eq!(chat.texts(), [CLOSED]);
        };
        live(&world, second_life).await;
    });
}

#[test]
fn an_answer_that_cannot_be_stored_is_neither_acknowledged_nor_given() {
    runtime().block_on(async {
        let world = World::new("telegram", FINAL);
        let life = async |chat: Chat| {
            let ticket = chat.send([pay("q")]).await;
            refuse_all_writes(&world, true);
            assert_eq!(chat.press(&chat.last(), 0).await.unwrap(), "Your answer could not be saved. Please try again.");
            let mut typed = std::pin::pin!(chat.say("1", "2"));
            assert!(tokio::time::timeout(Duration::from_secs(30), &mut typed).await.is_err());
            assert_eq!(state(&ticket, "q").await, "open");
            refuse_all_writes(&world, false);
            typed.await;
            assert_eq!(state(&ticket, "q").await, "no");
        };
        live(&world, life).await;
    });
}

#[test]
fn a_shutdown_leaves_it_open_for_the_next_start() {
    runtime().block_on(async {
        let world = World::new("telegram", FINAL);
        let first_life = async |chat: Chat| {
            let reply = open_at(&chat.tutur, "r", chat.target()).await;
            type_slowly(&reply, [pay("q")], 5000).await;
            assert_eq!(tokio::join!(reply.answer("q"), chat.tutur.shutdown(Duration::from_secs(60))).0, Answer::Open);
        };
        live(&world, first_life).await;
        let second_life = async |chat: Chat| {
            assert_eq!(chat.texts(), ["Pay the bill?"]);
            let question = chat.last();
            assert_eq!(tokio::join!(chat.tutur.answer("r", "q"), chat.press(&question, 1)).0.choice(), Some("no"));
        };
        live(&world, second_life).await;
    });
}

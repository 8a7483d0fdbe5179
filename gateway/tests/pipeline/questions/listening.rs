//! `receive: true`, through each platform's real adapter.

use super::*;
use crate::restart::World;
use std::time::Duration;
use tutur::channels::CallKind;
use tutur::channels::simulator::{Fault, Said};
use tutur::{Config, ErrorKind};

const RECEIVE: &str = "receive: true, allowFrom: ['*']";

async fn asked(sim: &Simulator, tutur: &Tutur, id: &str) -> (Ticket, Message) {
    let target = Target::new(sim.platform().id(), sim.private_chat()).with_sender(sim.user());
    let reply = open_at(tutur, id, target).await;
    type_slowly(&reply, [pay("q")], 5000).await;
    (reply.hand_over().await.unwrap(), sim.messages(sim.private_chat()).pop().unwrap())
}

/// What an embedder's server does with a webhook.
async fn pass_webhook_on(Rig { sim, tutur, .. }: &Rig) {
    let Some(request) = sim.take_webhook_request("/".parse().unwrap()) else { return };
    let id = sim.platform().id();
    let (channel, inbox) = (tutur.channel(id, None).unwrap(), tutur.inbox(id, None, Rest::default()).unwrap());
    channel.handle_webhook(request).await.unwrap().deliver_to(&inbox).await;
}

#[test]
fn a_message_that_comes_again_does_not_answer_a_later_question() {
    paused(async {
        let rig = Rig::new("whatsapp", RECEIVE);
        let message = Incoming::new("m", rig.sim.address(), rig.sim.user(), "1");
        let inbox = || rig.tutur.inbox("whatsapp", None, Rest::default()).unwrap();
        inbox().deliver_any(message.clone()).await;
        let (ticket, _) = asked(&rig.sim, &rig.tutur, "later").await;
        inbox().deliver_any(message).await;
        rig.sim.user_says(rig.chat, "2");
        pass_webhook_on(&rig).await;
        assert_eq!(state(&ticket, "q").await, "no");
    });
}

#[test]
fn presses_typed_answers_and_stop_are_heard_on_every_platform() {
    for channel in CHANNELS {
        paused(async {
            let rig = Rig::new(channel, RECEIVE);
            let state = async |ticket| {
                pass_webhook_on(&rig).await;
                state(ticket, "q").await
            };
            let (first, question) = asked(&rig.sim, &rig.tutur, "first").await;
            if rig.sim.press(rig.chat, &question, "Pay", rig.sim.user()).is_none() {
                assert!(rig.sim.channel().profile().buttons.is_none());
                rig.sim.user_says(rig.chat, "1");
            }
            assert_eq!(state(&first).await, "yes", "{channel}");

            let (second, question) = asked(&rig.sim, &rig.tutur, "second").await;
            let (third, _) = asked(&rig.sim, &rig.tutur, "third").await;
            // Slack quotes a message with a thread under it.
            let said = Said::new(rig.chat, "not now");
            rig.sim.say(if channel == "slack" { said.in_thread(question.id) } else { said.replying_to(question.id) });
            assert_eq!([state(&second).await, state(&third).await], ["no", "open"], "{channel}");
            rig.sim.user_says(rig.chat, "/stop");
            assert_eq!(state(&third).await, "closed", "{channel}");
        });
    }
}

#[test]
fn a_press_is_acknowledged_while_its_chat_waits_out_a_rate_limit() {
    paused(async {
        let rig = Rig::new("telegram", RECEIVE);
        let (ticket, question) = asked(&rig.sim, &rig.tutur, "r").await;
        rig.sim.fail_next(&[CallKind::Send], Fault::RateLimited(Duration::from_secs(25)));
        let other = rig.open().await;
        other.push("Held up.").unwrap();
        drop(other.finish());
        wait(2000).await;
        let presses =
            [STRANGER, rig.sim.user()].map(|sender| rig.sim.press(rig.chat, &question, "Pay", sender).unwrap());
        wait(1000).await;
        let told = presses.map(|press| rig.sim.acknowledgement(press));
        assert_eq!(told, [Some(Some("This question is for someone else.".into())), Some(None)]);
        assert_eq!((ticket.answer("q").await.choice(), rig.texts()), (Some("yes"), vec!["Pay the bill?".into()]));
        wait(30_000).await;
        assert_eq!(rig.texts(), [PAID, "Held up."]);
    });
}

#[test]
fn an_answer_given_while_tutur_is_down_is_heard_at_the_next_start() {
    for channel in ["telegram", "matrix"] {
        runtime().block_on(async {
            let world = World::new(channel, RECEIVE);
            world.live(async |tutur| drop((asked(&world.sim, &tutur, "r").await, wait(60_000).await))).await;
            world.sim.user_says(world.sim.private_chat(), "2");
            let answer = world.live(async |tutur| tutur.answer("r", "q").await).await;
            assert_eq!(answer.choice(), Some("no"), "{channel}");
        });
    }
}

#[test]
fn while_nothing_listens_a_question_is_text_and_closed() {
    paused(async {
        let rig = Rig::new("telegram", FINAL);
        let reload =
            |settings| rig.tutur.reload(Config::from_json5(&channel_config("telegram", settings)).unwrap()).unwrap();
        let has_buttons = async |id| {
            let (ticket, question) = asked(&rig.sim, &rig.tutur, id).await;
            assert_eq!(state(&ticket, "q").await, if question.buttons.is_empty() { "closed" } else { "open" });
            !question.buttons.is_empty()
        };
        assert!(!has_buttons("at first").await);
        assert_eq!(rig.texts(), ["Pay the bill?\n\n1. Pay\n2. Not now"]);
        reload(RECEIVE);
        assert!(has_buttons("with receive").await);
        assert_eq!(rig.tutur.inbox("telegram", None, Rest::default()).err().unwrap().kind(), ErrorKind::Config);
        reload(FINAL);
        wait(1).await;
        drop(rig.tutur.inbox("telegram", None, Rest::default()).unwrap());
        assert!(!has_buttons("without it").await);
    });
}

//! Buttons and presses on the platforms that acknowledge a press.

use crate::listener::Listener;
use crate::rig::{Rig, kind};
use crate::whole_inbox::{NOT_YOURS, WholeInbox, soon};
use std::time::Duration;
use tokio::time::{Instant, sleep};
use tutur_channels::simulator::{Condition, Fault, Message};
use tutur_channels::*;

on_platforms!(tokio::test, http, [telegram discord slack feishu]:
    buttons_keep_their_style_under_any_kind_of_text,
    a_stranger_is_told_privately,
    an_inbox_that_knows_no_presses_leaves_no_button_waiting,
    buttons_that_break_a_rule_are_refused,
);

on_platforms!(tokio::test(start_paused = true), in_process, [telegram discord slack feishu]:
    a_press_is_acknowledged_behind_a_stalled_inbox_in_a_chat_that_is_over_its_limit,
    what_waited_for_the_inbox_comes_again_after_a_stop,
);

fn choices() -> [Button; 3] {
    let mut buttons = [Button::new("Yes", "a1"), Button::new("&lt;later&gt;", "b2"), Button::new("No", "c3")];
    (buttons[0].style, buttons[2].style) = (ButtonStyle::Primary, ButtonStyle::Danger);
    buttons
}

async fn send(rig: &Rig, address: &Address, content: &Rendered, buttons: &[Button]) -> Outcome {
    let key = rig.key();
    let mut message = Outgoing::new(address, content, &key);
    message.buttons = Some(buttons);
    rig.channel.send(message).await
}

async fn ask(rig: &Rig, address: &Address) -> Message {
    send(rig, address, &rig.render("Deploy?"), &choices()).await.unwrap();
    rig.simulator.messages(address.chat()).pop().unwrap()
}

async fn buttons_keep_their_style_under_any_kind_of_text(rig: Rig) {
    for (plain, rich) in [(false, false), (true, false), (false, rig.profile.rich_messages)] {
        let mut options = RenderOptions::default();
        (options.plain, options.rich) = (plain, rich);
        let content = rig.profile.dialect.render("Run `a && b < *c*` **now**, `@here`?", options);
        let id = send(&rig, &rig.chat, &content, &choices()).await.unwrap().id().unwrap().clone();
        let shown = rig.last();
        assert_eq!(shown.text.replace('\u{2060}', ""), "Run a && b < *c* now, @here?");
        assert_eq!((shown.rich, shown.pings, &shown.buttons[..]), (rich, false, &choices()[..]), "{options:?}");
        for buttons in [&choices()[..1], &[]] {
            let mut edit = Outgoing::new(&rig.chat, &content, "edit");
            edit.buttons = Some(buttons);
            rig.channel.edit(&id, edit).await.unwrap();
            assert_eq!((rig.last().rich, &rig.last().buttons[..]), (rich, buttons));
        }
    }
}

async fn a_stranger_is_told_privately(rig: Rig) {
    let (mut inbox, stranger) = (WholeInbox::start(&rig).await, if rig.id == "slack" { "U0OTHER" } else { "77" });
    for place in [rig.chat.clone(), rig.in_thread()] {
        let question = ask(&rig, &place).await;
        for (sender, line) in [(stranger, Some(NOT_YOURS)), (rig.simulator.user(), None)] {
            let number = rig.simulator.press(place.chat(), &question, "No", sender).unwrap();
            let press = inbox.next_press().await;
            assert_eq!((press.sender(), press.token()), (sender, "c3"));
            assert_eq!(press.username(), (!rig.is(&["slack", "feishu"])).then_some(&*format!("user{sender}")));
            let is_told = |told: Option<String>| told.map(|it| it.replace('\u{2060}', "")).as_deref() == line;
            soon(rig.simulator.until(|it| it.acknowledgement(number).is_some_and(is_told))).await;
        }
        assert_eq!(rig.simulator.messages(place.chat()), [question]);
    }
}

async fn an_inbox_that_knows_no_presses_leaves_no_button_waiting(rig: Rig) {
    let mut listener = Listener::start(&rig).await;
    let number =
        rig.simulator.press(rig.chat.chat(), &ask(&rig, &rig.chat).await, "Yes", rig.simulator.user()).unwrap();
    soon(rig.simulator.until(|it| it.acknowledgement(number) == Some(None))).await;
    rig.simulator.user_says(rig.chat.chat(), "next");
    assert_eq!(listener.next().await.text(), "next");
}

async fn buttons_that_break_a_rule_are_refused(rig: Rig) {
    let (content, limits) = (rig.render("Deploy?"), rig.profile.buttons.unwrap());
    // A Feishu card takes more buttons than any question has.
    let most = if rig.id == "feishu" { 100 } else { limits.count };
    let too_many = Vec::from_iter((0..=most).map(|n| Button::new("a", n.to_string())));
    // Delivery sends a numbered list after either.
    let refused = if rig.id == "discord" { FailureKind::Permanent("refused") } else { FailureKind::Markup };
    assert_eq!(kind(send(&rig, &rig.chat, &content, &too_many).await), refused);
    rig.simulator.turn_on(Condition::NoButtons);
    assert_eq!(kind(send(&rig, &rig.chat, &content, &choices()).await), refused);
    assert_eq!(rig.texts(), [""; 0]);
}

async fn a_press_is_acknowledged_behind_a_stalled_inbox_in_a_chat_that_is_over_its_limit(rig: Rig) {
    let (mut inbox, chat) = (WholeInbox::start(&rig).await, rig.chat.chat());
    let question = ask(&rig, &rig.chat).await;
    rig.simulator.fail_next(&[CallKind::Send], Fault::RateLimited(Duration::from_secs(600)));
    rig.send("Too fast").await.unwrap_err();
    let stall = inbox.stall().await;
    for round in 0..3 {
        (0..20).for_each(|number| drop(rig.simulator.user_says(chat, &(round * 20 + number).to_string())));
        sleep(Duration::from_millis(20_100)).await;
        let (number, at) = (rig.simulator.press(chat, &question, "Yes", rig.simulator.user()).unwrap(), Instant::now());
        soon(rig.simulator.until(|it| it.acknowledgement(number).is_some())).await;
        assert!(at.elapsed() <= Duration::from_secs(2), "{:?}", at.elapsed());
    }
    drop(stall);
    for number in 0..60 {
        assert_eq!(inbox.next().await.text(), number.to_string());
    }
    assert!(rig.simulator.sessions() <= 1, "the connection was kept alive");
}

async fn what_waited_for_the_inbox_comes_again_after_a_stop(rig: Rig) {
    let (mut inbox, chat) = (WholeInbox::start(&rig).await, rig.chat.chat());
    rig.simulator.user_says(chat, "taken");
    inbox.next().await;
    let _stall = inbox.stall().await;
    for text in ["first", "second"] {
        rig.simulator.user_says(chat, text);
        sleep(Duration::from_secs(5)).await;
    }
    drop(inbox);
    let mut inbox = WholeInbox::start(&rig).await;
    assert_eq!([inbox.next().await.text(), inbox.next().await.text()], ["first", "second"]);
}

#[tokio::test]
async fn a_slack_stream_that_has_ended_can_be_given_buttons() {
    let rig = Rig::http("slack").await;
    let (address, content, buttons) = (rig.simulator.address(), rig.render("Deploy?"), choices());
    let id = rig.channel.start_stream(&address, "Deploy").await.unwrap().id().unwrap().clone();
    rig.channel.stop_stream(&address, &id, "?").await.unwrap();
    let mut edit = Outgoing::new(&address, &content, "a");
    edit.buttons = Some(&buttons);
    rig.channel.edit(&id, edit).await.unwrap();
    assert_eq!((&*rig.last().text, &rig.last().buttons[..]), ("Deploy?", &buttons[..]));
}

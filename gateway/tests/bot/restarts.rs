use crate::{OPENING, Scene};
use tutur::channels::simulator::Disconnect;

#[tokio::test]
async fn history_reasoning_and_the_cursor_survive() {
    let mut scene = Scene::start("matrix").await;
    scene.command("/reasoning on", "a message of its own").await;
    scene.exchange(&["One?"], "One.").await;
    scene.gateway.stop().await;
    scene.platform.disconnect(Disconnect::Abrupt);

    // With no cursor, Matrix would take this for the room's past.
    scene.say("Two?").await;
    scene.gateway.restart().await;
    scene.model.asked(&["One?", "One.", "Two?"]).await.finish("<think>Goats.</think>Two.").await;
    scene.sees("Two.").await;
    let chat = scene.chat();
    assert!(chat.len() == 4 && chat[2].contains("Goats."), "{chat:?}");
}

#[tokio::test]
async fn discords_session_is_resumed_by_the_next_process_unless_it_has_ended() {
    let mut scene = Scene::start("discord").await;
    scene.exchange(&["One?"], "One.").await;
    scene.gateway.stop().await;
    scene.platform.disconnect(Disconnect::Abrupt);
    scene.say("Two?").await;
    scene.gateway.restart().await;
    scene.model.asked(&["One?", "One.", "Two?"]).await.finish("Two.").await;
    scene.sees("Two.").await;
    scene.gateway.stop().await;

    // A gateway with another outbox starts a session of its own, which ends the stored one.
    scene.platform.disconnect(Disconnect::Abrupt);
    let other = crate::Gateway::start(scene.config.clone()).await;
    scene.platform.listening().await;
    drop(other);
    scene.crash().await;
    scene.exchange(&["One?", "One.", "Two?", "Two.", "Three?"], "Three.").await;
    assert_eq!(scene.chat(), ["One.", "Two.", "Three."]);
}

#[tokio::test]
async fn accepted_messages_are_answered_once_and_in_order_after_a_kill() {
    let mut scene = Scene::start("whatsapp").await;
    scene.say("/stop").await;
    scene.sees("nothing to stop").await;
    for text in ["One?", "Two?"] {
        scene.platform.user_says(scene.platform.private_chat(), text);
    }
    let webhook = scene.platform.take_webhook();
    assert_eq!(scene.post(&webhook).await.status(), 200);
    let _unanswered = scene.model.asked(&["One?"]).await;

    scene.gateway.restart().await;
    assert_eq!(scene.post(&webhook).await.status(), 200);
    scene.model.asked(&["One?"]).await.finish("One.").await;
    scene.model.asked(&["One?", "One.", "Two?"]).await.finish("Two.").await;
    scene.sees("Two.").await;
    scene.gateway.stop().await;

    scene.gateway.restart().await;
    assert_eq!(scene.post(&webhook).await.status(), 200);
    scene.exchange(&["One?", "One.", "Two?", "Two.", "Three?"], "Three.").await;
    assert_eq!(scene.chat()[1..], ["One.", "Two.", "Three."]);
}

#[tokio::test]
async fn a_stop_that_is_delivered_again_stops_no_later_turn() {
    let mut scene = Scene::start("whatsapp").await;
    scene.platform.user_says(scene.platform.private_chat(), "/stop");
    let stop = scene.platform.take_webhook();
    scene.post(&stop).await;
    scene.sees("nothing to stop").await;
    scene.gateway.stop().await;

    scene.gateway.restart().await;
    scene.say("One?").await;
    let request = scene.model.request().await;
    assert_eq!(scene.post(&stop).await.status(), 200);
    request.finish("One.").await;
    scene.sees("One.").await;
    assert_eq!(scene.chat().len(), 2);
}

#[tokio::test]
async fn an_answer_that_was_showing_at_a_kill_is_cut_short_and_not_asked_for_again() {
    let mut scene = Scene::start("matrix").await;
    scene.reconfigure(|config| config["channels"]["matrix"]["streamMode"] = "partial".into()).await;
    let _unfinished = scene.begin("When?").await;
    scene.gateway.restart().await;
    scene.sees("(cut short)").await;
    scene.exchange(&["Hello?"], "Hello.").await;
    assert_eq!(scene.chat(), [OPENING.trim(), "(cut short)", "Hello."]);
}

#[tokio::test]
async fn sigterm_finishes_the_turn_and_leaves_the_queue_to_the_next_start() {
    let mut scene = Scene::start("whatsapp").await;
    scene.say("One?").await;
    let request = scene.model.request().await;
    scene.say("Two?").await;
    scene.gateway.signal("TERM");
    scene.gateway.logged("stopping").await;
    request.finish("One.").await;
    assert!(scene.gateway.exited().await.success());
    assert_eq!(scene.chat(), ["One."]);

    scene.gateway.restart().await;
    scene.model.asked(&["One?", "One.", "Two?"]).await.finish("Two.").await;
    scene.sees("Two.").await;
}

#[tokio::test]
async fn a_question_that_every_shutdown_cuts_off_ends_in_a_notice() {
    let mut scene = Scene::start("whatsapp").await;
    scene.gateway.restart_with(&["--grace", "0"]).await;
    scene.say("One?").await;
    for _ in 0..3 {
        let _unanswered = scene.model.asked(&["One?"]).await;
        scene.gateway.stop().await;
        scene.gateway.restart_with(&["--grace", "0"]).await;
    }
    scene.sees("restarted before I could answer").await;
    assert_eq!(scene.chat().len(), 1);
}

//! Which messages make a turn: `whileBusy`, `debounceMs`, albums, split pastes and edits.

use crate::{OPENING, Scene, on_platforms};
use serde_json::{Value, json};

async fn scene_with(key: &str, value: Value) -> Scene {
    Scene::start_with("telegram", |config| config["channels"]["telegram"][key] = value).await
}

#[tokio::test]
async fn collect_gives_all_that_came_during_a_turn_one_turn() {
    let scene = scene_with("whileBusy", json!("collect")).await;
    scene.say("One?").await;
    let first = scene.model.asked(&["One?"]).await;
    scene.say("Two?").await;
    scene.say("Three?").await;
    scene.caught_up().await;
    first.finish("One.").await;
    scene.model.asked(&["One?", "One.", "Two?\n\nThree?"]).await.finish("Both.").await;
    scene.sees("Both.").await;
    assert_eq!(scene.chat(), ["One.", "Both."]);
}

#[tokio::test]
async fn interrupt_stops_the_turn_and_starts_again_with_all() {
    let scene = scene_with("whileBusy", json!("interrupt")).await;
    let first = scene.begin("When is the ferry?").await;
    scene.say("To the island, I mean").await;
    first.closed().await;
    let both = "When is the ferry?\n\nTo the island, I mean";
    scene.model.asked(&[both]).await.finish("At ten.").await;
    scene.sees("At ten.").await;
    scene.exchange(&[both, "At ten.", "Thanks"], "Welcome.").await;
}

#[tokio::test]
async fn messages_that_wait_out_a_debounce_are_one_turn_even_across_a_kill() {
    let mut scene = scene_with("debounceMs", json!(600_000)).await;
    scene.say("Hi").await;
    scene.say("When is the ferry?").await;
    scene.caught_up().await;
    scene.crash().await;
    scene.caught_up().await;
    scene.reconfigure(|config| config["channels"]["telegram"]["debounceMs"] = json!(1)).await;
    scene.model.asked(&["Hi\n\nWhen is the ferry?"]).await.finish("At nine.").await;
    scene.sees("At nine.").await;
}

#[tokio::test]
async fn a_paste_that_the_app_split_is_one_turn() {
    let scene = Scene::start("telegram").await;
    let start = "A long line of a log.\n".repeat(186);
    scene.say(start.trim_end()).await;
    scene.say("Its end.").await;
    scene.model.asked(&[&format!("{start}Its end.")]).await.finish("Read.").await;
    scene.sees("Read.").await;
}

async fn an_album_is_one_turn(channel: &str) {
    let scene = Scene::with_agent(channel, |_| {}).await;
    let picture = |caption, data| scene.said(caption).with_file("a.jpg", "image/jpeg", data).in_album("7");
    scene.platform.say(picture("Which is better?", "one"));
    scene.tell(picture("", "two")).await;
    let request = scene.model.request().await;
    let data: Vec<_> = request.body["attachments"].as_array().unwrap().iter().map(|file| &file["data"]).collect();
    assert_eq!((&request.body["text"], data), (&json!("Which is better?"), vec![&json!("b25l"), &json!("dHdv")]));
}
// On the others, an album is one message.
on_platforms!(an_album_is_one_turn: telegram whatsapp matrix);

#[tokio::test]
async fn in_a_group_an_album_needs_to_name_the_bot_only_once() {
    let scene = Scene::with_agent("telegram", |_| {}).await;
    let picture = |caption| {
        let said = tutur::channels::simulator::Said::new(scene.platform.group(), caption);
        said.with_file("a.jpg", "image/jpeg", "data").in_album("7")
    };
    scene.platform.say(picture("Which is better?").mentioning_bot());
    scene.platform.say(picture(""));
    assert_eq!(scene.model.request().await.body["attachments"].as_array().unwrap().len(), 2);
}

async fn an_edit_of_the_latest_question_is_answered_in_its_place(channel: &str) {
    let scene = Scene::with_agent(channel, |_| {}).await;
    let question = scene.tell(scene.said("When is the fairy?")).await;
    let first = scene.model.request().await;
    assert_eq!(first.body.get("edited"), None);
    first.reply("Which fairy?").await;
    scene.sees("Which fairy?").await;

    scene.tell(scene.said("When is the ferry?").editing(question)).await;
    let second = scene.model.request().await;
    let asked = ["text", "edited", "history"].map(|field| second.body[field].clone());
    assert_eq!(asked, [json!("When is the ferry?"), json!(true), json!([])]);
    second.reply("At nine.").await;
    scene.sees("At nine.").await;
}
// WhatsApp's Cloud API does not pass edits on.
on_platforms!(an_edit_of_the_latest_question_is_answered_in_its_place: telegram discord slack signal matrix msteams);

#[tokio::test]
async fn an_edit_changes_a_waiting_message_restarts_a_running_turn_and_leaves_an_older_one_alone() {
    let scene = Scene::start("telegram").await;
    let first = scene.tell(scene.said("Wan?")).await;
    let outdated = scene.model.asked(&["Wan?"]).await;
    let second = scene.tell(scene.said("Too?")).await;
    scene.tell(scene.said("Two?").editing(second)).await;
    scene.tell(scene.said("One?").editing(&first)).await;
    outdated.closed().await;
    scene.model.asked(&["One?"]).await.finish("One.").await;
    scene.model.asked(&["One?", "One.", "Two?"]).await.finish("Two.").await;
    scene.sees("Two.").await;

    scene.tell(scene.said("Zero?").editing(first)).await;
    scene.exchange(&["One?", "One.", "Two?", "Two.", "Three?"], "Three.").await;
    assert_eq!(scene.chat(), ["One.", "Two.", "Three."]);
}

#[tokio::test]
async fn a_message_can_be_edited_back_and_forth() {
    let scene = Scene::start("telegram").await;
    let question = scene.tell(scene.said("Tea?")).await;
    scene.model.asked(&["Tea?"]).await.finish("Yes.").await;
    scene.sees("Yes.").await;
    for (text, answer) in [("Coffee?", "One."), ("Tea?", "Two."), ("Coffee?", "Three.")] {
        scene.tell(scene.said(text).editing(&question)).await;
        scene.model.asked(&[text]).await.finish(answer).await;
        scene.sees(answer).await;
    }
}

#[tokio::test]
async fn after_a_kill_a_turn_that_had_begun_keeps_its_own_messages_and_takes_no_others() {
    let mut scene = Scene::start("telegram").await;
    let start = "A long line of a log.\n".repeat(186);
    scene.say(start.trim_end()).await;
    let end = scene.tell(scene.said("Wan?")).await;
    let outdated = scene.model.request().await;
    scene.say("Two?").await;
    scene.tell(scene.said("One?").editing(end)).await;
    outdated.closed().await;
    let mut request = scene.model.asked(&[&format!("{start}One?")]).await;
    request.delta("content", OPENING).await;
    scene.sees("north pier").await;
    scene.crash().await;
    scene.model.asked(&["Two?"]).await.finish("Two.").await;
}

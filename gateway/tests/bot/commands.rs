use crate::{OPENING, Scene};
use tutur::channels::simulator::Said;

const THOUGHT: &str = "The timetable is on the wall, so let me count the goats first ";

#[tokio::test]
async fn reasoning_streams_in_telegrams_preview_and_only_the_answer_stays() {
    let scene = Scene::start("telegram").await;
    scene.command("/reasoning stream", "shows live").await;
    scene.say("How many?").await;
    let mut request = scene.model.request().await;
    request.delta("reasoning_content", THOUGHT).await;
    scene.sees("count the goats").await;
    request.finish("Seven.").await;
    scene.sees("Seven.").await;

    // The next turn begins only when this one is over.
    scene.say("Sure?").await;
    let _next = scene.model.asked(&["How many?", "Seven.", "Sure?"]).await;
    assert_eq!(scene.chat()[1..], ["Seven."]);
}

#[tokio::test]
async fn a_reasoning_choice_belongs_to_its_conversation_and_outlives_new() {
    let scene = Scene::start("signal").await;
    let answer = async |said: Said, chat: &str| {
        scene.tell(said).await;
        scene.model.request().await.finish(&format!("<think>{THOUGHT}</think>Seven.")).await;
        scene.sees_in(chat, "Seven.").await;
        scene.platform.texts(chat).iter().filter(|text| text.contains("goats")).count()
    };
    let (chat, group) = (scene.platform.private_chat(), scene.platform.group());
    scene.command("/reasoning on", "a message of its own").await;
    scene.command("/new", "new conversation").await;
    assert_eq!(answer(Said::new(chat, "How many?"), chat).await, 1);
    assert_eq!(answer(Said::new(group, "How many?").mentioning_bot(), group).await, 0);

    scene.command("/reasoning loudly", "before the answer. Choose with").await;
    scene.command("/reasoning stream", "no live preview").await;
    scene.command("/reasoning off", "Reasoning is hidden.").await;
    assert_eq!(answer(Said::new(chat, "How many?"), chat).await, 1);
}

#[tokio::test]
async fn stop_overtakes_the_queue_closes_the_request_and_keeps_what_was_written() {
    let scene = Scene::start("telegram").await;
    let request = scene.begin("When?").await;
    scene.say("Never mind this one").await;
    scene.command("/stop", "Stopped, and dropped the message").await;
    request.closed().await;
    scene.command("/stop", "nothing to stop").await;
    scene.exchange(&["When?", OPENING.trim(), "Thanks"], "Welcome.").await;
    assert!(scene.chat()[0].starts_with("The ferry leaves"));
    assert_eq!(scene.chat().len(), 4);
}

#[tokio::test]
async fn new_forgets_and_help_lists_and_other_commands_reach_the_model() {
    let scene = Scene::start("telegram").await;
    scene.exchange(&["One?"], "One.").await;
    scene.command("/help", "/reasoning off, on or stream").await;
    scene.exchange(&["One?", "One.", "/weather"], "Rain.").await;
    scene.command("/new", "new conversation").await;
    scene.exchange(&["Two?"], "Two.").await;
}

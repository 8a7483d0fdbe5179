use crate::support::eventually;
use crate::{OPENING, Scene};
use serde_json::json;
use tutur::channels::simulator::Said;

/// The start of the answer shows while the model is still writing, in a preview or as a block.
async fn streams_an_answer(channel: &str, has_preview: bool) {
    let scene = Scene::start_with(channel, |config| {
        let account = &mut config["channels"][channel];
        if has_preview {
            account["streamMode"] = json!("partial");
        } else {
            account["blockStreaming"] = json!(true);
            account["blockStreamingChunk"] = json!({ "minChars": 20 });
            account["blockStreamingCoalesce"] = json!("off");
        }
    })
    .await;
    scene.say("When is the ferry to 猫島?").await;
    let mut request = scene.model.asked(&["When is the ferry to 猫島?"]).await;
    request.delta("content", &format!("{OPENING}**sharp**.\n\nBring a coat, since\n")).await;
    scene.sees("north pier").await;
    request.finish("it rains.").await;
    scene.sees("it rains.").await;
    assert_eq!(scene.chat().join("\n\n"), format!("{OPENING}sharp.\n\nBring a coat, since\nit rains."));
    assert_eq!(scene.chat().len(), if has_preview { 1 } else { 2 });

    let (group, thread) = (scene.platform.group(), scene.platform.thread());
    if channel != "whatsapp" {
        let said = |text| thread.into_iter().fold(Said::new(group, text), Said::in_thread);
        scene.tell(said("Lunch, anyone?")).await;
        scene.tell(said("And in winter?").mentioning_bot()).await;
        scene.model.asked_in_group(&["And in winter?"]).await.finish("At ten.").await;
        scene.sees_in(group, "At ten.").await;
        let threads: Vec<_> = scene.platform.messages(group).into_iter().map(|message| message.thread).collect();
        assert_eq!(threads, [thread.map(str::to_owned)]);
    }
}

#[tokio::test]
async fn telegram() {
    streams_an_answer("telegram", true).await;
}

#[tokio::test]
async fn discord() {
    streams_an_answer("discord", true).await;
}

#[tokio::test]
async fn slack() {
    streams_an_answer("slack", true).await;
}

#[tokio::test]
async fn matrix() {
    streams_an_answer("matrix", true).await;
}

#[tokio::test]
async fn feishu() {
    streams_an_answer("feishu", true).await;
}

#[tokio::test]
async fn msteams() {
    streams_an_answer("msteams", true).await;
}

#[tokio::test]
async fn an_unprompted_reply_goes_to_a_teams_chats_own_address_after_a_restart() {
    let mut scene = Scene::start("msteams").await;
    scene.exchange(&["Hello?"], "Yes.").await;
    scene.crash().await;
    let (sender, paths) = std::sync::mpsc::channel();
    scene.platform.observe_requests(move |request| drop(sender.send(request.url.path().to_owned())));
    let post = crate::client().post(scene.gateway.url("/v1/replies"));
    post.query(&[("channel", "msteams"), ("to", scene.platform.private_chat())]).body("News.").send().await.unwrap();
    scene.sees("News.").await;
    let calls: Vec<_> = paths.try_iter().filter(|path| path.contains("/v3/")).collect();
    assert!(!calls.is_empty() && calls.iter().all(|path| path.starts_with("/amer/")), "{calls:?}");
}

#[tokio::test]
async fn a_teams_webhook_is_put_off_while_the_signing_keys_are_out_of_reach() {
    let scene = Scene::start("msteams").await;
    scene.platform.down_for(std::time::Duration::from_secs(600));
    let (head, body) = scene.platform.take_webhook_request(Default::default()).unwrap().into_parts();
    let post = || crate::client().post(scene.gateway.url("/v1/webhooks/msteams/default")).body(body.clone());
    assert_eq!(post().send().await.unwrap().status(), 401);
    assert_eq!(post().headers(head.headers).send().await.unwrap().status(), 503);
}

#[tokio::test]
async fn signal() {
    streams_an_answer("signal", false).await;
}

#[tokio::test]
async fn whatsapp() {
    streams_an_answer("whatsapp", false).await;
}

#[tokio::test]
async fn a_conversation_takes_one_turn_at_a_time_and_holds_up_no_other() {
    let scene = Scene::start("telegram").await;
    let (chat, group) = (scene.platform.private_chat(), scene.platform.group());
    scene.say("First?").await;
    let first = scene.model.asked(&["First?"]).await;
    eventually("typing before the model's first byte", async || scene.platform.is_typing(chat).then_some(())).await;

    scene.say("Second?").await;
    scene.tell(Said::new(group, "Elsewhere?").mentioning_bot()).await;
    scene.model.asked_in_group(&["Elsewhere?"]).await.finish("There.").await;
    scene.sees_in(group, "There.").await;

    first.finish("One.").await;
    scene.model.asked(&["First?", "One.", "Second?"]).await.finish("Two.").await;
    scene.sees("Two.").await;
    assert_eq!(scene.chat(), ["One.", "Two."]);
}

#[tokio::test]
async fn a_full_queue_is_told_once_and_stop_clears_it() {
    let scene = Scene::start("whatsapp").await;
    scene.say("First?").await;
    let first = scene.model.request().await;
    for number in 0..13 {
        scene.say(&format!("Question {number}")).await;
    }
    scene.sees("Too many messages").await;
    scene.command("/stop", "dropped the 10 messages").await;
    first.closed().await;
    scene.exchange(&["Still there?"], "Yes.").await;
    assert_eq!(scene.chat().len(), 3);
}

#[tokio::test]
async fn a_command_in_a_group_that_names_no_bot_is_answered_only_if_it_is_ours() {
    let scene = Scene::start("discord").await;
    let group = scene.platform.group();
    for said in
        [Said::new(group, "/shrug oh well"), Said::new(group, "/help"), Said::new(group, "/own").mentioning_bot()]
    {
        scene.tell(said).await;
    }
    scene.model.asked_in_group(&["/own"]).await.finish("Done.").await;
    scene.sees_in(group, "Done.").await;
    assert!(scene.platform.texts(group)[0].contains("/new starts"));
}

#[tokio::test]
async fn each_mention_in_a_slack_channel_starts_a_thread_unless_quoting_is_off() {
    for (mode, second_asked) in [("first", &["Two?"][..]), ("off", &["One?", "Yes.", "Two?"])] {
        let scene = Scene::start_with("slack", |config| config["channels"]["slack"]["replyToMode"] = json!(mode)).await;
        let (group, mut expected) = (scene.platform.group(), Vec::new());
        for (asked, answer) in [(&["One?"][..], "Yes."), (second_asked, "No.")] {
            let question = scene.platform.say(Said::new(group, asked[asked.len() - 1]).mentioning_bot());
            expected.push(Some(question).filter(|_| mode != "off"));
            scene.model.asked_in_group(asked).await.finish(answer).await;
            eventually("the answer", async || (scene.platform.messages(group).len() == expected.len()).then_some(()))
                .await;
        }
        let threads: Vec<_> = scene.platform.messages(group).into_iter().map(|message| message.thread).collect();
        assert_eq!(threads, expected);
    }
}

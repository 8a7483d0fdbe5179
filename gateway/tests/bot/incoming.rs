//! What users send besides text reaches the backend, or gets a notice.

use crate::{Scene, backend, on_platforms};
use serde_json::{Value, json};
use tutur::channels::simulator::Said;

fn bill(scene: &Scene, caption: &str) -> Said {
    scene.said(caption).with_file("bill.pdf", "application/pdf", "%PDF")
}

async fn a_file_is_passed_on_and_the_history_keeps_a_note_of_it(channel: &str) {
    let scene = Scene::with_agent(channel, |_| {}).await;
    scene.tell(bill(&scene, "Pay this")).await;
    let request = scene.model.request().await;
    assert_eq!(request.body["text"], "Pay this");
    assert_eq!(
        request.body["attachments"],
        json!([{ "name": "bill.pdf", "type": "application/pdf", "data": "JVBERg==" }])
    );
    assert!(!request.body.to_string().contains("127.0.0.1"), "{}", request.body);
    request.reply("Paid.").await;
    scene.sees("Paid.").await;

    scene.say("Thanks").await;
    let request = scene.model.request().await;
    assert_eq!(request.body["history"][0]["content"], "Pay this\n[Attached: bill.pdf, application/pdf]");
    assert_eq!(request.body.get("attachments"), None);
}
on_platforms!(a_file_is_passed_on_and_the_history_keeps_a_note_of_it);

async fn a_voice_note_to_a_bot_that_reads_only_text_gets_a_notice(channel: &str) {
    let scene = Scene::start(channel).await;
    scene.tell(scene.said("").with_file("voice.ogg", "audio/ogg", "OggS")).await;
    scene.sees("I can only read text").await;
    scene.exchange(&["Hello?"], "Hello.").await;
    assert_eq!(scene.chat().len(), 2);
}
on_platforms!(a_voice_note_to_a_bot_that_reads_only_text_gets_a_notice);

async fn a_file_over_the_limit_gets_a_notice_and_its_caption_an_answer(channel: &str) {
    let scene = Scene::with_agent(channel, |config| config["gateway"]["limits"]["mediaBytes"] = json!(2048)).await;
    scene.tell(scene.said("Read this").with_file("book.pdf", "application/pdf", vec![7; 2049])).await;
    let request = scene.model.request().await;
    assert_eq!((&request.body["text"], request.body.get("attachments")), (&json!("Read this"), None));
    request.reply("I cannot.").await;
    scene.sees("I cannot.").await;
    assert_eq!(scene.chat(), ["⚠️ book.pdf is too large for me.", "I cannot."]);
}
on_platforms!(a_file_over_the_limit_gets_a_notice_and_its_caption_an_answer);

/// A WhatsApp webhook states no size.
#[tokio::test]
async fn a_file_that_is_larger_than_expected_is_passed_on() {
    let scene = Scene::with_agent("whatsapp", |_| {}).await;
    scene.tell(scene.said("").with_file("book.pdf", "application/pdf", vec![7; 4_500_000])).await;
    assert_eq!(scene.model.request().await.body["attachments"][0]["data"].as_str().map(str::len), Some(6_000_000));
}

#[tokio::test]
async fn a_model_is_told_of_a_file_that_its_api_has_no_form_for() {
    let scene = Scene::start_with("telegram", |config| backend(config)["attachments"] = json!(true)).await;
    scene.tell(scene.said("Open this").with_file("a.zip", "application/zip", "PK")).await;
    let asked = "Open this\n[Attached, but not available to you: a.zip, application/zip]";
    scene.model.asked(&[asked]).await.finish("I cannot.").await;
    scene.sees("I cannot.").await;
    assert_eq!(scene.chat(), ["⚠️ The model cannot read a.zip.", "I cannot."]);
}

#[tokio::test]
async fn a_strangers_file_is_not_fetched() {
    let scene = Scene::with_agent("telegram", |_| {}).await;
    let (fetches, fetched) = std::sync::mpsc::channel();
    scene.platform.observe_requests(move |request| {
        if request.url.path().ends_with("/getFile") {
            fetches.send(()).unwrap();
        }
    });
    scene.tell(bill(&scene, "Theirs").by("999")).await;
    scene.tell(bill(&scene, "Mine")).await;
    assert_eq!(scene.model.request().await.body["text"], "Mine");
    assert_eq!(fetched.try_iter().count(), 1);
}

async fn a_reply_brings_the_text_that_it_quotes(channel: &str) {
    let scene = Scene::with_agent(channel, |_| {}).await;
    scene.say("Greet me").await;
    scene.model.request().await.reply("Selamat pagi").await;
    scene.sees("Selamat pagi").await;
    let greeting = scene.platform.messages(scene.platform.private_chat()).remove(0).id;
    let said = scene.said("translate this");
    scene.tell(if channel == "slack" { said.in_thread(greeting) } else { said.replying_to(greeting) }).await;
    let request = scene.model.request().await;
    assert_eq!([&request.body["text"], &request.body["quote"]["text"]], ["translate this", "Selamat pagi"]);
}
on_platforms!(a_reply_brings_the_text_that_it_quotes);

#[tokio::test]
async fn a_model_gets_a_quoted_message_with_its_file() {
    let scene = Scene::start_with("telegram", |config| backend(config)["attachments"] = json!(true)).await;
    let group = scene.platform.group();
    let theirs = scene.tell(Said::new(group, "Kucing saya").by("999").with_file("a.jpg", "image/jpeg", "cat")).await;
    scene.tell(Said::new(group, "translate this").replying_to(theirs).mentioning_bot()).await;
    let asked = scene.model.request().await.body["messages"].to_string();
    assert!(asked.contains(r"> Kucing saya\n\ntranslate this") && asked.contains("base64,Y2F0"), "{asked}");
}

async fn a_hidden_link_comes_with_its_address(channel: &str) {
    let scene = Scene::with_agent(channel, |_| {}).await;
    scene.tell(scene.said("Summarise this post").linking("post", "https://example.org/a")).await;
    let text = scene.model.request().await.body["text"].take();
    assert!(
        ["Summarise this", "post", "https://example.org/a"].iter().all(|it| text.to_string().contains(it)),
        "{text}"
    );
}
// The others have no hidden links.
on_platforms!(a_hidden_link_comes_with_its_address: telegram discord slack matrix msteams feishu);

async fn the_backend_is_told_who_writes(channel: &str) {
    let scene = Scene::with_agent(channel, |_| {}).await;
    scene.tell(scene.said("Halo").named("Sari", "id")).await;
    let sender = scene.model.request().await.body["sender"].take();
    let language = if ["telegram", "slack", "msteams"].contains(&channel) { json!("id") } else { Value::Null };
    assert_eq!(
        [&sender["id"], &sender["name"], &sender["language"]],
        [&json!(scene.platform.user()), &json!("Sari"), &language]
    );
}
on_platforms!(the_backend_is_told_who_writes);

#[tokio::test]
async fn a_model_can_tell_two_people_in_a_group_apart() {
    let scene =
        Scene::start_with("telegram", |config| config["channels"]["telegram"]["allowFrom"] = json!(["*"])).await;
    let group = scene.platform.group();
    scene.tell(Said::new(group, "I take tea").by("71").named("Sari", "id").mentioning_bot()).await;
    scene.model.request().await.finish("Noted.").await;
    scene.tell(Said::new(group, "I take coffee").by("72").named("Budi", "id").mentioning_bot()).await;
    let messages = scene.model.request().await.body["messages"].take();
    let said = [0, 2].map(|at| messages[at]["content"].as_str().unwrap());
    assert!(said[0].starts_with("[Sari #") && said[1].starts_with("[Budi #"), "{said:?}");
}

#[tokio::test]
async fn the_conversation_keeps_its_id_across_a_kill_and_changes_it_at_new() {
    let mut scene = Scene::with_agent("whatsapp", |_| {}).await;
    let id_of_turn = async |scene: &Scene, text: &str| {
        scene.say(text).await;
        let mut request = scene.model.request().await;
        let id = request.body["conversation"].take();
        request.reply(text).await;
        scene.sees(text).await;
        id.as_str().unwrap().to_owned()
    };
    let first = id_of_turn(&scene, "One").await;
    scene.command("/help", "/new").await;
    scene.crash().await;
    assert_eq!(id_of_turn(&scene, "Two").await, first);
    scene.command("/new", "new conversation").await;
    assert_ne!(id_of_turn(&scene, "One").await, first);
}

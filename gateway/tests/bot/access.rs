use crate::model::Model;
use crate::support::{eventually, simulator};
use crate::{Scene, backend};
use serde_json::json;
use tutur::channels::simulator::Said;

#[tokio::test]
async fn nobody_is_answered_until_the_logged_line_is_added() {
    let mut scene = Scene::start_with("telegram", |config| {
        config["channels"]["telegram"].as_object_mut().unwrap().remove("allowFrom");
    })
    .await;
    for text in ["Hello\nERROR forged", "/help", "/stop"] {
        scene.say(text).await;
    }
    scene.tell(Said::new("777", "Me too").by("777")).await;
    scene.gateway.logged(r#"allowFrom: ["777"]"#).await;
    let log = scene.gateway.log();
    let mut lines = log.lines().filter_map(|line| line.split_once("under channels.telegram: allowFrom: "));
    let list = serde_json::from_str(lines.next().unwrap().1).unwrap();
    assert_eq!(lines.count(), 1, "each sender is logged once");
    assert!(!log.contains("forged"));

    scene.reconfigure(|config| config["channels"]["telegram"]["allowFrom"] = list).await;
    scene.tell(Said::new("777", "Still me").by("777")).await;
    scene.exchange(&["Now?"], "Yes.").await;
    assert_eq!((scene.chat().len(), scene.platform.texts("777").len()), (1, 0));
    scene.gateway.logged(r#"allowFrom: ["424242","777"]"#).await;
}

#[tokio::test]
async fn a_bad_token_is_reported_and_stops_no_other_account_and_can_be_mended() {
    let (discord, mut account) = simulator("discord").await;
    let (slack, mut unbound) = simulator("slack").await;
    let token = std::mem::replace(&mut account["token"], json!("a-wrong-token"));
    (account["allowFrom"], unbound["allowFrom"]) = (json!(["*"]), json!(["*"]));
    let mut scene = Scene::start_with("telegram", |config| {
        (config["channels"]["discord"], config["channels"]["slack"]) = (account, unbound);
        config["bindings"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "agentId": "helper", "match": { "channel": "discord" } }));
    })
    .await;
    scene.gateway.logged("the credentials under channels.discord do not work").await;
    scene.gateway.logged(r#"channel="slack" account="default"}: signed in"#).await;
    scene.exchange(&["Hello?"], "Hello.").await;
    assert!(!scene.gateway.log().contains("a-wrong-token"));

    scene.reconfigure(|config| config["channels"]["discord"]["token"] = token).await;
    eventually("Discord to be listened to", async || (discord.sessions() == 1).then_some(())).await;
    discord.user_says(discord.private_chat(), "Mended?");
    scene.model.asked(&["Mended?"]).await.finish("Yes.").await;
    eventually("the answer", async || (discord.texts(discord.private_chat()) == ["Yes."]).then_some(())).await;
    assert_eq!(slack.sessions(), 0, "an account with no binding is not listened to");
}

#[tokio::test]
async fn a_reload_changes_the_backend_on_the_same_connection_and_follows_the_bindings() {
    let mut scene = Scene::start("discord").await;
    scene.exchange(&["One?"], "One.").await;
    scene.model = Model::start().await;
    let url = json!(scene.model.url());
    scene.reconfigure(|config| backend(config)["url"] = url).await;
    scene.exchange(&["One?", "One.", "Two?"], "Two.").await;
    assert_eq!(scene.platform.sessions(), 1);

    let bindings = scene.config["bindings"].clone();
    scene.reconfigure(|config| config["bindings"] = json!([])).await;
    scene.gateway.logged_times("signed in", 2).await;
    scene.reconfigure(|config| config["bindings"] = bindings).await;
    scene.exchange(&["One?", "One.", "Two?", "Two.", "Three?"], "Three.").await;
}

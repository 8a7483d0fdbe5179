use crate::support::Gateway;
use crate::{Home, Process};
use futures_util::future::join_all;
use serde_json::{Value, json};
use std::sync::Arc;
use tutur::channels::*;

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

#[tokio::test]
async fn the_commands_that_it_prints_work() {
    for platform in platforms() {
        let home = Home::new();
        let simulate = home.start(&format!("simulate --channel {} --listen 127.0.0.1:0", platform.id()));
        let introduction = simulate.printed("Ctrl-C").await;
        home.write("simulated.json", between(&introduction, "echo '", "' > simulated.json"));
        home.run(&between(&introduction, "| tutur ", "\n").replace('\'', ""), "Ripe **pears**").await.success();
        simulate.printed("│ Ripe pears").await;
    }
}

#[tokio::test]
async fn an_attachment_is_shown_by_its_name() {
    let home = Home::new();
    let simulate = home.start("simulate --listen 127.0.0.1:0");
    let introduction = simulate.printed("Ctrl-C").await;
    home.write("simulated.json", between(&introduction, "echo '", "' > simulated.json"));
    let send = between(&introduction, "| tutur ", "\n").replace('\'', "") + " --format events";
    home.run(&send, r#"{"type":"media","name":"pears.csv","data":"MTIz"}"#).await.success();
    simulate.printed("│ 📎 pears.csv").await;
}

/// A simulator that has been given this script, and the config that it printed.
async fn simulate_for(gateway: &Gateway, platform: &Platform, script: &str) -> (Process, Value) {
    let id = platform.id();
    let webhook = format!(" --webhook {}", gateway.url(&format!("/v1/webhooks/{id}/default")));
    let webhook = if platform.profile().webhooks { webhook.as_str() } else { "" };
    let mut simulate = Home::new().start(&format!("simulate --channel {id} --listen 127.0.0.1:0{webhook}"));
    let config = serde_json::from_str(between(&simulate.printed("Ctrl-C").await, "echo '", "' >")).unwrap();
    // A webhook is refused by a gateway that does not have its account yet.
    gateway.reload(Value::clone(&config)).await;
    simulate.write(script);
    (simulate, config)
}

#[tokio::test]
async fn the_config_that_it_prints_is_a_working_bot_on_every_platform() {
    let converse = async |platform: &Platform| {
        // The simulator has to know the gateway's address before the gateway can know the simulator's.
        let gateway = Gateway::start(json!({})).await;
        let choose = if platform.profile().buttons.is_some() { ":press Coffee" } else { ":wait Tea or coffee?\n2" };
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/README.md");
        let script = format!(
            ":wait\nhello\n:wait to watch me work.\nAsk\n{choose}\n:wait You chose Coffee.\n\
             :file \"{file}\"\n:wait You sent the file\ntools\n:wait the sea is calm.\nstory\n:wait who is asleep.\n:quit\n"
        );
        let (simulate, config) = simulate_for(&gateway, platform, &script).await;
        let chat = simulate.ended().await.success();
        assert!(chat.contains("│ You wrote hello.") && !chat.contains("refused"), "{chat}");
        assert_eq!(config["gateway"]["listen"] == gateway.address(), platform.profile().webhooks);
        let home = Home::with("tutur.json", config.to_string());
        assert!(home.run("config check", "").await.success().contains("answered by sample"));
    };
    join_all(platforms().iter().map(converse)).await;
}

#[tokio::test]
async fn a_gateway_that_remembers_an_earlier_simulator_hears_the_next() {
    let converse = async |platform: &Platform| {
        let gateway = Gateway::start(json!({})).await;
        for answer in ["to watch me work.", "You wrote hello."] {
            let script = format!(":wait\nhello\n:wait {answer}\n:quit\n");
            let (simulate, _) = simulate_for(&gateway, platform, &script).await;
            simulate.ended().await.success();
        }
    };
    join_all(platforms().iter().map(converse)).await;
}

#[tokio::test]
async fn an_address_in_use_is_told() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for command in ["simulate", "playground"] {
        let run = Home::new().run(&format!("{command} --listen {}", taken.local_addr().unwrap()), "").await;
        run.says_once(1, &["cannot listen on 127.0.0.1:", "--listen"]);
    }
}

/// Passes on all that a bot's adapter hears.
struct Heard(tokio::sync::mpsc::UnboundedSender<Incoming>);

#[async_trait]
impl Inbox for Heard {
    async fn deliver(&self, _: Incoming) {}

    async fn deliver_any(&self, message: Incoming) {
        self.0.send(message).unwrap();
    }
}

/// The real adapter, connected to the simulator that printed this.
fn adapter(id: &str, introduction: &str) -> Arc<dyn Channel> {
    let config: Value = serde_json::from_str(between(introduction, "echo '", "' >")).unwrap();
    let settings = config["channels"][id].as_object().unwrap();
    let credentials = settings.iter().filter_map(|(key, value)| Some((key.as_str(), value.as_str()?))).collect();
    platforms().iter().find(|it| it.id() == id).unwrap().connect(&credentials, Transport::http()).unwrap()
}

#[tokio::test]
async fn a_script_sends_a_file_quotes_and_edits() {
    let home = Home::with("my cat.png", "meow");
    let mut simulate = home.start("simulate --channel matrix --listen 127.0.0.1:0");
    simulate.write(":wait\n:file \"my cat.png\" Who?\n:wait A cat\n:quote Sure?\n:edit Really?\n:wait Yes\n:quit\n");
    let channel = adapter("matrix", &simulate.printed("Ctrl-C").await);
    let (sender, mut heard) = tokio::sync::mpsc::unbounded_channel();
    let inbox = Heard(sender);
    let talk = async {
        let photo = heard.recv().await.unwrap();
        let file = &photo.files()[0];
        assert_eq!((photo.text(), file.name(), file.mime_type()), ("Who?", "my cat.png", "image/png"));
        assert_eq!(channel.download(file, 4).await.unwrap(), "meow");
        let say =
            async |text: &str| channel.send(Outgoing::new(photo.address(), &Rendered::new(text, 5), &text[..1])).await;
        let answer = say("A cat").await.unwrap();
        let (reply, edit) = (heard.recv().await.unwrap(), heard.recv().await.unwrap());
        assert_eq!((reply.text(), reply.quote().unwrap().id.as_ref()), ("Sure?", answer.id()));
        assert_eq!((edit.text(), edit.id(), edit.is_edit()), ("Really?", reply.id(), true));
        // The simulator may have quit before it answers.
        let _ = say("Yes").await;
    };
    tokio::select! {
        failure = receive(&*channel, &inbox) => panic!("{failure}"),
        () = talk => assert!(simulate.ended().await.success().ends_with("│ Yes\n")),
    }
}

#[tokio::test]
async fn a_script_waits_for_each_questions_button_and_presses_it() {
    // WhatsApp cannot edit, so the first question keeps its buttons.
    let whatsapp = platforms().iter().find(|it| it.id() == "whatsapp").unwrap();
    let script = "ask\n:press coffee\n:wait You chose Coffee.\nask\n:press 1\n:wait You chose Tea.\n:quit\n";
    let gateway = Gateway::start(json!({})).await;
    let chat = simulate_for(&gateway, whatsapp, script).await.0.ended().await.success();
    assert!(chat.contains("│ Tea or coffee?\n           │ [ Tea ] [ Coffee ]\n"), "{chat}");
}

#[tokio::test]
async fn a_scripts_line_that_fails_ends_it_with_the_cause() {
    for (arguments, line, cause) in [
        ("", ":file absent.png", "cannot read absent.png"),
        ("", ":quote why?", "nothing to quote"),
        ("", ":edit", ":edit needs a text"),
        ("--patience 1", ":press Pay", "waited 1 s for a button \"Pay\""),
        ("--channel signal", ":press Pay", "signal has no buttons"),
    ] {
        Home::new().run(format!("simulate --listen 127.0.0.1:0 {arguments}").trim(), line).await.says_once(1, &[cause]);
    }
    Home::new().run("simulate --webhook http://127.0.0.1:1", "").await.says_once(2, &["telegram has no webhooks"]);
}

#[tokio::test]
async fn a_script_answers_a_gateways_question_on_every_platform() {
    let ask = r#"{"type":"ask","id":"q","text":"Pay?","choices":[{"id":"a","label":"Pay"},{"id":"b","label":"Wait"}]}"#;
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    for platform in platforms() {
        let (id, profile) = (platform.id(), platform.profile());
        let gateway = Gateway::start(json!({})).await;
        let (mut simulate, mut config) = simulate_for(&gateway, platform, "").await;
        let introduction = simulate.printed("Ctrl-C").await;
        (config["channels"][id]["receive"], config["bindings"]) = (json!(true), json!([]));
        gateway.reload(config).await;
        simulate.write(":wait\n/stop\n:wait nothing to stop\n");
        simulate.write(if profile.buttons.is_some() { ":press Wait\n" } else { ":wait Pay?\n2\n" });
        // That shows that the gateway listens.
        simulate.printed("nothing to stop").await;

        let query = [("channel", id), ("to", between(&introduction, "--to '", "'")), ("format", "events")];
        let url = reqwest::Url::parse_with_params(&gateway.url("/v1/replies"), query).unwrap();
        let receipt: Value = client.post(url).body(ask).send().await.unwrap().json().await.unwrap();
        let url = gateway.url(&format!("/v1/replies/{}/asks/q?waitMs=60000", receipt["id"].as_str().unwrap()));
        let answer: Value = client.get(url).send().await.unwrap().json().await.unwrap();
        assert_eq!(answer["choice"], "b", "{id}: {answer}");
    }
}

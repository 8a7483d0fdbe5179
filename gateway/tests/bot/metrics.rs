//! What the bot counts.

use crate::*;

async fn counts_reach(scene: &Scene, lines: &[&str]) {
    let has_all = async || {
        let text = client().get(scene.gateway.url("/metrics")).send().await.unwrap().text().await.unwrap();
        lines.iter().all(|line| text.lines().any(|it| it == *line)).then_some(())
    };
    eventually(&lines.join("\n"), has_all).await;
}

#[tokio::test]
async fn messages_turns_and_lost_connections_are_counted() {
    let scene = Scene::start("discord").await;
    scene.say("One?").await;
    scene.model.asked(&["One?"]).await.finish("One.").await;
    scene.say("Two?").await;
    drop(scene.model.asked(&["One?", "One.", "Two?"]).await);
    let counts = [
        r#"tutur_incoming_total{channel="discord",account="default",kind="message"} 2"#,
        r#"tutur_backend_turns_total{agent="helper",outcome="finished"} 1"#,
        r#"tutur_backend_turns_total{agent="helper",outcome="failed"} 1"#,
        r#"tutur_backend_turn_seconds_count{agent="helper"} 2"#,
        r#"tutur_account_healthy{channel="discord",account="default"} 1"#,
    ];
    counts_reach(&scene, &counts).await;
    scene.platform.disconnect(Disconnect::Abrupt);
    counts_reach(&scene, &[r#"tutur_disconnections_total{channel="discord",account="default"} 1"#]).await;
}

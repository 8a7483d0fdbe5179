//! SIGKILL in the middle of delivery.

use crate::support::{self, Gateway, PATIENCE, eventually};
use crate::{CHAT, POST, chat_shows, start};
use serde_json::{Value, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;
use tutur::channels::CallKind;
use tutur::channels::simulator::{Fault, Simulator};

const LONG: Duration = Duration::from_hours(1);
const PARAGRAPHS: usize = 8;

/// Where the process is when it dies, relative to one call that shows text.
#[derive(Clone, Copy, Debug)]
enum Moment {
    /// The 202 has just come.
    Accepted,
    /// This call has left, and will never arrive.
    Leaving(usize),
    /// This call has had its effect, but no answer.
    Unanswered(usize),
    /// This call is being answered, so the process may be anywhere up to the next.
    Answered(usize),
}

/// A paragraph that is too long to share a message, in words that occur nowhere else.
fn paragraph(number: usize) -> String {
    (0..17).map(|word| format!("p{number}w{word}")).collect::<Vec<_>>().join(" ") + ".\n\n"
}

/// Lets the calls before the moment through. Once the flag is up it has come, and no later call is answered.
fn hold_at(simulator: &Simulator, moment: Moment) -> Arc<AtomicBool> {
    let (reached, mut calls) = (Arc::new(AtomicBool::new(matches!(moment, Moment::Accepted))), 0);
    let flag = reached.clone();
    simulator.fail_with(move |call| {
        if !matches!(call.kind, CallKind::Send | CallKind::Edit) {
            return None;
        }
        calls += 1;
        let fault = match moment {
            _ if flag.load(SeqCst) => return Some(Fault::Slow(LONG)),
            Moment::Leaving(at) if at == calls => Some(Fault::Hang),
            Moment::Unanswered(at) if at == calls => Some(Fault::Slow(LONG)),
            Moment::Answered(at) if at == calls => None,
            _ => return None,
        };
        flag.store(true, SeqCst);
        fault
    });
    reached
}

async fn kill_and_restart(platform: &str, path: &str, moment: Moment) {
    let (simulator, mut channel) = support::simulator(platform).await;
    channel["textChunkLimit"] = 100.into();
    channel["blockStreaming"] = (path == "blocks").into();
    channel["streamMode"] = if path == "preview" { "partial" } else { "off" }.into();
    let defaults = json!({ "blockStreamingChunk": { "minChars": 20, "maxChars": 100 } });
    let mut gateway =
        Gateway::start(json!({ "channels": { platform: channel }, "agents": { "defaults": defaults } })).await;
    let chat = simulator.private_chat();
    let text: String = (0..PARAGRAPHS).map(paragraph).collect();

    let mut request = gateway.stream(&format!("/v1/replies?channel={platform}&to={chat}&wait=false"), "reply").await;
    let mut rest = text.as_str();
    if path == "preview" {
        // So that a page is live when the process dies.
        request.chunk(rest.split_at(50).0).await;
        rest = &rest[50..];
        tokio::time::timeout(PATIENCE, simulator.until(|it| !it.texts(chat).is_empty())).await.unwrap();
    }
    let reached = hold_at(&simulator, moment);
    request.chunk(rest).await;
    request.end().await.is_accepted("reply");
    tokio::time::timeout(PATIENCE, simulator.until(|_| reached.load(SeqCst))).await.unwrap();
    gateway.kill();

    simulator.fail_with(|_| None);
    gateway.restart().await;
    let receipt = gateway.receipt("reply").await;
    check(&simulator, &text, &receipt, &format!("{platform}, {path}, {moment:?}"));
}

fn check(simulator: &Simulator, text: &str, receipt: &Value, case: &str) {
    let mut messages = simulator.messages(simulator.private_chat());
    let case = format!("{case}: {receipt} {:#?}", simulator.texts(simulator.private_chat()));
    assert_eq!(receipt["status"], "delivered", "{case}");
    let uncertain = receipt["uncertain"].as_u64().unwrap() as usize;
    let deduplicates = matches!(simulator.platform().id(), "matrix" | "discord" | "feishu");
    assert!(uncertain <= usize::from(!deduplicates), "{case}");

    // A message that the receipt does not know is the uncertain one, and the next repeats it.
    let confirmed = |id: &str| receipt["messages"].as_array().unwrap().contains(&json!({ "id": id }));
    let unknown: Vec<_> = (0..messages.len()).filter(|&at| !confirmed(&messages[at].id)).collect();
    assert!(unknown.len() <= uncertain, "{case}");
    if let Some(&at) = unknown.first() {
        let twin = messages.remove(at);
        assert!(messages[at].text.starts_with(&twin.text), "{case}");
    }
    let shown = messages.iter().flat_map(|message| message.text.split_whitespace());
    assert!(shown.eq(text.split_whitespace()), "{case}");
}

macro_rules! killed {
    ($($name:ident: $platform:literal, $path:literal, $moment:expr;)*) => {$(
        #[tokio::test]
        async fn $name() {
            use Moment::*;
            kill_and_restart($platform, $path, $moment).await;
        }
    )*};
}

killed! {
    telegram_blocks_accepted: "telegram", "blocks", Accepted;
    telegram_blocks_leaving: "telegram", "blocks", Leaving(2);
    telegram_blocks_unanswered: "telegram", "blocks", Unanswered(3);
    telegram_final_answered: "telegram", "final", Answered(4);
    telegram_final_last_unanswered: "telegram", "final", Unanswered(PARAGRAPHS);
    telegram_preview_accepted: "telegram", "preview", Accepted;
    telegram_preview_leaving: "telegram", "preview", Leaving(1);
    telegram_preview_unanswered: "telegram", "preview", Unanswered(3);
    discord_blocks_unanswered: "discord", "blocks", Unanswered(1);
    discord_final_leaving: "discord", "final", Leaving(5);
    discord_final_last_answered: "discord", "final", Answered(PARAGRAPHS);
    discord_preview_unanswered: "discord", "preview", Unanswered(2);
    matrix_blocks_answered: "matrix", "blocks", Answered(1);
    matrix_blocks_last_unanswered: "matrix", "blocks", Unanswered(PARAGRAPHS);
    feishu_blocks_last_unanswered: "feishu", "blocks", Unanswered(PARAGRAPHS);
    feishu_preview_unanswered: "feishu", "preview", Unanswered(1);
    matrix_final_unanswered: "matrix", "final", Unanswered(6);
    matrix_preview_unanswered: "matrix", "preview", Unanswered(1);
    slack_blocks_answered: "slack", "blocks", Answered(7);
    slack_preview_answered: "slack", "preview", Answered(1);
    signal_final_unanswered: "signal", "final", Unanswered(2);
    whatsapp_blocks_leaving: "whatsapp", "blocks", Leaving(PARAGRAPHS);
}

#[tokio::test]
async fn a_reply_whose_input_broke_off_with_the_process_is_closed_as_interrupted() {
    let (telegram, mut gateway) = start(json!({})).await;
    telegram.down_for(LONG);
    let mut request = gateway.stream(POST, "key").await;
    request.chunk("One.\n\nStep two is").await;
    gateway.logged("trying again").await;
    eventually("the text to be stored", async || gateway.has_on_disk("Step two is").then_some(())).await;
    gateway.restart().await;

    // The producer, which got no answer, tries again.
    let mut repeat = gateway.stream(&format!("{POST}&wait=false"), "key").await;
    repeat.chunk("One.\n\nStep two is whole.").await;
    telegram.down_for(Duration::ZERO);
    repeat.end().await.is_interrupted("restarted", "before the input was complete");
    assert_eq!(telegram.texts(CHAT), ["One.", "Step two is", "(cut short)"]);
}

#[tokio::test]
async fn waiting_replies_keep_their_order_and_wait_out_an_outage_after_the_restart() {
    let (telegram, mut gateway) = start(json!({})).await;
    telegram.fail_nth(2, &[CallKind::Send], Fault::Hang);
    gateway.post_as(&format!("{POST}&wait=false"), "first", "A.\n\nB.\n\nC.").await.is_accepted("first");
    telegram.until(|it| it.calls().iter().any(|call| call.text == "B.")).await;
    for (id, text) in [("second", "D."), ("third", "E.")] {
        gateway.post_as(&format!("{POST}&wait=false"), id, text).await.is_accepted(id);
    }
    telegram.down_for(LONG);
    gateway.restart().await;
    gateway.logged("trying again").await;
    telegram.down_for(Duration::ZERO);
    chat_shows(&telegram, &["A.", "B.", "C.", "D.", "E."]).await;
    assert_eq!(gateway.receipt("first").await["uncertain"], 1);
}

//! The laws of the simulation in `tests/pipeline`, for what the nodes have left in the chats.

use super::Absence;
use super::traffic::{Post, Traffic, WORDS, numbers};
use crate::Server;
use serde_json::Value;
use tutur::channels::simulator::Message;

fn is_listed(receipt: &Value, message: &Message) -> bool {
    receipt["messages"].as_array().unwrap().iter().any(|it| it["id"] == message.id)
}

/// What is listed is the reply's start, or all of it, in order and once. What is not listed is counted.
fn judge_text(id: &str, chat: &[Message], receipt: &Value, channel: &str) {
    let own: Vec<_> = chat.iter().filter(|message| !numbers(id, &message.text).is_empty()).collect();
    let check = |holds: bool, law: &str| {
        assert!(
            holds,
            "{law}: {id} on {channel}, {receipt}\n{:?}",
            Vec::from_iter(own.iter().map(|it| (&it.id, &it.text)))
        );
    };
    let (listed, strays): (Vec<&Message>, Vec<_>) = own.iter().partition(|message| is_listed(receipt, message));
    let (shown, uncertain) =
        (Vec::from_iter(listed.iter().flat_map(|it| numbers(id, &it.text))), &receipt["uncertain"]);
    check(shown.iter().copied().eq(0..shown.len()), "words are missing, repeated or out of order");
    check(strays.len() as u64 <= uncertain.as_u64().unwrap(), "more messages are repeated than are counted");
    check(*uncertain == 0 || !matches!(channel, "matrix" | "discord"), "uncertain although the platform has keys");
    match receipt["status"].as_str().unwrap() {
        "delivered" => check(shown.len() == WORDS, "half a reply counts as whole"),
        status => check(status == "interrupted", "it failed for a passing cause"),
    }
}

fn judge_post(post: &Post, chat: &[Message], receipt: Option<&Value>, absences: &[Absence]) {
    let Post { id, answer, .. } = post;
    let was_absent = absences.iter().any(|it| it.node == post.node && it.from < post.ended && post.began < it.until);
    let Some(receipt) = receipt else {
        assert!(chat.iter().all(|it| numbers(id, &it.text).is_empty()), "{id} was begun, and is forgotten");
        return assert!(
            answer.as_ref().is_none_or(|(status, _)| matches!(status, 429 | 502)),
            "{id} is lost: {answer:?}"
        );
    };
    match answer {
        Some((202, _)) => assert_eq!(receipt["status"], "delivered", "{id} was accepted whole"),
        Some((200, given)) => assert_eq!(given, receipt, "the receipt of {id} changed after it was given"),
        Some(refusal) => panic!("{id} was refused with {refusal:?}, and has {receipt}"),
        None => {}
    }
    assert!(receipt["status"] == "delivered" || was_absent, "{id} was cut short though its reader lived: {receipt}");
}

pub(super) async fn judge(traffic: &Traffic, database: &Server, absences: &[Absence]) {
    let (mut receipts, mut stored) = (Vec::new(), Vec::<Vec<Value>>::new());
    for account in &traffic.accounts {
        let sql = format!("SELECT receipt FROM tutur_replies WHERE account = '{}/{}'", account.channel, account.name);
        stored.push(database.select(&sql).await.iter().map(|json| serde_json::from_str(json).unwrap()).collect());
    }
    let (posts, turns) = (traffic.posts.lock().unwrap(), traffic.turns.lock().unwrap());
    for (number, (account, stored)) in traffic.accounts.iter().zip(stored).enumerate() {
        let chat = account.platform.messages(account.posted_chat());
        let mut spans = Vec::new();
        for post in posts.iter().filter(|post| post.account == number) {
            let receipt = stored.iter().find(|receipt| receipt["id"] == post.id);
            judge_post(post, &chat, receipt, absences);
            let Some(receipt) = receipt else { continue };
            judge_text(&post.id, &chat, receipt, account.channel);
            let is_own = |message: &Message| is_listed(receipt, message);
            spans.extend(chat.iter().position(is_own).zip(chat.iter().rposition(is_own)).map(|span| (post, span)));
        }
        for (earlier, (_, last)) in spans.iter().filter(|(post, _)| post.answer.is_some()) {
            let overtook = spans.iter().find(|(later, (first, _))| earlier.ended < later.began && first < last);
            assert_eq!(overtook.map(|(later, _)| &later.id), None, "it overtook {}", earlier.id);
        }

        let chat = account.platform.messages(account.platform.private_chat());
        let mut last_answer = None;
        for (_, text) in traffic.said.lock().unwrap().iter().filter(|(to, _)| *to == number) {
            let attempts = turns.iter().enumerate().filter(|(_, turn)| turn["text"] == *text);
            let ids: Vec<_> = attempts.map(|(number, _)| format!("t{number}x")).collect();
            let shown_at = |id: &String| chat.iter().rposition(|message| !numbers(id, &message.text).is_empty());
            let (id, earlier) = ids.split_last().unwrap_or_else(|| panic!("{text} never reached the backend"));
            assert!(earlier.iter().all(|id| shown_at(id).is_none()), "{text} was answered twice: {ids:?}");
            let at = shown_at(id).unwrap_or_else(|| panic!("{text} has no answer in the chat"));
            assert!(last_answer.replace(at) < Some(at), "the answer to {text} is out of order");
            let receipt = stored
                .iter()
                .find(|receipt| is_listed(receipt, &chat[at]) && receipt["id"].as_str().unwrap().starts_with("bot-"));
            judge_text(id, &chat, receipt.unwrap_or_else(|| panic!("{id} is in no receipt")), account.channel);
        }
        receipts.extend(stored);
    }
    for turn in turns.iter() {
        let history =
            turn["history"].as_array().unwrap().iter().filter(|it| it["role"] == "user").map(|it| &it["content"]);
        let asked: Vec<_> = history.chain([&turn["text"]]).collect();
        assert_eq!(
            std::collections::HashSet::<_>::from_iter(&asked).len(),
            asked.len(),
            "a history has a turn twice: {turn}"
        );
    }

    let count = |status: &str| receipts.iter().filter(|receipt| receipt["status"] == status).count();
    let uncertain: u64 = receipts.iter().filter_map(|receipt| receipt["uncertain"].as_u64()).sum();
    let (delivered, interrupted) = (count("delivered"), count("interrupted"));
    println!(
        "{delivered} replies delivered, {interrupted} interrupted, {uncertain} pieces uncertain; {} turns",
        turns.len()
    );
    assert!(delivered > 100 && interrupted > 0 && turns.len() > 50, "the faults met too little traffic");
}

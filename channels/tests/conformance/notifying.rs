//! Who hears of a message: silent sends, and mentions.

use crate::rig::Rig;
use serde_json::{Value, json};
use tutur_channels::simulator::{Call, Fault, Style};
use tutur_channels::*;

on_every_platform!(tokio::test, http: a_silent_message_or_file_makes_no_sound);

async fn a_silent_message_or_file_makes_no_sound(rig: Rig) {
    let (content, file) =
        (rig.render("Hello"), Media::file(if rig.id == "msteams" { "a.png" } else { "notes.txt" }, "text"));
    for silent in [false, true] {
        let keys = [rig.key(), rig.key()];
        let [mut text, mut caption] = keys.each_ref().map(|key| Outgoing::new(&rig.chat, &content, key));
        let none = Rendered::default();
        if rig.profile.caption_limit == 0 {
            caption.content = &none;
        }
        (text.silent, caption.silent) = (silent, silent);
        let expected = silent && rig.is(&["telegram", "discord"]);
        rig.channel.send(text).await.unwrap();
        assert_eq!(rig.last().silent, expected);
        rig.channel.send_media(file.source(), caption).await.unwrap();
        assert_eq!(rig.last().silent, expected);
    }
}

/// Sends to the group with mentions of users let through, or edits a message there.
async fn mention(rig: &Rig, fitter: &Fitter, markdown: &str, edit: Option<&MessageId>) -> (Outcome, Call) {
    let content = fitter.clone().with_mentions(Mentions::Users).render(markdown);
    let (group, key) = (Address::new(rig.simulator.group()), rig.key());
    let mut message = Outgoing::new(&group, &content, &key);
    message.mentions = Mentions::Users;
    let outcome = match edit {
        Some(id) => rig.channel.edit(id, message).await,
        None => rig.channel.send(message).await,
    };
    (outcome, rig.simulator.calls().pop().unwrap())
}

fn fitter(rig: &Rig) -> Fitter {
    Fitter::new(rig.profile.dialect, 2000)
}

fn body(call: &Call) -> Value {
    serde_json::from_str(&call.body).unwrap()
}

#[tokio::test]
async fn one_person_is_pinged_only_if_that_is_allowed_and_never_from_code() {
    for (id, person, crowd) in [
        ("telegram", "@sari_w", "@everyone @here @types/node [a](tg://user?id=1)"),
        ("discord", "<@400000000000000004>", "@everyone @here <@&600000000000000001> <@99999999999999999999>"),
        ("matrix", "@sari:example.org", "@room @scope/package:latest"),
        ("feishu", "<at id=ou_7></at>", "<at id=all></at> <at user_id=\"all\">all</at> <at ids=ou_7,all></at>"),
        ("signal", "@+15550100123", "@all a@+15550100123"),
    ] {
        let rig = Rig::http(id).await;
        let hello = format!("Hello **{person}**.");
        rig.send_to(&Address::new(rig.simulator.group()), &hello).await.unwrap();
        assert!(!rig.simulator.calls().pop().unwrap().pings, "{id} by default");
        for fitter in [fitter(&rig), fitter(&rig).with_rich(true), fitter(&rig).plain()] {
            // Signal's plain text is what is left when its mentions are refused, and Feishu's can hold none.
            let pings = !rig.is(&["signal", "feishu"]) || !fitter.options().plain;
            let code = format!("Not `{person}`:\n```\n{person}\n```");
            let address = format!("https://a.org/{}", person.trim_matches(['<', '>']));
            for (markdown, pings) in [(&*hello, pings), (crowd, false), (&code, false), (&address, false)] {
                let (outcome, call) = mention(&rig, &fitter, markdown, None).await;
                outcome.unwrap();
                assert_eq!(call.pings, pings, "{id}: {}", call.body);
            }
        }
    }
}

#[tokio::test]
async fn discord_is_told_exactly_whom_to_ping() {
    let rig = Rig::http("discord").await;
    let (_, call) = mention(&rig, &fitter(&rig), "<@11>, <@!12>, <@11>, `<@13>`, <@&14>", None).await;
    assert_eq!(body(&call)["allowed_mentions"], json!({ "parse": [], "users": ["11", "12"] }));
    let crowd: String = (1..=150).map(|id| format!("<@{id}> ")).collect();
    mention(&rig, &fitter(&rig), &crowd, None).await.0.unwrap();
}

#[tokio::test]
async fn an_edit_on_matrix_notifies_only_whom_it_adds() {
    let rig = Rig::http("matrix").await;
    let (sent, call) = mention(&rig, &fitter(&rig), "Hi @ann:a.org.", None).await;
    let content = body(&call);
    assert_eq!(content["formatted_body"], "<p>Hi <a href=\"https://matrix.to/#/@ann:a.org\">@ann:a.org</a>.</p>");
    assert_eq!(
        (&content["msgtype"], &content["m.mentions"]),
        (&json!("m.text"), &json!({ "user_ids": ["@ann:a.org"] }))
    );

    let (id, both) = (sent.unwrap().id().cloned(), "Hi @ann:a.org and [Bo](https://matrix.to/#/@bo:b.org:8448)");
    for newly in [json!({ "user_ids": ["@bo:b.org:8448"] }), json!({})] {
        let edit = body(&mention(&rig, &fitter(&rig), both, id.as_ref()).await.1);
        assert_eq!(edit["m.mentions"], newly);
        assert_eq!(edit["m.new_content"]["m.mentions"], json!({ "user_ids": ["@ann:a.org", "@bo:b.org:8448"] }));
    }
}

#[tokio::test]
async fn a_mention_on_signal_covers_its_text_and_may_be_refused_like_markup() {
    let rig = Rig::http("signal").await;
    let markdown = "🍐 *ask* @+15550100123!";
    mention(&rig, &fitter(&rig), markdown, None).await.0.unwrap();
    let message = rig.simulator.messages(rig.simulator.group()).pop().unwrap();
    let spans: Vec<_> = message.spans.iter().map(|span| (&message.text[span.range.clone()], &span.style)).collect();
    assert_eq!(spans, [("ask", &Style::Italic), ("@+15550100123", &Style::Mention)]);

    rig.simulator.fail_next(&[], Fault::ChatGone);
    assert_eq!(crate::rig::kind(mention(&rig, &fitter(&rig), markdown, None).await.0), FailureKind::Markup);
}

//! Calls that go wrong, and the class that each gets.

use crate::rig::{Rig, kind};
use std::time::Duration;
use tutur_channels::FailureKind::*;
use tutur_channels::simulator::Fault;
use tutur_channels::{CallKind, Outgoing};

on_every_platform!(tokio::test, http:
    failures_that_had_no_effect_are_transient_and_the_rest_uncertain,
    a_refused_connection_is_transient,
    a_retry_under_the_same_key_shows_once_where_the_profile_says_so,
    a_429_gives_its_wait,
    a_closed_chat_is_permanent,
    refused_markup_is_told_apart,
    a_lower_limit_is_too_long,
);

async fn failures_that_had_no_effect_are_transient_and_the_rest_uncertain(rig: Rig) {
    let transient = [Fault::Status(500), Fault::Status(503), Fault::Refused].map(|fault| (fault, Transient));
    let uncertain = [Fault::Status(502), Fault::Status(504), Fault::Dropped].map(|fault| (fault, Uncertain));
    for (fault, class) in transient.into_iter().chain(uncertain) {
        rig.simulator.fail_next(&[CallKind::Send], fault);
        assert_eq!(kind(rig.send("lost").await), class, "{fault:?}");
    }
    rig.sent("kept").await;
    assert_eq!(rig.texts(), ["kept"]);
    assert_eq!(rig.simulator.calls().len(), 7, "an adapter never retries");
}

async fn a_refused_connection_is_transient(mut rig: Rig) {
    // Bound, so that nothing else takes the port, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    rig.channel = rig.connect(&format!("http://{}", socket.local_addr().unwrap()), &[]).unwrap();
    let failure = rig.send("text").await.unwrap_err();
    assert_eq!(*failure.kind(), Transient);
    assert!(!failure.to_string().contains("127.0.0.1") && !failure.to_string().contains("simulated"), "{failure}");
}

async fn a_retry_under_the_same_key_shows_once_where_the_profile_says_so(rig: Rig) {
    let text = rig.render("once");
    let message = Outgoing::new(&rig.chat, &text, "a234567890123456789012345");
    rig.simulator.fail_next(&[], Fault::StoredThenDropped);
    assert_eq!(kind(rig.channel.send(message).await), Uncertain);
    let again = rig.channel.send(message).await.unwrap();
    assert_eq!(again.id().unwrap().as_str(), rig.last().id);
    assert_eq!(rig.profile.idempotent_for.is_zero(), !rig.is(&["discord", "matrix", "feishu"]));
    assert_eq!(rig.texts().len(), if rig.profile.idempotent_for.is_zero() { 2 } else { 1 });
}

async fn a_429_gives_its_wait(rig: Rig) {
    let wait = Duration::from_secs(40);
    rig.simulator.fail_next(&[], Fault::RateLimited(wait));
    let expected = match rig.id {
        "whatsapp" => ChatLimited(None),
        "signal" | "matrix" | "feishu" => AccountLimited(Some(wait)),
        _ => ChatLimited(Some(wait)),
    };
    assert_eq!(kind(rig.send("text").await), expected);
}

async fn a_closed_chat_is_permanent(rig: Rig) {
    rig.simulator.fail_next(&[], Fault::Blocked);
    let reason = match rig.id {
        "telegram" | "discord" | "msteams" => "blocked",
        "whatsapp" => "window_closed",
        _ => "forbidden",
    };
    assert_eq!([kind(rig.send("a").await), kind(rig.send("b").await)], [Permanent(reason), Permanent(reason)]);
    rig.simulator.fail_next(&[], Fault::ChatGone);
    assert_eq!(kind(rig.send("c").await), Permanent("chat_not_found"));
    rig.simulator.reopen(rig.chat.chat());
    rig.sent("d").await;
    assert_eq!(rig.texts(), ["d"]);
}

async fn refused_markup_is_told_apart(rig: Rig) {
    rig.simulator.fail_next(&[], Fault::Markup);
    let failure = rig.send("**bold**").await.err().map(|failure| failure.kind().clone());
    assert_eq!(failure, rig.is(&["telegram", "signal", "feishu"]).then_some(Markup));
}

async fn a_lower_limit_is_too_long(rig: Rig) {
    rig.simulator.set_text_limit(80);
    let id = rig.sent(&"a".repeat(80)).await;
    assert_eq!(kind(rig.send(&"a".repeat(81)).await), TooLong);
    if rig.profile.edits {
        assert_eq!(kind(rig.edit(&id, &"a".repeat(81)).await), TooLong);
    }
}

//! Timeouts, pace and expiry, on a paused clock.

use crate::rig::{Rig, kind};
use std::time::Duration;
use tokio::time::{Instant, sleep};
use tutur_channels::FailureKind::*;
use tutur_channels::simulator::{CallOutcome, Fault};
use tutur_channels::{CallKind, NativeStreaming, Outgoing};

on_every_platform!(tokio::test(start_paused = true), in_process:
    a_hung_call_times_out_and_typing_sooner,
    the_profile_allows_no_larger_burst_than_the_platform,
    typing_lasts_as_long_as_the_profile_says,
    an_outage_ends,
);

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

async fn a_hung_call_times_out_and_typing_sooner(rig: Rig) {
    let start = Instant::now();
    rig.simulator.fail_with(|_| Some(Fault::Hang));
    assert_eq!((kind(rig.send("text").await), start.elapsed()), (Uncertain, seconds(30)));
    let start = Instant::now();
    if rig.profile.typing.is_some() {
        let typing = rig.channel.typing(&rig.in_thread().with_reply_to("1"), true).await;
        assert_eq!((kind(typing), start.elapsed()), (Uncertain, seconds(5)));
    }
    let (start, sent_at) = (Instant::now(), seconds(30) + start.elapsed());
    rig.simulator.fail_next(&[], Fault::Slow(seconds(29)));
    rig.sent("slow").await;
    assert_eq!((rig.last().at, start.elapsed()), (sent_at, seconds(29)));
}

async fn the_profile_allows_no_larger_burst_than_the_platform(rig: Rig) {
    let budgets = rig.profile.budgets.iter().filter(|budget| budget.counts(CallKind::Send));
    let burst = budgets.map(|budget| budget.calls()).min();
    for _ in 0..burst.unwrap_or(100) {
        rig.sent("text").await;
    }
    let next = rig.send("text").await.err().map(|failure| failure.kind().clone());
    assert_eq!(matches!(next, Some(ChatLimited(_) | AccountLimited(_))), burst.is_some());
    if let Some(ChatLimited(wait) | AccountLimited(wait)) = next {
        assert_eq!(rig.simulator.calls().last().unwrap().outcome, CallOutcome::RateLimited);
        sleep(wait.unwrap_or(seconds(6))).await;
        rig.sent("after the wait").await;
        assert!(rig.send("too soon").await.is_err() || rig.is(&["discord", "feishu"]));
    }
}

async fn typing_lasts_as_long_as_the_profile_says(rig: Rig) {
    let address = rig.in_thread().with_reply_to(rig.simulator.user_says(rig.simulator.group(), "hello"));
    rig.channel.typing(&address, true).await.unwrap();
    let Some(lasts) = rig.profile.typing else {
        return assert_eq!((rig.id, rig.simulator.calls()), ("feishu", vec![]));
    };
    sleep(lasts - Duration::from_millis(1)).await;
    assert!(rig.simulator.is_typing(address.chat()));
    sleep(Duration::from_millis(1)).await;
    assert!(!rig.simulator.is_typing(address.chat()));
}

async fn an_outage_ends(rig: Rig) {
    rig.simulator.down_for(seconds(5));
    assert_eq!([kind(rig.send("a").await), kind(rig.channel.verify().await)], [Transient, Transient]);
    sleep(seconds(5)).await;
    rig.sent("b").await;
    assert_eq!(rig.texts(), ["b"]);
}

#[tokio::test(start_paused = true)]
async fn discord_tells_when_its_budget_is_spent_and_forgets_a_nonce() {
    let rig = Rig::in_process("discord").await;
    let mut cooldowns = Vec::new();
    for _ in 0..5 {
        cooldowns.push(rig.send("text").await.unwrap().cooldown());
        sleep(Duration::from_millis(250)).await;
    }
    assert_eq!(cooldowns, [None, None, None, None, Some(seconds(4))]);

    let text = rig.render("again");
    for (wait, messages) in [(seconds(5), 6), (rig.profile.idempotent_for, 6), (seconds(600), 7)] {
        sleep(wait).await;
        rig.channel.send(Outgoing::new(&rig.chat, &text, "nonce")).await.unwrap();
        assert_eq!(rig.texts().len(), messages);
    }
}

#[tokio::test(start_paused = true)]
async fn a_telegram_group_takes_twenty_messages_a_minute_and_a_draft_runs_out() {
    let rig = Rig::in_process("telegram").await;
    rig.channel.draft(Outgoing::new(&rig.chat, &rig.render("draft"), "key")).await.unwrap();
    for _ in 0..20 {
        rig.send_to(&rig.in_thread(), "text").await.unwrap();
        sleep(seconds(1)).await;
    }
    assert_eq!(kind(rig.send_to(&rig.in_thread(), "text").await), ChatLimited(Some(seconds(40))));
    assert!(rig.simulator.draft(rig.chat.chat()).is_some());
    sleep(seconds(10)).await;
    assert_eq!(rig.profile.native, Some(NativeStreaming::Draft(seconds(30))));
    assert_eq!(rig.simulator.draft(rig.chat.chat()), None);
}

#[tokio::test(start_paused = true)]
async fn a_slack_stream_expires_and_its_edits_share_the_workspace_budget() {
    let mut rig = Rig::in_process("slack").await;
    rig.chat = rig.chat.with_thread(rig.simulator.quotable());
    let id = rig.channel.start_stream(&rig.chat, "One").await.unwrap().id().unwrap().clone();
    assert_eq!(kind(rig.edit(&id, "too early").await), MessageGone);
    sleep(seconds(300)).await;
    assert_eq!(kind(rig.channel.append_stream(&rig.chat, &id, " two").await), Unsupported);
    for _ in 0..50 {
        rig.edit(&id, "One two").await.unwrap();
    }
    assert_eq!(kind(rig.edit(&id, "One two three").await), AccountLimited(Some(seconds(60))));
}

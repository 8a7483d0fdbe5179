//! The simulators notice what the other tests rely on them to notice.

use crate::rig::{Rig, kind};
use tutur_channels::simulator::{Fault, Message, Style};
use tutur_channels::{CallKind, FailureKind, Outcome, Outgoing, Rendered};

/// Sends markup that no renderer has seen.
async fn send_raw(rig: &Rig, markup: &str) -> Outcome {
    rig.channel.send(Outgoing::new(&rig.chat, &Rendered::new(markup, 0), &rig.key())).await
}

async fn read_raw(platform: &'static str, markup: &str) -> Message {
    let rig = Rig::in_process(platform).await;
    send_raw(&rig, markup).await.unwrap();
    rig.last()
}

#[tokio::test]
async fn telegram_refuses_bad_markup_and_counts_code_points() {
    let rig = Rig::http("telegram").await;
    let nested = "<blockquote><blockquote>a</blockquote></blockquote>";
    for markup in
        ["<b>a", "a</b>", "<b><i>a</b></i>", "a<br>b", "1 < 2", "<span>a</span>", "<code><b>a</b></code>", nested]
    {
        assert_eq!(kind(send_raw(&rig, markup).await), FailureKind::Markup, "{markup}");
    }
    assert_eq!(kind(send_raw(&rig, "<b> </b>\n").await), FailureKind::Empty);
    send_raw(&rig, &format!("<b>{}</b>", "🍐".repeat(4096))).await.unwrap();
    assert_eq!(kind(send_raw(&rig, &"🍐".repeat(4097)).await), FailureKind::TooLong);
}

#[tokio::test]
async fn live_mentions_count_as_pings() {
    for (platform, markup, pings) in [
        ("telegram", "hi @alice", true),
        ("telegram", "<a href=\"tg://user?id=1\">you</a>", true),
        ("telegram", "<code>@alice</code> me@example.org", false),
        ("slack", "<!here>", true),
        ("slack", "&lt;!here&gt;", false),
    ] {
        assert_eq!(read_raw(platform, markup).await.pings, pings, "{markup}");
    }
}

#[tokio::test]
async fn markup_is_read_as_the_apps_read_it() {
    let link = || Style::Link("https://example.org".to_owned());
    let rust = || Style::Pre("rust".to_owned());
    for (platform, markup, text, styles) in [
        ("telegram", " <pre><code class=\"language-rust\">a\t&lt;</code></pre>\n", "a <", vec![rust()]),
        ("discord", r"***a*** \*b\* snake_case_name", "a *b* snake_case_name", vec![Style::Italic, Style::Bold]),
        (
            "discord",
            "> ```rust\n> *a*\n> ```\n[b](<https://example.org>)",
            "*a*\nb",
            vec![rust(), Style::Quote, link()],
        ),
        ("slack", "<https://example.org|a> 2*3*4 &amp;lt;", "a 2*3*4 &lt;", vec![link()]),
        ("whatsapp", "*a\nb* ```rust\nc```", "*a\nb* rust\nc", vec![Style::Pre(String::new())]),
    ] {
        let message = read_raw(platform, markup).await;
        assert_eq!(message.text, text);
        assert_eq!(Vec::from_iter(message.spans.into_iter().map(|span| span.style)), styles, "{markup}");
    }
    let matrix = Rig::in_process("matrix").await;
    matrix.sent("# Title\n\n3. one\n   - inner\n4. two\n\nEnd\nline").await;
    assert_eq!(matrix.last().text, "Title\n\n3. one\n  • inner\n4. two\n\nEnd\nline");
}

#[tokio::test]
async fn no_text_makes_a_simulator_panic() {
    use rand::{SeedableRng, rngs::StdRng, seq::IndexedRandom};
    let parts = "* ** _ ~ ` ``` \\ [ ]( ) < > <b> </b> &gt; & ; # | 猫 🍐 a https://a \n".split(' ').chain([" "]);
    let (parts, mut rng) = (Vec::from_iter(parts), StdRng::seed_from_u64(1));
    for platform in ["telegram", "discord", "slack", "whatsapp"] {
        let rig = Rig::in_process(platform).await;
        rig.simulator.set_pace(false);
        for _ in 0..1000 {
            send_raw(&rig, &String::from_iter((0..12).map(|_| *parts.choose(&mut rng).unwrap()))).await.ok();
        }
        let messages = rig.simulator.messages(rig.chat.chat());
        assert!(messages.len() > 100);
        assert!(messages.iter().all(|it| it.spans.iter().all(|span| it.text.get(span.range.clone()).is_some())));
    }
}

#[tokio::test]
async fn a_scripted_fault_counts_only_its_kinds() {
    let rig = Rig::http("discord").await;
    rig.simulator.fail_nth(2, &[CallKind::Edit], Fault::Refused);
    let id = rig.sent("a").await;
    let outcomes = [rig.edit(&id, "b").await, rig.send("c").await, rig.edit(&id, "d").await, rig.edit(&id, "e").await];
    assert_eq!(outcomes.map(|outcome| outcome.is_ok()), [true, true, false, true]);
}

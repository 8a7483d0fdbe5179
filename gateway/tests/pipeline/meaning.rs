//! What the reader sees is what the model meant, on every platform and path.

use crate::rig::*;
use tutur::Status;
use tutur::channels::CallKind;

fn settings(channel: &str) -> Vec<String> {
    let mut all: Vec<_> = paths(channel).iter().map(|path| (*path).to_owned()).collect();
    if matches!(channel, "telegram" | "slack" | "msteams") {
        all.push(format!("{PREVIEW} nativeStreaming: true,"));
        all.extend(all.clone().into_iter().map(|path| path + "richMessages: true"));
    }
    all
}

async fn stream(channel: &str, settings: &str, text: &str, slice: usize) -> Rig {
    let rig = Rig::new(channel, settings);
    let thread = rig.sim.thread().filter(|_| channel == "slack");
    let reply = rig.tutur.open(thread.into_iter().fold(rig.target(), tutur::Target::with_thread)).await.unwrap();
    type_slowly(&reply, text.chars().collect::<Vec<_>>().chunks(slice).map(String::from_iter), 400).await;
    assert_eq!(reply.finish().await.status(), Status::Delivered);
    rig.assert_nothing_refused();
    rig
}

/// The chat's lines that are not blank, without the characters that show nothing.
fn lines(rig: &Rig) -> Vec<String> {
    let shown = rig.texts().join("\n").replace(['\u{200B}', '\u{2060}'], "");
    shown.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect()
}

#[track_caller]
fn assert_shows_everywhere(paragraphs: &[(&str, &str)]) {
    let text = paragraphs.iter().map(|(written, _)| *written).collect::<Vec<_>>().join("\n\n");
    let meant: Vec<_> = paragraphs.iter().flat_map(|(_, meant)| meant.lines()).collect();
    for channel in CHANNELS {
        for settings in settings(channel) {
            assert_eq!(
                paused(async { lines(&stream(channel, &settings, &text, 3).await) }),
                meant,
                "{channel}: {settings}"
            );
        }
    }
}

#[test]
fn technical_text_arrives_unchanged() {
    let texts = [
        "Use COUNT(*) or SUM(*).",
        "Match src/**/*.ts and lib/**/*.js",
        r"Open C:\Users\sam\.config",
        r"Delete C:\temp\*.log and D:\temp\*.bak",
        "Export it in __all__ too.",
        "See https://example.org/web/*/a/*/b",
        ">= 18 is required",
        "The volume is 2*3*4 = 24.",
        "From $5 to $10, with Vec<u8> in a <div>.",
    ];
    assert_shows_everywhere(&texts.map(|text| (text, text)));
}

#[test]
fn leftover_markup_does_not_show() {
    assert_shows_everywhere(&[
        ("It opened in 1932[^1].", "It opened in 1932[1]."),
        ("One<br>two", "One\ntwo"),
        ("Write to <mailto:ann@example.org> now.", "Write to ann@example.org now."),
        ("[^1]: By the census.", "[1] By the census."),
    ]);
}

#[test]
fn a_preview_never_shows_the_source_of_a_formula_within_a_line() {
    paused(async {
        let text = r"The draft goes $\rightarrow$ review, and then we find that \(x^2 \le \alpha * \beta * y\) holds.";
        let rig = stream("telegram", PREVIEW, text, 1).await;
        assert_eq!(rig.texts(), ["The draft goes → review, and then we find that x² ≤ α ∗ β ∗ y holds."]);
        assert!(rig.calls(CallKind::Edit).len() > 5);
        assert_eq!(rig.story().into_iter().find(|(_, frame)| frame.contains('\\')), None);
    });
}

#[test]
fn a_long_formula_or_address_stays_whole_in_blocks() {
    let address = format!("https://example.org/{}", "a".repeat(1330));
    let terms = vec!["x^2"; 250];
    for (text, shown) in
        [(address.clone(), address), (format!("\\[\n{}\n\\]", terms.join("\n\n- ")), vec!["x²"; 250].join(" − "))]
    {
        for settings in ["blockStreaming: true", "blockStreaming: true, blockStreamingBreak: 'message_end'"] {
            let text = format!("See this.\n\n{text}\n\nThat is all.");
            let chat = paused(async { lines(&stream("whatsapp", settings, &text, 40).await) });
            assert_eq!(chat, ["See this.", &shown, "That is all."], "{settings}");
        }
    }
}

#[test]
fn a_table_is_real_where_it_can_be_and_else_suits_its_width() {
    let narrow = "| Fruit | Qty |\n|-|-|\n| Pear | 1 |";
    let wide = "| Plan | Price a month | Seats | Support | Storage |\n|-|-|-|-|-|\n| Team | $20 a seat | 50 | By mail or phone | 1 TB |";
    let sent =
        |channel, text| paused(async { stream(channel, FINAL, text, 99).await.calls(CallKind::Send).remove(0).source });
    assert_eq!(sent("telegram", narrow), "<pre>Fruit | Qty\n------+----\nPear  | 1</pre>");
    let bullets =
        "• <b>Plan: Team</b>\n  Price a month: $20 a seat\n  Seats: 50\n  Support: By mail or phone\n  Storage: 1 TB";
    assert_eq!(sent("telegram", wide), bullets);
    assert!(sent("matrix", wide).contains("<table>"));
    assert_eq!(sent("whatsapp", narrow), "• *Fruit: Pear*\n  Qty: 1");
}

#[test]
fn discord_gets_no_stub_of_a_last_message() {
    let text = (1..=34).map(|step| format!("Step {step} is short\n")).collect::<String>() + "\nGood luck!";
    for path in [FINAL, PREVIEW, "blockStreaming: true"] {
        let texts = paused(async { stream("discord", path, &text, 5).await.texts() });
        assert_eq!(texts.iter().map(|text| text.lines().count()).collect::<Vec<_>>(), [17, 19], "{path}");
    }
}

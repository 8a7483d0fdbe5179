//! Outbox files on a real disk: those that earlier releases wrote must open, whole.
//!
//! A fixture is never rewritten. A new format version adds one, by running `write_a_fixture` with `--ignored`.

use crate::restart::{open_at, outcome};
use crate::rig::*;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tempfile::TempDir;
use tutur::channels::simulator::{Fault, Simulator};
use tutur::channels::{Address, CallKind, Outgoing, Rendered};
use tutur::{ErrorKind, Event, Media, Overrides, ReplyOptions, Status, Target, Tutur};

const CONFIG: &str = "{ channels: { telegram: { rateLimit: 'off' } } }";

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

fn telegram() -> Simulator {
    let sim = Simulator::new("telegram").unwrap();
    sim.set_pace(false);
    sim
}

fn start(sim: &Simulator, folder: &Path) -> Result<Tutur, tutur::Error> {
    builder(sim, CONFIG, 1).outbox(folder).start()
}

/// A folder with this fixture as its outbox, as if it had just been written, so that nothing in it has expired.
fn folder_with(fixture: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(fixtures().join(fixture), folder.path().join("outbox.sqlite")).unwrap();
    execute(&folder, "UPDATE replies SET active_at = unixepoch() * 1000");
    folder
}

fn execute(folder: &TempDir, sql: &str) {
    rusqlite::Connection::open(folder.path().join("outbox.sqlite")).unwrap().execute_batch(sql).unwrap();
}

#[tokio::test]
async fn format_1_opens_and_its_replies_resume() {
    opens_and_resumes("outbox-1.sqlite").await;
}

#[tokio::test]
async fn format_2_opens_and_its_replies_resume() {
    opens_and_resumes("outbox-2.sqlite").await;
}

async fn opens_and_resumes(fixture: &str) {
    let (sim, folder) = (telegram(), folder_with(fixture));
    // The chat as it was left: the fixture knows this message as its live page.
    let page = Rendered::new("A live page that says enough so", 0);
    sim.channel().send(Outgoing::new(&Address::new("1"), &page, "key")).await.unwrap();

    let tutur = start(&sim, folder.path()).unwrap();
    assert_eq!(outcome(&tutur, "preview").await.unwrap().status(), Status::Interrupted);
    assert_eq!(sim.texts("1"), ["A live page that says enough so far.", "(cut short)"]);

    assert_eq!(outcome(&tutur, "done").await.unwrap().to_string(), "silent (silent_token)");
    assert_eq!(outcome(&tutur, "failed").await.unwrap().reason(), Some("blocked"));

    let receipt = outcome(&tutur, "blocks").await.unwrap();
    assert_eq!((receipt.status(), receipt.uncertain(), receipt.messages().len()), (Status::Delivered, 1, 8));
    let messages = sim.messages("-2");
    assert_eq!(sim.texts("-2"), ["In flight.", "Queued, 猫.", "Ran.", "File", "Link", "💭 Reasoning\n\nHm.", "Last."]);
    assert_eq!(messages[0].source, "In <b>flight</b>.");
    assert_eq!(messages[3].attachment.as_ref().unwrap().size, Some(3));
    assert!(messages.iter().all(|message| message.thread.as_deref() == Some("7") && message.quote.is_none()));
    tutur.shutdown(Duration::ZERO).await;
}

/// The program of the first release wrote this fixture. It took `<thought>` for text, had delivered
/// "<thought>They want a list.</thought>One." and "Two.", and was killed while the platform was down.
const THOUGHT: &str = "outbox-1-thought.sqlite";

#[tokio::test]
async fn a_half_delivered_reply_goes_on_with_the_text_that_it_began_with() {
    let (sim, folder) = (telegram(), folder_with(THOUGHT));
    sim.down_for(Duration::from_secs(3600));
    start(&sim, folder.path()).unwrap().shutdown(Duration::ZERO).await;
    // Stands for a later release, whose filter takes that tag for reasoning.
    execute(&folder, "UPDATE replies SET settings = json_set(settings, '$.reasoningTags', json_array('thought'))");

    let sim = telegram();
    let receipt = outcome(&start(&sim, folder.path()).unwrap(), "thought").await.unwrap();
    assert_eq!(sim.texts("1"), ["Three.", "Four.", "Five, after all of the others, and the last."]);
    assert_eq!((receipt.status(), receipt.messages().len(), receipt.uncertain()), (Status::Delivered, 5, 0));
}

#[tokio::test]
async fn a_migration_that_fails_halfway_leaves_the_file_as_it_was() {
    let (sim, folder) = (telegram(), folder_with(THOUGHT));
    execute(&folder, "CREATE TRIGGER fail BEFORE INSERT ON events BEGIN SELECT raise(ABORT, 'no room'); END");
    let file = || std::fs::read(folder.path().join("outbox.sqlite")).unwrap();
    let before = file();
    let error = start(&sim, folder.path()).unwrap_err().to_string();
    assert!(error.contains("cannot migrate it from format 1") && error.contains("no room"), "{error}");
    assert!(file() == before && !folder.path().join("outbox.sqlite-wal").exists());

    execute(&folder, "DROP TRIGGER fail");
    let receipt = outcome(&start(&sim, folder.path()).unwrap(), "thought").await.unwrap();
    assert_eq!(receipt.status(), Status::Delivered);
}

#[tokio::test]
async fn a_later_format_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let mut file = std::fs::read(fixtures().join("outbox-1.sqlite")).unwrap();
    // The last byte of SQLite's `user_version`.
    file[63] = 200;
    std::fs::write(folder.path().join("outbox.sqlite"), &file).unwrap();
    let error = start(&telegram(), folder.path()).unwrap_err();
    assert!(error.kind() == ErrorKind::Storage && error.to_string().contains("format 200"), "{error}");
    assert_eq!(std::fs::read(folder.path().join("outbox.sqlite")).unwrap(), file);
}

#[tokio::test]
async fn a_folder_serves_one_engine_at_a_time() {
    let (sim, folder) = (telegram(), tempfile::tempdir().unwrap());
    let first = start(&sim, folder.path()).unwrap();
    assert!(start(&sim, folder.path()).unwrap_err().to_string().contains("another gateway"));
    first.shutdown(Duration::ZERO).await;
    assert!(start(&sim, folder.path()).is_ok());
}

#[tokio::test]
#[ignore = "writes tests/fixtures/outbox-new.sqlite"]
async fn write_a_fixture() {
    let (sim, folder) = (telegram(), tempfile::tempdir().unwrap());
    let tutur = start(&sim, folder.path()).unwrap();
    let preview = open_at(&tutur, "preview", Target::new("telegram", "1")).await;
    preview.push("A live page that says enough so far.").unwrap();
    sim.until(|sim| sim.texts("1").len() == 1).await;
    sim.fail_next(&[CallKind::Send], Fault::Blocked);
    for (id, text) in [("done", "NO_REPLY"), ("failed", "Kept for a retry.")] {
        open_at(&tutur, id, Target::new("telegram", "3")).await.deliver(futures_util::stream::iter([text])).await;
    }
    sim.fail_with(|call| (call.chat == "1" || call.text == "In flight.").then_some(Fault::Hang));

    let settings = Overrides::from_json5(&format!("{{ {BLOCKS} reasoning: 'on' }}")).unwrap();
    let options = ReplyOptions::default().with_id("blocks").with_overrides(settings);
    let target = Target::new("telegram", "-2").with_thread("7").with_reply_to("41");
    let blocks = tutur.open_with(target, options).await.unwrap();
    let events = [
        "Confirmed.\n\nIn **flight**.\n\nQueued, 猫.".into(),
        Event::TextEnd,
        Event::ToolStart("search".into()),
        Event::ToolSummary("Ran.".into()),
        Event::Media(Media::file("a.bin", vec![1, 2, 3]).with_caption("File")),
        Event::Media(Media::url("https://example.org/a.png").with_caption("Link")),
        Event::MessageEnd,
        Event::ReasoningDelta("Hm.".into()),
        "Last.".into(),
    ];
    type_slowly(&blocks, events, 0).await;
    blocks.hand_over().await.unwrap();
    sim.until(|sim| sim.calls().iter().any(|call| call.kind == CallKind::Send && call.text == "In flight.")).await;
    // Long enough for the outbox to fold its log into the file.
    wait(5000).await;
    std::fs::copy(folder.path().join("outbox.sqlite"), fixtures().join("outbox-new.sqlite")).unwrap();
}

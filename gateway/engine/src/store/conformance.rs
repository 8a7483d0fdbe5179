//! The rules that every [`Store`] has to keep, as a test.

use super::{Bytes, Change, Head, Outcome, Record, State, Store, Verdict, async_trait};
use crate::Error;

/// An empty database of the kind under test.
#[async_trait]
pub trait Database: Sync {
    /// Connects as a gateway that starts now.
    ///
    /// # Errors
    /// Only if the database serves one gateway at a time, and an earlier one is still connected.
    async fn gateway(&self) -> Result<Box<dyn Store>, Error>;

    /// Connects as `tutur outbox` does, beside any gateway. It never commits or claims.
    ///
    /// # Errors
    /// If it cannot connect, which fails the check.
    async fn operator(&self) -> Result<Box<dyn Store>, Error> {
        self.gateway().await
    }

    /// Returns once a gateway that was dropped without being closed counts as gone, as when its lease has run out.
    async fn wait_until_gone(&self) {}
}

/// Checks every rule, each on a database from `empty`.
///
/// # Errors
/// If a call to the store fails.
///
/// # Panics
/// If the store breaks a rule, which the message names.
pub async fn check<D: Database>(mut empty: impl AsyncFnMut() -> D) -> Result<(), Error> {
    gives_back_what_it_was_given(&empty().await).await?;
    ends_replies(&empty().await).await?;
    guards_ids(&empty().await).await?;
    hands_replies_to_the_next_gateway(&empty().await).await?;
    keeps_running_gateways_apart(&empty().await).await?;
    retries(&empty().await).await?;
    discards(&empty().await).await?;
    keeps_notes(&empty().await).await?;
    prunes(&empty().await).await
}

type Checked = Result<(), Error>;

/// Text that trips a store which builds its queries by hand, or keeps C strings.
const AWKWARD: &str = "'; -- \"%_\\ \u{0} 日本語 🧑‍🚀\r\n";

fn head() -> Head {
    Head::new(r#"{"chat":"1"}"#, r#"{"path":"blocks"}"#)
}

fn text(text: &str) -> Record {
    Record { kind: "text".into(), text: text.into(), detail: None, data: None }
}

fn change(id: &str) -> Change {
    Change { id: id.into(), ..Change::default() }
}

fn begin(id: &str) -> Change {
    Change { head: Some(head()), records: vec![text(id)], checkpoint: Some("first".into()), ..change(id) }
}

fn end(id: &str, retriable: bool, frees_id: bool) -> Change {
    Change { outcome: Some(Outcome { receipt: format!("receipt of {id}"), retriable, frees_id }), ..change(id) }
}

/// A gateway that has made its first claim, as each does before anything else.
async fn started(database: &impl Database) -> Result<Box<dyn Store>, Error> {
    let store = database.gateway().await?;
    assert_eq!(claimed(&*store).await?, [""; 0], "an empty database has nothing to claim");
    Ok(store)
}

async fn store_all(store: &dyn Store, changes: &[Change], now: u64) -> Checked {
    let verdicts = store.commit(changes, now).await?;
    assert_eq!(verdicts, vec![Verdict::Stored; changes.len()], "changes to a gateway's own replies are stored");
    Ok(())
}

async fn claimed(store: &dyn Store) -> Result<Vec<String>, Error> {
    Ok(store.claim().await?.replies.into_iter().map(|reply| reply.id).collect())
}

async fn listed(store: &dyn Store) -> Result<Vec<String>, Error> {
    Ok(store.list().await?.into_iter().map(|summary| summary.id).collect())
}

async fn standing(store: &dyn Store, id: &str) -> Result<Option<(State, Option<String>)>, Error> {
    Ok(store.summary(id).await?.map(|summary| (summary.state, summary.receipt)))
}

async fn records(store: &dyn Store, id: &str) -> Result<Option<Vec<Record>>, Error> {
    Ok(store.read(id).await?.map(|reply| reply.records))
}

async fn gives_back_what_it_was_given(database: &impl Database) -> Checked {
    let (store, id) = (started(database).await?, "it's 100% \"日本語\"");
    let more = vec![
        text(AWKWARD),
        text(""),
        Record { kind: "file".into(), detail: Some(AWKWARD.into()), data: Some((0..=255).collect()), ..text("a.bin") },
        Record { kind: "of_a_later_release".into(), detail: Some(String::new()), data: Some(Bytes::new()), ..text("") },
    ];
    store_all(&*store, &[begin(id), begin("other")], 10).await?;
    store_all(&*store, &[Change { checkpoint: Some("second".into()), active: true, ..change(id) }], 20).await?;
    store_all(&*store, &[Change { records: more.clone(), ..change(id) }], 30).await?;

    let reply = database.operator().await?.read(id).await?.unwrap_or_default();
    assert_eq!((&*reply.id, reply.head), (id, head()), "a reply is read back with its head");
    assert_eq!(reply.records, [vec![text(id)], more].concat(), "records come back unchanged, in order");
    assert_eq!(reply.checkpoint.as_deref(), Some("second"), "a checkpoint stays until another replaces it");
    assert_eq!(reply.active_at, 20, "only a change that says so makes a reply active");
    let summary = store.summary(id).await?.unwrap_or_default();
    let expected = (id, State::Pending, head().target, None, 10);
    assert_eq!((&*summary.id, summary.state, summary.target, summary.receipt, summary.created_at), expected);
    assert_eq!((store.summary("OTHER").await?, store.read("it%").await?), (None, None), "ids are compared exactly");
    Ok(())
}

async fn ends_replies(database: &impl Database) -> Checked {
    let store = started(database).await?;
    store_all(&*store, &["z", "done", "failed", "a"].map(begin), 10).await?;
    let at_once = Change { head: Some(head()), ..end("at once", false, false) };
    store_all(&*store, &[end("done", false, false), end("failed", true, true), at_once], 20).await?;

    for (id, state) in [("done", State::Done), ("failed", State::Failed), ("at once", State::Done)] {
        assert_eq!(standing(&*store, id).await?, Some((state, Some(format!("receipt of {id}")))), "a receipt is kept");
    }
    assert_eq!(records(&*store, "done").await?, None, "a reply that is done has no content");
    assert_eq!(records(&*store, "failed").await?, Some(vec![text("failed")]), "a failed reply keeps its content");
    assert_eq!(listed(&*store).await?, ["z", "failed", "a"], "pending and failed replies are listed as they began");
    Ok(())
}

async fn guards_ids(database: &impl Database) -> Checked {
    let store = started(database).await?;
    store_all(&*store, &["pending", "done", "partial", "freed"].map(begin), 10).await?;
    store_all(&*store, &[end("done", false, false), end("partial", true, false), end("freed", true, true)], 20).await?;

    let again = |id| Change { records: vec![text("again")], ..begin(id) };
    let verdicts = store.commit(&["pending", "done", "freed", "partial"].map(again), 30).await?;
    let expected = [Verdict::NotHeld, Verdict::NotHeld, Verdict::Stored, Verdict::NotHeld];
    assert_eq!(verdicts, expected, "an id is taken again only if an outcome freed it");
    assert_eq!(records(&*store, "pending").await?, Some(vec![text("pending")]), "a refused change stores nothing");
    assert_eq!(records(&*store, "freed").await?, Some(vec![text("again")]), "a new reply has none of the old one");
    assert_eq!(standing(&*store, "freed").await?, Some((State::Pending, None)), "nor has it the old receipt");
    Ok(())
}

async fn hands_replies_to_the_next_gateway(database: &impl Database) -> Checked {
    let first = started(database).await?;
    store_all(&*first, &["z", "done", "failed", "a"].map(begin), 10).await?;
    store_all(&*first, &[end("done", false, false), end("failed", true, true)], 20).await?;
    assert_eq!(claimed(&*first).await?, [""; 0], "a gateway does not claim what it holds");
    let whole = first.read("z").await?;
    first.close().await;
    drop(first);

    let second = database.gateway().await?;
    assert_eq!(claimed(&*second).await?, ["z", "a"], "a closed gateway's pending replies are claimed as they began");
    assert_eq!(claimed(&*second).await?, [""; 0], "a reply is claimed once");
    store_all(&*second, &[end("a", false, false)], 30).await?;
    drop(second);

    database.wait_until_gone().await;
    let replies = database.gateway().await?.claim().await?.replies;
    assert_eq!(replies, Vec::from_iter(whole), "the pending replies of a gateway that died are claimed, whole");
    Ok(())
}

async fn keeps_running_gateways_apart(database: &impl Database) -> Checked {
    let first = started(database).await?;
    store_all(&*first, &["held", "failed"].map(begin), 10).await?;
    store_all(&*first, &[end("failed", true, true)], 20).await?;
    // Refusing a second gateway keeps them apart too.
    let Ok(second) = database.gateway().await else { return Ok(()) };
    assert_eq!(claimed(&*second).await?, [""; 0], "a running gateway's replies are not claimed");

    for intrusion in [begin("held"), Change { records: vec![text("more")], ..end("held", false, false) }] {
        assert_eq!(second.commit(&[intrusion], 30).await?, [Verdict::NotHeld], "only its holder changes a reply");
    }
    assert_eq!(records(&*first, "held").await?, Some(vec![text("held")]), "a refused change stores nothing");

    database.operator().await?.retry("failed", 40).await?;
    let (one, other) = futures_util::future::try_join(claimed(&*first), claimed(&*second)).await?;
    assert_eq!([one, other].concat(), ["failed"], "of two gateways, one claims a retried reply");
    Ok(())
}

async fn retries(database: &impl Database) -> Checked {
    let (store, operator) = (started(database).await?, database.operator().await?);
    store_all(&*store, &["pending", "done", "failed"].map(begin), 10).await?;
    store_all(&*store, &[end("done", false, false), end("failed", true, true)], 20).await?;

    let states = [("pending", Some(State::Pending)), ("done", Some(State::Done)), ("failed", Some(State::Failed))];
    for (id, state) in states.into_iter().chain([("unknown", None)]) {
        assert_eq!(operator.retry(id, 30).await?, state, "a retry gives the state that the reply had");
    }
    assert_eq!(standing(&*store, "failed").await?, Some((State::Pending, None)), "a retried reply is pending");
    assert_eq!(store.commit(&[begin("failed")], 40).await?, [Verdict::NotHeld], "and its id is not free");
    let replies = store.claim().await?.replies;
    let found: Vec<_> = replies.iter().map(|it| (&*it.id, it.checkpoint.as_deref(), it.active_at)).collect();
    assert_eq!(found, [("failed", Some("first"), 30)], "only a failed reply is retried, from its checkpoint");
    assert_eq!(claimed(&*store).await?, [""; 0], "a retried reply is claimed once");
    store_all(&*store, &[end("failed", false, false)], 50).await
}

async fn discards(database: &impl Database) -> Checked {
    let (store, operator) = (started(database).await?, database.operator().await?);
    store_all(&*store, &["pending", "failed"].map(begin), 10).await?;
    store_all(&*store, &[end("failed", true, true)], 20).await?;

    for (id, state) in [("pending", Some(State::Pending)), ("failed", Some(State::Failed)), ("unknown", None)] {
        assert_eq!(operator.discard(id, "cancelled", 30).await?, state, "a discard gives the state that it had");
    }
    let done = |receipt: &str| Some((State::Done, Some(receipt.to_owned())));
    assert_eq!(standing(&*store, "pending").await?, done("cancelled"), "a discarded reply gets the receipt");
    assert_eq!(standing(&*store, "failed").await?, done("receipt of failed"), "unless it has one");
    assert!(store.claim().await?.discarded.contains(&"pending".into()), "its holder learns of a discard");

    store_all(&*store, &[Change { records: vec![text("late")], ..end("pending", true, false) }], 40).await?;
    assert_eq!(standing(&*store, "pending").await?, done("receipt of pending"), "its holder's outcome is stored");
    assert_eq!(records(&*store, "pending").await?, None, "but a discarded reply never has content again");
    Ok(())
}

async fn keeps_notes(database: &impl Database) -> Checked {
    let store = started(database).await?;
    for key in ["a_/z", "a_/🧑", "a_/b", "ab/", "A_/", "a_", "a_/gone"] {
        store.set_note(key, key, None).await?;
    }
    store.set_note("a_/z", AWKWARD, None).await?;
    store.set_note("a_/brief", "brief", Some(100)).await?;
    store.delete_note("a_/gone").await?;
    store.delete_note("never set").await?;
    drop(store);

    let store = database.gateway().await?;
    assert_eq!(store.note("a_/z", 0).await?.as_deref(), Some(AWKWARD), "a note has the value last set");
    assert_eq!(store.note("a_/brief", 100).await?.as_deref(), Some("brief"), "a note lasts until its time");
    assert_eq!(store.note("a_/brief", 101).await?, None, "and no longer");
    let under = store.notes_under("a_/", 101).await?;
    assert_eq!(under, ["a_/🧑", "a_/b", AWKWARD], "a prefix is matched exactly, in the order of setting");
    Ok(())
}

async fn prunes(database: &impl Database) -> Checked {
    let store = started(database).await?;
    store_all(&*store, &["pending", "done", "failed", "recent"].map(begin), 10).await?;
    store_all(&*store, &[end("done", false, false), end("failed", true, false)], 20).await?;
    store_all(&*store, &[end("recent", true, false)], 30).await?;
    store.set_note("expired", "", Some(99)).await?;
    store.set_note("kept", "", None).await?;
    store.prune(30, 100).await?;
    store.compact().await;

    assert_eq!(listed(&*store).await?, ["pending", "recent"], "only replies that ended long ago are pruned");
    assert_eq!(standing(&*store, "done").await?, None, "an old receipt is pruned");
    assert_eq!(store.notes_under("", 0).await?.len(), 1, "only expired notes are pruned");
    store_all(&*store, &[begin("failed")], 40).await?;
    assert_eq!(records(&*store, "failed").await?, Some(vec![text("failed")]), "a pruned reply leaves no records");
    Ok(())
}

//! `tutur outbox`: works on the outbox's store, whether or not a gateway is running.

use super::{CommandError, CommandResult, ConfigArg, output};
use std::path::PathBuf;
use std::process::ExitCode;
use tutur_config::ConfigExt;
use tutur_engine::{Error, ErrorKind, Listed, Operator};
use tutur_sqlite::Sqlite;
use unicode_width::UnicodeWidthStr;

#[derive(clap::Args)]
#[command(after_help = "A running gateway acts on `retry` and `drop` within a second, and a stopped one at its start.")]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the replies that wait for delivery or have failed
    List {
        /// Print an array of receipts, each with its `target` and `ageMs`
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        place: Place,
    },
    /// Deliver a failed reply, from its first unconfirmed piece
    Retry(One),
    /// Give a reply up and erase its text
    Drop(One),
}

#[derive(clap::Args)]
struct One {
    /// The reply's id, as `list` shows it
    id: String,
    #[command(flatten)]
    place: Place,
}

#[derive(clap::Args)]
struct Place {
    #[command(flatten)]
    config: ConfigArg,
    /// The outbox's folder, which saves reading a config and having its secrets [default: gateway.stateDir]
    #[arg(long, value_name = "FOLDER")]
    state_dir: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> CommandResult {
    actix::System::new().block_on(async {
        match args.action {
            Action::List { json, place } => list(&place, json).await?,
            Action::Retry(one) => change(&one, Operator::retry, "will be retried").await?,
            Action::Drop(one) => change(&one, Operator::discard, "is dropped").await?,
        }
        Ok(ExitCode::SUCCESS)
    })
}

/// The outbox, or a sentence that says where there is none.
fn open(place: &Place) -> Result<Result<Operator, String>, CommandError> {
    let folder = match &place.state_dir {
        Some(folder) => folder.clone(),
        None => place.config.load()?.validate(&[])?.gateway().state_dir.clone(),
    };
    let found = Sqlite::inspect(&folder).map_err(CommandError::failed)?.map(|store| Operator(Box::new(store)));
    Ok(found.ok_or_else(|| format!("there is no outbox in {}", folder.display())))
}

async fn change(
    one: &One,
    apply: impl AsyncFn(&Operator, &str) -> Result<(), Error>,
    done: &str,
) -> Result<(), CommandError> {
    let operator = open(&one.place)?.map_err(CommandError::usage)?;
    apply(&operator, &one.id).await.map_err(|error| match error.kind() {
        ErrorKind::BadInput => CommandError::usage(error),
        _ => CommandError::failed(error),
    })?;
    output::line(format_args!("reply {} {done}", one.id))
}

async fn list(place: &Place, json: bool) -> Result<(), CommandError> {
    let (replies, if_none) = match open(place)? {
        Ok(operator) => (operator.list().await.map_err(CommandError::failed)?, "no reply waits or has failed".into()),
        Err(no_outbox) => (Vec::new(), no_outbox),
    };
    if json {
        output::line(serde_json::to_string(&replies).map_err(CommandError::failed)?)
    } else if replies.is_empty() {
        output::note(if_none);
        Ok(())
    } else {
        table(&replies)
    }
}

fn table(replies: &[Listed]) -> Result<(), CommandError> {
    let row = |Listed { receipt, target, age_ms }: &Listed| {
        let account = format!("{}/{}", target.channel(), target.account().unwrap_or_default());
        [receipt.id().into(), age(*age_ms), account, target.address().chat().into(), receipt.to_string()]
    };
    let head = ["ID", "AGE", "ACCOUNT", "CHAT", "STATUS"].map(String::from);
    let rows: Vec<[String; 5]> = [head].into_iter().chain(replies.iter().map(row)).collect();
    let widths: [usize; 4] = std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    rows.iter().try_for_each(|[cells @ .., status]| {
        let pad = |(cell, width): (&String, usize)| cell.clone() + &" ".repeat(width - cell.width() + 2);
        // The status quotes the platform, which must not steer the terminal.
        output::line(cells.iter().zip(widths).map(pad).collect::<String>() + &status.replace(char::is_control, " "))
    })
}

fn age(millis: u64) -> String {
    match millis / 1000 {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds => format!("{}h", seconds / 3600),
    }
}

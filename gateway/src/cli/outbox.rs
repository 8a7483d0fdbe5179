//! `tutur outbox`: works on the outbox's store, whether or not a gateway is running.

use super::{CommandError, CommandResult, ConfigArg, output, table};
use secrecy::ExposeSecret;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use tutur_config::ConfigExt;
use tutur_engine::shared_store::account_key;
use tutur_engine::{Error, ErrorKind, Listed, Operator};
use tutur_postgres::{Imported, Postgres};
use tutur_sqlite::{Export, Sqlite};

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
    /// Copy a SQLite outbox into gateway.database, and leave it as it is
    Import {
        /// The gateway.stateDir of a gateway that has been stopped
        folder: PathBuf,
        #[command(flatten)]
        config: ConfigArg,
    },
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
    /// The outbox's folder, which saves reading a config and having its secrets. Without it, a config's
    /// gateway.database comes first [default: gateway.stateDir]
    #[arg(long, value_name = "FOLDER")]
    state_dir: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> CommandResult {
    actix::System::new().block_on(async {
        match args.action {
            Action::List { json, place } => list(&place, json).await?,
            Action::Retry(one) => change(&one, Operator::retry, "will be retried").await?,
            Action::Drop(one) => change(&one, Operator::discard, "is dropped").await?,
            Action::Import { folder, config } => import(&folder, &config).await?,
        }
        Ok(ExitCode::SUCCESS)
    })
}

/// The outbox, or a sentence that says where there is none.
async fn open(place: &Place) -> Result<Result<Operator, String>, CommandError> {
    let folder = match &place.state_dir {
        Some(folder) => folder.clone(),
        None => {
            let gateway = place.config.load()?.validate(&[])?.gateway().clone();
            if let Some(url) = gateway.database {
                let found = Postgres::inspect(url.expose_secret()).await.map_err(CommandError::failed)?;
                let none = || "there is no outbox in the database yet".to_owned();
                return Ok(found.map(|store| Operator(Box::new(store))).ok_or_else(none));
            }
            gateway.state_dir
        }
    };
    let found = Sqlite::inspect(&folder).map_err(CommandError::failed)?.map(|store| Operator(Box::new(store)));
    Ok(found.ok_or_else(|| format!("there is no outbox in {}", folder.display())))
}

async fn change(
    one: &One,
    apply: impl AsyncFn(&Operator, &str) -> Result<(), Error>,
    done: &str,
) -> Result<(), CommandError> {
    let operator = open(&one.place).await?.map_err(CommandError::usage)?;
    apply(&operator, &one.id).await.map_err(|error| match error.kind() {
        ErrorKind::BadInput => CommandError::usage(error),
        _ => CommandError::failed(error),
    })?;
    output::line(format_args!("reply {} {done}", one.id))
}

async fn list(place: &Place, json: bool) -> Result<(), CommandError> {
    let (replies, if_none) = match open(place).await? {
        Ok(operator) => (operator.list().await.map_err(CommandError::failed)?, "no reply waits or has failed".into()),
        Err(no_outbox) => (Vec::new(), no_outbox),
    };
    if json {
        output::line(serde_json::to_string(&replies).map_err(CommandError::failed)?)
    } else if replies.is_empty() {
        output::note(if_none);
        Ok(())
    } else {
        table::print(["ID", "AGE", "ACCOUNT", "CHAT", "STATUS"], replies.iter().map(row))
    }
}

fn row(Listed { receipt, target, age_ms }: &Listed) -> [String; 5] {
    let account = account_key(target.channel(), target.account().unwrap_or_default());
    [receipt.id().into(), table::age(*age_ms), account, target.address().chat().into(), receipt.to_string()]
}

async fn import(folder: &Path, config: &ConfigArg) -> Result<(), CommandError> {
    let url = config.database("there is nothing to import into")?;
    let import = async {
        let export = Export::of(folder)?;
        Postgres::import(url.expose_secret(), &export.fingerprint()?, export.entries()?).await
    };
    let Imported { replies, pending, notes, known } = import.await.map_err(CommandError::failed)?;
    if known > 0 {
        output::note(format_args!(
            "{known} replies or notes were left out: the database has its own with the same ids"
        ));
    }
    output::line(format_args!("imported {replies} replies ({pending} still to be delivered) and {notes} notes"))
}

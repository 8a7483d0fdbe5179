//! `tutur nodes`: lists the gateways that share a database.

use super::{CommandError, CommandResult, ConfigArg, output, table};
use secrecy::ExposeSecret;
use serde_json::json;
use std::process::ExitCode;
use tutur_engine::shared_store::{Member, SharedStore};
use tutur_postgres::Postgres;

#[derive(clap::Args)]
#[command(after_help = "A node is `live`, `stopping`, or `silent` if it has not renewed its lease for 3 seconds.")]
pub(super) struct Args {
    /// Print an array of nodes
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigArg,
}

fn state(node: &Member) -> &'static str {
    match (node.is_silent(), node.is_leaving) {
        (true, _) => "silent",
        (_, true) => "stopping",
        _ => "live",
    }
}

fn accounts(node: &Member) -> String {
    const MOST_NAMED: usize = 12;
    match node.accounts.split_at_checked(MOST_NAMED) {
        Some((named, rest @ [_, ..])) => format!("{} and {} more, which --json lists", named.join(" "), rest.len()),
        _ => node.accounts.join(" "),
    }
}

pub(super) fn run(args: Args) -> CommandResult {
    let url = args.config.database("there are no nodes")?;
    let nodes = actix::System::new().block_on(async {
        match Postgres::inspect(url.expose_secret()).await? {
            Some(store) => store.nodes().await,
            None => Ok(Vec::new()),
        }
    });
    let nodes = nodes.map_err(CommandError::failed)?;
    if args.json {
        let object = |it: &Member| {
            json!({
                "node": it.epoch, "host": it.host, "pid": it.pid, "version": it.version, "state": state(it),
                "ageMs": it.age.as_millis() as u64, "accounts": it.accounts,
            })
        };
        output::line(json!(Vec::from_iter(nodes.iter().map(object))))?;
    } else if nodes.is_empty() {
        output::note("no node is running");
    } else {
        let row = |it: &Member| {
            let (age, accounts) = (table::age(it.age.as_millis() as u64), accounts(it));
            [
                it.epoch.to_string(),
                it.host.clone(),
                it.pid.to_string(),
                it.version.clone(),
                age,
                state(it).into(),
                accounts,
            ]
        };
        table::print(["NODE", "HOST", "PID", "VERSION", "AGE", "STATE", "ACCOUNTS"], nodes.iter().map(row))?;
    }
    Ok(ExitCode::SUCCESS)
}

//! `tutur config`.

use super::{CommandError, CommandResult, ConfigArg, output};
use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};
use tutur_config::{ConfigExt, TERMINAL, Word};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Validate the config and list its accounts; no platform is called
    Check {
        /// The file to check, in place of --config
        #[arg(conflicts_with = "config")]
        file: Option<PathBuf>,
        #[command(flatten)]
        config: ConfigArg,
    },
    /// Show the path a reply would take, each setting in force, and the layer it comes from
    #[command(after_help = "Example:\n  tutur config explain --channel telegram --account alerts --agent support")]
    Explain {
        /// The channel, such as telegram or discord; it needs no credentials
        #[arg(long)]
        channel: String,
        /// The account [default: `default`, or the channel's only one]
        #[arg(long)]
        account: Option<String>,
        /// An agent's id from agents.list
        #[arg(long)]
        agent: Option<String>,
        /// Print JSON in place of a table
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        config: ConfigArg,
    },
    /// Print the config's JSON Schema, for an editor
    Schema,
    /// Print an OpenClaw config as Tutur's, in JSON5; what is left out or differs is listed on standard error
    #[command(after_help = "Example:\n  tutur config import ~/.openclaw/openclaw.json > tutur.json5")]
    Import {
        /// OpenClaw's config file
        file: PathBuf,
    },
}

pub(super) fn run(args: Args) -> CommandResult {
    match args.command {
        Command::Check { file, config } => check(&ConfigArg { config: file.or(config.config) })?,
        Command::Explain { channel, account, agent, json, config } => {
            let explanation = config.load()?.validate(&[])?.explain(&channel, account.as_deref(), agent.as_deref())?;
            if json { output::line(explanation.to_json())? } else { output::line(explanation)? }
        }
        Command::Schema => output::line(format_args!("{:#}", tutur_config::schema()))?,
        Command::Import { file } => import(&file)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn check(config: &ConfigArg) -> Result<(), CommandError> {
    let config = config.load()?;
    let path = config.path().map(Path::to_owned);
    let config = config.validate(&[])?;
    config.check_credentials()?;
    let warnings = config.warnings().inspect(|warning| output::note(format_args!("warning: {warning}"))).count();
    output::line(match (path, warnings) {
        (Some(path), 0) => format!("{}: ok", path.display()),
        (Some(path), 1) => format!("{}: ok, with 1 warning", path.display()),
        (Some(path), _) => format!("{}: ok, with {warnings} warnings", path.display()),
        (None, _) => "no config file: the built-in settings and the environment's credentials are in use".to_owned(),
    })?;
    for account in config.accounts().filter(|account| account.channel != TERMINAL) {
        let (channel, name) = (&account.channel, &account.name);
        let path = config.resolve(channel, Some(name), None, None)?.path;
        let bot = config.binding(channel, name).map(|agent| format!(", answered by {}", agent.id));
        output::line(format_args!("  {channel}, account {name}: {}{}", path.word(), bot.unwrap_or_default()))?;
    }
    Ok(())
}

fn import(file: &Path) -> Result<(), CommandError> {
    let imported = tutur_config::import(file)?;
    for (heading, notes) in [("Left out:", imported.left_out), ("Different here:", imported.differences)] {
        if !notes.is_empty() {
            output::note(format_args!("{heading}\n  {}", notes.join("\n  ")));
        }
    }
    output::line(imported.text)
}

//! The `tutur` program. Each subcommand has a file with its `Args` and a `run` function, which starts
//! an async runtime only if it needs one.

mod completions;
mod config;
mod demo;
mod error;
mod logging;
mod nodes;
mod outbox;
mod output;
mod playground;
mod send;
mod serve;
mod simulate;
mod split;
mod table;

use clap::{ArgAction, Parser, Subcommand};
use error::{CommandError, CommandResult};
use std::{path::PathBuf, process::ExitCode};

/// Delivers a language model's token stream to chat apps: early, whole, once and in order.
#[derive(Parser)]
#[command(name = "tutur", version, max_term_width = 110)]
#[command(after_help = "Exit status: 0 if the reply was delivered or silent, 1 if not, 2 for bad usage or config.")]
struct Cli {
    /// Log more to standard error; repeat for more. TUTUR_LOG sets levels by module, as in `tutur=debug`
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 900)]
    verbose: u8,
    /// How each line of the log is written
    #[arg(long, global = true, value_enum, default_value_t, value_name = "FORMAT", display_order = 901)]
    log_format: logging::Format,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Watch a reply stream into a simulated chat; needs no account
    Demo(demo::Args),
    /// Deliver a file or standard input to a chat, as it arrives
    Send(send::Args),
    /// Cut Markdown into blocks, and print them
    Split(split::Args),
    /// Run the gateway: the HTTP API and the bot
    Serve(serve::Args),
    /// List, retry or drop the replies that wait or have failed
    Outbox(outbox::Args),
    /// List the gateways that share gateway.database, and the accounts of each
    Nodes(nodes::Args),
    /// Serve a local web page for tuning the settings; needs no account
    Playground(playground::Args),
    /// Run a stand-in for a platform, to try `send` and `serve` with no account
    Simulate(simulate::Args),
    /// Check, explain or import a config
    Config(config::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    fn run(self) -> CommandResult {
        match self {
            Self::Demo(args) => demo::run(args),
            Self::Send(args) => send::run(args),
            Self::Split(args) => split::run(args),
            Self::Serve(args) => serve::run(args),
            Self::Outbox(args) => outbox::run(args),
            Self::Nodes(args) => nodes::run(args),
            Self::Playground(args) => playground::run(args),
            Self::Simulate(args) => simulate::run(args),
            Self::Config(args) => config::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }

    /// How much is logged without `-v`: 0 is warnings, 1 adds information.
    fn verbosity(&self) -> u8 {
        u8::from(matches!(self, Self::Serve(_)))
    }
}

/// The `--config` argument, for `#[command(flatten)]`.
#[derive(clap::Args)]
struct ConfigArg {
    /// The config file [default: $TUTUR_CONFIG, else tutur.{json5,json,toml,yaml} in the current folder,
    /// then in the user's config folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigArg {
    /// The config, whose wrong keys and values are reported together with the rest when it is validated.
    fn load(&self) -> Result<tutur_config::Config, tutur_config::ConfigError> {
        tutur_config::ConfigExt::read(self.config.as_deref())
    }

    /// `gateway.database`, or an error that says what follows if it is not set.
    fn database(&self, otherwise: &str) -> Result<secrecy::SecretString, CommandError> {
        let url = tutur_config::ConfigExt::validate(self.load()?, &[])?.gateway().database.clone();
        url.ok_or_else(|| CommandError::usage(format_args!("the config has no gateway.database, so {otherwise}")))
    }
}

/// Runs the program with the process's arguments.
pub fn main() -> ExitCode {
    if let Some(code) = tutur_bot::supervise_if_asked() {
        return code;
    }
    let cli = Cli::parse();
    logging::start(cli.verbose.saturating_add(cli.command.verbosity()), cli.log_format)
        .and_then(|()| cli.command.run())
        .unwrap_or_else(|error| error.report(cli.log_format))
}

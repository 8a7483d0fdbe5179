//! `tutur completions`.

use super::{Cli, CommandResult, output};
use clap::CommandFactory;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tutur completions bash > ~/.local/share/bash-completion/completions/tutur")]
pub(super) struct Args {
    /// The shell to write for
    shell: clap_complete::Shell,
}

pub(super) fn run(args: Args) -> CommandResult {
    // The generator panics on a failed write, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "tutur", &mut script);
    output::line(String::from_utf8_lossy(&script).trim_end())?;
    Ok(ExitCode::SUCCESS)
}

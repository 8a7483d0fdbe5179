//! `tutur send`.

use super::{CommandError, CommandResult, ConfigArg, output};
use crate::{Receipt, ReplyOptions, Target, Tutur};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use futures_util::{Stream, stream};
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::ExitCode;
use tutur_channels::Terminal;
use tutur_config::{Config, TERMINAL};
use tutur_streams::{Format, MediaPaths};

/// Typing may still have to be turned off behind a rate limit, which lasts up to a minute.
const LONGEST_CLEANUP: std::time::Duration = std::time::Duration::from_secs(65);
const READ_BYTES: usize = 64 * 1024;

const AFTER_HELP: &str = "\
Examples:
  echo 'The build is **green**.' | tutur send --channel telegram --to -100123
  tutur send report.md --channel slack --to C0123 --thread 1712345678.000100 --json
  curl -sN localhost:8080/v1/chat/completions -d @request.json | tutur send --format openai

Credentials come from the config file, or from TELEGRAM_BOT_TOKEN and its like. To try it with no account, see
`tutur simulate`. Ctrl-C cancels the reply; what was shown stays. A question is sent as text: only `tutur serve` hears
answers.

Exit status: 0 if the reply was delivered or silent, 1 if not, 2 for bad usage or config.";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Args {
    /// The reply [default: standard input]
    file: Option<PathBuf>,
    /// telegram, discord, slack, whatsapp, signal, matrix, msteams or feishu [default: the terminal]
    #[arg(long)]
    channel: Option<String>,
    /// The id of the chat, channel or room, or a phone number
    #[arg(long, value_name = "CHAT", requires = "channel", allow_negative_numbers = true)]
    to: Option<String>,
    /// The account to send from [default: `default`, or the channel's only one]
    #[arg(long)]
    account: Option<String>,
    /// The id of the agent whose settings apply, from agents.list
    #[arg(long)]
    agent: Option<String>,
    /// The thread or topic of the chat
    #[arg(long, value_name = "ID", allow_negative_numbers = true)]
    thread: Option<String>,
    /// The message to quote
    #[arg(long, value_name = "MESSAGE", allow_negative_numbers = true)]
    reply_to: Option<String>,
    /// Who wrote that message; Signal's quotes and Slack's streams need it
    #[arg(long, value_name = "USER", allow_negative_numbers = true)]
    sender: Option<String>,
    /// The sender's workspace; Slack's streams need it
    #[arg(long, value_name = "ID")]
    team: Option<String>,
    /// How the input is written
    #[arg(long, default_value_t, value_parser = formats())]
    format: Format,
    /// Print the receipt on standard output, as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigArg,
}

pub(super) fn formats() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.iter().map(|format| format.as_str())).try_map(|name| name.parse::<Format>())
}

impl Args {
    fn channel(&self) -> &str {
        self.channel.as_deref().unwrap_or(TERMINAL)
    }

    fn target(&self) -> Result<Target, CommandError> {
        let chat = self.to.as_deref().or((self.channel() == TERMINAL).then_some("-"));
        let chat = chat.ok_or_else(|| CommandError::usage("--channel needs --to <CHAT>, the chat to deliver to"))?;
        type With = fn(Target, String) -> Target;
        let parts: [(_, With); 5] = [
            (&self.account, Target::with_account),
            (&self.thread, Target::with_thread),
            (&self.reply_to, Target::with_reply_to),
            (&self.sender, Target::with_sender),
            (&self.team, Target::with_team),
        ];
        let target = Target::new(self.channel(), chat);
        Ok(parts.into_iter().fold(target, |target, (value, with)| value.iter().cloned().fold(target, with)))
    }
}

pub(super) fn run(args: Args) -> CommandResult {
    let (target, config) = (args.target()?, args.config.load()?);
    let input = open(args.file.as_deref())?;
    let receipt = actix::System::new().block_on(deliver(&args, config, target, input))?;
    let success = receipt.status().is_success();
    if args.json {
        match output::line(serde_json::json!(receipt)) {
            // The exit status still tells how the reply ended.
            Ok(()) | Err(CommandError::OutputClosed) => {}
            Err(error) => return Err(error),
        }
    }
    if !success {
        return Err(CommandError::failed(receipt));
    }
    // On the terminal, the text speaks for itself.
    let is_wanted = io::stderr().is_terminal() && (args.channel() != TERMINAL || receipt.messages().len() == 0);
    // A text that the token limit cut does not, and the exit status does not show that either.
    if !args.json && (is_wanted || receipt.reason() == Some("token_limit")) {
        output::note(outcome(&receipt));
    }
    Ok(ExitCode::SUCCESS)
}

fn outcome(receipt: &Receipt) -> String {
    match receipt.messages().len() {
        0 => receipt.to_string(),
        1 => format!("{receipt}, in 1 message"),
        count => format!("{receipt}, in {count} messages"),
    }
}

async fn deliver(
    args: &Args,
    config: Config,
    target: Target,
    input: Box<dyn Read + Send>,
) -> Result<Receipt, CommandError> {
    let mut builder = Tutur::builder(config);
    // It ends with its reply, and would take a running gateway's messages. So a question goes as text.
    builder.options.listens = false;
    if args.json && args.channel.as_deref() == Some(TERMINAL) {
        builder = builder.channel(TERMINAL, Terminal::with_writer(io::stderr()));
    }
    let engine = builder.start_here()?.engine;
    let decoder = tutur_config::decoder(args.format, engine.setup().config.gateway()).with_media_paths(MediaPaths::Any);
    let reply = engine.open(args.agent.as_deref(), target, ReplyOptions::default()).await?;
    if args.file.is_none() && io::stdin().is_terminal() {
        output::note("Type the reply, then Ctrl-D.");
    }

    let ticket = reply.ticket();
    let mut delivery = pin!(async {
        // A fault interrupts the reply, so the receipt tells of it.
        let _ = reply.decode(decoder, as_it_arrives(input)).await;
        reply.finish().await
    });
    tokio::select! {
        biased;
        Ok(()) = tokio::signal::ctrl_c() => ticket.cancel(),
        receipt = &mut delivery => {
            tokio::select! {
                () = engine.shutdown(LONGEST_CLEANUP) => {}
                Ok(()) = tokio::signal::ctrl_c() => {}
            }
            return Ok(receipt);
        }
    }
    tokio::select! {
        receipt = delivery => Ok(receipt),
        Ok(()) = tokio::signal::ctrl_c() => Err(CommandError::failed("cancelled, with a call still unanswered")),
    }
}

/// The file, or standard input for none or `-`.
pub(super) fn open(file: Option<&Path>) -> Result<Box<dyn Read + Send>, CommandError> {
    let Some(path) = file.filter(|path| *path != Path::new("-")) else { return Ok(Box::new(io::stdin())) };
    // A folder opens, and fails only when read.
    match if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { File::open(path) } {
        Ok(file) => Ok(Box::new(file)),
        Err(error) => Err(CommandError::usage(format_args!("cannot read {}: {error}", path.display()))),
    }
}

/// Reads on a thread of its own: the runtime would wait at exit for a read of tokio's that never returns.
fn as_it_arrives(mut input: Box<dyn Read + Send>) -> impl Stream<Item = io::Result<Vec<u8>>> {
    let (sender, mut receiver) = tokio::sync::mpsc::channel(4);
    std::thread::spawn(move || {
        let mut buffer = vec![0; READ_BYTES];
        loop {
            let read = match input.read(&mut buffer) {
                Ok(0) => return,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => read.map(|length| buffer[..length].to_vec()),
            };
            if sender.blocking_send(read).is_err() {
                return;
            }
        }
    });
    stream::poll_fn(move |context| receiver.poll_recv(context))
}

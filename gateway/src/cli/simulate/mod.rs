//! `tutur simulate`.

mod line;
mod report;
mod sample_agent;
mod user;
mod webhook;

pub(super) use report::{ending, harmless};

use super::{CommandError, CommandResult, output};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Map, json};
use std::net::SocketAddr;
use std::process::ExitCode;
use std::time::Duration;
use tutur_channels::simulator::Simulator;
use tutur_channels::{Platform, http, is_loopback, platforms};
use webhook::Webhook;

const AFTER_HELP: &str = "\
Examples:
  tutur simulate --channel telegram
  printf '%s\\n' ':wait' 'ask' ':press Tea' ':wait You chose' ':quit' | tutur simulate

It prints a config for a whole bot, then each call it gets. It enforces the platform's limits, markup rules and pace.
The bot's answers come from a sample agent that this command also serves, so no account, model or key is needed.

A line on standard input becomes a user's message to the bot, unless it is one of these:
  :press LABEL          press a button, by its label or number
  :file PATH [CAPTION]  send a file; put a path that has spaces in double quotes
  :quote [#ID] TEXT     reply to the bot's last message, or to the one with this id
  :edit TEXT            change your last message
  :write TEXT           send a text that looks like one of these
  :wait [TEXT]          wait for a new message with this text, or else for a bot to connect
  :quit                 stop";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Args {
    /// The platform to stand in for
    #[arg(long, default_value = "telegram", value_parser = channels())]
    channel: &'static Platform,
    /// A loopback address; port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8789", value_parser = loopback)]
    listen: SocketAddr,
    /// Where to post webhooks, on a platform that has them [default: the gateway on 127.0.0.1:8787]
    #[arg(long, value_name = "URL", value_parser = webhook::url)]
    webhook: Option<http::Uri>,
    /// For how long a line of input may wait for the bot
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    patience: u64,
}

pub(super) fn channels() -> impl TypedValueParser<Value = &'static Platform> {
    let find = |id: String| platforms().iter().find(|platform| platform.id() == id).ok_or(id);
    PossibleValuesParser::new(platforms().iter().map(Platform::id)).try_map(find)
}

/// Parses a `--listen` for a server that has no token.
pub(super) fn loopback(text: &str) -> Result<SocketAddr, &'static str> {
    let address = text.replacen("localhost:", "127.0.0.1:", 1).parse::<SocketAddr>();
    match address.map_err(|_| "expected an address and a port, such as 127.0.0.1:9000")? {
        address if is_loopback(&address.ip().to_string()) => Ok(address),
        _ => Err("it serves this machine alone, so use 127.0.0.1 or [::1]; an SSH tunnel reaches it from elsewhere"),
    }
}

pub(super) fn cannot_listen(address: SocketAddr, error: &std::io::Error) -> CommandError {
    CommandError::failed(format_args!("cannot listen on {address}: {error}; choose another address with --listen"))
}

pub(super) fn run(Args { channel, listen, webhook, patience }: Args) -> CommandResult {
    if webhook.is_some() && !channel.profile().webhooks {
        return Err(CommandError::usage(format_args!("{} has no webhooks; leave --webhook out", channel.id())));
    }
    actix::System::new().block_on(async {
        let simulator = Simulator::new(channel.id());
        let simulator = simulator.ok_or_else(|| CommandError::usage("this channel has no simulator"))?;
        simulator.number_by_the_clock();
        let webhook = Webhook::new(channel, webhook);
        let root = simulator.listen_with(listen, Some(sample_agent::ROUTE)).await;
        let root = root.map_err(|error| cannot_listen(listen, &error))?;
        let introduction = introduction(&simulator, &root, webhook.given_address());
        let mut changes = simulator.changes();
        let user = user::User::new(simulator.clone(), webhook, Duration::from_secs(patience));
        let report = async {
            output::line(introduction)?;
            while changes.changed().await.is_ok() {
                simulator
                    .take_calls()
                    .iter()
                    .map(|call| report::describe(call, &simulator))
                    .try_for_each(output::line)?;
            }
            Ok(ExitCode::SUCCESS)
        };
        // In this order, a call is printed before the user acts on it.
        tokio::select! {
            biased;
            Ok(()) = tokio::signal::ctrl_c() => Ok(ExitCode::SUCCESS),
            ended = report => ended,
            ended = user.follow_input() => ended.map(|()| ExitCode::SUCCESS),
        }
    })
}

/// `gateway` is the address on which the gateway must listen, if that is not its default.
fn introduction(simulator: &Simulator, root: &str, gateway: Option<String>) -> String {
    let (id, chat) = (simulator.platform().id(), simulator.private_chat());
    let credentials = simulator.credentials(root).into_iter().map(|(key, value)| (key.to_owned(), value.into()));
    let mut account: Map<_, _> = credentials.collect();
    account.insert("allowFrom".into(), json!([simulator.user()]));
    let backend = json!({ "api": "events", "url": format!("{root}{}", sample_agent::ROUTE.path), "attachments": true });
    let mut config = json!({
        "channels": { id: account },
        "agents": { "list": [{ "id": "sample", "backend": backend, "toolProgress": true }] },
        "bindings": [{ "agentId": "sample", "match": { "channel": id } }],
        // Apart from a real bot's, whose waiting replies this config could not deliver.
        "gateway": { "stateDir": "simulated-state" },
    });
    if let Some(address) = gateway {
        config["gateway"]["listen"] = address.into();
    }
    format!(
        "A simulated {id} is listening on {root}, and so is a sample agent.\n\
         To chat with that agent, start a bot in another terminal:\n\n  \
         echo '{config}' > simulated.json\n  \
         tutur serve --config simulated.json\n\n\
         To send one message with that config, and no bot:\n\n  \
         echo 'Hello, **world**' | tutur send --config simulated.json --channel {id} --to '{chat}'\n\n\
         Once the bot runs, a line typed here is a user's message: try `hello`. Ctrl-C stops.\n\
         `:press LABEL` presses a button and `:file PATH` sends a file; `tutur simulate --help` lists more.\n"
    )
}

#[cfg(test)]
mod tests {
    use super::loopback;

    #[test]
    fn only_loopback_is_listened_on() {
        assert!(["127.0.0.1:1", "localhost:1", "[::1]:1"].iter().all(|address| loopback(address).is_ok()));
        assert!(["0.0.0.0:1", "[::]:1", "192.0.2.1:1", "1"].iter().all(|address| loopback(address).is_err()));
    }
}

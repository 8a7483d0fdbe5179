//! `tutur playground`.

use super::simulate::{cannot_listen, loopback};
use super::{CommandError, CommandResult, output};
use std::net::{SocketAddr, TcpListener};
use std::process::ExitCode;

const AFTER_HELP: &str = "\
Examples:
  tutur playground
  tutur playground --listen 127.0.0.1:0

The page delivers a reply into simulated chats, two setups side by side. It reads no config file and no credentials,
and cannot reach a real account.";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Args {
    /// A loopback address; port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8788", value_parser = loopback)]
    listen: SocketAddr,
}

pub(super) fn run(Args { listen }: Args) -> CommandResult {
    actix::System::new().block_on(async {
        let refused = |error| cannot_listen(listen, &error);
        let listener = TcpListener::bind(listen).map_err(refused)?;
        let address = listener.local_addr().map_err(refused)?;
        let serve = async {
            let server = tutur_playground::serve(listener).map_err(refused)?;
            output::line(format_args!("The playground is at http://{address}/ (Ctrl-C stops it)"))?;
            server.await.map_err(CommandError::failed)
        };
        tokio::select! {
            biased;
            Ok(()) = tokio::signal::ctrl_c() => Ok(ExitCode::SUCCESS),
            ended = serve => ended.map(|()| ExitCode::SUCCESS),
        }
    })
}

//! `tutur serve`: starts the gateway's parts, and stops them in order.

use super::{CommandError, CommandResult, ConfigArg};
use actix_web::web::Data;
use secrecy::ExposeSecret;
use std::io;
use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;
use tutur_bot::{Bot, Notes};
use tutur_config::{Config, ConfigExt, GatewayConfig};
use tutur_engine::{Engine, EngineOptions, Error, Outbox};
use tutur_postgres::Postgres;
use tutur_server::{ConfigWatch, Gateway, Metrics, Signal, Signals};
use tutur_sqlite::Sqlite;

#[derive(clap::Args)]
#[command(
    after_help = "A changed config file, or SIGHUP, applies to new replies. SIGTERM and SIGINT let open replies \
    finish; a second signal exits at once.\n\nExample:\n  \
    curl 'http://127.0.0.1:8787/v1/replies?channel=terminal&to=me' -d 'Hello, **world**'"
)]
pub(super) struct Args {
    #[command(flatten)]
    config: ConfigArg,
    /// The address to listen on; port 0 takes a free one [default: gateway.listen, else 127.0.0.1:8787]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// How long open replies get to finish after SIGTERM or SIGINT
    #[arg(long, value_name = "SECONDS", default_value = "25", value_parser = seconds)]
    grace: Duration,
    /// Write nothing to disk: a crash loses open replies, and `wait=false` is refused
    #[arg(long)]
    no_outbox: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.strip_suffix('s').unwrap_or(text).parse().ok();
    number.and_then(|number| Duration::try_from_secs_f64(number).ok()).ok_or("expected seconds, such as 25 or 0.5")
}

pub(super) fn run(args: Args) -> CommandResult {
    actix::System::new().block_on(serve(args))
}

async fn serve(args: Args) -> CommandResult {
    let mut watch = ConfigWatch::new(args.config.config.clone());
    let config = args.config.load()?;
    let started = config.clone().validate(&[])?.gateway().clone();
    if args.no_outbox && started.database.is_some() {
        return Err(CommandError::usage(
            "--no-outbox cannot be used with gateway.database, which the nodes talk through",
        ));
    }
    let mut signals = Signals::listen().map_err(CommandError::failed)?;
    // Before the engine starts, so that a gateway that cannot listen resumes no reply.
    let wanted = started.listen_on(args.listen.as_deref())?;
    let listener = tutur_server::bind(wanted).map_err(|error| cannot_listen(wanted, &error))?;
    let address = listener.local_addr().map_err(|error| cannot_listen(wanted, &error))?;

    let metrics = Metrics::default();
    let (engine, notes) = start(config, &started, &metrics, !args.no_outbox).map_err(CommandError::failed)?;
    tutur_server::report_accounts(&engine.setup());
    let bot = Bot::start(engine.clone(), notes, metrics.clone());
    let for_webhooks = Data::new(bot.clone());
    let http = Gateway::new(engine.clone(), metrics, !args.no_outbox)
        .serve(listener, move |routes| tutur_bot::webhook_routes(routes.app_data(for_webhooks.clone())));
    let http = http.map_err(|error| cannot_listen(address, &error))?;
    let http_handle = http.handle();
    let mut http = actix::spawn(http);
    tracing::info!("listening on http://{address}");

    loop {
        let signal = tokio::select! {
            signal = signals.next() => signal,
            () = watch.changed() => Signal::Reload,
            ended = &mut http => return Err(CommandError::failed(format_args!("the HTTP server ended: {ended:?}"))),
        };
        if signal == Signal::Stop {
            break;
        }
        if watch.reload(&engine, &started, address) {
            bot.reload();
        }
    }

    tracing::info!(open = engine.open_replies(), "stopping; open replies get {:?} to finish", args.grace);
    let stop = async {
        bot.stop().await;
        engine.shutdown(args.grace).await;
        bot.stop_backends().await;
        http_handle.stop(true).await;
    };
    tokio::select! {
        () = stop => Ok(ExitCode::SUCCESS),
        () = async { while signals.next().await != Signal::Stop {} } => {
            Err(CommandError::failed(format_args!("stopped at once, with {} replies open", engine.open_replies())))
        }
    }
}

/// Gives the engine, and the bot's notes, which are in its outbox.
fn start(config: Config, gateway: &GatewayConfig, metrics: &Metrics, durable: bool) -> Result<(Engine, Notes), Error> {
    let opened = match &gateway.database {
        Some(url) => Outbox::start_shared(Arc::new(Postgres::new(url.expose_secret())?))?,
        None => Outbox::start(Arc::new(if durable { Sqlite::open(&gateway.state_dir) } else { Sqlite::in_memory() }?))?,
    };
    let (notes, metrics) = (Notes::new(opened.outbox.clone()), metrics.clone());
    let options = EngineOptions {
        observer: Some(Box::new(move |target, receipt, first_text| metrics.record(target, receipt, first_text))),
        unprompted: Some(notes.observer()),
        outbox: durable.then(|| Box::new(|| Ok(opened)) as _),
        ..EngineOptions::default()
    };
    Ok((Engine::start(config, options)?, notes))
}

fn cannot_listen(address: SocketAddr, error: &io::Error) -> CommandError {
    let cause = match error.kind() {
        io::ErrorKind::AddrInUse => "the port is in use, perhaps by another gateway".into(),
        _ => error.to_string(),
    };
    CommandError::failed(format_args!("cannot listen on {address}: {cause}; set gateway.listen or --listen"))
}

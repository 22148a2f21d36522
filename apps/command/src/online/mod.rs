//! The commands that use a real network.

mod authority;
mod join;
mod relay;
mod rooms;
mod store;
mod strangers;
mod ticket;

use std::io::{IsTerminal, Read};
use std::path::Path;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use lockstep3d::net::Reason;
use tokio::runtime::{Builder, Runtime};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;

pub use self::authority::Serve;
pub use self::join::Join;
pub use self::rooms::Export;
use crate::failure::{Failure, Outcome};
use crate::games::Games;
use crate::output::Output;

const MAX_PEM_BYTES: u64 = 4 << 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve rooms at ws://ADDR/rooms/NAME
    Relay(Box<relay::Args>),
    /// List, delete and export the rooms of a relay's store
    Rooms(rooms::Args),
    /// Play in a relay's room, as a bot with no window
    Join(join::Args),
    /// Make a ticket for a relay, to try things out
    Ticket(ticket::Args),
    /// Referee matches on a relay, and write their results to a folder
    Authority(authority::Args),
}

pub fn run(command: Command, games: &Games, output: Output) -> Outcome {
    match command {
        Command::Relay(args) => relay::run(&args, output),
        Command::Rooms(args) => rooms::run(&args, games, output),
        Command::Join(args) => join::run(&args, games, output),
        Command::Ticket(args) => ticket::run(&args, output),
        Command::Authority(args) => authority::run(&args, games, output),
    }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds, from 0 to a billion")
}

/// A runtime, and a future that completes when the user or the system asks the program to stop.
pub fn runtime(mut builder: Builder) -> Result<(Runtime, impl Future<Output = ()> + Send + use<>), Failure> {
    let failed = |error| Failure::bad_input(format!("cannot start: {error}"));
    let runtime = builder.enable_all().build().map_err(failed)?;
    let stop = runtime.block_on(async { lockstep_relay::stop_signal() }).map_err(failed)?;
    Ok((runtime, stop))
}

fn at_least_one() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

fn read_pem(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut pem = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_PEM_BYTES).read_to_end(&mut pem));
    read.map(|_| pem).map_err(|error| Failure::at(path, error))
}

fn start_logging() {
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).from_env_lossy())
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false)
        .log_internal_errors(false)
        .finish()
        // The one prints whole messages, and a hello holds a ticket or a password. The other quotes a store's URL.
        .with(filter_fn(|event| {
            !["tungstenite", "sqlx_postgres::options"].iter().any(|name| event.target().contains(name))
        }))
        .init();
}

fn turned_away(reason: &Reason) -> Failure {
    match reason {
        Reason::Protocol { .. } | Reason::OtherBuild(_) | Reason::Incompatible(_) => {
            Failure::Incompatible(reason.to_string())
        }
        Reason::OtherGame { room, peer } if room.name() == peer.name() => Failure::Incompatible(reason.to_string()),
        _ => Failure::bad_input(reason),
    }
}

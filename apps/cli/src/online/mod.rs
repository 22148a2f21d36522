//! The commands that use a real network.

mod join;
mod relay;

use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

use crate::failure::{Failure, Outcome};
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve rooms at ws://ADDR/rooms/NAME
    Relay(relay::Args),
    /// Play in a relay's room, as a bot with no window
    Join(join::Args),
}

pub fn run(command: Command, output: Output) -> Outcome {
    match command {
        Command::Relay(args) => relay::run(args, output),
        Command::Join(args) => join::run(&args, output),
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds, from 0 to a billion")
}

/// A runtime, and a future that completes when the user or the system asks the program to stop.
fn runtime(mut builder: Builder) -> Result<(Runtime, impl Future<Output = ()> + Send + use<>), Failure> {
    let failed = |error| Failure::bad_input(format!("cannot start: {error}"));
    let runtime = builder.enable_all().build().map_err(failed)?;
    let stop = runtime.block_on(async { lockstep_relay::stop_signal() }).map_err(failed)?;
    Ok((runtime, stop))
}

//! The commands that play shared sessions on a simulated network.

mod demo;
mod frames;
mod plan;
mod simulate;

use crate::failure::Outcome;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Play a game among peers on a simulated network, with faults if asked
    Simulate(Box<simulate::Args>),
    /// Take a short tour: a shared game, a late join, a desync and its resync, and its replay
    Demo(demo::Args),
}

pub fn run(command: Command, output: Output) -> Outcome {
    match command {
        Command::Simulate(args) => simulate::run(&args, output),
        Command::Demo(args) => demo::run(&args, output),
    }
}

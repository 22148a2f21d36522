//! The commands that play shared sessions on a simulated network.

mod demo;
mod frames;
mod plan;
mod simulate;

pub use self::demo::Demo;
pub use self::simulate::Simulate;
use crate::failure::Outcome;
use crate::games::Games;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Play a game among peers on a simulated network, with faults if asked
    Simulate(Box<simulate::Args>),
    /// Take a short tour: a shared game, a late join, a desync and its resync, and its replay
    Demo(demo::Args),
}

pub fn run(command: Command, games: &Games, output: Output) -> Outcome {
    match command {
        Command::Simulate(args) => simulate::run(&args, games, output),
        Command::Demo(args) => demo::run(&args, games, output),
    }
}

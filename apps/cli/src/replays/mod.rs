//! The commands that read a replay.

mod convert;
mod diff;
mod inspect;
mod source;
mod verify;

pub use self::source::read as read_source;
use crate::failure::Outcome;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Play a replay again, and compare its checks and outcomes
    Verify(verify::Args),
    /// Say what a replay holds, and seek to steps of it
    Inspect(inspect::Args),
    /// Find the first step at which two replays' worlds differ
    Diff(diff::Args),
    /// Print a replay's link
    Link(convert::LinkArgs),
    /// Write a replay as JSON or in the binary form
    Convert(convert::Args),
}

pub fn run(command: Command, output: Output) -> Outcome {
    match command {
        Command::Verify(args) => verify::run(&args, output),
        Command::Inspect(args) => inspect::run(&args, output),
        Command::Diff(args) => diff::run(&args, output),
        Command::Link(args) => convert::link(&args, output),
        Command::Convert(args) => convert::run(&args, output),
    }
}

/// Such as "1 check" or "14 checks".
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

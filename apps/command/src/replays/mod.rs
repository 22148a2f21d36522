//! The commands that read a replay.

mod comparison;
mod convert;
mod diff;
mod ghost;
mod inspect;
mod source;
mod verify;

pub use self::comparison::Comparison;
pub use self::convert::Recode;
pub use self::diff::Compare;
pub use self::ghost::Cut;
pub use self::inspect::Look;
pub use self::source::Source;
pub use self::verify::Verify;
use crate::failure::Outcome;
use crate::games::Games;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Play a replay again, and compare its checks and outcomes
    Verify(verify::Args),
    /// Say what a replay holds, and seek to steps of it
    Inspect(inspect::Args),
    /// Find the first step at which two replays, or their traces, differ
    Diff(diff::Args),
    /// Print a replay's link
    Link(convert::LinkArgs),
    /// Write a replay as JSON or in the binary form
    Convert(convert::Args),
    /// Cut the paths of some bodies from a replay, to draw with no physics
    Ghost(ghost::Args),
}

pub fn run(command: Command, games: &Games, output: Output) -> Outcome {
    match command {
        Command::Verify(args) => verify::run(&args, games, output),
        Command::Inspect(args) => inspect::run(&args, games, output),
        Command::Diff(args) => diff::run(&args, games, output),
        Command::Link(args) => convert::link(&args, games, output),
        Command::Ghost(args) => ghost::run(&args, games, output),
        Command::Convert(args) => convert::run(&args, games, output),
    }
}

/// Such as "1 check" or "14 checks".
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

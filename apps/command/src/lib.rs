//! The `lockstep` command as a library: give it your games, and it has every subcommand for them.
//!
//! ```no_run
//! use lockstep_command::{Cli, GameDesc};
//! use lockstep_tabletop::{Setup, Tabletop, Thrower};
//! use lockstep3d::RapierDet32;
//!
//! fn main() -> std::process::ExitCode {
//!     Cli::<RapierDet32>::new("tabletop", env!("CARGO_PKG_VERSION"))
//!         .game(GameDesc::<Tabletop>::new(Setup::default()).bot(Thrower::new))
//!         .run()
//! }
//! ```

#[cfg(feature = "bake")]
mod bake;
#[cfg(not(feature = "bake"))]
#[path = "bake_missing.rs"]
mod bake;
mod budget;
mod cli;
mod destination;
mod events;
mod failure;
mod games;
mod info;
mod input;
mod levels;
mod network_report;
mod new;
mod online;
mod output;
mod predicting;
mod progress;
mod replays;
mod run;
mod sessions;
mod traces;
mod view;

pub use cli::Cli;
pub use games::GameDesc;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/command.md")]
struct Manual;

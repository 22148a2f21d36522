//! The `lockstep` command: every subcommand, for scenes and the samples.

#[cfg(not(any(feature = "rapier-det", feature = "rapier")))]
compile_error!("choose a backend: the feature `rapier-det` or `rapier`");

use std::process::ExitCode;

use lockstep_arena::{Arena, Striker};
use lockstep_bowling::{Bowler, Bowling};
use lockstep_command::{Cli, GameDesc};
use lockstep_rally::{Racer, Rally};
use lockstep_tabletop::{Tabletop, Thrower};
use lockstep3d::DefaultBackend;

fn main() -> ExitCode {
    Cli::<DefaultBackend>::new("lockstep", env!("CARGO_PKG_VERSION"))
        .game(GameDesc::<Tabletop>::new(Default::default()).bot(Thrower::new).steps(840))
        .game(GameDesc::<Bowling>::new(()).bot(Bowler::new))
        .game(GameDesc::<Arena>::new(Default::default()).bot(Striker::new).steps(1_800))
        .game(GameDesc::<Rally>::new(Default::default()).bot(Racer::new).assets(lockstep_rally::assets))
        .run()
}

//! The `lockstep` command, for this game.

use std::process::ExitCode;

use lockstep_command::{Cli, GameDesc};
use lockstep3d::RapierDet32;
use rules::{Roller, Sumo};

fn main() -> ExitCode {
    Cli::<RapierDet32>::new(env!("CARGO_BIN_NAME"), env!("CARGO_PKG_VERSION"))
        .game(GameDesc::<Sumo>::new(()).bot(Roller::new).steps(1_200))
        .run()
}

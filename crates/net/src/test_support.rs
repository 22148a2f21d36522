//! Values for the unit tests.

use lockstep_core::{Check, GameId, Step};
use lockstep_physics_api::{Checksum, Identity, Precision, Rate};

use crate::wire::{Build, Hello, Position, RoomConfig};

pub(crate) fn config_at(rate: u32) -> RoomConfig {
    let identity = Identity::new("engine", "1", Precision::F32, true, Checksum::from_bits(0));
    let build = Build { game: GameId::new("game", 1), identity, assets: Vec::new() };
    RoomConfig { room: [1; 32], build, rate: Rate::new(rate).unwrap(), seed: 0, turn_steps: 3, setup: [2; 32] }
}

pub(crate) fn hello(position: Option<Position>) -> Hello {
    let build = config_at(60).build;
    Hello { build, wants_seat: true, payload: Vec::new(), password: String::new(), token: [3; 32], position }
}

pub(crate) fn check(step: Step, result: u64) -> Check {
    Check::new(step, Checksum::from_bits(result), Checksum::from_bits(result))
}

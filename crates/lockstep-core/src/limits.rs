//! The bounds on games and scene files, beside those on a world.

pub use lockstep_physics_api::limits::*;

use crate::Step;

/// Steps in a scene or a record: more than nine days at 60 steps a second.
pub const MAX_STEPS: Step = 50_000_000;
/// Bytes in a scene file.
pub const MAX_SCENE_BYTES: usize = 64 << 20;
/// Inputs in a scene file.
pub const MAX_SCENE_INPUTS: usize = 1_000_000;
/// Players in a game at one time.
pub const MAX_PLAYERS: usize = 1_024;
/// Levels of nesting in a setup, an input or an outcome, in play and in a replay alike.
pub const MAX_DEPTH: u32 = 128;
/// Bytes of memory that the lists and maps of a setup, an input or an outcome may take once read.
pub const MAX_DATA_MEMORY: usize = 512 << 20;
/// Bytes in the payload of a join.
pub const MAX_JOIN_PAYLOAD: usize = 256;
/// Bytes in the subject of a ticket.
pub const MAX_SUBJECT_BYTES: usize = 256;

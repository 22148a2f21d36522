//! The sample games, exported to the page as an outside project would export its own.

#[cfg(all(feature = "bench", target_arch = "wasm32"))]
mod bench;

use lockstep_browser::export_game;
use lockstep3d::{RapierDet32, Shape};
use serde::{Deserialize, Serialize};

/// How the page draws a body: the game's own name for it, and the shape that the physics uses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look<Piece> {
    piece: Piece,
    shape: Shape,
}

macro_rules! look_of {
    ($piece:ty) => {
        |tag| <$piece>::from_tag(tag).map(|piece| Look { piece, shape: piece.collider().shape })
    };
}

export_game!(tabletop, lockstep_tabletop::Tabletop, RapierDet32,
    .bot(lockstep_tabletop::Thrower::new).looks(look_of!(lockstep_tabletop::Piece)));

export_game!(bowling, lockstep_bowling::Bowling, RapierDet32,
    .looks(look_of!(lockstep_bowling::Piece)));

export_game!(arena, lockstep_arena::Arena, RapierDet32,
    .bot(lockstep_arena::Striker::new).looks(look_of!(lockstep_arena::Piece)));

export_game!(rally, lockstep_rally::Rally, RapierDet32,
    .bot(lockstep_rally::Racer::new).looks(look_of!(lockstep_rally::Piece)));

use std::f64::consts::TAU;

use lockstep3d::{BodyDesc, BodyId, ColliderDesc, PlayerId, Quat, Vec3, WorldDesc};
use serde::{Deserialize, Serialize};

/// Each floor of the tower is a ring of this many blocks.
pub const BLOCKS_IN_A_FLOOR: u32 = 8;

pub(crate) const GRAVITY: Vec3 = Vec3::new(0.0, -9.81, 0.0);
const HALF_TABLE: Vec3 = Vec3::new(2.6, 0.15, 2.6);
const HALF_BLOCK: Vec3 = Vec3::new(0.3, 0.2, 0.17);
const TOWER_RADIUS: f64 = 0.93;

/// What a body is. Its tag holds this, so a renderer needs no list of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    /// The table, whose top is at height 0.
    Table,
    /// A block of the tower.
    Block {
        /// The floor that it was built on, from 0.
        floor: u8,
    },
    /// A ball.
    Ball {
        /// Who threw it.
        player: PlayerId,
    },
}

impl Piece {
    /// The piece that a body's tag names.
    pub fn from_tag(tag: u64) -> Option<Self> {
        match (tag & 0xff, tag >> 8) {
            (1, 0) => Some(Self::Table),
            (2, floor) => Some(Self::Block { floor: floor.try_into().ok()? }),
            (3, player) => Some(Self::Ball { player: PlayerId::new(player.try_into().ok()?) }),
            _ => None,
        }
    }

    /// Its body's tag: the kind in the low byte, and the floor or the player above that.
    pub fn tag(self) -> u64 {
        match self {
            Self::Table => 1,
            Self::Block { floor } => 2 | u64::from(floor) << 8,
            Self::Ball { player } => 3 | u64::from(player.get()) << 8,
        }
    }

    /// Its shape, and what it is made of.
    pub fn collider(self) -> ColliderDesc {
        match self {
            Self::Table => ColliderDesc::cuboid(HALF_TABLE).friction(0.3),
            Self::Block { .. } => ColliderDesc::cuboid(HALF_BLOCK).density(10.0).friction(0.4),
            Self::Ball { .. } => ColliderDesc::ball(0.3).density(70.0).restitution(0.3).report_collisions(true),
        }
    }

    pub(crate) fn body(self, id: impl Into<BodyId>) -> BodyDesc {
        let body = match self {
            Self::Table => BodyDesc::fixed(id),
            Self::Block { .. } => BodyDesc::dynamic(id),
            // With no damping a ball would roll for ever, and the world would never rest.
            Self::Ball { .. } => BodyDesc::dynamic(id).ccd(true).angular_damping(2.0),
        };
        body.tag(self.tag()).collider(self.collider())
    }
}

pub(crate) fn table_with_tower(floors: u8) -> WorldDesc {
    let mut world = WorldDesc::new().gravity(GRAVITY).body(Piece::Table.body(0).position([0.0, -HALF_TABLE.y, 0.0]));
    for floor in 0..floors {
        for place in 0..BLOCKS_IN_A_FLOOR {
            // Odd floors are turned by half a block, so that each block rests on two.
            let turns = (f64::from(place) + f64::from(floor % 2) / 2.0) / f64::from(BLOCKS_IN_A_FLOOR);
            let rotation = Quat::from_axis_angle(Vec3::Y, turns * TAU);
            let position = rotation * Vec3::new(0.0, HALF_BLOCK.y * f64::from(2 * floor + 1), TOWER_RADIUS);
            let id = 1 + u32::from(floor) * BLOCKS_IN_A_FLOOR + place;
            world = world.body(Piece::Block { floor }.body(id).position(position).rotation(rotation));
        }
    }
    world
}

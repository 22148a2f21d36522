use lockstep3d::{ColliderDesc, Groups, PlayerId};
use serde::{Deserialize, Serialize};

// Collision groups, as the level has them too. Its gates feel only `CARS`.
const CARS: u32 = 1;
const GROUND: u32 = 2;
const LIMBS: u32 = 4;
const PROPS: u32 = 16;
/// Tags below this are the level's.
const FIRST_TAG: u64 = 16;
const TAGS_PER_PLAYER: u64 = 8;

/// A body that the rules make. Its tag holds this, so a renderer needs no list of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    /// Whose it is.
    pub player: PlayerId,
    /// What it is.
    pub part: Part,
}

/// A car, or a part of a driver who has been thrown out of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Part {
    Chassis,
    Torso,
    Head,
    Arm,
    Leg,
}

impl Piece {
    /// The piece with this tag. The level's bodies are none.
    pub fn from_tag(tag: u64) -> Option<Self> {
        let number = tag.checked_sub(FIRST_TAG)?;
        let parts = [Part::Chassis, Part::Torso, Part::Head, Part::Arm, Part::Leg];
        let part = *parts.get((number % TAGS_PER_PLAYER) as usize)?;
        Some(Self { player: PlayerId::new((number / TAGS_PER_PLAYER).try_into().ok()?), part })
    }

    pub(crate) fn tag(self) -> u64 {
        FIRST_TAG + u64::from(self.player.get()) * TAGS_PER_PLAYER + self.part as u64
    }

    /// Its shape and its surface.
    pub fn collider(self) -> ColliderDesc {
        let limb = |shape: ColliderDesc| shape.density(400.0).friction(0.8).groups(Groups::new(LIMBS, GROUND | PROPS));
        match self.part {
            // It slides off what it scrapes.
            Part::Chassis => ColliderDesc::cuboid([0.95, 0.36, 1.9]).friction(0.1).groups(Groups::new(CARS, !LIMBS)),
            Part::Torso => limb(ColliderDesc::cuboid([0.24, 0.34, 0.14])),
            Part::Head => limb(ColliderDesc::ball(0.2)),
            Part::Arm => limb(ColliderDesc::capsule(0.11, 0.08)),
            Part::Leg => limb(ColliderDesc::capsule(0.15, 0.1)),
        }
    }
}

/// A chassis' first collider, whose groups its wheels take. One that rolled onto a crate would fling the car.
pub(crate) fn axle() -> ColliderDesc {
    ColliderDesc::ball(0.1).groups(Groups::new(CARS, GROUND))
}

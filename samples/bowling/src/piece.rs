use std::f64::consts::TAU;

use lockstep3d::{BodyDesc, BodyId, ColliderDesc, Quat, Vec3, WorldDesc};
use serde::{Deserialize, Serialize};

/// The ball's radius, in metres.
pub const BALL_RADIUS: f64 = 0.108;
/// From where the ball starts to the head pin, along -z. A real lane is half as long again.
pub const HEAD_PIN_DISTANCE: f64 = 12.0;

const HALF_LANE_WIDTH: f64 = 0.53;
const GUTTER_WIDTH: f64 = 0.24;
const PIN_SPACING: f64 = 0.3048;
/// The ends of the lane, along z.
const NEAR_END: f64 = 1.0;
const FAR_END: f64 = -HEAD_PIN_DISTANCE - 0.95;
/// A pin's height and radius, from its foot to its head.
const PIN_PROFILE: [[f64; 2]; 5] = [[0.0, 0.032], [0.07, 0.056], [0.15, 0.06], [0.35, 0.032], [0.38, 0.016]];
/// With flat sides, a fallen pin soon stops rolling.
const PIN_SIDES: u8 = 8;

/// What a body is. Its tag holds this, so a renderer needs no list of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    /// The lane, whose top is at height 0.
    Lane,
    /// The floor of a gutter.
    Gutter,
    /// The rail outside a gutter.
    Rail,
    /// The wall on each side of the pins.
    Kickback,
    /// An unseen sheet at the height of the pins' heads. A pin stands while it is in it.
    Sensor,
    /// The ball.
    Ball,
    /// A pin, whose origin is at its foot.
    Pin {
        /// From 0 for the head pin, row by row, from the left.
        number: u8,
    },
}

impl Piece {
    /// The piece that a body's tag names.
    pub fn from_tag(tag: u64) -> Option<Self> {
        let pin = Self::Pin { number: (tag >> 8) as u8 };
        let pieces = [Self::Lane, Self::Gutter, Self::Rail, Self::Kickback, Self::Sensor, Self::Ball, pin];
        pieces.into_iter().find(|piece| piece.tag() == tag)
    }

    /// Its body's tag: the kind in the low byte, and a pin's number above that.
    pub fn tag(self) -> u64 {
        match self {
            Self::Lane => 1,
            Self::Gutter => 2,
            Self::Rail => 3,
            Self::Kickback => 4,
            Self::Sensor => 5,
            Self::Ball => 6,
            Self::Pin { number } => 7 | u64::from(number) << 8,
        }
    }

    /// Its shape, and what it is made of.
    pub fn collider(self) -> ColliderDesc {
        let half_length = (NEAR_END - FAR_END) / 2.0;
        match self {
            Self::Lane => ColliderDesc::cuboid([HALF_LANE_WIDTH, 0.2, half_length]).friction(0.2),
            Self::Gutter => ColliderDesc::cuboid([GUTTER_WIDTH / 2.0, 0.2, half_length]).friction(0.2),
            Self::Rail => ColliderDesc::cuboid([0.06, 0.2, half_length]),
            Self::Kickback => ColliderDesc::cuboid([0.06, 0.3, 0.9]).restitution(0.7),
            Self::Sensor => ColliderDesc::cuboid([HALF_LANE_WIDTH + 0.1, 0.01, 1.0]).sensor(true),
            Self::Ball => ColliderDesc::ball(BALL_RADIUS).friction(0.2).restitution(0.5).report_forces_above(100.0),
            Self::Pin { .. } => ColliderDesc::convex_hull(pin_outline()).friction(0.2).restitution(0.6),
        }
    }

    pub(crate) fn body(self, id: impl Into<BodyId>) -> BodyDesc {
        let body = match self {
            Self::Ball => BodyDesc::dynamic(id).mass(7.0).ccd(true).fast_rotation(true),
            Self::Pin { .. } => BodyDesc::dynamic(id).mass(1.55).linear_damping(0.3).angular_damping(1.0),
            _ => BodyDesc::fixed(id),
        };
        body.tag(self.tag()).collider(self.collider())
    }
}

fn pin_outline() -> impl Iterator<Item = Vec3> {
    (0..PIN_SIDES).flat_map(|side| {
        let turn = Quat::from_axis_angle(Vec3::Y, f64::from(side) * TAU / f64::from(PIN_SIDES));
        PIN_PROFILE.map(|[height, radius]| turn * Vec3::new(radius, height, 0.0))
    })
}

fn pin_spot(number: u8) -> [f64; 3] {
    let (row, first_of_row) = match number {
        0 => (0.0, 0),
        1..=2 => (1.0, 1),
        3..=5 => (2.0, 3),
        _ => (3.0, 6),
    };
    let across = f64::from(number - first_of_row) - row / 2.0;
    [across * PIN_SPACING, 0.0, -HEAD_PIN_DISTANCE - row * PIN_SPACING * 0.75_f64.sqrt()]
}

/// The alley, with these pins on their spots.
pub(crate) fn alley(pins: impl Iterator<Item = u8>) -> WorldDesc {
    let (middle, deck) = ((NEAR_END + FAR_END) / 2.0, -HEAD_PIN_DISTANCE - 0.4);
    let mut pieces = vec![(Piece::Lane, [0.0, -0.2, middle]), (Piece::Sensor, [0.0, 0.35, deck])];
    for side in [-1.0, 1.0] {
        let rail = side * (HALF_LANE_WIDTH + GUTTER_WIDTH + 0.06);
        pieces.push((Piece::Gutter, [side * (HALF_LANE_WIDTH + GUTTER_WIDTH / 2.0), -0.3, middle]));
        pieces.push((Piece::Rail, [rail, -0.14, middle]));
        pieces.push((Piece::Kickback, [rail, 0.36, deck]));
    }
    pieces.extend(pins.map(|number| (Piece::Pin { number }, pin_spot(number))));
    let bodies = pieces.into_iter().zip(0_u32..).map(|((piece, position), id)| piece.body(id).position(position));
    WorldDesc::new().bodies(bodies.collect::<Vec<_>>())
}

use std::f64::consts::FRAC_PI_4;

use lockstep3d::{BodyDesc, BodyId, BodyKind, ColliderDesc, PlayerId, Quat, Random, Vec3, WorldDesc};
use serde::{Deserialize, Serialize};

/// The ball's body.
pub const BALL: BodyId = BodyId::new(0);
/// From the middle of the pitch to a goal, along x.
pub const HALF_LENGTH: f64 = 12.0;
/// From the middle of the pitch to a side, along z.
pub const HALF_WIDTH: f64 = 7.5;

/// Stronger than Earth's, so that a jump is brisk.
pub(crate) const GRAVITY: Vec3 = Vec3::new(0.0, -18.0, 0.0);
pub(crate) const DROP_POINT: Vec3 = Vec3::new(0.0, 2.5, 0.0);
pub(crate) const BALL_MASS: f64 = 4.0;
/// The height of a standing athlete's middle.
pub(crate) const ATHLETE_CENTRE: f64 = 0.85;
const ATHLETE_RADIUS: f64 = 0.4;
const HALF_CRATE: f64 = 0.4;
const HALF_WALL: f64 = 0.8;
const HALF_THICKNESS: f64 = 0.25;

/// A side. Red defends the goal at -x.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Team {
    Red,
    Blue,
}

impl Team {
    /// Its opponent.
    pub fn other(self) -> Self {
        if self == Self::Red { Self::Blue } else { Self::Red }
    }

    /// The way along x that it plays: 1 or -1.
    pub fn attacks(self) -> f64 {
        if self == Self::Red { 1.0 } else { -1.0 }
    }
}

/// What a body is. Its tag holds this, so a renderer needs no list of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Piece {
    /// The floor, whose top is at height 0.
    Floor,
    /// A long wall.
    SideWall,
    /// A wall behind a goal.
    EndWall,
    /// A wall across a corner, which turns the ball back into play.
    Corner,
    /// A slope up to a side wall.
    Ramp,
    /// A low platform that athletes step onto.
    Kerb,
    /// The ball.
    Ball,
    /// A loose crate.
    Crate,
    /// The sensor that `team` defends.
    Goal { team: Team },
    /// A player.
    Athlete { player: PlayerId, team: Team },
}

const PLAIN: [Piece; 8] =
    [Piece::Floor, Piece::SideWall, Piece::EndWall, Piece::Corner, Piece::Ramp, Piece::Kerb, Piece::Ball, Piece::Crate];
const GOAL: u64 = 9;
const ATHLETE: u64 = 10;

impl Piece {
    /// The piece that a body's tag names.
    pub fn from_tag(tag: u64) -> Option<Self> {
        let team = if tag >> 8 & 1 == 0 { Team::Red } else { Team::Blue };
        match tag & 0xff {
            GOAL => Some(Self::Goal { team }),
            ATHLETE => Some(Self::Athlete { player: PlayerId::new((tag >> 9).try_into().ok()?), team }),
            _ => PLAIN.into_iter().find(|piece| piece.tag() == tag),
        }
    }

    /// Its body's tag: the kind in the low byte, then a bit for the team, then the player.
    pub fn tag(self) -> u64 {
        match self {
            Self::Goal { team } => GOAL | (team as u64) << 8,
            Self::Athlete { player, team } => ATHLETE | (team as u64) << 8 | u64::from(player.get()) << 9,
            _ => 1 + PLAIN.iter().take_while(|piece| **piece != self).count() as u64,
        }
    }

    /// Its shape, and what it is made of.
    pub fn collider(self) -> ColliderDesc {
        match self {
            Self::Floor => ColliderDesc::cuboid([HALF_LENGTH + 0.5, 0.5, HALF_WIDTH + 0.5]),
            Self::SideWall => ColliderDesc::cuboid([HALF_LENGTH + 0.5, HALF_WALL, HALF_THICKNESS]),
            Self::EndWall => ColliderDesc::cuboid([HALF_THICKNESS, HALF_WALL, HALF_WIDTH]),
            Self::Corner => ColliderDesc::cuboid([2.0, HALF_WALL, HALF_THICKNESS]),
            Self::Ramp => ColliderDesc::cuboid([3.0, 0.3, 1.1]),
            Self::Kerb => ColliderDesc::cuboid([3.0, 0.125, 0.5]),
            Self::Ball => ColliderDesc::ball(0.6).restitution(0.9),
            Self::Crate => ColliderDesc::cuboid([HALF_CRATE; 3]).density(12.0).friction(0.3),
            Self::Goal { .. } => ColliderDesc::cuboid([0.15, HALF_WALL, 2.2]).sensor(true),
            Self::Athlete { .. } => ColliderDesc::capsule(ATHLETE_CENTRE - ATHLETE_RADIUS, ATHLETE_RADIUS),
        }
    }

    pub(crate) fn body(self, id: impl Into<BodyId>) -> BodyDesc {
        let body = match self {
            // With no damping the ball would roll for ever, and the world would never rest.
            Self::Ball => BodyDesc::dynamic(id).mass(BALL_MASS).ccd(true).linear_damping(0.4).angular_damping(1.0),
            Self::Crate => BodyDesc::dynamic(id),
            Self::Athlete { .. } => BodyDesc::dynamic(id).kind(BodyKind::KinematicTarget),
            _ => BodyDesc::fixed(id),
        };
        body.tag(self.tag()).collider(self.collider())
    }
}

/// On the floor, clear of the athletes' homes and of the way from goal to goal.
pub(crate) fn crate_spot(random: &mut Random) -> Vec3 {
    let side = if random.chance(0.5) { 1.0 } else { -1.0 };
    Vec3::new(random.below(11) as f64 - 5.0, HALF_CRATE, side * (2.5 + random.below(3) as f64))
}

pub(crate) fn pitch(crates: u8, random: &mut Random) -> WorldDesc {
    let level = Quat::IDENTITY;
    let mut pieces = vec![
        (Piece::Ball, DROP_POINT, level),
        (Piece::Floor, Vec3::Y * -0.5, level),
        (Piece::Ramp, Vec3::new(0.0, 0.05, 0.95 - HALF_WIDTH), Quat::from_axis_angle(Vec3::X, 0.33)),
        (Piece::Kerb, Vec3::new(0.0, 0.125, HALF_WIDTH - 0.5), level),
    ];
    for team in [Team::Red, Team::Blue] {
        let end = -team.attacks();
        pieces.push((Piece::Goal { team }, Vec3::new(end * (HALF_LENGTH - 0.15), HALF_WALL, 0.0), level));
        pieces.push((Piece::EndWall, Vec3::new(end * (HALF_LENGTH + HALF_THICKNESS), HALF_WALL, 0.0), level));
        pieces.push((Piece::SideWall, Vec3::new(0.0, HALF_WALL, end * (HALF_WIDTH + HALF_THICKNESS)), level));
        for side in [-1.0, 1.0] {
            let corner = Vec3::new(end * (HALF_LENGTH - 1.2), HALF_WALL, side * (HALF_WIDTH - 1.2));
            pieces.push((Piece::Corner, corner, Quat::from_axis_angle(Vec3::Y, end * side * FRAC_PI_4)));
        }
    }
    for _ in 0..crates {
        // Crates that draw one spot are stacked on it.
        let spot = crate_spot(random);
        let below = pieces.iter().filter(|(_, at, _)| (at.x, at.z) == (spot.x, spot.z)).count();
        pieces.push((Piece::Crate, spot + Vec3::Y * (2.0 * HALF_CRATE * below as f64), level));
    }
    let bodies =
        pieces.into_iter().zip(0_u32..).map(|((piece, at, turn), id)| piece.body(id).position(at).rotation(turn));
    WorldDesc::new().gravity(GRAVITY).bodies(bodies.collect::<Vec<_>>())
}

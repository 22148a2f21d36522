//! A tower on a table. Any player throws a fresh ball at any moment, or rebuilds the tower.
//!
//! This file has the rules. [`Piece`] is what they are played with, and [`Thrower`] is a bot.
//!
//! ```
//! use lockstep_tabletop::{Input, Setup, Tabletop};
//! use lockstep3d::{Config, RapierDet32, Solo};
//!
//! let mut solo = Solo::<Tabletop, RapierDet32>::new(&Config::new(Setup::default()))?;
//! solo.input(Input::Throw { bearing: 0, target: [0, 150, 0] });
//! solo.advance(240);
//! assert!(solo.simulation().game().round().fallen > 0);
//! # Ok::<(), lockstep3d::Refusal>(())
//! ```

mod bot;
mod piece;

use std::collections::{BTreeMap, VecDeque};
use std::f64::consts::TAU;

use lockstep3d::{BodyId, Command, Context, Event, EventKind, Game, GameId, PlayerId, Refusal, Vec3, math};
use serde::{Deserialize, Serialize};

pub use bot::Thrower;
pub use piece::{BLOCKS_IN_A_FLOOR, Piece};

/// The tallest tower.
pub const MAX_FLOORS: u8 = 16;
/// With this many balls in play, a throw takes the oldest away.
pub const MAX_BALLS: usize = 24;
/// How far from the middle of the table a throw may be aimed along each axis, in centimetres.
pub const MAX_REACH: u16 = 800;

/// Throws come from a circle of this radius, at this height.
const THROW_DISTANCE: f64 = 7.0;
const THROW_HEIGHT: f64 = 2.6;
const FLIGHT_SECONDS: f64 = 0.45;
/// What falls below this height has left the table.
const OUT_OF_PLAY: f64 = -4.0;

/// The game's state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tabletop {
    floors: u8,
    round: Round,
    /// Blocks that each player has knocked off the table, over all rounds.
    scores: BTreeMap<PlayerId, u32>,
    /// A block that falls counts for this player.
    last_thrower: Option<PlayerId>,
    /// Oldest first.
    balls: VecDeque<BodyId>,
}

/// What a game starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// The tower's height, from 1 to [`MAX_FLOORS`].
    pub floors: u8,
}

impl Default for Setup {
    fn default() -> Self {
        Self { floors: 7 }
    }
}

/// What a player does. Small whole numbers keep a link short, and cannot be NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Input {
    /// Throws a fresh ball.
    Throw {
        /// Where the player stands, in 256ths of a turn from +z toward +x.
        bearing: u8,
        /// The point that the ball flies through, in centimetres from the middle of the table.
        target: [i16; 3],
    },
    /// Ends the round, and builds the tower again.
    Rebuild,
}

/// The play against one tower. The record keeps it at each rebuild.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Round {
    /// Balls thrown.
    pub throws: u32,
    /// Blocks knocked off the table.
    pub fallen: u32,
}

/// A ball hit something.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Impact {
    /// Where.
    pub point: Vec3,
    /// How hard, in newton seconds.
    pub impulse: f64,
}

impl Game for Tabletop {
    const ID: GameId = GameId::new("tabletop", 1);
    type Setup = Setup;
    type Input = Input;
    type Outcome = Round;
    type Effect = Impact;

    fn start(&Setup { floors }: &Setup, cx: &mut Context<Self>) -> Result<Self, Refusal> {
        if !(1..=MAX_FLOORS).contains(&floors) {
            return Err(Refusal::new(format!("a tower has from 1 to {MAX_FLOORS} floors, not {floors}")));
        }
        cx.new_world(&piece::table_with_tower(floors))?;
        Ok(Self {
            floors,
            round: Round::default(),
            scores: BTreeMap::new(),
            last_thrower: None,
            balls: VecDeque::new(),
        })
    }

    fn input(&mut self, player: PlayerId, input: &Input, cx: &mut Context<Self>) -> Result<(), Refusal> {
        match *input {
            Input::Throw { bearing, target } => self.throw(player, bearing, target, cx),
            Input::Rebuild => {
                cx.new_world(&piece::table_with_tower(self.floors))?;
                cx.outcome(std::mem::take(&mut self.round));
                self.balls.clear();
                self.last_thrower = None;
                Ok(())
            }
        }
    }

    fn step(&mut self, events: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        for event in events {
            if let EventKind::CollisionStarted { contact, .. } = event.kind {
                cx.effect(Impact { point: contact.point, impulse: contact.impulse });
            }
        }
        if !cx.world().is_asleep() {
            self.remove_what_fell(cx)?;
        }
        Ok(())
    }

    fn join(&mut self, player: PlayerId, _name: &[u8], _: &mut Context<Self>) -> Result<(), Refusal> {
        self.scores.insert(player, 0);
        Ok(())
    }

    fn leave(&mut self, player: PlayerId, _: &mut Context<Self>) -> Result<(), Refusal> {
        self.scores.remove(&player);
        Ok(())
    }
}

impl Tabletop {
    /// The round so far.
    pub fn round(&self) -> Round {
        self.round
    }

    /// The blocks that are still on the table.
    pub fn blocks_left(&self) -> u32 {
        u32::from(self.floors) * BLOCKS_IN_A_FLOOR - self.round.fallen
    }

    /// How many blocks each player has knocked off the table.
    pub fn scores(&self) -> &BTreeMap<PlayerId, u32> {
        &self.scores
    }

    fn throw(
        &mut self,
        player: PlayerId,
        bearing: u8,
        target: [i16; 3],
        cx: &mut Context<Self>,
    ) -> Result<(), Refusal> {
        if target.iter().any(|part| part.unsigned_abs() > MAX_REACH) {
            return Err(Refusal::new("that target is out of reach"));
        }
        // `f64::sin` would give other bits on another system.
        let angle = f64::from(bearing) * TAU / 256.0;
        let hand = Vec3::new(math::sin(angle) * THROW_DISTANCE, THROW_HEIGHT, math::cos(angle) * THROW_DISTANCE);
        let target = Vec3::from(target.map(f64::from)) / 100.0;
        let velocity = (target - hand) / FLIGHT_SECONDS - piece::GRAVITY * (FLIGHT_SECONDS / 2.0);

        let ball = cx.fresh_body_id();
        cx.apply(Piece::Ball { player }.body(ball).position(hand).velocity(velocity))?;
        self.balls.push_back(ball);
        self.round.throws = self.round.throws.saturating_add(1);
        self.last_thrower = Some(player);
        if self.balls.len() > MAX_BALLS
            && let Some(oldest) = self.balls.pop_front()
        {
            cx.apply(Command::remove(oldest))?;
        }
        Ok(())
    }

    fn remove_what_fell(&mut self, cx: &mut Context<Self>) -> Result<(), Refusal> {
        let fallen: Vec<_> = cx.world().bodies().filter(|body| body.position.y < OUT_OF_PLAY).collect();
        for body in fallen {
            cx.apply(Command::remove(body.id))?;
            self.balls.retain(|ball| *ball != body.id);
            if let Some(Piece::Block { .. }) = Piece::from_tag(body.tag) {
                self.round.fallen += 1;
                if let Some(score) = self.last_thrower.and_then(|player| self.scores.get_mut(&player)) {
                    *score += 1;
                }
            }
        }
        Ok(())
    }
}

//! Ten-pin bowling. A roll is taken only at rest, so the length of a pause cannot change a score.
//!
//! This file has the rules. [`Piece`] is the alley, [`Sheet`] keeps the score, and [`Bowler`] is a bot.
//!
//! ```
//! use lockstep_bowling::{Bowling, Roll};
//! use lockstep3d::{Config, RapierDet32, Solo};
//!
//! let mut solo = Solo::<Bowling, RapierDet32>::new(&Config::new(()))?;
//! solo.advance(120);
//! solo.input(Roll { start: 60, line: 0, speed: 800 });
//! solo.advance(600);
//! let (_, first) = solo.record().outcomes[0];
//! assert!(first.pins > 0);
//! # Ok::<(), lockstep3d::Refusal>(())
//! ```

mod bot;
mod piece;
mod sheet;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use lockstep3d::{
    ColliderRef, Command, Context, Event, EventKind, Game, GameId, PlayerId, Refusal, Vec3, WorldView, math,
};
use serde::{Deserialize, Serialize};

pub use bot::Bowler;
pub use piece::{BALL_RADIUS, HEAD_PIN_DISTANCE, Piece};
pub use sheet::{Frame, PINS, Sheet};

/// What falls below this height has gone into the pit.
const OUT_OF_PLAY: f64 = -0.6;
/// A roll is counted after this long, even if a pin still rocks or the ball has stuck.
const LONGEST_ROLL_SECONDS: u32 = 7;

/// The game's state. It holds no step number, which would depend on the pauses.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bowling {
    sheet: Sheet,
    /// The pins whose heads are in the sensor over the deck.
    standing: BTreeSet<u8>,
    rolling: Option<Rolling>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Rolling {
    standing_before: BTreeSet<u8>,
    steps: u32,
    hardest_force: f64,
}

/// A player's input. Small whole numbers keep a link short, and cannot be NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Roll {
    /// Where the ball starts, in millimetres to the right of the lane's middle.
    pub start: i16,
    /// Its direction, in ten-thousandths of a radian to the right.
    pub line: i16,
    /// Its speed, in centimetres a second.
    pub speed: u16,
}

impl Roll {
    /// The starts that are allowed.
    pub const STARTS: RangeInclusive<i16> = -450..=450;
    /// The lines that are allowed.
    pub const LINES: RangeInclusive<i16> = -800..=800;
    /// The speeds that are allowed.
    pub const SPEEDS: RangeInclusive<u16> = 400..=1100;
}

/// What the record keeps of a roll.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rolled {
    /// The pins that it knocked down.
    pub pins: u8,
    /// The greatest force between the ball and a pin, in newtons.
    pub hardest_force: f64,
}

/// What the screen and the speakers are told.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// The ball hit a pin.
    Hit {
        /// Where.
        point: Vec3,
        /// How hard, in newtons.
        force: f64,
    },
    /// The first ball at a rack cleared it.
    Strike,
    /// The second did.
    Spare,
}

impl Game for Bowling {
    const ID: GameId = GameId::new("bowling", 1);
    const INPUTS_AT_REST: bool = true;
    type Setup = ();
    type Input = Roll;
    type Outcome = Rolled;
    type Effect = Effect;

    fn start((): &(), cx: &mut Context<Self>) -> Result<Self, Refusal> {
        cx.new_world(&piece::alley(0..PINS))?;
        Ok(Self::default())
    }

    fn input(&mut self, _: PlayerId, roll: &Roll, cx: &mut Context<Self>) -> Result<(), Refusal> {
        let limits = [
            (Roll::STARTS.contains(&roll.start), "the start is off the lane"),
            (Roll::LINES.contains(&roll.line), "the line is too wide"),
            (Roll::SPEEDS.contains(&roll.speed), "the speed is too low or too high"),
        ];
        if let Some((_, fault)) = limits.into_iter().find(|(is_kept, _)| !is_kept) {
            return Err(Refusal::new(fault));
        }
        // `f64::sin` would give other bits on another system.
        let angle = f64::from(roll.line) / 10_000.0;
        let velocity = Vec3::new(math::sin(angle), 0.0, -math::cos(angle)) * (f64::from(roll.speed) / 100.0);
        let ball = Piece::Ball.body(cx.fresh_body_id()).position([f64::from(roll.start) / 1000.0, BALL_RADIUS, 0.0]);
        cx.apply(ball.velocity(velocity).spin(Vec3::Y.cross(velocity) / BALL_RADIUS))?;
        self.rolling = Some(Rolling { standing_before: self.standing.clone(), steps: 0, hardest_force: 0.0 });
        Ok(())
    }

    fn step(&mut self, events: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        events.iter().for_each(|event| self.watch(event, cx));
        let in_pit: Vec<_> = cx.world().bodies().filter(|body| body.position.y < OUT_OF_PLAY).collect();
        for body in in_pit {
            cx.apply(Command::remove(body.id))?;
        }
        let is_over = |roll: &mut Rolling| {
            roll.steps += 1;
            cx.world().is_asleep() || roll.steps >= LONGEST_ROLL_SECONDS * cx.rate().get()
        };
        if let Some(roll) = self.rolling.take_if(is_over) {
            self.count(&roll, cx)?;
        }
        Ok(())
    }

    fn is_at_rest(&self, world: &dyn WorldView) -> bool {
        self.rolling.is_none() && world.is_asleep()
    }
}

impl Bowling {
    /// The score so far.
    pub fn sheet(&self) -> &Sheet {
        &self.sheet
    }

    /// The numbers of the pins that stand, from 0 for the head pin.
    pub fn standing(&self) -> &BTreeSet<u8> {
        &self.standing
    }

    fn watch(&mut self, event: &Event, cx: &mut Context<Self>) {
        match event.kind {
            EventKind::SensorEntered { other, .. } => self.standing.extend(pin_number(other)),
            EventKind::SensorExited { other, .. } => self.standing.retain(|pin| Some(*pin) != pin_number(other)),
            EventKind::ContactForce { a, b, contact, force } if pin_number(a).or(pin_number(b)).is_some() => {
                if let Some(roll) = &mut self.rolling {
                    roll.hardest_force = roll.hardest_force.max(force);
                    cx.effect(Effect::Hit { point: contact.point, force });
                }
            }
            _ => {}
        }
    }

    /// Scores a roll, and sets the pins for the next.
    fn count(&mut self, roll: &Rolling, cx: &mut Context<Self>) -> Result<(), Refusal> {
        let pins = roll.standing_before.difference(&self.standing).count() as u8;
        cx.outcome(Rolled { pins, hardest_force: roll.hardest_force });
        if self.standing.is_empty() {
            cx.effect(if self.sheet.needs_full_rack() { Effect::Strike } else { Effect::Spare });
        }
        self.sheet.add(pins);
        if self.sheet.is_complete() {
            cx.finish();
            return Ok(());
        }
        // The new world's sensor reports each pin afresh.
        let left = std::mem::take(&mut self.standing);
        let rack = (0..PINS).filter(|pin| self.sheet.needs_full_rack() || left.contains(pin));
        cx.new_world(&piece::alley(rack))?;
        Ok(())
    }
}

fn pin_number(collider: ColliderRef) -> Option<u8> {
    match Piece::from_tag(collider.body_tag)? {
        Piece::Pin { number } => Some(number),
        _ => None,
    }
}

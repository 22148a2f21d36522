//! The game of the replay fixtures, with a bound on its work.

use arbitrary::Arbitrary;
use lockstep3d::prelude::*;
use serde::{Deserialize, Serialize};

const MAX_BALLS: u32 = 8;

/// Balls are dropped on a floor. Each first touch is an outcome.
#[derive(Clone, Serialize, Deserialize)]
pub struct Drops {
    touches: u32,
    notes: u32,
}

#[derive(Arbitrary, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Act {
    Drop { height: f64 },
    Push { body: u64, impulse: [f64; 3] },
    Note,
    Clear,
    Stop,
}

fn ball(id: BodyId, position: [f64; 3]) -> BodyDesc {
    BodyDesc::dynamic(id).position(position).collider(ColliderDesc::ball(0.5).report_collisions(true))
}

fn floor(balls: u32) -> WorldDesc {
    let floor = BodyDesc::fixed(0).position([0.0, -1.0, 0.0]).collider(ColliderDesc::cuboid([500.0, 1.0, 500.0]));
    (1..=balls).fold(WorldDesc::new().body(floor), |world, id| world.body(ball(id.into(), [id.into(), 2.0, id.into()])))
}

fn require_room(balls: usize) -> Result<(), Refusal> {
    if balls > MAX_BALLS as usize { Err(Refusal::new("too many balls")) } else { Ok(()) }
}

impl Game for Drops {
    const ID: GameId = GameId::new("drops", 1);
    type Setup = u32;
    type Input = Act;
    type Outcome = (u32, f64);
    type Effect = ();

    fn start(&balls: &u32, cx: &mut Context<Self>) -> Result<Self, Refusal> {
        require_room(balls as usize)?;
        cx.new_world(&floor(balls))?;
        Ok(Self { touches: 0, notes: 0 })
    }

    fn input(&mut self, _: PlayerId, act: &Act, cx: &mut Context<Self>) -> Result<(), Refusal> {
        match *act {
            Act::Drop { height } => {
                require_room(cx.world().body_count())?;
                let (id, x) = (cx.fresh_body_id(), cx.random().between(-40.0, -10.0));
                cx.apply(ball(id, [x, height, 0.0]))?;
            }
            Act::Push { body, impulse } => cx.apply(Command::impulse(BodyId::from_bits(body), impulse))?,
            Act::Note => self.notes += 1,
            Act::Clear => cx.new_world(&floor(2))?,
            Act::Stop => cx.finish(),
        }
        Ok(())
    }

    fn step(&mut self, events: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        for event in events {
            if let EventKind::CollisionStarted { contact, .. } = event.kind {
                self.touches += 1;
                cx.outcome((self.touches, contact.impulse));
            }
        }
        Ok(())
    }
}

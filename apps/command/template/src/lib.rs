//! Each player rolls a marble on a table, and tries to push the others off.

use std::collections::BTreeMap;

use lockstep3d::prelude::*;
use serde::{Deserialize, Serialize};

const TABLE: BodyId = BodyId::new(0);
/// From the middle to an edge, in metres.
const TABLE_REACH: f64 = 5.0;
/// In newtons, at a full push.
const STRENGTH: f64 = 4.0;

/// The game's state. All that the rules remember is in here.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sumo {
    marbles: BTreeMap<PlayerId, Marble>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Marble {
    body: BodyId,
    push: Push,
    falls: u32,
}

/// Where a player's stick is held until their next input, from -127 to 127.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Push {
    /// To the right.
    pub x: i8,
    /// Toward the viewer.
    pub z: i8,
}

impl Game for Sumo {
    // Raise the version whenever the rules or these types change.
    const ID: GameId = GameId::new("starter", 1);
    type Setup = ();
    type Input = Push;
    type Outcome = PlayerId; // who fell
    type Effect = ();

    fn start(_: &(), cx: &mut Context<Self>) -> Result<Self, Refusal> {
        let top = ColliderDesc::cuboid([TABLE_REACH, 0.25, TABLE_REACH]);
        cx.new_world(&WorldDesc::new().edition(2).body(BodyDesc::fixed(TABLE).collider(top)))?;
        Ok(Self { marbles: BTreeMap::new() })
    }

    fn join(&mut self, player: PlayerId, _name: &[u8], cx: &mut Context<Self>) -> Result<(), Refusal> {
        let (body, spot) = (cx.fresh_body_id(), drop_spot(cx));
        let ball = ColliderDesc::ball(0.5).restitution(0.8).report_collisions(true);
        cx.apply(BodyDesc::dynamic(body).position(spot).collider(ball))?;
        self.marbles.insert(player, Marble { body, push: Push::default(), falls: 0 });
        Ok(())
    }

    fn leave(&mut self, player: PlayerId, cx: &mut Context<Self>) -> Result<(), Refusal> {
        if let Some(marble) = self.marbles.remove(&player) {
            cx.apply(Command::remove(marble.body))?;
        }
        Ok(())
    }

    fn input(&mut self, player: PlayerId, push: &Push, _: &mut Context<Self>) -> Result<(), Refusal> {
        self.marbles.get_mut(&player).ok_or(Refusal::new("you have no marble"))?.push = *push;
        Ok(())
    }

    fn step(&mut self, _: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        for (player, marble) in &mut self.marbles {
            let has_fallen = cx.world().body(marble.body).is_some_and(|body| body.position.y < -3.0);
            if has_fallen {
                let spot = drop_spot(cx);
                cx.apply(Command::teleport(marble.body, spot))?;
                cx.apply(Command::set_velocity(marble.body, Vec3::ZERO, Vec3::ZERO))?;
                marble.falls += 1;
                cx.outcome(*player);
            } else if marble.push != Push::default() {
                let push = Vec3::new(marble.push.x.into(), 0.0, marble.push.z.into()) / 127.0;
                cx.apply(Command::force_for_step(marble.body, push * STRENGTH))?;
            }
        }
        Ok(())
    }

    fn is_at_rest(&self, world: &dyn WorldView) -> bool {
        world.is_asleep() && self.marbles.values().all(|marble| marble.push == Push::default())
    }
}

/// Somewhere above the table.
fn drop_spot(cx: &mut Context<Sumo>) -> Vec3 {
    let mut coordinate = || cx.random().between(-TABLE_REACH, TABLE_REACH) / 2.0;
    Vec3::new(coordinate(), 2.0, coordinate())
}

/// A bot that pushes one way for a while, and then another.
pub struct Roller {
    random: Random,
    next_turn: Step,
}

impl Roller {
    /// Each seed plays another game.
    pub fn new(seed: u64) -> Self {
        Self { random: Random::new(seed), next_turn: 0 }
    }
}

impl Bot<Sumo> for Roller {
    fn act(&mut self, _: PlayerId, view: &View<Sumo>, inputs: &mut Vec<Push>) {
        if view.step >= self.next_turn {
            self.next_turn = view.step + 20 + self.random.below(40);
            let mut axis = || self.random.between(-127.0, 127.0) as i8;
            inputs.push(Push { x: axis(), z: axis() });
        }
    }
}

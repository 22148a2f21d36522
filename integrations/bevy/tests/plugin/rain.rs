use std::cell::Cell;

use bevy_lockstep3d::lockstep3d::*;
use serde::{Deserialize, Serialize};

thread_local! {
    /// A bug that causes a desync: while this is set, a drop spawns a second ball.
    pub static DOUBLE_DROPS: Cell<bool> = const { Cell::new(false) };
}

/// Balls dropped on a floor, for the small test backend. Its setup is the floor's tag.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rain {
    pub drops: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Move {
    /// A ball whose id is also its place along x.
    Drop {
        id: u32,
        tag: u64,
    },
    Remove(u32),
    Rebuild,
}

fn floor(tag: u64) -> WorldDesc {
    WorldDesc::new().body(BodyDesc::fixed(0).tag(tag).collider(ColliderDesc::cuboid([200.0, 0.5, 200.0])))
}

impl Game for Rain {
    const ID: GameId = GameId::new("rain", 1);
    type Setup = u64;
    type Input = Move;
    type Outcome = ();
    type Effect = u32;

    fn start(tag: &u64, cx: &mut Context<Self>) -> Result<Self, Refusal> {
        cx.new_world(&floor(*tag))?;
        Ok(Self { drops: 0 })
    }

    fn input(&mut self, _: PlayerId, input: &Move, cx: &mut Context<Self>) -> Result<(), Refusal> {
        match *input {
            Move::Drop { id, tag } => {
                for id in [id, id + 100].into_iter().take(1 + usize::from(DOUBLE_DROPS.get())) {
                    let ball = BodyDesc::dynamic(id).tag(tag).position([id.into(), 4.0, 0.0]);
                    cx.apply(ball.collider(ColliderDesc::ball(0.4)))?;
                }
                self.drops += 1;
                cx.effect(id);
            }
            Move::Remove(id) => cx.apply(Command::remove(id))?,
            Move::Rebuild => cx.new_world(&floor(0))?,
        }
        Ok(())
    }
}

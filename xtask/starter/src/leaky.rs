//! A user's command with two versions of a game. The second reads a setting of its machine, from some step on.

use std::process::ExitCode;

use lockstep_command::{Cli, GameDesc};
use lockstep3d::prelude::*;
use serde::{Deserialize, Serialize};

const BALL: BodyId = BodyId::new(7);
const LEAK_STEP: Step = 100;

#[derive(Clone, Serialize, Deserialize)]
struct Leaky<const VERSION: u32> {
    wind: f64,
}

impl<const VERSION: u32> Game for Leaky<VERSION> {
    const ID: GameId = GameId::new("leaky", VERSION);
    type Setup = ();
    type Input = ();
    type Outcome = ();
    type Effect = ();

    fn start(_: &(), cx: &mut Context<Self>) -> Result<Self, Refusal> {
        let ball =
            |id: u32| BodyDesc::dynamic(id).position([f64::from(id), 0.0, 0.0]).collider(ColliderDesc::ball(0.5));
        cx.new_world(&WorldDesc::new().edition(2).gravity(Vec3::ZERO).bodies([6, 7, 8].map(ball)))?;
        Ok(Self { wind: VERSION.into() })
    }

    fn input(&mut self, _: PlayerId, _: &(), _: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }

    fn step(&mut self, _: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        if VERSION == 2 && cx.step() >= LEAK_STEP {
            self.wind = std::env::var("WIND").map_or(self.wind, |setting| setting.parse().expect("a number"));
        }
        Ok(cx.apply(Command::impulse(BALL, [self.wind / 1_000.0, 0.0, 0.0]))?)
    }
}

fn main() -> ExitCode {
    Cli::<RapierDet32>::new("leaky", "2.0.0")
        .game(GameDesc::<Leaky<2>>::new(()).steps(300))
        .game(GameDesc::<Leaky<1>>::new(()).steps(300))
        .run()
}

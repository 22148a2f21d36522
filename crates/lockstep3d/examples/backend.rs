//! The same code on whichever backend the cargo features choose.
//!
//! It plays a game, verifies its link, and prints the backend's identity.

use lockstep3d::prelude::*;
use lockstep3d::replay;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let floor = BodyDesc::fixed(0).collider(ColliderDesc::cuboid([9.0, 0.5, 9.0]));
    let ball = BodyDesc::dynamic(1).position([0.0, 3.0, 0.0]).collider(ColliderDesc::ball(0.5));
    let mut solo =
        Solo::<SceneGame, DefaultBackend>::new(&Config::new(WorldDesc::new().edition(2).body(floor).body(ball)))?;
    solo.input(Command::impulse(1, [0.5, 0.0, 0.0]));
    solo.advance(120);

    let record = replay::parse::<SceneGame>(replay::to_link(solo.record())?)?;
    let verdict = replay::verify::<_, DefaultBackend>(&record, &Assets::new())?;
    println!("{}: {} checks met", DefaultBackend::identity(), verdict.checks_met);
    Ok(())
}

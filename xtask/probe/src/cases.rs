use std::error::Error;

use lockstep_rally::{Controls, Input, Rally};
use lockstep3d::level::Level;
use lockstep3d::prelude::*;
use lockstep3d::{Scene, replay};
use serde_json::json;

use crate::Answer;
use crate::surveyor::Surveyor;

pub fn all<B: PhysicsBackend>() -> Answer {
    Ok(json!({
        "gallery": scene::<B>(include_bytes!("../../../samples/scenes/gallery.json"))?,
        "derby": scene::<B>(include_bytes!("../../../samples/scenes/derby.json"))?,
        "yard": yard::<B>()?,
        "lopsided": scene::<B>(include_bytes!("../../../samples/scenes/lopsided.json"))?,
        "churn": scene::<B>(include_bytes!("../../../samples/scenes/churn.json"))?,
        "tabletop": sample::<_, B>(Default::default(), lockstep_tabletop::Thrower::new(1))?,
        "bowling": sample::<_, B>((), lockstep_bowling::Bowler::new(1))?,
        "arena": sample::<_, B>(Default::default(), lockstep_arena::Striker::new(1))?,
        "rally": rally::<B>()?,
    }))
}

fn scene<B: PhysicsBackend>(file: &[u8]) -> Result<String, Box<dyn Error>> {
    let scene = Scene::parse(file)?;
    let (mut solo, commands) = (Solo::<Surveyor, B>::new(&Config::new(scene.world.clone()))?, scene.commands());
    for step in 0..scene.steps {
        commands.at(step).iter().for_each(|command| solo.input(command.clone()));
        solo.advance(1);
    }
    Ok(replay::to_link(solo.record())?)
}

/// The levels that a case of this game may name.
pub fn assets<G: Game>() -> Result<Assets, Box<dyn Error>> {
    if G::ID == Rally::ID {
        return Ok(lockstep_rally::assets());
    }
    let mut assets = Assets::new();
    assets.add_level(Level::from_bytes(include_bytes!("../../../samples/fixtures/yard.level"))?);
    Ok(assets)
}

/// A level, whose props are woken and fall.
fn yard<B: PhysicsBackend>() -> Result<String, Box<dyn Error>> {
    let assets = assets::<Surveyor>()?;
    let world = WorldDesc::new().edition(2).level(assets.ids().next().ok_or("there is no level")?);
    let mut solo = Solo::<Surveyor, B>::with_assets(&Config::new(world), &assets)?;
    solo.advance(1);
    solo.input(Command::SetGravity { gravity: Vec3::new(1.0, -9.0, 2.0) });
    solo.advance(179);
    Ok(replay::to_link(solo.record())?)
}

/// A car that swerves into the props, and then a new round. It is short, as an emulator plays it too.
fn rally<B: PhysicsBackend>() -> Result<String, Box<dyn Error>> {
    let mut solo = Solo::<Rally, B>::with_assets(&Config::new(Default::default()), &assets::<Rally>()?)?;
    solo.input(Input::Drive(Controls { steering: -50, throttle: 127, handbrake: false }));
    solo.advance(200);
    if solo.simulation().world().awake_bodies().count() < 2 {
        return Err("the car has hit no prop".into());
    }
    solo.input(Input::Ready(true));
    solo.advance(40);
    Ok(replay::to_link(solo.record())?)
}

fn sample<G: Game, B: PhysicsBackend>(setup: G::Setup, mut bot: impl Bot<G>) -> Result<String, Box<dyn Error>> {
    let mut solo = Solo::<G, B>::new(&Config::new(setup).seed(1))?;
    for _ in 0..840 {
        solo.consult(&mut bot);
        solo.advance(1);
    }
    Ok(replay::to_link(solo.record())?)
}

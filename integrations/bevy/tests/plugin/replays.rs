use bevy_app::App;
use bevy_lockstep3d::lockstep3d::testing::Marbles;
use bevy_lockstep3d::lockstep3d::{BodyState, WorldView, replay};
use bevy_lockstep3d::prelude::*;
use lockstep_tabletop::{Input, Setup, Tabletop};

use crate::apps::*;

const THROW: Input = Input::Throw { bearing: 20, target: [0, 30, 0] };

fn game(app: &App) -> &Lockstep<Tabletop> {
    app.world().resource()
}

/// The link of a game played in Bevy with two throws, a rebuild and a throw, and its bodies after each.
fn played() -> (String, Vec<(u64, Vec<BodyState>)>) {
    let mut app = app(Lockstep::<Tabletop>::solo(&Config::new(Setup { floors: 1 })).unwrap());
    let moments = [THROW, THROW, Input::Rebuild, THROW].map(|input| {
        send::<Tabletop>(&mut app, input);
        frames(&mut app, 5, 130);
        let simulation = game(&app).simulation();
        (simulation.step(), simulation.world().bodies().collect())
    });
    (replay::to_link(&game(&app).closed_record().unwrap()).unwrap(), moments.into())
}

#[test]
fn a_replay_meets_its_checks_and_the_entities_follow_a_seek_backwards() {
    let (link, moments) = played();
    let mut app = app(Lockstep::<Tabletop>::replay(replay::parse(link.as_bytes()).unwrap()).unwrap());

    send::<Tabletop>(&mut app, THROW);
    frames(&mut app, 80, 37);
    assert_eq!(*status(&app), LockstepStatus::ReplayEnded);
    assert!(game(&app).playback().unwrap().verdict().checks_met >= 2);
    assert_mirrors::<Tabletop>(&mut app, &moments[3].1);

    // Back over the rebuild, back over a throw, and forward again.
    for (step, bodies) in [1, 0, 2].map(|index| &moments[index]) {
        let mut lockstep = app.world_mut().resource_mut::<Lockstep<Tabletop>>();
        let playback = lockstep.playback_mut().unwrap();
        playback.set_paused(true);
        playback.seek(*step).unwrap();
        frames(&mut app, 1, 37);
        assert_mirrors::<Tabletop>(&mut app, bodies);
        assert_eq!(*status(&app), LockstepStatus::Playing);
    }
}

#[test]
fn a_doctored_replay_is_a_status_and_another_builds_is_an_error() {
    let mut record = replay::parse::<Tabletop>(played().0.as_bytes()).unwrap();
    let other_build = Lockstep::<Tabletop, Marbles>::replay(record.clone());
    assert!(matches!(other_build, Err(StartError::Replay(error)) if error.is_incompatible()));

    record.entries.remove(1);
    let mut app = app(Lockstep::<Tabletop>::replay(record).unwrap());
    frames(&mut app, 7, 200);

    assert_eq!(*status(&app), LockstepStatus::ReplayFailed(60));
}

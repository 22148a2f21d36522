use std::time::Duration;

use bevy_app::App;
use bevy_lockstep3d::lockstep3d::net::Reason;
use bevy_lockstep3d::lockstep3d::testing::Marbles;
use bevy_lockstep3d::lockstep3d::{Assets, Certainty, replay};
use bevy_lockstep3d::prelude::*;

use crate::apps::*;
use crate::rain::{Move, Rain};

fn game(app: &App) -> &RainGame {
    app.world().resource()
}

/// Half a second and half a step of a game with one drop: too short for a regular check.
fn play(app: &mut App) {
    send::<Rain>(app, Move::Drop { id: 1, tag: 10 });
    frames(app, 22, 25);
}

#[test]
fn the_closed_record_checks_the_last_steps() {
    let mut app = app(RainGame::solo(&Config::new(0)).unwrap());
    play(&mut app);
    assert_eq!((game(&app).simulation().step(), game(&app).blend()), (31, 0.5));

    let mut record = game(&app).closed_record().unwrap();
    assert_eq!(replay::verify::<Rain, Marbles>(&record, &Assets::new()).unwrap().checks_met, 1);
    record.entries.pop();
    assert_eq!(replay::verify::<Rain, Marbles>(&record, &Assets::new()).unwrap().first_failed_step(), Some(31));
}

#[test]
fn a_solo_game_and_its_replay_write_confirmed_forecasts() {
    let mut solo = app(RainGame::solo(&Config::new(0)).unwrap());
    let forecasts = |app: &mut App| {
        listen(app, |GameForecast::<Rain>(forecast)| {
            matches!(forecast.notice.kind, NoticeKind::Effect(1)).then_some((forecast.certainty, forecast.is_new))
        });
        play(app);
        heard::<(Certainty, bool)>(app).to_vec()
    };
    assert_eq!(forecasts(&mut solo), [(Certainty::Confirmed, true)]);

    let mut replay = app(RainGame::replay(game(&solo).closed_record().unwrap()).unwrap());
    assert_eq!(forecasts(&mut replay), [(Certainty::Confirmed, true)]);
}

#[test]
fn a_suspended_game_resumes_in_another_app_with_the_last_frames_input() {
    let mut first = app(RainGame::solo(&Config::new(7)).unwrap());
    play(&mut first);
    send::<Rain>(&mut first, Move::Drop { id: 2, tag: 20 });
    frames(&mut first, 1, 25);

    let suspended = first.world_mut().resource_mut::<RainGame>().suspend();
    frames(&mut first, 1, 25);
    let mut second = app(RainGame::resume_alone(&suspended, &Assets::new()).unwrap());
    frames(&mut second, 1, 25);

    assert_eq!(*status(&first), LockstepStatus::Closed(Reason::Suspended));
    assert_eq!(ids_and_tags(&mut second), [(0, 7), (1, 10), (2, 20)]);
}

#[test]
fn entities_follow_an_instant_replay_and_then_the_live_game_again() {
    let mut app = app(RainGame::solo(&Config::new(7)).unwrap());
    app.world_mut().resource_mut::<RainGame>().keep_recent(Duration::from_secs(5));
    frames(&mut app, 40, 25);
    play(&mut app);

    let replay = game(&app).instant_replay(Duration::MAX);
    app.world_mut().resource_mut::<RainGame>().show_replay(replay);
    frames(&mut app, 2, 25);
    assert_eq!(ids_and_tags(&mut app), [(0, 7)]);

    frames(&mut app, 80, 25);
    assert!(game(&app).shown_replay().is_none());
    assert_eq!(ids_and_tags(&mut app), [(0, 7), (1, 10)]);
}

use std::time::Duration;

use lockstep_core::{Config, SceneGame, Solo, Step};
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::*;
use lockstep_replay::{Ghost, GhostRecorder, Playback, SideFileError, parse_trace};

/// Ball 1 flies, is put elsewhere at step 61, and is removed at step 91. Ball 2 comes at step 30.
fn play(mut observe: impl FnMut(&Solo<SceneGame, Marbles>)) -> Solo<SceneGame, Marbles> {
    let ball = |id: u32| {
        BodyDesc::dynamic(id).tag(u64::from(id) + 10).velocity([3.0, 4.0, 0.0]).collider(ColliderDesc::ball(0.5))
    };
    let mut solo = Solo::new(&Config::new(WorldDesc::new().body(ball(1)))).unwrap();
    for step in 0..120 {
        match step {
            30 => solo.input(ball(2).position([0.0, 0.0, 9.0]).into()),
            61 => solo.input(Command::teleport(1, [50.0, 0.0, 0.0])),
            91 => solo.input(Command::remove(1)),
            _ => {}
        }
        observe(&solo);
        solo.advance(1);
    }
    observe(&solo);
    solo
}

fn time_of(step: f64) -> Duration {
    Duration::from_secs_f64(step / 60.0)
}

fn cut(steps: std::ops::Range<Step>) -> Ghost {
    let mut playback = Playback::<SceneGame, Marbles>::new(play(|_| {}).closed_record()).unwrap();
    Ghost::cut(&mut playback, steps, GhostRecorder::new([1, 2])).unwrap()
}

#[test]
fn a_stored_ghost_follows_its_bodies_through_a_spawn_a_teleport_and_a_removal() {
    let ghost = Ghost::from_bytes(cut(0..999).to_bytes().unwrap()).unwrap();
    assert_eq!(ghost.duration(), Duration::from_secs(2));
    play(|solo| {
        let step = solo.simulation().step();
        let drawn = Vec::from_iter(ghost.bodies_at(time_of(step as f64 + 1e-4)));
        let real = Vec::from_iter(solo.simulation().world().bodies());
        assert!(
            drawn.iter().map(|body| (body.id, body.tag)).eq(real.iter().map(|body| (body.id, body.tag))),
            "step {step}"
        );
        for (drawn, real) in drawn.iter().zip(real) {
            assert!((drawn.pose.position - real.position).length() < 0.003, "step {step}");
        }
    });
    assert!(ghost.bodies_at(time_of(61.5)).next().unwrap().pose.position.x < 4.0, "it slid to where it was put");
}

#[test]
fn live_play_gives_the_ghost_that_its_replay_does() {
    let mut recorder = GhostRecorder::new([1, 2]);
    play(|solo| {
        if (20..=100).contains(&solo.simulation().step()) {
            // A frame may take no step.
            (0..2).for_each(|_| recorder.sample(solo.simulation()));
        }
    });
    assert_eq!(recorder.finish(), cut(20..100));
}

#[test]
fn a_file_that_is_changed_cut_short_or_of_another_kind_is_refused_as_such() {
    let bytes = cut(0..120).to_bytes().unwrap();
    for at in 4..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        for damaged in [&changed[..], &bytes[..at]] {
            assert!(matches!(Ghost::from_bytes(damaged), Err(SideFileError::Damaged("ghost", _))), "byte {at}");
        }
    }
    assert_eq!(parse_trace(&bytes).unwrap_err().to_string(), "this is not a trace");
}

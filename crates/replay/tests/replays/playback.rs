use std::cell::Cell;
use std::time::Duration;

use lockstep_core::*;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::{BodyDesc, Checksum, ColliderDesc, Event, WorldDesc};
use serde::{Deserialize, Serialize};

use crate::game::*;

type Playback<G = Drops> = lockstep_replay::Playback<G, Marbles>;

const FRAME: Duration = Duration::from_millis(10);

#[test]
fn seeking_in_any_order_gives_the_game_that_playing_there_gives() {
    for (seed, budget) in [(1, 0), (2, 100), (3, 20_000), (4, usize::MAX)] {
        let mut straight = Vec::new();
        let record = record_of(&config(), &random_entries(seed, 900), 900, |_, run| straight.push(run.inspect()));
        let (mut playback, mut random) = (Playback::new(record.clone()).unwrap(), Random::new(seed));
        playback.set_keyframe_budget(budget);
        for step in (0..120).map(|round| random.below(901).min(round * 30)).chain([900, 0, 1, 899]) {
            playback.seek(step).unwrap();
            assert_eq!(playback.simulation().inspect(), straight[step as usize], "seed {seed}, step {step}");
            playback.advance(2);
            assert_eq!(playback.simulation().inspect(), straight[900.min(step as usize + 2)]);
            assert!(playback.keyframe_bytes() <= budget);
        }
        assert_eq!(playback.keyframe_bytes() > 0, budget > 100);
        assert_eq!(playback.verdict(), &verify(&record));
    }
}

thread_local!(static STEPS_TAKEN: Cell<u64> = const { Cell::new(0) });

/// A ball that never rests, in a game that counts the steps that it is put through.
#[derive(Clone, Serialize, Deserialize)]
struct Counted;

impl Game for Counted {
    const ID: GameId = GameId::new("counted", 1);
    type Setup = ();
    type Input = ();
    type Outcome = ();
    type Effect = ();

    fn start((): &(), cx: &mut Context<Self>) -> Result<Self, Refusal> {
        cx.new_world(&WorldDesc::new().body(BodyDesc::dynamic(1).collider(ColliderDesc::ball(1.0))))?;
        Ok(Self)
    }

    fn input(&mut self, _: PlayerId, (): &(), _: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }

    fn step(&mut self, _: &[Event], _: &mut Context<Self>) -> Result<(), Refusal> {
        STEPS_TAKEN.set(STEPS_TAKEN.get() + 1);
        Ok(())
    }
}

#[test]
fn however_long_a_replay_is_a_seek_redoes_a_hundredth_of_it_within_the_budget() {
    for steps in [3_000, 30_000, 100_000] {
        let mut solo = Solo::<Counted, Marbles>::new(&Config::new(())).unwrap();
        solo.advance(steps);
        let budget = 300 * solo.simulation().save().unwrap().as_bytes().len();
        let mut playback = Playback::new(solo.record().clone()).unwrap();
        playback.set_keyframe_budget(budget);
        while !playback.seek_toward(steps, 500).unwrap() {
            assert!(playback.keyframe_bytes() <= budget);
        }
        let mut random = Random::new(steps);
        for _ in 0..300 {
            STEPS_TAKEN.set(0);
            playback.seek(random.below(steps)).unwrap();
            assert!(STEPS_TAKEN.get() < steps / 100, "{} of {steps}", STEPS_TAKEN.get());
        }
        playback.set_keyframe_budget(budget / 10);
        assert!((1..=budget / 10).contains(&playback.keyframe_bytes()));
    }
}

fn steps_in_a_second(playback: &mut Playback) -> Step {
    let before = playback.step();
    (0..100).for_each(|_| _ = playback.frame(FRAME));
    playback.step() - before
}

#[test]
fn it_plays_at_the_speed_that_is_set_and_pauses() {
    let mut playback = Playback::new(solo([], 9_000)).unwrap();
    assert_eq!(steps_in_a_second(&mut playback), 60);
    for (speed, steps) in [(0.25, 15), (4.0, 240), (-1.0, 0), (f64::NAN, 0), (f64::INFINITY, 6_000), (1.0, 60)] {
        playback.set_speed(speed);
        assert_eq!(steps_in_a_second(&mut playback), steps, "at {speed}");
    }
    playback.set_paused(true);
    assert_eq!((steps_in_a_second(&mut playback), playback.wants_frame()), (0, false));
    playback.set_paused(false);
    playback.seek(8_990).unwrap();
    assert!(playback.wants_frame());
    assert_eq!((steps_in_a_second(&mut playback), playback.is_at_end(), playback.wants_frame()), (10, true, false));
}

#[test]
fn frames_give_the_outcomes_of_play_again_after_a_seek_back() {
    let mut playback = Playback::new(short_game()).unwrap();
    for _ in 0..2 {
        let mut outcomes = Vec::new();
        while playback.wants_frame() {
            outcomes.extend(playback.frame(FRAME).iter().filter_map(|notice| match notice.kind {
                NoticeKind::Outcome(outcome) => Some((notice.step, outcome)),
                _ => None,
            }));
        }
        assert_eq!((outcomes, playback.verdict().checks_met), (short_game().outcomes, 5));
        playback.seek(0).unwrap();
    }
}

#[test]
fn a_failed_check_shows_as_it_is_passed() {
    let mut record = short_game();
    record.checks[1].checksum = Checksum::from_bits(1);
    let mut playback = Playback::new(record).unwrap();
    playback.advance(119);
    assert!(playback.verdict().is_met());
    playback.advance(1);
    assert_eq!(playback.verdict().first_failed_step(), Some(120));
}

#[test]
fn a_ghost_is_drawn_in_step_with_what_it_follows() {
    let [mut leader, mut ghost] = [300, 100].map(|steps| Playback::new(solo([], steps)).unwrap());
    for round in 0..400 {
        if round == 50 {
            leader.seek(5).unwrap();
        }
        leader.frame(Duration::from_millis(7));
        ghost.follow(leader.step(), leader.blend()).unwrap();
        assert_eq!(ghost.step(), leader.step().min(100));
        assert!(leader.step() > 100 || ghost.drawn_bodies().eq(leader.drawn_bodies()), "round {round}");
    }
    assert!(ghost.is_at_end() && !leader.is_at_end());
}

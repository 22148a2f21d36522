use std::cell::Cell;
use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use lockstep_core::*;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::*;
use serde::{Deserialize, Serialize};

use crate::probe::{self, ANN, BALL, BEN, Order, Probe};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Bug {
    #[default]
    None,
    UnsavedState,
    IteratedMap,
    StoredMap,
    Clock,
    ClockInSeconds,
    ClockInEffect,
    OuterState,
    UnsavedInput(#[serde(skip)] u8),
}

/// A game whose input sets off a bug.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Buggy {
    #[serde(skip)]
    is_charged: bool,
    lives: HashMap<u32, u32>,
    kicked_at: u64,
}

thread_local! {
    static KICKS: Cell<u64> = const { Cell::new(0) };
}

fn wall_clock() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap()
}

impl Game for Buggy {
    const ID: GameId = GameId::new("buggy", 1);
    type Setup = ();
    type Input = Bug;
    type Outcome = ();
    type Effect = Duration;

    fn start((): &(), cx: &mut Context<Self>) -> Result<Self, Refusal> {
        cx.new_world(&probe::world())?;
        KICKS.set(0);
        Ok(Self::default())
    }

    fn input(&mut self, _: PlayerId, bug: &Bug, cx: &mut Context<Self>) -> Result<(), Refusal> {
        // Two orders of 64 keys are as good as never the same.
        let map: HashMap<u32, u32> = (100..164).map(|key| (key, 3)).collect();
        match bug {
            Bug::None | Bug::UnsavedInput(_) => {}
            Bug::UnsavedState => self.is_charged = true,
            Bug::IteratedMap => map.keys().zip(1..).try_for_each(|(id, x)| cx.apply(probe::ball(*id, x.into())))?,
            Bug::StoredMap => self.lives = map,
            Bug::Clock => cx.apply(Command::impulse(BALL, [wall_clock().subsec_nanos() as f64 / 1e9, 0.0, 0.0]))?,
            Bug::ClockInSeconds => self.kicked_at = wall_clock().as_secs(),
            Bug::ClockInEffect => cx.effect(wall_clock()),
            Bug::OuterState => self.kicked_at = KICKS.replace(KICKS.get() + 1),
        }
        Ok(())
    }

    fn step(&mut self, _: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        if self.is_charged && cx.step() == 50 {
            cx.apply(Command::impulse(BALL, [0.0, 0.0, 1.0]))?;
        }
        Ok(())
    }
}

fn planted(bug: Bug) -> SyncTest<Buggy> {
    SyncTest::new(&Config::new(())).input(20, ANN, bug)
}

/// The step at which it fails, and the body and field of the first difference.
fn caught(test: SyncTest<Buggy>) -> (Step, Option<BodyId>, String) {
    match test.run::<Marbles>(100) {
        Err(SyncError::Diverged { step, differences, .. }) => (step, differences[0].body, differences[0].field.clone()),
        other => panic!("the bug got through: {other:?}"),
    }
}

#[test]
fn the_game_passes_with_no_bug_planted() {
    assert_eq!(planted(Bug::None).run::<Marbles>(100).unwrap().steps, 100);
}

#[test]
fn state_left_out_of_the_save_is_caught_where_it_first_matters() {
    assert_eq!(caught(planted(Bug::UnsavedState)), (51, Some(BALL), "position.z".into()));
    let message = planted(Bug::UnsavedState).run::<Marbles>(100).unwrap_err().to_string();
    assert!(message.contains("first differ at step 51:\n  body 1, position.z: 0.03183"), "{message}");
}

#[test]
fn state_outside_the_game_is_caught_though_the_start_resets_it() {
    assert_eq!(caught(planted(Bug::OuterState)), (21, None, "game.kicked_at".into()));
}

#[test]
fn iteration_over_a_hash_map_is_caught() {
    let (step, body, field) = caught(planted(Bug::IteratedMap));
    assert_eq!((step, body.is_some(), field.as_str()), (21, true, "position.x"));
}

#[test]
fn a_hash_map_in_the_state_is_named() {
    assert_eq!(caught(planted(Bug::StoredMap)), (21, None, "game.lives".into()));
}

#[test]
fn a_read_of_the_wall_clock_is_caught() {
    assert_eq!(caught(planted(Bug::Clock)), (21, Some(BALL), "position.x".into()));
    assert_eq!(caught(planted(Bug::ClockInEffect)), (21, None, "notice".into()));
}

#[test]
fn a_clock_of_whole_seconds_is_caught_with_a_pause_between_the_runs() {
    let test = planted(Bug::ClockInSeconds).between_runs(|| std::thread::sleep(Duration::from_secs(1)));
    assert_eq!(caught(test), (21, None, "game.kicked_at".into()));
}

#[test]
fn an_input_that_loses_a_field_when_stored_is_caught() {
    assert_eq!(
        planted(Bug::UnsavedInput(5)).run::<Marbles>(100).unwrap_err().to_string(),
        "at step 20, an input does not come back the same from postcard: UnsavedInput(5) became UnsavedInput(0)"
    );
}

#[test]
fn rules_that_fail_are_caught_though_both_runs_fail_alike() {
    let test = SyncTest::<Probe>::new(&Config::new(probe::world())).input(20, ANN, Order::Break);
    assert_eq!(test.run::<Marbles>(100).unwrap_err().to_string(), "at step 21, the rules failed: step");
}

struct Kicker;

impl Bot<Probe> for Kicker {
    fn act(&mut self, _: PlayerId, view: &View<Probe>, inputs: &mut Vec<Order>) {
        if view.step % 50 == 10 {
            inputs.extend([probe::kick(), Order::Draw, Order::Score]);
        }
    }
}

#[test]
fn bots_and_entries_play_and_their_record_can_be_tested_again() {
    let test = SyncTest::new(&Config::new(probe::world())).entry(120, Entry::leave(BEN)).bot(BEN, Kicker).input(
        70,
        ANN,
        Order::Restart,
    );
    let record = test.run::<Marbles>(200).unwrap();

    assert_eq!(record.outcomes, [(10, 1), (60, 2), (110, 3)]);
    assert_eq!(record.entries.len(), 13);
    assert_eq!(SyncTest::of_record(&record).run::<Marbles>(200).unwrap(), record);
}

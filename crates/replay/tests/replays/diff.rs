use lockstep_core::Record;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::{Assets, BodyId, Checksum};
use lockstep_replay::Diff;

use crate::game::*;

fn diff(a: &Record<Drops>, b: &Record<Drops>) -> Diff {
    lockstep_replay::diff::<_, Marbles>(a, b, &Assets::new()).unwrap()
}

#[test]
fn one_impulse_shows_at_the_next_step_in_its_body() {
    for step in [0, 59, 60, 133, 299] {
        let [a, b] = [1.0, 1.0 + 1e-12].map(|strength| solo([(step, push(2, [strength, 0.0, 0.0]))], 300));
        let diff = diff(&a, &b);
        let parting = diff.parting().unwrap();
        assert_eq!((diff.entries, parting.step, parting.bodies()), (Some(step), step + 1, vec![BodyId::new(2)]));
        assert!(parting.differences.iter().any(|difference| difference.field == "velocity.x"));
    }
}

#[test]
fn hidden_state_is_named_before_the_bodies_that_follow_it() {
    let noted = solo([(10, Act::Note)], 300);
    let only_state = diff(&solo([], 300), &noted);
    assert_eq!((only_state.parting().unwrap().step, &only_state.bodies), (11, &None));
    assert_eq!(only_state.state.unwrap().differences[0].to_string(), "game.notes: 0 against 1");

    let both = diff(&short_game(), &noted);
    assert_eq!((both.state.as_ref().unwrap().step, both.parting().unwrap().step), (11, 71));
}

#[test]
fn another_setup_differs_at_step_0() {
    let more = record_of(&lockstep_core::Config::new(4).seed(7), &alone([]), 60, |_, _| {});
    let parting = diff(&solo([], 60), &more).bodies.unwrap();
    assert_eq!((parting.step, parting.bodies()), (0, vec![BodyId::new(4)]));
}

#[test]
fn a_record_does_not_part_from_its_own_start() {
    let diff = diff(&short_game(), &solo([(70, Act::Drop { height: 4.0 })], 130));
    assert_eq!((diff.steps, diff.parting(), diff.entries, diff.checks), (130, None, None, None));
}

#[test]
fn checks_that_differ_over_equal_entries_are_pointed_out() {
    let mut faulty = short_game();
    faulty.checks[3].checksum = Checksum::from_bits(1);
    let diff = diff(&short_game(), &faulty);
    assert_eq!((diff.parting(), diff.checks), (None, Some(240)));
}

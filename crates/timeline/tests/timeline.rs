//! What a timeline hands out, and when.

use lockstep_timeline::{Step, Timeline, TimelineError};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn walk<I: Clone>(timeline: &mut Timeline<I>) -> Vec<(Step, I)> {
    let mut landed = Vec::new();
    loop {
        let step = timeline.until();
        timeline.reach(step).unwrap();
        landed.extend(timeline.due().iter().map(|input| (step, input.clone())));
        if step == timeline.frontier() {
            return landed;
        }
    }
}

fn timeline_of(inputs: &[(Step, char)], frontier: Step) -> Timeline<char> {
    let mut timeline = Timeline::new();
    for &(step, input) in inputs {
        timeline.insert(step, input).unwrap();
    }
    timeline.advance_frontier(frontier);
    timeline
}

#[test]
fn inputs_are_handed_out_once_at_their_step_in_order() {
    let mut timeline = timeline_of(&[(9, 'c'), (0, 'a'), (9, 'd'), (4, 'b')], 20);
    assert_eq!(walk(&mut timeline), [(0, 'a'), (4, 'b'), (9, 'c'), (9, 'd')]);
    assert_eq!(walk(&mut timeline), []);
}

#[test]
fn inputs_at_the_frontier_wait_until_it_moves_on() {
    let mut timeline = timeline_of(&[(6, 'a')], 6);
    assert_eq!(walk(&mut timeline), []);
    timeline.insert(6, 'b').unwrap();
    timeline.advance_frontier(9);
    assert_eq!(walk(&mut timeline), [(6, 'a'), (6, 'b')]);
}

#[test]
fn an_input_behind_the_frontier_is_refused() {
    let mut timeline = timeline_of(&[], 6);
    timeline.advance_frontier(2);
    assert_eq!(timeline.insert(5, 'a'), Err(TimelineError::BehindFrontier { step: 5, frontier: 6 }));
    assert_eq!(timeline.iter().count(), 0);
}

#[test]
fn a_world_cannot_skip_a_stop_or_go_back() {
    let mut timeline = timeline_of(&[(4, 'a')], 10);
    timeline.reach(2).unwrap();
    for step in [1, 5] {
        assert_eq!(timeline.reach(step), Err(TimelineError::OutOfReach { step, reached: 2, until: 4 }));
    }
}

#[test]
fn seeking_makes_inputs_due_again() {
    let mut timeline = timeline_of(&[(2, 'a'), (4, 'b'), (12, 'c')], 10);
    walk(&mut timeline);
    timeline.seek(4);
    assert_eq!(walk(&mut timeline), [(4, 'b')]);
    assert_eq!([timeline.at(2), timeline.at(3), timeline.at(12)], [&['a'][..], &[], &['c']]);
}

#[test]
fn forgetting_keeps_what_is_still_to_land() {
    let mut timeline = timeline_of(&[(0, 'a'), (0, 'b'), (4, 'c'), (12, 'd')], 10);
    assert_eq!(timeline.due(), ['a', 'b']);
    timeline.forget_landed();
    assert_eq!(timeline.iter().collect::<Vec<_>>(), [(4, &'c'), (12, &'d')]);
    assert_eq!(walk(&mut timeline), [(4, 'c')]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn how_the_frontier_moves_changes_nothing(
        inputs in prop::collection::vec((0..50u64, any::<char>()), 0..40),
        frontiers in prop::collection::vec(0..50u64, 0..10),
    ) {
        let mut timeline = timeline_of(&inputs, 0);
        let mut landed = Vec::new();
        for frontier in frontiers.into_iter().chain([50]) {
            timeline.advance_frontier(frontier);
            landed.extend(walk(&mut timeline));
        }
        let mut expected = inputs;
        expected.sort_by_key(|(step, _)| *step);
        prop_assert_eq!(landed, expected);
    }
}

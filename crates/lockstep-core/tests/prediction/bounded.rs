//! A budget for rollbacks, and partial ones. This backend writes back exactly, so a body that is missed shows.

use lockstep_core::*;
use lockstep_physics_api::*;

use crate::rink::*;

const LEAD: Step = 12;

fn host(budget: Option<Step>, is_partial: bool) -> Host {
    let mut host = Host::new();
    host.prediction.set_rollback_budget(budget);
    host.prediction.set_partial_rollback(is_partial);
    host.play_to(40, LEAD);
    host
}

fn any_move(random: &mut Random) -> Move {
    let (body, vector) = (BodyId::new(1 + random.below(3) as u32), [(); 3].map(|()| random.between(-2.0, 2.0)));
    match random.below(40) {
        0 => Move::Restart,
        1..4 => Move::Spawn(vector),
        4..12 => Move::Place(body, vector),
        _ => Move::Push(body, vector),
    }
}

#[test]
fn a_rollback_that_does_not_fit_leaves_the_old_prediction_playing_and_then_takes_its_place() {
    let mut host = host(Some(4), false);
    host.theirs(40, Move::Push(BYSTANDER, [6.0, 0.0, 0.0]));
    host.mine(40 + LEAD + 1, Move::Push(PUCK, [0.0, 6.0, 0.0]));
    let mut frames = Vec::new();
    for frontier in 41..=44 {
        let earlier = host.prediction.steps_run_again();
        host.frame(frontier, frontier + LEAD);
        let has_moved = [host.predicted(PUCK).y > 0.0, host.predicted(BYSTANDER).x > 0.0];
        frames.push((host.prediction.steps_run_again() - earlier, host.prediction.age(), has_moved));
    }

    assert_eq!(frames, [(4, 1, [false, false]), (4, 2, [true, false]), (4, 3, [true, false]), (2, 0, [true, true])]);
    assert_eq!(host.prediction.simulation().check(), host.expected());
    let [Correction { body, distance, .. }] = *host.prediction.corrections() else { panic!("one body has moved") };
    assert!(body == BYSTANDER && (distance - 1.5).abs() < 1e-9, "{distance}");
    assert!((host.drawn(BYSTANDER).x - 0.1).abs() < 1e-9, "it slides from where it was drawn");
}

#[test]
fn a_long_frame_keeps_the_budget_too() {
    let mut host = host(Some(3), false);
    host.theirs(40, Move::Push(BYSTANDER, [6.0, 0.0, 0.0]));
    host.frame(46, 46 + LEAD);
    assert_eq!(host.prediction.steps_run_again(), 3);
}

#[test]
fn under_a_stream_of_wrong_guesses_every_frame_keeps_its_budget_and_the_age_is_bounded() {
    for (seed, budget, is_partial) in
        (0..).zip([1, 2, 3, 5, 20]).flat_map(|(seed, budget)| [(seed, budget, false), (seed, budget, true)])
    {
        let (mut host, mut random) = (host(Some(budget), is_partial), Random::new(seed));
        for step in 40..400 {
            host.theirs(step, any_move(&mut random));
            host.mine(step + LEAD + 1, any_move(&mut random));
        }
        let mut oldest = 0;
        for frontier in 41..600 {
            let earlier = host.prediction.steps_run_again();
            host.frame(frontier, frontier + LEAD);
            assert!(host.prediction.steps_run_again() - earlier <= budget.max(2));
            assert_eq!(host.prediction.simulation().step(), frontier + LEAD);
            oldest = oldest.max(host.prediction.age());
        }

        // Two rollbacks, and between them a wait for a new world. A budget that is too small waits first too.
        let bound = 2 * LEAD.div_ceil(budget.max(2) - 1) + (LEAD + 1) * (1 + Step::from(budget == 1));
        assert!(oldest > 0 && oldest <= bound, "{oldest} with a budget of {budget}");
        assert_eq!(host.prediction.simulation().check(), host.expected());
        let confirmed =
            host.forecasts.iter().filter(|told| told.certainty == Certainty::Confirmed).map(|told| &told.notice);
        assert!(confirmed.eq(&host.confirmed_notices));
    }
}

#[test]
fn partial_rollback_shows_what_exact_rollback_does_through_spawns_sleep_and_new_worlds() {
    for seed in 0..20 {
        let (mut hosts, mut random) = ([host(None, false), host(None, true)], Random::new(seed));
        for step in 40..300 {
            let (input, whose) = (any_move(&mut random), random.below(24));
            for host in &mut hosts {
                match whose {
                    0 => host.theirs(step, input.clone()),
                    1 => host.mine_late(step + LEAD, step + LEAD + 2, input.clone()),
                    _ => {}
                }
                host.frame(step + 1, step + 1 + LEAD);
            }
            if hosts[1].prediction.age() == 0 && hosts[1].prediction.simulation().run() == hosts[1].confirmed.run() {
                let [exact, partial] = hosts.each_ref().map(|host| host.prediction.simulation());
                assert_eq!(partial.check(), exact.check(), "seed {seed}, step {step}");
                assert!(partial.drawn_bodies(0.5).eq(exact.drawn_bodies(0.5)), "seed {seed}, step {step}");
            }
        }
    }
}

#[test]
fn an_approximate_prediction_is_renewed_while_anything_moves_and_no_more_once_all_is_at_rest() {
    let mut host = host(None, true);
    host.theirs(40, Move::Push(BYSTANDER, [0.01, 0.0, 0.0]));
    host.theirs(41, Move::Push(BYSTANDER, [0.01, 0.0, 0.0]));
    host.play_to(42, LEAD);
    let wrong = host.prediction.rollbacks();
    host.play_to(60, LEAD);
    assert_eq!((host.prediction.rollbacks() - wrong, host.prediction.is_settling()), (3, true));

    host.play_to(100, LEAD);
    let at_rest = host.prediction.rollbacks();
    host.play_to(200, LEAD);
    assert_eq!((host.prediction.rollbacks(), host.prediction.is_settling()), (at_rest, false));
}

#[test]
fn a_new_world_is_built_once_by_a_prediction_that_may_be_late() {
    let mut host = host(Some(30), false);
    host.mine(40 + LEAD, Move::Restart);
    (41..40 + LEAD).for_each(|step| host.theirs(step, Move::Push(PUCK, [1.0, 0.0, 0.0])));
    host.play_to(40 + LEAD, LEAD);
    assert_eq!((host.prediction.simulation().run(), host.prediction.steps_run_again()), (1, 0));

    host.play_to(41 + LEAD, LEAD);
    assert_eq!((host.prediction.age(), host.prediction.simulation().check()), (0, host.expected()));
}

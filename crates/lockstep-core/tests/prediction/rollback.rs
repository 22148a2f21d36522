use lockstep_core::{Certainty, Random};
use lockstep_physics_api::{BodyId, WorldView};

use crate::rink::*;

#[test]
fn a_local_input_moves_the_predicted_body_on_the_next_step() {
    let mut host = Host::new();
    host.play_to(10, 12);
    host.mine(22, Move::Push(PUCK, [6.0, 0.0, 0.0]));
    host.play_to(11, 12);
    assert_eq!(host.prediction.simulation().step(), 23);
    assert!((host.predicted(PUCK).x - 0.1).abs() < 1e-12);
    assert_eq!(host.confirmed.world().body(PUCK).unwrap().position.x, 0.0);
}

#[test]
fn when_every_guess_is_right_nothing_is_run_again() {
    let mut host = Host::new();
    for frontier in (3..300).step_by(3) {
        host.mine(frontier + 7, Move::Push(PUCK, [0.3, 0.0, 0.0]));
        host.frame(frontier, frontier + 10);
        assert_eq!(host.prediction.simulation().check(), host.expected());
    }
    assert!(host.confirmed.game().hits > 0);
    assert_eq!((host.prediction.rollbacks(), host.prediction.steps_run_again()), (0, 0));
}

#[test]
fn wrong_guesses_in_one_frame_cost_one_rollback() {
    let mut host = Host::new();
    host.theirs(10, Move::Push(TARGET, [0.0, 1.0, 0.0]));
    host.theirs(11, Move::Push(PUCK, [0.0, 1.0, 0.0]));
    host.frame(9, 20);
    host.frame(12, 21);
    assert_eq!((host.prediction.rollbacks(), host.prediction.steps_run_again()), (1, 8));
    assert_eq!(host.prediction.simulation().check(), host.expected());
}

#[test]
fn an_input_that_is_stamped_again_is_predicted_at_its_new_step() {
    let mut host = Host::new();
    host.mine(5, Move::Push(PUCK, [6.0, 0.0, 0.0]));
    host.frame(1, 10);
    host.guess[0].0 = 8;
    host.frame(1, 10);
    assert!((host.predicted(PUCK).x - 0.2).abs() < 1e-12);
    assert_eq!(host.prediction.rollbacks(), 1);
}

#[test]
fn a_turn_that_arrives_at_the_limit_is_not_lost() {
    for arrival in [9, 10, 11, 12, 30] {
        let mut host = Host::new();
        host.prediction.set_limit(10);
        host.theirs(8, Move::Push(PUCK, [6.0, 0.0, 0.0]));
        host.mine(14, Move::Push(TARGET, [0.0, 1.0, 0.0]));
        (2..40).for_each(|target| host.frame(1, target));
        assert_eq!(host.prediction.simulation().step(), 11);

        host.frame(arrival, 40);
        assert_eq!(host.prediction.simulation().step(), arrival + 10);
        assert_eq!(host.prediction.simulation().check(), host.expected());
        assert!(host.predicted(PUCK).x > 0.0 && host.predicted(TARGET).y > 0.0);
    }
}

#[test]
fn the_picture_waits_rather_than_going_back() {
    let mut host = Host::new();
    host.theirs(2, Move::Push(PUCK, [1.0, 0.0, 0.0]));
    host.frame(1, 12);
    host.frame(4, 6);
    assert_eq!(host.prediction.simulation().step(), 12);
    assert_eq!(host.prediction.simulation().check(), host.expected());
}

#[test]
fn a_predicted_body_keeps_its_id_when_another_player_spawns_first() {
    let mut host = Host::new();
    host.mine(8, Move::Spawn([0.0, 9.0, 0.0]));
    host.theirs(4, Move::Spawn([0.0, -9.0, 0.0]));
    let above = |world: &dyn WorldView| world.bodies().find(|body| body.position.y > 5.0).unwrap().id;
    host.frame(1, 10);
    let predicted = above(host.prediction.simulation().world());
    host.play_to(20, 9);
    assert_eq!((above(host.confirmed.world()), host.confirmed.world().body_count()), (predicted, 5));
}

#[test]
fn after_a_restore_it_starts_from_the_restored_game() {
    for is_told in [true, false] {
        let mut host = Host::new();
        let early = host.confirmed.save().unwrap();
        host.mine(2, Move::Push(PUCK, [6.0, 0.0, 0.0]));
        host.play_to(28, 12);
        host.confirmed.restore(&early).unwrap();
        if is_told {
            host.prediction.reset();
        }
        host.frame(1, 5);
        assert_eq!((host.prediction.simulation().step(), host.prediction.simulation().check()), (5, host.expected()));
        let count = |certainty| host.forecasts.iter().filter(|forecast| forecast.certainty == certainty).count();
        assert!(count(Certainty::Predicted) > 0);
        assert_eq!(count(Certainty::Withdrawn), count(Certainty::Predicted));
    }
}

/// Late inputs, ours and theirs, under frames and turns of any length.
pub fn random_session(seed: u64, mut after_frame: impl FnMut(&Host)) -> Host {
    let (mut host, mut random) = (Host::new(), Random::new(seed));
    host.prediction.set_limit(4 + random.below(20));
    let (mut frontier, mut target) = (1, 1);
    while frontier < 400 {
        let body = BodyId::new(1 + random.below(2) as u32);
        let toward_the_other = if body == PUCK { 1.0 } else { -1.0 };
        let input = match random.below(12) {
            0 => Move::Spawn([random.between(0.0, 4.0), 0.0, 0.0]),
            1 => Move::Restart,
            _ => Move::Push(body, [random.between(0.0, 9.0) * toward_the_other, 0.0, 0.0]),
        };
        let next = host.prediction.simulation().step();
        match random.below(8) {
            0 if frontier < 300 => host.mine(next, input),
            1 if frontier < 300 => host.mine_late(next, next + random.below(6), input),
            2 if frontier < 300 => host.theirs(frontier + random.below(4), input),
            _ => {}
        }
        frontier += [0, 0, 0, 1, 3, 3, 9][random.below(7) as usize];
        target = (target + random.below(6)).clamp(frontier, frontier + 30);
        host.frame(frontier, target);
        after_frame(&host);
    }
    host
}

#[test]
fn the_copy_is_always_the_confirmed_game_run_ahead_on_the_guesses() {
    for seed in 0..60 {
        let mut host = random_session(seed, |host| {
            assert_eq!(host.prediction.simulation().check(), host.expected(), "seed {seed}");
        });
        assert!(host.prediction.rollbacks() > 0, "seed {seed}");
        let predicted = host.prediction.simulation().check();
        host.frame(predicted.step, 0);
        assert_eq!(host.confirmed.check(), predicted, "seed {seed}");
    }
}

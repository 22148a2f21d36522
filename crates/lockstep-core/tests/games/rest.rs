use lockstep_core::*;
use lockstep_physics_api::*;

use crate::probe::*;

fn settle(game: &mut Sim<true>) {
    let deadline = game.step() + 1_000;
    while !game.takes_input() {
        assert!(game.step() < deadline, "it never came to rest");
        wait(game, 1);
    }
}

fn resting() -> Sim<true> {
    let mut game = joined();
    settle(&mut game);
    game
}

#[test]
fn an_input_before_rest_is_refused() {
    let mut game: Sim<true> = joined();
    assert_eq!(order(&mut game, kick()), [NoticeKind::Refused(ANN, Refusal::NotAtRest)]);
    settle(&mut game);
    assert_eq!(order(&mut game, kick()), []);
}

#[test]
fn of_two_inputs_in_one_step_the_second_finds_the_rest_ended() {
    let told = land(&mut resting(), &[Entry::input(ANN, kick()), Entry::input(BEN, kick())]);
    assert_eq!(told, [NoticeKind::Refused(BEN, Refusal::NotAtRest)]);
}

#[test]
fn at_rest_steps_are_counted_and_nothing_runs() {
    let mut game = resting();
    let (before, world) = (game.check(), game.world().snapshot().unwrap());
    wait(&mut game, 500);

    assert_eq!(game.check(), Check::new(before.step + 500, before.checksum, before.state));
    assert_eq!(game.world().snapshot().unwrap(), world, "the backend counts its own steps");
    assert!(game.is_idle(0.0));
}

#[test]
fn the_length_of_a_pause_changes_nothing() {
    let play = |pause| {
        let mut game = resting();
        for input in [kick(), Order::Draw, Order::Spawn(0.6)] {
            wait(&mut game, pause);
            assert_eq!(order(&mut game, input), []);
            settle(&mut game);
        }
        (game.world().snapshot().unwrap(), game.game().calls.len(), game.game().draws.clone())
    };
    assert_eq!([play(1), play(777)], [play(0), play(0)]);
}

#[test]
fn a_game_may_say_what_rest_is() {
    let mut game = resting();
    order(&mut game, Order::Wait(10));
    wait(&mut game, 9);
    assert!(game.world().is_asleep() && !game.takes_input() && !game.is_idle(1.0));
    wait(&mut game, 1);
    assert!(game.takes_input());
}

#[test]
fn players_join_and_leave_whether_or_not_it_rests() {
    let carl = PlayerId::new(2);
    for mut game in [joined(), resting()] {
        let was_resting = game.takes_input();
        let told = land(&mut game, &[Entry::join(carl, []), Entry::leave(BEN)]);
        assert_eq!(told, [NoticeKind::Joined(carl), NoticeKind::Left(BEN)]);
        assert_eq!(game.takes_input(), was_resting);
    }
}

#[test]
fn a_game_saved_at_rest_is_restored_at_rest() {
    let (mut game, mut copy) = (resting(), joined());
    copy.restore(&game.save().unwrap()).unwrap();
    for game in [&mut game, &mut copy] {
        assert_eq!(order(game, Order::Score).len(), 2);
        assert_eq!(order(game, kick()), []);
        wait(game, 30);
    }
    assert_eq!(copy.check(), game.check());
}

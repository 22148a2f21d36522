use lockstep_core::*;
use lockstep_physics_api::*;

use crate::probe::*;

/// A game whose ball has gone to sleep, just after a check.
fn asleep() -> Sim {
    let mut game = playing();
    wait(&mut game, 120);
    assert!(game.world().is_asleep());
    game
}

fn next_check(game: &mut Sim) -> Check {
    std::iter::repeat_with(|| game.advance(&[], &mut Vec::new()).check()).flatten().next().unwrap()
}

fn fields(ours: &Sim, theirs: &Sim) -> Vec<String> {
    ours.inspect().differences(&theirs.inspect()).into_iter().map(|difference| difference.field).collect()
}

/// Takes one step in each of two games, and names what differs at the next check, where poses agree.
fn hidden(ours: impl FnOnce(&mut Sim), theirs: impl FnOnce(&mut Sim)) -> Vec<String> {
    let (mut here, mut there) = (asleep(), asleep());
    ours(&mut here);
    theirs(&mut there);
    let checks = [next_check(&mut here), next_check(&mut there)];
    assert_eq!((checks[0].step, checks[0].checksum), (180, checks[1].checksum));
    assert_ne!(checks[0].state, checks[1].state);
    fields(&here, &there)
}

#[test]
fn a_check_is_taken_every_sixty_steps_before_that_steps_entries() {
    let (mut game, mut checks) = (playing(), Vec::new());
    while game.step() < 200 {
        let entries = Vec::from_iter((game.step() == 60).then(|| Entry::input(ANN, kick())));
        checks.extend(game.advance(&entries, &mut Vec::new()).check());
    }
    let mut untouched = playing();
    assert_eq!(checks.iter().map(|check| check.step).collect::<Vec<_>>(), [60, 120, 180]);
    assert_eq!(checks[0], next_check(&mut untouched));
    assert_ne!(checks[1].checksum, next_check(&mut untouched).checksum);
}

#[test]
fn a_hidden_score_is_found_at_the_next_check() {
    assert_eq!(hidden(|game| game.corrupt_game(|state| state.score = 7), |_| {}), ["game.score"]);
}

#[test]
fn a_hidden_random_generator_is_found_at_the_next_check() {
    let found = hidden(|game| drop(order(game, Order::Discard)), |game| drop(order(game, Order::Wait(0))));
    assert_eq!(found, ["random"]);
}

#[test]
fn a_hidden_spin_is_found_at_the_next_check() {
    let spin = |y: f64| {
        move |game: &mut Sim| game.corrupt_world(&Command::set_velocity(BALL, Vec3::ZERO, [0.0, y, 0.0])).unwrap()
    };
    assert_eq!(hidden(spin(1.0), spin(2.0)), ["spin.y"]);
}

#[test]
fn a_command_that_moves_nothing_is_found_at_the_next_check() {
    let damp = |linear| {
        move |game: &mut Sim| drop(order(game, Order::Apply(Command::SetDamping { body: FLOOR, linear, angular: 0.0 })))
    };
    assert_eq!(hidden(damp(0.1), damp(0.2)), ["commands"]);
}

#[test]
fn velocity_and_sleep_are_in_the_check() {
    let (calm, mut pushed) = (asleep(), asleep());
    // Asked for first, so that the change has a kept hash to throw away.
    assert_eq!(pushed.check(), calm.check());
    pushed.corrupt_world(&Command::set_velocity(BALL, [1e-9, 0.0, 0.0], Vec3::ZERO)).unwrap();

    assert_eq!(pushed.check().checksum, calm.check().checksum);
    assert_ne!(pushed.check().state, calm.check().state);
    assert_eq!(fields(&pushed, &calm), ["velocity.x", "asleep"]);
}

#[test]
fn asking_for_checks_changes_no_later_one() {
    let (mut watched, mut unwatched) = (playing(), playing());
    for step in 0..400 {
        let input = [(150, kick()), (300, Order::Restart)].into_iter().find(|(at, _)| *at == step);
        let entries = Vec::from_iter(input.map(|(_, input)| Entry::input(ANN, input)));
        land(&mut watched, &entries);
        land(&mut unwatched, &entries);
        assert_eq!(watched.check(), unwatched.clone().check(), "step {step}");
        assert_eq!(watched.checksum(), watched.world().checksum(), "step {step}");
    }
}

#[test]
fn one_bit_of_one_position_is_named() {
    let (mut ours, mut theirs) = (playing(), playing());
    for (game, x) in [(&mut ours, 1.0), (&mut theirs, 1.0_f64.next_up())] {
        game.corrupt_world(&Command::teleport(BALL, [x, 2.0, 0.0])).unwrap();
    }
    let found: Vec<_> = ours.inspect().differences(&theirs.inspect()).iter().map(ToString::to_string).collect();
    assert_eq!(found, ["body 1, position.x: 1.0 against 1.0000000000000002"]);
}

#[test]
fn a_body_on_one_side_only_is_named() {
    let (ours, mut theirs) = (playing(), playing());
    theirs.corrupt_world(&Command::remove(BALL)).unwrap();
    assert_eq!(ours.inspect().differences(&theirs.inspect()), [Difference::new(Some(BALL), "exists", true, false)]);
}

#[test]
fn an_inspection_goes_over_the_wire_unchanged() {
    let inspection = playing().inspect();
    let copy: Inspection = postcard::from_bytes(&postcard::to_stdvec(&inspection).unwrap()).unwrap();
    assert_eq!((copy.differences(&inspection), copy.check()), (vec![], playing().check()));
}

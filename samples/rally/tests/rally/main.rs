//! The rally's rules.

mod comparison;

use comparison::{Race, compare, play, start};
use lockstep_rally::*;
use lockstep3d::level::Role;
use lockstep3d::prelude::*;
use lockstep3d::{Entry, Presence};

const ANN: PlayerId = PlayerId::new(0);
const BEN: PlayerId = PlayerId::new(1);
const FLAT_OUT: Input = Input::Drive(Controls { steering: 0, throttle: 127, handbrake: false });

/// Applies the entries, and goes on for this many steps in all. It gives the effects, and fails on a refusal.
fn run(race: &mut Race, entries: &[Entry<Input>], steps: Step) -> Vec<Effect> {
    let mut notices = Vec::new();
    race.advance(entries, &mut notices);
    (1..steps).for_each(|_| _ = race.advance(&[], &mut notices));
    let effect = |notice: Notice<Rally>| match notice.kind {
        NoticeKind::Effect(effect) => Some(effect),
        NoticeKind::Failed(cause) | NoticeKind::Refused(_, cause) => panic!("{cause}"),
        _ => None,
    };
    notices.into_iter().filter_map(effect).collect()
}

fn lobby() -> Race {
    let mut race = start(1, 0);
    run(&mut race, &[], 1);
    run(&mut race, &[Entry::join(ANN, []), Entry::join(BEN, [])], 1);
    race
}

fn car(race: &Race, player: PlayerId) -> BodyState {
    race.world().body(race.game().drivers()[&player].car.body()).unwrap()
}

#[test]
fn the_level_is_as_large_as_the_manual_says_and_a_lobby_on_it_comes_to_rest() {
    let (level, mut race) = (level(), lobby());
    let Shape::Asset(land) = level.node("Land").unwrap().body_desc().unwrap().colliders[0].shape else {
        panic!("it is shared")
    };
    assert!(matches!(assets().get(land), Ok(Shape::Trimesh(mesh)) if mesh.triangles.len() == 51_200));
    assert_eq!(level.nodes().iter().filter(|node| node.role() == Role::Prop).count(), 1_000);

    run(&mut race, &[], 150);
    assert!(race.is_idle(1.0));
}

#[test]
fn a_round_begins_when_all_who_are_here_are_ready_and_holds_the_cars_until_the_start() {
    let mut race = lobby();
    run(&mut race, &[Entry::input(ANN, Input::Ready(true)), Entry::input(ANN, FLAT_OUT)], 60);
    assert!(race.game().phase() == Phase::Lobby && car(&race, ANN).velocity.length() > 5.0);

    run(&mut race, &[Entry::presence(BEN, Presence::Hidden)], 170);
    assert!(matches!(race.game().phase(), Phase::Countdown { .. }) && car(&race, ANN).velocity.length() < 0.01);
    assert_eq!((race.run(), race.game().round(), race.world().vehicles().len()), (1, 1, 2));

    run(&mut race, &[], 60);
    assert!(car(&race, ANN).velocity.length() > 5.0);
}

#[test]
fn players_may_come_and_go_in_the_step_between_two_worlds() {
    let mut race = lobby();
    run(&mut race, &[ANN, BEN].map(|player| Entry::input(player, Input::Ready(true))), 1);
    run(&mut race, &[Entry::leave(ANN), Entry::join(PlayerId::new(2), []), Entry::input(BEN, Input::Recover)], 1);
    assert_eq!(race.game().phase(), Phase::Clearing);
    run(&mut race, &[], 1);
    let cars = Vec::from_iter(race.game().drivers().values().map(|driver| driver.car.body()));
    assert_eq!((cars.len(), Vec::from_iter(race.world().vehicles().iter().map(|vehicle| vehicle.body))), (2, cars));
}

#[test]
fn a_second_round_starts_from_the_very_world_that_a_newcomer_builds() {
    let mut race = lobby();
    run(&mut race, &[ANN, BEN].map(|player| Entry::input(player, Input::Ready(true))), 1);
    let mut fresh = RapierDet32::build(
        &WorldDesc::new().edition(2).gravity([0.0, -14.0, 0.0]).level(level().id()).expand_level(&assets()).unwrap(),
        Rate::default(),
        &assets(),
    )
    .unwrap();
    fresh.step(&mut Vec::new());

    run(&mut race, &[], 1);

    assert_eq!((race.run(), race.world().snapshot()), (1, fresh.snapshot()));
}

#[test]
fn a_hard_crash_throws_the_driver_out_and_then_puts_the_car_back() {
    let mut race = lobby();
    let (bodies, target) = (race.world().body_count(), car(&race, BEN));
    let (ann, forward) = (car(&race, ANN).id, target.rotation * -Vec3::Z);
    race.corrupt_world(&Command::teleport(ann, target.position - forward * 5.0)).unwrap();
    race.corrupt_world(&Command::set_velocity(ann, forward * 28.0, Vec3::ZERO)).unwrap();

    let effects = run(&mut race, &[], 30);
    assert_eq!(effects.iter().filter(|effect| matches!(effect, Effect::Crash { .. })).count(), 2);
    assert_eq!((race.world().body_count() - bodies, race.world().joints().len()), (20, 18));
    assert!(race.world().joints().iter().all(|joint| joint.offset.length() < 0.05));

    run(&mut race, &[], 180);
    assert_eq!((race.world().body_count(), race.world().joints().len()), (bodies, 0));
    assert!((car(&race, BEN).rotation * Vec3::Y).y > 0.99 && car(&race, BEN).velocity.length() < 1.0);
}

#[test]
fn bots_finish_a_round_in_order_and_begin_the_next() {
    let (mut race, mut notices) = (start(1, 0), Vec::new());
    play(&mut race, 2, 2_700, &mut notices);

    let outcomes = notices
        .iter()
        .filter_map(|notice| if let NoticeKind::Outcome(results) = &notice.kind { Some(results) } else { None });
    let [Results { round: 1, standings }] = Vec::from_iter(outcomes)[..] else { panic!("{:?}", race.game()) };
    let [(winner, Some(best)), (_, Some(second))] = standings[..] else { panic!("{standings:?}") };
    assert!((1_500..second).contains(&best), "{standings:?}");
    let driver = &race.game().drivers()[&winner];
    assert_eq!((race.game().round(), driver.points, driver.slot), (2, 2, 1));
}

#[test]
fn a_ninth_player_waits_and_gets_the_first_car_that_is_free() {
    let mut race = start(1, 0);
    run(&mut race, &Vec::from_iter((0..9).map(|id| Entry::join(PlayerId::new(id), []))), 1);
    assert!(!race.game().drivers().contains_key(&PlayerId::new(8)));
    run(&mut race, &[Entry::leave(BEN)], 1);
    assert_eq!((race.game().drivers()[&PlayerId::new(8)].slot, race.world().vehicles().len()), (1, 8));
}

#[test]
fn nobody_waits_for_a_player_who_was_hidden_when_they_got_a_car() {
    let (mut race, players) = (start(1, 0), (0..9).map(PlayerId::new));
    run(&mut race, &Vec::from_iter(players.clone().map(|player| Entry::join(player, []))), 1);
    run(&mut race, &[Entry::presence(PlayerId::new(8), Presence::Hidden), Entry::leave(ANN)], 1);
    run(&mut race, &Vec::from_iter(players.take(8).skip(1).map(|player| Entry::input(player, Input::Ready(true)))), 2);
    assert_eq!(race.game().round(), 1);
}

#[test]
fn a_save_that_is_spread_over_frames_is_the_save_of_the_step_where_it_began() {
    let mut race = lobby();
    run(&mut race, &[Entry::input(ANN, FLAT_OUT)], 30);
    let (whole, mut pending) = (race.save().unwrap(), race.start_save().unwrap());
    run(&mut race, &[], 5);

    let (calls, spread) = (1..).find_map(|calls| Some((calls, pending.advance(0.05)?))).unwrap();

    assert!(spread.unwrap() == whole && (10..=40).contains(&calls), "{calls}");
}

#[test]
fn partial_rollback_wakes_as_many_bodies_as_exact_rollback() {
    let [exact, partial] = compare(0, 6, 520, 200);
    assert!(exact.awake_bodies > 200 * 10, "the cars never reached the props: {exact:?}");
    assert!(
        partial.awake_bodies.abs_diff(exact.awake_bodies) <= exact.awake_bodies / 10,
        "{partial:?} against {exact:?}"
    );
    assert!(partial.withdrawn_notices.abs_diff(exact.withdrawn_notices) <= 2, "{partial:?} against {exact:?}");
}

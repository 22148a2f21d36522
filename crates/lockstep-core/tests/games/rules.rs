use lockstep_core::limits::{MAX_JOIN_PAYLOAD, MAX_PLAYERS};
use lockstep_core::*;
use lockstep_physics_api::*;

use crate::probe::*;

#[test]
fn a_step_runs_the_rules_then_the_entries_in_order_then_the_physics() {
    let mut game = playing();
    let (before, carl) = (game.game().calls.len(), PlayerId::new(2));
    land(&mut game, &[Entry::join(carl, "Carl"), Entry::input(BEN, kick()), Entry::leave(ANN)]);

    let expected =
        [Call::Step { events: vec![] }, Call::Join(carl, b"Carl".to_vec()), Call::Input(BEN), Call::Leave(ANN)];
    assert_eq!(game.game().calls[before..], expected);
    assert!(game.world().body(BALL).unwrap().position.x > 0.0, "the kick moves the ball in its own step");
    assert_eq!(game.players().collect::<Vec<_>>(), [(BEN, &b"Ben"[..]), (carl, b"Carl")]);
}

#[test]
fn an_event_reaches_the_rules_once_at_the_step_that_it_led_to() {
    let (mut game, mut notices) = (playing(), Vec::new());
    for _ in 0..60 {
        game.advance(&[], &mut notices);
    }

    let [Notice { step, kind: NoticeKind::Physics(kind @ EventKind::CollisionStarted { .. }), .. }] = notices[..]
    else {
        panic!("the ball lands once: {notices:?}");
    };
    let steps = game.game().calls.iter().filter(|call| matches!(call, Call::Step { .. })).zip(0..);
    let with_events: Vec<_> = steps.filter(|(call, _)| **call != Call::Step { events: vec![] }).collect();
    assert_eq!(with_events, [(&Call::Step { events: vec![Event::new(step, kind)] }, step)]);
}

#[test]
fn queries_see_the_world_as_of_the_last_physics_step() {
    let mut game = playing();
    let spawn = Entry::input(ANN, Order::Apply(ball(7, 5.0).into()));
    let at_once = land(&mut game, &[spawn, Entry::input(ANN, Order::Look(5.0))]);

    assert_eq!(at_once, [NoticeKind::Effect("Some(0)".into())]);
    assert_eq!(order(&mut game, Order::Look(5.0)), [NoticeKind::Effect("Some(7)".into())]);
}

#[test]
fn what_the_start_says_goes_out_with_the_first_step() {
    let mut game: Sim = start(&Config::new(world()));
    assert_eq!(land(&mut game, &[]), [NoticeKind::Effect("welcome".into())]);
    assert_eq!(land(&mut game, &[]), []);
}

#[test]
fn a_bad_setup_is_refused_with_its_field() {
    let config = Config::new(world().body(ball(2, f64::NAN)));
    let refusal = Sim::<false>::start(&config, &Assets::new()).err().unwrap();
    assert!(refusal.to_string().contains("bodies[2].position"), "{refusal}");
}

#[test]
fn a_refused_entry_is_reported_and_the_next_one_lands() {
    let (mut game, stranger) = (playing(), PlayerId::new(9));
    let told = land(
        &mut game,
        &[
            Entry::input(ANN, Order::Refuse),
            Entry::input(BEN, Order::Apply(Command::remove(99))),
            Entry::input(stranger, Order::Score),
            Entry::leave(stranger),
            Entry::input(BEN, Order::Score),
        ],
    );
    let expected = [
        NoticeKind::Refused(ANN, Refusal::new("no")),
        NoticeKind::Refused(BEN, Refusal::Physics(Cause::NoBody(99.into()).into())),
        NoticeKind::Refused(stranger, Refusal::NoPlayer(stranger)),
        NoticeKind::Refused(stranger, Refusal::NoPlayer(stranger)),
        NoticeKind::Outcome(1),
        NoticeKind::Effect("cheer".into()),
    ];
    assert_eq!(told, expected);
}

#[test]
fn rules_that_fail_are_reported_and_the_step_goes_on() {
    let (mut game, newcomer) = (playing(), PlayerId::new(2));
    order(&mut game, Order::Break);
    let poses = game.checksum();

    let told = land(&mut game, &[Entry::join(newcomer, []), Entry::input(newcomer, Order::Score), Entry::leave(BEN)]);

    let failed = |method| NoticeKind::Failed(Refusal::new(method));
    let expected = [
        failed("step"),
        NoticeKind::Joined(newcomer),
        failed("join"),
        NoticeKind::Outcome(1),
        NoticeKind::Effect("cheer".into()),
        NoticeKind::Left(BEN),
        failed("leave"),
    ];
    assert_eq!(told, expected);
    assert_eq!(Vec::from_iter(game.players().map(|(player, _)| player)), [ANN, newcomer]);
    assert_ne!(game.checksum(), poses, "the ball is still falling");
}

fn is_turned_away(game: &mut Sim, join: Entry<Order>) -> bool {
    matches!(land(game, &[join])[..], [NoticeKind::Refused(_, Refusal::CannotJoin(..))])
}

#[test]
fn a_join_is_refused_past_each_limit() {
    let mut game = playing();
    assert!(is_turned_away(&mut game, Entry::join(BEN, [])));
    assert!(is_turned_away(&mut game, Entry::join(PlayerId::new(u32::MAX), [])));
    assert!(is_turned_away(&mut game, Entry::join(PlayerId::new(2), [0; MAX_JOIN_PAYLOAD + 1])));

    let crowd: Vec<_> =
        (2..MAX_PLAYERS as u32).map(|id| Entry::join(PlayerId::new(id), [0; MAX_JOIN_PAYLOAD])).collect();
    land(&mut game, &crowd);
    assert_eq!(game.players().count(), MAX_PLAYERS);
    assert!(is_turned_away(&mut game, Entry::join(PlayerId::new(5_000), [])));
}

#[test]
fn a_player_id_is_never_used_again() {
    let mut game = playing();
    land(&mut game, &[Entry::input(BEN, Order::Spawn(3.0)), Entry::leave(BEN)]);
    assert!(is_turned_away(&mut game, Entry::join(BEN, [])));
    assert!(!is_turned_away(&mut game, Entry::join(PlayerId::new(2), [])));
}

#[test]
fn a_fresh_id_does_not_depend_on_what_other_players_spawn() {
    let anns = [Entry::input(ANN, Order::Spawn(3.0)), Entry::input(ANN, Order::Spawn(6.0))];
    let (mut alone, mut crowded) = (playing(), playing());
    land(&mut alone, &anns);
    land(&mut crowded, &[&[Entry::input(BEN, Order::Spawn(-3.0))], &anns[..]].concat());

    assert_eq!(alone.game().spawned, crowded.game().spawned[1..]);
    assert_eq!(crowded.world().body_count(), 5);
    assert!(crowded.game().spawned.iter().all(|id| id.to_bits() > u32::MAX.into()), "scene ids take the low half");
}

#[test]
fn a_restart_makes_a_new_run_and_keeps_the_step_the_state_and_the_players() {
    let mut game = playing();
    for input in [Order::Score, Order::Spawn(3.0), kick()] {
        order(&mut game, input);
    }
    let (restart, mut notices) = ([Entry::input(ANN, Order::Restart)], Vec::new());
    game.advance(&restart, &mut notices);

    assert_eq!(format!("{notices:?}"), "[run 1, step 4: Restarted]");
    assert_eq!((game.run(), game.step(), game.game().score, game.players().count()), (1, 5, 1, 2));
    assert_eq!(game.checksum(), playing().checksum(), "the new world has taken one step");

    order(&mut game, Order::Spawn(3.0));
    assert_ne!(game.game().spawned[0], game.game().spawned[1]);
    for _ in 0..60 {
        game.advance(&[], &mut notices);
    }
    assert!(notices.len() > 1 && notices.iter().all(|notice| notice.run == 1 && notice.step >= 4), "{notices:?}");
}

#[test]
fn a_finished_game_calls_no_rules_and_its_physics_plays_out() {
    let mut game = playing();
    assert_eq!(order(&mut game, Order::Finish), [NoticeKind::Finished]);
    let (state, checksum) = (game.game().clone(), game.checksum());

    assert_eq!(order(&mut game, Order::Score), [NoticeKind::Refused(ANN, Refusal::Finished)]);
    assert_eq!(land(&mut game, &[Entry::leave(BEN)]), [NoticeKind::Left(BEN)]);
    assert!(game.is_finished() && !game.takes_input() && !game.is_idle(1.0));
    wait(&mut game, 120);
    assert_eq!(*game.game(), state);
    assert!(game.checksum() != checksum && game.is_idle(1.0));
}

#[test]
fn the_seed_decides_the_draws() {
    let first_draw = |seed| {
        let mut game: Sim = start(&Config::new(world()).seed(seed));
        land(&mut game, &[Entry::join(ANN, []), Entry::input(ANN, Order::Draw)]);
        game.game().draws[0]
    };
    // The first output of xoshiro256++ when SplitMix64 seeds it from 0.
    assert_eq!(first_draw(0), 0x5317_5d61_490b_23df);
    assert_ne!(first_draw(1), first_draw(0));
}

#[test]
fn draws_stay_within_their_bounds_and_cover_them() {
    let (mut random, mut faces) = (Random::new(3), [0; 6]);
    for _ in 0..600 {
        faces[random.below(6) as usize] += 1;
        assert!((-2.0..3.0).contains(&random.between(-2.0, 3.0)));
        assert!(random.chance(1.0) && !random.chance(0.0));
    }
    assert!(faces.iter().all(|count| (60..140).contains(count)), "{faces:?}");
    assert_eq!(random.below(0), 0);
}

#[test]
fn portable_maths_is_within_rounding_of_the_platforms() {
    let (x, y) = (0.3_f64, 1.7_f64);
    let pairs = [
        (math::sin(x), x.sin()),
        (math::cos(x), x.cos()),
        (math::tan(x), x.tan()),
        (math::asin(x), x.asin()),
        (math::acos(x), x.acos()),
        (math::atan(x), x.atan()),
        (math::atan2(y, x), y.atan2(x)),
        (math::tanh(x), x.tanh()),
        (math::exp(x), x.exp()),
        (math::ln(x), x.ln()),
        (math::log2(x), x.log2()),
        (math::pow(x, y), x.powf(y)),
        (math::cbrt(x), x.cbrt()),
        (math::hypot(x, y), x.hypot(y)),
    ];
    for (index, (ours, platform)) in pairs.into_iter().enumerate() {
        assert!((ours - platform).abs() < 1e-15, "pair {index}: {ours} against {platform}");
    }
}

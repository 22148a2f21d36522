//! The arena's rules, on Rapier.

use std::time::Duration;

use lockstep_arena::*;
use lockstep3d::prelude::*;
use lockstep3d::{Certainty, Entry, Prediction, SyncTest, replay};

type Match = Simulation<Arena, DefaultBackend>;

const ME: PlayerId = PlayerId::FIRST;

fn steer(player: PlayerId, x: i8, z: i8) -> Entry<Input> {
    Entry::input(player, Input::Steer(Stick { x, z }))
}

/// Lands `entries`, and plays for `steps` in all.
fn play(game: &mut Match, entries: &[Entry<Input>], steps: Step) -> Vec<Notice<Arena>> {
    let mut notices = Vec::new();
    (0..steps).for_each(|step| _ = game.advance(if step == 0 { entries } else { &[] }, &mut notices));
    notices
}

/// Everyone has joined and landed.
fn kick_off(players: u32, crates: u8) -> Match {
    let mut game = Match::start(&Config::new(Setup { crates }), &Assets::new()).unwrap();
    play(&mut game, &(0..players).map(|id| Entry::join(PlayerId::new(id), [])).collect::<Vec<_>>(), 120);
    game
}

fn position(game: &Match, player: PlayerId) -> Vec3 {
    game.world().body(game.game().athletes()[&player].body()).unwrap().position
}

fn carry(game: &mut Match, body: BodyId, to: [f64; 3]) {
    game.corrupt_world(&Command::teleport(body, to)).unwrap();
}

fn my_body(game: &Match) -> BodyId {
    game.game().athletes()[&ME].body()
}

#[test]
fn a_stick_is_held_until_it_changes_and_is_no_faster_on_a_diagonal() {
    for (x, z) in [(-127, 0), (-128, -128)] {
        let mut game = kick_off(1, 0);
        play(&mut game, &[steer(ME, x, z)], 15);
        let before = position(&game, ME);
        play(&mut game, &[], 15);
        assert!(((position(&game, ME) - before).length() * 4.0 - RUN_SPEED).abs() < 0.05);

        play(&mut game, &[steer(ME, 0, 0)], 20);
        let stopped = position(&game, ME);
        play(&mut game, &[], 600);
        assert_eq!((position(&game, ME), game.is_idle(1.0)), (stopped, true));
    }
}

#[test]
fn a_jump_needs_the_ground() {
    let mut game = kick_off(1, 0);
    let (floor, jump) = (position(&game, ME).y, [Entry::input(ME, Input::Jump)]);
    let mut notices = play(&mut game, &jump, 24);
    assert!((1.2..1.5).contains(&(position(&game, ME).y - floor)));
    notices.extend(play(&mut game, &jump, 60));
    assert!((position(&game, ME).y - floor).abs() < 0.02);
    assert_eq!(
        notices.iter().filter(|notice| matches!(notice.kind, NoticeKind::Effect(Effect::Jump { .. }))).count(),
        1
    );
}

#[test]
fn an_athlete_climbs_the_ramp_and_the_kerb_and_is_stopped_by_the_wall() {
    for (z, rise) in [(-127, 0.4..0.8), (127, 0.23..0.27)] {
        let mut game = kick_off(1, 0);
        let (body, floor) = (my_body(&game), position(&game, ME).y);
        carry(&mut game, body, [2.0, floor, 0.0]);
        play(&mut game, &[steer(ME, 0, z)], 120);
        let at = position(&game, ME);
        assert!(rise.contains(&(at.y - floor)) && (7.0..7.11).contains(&at.z.abs()), "{at:?}");
    }
}

#[test]
fn an_athlete_pushes_a_crate() {
    let mut game = kick_off(1, 1);
    let crate_id = game.world().bodies().find(|body| Piece::from_tag(body.tag) == Some(Piece::Crate)).unwrap().id;
    carry(&mut game, crate_id, [-7.0, 0.4, 0.0]);
    play(&mut game, &[steer(ME, -127, 0)], 60);
    assert!(game.world().body(crate_id).unwrap().position.x < -8.5);
}

#[test]
fn running_the_ball_in_scores_once_and_all_go_home() {
    let mut game = kick_off(1, 0);
    let home = position(&game, ME);
    let mut notices = play(&mut game, &[steer(ME, 127, 0)], 1);
    while game.game().score() == Score::default() && game.step() < 600 {
        notices.extend(play(&mut game, &[], 1));
    }
    notices.extend(play(&mut game, &[steer(ME, 0, 0)], 240));
    let goals: Vec<_> = notices.iter().filter(|notice| matches!(notice.kind, NoticeKind::Outcome(_))).collect();
    let goal = Goal { team: Team::Red, scorer: Some(ME), score: Score { red: 1, blue: 0 } };
    assert_eq!((goals.len(), &goals[0].kind), (1, &NoticeKind::Outcome(goal)));
    assert!((position(&game, ME) - home).length() < 0.02 && game.world().body(BALL).unwrap().position.x.abs() < 0.01);
}

#[test]
fn what_goes_over_a_wall_comes_back() {
    let mut game = kick_off(1, 3);
    let loose = |body: &BodyState| {
        matches!(Piece::from_tag(body.tag), Some(Piece::Ball | Piece::Crate | Piece::Athlete { .. }))
    };
    let bodies: Vec<_> = game.world().bodies().filter(loose).collect();
    bodies.iter().zip(0..).for_each(|(body, x)| carry(&mut game, body.id, [f64::from(x) * 2.0, 1.0, 12.0]));
    play(&mut game, &[], 240);
    let back =
        game.world().bodies().filter(loose).filter(|body| body.position.z.abs() < HALF_WIDTH && body.position.y > 0.0);
    assert_eq!((bodies.len(), back.count()), (5, 5));
}

#[test]
fn a_ninth_player_takes_the_place_of_one_who_leaves_holding_a_stick() {
    let (mut game, leaver, ninth) = (kick_off(9, 0), PlayerId::new(3), PlayerId::new(8));
    let (home, bodies) = (position(&game, leaver), game.world().body_count());
    let reds = game.game().athletes().values().filter(|athlete| athlete.team() == Team::Red).count();
    assert_eq!((game.game().athletes().len(), reds), (8, 4));
    let notices = play(&mut game, &[steer(leaver, 0, 127), steer(ninth, 127, 0)], 20);
    assert!(notices.iter().any(|notice| matches!(notice.kind, NoticeKind::Refused(player, _) if player == ninth)));

    play(&mut game, &[Entry::leave(leaver)], 60);
    assert_eq!((game.game().athletes()[&ninth].stick(), game.world().body_count()), (Stick::default(), bodies));
    assert!((position(&game, ninth) - home).length() < 0.02 && !game.game().athletes().contains_key(&leaver));
}

#[test]
fn every_tag_names_its_piece() {
    let pieces: Vec<_> =
        kick_off(2, MAX_CRATES).world().bodies().map(|body| (body.tag, Piece::from_tag(body.tag).unwrap())).collect();
    assert!(pieces.iter().all(|(tag, piece)| piece.tag() == *tag));
    assert_eq!(pieces.last().unwrap().1, Piece::Athlete { player: PlayerId::new(1), team: Team::Blue });
    assert!(Match::start(&Config::new(Setup { crates: MAX_CRATES + 1 }), &Assets::new()).is_err());
}

fn bot_match(players: u32, steps: Step) -> Record<Arena> {
    let test = SyncTest::new(&Config::new(Setup::default()).seed(players.into()));
    let test = (0..players).fold(test, |test, id| test.bot(PlayerId::new(id), Striker::new(id.into())));
    test.run::<DefaultBackend>(steps).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn a_bot_with_no_opponent_scores_for_its_own_team() {
    let mut solo = Solo::<Arena, DefaultBackend>::new(&Config::new(Setup::default())).unwrap();
    let mut bot = Striker::new(1);
    for _ in 0..3_600 {
        solo.consult(&mut bot);
        solo.advance(1);
    }
    let Score { red, blue } = solo.simulation().game().score();
    assert!(red >= 2 && red > blue, "{red} to {blue}");
}

#[test]
fn a_game_of_bots_passes_the_sync_test_and_replays_from_its_link() {
    for (players, steps) in [(2, 1_200), (8, 300)] {
        let record = bot_match(players, steps);
        assert!(record.entries.len() > 100);
        let linked = replay::parse::<Arena>(replay::to_link(&record).unwrap()).unwrap();
        assert!(replay::verify::<_, DefaultBackend>(&linked, &Assets::new()).unwrap().is_met());
    }
}

#[test]
fn a_predicting_player_ends_with_the_true_game_and_hears_each_of_their_jumps_once() {
    let record = bot_match(3, 600);
    let mine: Vec<_> = record.entries.iter().filter(|(_, entry)| entry.player == ME).cloned().collect();
    let (mut confirmed, timeline) = (Match::start(&record.config, &Assets::new()).unwrap(), record.timeline());
    let (mut prediction, mut heard, mut true_jumps) = (Prediction::new(&confirmed), 0, 0);
    for step in 0..600 {
        prediction.confirm(&confirmed.advance(timeline.at(step), &mut Vec::new()));
        for forecast in prediction.predict(&confirmed, &mine, 600.min(step + 9), Duration::from_millis(16)) {
            if forecast.notice.kind == NoticeKind::Effect(Effect::Jump { player: ME }) {
                heard += i32::from(forecast.is_new) - i32::from(forecast.certainty == Certainty::Withdrawn);
                true_jumps += i32::from(forecast.certainty == Certainty::Confirmed);
            }
        }
    }
    assert!(prediction.rollbacks() > 20 && true_jumps > 0);
    assert_eq!((heard, Some(&prediction.simulation().check())), (true_jumps, record.checks.last()));
}
#[test]
fn a_run_across_the_floor_never_falters() {
    let mut game = kick_off(1, 0);
    for (x, z) in [(0, 127), (-90, -90), (127, -9), (-20, 126), (90, -90), (-127, 3)] {
        let body = my_body(&game);
        play(&mut game, &[steer(ME, x, z)], 20);
        carry(&mut game, body, [-6.0, 0.86, 0.0]);
        for step in 0..35 {
            let before = position(&game, ME);
            play(&mut game, &[], 1);
            assert!((position(&game, ME) - before).length() * 60.0 > RUN_SPEED * 0.98, "({x}, {z}), step {step}");
        }
    }
}

#[test]
fn memory_is_flat_over_ten_thousand_rollbacks() {
    let mut confirmed = kick_off(2, 2);
    let (mut prediction, mut notices) = (Prediction::new(&confirmed), Vec::new());
    let mut roll_back = |count: u64| {
        let goal = prediction.rollbacks() + count;
        while prediction.rollbacks() < goal {
            // The other player runs to and fro through the ball, and is never guessed.
            let step = confirmed.step();
            let entries = [steer(PlayerId::new(1), if step % 240 < 120 { -127 } else { 127 }, (step % 7) as i8 - 3)];
            prediction.confirm(&confirmed.advance(&entries, &mut notices));
            prediction.predict(
                &confirmed,
                &[(step + 1, Entry::input(ME, Input::Jump))],
                step + 3,
                Duration::from_millis(16),
            );
            notices.clear();
        }
    };
    roll_back(1_000);
    let memory = allocation_counter::measure(|| roll_back(10_000));
    // Under one byte in ten thousand that are allocated, and under 8 for each rollback.
    assert!(memory.bytes_current < 80_000 && memory.bytes_current * 10_000 < memory.bytes_total as i64, "{memory:?}");
}

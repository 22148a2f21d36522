use lockstep_core::{Config, Context, Entry, Game, GameId, PlayerId, Record, Refusal, SceneGame, Solo};
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::{Assets, Command, Event, Precision, Rate, Shape};
use lockstep_replay::{Error, Referee, to_bytes, to_json, to_link};
use serde::{Deserialize, Serialize};

use crate::game::*;

type Forgery = fn(&mut Record<Drops>);

#[test]
fn any_forged_outcome_is_found_at_its_step() {
    let honest = short_game();
    let (step, count) = (honest.outcomes[3].0, honest.outcomes.len());
    assert_eq!((verify(&honest).outcomes_met, count), (4, 4));
    let forgeries: [(Forgery, u64); 6] = [
        (|record| record.outcomes[3].1.1 = record.outcomes[3].1.1.next_up(), step),
        (|record| record.outcomes[3].0 -= 1, step - 1),
        (|record| record.outcomes[3].0 += 1, step),
        (|record| record.outcomes.truncate(3), step),
        (|record| record.outcomes.push((250, (5, 1.0))), 250),
        (|record| record.outcomes.push((300, (5, 1.0))), 300),
    ];
    for (forge, expected) in forgeries {
        let mut record = honest.clone();
        forge(&mut record);
        let verdict = verify(&record);
        assert_eq!((verdict.first_failed_step(), verdict.checks_met), (Some(expected), 5));
    }
}

#[test]
fn a_refused_input_is_reported_and_is_no_failure() {
    let verdict = verify(&solo([(9, push(17, [1.0, 0.0, 0.0]))], 60));
    assert_eq!((verdict.is_met(), verdict.refused), (true, 1));
    assert_eq!(
        verdict.first_refusal.map(|(step, why)| (step, why.to_string())),
        Some((9, "there is no body 17".into()))
    );
}

/// From step 30 on, it removes a body that it never made.
#[derive(Clone, Serialize, Deserialize)]
struct Careless;

impl Game for Careless {
    const ID: GameId = GameId::new("careless", 1);
    type Setup = ();
    type Input = ();
    type Outcome = ();
    type Effect = ();

    fn start((): &(), _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(Self)
    }

    fn input(&mut self, _: PlayerId, (): &(), _: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }

    fn step(&mut self, _: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        if cx.step() >= 30 {
            cx.apply(Command::remove(17))?;
        }
        Ok(())
    }
}

#[test]
fn rules_that_failed_in_play_fail_again_and_the_replay_is_met() {
    let mut solo = Solo::<Careless, Marbles>::new(&Config::new(())).unwrap();
    solo.advance(60);
    let verdict = lockstep_replay::verify::<_, Marbles>(solo.record(), &Assets::new()).unwrap();
    assert_eq!((verdict.is_met(), verdict.checks_met, verdict.refused), (true, 1, 0));
    let (step, cause) = verdict.first_rules_error.unwrap();
    assert_eq!((step, cause.to_string()), (30, "there is no body 17".into()));
}

#[test]
fn another_build_game_or_version_is_incompatible_and_says_what_it_needs() {
    let mut record = short_game();
    record.identity.precision = Precision::F32;
    let errors = [
        lockstep_replay::verify::<_, Marbles>(&record, &Assets::new()).unwrap_err(),
        lockstep_replay::parse::<SceneGame>(to_bytes(&record).unwrap()).unwrap_err(),
        parse(to_json(&record).unwrap().replace(r#""drops","version":1"#, r#""drops","version":2"#)).unwrap_err(),
    ];
    for (error, needs) in errors.iter().zip(["marbles 1 f32", "the game drops version 1", "the game drops version 2"]) {
        assert!(error.is_incompatible() && error.to_string().contains(&format!("it needs {needs}")), "{error}");
    }
}

#[test]
fn a_verdict_says_what_no_check_covers() {
    let mut solo = Solo::<Drops, Marbles>::new(&config()).unwrap();
    solo.advance(79);
    let verify = |record: &_| lockstep_replay::verify::<_, Marbles>(record, &Assets::new()).unwrap();
    let (open, mut closed) = (solo.record(), solo.closed_record());
    let met = |checks, unchecked| {
        format!("met: checks {checks}, outcomes {}, steps 79 ({unchecked} unchecked)", open.outcomes.len())
    };
    assert_eq!(verify(open).to_string(), met(1, 19));
    assert_eq!(verify(&closed).to_string(), met(2, 0));
    closed.checks[1].checksum = closed.checks[0].state;
    assert!(verify(&closed).to_string().starts_with("the check at step 79 failed"));
}

#[test]
fn a_missing_asset_is_named() {
    let (mut record, mut assets) = (short_game(), Assets::new());
    let id = assets.add(Shape::Ball { radius: 1.0 }).unwrap();
    record.assets.push(id);
    let record = parse(to_link(&record).unwrap()).unwrap();
    assert!(lockstep_replay::verify::<_, Marbles>(&record, &assets).unwrap().is_met());
    let error = lockstep_replay::verify::<_, Marbles>(&record, &Assets::new()).unwrap_err();
    assert!(matches!(error, Error::MissingAsset(missing) if missing == id));
}

#[test]
fn a_spawn_that_lacked_its_asset_in_play_is_refused_again_by_a_verifier_that_has_it() {
    use lockstep3d::{BodyDesc, ColliderDesc, DefaultBackend, WorldDesc};

    let (config, mut assets) = (Config::new(WorldDesc::new()), Assets::new());
    let id = assets.add(Shape::Ball { radius: 1.0 }).unwrap();
    let play = |assets: &Assets| {
        let mut solo = Solo::<SceneGame, DefaultBackend>::with_assets(&config, assets).unwrap();
        solo.input(BodyDesc::dynamic(1).collider(ColliderDesc::new(Shape::Asset(id))).into());
        solo.advance(60);
        solo.closed_record()
    };
    let (without, with) = (play(&Assets::new()), play(&assets));

    let verdict = lockstep_replay::verify::<_, DefaultBackend>(&without, &assets).unwrap();
    assert_eq!((verdict.is_met(), verdict.refused), (true, 1));
    let referee = Referee::new(&config, 60).assets(assets.clone());
    assert_eq!(referee.judge::<DefaultBackend>(to_bytes(&without).unwrap()).unwrap().verdict, verdict);
    let diff = lockstep_replay::diff::<_, DefaultBackend>(&without, &with, &assets).unwrap();
    assert_eq!(diff.bodies.unwrap().step, 1);
}

#[test]
fn a_referee_works_out_the_score_itself() {
    let honest = solo([(70, Act::Drop { height: 4.0 }), (200, Act::Stop)], 210);
    let mut boast = honest.clone();
    boast.outcomes = vec![(100, (1_000, 0.0))];
    boast.checks.clear();
    let referee = Referee::new(&config(), 210);
    for (record, is_true) in [(&honest, true), (&boast, false)] {
        let ruling = referee.judge::<Marbles>(to_link(record).unwrap()).unwrap();
        assert_eq!((&ruling.outcomes, ruling.game.touches), (&honest.outcomes, 4));
        assert_eq!((ruling.finished, ruling.players, ruling.verdict.is_met()), (true, 1, is_true));
    }

    let mut helped = solo([], 100);
    helped.entries.push((5, Entry::join(PlayerId::new(1), [])));
    let ruling = referee.judge::<Marbles>(to_bytes(&helped).unwrap()).unwrap();
    assert_eq!((ruling.finished, ruling.players), (false, 2));
}

#[test]
fn a_referee_refuses_another_start_and_what_is_over_budget() {
    let claim = to_bytes(&short_game()).unwrap();
    let referees = [
        (Referee::new(&Config::new(4).seed(7), 300), "another setup"),
        (Referee::new(&config().seed(8), 300), "another seed"),
        (Referee::new(&config().rate(Rate::new(30).unwrap()), 300), "another rate"),
        (Referee::new(&config(), 299), "the limit is 299 steps"),
        (Referee::new(&config(), 300).max_bytes(100), "the limit is 100 bytes"),
    ];
    for (referee, cause) in referees {
        assert!(referee.judge::<Marbles>(&claim).err().unwrap().to_string().contains(cause), "{cause}");
    }
}

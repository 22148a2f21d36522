//! Format 2, which adds entries for presence and subjects.

use lockstep_core::*;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::*;
use lockstep_replay::{Error, Recorder, Replay, diff, parse, to_bytes, to_json, to_link, verify};
use serde::{Deserialize, Serialize};

const BEN: PlayerId = PlayerId::new(1);

/// Each change of presence is an outcome.
#[derive(Clone, Serialize, Deserialize)]
struct Register<const HEARS: bool>;

impl<const HEARS: bool> Game for Register<HEARS> {
    const ID: GameId = GameId::new("register", 1);
    const HEARS_PRESENCE: bool = HEARS;
    const HEARS_SUBJECTS: bool = HEARS;
    type Setup = ();
    type Input = u8;
    type Outcome = Presence;
    type Effect = ();

    fn start((): &(), _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(Self)
    }

    fn input(&mut self, _: PlayerId, _: &u8, _: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }

    fn presence(&mut self, _: PlayerId, presence: Presence, cx: &mut Context<Self>) -> Result<(), Refusal> {
        cx.outcome(presence);
        Ok(())
    }
}

const CHANGES: [(Step, Presence); 3] = [(10, Presence::Hidden), (70, Presence::Away), (100, Presence::Here)];

/// At step 10 an input comes before the change, which is not the usual order. At step 70 one comes after.
fn game<const HEARS: bool>(changes: &[(Step, Presence)], steps: Step) -> Record<Register<HEARS>> {
    let mut test = SyncTest::new(&Config::new(())).input(10, BEN, 1);
    for (step, presence) in changes {
        test = test.entry(*step, Entry::presence(BEN, *presence));
    }
    test.input(70, PlayerId::FIRST, 2).run::<Marbles>(steps).unwrap()
}

fn forms<G: Game>(record: &Record<G>) -> [Vec<u8>; 3] {
    [to_bytes(record).unwrap(), to_json(record).unwrap().into(), to_link(record).unwrap().into()]
}

fn versions<G: Game>(record: &Record<G>) -> [u32; 3] {
    forms(record).map(|bytes| Replay::parse(bytes).unwrap().format_version())
}

#[test]
fn presence_is_stored_in_version_2_of_every_form_and_those_files_still_open() {
    let fixtures: [&[u8]; 3] =
        [include_bytes!("fixtures/v2.replay"), include_bytes!("fixtures/v2.json"), include_bytes!("fixtures/v2.link")];
    let record = game::<true>(&CHANGES, 120);
    assert_eq!(versions(&record), [2; 3]);
    for (fixture, written) in fixtures.into_iter().zip(forms(&record)) {
        let replay = Replay::parse(fixture).unwrap();
        assert!(replay.presence_changes().eq(CHANGES.map(|(step, presence)| (step, BEN, presence))));
        assert_eq!(replay.record().unwrap(), record);
        assert_eq!(parse(written).unwrap(), record);
    }
    let verdict = verify::<_, Marbles>(&record, &Assets::new()).unwrap();
    assert_eq!((verdict.is_met(), verdict.outcomes_met), (true, 3));
}

#[test]
fn a_replay_with_no_presence_entry_is_in_version_1() {
    assert_eq!(versions(&game::<true>(&[], 120)), [1; 3]);
    assert!(!to_json(&game::<true>(&[], 120)).unwrap().contains("presence"));
}

#[test]
fn the_presence_entries_of_a_game_that_ignores_them_are_not_stored() {
    assert_eq!(forms(&game::<false>(&CHANGES, 120)), forms(&game::<false>(&[], 120)));
}

#[test]
fn a_recorder_starts_in_the_version_that_its_game_may_need() {
    fn recorded<const HEARS: bool>() -> Replay {
        let recorder = Recorder::new(Vec::new(), &game::<HEARS>(&CHANGES, 5)).unwrap();
        Replay::parse(recorder.finish(&game::<HEARS>(&CHANGES, 120)).unwrap()).unwrap()
    }
    assert_eq!((recorded::<true>().format_version(), recorded::<false>().format_version()), (2, 1));
    assert_eq!(recorded::<true>().record().unwrap(), game::<true>(&CHANGES, 120));
}

#[test]
fn json_of_version_1_cannot_hold_presence() {
    let json = to_json(&game::<true>(&CHANGES, 120)).unwrap().replace("\"version\": 2", "\"version\": 1");
    let error: Error = Replay::parse(json).unwrap_err();
    assert_eq!(error.to_string(), "presence: it needs a `version` of at least 2");
}

#[test]
fn a_diff_names_presence() {
    let found = diff::<_, Marbles>(&game::<true>(&CHANGES, 120), &game(&CHANGES[..1], 120), &Assets::new()).unwrap();
    let state = found.state.unwrap();
    assert_eq!((found.entries, state.step), (Some(70), 71));
    assert_eq!(state.differences, [Difference::new(None, "presence", "[1 away]", "[1 hidden]")]);
}

fn game_with_subject<const HEARS: bool>() -> Record<Register<HEARS>> {
    let test = SyncTest::new(&Config::new(())).input(10, BEN, 1).entry(0, Entry::subject(BEN, "ben \"é\""));
    test.run::<Marbles>(60).unwrap()
}

#[test]
fn a_subject_is_stored_in_version_2_of_every_form_and_only_for_rules_that_hear_it() {
    let record = game_with_subject::<true>();
    assert!(record.entries.contains(&(0, Entry::subject(BEN, "ben \"é\""))));
    assert_eq!((versions(&record), versions(&game_with_subject::<false>())), ([2; 3], [1; 3]));
    let fixtures: [&[u8]; 2] =
        [include_bytes!("fixtures/v2-subject.replay"), include_bytes!("fixtures/v2-subject.json")];
    for stored in forms(&record).iter().map(Vec::as_slice).chain(fixtures) {
        assert_eq!(parse(stored).unwrap(), record);
    }
    let as_version_1 = to_json(&record).unwrap().replace("\"version\": 2", "\"version\": 1");
    assert!(Replay::parse(as_version_1).unwrap_err().to_string().contains("subjects"));
}

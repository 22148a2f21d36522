use lockstep_core::*;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::*;
use serde::{Deserialize, Serialize};

use crate::probe::{ANN, BEN};

/// Counts the steps for which a throttle is held, and lets it go when anyone is not here.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Throttle<const HEARS: bool = true> {
    is_held: bool,
    distance: u32,
}

impl<const HEARS: bool> Game for Throttle<HEARS> {
    const ID: GameId = GameId::new("throttle", 1);
    const HEARS_PRESENCE: bool = HEARS;
    type Setup = ();
    type Input = bool;
    type Outcome = ();
    type Effect = ();

    fn start((): &(), _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(Self::default())
    }

    fn input(&mut self, _: PlayerId, is_held: &bool, _: &mut Context<Self>) -> Result<(), Refusal> {
        self.is_held = *is_held;
        Ok(())
    }

    fn step(&mut self, _: &[Event], _: &mut Context<Self>) -> Result<(), Refusal> {
        self.distance += u32::from(self.is_held);
        Ok(())
    }

    fn presence(&mut self, _: PlayerId, presence: Presence, _: &mut Context<Self>) -> Result<(), Refusal> {
        self.is_held &= presence == Presence::Here;
        Ok(())
    }
}

type Sim<const HEARS: bool> = Simulation<Throttle<HEARS>, Marbles>;

fn joined<const HEARS: bool>() -> Sim<HEARS> {
    let mut simulation = Sim::start(&Config::new(()), &Assets::new()).unwrap();
    step(&mut simulation, &[Entry::join(ANN, []), Entry::join(BEN, [])]);
    simulation
}

fn step<const HEARS: bool>(simulation: &mut Sim<HEARS>, entries: &[Entry<bool>]) -> Vec<NoticeKind<(), ()>> {
    simulation.advance(entries, &mut Vec::new()).notices.iter().map(|notice| notice.kind.clone()).collect()
}

#[test]
fn rules_that_ask_let_go_of_a_throttle_when_its_player_drops() {
    let mut simulation = joined::<true>();
    step(&mut simulation, &[Entry::input(BEN, true)]);
    let notices = step(&mut simulation, &[Entry::presence(BEN, Presence::Away)]);
    step(&mut simulation, &[]);

    assert_eq!(notices, [NoticeKind::Presence(BEN, Presence::Away)]);
    assert_eq!(simulation.game().distance, 1);
    assert_eq!([ANN, BEN].map(|player| simulation.presence(player)), [Some(Presence::Here), Some(Presence::Away)]);
}

#[test]
fn a_presence_that_changes_nothing_is_ignored_and_a_strangers_is_refused() {
    let (mut simulation, stranger) = (joined::<true>(), PlayerId::new(7));
    assert_eq!(step(&mut simulation, &[Entry::presence(ANN, Presence::Here)]), []);
    let hidden = Entry::presence(ANN, Presence::Hidden);
    assert_eq!(step(&mut simulation, &[hidden.clone(), hidden]).len(), 1);
    assert_eq!(
        step(&mut simulation, &[Entry::presence(stranger, Presence::Away)]),
        [NoticeKind::Refused(stranger, Refusal::NoPlayer(stranger))]
    );
    assert_eq!(simulation.presence(stranger), None);
}

#[test]
fn a_game_that_does_not_ask_keeps_its_hashes_and_its_saved_bytes() {
    let (mut with, mut without) = (joined::<false>(), joined::<false>());
    assert_eq!(step(&mut with, &[Entry::presence(BEN, Presence::Away)]), []);
    step(&mut without, &[]);

    assert_eq!(with.presence(BEN), Some(Presence::Here));
    assert_eq!((with.check(), with.save()), (without.check(), without.save()));
}

#[test]
fn presence_is_hashed_named_in_a_difference_and_saved() {
    let (mut away, mut here) = (joined::<true>(), joined::<true>());
    step(&mut away, &[Entry::presence(BEN, Presence::Away)]);
    step(&mut here, &[]);
    assert_ne!(away.check(), here.check());
    assert_eq!(away.inspect().differences(&here.inspect()), [Difference::new(None, "presence", "[1 away]", "[]")]);

    let (mut restored, saved_here) = (joined::<true>(), here.save().unwrap());
    restored.restore(&away.save().unwrap()).unwrap();
    assert_eq!((restored.check(), restored.presence(BEN)), (away.check(), Some(Presence::Away)));
    restored.restore(&saved_here).unwrap();
    assert_eq!((restored.check(), restored.presence(BEN)), (here.check(), Some(Presence::Here)));
}

#[test]
fn a_saved_game_of_version_2_still_opens_and_is_the_bytes_that_are_written_today() {
    let fixture = SavedState::from_bytes(include_bytes!("fixtures/presence.saved")).unwrap();
    let (mut played, mut restored) = (joined::<true>(), joined::<true>());
    step(&mut played, &[Entry::presence(ANN, Presence::Hidden), Entry::presence(BEN, Presence::Away)]);

    restored.restore(&fixture).unwrap();

    assert_eq!([ANN, BEN].map(|player| restored.presence(player)), [Some(Presence::Hidden), Some(Presence::Away)]);
    assert_eq!((played.save().unwrap(), restored.check()), (fixture, played.check()));
}

#[test]
fn a_player_who_leaves_while_away_leaves_no_presence_behind() {
    let (mut away, mut here) = (joined::<true>(), joined::<true>());
    step(&mut away, &[Entry::presence(BEN, Presence::Away), Entry::leave(BEN)]);
    step(&mut here, &[Entry::leave(BEN)]);
    assert_eq!(away.save(), here.save());
}

#[test]
fn an_unforeseen_drop_is_rolled_back_into_the_prediction_and_delivered_once() {
    let mut confirmed = joined::<true>();
    step(&mut confirmed, &[Entry::input(BEN, true)]);
    let mut prediction = Prediction::new(&confirmed);
    prediction.predict(&confirmed, &[], 10, Default::default());
    assert_eq!(prediction.simulation().game().distance, 8);

    prediction.confirm(&confirmed.advance(&[Entry::presence(BEN, Presence::Away)], &mut Vec::new()));
    let forecasts = prediction.predict(&confirmed, &[], 10, Default::default());

    assert!(matches!(forecasts, [Forecast { certainty: Certainty::Confirmed, is_new: true, .. }]));
    assert_eq!(prediction.simulation().game().distance, 1);
    assert_eq!(prediction.simulation().presence(BEN), Some(Presence::Away));
}

#[test]
fn the_sync_test_covers_presence() {
    let record = SyncTest::<Throttle>::new(&Config::new(()))
        .input(3, BEN, true)
        .entry(5, Entry::presence(BEN, Presence::Hidden))
        .entry(9, Entry::presence(BEN, Presence::Here))
        .run::<Marbles>(20)
        .unwrap();
    assert_eq!(Sim::resume(&record, None, &Assets::new()).unwrap().game().distance, 2);
}

#[test]
fn a_player_who_resumes_alone_is_here_again() {
    let test = SyncTest::<Throttle>::new(&Config::new(())).entry(5, Entry::presence(ANN, Presence::Away));
    let mut solo = Solo::<_, Marbles>::resume(test.run::<Marbles>(10).unwrap(), None, None, &Assets::new()).unwrap();
    solo.advance(1);
    assert_eq!(solo.simulation().presence(ANN), Some(Presence::Here));
}

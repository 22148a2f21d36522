use lockstep_core::*;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::*;

use crate::probe::*;

type Alone = Solo<Probe, Marbles>;

/// Ann and Ben play for 130 steps, with these entries too.
fn shared_game(more: &[(Step, Entry<Order>)]) -> (Record<Probe>, Sim) {
    let usual = [(0, Entry::join(ANN, "Ann")), (0, Entry::join(BEN, "Ben")), (100, Entry::input(BEN, kick()))];
    let mut timeline: Timeline<_> = usual.iter().chain(more).cloned().collect();
    timeline.advance_frontier(130);
    let mut runner = Runner::new(start(&Config::new(world())), timeline);
    let mut record = Record::of(runner.simulation());
    runner.run_to(130, |stepped| record.append(&stepped));
    record.close(runner.simulation());
    (record, runner.simulation().clone())
}

fn resume(record: &Record<Probe>, state: Option<&SavedState>) -> Result<Check, ResumeError> {
    Sim::resume(record, state, &Assets::new()).map(|simulation| simulation.check())
}

#[test]
fn a_record_resumes_at_its_end_by_replay_or_from_a_state() {
    let (record, end) = shared_game(&[]);
    assert_eq!(resume(&record, None), Ok(end.check()));
    assert_eq!(resume(&record, Some(&end.save().unwrap())), Ok(end.check()));
}

#[test]
fn with_a_state_the_record_is_not_replayed() {
    let (mut record, end) = shared_game(&[]);
    record.entries.pop();
    assert_eq!(resume(&record, None), Err(ResumeError::FailedCheck(120)));
    assert_eq!(resume(&record, Some(&end.save().unwrap())), Ok(end.check()));
}

#[test]
fn a_state_of_another_step_or_course_is_refused() {
    let (record, _) = shared_game(&[]);
    let other_step = playing().save().unwrap();
    assert!(matches!(resume(&record, Some(&other_step)), Err(ResumeError::OtherStep { state: 1, record: 130, .. })));
    let other_course = shared_game(&[(7, Entry::input(ANN, Order::Score))]).1.save().unwrap();
    assert_eq!(resume(&record, Some(&other_course)), Err(ResumeError::FailedCheck(130)));
}

#[test]
fn another_builds_record_is_refused() {
    let (mut record, _) = shared_game(&[]);
    record.identity.precision = Precision::F32;
    assert!(matches!(resume(&record, None), Err(ResumeError::OtherBuild(_))));
}

#[test]
fn only_the_records_assets_count() {
    let mut assets = Assets::new();
    let [named, _] = [1.0, 2.0].map(|radius| assets.add(Shape::Ball { radius }).unwrap());
    let (mut record, _) = shared_game(&[]);
    record.assets.push(named);

    assert!(Sim::resume(&record, None, &assets).unwrap().assets().ids().eq([named]));
    assert_eq!(resume(&record, None), Err(ResumeError::MissingAsset(named)));
}

#[test]
fn one_player_carries_on_alone_and_the_record_runs_on_from_step_0() {
    let mut solo = Alone::resume(shared_game(&[]).0, Some(BEN), None, &Assets::new()).unwrap();
    solo.input(Order::Score);
    solo.advance(60);

    let record = solo.closed_record();
    assert_eq!(record.entries[3..], [(130, Entry::input(BEN, Order::Score)), (130, Entry::leave(ANN))]);
    assert!(record.checks.iter().map(|check| check.step).eq([60, 120, 130, 180, 190]));
    assert_eq!(resume(&record, None), Ok(solo.simulation().check()));
}

#[test]
fn with_no_player_named_it_is_the_first_who_is_left_or_a_new_one() {
    let player = |leavers: &[PlayerId], asked| {
        let leaves: Vec<_> = leavers.iter().map(|player| (110, Entry::leave(*player))).collect();
        let mut solo = Alone::resume(shared_game(&leaves).0, asked, None, &Assets::new())?;
        solo.advance(1);
        assert!(solo.simulation().players().map(|(player, _)| player).eq([solo.player()]));
        Ok(solo.player())
    };
    assert_eq!(player(&[], None), Ok(ANN));
    assert_eq!(player(&[ANN], None), Ok(BEN));
    assert_eq!(player(&[ANN, BEN], None), Ok(PlayerId::new(2)));
    assert_eq!(player(&[ANN], Some(ANN)), Err(ResumeError::NoPlayer(ANN)));
}

#[test]
fn entries_at_the_last_step_are_applied_once_when_play_goes_on() {
    let mut record = Record::of(&start::<false>(&Config::new(world())));
    record.entries = vec![(0, Entry::join(BEN, [])), (0, Entry::input(BEN, Order::Score))];
    let mut solo = Alone::resume(record.clone(), None, None, &Assets::new()).unwrap();
    solo.advance(2);
    assert_eq!((solo.player(), solo.simulation().game().score), (BEN, 1));
    assert_eq!(solo.record().entries, record.entries);
}

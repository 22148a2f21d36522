//! What must hold of a replay, whichever form it came in.

use lockstep3d::prelude::*;
use lockstep3d::replay::{self, Playback, Replay};
use lockstep3d::testing::Marbles;
use lockstep3d::{Entry, Scene};

use crate::drops::Drops;
use crate::{assert_printable, assert_same_bits};

/// Writing takes time for each stretch of play, even an empty one.
const MAX_WRITTEN_STEPS: Step = 6_000;
const MAX_PLAYED_STEPS: Step = 800;

/// Reads any bytes as a replay, and tests all that can be done with what they hold.
pub fn check(source: &[u8]) {
    let replay = match Replay::recover(source) {
        Ok((replay, None)) => replay,
        Ok((whole_part, Some(fault))) => {
            assert_eq!(Replay::parse(source).unwrap_err().to_string(), fault.to_string());
            assert_printable(&fault);
            whole_part
        }
        Err(error) => return assert_printable(&error),
    };
    if let Ok(record) = replay.record::<SceneGame>().inspect_err(assert_printable) {
        assert_round_trips(&record);
    }
    if let Ok(record) = replay.record::<Drops>().inspect_err(assert_printable) {
        assert_round_trips(&record);
        assert_seeking_changes_nothing(record);
    }
}

pub fn assert_round_trips<G: Game>(record: &Record<G>) {
    if record.steps <= MAX_WRITTEN_STEPS {
        assert_same_record(&replay::parse(replay::to_bytes(record).unwrap()).unwrap(), record);
    }
    match replay::to_json(record) {
        Ok(json) => assert_same_record(&replay::parse(json).unwrap(), record),
        Err(error) => {
            let shown = format!("{record:?}");
            assert!(shown.contains("NaN") || shown.contains("inf"), "{error}");
        }
    }
}

#[track_caller]
pub fn assert_same_record<G: Game>(a: &Record<G>, b: &Record<G>) {
    assert_same_bits(&a.config.setup, &b.config.setup);
    assert_eq!(format!("{:?}", a.entries), format!("{:?}", b.entries));
    assert_same_bits(&a.outcomes, &b.outcomes);
    assert_eq!((a.config.seed, a.config.rate, a.steps), (b.config.seed, b.config.rate, b.steps));
    assert_eq!((&a.identity, &a.assets, &a.metadata, &a.checks), (&b.identity, &b.assets, &b.metadata, &b.checks));
}

fn assert_seeking_changes_nothing(record: Record<Drops>) {
    let end = record.steps.min(MAX_PLAYED_STEPS);
    let Ok(mut playback) = Playback::<_, Marbles>::new(record).inspect_err(assert_printable) else { return };
    playback.advance(end);
    let (check, verdict) = (playback.simulation().check(), playback.verdict().clone());
    playback.seek(end - end / 8).unwrap();
    playback.seek(end).unwrap();
    assert_eq!((playback.simulation().check(), playback.verdict()), (check, &verdict));
}

/// A scene's world and inputs as a record, with no checks.
pub fn record_of(scene: &Scene) -> Record<SceneGame> {
    let mut record = Record::new(Marbles::identity().clone(), scene.config());
    record.entries.push((0, Entry::join(PlayerId::FIRST, [])));
    record.entries.extend(scene.inputs.iter().map(|at| (at.step, Entry::input(PlayerId::FIRST, at.input.clone()))));
    record.entries.sort_by_key(|(step, _)| *step);
    record.steps = record.entries.iter().map(|(step, _)| *step).fold(scene.steps, Step::max);
    record
}

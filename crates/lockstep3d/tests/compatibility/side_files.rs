//! A trace and a ghost.

use std::time::Duration;

use lockstep_tabletop::{Setup, Tabletop, Thrower};
use lockstep3d::prelude::*;
use lockstep3d::replay::{self, Ghost, GhostRecorder};
use lockstep3d::{RapierDet32, Trace};

use crate::fixture;

const BLOCK: BodyId = BodyId::new(3);

fn played(seed: u64) -> (Trace, Ghost, BodyState) {
    let mut solo = Solo::<Tabletop, RapierDet32>::new(&Config::new(Setup::default())).unwrap();
    let (mut bot, mut ghost) = (Thrower::new(seed), GhostRecorder::new([BLOCK]));
    // Enough for the fields of the last few steps.
    solo.set_tracing(Some(30_000));
    for _ in 0..180 {
        solo.consult(&mut bot);
        solo.advance(1);
        ghost.sample(solo.simulation());
    }
    (solo.simulation().trace().unwrap().clone(), ghost.finish(), solo.simulation().world().body(BLOCK).unwrap())
}

#[test]
fn a_trace_agrees_with_one_of_the_same_game_and_with_no_other() {
    let stored = fixture("tabletop.trace", || replay::trace_to_bytes(&played(1).0).unwrap());
    let stored = replay::parse_trace(stored).unwrap();
    assert_eq!((stored.steps(), stored.first_difference(&played(1).0)), (0..180, None));

    let [ours, theirs] = [stored, played(2).0].map(|trace| trace.excerpt(179, 1));
    assert!(ours.first_difference(&theirs).is_some_and(|first| !first.bodies.is_empty() && !first.is_exact));
}

#[test]
fn a_ghost_ends_where_its_body_does() {
    let stored = Ghost::from_bytes(fixture("tabletop.ghost", || played(1).1.to_bytes().unwrap())).unwrap();
    let end = stored.bodies_at(Duration::MAX).next().unwrap();
    assert!(end.id == BLOCK && (end.pose.position - played(1).2.position).length() < 0.001);
}

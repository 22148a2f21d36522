//! The sync test plays the game twice, once with a save and a restore before every step, and compares the two.

use lockstep3d::Entry;
use lockstep3d::prelude::*;
use rules::{Roller, Sumo};

#[test]
fn the_rules_are_deterministic() {
    let [first, second] = [0, 1].map(PlayerId::new);
    let record = SyncTest::<Sumo>::new(&Config::new(()))
        .bot(first, Roller::new(1))
        .bot(second, Roller::new(2))
        .entry(900, Entry::leave(second))
        .run::<RapierDet32>(1_200)
        .unwrap();

    // It proves nothing of the rules that it did not reach.
    assert!(!record.outcomes.is_empty(), "no marble fell");
}

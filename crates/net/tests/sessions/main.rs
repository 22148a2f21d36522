//! Sessions on a simulated network, on the test backend.

mod admission;
mod divergence;
mod joining;
mod network;
mod pit;
mod prediction;
mod protocol;
mod random;
mod recovery;
mod room;
mod tabs;

use lockstep_physics_api::testing::Marbles;

#[test]
fn a_wrong_leader_that_won_a_tie_does_not_spoil_the_others_records() {
    random::run_sessions::<Marbles>(8_722..8_723);
}

#[test]
fn a_thousand_random_sessions_end_as_their_records_replay() {
    let Some(tally) = random::run_sessions::<Marbles>(0..1_000) else { return };
    for what in ["seats lost", "reconnections", "rewinds", "snapshots restored", "healings", "rollbacks"] {
        assert!(tally[what] >= 20, "too few {what} to show anything");
    }
    assert!(tally["peers that stayed"] > 10 * tally["seats lost"]);
}

//! Sessions on a simulated network, on the test backend.

mod abilities;
mod admission;
mod authority;
mod contest;
mod datagrams;
mod displacement;
mod divergence;
mod joining;
mod lag;
mod lobby;
mod network;
mod nicknames;
mod not_stepping;
mod pit;
mod prediction;
mod presence;
mod protocol;
mod random;
mod recovery;
mod room;
mod stored;
mod suspending;
mod tabs;
mod tickets;
mod tracing;

use lockstep_physics_api::testing::Marbles;

#[test]
fn a_thousand_random_sessions_end_as_their_records_replay() {
    let Some(tally) = random::run_sessions::<Marbles>(0..1_000) else { return };
    for what in random::CASES {
        assert!(tally.get(what).is_some_and(|times| *times >= 20), "too few {what} to show anything");
    }
    assert!(tally["players who stayed"] > 5 * tally["seats lost"]);
}

//! Lag, bandwidth, loss and joining, on the simulated network. Times are virtual unless they say otherwise.

mod loss;
mod rival;
mod sticks;

use std::time::Duration;

use lockstep_bench::{Pairs, Target, time};
use lockstep_core::*;
use lockstep_net::*;
use lockstep_physics_api::testing::Marbles;
use sticks::{Room, Sticks, Thumb, link, room};

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

/// The median lag of three peers of four, over ten seeds, as the way that frames fall matters.
fn median_lag_ms(round_trip_ms: u64, fourth_is_frozen: bool) -> f64 {
    let lags = (0..10).flat_map(|seed| {
        let mut room = room(4, link(round_trip_ms), 0.2, seed);
        room.freeze(3, Duration::from_secs(if fourth_is_frozen { 60 } else { 0 }));
        room.run_for(Duration::from_secs(30));
        (0..3).flat_map(|peer| room.lags(peer).to_vec()).collect::<Vec<_>>()
    });
    median_ms(lags.collect())
}

fn lag() {
    for round_trip in [20, 100, 300] {
        let lag = median_lag_ms(round_trip, false);
        let name = format!("median input lag beyond a round trip of {round_trip} ms, in ms");
        Target::AtMost(60.0).report(
            &name,
            lag - round_trip as f64,
            &format!("{lag:.1} ms in all; 50 ms turns, 60 Hz frames"),
        );
    }
    let [frozen, usual] = [true, false].map(|is_frozen| median_lag_ms(100, is_frozen));
    let basis = format!("{frozen:.1} ms against {usual:.1} ms");
    Target::AtMost(0.0).report("lag that a frozen peer adds to the others, in ms", frozen - usual, &basis);
}

fn bandwidth() {
    const SECONDS: u64 = 30;
    for (peers, target) in [(16, Target::AtMost(8.0)), (64, Target::None)] {
        let mut room = room(peers, link(60), 1.0, 1);
        let before = room.peer(0).stats();
        room.run_for(Duration::from_secs(SECONDS));
        let after = room.peer(0).stats();
        let per_second = |count: fn(&PeerStats) -> u64| (count(&after) - count(&before)) as f64 / SECONDS as f64;
        assert!(room.settle(0, Duration::from_secs(10)).is_some(), "the room should agree");
        let (up, inputs) = (per_second(|stats| stats.bytes_sent) / 1024.0, per_second(|stats| stats.inputs_sent));
        let basis = format!("{inputs:.1} inputs of 4 bytes a second from each; {up:.2} KiB/s upstream; all agreed");
        target.report(
            &format!("downstream payload with {peers} peers, in KiB/s"),
            per_second(|stats| stats.bytes_received) / 1024.0,
            &basis,
        );
    }
}

/// Brings in a newcomer, and gives the virtual time and the processor time until it plays.
fn join(room: &mut Room) -> (Duration, Duration) {
    let (started, peer) = (room.now(), room.add_peer(PeerSettings::new(), link(100)).expect("the game starts"));
    let work = time(|| room.run_until(Duration::from_secs(60), |room| *room.peer(peer).status() == Status::Playing));
    let waited = room.now() - started;
    assert!(room.events(peer).iter().any(|(_, event)| matches!(event, SessionEvent::Restored { .. })));
    room.peer_mut(peer).leave();
    room.run_for(Duration::from_secs(3));
    room.freeze(peer, Duration::from_secs(86_400));
    (waited, work)
}

fn joining() {
    let [mut old, mut young] = [3_600, 60].map(|seconds| {
        let mut room = room(3, link(100), 0.1, 1);
        room.run_for(Duration::from_secs(seconds));
        room
    });
    let (mut after_an_hour, mut after_a_minute) = (Vec::new(), Vec::new());
    let measure = |room: &mut Room, waits: &mut Vec<Duration>| {
        let (waited, work) = join(room);
        waits.push(waited);
        work
    };
    let pairs =
        Pairs::measure(31, || measure(&mut old, &mut after_an_hour), || measure(&mut young, &mut after_a_minute));
    let [hour, minute] = [after_an_hour, after_a_minute].map(median_ms);
    // A join waits for a turn and for frames, so two medians may differ by a frame.
    let basis = format!("{hour:.0} ms against {minute:.0} ms, at a round trip of 100 ms");
    Target::AtMost(1.05).report(
        "time to join by snapshot after an hour, against after a minute",
        hour / minute,
        &basis,
    );
    pairs.report("processor time of that join on all peers, after an hour against after a minute", Target::None);
}

/// A player shares a solo game of an hour, and a friend joins as soon as the room is open.
fn joining_a_solo_game() {
    let mut solo = Solo::<Sticks, Marbles>::new(&Config::new(0)).expect("the game starts");
    let mut thumb = Thumb::new(1, 0.1);
    for _ in 0..3_600 * 60 {
        solo.consult(&mut thumb);
        solo.advance(1);
    }
    let state = solo.simulation().save().expect("the game saves");
    let game = Suspended::from_record(solo.closed_record(), None).with_state(state);
    let ways = [
        ("by replay, the default", PeerSettings::new()),
        ("by replay, at ten seconds of steps in a frame", PeerSettings::new().frame_cap(600)),
        ("by the one player's snapshot", PeerSettings::new().join_by(JoinBy::AnySnapshot)),
    ];
    for (way, settings) in ways {
        let mut room = Room::new(&Config::new(0), RoomSettings::new(), 1);
        let owner = Peer::resume(game.clone(), PeerSettings::new(), [1; 32]).expect("the game resumes");
        let time_to_play = |room: &mut Room, peer: usize| {
            let started = room.now();
            assert!(room.run_until(Duration::from_secs(600), |room| *room.peer(peer).status() == Status::Playing));
            (room.now() - started).as_secs_f64()
        };
        let owner = room.add(owner, link(100));
        let shared_in = time_to_play(&mut room, owner);
        let friend = room.add_peer(settings, link(100)).expect("the game starts");
        let joined_in = time_to_play(&mut room, friend);
        assert!(room.settle(0, Duration::from_secs(60)).is_some(), "the two should agree");
        let basis = format!("{} inputs; the room opened in {shared_in:.2} s", solo.record().entries.len() - 1);
        Target::None.report(&format!("time to join a solo game of an hour {way}, in s"), joined_in, &basis);
    }
}

fn main() {
    lag();
    bandwidth();
    loss::run();
    joining();
    joining_a_solo_game();
}

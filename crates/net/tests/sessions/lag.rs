//! Peers that are behind or waiting, and rooms that run very fast.

use lockstep_core::{Config, PlayerId};
use lockstep_net::*;
use lockstep_physics_api::{Command, Rate};

use crate::pit::{Fidget, MARKER};
use crate::room::*;

/// Adds a peer that then takes only 18 steps a second.
fn add_slow_peer(room: &mut Room, settings: PeerSettings) -> usize {
    let peer = join(room, settings.frame_cap(3));
    room.set_bot(peer, Fidget::boxed(peer, 1));
    room.set_frame(peer, ms(167));
    peer
}

#[test]
fn a_slow_peer_says_how_far_behind_it_is_and_skips_ahead() {
    let mut room = room_of(2);
    let slow = add_slow_peer(&mut room, PeerSettings::new());
    let mut worst = secs(0);
    room.run_until(secs(60), |room| {
        let (status, behind) = (room.peer(slow).status(), room.peer(slow).stats().time_behind);
        assert!(*status == Status::Lagging || (*status == Status::Playing && behind < ms(2_500)), "{status}");
        worst = worst.max(behind);
        false
    });

    assert!(worst < secs(10) && restores(&room, slow).len() >= 4, "{worst:?} behind");
    room.set_frame(slow, ms(16));
    assert_each_input_is_applied_once(&mut room);
}

#[test]
fn a_slow_peer_does_not_stop_for_a_snapshot_that_it_cannot_have() {
    for (others, join_by) in [(1, JoinBy::Snapshot), (2, JoinBy::Replay)] {
        let mut room = room_of(others);
        let slow = add_slow_peer(&mut room, PeerSettings::new().join_by(join_by));
        room.run_for(secs(60));

        assert_eq!((room.peer(slow).status(), room.peer(slow).stats().time_behind.as_secs()), (&Status::Lagging, 42));
        assert!(restores(&room, slow).is_empty());
    }
}

#[test]
fn a_newcomer_that_can_never_catch_up_plays_all_the_same() {
    let mut room = busy_room(1);
    let slow = room.add_peer(PeerSettings::new().frame_cap(3), steady()).unwrap();
    room.set_frame(slow, ms(167));
    wait_for(
        &mut room,
        |room| matches!(room.peer(slow).waiting_for(), Some(Wait::CatchUp { behind, .. }) if behind > secs(8)),
    );
    room.run_for(secs(4));
    assert_eq!(*room.peer(slow).status(), Status::Lagging);
}

#[test]
fn a_newcomer_is_told_that_it_waits_for_the_only_player_and_for_how_long() {
    // The second hold is longer than a peer would otherwise go on asking.
    for hold in [secs(90), secs(300)] {
        let mut room = room_with(with_limits(|limits| limits.seat_hold = hold), 1);
        room.run_for(secs(70));
        room.freeze(0, secs(9_999));
        room.run_for(secs(20));
        let newcomer = room.add_peer(PeerSettings::new(), steady()).unwrap();
        assert_eq!(room.peer(newcomer).waiting_for(), Some(Wait::Connection));
        room.run_for(secs(3));

        let wait = room.peer(newcomer).waiting_for().unwrap();
        let Wait::AbsentPlayer { player: PlayerId::FIRST, at_most, .. } = wait else { panic!("it waits for {wait}") };
        // Ten seconds of silence closed the connection, 13 s ago.
        assert!(at_most.abs_diff(hold - secs(13)) < ms(500), "{at_most:?}");
        let seconds = at_most.as_secs_f64().ceil();
        assert_eq!(
            wait.to_string(),
            format!("player 0, who has the game and is away; if they are not back in {seconds} s, a new game starts")
        );
        room.run_for(at_most - secs(1));
        assert_eq!(*room.peer(newcomer).status(), Status::Joining);
        room.run_for(secs(5));
        assert_eq!((room.peer(newcomer).status(), room.peer(newcomer).waiting_for()), (&Status::Playing, None));
    }
}

#[test]
fn at_the_highest_rates_nobody_is_dropped_and_a_desync_is_still_found() {
    for rate in [7_000, 10_000] {
        let mut room = Room::new(&Config::new(0).rate(Rate::new(rate).unwrap()), RoomSettings::new(), 1);
        for _ in 0..3 {
            room.add_peer(PeerSettings::new().turn_steps(100), steady().latency(ms(150))).unwrap();
        }
        room.run_for(secs(if rate == 7_000 { 60 } else { 20 }));
        let nudge = Command::impulse(MARKER, [1.0, 0.0, 0.0]);
        room.peer_mut(1).corrupt_world(&nudge).unwrap();
        room.run_for(secs(4));

        assert!(room.peers().all(|peer| *peer.status() == Status::Playing));
        assert!(matches!(room.peer(1).divergences(), [report] if report.bodies() == [MARKER.into()]));
    }
}

//! A peer that keeps the room's turns and takes no steps, as a hidden page's does.

use std::time::Duration;

use lockstep_net::*;

use crate::room::*;

#[test]
fn it_keeps_its_seat_for_minutes_and_then_catches_up_with_nothing_to_fetch() {
    let mut room = busy_room(2);
    room.peer_mut(0).set_stepping(false);
    let stopped_at = step(&room, 0);
    room.run_for(secs(200));

    assert_eq!(step(&room, 0), stopped_at);
    assert!(room.peer(0).frontier().abs_diff(room.peer(1).frontier()) <= 3);
    assert!(room.peer(0).stats().time_behind > secs(199));

    room.peer_mut(1).leave();
    room.peer_mut(0).set_stepping(true);
    finish(&mut room);
    assert!(step(&room, 0) > stopped_at + 200 * 60);
    assert!(
        !events(&room, 0).any(|event| matches!(event, SessionEvent::Disconnected(_) | SessionEvent::Restored { .. }))
    );
}

#[test]
fn it_hands_a_newcomer_the_turns_that_it_never_stepped() {
    for join_by in [JoinBy::Snapshot, JoinBy::AnySnapshot, JoinBy::Replay] {
        let mut room = busy_room(2);
        room.peer_mut(0).set_stepping(false);
        let stopped_at = step(&room, 0);
        room.run_for(secs(70));
        room.peer_mut(1).leave();

        let came_at = room.now();
        let newcomer = join(&mut room, PeerSettings::new().join_by(join_by).frame_cap(6_000));
        // Under the time that a vote on a snapshot would wait for it.
        assert!(room.now() - came_at < ms(1_500), "{join_by:?} took {:?}", room.now() - came_at);
        assert_eq!(step(&room, 0), stopped_at);

        room.peer_mut(0).set_stepping(true);
        let record = finish(&mut room);
        assert_eq!(room.peer(newcomer).record(), Ok(&record));
        assert_eq!(record.entries[..], room.peer(0).record().unwrap().entries[..]);
        assert!(inputs_in(&record) as u64 >= room.peer(1).stats().inputs_landed);
    }
}

#[test]
fn it_creates_the_room_again_from_its_last_turn() {
    let mut room = busy_room(2);
    room.peer_mut(0).set_stepping(false);
    room.run_for(secs(70));
    let frontier = room.peer(0).frontier();
    drop(room.peer_mut(1).suspend());
    room.network_mut().restart_sequencer(Duration::ZERO);
    let newcomer = join(&mut room, PeerSettings::new());
    wait_for(&mut room, |room| step(room, newcomer) > frontier);

    assert!(!was_displaced(&room, 0));
}

#[test]
fn it_stops_predicting_and_predicts_again() {
    let mut room = room_of(1);
    let peer = join(&mut room, PeerSettings::new().prediction(true));
    let predicts = [true, false, true].map(|is_stepping| {
        room.peer_mut(peer).set_stepping(is_stepping);
        room.run_for(secs(5));
        room.peer(peer).predicted().is_some()
    });
    assert_eq!(predicts, [true, false, true]);
}

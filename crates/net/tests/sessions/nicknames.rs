use std::time::Duration;

use lockstep_core::PlayerId;
use lockstep_net::*;

use crate::room::*;

const SECOND: PlayerId = PlayerId::new(1);

fn as_seen(room: &Room) -> Vec<Option<&str>> {
    room.peers().map(|peer| peer.nickname(SECOND)).collect()
}

#[test]
fn a_nickname_reaches_everyone_and_changes_nothing_in_the_record() {
    let (mut room, mut plain) = (room_of(2), room_of(2));
    assert_eq!(as_seen(&room), [None, None]);
    for nickname in ["Ann", "Añña"] {
        room.peer_mut(1).set_nickname(nickname).unwrap();
        room.run_for(ms(500));
        assert_eq!(as_seen(&room), [Some(nickname); 2]);
    }
    assert_eq!(finish(&mut room).entries, finish(&mut plain).entries);
}

#[test]
fn a_newcomer_learns_the_nickname_of_a_player_who_is_away() {
    let mut room = room_of(2);
    room.peer_mut(1).set_nickname("Ann").unwrap();
    room.run_for(ms(500));
    room.network_mut().cut(1, secs(60));
    join(&mut room, PeerSettings::new().role(Role::Spectator));
    room.run_for(ms(500));
    assert_eq!(as_seen(&room), [Some("Ann"); 3]);
}

#[test]
fn a_nickname_that_was_set_offline_reaches_a_new_sequencer() {
    let mut room = room_of(2);
    room.network_mut().restart_sequencer(Duration::from_secs(1));
    room.peer_mut(1).set_nickname("Ann").unwrap();
    room.run_for(secs(5));
    assert_eq!(as_seen(&room), [Some("Ann"); 2]);
}

#[test]
fn a_player_who_renames_in_every_frame_is_not_dropped_and_floods_nobody() {
    let mut room = room_of(2);
    room.set_frame(1, ms(2));
    let received = room.peer(0).stats().bytes_received;
    for number in 0..10_000 {
        room.peer_mut(1).set_nickname(&format!("{number:0200}")).unwrap();
        room.run_for(ms(2));
    }
    room.run_for(secs(2));

    assert_eq!(as_seen(&room), [Some(format!("{:0200}", 9_999).as_str()); 2]);
    assert!(!events(&room, 1).any(|event| matches!(event, SessionEvent::Disconnected(_))));
    assert!(room.peer(0).stats().bytes_received - received < 30_000);
}

#[test]
fn a_nickname_past_the_limit_is_refused_and_the_old_one_stays() {
    let mut room = room_of(2);
    room.peer_mut(1).set_nickname(&"n".repeat(256)).unwrap();
    let error = room.peer_mut(1).set_nickname(&"n".repeat(257)).unwrap_err();
    room.run_for(ms(500));

    assert_eq!(error.to_string(), "a nickname may have at most 256 bytes");
    assert_eq!(room.peer(0).nickname(SECOND).map(str::len), Some(256));
}

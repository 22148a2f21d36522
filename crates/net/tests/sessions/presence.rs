use std::time::Duration;

use lockstep_core::{Action, Config, Game, PlayerId, Presence, Record};
use lockstep_net::*;

use crate::pit::{Kind, Move, WatchfulPit};
use crate::room::*;

const SECOND: PlayerId = PlayerId::new(1);

/// Three players, of whom the second holds a push.
fn watchful_room() -> RoomOf<WatchfulPit> {
    let mut room = RoomOf::new(&Config::new(2), RoomSettings::new(), 1);
    for _ in 0..3 {
        join(&mut room, PeerSettings::new());
    }
    room.peer_mut(1).input(Kind::Hold(100).into()).unwrap();
    wait_for(&mut room, |room| push(room) == 100);
    room
}

fn push(room: &RoomOf<WatchfulPit>) -> i8 {
    room.peer(0).simulation().game().runners[&SECOND].1
}

/// What a host has heard, with when.
fn heard<G: Game>(room: &RoomOf<G>, peer: usize) -> Vec<(Duration, PlayerId, Presence)> {
    let changes = room.events(peer).iter().filter_map(|(time, event)| match event {
        SessionEvent::Presence { player, presence, .. } => Some((*time, *player, *presence)),
        _ => None,
    });
    changes.collect()
}

fn recorded<G: Game<Input = Move>>(record: &Record<G>) -> Vec<(PlayerId, Presence)> {
    let changes = record.entries.iter().filter_map(|(_, entry)| match entry.action {
        Action::Presence(presence) => Some((entry.player, presence)),
        _ => None,
    });
    changes.collect()
}

#[test]
fn hosts_and_rules_hear_within_three_seconds_however_a_player_drops() {
    let faults: [fn(&mut RoomOf<WatchfulPit>); 3] = [
        |room| room.network_mut().cut(1, secs(20)),
        |room| room.network_mut().stall(1, secs(20)),
        |room| room.freeze(1, secs(20)),
    ];
    for fault in faults {
        let mut room = watchful_room();
        fault(&mut room);
        room.run_for(secs(3));
        assert_eq!((push(&room), room.peer(0).presence(SECOND)), (0, Presence::Away));
        let record = finish(&mut room);

        let changes = [(SECOND, Presence::Away), (SECOND, Presence::Here)];
        assert_eq!(recorded(&record), changes);
        for peer in [0, 2] {
            assert!(heard(&room, peer).into_iter().map(|(_, player, presence)| (player, presence)).eq(changes));
        }
    }
}

#[test]
fn a_game_that_does_not_ask_has_no_presence_in_its_record() {
    let mut room = room_of(2);
    room.network_mut().stall(1, secs(4));
    room.run_for(secs(8));
    assert_eq!((recorded(&finish(&mut room)).len(), heard(&room, 0).len()), (0, 2));
}

#[test]
fn a_hidden_player_is_known_to_a_newcomer_and_stays_hidden_through_a_restart() {
    let mut room = watchful_room();
    room.peer_mut(1).set_hidden(true);
    room.run_for(ms(300));
    assert_eq!(push(&room), 0);
    room.network_mut().restart_sequencer(Duration::ZERO);
    room.run_for(secs(8));
    let newcomer = join(&mut room, PeerSettings::new());
    finish(&mut room);

    assert_eq!(restores(&room, newcomer).len(), 1);
    for peer in [0, newcomer].map(|peer| room.peer(peer)) {
        assert_eq!(
            (peer.presence(SECOND), peer.simulation().presence(SECOND)),
            (Presence::Hidden, Some(Presence::Hidden))
        );
    }
}

#[test]
fn a_restart_makes_only_those_away_who_do_not_come_back() {
    let mut room = watchful_room();
    room.network_mut().restart_sequencer(Duration::ZERO);
    room.network_mut().cut(2, secs(9));
    room.run_for(secs(4));

    assert!(matches!(heard(&room, 0)[..], [(_, player, Presence::Away)] if player.get() == 2));
    assert_eq!((push(&room), room.peer(0).simulation().presence(PlayerId::new(2))), (100, Some(Presence::Away)));
}

#[test]
fn a_player_whose_seat_times_out_is_not_said_to_have_returned() {
    let mut room = room_with(with_limits(|limits| limits.seat_hold = secs(5)), 2);
    room.freeze(1, secs(60));
    room.run_for(secs(30));
    assert!(matches!(heard(&room, 0)[..], [(_, SECOND, Presence::Away)]));
    assert_eq!(room.peer(0).simulation().players().count(), 1);
}

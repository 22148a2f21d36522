//! Rooms that a store keeps.

use lockstep_core::{Config, PlayerId, Record};
use lockstep_net::*;
use lockstep_physics_api::Assets;
use lockstep_physics_api::testing::Marbles;

use crate::pit::{Fidget, Pit, moves_of};
use crate::room::*;

fn stored_room(settings: RoomSettings, players: usize, seconds: u64) -> Room {
    let mut room = empty_room(settings);
    room.network_mut().use_store();
    for _ in 0..players {
        let peer = join(&mut room, PeerSettings::new());
        room.set_bot(peer, Fidget::boxed(peer, 5));
    }
    room.run_for(secs(seconds));
    room
}

/// Kills the sequencer and every peer at once. It gives the step that the room had reached, and the peers' games.
fn kill_everything(room: &mut Room) -> (u64, Vec<Suspended<Pit>>) {
    let reached = room.network().sequencer().frontier().unwrap();
    room.network_mut().restart_sequencer(ms(0));
    let peers = room.peers().len();
    (reached, (0..peers).map(|peer| room.peer_mut(peer).suspend()).collect())
}

fn leave_all(room: &mut Room) {
    let peers = room.peers().len();
    (0..peers).for_each(|peer| room.peer_mut(peer).leave());
    room.run_for(secs(1));
}

fn resume(room: &mut Room, game: Suspended<Pit>) -> usize {
    let peer = room.add(Peer::resume(game, PeerSettings::new(), [9; 32]).unwrap(), steady());
    wait_for(room, |room| *room.peer(peer).status() == Status::Playing);
    peer
}

fn refusal(room: &mut Room) -> Reason {
    let peer = room.add_peer(PeerSettings::new(), steady()).unwrap();
    wait_for(room, |room| matches!(room.peer(peer).status(), Status::Closed(_) | Status::Playing));
    let Status::Closed(reason) = room.peer(peer).status() else { panic!("it was let in") };
    reason.clone()
}

fn export(room: &Room) -> Result<ExportedGame<Pit>, ExportError> {
    ExportedGame::play::<Marbles>(&room.network().stored_game().unwrap(), &Assets::new())
}

fn stored_steps(room: &Room) -> u64 {
    room.network().stored_game().unwrap().overview().steps()
}

#[track_caller]
fn assert_goes_on_from(record: &Record<Pit>, earlier: &Record<Pit>, steps: u64) {
    let before =
        |record: &Record<Pit>| Vec::from_iter(record.entries.iter().filter(|(step, _)| *step < steps).cloned());
    assert!(before(earlier).len() > 10 && before(record) == before(earlier));
}

#[test]
fn newcomers_go_on_from_less_than_a_second_before_everything_was_killed() {
    let mut room = stored_room(RoomSettings::new(), 2, 20);
    let (reached, games) = kill_everything(&mut room);
    let stored = stored_steps(&room);
    assert!((reached - 60..=reached).contains(&stored), "{stored} of {reached}");

    let newcomers = [(); 2].map(|()| join(&mut room, PeerSettings::new()));
    assert_eq!(newcomers.map(|peer| room.peer(peer).player()), [2, 3].map(|id| Some(PlayerId::new(id))));
    assert_goes_on_from(&finish(&mut room), games[0].record().unwrap(), stored.min(games[0].steps()));
}

#[test]
fn a_long_game_goes_on_from_its_stored_snapshot_with_a_whole_record() {
    let mut room = stored_room(RoomSettings::new(), 2, 250);
    let (_, games) = kill_everything(&mut room);
    let newcomers = [(); 2].map(|()| join(&mut room, PeerSettings::new()));

    for peer in newcomers {
        let restored = events(&room, peer).filter_map(|event| match event {
            SessionEvent::Restored { step, votes, .. } => Some((step / 60, *votes)),
            _ => None,
        });
        assert_eq!(Vec::from_iter(restored), [(240, 2)]);
    }
    assert_goes_on_from(&finish(&mut room), games[0].record().unwrap(), 249 * 60);
}

#[test]
fn one_players_snapshot_is_never_stored() {
    let mut room = stored_room(RoomSettings::new(), 1, 130);
    leave_all(&mut room);
    let newcomer = join(&mut room, PeerSettings::new().join_by(JoinBy::AnySnapshot));
    assert!(restores(&room, newcomer).is_empty());
    assert!(finish(&mut room).steps > 130 * 60);
}

#[test]
fn peers_supply_the_turns_that_the_store_had_not_got() {
    let mut room = stored_room(RoomSettings::new(), 3, 10);
    wait_for(&mut room, |room| room.peer(0).frontier() > stored_steps(room) + 15);
    room.network_mut().restart_sequencer(ms(0));
    room.run_for(secs(5));

    assert_each_input_is_applied_once(&mut room);
    assert!((0..3).all(|peer| !events(&room, peer).any(|event| matches!(event, SessionEvent::Rewound { .. }))));
}

#[test]
fn a_longer_game_does_not_displace_a_stored_one() {
    let mut elsewhere = busy_room(1);
    let longer = elsewhere.peer_mut(0).suspend();
    let mut room = Room::new(&Config::new(2), RoomSettings::new(), 2);
    room.network_mut().use_store();
    join(&mut room, PeerSettings::new());
    room.run_for(secs(1));
    let stored = room.peer(0).match_id();
    kill_everything(&mut room);

    let newcomer = resume(&mut room, longer);
    assert!(was_displaced(&room, newcomer));
    assert_eq!(room.peer(newcomer).match_id(), stored);
}

#[test]
fn players_take_back_a_room_that_the_store_never_had_from_a_quicker_newcomer() {
    let mut room = busy_room(2);
    let game = room.peer(0).match_id();
    room.network_mut().use_store();
    room.network_mut().restart_sequencer(ms(0));
    (0..2).for_each(|peer| room.network_mut().cut(peer, ms(1_200)));
    let newcomer = join(&mut room, PeerSettings::new());
    assert_ne!(room.peer(newcomer).match_id(), game);
    room.run_for(secs(5));
    assert_eq!(Some(room.network().stored_game().unwrap().overview().match_id()), game);
}

#[test]
fn a_spectator_adds_no_turns_to_a_stored_game() {
    let mut room = stored_room(RoomSettings::new(), 1, 2);
    let spectator = join(&mut room, PeerSettings::new().role(Role::Spectator));
    wait_for(&mut room, |room| room.peer(spectator).frontier() > stored_steps(room) + 15);
    let stored = stored_steps(&room);
    room.network_mut().restart_sequencer(ms(0));
    drop(room.peer_mut(0).suspend());
    room.run_for(secs(4));
    assert!(events(&room, spectator).any(|event| matches!(event, SessionEvent::Rewound { to, .. } if *to == stored)));
}

#[test]
fn seats_wait_with_the_room_and_then_for_one_hold() {
    let mut room = stored_room(RoomSettings::new(), 3, 5);
    let games = Vec::from_iter((0..3).map(|peer| room.peer_mut(peer).suspend()));
    room.run_for(secs(1_000));
    assert!(room.network().sequencer().is_empty());

    let first = resume(&mut room, games[0].clone());
    room.run_for(secs(80));
    let second = resume(&mut room, games[1].clone());
    room.run_for(secs(20));
    let late = resume(&mut room, games[2].clone());
    assert_eq!([first, second, late].map(|peer| room.peer(peer).player().unwrap().get()), [0, 1, 3]);
    finish(&mut room);
}

#[test]
fn a_room_full_of_held_seats_frees_them_one_hold_after_a_newcomer_asks() {
    let mut room = stored_room(RoomSettings::new().seats(2), 2, 5);
    kill_everything(&mut room);
    room.run_for(secs(200));
    assert_eq!(refusal(&mut room), Reason::RoomFull);
    room.run_for(secs(91));
    let newcomer = join(&mut room, PeerSettings::new());
    assert!(step(&room, newcomer) > 300);
}

#[test]
fn kicks_and_locks_are_stored_and_an_owners_lock_ends_with_the_last_seat() {
    let mut room = stored_room(RoomSettings::new(), 2, 2);
    let kicked = room.peer(1).to_suspended();
    room.peer_mut(0).kick(Member::Player(PlayerId::new(1))).unwrap();
    room.peer_mut(0).set_locked(true).unwrap();
    room.run_for(secs(1));
    let (_, games) = kill_everything(&mut room);

    let stored = stored_steps(&room);
    assert_eq!(refusal(&mut room), Reason::Locked);
    room.run_for(secs(5));
    assert_eq!(stored_steps(&room), stored, "one who was refused has woken the room");
    let again = room.add(Peer::resume(kicked, PeerSettings::new(), [9; 32]).unwrap(), steady());
    wait_for(&mut room, |room| *room.peer(again).status() == Status::Closed(Reason::Kicked));
    resume(&mut room, games[0].clone());
    leave_all(&mut room);
    let newcomer = join(&mut room, PeerSettings::new());
    assert_eq!(room.peer(newcomer).player(), Some(PlayerId::new(2)));
}

#[test]
fn a_game_that_is_brought_under_way_is_stored_from_its_start() {
    let mut elsewhere = busy_room(1);
    elsewhere.run_for(secs(100));
    let brought = elsewhere.peer_mut(0).suspend();
    let mut room = stored_room(RoomSettings::new(), 0, 0);
    resume(&mut room, brought.clone());
    room.run_for(secs(1));
    leave_all(&mut room);

    join(&mut room, PeerSettings::new());
    assert_goes_on_from(&finish(&mut room), brought.record().unwrap(), brought.steps());
}

#[test]
fn a_game_that_outgrows_a_record_stays_bounded_and_goes_on_from_its_snapshot() {
    const MOST: usize = 40_000;
    let mut room = stored_room(with_limits(|limits| limits.record_bytes = MOST), 2, 900);
    assert!(room.network().sequencer().stats().history_bytes < 2 * MOST);
    assert_eq!(export(&room).err(), Some(ExportError::Incomplete));
    let early = room.peer(0).to_suspended();
    room.run_for(secs(70));
    let (reached, _) = kill_everything(&mut room);

    let returned = resume(&mut room, early);
    let newcomer = join(&mut room, PeerSettings::new());
    assert_eq!([restores(&room, returned), restores(&room, newcomer)], [[2], [2]]);
    assert!(step(&room, newcomer) > reached - 60);
}

#[test]
fn an_export_is_the_players_record_and_meets_every_verdict() {
    let mut room = stored_room(RoomSettings::new(), 2, 30);
    let played = room.peer(0).record().unwrap().clone();
    leave_all(&mut room);

    let exported = export(&room).unwrap();
    assert_eq!((exported.verdicts, exported.first_mismatch), (played.checks.len(), None));
    assert!(exported.record.entries.starts_with(&played.entries) && exported.record.checks.starts_with(&played.checks));
    assert!(moves_of(&exported.record, 1).len() > 10);
    assert_eq!(comings_and_goings(&exported.record).len(), 4);
}

#[test]
fn an_export_names_the_first_verdict_that_the_turns_do_not_give() {
    let mut room = stored_room(RoomSettings::new(), 1, 5);
    let corrupted_at = step(&room, 0);
    room.peer_mut(0).corrupt_game(|pit| pit.score += 1);
    room.run_for(secs(5));
    assert_eq!(export(&room).unwrap().first_mismatch, Some((corrupted_at + 1).next_multiple_of(60)));
}

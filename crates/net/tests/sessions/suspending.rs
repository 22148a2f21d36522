use lockstep_core::{Action, Config, Entry, PlayerId, Record, ResumeError, SceneGame, Solo};
use lockstep_net::*;
use lockstep_physics_api::testing::Marbles;

use crate::pit::{Fidget, Kind, Move, Pit, WatchfulPit, moves_of};
use crate::room::*;

fn another_room() -> Room {
    Room::new(&Config::new(2), RoomSettings::new(), 99)
}

fn resume(room: &mut Room, game: Suspended<Pit>) -> usize {
    let game = Suspended::from_bytes(&game.to_bytes().unwrap()).unwrap();
    let secret = room.network_mut().secret();
    room.add(Peer::resume(game, PeerSettings::new(), secret).unwrap(), steady())
}

fn refusal(game: Suspended<Pit>) -> ResumeError {
    PitPeer::resume(game, PeerSettings::new(), [0; 32]).err().expect("it should be refused")
}

/// A solo game that scores at `first_input`, and is 601 steps long, which is no whole number of turns.
fn solo(first_input: u64) -> Solo<Pit, Marbles> {
    let mut solo = Solo::new(&Config::new(5).seed(3)).unwrap();
    solo.advance(first_input);
    solo.input(Kind::Score.into());
    solo.advance(600 - first_input);
    solo.input(Kind::Throw(9).into());
    solo.advance(1);
    solo
}

#[test]
fn three_suspend_and_two_of_them_go_on_with_a_newcomer_in_one_record() {
    let mut before = busy_room(3);
    let games = [0, 1, 2].map(|peer| {
        before.run_for(ms(130));
        before.peer_mut(peer).suspend()
    });
    assert!(before.peers().all(|peer| *peer.status() == Status::Closed(Reason::Suspended)));
    assert!(before.peers().any(Peer::has_inputs_on_their_way));

    let (mut room, [first, _, third]) = (another_room(), games);
    let suspended_at = third.steps();
    let returning = [third, first].map(|game| resume(&mut room, game));
    assert_eq!(step(&room, 0), suspended_at, "it starts from its saved state");
    let newcomer = join(&mut room, PeerSettings::new());
    room.set_bot(newcomer, Fidget::boxed(9, 1));
    room.run_for(secs(95));
    let record = finish(&mut room);

    assert_eq!(returning.map(|peer| room.peer(peer).player().unwrap().get()), [2, 0]);
    let changes: Vec<_> = comings_and_goings(&record).into_iter().map(|(_, what, who)| (what, who)).collect();
    assert_eq!(changes, [("join", 0), ("join", 1), ("join", 2), ("join", 3), ("leave", 1)]);
    for peer in [0, 2] {
        assert_eq!(moves_of(&record, peer), Vec::from_iter(0..before.peer(peer).stats().inputs_sent as u32));
    }
    assert!(!moves_of(&record, 9).is_empty() && room.peers().all(|peer| peer.displaced().is_empty()));
}

#[test]
fn a_copy_that_is_out_of_date_repeats_no_input() {
    let mut room = busy_room(2);
    room.network_mut().cut(1, secs(1));
    room.run_for(ms(100));
    room.peer_mut(1).input(Move { who: 9, number: 0, kind: Kind::Score }).unwrap();
    let copy = room.peer(1).to_suspended();
    assert_eq!(copy.pending_inputs().last().map(|input| input.who), Some(9));
    room.run_for(secs(5));
    room.set_bot(1, None);
    room.run_for(secs(1));

    let again = resume(&mut room, copy);
    let record = finish(&mut room);
    assert_eq!(room.peer(again).player(), Some(PlayerId::new(1)));
    assert_eq!(moves_of(&record, 9), [0]);
    assert_eq!(moves_of(&record, 1), Vec::from_iter(0..room.peer(1).stats().inputs_sent as u32 - 1));
}

#[test]
fn a_peer_with_no_whole_record_can_be_suspended_and_fetches_it_after() {
    let mut room = busy_room(2);
    let late = join(&mut room, PeerSettings::new());
    let game = room.peer_mut(late).suspend();
    assert_eq!(game.record().err(), Some(RecordError::Incomplete));

    let again = resume(&mut room, game);
    finish(&mut room);
    assert!(restores(&room, again).is_empty() && room.peer(again).player() == Some(PlayerId::new(2)));
}

#[test]
fn a_peer_that_never_reached_a_room_keeps_its_inputs() {
    let mut peer = lone_peer(PeerSettings::new(), 1);
    peer.input(Kind::Score.into()).unwrap();
    let mut room = another_room();
    resume(&mut room, peer.suspend());
    assert_eq!(inputs_in(&finish(&mut room)), 1);
}

#[test]
fn a_solo_game_creates_a_room_and_a_friend_gets_all_of_it() {
    for (first_input, has_state, join_by) in [(0, true, JoinBy::Snapshot), (7, false, JoinBy::AnySnapshot)] {
        let solo = solo(first_input);
        let mut game = Suspended::from_record(solo.closed_record(), None);
        if has_state {
            game = game.with_state(solo.simulation().save().unwrap());
        }
        let mut room = another_room();
        let owner = resume(&mut room, game);
        wait_for(&mut room, |room| *room.peer(owner).status() == Status::Playing);
        assert!(room.now() < ms(500), "nobody else is waited for");
        let friend = join(&mut room, PeerSettings::new().join_by(join_by));
        room.peer_mut(owner).input(Kind::Score.into()).unwrap();
        let record = finish(&mut room);

        assert_eq!(
            (room.peer(owner).player(), restores(&room, friend).len()),
            (Some(PlayerId::FIRST), usize::from(!has_state))
        );
        assert!(record.entries.starts_with(&solo.record().entries) && record.checks.starts_with(&solo.record().checks));
        assert_eq!((record.outcomes.len(), comings_and_goings(&record).len()), (2, 2));
    }
}

#[test]
fn a_rooms_bare_record_goes_on_as_the_chosen_player_and_the_others_leave() {
    let mut before = empty_room(RoomSettings::new());
    for _ in 0..3 {
        join(&mut before, PeerSettings::new().turn_steps(7));
    }
    before.peer_mut(0).leave();
    before.run_for(secs(2));
    let record = before.peer(1).closed_record().unwrap();
    assert_eq!(
        refusal(Suspended::from_record(record.clone(), Some(PlayerId::FIRST))),
        ResumeError::NoPlayer(PlayerId::FIRST)
    );

    let mut room = another_room();
    resume(&mut room, Suspended::from_record(record.clone(), Some(PlayerId::new(2))));
    join(&mut room, PeerSettings::new());
    assert!(finish(&mut room).entries.starts_with(&record.entries));
    assert!(room.peer(0).simulation().players().map(|(player, _)| player.get()).eq([2, 3]));
}

#[test]
fn a_record_with_presence_goes_on_alone_and_then_in_a_room() {
    let mut before = RoomOf::<WatchfulPit>::new(&Config::new(2), RoomSettings::new(), 1);
    (0..2).for_each(|_| _ = join(&mut before, PeerSettings::new()));
    before.peer_mut(0).set_hidden(true);
    before.run_for(secs(1));
    let record = before.peer(0).closed_record().unwrap();
    let mut solo = Solo::<_, Marbles>::resume(record, None, None, &Default::default()).unwrap();
    solo.input(Kind::Score.into());
    solo.advance(10);

    let mut room = RoomOf::new(&Config::new(2), RoomSettings::new(), 2);
    let game = Suspended::from_record(solo.closed_record(), None);
    room.add(Peer::resume(game, PeerSettings::new(), [1; 32]).unwrap(), steady());
    join(&mut room, PeerSettings::new());
    assert!(finish(&mut room).entries.starts_with(&solo.record().entries));
}

#[test]
fn a_record_that_no_room_could_have_made_is_refused_with_the_step_and_the_cause() {
    let edited = |edit: fn(&mut Record<Pit>)| {
        let mut record = solo(7).closed_record();
        edit(&mut record);
        refusal(Suspended::from_record(record, None)).to_string()
    };
    let stranger = edited(|record| record.entries[1].1.player = PlayerId::new(4));
    assert!(stranger.ends_with("at step 7, a player acts who is not in the game"), "{stranger}");
    let twice = edited(|record| record.entries.push((600, Entry::join(PlayerId::FIRST, []))));
    assert!(twice.contains("at step 600, a player joins with a number"), "{twice}");
    let late_join = edited(|record| record.entries.push((600, Entry::join(PlayerId::new(1), []))));
    assert!(late_join.contains("not in a room's order"), "{late_join}");
    let changed = edited(|record| record.entries[1].1.action = Action::Input(Kind::Throw(1).into()));
    assert!(changed.contains("check at step 60 failed"), "{changed}");
}

#[test]
fn a_file_that_is_damaged_or_of_another_kind_is_refused() {
    let bytes = busy_room(1).peer_mut(0).suspend().to_bytes().unwrap();
    let error = |bytes: &[u8]| Suspended::<Pit>::from_bytes(bytes).unwrap_err();
    for index in (5..bytes.len()).step_by(37) {
        let mut flipped = bytes.clone();
        flipped[index] ^= 1;
        assert_eq!([error(&flipped), error(&bytes[..index])], [SuspendedError::Damaged, SuspendedError::Damaged]);
    }
    assert_eq!([error(b"{}"), error(b"LSSG\x02")], [SuspendedError::NotSuspended, SuspendedError::LaterFormat(2)]);
    assert!(matches!(Suspended::<SceneGame>::from_bytes(&bytes), Err(SuspendedError::OtherGame { .. })));
}

use lockstep_core::*;
use lockstep_host::{Host, ShareError};
use lockstep_net::{InputError, PeerSettings, Reason, SessionEvent, Status, Suspended};
use lockstep_physics_api::Assets;
use lockstep_physics_api::testing::Marbles;
use lockstep_replay::Playback;

use crate::game::*;
use crate::room::*;

/// Through its bytes, as to another process.
fn stored(suspended: &Suspended<Kicks>) -> Suspended<Kicks> {
    Suspended::from_bytes(&suspended.to_bytes().unwrap()).unwrap()
}

fn alone(suspended: &Suspended<Kicks>) -> Client {
    Client::new(Host::resume_alone(&stored(suspended), &Assets::new()).unwrap())
}

fn in_room(suspended: &Suspended<Kicks>, room: &TestRoom) -> Client {
    Client::new(Host::resume_in_room(&stored(suspended), PeerSettings::new(), [77; 32], room.transport()).unwrap())
}

fn players(client: &Client) -> Vec<u32> {
    client.host.simulation().players().map(|(player, _)| player.get()).collect()
}

/// A solo game in which kick 1 has been applied, and kick 2 waits for the next step.
fn solo_with_a_pending_kick(time: &mut Time) -> Client {
    let mut client = Client::solo();
    client.host.input(1).unwrap();
    time.until([&mut client], |client| client.step() >= 70);
    client.host.input(2).unwrap();
    assert_eq!(client.log(), [(0, 1)]);
    client
}

/// Two players, who have kicked 1 and 2.
fn pair(time: &mut Time, room: &TestRoom) -> (Client, Client) {
    let (mut ann, mut bo) = (room.join(PeerSettings::new(), 1), room.join(PeerSettings::new(), 2));
    ann.host.input(1).unwrap();
    time.until([&mut ann], |ann| ann.log().len() == 1);
    bo.host.input(2).unwrap();
    time.until([&mut ann, &mut bo], |client| client.log().len() == 2 && client.step() > 100);
    (ann, bo)
}

#[test]
fn a_suspended_solo_game_stops_and_resumes_with_its_pending_input() {
    let mut time = Time::default();
    let mut first = solo_with_a_pending_kick(&mut time);
    first.host.metadata_mut().unwrap().insert("title".into(), "Tuesday".into());

    let suspended = first.host.suspend();
    time.frames(10, [&mut first]);

    assert_eq!((first.host.status(), first.step()), (&Status::Closed(Reason::Suspended), suspended.steps()));
    assert_eq!(first.host.input(9), Err(InputError::Closed(Reason::Suspended)));
    assert_eq!(kicks(&first.notices), [1, 2]);
    assert!(suspended.state().is_some());

    let mut second = alone(&suspended);
    assert_eq!(second.host.simulation().check(), first.host.simulation().check());
    second.host.input(3).unwrap();
    time.frames(150, [&mut second]);

    let record = second.host.closed_record().unwrap();
    assert_eq!(replayed(&record).log, [(0, 1), (0, 2), (0, 3)]);
    assert_eq!((kicks(&second.notices), record.metadata["title"].as_str()), (vec![3], "Tuesday"));
}

#[test]
fn a_game_that_is_suspended_before_its_first_frame_keeps_its_join_and_its_input() {
    let mut solo = Solo::new(&config()).unwrap();
    solo.input(1);
    let suspended = KicksHost::solo(solo).suspend();

    for mut client in [alone(&suspended), in_room(&suspended, &TestRoom::new())] {
        Time::default().until([&mut client], |client| client.step() >= 30);
        assert_eq!((client.host.player(), players(&client)), (Some(PlayerId::FIRST), vec![0]));
        assert_eq!(replayed(&client.host.closed_record().unwrap()).log, [(0, 1)]);
    }
}

#[test]
fn autosaves_change_neither_the_pace_nor_the_notices() {
    let (mut time, mut saved, mut plain) = (Time::default(), Client::solo(), Client::solo());
    time.frames(1, [&mut saved, &mut plain]);
    for number in 1..=20 {
        saved.host.input(number).unwrap();
        plain.host.input(number).unwrap();
        assert_eq!(alone(&saved.host.to_suspended()).log().len(), usize::from(number));
        time.frames(7, [&mut saved, &mut plain]);
    }
    assert_eq!((saved.host.record(), saved.host.blend()), (plain.host.record(), plain.host.blend()));
    assert_eq!((saved.step(), &saved.notices), (84, &plain.notices));
}

#[test]
fn a_solo_game_is_shared_where_it_stands_and_a_friends_record_verifies_from_step_0() {
    let (mut time, room) = (Time::default(), TestRoom::new());
    let mut ann = solo_with_a_pending_kick(&mut time);
    let step = ann.step();

    ann.host.share(PeerSettings::new().prediction(true), [1; 32], room.transport()).unwrap();
    assert_eq!((ann.step(), ann.log()), (step + 1, &[(0, 1), (0, 2)][..]));
    ann.host.input(3).unwrap();
    time.until([&mut ann], |ann| ann.log().len() == 3);

    let mut friend = room.join(PeerSettings::new(), 2);
    friend.host.input(4).unwrap();
    time.until([&mut ann, &mut friend], |client| {
        client.log().len() == 4 && client.host.record().is_ok() && client.host.peer().unwrap().stats().checks_agreed > 1
    });

    for client in [&ann, &friend] {
        assert_eq!(replayed(&client.host.closed_record().unwrap()).log, [(0, 1), (0, 2), (0, 3), (1, 4)]);
    }
    assert_eq!((ann.host.player(), kicks(&ann.notices)), (Some(PlayerId::FIRST), vec![1, 2, 3, 4]));
    let new_ids: Vec<_> = ann.forecasts.iter().filter(|forecast| forecast.is_new).map(|forecast| forecast.id).collect();
    assert!(new_ids.is_sorted_by(|earlier, later| earlier < later), "{new_ids:?}");
}

#[test]
fn a_game_that_no_room_can_hold_is_not_shared_and_plays_on() {
    // No room lets through an input from a player who has not joined.
    let mut record = Solo::<Kicks, Marbles>::new(&config()).unwrap().closed_record();
    record.entries = vec![(0, Entry::join(PlayerId::FIRST, [])), (1, Entry::input(PlayerId::new(9), 9))];
    record.steps = 10;
    let (mut time, mut client) = (Time::default(), alone(&Suspended::from_record(record, None)));
    client.host.input(1).unwrap();

    let refused = client.host.share(PeerSettings::new(), [1; 32], TestRoom::new().transport());
    client.host.input(2).unwrap();
    time.frames(51, [&mut client]);

    assert!(matches!(refused, Err(ShareError::Resume(ResumeError::NotInTurns { .. }))), "{refused:?}");
    assert_eq!((client.host.status(), client.step(), kicks(&client.notices)), (&Status::Playing, 40, vec![1, 2]));
}

#[test]
fn only_a_running_solo_game_is_shared() {
    let mut closed = Client::solo().host;
    closed.close();
    let replay = Host::replay(Playback::new(closed.closed_record().unwrap()).unwrap());
    for mut host in [closed, replay, TestRoom::new().join(PeerSettings::new(), 1).host] {
        assert_eq!(host.share(PeerSettings::new(), [1; 32], TestRoom::new().transport()), Err(ShareError::NotSolo));
    }
}

#[test]
fn a_room_is_suspended_and_carried_on_alone_by_its_own_player() {
    let mut time = Time::default();
    let (_ann, mut bo) = pair(&mut time, &TestRoom::new());

    bo.host.input(3).unwrap();
    let mut bo = alone(&bo.host.suspend());
    bo.host.input(4).unwrap();
    time.frames(100, [&mut bo]);

    assert_eq!((bo.host.player(), players(&bo)), (Some(PlayerId::new(1)), vec![1]));
    assert_eq!(replayed(&bo.host.closed_record().unwrap()).log, [(0, 1), (1, 2), (1, 3), (1, 4)]);
}

#[test]
fn a_room_that_is_suspended_before_its_first_join_is_applied_is_carried_on_alone() {
    let (mut time, mut ann) = (Time::default(), TestRoom::new().join(PeerSettings::new(), 1));
    time.until([&mut ann], |ann| ann.host.player().is_some());
    assert!(players(&ann).is_empty());

    let mut ann = alone(&ann.host.suspend());
    time.frames(10, [&mut ann]);

    assert_eq!(players(&ann), [0]);
}

#[test]
fn a_suspended_player_is_away_and_gets_the_seat_back() {
    let (mut time, room) = (Time::default(), TestRoom::new());
    let (mut ann, mut bo) = pair(&mut time, &room);
    let seat = PlayerId::new(1);

    bo.host.input(3).unwrap();
    let suspended = bo.host.suspend();
    // As the Bevy plugin does when its resource is dropped.
    bo.host.close();
    time.until([&mut ann], |ann| ann.host.presence(seat) == Some(Presence::Away));
    let mut bo = in_room(&suspended, &room);
    bo.host.input(4).unwrap();
    time.until([&mut ann, &mut bo], |client| {
        client.log().len() == 4 && client.host.presence(seat) == Some(Presence::Here)
    });

    assert_eq!((players(&ann), &ann.log()[2..]), (vec![0, 1], &[(1, 3), (1, 4)][..]));
    assert_eq!(ann.host.presence(PlayerId::new(2)), None);
}

#[test]
fn a_game_that_is_shared_while_hidden_is_hidden_in_the_room() {
    let (mut time, room) = (Time::default(), TestRoom::new());
    let mut ann = solo_with_a_pending_kick(&mut time);
    ann.host.set_hidden(true);
    ann.host.share(PeerSettings::new(), [1; 32], room.transport()).unwrap();
    time.until([&mut ann], |ann| ann.host.is_playing());

    let mut friend = room.join(PeerSettings::new(), 2);
    time.until([&mut ann, &mut friend], |client| client.log().len() == 2 && client.host.is_playing());
    time.frames(100, [&mut ann, &mut friend]);

    assert_eq!(friend.host.presence(PlayerId::FIRST), Some(Presence::Hidden));
}

#[test]
fn a_game_that_is_shared_into_a_busy_room_is_displaced_and_can_be_resumed() {
    let (mut time, room) = (Time::default(), TestRoom::new());
    let mut cy = solo_with_a_pending_kick(&mut time);
    let (mut ann, mut bo) = pair(&mut time, &room);

    cy.host.share(PeerSettings::new(), [3; 32], room.transport()).unwrap();
    time.until([&mut ann, &mut bo, &mut cy], |client| players(client).len() == 3);

    assert_eq!(cy.log(), [(0, 1), (1, 2)]);
    assert!(
        cy.events.iter().any(|event| matches!(event, SessionEvent::Displaced { steps: 71, .. })),
        "{:?}",
        cy.events
    );
    let [displaced] = cy.host.displaced() else { panic!("{:?}", cy.host.displaced()) };
    assert_eq!(alone(displaced).log(), [(0, 1), (0, 2)]);
}

#[test]
fn a_replay_is_carried_on_from_its_end_wherever_it_was_paused() {
    let mut time = Time::default();
    let mut played = solo_with_a_pending_kick(&mut time);
    time.frames(10, [&mut played]);
    let mut replay = KicksHost::replay(Playback::new(played.host.closed_record().unwrap()).unwrap());

    for (step, has_state) in [(5, false), (played.step(), true)] {
        replay.playback_mut().unwrap().seek(step).unwrap();
        let suspended = replay.to_suspended();
        assert_eq!(suspended.state().is_some(), has_state);
        assert_eq!(alone(&suspended).host.simulation().check(), played.host.simulation().check());
    }
}

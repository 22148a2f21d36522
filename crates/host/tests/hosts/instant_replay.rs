use std::time::Duration;

use lockstep_core::Check;
use lockstep_host::Host;
use lockstep_net::PeerSettings;
use lockstep_physics_api::{Command, WorldView};
use lockstep_replay::Playback;

use crate::game::kicks;
use crate::room::{Client, FRAME, TestRoom, Time};

const KEPT: Duration = Duration::from_secs(3);

/// Plays a kick in each second, numbered from 0.
fn kick_for(seconds: u8, time: &mut Time, client: &mut Client) {
    for number in 0..seconds {
        client.host.input(number).unwrap();
        time.frames(100, [client]);
    }
}

/// Plays the last two seconds to their end, and gives their kicks and the check there.
#[track_caller]
fn last_two_seconds(client: &Client) -> (Vec<u8>, Check) {
    let mut replay = client.host.instant_replay(Duration::from_secs(2)).expect("nothing is kept");
    assert!((120..=180).contains(&replay.steps_left()), "{}", replay.steps_left());
    let mut heard = Vec::new();
    while replay.steps_left() > 0 {
        heard.extend(kicks(replay.frame(FRAME)));
    }
    (heard, replay.simulation().check())
}

#[test]
fn it_ends_in_the_confirmed_game_alone_in_a_room_and_in_a_replay() {
    let (mut time, room) = (Time::default(), TestRoom::new());
    let mut record = None;
    for mut client in [Client::solo(), room.join(PeerSettings::new().prediction(true), 1)] {
        client.host.keep_recent(KEPT);
        kick_for(6, &mut time, &mut client);
        time.frames(40, [&mut client]);
        assert_eq!(last_two_seconds(&client).1, client.host.simulation().check());
        assert_eq!(last_two_seconds(&client).0.last(), Some(&5));
        record = client.host.closed_record().ok();
    }

    let mut watcher = Client::new(Host::replay(Playback::new(record.unwrap()).unwrap()));
    watcher.host.keep_recent(KEPT);
    time.frames(400, [&mut watcher]);
    assert_eq!(last_two_seconds(&watcher).1, watcher.host.simulation().check());
    watcher.host.playback_mut().unwrap().seek(10).unwrap();
    time.frames(1, [&mut watcher]);
    assert!(watcher.host.instant_replay(KEPT).is_none());
}

#[test]
fn it_is_drawn_at_its_own_speed_while_the_live_game_goes_on() {
    let (mut time, mut client) = (Time::default(), Client::solo());
    client.host.keep_recent(KEPT);
    kick_for(9, &mut time, &mut client);
    let (mut replay, end) = (client.host.instant_replay(Duration::MAX).unwrap(), client.step());
    let start = replay.simulation().step();
    assert!((180..=210).contains(&(end - start)), "it kept {} steps", end - start);
    replay.set_speed(0.5);
    client.host.show_replay(Some(replay));

    kick_for(2, &mut time, &mut client);
    assert_eq!((client.host.view().step, client.step(), client.log().len()), (start + 60, end + 120, 11));
    let live_ball = client.host.simulation().world().body(1.into()).unwrap();
    assert!(client.host.drawn_bodies().last().unwrap().position.x < live_ball.position.x);

    time.until([&mut client], |client| client.host.shown_replay().is_none());
    assert_eq!(client.host.view().step, client.step());
}

#[test]
fn it_runs_on_through_sharing_and_starts_again_after_a_resync() {
    let (mut time, room, mut client) = (Time::default(), TestRoom::new(), Client::solo());
    client.host.keep_recent(KEPT);
    kick_for(3, &mut time, &mut client);
    client.host.input(77).unwrap();
    client.host.share(PeerSettings::new(), [1; 32], room.transport()).unwrap();
    time.frames(60, [&mut client]);
    assert_eq!(last_two_seconds(&client), (vec![2, 77], client.host.simulation().check()));

    let mut friend = room.join(PeerSettings::new(), 2);
    friend.host.keep_recent(KEPT);
    time.until([&mut client, &mut friend], |client| client.step() > 400);
    friend.host.peer_mut().unwrap().corrupt_world(&Command::teleport(1, [0.0, 9.0, 0.0])).unwrap();
    time.until([&mut client, &mut friend], |client| client.step() > 530);
    assert_eq!(friend.host.peer().unwrap().divergences().len(), 1);
    assert_eq!(last_two_seconds(&friend).1, friend.host.simulation().check());
}

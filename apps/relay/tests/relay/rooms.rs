use std::time::Duration;

use lockstep_net::transport::TransportError;
use lockstep_net::{PeerSettings, Reason, Status};
use lockstep_relay::Relay;

use crate::party::*;

#[test]
fn peers_in_a_room_agree_and_rooms_share_nothing() {
    let relay = start(Relay::new().limits(patient_limits()));
    let mut three = [(); 3].map(|()| player(&relay, "café"));
    three[2] = player_with(&format!("ws://{}/rooms/café/", relay.address()), PeerSettings::new());
    play_a_round(&mut three, 3);

    let mut alone = [player(&relay, "cafe")];
    play_a_round(&mut alone, 1);

    assert_eq!((three[0].simulation().players().count(), alone[0].simulation().players().count()), (3, 1));
    assert_eq!(["rooms", "players", "inputs_total"].map(|name| metric(&relay, name)), [2.0, 4.0, 4.0]);
    assert!(metric(&relay, "turn_lateness_seconds_count") >= 40.0);
}

#[test]
fn a_room_closes_when_its_last_player_leaves() {
    let relay = start(Relay::new());
    let mut players = [player(&relay, "brief")];
    seat(&mut players);
    assert_eq!(["rooms", "players", "connections"].map(|name| metric(&relay, name)), [1.0; 3]);

    players[0].close();

    let gauges = ["rooms", "players", "connections", "history_bytes"];
    play_until(&mut players, |_| gauges.iter().all(|name| metric(&relay, name) == 0.0));
    assert_eq!(closed_for(&relay, &Reason::Left), 1.0);
    play_a_round(&mut [player(&relay, "brief")], 1);
}

#[test]
fn a_room_whose_player_vanished_closes_when_the_seat_is_given_up() {
    let mut limits = patient_limits();
    limits.seat_hold = Duration::from_millis(200);
    let relay = start(Relay::new().limits(limits));
    seat(&mut [player(&relay, "brief")]);

    play_until(&mut [], |_| ["rooms", "players"].iter().all(|name| metric(&relay, name) == 0.0));

    assert_eq!(metric(&relay, "closed_total{reason=\"lost\"}"), 1.0);
}

#[test]
fn peers_keep_their_seats_and_their_game_across_a_restart() {
    let relay = start(Relay::new());
    let mut players = [(); 2].map(|()| player(&relay, "lasting"));
    play_a_round(&mut players, 2);
    let (seats, address) = (players.each_ref().map(|player| player.player()), relay.address());

    drop(relay);
    play_until(&mut players, |players| {
        players.iter().all(|player| matches!(player.transport_error(), Some(TransportError::Unreachable(_))))
    });
    assert_eq!(*players[0].status(), Status::Reconnecting);
    players[0].input([0; 4]).unwrap();
    let _relay = Relay::new().spawn(address).unwrap();

    play_a_round(&mut players, 5);
    assert_eq!(players.each_ref().map(|player| player.player()), seats);
    assert_eq!(players[0].transport_error(), None);
}

#[test]
fn a_stopping_relay_tells_every_peer_so() {
    let relay = start(Relay::new().limits(patient_limits()));
    let (mut seated, at_the_door) = (Bare::open(&relay, "a", &[]).greet(), Bare::open(&relay, "b", &[]));
    seated.next_message();

    let stopping = std::thread::spawn(move || drop(relay));

    seated.expect_farewell(&Reason::Shutdown);
    at_the_door.expect_farewell(&Reason::Shutdown);
    stopping.join().unwrap();
}

#[test]
fn a_wrong_path_is_reported_with_its_status() {
    let relay = start(Relay::new());
    let mut players = [player_with(&format!("ws://{}/room/typo", relay.address()), PeerSettings::new())];

    play_until(&mut players, |players| players[0].transport_error().is_some());

    assert_eq!(players[0].transport_error(), Some(&TransportError::Http(404)));
}

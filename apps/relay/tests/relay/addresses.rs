use std::io::Read;

use lockstep_net::transport::{TransportError, WebSocket};
use lockstep_net::{Endpoint, Peer, Reason, Status};
use lockstep_relay::{AddressLimits, Relay, RoomSettings, RunningRelay};
use tungstenite::client::IntoClientRequest;

use crate::party::*;

const HOARDER: [(&str, &str); 1] = [("x-forwarded-for", "127.0.0.1, 198.51.100.66")];
const CLASSROOM: [(&str, &str); 1] = [("x-forwarded-for", "203.0.113.5")];

/// The tests' own players come from the proxy's address, and are exempt.
fn behind_proxy(relay: Relay) -> RunningRelay {
    start(relay.limits(patient_limits()).trust_proxy("127.0.0.0/8".parse().unwrap()))
}

fn strict(change: impl FnOnce(&mut AddressLimits)) -> RunningRelay {
    let mut limits = AddressLimits::default();
    limits.includes_private = true;
    change(&mut limits);
    start(Relay::new().limits(patient_limits()).address_limits(limits))
}

/// Enters as a player, and hangs up with the seat held. It gives why it was turned away, if it was.
fn take_seat_and_hang_up(relay: &RunningRelay, room: &str, headers: &[(&'static str, &str)]) -> Option<Reason> {
    let (mut peer, mut socket) = (crate::tally::peer::<[u8; 4]>(Default::default()), Bare::open(relay, room, headers));
    peer.connected(now());
    while peer.player().is_none() {
        while let Some(message) = peer.poll_transmit() {
            socket.0.send(message.into()).unwrap();
        }
        let message = socket.next_message();
        if let Some(reason) = Reason::from_message(&message) {
            // It answers the close, or its connection would count for two seconds more.
            while socket.0.read().is_ok() {}
            return Some(reason);
        }
        peer.receive(now(), &message);
    }
    None
}

#[test]
fn one_client_that_creates_rooms_and_hangs_up_harms_only_itself() {
    let relay = behind_proxy(Relay::new());
    let started = now();
    let refusals =
        Vec::from_iter((0..1_000).filter_map(|room| take_seat_and_hang_up(&relay, &room.to_string(), &HOARDER)));

    let allowance = 60.0 + (now() - started).as_secs_f64();
    assert!((60.0..=allowance).contains(&metric(&relay, "rooms")), "{}", metric(&relay, "rooms"));
    assert!(refusals.iter().all(|reason| *reason == Reason::AddressLimit));
    assert_eq!(take_seat_and_hang_up(&relay, "lesson", &CLASSROOM), None);
}

#[test]
fn one_client_that_takes_seats_and_hangs_up_harms_only_itself_even_in_a_small_room() {
    for seats in [128, 4] {
        let relay = behind_proxy(Relay::new().rooms(move |_| RoomSettings::new().seats(seats)));
        let mut players = vec![player(&relay, "arena")];
        seat(&mut players);
        let refusals = Vec::from_iter((0..200).filter_map(|_| take_seat_and_hang_up(&relay, "arena", &HOARDER)));
        assert!(refusals.contains(&Reason::AddressLimit));
        play_until(&mut players, |players| players[0].simulation().step() > 30 && metric(&relay, "players") == 1.0);

        players.extend((0..3).map(|_| player(&relay, "arena")));
        play_a_round(&mut players, 4);
    }
}

#[test]
fn an_address_holds_only_so_many_rooms_and_so_much_of_one_however_slowly_it_takes_them() {
    let relay = strict(|limits| (limits.connections, limits.rooms_per_minute, limits.seats_per_minute) = (16, 0, 0));
    let is_seated = |room: String| {
        play_until(&mut [], |_| metric(&relay, "connections") == 0.0);
        take_seat_and_hang_up(&relay, &room, &[]).is_none()
    };
    assert_eq!((0..20).filter(|room| is_seated(room.to_string())).count(), 16);
    assert_eq!((0..20).filter(|_| is_seated("0".into())).count(), 8 - 1);
}

#[test]
fn a_classroom_fits_behind_one_address_and_a_private_one_is_exempt() {
    let relay = behind_proxy(Relay::new());
    let _connected = Vec::from_iter((0..60).map(|_| Bare::open(&relay, "hall", &CLASSROOM)));
    assert!((0..50).all(|pupil| take_seat_and_hang_up(&relay, &format!("desk-{pupil}"), &CLASSROOM).is_none()));

    // With no proxy trusted, the header counts for nothing.
    let relay = start(Relay::new());
    assert!((0..100).all(|room| take_seat_and_hang_up(&relay, &room.to_string(), &HOARDER).is_none()));
}

#[test]
fn a_player_past_the_limit_is_told_and_keeps_trying_and_one_who_has_a_seat_is_not_held_back() {
    let relay = strict(|limits| limits.seats_per_minute = 1);
    let mut players = vec![player(&relay, "a")];
    seat(&mut players);
    players.push(player(&relay, "a"));
    play_until(&mut players, |players| {
        players[1].transport_error() == Some(&TransportError::Dropped(Reason::AddressLimit))
    });
    assert_eq!(*players[1].status(), Status::Connecting);

    let resumed = Peer::resume(players[0].suspend(), Default::default(), [0; 32]).unwrap();
    let socket = WebSocket::new(&relay.room_url("a")).unwrap();
    play_a_round(&mut [Player::new(resumed, socket)], 1);
}

#[test]
fn an_address_has_only_so_many_connections_and_gets_them_back() {
    let relay = strict(|limits| limits.connections = 2);
    let status = || match tungstenite::client(relay.room_url("a").into_client_request().unwrap(), connect(&relay)) {
        Ok(_) => 101,
        Err(tungstenite::HandshakeError::Failure(tungstenite::Error::Http(response))) => response.status().as_u16(),
        Err(error) => panic!("{error}"),
    };
    let open = [Bare::open(&relay, "a", &[]), Bare::open(&relay, "a", &[])];
    assert_eq!(status(), 429);
    drop(open);
    play_until(&mut [], |_| status() == 101);

    // Sockets that ask for nothing are bounded too.
    let _idle = Vec::from_iter((0..8).map(|_| connect(&relay)));
    assert_eq!(connect(&relay).read(&mut [0]).unwrap(), 0);
}

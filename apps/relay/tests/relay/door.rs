//! Who gets in.

use std::sync::mpsc;
use std::time::Duration;

use lockstep_net::transport::TransportError;
use lockstep_net::{PeerSettings, Reason, RoomSettings};
use lockstep_relay::{Origin, Relay};

use crate::party::*;

#[test]
fn each_room_has_its_own_password_and_seats() {
    let relay = start(Relay::new().rooms(|name| RoomSettings::new().password(&format!("{name}-key")).seats(1)));
    let with_password = |password| player_with(&relay.room_url("den"), PeerSettings::new().password(password));

    assert_eq!(refusal(with_password("hall-key")), Reason::Password);
    let mut seated = [with_password("den-key")];
    seat(&mut seated);
    assert_eq!(refusal(with_password("den-key")), Reason::RoomFull);
}

#[test]
fn the_hook_sees_the_request_and_its_refusal_reaches_the_peer() {
    let (seen, requests) = mpsc::channel();
    let relay = start(Relay::new().admission(move |request| {
        let (applicant, cookie) = (request.applicant(), request.header("Cookie").map(str::to_owned));
        assert!(request.address().ip().is_loopback());
        let facts = (request.room().to_owned(), request.query().map(str::to_owned), applicant.payload().to_vec());
        seen.send((facts, cookie)).unwrap();
        let has_ticket = applicant.password() == "ticket";
        async move { if has_ticket { Ok(()) } else { Err("buy a ticket".into()) } }
    }));
    let url = relay.room_url("club") + "?via=poster";

    let denied = Reason::Denied("buy a ticket".into());
    assert_eq!(refusal(player_with(&url, PeerSettings::new().payload(*b"ann"))), denied);
    Bare::open(&relay, "club", &[("cookie", "id=7")]).greet().expect_farewell(&denied);

    assert_eq!(requests.recv().unwrap(), (("club".into(), Some("via=poster".into()), b"ann".to_vec()), None));
    assert_eq!(requests.recv().unwrap().1.as_deref(), Some("id=7"));
    assert_eq!(metric(&relay, "rooms"), 0.0);
    seat(&mut [player_with(&url, PeerSettings::new().password("ticket"))]);
}

#[test]
fn a_silent_peer_and_a_hook_that_hangs_both_time_out() {
    let mut limits = patient_limits();
    limits.handshake = Duration::from_secs(3);
    let relay = start(Relay::new().limits(limits).admission(|_| std::future::pending()));

    for peer in [Bare::open(&relay, "a", &[]), Bare::open(&relay, "a", &[]).greet()] {
        peer.expect_farewell(&Reason::HandshakeTimeout);
    }
}

#[test]
fn only_listed_origins_and_native_programs_pass_the_list() {
    let listed = "HTTPS://Play.Example:443/".parse().unwrap();
    let relay = start(Relay::new().allow_origin(listed).admission(async |_| Err("it passed".into())));
    let from = |origin| Bare::open(&relay, "a", &[("origin", origin)]).greet();

    from("https://play.example").expect_farewell(&Reason::Denied("it passed".into()));
    assert_eq!(refusal(player(&relay, "a")), Reason::Denied("it passed".into()));
    for origin in ["http://play.example", "https://play.example:8443", "https://play.example.test", "null", ""] {
        from(origin).expect_farewell(&Reason::Denied(format!("this relay does not allow pages from {origin:?}")));
    }
}

#[test]
fn an_origin_that_could_never_match_is_refused() {
    for text in ["play.example", "https://play.example/game", "https://*.example", "*", "null", ""] {
        assert!(text.parse::<Origin>().is_err(), "{text}");
    }
}

#[test]
fn a_bad_room_name_is_refused() {
    let relay = start(Relay::new());
    for name in ["a".repeat(129), "two\nlines".into()] {
        assert!(refusal(player(&relay, &name)).to_string().contains("at most 128 bytes"));
    }
    seat(&mut [player(&relay, &"a".repeat(128))]);
}

#[test]
fn a_relay_with_all_its_rooms_still_lets_peers_into_them() {
    let relay = start(Relay::new().limits(patient_limits()).max_rooms(1));
    let mut players = vec![player(&relay, "first")];
    seat(&mut players);

    Bare::open(&relay, "second", &[]).greet().expect_farewell(&Reason::TooManyRooms);

    players.push(player(&relay, "first"));
    seat(&mut players);
}

#[test]
fn a_full_relay_is_healthy_and_a_waiting_peer_gets_the_next_place() {
    let relay = start(Relay::new().limits(patient_limits()).max_connections(1));
    let mut first = [player(&relay, "a")];
    seat(&mut first);
    let mut second = [player(&relay, "b")];

    play_until(&mut second, |players| players[0].transport_error() == Some(&TransportError::Http(503)));
    assert!(get(&relay, "/health").ends_with("\r\n\r\nok\n"));
    first[0].close();

    seat(&mut second);
}

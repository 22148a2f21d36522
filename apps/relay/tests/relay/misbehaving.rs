//! Each of these harms only itself: it is told why and dropped, and its room plays on.

use std::io::Write;
use std::time::Duration;

use lockstep_core::{Data, Random};
use lockstep_net::{Endpoint, Limits, PeerSettings, Reason, SessionEvent, Status};
use lockstep_relay::{Relay, RunningRelay};
use tungstenite::Message;

use crate::party::*;
use crate::tally;

/// Runs `misbehave` against a room in which two honest peers play before, during and after it.
fn harms_only_itself(limits: Limits, misbehave: impl FnOnce(&RunningRelay) + Send) {
    harms_only_itself_on(Relay::new().limits(limits), misbehave);
}

pub fn harms_only_itself_on(relay: Relay, misbehave: impl FnOnce(&RunningRelay) + Send) {
    let relay = start(relay);
    let mut players = [(); 2].map(|()| player(&relay, "shared"));
    seat(&mut players);

    std::thread::scope(|scope| {
        let trouble = scope.spawn(|| misbehave(&relay));
        play_a_round(&mut players, 2);
        play_until(&mut players, |_| trouble.is_finished());
    });

    play_a_round(&mut players, 4);
    for player in &mut players {
        let events: Vec<_> = std::iter::from_fn(|| player.poll_event()).collect();
        assert!(!events.iter().any(|event| matches!(event, SessionEvent::Disconnected(_))), "{events:?}");
    }
}

fn seated(relay: &RunningRelay) -> Bare {
    let mut peer = Bare::open(relay, "shared", &[]).greet();
    peer.next_message();
    peer
}

#[test]
fn garbage_before_or_after_the_handshake() {
    harms_only_itself(patient_limits(), |relay| {
        for garbage in [Message::binary(vec![0xff; 40]), Message::binary(vec![]), Message::text("hello")] {
            for mut peer in [Bare::open(relay, "shared", &[]), seated(relay)] {
                peer.0.send(garbage.clone()).unwrap();
                peer.expect_farewell(&Reason::Malformed);
            }
        }
        let mut not_framed = seated(relay);
        not_framed.0.get_mut().write_all(b"\x7f\x00 this is no frame").unwrap();
        not_framed.expect_farewell(&Reason::Malformed);
    });
}

#[test]
fn seeded_random_bytes() {
    harms_only_itself(patient_limits(), |relay| {
        let mut random = Random::new(4);
        for _ in 0..40 {
            // Spectators, so that bytes that happen to be an input do not count.
            let mut peer = Bare::open(relay, "shared", &[]).greet_as(lockstep_net::Role::Spectator);
            let bytes: Vec<u8> = (0..random.below(24)).map(|_| (random.bits() >> random.below(64)) as u8).collect();
            peer.0.send(Message::binary(bytes)).unwrap();
            peer.0.close(None).unwrap();
            while peer.0.read().is_ok() {}
        }
    });
}

#[test]
fn an_oversized_message_however_it_is_framed() {
    harms_only_itself(patient_limits(), |relay| {
        use tungstenite::protocol::frame::Frame;
        use tungstenite::protocol::frame::coding::{Data, OpCode};
        let limit = Limits::default().message_bytes;
        let too_large = Reason::too_large("a message", limit);

        let mut whole = seated(relay);
        whole.0.send(Message::binary(vec![0; limit + 1])).unwrap();
        whole.expect_farewell(&too_large);

        let mut in_parts = Bare::open(relay, "shared", &[]);
        for part in [Data::Binary, Data::Continue] {
            in_parts.0.send(Message::Frame(Frame::message(vec![0; limit], OpCode::Data(part), false))).unwrap();
        }
        in_parts.expect_farewell(&too_large);

        // A header that promises a terabyte is refused on sight.
        let mut promised = seated(relay);
        promised.0.get_mut().write_all(&[0x82, 0xff, 0, 0, 1, 0, 0, 0, 0, 0, 1, 2, 3, 4]).unwrap();
        promised.expect_farewell(&too_large);
    });
}

#[test]
fn a_flood_of_messages_or_of_pings() {
    harms_only_itself(patient_limits(), |relay| {
        // A real peer's own message, sent over and over.
        let mut peer = tally::peer::<[u8; 4]>(PeerSettings::new());
        let mut flooder = Bare::open(relay, "shared", &[]);
        peer.connected(now());
        flooder.0.send(Message::binary(peer.poll_transmit().unwrap())).unwrap();
        let message = loop {
            peer.receive(now(), &flooder.next_message());
            peer.frame_at(now());
            match peer.poll_transmit() {
                Some(message) if *peer.status() == Status::Playing => break Message::binary(message),
                Some(message) => flooder.0.send(Message::binary(message)).unwrap(),
                None => {}
            }
        };
        let floods = [(flooder, message), (seated(relay), Message::Ping(vec![].into()))];
        for (before, (mut flooder, message)) in floods.into_iter().enumerate() {
            let deadline = now() + PATIENCE;
            while closed_for(relay, &Reason::Flooding) == before as f64 {
                assert!(now() < deadline, "the flood was never stopped");
                let _ = (0..500).try_for_each(|_| flooder.0.write(message.clone())).and_then(|()| flooder.0.flush());
            }
            flooder.expect_farewell(&Reason::Flooding);
        }
    });
}

#[test]
fn an_input_that_the_game_cannot_decode_is_skipped_by_all() {
    harms_only_itself(patient_limits(), |relay| {
        let mut impostor = player_with::<u8>(&relay.room_url("shared"), PeerSettings::new());
        impostor.input(7).unwrap();
        play_alone_until(&mut impostor, |impostor| impostor.stats().inputs_landed == 1);
        impostor.close();
    });
}

#[test]
fn a_peer_that_never_reads() {
    let mut limits = patient_limits();
    (limits.message_bytes, limits.send_queue_bytes, limits.history) = (8 << 10, 32 << 10, Duration::from_secs(2));
    let relay = start(Relay::new().limits(limits));
    let mut talker = player_with::<Vec<u8>>(&relay.room_url("shared"), PeerSettings::new());
    play_alone_until(&mut talker, |talker| *talker.status() == Status::Playing);
    let deaf = Bare::open(&relay, "shared", &[]).greet();

    play_alone_until(&mut talker, |talker| {
        if !talker.has_inputs_on_their_way() {
            talker.input(vec![7; 1_500]).unwrap();
        }
        closed_for(&relay, &Reason::SlowReader) > 0.0
    });

    deaf.expect_farewell(&Reason::SlowReader);
    play_alone_until(&mut talker, |talker| !talker.has_inputs_on_their_way());
    assert_eq!(talker.simulation().game().landed, talker.stats().inputs_sent);
}

fn play_alone_until<I: Data>(player: &mut Player<I>, mut is_done: impl FnMut(&mut Player<I>) -> bool) {
    play_until(&mut [], |_| {
        player.frame_at(now());
        is_done(player)
    });
}
